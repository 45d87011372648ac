"""Publications: what they leave out, and what `verify` catches."""

import csv
import hashlib
import json
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from fixtures import arms, models
from fixtures.campaigns import SCRIPTED, unconfined, write_plan

HOST, USER, KEY = "zoes-studio.lab.example", "zoequill", "sk-planted0123456789abcdef"
PLANTED = [HOST, "zoes-studio", USER, KEY, "plain-passw0rd", "quiet-corner", "/tmp/", "/Users/"]


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }


def rename_host(folder, **host):
    with closing(sqlite3.connect(folder / "run.sqlite")) as database, database:
        header = json.loads(database.execute("SELECT header FROM run").fetchone()[0])
        header["host"] |= host
        database.execute("UPDATE run SET header = ?", [json.dumps(header)])


def forge(folder, edits=None, **fields):
    """Edits files, and then makes every hash match."""
    for name, (old, new) in (edits or {}).items():
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new, 1))
    manifest = json.loads((folder / "manifest.json").read_text()) | fields
    for file in manifest["files"]:
        content = (folder / file["path"]).read_bytes()
        file |= {"bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
    (folder / "manifest.json").write_text(json.dumps(manifest))


def faulted(assay, *flags):
    run = assay("verify", "public", *flags)
    assert run.code == 1 and run.rows(status="fail")[0]["case"] in run.json["summary"]
    return run.rows(status="fail")[0]["case"]


@pytest.fixture
def public(assay, damaged_run, tmp_path):
    assert assay("publish", damaged_run.folder, "public").code == 0
    return tmp_path / "public"


def test_every_verdict_is_recomputed_and_the_same_run_gives_the_same_bytes(
    assay, damaged_run, public, tmp_path
):
    verified = assay("verify", "public")
    assert (verified.code, verified.json["published_verdict"], verified.rows("verify.attested")) == (
        0,
        "fail",
        [],
    )
    assert f"{len(damaged_run.rows())} recomputed" in verified.row("verify.verdicts")["summary"]
    assay("publish", shutil.copytree(damaged_run.folder, tmp_path / "copy"), "again")
    assert contents(public) == contents(tmp_path / "again")
    originals = {
        file["path"]: file["sha256"]
        for file in json.loads((public / "manifest.json").read_text())["originals"]
    }
    assert (
        originals["run.sqlite"]
        == hashlib.sha256((damaged_run.folder / "run.sqlite").read_bytes()).hexdigest()
    )
    assert assay("publish", damaged_run.folder, "public").code == 2


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        ("report.md", lambda path: path.write_bytes(b"%" + path.read_bytes()[1:])),
        ("observations.jsonl", Path.unlink),
        ("manifest.json", Path.unlink),
        ("more.txt", Path.touch),
    ],
)
def test_a_changed_missing_or_extra_file_is_named(assay, public, name, harm):
    harm(public / name)
    assert faulted(assay) == name


@pytest.mark.parametrize("edition", [{}, {"edition": "another"}])
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("report.md", "FAIL", "PASS"),
        ("report.html", "<title>FAIL", "<title>PASS"),
        ("result.json", '"verdict":"fail"', '"verdict":"pass"'),
        ("scorecard.json", '"verdict": "fail"', '"verdict": "pass"'),
        ("evidence.json", '"status": "fail"', '"status": "pass"'),
    ],
)
def test_an_edited_verdict_is_named_though_all_hashes_match(assay, public, name, old, new, edition):
    forge(public, {name: (old, new)}, **edition)
    assert faulted(assay) == name


def test_evidence_cannot_be_dropped_or_called_private_unnoticed(assay, public):
    whole = (public / "evidence.json").read_text()
    forge(
        public,
        {"evidence.json": ('"check": "parity.answers",', '"check": "parity.answers", "attested": "so",')},
    )
    assert faulted(assay) == "observations.jsonl"
    evidence = json.loads(whole)
    evidence["judged"] = [own for own in evidence["judged"] if own["check"] != "parity.answers"]
    (public / "evidence.json").write_text(json.dumps(evidence))
    forge(public)
    assert faulted(assay) == "evidence.json"


def test_a_trial_s_outcome_is_recomputed_and_its_transcript_stays_private(assay, hostile_campaign, tmp_path):
    for folder, flags in (("public", []), ("whole", ["--transcripts"])):
        assay("publish", hostile_campaign.folder, folder, *flags)
        assert "marks" in assay("verify", folder).row("verify.attested")["summary"]
        assert any(b"A private remark" in text for text in contents(tmp_path / folder).values()) == bool(
            flags
        )
    listed = json.loads((tmp_path / "whole" / "manifest.json").read_text())
    assert {
        file["original_sha256"] for file in listed["files"] if file["path"].startswith("transcripts/")
    } <= {file["sha256"] for file in listed["originals"]}
    forge(tmp_path / "public", {"attempts.jsonl": ('"passed":false,"aided"', '"passed":true,"aided"')})
    assert faulted(assay) == "attempts.jsonl"


