"""How far the answers about each word bear out each rule and each other kind of evidence."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Array
from ..inventory.inventory import Inventory
from .model_parts import ModelPart

# For each evidence: the factor of its log odds, and how far the word's own answers decide that, from 0 to 1.
TrustOfWord = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Trust:
    """Words and evidence are named and not numbered, so that this outlasts an edit."""

    by_word: dict[str, TrustOfWord] = field(default_factory=dict)

    @staticmethod
    def join(parts: Iterable["Trust"]) -> "Trust":
        by_word = {word: own for part in parts for word, own in part.by_word.items()}
        return Trust(dict(sorted(by_word.items())))

    def only(self, words: set[str]) -> "Trust":
        return Trust({word: own for word, own in self.by_word.items() if word in words})

    def factors(self, inventory: Inventory) -> dict[str, Array]:
        """The factor of each evidence, for each group. What a word's answers leave open is taken from the run's."""
        if not self.by_word:
            return {}
        words = [self.by_word.get(inventory.name(group), {}) for group in range(len(inventory.lemma))]
        factors = {}
        for evidence in {name for own in words for name in own}:
            own_factor, informed = np.array([own.get(evidence, (1, 0)) for own in words]).T
            of_run = (own_factor - 1).sum() / (informed.sum() + 1)
            factors[evidence] = np.maximum(own_factor + (1 - informed) * of_run, 0).astype(np.float32)
        return factors


TRUST = ModelPart("trust", Trust)
