"""The fast model that answers in place of a run's classifier. The texts are put together from lists of words."""

import copy
import dataclasses
import pickle
import random
import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import sensegrow
from sensegrow.api.sentences import Prediction
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tasks.classes import distilling
from sensegrow.bootstrap.tasks.classes.rule_votes import RuleVotes
from sensegrow.bootstrap.tasks.sentences.features import block_of, terms_of
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
from sensegrow.bootstrap.tasks.sentences.sections import SECTION_CHARACTERS, Sections
from sensegrow.bootstrap.tasks.sentences.sources import STUDENT
from sensegrow.bootstrap.tasks.sentences.student import StudentInputs
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, Items

TOPICS = {
    "billing": "invoice payment refund charge receipt tax",
    "delivery": "parcel courier shipment package truck postage",
    "food": "bread cheese soup dinner recipe butter",
    "music": "guitar song concert piano melody choir",
    "sport": "football referee goal tennis match athlete",
    "weather": "rain snow storm wind cloud frost",
    "health": "doctor fever hospital nurse medicine cough",
    "school": "teacher lesson pupil homework exam classroom",
}
FILLERS = ["today", "again", "really", "perhaps", "there", "please", "new", "old"]


def texts(count, seed):
    draw = random.Random(seed)
    topics = [words.split() for words in TOPICS.values()]

    def text():
        words = draw.sample(draw.choice(topics), 3) + draw.sample(draw.choice(topics), 1) + draw.sample(FILLERS, 2)
        return " ".join(draw.sample(words, len(words)))

    return [text() for _ in range(count)]


NEW = texts(300, seed=1)


def grow(folder, count=1200, **options):
    options = {"encoder": False, "rounds": 1, "unit": "document", "quiet": True, "workers": 1} | options
    return sensegrow.grow_sentences({"text": texts(count, seed=0)}, folder, classes=TOPICS, **options)


@pytest.fixture(scope="module")
def run(model, tmp_path_factory):
    return grow(tmp_path_factory.mktemp("student") / "run")


@pytest.fixture(scope="module")
def classifier(run):
    return SentenceModel.open(run.path)


def test_the_student_answers_and_agrees_with_the_classifier(classifier):
    scored = classifier.scorer()(Items((NEW,)))
    whole = dataclasses.replace(classifier, student="").answer(Items((NEW,)))
    assert scored.is_distilled.mean() > 0.9
    assert (classifier.decided(scored).values == whole.values).mean() > 0.95
    assert classifier.decided(scored).confidence.mean() == pytest.approx(whole.confidence.mean(), abs=0.08)


def test_the_classifier_answers_for_doubted_long_and_empty_texts(run):
    model = open_run(run.path).model()
    items = Items(([*NEW, "rain and snow " * SECTION_CHARACTERS, ""],))
    whole = SentenceModel.of_run(model.without(STUDENT))
    expected = whole.scorer()(items)
    lead = np.diff(np.sort(expected.values, axis=1)[:, -2:], axis=1)
    wary = dataclasses.replace(model.load(STUDENT), least_margin=float(np.median(lead)))
    cascade = SentenceModel.of_run(model.with_part(STUDENT, wary))
    scored = cascade.scorer()(items)
    doubted = ~scored.is_distilled
    assert 0.1 < doubted.mean() < 0.9
    assert doubted[-2:].all()
    assert scored.values[doubted] == pytest.approx(expected.values[doubted], abs=1e-3)
    assert cascade.decided(scored).confidence[doubted] == pytest.approx(
        whole.decided(expected).confidence[doubted], abs=1e-3
    )


def test_an_answer_does_not_depend_on_the_batch(run):
    for text, together in zip(NEW[:40], run.predict(NEW), strict=False):
        (alone,) = run.predict([text])
        assert alone.label == together.label
        assert alone.probabilities == pytest.approx(together.probabilities, abs=1e-3)


