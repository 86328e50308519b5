"""Encoders that PyTorch runs. `make test-neural` checks that it is there before it runs these."""

import json
import shutil
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from sensegrow.bootstrap.evidence.encoder import runtimes
from sensegrow.bootstrap.evidence.encoder.network import Network, Passage
from sensegrow.bootstrap.evidence.encoder.pooling import POOLINGS
from sensegrow.bootstrap.evidence.encoder.runtimes import TorchRuntime
from sensegrow.bootstrap.evidence.encoder.source import encoder_files
from sensegrow.bootstrap.tasks.induction.clustering import SubstituteVectors

transformers = pytest.importorskip("transformers", reason="these need the extra: run make test-neural")
torch = pytest.importorskip("torch")

SENTENCES, MASKED = "sentence-transformers/all-MiniLM-L6-v2", "distilbert/distilbert-base-uncased"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model with no ONNX export."""
    folder = tmp_path_factory.mktemp("weights")
    transformers.AutoModel.from_pretrained(SENTENCES).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(SENTENCES).save_pretrained(folder)
    return folder


def test_the_vectors_are_those_of_transformers(folder):
    text = "The crane's naïve mate stood in the marsh."
    given = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    theirs = transformers.AutoModel.from_pretrained(folder)(**given).last_hidden_state[0].mean(0).detach().numpy()
    (ours,) = Network(encoder_files(str(folder), offline=True)).embed([Passage(text)]).passages
    assert ours @ theirs / np.linalg.norm(theirs) > 0.999


def test_a_models_own_weights_teach_and_tag(cli, grow_demo, folder, tmp_path):
    result = grow_demo("--encoder", folder, "--rounds", 1, "--device", "cpu")
    assert result.status == 0, result.err
    tag = "tag", "--run", tmp_path / "run", "--json", "--text", "Egrets and a crane preened their plumage."
    (row,) = cli(*tag, "--explain").rows()
    assert row["sense"] == "crane_bird"
    assert {each["kind"]: each["log_odds"] for each in row["explanation"]["reasons"]}["encoder"] > 0
    if not torch.cuda.is_available():
        assert "finds no GPU" in cli(*tag, "--device", "cuda").refusal()


def test_a_masked_model_is_not_read_through_its_export(tmp_path):
    config = transformers.AutoConfig.from_pretrained(SENTENCES, num_hidden_layers=1)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(SENTENCES).save_pretrained(tmp_path)
    (tmp_path / "model.onnx").write_text("its output would be scores of words")
    assert encoder_files(str(tmp_path), offline=True).mask == "[MASK]"


def test_an_export_that_does_not_run_gives_way_to_the_weights(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "model")
    (copy / "model.onnx").write_text("its weights are in another file")
    assert encoder_files(str(copy), offline=True).fingerprint == encoder_files(str(folder), offline=True).fingerprint


def test_substitutes_part_the_senses_of_a_verb_within_one_topic(cli, write, labels, tmp_path, monkeypatch):
    people, firms = ("manager", "owner", "director", "chairman"), ("company", "factory", "hotel", "restaurant")
    uses = {
        "manage": "The {} has [[run]] the {} for years, and made it profitable.",
        "hurry": "The {} had to [[run]] out of the {} and down the street.",
    }
    rows = [
        {"id": f"{use} {person} {firm}", "text": text.format(person, firm), "lemma": "run", "pos": "v"}
        for use, text in uses.items()
        for person in people
        for firm in firms
    ]
    induce = "induce", "--examples", write("uses.jsonl", rows), "--encoder", MASKED, "--out", tmp_path / "run"
    with monkeypatch.context() as patch:
        patch.setattr(SubstituteVectors, "cluster", Mock(side_effect=RuntimeError("cut off")))
        assert "cut off" in cli(*induce, "--senses", 2).err
    monkeypatch.setattr(TorchRuntime, "predictions", Mock(side_effect=AssertionError("the contexts are read again")))
    senses = {each["sense"]: each["substitutes"] for each in cli(*induce, "--senses", 2, "--json").rows()[0]["senses"]}
    (hurry, _), (manage, _) = sorted({(row["doc_id"].split()[0], row["sense"]) for row in labels()})
    assert (hurry, manage, len(senses)) == ("hurry", "manage", 2)
    assert [name for name, own in senses.items() if name != f"run_{own[0]}"] == [], json.dumps(senses)
    assert not {"the", "a", "been", "be", "was", "had"} & {word for own in senses.values() for word in own}
    assert "in its place" in cli(*induce, "--senses", 2).out


def test_without_pytorch_numpy_gives_the_same_vectors(folder, monkeypatch):
    passages = [Passage("The crane's naïve mate stood in the marsh.", [(4, 9)]), Passage("A bank.", [(2, 6)])]
    theirs = Network(encoder_files(str(folder), offline=True)).embed(passages)
    monkeypatch.setattr("sensegrow.bootstrap.evidence.encoder.source.has_torch", lambda: False)
    network = Network(encoder_files(str(folder), offline=True))
    ours = network.embed(passages)
    assert network.runtime.precision == "numpy"
    assert np.vecdot(ours.passages, theirs.passages).min() > 0.999
    assert np.vecdot(ours.spans, theirs.spans).min() > 0.999


@pytest.mark.parametrize("pooling", POOLINGS)
def test_the_padding_for_a_gpu_changes_no_vector(folder, monkeypatch, pooling):
    network = Network(replace(encoder_files(str(folder), offline=True), pooling=pooling), device="cpu")
    passages = [Passage("A crane stood " + "very " * count + "still.", [(2, 7), (8, 13)]) for count in range(0, 30, 3)]
    passages.append(Passage("No span."))
    plain = network.embed(passages)
    shapes = []
    pooled = network.runtime.pooled
    monkeypatch.setattr(network.runtime, "pooled", lambda batch: shapes.append(batch.ids.shape) or pooled(batch))
    monkeypatch.setattr(TorchRuntime, "on_gpu", True)
    monkeypatch.setattr(runtimes, "GPU_BATCH_PIECES", 192)
    padded = network.embed(passages)
    assert set(shapes) == {(12, 16), (6, 32), (4, 48)}
    for name, vectors in vars(plain).items():
        assert np.vecdot(vectors, getattr(padded, name)).min() > 0.999


def test_auto_starts_a_gpu_only_for_enough_work(folder, monkeypatch):
    asked = []
    load = TorchRuntime._load
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(runtimes, "_uses_gpu", lambda device: asked.append("is there a GPU") or True)
    monkeypatch.setattr(TorchRuntime, "_load", lambda runtime, device: asked.append(device) or load(runtime, "cpu"))
    network = Network(encoder_files(str(folder), offline=True), device="auto")
    network.embed([Passage("A crane stood in the marsh.")])
    assert asked == ["cpu"]
    for _ in range(2):
        network.runtime.expect(100_000)
    assert asked == ["cpu", "is there a GPU", "cuda"]


def test_workers_feed_the_drivers_encoder(cli, grow_demo, folder, demo_data, labels, tmp_path, monkeypatch):
    assert grow_demo("--encoder", folder, "--rounds", 1, "--device", "cpu").status == 0
    tag = "tag", "--run", tmp_path / "run", demo_data / "corpus.jsonl", "--out"
    assert cli(*tag, tmp_path / "alone", "--workers", 1).status == 0
    load = Mock(side_effect=lambda files: TorchRuntime(files, "cpu"))
    monkeypatch.setattr("sensegrow.transforms.runners.runner.may_use_gpu", lambda device: True)
    monkeypatch.setattr("sensegrow.transforms.runners.runner.load_on_gpu", load)
    result = cli(*tag, tmp_path / "shared", "--workers", 2)
    assert result.status == 0, result.err
    assert load.call_count == 1
    alone, shared = ({row["id"]: row["confidence"] for row in labels(name)} for name in ("alone", "shared"))
    assert shared == pytest.approx(alone, abs=0.02)
