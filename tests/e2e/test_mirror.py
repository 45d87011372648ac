"""The mirror, and the checks that search it with generated episodes."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest
from fixtures import arms, engines, models

QUICK = ("--depth", "quick")
TOOLS_TEMPLATE = Path(arms.__file__).with_name("templates") / "tools.jinja"


def failures(run, check):
    return run.rows(check, status="fail")


def test_it_is_written_in_both_forms_and_overwrites_nothing(assay, tmp_path):
    written = assay("mirror", "m.gguf", "--like", models.gguf("tiny"))
    assert written.json["mirror"]["eos"] == "<|im_end|>"
    assert (tmp_path / "m.gguf").stat().st_size < 1_400_000
    folder = assay("mirror", "folder", "--like", models.downloaded(), "--template", TOOLS_TEMPLATE)
    assert folder.json["mirror"]["markers"] == written.json["mirror"]["markers"]
    assert (tmp_path / "folder" / "chat_template.jinja").read_text() == TOOLS_TEMPLATE.read_text()

    (tmp_path / "empty.jinja").write_text("\n")
    for words, message in [
        (["m.gguf"], "m.gguf: it exists already"),
        (["n.gguf", "--like", "absent.gguf"], "absent.gguf: no such file"),
        (["n.gguf", "--like", TOOLS_TEMPLATE], "it is not a GGUF file"),
        (["n.gguf", "--template", "empty.jinja"], "empty.jinja: it holds no template"),
    ]:
        refused = assay("mirror", *words)
        assert (refused.code, message in refused.json["error"]) == (2, True)
    assert not (tmp_path / "n.gguf").exists()


def test_an_engine_with_no_model_runs_on_it_and_its_script_shows_the_bug(assay):
    run = assay("check", arms.mirrored(), *QUICK, "--corpus", "corpus")
    assert run.code == 1
    assert "Not tested, as that needs a real model" in run.opening
    assert {row["reason"] for row in run.rows("boundary")} == {"not_applicable"}
    assert not run.rows("tools", status="skip") + run.rows("reasoning", status="skip")
    (row,) = [row for row in failures(run, "api.events") if "output_tokens_details" in row["seen"]]

    mirror = run.folder / row["data"]["mirror"] / "mirror.gguf"
    with engines.serving([*shlex.split(arms.llama("", mirror)), "--port", "{port}"]) as url:
        shown = subprocess.run(
            ["sh", run.folder / row["reproduction"], url], capture_output=True, text=True, check=True
        )
    assert '"output_tokens"' in shown.stdout
    assert "output_tokens_details" not in shown.stdout

    kept = [json.loads(file.read_text())["episode"] for file in (assay.folder / "corpus").iterdir()]
    assert row["data"]["episode"] in kept


def test_a_corpus_is_sent_first_and_a_bad_file_of_it_is_named(assay, tmp_path):
    (tmp_path / "corpus").mkdir()
    entry = tmp_path / "corpus" / "exponent.json"
    call = {"name": "f", "arguments": {"a": 1.5e-07}}
    entry.write_text(json.dumps({"episode": {"requests": [{"turn": {"calls": [call]}}]}}))
    run = assay("fuzz", arms.mirrored(), "--only", "tools.calls", "--corpus", "corpus", "--budget", "4s")
    assert "1.5e-0" in failures(run, "tools.calls")[0]["expected"]
    assert failures(run, "tools.calls")[0]["reason"] == "spelling_refused"

    entry.write_text('{"episode": {"requests": [{"strem": true}]}}')
    refused = assay("fuzz", arms.mirrored(), "--corpus", "corpus")
    assert refused.code == 2
    assert 'exponent.json: request 1: "strem" is not known' in refused.json["error"]


def test_old_bugs_do_not_fail_a_comparison_nor_hide_a_new_one(assay):
    healthy = assay("compare", arms.mirrored(), "nice -n 1 " + arms.mirrored("-ub 64 -c 512"), *QUICK)
    assert healthy.code == 0
    assert failures(healthy, "api.events")[0]["change"] == "preexisting"

    faulty = arms.tampered("changes id type:route responses:1", arms.mirrored())
    run = assay("compare", arms.mirrored(), faulty, "--only", "api.events", "--fail-fast", *QUICK)
    assert run.code == 1
    assert all("id of type number" in row["seen"] for row in run.rows(change="regression")[:1])
    assert run.rows(change="preexisting")


def compare_with_request(assay, base, new, check, request):
    (assay.folder / "corpus").mkdir()
    (assay.folder / "corpus" / "one.json").write_text(json.dumps({"episode": {"requests": [request]}}))
    return assay("compare", base, new, "--only", check, "--corpus", "corpus", *QUICK)


def test_an_old_bug_that_a_fix_uncovers_is_no_regression(assay):
    """llama-server puts required keys first, which does not show while it ignores the schema."""
    base = arms.tampered("ignores format:streamed:1", arms.mirrored())
    request = {"stream": True, "styles": ["last_required"], "format": {"b": "u", "c": "v"}}
    run = compare_with_request(assay, base, arms.mirrored(), "structured.values", request)
    assert run.code == 0
    assert "value changed" in {row["data"]["rule"] for row in run.rows(change="preexisting")}


@pytest.mark.full
def test_an_event_that_the_baseline_never_sends_is_no_regression_for_what_it_always_lacked(assay):
    request = {"api": "responses", "stream": True, "turn": {"text": "\u00a0"}}
    run = compare_with_request(
        assay, arms.mirrored(), arms.mirrored(build=engines.NEWEST), "api.events", request
    )
    assert run.code == 0
    assert any("response.created lacks output" in row["seen"] for row in run.rows(change="preexisting"))


def test_a_twin_shows_a_changed_template_as_a_diff_and_loads_no_weights(assay, tmp_path):
    changed = tmp_path / "changed.jinja"
    changed.write_text(TOOLS_TEMPLATE.read_text().replace("<|im_start|>", "<|im_start|>the "))
    base, new = (
        f"sh -c 'exec {arms.tiny(f'--chat-template-file {file}')} --port {{port}}'"
        for file in (TOOLS_TEMPLATE, changed)
    )
    run = assay("compare", base, new, "--only", "template", "--fail-fast", *QUICK)
    assert run.code == 1
    row = run.rows("template.changes", change="regression")[0]
    assert "+ <|im_start|>the assistant" in row["details"]
    assert {log.name.split("-")[0] for log in (run.folder / "logs").iterdir()} == {
        "base.mirror",
        "new.mirror",
    }


def test_a_url_gets_what_needs_no_mirror_and_is_told_the_rest(assay):
    with engines.serving([*shlex.split(arms.tiny()), "--port", "{port}"]) as url:
        run = assay("check", url, "--only", "fuzz", *QUICK)
    assert run.row("tools.calls")["reason"] == "no_mirror"
    assert run.row("template.content")["status"] == "pass"
    assert any("tools.calls" in note and "assay does not launch it" in note for note in run.json["notes"])


def test_one_arm_alone_cannot_lack_a_model(assay):
    run = assay("compare", arms.mirrored(), arms.tiny())
    assert (run.code, "arm base names no model" in run.json["error"]) == (2, True)


def test_ollama_gets_a_store_of_its_own(assay, tmp_path):
    (tmp_path / "home").mkdir()
    run = assay(
        "check",
        f"{engines.ollama_program()} serve",
        "--only",
        "tools,reasoning",
        *QUICK,
        HOME=str(tmp_path / "home"),
    )
    assert run.rows("tools.calls", status="pass") and run.rows("reasoning.turns", status="pass")
    assert not (tmp_path / "home" / ".ollama" / "models").exists()


def test_a_recorded_baseline_tells_old_bugs_from_new(assay):
    flags = ("--only", "fuzz", *QUICK)
    assert assay("record", arms.mirrored(), "--out", "baseline", *flags).code == 0
    assert assay("compare", "baseline", arms.mirrored(), *flags).code == 0
    run = assay(
        "compare",
        "baseline",
        arms.tampered("swaps finish::1", arms.mirrored()),
        "--fail-fast",
        *flags,
    )
    assert run.rows("api.text", change="regression")


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        ("api.requests", "error:streamed:4"),
        pytest.param("api.requests", "refusal:after tools:1", marks=pytest.mark.full),
        pytest.param("api.events", "changes id type:route chat completions:1", marks=pytest.mark.full),
        pytest.param("api.text", "swaps finish::1", marks=pytest.mark.full),
        pytest.param("api.history", "error:history:1", marks=pytest.mark.full),
        pytest.param("api.latency", "LateTokensTakeSlowPath", marks=pytest.mark.full),
        pytest.param("template.content", "TailTileMisread", marks=pytest.mark.full),
        pytest.param("template.content", "adds a space:route completion:1", marks=pytest.mark.full),
        pytest.param("template.routes", "drops system:route messages:1", marks=pytest.mark.full),
        pytest.param("template.changes", "miscounts prompt::1", marks=pytest.mark.full),
        ("tools.calls", "renames calls::1"),
        ("reasoning.turns", "loses reasoning:streamed:1"),
        ("structured.values", "ignores format::1"),
        ("options.sampling", "ignores sampling::1"),
        pytest.param("options.sampling", "ignores sampling:tools,small limit:1", marks=pytest.mark.full),
        pytest.param("options.sampling", "StreamsLoseTheirSeed", marks=pytest.mark.full),
        pytest.param(
            "cache.states", "bypasses cache:route chat completions,system:1", marks=pytest.mark.full
        ),
        pytest.param("cache.states", "bypasses cache:route completions:1", marks=pytest.mark.full),
    ],
)
def test_each_generated_check_finds_a_fault(assay, check, fault):
    run = assay(
        "compare", arms.mirrored(), arms.tampered(fault, arms.mirrored()), "--only", check, "--fail-fast"
    )
    assert run.code == 1
    assert run.rows(check, change="regression")


@pytest.mark.full
def test_an_error_beside_a_hang_is_not_called_a_crash(assay, tmp_path):
    (tmp_path / "corpus").mkdir()
    requests = [{"user": "please err"}, {"user": "please hang", "together": True}]
    (tmp_path / "corpus" / "both.json").write_text(json.dumps({"episode": {"requests": requests}}))
    arm = arms.tampered("ErrsOrHangsOnDemand", arms.mirrored())
    run = assay("fuzz", arm, "--only", "api.requests", "--corpus", "corpus", "--budget", "40s")
    cases = " ".join(row["case"] for row in run.rows("api.requests"))
    assert ("hung" in cases or "error" in cases, "crashed" in cases) == (True, False)


@pytest.mark.full
def test_mlx_lm_runs_the_folder(assay):
    run = assay("check", arms.mlx("{model}"), "--only", "tools,reasoning", *QUICK)
    assert run.rows("tools.calls", status="pass") and run.rows("reasoning.turns", status="pass")
