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
from sklearn.exceptions import NotFittedError, SkipTestWarning
from sklearn.model_selection import cross_val_score
from sklearn.utils import estimator_checks, get_tags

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


def senses_of(doc):
    spans = [(span.text, span.label_, span._.sense) for span in doc.spans["senses"]]
    return spans, [(token.text, token._.sense) for token in doc if token._.sense]


def test_a_second_pass_of_the_spacy_component_replaces_the_first(demo_run):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("sensegrow", config={"run": str(demo_run)})
    doc = nlp("A crane.")
    assert doc[1]._.sense is not None
    doc = nlp.add_pipe("sensegrow", "strict", config={"run": str(demo_run), "min_confidence": 1.0})(doc)
    assert senses_of(doc) == ([], [])
    assert (doc[1]._.sense_confidence, doc[1]._.sense_definition, doc[1:2]._.sense) == (None, None, None)


@pytest.mark.parametrize("place", [{"before": "merge_entities"}, {"after": "merge_entities"}])
def test_the_spacy_spans_follow_merged_tokens(demo_run, place):
    import spacy

    nlp = spacy.blank("en")
    entities = [{"label": "NAME", "pattern": pattern} for pattern in ("New York City", "tower crane")]
    nlp.add_pipe("entity_ruler").add_patterns(entities)
    nlp.add_pipe("merge_entities")
    nlp.add_pipe("sensegrow", config={"run": str(demo_run)}, **place)
    doc = nlp("In New York City a tower crane lifted steel beams, and then another crane")
    stored = spacy.tokens.Doc(nlp.vocab).from_bytes(doc.to_bytes())
    for own in stored, doc.copy(), doc:
        assert senses_of(own) == (
            [("tower crane", "crane_machine", "crane_machine"), ("crane", "crane_machine", "crane_machine")],
            [("tower crane", "crane_machine"), ("crane", "crane_machine")],
        )
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert doc.spans["senses"][-1].start == len(doc) - 1


def test_the_estimator_passes_the_checks_of_scikit_learn():
    estimator = sensegrow.SentenceClassifier(CLASSES, rounds=1, encoder=False)
    tags = get_tags(estimator)
    assert (tags.input_tags.string, tags.input_tags.two_d_array, tags.target_tags.required) == (True, False, False)
    with pytest.warns(SkipTestWarning):  # most checks feed it numbers, so it skips them all
        estimator_checks.check_estimator(estimator)
    for check in (
        estimator_checks.check_estimator_tags_renamed,
        estimator_checks.check_valid_tag_types,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_mixin_order,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
    ):
        check("SentenceClassifier", estimator)
    with pytest.raises(NotFittedError):
        estimator.predict(["My parcel"])
    assert cross_val_score(estimator, TICKETS[["text"]], TICKETS["label"], cv=2).min() >= 0.8


@pytest.mark.parametrize(
    ("classes", "y", "message"),
    [
        (None, np.where(TICKETS["label"] == "billing", 1, -1), "only the label 1.*-1 means no label"),
        (None, [-1] * len(TICKETS), "-1 means no label"),
        ({-1: CLASSES["billing"], 1: CLASSES["delivery"]}, [-1, 1] * 18, "-1 means no label"),
        (None, np.linspace(0, 1, len(TICKETS)), "continuous"),
        (None, [0, 1], "36 texts and y 2 labels"),
        (CLASSES, [None, "billing", "refunds"] * 12, '^seeds, row 3: .*"refunds"'),
    ],
)
def test_the_estimator_says_what_is_wrong_with_y(classes, y, message):
    with pytest.raises(sensegrow.InputError, match=message) as raised:
        sensegrow.SentenceClassifier(classes).fit(TICKETS["text"], y)
    assert isinstance(raised.value, ValueError)


def test_the_estimator_keeps_integer_classes_and_takes_any_table(write):
    classes = pd.DataFrame({"label": [10, 2], "description": CLASSES.values()})
    some = pd.DataFrame({"y": [10, *[-1] * (len(TICKETS) - 1)]})
    for table, y in (classes, None), (write("classes.csv", classes.to_csv(index=False)), some):
        fitted = sensegrow.SentenceClassifier(table, rounds=1, encoder=False).fit(TICKETS.to_dict("list"), y)
        assert fitted.classes_.tolist() == [2, 10]
        assert fitted.predict({"text": [b"My parcel", b"My invoice"]}).tolist() == [2, 10]
    for call in fitted.predict, fitted.predict_proba, fitted.fit:
        with pytest.raises(ValueError, match="put this one in a list"):
            call("My parcel")


def test_minus_one_among_names_is_no_label():
    y = np.array([-1 if number % 6 else label for number, label in enumerate(TICKETS["label"])])
    assert sensegrow.SentenceClassifier(rounds=1, encoder=False).fit(TICKETS["text"], y).classes_.tolist() == [
        "billing",
        "delivery",
    ]


def test_the_estimator_learns_from_descriptions_or_some_labels():
    described = clone(sensegrow.SentenceClassifier(CLASSES, rounds=1, encoder=False)).fit(TICKETS["text"])
    assert pickle.loads(pickle.dumps(described)).score(TICKETS["text"], TICKETS["label"]) >= 0.9
    numbers = np.where(TICKETS["label"] == "billing", 10, 2)
    seeded = sensegrow.SentenceClassifier(rounds=1, encoder=False).fit(
        TICKETS["text"], np.where(TICKETS.index % 6, -1, numbers)
    )
    assert seeded.classes_.tolist() == [2, 10]
    assert seeded.score(TICKETS["text"], numbers) >= 0.9
    assert seeded.predict_proba(["My parcel"]).sum() == pytest.approx(1)


def test_the_sentence_tasks(tmp_path):
    grown = sensegrow.grow_sentences(TICKETS[["text"]], tmp_path / "run", classes=CLASSES, encoder=False, rounds=1)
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
