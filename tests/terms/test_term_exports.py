"""Exports of a terminology's run: training data for a recogniser, and the model."""

import random

import pytest

import sensegrow


def sentences_of(path):
    blocks = [block.splitlines() for block in path.read_text().split("\n\n") if block and "-DOCSTART-" not in block]
    return [[tuple(line.split("\t")) for line in block] for block in blocks]


def test_conll_has_every_sentence_and_the_longest_of_nested_mentions(cli, shared_term_run, tmp_path):
    (result,) = cli("export", shared_term_run, "--format", "conll", "--out", tmp_path / "a.conll", "--json").rows()
    sentences = sentences_of(tmp_path / "a.conll")
    colitis = next(sentence for sentence in sentences if ("ulcerative", "X:7", "B-TERM") in sentence)
    assert [word for word in colitis if word[2] != "O"] == [
        ("ulcerative", "X:7", "B-TERM"),
        ("colitis", "X:7", "I-TERM"),
    ]
    assert [
        ("The", "_", "O"),
        ("canteen", "_", "O"),
        ("was", "_", "O"),
        ("closed", "_", "O"),
        (".", "_", "O"),
    ] in sentences
    written = sum(tag == "B-TERM" for sentence in sentences for _, _, tag in sentence)
    assert (result["rows"], result["nested_mentions"]) == ({str(tmp_path / "a.conll"): written}, 5)
    assert written + 5 == len(sensegrow.load(shared_term_run).labels())


def test_a_sentence_with_a_doubtful_mention_is_left_out_and_not_marked_as_having_none(cli, shared_term_run, tmp_path):
    rows = sensegrow.load(shared_term_run).labels().to_pylist()
    least = max(row["confidence"] for row in rows if row["sense"] == "X:9") + 0.001
    result = cli(
        "export", shared_term_run, "--format", "conll", "--out", tmp_path / "a.conll", "--min-confidence", least
    )
    assert "sentences with a less confident mention" in result.out
    assert "tremor" not in (tmp_path / "a.conll").read_text()


def test_spacy_learns_a_recogniser_from_the_export(cli, shared_term_run, tmp_path):
    spacy = pytest.importorskip("spacy")
    assert (
        cli("export", shared_term_run, "--format", "spacy", "--out", tmp_path / "data", "--split", "80,0,20").status
        == 0
    )
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    train, test = (list(spacy.training.Corpus(tmp_path / f"data/{name}.spacy")(nlp)) for name in ("train", "test"))
    assert not {example.text for example in train} & {example.text for example in test}
    assert {entity.kb_id_ for example in train for entity in example.reference.ents} >= {"X:7", "X:11"}
    optimiser = nlp.initialize(lambda: train)
    for _ in range(12):
        random.shuffle(train)
        for batch in spacy.util.minibatch(train, 8):
            nlp.update(batch, sgd=optimiser)
    assert nlp.evaluate(test)["ents_f"] > 0.8


def test_the_model_alone_tags_alike_and_quotes_nothing(cli, shared_term_run, text_in, tmp_path):
    assert cli("export", shared_term_run, "--format", "model", "--out", tmp_path / "model").status == 0
    text = "She presented with hypoplastic nails and a tremor."
    assert sensegrow.load(tmp_path / "model").tag(text) == sensegrow.load(shared_term_run).tag(text)
    assert not any("seismograph of" in content for content in text_in(tmp_path / "model").values())
    assert "None" not in cli("status", tmp_path / "model").out


def test_a_format_that_does_not_suit_the_run_is_refused(cli, shared_term_run, demo_run, tmp_path):
    out = "--out", tmp_path / "out"
    assert "is for a run of --terms" in cli("export", demo_run, "--format", "conll", *out).refusal()
    assert "is for the senses of words" in cli("export", shared_term_run, "--format", "xml", *out).refusal()
    assert "marks every mention" in cli("export", shared_term_run, "--format", "spacy", "--balance", *out).refusal()
