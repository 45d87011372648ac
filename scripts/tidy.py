"""Run clang-tidy on every translation unit of a build, but for those that passed with the same inputs.

usage: tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = ["clang-tidy", "--quiet", "--experimental-custom-checks"]
INCLUDE = f"--extra-arg=-isystem{os.environ['CONDA_PREFIX']}/include"
GCC_FLAGS = "--extra-arg=-Wno-unknown-warning-option"


def fingerprint(entry: dict[str, str]) -> str:
    """A hash of the flags, the tools and the project's files that this one includes, in any checkout."""
    words = shlex.split(entry["command"])
    output = words.index("-o")
    flags = words[:output] + words[output + 2 :]
    rule = subprocess.run([*flags, "-MM"], cwd=entry["directory"], capture_output=True, text=True, check=True)
    included = shlex.split(rule.stdout.replace("\\\n", " ").partition(":")[2])
    digest = hashlib.sha256(" ".join(flags).replace(str(ROOT), "").encode())
    for path in [str(ROOT / ".clang-tidy"), str(ROOT / "environment.yml"), *included]:
        digest.update(Path(entry["directory"], path).read_bytes().replace(bytes(ROOT), b""))
    return digest.hexdigest()


def cuda_flags(entry: dict[str, str]) -> list[str]:
    """clang does not take nvcc's flags."""
    words = shlex.split(entry["command"])
    headers = Path(words[words.index("-isystem") + 1]) if "-isystem" in words else Path()
    # clang wants `bin` and `include` side by side, which conda-forge has only in the target's folder.
    toolkit = headers.parent if (headers.parent / "bin").exists() else Path(words[0]).resolve().parent.parent
    layers = [f"-I{ROOT}/src", f"-isystem{headers}", f"-isystem{headers}/cccl"]
    return [
        "--",
        "-xcuda",
        "--cuda-host-only",
        f"--cuda-path={toolkit}",
        "-nocudalib",
        "-std=c++20",
        "-w",
        "-D_NV_RSQRT_SPECIFIER=",  # From CUDA 13.2 a header uses it, and clang 22 skips its definition.
        *layers,
    ]


def passes(entry: dict[str, str], build: str, cache: Path) -> bool:
    stamp = cache / fingerprint(entry)
    if not stamp.exists():
        command = [*TIDY, "-p", build, INCLUDE, GCC_FLAGS, entry["file"]]
        command += cuda_flags(entry) if entry["file"].endswith(".cu") else []
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        stamp.touch()
    return True


def main() -> None:
    build, cache = sys.argv[1], Path(sys.argv[2])
    cache.mkdir(parents=True, exist_ok=True)
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    entries = [entry for entry in entries if Path(entry["file"]).parent.name != "embedded"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda entry: passes(entry, build, cache), entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} translation units are clean")
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
