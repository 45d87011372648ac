"""What accuracy.py compares: arms with one fault, and arms that are equivalent."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fixtures import arms, damage, engines, models
from fixtures.reference import small_models

# These models abort llama-server in one check, and its backtrace would take seconds each time.
os.environ["GGML_NO_BACKTRACE"] = "1"

Arm = Callable[[], str]


@dataclass
class Pair:
    name: str
    model: str
    base: Arm
    new: Arm
    seed: int = 1
    busy: bool = False


def random_model(kind: str) -> Path:
    def quantize(path: Path) -> None:
        engines.run(engines.llama_program("llama-quantize"), small_models.gguf(kind), path, "Q8_0")

    return engines.made_once(small_models.all_kinds() / f"{kind}-q8_0.gguf", quantize)


def random_arm(kind: str, flags: str = "") -> str:
    return arms.llama(f"-c 2048 -t 1 {flags}", random_model(kind))


def unquantized(kind: str) -> str:
    return arms.llama("-c 2048 -t 1", small_models.gguf(kind))


def random_on_ollama(kind: str) -> str:
    return arms.ollama(models.ollama_store(f"random-{kind}", {"m.gguf": random_model(kind)}))


def release(name: str, arm: Callable[[str], str], good: str, bad: str) -> Pair:
    return Pair(f"{name} ({good} to {bad})", "two layers", partial(arm, good), partial(arm, bad))


def flags(name: str, words: str, base: str = "") -> Pair:
    return Pair(f"{name} (`{words}`)", "two layers", partial(arms.tiny, base), partial(arms.tiny, words))


def weights(name: str, tensor: str, harm: Callable[[Any], None], kind: str = "") -> Pair:
    def model() -> Path:
        return random_model(kind) if kind else models.gguf("tiny")

    return Pair(
        name,
        f"random {kind}" if kind else "two layers",
        lambda: arms.llama("-c 2048 -t 1", model()), lambda: arms.llama("-c 2048 -t 1", damage.damaged(model(), tensor, harm)),
    )


def proxied(name: str, fault: str, arm: Arm = arms.tiny, model: str = "two layers") -> Pair:
    """The baseline is behind the proxy too, so that its delay is not what is caught."""
    return Pair(name, model, lambda: arms.tampered("Healthy", arm()), lambda: arms.tampered(fault, arm()))


def rare(name: str, fault: str) -> Pair:
    return proxied(name, fault, partial(random_arm, "llama"), "random llama")


def llama(build: str) -> str:
    return arms.tiny(build=build)


def ollama(version: str) -> str:
    return arms.ollama("tiny", version)


def second_runner(version: str) -> str:
    return arms.ollama("tiny", version, OLLAMA_NEW_ENGINE="1")


def with_tools(version: str) -> str:
    return arms.ollama(models.ollama_with_template("tools"), version)


def drafting() -> str:
    return arms.tiny(f"-md {models.gguf('tiny')} --draft-p-min 0", build="8646")


FAULTS = [
    release("llama.cpp crashes on a bad grammar", llama, "7327", "7423"),
    release("llama.cpp sends an unasked chunk", llama, "6191", "6402"),
    release("llama.cpp fails on a lone byte", llama, "8224", "8606"),
    release("llama.cpp streams an overflow as 200", llama, "6999", "6441"),
    release("llama.cpp ignores `ignore_eos`", llama, "9222", "8646"),
    release("Ollama loses `~`", second_runner, "0.11.10", "0.11.4"),
    release("Ollama loses a tool call", with_tools, "0.11.3", "0.9.6"),
    release("Ollama fails on a short schema", ollama, "0.6.8", "0.7.0"),
    release("Ollama drops the last token", second_runner, "0.11.4", "0.11.10"),
    release("Ollama ignores `repeat_penalty`", second_runner, "0.17.7", "0.18.3"),
    release("Ollama never loads AVX2", ollama, "0.12.6", "0.12.7"),
    release("Ollama's runner aborts", ollama, "0.11.4", "0.11.5"),
    flags("A 4-bit cache", "-ctk q4_0 -ctv q4_0"),
    flags("A tenth of the RoPE base", "--rope-freq-base 10000"),
    flags("Positions scaled by 0.9", "--rope-freq-scale 0.9"),
    flags("An extra BOS", "--override-kv tokenizer.ggml.add_bos_token=bool:true"),
    flags("Another chat template", "--chat-template llama2"),
    flags("No prompt cache", "--no-cache-prompt"),
    flags("Half the threads", "-t 1"),
    weights("A sixteenth of a matrix zeroed", "blk.1.ffn_down.weight", damage.zero_rows),
    weights("A norm scaled by 1.1", "blk.0.attn_norm.weight", damage.scale),
    weights("Experts out of order", "blk.1.ffn_up_exps.weight", damage.swap_halves, "qwen3-moe"),
    Pair(
        "Less precision (F32 to Q8_0)",
        "random llama",
        partial(unquantized, "llama"), partial(random_arm, "llama"),
    ),
    Pair(
        "A window of 20 tokens for 24",
        "random gemma3",
        partial(random_arm, "gemma3"),
        partial(random_arm, "gemma3", "--override-kv gemma3.attention.sliding_window=int:20"),
    ),
    rare("Padding is not rewound", "PaddingNotRewound"),
    rare("The same, only past 1,024 tokens", "PaddingPastTheWindow"),
    rare("Wrong only in a large prefill", "WrongInLargePrefill"),
    rare("Wrong at 37 tokens", "WrongAt37"),
    rare("Wrong at 203 tokens", "WrongAt203"),
    rare("Wrong at 513 tokens", "WrongAt513"),
    rare("A crash at 97 tokens", "CrashAt97"),
    rare("Replaying 32 tokens aborts", "ReplayAborts"),
    rare("Replaying 48 tokens aborts", "ReplayAbortsAt48"),
    rare("Wrong on a cache hit", "BrokenCacheHit"),
    rare("Wrong under concurrency", "BrokenBatch"),
    rare("Replies cross in a batch", "CrossedMarkers"),
    rare("Wrong from a reply's 200th token", "WrongAfter200"),
    rare("A stream loops from its 150th token", "StreamLoopsLate"),
    rare("Replies are cut at 128 tokens", "CutAt128"),
    rare("One token in 50 is wrong", "RareLargeShifts"),
    rare("A loop on one kind of prompt", "LoopOnCode"),
    rare("Slow prefill", "SlowPrefill"),
    rare("A leak of 1 MiB a request", "Leak"),
    proxied("An added token is split", "SpecialTokensAsText"),
    proxied("Drafts are not verified", "UnverifiedDrafts", drafting),
    proxied("Images are dropped", "DropsImages", arms.seeing, "SmolVLM, cut"),
]

KINDS = ["llama", "qwen2", "qwen3", "qwen3-moe", "gemma3", "gpt-oss", "qwen3.5"]
# Each baseline is no faster than the default, so that no real loss is counted as a false alarm.
VARIANTS = {"The same flags": "", "From `-ub 32`": "-ub 32", "From an 8-bit cache": "-ctk q8_0 -ctv q8_0"}


def same(name: str, model: str, arm: Arm, busy: bool = False) -> Pair:
    return Pair(name, model, arm, arm, busy=busy)


HEALTHY = [
    *[
        Pair(name, f"random {kind}", partial(random_arm, kind, words), partial(random_arm, kind))
        for name, words in VARIANTS.items()
        for kind in KINDS
        if (kind, words) != ("qwen2", "-ctk q8_0 -ctv q8_0")  # Its heads are too small for that format.
    ],
    *[same("The same flags", f"random {kind}", partial(random_arm, kind), busy=True) for kind in KINDS],
    *[
        Pair(
            "From `-ub 32`",
            f"random {kind}",
            partial(random_arm, kind, "-ub 32"),
            partial(random_arm, kind),
            busy=True,
        )
        for kind in ("llama", "qwen3-moe", "gemma3", "gpt-oss")
    ],
    *[same("Ollama", f"random {kind}", partial(random_on_ollama, kind)) for kind in ("llama", "qwen3-moe")],
    *[same("Unquantized", f"random {kind}", partial(unquantized, kind)) for kind in ("qwen3-moe", "gemma3")],
    same("mlx-lm", "random llama", lambda: arms.mlx(small_models.folder("llama"))),
    same("The same flags", "two layers", arms.tiny),
    Pair("From `-fa off`", "two layers", partial(arms.tiny, "-fa off"), arms.tiny),
    same("Ollama", "two layers", partial(ollama, engines.OLLAMA)),
    Pair("From `-fa off`", "whole", partial(arms.llama, "-fa off"), arms.llama),
]
for number, pair in enumerate(HEALTHY):
    pair.seed = number + 1
