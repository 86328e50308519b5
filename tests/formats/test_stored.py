"""What a release stored opens whole. The archives are of `make_fixture.py`, and never change."""

import json
import runpy
import shlex
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from sensegrow.bootstrap.inventory.verdicts import ITEM_COLUMNS, Item, Verdict, save_verdict

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


def unpack(archive, folder, monkeypatch):
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    monkeypatch.chdir(folder)


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    unpack(request.param, tmp_path, monkeypatch)


def holds(now, then):
    """Later releases may add fields, and compute a confidence in narrower numbers."""
    if isinstance(then, dict):
        return all(holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == pytest.approx(then, abs=5e-3)


def test_its_models_answer_as_they_did(cli, stored):
    answers = json.loads(Path("answers.json").read_text())
    assert len(answers) >= 2
    for line, printed in answers.items():
        then, now = [json.loads(each) for each in printed.splitlines()], cli(*shlex.split(line)).rows()
        assert then
        assert holds(now, then), line


@pytest.mark.parametrize("run", ["all-words", "own"])
def test_its_runs_are_read_whole_and_grow_on(cli, stored, write, run):
    rows = pq.read_table(f"{run}/labels").to_pylist()
    assert len(rows) >= 20
    assert cli("status", run, "--json").rows()[0]["rows"] == len(rows)
    assert cli("report", run).status == 0
    assert cli("export", run, "--format", "jsonl", "--out", "rows.jsonl").status == 0
    assert [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()] == rows
    if not Path("wordnet").exists():
        runpy.run_path(str(Path(__file__).with_name("make_fixture.py")))["write_wordnet"](Path("wordnet"))
    write("later.txt", "The bank lends money and cash to every firm.")
    (grown,) = cli("grow", "corpus.jsonl", "later.txt", "--out", run, "--wordnet", "wordnet", "--json").rows()
    assert (grown["known_files"], grown["files"]) == (1, 1)
    assert {row["id"] for row in rows} < set(pq.read_table(f"{run}/labels")["id"].to_pylist())


def test_decisions_and_the_streams_journal_are_kept(cli, tmp_path, monkeypatch):
    unpack(Path(__file__).with_name("format-1-all.tar.xz"), tmp_path, monkeypatch)
    (status,) = cli("status", "own", "--json").rows()
    assert (status["reviewed"]["decisions"], status["streamed"]["rows"]) == (1, 1)
    assert cli("grow", "--out", "own").status == 0
    assert pq.read_table("own/labels")["origin"].to_pylist().count("review") == 1


def test_a_run_of_format_1_cuts_new_text_as_it_did_and_knows_its_decisions_there(cli, write, tmp_path, monkeypatch):
    unpack(Path(__file__).with_name("format-1-all.tar.xz"), tmp_path, monkeypatch)
    write("later.txt", text := "The firm keeps cash.[3] The bank lends money and cash.")
    assert cli("grow", "later.txt", "--out", "own").status == 0
    (row,) = (each for each in pq.read_table("own/labels").to_pylist() if each["source"] == "later.txt")
    assert row["text"] == text
    save_verdict("own", Verdict(Item(**{name: row[name] for name in ITEM_COLUMNS}), "shore", "2030-01-01T00:00:00"))
    assert cli("grow", "--out", "own").status == 0
    rows = [each for each in pq.read_table("own/labels").to_pylist() if each["source"] == "later.txt"]
    assert [(each["id"], each["sense"], each["origin"]) for each in rows] == [(row["id"], "shore", "review")]
    assert cli("tag", "--run", "own", "--text", text, "--json").rows()[0]["origin"] == "review"


def test_a_sentence_run_of_format_1_keeps_its_rows_and_its_sheets_answers(cli, tmp_path, monkeypatch):
    unpack(Path(__file__).with_name("format-1-all.tar.xz"), tmp_path, monkeypatch)
    before = pq.read_table("sentence-run/labels")
    with Path("sentence-run/review.csv").open("a") as sheet:
        sheet.write("river,money,0.5,The bank is by the marsh.\n")
    again = "sentences grow corpus.jsonl --seeds texts.csv --rounds 1 --out sentence-run --wordnet wordnet --json"
    assert cli(*shlex.split(again)).rows()[0]["origins"]["review"] == 1
    assert set(before["id"].to_pylist()) <= set(pq.read_table("sentence-run/labels")["id"].to_pylist())


def test_a_run_of_classes_grows_on(cli, write, tmp_path, monkeypatch):
    unpack(Path(__file__).with_name("format-2-all.tar.xz"), tmp_path, monkeypatch)
    write("later.jsonl", [{"text": (text := "The firm keeps money and cash in a bank.")}])
    assert cli("sentences", "grow", "later.jsonl", "--out", "classes", "--wordnet", "wordnet").status == 0
    assert {row["text"]: row["label"] for row in pq.read_table("classes/labels").to_pylist()}[text] == "money"


def test_a_run_of_classes_keeps_the_features_and_votes_of_the_texts_that_it_had(cli, write, tmp_path, monkeypatch):
    """They are known by hashes of what they depend on. Were those to differ, `forget` would run the rules again."""
    unpack(Path(__file__).with_name("format-2-all.tar.xz"), tmp_path, monkeypatch)

    def hashes():
        candidates = json.loads(Path("classes/manifest.json").read_text())["candidates"]
        return {(file["features"], file["votes"]) for file in candidates}

    before = hashes()
    write("later.jsonl", [{"text": "The firm keeps money and cash in a bank."}])
    assert cli("sentences", "grow", "later.jsonl", "--out", "classes", "--wordnet", "wordnet").status == 0
    assert hashes() == before
