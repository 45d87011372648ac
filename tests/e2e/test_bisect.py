"""Bisection, recorded baselines, and failing fast."""

import shlex
import subprocess

import pytest
from fixtures import arms
from test_lifecycle import query

full = pytest.mark.full
SERVED = ["6999", "7126", "7327", "7423", "7700", "7880", "8224", "8606", "8646", "9222"]


def sides(run):
    return {step["build"].split()[0]: step["side"] for step in run.json["steps"]}


@full
@pytest.mark.parametrize(("check", "first"), [("structured.invalid", "7423"), ("api.utf8", "8606")])
def test_a_real_regression_s_first_bad_build_is_found(assay, check, first):
    builds = [arms.tiny(build=build) for build in SERVED]
    failed = assay("compare", builds[0], builds[-1], "--only", check)
    run = assay("bisect", "--from", failed.folder, *builds)
    assert run.code == 0 and f"llama.cpp-{first}" in run.json["first"] and len(run.json["steps"]) <= 6


@full
@pytest.mark.parametrize(
    ("check", "fault"), [("template.changes", "miscounts prompt::1"), ("api.text", "swaps finish::4")]
)
def test_a_generated_bug_is_found_by_its_episode(assay, check, fault):
    good, bad = (arms.tampered(own, arms.mirrored()) for own in ("Healthy", fault))
    failed = assay("compare", good, bad, "--only", check, "--fail-fast")
    run = assay("bisect", "--from", failed.folder, good, good, bad, bad)
    assert (run.code, run.json["first"].split()[0]) == (0, "#3")


@full
def test_a_generated_bug_s_repair_is_found_and_is_no_regression(assay):
    """Build 8646 drops an earlier reply of the assistant on two routes, and 9222 keeps it."""
    old, new = arms.mirrored(build="8646"), arms.mirrored(build="9222")
    upgrade = assay("compare", old, new, "--only", "template")
    assert upgrade.code == 0 and upgrade.rows("template.routes", change="fixed")
    run = assay("bisect", "--from", upgrade.folder, old, old, new)
    assert (run.code, run.json["first"].split()[0]) == (0, "#3")


@full
def test_a_figure_is_followed_either_way_and_a_build_that_will_not_start_is_skipped(assay):
    good, broken, bad = arms.tiny(), arms.tiny("--no-such-flag"), arms.tiny("--no-cache-prompt")
    reuse = ["--check", "cache.extension", "--figure", "reuse"]
    run = assay("bisect", *reuse, bad, "no-such-program", bad, broken, bad, good)
    assert (run.code, run.json["first"], sides(run)["#4"]) == (0, "#6", "skipped")
    unsure = assay("bisect", *reuse, good, broken, bad)
    assert (unsure.code, len(unsure.json["candidates"])) == (3, 2)
    assert assay("bisect", *reuse, good, good).row("bisect")["reason"] == "no_change"


@full
def test_git_is_driven_with_the_shrunk_request_and_put_back(assay, tmp_path):
    def git(*words):
        author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.run(
            ["git", *author, *words], cwd=tmp_path, check=True, capture_output=True, text=True
        ).stdout

    healthy, faulty = (arms.tampered(fault, arms.tiny()) for fault in ("Healthy", "BrokenCacheHit"))
    git("init", "-b", "trunk")
    for number, arm in enumerate([healthy, healthy, None, healthy, faulty, faulty]):
        body = f"exec {arm.replace('{port}', '$1')}" if arm else "("
        (tmp_path / "source").write_text(f"#!/bin/sh\n# {number}\n{body}\n")
        git("add", "source")
        git("commit", "-m", f"change {number}")
    failed = assay("compare", healthy, faulty, "--only", "cache.edit")
    build = shlex.join(["sh", "-c", "sh -n source && install source server"])
    run = assay(
        "bisect", "--from", failed.folder, "--git", "trunk~5..trunk", "--build", build, "./server {port}"
    )
    assert run.code == 0 and run.json["first"].endswith("change 4") and "skipped" in sides(run).values()
    size = failed.row("cache.edit", case="")["data"]["shrunk_to"]
    assert f'"size":{size}' in query(run.folder / "parts" / "2", "SELECT header FROM run")[0][0]
    assert git("status", "--branch", "--short", "--untracked-files=no") == "## trunk\n"
    assay("publish", run.folder, "public")
    assert assay("verify", "public").code == 0


@full
def test_a_loss_of_speed_is_found(assay):
    builds = [arms.stand_in(f"--rate {rate}") for rate in (400, 401, 402, 200, 201)]
    assert assay("bisect", "--check", "speed.decode", "--depth", "quick", *builds).json["first"] == "#4 200"


@full
def test_a_recording_is_the_baseline_once_the_old_build_is_gone(assay, tmp_path):
    old = tmp_path / "old"
    old.write_text(f'#!/bin/sh\nexec {arms.tiny()} "$@"\n')
    old.chmod(0o755)
    only = ["--only", "parity,structured.invalid,cache.extension,speed"]
    assert assay("record", old, *only, "--depth", "quick", "--out", "baseline").code == 0
    old.unlink()
    healthy = assay("compare", "baseline", arms.tiny("-fa off"), *only)
    assert (healthy.code, healthy.row("parity.answers")["reason"], healthy.row("speed")["reason"]) == (
        0,
        "within_noise",
        "not_recorded",
    )
    assert {row["change"] for row in healthy.rows(status="fail")} == {"preexisting"}
    damaged = assay("compare", "baseline", arms.tiny("-ctk q4_0 -ctv q4_0 --no-cache-prompt"), *only)
    assert {"parity.answers", "cache.extension"} <= {row["id"] for row in damaged.rows(change="regression")}
    assert (
        assay("compare", healthy.folder, arms.tiny("-fa off"), *only).row("parity.answers")["reason"]
        == "identical"
    )
    assert "--depth quick" in assay("compare", "baseline", arms.tiny(), "--seed", "2").json["error"]


@full
def test_fail_fast_asks_the_other_checks_before_the_search_ends(assay):
    faulty = arms.tiny("--override-kv tokenizer.ggml.add_bos_token=bool:true")
    run = assay("compare", arms.tiny(), faulty, "--only", "api.requests,tokens", "--fail-fast")
    assert run.code == 1
    assert run.rows("tokens", change="regression")
    assert not run.rows("api.requests")


@full
def test_fail_fast_stops_at_the_first_failure_and_resume_goes_on(assay):
    faulty = arms.tampered("BadRequestsAs500", arms.tiny())
    run = assay("compare", arms.tiny(), faulty, "--only", "cache.edit,api.status", "--fail-fast")
    assert (run.code, run.json["complete"], run.rows("cache")) == (1, False, [])
    resumed = assay("resume", run.folder)
    assert (resumed.code, resumed.json["complete"], resumed.row("cache.edit", case="")["status"]) == (
        1,
        True,
        "pass",
    )
