"""Measure assay's own verdicts on real engines: the faults that it catches, and its false alarms.

Finished rows are kept for this build of assay, so the same command resumes.
"""

import argparse
import contextlib
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from accuracy_rows import FAULTS, HEALTHY, Pair
from fixtures.engines import CACHE

ASSAY = Path(os.environ.get("ASSAY_PROGRAM") or Path(__file__).parent.parent / "build" / "assay")
FOLDER = CACHE / "accuracy" / hashlib.sha256(ASSAY.read_bytes()).hexdigest()[:12]
# It works and rests for random spells, so that the load differs from round to round.
BURNER = """
import random, time
while True:
    end = time.monotonic() + random.uniform(0.2, 2)
    while time.monotonic() < end: pass
    time.sleep(random.uniform(0, 0.6))
"""
Result = dict[str, Any]


@contextlib.contextmanager
def busy_host() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", BURNER]) as burner:
        try:
            yield
        finally:
            burner.kill()


def label(pair: Pair) -> str:
    return f"{pair.name}, {pair.model}, seed {pair.seed}{', busy' * pair.busy}"


def folder_of(pair: Pair) -> Path:
    return FOLDER / re.sub(r"\W+", "-", label(pair)).lower()


def compare(pair: Pair, flags: list[str], run_it: bool) -> Result | None:
    folder = folder_of(pair)
    kept = folder.with_suffix(".json")
    if not kept.exists() and run_it:
        shutil.rmtree(folder, ignore_errors=True)
        command = [
            str(ASSAY),
            "compare",
            pair.base(),
            pair.new(),
            "--seed",
            str(pair.seed),
            "--out",
            str(folder),
            *pair.flags,
        ]
        start = time.monotonic()
        with busy_host() if pair.busy else contextlib.nullcontext():
            done = subprocess.run([*command, *flags, "--json"], capture_output=True, text=True, check=False)
        result = json.loads(done.stdout) | {"wall": time.monotonic() - start}
        if "error" in result:
            sys.exit(f"{label(pair)}: {result['error']}")
        print(
            f"{label(pair)}: {result['verdict']} in {result['wall']:.0f} s: {result['summary']}",
            file=sys.stderr,
        )
        kept.write_text(json.dumps(result))
    return dict(json.loads(kept.read_text())) if kept.exists() else None


def blockers(result: Result) -> str:
    ids = {row["id"]: None for row in result["checks"] if row["blocking"] and row["status"] == "fail"}
    open_ids = {row["id"]: None for row in result["checks"] if row["blocking"]}
    return ", ".join(f"`{name}`" for name in ids or open_ids)


def print_detection(results: list[tuple[Pair, Result]]) -> bool:
    caught = sum(result["verdict"] == "fail" for _, result in results)
    print(f"\n{caught} of {len(results)} faults were caught.\n")
    print("| Fault | Model | Caught by | Seconds |\n|---|---|---|---|")
    for pair, result in results:
        by = blockers(result) if result["verdict"] == "fail" else f"**Missed** ({result['verdict']})"
        print(f"| {pair.name} | {pair.model} | {by} | {result['wall']:.0f} |")
    return caught >= 0.95 * len(results)


def print_false_alarms(results: list[tuple[Pair, Result]]) -> bool:
    verdicts = [result["verdict"] for _, result in results]
    passed, failed = verdicts.count("pass"), verdicts.count("fail")
    print(f"\nOf {len(results)} healthy comparisons {passed} passed and {failed} failed.\n")
    print("| Arms | Model | Seed | Host | Verdict | Seconds |\n|---|---|---|---|---|---|")
    for pair, result in results:
        verdict = "pass" if result["verdict"] == "pass" else f"**{result['verdict']}**: {blockers(result)}"
        disturbed = any(row["data"].get("disturbed_rounds") for row in result["checks"])
        host = "busy" if pair.busy else "disturbed" if disturbed else "idle"
        print(f"| {pair.name} | {pair.model} | {pair.seed} | {host} | {verdict} | {result['wall']:.0f} |")
    return passed >= 0.95 * len(results) and failed <= len(results) / 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", default="", metavar="PATTERN", help="run only the rows that match, such as 'healthy.*busy'"
    )
    only = re.compile(parser.parse_args().only)
    [(folder, rows)] = Counter(map(folder_of, [*FAULTS, *HEALTHY])).most_common(1)
    if rows > 1:
        sys.exit(f"{rows} rows would share the result in {folder}; name them apart")
    FOLDER.mkdir(parents=True, exist_ok=True)
    tables = []
    for kind, pairs, flags in (("fault", FAULTS, ["--fail-fast"]), ("healthy", HEALTHY, [])):
        results = [
            (pair, compare(pair, flags, bool(only.search(f"{kind}: {label(pair)}")))) for pair in pairs
        ]
        tables.append([(pair, result) for pair, result in results if result])
    holds = [print_detection(tables[0]), print_false_alarms(tables[1])]
    print(f"The runs are in {FOLDER}", file=sys.stderr)
    sys.exit(0 if all(holds) else 1)


if __name__ == "__main__":
    main()
