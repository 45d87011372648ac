"""Parity on the real model. The slow rows are the measured table in docs/parity.md."""

import shlex

import pytest
from fixtures import arms
from fixtures.engines import serving

full = pytest.mark.full


def attached(arm):
    return serving([*shlex.split(arm), "--port", "{port}"])


def test_the_same_arm_twice_is_identical(assay):
    run = assay.quick_parity(arms.tiny(), arms.tiny())
    assert (run.code, run.json["verdict"], run.json["complete"]) == (0, "pass", True)
    assert run.row("parity.answers")["reason"] == "identical"
    assert run.row("parity.answers")["data"]["positions"] > 100


@full
@pytest.mark.parametrize(
    ("flags", "build"),
    [("", "9222"), ("-t 1", "9222"), ("-ub 16", "9222"), ("-fa off", "9222"), ("", "8646")],
)
def test_harmless_changes_pass(assay, flags, build):
    run = assay.parity(arms.llama(flags, build=build), arms.llama())
    print(run.row("parity.answers")["summary"], run.json["seconds"])
    assert run.code == 0


@full
@pytest.mark.parametrize(
    ("flags", "model"), [("", "q4_0"), ("-ctk q4_0 -ctv q4_0", "q8_0"), ("--rope-freq-base 10000", "q8_0")]
)
def test_damage_fails_by_its_log_probabilities(assay, flags, model):
    run = assay.parity(arms.llama(), arms.llama(flags, model))
    row = run.row("parity.answers")
    print(row["summary"], run.json["seconds"])
    assert (run.code, row["reason"], row["data"]["method"]) == (1, "beyond_noise", "logprobs")
    assert any("weights differ" in note for note in run.json["notes"]) == (model == "q4_0")


@full
@pytest.mark.parametrize(
    ("flags", "model", "code", "depth"),
    [
        ("-fa off", "q8_0", 0, "quick"),
        pytest.param("-fa off", "q8_0", 0, "standard", marks=full),
        pytest.param("", "q4_0", 1, "standard", marks=full),
    ],
)
def test_arms_given_by_url_are_judged_against_measured_noise(assay, flags, model, code, depth):
    with attached(arms.llama()) as base, attached(arms.llama(flags, model)) as new:
        run = assay.parity(base, new + "/v1", "--depth", depth)
    row = run.row("parity.answers")
    print(row["summary"], run.json["seconds"])
    assert run.code == code
    assert 5e-4 < row["data"]["noise"] < 1e-2
    assert row["data"]["low"] < row["data"]["ratio"] < row["data"]["high"]
    assert {"position", "base_token", "new_token", "gap"} <= row["data"]["divergences"][0].keys()
    assert row["data"]["positions_unreached"] < 0.1 * row["data"]["positions"]


@full
@pytest.mark.parametrize("build", ["5649", "7327"])
def test_a_build_that_cannot_be_forced_is_restarted_at_each_divergence(assay, build):
    run = assay.quick_parity(arms.tiny(build=build), arms.llama("-c 2048", "tiny-q4_0", build))
    data = run.row("parity.answers")["data"]
    assert run.code == 1
    assert len(data["divergences"]) > data["raw_prompts"] + data["chat_prompts"]
    assert data["positions_unreached"] < 0.1 * data["positions"]


@full
def test_rare_large_shifts_fail_though_the_mean_is_small(assay):
    run = assay.parity(arms.tiny(), arms.tampered("RareLargeShifts", arms.tiny()))
    assert (run.code, run.row("parity.answers")["reason"]) == (1, "large_shifts")


@pytest.mark.parametrize(
    ("fault", "reason"), [pytest.param("EmptyOnCode", "empty", marks=full), ("CrashOnCode", "died")]
)
def test_bad_output_on_one_prompt_fails(assay, fault, reason):
    run = assay.quick_parity(arms.tiny(), arms.tampered(fault, arms.tiny()))
    assert (run.code, run.row("parity.output")["reason"]) == (1, reason)


@full
def test_a_new_loop_fails(assay, tmp_path):
    (tmp_path / "prompts.txt").write_text("def merge(left, right):\n")
    run = assay.quick_parity(
        arms.llama(),
        arms.tampered("LoopOnCode", arms.llama()),
        "--prompts",
        "prompts.txt",
        "--parity",
        "exact",
    )
    assert (run.code, run.row("parity.output")["reason"]) == (1, "loop")


def test_another_chat_template_fails_and_leaves_raw_prompts_alone(assay):
    run = assay.quick_parity(arms.tiny(), arms.tiny("--no-jinja"))
    assert run.code == 1
    assert [row["case"] for row in run.rows("parity", status="fail")] == ["chat"]


@full
@pytest.mark.parametrize("rule", ["exact", pytest.param("ties", marks=full)])
def test_strict_rules_pass_a_rerun_and_fail_other_text(assay, rule):
    assert assay.quick_parity(arms.tiny(), arms.tiny(), "--parity", rule).code == 0
    assert assay.quick_parity(arms.tiny(), arms.llama("", "tiny-q4_0"), "--parity", rule).code == 1


@full
def test_a_trusted_control_widens_the_noise(assay):
    changed = arms.tiny("-ctk q4_0 -ctv q4_0")
    assert assay.quick_parity(arms.tiny(), changed).code == 1
    run = assay.quick_parity(arms.tiny(), changed, "--control", changed)
    assert (run.code, run.row("parity.answers")["data"]["noise_source"]) == (0, "the control arm")


@full
@pytest.mark.parametrize(("model", "code"), [("tiny", 0), pytest.param("tiny-q4_0", 1, marks=full)])
def test_without_log_probabilities_text_decides_and_says_what_it_misses(assay, model, code):
    run = assay.parity(arms.tiny(), arms.tampered("NoLogprobs", arms.llama("-c 2048", model)))
    row = run.row("parity.answers")
    assert (run.code, row["data"]["method"]) == (code, "text")
    assert "cannot be seen" in row["summary"]


@pytest.mark.full
def test_a_crash_past_a_divergence_is_a_regression_only_if_the_baseline_lives(assay):
    crashing = arms.tampered("CrashOnIds", arms.tiny("-fa off"))
    for fault, status in (("CrashOnIds", "pass"), ("Healthy", "fail")):
        run = assay.quick_parity(arms.tampered(fault, arms.tiny()), crashing, "--skip", "reference")
        assert run.row("parity.output")["status"] == status
