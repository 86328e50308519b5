"""Every entry point reads a table in the same way. The texts are model-written."""

import csv
import io

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sensegrow

TEXTS = ["A crane lifted the café's steel beams.", "Cranes nest in the marsh."]
SENSES = ["crane_machine", "crane_bird"]
ENCODED = [text.encode() for text in TEXTS]
CRANE = {"crane": {"bird": "a tall wading bird of marshes", "machine": "a machine that lifts loads"}}
TABLES = {
    "columns": {"id": [1, 2], "text": TEXTS},
    "records": [{"id": 1, "text": TEXTS[0]}, {"id": 2, "text": TEXTS[1]}],
    "a name with capitals": pd.DataFrame({"Text ": TEXTS}),
    "Arrow": pa.table({"text": TEXTS}),
    "datasets": datasets.Dataset.from_dict({"text": TEXTS}),
    "bytes in columns": {"text": np.array(ENCODED)},
    "bytes in records": [{"text": text} for text in ENCODED],
    "bytes in pandas": pd.DataFrame({"text": ENCODED, "picture": [b"\xff\xd8"] * 2}),
    "bytes in Arrow": pa.table({"text": ENCODED}),
    "paragraphs of bytes": pd.DataFrame({"text": [np.array([text]) for text in ENCODED]}),
}
every_table = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)


@pytest.fixture(scope="module")
def run(demo_run):
    return sensegrow.load(demo_run)


@pytest.fixture(scope="module")
def classifier(model, tmp_path_factory):
    table = pd.DataFrame({"text": ENCODED * 3, "label": [b"machine", b"bird"] * 3})
    return sensegrow.train_sentences(table, tmp_path_factory.mktemp("tables") / "model", task="classify")


@every_table
def test_tag_and_predict_read_the_text_column(run, classifier, table):
    assert [labels.text for labels in run.tag(table)] == TEXTS
    assert [label.sense for (label,) in run.tag(table)] == SENSES
    assert classifier.predict(table) == classifier.predict(TEXTS)
    assert [prediction.label for prediction in classifier.predict(table)] == ["machine", "bird"]


