"""The commands and the links in the README and the docs."""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from conftest import ASSAY
from fixtures import engines, models, traffic
from fixtures.campaigns import SCRIPTED, unconfined, write_plan

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These pages' commands are run in order. The others' need engines or models that are not set up here.
RUN_PAGES = ["README", "guide-engine", "guide-packager", "guide-app", "campaigns", "defaults", "fleet"]
RUN_PAGES += ["plans", "publishing", "runs"]
# These build assay or an engine, or need a scheduler. Other tests cover ./dev's tasks and Slurm.
NOT_RUN = ("./dev ", "sbatch ")
BUDGET = "15s"
APP = """#!/bin/sh
curl --silent --fail --retry 9 --retry-connrefused --retry-delay 1 --noproxy '*' --output /dev/null \\
  --header 'Content-Type: application/json' --data @request.json "$OPENAI_BASE_URL/chat/completions"
"""


def commands_in(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [line for block in blocks for line in block.replace("\\\n", " ").splitlines() if line.strip()]


@cache
def help_of(*verb):
    return subprocess.run([ASSAY, *verb, "--help"], capture_output=True, text=True, check=True).stdout


def verb_of(words):
    return words[1:3] if words[1] == "profile" else words[1:2]


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_command_names_a_verb_and_flags_that_exist():
    commands = [shlex.split(line, comments=True) for page in PAGES for line in commands_in(page)]
    commands = [words for words in commands if words[:1] == ["assay"]]
    assert len(commands) > 50
    for words in commands:
        assert re.search(rf"^\s+{words[1]}\b", help_of(), re.MULTILINE), words
        own = words[: words.index("--")] if "--" in words else words
        flags = {word.partition("=")[0] for word in own if word.startswith("--")}
        assert flags <= set(re.findall(r"--[a-z-]+", help_of(*verb_of(words)))), words


def test_every_link_leads_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors_in(target), (page.name, path, anchor)


def write_program(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def furnish(folder):
    """Makes the files that the docs take for granted. Every build is the same llama-server."""
    server = f'#!/bin/sh\nexec {shlex.quote(str(engines.llama_program()))} -c 2048 "$@"\n'
    for build in ("old", "mid", "new", "bin"):
        write_program(folder / build / "llama-server", server)
    (folder / "bin" / "assay").symlink_to(ASSAY)
    (folder / "model.gguf").symlink_to(models.gguf("tiny"))
    write_program(folder / "your-app", APP)
    (folder / "request.json").write_text(json.dumps(traffic.chat(0) | {"max_tokens": 4} | {"tools": None}))
    (folder / "pass.toml").write_text(
        '[variables]\nbin = "bin"\n[[items]]\nname = "1. Greeting"\nrun = "echo {bin}"\ncontains = "bin"\n'
    )
    (folder / "examples").mkdir()
    write_plan(
        folder / "examples" / "campaign.toml",
        targets={"one": {"arm": SCRIPTED}},
        scenarios=[unconfined("greets", {"say": "right"}, checks=[{"contains": "right"}])],
        repetitions=2,
    )


def runs_for(name, assay, request):
    """Makes the earlier runs that a page's commands name."""
    if name == "campaigns":
        assay("campaign", "examples/campaign.toml", "--out", "RUN")
        (assay.folder / "trials.csv").write_text("t,s,p\none,a,true\n")
        (assay.folder / "judge.gguf").symlink_to(models.gguf("tiny"))
    elif name == "defaults":
        # `tune` makes the file only if a setting wins.
        shutil.copy(ROOT / "examples" / "defaults.toml", assay.folder)
    elif name == "fleet":
        plan = assay.folder / "pass.toml"
        plan.write_text("[hosts.studio]\n[hosts.spark]\n" + plan.read_text())
        for host in ("studio", "spark"):
            assay("run", "pass.toml", "--host", host, "--out", f"from-{host}")
    elif name in ("publishing", "runs"):
        for folder in ("RUN", "monday", "tuesday", "wednesday"):
            shutil.copytree(request.getfixturevalue("damaged_run").folder, assay.folder / folder)


def shortened(line):
    """Caps the time of a command that runs checks, and leaves out its comment."""
    line = re.sub(r"\s+#.*", "", line)
    words = shlex.split(line)
    if words[0] != "assay" or "--budget" not in help_of(*verb_of(words)) or words[1] in ("run", "resume"):
        return line
    return re.sub(r" --budget \w+", "", line) + f" --budget {BUDGET} --wait-idle 0"


@pytest.mark.full
@pytest.mark.parametrize("name", RUN_PAGES)
def test_a_page_s_commands_run_in_order(assay, tmp_path, request, name):
    """A run may end with any verdict, as its time is capped. It may not refuse its input or break."""
    (page,) = (own for own in PAGES if own.stem == name)
    furnish(tmp_path)
    runs_for(name, assay, request)
    environment = os.environ | {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    names = {"localhost:8081": f"127.0.0.1:{(port := engines.free_port())}", "--port 8081": f"--port {port}"}
    if name == "campaigns":
        names["TRIAL"] = assay("report", "RUN").json["trials"][0]["cell"]
    with ExitStack() as stack:
        if "localhost:8080" in page.read_text():
            server = [str(tmp_path / "bin" / "llama-server"), "-m", str(tmp_path / "model.gguf")]
            names["http://localhost:8080"] = stack.enter_context(
                engines.serving([*server, "--port", "{port}"])
            )
        for line in commands_in(page):
            if line.startswith(NOT_RUN):
                continue
            for old, new in names.items():
                line = line.replace(old, new)
            assert "localhost" not in line, "a command may reach only the servers of this test"
            # `exec` becomes a server that never ends, so it only says what it would start.
            line = line.replace("assay exec ", "assay exec --explain ")
            if line.endswith("&"):
                helper = subprocess.Popen(shlex.split(line[:-1]), cwd=tmp_path, env=environment)
                stack.callback(helper.wait)
                stack.callback(helper.terminate)
                continue
            done = subprocess.run(
                ["sh", "-c", shortened(line)], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            print(f"$ {line}\n{done.stdout}")
            assert done.returncode in ((0, 1, 3) if line.startswith("assay ") else (0,)), done.stderr
            assert not re.search(r"^\s+ERROR\b", done.stdout, re.MULTILINE)
            assert done.returncode == 0 or ">" in line or done.stdout.startswith(("FAIL: ", "NO VERDICT: "))
