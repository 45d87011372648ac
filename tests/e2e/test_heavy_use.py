"""Speed under heavy use, memory and drafts. Each fault is far beyond any machine's noise."""

import pytest
from fixtures import arms

full = pytest.mark.full


def engine(flags=""):
    return arms.llama(f"-c 4096 -t 1 {flags}", "tiny")


def drafting():
    """Only the whole model repeats a passage, which is what these drafts foresee."""
    return arms.llama("-c 2048 --spec-type ngram-simple")


@pytest.mark.parametrize(
    ("fault", "arm", "check"),
    [
        ("Holds300MiB", engine, "memory.loaded"),
        pytest.param("Holds300MiB", engine, "memory.peak", marks=full),
        pytest.param("SlowPast2000Tokens", engine, "speed.depth", marks=full),
        pytest.param("SlowToReadPast600Tokens", engine, "speed.context", marks=full),
        pytest.param("StallsLateInAReply", engine, "speed.late", marks=full),
        pytest.param("SlowWithSeveralStreams", engine, "speed.streams", marks=full),
        pytest.param("HalfTheDraftsAccepted", drafting, "speculation.acceptance", marks=full),
    ],
)
def test_a_cost_that_short_requests_hide_is_a_regression(assay, fault, arm, check):
    run = assay("compare", arms.tampered("Healthy", arm()), arms.tampered(fault, arm()), "--only", check)
    assert (run.code, run.row(check)["change"]) == (1, "regression")


def test_a_larger_cache_fails_and_weights_that_are_not_mapped_pass(assay):
    def compare(flags):
        return assay("compare", arms.llama("-c 2048"), arms.llama(flags), "--only", "memory.loaded")

    assert compare("-c 2048 --no-mmap").code == 0
    row = compare("-c 16384 -np 2").row("memory.loaded")
    # The cache takes 22.5 KiB for each of 14,336 more tokens.
    assert (row["reason"], 250 < row["data"]["excess"] < 400) == ("more_memory", True)


@full
def test_equal_arms_pass_and_are_drawn_against_depth(assay):
    run = assay("compare", engine(), engine(), "--only", "speed.depth,memory")
    assert not run.rows(status="fail")
    for check in ("speed.depth", "memory.growth"):
        assert run.row(check)["data"]["curve"][-1]["tokens"] > 2048
