"""`assay run`: what a plan can say, what it is refused for, and how it ends."""

import json
import signal
import sys
import tomllib
from pathlib import Path

import jsonschema
import pytest
from fixtures import arms
from fixtures.engines import serving
from waiting import wait_until

ROOT = Path(__file__).parents[2]


@pytest.fixture
def plan(tmp_path):
    def write(text):
        (tmp_path / "plan.toml").write_text(text)
        return "plan.toml"

    return write


def statuses(run):
    return {item["name"]: item["status"] for item in run.json["items"]}


COMMANDS = {
    "passes": ("run = 'echo 3 passed'\ncontains = 'passed'\nlacks = 'Skip'\nmatches = '^\\d '", "pass"),
    "exit status": ("run = 'false'", "fail"),
    "other exit status": ("run = \"sh -c 'exit 4'\"\nexit = 4", "pass"),
    "required text": ("run = 'echo a'\ncontains = 'b'", "fail"),
    "forbidden text": ("run = \"sh -c 'echo [x] >&2'\"\nlacks = '[x]'", "fail"),
    "within bounds": ("run = 'echo e=5e-5'\nnumbers.e = {pattern = 'e=(\\S+)', max = 1e-4}", "pass"),
    "one out of bounds": ("run = 'echo e=0 e=1'\nnumbers.e = {pattern = 'e=(\\S+)', max = 1e-4}", "fail"),
    "not a number": ("run = 'echo e=nan'\nnumbers.e = {pattern = 'e=(\\S+)', max = 1e-4}", "fail"),
    "no number": ("run = 'true'\nnumbers.e = {pattern = 'e=(\\S+)', max = 1e-4}", "fail"),
    "sentinel": ("run = 'false'\nfails = true", "pass"),
    "blind sentinel": ("run = 'true'\nfails = true", "fail"),
    "crashed sentinel": ("run = \"sh -c 'kill -SEGV $$'\"\nfails = true", "fail"),
    "absent sentinel": ("run = 'no-such-program'\nfails = true", "error"),
    "endless": ("run = 'sleep 600'\ntimeout = 0.3", "fail"),
    "reads its input": ("run = 'cat'\nequals = ''", "pass"),
    "diagnostic": ("run = \"sh -c 'echo DIAG 1; false'\"\ndiagnostic = true\nrecord = 'DIAG'", "skip"),
    "silent diagnostic": ("run = 'true'\ndiagnostic = true\nrecord = 'DIAG'", "fail"),
    "unset": ("run = \"sh -c 'echo ${A-none} ${B}'\"\nunset = 'A'\nenv.B = 0\nequals = 'none 0'", "pass"),
    "one word": ("run = 'printf [%s] {text} {words}'\nequals = '[a b; $c][d][e f]'", "pass"),
    "own folder": ("directory = '{dir}'\nsetup = 'touch own'\nrun = 'ls'\nequals = 'own'", "pass"),
    "for others": ("run = 'false'\nhosts = 'Apple M99 or newer'", "skip"),
    "needs": ("run = 'true'\nneeds = 'exit status'", "skip"),
    "unmet": ("run = 'true'\nrequires.tools = 'no-such-program'", "error"),
}


def test_commands(assay, plan):
    items = "".join(f"[[items]]\nname = '{name}'\n{text}\n" for name, (text, _) in COMMANDS.items())
    run = assay("run", plan(f"variables = {{text = 'a b; $c', words = ['d', 'e f']}}\n{items}"), A="set")
    assert statuses(run) == {name: status for name, (_, status) in COMMANDS.items()}
    assert run.code == 1
    assert run.row("plan.item", item="needs")["blocking"]
    assert not run.row("plan.item", item="for others")["blocking"]
    assert run.row("command", item="diagnostic")["details"] == ["DIAG 1"]
    assert all((run.folder / row["issue"]).is_file() for row in run.rows(status="fail"))


def test_a_failure_with_a_link_does_not_block(assay, plan):
    text = (
        "[[items]]\nname = '1. a'\nrun = 'false'\n[[known_issues]]\nitem = 1\nlink = 'https://example.org/7'"
    )
    run = assay("run", plan(text))
    assert run.code == 0
    assert "example.org/7" in (run.folder / "report.md").read_text()


@pytest.mark.parametrize("item", ["run = 'true'\ndiagnostic = true", "run = 'true'\nhosts = 'Apple M99'"])
def test_a_plan_that_judges_nothing_does_not_pass(assay, plan, item):
    assert assay("run", plan(f"[[items]]\n{item}")).code == 3


