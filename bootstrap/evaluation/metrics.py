"""Scores of answers against gold. Every figure is a share between 0 and 1."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from ..core.settings import Settings
from .answers import Answer

CONFIDENT = 0.9
_RANGES = 10


@dataclass(frozen=True)
class Measures:
    precision: float
    recall: float
    f_beta: float

    @staticmethod
    def of(right: float, given: float, wanted: float, beta: float) -> "Measures":
        weighted = beta**2 * wanted + given
        return Measures(right / (given or 1), right / (wanted or 1), (1 + beta**2) * right / (weighted or 1))


@dataclass(frozen=True)
class SenseScores:
    word: str
    sense: str
    support: float  # gold instances
    predicted: float
    precision: float
    recall: float
    f_beta: float


@dataclass(frozen=True)
class Cell:
    """A cell of the confusion matrix. Empty cells are left out."""

    word: str
    gold: str
    predicted: str | None
    count: float


@dataclass(frozen=True)
class Accuracy:
    instances: int
    accuracy: float


@dataclass(frozen=True)
class Reliability:
    """How far confidence can be trusted, over the answers that have one, for words with several senses."""

    instances: int
    calibration_error: float  # expected, over ten equal ranges of confidence
    confident: Accuracy  # at 0.9 or more
    not_first: Accuracy  # answers that are not WordNet's first sense, and that the default floor would admit


@dataclass(frozen=True)
class GoldScores:
    instances: int
    answered: int
    accuracy: float
    f1: float  # micro-averaged: the usual all-words measure
    mean_accuracy_per_word: float
    beta: float
    micro: Measures
    macro: Measures  # over the senses that are gold or predicted
    reliability: Reliability | None
    by_pos: dict[str, Accuracy]
    by_word: dict[str, Accuracy]
    senses: list[SenseScores]
    confusion: list[Cell]


def credit(answer: Answer) -> float:
    """Any gold sense is right. Several answers share one point, as in the Senseval scorer."""
    return sum(sense in answer.gold for sense in answer.senses) / (len(answer.senses) or 1)


def _confusion(answers: Sequence[Answer]) -> list[Cell]:
    counts: dict[tuple[str, str, str], float] = defaultdict(int)
    for answer in answers:
        for sense in answer.senses or ("",):
            share = 1 / len(answer.senses) if len(answer.senses) > 1 else 1
            counts[answer.word, sense if sense in answer.gold else answer.gold[0], sense] += share
    return [Cell(word, gold, sense or None, count) for (word, gold, sense), count in sorted(counts.items())]


def _sense_scores(confusion: Sequence[Cell], beta: float) -> list[SenseScores]:
    wanted: dict[tuple[str, str], float] = defaultdict(int)
    given = wanted.copy()
    right = wanted.copy()
    for cell in confusion:
        wanted[cell.word, cell.gold] += cell.count
        if cell.gold == cell.predicted:
            right[cell.word, cell.gold] += cell.count
        if cell.predicted is not None:
            given[cell.word, cell.predicted] += cell.count
    return [
        SenseScores(*key, wanted[key], given[key], **vars(Measures.of(right[key], given[key], wanted[key], beta)))
        for key in sorted({*wanted, *given})
    ]


def _accuracies(names: Sequence[str], credits: Sequence[float]) -> dict[str, Accuracy]:
    grouped = defaultdict(list)
    for name, value in zip(names, credits, strict=True):
        grouped[name].append(value)
    return {name: _accuracy(values) for name, values in sorted(grouped.items()) if name}


def _accuracy(credits: Sequence[float]) -> Accuracy:
    return Accuracy(len(credits), fmean(credits or [0]))


def _rated(answers: Sequence[Answer]) -> list[tuple[float, float, int | None]]:
    return [
        (answer.confidence, credit(answer), answer.rank)
        for answer in answers
        if answer.confidence is not None and answer.choices != 1
    ]


def calibration_ranges(answers: Sequence[Answer]) -> list[tuple[int, float, float]]:
    """For each range of confidence that has answers: how many, their mean confidence, and their accuracy."""
    ranges = defaultdict(list)
    for confidence, right, _ in _rated(answers):
        ranges[min(int(confidence * _RANGES), _RANGES - 1)].append((confidence, right))
    return [
        (len(own), fmean(each[0] for each in own), fmean(each[1] for each in own)) for _, own in sorted(ranges.items())
    ]


def _reliability(answers: Sequence[Answer]) -> Reliability | None:
    rated = _rated(answers)
    if not rated:
        return None
    return Reliability(
        len(rated),
        sum(count * abs(sure - right) for count, sure, right in calibration_ranges(answers)) / len(rated),
        _accuracy([right for confidence, right, _ in rated if confidence >= CONFIDENT]),
        _accuracy([right for sure, right, rank in rated if sure >= Settings.min_confidence and (rank or 1) > 1]),
    )


def score(answers: Sequence[Answer], beta: float = 1.0) -> GoldScores:
    credits = [credit(answer) for answer in answers]
    words = [answer.word for answer in answers]
    totals = sum(credits), sum(bool(answer.senses) for answer in answers), len(answers)
    confusion = _confusion(answers)
    senses = _sense_scores(confusion, beta)
    by_word = _accuracies(words, credits)
    return GoldScores(
        instances=len(answers),
        answered=totals[1],
        accuracy=fmean(credits),
        f1=Measures.of(*totals, 1.0).f_beta,
        mean_accuracy_per_word=fmean(each.accuracy for each in by_word.values()),
        beta=beta,
        micro=Measures.of(*totals, beta),
        macro=Measures(
            *(fmean(getattr(sense, name) for sense in senses) for name in ("precision", "recall", "f_beta"))
        ),
        reliability=_reliability(answers),
        by_pos=_accuracies([word[-1] if word[-2:] in (".n", ".v", ".a", ".r") else "" for word in words], credits),
        by_word=by_word,
        senses=senses,
        confusion=confusion,
    )
