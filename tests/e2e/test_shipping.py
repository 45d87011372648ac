"""The archive, the completions, and the page that is made from the table of checks."""

import shlex
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from conftest import ASSAY
from fixtures import arms

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("assay pu", "publish"),
        ("assay profile m", "measure"),
        ("assay compare a --fail", "--fail-fast"),
        ("assay check --depth q", "quick"),
        ("assay check --only speed.d", "speed.decode"),
    ],
)
def test_bash_completes(assay, typed, offered):
    asking = f"COMP_WORDS=({typed}); COMP_CWORD={len(typed.split()) - 1}; _assay; echo ${{COMPREPLY[@]}}"
    script = assay.text("completions", "bash").stdout + asking
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.strip() == offered


def test_the_list_of_checks_is_that_of_their_table(assay):
    assert (ROOT / "docs" / "check-list.md").read_text().endswith(assay.text("checks", "--markdown").stdout)


@pytest.mark.full
def test_the_unpacked_archive_runs_the_main_job_with_its_own_libraries(tmp_path):
    made = subprocess.run(
        [sys.executable, ROOT / "scripts" / "package.py", ASSAY.parent],
        capture_output=True,
        text=True,
        check=True,
    )
    with tarfile.open(made.stdout.strip()) as archive:
        archive.extractall(tmp_path, filter="data")
    (program,) = tmp_path.glob("*/bin/assay")
    command = shlex.join(
        [str(program), "compare", arms.tiny(), arms.tiny("-ub 64"), "--depth", "quick", "--skip", "speed"]
    )
    done = subprocess.run(
        ["/bin/sh", "-c", command],
        cwd=tmp_path,
        env={"PATH": "/usr/bin:/bin"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("PASS: same answers")
    assert (
        "assay-dev" not in subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    )
    assert (program.parents[1] / "share" / "zsh" / "site-functions" / "_assay").stat().st_size > 0
