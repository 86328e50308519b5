"""Let the texts of a sample correct each other's classes, and learn meanwhile how far each rule is to be trusted."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...core.arrays import Array, softmax, unit_rows
from ...core.matrices import count_matrix
from ...learners.rule_weights import Ballot, RuleReliability, learn_rule_weights

# Chosen on the dev files of AG News, Banking77, TREC and SST-2; those of `other` with some classes taken for it.
_NEIGHBOURS = 25
_PASSES = 8
# Log odds: of neighbours that all agree, and of a deviation towards the class's centre.
_VOTE = 4.5
_CENTRE = 0.55
# Of the beliefs that are passed on; and the share of a rule's weight in them.
_SHARPNESS = 2.7
_RULES = 0.65
# How far the classes are drawn towards equal sizes.
_BALANCE = 0.3
_BALANCE_PER_LOG_CLASSES = 0.07
_PEAK = 200  # one text in so many shows what a class scores at best
# The share of that score which `other` has.
_REST = 0.3
_REST_PER_LOG_CLASSES = 0.1
_AT_ONCE = 2000


def neighbours_of(vectors: Array, classes: int) -> sparse.csr_array:
    """(texts, texts): each row weighs the texts that are most like its own, and those to which it is so."""
    count = len(vectors)
    most = min(max(count // (3 * classes), 1), _NEIGHBOURS, count - 1)
    if not most:
        return sparse.csr_array((count, count), dtype=np.float32)
    nearest = []
    for first in range(0, count, _AT_ONCE):
        cosines = vectors[first : first + _AT_ONCE] @ vectors.T
        np.fill_diagonal(cosines[:, first:], -2)
        nearest.append(np.argpartition(cosines, -most, axis=1)[:, -most:].ravel())
    near = count_matrix(np.repeat(np.arange(count), most), np.concatenate(nearest), (count, count))
    return sparse.diags_array(1 / (near + near.T).sum(axis=1)) @ (near + near.T)


def rest_score(scores: Array, neighbours: sparse.csr_array, is_rest: Array) -> Array:
    """(classes,): what `other` is to score beside these scores of the rest, and zero for them.

    The more classes there are, the higher one of them scores by chance.
    """
    if not is_rest.any():
        return np.zeros(len(is_rest), np.float32)
    best = np.sort(neighbours @ scores[:, ~is_rest], axis=0)[-max(len(scores) // _PEAK, 3) :].mean(axis=0)
    return np.float32((_REST + _REST_PER_LOG_CLASSES * np.log(len(best))) * np.median(best)) * is_rest


def balance(log_odds: Array, is_rest: Array) -> Array:
    """(classes,) log odds to add, which keep a class from taking over its rivals. `other` may be of any size."""
    shift = np.zeros(len(is_rest), np.float32)
    pull = _BALANCE + _BALANCE_PER_LOG_CLASSES * np.log(len(is_rest))
    for _ in range(10):
        shares = softmax(log_odds + shift, axis=1).mean(axis=0)[~is_rest] + 1e-8
        shift[~is_rest] -= 0.7 * (pull * np.log(shares / shares.mean()) + (1 - pull) * shift[~is_rest])
    return shift


@dataclass(frozen=True)
class Sample:
    vectors: Array  # (texts, dimensions)
    neighbours: sparse.csr_array
    described: Array  # (texts, classes) log odds
    told: Array  # the same of what is given: rules with a weight, and some answers
    ballot: Ballot  # of the other rules
    is_rest: Array  # (classes,) flags


@dataclass(frozen=True)
class Spread:
    votes: Array  # (texts, classes) log odds that the other texts add
    ruled: Array  # the same of `told` and of the rules
    rules: RuleReliability


def spread(sample: Sample) -> Spread:
    vectors = sample.vectors
    is_rest = sample.is_rest
    weights = np.zeros(sample.ballot.rules)
    votes = np.zeros_like(sample.described) + balance(_SHARPNESS * sample.described, is_rest) / _SHARPNESS
    for done in range(_PASSES):
        own = sample.described + votes
        chances = softmax((own if done else _SHARPNESS * own) + sample.told, axis=1)
        rules = learn_rule_weights(sample.ballot, chances.ravel().astype(np.float64), weights)
        weights = rules.weight
        ruled = sample.told + sample.ballot.boosts(weights).reshape(own.shape).astype(np.float32)
        beliefs = softmax(_SHARPNESS * (own + _RULES * ruled), axis=1)
        central = vectors @ unit_rows(beliefs.T @ vectors).T * ~is_rest
        central *= _CENTRE / (central[:, ~is_rest].std() + 1e-6)
        votes = _VOTE * (sample.neighbours @ beliefs) + central + rest_score(central, sample.neighbours, is_rest)
        votes += balance(_SHARPNESS * (sample.described + votes + _RULES * ruled), is_rest) / _SHARPNESS
    return Spread(votes, ruled, rules)
