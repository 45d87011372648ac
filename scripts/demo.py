"""Two short comparisons on a real llama-server: a harmless change, which passes, and a damaging one."""

import shlex
import subprocess
import sys

from fixtures import arms


def compare(title: str, change: str, expected: int, *flags: str) -> bool:
    command = ["build/assay", "compare", arms.llama(), arms.llama(change), "--depth", "quick", *flags]
    print(f"\n== {title}\n$ {shlex.join(command)}\n", flush=True)
    return subprocess.run(command, check=False).returncode == expected


def main() -> None:
    as_expected = [
        compare("A harmless change: a smaller micro-batch", "-ub 64", 0, "--only", "parity,speed.decode"),
        compare("A damaging change: a 4-bit KV cache", "-ctk q4_0 -ctv q4_0", 1, "--only", "parity"),
    ]
    sys.exit(0 if all(as_expected) else "The demo did not give a pass and then a failure.")


if __name__ == "__main__":
    main()