def test_a_run_with_an_encoder_gets_a_student(encoder_name, tmp_path):
    classifier = SentenceModel.open(grow(tmp_path / "run", encoder=encoder_name).path)
    scored = classifier.scorer()(Items((NEW,)))
    whole = dataclasses.replace(classifier, student="").answer(Items((NEW,)))
    assert scored.is_distilled.any()
    assert (scored.values.argmax(axis=1) == whole.values).mean() > 0.97


@pytest.mark.parametrize("options", [{"count": 300}, {"model": "kernel"}], ids=["few texts", "a named model"])
def test_runs_that_get_no_student(model, tmp_path, options):
    assert not SentenceModel.open(grow(tmp_path / "run", **options).path).student


def test_a_prediction_is_a_plain_value(run):
    first, second = run.predict(NEW[:2])
    plain = Prediction(**dataclasses.asdict(first))
    assert list(plain.probabilities) == run.classes
    assert first == plain == copy.copy(run.predict(NEW[:2])[0])
    assert vars(pickle.loads(pickle.dumps(second))).keys() == vars(plain).keys()
    assert not hasattr(second, "labels")


def test_the_threshold_allows_only_so_many_disagreements():
    margin = np.arange(10, dtype=np.float32)
    disagrees = np.isin(margin, [1, 4, 7])
    kept = [(margin >= distilling.least_trusted_margin(margin, disagrees, share)).sum() for share in (0, 0.1, 0.2, 0.3)]
    assert kept == [2, 5, 8, 10]


def test_the_ridge_regression_is_that_of_the_whole_design_matrix():
    draw = np.random.default_rng(0)
    terms, types, spellings, vector, targets = (
        draw.normal(0, 0.3, shape).astype(np.float32) for shape in [(30, 6), (30, 5), (5, 4), (30, 3), (30, 2)]
    )
    inputs = StudentInputs(*map(sparse.csr_array, (terms, types, spellings)), vector)
    design = np.hstack([terms, types @ spellings, vector])
    weights = np.linalg.solve(design.T @ design + np.eye(13), design.T @ (targets - targets.mean(axis=0)))
    expected = design @ weights + targets.mean(axis=0)
    fitted = distilling.fit_ridge(inputs, targets)
    assert inputs.times(fitted) == pytest.approx(expected, abs=1e-3)
    assert inputs.take(np.arange(30) < 4).times(fitted) == pytest.approx(expected[:4], abs=1e-3)


@pytest.mark.parametrize("text", ["", "one word", "some words " * 5000, "x" * 40_000], ids=len)
def test_sections_make_up_their_text(text):
    sections = Sections.of([text])
    assert "".join(sections.texts) == text
    assert max(map(len, sections.texts)) <= SECTION_CHARACTERS


def test_a_long_text_has_the_features_of_its_parts(classifier):
    part = " ".join(NEW[:100])
    features = classifier.sources.featuriser(CLASSIFY)(Items(([part, " ".join([part] * 20), part],)))
    for name in "vectors.text", "vectors.extremes", "vectors.modifiers":
        short, long, again = block_of(features, name)
        assert long == pytest.approx(short, abs=1e-3)
        assert (again == short).all()
    short, long, _ = np.bincount(terms_of(features).row)
    assert long == pytest.approx(20 * short, rel=0.01)


def allocated_by(work):
    """Return the peak of the bytes that Python and NumPy allocate in a call."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_long_record_takes_at_most_ten_times_its_size(run, tmp_path, multi_label):
    run = grow(tmp_path / "run", count=100, multi_label=True) if multi_label else run
    record = (" ".join(NEW) * 500)[:5_000_000]
    run.predict([record[:20_000]])
    assert allocated_by(lambda: run.predict([record])) < 10 * len(record)


def test_rules_are_weighed_in_bounded_memory():
    shape = 12_000, 1000
    rows = np.arange(0, shape[0], 7)
    votes = RuleVotes(rows, rows % 1000, rows % 3, 3, shape)
    probabilities = np.broadcast_to(np.float32(0.001), shape)
    assert allocated_by(lambda: votes.reweighted(probabilities, np.zeros(3))) < 200e6
