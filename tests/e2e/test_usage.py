"""Bad usage and input: exit 2, with the cause, before anything starts."""

import sqlite3
import tomllib
from contextlib import closing

import pytest


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["compar"], 'did you mean "compare"'),
        (["compare", "true"], "NEW is required"),
        (["compare", "true", "no-such-program"], "not a program on PATH"),
        (["compare", "true", "true 'open"], "never closed"),
        (["compare", "true", "true | tee log"], "needs a shell"),
        (["compare", "true", "http://user:pass@localhost:1"], "ASSAY_API_KEY"),
        (["compare", "true", "true", "--only", "parrity"], 'did you mean "parity"'),
        (["compare", "true", "true", "--only", "speed", "--skip", "speed"], "no check is left"),
        (["compare", "true", "true", "--require", "speed", "--skip", "speed"], "is required"),
        (["compare", "true", "true", "--budget", "soon"], "--budget"),
        (["compare", "true", "true", "--depth", "quik"], 'did you mean "quick"'),
        (["compare", "true", "true", "--model", "nwe=m"], 'did you mean "new"'),
        (["compare", "true", "true", "--engine", "olama"], 'did you mean "ollama"'),
        (["compare", "true", "true", "--prompts", "absent.txt"], "absent.txt"),
        (["compare", "true", "true", "--api-key-env", "UNSET_KEY"], "UNSET_KEY"),
        (["report", "absent"], "not a run's folder"),
    ],
)
def test_bad_usage(assay, tmp_path, words, cause):
    run = assay(*words)
    assert (run.code, run.json["schema"], run.json["command"]) == (2, 1, words[0])
    assert cause in run.json["error"]
    assert not list(tmp_path.iterdir())


def test_a_folder_in_use_is_left_alone(assay, tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    assert "not empty" in assay("compare", "true", "true", "--out", ".").json["error"]
    assert [file.name for file in tmp_path.iterdir()] == ["mine.txt"]


def test_a_damaged_store_and_one_from_a_later_assay_are_refused(assay):
    run = assay("compare", "true", "true")
    with closing(sqlite3.connect(run.folder / "run.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "format 99" in assay("report", run.folder).json["error"]
    (run.folder / "run.sqlite").write_text("not a database " * 100)
    assert "run.sqlite" in assay("report", run.folder).json["error"]


def test_print_plan_gives_toml_and_runs_nothing(assay, tmp_path):
    new = """A='x "y"' server --api-key hidden-key 'two words'"""
    text = assay.text(
        "compare", "localhost:1/", new, "--model", "new=m", "--budget", "1h 30m", "--print-plan"
    ).stdout
    plan = tomllib.loads(text)
    assert plan["arms"] == {
        "base": {"url": "http://localhost:1"},
        "new": {
            "command": "server --api-key '{env:ASSAY_NEW_API_KEY}' 'two words'",
            "env": {"A": 'x "y"'},
            "model": "m",
        },
    }
    assert plan["budget"] == "5400s"
    assert not list(tmp_path.iterdir())
