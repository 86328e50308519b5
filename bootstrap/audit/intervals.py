"""Estimate each sense's precision, recall and true count from an audit's answers, with 95% intervals.

A sense's true uses lie in two segments of its word's rows: those labelled with it, and the rest. The answers give each
segment's rate of true uses a beta posterior, and so its unanswered rows a beta-binomial count. Random draws of the two
counts give all three intervals (Webber 2013). docs/method.md has the formulas.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaln

from ..core.arrays import Array, Floats, Ints, Mask, find, softmax
from ..learners.calibration import log_odds, sigmoid
from .results import Interval
from .strata import NO_SENSE, NOT_KNOWN, AnsweredRows, Strata, effective_counts

_DRAWS = 2000
_JEFFREYS = 0.5
# A prior adds to Jeffreys' so many answers at the rate that the model expects; the audit's answers choose among them.
# For the rest of a word's rows the unit is not an answer, but this much of a missed use. All constants were chosen for
# the intervals' coverage on the corpus gold of four-words, names, the coarse corpus, Banking77, AG News and TREC.
_PRIOR_STRENGTHS = np.arange(4.0)
_MISSED_USES_PER_STRENGTH = 1 / 6
_CONFIDENCE_RANGE = 0.02, 0.99  # a model's confidence is believed no further
# The whole corpus's rate counts as so many answers in a group. It is first shifted by up to this multiple of how much
# more often, in log odds, the model gives the sense in that group: a commoner sense has higher rates in both segments.
_GROUP_STRENGTH = 6.0
_MAX_SHIFT = 1.5
_MIN_RARE_ANSWERS = 0.5  # of the rarer outcome among those, or a few answers that lack it would rule it out


@dataclass(frozen=True)
class SenseIntervals:
    """What an audit says of one sense, in the whole population or in one group."""

    sense: int  # index into the inventory
    group: int | None
    labelled: int  # rows that have the sense as their label
    answers: int  # about those
    precision: Interval
    recall: Interval
    count: Interval


@dataclass(frozen=True)
class _RowsOfWord:
    """Some rows of a word, among which the true uses of one sense are counted. Arrays are (senses, groups)."""

    rows: Ints
    known: Ints  # true uses among the rows that were answered, or that a person labelled
    unanswered: Ints
    answers: Ints
    hits: Floats  # the effective number of answers that name the sense
    others: Floats  # and of those that do not

    @staticmethod
    def of(rows: Array, given: Array, given_hits: Array, answered: Floats, hits: Floats) -> "_RowsOfWord":
        """Make a segment from counts of rows, and the (3, senses, groups) sums of 1, weight and weight squared."""
        others = np.where(answered[0] > hits[0], answered - hits, 0)
        return _RowsOfWord(
            (rows + given).astype(np.int64),
            (given_hits + hits[0]).astype(np.int64),
            (rows - answered[0]).astype(np.int64),
            answered[0].astype(np.int64),
            *effective_counts(hits[1], hits[2], others[1], others[2]),
        )

    def __getitem__(self, chosen: int | Array | tuple[int, Array]) -> "_RowsOfWord":
        return _RowsOfWord(*(column[chosen] for column in vars(self).values()))


@dataclass(frozen=True)
class _Senses:
    """The senses that an audit reports. It sums values of rows into (senses, groups) arrays."""

    sense: Ints  # (senses,) sorted indices into the inventory
    word: Ints  # (senses,)
    groups: int

    def _sums(self, keys: Ints, key: Ints, group: Ints, values: Array) -> Floats:
        sums = np.zeros((len(keys) + 1, self.groups))  # the last row takes what is not among the keys
        np.add.at(sums, (find(keys, key), group), values)
        return sums[:-1]

    def by_sense(self, sense: Ints, group: Ints, values: Array) -> Floats:
        return self._sums(self.sense, sense, group, values)

    def by_word(self, word: Ints, group: Ints, values: Array) -> Floats:
        """Return, for each sense, the sum over all the rows of its word."""
        words, word_of_sense = np.unique(self.word, return_inverse=True)
        return self._sums(words, word, group, values)[word_of_sense]

    def segments(self, strata: Strata, answers: AnsweredRows) -> tuple[_RowsOfWord, _RowsOfWord]:
        """Return the rows that are labelled with each sense, and the rest of its word's rows."""
        powers = [answers.weight**power for power in range(3)]
        is_right = answers.truth == answers.label
        of_label = np.stack([self.by_sense(answers.label, answers.group, values) for values in powers])
        of_word = np.stack([self.by_word(answers.word, answers.group, values) for values in powers])
        found = np.stack([self.by_sense(answers.truth, answers.group, values * is_right) for values in powers])
        missed = np.stack([self.by_sense(answers.truth, answers.group, values * ~is_right) for values in powers])
        rows = self.by_sense(strata.label, strata.group, strata.rows)
        given = self.by_sense(strata.label, strata.group, strata.given)
        other_rows = self.by_word(strata.word, strata.group, strata.rows) - rows
        other_given = self.by_word(strata.word, strata.group, strata.given) - given
        own = _RowsOfWord.of(rows, given, given, of_label, found)
        return own, _RowsOfWord.of(other_rows, other_given, 0 * given, of_word - of_label, missed)


