"""An audit's statistics, on made-up populations whose truth is known."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, hypergeom

from sensegrow.bootstrap.audit.intervals import sense_intervals
from sensegrow.bootstrap.audit.results import Precision
from sensegrow.bootstrap.audit.sampling import draw_rows
from sensegrow.bootstrap.audit.strata import CONFIDENCE_STEPS, NO_SENSE, AnsweredRows, Strata
from sensegrow.bootstrap.audit.threshold import certified_threshold, fewest_answers

SHARES = 0.7, 0.2, 0.06, 0.03, 0.01


@dataclass
class Rows:
    label: np.ndarray
    truth: np.ndarray
    confidence: np.ndarray
    group: np.ndarray

    @property
    def strata(self):
        zeros = np.zeros(len(self.label), int)
        return Strata(zeros, self.label, self.group, zeros + 1, zeros, self.confidence)

    @property
    def by_confidence(self):
        steps = np.rint(self.confidence[self.label != NO_SENSE] * CONFIDENCE_STEPS).astype(int)
        return np.bincount(steps, minlength=CONFIDENCE_STEPS + 1)

    def drawn(self, count, seed):
        order = np.random.default_rng(seed).permutation(len(self.label))
        draws = draw_rows(self.strata, 0 * order, self.label[order], self.confidence[order], count, seed)
        return order[draws.row], draws

    def answered(self, count, seed):
        rows, draws = self.drawn(count, seed)
        return AnsweredRows(
            0 * rows, self.label[rows], self.group[rows], self.confidence[rows], draws.weights(count), self.truth[rows]
        )

    def intervals(self, count, seed, groups=None):
        senses = np.arange(len(SHARES))
        return sense_intervals(self.strata, self.answered(count, seed), senses, 0 * senses, groups)


def population(size, precisions, seed=0):
    """Each label is right at its own rate, whatever the confidence claims. The groups are the true senses' halves."""
    random = np.random.default_rng(seed)
    label = random.choice(len(SHARES), size, p=SHARES)
    is_right = random.random(size) < np.array(precisions)[label]
    truth = np.where(is_right, label, (label + random.integers(1, len(SHARES), size)) % len(SHARES))
    return Rows(
        label, truth, random.uniform(0.8, 1, size).round(4), (random.random(size) < 0.2 + 0.6 * (truth == 0)) * 1
    )


@given(st.integers(1, 500), st.floats(0, 1))
def test_the_overall_interval_is_wilsons_when_draws_are_equally_likely(judged, share):
    right = round(judged * share)
    ours = Precision.of([True] * right + [False] * (judged - right), [0.01] * judged)
    assert (ours.low, ours.high) == pytest.approx(binomtest(right, judged).proportion_ci(method="wilson"), abs=1e-4)


def test_a_rarely_drawn_row_counts_for_more():
    assert Precision.of([True, False], [0.001, 0.003]).estimate == 0.75


def test_rows_are_drawn_with_the_stated_probabilities_and_every_start_is_stratified():
    rows = population(3000, [1] * 5)
    samples = [rows.drawn(60, seed) for seed in range(200)]
    totals = [np.bincount(rows.label[drawn], 1 + draws.weights(60), 5) for drawn, draws in samples]
    assert np.mean(totals, axis=0) == pytest.approx(np.bincount(rows.label), rel=0.05)
    assert all(len(set(rows.label[drawn[:15]])) == 5 for drawn, _ in samples)


@given(st.integers(1, 60), st.integers(0, 100))
def test_a_sample_as_large_as_the_population_has_each_row_once(size, seed):
    drawn, _ = population(size, [1] * 5, seed).drawn(size, seed)
    assert sorted(drawn) == list(range(size))


@pytest.mark.parametrize("precisions", [(0.97, 0.9, 0.85, 0.9, 0.8), (0.99, 0.6, 0.9, 0.3, 0.05)], ids=["fair", "vain"])
def test_intervals_hold_the_truth_even_if_the_confidence_misleads(precisions):
    rows = population(4000, precisions)
    right = np.bincount(rows.label[rows.label == rows.truth], minlength=5)
    true = np.bincount(rows.truth)
    truths = {"precision": right / np.bincount(rows.label), "recall": right / true, "count": true}
    audits = [sense for seed in range(400) for sense in rows.intervals(200, seed)]
    for measure, truth in truths.items():
        intervals = [(getattr(sense, measure), truth[sense.sense]) for sense in audits]
        assert 0.93 < np.mean([interval.low <= value <= interval.high for interval, value in intervals]) < 0.999
    counts = np.array([sense.count.estimate for sense in audits]).reshape(-1, 5)
    assert counts.mean(axis=0) == pytest.approx(true, rel=0.15)


def test_counts_by_group_are_corrected_and_add_up():
    rows = population(4000, (0.7, 0.9, 0.9, 0.9, 0.9))
    true = np.bincount(rows.group[rows.truth == 0])
    cells = [[sense for sense in rows.intervals(300, seed, groups=2) if sense.sense == 0] for seed in range(20)]
    assert all(
        abs(whole.count.estimate - one.count.estimate - other.count.estimate) <= 1 for whole, one, other in cells
    )
    assert cells[0][1].labelled > 2 * true[0]
    assert np.mean([cell[1].count.estimate for cell in cells]) == pytest.approx(true[0], rel=0.15)
    assert (
        np.mean([cell.count.low <= true[cell.group] <= cell.count.high for _, *both in cells for cell in both]) > 0.85
    )


@pytest.mark.parametrize("precisions", [(0.895,) * 5, (0.86, 1, 1, 1, 1), (0.97, 0.8, 0.5, 0.5, 0.5)])
def test_a_precision_just_short_of_the_target_is_rarely_certified(precisions):
    rows = population(4000, precisions)
    thresholds = [certified_threshold(rows.answered(300, seed), rows.by_confidence, 0.905) for seed in range(300)]
    is_right = rows.label == rows.truth
    failed = [is_right[rows.confidence >= value].mean() < 0.905 for value in thresholds if value is not None]
    assert sum(failed) <= 0.06 * len(thresholds)


@given(st.integers(10, 120), st.integers(0, 12))
def test_with_equal_weights_the_test_is_the_exact_one(count, wrong):
    wrong = min(wrong, count)
    zeros = np.zeros(count, int)
    answers = AnsweredRows(zeros, zeros, zeros, zeros + 1.0, zeros + 3.0, (np.arange(count) < wrong) * 1)
    by_confidence = np.append(np.zeros(CONFIDENCE_STEPS, int), 400)
    is_certified = certified_threshold(answers, by_confidence, 0.9) == 1
    assert is_certified == (hypergeom.cdf(wrong, 400, 41, count) <= 0.05)


def test_the_fewest_answers_certify_and_one_less_does_not():
    by_confidence = np.append(np.zeros(CONFIDENCE_STEPS, int), 10**6)
    for count, expected in (fewest_answers(0.95), 1), (fewest_answers(0.95) - 1, None):
        zeros = np.zeros(count, int)
        answers = AnsweredRows(zeros, zeros, zeros, zeros + 1.0, zeros + 1e4, zeros)
        assert certified_threshold(answers, by_confidence, 0.95) == expected
