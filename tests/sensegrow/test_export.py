import csv
import json
import os
import subprocess
import sys
from collections import Counter
from xml.etree import ElementTree

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensegrow
from sensegrow.bootstrap.core import hashing


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def export(cli, hostile_run, tmp_path):
    def export(format, out, *options, run=hostile_run):
        result = cli("export", run, "--format", format, "--out", tmp_path / out, *options)
        assert result.status == 0, result.err
        return tmp_path / out

    return export


@pytest.fixture
def rows(hostile_run):
    return pq.read_table(hostile_run / "labels").to_pylist()


def test_json_lines_are_the_labels_with_a_card(export, rows, tmp_path):
    assert records(export("jsonl", "a.jsonl")) == rows
    card = (tmp_path / "a.jsonl.README.md").read_text()
    assert all(part in card for part in ("machine-made", "a.jsonl`", "| top_k | `200` |", f"{len(rows)} rows"))


def test_a_split_that_an_earlier_export_left_is_named(export, cli, hostile_run):
    out = export("jsonl", "splits", "--split", "40,30,30")
    again = cli("export", hostile_run, "--format", "jsonl", "--out", out)
    assert f"{out}/train.jsonl is of an earlier export" in again.err
    assert "labels.jsonl" not in again.err


def test_csv_has_no_formula_and_its_offsets_hold(export, rows):
    with export("csv", "a.csv").open(newline="") as file:
        read = list(csv.DictReader(file))
    assert [cell for row in read for cell in row.values() if cell.startswith(("=", "@", "+", "-"))] == []
    assert any(row["text"].startswith("'=") for row in read)
    assert [row["text"][int(row["start"]) : int(row["end"])] for row in read] == [
        row["text"][row["start"] : row["end"]] for row in rows
    ]


def test_xml_is_read_back_by_evaluate(cli, export, rows, hostile_run):
    instances = list(ElementTree.parse(path := export("xml", "a.xml")).iter("instance"))
    keys = dict(map(str.split, path.with_name("a.gold.key.txt").read_text().splitlines()))
    assert {each.get("label"): (each.text, keys[each.get("id")]) for each in instances} == {
        row["id"]: (row["text"][row["start"] : row["end"]], row["sense"]) for row in rows
    }
    scores = cli("evaluate", path, "--run", hostile_run, "--json").rows()[0]
    assert (scores["instances"], scores["accuracy"] > 0.95) == (len(rows), True)


def test_the_floor_and_balancing(export, rows):
    floor = float(np.median([row["confidence"] for row in rows]))
    assert records(export("jsonl", "a.jsonl", "--min-confidence", floor)) == [
        row for row in rows if row["confidence"] >= floor
    ]
    before = Counter((row["lemma"], row["sense"]) for row in rows)
    fewest = {key: min(count for other, count in before.items() if other[0] == key[0]) for key in before}
    assert (
        Counter((row["lemma"], row["sense"]) for row in records(export("jsonl", "a.jsonl", "--balance")))
        == fewest
        != before
    )
    assert set(Counter(row["sense"] for row in records(export("jsonl", "a.jsonl", "--per-sense", 2))).values()) == {2}


@pytest.mark.parametrize("with_ids", [True, False])
def test_splits_share_no_document(export, grow_demo, demo_records, write, labels, tmp_path, with_ids):
    texts = [" ".join(each["text"] for each in demo_records[at::50]) for at in range(50)]
    corpus = write(
        "a.jsonl",
        [
            {"text": text, "number": at} | {"id": at} if with_ids else {"text": text, "number": at}
            for at, text in enumerate(texts)
        ],
    )
    assert grow_demo("--keep", "number", "--rounds", 1, "--min-confidence", 0.5, corpus=[corpus]).status == 0
    out = export("jsonl", "out", "--split", "50,25,25", run=tmp_path / "run")
    splits = [records(out / f"{name}.jsonl") for name in ("train", "dev", "test")]
    documents = [{row["number"] for row in each} for each in splits]
    assert (all(documents), sum(map(len, documents))) == (True, len(set().union(*documents)))
    assert sorted(row["id"] for each in splits for row in each) == [row["id"] for row in labels()]


def test_labels_load_as_they_are(export, hostile_run, rows, tmp_path):
    assert len(pd.read_parquet(hostile_run / "labels")) == len(rows)
    assert duckdb.sql(f"select count(distinct id) from '{hostile_run}/labels/*.parquet'").fetchall() == [(len(rows),)]
    code = "import datasets, sys; print([sum(datasets.load_dataset(each).num_rows.values()) for each in sys.argv[1:]])"
    folders = hostile_run, hostile_run / "labels", export("jsonl", "out", "--split", "2,1,1")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    done = subprocess.run(
        [sys.executable, "-c", code, *folders], env=offline, capture_output=True, text=True, check=False
    )
    assert done.stdout.strip() == str([len(rows)] * 3), done.stderr


