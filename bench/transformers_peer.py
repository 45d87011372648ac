"""Time Transformers in float32 on what `assay score` does, and PyTorch on large matrix products.

usage: transformers_peer.py FOLDER SEQUENCES LENGTH DEVICE
A folder with only a config gets random weights.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
import transformers


def least_seconds(work: Callable[[], object], tries: int) -> float:
    times = []
    for _ in range(tries):
        start = time.monotonic()
        work()
        times.append(time.monotonic() - start)
    return min(times)


def product_rate(size: int, dtype: torch.dtype, repeats: int) -> float:
    a, b = torch.randn(size, size, dtype=dtype), torch.randn(size, size, dtype=dtype)
    return (
        repeats * 2 * size**3 / least_seconds(lambda: [a @ b.T for _ in range(repeats)][-1][0, 0].item(), 3)
    )


def main() -> None:
    folder, sequences, length, device = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
    torch.set_default_device(device)
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    loader = transformers.AutoModelForCausalLM
    if any(folder.glob("*.safetensors")):
        model = loader.from_pretrained(folder, dtype=torch.float32)
    else:
        config = transformers.AutoConfig.from_pretrained(folder)
        model = loader.from_config(config, dtype=torch.float32)  # type: ignore[no-untyped-call]
    ids = torch.randint(49_000, (sequences, length))

    def score(batch: int) -> None:
        for part in ids.split(batch):
            logits = model(part, use_cache=False).logits
            logits[:, :-1].log_softmax(-1).gather(-1, part[:, 1:, None]).sum().item()

    # It gets whichever batch suits it, after a warm-up.
    model(ids[:1, :64])
    result = {"seconds": min(least_seconds(lambda n=n: score(n), 2) for n in (1, sequences))}  # type: ignore[misc]
    if device == "cuda":
        result["memory"] = torch.cuda.max_memory_allocated()
        result["half_operations_per_second"] = product_rate(8192, torch.float16, 100)
    else:
        result["operations_per_second"] = product_rate(3072, torch.float32, 1)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
