"""One plan on several hosts or in shards, and their merge."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from conftest import ASSAY
from fixtures import arms, slurm
from fixtures.campaigns import SCRIPTED, call, unconfined, write_plan
from test_publish import rename_host
from waiting import wait_until

ROOT = Path(__file__).parents[2]
HOSTS = """
[hosts.studio]
variables = { cache = "f16" }
[hosts.spark]
variables = { cache = "q4_0" }
[hosts.absent]
variables = { cache = "f16" }
[arms.main]
command = %s
flags = "-ctk {cache}"
[[items]]
name = "1. Story"
arm = "main"
ask = ["Once upon a time", "The capital of France is", "def merge(a, b):"]
max_tokens = 24
lacks = "texId"
[[items]]
name = "2. Only there"
hosts = ["spark"]
run = "false"
[[items]]
name = "3. Elsewhere"
hosts = ["absent"]
run = "true"
"""


def outcomes(run):
    return [
        (trial["cell"], trial["passed"], trial["grade"], trial.get("reply")) for trial in run.json["trials"]
    ]


def test_hosts_get_a_column_each_and_their_outputs_are_compared(assay, tmp_path):
    (tmp_path / "plan.toml").write_text(HOSTS % json.dumps(arms.tiny()))
    studio, spark = (assay("run", "plan.toml", "--host", host).folder for host in ("studio", "spark"))
    merged = assay("merge", studio.relative_to(assay.folder), spark, "--out", "fleet")
    assert "within the run" in assay("merge", studio, spark, "--out", studio / "..fleet").json["error"]
    assert (merged.code, [host["verdict"] for host in merged.json["hosts"]]) == (1, ["pass", "fail"])
    assert merged.row("fleet.coverage")["item"] == "3. Elsewhere"
    outputs = merged.row("fleet.outputs")
    assert (outputs["data"]["replies"], outputs["reason"], outputs["blocking"]) == (3, "differs", False)
    assert "| 2. Only there | - | FAIL |" in (merged.folder / "report.md").read_text()
    assert assay("merge", studio).code == 3
    assert "and so is" in assay("merge", merged.folder, spark).json["error"]
    assay("publish", merged.folder, "public")
    assert assay("verify", "public").code == 0
    (tmp_path / "plan.toml").write_text((tmp_path / "plan.toml").read_text().replace("= 24", "= 2"))
    assert (
        "in its plan"
        in assay("merge", studio, assay("run", "plan.toml", "--host", "spark").folder).json["error"]
    )


def test_items_that_need_one_another_share_a_shard(assay, tmp_path):
    needs = {"a": [], "b": [], "c": ["a"], "d": [], "e": ["c", "d"], "f": []}
    write = "".join(
        f'[[items]]\nname = "{name}"\nneeds = {json.dumps(own)}\nrun = "true"\n'
        for name, own in needs.items()
    )
    (tmp_path / "plan.toml").write_text(write)
    shards = [assay("run", "plan.toml", "--shard", f"{i}/4") for i in (1, 2, 3, 4)]
    assert ["".join(row["item"] for row in run.rows("command.run")) for run in shards] == [
        "acde",
        "b",
        "f",
        "",
    ]
    assert assay("merge", *(run.folder for run in shards)).code == 0
    short = assay("merge", *(run.folder for run in shards[1:]))
    assert short.code == 3 and short.row("fleet.coverage", case="shard 1/4")["blocking"]
    assert assay("run", "plan.toml", "--shard", "0/4").code == 2


def test_shards_merge_to_the_whole_and_timings_keep_to_their_hardware(assay, tmp_path):
    scenarios = [
        unconfined(text, call("write_file", path="out.txt", content=text))
        for text in ("right", "wrong", "right-too")
    ]
    plan = write_plan(
        tmp_path / "plan.toml",
        targets={name: {"arm": SCRIPTED} for name in "ab"},
        scenarios=scenarios,
        repetitions=2,
    )
    whole = assay("campaign", plan)
    first, second = (assay("campaign", plan, "--shard", f"{i}/2").folder for i in (1, 2))
    merged = assay("merge", second, first)
    assert (merged.code, outcomes(merged), merged.json["summary"]) == (
        0,
        outcomes(whole),
        whole.json["summary"],
    )
    assert merged.json["totals"]["measures"]["seconds"]["median"] > 0
    assert (
        assay("merge", first).code,
        assay("merge", first, first).code,
        assay("merge", first, whole.folder).code,
    ) == (3, 2, 2)
    assert (
        "seed"
        in assay("merge", first, assay("campaign", plan, "--shard", "2/2", "--seed", "9").folder).json[
            "error"
        ]
    )

    rename_host(second, name="other", cpu="Another processor")
    mixed = assay("merge", first, second)
    measures = mixed.json["totals"]["measures"]
    assert (measures["seconds"]["median"], measures["turns"]["median"]) == (None, 2)
    assert "duration_ratio" not in mixed.json["comparisons"][0]["matched_success"]
    assay("publish", mixed.folder, "public", "--transcripts", "--keep", "other")
    assert assay("verify", "public").code == 0
    assert (tmp_path / "public" / "report.html").read_text().count('"transcript":[["user"') == 12


@pytest.mark.full
def test_a_campaign_through_slurm_gives_the_trials_of_an_unsharded_one(assay, tmp_path):
    targets = {
        "base": {"arm": arms.tiny("--no-cache-prompt")},
        "new": {"arm": arms.tiny("--no-cache-prompt -ctk q4_0")},
    }
    plan = write_plan(
        tmp_path / "plan.toml",
        targets=targets,
        suites=["quick"],
        only=["copy-1", "add-1", "count-2", "read-3"],
        repetitions=2,
    )
    with slurm.cluster(tmp_path / "slurm") as environment:
        words = [
            "sbatch",
            "--array=0-2",
            ROOT / "examples" / "campaign.sbatch",
            "campaign",
            plan,
            tmp_path / "shards",
        ]
        subprocess.run(words, cwd=tmp_path, env=environment | {"ASSAY": str(ASSAY)}, check=True)
        wait_until((tmp_path / "shards" / "merged" / "report.html").exists)
    merged = assay("report", tmp_path / "shards" / "merged")
    assert len(merged.json["hosts"][0]["runs"]) == 3 and len(outcomes(merged)) == 16
    assert outcomes(merged) == outcomes(assay("campaign", plan))


def test_a_task_that_is_submitted_again_alone_keeps_its_shard_and_its_account(tmp_path):
    """Scripts that print their arguments stand for sbatch and assay."""
    for name in ("sbatch", "assay"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@"\n')
        (tmp_path / name).chmod(0o755)
    script = ROOT / "examples" / "campaign.sbatch"

    def task(number, first, count, **job):
        array = {"ARRAY_TASK_ID": number, "ARRAY_TASK_MIN": first, "ARRAY_TASK_COUNT": count}
        variables = {
            f"SLURM_{k}": str(v) for k, v in (array | {"ARRAY_JOB_ID": 7, "JOB_ID": 8} | job).items()
        }
        variables["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
        words = ["sh", script, "campaign", "plan", "out"]
        done = subprocess.run(words, cwd=tmp_path, env=variables, capture_output=True, text=True)
        return (done.stdout + done.stderr).splitlines()

    assert task(2, 1, 8) == ["assay campaign plan --shard 2/8 --out out/shard-2"]
    assert task(3, 3, 1, JOB_ACCOUNT="lab", JOB_PARTITION="gpu") == [
        f"sbatch --dependency=afterany:7 --account=lab --partition=gpu {script} merge out",
        "assay campaign plan --shard 3/8 --out out/shard-3",
    ]
    assert task(9, 9, 1) == ["out has 8 shards, for the tasks from 1 on; task 9 is none of them"]
