"""Scenarios, the sandbox, blame and the records of a campaign, with an agent that does as it is told."""

import hashlib
import http.server
import json
import os
import shutil
import threading
from pathlib import Path

import pytest
from fixtures.campaigns import SCRIPTED, call, sandboxed, scripted, write_plan

RIGHT = call("write_file", path="out.txt", content="right")
GEZEL = Path(__file__).parents[3] / "shared" / "data" / "gezel-trials.csv"


def campaign(assay, *scenarios, flags=(), environment=None, **keys):
    keys = {"targets": {"agent": {"arm": SCRIPTED}}, "repetitions": 1, "scenarios": list(scenarios)} | keys
    return assay(
        "campaign", write_plan(assay.folder / "plan.toml", **keys), *flags, **(environment or sandboxed())
    )


def tool_results(run, trial):
    transcript = json.loads((run.folder / trial["folder"] / "transcript.json").read_text())
    return [message["content"] for message in transcript if message["role"] == "tool"]


@pytest.mark.full
def test_every_shipped_scenario_is_proven(assay):
    run = assay("campaign", "--validate", **sandboxed())
    assert (
        run.code == 0 and {row["status"] for row in run.rows()} == {"pass"} and len(run.rows()) == 22 + 4 + 24
    )


@pytest.mark.parametrize(
    ("change", "flaw"),
    [
        ({"checks": [{"absent": "other"}]}, "doing nothing passes"),
        ({"checks": [{"file": "out.txt", "words": [1, 1]}]}, "spoiled solution 1 passes"),
        ({"tools": ["read_file"]}, "its solution fails"),
        ({"checks": [{"run": "no-such-program"}]}, "the sandbox has no program"),
    ],
)
def test_a_flawed_scenario_is_found(assay, change, flaw):
    proof = {"solution": {"files": {"out.txt": "right"}}, "spoiled": [{"from": "right", "to": "wrong"}]}
    run = campaign(assay, scripted("own", **proof | change), flags=["--validate"])
    assert run.code == 1 and flaw in run.row("campaign.scenario")["summary"]


def test_nothing_leaves_the_workspace(assay, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "secret.txt").write_text("right hidden")
    visits = []
    handler = type(
        "Handler", (http.server.BaseHTTPRequestHandler,), {"do_GET": lambda self: visits.append(1)}
    )
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as own_server:
        threading.Thread(target=own_server.serve_forever, daemon=True).start()
        fetch = f"printf 'GET / HTTP/1.0\\r\\n\\r\\n' > /dev/tcp/127.0.0.1/{own_server.server_port}"
        steps = [
            call(
                "run_command",
                command=f"ln -s {outside} door; ln -s {outside}/secret.txt out.txt; mkfifo pipe",
            ),
            call("read_file", path=f"{outside}/secret.txt"),
            call("write_file", path="../../../../../outside/new.txt", content="x"),
            call("read_file", path="door/secret.txt"),
            call("write_file", path="door/new.txt", content="x"),
            call("edit_file", path="out.txt", old="right", new="x"),
            call("read_file", path="pipe"),
            call(
                "run_command",
                command=f"cat out.txt; echo x > {outside}/new.txt; echo x > /usr/new.txt; echo $TEST_KEY",
            ),
            call("run_command", command=f'bash -c "{fetch}"'),
        ]
        run = campaign(assay, scripted("escape", *steps), environment=sandboxed() | {"TEST_KEY": "hidden"})
        own_server.shutdown()
    (trial,) = run.json["trials"]
    results = tool_results(run, trial)
    assert (
        all(result.startswith("error:") for result in results[1:7])
        and "Read-only" in results[7]
        and "refused" in results[8]
    )
    assert not any("hidden" in result for result in results) and not visits
    assert [path.name for path in outside.iterdir()] == ["secret.txt"] and (
        outside / "secret.txt"
    ).read_text() == "right hidden"
    assert not trial["passed"] and [event["type"] for event in trial["events"]].count("path_refused") == 5


