"""Correct the confidence by answers that people have judged: the gold of `--dev`, and whatever was drawn at random."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, find
from ..core.hashing import hash_strings
from ..evidence.model_parts import ModelPart
from ..inventory.inventory import Inventory
from ..inventory.verdicts import Item
from ..learners.calibration import PlattScaling, log_odds, sigmoid

# How far the slope, the offset and each word's own offset are expected to stray, so that a few answers move little.
_DEVIATIONS = 0.3, 0.5, 0.5
_LEAST_SLOPE = 0.1


@dataclass(frozen=True)
class Judged:
    lemma: str  # empty for an answer that tells only of the run as a whole
    confidence: float  # before any recalibration
    right: bool
    word_was_picked: bool = False  # perhaps for being bad, so that the answer tells nothing of other words
    known: float = 1.0  # the probability that the answer is no guess
    choices: int = 1  # that a guess is among


@dataclass(frozen=True)
class Recalibration:
    """A logistic regression on the confidence (Platt 1999). It knows words by name, and so outlives an edit."""

    slope: float
    offset: float
    lemma: Array  # sorted hashes
    lemma_offset: Array

    @staticmethod
    def fit(judged: Sequence[Judged]) -> "Recalibration":
        from scipy.optimize import minimize  # slow to import, and tagging never needs it

        lemmas, word = np.unique(hash_strings([each.lemma for each in judged]), return_inverse=True)
        odds = log_odds(np.array([each.confidence for each in judged]))
        right = np.array([each.right for each in judged])
        variance = np.repeat(_DEVIATIONS, [1, 1, len(lemmas)]) ** 2
        known = np.array([each.known for each in judged])
        guessed = (1 - known) / np.array([each.choices for each in judged])  # the chance that a guess agrees
        has_word = np.array([bool(each.lemma) for each in judged])

        def loss(change: Array, counts: Array) -> tuple[float, Array]:
            moved = (1 + change[0]) * odds + change[1] + change[2:][word] * has_word
            chance = sigmoid(moved.clip(-30, 30))
            agrees = known * chance + guessed
            likelihood = np.where(right, agrees, 1 - agrees)
            error = np.where(right, -1, 1) * known * chance * (1 - chance) / likelihood * counts
            surprise = -np.log(likelihood) @ counts
            gradient = np.concatenate([[error @ odds, error.sum()], np.bincount(word, error * has_word)])
            return surprise + change @ (change / variance) / 2, gradient + change / variance

        def fitted(counts: Array, shared_bounds: list[tuple[float | None, float | None]]) -> Array:
            bounds = [*shared_bounds, *[(None, None)] * len(lemmas)]
            return minimize(loss, np.zeros(len(variance)), (counts,), "L-BFGS-B", jac=True, bounds=bounds).x

        is_sample = np.array([not each.word_was_picked for each in judged])
        shared = fitted(is_sample, [(_LEAST_SLOPE - 1, None), (None, None)])[:2]
        change = fitted(np.ones(len(judged)), [(value, value) for value in shared]).round(4)
        return Recalibration(1 + float(change[0]), float(change[1]), lemmas, change[2:])

    def estimated(self, item: Item) -> float:
        """The confidence of an item before this recalibration."""
        offset = self.offset + np.append(self.lemma_offset, 0)[find(self.lemma, hash_strings([item.lemma]))]
        return round(float(PlattScaling(self.slope, offset).undone(np.array(item.confidence), np.array(0))), 4)

    def of_senses(self, inventory: Inventory) -> PlattScaling:
        own = np.append(self.lemma_offset, 0)[find(self.lemma, hash_strings(inventory.lemma))]
        return PlattScaling(self.slope, self.offset + own[inventory.sense_group])


RECALIBRATION = ModelPart("recalibration", Recalibration)
