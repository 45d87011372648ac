"""Measure the reference beside Transformers and llama-perplexity, on the CPU or with --gpu on a GPU.
docs/reference.md has the method and the figures."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from fixtures import engines, models
from fixtures.reference import small_models, synthetic

ASSAY = Path(__file__).resolve().parent.parent / "build" / "assay"
PEER = Path(__file__).with_name("transformers_peer.py")
GIB = 2**30


@dataclass
class Scoring:
    seconds: float
    once_started: float
    memory: float
    device: str


def own_memory(pid: int) -> float:
    """What a process holds beyond its mapped files."""
    found = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return 1024.0 * int(found[1]) if found else 0


def gpu_memory(_pid: int) -> float:
    import pynvml

    return float(pynvml.nvmlDeviceGetMemoryInfo(pynvml.nvmlDeviceGetHandleByIndex(0)).used)


def score(model: Path, sequences: int, length: int, device: str) -> Scoring:
    """The whole process is timed: starting, reading the file, transfers and printing."""
    watch: Callable[[int], float] = gpu_memory if device == "cuda" else own_memory
    before = gpu_memory(0) if device == "cuda" else 0
    with tempfile.NamedTemporaryFile("w") as ids, tempfile.TemporaryFile() as output:
        json.dump(np.random.default_rng(1).integers(0, 49_000, sequences * length).tolist(), ids)
        ids.flush()
        flags = ["--tokens", ids.name, "--context", str(length), "--device", device, "--top", "1", "--json"]
        start = time.monotonic()
        process = subprocess.Popen([ASSAY, "score", model, *flags], stdout=output, stderr=subprocess.DEVNULL)
        samples, ended = [before], threading.Event()

        def sample() -> None:
            while not ended.wait(0.02 if device == "cuda" else 0.5):
                try:
                    samples.append(watch(process.pid))
                except OSError:
                    return

        threading.Thread(target=sample).start()
        code = process.wait()
        seconds = time.monotonic() - start
        ended.set()
        output.seek(0)
        result = json.load(output)
    if code != 0:
        sys.exit(result["error"])
    return Scoring(seconds, result["scoring_seconds"], max(samples) - before, result["device"])


def transformers(python: Path, model: Path, sequences: int, length: int, device: str) -> Any:
    command = [python, PEER, model, str(sequences), str(length), device]
    return json.loads(
        subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, check=True).stdout
    )


def perplexity_rate(model: Path, sequences: int, length: int) -> float:
    """By its own clock, which leaves out loading. It also computes logits for only half the tokens."""
    with tempfile.NamedTemporaryFile("w") as text:
        text.write("The keeper counted the steps to the lamp. " * (sequences * length // 8))
        text.flush()
        flags = ["-m", model, "-f", text.name, "-c", length, "--chunks", sequences, "--perf"]
        command = [str(word) for word in [engines.llama_program("llama-perplexity"), *flags]]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    found = re.search(r"([\d.]+) seconds per pass", log)
    assert found, log
    return sequences * length / float(found[1])


def operations_per_token(config: dict[str, Any], length: int) -> float:
    """Two for each weight that a token meets, and those of causal attention."""
    hidden, heads = config["hidden_size"], config["num_attention_heads"]
    size = config.get("head_dim", hidden // heads)
    layer = hidden * (3 * config["intermediate_size"] + 2 * size * (heads + config["num_key_value_heads"]))
    return 2.0 * float(
        config["num_hidden_layers"] * (layer + heads * size * length) + hidden * config["vocab_size"]
    )


def report(rates: dict[str, list[float]], baseline: str) -> None:
    for name, own in rates.items():
        rate = statistics.median(own)
        ratio = rate / statistics.median(rates[baseline])
        print(f"  {name:34} {rate:8,.0f} tokens/s ({min(own):,.0f} to {max(own):,.0f})  {ratio:.2f}")


def on_cpu(rounds: int, folder: Path) -> None:
    sequences, length = 4, 512
    source = models.downloaded()
    work = operations_per_token(json.loads((source / "config.json").read_text()), length)
    rates: dict[str, list[float]] = {}

    def own_rate(model: Path) -> float:
        """The better of two tries, as Transformers gets for each size of batch."""
        return sequences * length / min(score(model, sequences, length, "cpu").seconds for _ in range(2))

    for _ in range(rounds):
        peer = transformers(small_models.torch_python(), source, sequences, length, "cpu")
        for name, rate in {
            "Transformers float32": sequences * length / peer["seconds"],
            "assay, the same safetensors": own_rate(source),
            "assay, Q8_0": own_rate(models.gguf()),
            "llama-perplexity, Q8_0": perplexity_rate(models.gguf(), sequences, length),
            "ceiling: PyTorch's matrix products": peer["operations_per_second"] / work,
        }.items():
            rates.setdefault(name, []).append(rate)
    print(f"SmolLM2-135M, {sequences} x {length} tokens, medians of {rounds} rounds")
    report(rates, "Transformers float32")

    large = score(synthetic.write_gguf(folder / "8b.gguf", synthetic.QWEN3_8B, "Q4_K"), 2, 1024, "cpu")
    ceiling = peer["operations_per_second"] / operations_per_token(synthetic.QWEN3_8B.config(), 1024)
    print(
        f"Qwen3-8B's shape as Q4_K, 2 x 1,024 tokens, on the {large.device}: "
        f"{2048 / large.seconds:.1f} tokens/s (ceiling {ceiling:.1f}), "
        f"in {large.memory / GIB:.2f} GiB beyond the mapped file"
    )


def on_gpu(rounds: int, folder: Path) -> None:
    import pynvml

    pynvml.nvmlInit()
    sequences, length = 8, 1024
    model = synthetic.write_gguf(folder / "8b.gguf", synthetic.QWEN3_8B, "Q4_K")
    (folder / "config.json").write_text(json.dumps(synthetic.QWEN3_8B.config()))
    peer = transformers(Path(sys.executable), folder, sequences, length, "cuda")
    own = [score(model, sequences, length, "cuda") for _ in range(rounds)]
    work = operations_per_token(synthetic.QWEN3_8B.config(), length)
    print(f"Qwen3-8B's shape, {sequences} x {length:,} tokens, on the {own[0].device}")
    rates = {
        "Transformers float32, loaded": [sequences * length / peer["seconds"]],
        "assay, Q4_K, with transfers": [sequences * length / scoring.once_started for scoring in own],
        "assay, Q4_K, the whole process": [sequences * length / scoring.seconds for scoring in own],
        "ceiling: a third of float16's rate": [peer["half_operations_per_second"] / 3 / work],
    }
    report(rates, "Transformers float32, loaded")
    memory = max(scoring.memory for scoring in own)
    print(f"  memory: Transformers {peer['memory'] / GIB:.1f} GiB, assay {memory / GIB:.1f} GiB")

    model = synthetic.write_gguf(folder / "32b.gguf", synthetic.QWEN3_32B, "Q4_K")
    own = [score(model, 1, 2048, "cuda") for _ in range(rounds)]
    times = ", ".join(f"{scoring.seconds:.2f}" for scoring in own)
    print(
        f"Qwen3-32B's shape as Q4_K, 2,048 tokens: {times} s, in {max(s.memory for s in own) / GIB:.1f} GiB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--gpu", action="store_true", help="needs PyTorch with CUDA, nvidia-ml-py and 24 GB of disk"
    )
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (on_gpu if arguments.gpu else on_cpu)(arguments.rounds, Path(folder))


if __name__ == "__main__":
    main()
