"""The default encoder, other languages, and `predict` on a user's own table. The texts are model-written."""

import csv
import datetime
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sensegrow
from sensegrow.bootstrap.evidence.encoder.network import Network, Passage
from sensegrow.bootstrap.evidence.encoder.source import encoder_files
from sensegrow.bootstrap.tasks.classes import encoders

CLASSES = "label,description\nfood,cooking and meals\nsport,games and athletes\n"
ENGLISH = [
    f"{who} {what}."
    for who in ("My aunt", "The neighbour", "A friend of ours", "That man", "Our teacher")
    for what in ("baked a cake", "fried the onions", "ate soup", "won the marathon", "scored a goal", "plays tennis")
]
SPANISH = [
    f"{who} {what}."
    for who in ("Mi tía", "El vecino de la plaza", "Un amigo del barrio", "Ese señor", "La maestra de los niños")
    for what in (
        "hornea un pastel",
        "fríe las cebollas",
        "come sopa",
        "gana el maratón",
        "marca un gol",
        "juega al tenis",
    )
]


@pytest.fixture
def grow(cli, write, tmp_path):
    def grow(texts, *options):
        corpus = write("a.jsonl", [{"text": text} for text in texts])
        inputs = corpus, "--classes", write("classes.csv", CLASSES)
        return cli("sentences", "grow", *inputs, "--rounds", 1, "--out", tmp_path / "run", *options)

    return grow


def test_a_new_run_has_an_encoder_and_an_old_one_keeps_its_setting(grow, manifest, encoder_name, tmp_path):
    assert grow(ENGLISH).status == 0
    assert manifest()["settings"]["encoder"] == encoder_name
    answers = sensegrow.load_sentences(tmp_path / "run").predict(["Lasagne tonight?", "Arsenal beat Chelsea."])
    assert [answer.label for answer in answers] == ["food", "sport"]
    assert grow(ENGLISH, "--no-encoder").status == 0
    assert grow([*ENGLISH, "One more."]).status == 0
    assert manifest()["settings"]["encoder"] is None
    assert not list(tmp_path.glob("run/models/encoder-*"))


def test_a_default_encoder_that_cannot_be_fetched_stops_the_run(grow, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "no models"))
    message = grow(ENGLISH, "--offline").refusal()
    assert "--encoder FOLDER" in message
    assert "--no-encoder" in message
    assert grow(ENGLISH, "--offline", "--no-encoder").status == 0


def test_a_bert_with_no_export_runs_without_pytorch(encoder_name, monkeypatch, tmp_path):
    from huggingface_hub import hf_hub_download

    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (tmp_path / name).symlink_to(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", name))
    monkeypatch.setattr("sensegrow.bootstrap.evidence.encoder.source.has_torch", lambda: False)
    passages = list(map(Passage, ENGLISH))
    ours = Network(encoder_files(str(tmp_path), offline=True)).embed(passages).passages
    exported = Network(encoder_files(encoder_name, offline=False)).embed(passages).passages
    assert (ours * exported).sum(axis=1).min() > 0.97  # the export is quantised


def test_another_language_gets_the_multilingual_encoder(grow, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "no models"))
    assert "multilingual" in encoders.default_encoder("es")
    assert encoders.default_encoder("es") in grow(SPANISH, "--language", "es", "--offline").refusal()


def test_a_corpus_in_another_language_is_named(grow):
    assert "seems to be Spanish, but is read as English" in grow(SPANISH, "--no-encoder").err
    assert "another --language" in grow(SPANISH, "--language", "es").refusal()


