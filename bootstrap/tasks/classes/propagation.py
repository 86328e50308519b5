"""Semi-supervised learning on a sample of texts: class vectors, label propagation and a self-trained discriminant."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...core.arrays import Floats, Mask, softmax, unit_rows
from ...core.kernels.classifying import largest_columns
from ...core.matrices import count_matrix, membership
from ...learners.evidence_model import Answers, KernelRidge
from ...learners.linear import LinearModel
from ...learners.rule_weights import RuleReliability
from .rule_votes import RuleVotes

_DESCRIPTION_DEVIATION = 0.45  # of the scores. Chosen on the dev files of AG News, Banking77, TREC and SST-2.

# Label propagation. Chosen on the dev files of AG News, Banking77, TREC and SST-2, with some classes merged into
# `other` for its constants.
_NEIGHBOURS = 25
_PROPAGATION_PASSES = 8
_UNANIMOUS_LOG_ODDS = 4.5  # what neighbours add if they all agree
_CENTROID_LOG_ODDS = 0.55  # for one standard deviation of the cosine with a class's centroid
_SOFT_LABEL_SCALE = 2.7  # the inverse temperature of the soft labels that are propagated
_RULE_SHARE = 0.65  # of a rule's weight, in those soft labels
# How far the classes are drawn towards equal sizes.
_BALANCE = 0.3
_BALANCE_PER_LOG_CLASSES = 0.07
_TEXTS_PER_PEAK = 200  # a class's peak score is the mean of its best texts, one in so many
# The score of `other`, as a share of the median peak score.
_REST_SHARE = 0.3
_REST_PER_LOG_CLASSES = 0.1
_BLOCK_TEXTS = 1000

# The discriminant. Chosen on the corpus gold of Banking77, TREC and AG News.
SCORE_DEVIATION = 2.5  # in log odds, of the discriminant's scores and of the descriptions'
_SELF_TRAINING_PASSES = 3
_DESCRIPTION_WEIGHT = 0.35  # the weight that the descriptions keep in each pass
_NEIGHBOUR_SHARE = 0.7  # in a text's soft label
# An answer counts as so many texts, but as no more than this share of a class of mean size.
_ANSWER_WEIGHT = 15.0
_MAX_SHARE_OF_CLASS = 0.12


@dataclass(frozen=True)
class Describer:
    """Makes a vector for each class from its descriptions, or else from the texts that are labelled with it."""

    texts: Floats  # (texts, dimensions) the sample
    about: Floats  # (classes, dimensions) the sum of each class's descriptions; zero where it has none
    is_rest: Mask  # (classes,) true for `other`, which has no description

    @property
    def is_undescribed(self) -> Mask:
        return ~self.about.any(axis=1) & ~self.is_rest

    def vectors(self, answers: Answers) -> Floats:
        """Return (classes, dimensions) vectors, whose dot products with a text's vector are its scores."""
        labelled_sums = membership(answers.label, len(self.about)) @ self.texts[answers.row]
        vectors = unit_rows(np.where(self.is_undescribed[:, None], labelled_sums, self.about).astype(np.float32))
        return _DESCRIPTION_DEVIATION * vectors / np.float32((self.texts @ vectors.T).std() + 1e-6)


