"""Score predictions against gold senses, as a classification and as a clustering. No score is a percentage."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, Ints
from ..core.settings import Settings
from .answers import Answer

CONFIDENT = 0.9
_BINS = 10  # equal ranges of confidence
# The random baseline for clusterings, as in SemEval-2010.
_RANDOM_CLUSTERS = 4
_RANDOM_DRAWS = 5


@dataclass(frozen=True)
class Measures:
    """Precision, recall and F-beta."""

    precision: float
    recall: float
    f_beta: float

    @staticmethod
    def of(correct: float, predicted: float, gold: float, beta: float) -> "Measures":
        """Compute precision, recall and F-beta from counts. A measure whose denominator is zero is zero."""
        weighted = beta**2 * gold + predicted
        return Measures(correct / (predicted or 1), correct / (gold or 1), (1 + beta**2) * correct / (weighted or 1))


@dataclass(frozen=True)
class SenseScores:
    """The counts, precision, recall and F-beta of one sense of one word."""

    word: str
    sense: str
    support: float  # gold instances
    predicted: float
    precision: float
    recall: float
    f_beta: float


@dataclass(frozen=True)
class ConfusionCell:
    """A non-empty cell of a word's confusion matrix. `predicted` is None for instances with no answer."""

    word: str
    gold: str
    predicted: str | None
    count: float


@dataclass(frozen=True)
class Accuracy:
    """The accuracy on some gold instances, and their number."""

    instances: int
    accuracy: float


@dataclass(frozen=True)
class Reliability:
    """How well calibrated the confidences are, over the answers for words with several senses."""

    instances: int
    calibration_error: float  # the expected calibration error (ECE), over ten equal bins
    confident: Accuracy  # at 0.9 or more
    not_first: Accuracy  # answers that are not WordNet's first sense, and that reach the default --min-confidence


@dataclass(frozen=True)
class GoldScores:
    """The scores of a system on a gold set: overall, and by part of speech, word and sense."""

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
    confusion: list[ConfusionCell]


class CalibrationBin(NamedTuple):
    """One point of a reliability diagram: the answers whose confidence lies in one range."""

    answers: int
    mean_confidence: float
    accuracy: float


@dataclass(frozen=True)
class ClusterScores:
    """The agreement of a clustering with the gold senses, by four measures, and its number of clusters."""

    adjusted_rand_index: float
    v_measure: float
    paired_f_score: float
    b_cubed: float
    clusters: float

    @staticmethod
    def mean(scores: Sequence["ClusterScores"]) -> "ClusterScores":
        """Average the scores of several clusterings, field by field."""
        return ClusterScores(*np.mean(list(map(astuple, scores)), axis=0).tolist())


@dataclass(frozen=True)
class Clustering:
    """The mean scores over words of a system's clusters and of two baselines, and the system's scores by word."""

    system: ClusterScores
    one_cluster: ClusterScores
    random: ClusterScores
    by_word: dict[str, ClusterScores]


def credit(answer: Answer) -> float:
    """Return the share of an instance's predicted senses that are gold senses, as the Senseval scorer does."""
    return sum(sense in answer.gold for sense in answer.senses) / (len(answer.senses) or 1)


def _confusion(answers: Sequence[Answer]) -> list[ConfusionCell]:
    counts: dict[tuple[str, str, str], float] = defaultdict(int)
    for answer in answers:
        share = 1 / len(answer.senses) if len(answer.senses) > 1 else 1
        for sense in answer.senses or ("",):
            gold = sense if sense in answer.gold else answer.gold[0]
            counts[answer.word, gold, sense] += share
    return [ConfusionCell(word, gold, sense or None, count) for (word, gold, sense), count in sorted(counts.items())]


def _sense_scores(confusion: Sequence[ConfusionCell], beta: float) -> list[SenseScores]:
    gold: dict[tuple[str, str], float] = defaultdict(int)  # by word and sense
    predicted = gold.copy()
    correct = gold.copy()
    for cell in confusion:
        gold[cell.word, cell.gold] += cell.count
        if cell.gold == cell.predicted:
            correct[cell.word, cell.gold] += cell.count
        if cell.predicted is not None:
            predicted[cell.word, cell.predicted] += cell.count
    scores = []
    for key in sorted({*gold, *predicted}):
        measures = Measures.of(correct[key], predicted[key], gold[key], beta)
        scores.append(SenseScores(*key, gold[key], predicted[key], **vars(measures)))
    return scores


def _accuracy(credits: Sequence[float]) -> Accuracy:
    return Accuracy(len(credits), fmean(credits or [0]))


def _accuracy_by(keys: Sequence[str], credits: Sequence[float]) -> dict[str, Accuracy]:
    grouped = defaultdict(list)
    for key, value in zip(keys, credits, strict=True):
        grouped[key].append(value)
    return {key: _accuracy(values) for key, values in sorted(grouped.items()) if key}


def _with_confidence(answers: Sequence[Answer]) -> list[tuple[float, Answer]]:
    """Pair each answer with its confidence, leaving out those that have none and those for unambiguous words."""
    return [(answer.confidence, answer) for answer in answers if answer.confidence is not None and answer.choices != 1]


