"""A reply, a folder or a sandbox that is at fault is named as the cause."""

import json
import os
import resource
import shlex
import subprocess
import sys

import pytest
from conftest import ASSAY
from fixtures import arms
from fixtures.campaigns import SCRIPTED, call, sandboxed, scripted, write_plan

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's limits or mounts")


@linux_only
@pytest.mark.parametrize(
    ("manner", "check", "code"),
    [("items", "api.usage", 1), ("streamed-items", "api.stream", 1), ("streamed-items", "speed.decode", 3)],
)
def test_a_reply_of_thirty_million_items_is_broken_in_little_memory(tmp_path, manner, check, code):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))

    server = shlex.join([sys.executable, str(arms.HERE / "unruly.py"), manner]) + " {port}"
    verb = ["bench", "--wait-idle", "0"] if check.startswith("speed") else ["check"]
    command = [ASSAY, *verb, server, "--only", check, "--depth", "quick", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=limit_memory)
    assert done.returncode == code
    assert any("far more than was asked for" in row["summary"] for row in json.loads(done.stdout)["checks"])


@linux_only
@pytest.mark.parametrize(("mount", "code"), [("--bind", 0), ("--ro-bind", 2)])
def test_a_folder_that_cannot_be_written_is_named(tmp_path, mount, code):
    out = tmp_path / "out"
    out.mkdir()
    command = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        mount,
        out,
        out,
        ASSAY,
        "check",
        arms.stand_in("--port {port}"),
    ]
    done = subprocess.run(
        [*command, "--only", "identity.start,api.usage", "--out", out],
        env=os.environ | sandboxed(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == code
    assert ("cannot write in the run's folder: Read-only file system" in done.stderr) == (code == 2)


def campaign(assay, scenarios, environment):
    keys = {"targets": {"agent": {"arm": SCRIPTED}}, "repetitions": 1, "scenarios": scenarios}
    return assay("campaign", write_plan(assay.folder / "plan.toml", **keys), **environment)


def test_a_needed_program_that_does_not_run_skips_the_scenario(assay):
    write = call("write_file", path="out.txt", content="right")
    run = campaign(assay, [scripted(name, write, needs=[name]) for name in ("sh", "false")], sandboxed())
    assert [trial["scenario"] for trial in run.json["trials"] if trial["passed"]] == ["sh"]
    assert "it needs false, which does not run in the sandbox" in json.dumps(run.json)


def test_under_seatbelt_a_command_has_a_home_and_no_workspace_mount_is_promised(assay, tmp_path):
    """A script stands for sandbox-exec. It confines nothing, so this shows only what assay asks of it."""
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "sandbox-exec").write_text(
        f'#!/bin/sh\n[ "$4" = "HOME=$HOME" ] || exit 1\necho "$6" > {tools}/profile\nshift 6\nexec "$@"\n'
    )
    (tools / "sandbox-exec").chmod(0o755)
    step = call("run_command", command='echo right > ~/kept && [ "$TMPDIR" = ~ ] && cp ~/kept out.txt')
    run = campaign(assay, [scripted("home", step)], {"PATH": str(tools)})
    assert [trial["passed"] for trial in run.json["trials"]] == [True]
    profile = (tools / "profile").read_text()
    assert profile.count("(") == profile.count(")")
    assert all(
        part in profile for part in ('(subpath (param "HOME"))', "/opt/homebrew", "/Applications/Xcode")
    )
    assert b"which is /workspace" not in (run.folder / "run.sqlite").read_bytes()
    assert b"relative to the current folder" in (run.folder / "run.sqlite").read_bytes()
