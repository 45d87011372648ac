"""A marked word, planted wherever a secret or a prompt can enter, is in no file that is made for sharing."""

import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from fixtures import arms
from fixtures.campaigns import SCRIPTED, toml, unconfined, write_plan
from waiting import wait_until

# A SECRET has a name or a place that says so. An UNKNOWN value has neither.
SECRET, UNKNOWN, PROMPT = "zqsecret", "zqunknown", "zqprompt"
ENGINE = shlex.join([sys.executable, str(arms.HERE / "indiscreet.py")])
FLAGS = (
    f"--api-key {SECRET}A,{SECRET}B --token {SECRET}C --key={SECRET}D --bearer-token {SECRET}E "
    f"--header 'Authorization: Bearer {SECRET}F' -H 'X-Team: {SECRET}G' "
    f"--model-url 'https://me:{SECRET}H@example.invalid/m.gguf?token={SECRET}I&ticket={UNKNOWN}J' "
    f"--licence {UNKNOWN}K {UNKNOWN}L --pin {UNKNOWN[:5]} --ctx-size 131072 -ctk q8_0"
)
VARIABLES = f"SERVICE_PASSWORD={SECRET}M LICENCE={UNKNOWN}N OLLAMA_KV_CACHE_TYPE=q4_0"
INHERITED = {"HF_TOKEN": f"{SECRET}O", "DATABASE": f"postgres://me:{SECRET}P@db.invalid", "MY_KEY": "prompt"}
PROMPTS = [f"The confidential {PROMPT} merger closes on Friday", f"A confidential note\nof {PROMPT} to café"]
MARKS = [SECRET, UNKNOWN[:5], PROMPT]


def planted(fault=""):
    return f"{VARIABLES} {ENGINE} {fault} {FLAGS}"


def files_with(marks, *places):
    files = [path for place in places for path in [place, *place.rglob("*")] if path.is_file()]
    assert files
    return [(str(path), mark) for path in files for mark in marks if mark.encode() in path.read_bytes()]


def pasted(run):
    return [run.folder / "report.md", run.folder / "issues"]


def published(assay, run, *flags):
    assert assay("publish", run.folder, "public", *flags).code == 0
    assert assay("verify", "public").code == 0
    return assay.folder / "public"


def compare(assay, new):
    (assay.folder / "prompts.jsonl").write_text("".join(json.dumps({"prompt": p}) + "\n" for p in PROMPTS))
    flags = ["--only", "parity,cache.prompts", "--skip", "reference", "--depth", "quick"]
    return assay("compare", planted(), new, *flags, "--prompts", "prompts.jsonl", **INHERITED)


@pytest.mark.parametrize("fault", ["", "--errs", "--dies"])
def test_a_comparison_shares_no_secret_and_no_prompt(assay, fault):
    run = compare(assay, planted(fault))
    assert run.row("parity.output")["status"] == ("fail" if fault else "pass")
    assert files_with([SECRET], run.folder) == []
    assert files_with(MARKS, *pasted(run), published(assay, run)) == []
    for shared in (run.folder / "report.md", assay.folder / "public" / "provenance.json"):
        for setting in (
            "--ctx-size 131072",
            "-ctk q8_0",
            "OLLAMA_KV_CACHE_TYPE=q4_0",
            "example.invalid/m.gguf",
        ):
            assert setting in shared.read_text()
    log = "".join(path.read_text() for path in (run.folder / "logs").iterdir())
    assert f"prompt: {PROMPTS[0]}" in log and f"--token {'*' * 9} " in log


@pytest.mark.parametrize("padding", [0, 4000], ids=["short", "stored apart"])
def test_an_invariant_that_a_private_prompt_breaks_shares_none_of_it(assay, padding):
    (assay.folder / "prompts.txt").write_text(PROMPTS[0] + " word" * padding)
    flags = ["--only", "parity,api.invariants", "--skip", "reference", "--prompts", "prompts.txt"]
    run = assay("compare", planted(), planted("--echoes"), *flags)
    row = run.row("api.invariants", change="regression")
    assert (row["case"], run.code) == ("spelling", 1)
    assert PROMPTS[0] in (run.folder / "private" / "api.invariants-spelling.sh").read_text()
    assert files_with(MARKS, *pasted(run), published(assay, run)) == []


def test_a_merge_and_a_bisection_share_no_secret_and_no_prompt(assay):
    run = compare(assay, planted("--errs"))
    builds = [planted(), planted(f"--errs --build {UNKNOWN}S")]
    found = assay("bisect", "--check", "parity.output", "--prompts", "prompts.jsonl", *builds, **INHERITED)
    assert found.row("bisect.first")["status"] == "pass"
    merged = assay("merge", run.folder)
    for own in (found, merged):
        assert files_with([SECRET], own.folder) == []
        assert files_with(MARKS, own.folder / "report.md", published(assay, own)) == []
        shutil.rmtree(assay.folder / "public")


