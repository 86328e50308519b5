"""The vectors of WordNet's senses, from their glosses."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..core.arrays import Array, unit_rows
from ..core.matrices import count_matrix, product
from ..knowledge.database import KnowledgeBase
from ..knowledge.glosses import Glosses, related
from ..text.prepared import prepare_texts
from .lexicon import Lexicon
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
