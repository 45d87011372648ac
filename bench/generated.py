"""Measure the search on the mirror: the generated faults that it catches, and its false alarms.

Finished comparisons are kept for this build of assay, so the same command resumes.
"""

import argparse
import subprocess
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from accuracy import ASSAY, FOLDER, Result, blockers, compare
from accuracy_rows import Arm, Pair
from fixtures import arms, engines
from fixtures.faults.generated import draw

TEMPLATES = ["Qwen3.5-4B", "openai-gpt-oss-120b", "GLM-4.7-Flash", "google-gemma-4-31B-it", "MiniMax-M2"]
HEALTHY_ARMS: dict[str, Arm] = {
    "llama.cpp 9222": arms.mirrored,
    "llama.cpp 8646": partial(arms.mirrored, build="8646"),
    "llama.cpp 9222, one slot": partial(arms.mirrored, "-np 1"),
    "Ollama, qwen3.5": partial(arms.ollama_family, "qwen3.5"),
    "Ollama, gemma4": partial(arms.ollama_family, "gemma4"),
    "mlx-lm": partial(arms.mlx, "{model}"),
    **{
        f"the newest llama.cpp, {name}": partial(arms.mirrored, "", engines.NEWEST, name)
        for name in TEMPLATES
    },
}


def faulty(seed: str, number: int) -> Pair:
    fault = draw(f"{seed} {number}")
    return Pair(fault, "mirror", arms.mirrored, lambda: arms.tampered(fault, arms.mirrored()), number + 1)


def healthy(number: int) -> Pair:
    name, arm = list(HEALTHY_ARMS.items())[number % len(HEALTHY_ARMS)]
    return Pair(name, "mirror", arm, arm, number + 1)


def run_all(pairs: list[Pair], flags: list[str], jobs: int) -> list[tuple[Pair, Result]]:
    with ThreadPoolExecutor(jobs) as pool:
        results = pool.map(lambda pair: compare(pair, flags, True), pairs)
        return [(pair, result) for pair, result in zip(pairs, results, strict=True) if result]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seed", default="1", help="decides the faults; take a fresh one after changing the code"
    )
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--healthy", type=int, default=100)
    parser.add_argument(
        "--standard", type=int, default=11, help="how many of the healthy ones are not at quick depth"
    )
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--fake", type=int, default=200, help="how many faults the fake engine gets")
    options = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    if options.fake:
        numbers = (zlib.crc32(options.seed.encode()) // 4, options.fake, options.fake // 2)
        subprocess.run([ASSAY.with_name("fake_faults"), *map(str, numbers)], check=True)

    faults = run_all([faulty(options.seed, n) for n in range(options.faults)], ["--fail-fast"], options.jobs)
    missed = [(pair, result) for pair, result in faults if result["verdict"] != "fail"]
    print(f"{len(faults) - len(missed)} of {len(faults)} faults were caught.")
    for pair, result in missed:
        print(f"- missed ({result['verdict']}): {pair.name}")
    print(
        "Caught by:", dict(Counter(blockers(result) for _, result in faults if result["verdict"] == "fail"))
    )

    pairs = [
        row
        for depth, numbers in (
            ("quick", range(options.standard, options.healthy)),
            ("standard", range(min(options.standard, options.healthy))),
        )
        for row in run_all([healthy(n) for n in numbers], ["--only", "fuzz", "--depth", depth], options.jobs)
    ]
    alarms = [(pair, result) for pair, result in pairs if result["verdict"] != "pass"]
    print(f"{len(pairs) - len(alarms)} of {len(pairs)} healthy comparisons passed.")
    for pair, result in alarms:
        print(f"- {result['verdict']}: {pair.name}, seed {pair.seed}: {blockers(result)}")
    raise SystemExit(len(missed) > 0.1 * len(faults) or len(alarms) > 0.01 * len(pairs))


if __name__ == "__main__":
    main()
