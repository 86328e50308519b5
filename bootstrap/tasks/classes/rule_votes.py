"""The votes of a run's rules on a sample of texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Ints
from ...evidence.votes import Votes
from ...learners.rule_weights import Ballot, RuleReliability, learn_rule_weights

_MOST_CELLS = 2_000_000  # texts times classes, on which the rules' weights are learned; this bounds the memory


@dataclass(frozen=True)
class RuleVotes:
    """The votes of some rules, as parallel arrays."""

    row: Ints  # (votes,) the text
    label: Ints  # (votes,)
    rule: Ints  # (votes,)
    rules: int
    shape: tuple[int, int]  # texts, classes

    @staticmethod
    def of(votes: Sequence[Votes], shape: tuple[int, int]) -> "RuleVotes":
        nothing = np.zeros(0, np.int64)
        row = np.concatenate([nothing, *(cast.row for cast in votes)])
        label = np.concatenate([nothing, *(cast.sense for cast in votes)])
        rule = np.repeat(np.arange(len(votes)), [len(cast.row) for cast in votes])
        return RuleVotes(row, label, rule, len(votes), shape)

    def boosts(self, weights: Floats) -> Floats:
        """Return the (texts, classes) log odds that the rules add with these (rules,) weights."""
        boosts = np.zeros(self.shape, np.float32)
        np.add.at(boosts, (self.row, self.label), weights[self.rule])
        return boosts

    def reweighted(self, probabilities: Floats, weights: Floats) -> RuleReliability:
        """Re-estimate the rules' weights from the first texts' (texts, classes) probabilities without the rules."""
        classes = self.shape[1]
        texts = min(self.shape[0], _MOST_CELLS // classes) if self.rules else 1
        is_used = self.row < texts
        cell = (self.row * classes + self.label)[is_used]
        occurrence = np.repeat(np.arange(texts), classes)
        ballot = Ballot(occurrence, np.tile(np.arange(classes), texts), cell, self.rule[is_used], self.rules)
        return learn_rule_weights(ballot, probabilities[:texts].ravel().astype(np.float64), weights)
