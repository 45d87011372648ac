"""The archive, the completions, and the page that is made from the table of checks."""

import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from conftest import ASSAY

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("assay pu", "publish"),
        ("assay profile m", "measure"),
        ("assay compare a --fail", "--fail-fast"),
        ("assay check --depth q", "quick"),
        ("assay check --only speed.dec", "speed.decode"),
    ],
)
def test_bash_completes(assay, typed, offered):
    asking = f"COMP_WORDS=({typed}); COMP_CWORD={len(typed.split()) - 1}; _assay; echo ${{COMPREPLY[@]}}"
    script = assay.text("completions", "bash").stdout + asking
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.strip() == offered


def test_the_list_of_checks_is_that_of_their_table(assay):
    assert (ROOT / "docs" / "check-list.md").read_text().endswith(assay.text("checks", "--markdown").stdout)


@pytest.mark.full
def test_the_unpacked_archive_runs_the_main_job_and_one_that_lacks_a_library_does_not(tmp_path):
    def script(name, *words):
        return subprocess.run(
            [sys.executable, ROOT / "scripts" / name, *words], capture_output=True, text=True
        )

    def without_sqlite(entry):
        return None if "libsqlite3" in entry.name else entry

    archive = script("package.py", ASSAY.parent, tmp_path / "out").stdout.strip()
    assert script("try_archive.py", archive).returncode == 0

    with tarfile.open(archive) as whole, tarfile.open(tmp_path / "lacking.tar", "w") as lacking:
        whole.extractall(tmp_path / "unpacked", filter="data")
        lacking.add(tmp_path / "unpacked", ".", filter=without_sqlite)
    assert "libsqlite3" in script("try_archive.py", tmp_path / "lacking.tar").stderr
