"""Unpack an archive of assay somewhere new, and run a comparison with it as a user would.

usage: try_archive.py ARCHIVE
"""

import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from fixtures import arms

# Nothing of the toolchain may be within reach.
ENVIRONMENT = {"PATH": "/usr/bin:/bin"}
C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|resolv|util)\.so")


def borrowed_libraries(program: Path) -> list[str]:
    """Those that the loader would not take from the archive, other than the system's C library."""
    if sys.platform == "darwin":
        return []
    listing = subprocess.run(["ldd", program], env=ENVIRONMENT, capture_output=True, text=True, check=True)
    return [
        name
        for name, path in re.findall(r"(\S+) => (.*)", listing.stdout)
        if not path.startswith(str(program.parents[1])) and not C_LIBRARY.match(name)
    ]


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="assay archive ") as folder:
        with tarfile.open(sys.argv[1]) as archive:
            archive.extractall(folder, filter="data")
        (program,) = Path(folder).resolve().glob("*/bin/assay")
        if borrowed := borrowed_libraries(program):
            sys.exit(f"The archive lacks {', '.join(borrowed)}.")
        if not (program.parents[1] / "share" / "zsh" / "site-functions" / "_assay").read_text():
            sys.exit("The archive's completions are empty.")
        flags = ["--only", "parity", "--depth", "quick"]
        command = [str(program), "compare", arms.tiny(), arms.tiny("-ub 64"), *flags]
        if subprocess.run(command, cwd=folder, env=ENVIRONMENT, check=False).returncode != 0:
            sys.exit("The unpacked program did not pass a harmless change.")


if __name__ == "__main__":
    main()
