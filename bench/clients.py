"""Measure assay as a load generator, beside a bare socket reader, GuideLLM and AIPerf. docs/bench.md has the
method and the figures."""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fixtures import engines, models

BUILD = Path(__file__).resolve().parent.parent / "build"
FIRST_MS, GAP_MS, TOKENS, STREAMS, REQUESTS = 50, 5, 100, 16, 640
PEERS = {"guidellm": "0.8.1", "aiperf": "0.13.0"}


@dataclass
class Cost:
    cpu: float
    memory: float
    output: str
    folder: Path


def tree_memory(root: int) -> float:
    """The MiB that a process and its descendants hold, with what they share counted once."""
    try:
        lines = Path(f"/proc/{root}/smaps_rollup").read_text().splitlines()
        own = next(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024
        children = " ".join(task.read_text() for task in Path(f"/proc/{root}/task").glob("*/children"))
    except (OSError, StopIteration):
        return 0
    return own + sum(tree_memory(int(child)) for child in children.split())


def cost_of(command: list[object]) -> Cost:
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    process = subprocess.Popen(
        [str(word) for word in command], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    samples = [0.0]

    def sample() -> None:
        while process.returncode is None:
            samples.append(tree_memory(process.pid))
            time.sleep(0.5)

    threading.Thread(target=sample).start()
    output, errors = process.communicate()
    if process.returncode not in (0, 3):
        sys.exit(f"{command[0]} failed:\n{output[-2000:]}{errors[-2000:]}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(
        after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, max(samples), output, folder
    )


def paced(first: float, gap: float) -> AbstractContextManager[str]:
    return engines.serving([str(BUILD / "paced_server"), "{port}", str(first), str(gap)])


def peer(name: str) -> Path:
    def install(folder: Path) -> None:
        engines.run(sys.executable, "-m", "venv", folder)
        engines.run(folder / "bin" / "pip", "install", f"{name}=={PEERS[name]}")

    return engines.made_once(engines.CACHE / "peers" / f"{name}-{PEERS[name]}", install) / "bin" / name


# Each sends so many requests over so many streams, and gives its cost and the first token's p50 and p99.
Client = Callable[[str, int, int], tuple[Cost, list[float]]]


def run_assay(url: str, streams: int, requests: int, tokens: int = TOKENS) -> tuple[Cost, Any]:
    """Half of the requests are the null arm's."""
    load = ["--concurrency", streams, "--requests", requests // 2, "--tokens", tokens, "--prompt-tokens", 32]
    cost = cost_of(
        [BUILD / "assay", "bench", url, "--chat", *load, "--rounds", 1, "--wait-idle", 0, "--json"]
    )
    rows = [row for row in json.loads(cost.output)["checks"] if row["id"] == "speed.decode"]
    return cost, list(rows[0]["data"]["figures"].values())


def assay(url: str, streams: int, requests: int) -> tuple[Cost, list[float]]:
    cost, arms = run_assay(url, streams, requests)
    return cost, [max(arm["ttft_ms"][key] or 0 for arm in arms) for key in ("p50", "p99")]


def bare_reader(url: str, streams: int, requests: int) -> tuple[Cost, list[float]]:
    cost = cost_of([BUILD / "bare_reader", url.split(":")[-1], streams, requests, TOKENS])
    return cost, json.loads(cost.output)


def guidellm(url: str, streams: int, requests: int) -> tuple[Cost, list[float]]:
    options = {
        "--backend": f"kind=openai_http,target={url},model=m",
        "--profile": f"kind=concurrent,streams={streams}",
        "--constraint": f"kind=max_requests,count={requests}",
        "--tokenizer": f"kind=hf_auto,model={models.downloaded()}",
        "--data": f"kind=synthetic_text,prompt_tokens=32,output_tokens={TOKENS}",
        "--output": "kind=json,path=g.json",
    }
    cost = cost_of([peer("guidellm"), "run", "--disable-progress", *sum(options.items(), ())])
    metrics = json.loads((cost.folder / "g.json").read_text())["benchmarks"][0]["metrics"]
    times = metrics["time_to_first_token_ms"]["successful"]["percentiles"]
    return cost, [times["p50"], times["p99"]]


def aiperf(url: str, streams: int, requests: int) -> tuple[Cost, list[float]]:
    flags = (
        f"profile -m m --url {url} --endpoint-type chat --streaming --concurrency {streams} --request-count "
        f"{requests} --isl 32 --osl {TOKENS} --no-gpu-telemetry --no-server-metrics --ui none "
        "--artifact-dir a"
    )
    cost = cost_of([peer("aiperf"), *flags.split(), "--tokenizer", models.downloaded()])
    times = json.loads((cost.folder / "a" / "profile_export_aiperf.json").read_text())["time_to_first_token"]
    return cost, [times["p50"], times["p99"]]


def lateness(url: str) -> Any:
    return json.load(urllib.request.urlopen(url + "/lateness"))


def report(name: str, value: float, target: float, at_most: bool = True) -> bool:
    holds = value <= target if at_most else value >= target
    bound = f"{'at most' if at_most else 'at least'} {target:,}"
    print(f"{'met   ' if holds else 'MISSED'} {name}: {value:,.3f} ({bound})")
    return holds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alone", action="store_true", help="leave out GuideLLM and AIPerf, which take 7 GB")
    clients: dict[str, Client] = {"bare reader": bare_reader, "assay": assay}
    if not parser.parse_args().alone:
        clients |= {"GuideLLM": guidellm, "AIPerf": aiperf}
        for name in PEERS:
            peer(name)

    per_token, memory = {}, {}
    print("| Client | CPU to start | CPU a token | Memory | First token, p50 / p99 | Server's lateness |")
    with paced(FIRST_MS, GAP_MS) as url:
        for name, client in clients.items():
            few, _ = client(url, STREAMS, 2 * STREAMS)
            lateness(url)
            many, (median, tail) = client(url, STREAMS, REQUESTS)
            per_token[name] = (many.cpu - few.cpu) / ((REQUESTS - 2 * STREAMS) * TOKENS)
            memory[name] = many.memory
            late = lateness(url)
            cells = [
                name,
                f"{max(0, few.cpu - 2 * STREAMS * TOKENS * per_token[name]):.2f} s",
                f"{1e6 * per_token[name]:.1f} µs",
                f"{many.memory:,.1f} MiB",
                f"{median:.2f} / {tail:.2f} ms",
                f"{late['p50']:.2f} / {late['p99']:.2f} ms",
            ]
            print("|", " | ".join(cells), "|", flush=True)
        _, (_, tail) = assay(url, 64, 2560)
        late = lateness(url)
    with paced(0, 0) as url:
        _, arms = run_assay(url, 4, 8, 1_000_000)
    starts = []
    for _ in range(40):
        start = time.perf_counter()
        subprocess.run(
            [BUILD / "assay", "exec", "--defaults", os.devnull, "--explain"], capture_output=True, check=True
        )
        starts.append(1000 * (time.perf_counter() - start))

    results = [
        report("CPU a token, over the bare reader's", per_token["assay"] / per_token["bare reader"], 1.5),
        report(
            "events a second, unpaced", min(arm["tokens"] / arm["seconds"] for arm in arms), 1_000_000, False
        ),
        report(
            f"first-token error in ms, p99 of 64 streams (the server's own: {late['p99']:.2f})",
            tail - FIRST_MS,
            1,
        ),
        report("start-up in ms, median", statistics.median(starts), 20),
    ]
    if "AIPerf" in memory:
        leaner = min(memory["GuideLLM"], memory["AIPerf"])
        results.append(report("memory, over the leaner peer's", memory["assay"] / leaner, 0.05))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
