"""The open world of a user's inventory: how likely it is that an occurrence has none of the listed senses."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..analysis.features import context_vectors
from ..analysis.gloss_vectors import COARSE
from ..analysis.vectors import WordVectors
from ..core.arrays import Array, find, runs, stable_order, to_numpy_mask
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from .model_parts import ModelPart
from .reading import Reading

NO_SIGN = -10.0  # log odds
_IN_COMPOUND = 3.0  # the least log odds within an expression that means something else, such as "blood bank"


def _no_words() -> pa.Array:
    return pa.array([], pa.string())


@dataclass(frozen=True)
class Unlisted:
    """Linear detectors of a word's unlisted uses, and its compounds. Words are named, so that this outlasts an edit."""

    word: pa.Array = field(default_factory=_no_words)  # (detectors,)
    weights: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # (detectors, dimensions)
    bias: Array = field(default_factory=lambda: np.zeros(0, np.float32))
    compound_word: pa.Array = field(default_factory=_no_words)  # (compounds,)
    compound: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # WordNet's entries

    @staticmethod
    def join(parts: Sequence["Unlisted"]) -> "Unlisted":
        parts = [part for part in parts if len(part.word)]
        if not parts:
            return Unlisted()
        word, weights, bias, compound_word, compound = (
            [getattr(part, own.name) for part in parts] for own in fields(Unlisted)
        )
        return Unlisted(
            pa.concat_arrays(word),
            np.concatenate(weights),
            np.concatenate(bias),
            pa.concat_arrays(compound_word),
            np.concatenate(compound),
        )

    def of_contexts(self, contexts: Array) -> Array:
        """The log odds that the strongest detector gives each context. They must all be of one word."""
        if not len(self.bias):
            return np.full(len(contexts), NO_SIGN, np.float32)
        return (contexts @ self.weights.T + self.bias).max(axis=1)

    def only(self, words: set[str]) -> "Unlisted":
        wanted = pa.array(sorted(words), pa.string())
        own = to_numpy_mask(pc.is_in(self.word, wanted))
        in_compound = to_numpy_mask(pc.is_in(self.compound_word, wanted))
        compounds = self.compound_word.filter(in_compound), self.compound[in_compound]
        return Unlisted(self.word.filter(own), self.weights[own], self.bias[own], *compounds)


UNLISTED = ModelPart("unlisted", Unlisted)


def gloss_contexts(words: Array, documents: Array, vectors: WordVectors) -> Array:
    """(occurrences, dimensions): the vectors whose product with that of a user's sense is its gloss score."""
    return COARSE.context * context_vectors(words, vectors) + COARSE.document * documents


class OpenWorld:
    """`Unlisted` in the numbers of an inventory."""

    def __init__(self, unlisted: Unlisted, inventory: Inventory) -> None:
        names = pa.array([inventory.name(group) for group in range(len(inventory.lemma))])
        group, compound_group = (
            pc.index_in(words, names).fill_null(-1).to_numpy() for words in (unlisted.word, unlisted.compound_word)
        )
        order = stable_order(group + 1)
        self._detectors = {
            own: Unlisted(weights=unlisted.weights[order[place]], bias=unlisted.bias[order[place]])
            for own, place in runs(group[order])
        }
        self._compounds = np.unique(unlisted.compound.astype(np.int64) << 32 | (compound_group + 1))

    def _in_compound(self, reading: Reading, found: Occurrences) -> Array:
        units = reading.analysis.units
        units = units[units.stop - units.start > 1]
        entry = np.append(units.value, -1)[find(units.stop, found.stop)]
        return find(self._compounds, entry.astype(np.int64) << 32 | (found.group + 1)) >= 0

    def log_odds(self, reading: Reading, found: Occurrences) -> Array:
        """Of each occurrence: those of the strongest of its word's detectors."""
        reader = reading.reader
        document = reading.analysis.text.document[found.start]
        contexts = gloss_contexts(
            reader.words(found.start, found.stop), reader.document_vectors[document], reader.vectors
        )
        log_odds = np.full(len(found), NO_SIGN, np.float32)
        order = stable_order(found.group)
        for group, place in runs(found.group[order]):
            if group in self._detectors:
                log_odds[order[place]] = self._detectors[group].of_contexts(contexts[order[place]])
        if len(self._compounds):
            log_odds = np.where(self._in_compound(reading, found), np.maximum(log_odds, _IN_COMPOUND), log_odds)
        return log_odds
