"""The proxy that keeps a client's requests."""

import http.client
import json
import re
import shlex
import signal
import socket
import stat
import subprocess
import time
from contextlib import contextmanager

import openai
from conftest import ASSAY
from fixtures import arms, engines, traffic


@contextmanager
def capturing(url, path):
    command = [ASSAY, "capture", url, "--out", path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, int(re.search(r"127.0.0.1:(\d+)", process.stderr.readline())[1])
        finally:
            process.send_signal(signal.SIGINT)


def wait_until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def receive(connection, size):
    received = b""
    while len(received) < size and (more := connection.recv(size - len(received))):
        received += more
    return received


def test_bytes_pass_at_once_and_unchanged_and_a_kill_loses_no_earlier_request(assay, tmp_path):
    log = tmp_path / "log.jsonl"
    body = json.dumps(traffic.chat(1) | {"api_key": "sk-in-the-body"}, indent=1).encode()
    head = b"POST /v1/chat/completions?key=sk-in-the-url HTTP/1.1\r\nauthorization: Bearer sk-in-a-header\r\n"
    request = head + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    first = b"HTTP/1.1 200 OK\r\nX-odd:  \xff\r\n\r\ndata: \x00\xc3"
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        with (
            capturing(url, log) as (process, port),
            socket.create_connection(("127.0.0.1", port), 10) as client,
        ):
            client.sendall(request)
            with server.accept()[0] as engine:
                assert receive(engine, len(request)) == request
                engine.sendall(first)
                assert receive(client, len(first)) == first
                wait_until(log.read_text)
                process.kill()

        assert json.loads(log.read_text())["body"] == traffic.chat(1)
        assert "sk-in" not in log.read_text()
        assert stat.S_IMODE(log.stat().st_mode) == 0o600

        whole = log.read_text()
        log.write_text(whole + whole[:50])
        with capturing(url, log):
            assert log.read_text() == whole

    (tmp_path / "other.jsonl").write_text(traffic.log())
    assert assay("capture", url, "--out", "other.jsonl").code == 2
    assert (tmp_path / "other.jsonl").read_text() == traffic.log()


def test_a_cancel_reaches_the_engine_and_the_log_loads_unedited(assay, tmp_path):
    def is_busy():
        connection = http.client.HTTPConnection(url.removeprefix("http://"))
        connection.request("GET", "/slots")
        return any(slot["is_processing"] for slot in json.load(connection.getresponse()))

    command = [*shlex.split(arms.tiny("-np 1 --context-shift")), "--port", "{port}"]
    with engines.serving(command) as url:
        with capturing(url, tmp_path / "log.jsonl") as (_, port):
            client = openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="unused")
            endless = {"max_tokens": 10**6, "extra_body": {"ignore_eos": True}}
            chat = [{"role": "user", "content": "Tell a story."}]
            with client.chat.completions.create(model="m", messages=chat, stream=True, **endless) as stream:
                next(iter(stream))
                assert is_busy()
            wait_until(lambda: not is_busy())
            client.models.list()
            client.responses.create(model="m", input="Hello", max_output_tokens=2)
        run = assay("check", url, "--requests", "log.jsonl", "--only", "traffic.prompts")
    assert run.row("traffic.prompts")["summary"] == "2 of 2 requests are taken"
