"""The notebook, spaCy and scikit-learn, and the sentence tasks from Python. The texts are model-written."""

import itertools
import pickle
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import sensegrow

CLASSES = {"billing": "payments, invoices and refunds of money", "delivery": "shipping of a parcel by a courier"}
SUBJECTS = {"billing": ["invoice", "payment", "refund"], "delivery": ["parcel", "courier", "shipment"]}
TICKETS = pd.DataFrame(
    {"text": f"My {subject} {complaint} {when}.", "label": label}
    for label, subjects in SUBJECTS.items()
    for subject, complaint, when in itertools.product(subjects, ["failed", "is a mess", "is wrong"], ["today", "again"])
)


def test_the_notebook_runs_and_shows_progress(model, tmp_path):
    notebook, shown = nbformat.read(Path(__file__).parents[2] / "docs" / "tour.ipynb", as_version=4), []

    class Client(nbclient.NotebookClient):
        def process_message(self, message, *rest):
            shown.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *rest)

    Client(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert any("<progress" in each and "Round 1" in each for each in shown)
    assert any("<mark>crane</mark>" in each for each in shown)


def test_the_spacy_component(demo_run):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("sensegrow", config={"run": str(demo_run)})
    texts = ["A crane lifted the steel beams.", "", "Cranes nest in the marsh."]
    docs = list(pickle.loads(pickle.dumps(nlp)).pipe(texts))
    assert [[(span.text, span.label_) for span in doc.spans["senses"]] for doc in docs] == [
        [("crane", "crane_machine")],
        [],
        [("Cranes", "crane_bird")],
    ]
    assert [token._.sense for token in nlp(texts[0])[:2]] == [None, "crane_machine"]


def test_the_estimator_learns_from_descriptions_or_some_labels():
    described = clone(sensegrow.SentenceClassifier(CLASSES, rounds=1)).fit(TICKETS["text"])
    assert pickle.loads(pickle.dumps(described)).score(TICKETS["text"], TICKETS["label"]) >= 0.9
    numbers = np.where(TICKETS["label"] == "billing", 10, 2)
    seeded = sensegrow.SentenceClassifier(rounds=1).fit(TICKETS["text"], np.where(TICKETS.index % 6, -1, numbers))
    assert seeded.classes_.tolist() == [2, 10]
    assert seeded.score(TICKETS["text"], numbers) >= 0.9
    assert seeded.predict_proba(["My parcel"]).sum() == pytest.approx(1)


def test_the_sentence_tasks(tmp_path):
    grown = sensegrow.grow_sentences(TICKETS[["text"]], tmp_path / "run", classes=CLASSES, rounds=1)
    assert grown.evaluate(TICKETS).accuracy >= 0.9
    trained = sensegrow.train_sentences(grown.labels(), tmp_path / "model", task="classify")
    assert [each.label for each in trained.predict(["Where is my parcel?", "I want a refund"])] == [
        "delivery",
        "billing",
    ]
    assert trained.predict([]) == []
    with pytest.raises(sensegrow.InputError, match="a string"):
        trained.predict([("two", "texts")])
    with pytest.raises(sensegrow.InputError, match="load_sentences"):
        sensegrow.load(tmp_path / "run")
    assert "courier" in sensegrow.index_sentences(TICKETS, tmp_path / "index").search("couriers", top_k=1)[0].text