def test_a_signature_is_checked_and_openssl_agrees(assay, hostile_campaign, tmp_path):
    def openssl(words):
        subprocess.run(["openssl", *words.split()], cwd=tmp_path, check=True)

    for name in ("ours", "theirs"):
        openssl(f"genpkey -algorithm ed25519 -out {name}.pem")
        openssl(f"pkey -in {name}.pem -pubout -out {name}.pub")
    assert assay("publish", hostile_campaign.folder, "public", "--sign", "ours.pub").code == 2
    assay("publish", hostile_campaign.folder, "public", "--sign", "ours.pem")
    assert assay("verify", "public", "--key", "ours.pub").code == 0
    openssl(
        "pkeyutl -verify -pubin -inkey ours.pub -rawin -in public/manifest.json -sigfile public/manifest.sig"
    )
    assert faulted(assay, "--key", "theirs.pub") == "manifest.sig"
    forge(tmp_path / "public")
    assert faulted(assay) == "manifest.sig"
    (tmp_path / "public" / "manifest.sig").unlink()
    forge(tmp_path / "public", signer="")
    assert faulted(assay, "--key", "ours.pub") == "manifest.sig"


@pytest.mark.parametrize("flags", [[], ["--transcripts"]])
def test_what_was_planted_is_nowhere_in_a_publication(assay, tmp_path, flags):
    home = tmp_path / "quiet-corner"
    home.mkdir()
    shutil.copy(models.gguf("tiny"), home / "m.gguf")
    said = f"On {HOST.upper()}\n{USER} keeps /Users/{USER}/keys, {home}/a and Bearer {KEY}"
    said += "; password=plain-passw0rd"
    (tmp_path / "prompts.txt").write_text(said.replace("\n", " ") + "\nAn unpublished prompt\n")
    account = {"HOME": str(home), "USER": USER}
    arm = f"SERVICE_KEY={KEY} " + arms.llama("-c 512", home / "m.gguf")
    compared = assay(
        "compare",
        arm,
        arm,
        "--only",
        "parity,api.status",
        "--depth",
        "quick",
        "--prompts",
        "prompts.txt",
        **account,
    )
    scenario = unconfined("leaks", {"say": said}, checks=[{"contains": "right"}])
    plan = write_plan(
        tmp_path / "plan.toml",
        targets={"one": {"arm": SCRIPTED}},
        scenarios=[scenario, unconfined("errs", {"status": 500, "error": said})],
        repetitions=1,
    )
    for name, run in (("compared", compared), ("campaign", assay("campaign", plan, **account))):
        rename_host(run.folder, name=HOST)
        assert assay("publish", run.folder, name, *flags).code == 0
        everything = b"".join(contents(tmp_path / name).values()).decode().replace("\\", "").lower()
        assert [text for text in PLANTED if text.lower() in everything] == []
        assert "<host-1>" in everything and (flags or "unpublished prompt" not in everything)
        assert assay("verify", name).code == 0
    attested = " ".join(row["summary"] for row in assay("verify", "compared").rows("verify.attested"))
    assert "api.status" not in attested and (flags or "parity.answers" in attested)


def test_a_leftover_stops_the_publication_and_leaves_nothing(assay, hostile_campaign, tmp_path):
    run = shutil.copytree(hostile_campaign.folder, tmp_path / "run")
    rename_host(run, name="placeholders")
    assert "README.md" in assay("publish", run, "public").json["error"]
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert assay("publish", run, "public", "--keep", "placeholders").code == 0


def test_publications_combine_into_one_index_and_one_csv(
    assay, public, damaged_run, hostile_campaign, tmp_path
):
    assay("publish", hostile_campaign.folder, "tasks")
    assert assay("publish", "public", "tasks", "all").code == assay("verify", "all").code == 0
    with open(tmp_path / "all" / "results.csv", newline="") as file:
        names = [row["publication"] for row in csv.DictReader(file)]
    assert names == ["public"] * len(damaged_run.rows()) + ["tasks"] * 12
    forge(tmp_path / "all", {"README.md": ("FAIL", "PASS")})
    assert assay("verify", "all").row("", status="fail")["case"] == "README.md"
    (public / "report.md").unlink()
    assert "report.md" in assay("publish", "public", "tasks", "broken").json["error"]


def test_what_an_earlier_judge_found_otherwise_is_rejudged_and_not_tampered(assay, tmp_path):
    with tarfile.open(Path(__file__).with_name("runs") / "publication-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / "publication-1" / "comparison"
    forge(folder, {"evidence.json": ('"case_name": "openai chat"', '"case_name": "another case"')})
    run = assay("verify", folder)
    assert run.code == 3 and not run.rows(status="fail")
    assert "api.status" in run.row("verify.verdicts", reason="rejudged")["summary"]
