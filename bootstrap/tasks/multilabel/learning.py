"""Learn from rules and answers: a logistic regression for each class, added to the log odds of its description."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit

from ...core.arrays import Floats, Ints, Mask
from ...evidence.model_parts import ModelPart
from ...evidence.votes import Votes
from ...learners.linear import LinearModel
from ...learners.optimisers import limited_memory_bfgs
from ..sentences.features import Bag, Terms, terms_of
from .prior import Scored, centroids_of

# The standard deviations of the weights' Gaussian priors. Chosen on the sets that `prior.py` names.
_SHARED_SLOPE = 0.5  # of a signal, for all classes
_OWN_SLOPE = 0.65  # and for one
_HALF_SLOPE_ANSWERS = 30  # with so many, those two are halved: a few doubtful texts would mislead about all the others
_VECTOR = 4.0
_WORD = 0.6
_RULE = 2.0
_ITERATIONS = 200
_MOST_WORD_WEIGHTS = 1_000_000  # words times classes, which bounds the memory
# A rule with no stated weight is taken to be this precise, unless that would add more than so many times its class.
_RULE_PRECISION = 0.9
_RULE_GROWTH = 2
_RULE_FREE_VOTES = 20
_SURROGATE_PENALTY = 0.3


def rule_boosts(votes: Sequence[Votes], weights: Floats, shape: tuple[int, ...]) -> Floats:
    """Return the (texts, classes) log odds that rules add, given each one's votes and weight."""
    boosts = np.zeros(shape, np.float32)
    for cast, weight in zip(votes, weights, strict=True):
        boosts[cast.row, cast.sense] += weight
    return boosts


def first_rule_weight(votes: Votes, log_odds: Floats) -> float:
    """Estimate a rule's weight without answers, from a sample's (texts, classes) log odds.

    A rule is believed unless it votes on far more texts than its class seems to have, as a common word would.
    """
    voted = log_odds[votes.row, votes.sense]
    if not len(voted):
        return 0.0
    class_size = expit(log_odds[:, np.unique(votes.sense)]).sum()
    selectivity = 1 - len(np.unique(votes.row)) / len(log_odds)
    believed = expit(voted).sum() + selectivity**2 * (_RULE_GROWTH * class_size + _RULE_FREE_VOTES)
    precision = min(_RULE_PRECISION, believed / len(voted))
    if precision < 0.5:
        return 0.0

    def excess(weight: float) -> float:
        return float(expit(voted + weight).mean() - precision)

    return 1.0 if excess(1) >= 0 else float(brentq(excess, 1, 100, xtol=1e-3))


def _presence(terms: Terms, keys: Ints) -> sparse.csr_array:
    return terms.counts(keys).sign().astype(np.float32)


@dataclass(frozen=True)
class TaughtCentroids:
    """One more signal: the standardised cosine with the centroid of the texts that a first fit gives each class."""

    weights: Floats  # (dimensions, classes)
    bias: Floats  # (classes,)

    @staticmethod
    def fit(vectors: Floats, probabilities: Floats) -> "TaughtCentroids":
        weights = centroids_of(vectors, probabilities).T
        cosines = vectors @ weights
        deviation = np.sqrt(cosines.var(axis=0).mean()) + np.float32(1e-3)
        return TaughtCentroids(weights / deviation, -cosines.mean(axis=0) / deviation)

    def inputs(self, scored: Scored) -> Floats:
        """Return the (inputs, texts, classes) values that get a slope: one, the prior log odds, and all the signals."""
        own = scored.vectors @ self.weights + self.bias
        return np.concatenate([[np.ones_like(own), scored.log_odds / 2, own], scored.signals])


@dataclass(frozen=True)
class Correction:
    """What answers have taught: log odds that are linear in a text's signals, its words and its vector."""

    centroids: TaughtCentroids
    slopes: Floats  # (inputs, classes)
    words: Ints  # sorted hashes
    linear: LinearModel

    def log_odds(self, features: pa.Table, scored: Scored) -> Floats:
        """Return the (texts, classes) log odds to add to the descriptions'."""
        by_text = self.linear.scores(_presence(terms_of(features), self.words), scored.vectors)
        return by_text + np.einsum("itc,ic->tc", self.centroids.inputs(scored), self.slopes)


CORRECTION = ModelPart("correction", Correction)


@dataclass(frozen=True)
class AnsweredTexts:
    """The texts that a correction is fitted to."""

    features: pa.Table
    scored: Scored
    ruled: Floats  # (texts, classes) the log odds that the rules add, at their first weights
    votes: Sequence[Votes]  # of each rule whose weight is to be learned
    has: Mask  # (texts, classes) as answered
    weights: Floats  # (texts, classes) of each answer; zero for a class that was added after it


