"""Measure the verdicts on speed: how soon equal arms pass, and how often a slower decode fails.

Finished comparisons are kept for this build of assay, so the same command resumes.
"""

import argparse
import statistics
from collections import Counter

from accuracy import FOLDER, compare
from accuracy_rows import Pair
from fixtures import arms

CHECKS = "speed.prefill,speed.decode,speed.ttft"
CASES = {"equal arms": "Healthy", "a tenth slower": "TenthSlowerDecode"}


def pair_of(name: str, seed: int, whole: bool) -> Pair:
    engine = arms.llama("-c 2048") if whole else arms.tiny("-t 1")
    return Pair(
        name,
        "whole" if whole else "two layers",
        lambda: arms.tampered("Healthy", engine),
        lambda: arms.tampered(CASES[name], engine),
        seed,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--whole", action="store_true", help="time all of SmolLM2-135M, and not two layers")
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    results = [
        (name, compare(pair_of(name, seed, arguments.whole), ["--only", CHECKS], True))
        for seed in range(1, arguments.seeds + 1)
        for name in CASES
    ]
    for name in CASES:
        own = [result for case, result in results if case == name and result]
        verdicts = dict(Counter(result["verdict"] for result in own))
        print(
            f"{name}: {verdicts}, in a median of {statistics.median(result['wall'] for result in own):.0f} s"
        )


if __name__ == "__main__":
    main()
