"""Campaigns on real engines."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest
from conftest import ASSAY
from fixtures import arms, models
from fixtures.campaigns import sandboxed, write_plan
from waiting import wait_until

full = pytest.mark.full


def attempts(folder):
    if not (folder / "campaign.sqlite").exists():
        return []
    with closing(sqlite3.connect(folder / "campaign.sqlite", timeout=10)) as journal:
        tables = journal.execute("SELECT name FROM sqlite_master").fetchall()
        rows = (
            journal.execute("SELECT record FROM records WHERE kind = 'attempt'").fetchall() if tables else []
        )
    return sorted((json.loads(row) for (row,) in rows), key=lambda attempt: attempt["number"])


def kill_during_a_trial(folder, after, *words):
    """Stopping it first makes sure that the trial is still open when the kill lands."""
    process = subprocess.Popen([ASSAY, *words], stdout=subprocess.DEVNULL)

    def is_caught():
        if len(attempts(folder)) <= after:
            return False
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        if not (folder / "campaign.sqlite-journal").exists() and attempts(folder)[-1]["state"] == "begun":
            return True
        process.send_signal(signal.SIGCONT)
        return False

    wait_until(is_caught)
    process.kill()
    process.wait()


@full
def test_killed_twice_it_ends_with_exactly_the_planned_trials(assay, tmp_path):
    targets = {"llama": {"arm": arms.tiny()}, "ollama": {"arm": arms.ollama("tiny")}}
    only = ["copy-1", "add-1", "count-2", "read-3"]
    plan = write_plan(tmp_path / "plan.toml", targets=targets, suites=["quick"], only=only, repetitions=3)
    planned = assay("campaign", plan, "--dry-run").json["cells"]
    assert [cell.split("-")[1] for cell in planned[:4] + planned[8:10]] == [
        "llama",
        "ollama",
        "ollama",
        "llama",
        "ollama",
        "llama",
    ]

    folder = tmp_path / "run"
    kill_during_a_trial(folder, 4, "campaign", plan, "--out", folder)
    assert assay("report", folder).code == 3
    kill_during_a_trial(folder, 13, "resume", folder)
    run = assay("resume", folder)
    assert run.code == 0 and [trial["cell"] for trial in run.json["trials"]] == planned and len(planned) == 24
    cut = [attempt for attempt in run.json["other_attempts"] if attempt["state"] == "interrupted"]
    assert [attempt["blame"] for attempt in cut] == ["operator", "operator"]
    assert {"engine", "template"} <= set(run.json["differences"]) and "weights" not in run.json["differences"]
    for group in run.json["aggregates"]["target"]:
        assert (
            group["measures"]["engine_memory_mib"]["available"] == group["measures"]["seconds"]["total"] == 12
        )
    assert assay("resume", folder).json == run.json
    assert all((folder / trial["folder"] / "postmortem.md").exists() for trial in run.json["trials"])


@full
def test_the_quick_suite_tells_a_damaged_model_from_a_healthy_one_and_not_that_from_itself(assay, tmp_path):
    flags = {"healthy": "", "again": "", "damaged": "--rope-freq-base 100"}
    targets = {name: {"arm": arms.llama(f"-c 2048 {own}")} for name, own in flags.items()}
    settings = {"suites": ["quick"], "repetitions": 1, "baseline": "healthy", "repeat_moved": False}
    run = assay("campaign", write_plan(tmp_path / "plan.toml", targets=targets, **settings))
    print(assay.text("report", run.folder).stdout)
    healthy = next(group for group in run.json["aggregates"]["target"] if group["target"] == "healthy")
    assert 0.2 < healthy["mean_grade"] < 0.95
    assert run.code == 1 and run.row("campaign.difference", arm="damaged")["reason"] == "worse"
    assert run.row("campaign.difference", arm="again")["reason"] == "alike"


@full
def test_a_real_model_completes_a_workspace_task_by_real_tool_calls(assay, tmp_path):
    targets = {"smol": {"arm": arms.ollama(models.ollama_with_template("agent", "1.7b"))}}
    plan = write_plan(
        tmp_path / "plan.toml", targets=targets, suites=["core"], only=["save-a-note"], repetitions=1
    )
    (trial,) = (run := assay("campaign", plan)).json["trials"]
    print((run.folder / trial["folder"] / "transcript.json").read_text(), trial["measures"])
    assert trial["passed"] and trial["measures"]["first_write_seconds"] > 0
    assert "noon" in (run.folder / trial["folder"] / "workspace" / "note.txt").read_text()


@full
def test_the_vision_tasks_reach_a_model_that_sees_and_skip_one_that_does_not(assay, tmp_path):
    targets = {"sees": {"arm": arms.seeing()}, "blind": {"arm": arms.tiny()}}
    plan = write_plan(
        tmp_path / "plan.toml", targets=targets, suites=["vision"], only=["vision-images"], repetitions=1
    )
    run = assay("campaign", plan)
    (trial,) = run.json["trials"]
    assert trial["target"] == "sees" and trial["measures"]["input_tokens"] > 150 and not trial["passed"]
    assert run.json["other_attempts"][0]["evidence"] == "the model takes no images"


def test_a_target_whose_template_hides_the_tools_is_not_admitted(assay, tmp_path):
    targets = {"llama": {"arm": arms.tiny()}}
    run = assay(
        "campaign", write_plan(tmp_path / "plan.toml", targets=targets, suites=["core"]), **sandboxed()
    )
    assert run.code == 3 and not run.json["trials"] and "tools do not reach" in run.json["summary"]


@full
def test_an_outside_runner_gets_the_url_and_a_real_judge_changes_no_outcome(assay, tmp_path):
    script = "import sys, urllib.request as u; print(u.urlopen(sys.argv[1] + '/health').read())"
    rubric = {"axes": {"clarity": "It is clear"}}
    scenarios = [
        {
            "name": "outside",
            "command": [sys.executable, "-c", script, "{url}"],
            "checks": [{"contains": "ok"}],
        },
        {"name": "broken", "command": [sys.executable, "-c", "raise SystemExit(4)"]},
        {
            "name": "story",
            "prompt": "Tell a story.",
            "tools": [],
            "tokens": 12,
            "checks": [{"words": [0, 99]}],
            "judge": rubric,
        },
        {
            "name": "lost",
            "prompt": "Hi",
            "tools": [],
            "tokens": 2,
            "checks": [{"words": [0, 99]}],
            "judge": rubric | {"artifact": "a"},
        },
    ]
    targets = {"secret-name": {"arm": arms.tiny()}}
    run = assay(
        "campaign", write_plan(tmp_path / "plan.toml", targets=targets, scenarios=scenarios, repetitions=1)
    )
    assert [trial["blame"] for trial in run.json["trials"]] == ["", "undetermined", "", ""]

    judging = assay("judge", run.folder, "--judge", arms.llama("-c 2048")).json["judging"]
    assert Counter(judging["dispositions"]) == {"judged": 1, "not_applicable": 2, "no_artifact": 1}
    (judged,) = [judgment for judgment in judging["judgments"] if judgment["disposition"] == "judged"]
    assert (
        judging["label"] == "model-labelled"
        and "sha256" in judged["judge"]
        and 0 <= judged["scores"]["clarity"] <= 10
    )
    assert "Tell a story." in judged["prompt"] and "secret-name" not in judged["prompt"]
    assert assay("report", run.folder).json["trials"] == run.json["trials"]
