"""Speed verdicts. Each compares arms within one run, with a gap far beyond any machine's noise."""

import os
import time

import pytest
from fixtures import arms
from fixtures.engines import serving

full = pytest.mark.full


@full
def test_a_slowed_engine_fails(assay):
    run = assay("compare", arms.tiny(), arms.tampered("SlowDecode", arms.tiny()), "--only", "speed.decode")
    row = run.row("speed")
    assert (run.code, row["reason"], row["change"], row["data"]["observation"]) == (
        1,
        "slower",
        "regression",
        "launch",
    )
    assert row["data"]["low"] < row["data"]["ratio"] < row["data"]["high"] < 1


@full
def test_half_the_threads_fails(assay):
    threads = min(4, os.cpu_count())
    run = assay("compare", arms.llama(f"-t {threads}"), arms.llama(f"-t {threads // 2}"), "--only", "speed")
    print([row["summary"] for row in run.rows("speed")], run.json["seconds"])
    assert run.code == 1


@full
def test_tokens_are_counted_and_not_chunks(assay):
    chunked = arms.stand_in("--rate 100 --tokens-a-chunk 4")
    run = assay("compare", arms.stand_in("--rate 100"), chunked, "--only", "speed.decode", "--depth", "quick")
    assert 0.7 < run.row("speed")["data"]["ratio"] < 1.4


@full
def test_attached_arms_are_timed_in_blocks_and_the_report_says_so(assay):
    with serving([*arms.stand_in().split(), "--port", "{port}"]) as url:
        run = assay("compare", url, url, "--only", "speed.ttft", "--depth", "quick", "--margin", "60%")
    assert run.row("speed")["data"]["observation"] == "block"
    assert any("block of requests" in note for note in run.json["notes"])


@full
def test_a_slow_engine_gets_a_parity_verdict_and_a_speed_interval_within_the_budget(assay):
    arm = arms.stand_in("--load 60 --rate 20")
    start = time.monotonic()
    run = assay("compare", arm, arm, "--budget", "10m")
    print([row["summary"] for row in run.rows("speed")], time.monotonic() - start)
    assert run.json["seconds"] < 600
    assert run.row("parity.answers")["status"] == "pass"
    assert all("low" in row["data"] for row in run.rows("speed"))


def test_what_does_not_fit_the_budget_is_skipped_and_never_passes(assay):
    arm = arms.stand_in("--load 30")
    run = assay("compare", arm, arm, "--budget", "2s")
    assert (run.code, run.json["verdict"]) == (3, "unresolved")
    assert {row["reason"] for row in run.rows("parity")} == {"budget"}
