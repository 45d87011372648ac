"""Make an archive of assay and the libraries that it needs, which runs from any folder.

usage: package.py BUILD_FOLDER OUT_FOLDER
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from fixtures.engines import tool

PREFIX = Path(os.environ["CONDA_PREFIX"])
IS_MAC = sys.platform == "darwin"
# The font is compiled in, as are the libraries that are only headers.
COMPILED_IN = {"font-ttf-dejavu-sans-mono", "cli11", "nlohmann_json", "libboost-headers", "tomlplusplus"}
# It is loaded on demand, and its CUDA libraries are the machine's own.
GPU_BACK_END = "libassay_cuda.so"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def patchelf() -> Path:
    return tool("patchelf", "0.19.2")


def needed_by(binary: Path) -> list[str]:
    if IS_MAC:
        return re.findall(r"^\s+(@rpath/\S+)", output_of("otool", "-L", binary), re.MULTILINE)
    return output_of(patchelf(), "--print-needed", binary).split()


def look_only_beside(binary: Path) -> None:
    if IS_MAC:
        for path in re.findall(r"^\s+path (/.*) \(offset", output_of("otool", "-l", binary), re.MULTILINE):
            output_of("install_name_tool", "-delete_rpath", path, binary)
        output_of("codesign", "--force", "--sign", "-", binary)
        return
    for name in needed_by(binary):
        if "/" in name:
            output_of(
                patchelf(),
                "--replace-needed",
                name,
                output_of(patchelf(), "--print-soname", name).strip(),
                binary,
            )
    output_of(patchelf(), "--force-rpath", "--set-rpath", "$ORIGIN/../lib", binary)


def bundle(root: Path) -> set[str]:
    """Returns the names of the libraries that it copied."""
    waiting = [root / "bin" / "assay", *(own for own in (root / "lib").iterdir() if not own.is_symlink())]
    copied = set()
    for binary in waiting:
        if binary.name != GPU_BACK_END:
            look_only_beside(binary)
        for name in (Path(own).name for own in needed_by(binary)):
            if (PREFIX / "lib" / name).exists() and not (root / "lib" / name).exists():
                waiting.append(Path(shutil.copy(PREFIX / "lib" / name, root / "lib")))
                copied.add(name)
    return copied


def add_licences(root: Path, libraries: set[str]) -> None:
    folder = root / "share" / "doc" / "assay" / "licences"
    folder.mkdir()
    lines = []
    for record in sorted((PREFIX / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if package["name"] in COMPILED_IN or any(f"lib/{name}" in package["files"] for name in libraries):
            lines.append(f"{package['name']} {package['version']}: {package.get('license')}\n")
            texts = Path(package["extracted_package_dir"], "info", "licenses")
            if texts.is_dir():
                shutil.copytree(texts, folder / package["name"])
    (folder / "index.txt").write_text("".join(lines))


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main() -> None:
    build, out = map(Path, sys.argv[1:])
    version = output_of(build / "assay", "--version").split()[1]
    name = f"assay-{version}-{platform.system().lower()}-{platform.machine()}"
    out.mkdir(parents=True, exist_ok=True)
    for earlier in out.glob("assay-*.tar.xz"):
        earlier.unlink()
    archive = out / f"{name}.tar.xz"
    with tempfile.TemporaryDirectory() as staging:
        root = Path(staging, name)
        output_of("cmake", "--install", build, "--prefix", root, "--strip")
        add_licences(root, bundle(root))
        # CI packs on every run, and the higher presets take several times as long to save little.
        with tarfile.open(archive, "w:xz", preset=0) as packed:
            packed.add(root, name, filter=without_owner)
    print(archive)


if __name__ == "__main__":
    main()
