"""Cells that hold several labels, and names that only look so. All the texts are model-written."""

import csv

import pytest

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.tasks.sentences.tables import read_labelled


@pytest.fixture
def table(tmp_path):
    def table(labels, name="t.csv"):
        with (tmp_path / name).open("w", newline="") as file:
            rows = [(f"Story {number} about {label}.", label) for number, label in enumerate(labels)]
            csv.writer(file).writerows([("text", "label"), *rows])
        return str(tmp_path / name)

    return table


def warnings_of(path, known=()):
    warnings = []
    read_labelled(path, warnings.append, known)
    return warnings


@pytest.mark.parametrize(
    "labels",
    [
        *(
            ["sport", "arts", f"sport{separator}Arts"]
            for separator in ("#", "|", " | ", ",", ", ", ";", "/", " ", "\n")
        ),
        *(["sport", "arts", joined] for joined in ("sport+arts", "sport & arts", "[sport, arts]", "sport;arts;")),
        ["sport", "arts", "sport|travel"],
        ["sport", "arts", "sport, arts, travel"],
        ["C#", "Java", "C#|Java"],
        ["3", "12", "3,12"],
        ["a", "d", "b|c", "c|e"],
    ],
    ids=str,
)
def test_joined_labels_are_warned_of(table, labels):
    (warning,) = warnings_of(table(labels))
    assert f'row 4: "{labels[2]}" looks like several labels' in warning


@pytest.mark.parametrize(
    "labels",
    [
        ["C", "C#", "C++", "F#", "C# 12"],
        ["F", "F#m", "A+", "A"],
        ["yes", "no", "yes, partly"],
        ["Sci/Tech", "R&D", "Food, drink and tobacco", "World"],
        ["food#price", "food#taste", "drink#price"],
        ["positive", "very positive", "negative", "very negative"],
        ["(0, 10]", "(10, 20]", "[other]", "(none)"],
        ["0", "0,0", "1", "1,0"],
        ["#sport", "#arts", "sport"],
    ],
    ids=str,
)
def test_names_with_separators_stay_in_peace(table, labels):
    assert warnings_of(table(labels)) == []


@pytest.mark.parametrize(
    "cell", ['["a", "b"]', "['a', 'b']", "['a' 'b']", "('a', 'b')", "{'a', 'b'}", "[3, 7]", '{"choices": ["a", "b"]}']
)
def test_a_list_is_refused(table, cell):
    with pytest.raises(InputError, match="row 4: the label is a list of 2"):
        warnings_of(table(["a", "b", cell]))
    assert warnings_of(table(["a", "b", cell]), known=[cell]) == []


def test_a_list_of_one_is_its_label_and_an_object_is_refused(table):
    rows = read_labelled(table(['["a"]', "['a']", '{"choices": ["a"]}', "[7]"]), print)
    assert [row.text("label") for row in rows] == ["a", "a", "a", "7"]
    with pytest.raises(InputError, match="row 2: the label is a JSON object"):
        warnings_of(table(['{"a": 1, "b": 1}']))


def test_training_gold_and_seeds_all_warn(cli, table, write, tmp_path):
    clean = table(["sport", "arts"] * 3, "clean.csv")
    joined = table(["sport", "arts"] * 3 + ["sport|arts"])
    warning = 'row 8: "sport|arts" looks like several labels'
    assert warning in cli("sentences", "train", joined, "--task", "classify", "--out", tmp_path / "joined").err
    assert "warning" not in cli("sentences", "train", clean, "--task", "classify", "--out", tmp_path / "m").err
    assert warning in cli("sentences", "evaluate", tmp_path / "m", joined).err
    corpus = write("c.jsonl", [{"text": "A story about sport."}, {"text": "A story about arts."}])
    grown = cli(
        "sentences",
        "grow",
        "--no-encoder",
        corpus,
        "--seeds",
        joined,
        "--rounds",
        1,
        "--workers",
        1,
        "--out",
        tmp_path / "r",
    )
    assert warning in grown.err