def test_a_model_tags_alike_and_holds_no_sentence(
    cli, export, grow_demo, demo_data, demo_records, write, labels, tmp_path
):
    import pyarrow as pa

    seeds = write("seeds.jsonl", [{"text": "A quizzical [[crane]] waded by.", "sense": "crane_bird"}])
    table = write(
        "own.csv",
        "lemma,sense,definition,examples\ncrane,crane_bird,a wading bird,The xanthic crane flew\n"
        "crane,hoist,a machine that lifts,\n",
    )
    assert grow_demo("--seeds", seeds, "--rounds", 1, inventory=table).status == 0
    for _ in range(2):
        model = export("model", "model", run=tmp_path / "run")
    for run in ("run", "model"):
        assert (
            cli("tag", demo_data / "corpus.jsonl", "--run", tmp_path / run, "--out", tmp_path / f"{run}-tags").status
            == 0
        )
    rounded = [row | {"confidence": pytest.approx(row["confidence"], abs=0.03)} for row in labels("run-tags")]
    assert labels("model-tags") == rounded != []
    held = [(model / "manifest.json").read_bytes()]
    for path in model.glob("models/*"):
        held += [
            bytes(buffer) for column in pa.ipc.open_file(path).get_batch(0) for buffer in column.buffers() if buffer
        ]
    quotes = ["quizzical crane", "xanthic crane", *(row["text"] for row in labels())]
    assert [quote for quote in quotes if any(quote.encode() in each for each in held)] == []
    assert sum(path.stat().st_size for path in model.rglob("*")) < 15e6
    assert "exported model" in cli("grow", demo_data / "corpus.jsonl", "--out", model).refusal()
    assert "exported model" in cli("status", model).out


def test_a_model_of_wordnets_senses_keeps_the_part_of_wordnet_that_it_uses(cli, grow_demo, export, write, tmp_path):
    assert grow_demo("--words", "crane.n", "--rounds", 1, inventory=None).status == 0
    model = export("model", "model", run=tmp_path / "run")
    texts = ["Cranes and other birds nest here.", "The crane lifted a derrick.", "Herons such as cranes wade."]
    of_run, of_model = (sensegrow.load(folder) for folder in (tmp_path / "run", model))
    assert of_model.senses("crane") == of_run.senses("crane")
    reasons = set()
    for text in texts:
        (expected,), (found,) = of_run.explain(text), of_model.explain(text)
        assert (found.label.sense, found.label.origin) == (expected.label.sense, expected.label.origin)
        assert found.lead == pytest.approx(expected.lead, abs=0.3)
        reasons.add(found.label.origin)
    assert "rule:definitions" in reasons

    crane = {"text": "The [[crane]] waded.", "sense": "crane%1:05:00::"}
    assert cli("evaluate", write("own.jsonl", [crane]), "--run", model).status == 0
    other = write("other.jsonl", [crane, {"text": "A [[bank]] lends.", "sense": "bank%1:14:00::"}])
    assert "evaluate the run itself" in cli("evaluate", other, "--run", model).refusal()
    pairs = write("pairs.csv", "text_a,text_b,label\n" + "a dog,a hound,1\na dog,a car,0\n" * 5)
    trained = cli("sentences", "train", pairs, "--task", "paraphrase", "--run", model, "--out", tmp_path / "pairs")
    assert "give the run itself" in trained.refusal()


def test_mistakes(cli, hostile_run, tmp_path):
    def refusal(format, out, *options):
        return cli("export", hostile_run, "--format", format, "--out", out, *options).refusal()

    assert "must be one of" in refusal("pdf", tmp_path)
    assert "80,10,10" in refusal("csv", tmp_path, "--split", "half")
    assert "not empty" in refusal("model", hostile_run)
    for precious in (hostile_run / "manifest.json", hostile_run / "labels", hostile_run.with_name("a.jsonl")):
        assert "would replace" in refusal("jsonl", precious)


@given(st.lists(st.integers(0, 2**64 - 1)))
def test_hashes_can_be_undone(values):
    values = np.array(values, np.uint64)
    assert hashing.unmix(hashing.from_hex(hashing.to_hex(hashing.mix(values)))).tolist() == values.tolist()
