"""Measure what `assay capture` adds to the first token, and how reading a request log grows with its size."""

import http.client
import json
import os
import re
import shlex
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from accuracy import ASSAY
from fixtures import arms, engines, traffic

ROUNDS = 1000
REQUEST_BYTES = 50_000


def first_token(port: int, body: str) -> float:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    start = time.perf_counter()
    connection.request("POST", "/v1/chat/completions", body)
    response = connection.getresponse()
    response.readline()
    seconds = time.perf_counter() - start
    response.read()
    connection.close()
    return seconds


def measure_capture(folder: Path) -> None:
    body = json.dumps(traffic.chat(3) | {"stream": True, "max_tokens": 1, "temperature": 0})
    with engines.serving([*shlex.split(arms.tiny("-np 1 -t 1")), "--port", "{port}"]) as url:
        command = [str(ASSAY), "capture", url, "--out", str(folder / "captured.jsonl")]
        with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as proxy:
            assert proxy.stderr
            ports = [int(re.findall(r"127.0.0.1:(\d+)", text)[0]) for text in (url, proxy.stderr.readline())]
            times: list[list[float]] = [[], []]
            for turn in range(2 * ROUNDS):
                side = (turn + turn // 2) % 2
                times[side].append(first_token(ports[side], body))
            proxy.send_signal(signal.SIGINT)
    direct, captured = (1000 * statistics.median(sample) for sample in times)
    print(f"First token: {direct:.2f} ms direct, {captured:.2f} ms captured, {captured - direct:+.2f} ms.")


def measure_reading(folder: Path, requests: int) -> None:
    log = folder / "large.jsonl"
    with log.open("w") as file:
        for number in range(requests):
            words = (f'Request {number} says a "word".\n' * 2000)[: REQUEST_BYTES - 5300]
            extra = {"role": "user", "content": words}
            body = json.loads(json.dumps(traffic.chat(2)))
            file.write(json.dumps(body | {"messages": [*body["messages"], extra]}) + "\n")
    command = [str(ASSAY), "check", "llama-server", "--requests", str(log), "--print-plan"]
    start = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    print(
        f"{requests} requests, {log.stat().st_size / 1e6:.0f} MB: {time.monotonic() - start:.1f} s, "
        f"{usage.ru_maxrss / 1024:.0f} MiB."
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for requests in (2_500, 5_000, 10_000):
            measure_reading(Path(folder), requests)
        measure_capture(Path(folder))


if __name__ == "__main__":
    main()