def neighbour_graph(vectors: Floats, classes: int) -> sparse.csr_array:
    """Build the symmetrised k-nearest-neighbour graph by cosine, as a (texts, texts) matrix whose rows sum to one."""
    count = len(vectors)
    most = min(max(count // (3 * classes), 1), _NEIGHBOURS, count - 1)
    if not most:
        return sparse.csr_array((count, count), dtype=np.float32)
    nearest = []
    for first in range(0, count, _BLOCK_TEXTS):
        cosines = vectors[first : first + _BLOCK_TEXTS] @ vectors.T
        np.fill_diagonal(cosines[:, first:], -2)
        nearest.append(largest_columns(cosines, most).ravel())
    near = count_matrix(np.repeat(np.arange(count), most), np.concatenate(nearest), (count, count))
    return sparse.diags_array(1 / (near + near.T).sum(axis=1)) @ (near + near.T)


def rest_score(scores: Floats, neighbours: sparse.csr_array, is_rest: Mask) -> Floats:
    """Return a (classes,) bias: for the catch-all class a share of the others' median peak score, and else zero.

    A peak is the mean of a class's highest scores, after smoothing over `neighbours`. The share grows with the number
    of classes, since the best of many scores is higher by chance.
    """
    if not is_rest.any():
        return np.zeros(len(is_rest), np.float32)
    best = np.sort(neighbours @ scores[:, ~is_rest], axis=0)[-max(len(scores) // _TEXTS_PER_PEAK, 3) :].mean(axis=0)
    return np.float32((_REST_SHARE + _REST_PER_LOG_CLASSES * np.log(len(best))) * np.median(best)) * is_rest


def balance(log_odds: Floats, is_rest: Mask) -> Floats:
    """Return a (classes,) bias that moves the class shares predicted by (texts, classes) `log_odds` towards equal.

    The catch-all class, which the mask `is_rest` marks, gets no bias and may be of any size.
    """
    shift = np.zeros(len(is_rest), np.float32)
    pull = _BALANCE + _BALANCE_PER_LOG_CLASSES * np.log(len(is_rest))
    for _ in range(10):
        shares = softmax(log_odds + shift, axis=1).mean(axis=0)[~is_rest] + 1e-8
        shift[~is_rest] -= 0.7 * (pull * np.log(shares / shares.mean()) + (1 - pull) * shift[~is_rest])
    return shift


@dataclass(frozen=True)
class Sample:
    """A sample of the corpus's texts, with their neighbour graph and the evidence before label propagation."""

    vectors: Floats  # (texts, dimensions)
    neighbours: sparse.csr_array  # (texts, texts)
    described: Floats  # (texts, classes) log odds from the descriptions
    told: Floats  # (texts, classes) log odds from the rules of fixed weight, and from some answers
    ballot: RuleVotes  # the votes of the rules whose weights are to be learned
    is_rest: Mask  # (classes,) true for `other`


@dataclass(frozen=True)
class Propagation:
    """The result of label propagation on a sample."""

    votes: Floats  # (texts, classes) log odds from the neighbours, the centroids and the balancing of classes
    ruled: Floats  # (texts, classes) log odds: `Sample.told` plus the votes of the rules with learned weights
    rules: RuleReliability


def propagate(sample: Sample) -> Propagation:
    """Run label propagation on a sample, and learn the rules' weights from its soft labels at each pass."""
    vectors = sample.vectors
    is_rest = sample.is_rest
    weights = np.zeros(sample.ballot.rules)
    votes = np.zeros_like(sample.described) + balance(_SOFT_LABEL_SCALE * sample.described, is_rest) / _SOFT_LABEL_SCALE
    for iteration in range(_PROPAGATION_PASSES):
        scores = sample.described + votes
        unruled = (scores if iteration else _SOFT_LABEL_SCALE * scores) + sample.told
        rules = sample.ballot.reweighted(softmax(unruled, axis=1), weights)
        del unruled  # with a thousand classes, each of these matrices is large
        weights = rules.weight
        ruled = sample.told + sample.ballot.boosts(weights)
        soft_labels = softmax(_SOFT_LABEL_SCALE * (scores + _RULE_SHARE * ruled), axis=1)
        central = vectors @ unit_rows(soft_labels.T @ vectors).T * ~is_rest
        central *= _CENTROID_LOG_ODDS / (central[:, ~is_rest].std() + 1e-6)
        votes = _UNANIMOUS_LOG_ODDS * (sample.neighbours @ soft_labels)
        votes += central
        votes += rest_score(central, sample.neighbours, is_rest)
        del scores, soft_labels, central
        votes += (
            balance(_SOFT_LABEL_SCALE * (sample.described + votes + _RULE_SHARE * ruled), is_rest) / _SOFT_LABEL_SCALE
        )
    return Propagation(votes, ruled, rules)


def _centroids(vectors: Floats, soft_labels: Floats) -> Floats:
    return soft_labels.T @ vectors / (soft_labels.sum(axis=0)[:, None] + np.float32(1e-3))


def _precision(covariance: Floats, vectors: Floats, soft_labels: Floats) -> Floats:
    """Return the inverse of the within-class covariance, after shrinking it halfway to a multiple of the identity."""
    centroids = _centroids(vectors, soft_labels)
    within = covariance - (centroids.T * soft_labels.mean(axis=0)) @ centroids
    return np.linalg.inv(within + np.eye(len(within), dtype=np.float32) * (within.diagonal().mean() + 1e-6))


class SelfTrainer:
    """Self-trains linear discriminant analysis on the first `width` dimensions of a sample's vectors."""

    def __init__(self, sample: Sample, width: int) -> None:
        self._sample = sample
        self._vectors = np.ascontiguousarray(sample.vectors[:, :width])
        self._covariance = self._vectors.T @ self._vectors / len(self._vectors)

    def _soft_labels(self, scores: Floats, answers: Answers) -> Floats:
        """Return (texts, classes) probabilities, smoothed over neighbours, sharpened, and clamped at the answers."""
        labels = scores.shape[1]
        is_rest = self._sample.is_rest
        known = answers.known(labels).astype(np.float32)[:, None]
        soft_labels = softmax(scores + balance(scores, is_rest), axis=1)
        answered = known * answers.one_hot(labels) + (1 - known) * soft_labels[answers.row]
        for _ in range(2):
            soft_labels[answers.row] = answered
            soft_labels = (1 - _NEIGHBOUR_SHARE) * soft_labels + _NEIGHBOUR_SHARE * (
                self._sample.neighbours @ soft_labels
            )
        soft_labels = np.square(soft_labels, dtype=np.float32)
        soft_labels /= soft_labels.sum(axis=1, keepdims=True)
        soft_labels[answers.row] = answered
        return soft_labels

    def fit(self, described: Floats, ruled: Floats, kernel: Floats, answers: Answers) -> LinearModel:
        """Fit a discriminant whose scores have a standard deviation of one.

        `described` and `ruled` are the (texts, classes) log odds from the descriptions and from the rules. `kernel` is
        the (texts, answers) similarity.
        """
        vectors = self._vectors
        counts = np.ones((len(described), 1), np.float32)
        answer_weight = min(_ANSWER_WEIGHT, _MAX_SHARE_OF_CLASS * len(described) / described.shape[1])
        counts[answers.row, 0] += answer_weight * answers.known(described.shape[1]) ** 2
        means = described.mean(axis=0)
        is_listed = ~self._sample.is_rest
        described = described - np.where(is_listed, means, means[is_listed].mean())
        described *= SCORE_DEVIATION / (described.std() + 1e-6)
        ridge = KernelRidge(kernel, answers, described.shape[1])
        scores = described + ruled
        for _ in range(_SELF_TRAINING_PASSES):
            soft_labels = self._soft_labels(
                scores + kernel @ ridge.correction_coefficients(scores[answers.row]), answers
            )
            centroids = _centroids(vectors, counts * soft_labels)
            weights = _precision(self._covariance, vectors, soft_labels) @ centroids.T
            bias = -np.vecdot(centroids, weights.T) / 2
            discriminated = vectors @ weights + bias
            deviation = np.sqrt(discriminated.var(axis=1).mean()) + np.float32(1e-6)
            scores = _DESCRIPTION_WEIGHT * described + ruled + SCORE_DEVIATION * discriminated / deviation
        weights = np.pad(weights, [(0, self._sample.vectors.shape[1] - len(weights)), (0, 0)])
        return LinearModel(weights[:0], weights / deviation, bias / deviation)
