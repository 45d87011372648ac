"""The plans in examples/."""

import pytest
from fixtures import engines, models
from fixtures.mlxcel import checkout


@pytest.fixture
def mlxcel(assay, tmp_path):
    flags, path = checkout.make(tmp_path)
    return lambda *words, fault="": assay("run", "mlxcel.toml", *flags, *words, PATH=path, MLXCEL_FAULT=fault)


def labels(run, **fields):
    items = [item for item in run.json["items"] if all(item[name] == value for name, value in fields.items())]
    return [item["name"].split(".")[0] for item in items]


@pytest.mark.full
def test_the_mlxcel_pass_on_an_m5(mlxcel, tmp_path):
    run = mlxcel("--host", "m5")
    assert run.code == 0
    assert labels(run, status="pass") == ["1", "2", "3", "4", "5", "5b", "6", "7"]
    comment = (run.folder / "report.md").read_text()
    for part in [
        checkout.git(tmp_path, "rev-parse", "HEAD"),
        "Xcode.app",
        "mlxcel-0.9.0",
        "error 0.00584",
        "1538 prompt tokens",
        "no change",
        "1.25 times the 160",
        "forward\\_ms",
        "[DIAG1986] lengths 8,8,8,1056",
    ]:
        assert part in comment
    assert len(checkout.git(tmp_path, "worktree", "list").splitlines()) == 1
    assert not (tmp_path / "gh.log").exists()
    assert len(mlxcel("--host", "m5", "--dry-run").json["left_out"]) == 1


@pytest.mark.parametrize(("fault", "merged"), [("", True), ("kernel", False)])
def test_an_m1_merges_the_draft_only_if_it_is_green(mlxcel, tmp_path, fault, merged):
    run = mlxcel("--host", "m1", fault=fault)
    assert labels(run, status="pass") == (["4", "4b", "5"] if merged else ["5"])
    assert (tmp_path / "gh.log").exists() == merged


@pytest.mark.parametrize(
    ("item", "fault", "check"),
    [
        ("1", "padding", "parity.answers"),
        pytest.param("2", "paging", "parity.answers", marks=pytest.mark.full),
        ("2", "capital", "request.reply"),
        ("3", "replay", "cache.replay"),
        ("3", "skipped-test", "command.run"),
        pytest.param("4", "draft-output", "parity.answers", marks=pytest.mark.full),
        ("5", "pin", "command.run"),
        ("5b", "blind-sentinel", "command.run"),
        ("6", "refusal", "request.reply"),
        ("6", "image-tokens", "request.reply"),
        ("6", "splice", "log.lines"),
        pytest.param("7", "slow", "speed.decode", marks=pytest.mark.full),
        ("8", "silent-probe", "command.run"),
    ],
)
def test_each_item_fails_when_its_stand_in_misbehaves(mlxcel, item, fault, check):
    run = mlxcel("--host", "m5", "--item", item, fault=fault)
    assert run.code == 1
    assert labels(run, status="fail") == [item]
    assert {row["id"] for row in run.rows(status="fail")} == {check}
    assert "Issue to file" in (run.folder / "report.md").read_text()


def test_a_commit_that_is_too_old_stops_the_pass(mlxcel, tmp_path):
    later = checkout.git(tmp_path, "commit-tree", "-p", "HEAD", "-m", "later", "HEAD^{tree}")
    run = mlxcel("--host", "m5", "--set", f"since={later}")
    assert (run.code, run.json["summary"]) == (3, f"it is required that the commit is {later} or later")


@pytest.mark.full
def test_the_llama_server_pass(assay):
    variables = {
        "bin": engines.llama_program().parent,
        "vision_model": models.vision_model(),
        "mmproj": models.projector(),
        # The same binary is timed against itself, on a machine that may be busy.
        "margin": "25%",
    }
    flags = [word for name, value in variables.items() for word in ("--set", f"{name}={value}")]
    run = assay("run", checkout.EXAMPLES / "llama-server.toml", "--model", models.gguf(), *flags)
    assert run.code == 0
    assert labels(run, status="pass") == ["1", "2", "3", "4", "5", "6", "7"]
