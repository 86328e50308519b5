"""Every file of rows has the format that its suffix names. The texts are model-written."""

import json

import pandas as pd
import pytest

import sensegrow

ROWS = [
    {"id": "a", "text": 'A crane, "the big one",\tlifted\nthe café.', "label": "machine"},
    {"text": "Cranes nest in the marsh.", "label": "bird"},
]
READERS = {
    "csv": pd.read_csv,
    "CSV.gz": pd.read_csv,
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "parquet": pd.read_parquet,
    "xlsx": pd.read_excel,
    "json": lambda path: pd.DataFrame(json.loads(path.read_text())),
    "jsonl.bz2": lambda path: pd.read_json(path, lines=True, precise_float=True),
    "ndjson.xz": lambda path: pd.read_json(path, lines=True, precise_float=True),
    "txt": lambda path: pd.read_json(path, lines=True, precise_float=True),
}


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    sensegrow.train_sentences(ROWS * 3, folder / "model", task="classify")
    sensegrow.index_sentences(ROWS, folder / "index")
    return folder


@pytest.mark.parametrize("suffix", READERS)
def test_predict_follows_the_suffix_and_reads_its_file_back(cli, folder, write, tmp_path, suffix):
    path = tmp_path / f"p.{suffix}"
    cli("sentences", "predict", folder / "model", write("in.jsonl", ROWS[::-1]), "--out", path, "--json").rows()
    frame = READERS[suffix](path)
    assert set(frame.columns) == {"id", "text", "record_label", "label", "confidence"}
    assert frame[["text", "label"]].to_numpy().tolist() == [[row["text"], row["label"]] for row in ROWS[::-1]]
    assert frame["id"][1] == "a"
    assert cli("sentences", "evaluate", folder / "model", path, "--json").rows()[0]["accuracy"] == 1


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_predictions_and_results_follow_the_suffix(cli, folder, demo_run, write, tmp_path, suffix):
    def written(*command):
        cli(*command, path := tmp_path / f"p.{suffix}", "--json").rows()
        return READERS[suffix](path)

    labels = written("sentences", "evaluate", folder / "model", write("gold.jsonl", ROWS), "--predictions")
    assert labels["label"].tolist() == ["machine", "bird"]
    gold = write("senses.jsonl", [{"id": "x", "text": "[[Cranes]] nest in the marsh.", "sense": "crane_bird"}])
    senses = written("evaluate", gold, "--run", demo_run, "--predictions")
    assert senses[["id", "sense"]].to_numpy().tolist() == [["x", "crane_bird"]]
    search = "sentences", "search", folder / "index", "--method", "bm25"
    assert written(*search, "marsh", "--out")["text"].tolist() == [ROWS[1]["text"]]
    nothing = written(*search, "zzyzx", "--out")
    assert (len(nothing), list(nothing.columns)) == (0, ["query_id", "rank", "score", "id", "source", "text"])


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "xlsx", "json", "jsonl.bz2"])
def test_tag_writes_one_file_for_the_suffix_of_a_table(cli, demo_run, write, tmp_path, suffix):
    corpus = write("in/a.jsonl", [{"text": "=1 crane lifted the steel beams."}, ROWS[1]])
    path = tmp_path / "out" / f"tags.{suffix}"
    assert f"{path} has 2 occurrences" in cli("tag", corpus, "--run", demo_run, "--out", path).out
    rows = READERS[suffix](path).itertuples()
    assert [(row.text[row.start : row.end], row.sense) for row in rows] == [
        ("crane", "crane_machine"),
        ("Cranes", "crane_bird"),
    ]
    assert list(path.parent.iterdir()) == [path]


def test_tag_keeps_a_folder_and_spares_its_corpus(cli, demo_run, write, labels, tmp_path):
    corpus = write("in/a.jsonl", ROWS)
    for out in f"{tmp_path}/tags.parquet/", tmp_path / "tags.parquet":
        cli("tag", corpus, "--run", demo_run, "--out", out, "--json").rows()
        assert len(labels("tags.parquet")) == 2
    assert "would overwrite" in cli("tag", corpus.parent, "--run", demo_run, "--out", corpus).refusal()
    assert "would overwrite" in cli("tag", corpus, "--run", demo_run, "--out", demo_run / "manifest.json").refusal()


def test_what_a_workbook_cannot_hold_is_refused(cli, folder, tmp_path):
    predict = "sentences", "predict", folder / "model", "--text"
    for text in "A crane. " * 4000, "A crane \x1b.":
        assert "use .csv" in cli(*predict, text, "--out", tmp_path / "p.xlsx").refusal()
    assert ".xlsx" in cli(*predict, "A crane.", "--out", tmp_path / "p.xls").refusal()
    assert list(tmp_path.iterdir()) == []
