"""Runs assay on two real builds of llama-server. They get the mirror, so no model is downloaded."""

import shlex
import subprocess
import sys

from fixtures import engines


def show(title: str, expected: int, *words: str) -> bool:
    command = ["build/assay", *words]
    print(f"\n== {title}\n$ {shlex.join(command)}\n", flush=True)
    return subprocess.run(command, check=False).returncode == expected


def main() -> None:
    server = shlex.quote(str(engines.llama_program()))
    quick = ("--depth", "quick")
    as_expected = [
        show("The bugs of one build", 1, "check", server),
        show(
            "A harmless change, which its old bugs do not block",
            0,
            "compare",
            server,
            f"{server} -ub 64",
            *quick,
        ),
        show(
            "A change that loses reasoning", 1, "compare", server, f"{server} --reasoning-format none", *quick
        ),
    ]
    sys.exit(0 if all(as_expected) else "The demo did not give a failure, a pass and a failure.")


if __name__ == "__main__":
    main()
