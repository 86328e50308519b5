"""The vectors of WordNet's senses, from their glosses.

Choose by meaning between two nouns that share a form, such as "damages" and the plural of "damage".
"""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..core.arrays import Array, find, unit_rows
from ..core.matrices import count_matrix, product
from ..core.parts_of_speech import NOUN
from ..knowledge.database import KnowledgeBase
from ..knowledge.glosses import Glosses, related
from ..text.prepared import prepare_texts
from .gloss_vectors import sense_vectors
from .lexicon import SECOND, UNSEEN, Lexicon
from .vectors import WordVectors

# The weights of the glosses one and two links away. Chosen on semeval2007, semeval2015 and the coarse corpus.
_ONE_LINK = 0.3
_TWO_LINKS = 0.08
_OF_OWN_GLOSS = 0.5  # beside a borrowed one, whose words are known better. Not tuned


@dataclass(frozen=True)
class Similarity:
    """The weights of a sense's two cosines in its score."""

    context: float
    document: float


# Chosen on semeval2007 and semeval2015, and on the coarse corpus: senses that people tell apart differ more.
FINE = Similarity(6.0, 2.5)
COARSE = Similarity(9.0, 5.0)
BORROWED = Similarity(4.6, 3.1)  # chosen on the Spanish and French dev sets of XL-WSD together


def synset_bags(
    wordnet: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors, weights: sparse.csr_array
) -> sparse.csr_array:
    """(senses, words) bags of the glosses, from (senses, synsets) weights. Only the glosses that count are read."""
    used = np.flatnonzero(np.bincount(weights.indices))
    glosses = Glosses.of(wordnet, used)
    return weights[:, used] @ (vectors.bags(glosses.lemmas, lexicon) + vectors.bags(glosses.texts, lexicon))


def with_neighbours(wordnet: KnowledgeBase, members: sparse.csr_array) -> sparse.csr_array:
    """(senses, synsets) weights, with those of the synsets one and two links away added."""
    links = related(wordnet)
    neighbours = members @ links
    return members + _ONE_LINK * neighbours + _TWO_LINKS * (neighbours @ links)


def lemma_words(lexicon: Lexicon, vectors: WordVectors, lemmas: pa.Array) -> sparse.csr_array:
    """(lemmas, words) flags. A sense's own word is in its every text, and in none of its contexts."""
    return vectors.bags(prepare_texts(pc.replace_substring(lemmas, "_", " "), lexicon.language), lexicon).sign()


def member_vectors(
    wordnet: KnowledgeBase,
    lexicon: Lexicon,
    vectors: WordVectors,
    members: sparse.csr_array,
    own: sparse.csr_array,
    linked: bool = True,
) -> Array:
    """Unit vectors from (senses, synsets) members, without the senses' `own` words."""
    bags = synset_bags(wordnet, lexicon, vectors, with_neighbours(wordnet, members) if linked else members)
    meanings = unit_rows(product(bags - bags * own, vectors.vectors))
    glosses = wordnet.borrowed.glosses
    if glosses is None:
        return meanings
    used = np.unique(members.indices)
    return unit_rows(_OF_OWN_GLOSS * meanings + unit_rows(members[:, used] @ glosses[used].astype(np.float32)))


def sense_vectors(
    wordnet: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors, senses: Array, linked: bool = True
) -> Array:
    """(senses, dimensions), of length one. It is much quicker without the `linked` glosses."""
    own = count_matrix(np.arange(len(senses)), wordnet.synset[senses], (len(senses), len(wordnet.name)))
    itself = lemma_words(lexicon, vectors, wordnet.lemma.take(wordnet.sense_entry[senses]))
    return member_vectors(wordnet, lexicon, vectors, own, itself, linked)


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
