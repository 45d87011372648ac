"""Compile assay for Apple Silicon, with the headers and the C++ library that zig carries.

By default only the files that call the system are compiled. With --link the whole program is, and it is
linked against the system alone: every symbol that is then missing must belong to a dependency.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "src"
HEADERS = Path(os.environ["CONDA_PREFIX"], "include")
COMPILER = [sys.executable, "-m", "ziglang", "c++", "-target", "aarch64-macos"]
FLAGS = [
    *("-std=c++20", "-Wall", "-Werror", "-O0", "-g0", "-fno-sanitize=undefined"),
    *("-DASSAY_BLAS", '-DASSAY_VERSION="0"', f"-I{SOURCES}"),
    *("-idirafter", str(HEADERS), "-idirafter", str(HEADERS / "freetype2")),
    # In zig, math.h includes only a part of float.h, after which libc++ would skip the rest.
    *("-U__STRICT_ANSI__", "-include", "float.h"),
]
SYSTEM_HEADER = re.compile(r"#include <(sys/|mach/|netinet/|dlfcn|fcntl|poll|spawn|unistd)")
# These are the C prefixes and the mangled namespaces of the libraries in cmake/Dependencies.cmake.
OF_A_DEPENDENCY = re.compile(
    r"_(cblas|curl|png|pcre2|sqlite3|utf8proc|BIO|ERR|EVP|FT|OPENSSL|PEM|SSL|TLS|X509|ZSTD)_"
    r"|__Z[A-Z]*(3fmt|3hwy|3tbb|4toml|6SQLite)"
)


def sources() -> list[Path]:
    return sorted(own for own in SOURCES.rglob("*.cpp") if "linux" not in (own.stem, own.parent.name))


def compile_all(units: list[list[Path]], folder: Path) -> list[Path]:
    """Compiles each list of files as one unit, and returns the objects. Exits if one does not compile."""

    def compile_unit(number: int) -> Path | None:
        source = folder / f"{number}.cpp"
        source.write_text("".join(f'#include "{path}"\n' for path in units[number]))
        done = subprocess.run([*COMPILER, *FLAGS, "-c", source, "-o", source.with_suffix(".o")], check=False)
        return source.with_suffix(".o") if done.returncode == 0 else None

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = [own for own in pool.map(compile_unit, range(len(units))) if own]
    print(f"macOS: {len(objects)} of {len(units)} units compile")
    if not objects or len(objects) < len(units):
        sys.exit(1)
    return objects


def link_whole_program(folder: Path) -> None:
    by_folder = defaultdict(list)
    for source in [*sources(), *(ROOT / "build" / "embedded").glob("*.cpp")]:
        by_folder[source if source.name in ("main.cpp", "cpu.cpp") else source.parent].append(source)
    objects = compile_all(list(by_folder.values()), folder)
    done = subprocess.run(
        [*COMPILER, *objects, "-o", folder / "assay"], capture_output=True, text=True, check=False
    )
    errors = re.findall(r"^error: (.*)", done.stderr, re.MULTILINE)
    missing = [error.removeprefix("undefined symbol: ") for error in errors]
    if unexplained := [name for name in missing if not OF_A_DEPENDENCY.match(name)]:
        sys.exit("The link failed for these:\n" + "\n".join(unexplained))
    if not missing:
        sys.exit(f"The linker named none of the dependencies' symbols:\n{done.stderr}")
    print(f"macOS: all {len(missing)} symbols that the system lacks belong to the dependencies")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--link", action="store_true")
    links = parser.parse_args().link
    with tempfile.TemporaryDirectory() as folder:
        if links:
            link_whole_program(Path(folder))
        else:
            compile_all([[own] for own in sources() if SYSTEM_HEADER.search(own.read_text())], Path(folder))


if __name__ == "__main__":
    main()