def test_columns_streams_of_records_and_tokens(run, classifier):
    for texts in ENCODED, pd.Series(ENCODED), np.array(TEXTS)[:, None]:
        assert classifier.predict(texts) == classifier.predict(TEXTS)
    assert run.tag(pd.Series(ENCODED)) == run.tag(iter(TABLES["records"])) == run.tag(TEXTS)
    tokens = [text.split() for text in TEXTS]
    assert run.tag({"text": tokens}, tokens=True) == run.tag(tokens, tokens=True)
    assert run.tag([{"text": pd.NA}, {"text": float("nan")}, {"id": 3}]) == [[], [], []]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"body": TEXTS}, 'no column "text".*body'),
        ({"text": TEXTS[0]}, "must be lists of one length"),
        ({"text": TEXTS, "TEXT": TEXTS}, "two columns have one name"),
        ({"text": [b"fine", "café".encode("cp1252")]}, "row 2: .*not UTF-8"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_everywhere(run, classifier, tmp_path, table, message):
    for call in run.tag, classifier.predict, lambda corpus: sensegrow.grow(corpus, tmp_path / "run", inventory=CRANE):
        with pytest.raises(sensegrow.InputError, match=message):
            call(table)


def test_bytes_are_text_in_a_corpus_an_inventory_seeds_and_gold(tmp_path):
    corpus = pd.DataFrame({"id": [b"a", b"b"], "text": ENCODED, "desk": [b"north", pd.NA]})
    inventory = {"lemma": [b"crane"] * 2, "sense": [b"machine", b"bird"], "cues": [[b"steel"], [b"marsh"]]}
    seeds = {b"The [[crane]] flew off.": b"bird"}
    run = sensegrow.grow(corpus, tmp_path / "run", inventory=inventory, seeds=seeds, keep=["desk"], min_confidence=0)
    assert {(row["doc_id"], row["text"], row["sense"], row["desk"]) for row in run.labels().to_pylist()} == {
        ("a", TEXTS[0], "machine", "north"),
        ("b", TEXTS[1], "bird", None),
        (None, "The crane flew off.", "bird", None),
    }
    assert run.evaluate([{"text": b"A [[crane]] in a marsh.", "sense": b"bird"}]).accuracy == 1


def test_bytes_are_text_in_parquet_files(cli, demo_run, labels, tmp_path):
    table = pa.table({"text": [[ENCODED[0]], [b"A crane \xff."]], "tags": [[b"a"], []]})
    pq.write_table(table, path := tmp_path / "a.parquet")
    command = "tag", path, "--run", demo_run, "--out", tmp_path / "run", "--keep", "tags"
    assert 'row 2: the column "text" has bytes that are not UTF-8' in cli(*command, "--strict").refusal()
    assert cli(*command, "--json").rows()[0]["lost"] == 1
    assert {(row["text"], row["tags"]) for row in labels()} == {(TEXTS[0], '["a"]'), ("A crane \ufffd.", "[]")}


def test_an_error_names_the_table_and_no_temporary_file(run, tmp_path):
    with pytest.raises(sensegrow.InputError, match=r"^gold, row 1: mark one target"):
        run.evaluate({"No mark.": "crane_bird"})
    with pytest.raises(sensegrow.InputError, match=r'^train: every label is "a"'):
        sensegrow.train_sentences({"One.": "a", "Two.": "a"}, tmp_path / "model", task="classify")


@pytest.fixture
def predicted_texts(cli, classifier, write):
    def predicted_texts(content):
        rows = cli("sentences", "predict", classifier.path, write("a.tsv", content), "--json").rows()
        return [row["text"] for row in rows]

    return predicted_texts


@pytest.mark.parametrize("row", ["{id}\t{text}", "{text}\t{id}", "{id}\t{text}\t\r"])
def test_a_tsv_with_no_quoting_keeps_every_row(cli, demo_run, predicted_texts, write, tmp_path, row):
    texts = [f"Crane number {number} stands here." for number in range(40)]
    texts[4] = '"Look at the crane'
    texts[29] = 'The toy crane is 15"'
    lines = [row.format(id=number, text=text) for number, text in [("id", "text"), *enumerate(texts)]]
    content = "\n".join(lines)
    assert predicted_texts(content) == texts
    result = cli("tag", write("a.tsv", content), "--run", demo_run, "--out", tmp_path / "run", "--strict", "--json")
    assert result.rows()[0]["documents"] == 40


def test_quotes_in_two_cells_of_one_row_do_not_join_them(predicted_texts):
    assert predicted_texts('text\tsize\n"Big crane\t15"\n') == ['"Big crane']


@pytest.mark.parametrize("columns", [("id", "text"), ("text", "id"), ("id", "text", "note"), ("text",)])
def test_a_quoted_tsv_keeps_its_cells(predicted_texts, columns):
    texts = [
        '"Look" at the crane',
        "Two\nlines",
        "An\n\tindent",
        "A\ttab",
        "A\ttab and\nthree\nlines",
        'Empty\n\nline of 15"',
    ]
    writer = csv.DictWriter(out := io.StringIO(), columns, delimiter="\t", extrasaction="ignore")
    writer.writeheader()
    writer.writerows({"id": 1, "text": text, "note": "n"} for text in texts)
    assert predicted_texts(out.getvalue()) == texts


@pytest.mark.parametrize(
    ("content", "reading"),
    [('text\n"A crane\nA crane of 15"\n', "one cell"), ('id\ttext\n1\t"A crane\n2\tA crane of 15"\n', "rows")],
)
def test_a_tsv_that_can_be_read_in_two_ways_gets_a_warning(cli, demo_run, write, tmp_path, content, reading):
    path = write("a.tsv", content)
    assert (
        f"row 2: 2 lines between quotes are read as {reading}"
        in cli("tag", path, "--run", demo_run, "--out", tmp_path / "run").err
    )


def browser_seed(before, after, **more):
    start = len(before.encode("utf-16-le")) // 2
    return {"text": f"{before}crane{after}", "start": start, "end": start + 5, "sense": "machine", **more}


def test_offsets_as_a_browser_counts_them_mark_the_word(tmp_path):
    seeds = [
        browser_seed("🏦🏦 A ", " lifted the beams."),
        browser_seed("🏦 A big ", " lifted the beams."),
        browser_seed("🏦🏦🏦 Mind the ", "."),
        browser_seed("🏦" * 6 + " The ", " lifts beams.", lemma="crane"),
        {"text": "🏦🏦 One crane lifted it.", "start": 7, "end": 12, "sense": "machine"},
    ]
    run = sensegrow.grow({"text": TEXTS}, tmp_path / "run", inventory=CRANE, seeds=seeds, rounds=0, strict=True)
    assert [row["text"][row["start"] : row["end"]] for row in run.labels().to_pylist()] == ["crane"] * 5


@pytest.mark.parametrize("text", ["Déjà a crane lifted it.", "Déjà a crane, and it lifted."])
def test_offsets_that_have_slipped_are_refused(tmp_path, text):
    start = text.encode().index(b"crane")
    seeds = [{"text": text, "start": start, "end": start + 5, "sense": "machine"}]
    with pytest.raises(sensegrow.InputError, match=r"row 1: .*code points"):
        sensegrow.grow({"text": TEXTS}, tmp_path / "run", inventory=CRANE, seeds=seeds, rounds=0)


@pytest.mark.parametrize(("header", "row"), [("id\ttext\tnote", "{0}\t{1}"), ("text", "{1}")])
def test_an_unquoted_tsv_with_short_rows_or_one_column_keeps_every_row(predicted_texts, header, row):
    texts = ['"A fine film', *(f"Film {number} was dull" for number in range(10)), 'Its screen is 15"']
    lines = [header, *(row.format(*numbered) for numbered in enumerate(texts))]
    assert predicted_texts("\n".join(lines) + "\n") == texts
