"""The CUDA back end against the CPU in float64. These need a GPU, and run with --gpu."""

import dataclasses
import itertools
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import ASSAY
from fixtures.reference import packed, small_models, synthetic

pytestmark = pytest.mark.gpu

# Past one block of queries, and past every small model's window.
TOKENS = json.dumps(np.random.default_rng(1).integers(2, 512, 600).tolist())


def assert_agrees(assay, model, *options):
    def score(*flags):
        run = assay("score", model, "--tokens", TOKENS, *options, *flags)
        assert run.code == 0
        return run.json

    def logprobs(result):
        """The first token of each piece has none."""
        asked = [logprob for logprob in result["logprobs"] if logprob is not None]
        return np.array(asked + [entry["logprob"] for top in result["top"] for entry in top or []])

    exact = logprobs(score("--device", "cpu", "--precision", "f64"))
    for precision, limit in (("f32", 1e-3), ("f64", 1e-8)):
        own = score("--device", "cuda", "--precision", precision)
        error = np.abs(logprobs(own) - exact).max()
        print(f"largest error: {precision} {error:.1e} {model.name}")
        assert own["device"].startswith("GPU") and error < limit


@pytest.mark.parametrize("kind", small_models.KINDS)
def test_every_architecture(assay, kind):
    assert_agrees(assay, small_models.folder(kind))
    if kind in small_models.CONVERTED:
        assert_agrees(assay, small_models.gguf(kind))


@pytest.mark.parametrize("name", synthetic.GGUF_FORMATS)
def test_every_gguf_format(assay, tmp_path, name):
    assert_agrees(assay, synthetic.write_gguf(tmp_path / name, synthetic.SMALL, name))


@pytest.mark.parametrize("packing", synthetic.MLX_FORMATS, ids=str)
def test_every_mlx_format(assay, tmp_path, packing):
    assert_agrees(assay, synthetic.write_mlx(tmp_path / str(packing), synthetic.SMALL, *packing))


@pytest.mark.parametrize("form", packed.FORMS)
def test_every_packed_form(assay, tmp_path, form):
    assert_agrees(assay, packed.write(form, tmp_path / form))


@pytest.mark.parametrize("name", ["Q4_K", "BF16"])
def test_activations_far_past_the_range_of_float16(assay, tmp_path, name):
    assert_agrees(assay, synthetic.write_gguf(tmp_path / "outliers", synthetic.SMALL, name, outlier=1e5))


@pytest.mark.parametrize("head_size", [40, 80, 128, 256])
def test_head_sizes_in_pieces_that_end_within_a_tile(assay, tmp_path, head_size):
    """The tiled kernel pads heads to 64 or 128, and leaves larger ones to cuBLAS."""
    shape = dataclasses.replace(synthetic.SMALL, head_size=head_size)
    assert_agrees(assay, synthetic.write_gguf(tmp_path / str(head_size), shape, "F32"), "--context", 299)


def test_real_widths(assay, tmp_path):
    shape = synthetic.Shape(layers=4, hidden=5120, middle=25_600, heads=64, vocabulary=20_000)
    assert_agrees(assay, synthetic.write_gguf(tmp_path / "wide", shape, "Q4_K"))


@pytest.mark.parametrize(
    ("kind", "tool"),
    [
        *itertools.product(
            ["gpt-oss", "qwen3.5-moe", "gemma4", "Q3_K", "Q5_1", "affine"],
            ["memcheck", "initcheck", "synccheck"],
        ),
        # It is slow, and every model runs the kernels that use shared memory.
        ("Q3_K", "racecheck"),
    ],
)
def test_the_sanitizer_finds_nothing(tmp_path, kind, tool):
    if kind in small_models.KINDS:
        model = small_models.folder(kind)
    elif kind == "affine":
        model = synthetic.write_mlx(tmp_path / kind, synthetic.SMALL, kind, 3, 64)
    else:
        model = synthetic.write_gguf(tmp_path / kind, synthetic.SMALL, kind)
    tokens = ",".join(map(str, range(5, 45)))
    # initcheck does not see what cuBLAS's float16 kernels write.
    precision = "f64" if tool == "initcheck" else "f32"
    command = [ASSAY, "score", model, "--tokens", tokens, "--device", "cuda", "--precision", precision]
    run = subprocess.run(["compute-sanitizer", "--tool", tool, *command], capture_output=True, text=True)
    findings = [line for line in run.stdout.splitlines() if line.startswith("=====") and "Error" in line]
    # racecheck does not follow the barriers of cuBLAS's own kernels.
    assert "perplexity" in run.stdout and all("Race" in line and "at nvjet" in line for line in findings)
    assert tool == "racecheck" or "ERROR SUMMARY: 0 errors" in run.stdout


HOG = """
import sys, torch
free = torch.cuda.mem_get_info()[0]
held = torch.empty(free - int(sys.argv[1]) * 2**20, dtype=torch.uint8, device="cuda")
print(flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize(("spare_mib", "fits"), [(2000, True), (900, False), (100, False)])
def test_beside_another_program_it_takes_what_is_free_or_gives_way(assay, tmp_path, spare_mib, fits):
    shape = synthetic.Shape(layers=3, hidden=5120, middle=25_600, heads=64, vocabulary=9000)
    words = ["score", synthetic.write_gguf(tmp_path / "wide", shape, "Q4_K"), "--tokens", TOKENS]
    alone = assay(*words).json
    command = [sys.executable, "-c", HOG, str(spare_mib)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hog:
        assert hog.stdout.readline()
        automatic, insisting = assay(*words).json, assay(*words, "--device", "cuda")
    assert automatic["logprobs"][1:] == pytest.approx(alone["logprobs"][1:], abs=1e-3)
    assert automatic["device"].startswith("GPU" if fits else "CPU") and insisting.code == (0 if fits else 2)
    if not fits:
        assert "too little free memory" in automatic["gpu_passed_over"]
        assert "too little free memory" in insisting.json["error"]


def test_an_engine_on_the_gpu_passes_against_itself(assay, tmp_path):
    """It needs Transformers with its serving extra."""
    folder = shutil.copytree(small_models.folder("qwen3"), tmp_path / "m")
    (folder / "chat_template.jinja").write_text("{% for m in messages %}{{ m.content }}\n{% endfor %}")
    arm = (
        f"HF_HUB_CACHE={tmp_path} transformers serve {folder} --host 127.0.0.1 --port {{port}} --device cuda"
    )
    arm += " --attn-implementation eager"
    run = assay("compare", arm, arm, "--model", folder, "--depth", "quick", "--skip", "speed")
    distance = run.row("reference.distance")
    print(distance["summary"], [arm["identity"]["gpus"] for arm in run.json["arms"]])
    assert run.code == 0 and distance["status"] == "pass" and distance["data"]["device"].startswith("GPU")
    for facts in run.json["arms"]:
        assert facts["identity"]["devices"] == ["cuda"] and facts["identity"]["gpus"]
