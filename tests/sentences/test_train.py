import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("kind", ["auto", "nb", "loglinear", "svm"])
@pytest.mark.parametrize("task", ["classify", "paraphrase", "entailment", "similarity"])
def test_every_model_learns_every_task(sentences, split, tmp_path, task, kind):
    data = split(task)
    sentences("train", data.train, "--task", task, "--model", kind, "--out", tmp_path / "model")
    scores = sentences("evaluate", tmp_path / "model", data.gold)
    assert scores["pearson" if task == "similarity" else "accuracy"] >= (0.7 if kind == "nb" else 0.9)


@pytest.mark.parametrize("task", ["paraphrase", "entailment", "similarity"])
def test_the_scores_are_those_of_the_predictions(sentences, split, write, tmp_path, task):
    data, column = split(task), "score" if task == "similarity" else "label"
    wrong = [row | {column: other[column]} for row, other in zip(data.rows[:25], data.rows[::-1], strict=False)]
    gold = write("noisy.jsonl", rows := wrong + data.rows[25:])
    sentences("train", data.train, "--task", task, "--out", tmp_path / "model")
    scores = sentences("evaluate", tmp_path / "model", gold, "--predictions", tmp_path / "answers.jsonl")
    wanted, given = ([row[column] for row in each] for each in (rows, lines(tmp_path / "answers.jsonl")))
    if task == "similarity":
        assert scores["pearson"] == pytest.approx(np.corrcoef(wanted, given)[0, 1], abs=1e-3)
        assert scores["spearman"] == pytest.approx(stats.spearmanr(wanted, given).statistic, abs=1e-2)
        return
    kind = {"pos_label": "paraphrase"} if task == "paraphrase" else {"average": "macro"}
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(wanted, given))
    assert scores["f1"] == pytest.approx(metrics.f1_score(wanted, given, **kind))
    assert scores["accuracy"] < 1


def test_a_moved_model_answers_texts_tables_and_lines(cli, sentences, split, write, tmp_path):
    sentences("train", split("classify").train, "--task", "classify", "--out", tmp_path / "first")
    model = shutil.move(tmp_path / "first", tmp_path / "moved")
    assert sentences("predict", model, "--text", "An awful 🏦 café")[0]["label"] == "bad"
    table = write("new.csv", "Reviews\n\nID;Text\n7;A superb play\n8;!!!\n")
    sentences("predict", model, table, "--out", tmp_path / "out.jsonl")
    rows = lines(tmp_path / "out.jsonl")
    assert [row["ID"] for row in rows] == ["7", "8"]
    assert rows[0]["label"] == "good"
    assert rows[0]["confidence"] > rows[1]["confidence"]
    plain = write("new.txt", "A superb play\r\n\r\nlousy, dreadful\n")
    assert [row["label"] for row in sentences("predict", model, plain)] == ["good", "bad"]
    assert "would overwrite" in cli("sentences", "predict", model, table, "--out", table).refusal()
    assert "give --text once" in cli("sentences", "predict", model, "--text", "a", "--text", "b").refusal()
    assert "would overwrite" in cli("sentences", "predict", model, table, "--out", model / "manifest.json").refusal()
    result = cli("sentences", "evaluate", model, write("gold.csv", "text,label\nsuperb,GOOD\nso so,middling\n"))
    assert "accuracy 50.0%" in result.out
    assert "no label middling" in result.err
    foreign = write("gold.csv", "text,label\nsuperb,1\n")
    assert 'gold.csv, row 2: the model has no label "1"' in cli("sentences", "evaluate", model, foreign).refusal()


def test_a_similarity_does_not_depend_on_the_order(sentences, split, tmp_path):
    sentences("train", split("similarity").train, "--task", "similarity", "--out", tmp_path / "model")
    texts = "Two men are not riding 3 horses.", "A man rides an animal in Paris"
    one, other = (
        sentences("predict", tmp_path / "model", "--text", a, "--text", b)[0] for a, b in (texts, texts[::-1])
    )
    assert one["score"] == pytest.approx(other["score"], abs=1e-3)


def test_vectors_know_words_that_training_never_saw(sentences, split, write, demo_run, tmp_path):
    gold = write("gold.csv", "text,label\nfantastic,good\nabominable,bad\n")
    train = "train", split("classify").train, "--task", "classify", "--out", tmp_path / "model", "--representation"
    sentences(*train, "bag")
    assert sentences("evaluate", tmp_path / "model", gold)["accuracy"] == 0.5
    sentences(*train, "vectors", "--run", demo_run)
    assert sentences("evaluate", tmp_path / "model", gold)["accuracy"] == 1
    assert sum(path.name.startswith("head") for path in (tmp_path / "model" / "models").iterdir()) == 1