def calibration_bins(answers: Sequence[Answer]) -> list[CalibrationBin]:
    """Sort the answers for ambiguous words into ten equal bins of confidence, and summarise the non-empty bins."""
    confidences = defaultdict(list)
    credits = defaultdict(list)
    for confidence, answer in _with_confidence(answers):
        index = min(int(confidence * _BINS), _BINS - 1)
        confidences[index].append(confidence)
        credits[index].append(credit(answer))
    return [
        CalibrationBin(len(credits[index]), fmean(confidences[index]), fmean(credits[index]))
        for index in sorted(credits)
    ]


def _reliability(answers: Sequence[Answer]) -> Reliability | None:
    rated = _with_confidence(answers)
    if not rated:
        return None
    error = sum(count * abs(confidence - accuracy) for count, confidence, accuracy in calibration_bins(answers))
    confident = [credit(answer) for confidence, answer in rated if confidence >= CONFIDENT]
    admitted = [answer for confidence, answer in rated if confidence >= Settings.min_confidence]
    not_first = [credit(answer) for answer in admitted if (answer.rank or 1) > 1]
    return Reliability(len(rated), error / len(rated), _accuracy(confident), _accuracy(not_first))


def score(answers: Sequence[Answer], beta: float = 1.0) -> GoldScores:
    """Compute the accuracy, F-scores, calibration and confusion matrix of a system's answers to a gold set."""
    credits = [credit(answer) for answer in answers]
    correct = sum(credits)
    answered = sum(bool(answer.senses) for answer in answers)
    words = [answer.word for answer in answers]
    parts_of_speech = [word[-1] if word[-2:] in (".n", ".v", ".a", ".r") else "" for word in words]
    confusion = _confusion(answers)
    senses = _sense_scores(confusion, beta)
    by_word = _accuracy_by(words, credits)
    return GoldScores(
        instances=len(answers),
        answered=answered,
        accuracy=fmean(credits),
        f1=Measures.of(correct, answered, len(answers), 1.0).f_beta,
        mean_accuracy_per_word=fmean(word.accuracy for word in by_word.values()),
        beta=beta,
        micro=Measures.of(correct, answered, len(answers), beta),
        macro=Measures(
            fmean(sense.precision for sense in senses),
            fmean(sense.recall for sense in senses),
            fmean(sense.f_beta for sense in senses),
        ),
        reliability=_reliability(answers),
        by_pos=_accuracy_by(parts_of_speech, credits),
        by_word=by_word,
        senses=senses,
        confusion=confusion,
    )


def _count_pairs(sizes: Ints) -> float:
    return float((sizes * (sizes - 1)).sum() / 2)


def compare_clusterings(gold: Sequence[object] | Array, predicted: Sequence[object] | Array) -> ClusterScores:
    """Score a clustering of some instances against their gold classes. Each argument has one label per instance."""
    from sklearn import metrics  # slow to import, and only clusters need it

    classes = np.unique(np.array(gold), return_inverse=True)[1]
    clusters = np.unique(np.array(predicted), return_inverse=True)[1]
    table = metrics.cluster.contingency_matrix(classes, clusters)  # (classes, clusters)
    class_sizes = table.sum(axis=1)
    cluster_sizes = table.sum(axis=0)
    mean_pairs = (_count_pairs(class_sizes) + _count_pairs(cluster_sizes)) / 2
    precision = (table**2 / cluster_sizes).sum() / len(classes)
    recall = (table**2 / class_sizes[:, None]).sum() / len(classes)
    return ClusterScores(
        adjusted_rand_index=float(metrics.adjusted_rand_score(classes, clusters)),
        v_measure=float(metrics.v_measure_score(classes, clusters)),
        paired_f_score=_count_pairs(table) / mean_pairs if mean_pairs else 1.0,
        b_cubed=float(2 * precision * recall / (precision + recall)),
        clusters=len(cluster_sizes),
    )


def score_clusters(answers: Sequence[Answer]) -> Clustering:
    """Score answers as a clustering of each word's instances, whatever the clusters are called.

    An instance's class is its first gold sense. A word's instances with no answer form one more cluster.
    """
    gold = defaultdict(list)
    predicted = defaultdict(list)
    for answer in answers:
        gold[answer.word].append(answer.gold[0])
        predicted[answer.word].append(answer.senses[0] if answer.senses else "")
    words = sorted(gold)
    by_word = {word: compare_clusterings(gold[word], predicted[word]) for word in words}
    one_cluster = [compare_clusterings(gold[word], [0] * len(gold[word])) for word in words]
    generator = np.random.default_rng(0)
    random = [
        compare_clusterings(gold[word], generator.integers(_RANDOM_CLUSTERS, size=len(gold[word])))
        for word in words
        for _ in range(_RANDOM_DRAWS)
    ]
    system = ClusterScores.mean(list(by_word.values()))
    return Clustering(system, ClusterScores.mean(one_cluster), ClusterScores.mean(random), by_word)


def name_clusters_by_gold(answers: Sequence[Answer]) -> list[Answer]:
    """Replace each answer's cluster with that cluster's commonest gold sense. Accuracy then equals cluster purity."""
    counts: dict[object, Counter[str]] = defaultdict(Counter)
    for answer in answers:
        counts[answer.word, answer.senses][answer.gold[0]] += 1
    return [replace(answer, senses=(counts[answer.word, answer.senses].most_common(1)[0][0],)) for answer in answers]
