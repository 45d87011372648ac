"""What accuracy.py compares: arms with one fault, and arms that are equivalent.

Most engines get one thread, since threads that spin for one another stall on a shared host.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fixtures import arms, damage, engines, faults, models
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
    flags: tuple[str, ...] = ()


def tiny(flags: str = "", build: str = engines.LLAMA) -> str:
    return arms.tiny(f"-t 1 {flags}", build)


def random_arm(kind: str, flags: str = "") -> str:
    return arms.llama(f"-c 2048 -t 1 {flags}", small_models.quantized(kind))


def short(kind: str, flags: str = "") -> Arm:
    """A short context makes for short timed prompts."""
    return partial(random_arm, kind, f"-c 512 {flags}")


def unquantized(kind: str) -> str:
    return arms.llama("-c 512 -t 1", small_models.gguf(kind))


def store(name: str, model: Path, **settings: str) -> Path:
    return models.ollama_store(
        f"{name}-one-thread", {"m.gguf": model}, parameters={"num_thread": 1}, **settings
    )


def random_on_ollama(kind: str) -> str:
    return arms.ollama(store(f"random-{kind}", small_models.quantized(kind)))


def release(name: str, arm: Callable[[str], str], good: str, bad: str) -> Pair:
    return Pair(f"{name} ({good} to {bad})", "two layers", partial(arm, good), partial(arm, bad))


def flags(name: str, words: str) -> Pair:
    return Pair(f"{name} (`{words}`)", "two layers", tiny, partial(tiny, words))


def weights(name: str, tensor: str, harm: Callable[[Any], None], kind: str = "") -> Pair:
    def model() -> Path:
        return small_models.quantized(kind) if kind else models.gguf("tiny")

    return Pair(
        name,
        f"random {kind}" if kind else "two layers",
        lambda: arms.llama("-c 2048 -t 1", model()),
        lambda: arms.llama("-c 2048 -t 1", damage.damaged(model(), tensor, harm)),
    )


def proxied(name: str, fault: str, arm: Arm = tiny, model: str = "two layers") -> Pair:
    """The baseline is behind the proxy too, so that its delay is not what is caught."""
    return Pair(name, model, lambda: arms.tampered("Healthy", arm()), lambda: arms.tampered(fault, arm()))


def rare(name: str, fault: str) -> Pair:
    return proxied(name, fault, partial(random_arm, "llama"), "random llama")


# The random model's vocabulary and flat distributions hide these.
NEED_A_REAL_MODEL = {"AstralCharactersReplaced", "StaleTokenAtTheFork", "SharedPrefixSharesTooMuch"}


def described(names: str, row: Callable[[str, str], Pair] = rare) -> list[Pair]:
    """Returns a row for each of the faults, named by its docstring."""
    return [
        (proxied if name in NEED_A_REAL_MODEL else row)(str(faults.FAULTS[name].__doc__), name)
        for name in names.split()
    ]


def llama(build: str) -> str:
    return tiny(build=build)


def ollama(version: str) -> str:
    return arms.ollama(store("tiny", models.gguf("tiny")), version)


def second_runner(version: str) -> str:
    return arms.ollama(store("tiny", models.gguf("tiny")), version, OLLAMA_NEW_ENGINE="1")


def with_tools(version: str) -> str:
    template = (models.TEMPLATES / "tools.gotmpl").read_text()
    return arms.ollama(store("tools", models.gguf("tiny"), template=template), version)


def drafting() -> str:
    return tiny(f"-md {models.gguf('tiny')} --draft-p-min 0", build="8646")


KNOWN_FAULTS = """
    DropsSystemMessage DropsEarlierReplies LosesTheStartOfLongPrompts StripsPrompts DecomposesChats
    GarbledAt75 GarbledOnCacheHit GarbledInABatchOfFour GarbledPast100Tokens LongChatsGarbled
    WrongWithoutLogprobs OtherPromptOnOneRoute NeverQuiteGreedy AlwaysStop OnlyTheFirstStop
    CachedTokensUncounted StreamDropsOnePiece OneRequestIn100Fails CrashAfter300Requests StaleReply
    RefusedInABatch OneAtATime StallsLateInAReply TailTileMisread CrashDecodingAcross1024
    StaleTokenAtTheFork ShortenedPromptFails MisreadBesideLongPrompt NeighboursTokenLimit
    LeftoverAfterHangUp LogprobsDriftLate BiasOutlivesItsRequest WornOutCache TabsBecomeSpaces
    DetokenizerSqueezesSpaces NoAssistantHeader OnlyTheFirstTextPart StopStringKept TopKOneTooWide
    SeedZeroIsRandom ShortTopLists StreamedErrorsAs200 StreamsNeverSayWhy ShortLastChunkMisplaced
    NoRoomAt255 OverflowInOneKernel ExtensionSkipsAToken RestoresTheWrongState SharedPrefixSharesTooMuch
    QueuedRequestsLoseSampling CancelInABatchCrashes TextBufferLosesBytes DraftedTokensScoreZero
    TokenizedInBlocks AstralCharactersReplaced SystemMessageAsUser OverflowTrimmedSilently
    SpanningStopsMissed LastTokenCountedNotSent OneSeedForAll FrequencyPenaltyNegated ChatLogprobsInBits
