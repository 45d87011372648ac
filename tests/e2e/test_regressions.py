"""Bugs that real releases shipped. Each is a regression one way round, and fixed the other."""

import pytest
from fixtures import arms, models

pytestmark = pytest.mark.full


def llama(build):
    return arms.tiny(build=build)


def ollama(version):
    return arms.ollama("tiny", version)


def second_runner(version):
    return arms.ollama("tiny", version, OLLAMA_NEW_ENGINE="1")


def with_tools(version):
    return arms.ollama(models.ollama_with_template("tools"), version)


REGRESSIONS = [
    (llama, "7327", "7423", "structured.invalid", "grammar, native raw"),
    (llama, "7327", "7700", "structured.invalid", "grammar, native raw"),
    (llama, "6191", "6402", "api.format", "openai chat streamed"),
    (llama, "8224", "8606", "api.utf8", "invalid, openai chat"),
    (llama, "6999", "6441", "boundary.overflow", "chat streamed"),
    (llama, "9222", "8646", "options.effect", "ignore_eos, native raw"),
    (second_runner, "0.11.10", "0.11.4", "tokens.text", "ascii"),
    (with_tools, "0.11.3", "0.9.6", "tools.parse", "arguments first, native chat"),
    (ollama, "0.6.8", "0.7.0", "structured.schema", "short, native chat"),
    (second_runner, "0.11.4", "0.11.10", "api.usage", "native raw, limit 1"),
    (second_runner, "0.17.7", "0.18.3", "options.effect", "repeat_penalty, native raw"),
    (ollama, "0.11.4", "0.11.5", "identity.start", ""),
]


@pytest.mark.parametrize(("arm", "good", "bad", "check", "case"), REGRESSIONS)
def test_a_real_regression(assay, arm, good, bad, check, case):
    forward = assay("compare", arm(good), arm(bad), "--only", check)
    assert (forward.code, forward.row(check, case=case)["change"]) == (1, "regression")
    assert assay("compare", arm(bad), arm(good), "--only", check).row(check, case=case)["change"] == "fixed"


def test_a_library_that_is_not_loaded_is_named_beside_the_slowdown(assay):
    good, bad = arms.ollama("q8_0", "0.12.6"), arms.ollama("q8_0", "0.12.7")
    run = assay("compare", good, bad, "--only", "speed.prefill")
    assert (run.code, run.row("speed")["reason"]) == (1, "slower")
    assert any("libggml-cpu" in note for note in run.json["notes"])
    assert assay("compare", bad, good, "--only", "speed.prefill").row("speed")["change"] == "fixed"