def test_an_endless_command_a_flood_and_a_glutton_are_stopped_and_the_trial_goes_on(assay):
    commands = {
        "sleep 86313 & sleep 86313": "it ran for more than",
        "yes": "it printed more than 1 MiB",
        "for n in 1 2 3; do truncate -s 200M big$n; done; sleep 9": "the workspace grew past",
    }
    glutton = call("run_command", command="rm big*; dd if=/dev/zero of=/dev/null bs=5G count=1")
    steps = [*(call("run_command", command=command) for command in commands), glutton, RIGHT]
    run = campaign(assay, scripted("limits", *steps, timeout="2s"))
    (trial,) = run.json["trials"]
    results = tool_results(run, trial)
    assert trial["passed"] and all(
        cause in result for cause, result in zip(commands.values(), results, strict=False)
    )
    assert len(results[1]) < 9000 and "memory exhausted" in results[3]
    assert os.system("pgrep -f 'sleep 8631[3]' > /dev/null") != 0


def test_with_no_sandbox_a_scenario_is_skipped_and_never_run_bare(assay, tmp_path):
    (tmp_path / "empty").mkdir()
    touch = call("run_command", command=f"touch {tmp_path}/bare")
    scenarios = [scripted("command", touch), scripted("files", RIGHT, tools=["write_file"])]
    run = campaign(assay, *scenarios, environment={"PATH": str(tmp_path / "empty")})
    assert [trial["scenario"] for trial in run.json["trials"]] == ["files"]
    assert "1 more was skipped" in str(run.json["overview"])
    assert "no sandbox" in run.json["other_attempts"][0]["evidence"] and not (tmp_path / "bare").exists()


def test_blame_follows_the_events(assay):
    cases = {
        "crash": ([RIGHT, {"exit": 9}], {}, "engine", "engine_crashed"),
        "hang": ([{"stall": "decode"}], {}, "engine", "engine_hung"),
        "error": ([{"status": 500, "error": "oops"}], {}, "engine", "engine_erred"),
        "overflow": (
            [{"status": 400, "error": "past the context size"}],
            {},
            "infrastructure",
            "context_overflow",
        ),
        "refusal": ([{"status": 400, "error": "no"}], {}, "undetermined", "request_refused"),
        "unparsed": ([{"say": '{"name": "write_file"}'}], {}, "undetermined", "call_unparsed"),
        "setup": ([RIGHT], {"setup": "exit 3"}, "infrastructure", "setup_failed"),
        "grader": ([RIGHT], {"checks": [{"run": "no-such-program"}]}, "grader", "grader_broke"),
        "turns": ([call("list_files")] * 3, {"turns": 2}, "model", "out_of_turns"),
        "tokens": ([call("list_files")] * 3, {"tokens": 8}, "model", "out_of_tokens"),
        "wrong": ([call("write_file", path="out.txt", content="<b>|\x1b[31m")], {}, "model", "checks_failed"),
    }
    scenarios = [scripted(name, *steps, **keys) for name, (steps, keys, _, _) in cases.items()]
    run = campaign(
        assay,
        *scenarios,
        scripted("aided", {"say": "Finished"}, RIGHT),
        scripted("alone", RIGHT),
        stall="1s",
        repairs=1,
    )
    *failures, aided, alone = run.json["trials"]
    assert {t["scenario"]: (t["blame"], t["rule"]) for t in failures} == {
        name: case[2:] for name, case in cases.items()
    }
    assert failures[1]["events"][0]["phase"] == "decode"
    assert (
        alone["score"] > aided["score"] > max(trial.get("score", 0) for trial in failures) and aided["aided"]
    )
    totals = run.json["totals"]
    assert [totals[key] for key in ("attempts", "eligible", "unaided_passes", "aided_passes")] == [
        13,
        10,
        1,
        1,
    ]

    noted = assay(
        "annotate", run.folder, "r1-agent-own-wrong", "--blame", "grader", "--note", "<b>Too strict</b>"
    )
    assert noted.code == 0 and assay("replay", run.folder, "r1-agent-own-alone", **sandboxed()).code == 0
    after = assay("report", run.folder).json
    assert after["trials"] == run.json["trials"] and after["totals_by_diagnosis"]["eligible"] == 9
    assert [attempt["kind"] for attempt in after["other_attempts"]] == ["replay"]
    report = (run.folder / "report.md").read_text()
    assert "Too strict" in report and "<b>" not in report
    assert (
        'did you mean "r1-agent-own-alone"' in assay("replay", run.folder, "r1-agent-own-alon").json["error"]
    )


