"""Real bugs that the generated checks find with no special flags, and families on which none skips."""

from functools import partial

import pytest
from fixtures import arms, engines, models

pytestmark = pytest.mark.full

NO_REASONING = "--reasoning-format none"


def has(check, *features, seen="", reason=""):
    def matches(run):
        return [
            row
            for row in run.rows(check, status="fail")
            if all(any(feature in own for own in row["data"].get("features", [])) for feature in features)
            and seen in row["summary"]
            and reason in row["reason"]
        ]

    matches.__name__ = f"{check} {features} {seen}"
    return matches


@pytest.mark.parametrize(
    ("arm", "bugs"),
    [
        (
            partial(arms.mirrored, "-np 1", "9222", "Qwen3.5-4B"),
            [
                has("tools.calls", "space at an end"),
                has("tools.calls", "exponent", reason="spelling_refused"),
                has("tools.calls", "boolean", reason="spelling_refused"),
                has("tools.calls", "several keys", reason="spelling_refused"),
                has("api.events", "responses route", seen="output_tokens_details"),
                has("cache.states", "restore_slot"),
            ],
        ),
        (
            partial(arms.mirrored, "-np 1", "7423", "Qwen-Qwen3-0.6B"),
            [has("reasoning.turns", "messages route")],
        ),
        (
            partial(arms.mirrored, f"-np 1 {NO_REASONING}", "9222", "Qwen3.5-4B"),
            [has("api.requests", "format")],
        ),
        (partial(arms.mirrored, "-np 1", "9222", "MiniMax-M2"), [has("tools.calls", "last_required")]),
        (partial(arms.mirrored, "-np 1", "8646"), [has("api.requests", "builtin_tool")]),
        (
            partial(arms.ollama_family, "qwen3-coder"),
            [has("tools.calls", "carriage return"), has("api.requests", "control character")],
        ),
        (partial(arms.ollama_family, "qwen3.5"), [has("api.requests", "no tools offered")]),
    ],
)
def test_a_real_bug_is_found_by_its_kind(assay, arm, bugs):
    run = assay("check", arm(), "--only", "fuzz")
    assert [bug.__name__ for bug in bugs if not bug(run)] == []


def test_an_embedding_limit_that_holds_only_for_ascii(assay):
    run = assay("check", arms.ollama(models.ollama_embedder()), "--only", "embeddings.long")
    assert run.row("embeddings.long", case="awkward text")["reason"] == "refused"


TEMPLATES = [
    "Qwen-Qwen3-0.6B",
    "Qwen3.5-4B",
    "GLM-4.7-Flash",
    "MiniMax-M2",
    "openai-gpt-oss-120b",
    "Kimi-K2-Thinking",
]
RENDERERS = [
    ("qwen3.5", ""),
    ("gemma4", ""),
    ("glm-4.7", ""),
    ("deepseek3.1", "deepseek3"),
    ("nemotron-3-nano", ""),
    ("qwen3-vl-thinking", ""),
]


@pytest.mark.parametrize(
    "arm",
    [partial(arms.mirrored, "", build, name) for build in ("8646", engines.LLAMA) for name in TEMPLATES]
    + [partial(arms.ollama_family, *names) for names in RENDERERS],
    ids=lambda arm: "-".join(filter(None, arm.args)),
)
def test_no_case_of_a_family_skips(assay, arm):
    run = assay("check", arm(), "--only", "tools,reasoning", "--depth", "quick")
    assert run.rows("tools") and run.rows("reasoning")
    assert not run.rows("tools", status="skip") + run.rows("reasoning", status="skip")
