"""Compile for Apple Silicon every source file that calls the system, with the headers that zig carries."""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"
SYSTEM_HEADER = re.compile(
    r'#include (<(sys/|mach/|netinet/|dlfcn|fcntl|poll|spawn|unistd)|"host/inspection)'
)


def compiles(source: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-target", "aarch64-macos", "-std=c++20", "-Wall", "-Werror", "-O0", "-g0", f"-I{SOURCES}"]
        libraries = ["-idirafter", f"{os.environ['CONDA_PREFIX']}/include"]
        command = [
            sys.executable,
            "-m",
            "ziglang",
            "c++",
            *flags,
            *libraries,
            "-c",
            source,
            "-o",
            f"{folder}/o.o",
        ]
        return subprocess.run([str(word) for word in command], check=False).returncode == 0


def main() -> None:
    sources = [
        source
        for source in SOURCES.rglob("*.cpp")
        if "linux" not in (source.stem, source.parent.name) and SYSTEM_HEADER.search(source.read_text())
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(compiles, sources))
    print(f"macOS: {sum(results)} of {len(results)} files compile")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