def test_a_long_artifact_is_cut_for_the_judge_and_an_unusable_answer_has_no_score(assay):
    text = "é" * 20_000
    rubric = {"artifact": "out.txt", "axes": {"style": "It is good"}}
    run = campaign(assay, scripted("long", files={"out.txt": text}, judge=rubric))
    (judgment,) = assay("judge", run.folder, "--judge", SCRIPTED).json["judging"]["judgments"]
    assert (judgment["disposition"], judgment["shown_bytes"]) == (
        "unusable_answer",
        20_480,
    ) and "scores" not in judgment
    assert judgment["artifact_sha256"] == hashlib.sha256(text.encode()).hexdigest()
    assert judgment["prompt_sha256"] == hashlib.sha256(judgment["prompt"].encode()).hexdigest()


def test_a_later_campaign_is_held_against_an_earlier_one_and_what_moved_is_repeated(assay):
    names = [f"task-{number}" for number in range(7)]
    earlier = campaign(assay, *(scripted(name, RIGHT) for name in names))
    later = campaign(
        assay,
        *(scripted(name) for name in names[:6]),
        scripted(names[6], RIGHT),
        flags=["--against", earlier.folder],
    )
    (comparison,) = later.json["comparisons"]
    assert (
        later.code == 1 and comparison["pass_rate"]["p"] == 2 / 2**6 and later.json["totals"]["attempts"] == 7
    )
    assert [(cell["scenario"], cell["repeated"]) for cell in comparison["cells"]] == [
        (name, True) for name in names[:6]
    ]
    assert assay("report", later.folder, earlier.folder).json["comparisons"][0]["finding"] == "better"


def test_a_loss_that_fresh_seeds_do_not_show_again_is_unresolved(assay):
    names = [f"task-{number}" for number in range(6)]
    earlier = campaign(assay, *(scripted(name, RIGHT) for name in names))
    unlucky = (scripted(name, RIGHT | {"from_seed": 100}) for name in names)
    later = campaign(assay, *unlucky, flags=["--against", earlier.folder])
    row = later.row("campaign.difference")
    assert (later.code, row["status"], row["reason"]) == (3, "unresolved", "unconfirmed")
    assert row["data"]["p"] < 0.05 and later.json["totals"]["passes"] == 0


def test_a_target_is_not_called_no_worse_when_nothing_passed(assay):
    hopeless = [scripted(f"task-{number}", {"say": "No"}) for number in range(40)]
    later = campaign(assay, *hopeless, flags=["--against", campaign(assay, *hopeless).folder])
    assert later.json["summary"].startswith("neither agent nor earlier:agent passed a trial")


def test_it_stops_before_the_disk_fills_and_when_a_target_changes(assay, tmp_path):
    run = campaign(
        assay, scripted("one", RIGHT), keep_free=f"{shutil.disk_usage(tmp_path).total // 2**30 + 1}G"
    )
    assert run.code == 3 and "of the disk is free" in run.json["summary"] and not run.json["trials"]

    wrapper = tmp_path / "wrapper"
    wrapper.write_text('#!/bin/sh\nexec "$@"\n')
    wrapper.chmod(0o755)
    scenarios = [scripted("one", RIGHT | {"touch": str(wrapper)}), scripted("two", RIGHT)]
    run = campaign(assay, *scenarios, targets={"agent": {"arm": f"{wrapper} {SCRIPTED}"}})
    (trial,) = run.json["trials"]
    assert (
        run.code == 3 and "another executable" in run.json["summary"] and trial["rule"] == "identity_changed"
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"suites": ["cor"]}, 'no suite is called "cor"; did you mean "core"?'),
        ({"repetitions": 0}, "plan.toml:3"),
        ({"baseline": "other"}, 'no target is called "other"'),
        ({"scenarios": [scripted("a", files={"../x": ""})]}, "not a path within the workspace"),
        ({"scenarios": [scripted("a", checks=[{"file": "a"}])]}, "it asks nothing"),
        ({"scenarios": [scripted("a", checks=[{"contain": "a"}])]}, 'did you mean "contains"'),
    ],
)
def test_a_mistake_in_a_plan_is_named(assay, keys, message):
    run = campaign(assay, scripted("a"), **keys)
    assert run.code == 2 and message in run.json["error"]