def _confidence_offset(answers: AnsweredRows) -> float:
    """Return the log odds by which the answers correct the model's confidence, under a standard normal prior."""
    labelled = answers[answers.label != NO_SENSE]
    claimed = log_odds(labelled.confidence.clip(*_CONFIDENCE_RANGE))
    right = (labelled.truth == labelled.label).sum()
    return float(brentq(lambda offset: right - sigmoid(claimed + offset).sum() - offset, -20, 20))


def _expected_rates(senses: _Senses, strata: Strata, answers: AnsweredRows) -> tuple[Floats, Floats]:
    """Return the rates of true uses that the corrected confidence predicts, in a sense's own rows and in the rest.

    Each is (senses, 1). The errors among other labels' rows are shared evenly by the senses that they could be of.
    """
    rows = senses.by_sense(strata.label, strata.group, strata.rows)
    confidence = senses.by_sense(strata.label, strata.group, strata.confidence) / np.maximum(rows, 1)
    precision = sigmoid(log_odds(confidence.clip(*_CONFIDENCE_RANGE)) + _confidence_offset(answers))
    errors = rows * (1 - precision)
    no_group = np.zeros(len(rows), np.int64)
    rivals = senses.by_word(senses.word, no_group, np.ones(len(rows))) - 1
    missed = (senses.by_word(senses.word, no_group, errors[:, 0]) - errors) / np.maximum(rivals, 1)
    missed += senses.by_word(strata.word, strata.group, strata.rows * (strata.label == NO_SENSE)) / (rivals + 2)
    rest = senses.by_word(strata.word, strata.group, strata.rows) - rows
    return precision, np.clip(missed / np.maximum(rest, 1), 1e-4, 0.9)


def _posterior_rates(
    segment: _RowsOfWord, expected: Floats, unit: Floats | float, random: np.random.Generator
) -> Floats:
    """Return (senses, draws) posterior draws of the rate of true uses in the whole population's segments.

    The prior's strength is a multiple of `unit` answers, which is drawn by its marginal likelihood over all senses.
    """
    alpha = _JEFFREYS + _PRIOR_STRENGTHS * unit * expected
    beta = _JEFFREYS + _PRIOR_STRENGTHS * unit * (1 - expected)
    log_likelihood = (betaln(alpha + segment.hits, beta + segment.others) - betaln(alpha, beta)).sum(axis=0)
    strength = random.choice(len(_PRIOR_STRENGTHS), _DRAWS, p=softmax(log_likelihood, axis=0))
    return random.beta(alpha[:, strength] + segment.hits, beta[:, strength] + segment.others)


@dataclass(frozen=True)
class _TrueUses:
    """The estimated number of true uses in some segments, and draws from its posterior."""

    segment: _RowsOfWord  # its arrays are (segments,)
    estimate: Floats  # (segments,)
    draws: Ints  # (segments, draws)

    @staticmethod
    def of(segment: _RowsOfWord, rate: Floats, rates: Floats, random: np.random.Generator) -> "_TrueUses":
        """Count the true uses, given an estimate of each segment's `rate`, and (segments, draws) posterior `rates`."""
        draws = segment.known[:, None] + random.binomial(segment.unanswered[:, None], rates)
        return _TrueUses(segment, segment.known + segment.unanswered * rate, draws)

    @property
    def none_seen(self) -> Mask:
        return self.segment.known == 0


def _in_population(segment: _RowsOfWord, rates: Floats, random: np.random.Generator) -> _TrueUses:
    """Count true uses in whole segments. The estimate is the weighted share of hits, or with no answers the prior's."""
    segment = _RowsOfWord(*(column[:, 0] for column in vars(segment).values()))
    share = segment.hits / np.maximum(segment.hits + segment.others, 1e-9)
    return _TrueUses.of(segment, np.where(segment.answers > 0, share, rates.mean(axis=1)), rates, random)


def _in_groups(segment: _RowsOfWord, total: float, log_odds_of_rates: Floats, random: np.random.Generator) -> _TrueUses:
    """Count one sense's true uses in a segment of each group. The estimates add up to the whole segment's `total`.

    `log_odds_of_rates` has (groups, draws) draws of the rate that a group is expected to have.
    """
    expected = sigmoid(log_odds_of_rates).clip(1e-5, 1 - 1e-5)
    strength = np.maximum(_GROUP_STRENGTH, _MIN_RARE_ANSWERS / np.minimum(expected, 1 - expected))
    alpha = strength * expected + segment.hits[:, None]
    beta = strength * (1 - expected) + segment.others[:, None]
    mean = log_odds((alpha / (alpha + beta)).mean(axis=1))

    def excess(offset: float) -> float:
        return float((segment.known + segment.unanswered * sigmoid(mean + offset)).sum() - total)

    highest = 30  # in log odds, either way
    lowest = -highest
    offset = brentq(excess, lowest, highest) if excess(lowest) * excess(highest) < 0 else -np.sign(excess(0)) * highest
    return _TrueUses.of(segment, sigmoid(mean + offset), random.beta(alpha, beta), random)


