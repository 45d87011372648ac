"""Fuzz the readers of GGUF and safetensors, from the headers of small models of every kind and format.

usage: fuzz.py FUZZER SECONDS
"""

import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
from fixtures.reference import published, small_models, synthetic

TINY = synthetic.Shape(layers=1, hidden=256, middle=256, heads=2, key_heads=1, head_size=128, vocabulary=8)


def gguf_header(path: Path) -> bytes:
    return path.read_bytes()[: gguf.GGUFReader(path).data_offset]


def folder_header(folder: Path) -> bytes:
    data = (folder / "model.safetensors").read_bytes()
    config = json.dumps(json.loads((folder / "config.json").read_text()), separators=(",", ":"))
    return config.encode() + b"\0" + data[: 8 + struct.unpack_from("<Q", data)[0]]


def main() -> None:
    fuzzer, seconds = Path(sys.argv[1]), sys.argv[2]
    corpus = fuzzer.with_name("corpus")
    corpus.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [small_models.gguf(kind) for kind in small_models.CONVERTED]
        files += [synthetic.write_gguf(folder / kind, TINY, kind) for kind in synthetic.GGUF_FORMATS]
        folders = [published.published(kind, folder / kind) for kind in small_models.KINDS]
        folders += [synthetic.write_mlx(folder / str(own), TINY, *own) for own in synthetic.MLX_FORMATS]
        for number, seed in enumerate([*map(gguf_header, files), *map(folder_header, folders)]):
            (corpus / f"seed-{number}").write_bytes(seed)
    flags = [
        f"-max_total_time={seconds}",
        "-timeout=10",
        f"-artifact_prefix={fuzzer.parent}/",
        "-verbosity=0",
    ]
    sys.exit(
        subprocess.run(
            [fuzzer, corpus, *flags, "-print_final_stats=1", "-print_funcs=0"], check=False
        ).returncode
    )


if __name__ == "__main__":
    main()
