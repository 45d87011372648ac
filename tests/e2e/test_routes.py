"""Seeing into a server that assay did not launch: on this machine, behind a prefix, or in a container."""

import json
import os
import shutil
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager

import pytest
from fixtures import arms, models
from fixtures.engines import serving

FILE = ["--profiles", "profiles.toml", "--platform", "lab"]
SLOTS = "[[probes]]\nname = 'slots'\nlog = 'server'\npattern = 'n_slots = (\\d+)'\n"


def served(arm, log="/dev/null"):
    return serving(
        ["sh", "-c", f"OLLAMA_HOST=127.0.0.1:{{port}} LLAMA_ARG_PORT={{port}} exec env {arm} >>{log} 2>&1"]
    )


def forwarded(url):
    return serving([sys.executable, str(arms.HERE / "forwarder.py"), "{port}", url.split(":")[-1]])


def tool(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def identity(run):
    return run.json["arms"][0]["identity"]


@pytest.mark.full
def test_every_route_reads_the_same_identity(assay, tmp_path):
    (tmp_path / "profiles.toml").write_text(SLOTS)
    assert assay("profile", "measure", arms.tiny("-np 2"), *FILE).code == 0
    log = tmp_path / "server.log"
    with served(arms.tiny("-np 3"), log):
        pass
    with served(arms.tiny("-np 2"), log) as url, forwarded(url) as outside:
        native = assay("preflight", url, *FILE)
        assert (native.code, identity(native)["route"]) == (0, "native")

        ssh = tool(tmp_path, "ssh", 'shift; exec sh -c "$*"')
        prefix = assay("preflight", url, *FILE, "--via", "ssh studio", **ssh)
        assert (prefix.code, identity(prefix)["route"]) == (0, "prefix")

        remote = assay("preflight", outside, *FILE)
        assert (remote.code, identity(remote)["route"]) == (3, "remote")
        assert {row["status"] for row in remote.rows("identity.pin")} == {"skip"}
        assert "sha256" not in remote.json["arms"][0]["weights"]

        ports = f"0.0.0.0:{outside.split(':')[-1]}->{url.split(':')[-1]}/tcp"
        listing = f"printf 'web\\tllm:1\\t{ports}\\n'"
        docker = f'case $1 in ps) {listing};; exec) shift 3; exec "$@";; logs) cat {log};; esac'
        container = assay("preflight", outside, *FILE, **tool(tmp_path, "docker", docker))
        assert (container.code, identity(container)["route"], identity(container)["image"]) == (
            0,
            "container",
            "llm:1",
        )

        shutil.copy(log, tmp_path / "old.log")
        stale = assay("preflight", url, *FILE, "--log", "old.log")
        assert (stale.code, stale.row("identity.pin", case="slots")["reason"]) == (3, "unverified")


def test_weights_that_were_replaced_under_a_running_server_do_not_answer_for_it(assay, tmp_path):
    model = tmp_path / "model.gguf"
    shutil.copy(models.gguf("tiny"), model)
    assert assay("profile", "measure", arms.llama("-c 2048", model), *FILE).code == 0
    with served(arms.llama("-c 2048", model)) as url:
        model.unlink()
        shutil.copy(models.gguf("tiny"), model)
        run = assay("preflight", url, *FILE)
    assert (run.code, run.row("identity.model", case="digest")["reason"]) == (3, "unverified")


@contextmanager
def another_client(url, model):
    done = threading.Event()
    body = json.dumps({"model": model, "prompt": "Once upon a time", "max_tokens": 12}).encode()

    def send():
        while not done.is_set():
            request = urllib.request.Request(
                f"{url}/v1/completions", body, {"Content-Type": "application/json"}
            )
            urllib.request.urlopen(request, timeout=60).read()
            time.sleep(0.3)

    thread = threading.Thread(target=send)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize(
    ("arm", "model", "direct"),
    [
        (arms.tiny, "m", False),
        pytest.param(lambda: arms.ollama("tiny"), "m", False, marks=pytest.mark.full),
        pytest.param(
            lambda: f"{arms.mlx(models.tiny_folder())} --port {{port}}",
            "default_model",
            True,
            marks=pytest.mark.full,
        ),
    ],
    ids=["llama-server", "ollama", "mlx-lm"],
)
def test_a_second_client_voids_the_measurement(assay, arm, model, direct):
    """Only mlx-lm needs its process to be seen; the others say over HTTP what they are working on."""
    with served(arm()) as own, forwarded(own) as outside:
        url = own if direct else outside
        assert assay("profile", "measure", url, *FILE).row("identity.exclusive")["status"] == "pass"
        with another_client(url, model):
            run = assay("preflight", url, *FILE)
    assert (run.code, run.row("identity.exclusive")["reason"]) == (3, "contended")


@pytest.mark.full
def test_compare_says_when_nothing_differs(assay):
    assert assay.quick_parity(arms.tiny(), arms.tiny()).json["notes"][0].startswith("Nothing differs")
    notes = assay.quick_parity(arms.tiny(), f"A=1 {arms.tiny('-ub 256')}").json["notes"]
    assert notes[0] == "The arms differ in: flags, variables."
