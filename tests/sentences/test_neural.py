"""`make test-neural` checks that PyTorch is there before it runs these."""

import json
import shutil

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="the networks need the extra: run make test-neural")


def test_the_cnn_classifies_and_serves_as_a_representation(sentences, split, tmp_path):
    data, model = split("classify"), tmp_path / "cnn"
    train = "train", data.train, "--task", "classify"
    sentences(*train, "--model", "cnn", "--out", model)
    assert sentences("evaluate", model, data.gold)["accuracy"] >= 0.95
    sentences(*train, "--model", "cnn", "--out", tmp_path / "again")
    assert (model / "manifest.json").read_text() == (tmp_path / "again" / "manifest.json").read_text()
    assert {path.suffix for path in model.rglob("*.*")} == {".json", ".arrow"}
    alone, together = (
        sentences("predict", model, "--text", data.rows[3]["text"]),
        sentences("predict", model, data.gold),
    )
    assert alone[0]["confidence"] == pytest.approx(together[3]["confidence"], abs=1e-3)

    sentences(*train, "--network", model, "--representation", "network", "--out", tmp_path / "over")
    shutil.rmtree(model)
    assert sentences("evaluate", tmp_path / "over", data.gold)["accuracy"] >= 0.95


def test_training_stops_early_when_the_held_out_loss_rises(sentences, split, write, tmp_path):
    data = split("classify")
    dev = write("dev.jsonl", [row | {"label": "bad" if row["label"] == "good" else "good"} for row in data.rows])
    trained = sentences(
        "train", data.train, "--task", "classify", "--model", "cnn", "--dev", dev, "--out", tmp_path / "m"
    )
    assert trained["stopped"] == "the held-out loss stopped falling; the weights are those of step 4 of 16"


def test_the_cnn_reads_an_encoders_word_vectors(sentences, split, encoder_name, tmp_path):
    options = "--task", "classify", "--model", "cnn", "--encoder", encoder_name
    sentences("train", split("classify").train, *options, "--out", tmp_path / "cnn")
    assert sentences("predict", tmp_path / "cnn", "--text", "The hotel was amazing")[0]["label"] == "good"


@pytest.mark.parametrize(("task", "measure"), [("similarity", "pearson"), ("paraphrase", "accuracy")])
def test_the_manhattan_lstm(sentences, split, tmp_path, task, measure):
    data = split(task)
    sentences("train", data.train, "--task", task, "--model", "malstm", "--out", tmp_path / "model")
    assert sentences("evaluate", tmp_path / "model", data.gold)[measure] >= 0.9
    (same,) = sentences("predict", tmp_path / "model", "--text", "A cat sleeps", "--text", "A cat sleeps")
    assert same["score"] == 5 if task == "similarity" else same["label"] == "paraphrase"


def test_the_manhattan_score_is_the_exponential_of_the_distance():
    from sensegrow.bootstrap.tasks.sentences.neural.networks import Batch, MaLstm

    module, batch = (
        MaLstm(5, 4).eval(),
        Batch(torch.tensor([[1, 2], [3, 4]]), torch.zeros(2, 2, 4), torch.ones(2, 2) > 0),
    )
    one, other = module.pool(module.states(batch), batch).detach().numpy()
    assert module(batch).item() == pytest.approx(np.exp(-np.abs(one - other).sum()))


def test_skip_thought_learns_from_neighbours(cli, sentences, split, write, tmp_path):
    """Two made-up words are alike only in that the same sentences stand round them."""
    stories = {
        "Rain fell hard. {} came. Rivers rose quickly.": ("Blick", "Frob"),
        "Markets opened late. {} came. Prices dropped again.": ("Wug", "Zorp"),
    }
    corpus = write(
        "stories.jsonl", [{"text": story.format(name)} for story, names in stories.items() for name in names] * 40
    )
    data, model = split("similarity"), tmp_path / "model"
    train = "train", data.train, "--task", "similarity", "--model", "skip-thought", "--out", model
    assert "--corpus PATH" in cli("sentences", *train).refusal()
    assert "give running text" in cli("sentences", *train, "--corpus", data.train, "--text-field", "text_a").refusal()
    names = write("names.jsonl", [{"id": name, "text": f"{name} came."} for name in ("Frob", "Zorp")])

    def lead(*options):
        sentences(*train, "--corpus", corpus, *options)
        sentences("index", names, "--network", model, "--representation", "network", "--out", tmp_path / "index")
        score = {
            row["id"]: row["score"]
            for row in sentences("search", tmp_path / "index", "Blick came.", "--method", "dense")
        }
        return score["Frob"] - score["Zorp"]

    untrained = lead("--minutes", 0)
    assert "step 0 of 0" in json.loads((model / "manifest.json").read_text())["stopped"]
    assert lead() > max(untrained, 0) + 0.05
    assert sentences("evaluate", model, data.gold)["pearson"] > 0.8