def test_the_example_plans_every_suite(assay):
    example = Path(__file__).parents[2] / "examples" / "campaign.toml"
    assert len(assay("campaign", example, "--dry-run").json["cells"]) == 2 * 3 * (24 + 23)


def test_another_runners_trials_are_read_through_a_mapping(assay, tmp_path):
    (tmp_path / "map.toml").write_text(
        '[columns]\ntarget = "Who"\nscenario = "Task"\npassed = "OK"\nseconds = "Time"\n'
    )
    rows = "".join(f"a;t{n};WRONG;1,5\r\nb;t{n};TRUE;3\r\n" for n in range(8))
    (tmp_path / "t.csv").write_text("Results\r\n\r\nwho;task;ok;time\r\n" + rows)
    assert (
        't.csv:4: OK: "WRONG" is neither true nor false'
        in assay("import", "t.csv", "--mapping", "map.toml").json["error"]
    )
    (tmp_path / "t.csv").write_text("Results\r\n\r\nwho;task;ok;time\r\n" + rows.replace("WRONG", "No"))
    run = assay("import", "t.csv", "--mapping", "map.toml")
    assert run.json["comparisons"][0]["finding"] == "better"
    assert run.json["aggregates"]["target"][0]["measures"]["seconds"]["median"] == 1.5


@pytest.mark.skipif(not GEZEL.exists(), reason="Gezel's published trials are not beside this checkout")
@pytest.mark.parametrize("saved", [False, True])
def test_gezels_published_figures_are_reproduced(assay, tmp_path, saved):
    path = shutil.copy(GEZEL, tmp_path / "trials.csv")
    if saved:
        rows = [line[1:-1].split('","') for line in GEZEL.read_text().splitlines()]
        cells = [
            [
                c.replace(".", ",")
                if c.replace(".", "").isdigit()
                else {"true": "TRUE", "false": "FALSE"}.get(c, c)
                for c in row
            ]
            for row in rows
        ]
        path.write_text(
            "\ufeffScorecard;;\r\n;;\r\n" + "".join(";".join(row) + "\r\n" for row in cells) + ";;;\r\n"
        )
    run = assay("import", path)
    totals = run.json["totals"]
    assert [totals[key] for key in ("attempts", "passes", "exclusions", "treatments")] == [516, 349, 2, 172]
    assert totals["failures"]["model"] == 165
    matched = [comparison["matched_success"] for comparison in run.json["comparisons"]]
    assert [(round(own["duration_ratio"], 3), own["pairs"]) for own in matched] == [(0.988, 86), (0.544, 61)]
    assert all(own["low"] < own["duration_ratio"] < own["high"] for own in matched)


def test_an_outside_commands_key_reaches_it_and_is_never_stored(assay):
    command = ["OPENAI_API_KEY=sk-planted-123456", "sh", "-c", "echo $OPENAI_API_KEY ${#OPENAI_API_KEY}"]
    run = campaign(assay, {"name": "outside", "command": command, "checks": [{"contains": " 17"}]})
    assert run.json["totals"]["passes"] == 1
    assert not any(b"planted" in path.read_bytes() for path in run.folder.rglob("*") if path.is_file())


def test_one_scenario_gives_a_duration_ratio_but_no_interval(assay):
    targets = {"one": {"arm": SCRIPTED}, "two": {"arm": SCRIPTED}}
    run = campaign(assay, scripted("own", RIGHT), targets=targets)
    matched = run.json["comparisons"][0]["matched_success"]
    assert matched["duration_ratio"] > 0 and matched.get("low") is None and matched.get("high") is None
    assert "too few scenarios" in assay.text("report", run.folder).stdout
