"""The official clients assemble the same turn as assay does, from each stream that assay passes."""

import json
import sqlite3
import subprocess
from collections import Counter

import anthropic
import httpx
import httpx2
import ollama
import openai
import pytest
from fixtures import arms
from openai.lib.streaming.chat import ChatCompletionStreamState


def transport(path, body, module):
    kind = "application/x-ndjson" if path.startswith("/api/") else "text/event-stream"
    return module.MockTransport(
        lambda request: module.Response(200, content=body, headers={"content-type": kind})
    )


def of_chat(client):
    state = ChatCompletionStreamState()
    for chunk in client.chat.completions.create(model="m", messages=[], stream=True):
        state.handle_chunk(chunk)
    message = state.current_completion_snapshot.choices[0].message
    extra = message.model_extra
    calls = [(call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or []]
    return message.content or "", extra.get("reasoning_content") or extra.get("reasoning") or "", calls


def of_responses(client):
    with client.responses.stream(model="m", input="") as stream:
        response = stream.get_final_response()
    thoughts = [item for item in response.output if item.type == "reasoning"]
    reasoning = "".join(part.text for item in thoughts for part in item.content or item.summary)
    calls = [
        (item.name, json.loads(item.arguments)) for item in response.output if item.type == "function_call"
    ]
    return response.output_text, reasoning, calls


def of_messages(client):
    with client.messages.stream(model="m", messages=[], max_tokens=1) as stream:
        blocks = stream.get_final_message().content
    text = "".join(block.text for block in blocks if block.type == "text")
    reasoning = "".join(block.thinking for block in blocks if block.type == "thinking")
    return text, reasoning, [(block.name, block.input) for block in blocks if block.type == "tool_use"]


def of_ollama(client):
    messages = [chunk.message for chunk in client.chat(model="m", stream=True)]
    calls = [
        (call.function.name, dict(call.function.arguments)) for m in messages for call in m.tool_calls or []
    ]
    return "".join(m.content or "" for m in messages), "".join(m.thinking or "" for m in messages), calls


def assembled(path, body):
    if path == "/api/chat":
        return of_ollama(ollama.Client("http://localhost", transport=transport(path, body, httpx)))
    settings = {
        "api_key": "none",
        "base_url": "http://localhost",
        "http_client": httpx2.Client(transport=transport(path, body, httpx2)),
    }
    if path == "/v1/messages":
        return of_messages(anthropic.Anthropic(**settings))
    return (of_responses if path == "/v1/responses" else of_chat)(openai.OpenAI(**settings))


def streams_of(run):
    """Yields the path, the bytes and assay's reading of each chat stream that ended by itself."""
    store = sqlite3.connect(run.folder / "run.sqlite")
    for key, observation in store.execute("SELECT key, observation FROM probes").fetchall():
        sent = [reply for reply in json.loads(observation)["replies"] if "path" in reply]
        query = (
            "SELECT zstd FROM exchanges JOIN bodies ON response = sha256 WHERE probe = ? ORDER BY position"
        )
        for reply, (packed,) in zip(sent, store.execute(query, [key]), strict=True):
            is_chat = reply["path"] in ("/v1/chat/completions", "/v1/messages", "/v1/responses", "/api/chat")
            if is_chat and json.loads(reply["body"])["stream"] and reply["outcome"] == "answered":
                yield (
                    reply,
                    subprocess.run(["zstd", "-d"], input=packed, capture_output=True, check=True).stdout,
                )


@pytest.mark.parametrize(
    ("arm", "paths"),
    [
        (arms.mirrored, {"/v1/chat/completions", "/v1/messages"}),
        (
            lambda: arms.ollama_family("gemma4"),
            {"/v1/chat/completions", "/v1/messages", "/v1/responses", "/api/chat"},
        ),
    ],
)
def test_the_official_clients_agree(assay, arm, paths):
    (assay.folder / "corpus").mkdir()
    call = {"name": "save", "arguments": {"a": 'é "b"\n', "n": [1, None]}}
    turns = [{"text": "Größe 🙂"}, {"calls": [call, call]}, {"reasoning": "hm", "text": "a"}]
    apis = ("chat", "messages", "responses", "native chat")
    requests = [{"api": api, "stream": True, "turn": turn} for api in apis for turn in turns]
    (assay.folder / "corpus" / "streams.json").write_text(json.dumps({"episode": {"requests": requests}}))
    run = assay("check", arm(), "--only", "api.history", "--depth", "quick", "--corpus", "corpus")
    compared = Counter()
    for reply, body in streams_of(run):
        if not reply.get("violations") and (reply["finish"] != "length" or "tool_calls" not in reply):
            try:
                calls = [
                    (call["name"], json.loads(call["arguments"])) for call in reply.get("tool_calls", [])
                ]
            except (KeyError, ValueError):
                continue  # assay fails a call whose arguments are not JSON.
            assert assembled(reply["path"], body) == (
                reply.get("text", ""),
                reply.get("reasoning", ""),
                calls,
            )
            compared[reply["path"]] += 1
    print(compared)
    assert set(compared) >= paths
