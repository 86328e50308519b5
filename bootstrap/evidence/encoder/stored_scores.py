"""An encoder's scores of senses whose vectors the model holds: a user's, which adapting moves."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, offsets_of, ranges, value_row_ids
from ...inventory.inventory import Inventory
from ..model_parts import ModelPart
from .contexts import Views

# The weights of the word, the sentence and the document. Chosen on the coarse corpus.
_WEIGHTS = 7.0, 9.0, 1.0
CONTEXT_LENGTH = 14.0  # about that of their sum
# For runs that were stored with the whole word's vector in mind: for WordNet's senses, and for a user's.
_WHOLE_WORD_FINE = (10.5, 1.0, 2.0)
_WHOLE_WORD_COARSE = (8.0, 5.0, 1.0)
_AT_ONCE = 20_000


@dataclass(frozen=True)
class Meanings:
    vectors: Array  # (senses, dimensions) in half precision
    bias: Array  # (senses,)
    word_alone: bool = False  # whether a context has the word apart from its sentence


MEANINGS = ModelPart("meanings", Meanings)


@dataclass(frozen=True)
class StoredScorer:
    meanings: Meanings
    inventory: Inventory

    def prepare(self, groups: Array) -> None:
        """All the senses are encoded already."""

    def contexts(self, views: Views, groups: Array) -> Array:
        """(occurrences, dimensions): a sense's log odds are its vector times the context's."""
        if self.meanings.word_alone:
            word, sentence, document = _WEIGHTS
            return views.scale * (word * views.word_alone + sentence * views.sentence) + document * views.document
        word, sentence, document = _WHOLE_WORD_COARSE if self.inventory.custom else _WHOLE_WORD_FINE
        return word * views.word + sentence * views.sentence + document * views.document

    def scores(self, views: Views, groups: Array) -> Array:
        contexts = self.contexts(views, groups)
        sizes = self.inventory.sizes[groups]
        row = value_row_ids(offsets_of(sizes))
        sense = ranges(self.inventory.sense_offsets[groups], sizes)
        scores = self.meanings.bias[sense]
        for first in range(0, len(row), _AT_ONCE):
            some = slice(first, first + _AT_ONCE)
            scores[some] += np.vecdot(contexts[row[some]], self.meanings.vectors[sense[some]].astype(np.float32))
        return scores
