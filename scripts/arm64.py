"""Build assay for Linux on arm64, and run its forward pass, `verify` and its unit tests under qemu.

It needs Debian's mmdebstrap, binutils-aarch64-linux-gnu and qemu-user. The libraries are Debian 13's.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from fixtures import arms, engines, models
from fixtures.reference import small_models

BUILD = Path(__file__).resolve().parent.parent / "build"
PACKAGES = """
    libstdc++-14-dev libboost-dev libcurl4-openssl-dev libfmt-dev libfreetype-dev
    libgtest-dev libhwy-dev libpcre2-dev libpng-dev libsqlitecpp-dev libsqlite3-dev libssl-dev libtbb-dev
    libtomlplusplus-dev libutf8proc-dev libzstd-dev nlohmann-json3-dev fonts-dejavu-core
"""
TOKENS = json.dumps(np.random.default_rng(1).integers(2, 512, 48).tolist())
LARGEST_DIFFERENCE = 1e-4


def extract_libraries(root: Path) -> None:
    flags = ["--variant=extract", "--architectures=arm64", f"--include={','.join(PACKAGES.split())}"]
    engines.run("mmdebstrap", *flags, "trixie", root)
    (root / "lib").symlink_to("usr/lib")
    # Debian's CLI11 is too old. It is only headers, so the toolchain's serves any processor.
    for folder in ("include/CLI", "share/cmake/CLI11"):
        shutil.copytree(Path(os.environ["CONDA_PREFIX"], folder), root / "usr" / folder)


def build(root: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "CMAKE_PREFIX_PATH"}
    subprocess.run(["cmake", "--preset", "arm64", f"-DCMAKE_SYSROOT={root}"], env=environment, check=True)
    subprocess.run(["cmake", "--build", "--preset", "arm64", "--parallel", str(os.cpu_count())], check=True)


def score(program: list[str | Path], model: Path) -> Any:
    command = [*program, "score", model, "--tokens", TOKENS, "--device", "cpu", "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def verify_across(qemu: list[str | Path]) -> None:
    """What GCC's build published on x86-64 must verify with Clang's on arm64."""
    with tempfile.TemporaryDirectory() as folder:
        for words in (
            ["compare", arms.tiny(), arms.tiny("-ub 64"), "--depth", "quick", "--out", "run"],
            ["publish", "run", "public"],
        ):
            subprocess.run([BUILD / "assay", *words], cwd=folder, capture_output=True, check=False)
        subprocess.run([*qemu, BUILD / "arm64" / "assay", "verify", "public"], cwd=folder, check=True)


def main() -> None:
    if not all(map(shutil.which, ("mmdebstrap", "aarch64-linux-gnu-ld", "qemu-aarch64"))):
        sys.exit("Install Debian's mmdebstrap, binutils-aarch64-linux-gnu and qemu-user.")
    root = engines.made_once(engines.CACHE / "debian-13-arm64", extract_libraries)
    build(root)
    # Like Apple's chips, this processor has NEON and no SVE.
    qemu: list[str | Path] = ["qemu-aarch64", "-cpu", "neoverse-n1", "-L", root]
    worst = 0.0
    for model in [models.gguf("tiny"), *map(small_models.folder, small_models.KINDS)]:
        arm, x86 = score([*qemu, BUILD / "arm64" / "assay"], model), score([BUILD / "assay"], model)
        difference = np.abs(np.array(arm["logprobs"][1:]) - x86["logprobs"][1:]).max()
        print(f"{model.name}: {arm['device']} and {x86['device']} differ by {difference:.1e}")
        worst = np.maximum(worst, difference)
    verify_across(qemu)
    for tests in ("check_tests", "unit_tests"):
        subprocess.run([*qemu, BUILD / "arm64" / "tests" / "unit" / tests, "--gtest_brief=1"], check=True)
    if not worst < LARGEST_DIFFERENCE:
        sys.exit(f"A log-probability differs by {worst:.1e}, where {LARGEST_DIFFERENCE} is the limit.")


if __name__ == "__main__":
    main()
