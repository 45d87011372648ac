"""Report, publish and verify 5,000 trials, each beside a bare read of the same journal."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fixtures.campaigns import SCRIPTED, call, unconfined, write_plan
from fixtures.many_trials import multiplied

ASSAY = str(os.environ.get("ASSAY_PROGRAM") or Path(__file__).parent.parent / "build" / "assay")
BARE = """
import json, sqlite3
journal = sqlite3.connect("many/campaign.sqlite")
[json.loads(text) for (text,) in journal.execute("SELECT record FROM records")]
"""
COMMANDS = [
    "report many",
    "report many --json",
    "report many --html",
    "publish many public",
    "verify public",
    "publish many whole --transcripts",
    "verify whole",
]


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the peak in MB."""
    start = time.monotonic()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command} ended with status {status}")
    return time.monotonic() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    steps = [call("write_file", path=f"notes-{n}.txt", content="A line of notes. " * 20) for n in range(3)]
    scenarios = [
        unconfined(name, *steps, call("write_file", path="out.txt", content=name))
        for name in ("right", "wrong")
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_plan(
            folder / "plan.toml",
            targets={own: {"arm": SCRIPTED} for own in "ab"},
            scenarios=scenarios,
            repetitions=1,
        )
        measure([ASSAY, "campaign", "plan.toml", "--out", "few"], folder)
        multiplied(folder / "few", folder / "many")
        bare, _ = measure([sys.executable, "-c", BARE], folder)
        print("| Command | Seconds | Times a bare read | Peak MB |\n|---|---|---|---|")
        for words in COMMANDS:
            seconds, peak = measure([ASSAY, *words.split()], folder)
            print(f"| `{words}` | {seconds:.1f} | {seconds / bare:.0f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
