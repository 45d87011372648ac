"""Unpack an archive of assay somewhere new, and run a comparison with it as a user would.

usage: try_archive.py ARCHIVE
"""

import platform
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from fixtures import arms

# Nothing of the toolchain may be within reach.
ENVIRONMENT = {"PATH": "/usr/bin:/bin"}
OLDEST_GLIBC = (2, 28)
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


def newest_glibc(root: Path) -> tuple[int, ...]:
    """Returns the newest version of glibc that a symbol of the archive's programs and libraries asks for."""
    binaries = [root / "bin" / "assay", *(root / "lib").glob("*.so*")]
    objdump = f"{platform.machine()}-conda-linux-gnu-objdump"
    needs = subprocess.run([objdump, "-p", *binaries], capture_output=True, text=True, check=True).stdout
    return max(tuple(map(int, own.split("."))) for own in re.findall(r"\bGLIBC_([\d.]+)", needs))


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="assay archive ") as folder:
        with tarfile.open(sys.argv[1]) as archive:
            archive.extractall(folder, filter="data")
        (program,) = Path(folder).resolve().glob("*/bin/assay")
        if borrowed := borrowed_libraries(program):
            sys.exit(f"The archive lacks {', '.join(borrowed)}.")
        if sys.platform == "linux" and (needed := newest_glibc(program.parents[1])) > OLDEST_GLIBC:
            sys.exit(f"The archive needs glibc {needed}, where it must run on {OLDEST_GLIBC}.")
        if not (program.parents[1] / "share" / "zsh" / "site-functions" / "_assay").read_text():
            sys.exit("The archive's completions are empty.")
        flags = ["--only", "parity", "--depth", "quick"]
        command = [str(program), "compare", arms.tiny(), arms.tiny("-ub 64"), *flags]
        if subprocess.run(command, cwd=folder, env=ENVIRONMENT, check=False).returncode != 0:
            sys.exit("The unpacked program did not pass a harmless change.")


if __name__ == "__main__":
    main()