def _interval(estimate: Floats, draws: Array, low_at_most: Array, high_at_least: Array) -> list[Interval]:
    """Return the central 95% of each row of draws, widened to hold its estimate and the two given values."""
    low = np.minimum.reduce([np.quantile(draws, 0.025, axis=1, method="lower"), estimate, low_at_most])
    high = np.maximum.reduce([np.quantile(draws, 0.975, axis=1, method="higher"), estimate, high_at_least])
    return list(map(Interval.rounded_outwards, low.tolist(), estimate.tolist(), high.tolist()))


def _intervals(found: _TrueUses, missed: _TrueUses) -> list[tuple[Interval, Interval, Interval]]:
    """Return precision, recall and count. Where no answer speaks against an extreme, the interval reaches it."""
    own = found.segment
    labelled = np.maximum(own.rows, 1)
    count = found.estimate + missed.estimate
    counts = found.draws + missed.draws
    least_found = np.where(own.hits > 0, found.estimate, own.known)
    most_found = np.where(own.others > 0, found.estimate, own.known + own.unanswered)
    precisions = _interval(
        found.estimate / labelled, found.draws / labelled[:, None], least_found / labelled, most_found / labelled
    )
    recalls = _interval(
        found.estimate / np.maximum(count, 1e-9),
        found.draws / np.maximum(counts, 1),
        np.where(found.none_seen, 0, 1),
        np.where(missed.none_seen & (own.rows > 0), 1, 0),
    )
    true_counts = _interval(count, counts, np.where(found.none_seen & missed.none_seen, 0, count), count)
    return [
        (precision if rows else Interval.UNDEFINED, recall if uses >= 0.5 else Interval.UNDEFINED, true_count.whole())
        for precision, recall, true_count, rows, uses in zip(
            precisions, recalls, true_counts, own.rows, count, strict=True
        )
    ]


def _rows(
    found: _TrueUses, missed: _TrueUses, senses: Sequence[int], groups: Sequence[int | None]
) -> list[SenseIntervals]:
    cells = zip(senses, groups, found.segment.rows.tolist(), found.segment.answers.tolist(), strict=True)
    return [SenseIntervals(*cell, *intervals) for cell, intervals in zip(cells, _intervals(found, missed), strict=True)]


def _share_log_odds(own: Array, rest: Array) -> Floats:
    return np.log((own + _JEFFREYS) / (rest + _JEFFREYS))


def sense_intervals(
    strata: Strata, answers: AnsweredRows, sense: Ints, word: Ints, groups: int | None, reported: Mask | None = None
) -> list[SenseIntervals]:
    """Estimate some senses in the whole population, and then in each of so many `groups` that has their word.

    `sense` has the sorted indices of all the senses of some words, and `word` the word of each. Answers of "do not
    know" are left out. With the mask `reported`, only those senses are returned.
    """
    random = np.random.default_rng(0)
    answers = answers[answers.truth != NOT_KNOWN]
    whole = _Senses(sense, word, 1)
    whole_strata = replace(strata, group=0 * strata.group)
    own, rest = whole.segments(whole_strata, replace(answers, group=0 * answers.group))
    precision, miss_rate = _expected_rates(whole, whole_strata, answers)
    own_rates = _posterior_rates(own, precision, 1.0, random)
    rest_rates = _posterior_rates(rest, miss_rate, _MISSED_USES_PER_STRENGTH / miss_rate, random)
    found = _in_population(own, own_rates, random)
    missed = _in_population(rest, rest_rates, random)
    indices = np.arange(len(sense)) if reported is None else np.flatnonzero(reported)
    of_all = _rows(found, missed, sense.tolist(), [None] * len(sense))
    rows = [of_all[index] for index in indices]
    if groups is None:
        return rows

    own_by_group, rest_by_group = _Senses(sense, word, groups).segments(strata, answers)
    commoner = _share_log_odds(own_by_group.rows, rest_by_group.rows) - _share_log_odds(own.rows, rest.rows)
    for index, number in zip(indices.tolist(), sense[indices].tolist(), strict=True):
        present = np.flatnonzero(own_by_group.rows[index] + rest_by_group.rows[index])
        shift = np.outer(commoner[index, present], random.uniform(0, _MAX_SHIFT, _DRAWS))
        own_prior = log_odds(own_rates[index]) + shift
        rest_prior = log_odds(rest_rates[index]) + shift
        found_here = _in_groups(own_by_group[index, present], found.estimate[index], own_prior, random)
        missed_here = _in_groups(rest_by_group[index, present], missed.estimate[index], rest_prior, random)
        rows += _rows(found_here, missed_here, [number] * len(present), present.tolist())
    return rows