def test_seeds_and_rules_meet_the_corpus_in_its_language(grow, write, labels):
    texts = ["L'équipe a gagné le match.", "J'aime l'omelette.", "C'est l'heure du dîner.", "Il court l'épreuve."]
    seeds = write("seeds.csv", f"text,label\n{texts[0]},sport\n{texts[1]},food\n")
    rules = write("rules.toml", '[[rule]]\nname = "race"\nlabel = "sport"\ncues = ["épreuve"]\nweight = 10\n')
    result = grow(texts, "--language", "fr", "--no-encoder", "--seeds", seeds, "--rules", rules, "--min-confidence", 0)
    assert result.status == 0, result.err
    origins = [(row["text"], row["origin"]) for row in labels()]
    assert sorted(origins) == sorted(zip(texts, ["seed", "seed", "classifier", "rule:race"], strict=True))


@pytest.fixture(scope="module")
def trained(model, tmp_path_factory):
    rows = [{"text": text, "label": "food" if number % 6 < 3 else "sport"} for number, text in enumerate(ENGLISH)]
    return sensegrow.train_sentences(rows, tmp_path_factory.mktemp("trained"), task="classify")


def test_predict_gives_back_the_users_table(cli, trained, write, tmp_path):
    table = write(
        "t.csv",
        "My export\n;Body;start;Label;note;note\n007;He plays tennis.;=1+1;old;a;b\n3;;x;;c;d\n1;She ate soup.;9;;;e\n",
    )
    assert "--text-field" in cli("sentences", "predict", trained.path, table).refusal()
    options = "--text-field", "body", "--probabilities", "--out", tmp_path / "out.csv"
    result = cli("sentences", "predict", trained.path, table, *options)
    assert "no answer for 1 row with an empty text" in result.err
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header[:6] == ["Unnamed: 0", "Body", "start", "record_Label", "note", "note.1"]
    assert header[6:] == ["label", "confidence", "probability_food", "probability_sport"]
    assert [row[:7] for row in rows] == [
        ["007", "He plays tennis.", "'=1+1", "old", "a", "b", "sport"],
        ["3", "", "x", "", "c", "d", ""],
        ["1", "She ate soup.", "9", "", "", "e", "food"],
    ]
    assert rows[0][7] == rows[0][9]
    assert float(rows[0][8]) + float(rows[0][9]) == pytest.approx(1, abs=1e-3)


def test_predict_keeps_the_types_of_values(cli, trained, write, tmp_path):
    records = [{"id": 1, "text": "He ate soup.", "tags": {"a": [1]}}, {"id": "b", "text": "She won.", "tags": None}]
    rows = cli("sentences", "predict", trained.path, write("t.jsonl", records), "--json").rows()
    assert [{name: row[name] for name in records[0]} for row in rows] == records
    assert cli("sentences", "predict", trained.path, tmp_path / "t.jsonl", "--out", tmp_path / "o.jsonl").status == 0
    assert [json.loads(line) for line in (tmp_path / "o.jsonl").read_text().splitlines()] == rows
    assert cli("sentences", "predict", trained.path, tmp_path / "t.jsonl", "--out", tmp_path / "o.xlsx").status == 0

    table = pa.table({"day": [datetime.date(2020, 1, 2)], "text": ["He ate soup."], "sizes": [[1.5]]})
    table = table.append_column("raw", pa.array([b"\xff"])).append_column("small", pa.array([1], pa.int8()))
    pq.write_table(table, tmp_path / "t.parquet")
    assert (
        cli("sentences", "predict", trained.path, tmp_path / "t.parquet", "--out", tmp_path / "o.parquet").status == 0
    )
    assert pq.read_table(tmp_path / "o.parquet").select(table.column_names).equals(table)


def test_a_data_frame_comes_back_with_its_index(trained):
    frame = pd.DataFrame({"body": ["He plays tennis.", None], "label": [1, 2]}, index=["x", "y"])
    predicted = trained.predict_table(frame, text_field="body", probabilities=True)
    assert list(predicted)[:4] == ["body", "record_label", "label", "confidence"]
    assert (predicted.loc["x", "label"], predicted.loc["y", "record_label"]) == ("sport", 2)
    assert pd.isna(predicted.loc["y", "label"])
    assert list(frame) == ["body", "label"]
