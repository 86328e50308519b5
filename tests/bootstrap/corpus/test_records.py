"""Records inside one JSON object, fastText's lines, class labels in Parquet, and rotated names."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sensegrow.bootstrap.corpus import limits
from sensegrow.bootstrap.corpus.tables import read_table
from sensegrow.bootstrap.tasks.sentences.tables import read_labelled
from sensegrow.bootstrap.tasks.sentences.unlabelled import UserTable

ITEMS = [{"id": 1, "body": "An otter swam."}, {"id": 2, "body": "The mill stood idle."}]
RECORDS = [("1", "An otter swam."), ("2", "The mill stood idle.")]
COLUMNS = {"id": [1, 2], "body": [item["body"] for item in ITEMS]}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("content", "text_field", "id_field"),
    [
        ({"notes": ITEMS, "next": None}, "body", "id"),
        ({"notes": ITEMS, "next": None}, "notes.body", "id"),
        ({"id": "export", "notes": ITEMS}, "notes.body", "notes.id"),
        ({"answer": {"count": 2, "notes": ITEMS}}, "body", "id"),
        ({"answer": {"notes": ITEMS}}, "answer.notes.body", "answer.notes.id"),
        ({"hits": [{"id": item["id"], "source": item} for item in ITEMS]}, "source.body", "id"),
        ({"train": ITEMS[:1], "test": ITEMS[1:]}, "body", "id"),
        ({"days": [{"notes": ITEMS[:1]}, {"notes": ITEMS[1:]}]}, "days.notes.body", "days.notes.id"),
        (COLUMNS, "body", "id"),
        ({name: dict(enumerate(column)) for name, column in COLUMNS.items()}, "body", "id"),
    ],
)
def test_records_inside_one_object(reading, indent, content, text_field, id_field):
    found = reading("a.json", json.dumps(content, indent=indent), text_field=text_field, id_field=id_field)
    assert found.records == RECORDS


@pytest.mark.parametrize("content", [{"notes": ITEMS, "id": 7}, {"id": 7, "notes": ITEMS}])
def test_an_object_with_an_id_is_one_record(reading, content):
    found = reading("a.json", json.dumps(content, indent=1), text_field="notes.body")
    assert found.records == [("7", "An otter swam.\n\nThe mill stood idle.")]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_list_is_read_as_it_comes_so_the_limit_is_for_each_record(reading, monkeypatch, indent):
    monkeypatch.setattr(limits, "RECORD", 100_000)
    notes = [{"id": at, "text": "An otter swam. " * 9} for at in range(20_000)]
    content = json.dumps({"shop": "north", "size": 1e-5, "answer": {"tags": [1, 2], "notes": notes}}, indent=indent)
    found = reading("a.json", content, keep=("shop",))
    assert found.records == [(str(note["id"]), note["text"], "north") for note in notes]
    assert len(reading("a.json", content[:-50], lossy=True).documents) == len(notes) - 1


@pytest.mark.parametrize(
    "content",
    [{"rows": [{"text": "a", "label": "x"}, {"text": "b", "label": "y"}]}, {"text": ["a", "b"], "label": ["x", "y"]}],
)
def test_a_table_inside_one_object(write, content):
    rows = read_table(str(write("a.json", json.dumps(content))))
    assert [(row.text("text"), row.text("label")) for row in rows] == [("a", "x"), ("b", "y")]


FASTTEXT = (
    "__label__wild An otter swam.\n\n__label__a __label__b , Both.\r\nThe mill stood idle. __label__tame\nNone.\n"
)


@pytest.mark.parametrize("name", ["a.txt", "a.train", "a.tsv"])
def test_fasttext_labels_are_a_field_and_no_text(reading, write, name):
    expected = [("An otter swam.", "wild"), ("Both.", '["a", "b"]'), ("The mill stood idle.", "tame"), ("None.", None)]
    assert [record[1:] for record in reading(name, FASTTEXT, keep=("label",)).records] == expected
    rows = read_table(str(write(name, FASTTEXT)))
    assert [(row.text("text"), row.text("label") or None) for row in rows] == expected
    assert [row.number for row in rows] == [1, 3, 4, 5]


def with_class_labels(path, labels):
    names = {"_type": "ClassLabel", "names": ["tame", "wild"]}
    features = {"label": names, "tags": {"_type": "List", "feature": names}, "legs": {"_type": "Value"}}
    texts = [f"{['The mill grinds', 'An otter swims', 'It is'][label]} on day {at}." for at, label in enumerate(labels)]
    table = pa.table({"text": texts, "label": labels, "tags": [[1]] * len(labels), "legs": labels})
    pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}), path)
    return path


def test_class_labels_in_a_corpus_have_their_names(reading, tmp_path):
    content = with_class_labels(tmp_path / "a.parquet", [1, -1]).read_bytes()
    found = reading("a.parquet", content, keep=("label", "tags", "legs"))
    assert [document.kept for document in found.documents] == [("wild", '["wild"]', "1"), (None, '["wild"]', "-1")]


@pytest.mark.parametrize(("known", "labels"), [(("0", "1"), ["1", "-"]), (("tame", "wild"), ["wild", "-"])])
def test_a_model_that_learned_the_numbers_gets_the_numbers(tmp_path, known, labels):
    rows = read_table(str(with_class_labels(tmp_path / "a.parquet", [1, -1])), labels=known)
    assert [row.text("label") for row in rows] == labels


def test_a_classifier_learns_the_names_and_no_class_of_minus_one(cli, write, tmp_path):
    parquet = with_class_labels(tmp_path / "a.parquet", [0, 1, -1] * 3)
    lines = write("a.txt", "__label__tame The mill grinds.\n__label__wild An otter swims.\n" * 3)
    for table in (parquet, lines):
        result = cli("sentences", "train", table, "--task", "classify", "--out", f"{table}.model", "--json")
        assert result.rows()[0]["labels"] == ["tame", "wild"]
        assert ("rows left out for that: 3" in result.err) == (table == parquet)


@pytest.mark.parametrize("ending", [".1", ".1.gz", ".gz.2", "-20260102", ".2026-01-02.3", ".2026-01-02T10:00:00Z"])
def test_a_rotated_file_keeps_its_format(reading, ending):
    content = b"id,text\n1,An otter swam.\n"
    assert reading(f"a.csv{ending}", gzip.compress(content) if "gz" in ending else content).records == RECORDS[:1]


@pytest.mark.parametrize(("known", "expected"), [((), "wild"), (("0", "1"), "1")])
def test_minus_one_is_no_class_even_beside_a_single_one(tmp_path, known, expected):
    warnings = []
    rows = read_labelled(str(with_class_labels(tmp_path / "a.parquet", [1, -1, 1])), warnings.append, known)
    assert [row.text("label") for row in rows] == [expected] * 2
    assert "rows left out for that: 1" in warnings[0]


def test_texts_to_predict_lose_their_fasttext_labels(write):
    table = UserTable.read(str(write("a.txt", "__label__a It is late.\n__label__b It is paid.\n")), "classify")
    assert table.items.sides[0] == ["It is late.", "It is paid."]