def test_an_encoder_reads_a_text_of_any_length(sentences, split, encoder_name, tmp_path):
    options = "--task", "classify", "--encoder", encoder_name, "--representation", "encoder"
    sentences("train", split("classify").train, *options, "--out", tmp_path / "model")
    for text, label in (("I loved every minute", "good"), ("So. " + "It was awful, the worst rubbish. " * 150, "bad")):
        assert sentences("predict", tmp_path / "model", "--text", text)[0]["label"] == label


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("text,label\na,x\n,y\n", "classify", 'row 3: "text" is empty'),
        ("text,label\na,x\nb,X\n", "classify", 'every label is "x"'),
        ("text,label\na,x\nb,y\n", "paraphrase", 'row 2: there is no column "text_a"'),
        ("text_a,text_b,score\na,b,1\nc,d,high\n", "similarity", 'row 3: the score "high" is no number'),
        ("text_a,text_b,label\na,b,x\nc,d,y\ne,f,z\n", "paraphrase", "takes at most 2"),
        ("text,label\na,x\nb,y\n", "classification", "must be one of classify"),
        ("text,label\na,x\nb,y\n", "classify --model malstm", "is for --task similarity or paraphrase"),
        ("text,label\na,x\nb,y\n", "classify --minutes 3", "--minutes is for --model cnn"),
        ("text,label\na,x\nb,y\n", "classify --representation encoder", "needs --encoder"),
        ("text,label\na,x\nb,y\n", "classify --positive z", "has the labels x, y"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(cli, write, tmp_path, table, options, message):
    result = cli("sentences", "train", write("t.csv", table), "--out", tmp_path / "model", "--task", *options.split())
    assert message in result.refusal()
    assert not (tmp_path / "model").exists()


def test_only_our_own_model_is_replaced_and_only_by_a_whole_one(cli, sentences, split, write, demo_run, tmp_path):
    data, notes = split("classify"), write("theirs/models/notes.txt", "mine")
    train = "sentences", "train", data.train, "--task", "classify", "--out"
    assert "choose a new or empty folder" in cli(*train, tmp_path / "theirs").refusal()
    assert notes.read_text() == "mine"
    assert "choose a new or empty folder" in cli(*train, demo_run).refusal()
    assert "is no sentence model" in cli("sentences", "evaluate", demo_run, data.gold).refusal()

    model = tmp_path / "model"
    assert cli(*train, model).status == 0
    before = sorted(model.rglob("*")), sentences("evaluate", model, data.gold)
    assert "holds no network" in cli(*train, model, "--network", model).refusal()
    assert (sorted(model.rglob("*")), sentences("evaluate", model, data.gold)) == before
    assert "holds a sentence model" in cli("sentences", "index", data.train, "--out", model).refusal()

    next(model.glob("models/head-*")).write_bytes(b"cut off")
    assert "is damaged" in cli("sentences", "evaluate", model, data.gold).refusal()
    (model / "manifest.json").write_text('{"sentences": "model", "format_version": 4}')
    assert "upgrade sensegrow" in cli("sentences", "evaluate", model, data.gold).refusal()


def test_the_word_commands_load_none_of_this_and_a_network_names_its_extra(split, tmp_path):
    script = f"""
import sys
sys.modules["torch"] = None
from sensegrow import cli
assert cli.run(["tag", "--text", "the bank"]) == cli.run(["sentences", "--help"]) == 0
assert not {{f"sensegrow.{{each}}.sentences" for each in ("bootstrap.tasks", "rules", "transforms")}} & set(sys.modules)
train = ["sentences", "train", {str(split("classify").train)!r}, "--task", "classify", "--out", "model"]
assert cli.run(train) == 0 and "apache_beam" not in sys.modules
sys.exit(cli.run([*train, "--model", "cnn"]))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 2, result.stderr
    assert "pip install 'sensegrow[neural]'" in result.stderr


def test_pairs_as_a_spreadsheet_saves_them(sentences, write, tmp_path):
    table = write("pairs.csv", "My pairs\n\nText_A ;Text_B;Score\nA cat, asleep;A cat sleeps;4,5\nA cat;Rain;1\n")
    assert sentences("train", table, "--task", "similarity", "--out", tmp_path / "model")["rows"] == 2
    assert sentences("evaluate", tmp_path / "model", table)["pearson"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["1.0", "1", "0", "0,0", "-"], ["0", "1"]),
        (["+", "-", "0"], ["+", "-", "0"]),
        ([["good"], "bad"], ["bad", "good"]),
    ],
)
def test_labels_as_people_write_them(cli, write, tmp_path, written, labels):
    rows = [{"text": f"Film {number} of {label}.", "label": label} for label in written for number in range(2)]
    result = cli(
        "sentences", "train", table := write("t.jsonl", rows), "--task", "classify", "--out", tmp_path / "m", "--json"
    )
    assert result.rows()[0]["labels"] == labels
    assert ('row 9: "-" stands for no label' in result.err) == (len(written) == 5)
    assert cli("sentences", "evaluate", tmp_path / "m", table).status == 0
    several = write("u.jsonl", [{"text": "A film.", "label": ["good", "bad"]}])
    assert "row 1: the label is a list of 2" in cli("sentences", "evaluate", tmp_path / "m", several).refusal()