def test_a_generator_that_fails_shares_no_secret_and_no_prompt(assay, tmp_path):
    (tmp_path / "prompts.txt").write_text(PROMPTS[0])
    base, new = (
        f"sh -c 'echo $HF_TOKEN $@ >&2; echo $1; exit {code}' sh '{{prompt}}' {FLAGS}" for code in "01"
    )
    run = assay.quick_parity(base, new, "--prompts", "prompts.txt", "--skip", "reference", **INHERITED)
    assert run.rows("parity", status="fail")
    assert files_with([SECRET], run.folder) == []
    assert files_with([SECRET, UNKNOWN, PROMPT], *pasted(run), published(assay, run)) == []


def test_the_log_of_an_engine_that_does_not_start_is_shared_without_secrets(assay):
    run = assay("check", planted("--refuses-to-start"), "--only", "api.status", **INHERITED)
    assert run.code == 3 and "arguments: --api-key *" in (run.folder / "report.md").read_text()
    assert files_with([SECRET, UNKNOWN], *pasted(run)) == []
    assert files_with(MARKS, published(assay, run)) == []


def test_a_plan_shares_no_secret_and_no_prompt(assay, tmp_path):
    keys = dict(
        setup=f"true {'x' * 38} --token {SECRET}Q",
        arms={fault: {"command": planted(f"--{fault}")} for fault in ("errs", "dies")},
        items=[
            {"name": "1", "arm": "errs", "ask": PROMPTS[0], "chat": False},
            {"name": "2", "arm": "dies", "ask": PROMPTS[1], "chat": False},
            {"name": "3", "run": f"sh -c 'echo $HF_TOKEN --password {SECRET}R; false'"},
        ],
        known_issues=[{"item": "3", "link": "https://example.invalid/show?id=77"}],
    )
    (tmp_path / "plan.toml").write_text("".join(f"{key} = {toml(value)}\n" for key, value in keys.items()))
    run = assay("run", "plan.toml", **INHERITED)
    assert len(run.rows("request.reply", status="fail")) == 2 and run.rows("command.run", status="fail")
    assert files_with([SECRET], run.folder) == []
    assert files_with(MARKS, *pasted(run), published(assay, run)) == []
    assert files_with(["assertion failed"], run.folder / "issues")
    assert files_with(["show?id=77"], tmp_path / "public")


def test_the_script_of_an_issue_still_sends_a_private_prompt(assay, tmp_path):
    (tmp_path / "plan.toml").write_text(
        f"[arms.one]\ncommand = {json.dumps(ENGINE + ' --errs')}\n"
        f"[[items]]\narm = 'one'\nchat = false\nask = '{PROMPTS[0]}'\n"
    )
    run = assay("run", "plan.toml")
    (tmp_path / "curl").write_text("#!/bin/sh\ncat\n")
    (tmp_path / "curl").chmod(0o755)
    sent = subprocess.run(
        ["sh", run.folder / run.row("request.reply")["reproduction"], "URL"],
        env={"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        check=True,
    )
    assert json.loads(sent.stdout)["prompt"] == PROMPTS[0]


def test_a_campaign_shares_no_prompt_that_an_error_quotes(assay, tmp_path):
    scenarios = [
        unconfined("errs", {"status": 500, "error": PROMPTS[0]}),
        unconfined("says", {"say": PROMPTS[0]}, checks=[{"contains": "right"}]),
    ]
    targets = {"one": {"arm": f"{VARIABLES} {SCRIPTED}"}}
    run = assay(
        "campaign", write_plan(tmp_path / "plan.toml", targets=targets, scenarios=scenarios, repetitions=1)
    )
    assert PROMPT in json.dumps(run.json["trials"])
    assert files_with(MARKS, run.folder / "report.md", published(assay, run)) == []


def test_transcripts_add_the_prompts_and_keep_adds_a_value(assay):
    public = published(assay, compare(assay, planted("--errs")), "--transcripts", "--keep=--licence")
    assert files_with([PROMPT], public) and files_with([f"--licence {UNKNOWN}K"], public)
    assert files_with([SECRET, *(UNKNOWN + letter for letter in "JLN")], public) == []


def test_a_run_that_was_stored_with_its_secrets_is_published_without_them(assay):
    run = assay("check", ENGINE, "--only", "api.status")
    with closing(sqlite3.connect(run.folder / "run.sqlite")) as database, database:
        header = json.loads(database.execute("SELECT header FROM run").fetchone()[0])
        header["plan"]["arms"][0]["command"] += shlex.split(FLAGS)
        database.execute("UPDATE run SET header = ?", [json.dumps(header)])
    assert files_with(MARKS, published(assay, run)) == []


def test_a_killed_run_leaves_no_secret(assay, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", INHERITED["HF_TOKEN"])
    process = assay.start("check", planted(), "--only", "soak", "--out", "run")
    try:
        wait_until(lambda: any("prompt:" in path.read_text() for path in tmp_path.glob("run/logs/*")))
        assert files_with([SECRET], tmp_path / "run" / "logs") == []
    finally:
        process.kill()
        process.communicate()
    assert files_with([SECRET], tmp_path / "run") == []
