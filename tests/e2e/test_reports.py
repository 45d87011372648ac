"""CSV, JUnit, trends, and figures that are derived later."""

import csv
import hashlib
import io
import re
from xml.etree import ElementTree

import pytest
from fixtures import arms, hostile
from fixtures.campaigns import write_plan

PREFILL = r"prompt eval time.*?([\d.]+) tokens per second"


def sheet(assay, *runs):
    return list(csv.DictReader(io.StringIO(assay.text("report", *runs, "--csv").stdout)))


def test_junit_and_csv_have_every_case_and_fail_where_the_run_does(assay, damaged_run):
    suite = ElementTree.fromstring(assay.text("report", damaged_run.folder, "--junit").stdout)[0]
    failed = [case.get("classname") for case in suite if case.find("failure") is not None]
    assert failed == ["assay", *(row["id"] for row in damaged_run.rows(blocking=True, status="fail"))]
    assert int(suite.get("tests")) == len(suite) == len(damaged_run.rows()) + 1
    assert "structured.invalid" not in failed and damaged_run.rows("structured.invalid", status="fail")
    rows = sheet(assay, damaged_run.folder)
    assert [row["summary"] for row in rows[1:3]] == [row["summary"] for row in damaged_run.rows()[1:3]]
    (answers,) = (row for row in rows if row["id"] == "parity.answers")
    assert float(answers["kl"]) == pytest.approx(damaged_run.row("parity.answers")["data"]["kl"])


@pytest.mark.parametrize("name", ["hostile_run", "hostile_campaign"])
def test_a_model_s_output_stays_text_in_every_format(assay, request, name):
    run = request.getfixturevalue(name)
    texts = {
        flag: assay.text("report", run.folder, *flag.split()).stdout
        for flag in ("", "--markdown", "--csv", "--junit", "--json", "--html")
    }
    assert not [flag for flag, text in texts.items() if "\x1b" in text]
    assert "</script><img" in texts[""] and "<img" not in texts["--html"]
    assert "</script><img" in "".join(
        text
        for node in ElementTree.fromstring(texts["--junit"]).iter()
        for text in (node.text or "", node.get("message", ""))
    )
    outside_fences = "".join(re.split(r"^```+\w*$", texts["--markdown"], flags=re.MULTILINE)[::2])
    assert "<img" not in outside_fences and "[link](" not in outside_fences


def test_a_formula_stays_text_in_a_spreadsheet(assay, tmp_path):
    (tmp_path / "map.toml").write_text('[columns]\ntarget = "t"\nscenario = "s"\npassed = "p"\nscore = "n"\n')
    names = [hostile.FORMULA, "+cmd|calc", "-2+cmd", "@SUM(A1)"]
    with open(tmp_path / "trials.csv", "w", newline="") as file:
        csv.writer(file).writerows([["t", "s", "p", "n"], *([name, "a", "true", "-1.5"] for name in names)])
    rows = sheet(assay, assay("import", "trials.csv", "--mapping", "map.toml").folder)
    assert [(row["target"], row["score"]) for row in rows] == [("'" + name, "-1.5") for name in names]


def test_a_name_in_another_letter_case_is_the_same_target(assay, tmp_path):
    (tmp_path / "map.toml").write_text('[columns]\ntarget = "t"\nscenario = "s"\npassed = "p"\n')
    (tmp_path / "trials.csv").write_text("t,s,p\nmlx,a,true\nMLX,b,false\n")
    targets = assay("import", "trials.csv", "--mapping", "map.toml").json["aggregates"]["target"]
    assert [(own["target"], own["attempts"]) for own in targets] == [("mlx", 2)]


def test_several_runs_show_how_each_figure_moved(assay):
    runs = [
        assay("check", arms.tiny(flags), "--only", "cache.extension")
        for flags in ("", "", "--no-cache-prompt")
    ]
    trend = assay("report", *(run.folder for run in runs))
    points = [point for point in trend.json["trend"] if point["figure"] == "cache.extension"]
    assert [(point["status"], point["moved"]) for point in points] == [
        ("pass", None),
        ("pass", 1),
        ("skip", 0),
    ]
    assert trend.code == runs[-1].code
    assert "(-100.0%)" in assay.text("report", *(run.folder for run in runs)).stdout
    assert [row["moved"] for row in sheet(assay, *(run.folder for run in runs))][-1] == "0"


def test_a_measure_is_recovered_from_the_logs_trial_by_trial(assay, tmp_path):
    plan = write_plan(
        tmp_path / "plan.toml",
        targets={"llama": {"arm": arms.tiny()}},
        suites=["quick"],
        only=["copy-1", "add-1"],
        repetitions=1,
    )
    run = assay("campaign", plan)
    before = (run.folder / "report.md").read_text()
    assert "no number" in assay("derive", run.folder, "--pattern", "(prompt) eval").json["error"]
    assert "matches nothing" in assay("derive", run.folder, "--pattern", r"absent (\d+)").json["error"]
    derived = assay(
        "derive", run.folder, "--pattern", PREFILL, "--name", "prefill", "--unit", "tokens/s"
    ).json
    log = (run.folder / "logs" / "llama-1.log").read_bytes()
    figure = derived["derived"]
    assert (figure["coverage"], figure["sources"]) == (
        {"available": 2, "total": 2, "of": "trials"},
        {"logs/llama-1.log": hashlib.sha256(log).hexdigest()},
    )
    assert [value["median"] for value in figure["values"]] == [
        float(own) for own in re.findall(PREFILL, log.decode())[-2:]
    ]
    assert (tmp_path / derived["earlier_report"]).read_text() == before
    assert (run.folder / "report.md").read_text().startswith(before + "\n## prefill, derived")
    assert assay("derive", run.folder, "--pattern", PREFILL, "--name", "prefill").code == 2
    assay("publish", run.folder, "public")
    assert (tmp_path / "public" / "original-report.md").read_text() == before
    assert assay("verify", "public").code == 0
