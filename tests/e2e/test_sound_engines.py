"""What sound engines do with unusual files and flags is not held against them."""

import hashlib

import pytest
from fixtures import arms, models, newline_model


def statuses(run, check):
    return {row["status"] for row in run.rows(check)}


def test_gemma_4_gets_a_bos_though_its_file_denies_it(assay, tmp_path):
    model = newline_model.write(tmp_path / "m.gguf", newline_model.gemma4)
    run = assay("check", arms.llama("", model), "--only", "tokens.bos,tokens.ids")
    assert run.row("tokens.bos", case="raw")["summary"] == "one BOS"
    assert statuses(run, "tokens.ids") == {"pass"}


def test_another_model_may_not_get_a_bos_that_its_file_denies(assay, tmp_path):
    model = newline_model.write(tmp_path / "m.gguf", newline_model.qwen)
    flag = "--override-kv tokenizer.ggml.add_bos_token=bool:true"
    rows = [
        assay("check", arms.llama(flags, model), "--only", "tokens.bos").row("tokens.bos", case="raw")
        for flags in ("", flag)
    ]
    assert [row["status"] for row in rows] == ["pass", "fail"]


@pytest.mark.parametrize(("read_as", "status"), [("gemma4", "pass"), ("llama", "fail")])
def test_the_gemma_4_tokenizer_that_ollama_writes_is_read_by_its_merges(assay, tmp_path, read_as, status):
    """Ollama gives llama.cpp this override as it loads such a file."""
    model = newline_model.write(tmp_path / "m.gguf", lambda writer: newline_model.gemma4(writer, "llama"))
    arm = arms.llama(f"--override-kv tokenizer.ggml.model=str:{read_as}", model)
    assert assay("check", arm, "--only", "tokens.ids").row("tokens.ids", case="prose")["status"] == status


def test_a_reply_that_joins_the_end_of_ollama_s_prompt_is_no_other_tokenizer(assay, tmp_path):
    model = newline_model.write(tmp_path / "m.gguf", newline_model.qwen)
    store = models.ollama_store(hashlib.sha256(model.read_bytes()).hexdigest()[:8], {"m.gguf": model})
    run = assay("check", arms.ollama(store), "--only", "tokens.ids")
    assert statuses(run, "tokens.ids") == {"pass"}
    assert "the same" in run.row("tokens.ids", case="numbers")["summary"]


@pytest.fixture
def sampling(assay, tmp_path):
    """The row for a server whose model file has its own sampling defaults."""
    model = newline_model.write(tmp_path / "m.gguf", newline_model.qwen, temp=2.0, top_k=8)

    def row(flags, before="", **environment):
        run = assay(
            "check", f"{before} {arms.llama(flags, model)}", "--only", "options.launch", **environment
        )
        return run.row("options.launch", case="sampling")

    return row


@pytest.mark.parametrize(
    ("flags", "before", "inherited", "expected"),
    [
        ("", "", {}, '{"temperature":2.0,"top_k":8}'),
        ("--temperature .25", "", {}, '{"temperature":0.25,"top_k":8}'),
        ("--top_k 2", "", {}, '{"temperature":2.0,"top_k":2}'),
        ("", "LLAMA_ARG_TOP_K=2", {}, '{"temperature":2.0,"top_k":2}'),
        ("", "", {"LLAMA_ARG_TOP_K": "2"}, '{"temperature":2.0,"top_k":2}'),
        ("--top-k 3", "LLAMA_ARG_TOP_K=2", {}, '{"temperature":2.0,"top_k":3}'),
        ("--top-k 3", """sh -c 'exec "$@" --temp 0.25' sh""", {}, '{"temperature":0.25,"top_k":3}'),
        # This build does not read that variable.
        ("", "LLAMA_ARG_TEMPERATURE=0.1", {}, '{"top_k":8}'),
    ],
    ids=["file", "long name", "underscore", "variable", "inherited", "both", "wrapper", "unknown variable"],
)
def test_every_way_to_set_a_sampling_default_outranks_the_model_file(
    sampling, flags, before, inherited, expected
):
    row = sampling(flags, before, **inherited)
    assert (row["status"], row["summary"]) == ("pass", f"requests default to {expected}")


def test_a_default_that_is_not_honoured_fails_in_any_spelling(sampling, tmp_path):
    wrapper = tmp_path / "drops-flags"
    wrapper.write_text('#!/bin/sh\nexec "$1" "$2" "$3"\n')
    wrapper.chmod(0o755)
    assert sampling("--temperature 0.1", str(wrapper))["status"] == "fail"