def test_the_command_line_is_over_the_host_and_that_over_the_plan(assay, plan):
    system = "macos" if sys.platform == "darwin" else "linux"
    file = plan(
        "variables = {a = 'plan', b = 'plan', c = 'plan'}\nfacts.seen = 'echo {a} {b} {c}'\n"
        f"hosts.here = {{hardware = '{system}', variables.b = 'here'}}\n"
        "hosts.there = {hardware = 'Apple M99', variables = {b = 'there', c = 'there'}}\n"
        "[[items]]\nrun = 'true'"
    )
    assert assay("run", file, "--set", "c=typed").json["facts"] == {"seen": "plan here typed"}
    assert assay("run", file, "--host", "there").json["facts"] == {"seen": "plan there there"}


MISTAKES = [
    ("run = 'true'\ncontians = 'x'", ':6: items[1].contians: unknown key; did you mean "contains"?'),
    ("run = 'echo {modle}'\nmodels = 'a'", 'did you mean "model"?'),
    ("arm = 'sever'", ':5: items[1].arm: no arm is called "sever"; did you mean "server"?'),
    ("arm = 'server'\nchecks = 'cache.reply'", 'did you mean "cache.replay"?'),
    ("arm = 'server'\nchecks = 'parity'", "needs a baseline"),
    ("arm = 'server'\ncontains = 'x'", ":6: items[1].contains: it has no meaning for checks"),
    ("lacks = 'x'\nsteps = [{arm = 'server'}]", ":5: items[1].lacks: it has no meaning for any step"),
    ("run = 'true'\nmatches = '('", ':6: items[1].matches: "(" is not a pattern'),
    ("run = 'a | b'", ":5:"),
    ("run = 'true'\nneeds = 'later'", 'no earlier item is called "later"'),
    ("run = 'true'\nhosts = 'M5 or nwer'", "names no hardware"),
    ("run = 'true'\nmodels = []", "it lists no value"),
    ("run = '{a}'\nvariables.a = '{a}'", "names itself"),
    ("run = 'true'\nhosts = 'Apple M99'\nexit = 'x'", ":7: items[1].exit: expected a whole number"),
    ("arm = 'server'\nask = 'Hi'\nimages = 'plan.toml'", "not a PNG"),
    ("run = 'true'\nmatrix = {" + ", ".join(f"{k} = [1, 2, 3, 4]" for k in "abcdef") + "}", "past the limit"),
]


@pytest.mark.parametrize(("item", "message"), MISTAKES)
def test_a_mistake_is_reported_before_anything_starts(assay, plan, tmp_path, item, message):
    run = assay("run", plan(f"setup = 'touch started'\n[arms.server]\ncommand = 'true'\n[[items]]\n{item}"))
    assert run.code == 2
    assert message in run.json["error"]
    assert run.json["error"].startswith("plan.toml:")
    assert [path.name for path in tmp_path.iterdir()] == ["plan.toml"]


def test_the_schema_takes_the_examples_and_no_misspelt_key(assay):
    schema = json.loads(assay.text("run", "--schema").stdout)
    examples = [tomllib.loads(path.read_text()) for path in (ROOT / "examples").glob("*.toml")]
    plans = [example for example in examples if "items" in example]
    assert plans
    for example in plans:
        jsonschema.validate(example, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"items": [{"steps": [{"contians": "x"}]}]}, schema)


@pytest.mark.full
def test_a_printed_plan_runs_as_its_command_does(assay, plan):
    words = ["compare", arms.tiny(), arms.tiny("-a '{odd} name'"), "--only", "parity", "--depth", "quick"]
    run = assay("run", plan(assay.text(*words, "--print-plan").stdout))
    assert run.code == 0
    assert run.row("parity.answers")["reason"] == "identical"
    assert run.json["arms"][1]["model"] == "{odd} name"


def test_a_log_answers_only_for_its_own_step(assay, plan):
    run = assay(
        "run",
        plan(
            f"[arms.a]\ncommand = '{arms.tiny('-lv 4')}'\n"
            "[[items]]\narm = 'a'\nask = 'Hi'\nmax_tokens = 2\nflags = '-fa {fa}'\n"
            "matrix.fa = ['on', 'off']\n"
            "log.matches = 'flash_attn\\s*= enabled'\n"
        ),
    )
    assert [row["status"] for row in run.rows("log")] == ["pass", "fail"]