class _Posterior:
    """The log posterior of a correction's weights, each in units of its prior's standard deviation."""

    def __init__(self, answers: AnsweredTexts, words: Ints, centroids: TaughtCentroids) -> None:
        self._answers = answers
        self._inputs = centroids.inputs(answers.scored)
        self._words = np.float32(_WORD) * _presence(terms_of(answers.features), words)
        self._vectors = np.float32(_VECTOR) * answers.scored.vectors
        self.rows, classes = answers.has.shape
        inputs = len(self._inputs)
        trust = self.rows / (self.rows + _HALF_SLOPE_ANSWERS)
        self._shared_deviation = trust * _SHARED_SLOPE
        self._own_deviation = trust * _OWN_SLOPE
        self._shapes = [
            (inputs, 1),
            (inputs, classes),
            (classes,),
            (len(words), classes),
            (self._vectors.shape[1], classes),
            (len(answers.votes),),
        ]
        self._ends = np.cumsum([np.prod(shape) for shape in self._shapes])
        self.size = int(self._ends[-1])

    def unpacked(self, weights: Floats) -> list[Floats]:
        """Return the shared slopes, the classes' own, their biases, and the weights of words, vectors and rules."""
        parts = np.split(weights.astype(np.float32), self._ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def slopes(self, shared: Floats, own: Floats) -> Floats:
        """Return the (inputs, classes) slopes that these weights stand for."""
        return self._shared_deviation * shared + self._own_deviation * own

    def __call__(self, weights: Floats, rows: Ints | None = None) -> tuple[float, Floats]:
        answers = self._answers
        shared, own, bias, of_words, of_vectors, of_rules = self.unpacked(weights)
        log_odds = answers.scored.log_odds + answers.ruled + bias + self._words @ of_words + self._vectors @ of_vectors
        log_odds += np.einsum("itc,ic->tc", self._inputs, self.slopes(shared, own))
        log_odds += rule_boosts(answers.votes, _RULE * of_rules, log_odds.shape)
        likelihood = (answers.weights * (answers.has * log_odds - np.logaddexp(0, log_odds))).sum(dtype=float)
        errors = ((answers.has - expit(log_odds)) * answers.weights).astype(np.float32)
        by_input = np.einsum("itc,tc->ic", self._inputs, errors)
        gradients = [
            self._shared_deviation * by_input.sum(axis=1),
            self._own_deviation * by_input,
            errors.sum(axis=0),
            self._words.T @ errors,
            self._vectors.T @ errors,
            _RULE * np.array([errors[cast.row, cast.sense].sum() for cast in answers.votes]),
        ]
        return likelihood - weights @ weights / 2, np.concatenate([part.ravel() for part in gradients]) - weights


def fit_correction(
    answers: AnsweredTexts, vocabulary: Ints, centroids: TaughtCentroids | None = None
) -> tuple[Correction, Floats]:
    """Fit a correction on those of the answered texts' terms that are in `vocabulary`.

    Also return how much the weight of each of the rules in `answers.votes` is to change.
    """
    terms = terms_of(answers.features)
    is_word = np.isin(terms.key, vocabulary)
    classes = answers.has.shape[1]
    most = _MOST_WORD_WEIGHTS // classes
    words = Bag.fit(Terms(terms.row[is_word], terms.key[is_word], terms.rows), most=most).keys
    if centroids is None:
        dimensions = answers.scored.vectors.shape[1]
        centroids = TaughtCentroids(np.zeros((dimensions, classes), np.float32), np.zeros(classes, np.float32))
    posterior = _Posterior(answers, words, centroids)
    best = limited_memory_bfgs(posterior, _ITERATIONS, random_seed=0)
    shared, own, bias, of_words, of_vectors, of_rules = posterior.unpacked(best)
    linear = LinearModel(_WORD * of_words, _VECTOR * of_vectors, bias)
    return Correction(centroids, posterior.slopes(shared, own), words, linear), _RULE * of_rules


@dataclass(frozen=True)
class RuleSurrogate:
    """A linear model of the rules' votes on a text's terms. It stands in for them, since `predict` runs no rules."""

    terms: Ints  # sorted hashes
    label: Ints  # (voted classes,)
    weights: Floats  # (terms, voted classes)

    @staticmethod
    def fit(features: pa.Table, boosts: Floats) -> "RuleSurrogate":
        """Fit a sparse, non-negative regression to the (texts, classes) log odds that the rules add in a sample."""
        from sklearn.linear_model import Lasso  # slow to import

        label = np.flatnonzero(boosts.any(axis=0))
        terms = terms_of(features)
        is_voted = boosts.sum(axis=1)[terms.row] != 0
        keys = Bag.fit(Terms(terms.row[is_voted], terms.key[is_voted], terms.rows), most=_MOST_WORD_WEIGHTS // 50).keys
        lasso = Lasso(_SURROGATE_PENALTY / len(boosts), fit_intercept=False, positive=True, tol=1e-3)
        weights = lasso.fit(sparse.csc_matrix(_presence(terms, keys)), boosts[:, label]).coef_.reshape(len(label), -1).T
        is_used = weights.any(axis=1)
        return RuleSurrogate(keys[is_used], label, weights[is_used].astype(np.float32))

    def log_odds(self, features: pa.Table, classes: int) -> Floats:
        """Return the (texts, classes) log odds that the rules would probably add."""
        boosts = np.zeros((len(features), classes), np.float32)
        boosts[:, self.label] = _presence(terms_of(features), self.terms) @ self.weights
        return boosts


RULE_SURROGATE = ModelPart("surrogate", RuleSurrogate)
