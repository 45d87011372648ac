"""`assay bench`, `import` and `host`. Timings are held only to what a busy machine cannot upset."""

import fcntl
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ASSAY
from fixtures import arms, engines, models
from fixtures.engines import serving

SMALL = ["--prompt-tokens", "64", "--tokens", "8", "--wait-idle", "0"]
ROUNDS = Path(__file__).parents[3] / "shared" / "data" / "mlxcel-rounds.csv"
COLUMNS = [f"--column={text}" for text in ("decode=decode_tok_s", "prefill=prefill_tok_s", "model=model")]


def figures(run, case, arm="main"):
    return run.row("speed.decode", case=case)["data"]["figures"][arm]


def test_every_shape_of_load_on_a_real_engine(assay):
    shapes = ["--context-depth", "0,200", "--concurrency", "1,3", "--rate", "20", "--requests", "4"]
    run = assay("bench", arms.tiny(), *SMALL, *shapes, "--rounds", "1")
    assert run.code == 0
    assert len(run.rows("speed.decode", status="pass")) == 6
    assert {row["case"] for row in run.rows("speed.prefill")} == {"64 tokens", "64 tokens at depth 200"}
    assert len(run.rows("speed.throughput", status="pass")) == 2
    deep = figures(run, "64 tokens at depth 200")
    assert (deep["mixed_requests"], deep["tokens"]) == (0, 4 * 8)
    assert deep["prompt_tokens"] > 250
    assert deep["ttft_ms"]["p50"] > 0
    assert deep["ttft_ms"]["p99"] is None
    assert deep["telemetry"]["engine_memory_bytes"]["peak"] > models.gguf("tiny").stat().st_size


def test_cold_prefill_is_not_passed_off_as_cached(assay):
    run = assay("bench", arms.tiny("--no-cache-prompt"), *SMALL, "--context-depth", "200", "--rounds", "1")
    assert run.row("speed.prefill")["reason"] == "mixed"


@pytest.mark.parametrize(
    "arm",
    [
        lambda: arms.ollama("tiny"),
        pytest.param(lambda: arms.mlx(models.tiny_folder()), marks=pytest.mark.full),
    ],
)
def test_the_other_dialects_are_timed(assay, arm):
    run = assay(
        "bench",
        arm(),
        "--prompt-tokens",
        "16",
        "--tokens",
        "4",
        "--requests",
        "1",
        "--rounds",
        "1",
        "--wait-idle",
        "0",
    )
    assert {row["status"] for row in run.rows("speed")} == {"pass"}
    assert figures(run, "16 tokens")["prompt_tokens"] >= 14


def test_each_arm_is_held_against_the_first(assay):
    fast, slow = arms.stand_in("--rate 400"), arms.stand_in("--rate 40")
    run = assay(
        "bench", fast, fast, slow, *SMALL, "--only", "speed.decode", "--requests", "1", "--rounds", "4"
    )
    assert run.code == 1
    assert run.row("speed.decode", arm="new2")["reason"] == "slower"
    assert run.row("speed.decode", arm="new")["against"] == "base"


def test_latency_counts_from_when_a_request_was_due(assay):
    """Eight requests come almost at once to a server that takes one at a time, each for 0.1 s."""
    serial = arms.stand_in("--rate 80 --one-at-a-time")
    run = assay("bench", serial, *SMALL, "--rate", "1000", "--requests", "8", "--rounds", "1")
    assert figures(run, "64 tokens, 1000 a second")["ttft_ms"]["p50"] > 300


@pytest.mark.skipif(sys.platform != "linux", reason="the paced server is built on Linux")
@pytest.mark.full
def test_a_run_in_which_assay_is_the_bottleneck_is_void(assay):
    with serving([str(Path(ASSAY).with_name("paced_server")), "{port}", "0", "0"]) as url:
        run = assay(
            "bench",
            url,
            "--prompt-tokens",
            "8",
            "--wait-idle",
            "0",
            "--rate",
            "10000",
            "--requests",
            "400",
            "--tokens",
            "20000",
            "--rounds",
            "1",
        )
    assert (run.code, run.row("speed.ttft")["reason"]) == (3, "client_bound")


