"""sensegrow deletes or replaces only what it wrote, and the old result stays until the new one is whole."""

import csv
import os
import random
import shutil

import pytest

import sensegrow

CRANE = "The crane lifted steel beams at the building site."


@pytest.fixture
def run(demo_run, tmp_path):
    return shutil.copytree(demo_run, tmp_path / "run", copy_function=os.link)


@pytest.mark.parametrize(
    ("format", "name"), [("csv", "train.csv"), ("jsonl", "test.jsonl"), ("xml", "dev.gold.key.txt")]
)
def test_export_replaces_no_file_of_somebody_else(cli, demo_run, write, format, name):
    mine = write(f"set/{name}", "mine")
    refusal = cli("export", demo_run, "--format", format, "--split", "60,20,20", "--out", mine.parent).refusal()
    assert f"{name} is no file that export has recorded" in refusal
    assert [(each.name, each.read_text()) for each in mine.parent.iterdir()] == [(name, "mine")]


def test_export_replaces_its_own_files_unless_they_were_edited(cli, demo_run, write):
    readme = write("set/README.md", "mine")
    export = "export", demo_run, "--format", "csv", "--out", readme.parent, "--split"
    assert cli(*export, "60,20,20").status == 0
    first = (train := readme.with_name("train.csv")).read_bytes()
    assert cli(*export, "80,10,10").status == 0
    assert len(train.read_bytes()) > len(first)
    assert (readme.read_text(), readme.with_name("README.sensegrow.md").exists()) == ("mine", True)
    train.write_bytes(first)
    assert "was changed after export wrote it" in cli(*export, "90,5,5").refusal()
    assert train.read_bytes() == first


def test_files_in_a_runs_folders_outlast_grow_and_forget(cli, run, write):
    names = ("notes.txt", "weights-0123456789abcdef.arrow", "old/a.parquet")
    folders = ("models", "work", "prepared", "rounds", "rounds/0001", "review", "labels")
    mine = [write(f"run/{folder}/{name}", "mine") for folder in folders for name in names]
    mine.append(write("run/report.html", "mine"))
    result = cli("grow", text := write("a.txt", CRANE), "--out", run)
    assert (result.status, "is not sensegrow's, and stays" in result.err) == (0, True), result.err
    assert cli("forget", run, text).status == 0
    assert "is not sensegrow's report" in cli("report", run).refusal()
    assert {path.read_text() for path in mine} == {"mine"}


def test_files_beside_the_labels_of_tag_outlast_it(cli, demo_run, write, tmp_path):
    tag = "tag", "--run", demo_run, "--out", tmp_path / "out"
    assert cli(*tag, write("a.txt", CRANE)).status == 0
    mine = [write(f"out/labels/{name}", "mine") for name in ("notes.txt", "part-000007-000000.parquet")]
    assert "is not sensegrow's, and stays" in cli(*tag, write("b.txt", "A bass swam.")).err
    assert {path.read_text() for path in mine} == {"mine"}
    assert len(list(tmp_path.glob("out/labels/*"))) == 3


def test_what_a_person_adds_to_the_review_sheet_stays(cli, write, tmp_path):
    seeds = [{"text": "A wonderful film.", "label": "good"}, {"text": "A terrible film.", "label": "bad"}]
    corpus = write("a.jsonl", [{"text": f"The {thing} was there."} for thing in ("meal", "book", "hotel", "game")])
    grow = (
        "sentences",
        "grow",
        "--no-encoder",
        corpus,
        "--seeds",
        write("seeds.jsonl", seeds),
        "--out",
        tmp_path / "run",
    )

    def sheet():
        assert (result := cli(*grow)).status == 0, result.err
        return list(csv.DictReader((tmp_path / "run/review.csv").read_text("utf-8-sig").splitlines()))

    rows = [row | {"Notes to self": ""} for row in sheet()]
    rows[0] |= {"label": "good", "Notes to self": "sure"}
    rows[1] |= {"Notes to self": "ask again"}
    with (tmp_path / "run/review.csv").open("w", newline="") as file:
        (writer := csv.DictWriter(file, list(rows[0]))).writeheader()
        writer.writerows(rows)
    after = sheet()
    assert after[:2] == [rows[0] | {"sensegrow_row": rows[0]["sensegrow_row"] + "*"}, rows[1]]
    assert len({row["text"] for row in after}) == len(after)


def test_text_is_not_dropped_before_it_is_scored(grow_demo, labels, tmp_path):
    assert grow_demo("--rounds", 0, "--max-prepared", 0).status == 0
    assert grow_demo("--rounds", 1).status == grow_demo("--rounds", 1, out="calm").status == 0
    assert len(labels()) == len(labels("calm")) > 0
    assert list(tmp_path.glob("run/prepared/*")) == []


def test_a_loaded_run_outlasts_further_growth(cli, run, write, demo_data):
    loaded = sensegrow.load(run)
    gold = write("gold.jsonl", [{"text": "The [[crane]] lifted steel beams.", "sense": "crane_machine"}])
    inventory = write("new.csv", (demo_data / "inventory.csv").read_text().replace("crane_machine", "hoist"))
    assert cli("grow", write("a.txt", CRANE), "--out", run, "--inventory", inventory).status == 0
    assert loaded.evaluate(gold).f1 == 1
    assert "crane_machine" in str(loaded.tag(CRANE))
    assert len(loaded.labels()) > 0


def test_a_renamed_sense_reaches_labels_whose_files_keep_their_size_and_their_end(grow_demo, write, labels):
    draw = random.Random(0)
    records = [{"text": f"{CRANE[:-1]} number {at}.", "blob": draw.randbytes(2048).hex()} for at in range(60)]
    corpus, table = [write("a.jsonl", records)], "lemma,sense,definition\ncrane,sense1,a bird\ncrane,{},lifts steel\n"
    for name in ("sense2", "sense3"):
        inventory = write("inventory.csv", table.format(name))
        assert grow_demo("--keep", "blob", "--rounds", 1, corpus=corpus, inventory=inventory).status == 0
        assert {row["sense"] for row in labels()} == {name}
