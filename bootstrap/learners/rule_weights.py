"""Learn each rule's weight with no labels, from how its votes agree with the other evidence.

A rule of weight w votes `exp(w)` times as often where it is right as where it is wrong. So the votes of a good rule
fall where the other evidence favours their sense more than it does on average, and those of a bad rule do not. Where
the other evidence has no view, nothing is learned, and the rule is believed.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.matrices import count_matrix

# Chosen on TREC's dev file, and checked for senses with `benchmarks.rule_weights`.
_WEIGHTS = np.linspace(0, 6, 25)
# Of a weight, before any vote is seen.
_EXPECTED = 4.0
_DEVIATION = 2.0
_MISLED = 0.1  # the share of occurrences on which the other evidence says nothing, however sure it is
_MOST_VOTES = 300  # that count in full: like occurrences mislead the other evidence together


@dataclass(frozen=True)
class Ballot:
    """The votes of some rules. A *cell* is one sense of one occurrence."""

    occurrence: Array  # (cells,)
    sense: Array  # (cells,)
    cell: Array  # (votes,)
    rule: Array  # (votes,)
    rules: int

    def boosts(self, weights: Array) -> Array:
        """(cells,): the sum of the weights of the rules that vote for each."""
        return np.bincount(self.cell, weights[self.rule], len(self.sense))

    def company(self) -> Array:
        """(rules,): how many rules vote alike where each votes, itself too."""
        alike = np.bincount(self.cell, minlength=len(self.sense))[self.cell]
        votes = np.bincount(self.rule, minlength=self.rules)
        return (np.bincount(self.rule, alike, self.rules) + (votes == 0)) / np.maximum(votes, 1)


@dataclass(frozen=True)
class Reliability:
    """Each array has a value for each rule."""

    weight: Array  # log odds; rules that vote alike share theirs
    right: Array  # the estimated share of its votes that are right; NaN if it has none
    votes: Array


def learn_weights(ballot: Ballot, chances: Array, weights: Array) -> Reliability:
    """One step of estimation. `chances` are of each cell without the rules, which so far have `weights`.

    A rule is judged with the rules that vote against it, but without those that vote with it: they may be its copies.
    """
    odds = chances * np.exp(np.minimum(ballot.boosts(weights), 30))
    against = np.maximum(np.bincount(ballot.occurrence, odds)[ballot.occurrence] - odds, 0)
    chances = chances / np.maximum(chances + against, 1e-30)
    usual = (np.bincount(ballot.sense, chances) / np.maximum(np.bincount(ballot.sense), 1))[ballot.sense[ballot.cell]]
    voted = (1 - _MISLED) * chances[ballot.cell] + _MISLED * usual
    gain = np.expm1(_WEIGHTS)
    by_rule = count_matrix(ballot.rule, np.arange(len(ballot.rule)), (ballot.rules, len(ballot.rule)))
    votes = np.bincount(ballot.rule, minlength=ballot.rules)
    likelihood = by_rule @ (np.log1p(voted[:, None] * gain) - np.log1p(usual[:, None] * gain))
    likelihood *= (_MOST_VOTES / np.maximum(votes, _MOST_VOTES))[:, None]
    best = (likelihood - ((_WEIGHTS - _EXPECTED) / _DEVIATION) ** 2 / 2).argmax(axis=1)
    own = gain[best][ballot.rule]
    right = by_rule @ ((1 + own) * voted / (1 + own * voted)) / np.where(votes, votes, np.nan)
    return Reliability(_WEIGHTS[best] / ballot.company(), right, votes)
