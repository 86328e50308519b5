"""The model of evidence, on made-up texts: points round a centre for each label."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from sensegrow.bootstrap.core.arrays import unit_rows
from sensegrow.bootstrap.evidence.votes import Trust
from sensegrow.bootstrap.learners.evidence_model import (
    CERTAIN,
    Answers,
    AnswerSampling,
    KernelRidge,
    ScoreSource,
    fit_evidence_model,
)
from sensegrow.bootstrap.rounds.questions import POPULATION, PROBABILITIES, Interview, margin_uncertainty, sampling_keys
from sensegrow.bootstrap.storage.parts import matrix_column
from sensegrow.bootstrap.tagging.decisions import JudgedLabel, Recalibration
from sensegrow.bootstrap.tasks.classes.given import ClassEntry, as_inventory

LABELS, TEXTS = 3, 900
RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(LABELS, size=TEXTS)
VECTORS = unit_rows((np.eye(LABELS, 20)[TRUTH] + 0.35 * RANDOM.normal(size=(TEXTS, 20))).astype(np.float32))
RIGHT = 2 * np.eye(LABELS)[TRUTH] + RANDOM.normal(size=(TEXTS, LABELS))
WRONG = 4 * np.eye(LABELS)[(TRUTH + 1) % LABELS]


def learned(scores, answers):
    """The trust in each of the scores, and the accuracy on the texts that were not asked."""
    lesson = fit_evidence_model([ScoreSource(own) for own in scores], [VECTORS @ VECTORS[answers.row].T], answers)
    label = (np.tensordot(lesson.trust, scores, 1) + lesson.missed).argmax(axis=1)
    return lesson.trust, np.delete(label == TRUTH, answers.row).mean()


def asked(count):
    return Answers.asked(np.arange(count), TRUTH[:count], CERTAIN)


def test_a_source_that_is_sure_and_wrong_loses_its_voice_and_a_good_one_keeps_it():
    (right, wrong), accuracy = learned([RIGHT, WRONG], asked(40))
    assert (right > 0.7, wrong, accuracy > 0.9) == (True, 0, True)


def test_with_no_good_source_it_is_as_good_as_logistic_regression():
    regression = LogisticRegression(C=10).fit(VECTORS[:200], TRUTH[:200])
    assert learned([WRONG], asked(200))[1] >= regression.score(VECTORS[200:], TRUTH[200:]) - 0.01


def test_corrections_are_no_test_of_the_sources():
    rows = np.flatnonzero(RIGHT.argmax(axis=1) != TRUTH)[:30]
    as_questions = Answers.asked(rows, TRUTH[rows], CERTAIN)
    as_corrections = Answers(rows, TRUTH[rows], as_questions.log_odds, np.full(30, AnswerSampling.BY_ERROR))
    assert learned([RIGHT], as_corrections)[0] == [1]
    assert learned([RIGHT], as_questions)[0] < 0.5


def test_near_guesses_change_little():
    guesses = Answers.asked(np.arange(200), np.random.default_rng(1).integers(LABELS, size=200), 0.2)
    assert learned([RIGHT], guesses)[1] >= (RIGHT.argmax(axis=1) == TRUTH)[200:].mean() - 0.01


@given(st.integers(2, 30), st.integers(0, 1000))
def test_a_held_out_prediction_is_that_of_a_fit_without_the_answer(count, random_seed):
    errors, answers = np.random.default_rng(random_seed).normal(size=(count, LABELS)), asked(count)
    kernel = VECTORS @ VECTORS[:count].T
    held_out = KernelRidge(kernel, answers, LABELS).source(errors, 1).held_out
    without_first = KernelRidge(kernel[:, 1:], answers[1:], LABELS).source(errors[1:], 1).scores
    assert held_out[0] == pytest.approx(without_first[0], abs=1e-3)


def test_a_word_with_no_answers_takes_the_trust_of_the_run():
    inventory = as_inventory([ClassEntry("a"), ClassEntry("b")])
    elsewhere = {f"word {number}": {"rule": (0.2, 0.8)} for number in range(9)}
    names = [inventory.name(0), *elsewhere]
    words = type(inventory)(**vars(inventory) | {"lemma": pa.array(names), "pos": np.full(len(names), -1)})
    unanswered, answered = Trust(elsewhere).factors(words)["rule"][:2]
    assert (0.1 < unanswered < 0.2, answered < 0.2) == (True, True)


def test_a_teachers_own_slips_do_not_lower_the_confidence():
    """The labels are 90% right, and the teacher guesses between two at a third of the questions."""
    agreements = np.arange(600) < 600 * (0.9 * 2 / 3 + 1 / 6)

    def confidence(known):
        fitted = Recalibration.fit([JudgedLabel("", 0.9, agrees, known=known, choices=2) for agrees in agreements])
        return 1 / (1 + np.exp(-fitted.slope * np.log(9) - fitted.offset))

    assert (confidence(2 / 3), confidence(1)) == pytest.approx((0.9, 0.77), abs=0.01)


@pytest.fixture
def interview():
    """The model is in doubt about the texts of the first two labels, and a little more about the first's."""
    chances = np.array([[0.49, 0.48, 0.03], [0.35, 0.62, 0.03], [0.01, 0.01, 0.98]], np.float32)[TRUTH]
    pool = {
        "group": np.zeros(TEXTS, np.int32),
        "number": chances.argmax(axis=1),
        "confidence": chances.max(axis=1),
        "doubt": margin_uncertainty(chances),
        "lot": sampling_keys(np.arange(TEXTS, dtype=np.uint64), 0),
        "topic": matrix_column(VECTORS),
        PROBABILITIES: matrix_column(chances),
        POPULATION: np.full(TEXTS, 5000),
    }
    return Interview(pa.table(pool), as_inventory([ClassEntry(name) for name in "abc"]), np.zeros(TEXTS, bool))


def test_answers_turn_the_next_questions_to_what_is_still_in_doubt(interview):
    order = interview.initial_order(64)
    first = [row for row in order if TRUTH[row] == 0][:10]
    waiting = [row for row in order if row not in first]
    assert np.mean(TRUTH[waiting[:10]] == 0) >= 0.3
    revised = interview.revised(waiting, first, dict.fromkeys(first, "a"), first)
    assert np.mean(TRUTH[revised[:10]] == 0) <= 0.1
    assert len({*revised, *first}) == 64
    assert [row for row in revised if interview.probability(row)] == [
        row for row in waiting if interview.probability(row)
    ]


def test_the_random_questions_are_of_all_the_texts_and_have_their_probability(interview):
    order = interview.initial_order(800)
    drawn = [row for row in order if interview.probability(row)]
    assert ({interview.probability(row) for row in drawn}, len(drawn)) == ({1 / 5000}, 50)
    assert np.bincount(TRUTH[drawn]).min() >= 10