"""
# These have rows on the two-layer model.
FAULTS_OF_TRAINED_WEIGHTS = """
    LogitGapsStretched LoneBatchTokenGivesNan CompatibilityCharactersFolded DefaultSystemPromptBlank
    LongChatLosesFirstExchange MinPStuckAtDefault PenaltyWindowTooShort SeedShiftedByBusySlots
    LaterStopStringsIgnored StreamedLimitCalledStop HiddenReplyCap SchemaBoundsDropped GrammarOutlivesRequest
    OverlongPromptCutSilently KvCacheFragments CachedTokensLeftOutOfUsage SchedulerWakesLate
    PromptCacheWearsOut
"""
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
    flags("A 4-bit cache", "-ctk q4_0 -ctv q4_0"),
    flags("A tenth of the RoPE base", "--rope-freq-base 10000"),
    flags("Positions scaled by 0.9", "--rope-freq-scale 0.9"),
    flags("An extra BOS", "--override-kv tokenizer.ggml.add_bos_token=bool:true"),
    flags("Another chat template", "--chat-template llama2"),
    flags("No prompt cache", "--no-cache-prompt"),
    Pair("Half the threads", "two layers", partial(tiny, "-t 2"), tiny),
    weights("A sixteenth of a matrix zeroed", "blk.1.ffn_down.weight", damage.zero_rows),
    weights("A norm scaled by 1.1", "blk.0.attn_norm.weight", damage.scale),
    weights("Experts out of order", "blk.1.ffn_up_exps.weight", damage.swap_halves, "qwen3-moe"),
    Pair(
        "Less precision (F32 to Q8_0)",
        "random llama",
        partial(unquantized, "llama"),
        short("llama"),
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
    proxied("Images are dropped", "DropsImages", partial(arms.seeing, "-t 1"), "SmolVLM, cut"),
    *described(KNOWN_FAULTS),
    *described(FAULTS_OF_TRAINED_WEIGHTS, proxied),
]

KINDS = ["llama", "qwen2", "qwen3", "qwen3-moe", "gemma3", "gpt-oss", "qwen3.5"]
# Each changes the arithmetic harmlessly. It is slower, and so the baseline: a real loss is no false alarm.
VARIANTS = ["-ub 32", "-ub 8"]


def same(name: str, model: str, arm: Arm, busy: bool = False) -> Pair:
    return Pair(name, model, arm, arm, busy=busy)


def to_flash_attention(model: str, arm: Callable[[str], str]) -> Pair:
    """On a CPU it really is slower to decode deep in the context, so that is not timed."""
    skipped = ("--skip", "speed.depth,speed.turn,speed.late")
    return Pair("From `-fa off`", model, partial(arm, "-fa off"), partial(arm, ""), flags=skipped)


HEALTHY = [
    *[same("The same flags", f"random {kind}", partial(random_arm, kind)) for kind in KINDS],
    *[
        Pair(f"From `{words}`", f"random {kind}", short(kind, words), short(kind))
        for words in VARIANTS
        for kind in (KINDS if words == VARIANTS[0] else KINDS[:-1])
    ],
    *[same("The same flags", f"random {kind}", short(kind), busy=True) for kind in KINDS],
    *[
        Pair(
            "From `-ub 32`",
            f"random {kind}",
            short(kind, "-ub 32"),
            short(kind),
            busy=True,
        )
        for kind in ("llama", "qwen3-moe", "gemma3", "gpt-oss")
    ],
    *[same("Ollama", f"random {kind}", partial(random_on_ollama, kind)) for kind in ("llama", "qwen3-moe")],
    *[same("Unquantized", f"random {kind}", partial(unquantized, kind)) for kind in ("qwen3-moe", "gemma3")],
    same("mlx-lm", "random llama", lambda: arms.mlx(small_models.folder("llama"))),
    same("The same flags", "two layers", tiny),
    to_flash_attention("two layers", tiny),
    same("Ollama", "two layers", partial(ollama, engines.OLLAMA)),
    to_flash_attention("whole", arms.llama),
]
for number, pair in enumerate(HEALTHY):
    pair.seed = number + 1
