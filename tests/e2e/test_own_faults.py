"""assay killed, out of disk, or served nonsense: a clear status, no orphan, and a store that opens."""

import json
import random
import shlex
import subprocess
import sys
import time

import pytest
from conftest import ASSAY
from fixtures import arms
from fixtures.campaigns import sandboxed
from fixtures.engines import free_port, tool
from test_lifecycle import processes_with, query
from waiting import wait_until

full = pytest.mark.full
SMALL = ["--only", "api.status,cache.edit,tokens.text", "--depth", "quick"]


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=full) for seed in range(2, 9))])
def test_killed_at_random_points_it_resumes_to_the_same_verdicts(assay, tmp_path, seed):
    marker, draw = f"marker{free_port()}", random.Random(seed)
    arm = arms.tiny(f"-a {marker}")
    words = ["compare", arm, arm, *SMALL, "--out", "run"]
    for _ in range(4):
        process = assay.start(*words)
        time.sleep(draw.expovariate(1))
        process.kill()
        process.communicate()
        wait_until(lambda: not processes_with(marker))
        if (tmp_path / "run" / "run.sqlite").exists():
            assert assay("report", "run").code in (0, 3)
            assert query(tmp_path / "run", "PRAGMA integrity_check") == [("ok",)]
            words = ["resume", "run"]
    run = assay(*words)
    assert run.code == 0 and {row["status"] for row in run.rows()} == {"pass"} and len(run.rows()) > 6


@full
@pytest.mark.parametrize("kibibytes", [8, 150, *(pytest.param(size, marks=full) for size in (60, 100, 200))])
def test_a_full_disk_ends_the_run_and_it_resumes_elsewhere(assay, tmp_path, kibibytes):
    """The disk is a small one of the test's own, in a namespace."""
    marker = f"marker{free_port()}"
    arm = arms.tiny(f"-a {marker}")
    (tmp_path / "disk").mkdir()
    mount = [
        tool("bubblewrap", "0.11.1", "bwrap"),
        "--dev-bind",
        "/",
        "/",
        "--size",
        str(1024 * kibibytes),
        "--tmpfs",
        tmp_path / "disk",
    ]
    script = (
        shlex.join([str(ASSAY), "compare", arm, arm, *SMALL, "--out", "disk/run", "--json"])
        + "; ended=$?; cp -r disk/run run; exit $ended"
    )
    done = subprocess.run([*mount, "sh", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (
        done.returncode == 3
        and "disk/run" in json.loads(done.stdout)["error"]
        and "disk is full" in done.stderr
    )
    assert not processes_with(marker)
    if (tmp_path / "run" / "run.sqlite").exists():
        assert assay("resume", "run").code == 0


@pytest.mark.parametrize(
    "manner",
    ["garbage", "no-http", "nesting", *(pytest.param(own, marks=full) for own in ("flood", "hang", "drip"))],
)
def test_an_unruly_server_fails_and_is_ended(assay, manner):
    marker = f"marker{free_port()}"
    server = shlex.join([sys.executable, str(arms.HERE / "unruly.py"), manner]) + f" {{port}} {marker}"
    run = assay("check", server, "--only", "api.usage", "--depth", "quick")
    assert run.code == 1 and run.rows(status="fail", blocking=True)
    assert not processes_with(marker)
    assert assay("report", run.json["run"]).json == run.json


def test_selftest_tries_inspection_clean_up_and_the_sandbox(assay):
    run = assay("selftest", **sandboxed())
    assert run.code == 0 and {row["status"] for row in run.rows()} == {"pass"}
    assert {row["id"] for row in run.rows()} == {
        f"selftest.{part}" for part in ("launch", "inspect", "cleanup", "sandbox")
    }


@full
def test_selftest_fails_where_no_child_can_start(assay):
    assert assay("selftest", PATH="/nowhere").row("selftest.launch")["status"] == "fail"