@pytest.mark.full
def test_an_old_line_does_not_answer_for_a_running_server(assay, plan, tmp_path):
    log = tmp_path / "server.log"
    with serving(["sh", "-c", f"exec {arms.tiny()} --port {{port}} >{log} 2>&1"]) as url:
        item = "[[items]]\narm = 'a'\nask = 'Hi'\nmax_tokens = 2\nlog.contains = '{}'\n"
        arm = f"[arms.a]\nurl = '{url}'\nlog_file = 'server.log'\n"
        run = assay("run", plan(arm + item.format("launch_slot") + item.format("listening")))
    assert [row["status"] for row in run.rows("log")] == ["pass", "fail"]


def test_requests_that_do_not_overlap_prove_nothing(assay, plan):
    run = assay(
        "run",
        plan(
            f"[arms.a]\ncommand = '{arms.tiny('-np 1')}'\n[[items]]\nbase = 'a'\narm = 'a'\n"
            "checks = 'parity'\nconcurrency = 2\nprompt_lengths = [30, 31]\nmax_tokens = 8\n"
        ),
    )
    assert (run.code, run.row("parity.answers")["reason"]) == (3, "no_overlap")


@pytest.mark.parametrize(
    ("base", "new", "status"),
    [
        ("echo {prompt} a", "echo {prompt} a", "pass"),
        ("echo {prompt} a", "echo {prompt} b", "fail"),
        ("echo {prompt}", "echo {prompt}", "skip"),
        ("sh -c 'echo $$' {prompt}", "echo a {prompt}", "unresolved"),
    ],
)
def test_generators_are_compared_by_what_follows_the_prompt(assay, base, new, status):
    assert assay("compare", base, new).row("parity.answers")["status"] == status


@pytest.mark.full
def test_the_null_arm_of_a_benchmark_is_a_copy(assay, plan, tmp_path):
    script = tmp_path / "bin" / "bench"
    script.parent.mkdir()
    (tmp_path / "rate").write_text("Decode: 1 ms (100 tok/s)")
    script.write_text('#!/bin/sh\necho "$0" >>ran\ncat "${0%/*}/../rate"\n')
    script.chmod(0o755)
    run = assay("run", plan("[arms.a]\nbenchmark = 'bin/bench'\n[[items]]\nbase = 'a'\narm = 'a'"))
    assert run.row("speed.decode")["data"]["medians"] == {"base": 100, "new": 100, "null": 100}
    ran = (tmp_path / "ran").read_text().split()
    assert 3 * ran.count(str(script)) == 2 * len(ran)


def test_no_secret_is_stored(assay, plan):
    run = assay("run", plan("setup = 'env HF_TOKEN=hunter22 printenv HF_TOKEN'\n[[items]]\nrun = 'true'"))
    assert run.code == 0
    assert not [path for path in run.folder.rglob("*") if path.is_file() and b"hunter22" in path.read_bytes()]


INTERRUPTED = """
setup = "sh -c 'echo set-up >>trace'"
cleanup = "sh -c 'echo clean-up >>trace'"
[[items]]
run = "sh -c 'echo first >>trace'"
[[items]]
setup = "touch patched"
cleanup = ["rm patched", "sh -c 'echo unpatched >>trace'"]
steps = [
  { run = "sh -c 'echo second >>trace'" },
  { run = '''sh -c "test -e patched && if test -e go; then exit; fi
      trap 'sleep 0.3; echo ended >>trace; exit 1' TERM; touch waiting; sleep 600 & wait"''' },
]
"""


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_plan_killed_half_way_has_cleaned_up_and_resumes(assay, plan, tmp_path, ending):
    def trace():
        return (tmp_path / "trace").read_text().split()

    process = assay.start("run", plan(INTERRUPTED), "--out", "run")
    wait_until((tmp_path / "waiting").exists)
    process.send_signal(ending)
    process.communicate()
    if ending == signal.SIGKILL:
        wait_until(lambda: "clean-up" in trace())
    assert trace() == ["set-up", "first", "second", "ended", "unpatched", "clean-up"]
    assert not (tmp_path / "patched").exists()
    assert statuses(assay("report", "run")) == {"item 1": "pass", "item 2": "unresolved"}

    (tmp_path / "go").touch()
    assert assay("resume", "run").code == 0
    assert trace()[6:] == ["set-up", "second", "unpatched", "clean-up"]


def test_a_failed_set_up_stops_the_plan_and_is_tried_again(assay, plan, tmp_path):
    file = plan("setup = 'cat source'\ncleanup = 'touch cleaned'\n[[items]]\nrun = 'touch ran'")
    run = assay("run", file, "--out", "run")
    assert (run.code, run.json["summary"]) == (3, "the set-up failed: cat source")
    assert (tmp_path / "cleaned").exists()
    assert not (tmp_path / "ran").exists()
    (tmp_path / "source").touch()
    assert assay("resume", "run").code == 0
