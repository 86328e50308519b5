"""Choose by meaning between two nouns that share a form, such as "damages" and the plural of "damage"."""

from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Array, find
from ..core.parts_of_speech import NOUN
from ..knowledge.database import KnowledgeBase
from .entries import UNSEEN
from .gloss_vectors import sense_vectors
from .lexicon import SECOND, Lexicon
from .vectors import WordVectors

NOUNS = [NOUN, NOUN + SECOND]  # the two readings
_SENSES = 3  # the first of each entry stand for it


@dataclass(frozen=True)
class Rivals:
    """The nouns that share a form with another. There are none in format 1."""

    entries: Array = field(default_factory=lambda: np.zeros(0, np.int32))  # sorted
    vectors: Array = field(default_factory=lambda: np.zeros(0, np.float32))  # (entries, _SENSES, dimensions)
    shares: Array = field(default_factory=lambda: np.zeros(0, np.float32))  # (entries, _SENSES)

    def odds(self, entry: Array, around: Array) -> Array:
        """How well each entry fits. `around` is the weighted sum of its context's vector and its document's."""
        row = find(self.entries, entry)
        return np.vecdot(self.shares[row], np.exp(np.vecdot(self.vectors[row], around[:, None])))


def fit_rivals(wordnet: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors) -> Rivals:
    if lexicon.entry.shape[1] == SECOND or not len(forms := np.flatnonzero(lexicon.entry[:, NOUNS[1]] >= 0)):
        return Rivals()
    entries = np.unique(lexicon.entry[forms][:, NOUNS])
    senses = wordnet.sense_offsets[entries, None] + np.arange(_SENSES)
    exists = senses < wordnet.sense_offsets[entries + 1, None]
    senses = np.where(exists, senses, senses[:, :1])
    shares = (wordnet.count[senses] + UNSEEN) * exists
    meanings = sense_vectors(wordnet, lexicon, vectors, senses.ravel()).reshape(len(entries), _SENSES, -1)
    return Rivals(entries, meanings.astype(np.float32), (shares / shares.sum(axis=1)[:, None]).astype(np.float32))
