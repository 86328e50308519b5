"""Estimate each rule's weight without labels, from how its votes agree with the other evidence.

The model: a rule of weight w is `exp(w)` times as likely to vote for a sense when it is correct as when it is not. So
a good rule votes where the other evidence gives the sense more than its average probability, and a bad rule does not.
Where the other evidence is uninformative the likelihood is flat, and the rule keeps the high weight of the prior.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, Floats, Ints
from ..core.matrices import count_matrix

# Chosen on TREC's dev file, and checked for senses with `benchmarks.rule_weights`.
_WEIGHT_GRID = np.linspace(0, 6, 25)
_PRIOR_MEAN = 4.0  # of the Gaussian prior on a weight
_PRIOR_DEVIATION = 2.0
_NOISE_RATE = 0.1  # the share of occurrences on which the other evidence is uninformative, however confident
_MAX_EFFECTIVE_VOTES = 300  # per rule: the other evidence makes correlated errors on similar occurrences


@dataclass(frozen=True)
class Ballot:
    """The votes of some rules on some occurrences. A *cell* is one candidate sense of one occurrence."""

    occurrence: Ints  # (cells,)
    sense: Ints  # (cells,)
    cell: Ints  # (votes,) the cell that each vote is for
    rule: Ints  # (votes,) the rule that cast it
    rules: int

    def boosts(self, weights: Floats) -> Array:
        """Sum the (rules,) weights of the votes for each candidate sense, into (cells,) log odds."""
        return np.bincount(self.cell, weights[self.rule], len(self.sense))

    def mean_overlap(self) -> Floats:
        """Return, for each rule, the mean number of votes in the cells that it votes for; 1 if it never votes."""
        overlap = np.bincount(self.cell, minlength=len(self.sense))[self.cell]
        votes = np.bincount(self.rule, minlength=self.rules)
        return np.where(votes, np.bincount(self.rule, overlap, self.rules) / np.maximum(votes, 1), 1)


@dataclass(frozen=True)
class RuleReliability:
    """The estimated weight and precision of each rule."""

    weight: Array  # (rules,) log odds, divided among the rules that cast the same votes
    right: Floats  # (rules,) the estimated precision; NaN for a rule with no votes
    votes: Ints  # (rules,)


def learn_rule_weights(ballot: Ballot, probabilities: Floats, weights: Floats) -> RuleReliability:
    """Re-estimate the labelling rules' `weights` once, by a MAP grid search on their votes in `ballot`.

    `probabilities` has the probability, without the rules, of each candidate sense of each occurrence. A rule is judged
    using the rules that vote against it, but not those that vote with it, which may be its copies.
    """
    odds = probabilities * np.exp(np.minimum(ballot.boosts(weights), 30))
    rival_odds = np.maximum(np.bincount(ballot.occurrence, odds)[ballot.occurrence] - odds, 0)
    probabilities = probabilities / np.maximum(probabilities + rival_odds, 1e-30)
    sense_mean = np.bincount(ballot.sense, probabilities) / np.maximum(np.bincount(ballot.sense), 1)
    base_rate = sense_mean[ballot.sense[ballot.cell]]  # (votes,)
    support = (1 - _NOISE_RATE) * probabilities[ballot.cell] + _NOISE_RATE * base_rate  # (votes,)

    gain = np.expm1(_WEIGHT_GRID)
    by_rule = count_matrix(ballot.rule, np.arange(len(ballot.rule)), (ballot.rules, len(ballot.rule)))
    votes = np.bincount(ballot.rule, minlength=ballot.rules)
    log_likelihood = by_rule @ (np.log1p(support[:, None] * gain) - np.log1p(base_rate[:, None] * gain))
    log_likelihood *= (_MAX_EFFECTIVE_VOTES / np.maximum(votes, _MAX_EFFECTIVE_VOTES))[:, None]
    best = (log_likelihood - ((_WEIGHT_GRID - _PRIOR_MEAN) / _PRIOR_DEVIATION) ** 2 / 2).argmax(axis=1)

    vote_gain = gain[best][ballot.rule]
    precision = by_rule @ ((1 + vote_gain) * support / (1 + vote_gain * support)) / np.where(votes, votes, np.nan)
    return RuleReliability(_WEIGHT_GRID[best] / ballot.mean_overlap(), precision, votes)
