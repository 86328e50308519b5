"""Score answers as a clustering of each word's instances, whatever the clusters are called."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from ..core.arrays import Array
from .answers import Answer

# As in SemEval-2010.
_RANDOM_CLUSTERS = 4
_DRAWS = 5


@dataclass(frozen=True)
class ClusterScores:
    adjusted_rand_index: float
    v_measure: float
    paired_f_score: float
    b_cubed: float
    clusters: float

    @staticmethod
    def mean(scores: Sequence["ClusterScores"]) -> "ClusterScores":
        return ClusterScores(*np.mean([astuple(each) for each in scores], axis=0).tolist())


@dataclass(frozen=True)
class Clustering:
    """The scores of a clustering and of two baselines, each a mean over the words; and each word's own scores."""

    system: ClusterScores
    one_cluster: ClusterScores
    random: ClusterScores
    by_word: dict[str, ClusterScores]


def _pairs(counts: Array) -> float:
    return float((counts * (counts - 1)).sum() / 2)


def compare(gold: Sequence[object] | Array, found: Sequence[object] | Array) -> ClusterScores:
    from sklearn import metrics  # slow to import, and only clusters need it

    row, column = (np.unique(np.array(each), return_inverse=True)[1] for each in (gold, found))
    table = metrics.cluster.contingency_matrix(row, column)
    classes = table.sum(axis=1)
    clusters = table.sum(axis=0)
    both = _pairs(table)
    mean = (_pairs(classes) + _pairs(clusters)) / 2
    precision, recall = ((table**2 / sizes).sum() / len(row) for sizes in (clusters, classes[:, None]))
    return ClusterScores(
        adjusted_rand_index=float(metrics.adjusted_rand_score(row, column)),
        v_measure=float(metrics.v_measure_score(row, column)),
        paired_f_score=both / mean if mean else 1.0,
        b_cubed=float(2 * precision * recall / (precision + recall)),
        clusters=len(clusters),
    )


def score_clusters(answers: Sequence[Answer]) -> Clustering:
    """An instance counts under its first gold sense. Those with no answer are one more cluster."""
    words: dict[str, list[Answer]] = defaultdict(list)
    for answer in answers:
        words[answer.word].append(answer)
    gold = {word: [each.gold[0] for each in own] for word, own in sorted(words.items())}
    by_word = {word: compare(gold[word], [(*each.senses, "")[0] for each in words[word]]) for word in gold}
    draw = np.random.default_rng(0).integers
    return Clustering(
        ClusterScores.mean(list(by_word.values())),
        ClusterScores.mean([compare(own, [0] * len(own)) for own in gold.values()]),
        ClusterScores.mean(
            [compare(own, draw(_RANDOM_CLUSTERS, size=len(own))) for own in gold.values() for _ in range(_DRAWS)]
        ),
        by_word,
    )


def named_by_gold(answers: Sequence[Answer]) -> list[Answer]:
    """The answers, with each cluster called by its commonest gold sense. Accuracy is then the clusters' purity."""
    counts: dict[object, Counter[str]] = defaultdict(Counter)
    for answer in answers:
        counts[answer.word, answer.senses][answer.gold[0]] += 1
    return [replace(each, senses=(counts[each.word, each.senses].most_common(1)[0][0],)) for each in answers]