def test_a_load_goes_over_tls_only_to_a_trusted_server(assay, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    engines.run(*request.split(), "-keyout", key, "-out", certificate)
    port = engines.free_port()
    flags = f"--port {port} --ssl-key-file {key} --ssl-cert-file {certificate}"
    with subprocess.Popen(shlex.split(arms.tiny(flags)), stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("listening" in line for line in server.stderr)
            words = ["bench", f"https://localhost:{port}", *SMALL, "--rounds", "1"]
            assert assay(*words, SSL_CERT_FILE=str(certificate)).code == 0
            assert assay(*words).code == 3
        finally:
            server.kill()


@pytest.mark.full
def test_llama_bench_is_an_arm_with_a_control_model_and_a_recorded_speed(assay, tmp_path):
    (tmp_path / "then.csv").write_text("Model;decode_tok_s\ntiny;100,5\ntiny-q4_0;200\n")
    arm = f"{engines.llama_program('llama-bench')} -m {{model}} -p 16 -n 4 -r 1"
    named = ["--model", models.gguf("tiny"), "--control-model", models.gguf("tiny-q4_0")]
    words = [
        "bench",
        arm,
        f"{arm} -o json",
        *named,
        "--recorded",
        "then.csv",
        "--rounds",
        "2",
        "--wait-idle",
        "0",
    ]
    run = assay(*words)
    assert [row["data"]["recorded"]["value"] for row in run.rows("speed.decode")] == [100.5, 200]
    assert [row["data"]["new"] > 0 for row in run.rows("speed.prefill")] == [True, True]


@pytest.fixture
def printing_bench(tmp_path):
    """Prints the rate that it is given. A timed null arm now and then voids a row, and its words with it."""
    program = tmp_path / "bench"
    program.write_text('#!/bin/sh\necho "Decode: 1 ms ($1 tok/s)"\n')
    program.chmod(0o755)
    (tmp_path / "then.csv").write_text("model,decode_tok_s\nmeant,400\ncontrol,\n")
    return program


def test_a_recorded_speed_is_not_judged_and_a_control_s_gain_is_not_announced(assay, printing_bench):
    both = [f"{printing_bench} {rate} {{model}}" for rate in (100, 200)]
    named = ["--model", "meant", "--control-model", "control", "--recorded", "then.csv"]
    run = assay("bench", *both, *named, "--rounds", "2", "--wait-idle", "0")
    meant, control = run.rows("speed.decode")
    assert (run.code, meant["reason"], control["reason"]) == (0, "faster", "control_moved")
    assert meant["summary"].endswith("0.50 times the 400 in then.csv (not interleaved)")
    assert "then.csv has no figure for it" in control["summary"]


@pytest.mark.parametrize(
    ("words", "flags"),
    [
        ("-m models/meant.gguf", []),
        ("-m models/{model}.gguf", ["--model", "meant"]),
        ("serve {model}", ["--model", "meant"]),
        ("--model-path={model}", ["--model", "main=models/meant"]),
        ("", ["--recorded-column", "row=meant"]),
    ],
)
def test_the_recorded_row_is_found_however_the_arm_takes_its_model(assay, printing_bench, words, flags):
    arm = f"{printing_bench} 100 {words}"
    run = assay("bench", arm, *flags, "--recorded", "then.csv", "--rounds", "1", "--wait-idle", "0")
    assert run.row("speed.decode")["data"]["recorded"]["ratio"] == pytest.approx(0.25)


def test_a_recorded_speed_needs_a_model_s_name(assay, printing_bench):
    assert "arm main names no model" in assay("bench", printing_bench, "--recorded", "then.csv").json["error"]


def test_a_printed_bench_runs_as_a_plan(assay, tmp_path):
    words = ["bench", arms.stand_in(), *SMALL, "--concurrency", "2", "--rounds", "1", "--print-plan"]
    (tmp_path / "plan.toml").write_text(assay.text(*words).stdout)
    assert assay("run", "plan.toml").row("speed.throughput")["case"] == "64 tokens, 2 at once"


@pytest.mark.full
def test_a_long_round_says_how_far_it_has_got(assay):
    load = ["--prompt-tokens", "32", "--tokens", "64", "--requests", "1", "--wait-idle", "0"]
    progress = assay.text("bench", arms.stand_in("--rate 4"), *load, "--rounds", "1").stderr
    assert "; part 3 of 4\n" in progress
    assert "; part 1 of 4" not in progress


def test_two_runs_do_not_time_at_once(assay):
    assert assay("bench", arms.stand_in(), *SMALL, "--rounds", "1").code == 0
    with open("/tmp/assay-timing.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        waited = assay.text("bench", arms.stand_in(), *SMALL, "--rounds", "1", "--budget", "3s")
    assert waited.returncode == 3
    assert "waiting for another assay" in waited.stderr


def test_rounds_that_other_work_disturbed_are_marked(assay):
    hogs = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"])
        for _ in range(assay("host").json["host"]["cores"])
    ]
    try:
        assert assay("host").json["idle"] is False
        run = assay("bench", arms.stand_in("--rate 40"), *SMALL, "--rounds", "1")
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert run.row("speed.decode")["data"]["disturbed_rounds"] == 1
    assert "disturbed 1" in " ".join(run.json["notes"])


def test_imported_rounds_are_judged_however_they_were_saved(assay, tmp_path):
    speeds = {"base": [100, 101, 99, 100], "null": [101, 99, 100, 100], "new": [80, 81, 79, 80.5]}
    rows = [["m", n, arm, value] for arm, values in speeds.items() for n, value in enumerate(values)]
    clean = "model,round,arm,decode\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    saved = "\ufeffRounds\r\n\r\n" + clean.upper().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    results = []
    for text in (clean, saved, clean + "m,0,base,1\n"):
        (tmp_path / "rounds.csv").write_text(text, newline="")
        results.append(assay("import", "rounds.csv", "--column", "decode=decode", "--null", "null"))
    assert [run.code for run in results] == [1, 1, 2]
    assert results[0].row("speed")["data"] == results[1].row("speed")["data"]
    assert round(results[0].row("speed")["data"]["ratio"], 2) == 0.80
    assert "rounds.csv:14: line 2 already has" in results[2].json["error"]


@pytest.mark.skipif(not ROUNDS.exists(), reason="mlxcel's published rounds are not beside the checkout")
def test_mlxcel_s_null_arm_is_not_called_a_change(assay):
    run = assay("import", ROUNDS, *COLUMNS, "--column", "group=prompt_tokens", "--new", "base-null")
    assert len(run.rows("speed")) == 22
    assert not [row for row in run.rows("speed") if row["reason"] in ("faster", "slower")]


@pytest.mark.full
@pytest.mark.parametrize(("slow_launches", "code", "reason"), [(4, 3, "unconfirmed"), (99, 1, "slower")])
def test_a_loss_must_show_again_in_fresh_rounds(assay, slow_launches, code, reason):
    rate = f"$(($(wc -l < launches) <= {slow_launches} ? 40 : 80))"
    script = f'echo >> launches; exec {arms.stand_in()} --rate {rate} --port "$0"'
    flags = ["--requests", "1", "--rounds", "3", "--margin", "30%", "--only", "speed.decode"]
    run = assay("bench", arms.stand_in("--rate 80"), f"sh -c {shlex.quote(script)} {{port}}", *SMALL, *flags)
    row = run.row("speed.decode")
    assert (run.code, row["reason"], row["data"]["confirming_rounds"]) == (code, reason, 3)
