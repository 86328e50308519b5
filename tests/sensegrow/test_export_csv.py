"""Our own CSV reads back as its JSON Lines does. The texts are model-written."""

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensegrow.bootstrap.corpus.tables import read_table
from sensegrow.bootstrap.storage.sheets import csv_bytes, unescape_cell

STARTS = ["", "=", "- ", "+", "@ann ", "'", "'=", "''-", "'-1 ", "-1 "]


def exported(cli, run, folder):
    """The run's labels as JSON Lines and as CSV."""
    paths = [folder / "labels.jsonl", folder / "labels.csv"]
    for path in paths:
        assert cli("export", run, "--format", path.suffix[1:], "--out", path).status == 0
    return paths


def test_senses_are_read_back(cli, grow_demo, demo_data, demo_records, write, labels, tmp_path):
    senses = (demo_data / "inventory.csv").read_text().replace("crane_bird", "-bird").replace("river_bank", "+1")
    inventory = write("senses.csv", senses)
    records = [
        {"id": f"@{number}", "text": STARTS[number % len(STARTS)] + record["text"]}
        for number, record in enumerate(demo_records)
    ]
    assert grow_demo("--rounds", 1, corpus=[write("a.jsonl", records)], inventory=inventory).status == 0
    assert {"-bird", "+1"} <= {row["sense"] for row in labels()}
    assert {row["text"][:2] for row in labels()} >= {"'=", "''", "- "}

    results = []
    for path in exported(cli, tmp_path / "run", tmp_path):
        scores = cli("evaluate", path, "--run", tmp_path / "run", "--json").rows()
        grown = grow_demo("--seeds", path, "--dev", path, "--rounds", 1, inventory=inventory, out=path.suffix[1:])
        assert grown.status == 0, grown.err
        results.append((scores, labels(path.suffix[1:])))
    assert results[0] == results[1]
    assert results[1][0][0]["instances"] == len(labels())


@pytest.mark.parametrize("names", [("-1", "+1"), ("-", "+"), ("=good", "'=good")])
def test_classes_are_read_back(cli, write, tmp_path, names):
    moods = ["dreadful and awful", "superb and splendid"]
    seeds = [
        {"text": f"{start}The {thing} was {mood}.", "label": name}
        for start, thing in zip(
            STARTS, ["film", "meal", "book", "inn", "gig", "game", "play", "song", "trip", "talk"], strict=True
        )
        for name, mood in zip(names, moods, strict=True)
    ]
    corpus = write("a.jsonl", [{"text": f"=The show was {mood}."} for mood in moods])
    grow = "sentences", "grow", "--no-encoder", corpus, "--seeds", write("seeds.jsonl", seeds), "--rounds", 1
    assert cli(*grow, "--out", tmp_path / "run").status == 0

    results = []
    for path in exported(cli, tmp_path / "run", tmp_path):
        model = tmp_path / f"model{path.suffix}"
        assert cli("sentences", "train", path, "--task", "classify", "--out", model).status == 0
        scores = cli("sentences", "evaluate", tmp_path / "run", path, "--json").rows()
        rows = cli("sentences", "predict", model, path, "--json").rows()
        results.append((scores, [{name: row[name] for name in ("text", "label", "confidence")} for row in rows]))
    assert results[0] == results[1]
    assert {row["label"] for row in results[1][1]} == set(names)
    if names == ("-1", "+1"):
        with path.open(newline="") as file:
            assert {row["label"] for row in csv.DictReader(file)} == {"-1", "+1"}


@pytest.mark.parametrize("cell", ["-1", "+1", "-0.5", "+.5", "-1e-05", "-2,5", "'Tis", "'1", "a=b"])
def test_a_number_or_an_apostrophe_is_no_formula(cell):
    assert next(csv.reader([csv_bytes([[cell]]).decode()])) == [cell]


@pytest.mark.parametrize("cell", ["-1+1", "+1 555", "-1e", "-A1", "=1", " =1", "@a", "\t1", "-1\n=2"])
def test_a_formula_is_escaped(cell):
    assert next(csv.reader([csv_bytes([[cell]]).decode()])) == [f"'{cell}"]


def test_a_number_that_an_earlier_release_escaped_is_read_back():
    assert unescape_cell("'-1") == "-1"


def test_json_is_never_unescaped(write):
    (row,) = read_table(str(write("a.csv", json.dumps({"text": "'=1", "start": 1}))))
    assert row.cells == {"text": "'=1", "start": 1}


CELLS = st.text("'\"=+-@1.e,;| \t\r\n\xa0\u2028a🏦", max_size=6)


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=5))
def test_any_cells_are_read_back(tmp_path_factory, cells):
    rows = [[str(number), *own] for number, own in enumerate(cells)]
    header = ["id", "text", "label", "@kept"]
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    path.write_bytes(csv_bytes([header, *rows]))
    assert [row.cells for row in read_table(str(path))] == [dict(zip(header, row, strict=True)) for row in rows]
