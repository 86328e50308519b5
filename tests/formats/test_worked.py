"""What people did in a run of an earlier release stands. The archives are of `make_worked_fixture.py`."""

import csv
import json
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

ARCHIVES = sorted(Path(__file__).with_name("worked").glob("*.tar.xz"))
CLASSES = "sentences", "grow", "all.jsonl", "--seeds", "texts.csv", "--min-confidence", 1, "--wordnet", "wordnet"


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name, autouse=True)
def version(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as tar:
        tar.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("senses/manifest.json").read_text())["format_version"]


def reviewed(run):
    rows = pq.read_table(f"{run}/labels").to_pylist()
    return {row["text"]: row.get("sense") or row["label"] for row in rows if row["origin"] == "review"}


def answers(run):
    return sorted(own["item"]["text"] for path in Path(run).glob("answers/*") for own in json.loads(path.read_text()))


def public(texts):
    return [text for text in texts if "xylophone" not in text]


@pytest.fixture
def leaks(text_in):
    return lambda run: [
        path for path, content in text_in(Path(run)).items() if "xylophone." in content or "A xylo" in content
    ]


def test_a_run_of_senses_keeps_its_decisions_audits_and_answers(cli, write, version, leaks):
    before, answered = reviewed("senses"), answers("senses")
    assert (len(before) > 25, bool(answered)) == (True, version > 1)
    (status,) = cli("status", "senses", "--json").rows()
    audited = [own["precision"] for own in status["reviewed"]["audits"]]
    assert status["reviewed"]["decisions"] == len(before)
    assert [own["right"] for own in audited] == [own["judged"] for own in audited]
    assert sum(own["judged"] for own in audited) >= 24
    assert not cli("grow", "--out", "senses", "--json").rows()[0]["changed"]

    write("later.jsonl", [{"id": "money-1", "text": "The bank lends money and cash to every firm."}])
    assert cli("grow", "later.jsonl", "--out", "senses", "--json").rows()[0]["replaced_documents"] == 0
    assert (reviewed("senses"), answers("senses")) == (before, answered)
    assert leaks("senses")
    assert cli("forget", "senses", "secret.jsonl").status == 0
    assert leaks("senses") == []
    assert (set(reviewed("senses")), answers("senses")) == (set(public(before)), public(answered))


def test_a_run_of_classes_keeps_its_sheet_decisions_and_answers(cli, version, leaks):
    before, answered = reviewed("classes"), answers("classes")
    assert (len(before), bool(answered)) == ((6, False) if version == 1 else (9, True))
    assert cli(*CLASSES, "secret.jsonl", "--out", "classes").status == 0
    assert (reviewed("classes"), answers("classes")) == (before, answered)
    rows = [row for row in pq.read_table("classes/labels").to_pylist() if row["origin"] == "review"]
    assert {(row["source"], bool(row["doc_id"])) for row in rows} == {("all.jsonl", True)}
    assert (
        sum(
            bool(row["label"]) for row in csv.DictReader(Path("classes/review.csv").read_text("utf-8-sig").splitlines())
        )
        == 6
    )
    assert cli("forget", "classes", "secret.jsonl").status == 0
    assert leaks("classes") == []
    assert (set(reviewed("classes")), answers("classes")) == (set(public(before)), public(answered))


@pytest.mark.parametrize("command", [("grow", "--out", "classes"), ("forget", "classes", "secret.jsonl")])
def test_the_labels_that_a_run_had_read_outlast_its_sheet(cli, version, command):
    if version == 1:
        assert cli(*CLASSES, "secret.jsonl", "--out", "classes").status == 0  # it had no run until then
    before = reviewed("classes")
    Path("classes/review.csv").unlink()
    assert cli(*command).status == 0
    assert set(reviewed("classes")) == set(before if command[0] == "grow" else public(before))


@pytest.mark.parametrize("command", [("grow", "--out", "leaked"), ("forget", "leaked", "secret.jsonl")])
def test_text_that_an_earlier_forget_left_behind_is_removed(cli, leaks, command):
    before = reviewed("leaked")
    assert leaks("leaked")
    assert cli(*command).status == 0
    assert leaks("leaked") == []
    assert set(reviewed("leaked")) == set(public(before))
    assert "already" in cli("forget", "leaked", "secret.jsonl").out
