"""Sense vectors computed from glosses, and their use to choose between two nouns that share a form."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..core.arrays import Floats, Ints, find, unit_rows
from ..core.matrices import count_matrix, product
from ..core.parts_of_speech import NOUN
from ..knowledge.database import KnowledgeBase
from ..knowledge.glosses import Glosses, build_relation_graph
from ..text.prepared import prepare_texts
from .lexicon import SECOND, UNSEEN, Lexicon
from .vectors import WordVectors

# The weights of the glosses one and two links away. Chosen on semeval2007, semeval2015 and the coarse corpus.
_ONE_LINK = 0.3
_TWO_LINKS = 0.08
_NATIVE_GLOSS_WEIGHT = 0.5  # beside a borrowed English gloss, whose words have better vectors. Not tuned

NOUNS = [NOUN, NOUN + SECOND]  # the lexicon's two noun columns
_RIVAL_SENSES = 3  # an entry is represented by this many of its first senses


@dataclass(frozen=True)
class Similarity:
    """The weights, in a sense's score, of its gloss's cosine similarity to the context and to the document."""

    context: float
    document: float


# Chosen on semeval2007 and semeval2015, and on the coarse corpus: senses that people tell apart differ more.
FINE = Similarity(6.0, 2.5)
COARSE = Similarity(9.0, 5.0)
BORROWED = Similarity(4.6, 3.1)  # chosen on the Spanish and French dev sets of XL-WSD together


def synset_bags(
    wordnet: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors, weights: sparse.csr_array
) -> sparse.csr_array:
    """Return (senses, words) bags of words: the synsets' gloss word counts, summed by (senses, synsets) `weights`.

    Only the glosses that have a weight are tokenised.
    """
    used = np.flatnonzero(np.bincount(weights.indices))
    glosses = Glosses.of(wordnet, used)
    return weights[:, used] @ (vectors.bags(glosses.lemmas, lexicon) + vectors.bags(glosses.texts, lexicon))


def with_neighbours(wordnet: KnowledgeBase, members: sparse.csr_array) -> sparse.csr_array:
    """Spread (senses, synsets) weights to the synsets one and two relations away, with less weight at each step."""
    links = build_relation_graph(wordnet)
    neighbours = members @ links
    return members + _ONE_LINK * neighbours + _TWO_LINKS * (neighbours @ links)


def lemma_words(lexicon: Lexicon, vectors: WordVectors, lemmas: pa.Array) -> sparse.csr_array:
    """Return a (lemmas, words) indicator matrix of the context words that make up each lemma.

    Callers remove these words from a sense's glosses: every gloss has them, but the sense's contexts never do.
    """
    return vectors.bags(prepare_texts(pc.replace_substring(lemmas, "_", " "), lexicon.language), lexicon).sign()


def member_vectors(
    wordnet: KnowledgeBase,
    lexicon: Lexicon,
    vectors: WordVectors,
    members: sparse.csr_array,
    target_words: sparse.csr_array,
    linked: bool = True,
) -> Floats:
    """Compute L2-normalised sense vectors from the glosses of each sense's member synsets.

    `members` is (senses, synsets). The (senses, words) `target_words` are left out. With `linked`, the glosses of
    related synsets count too.
    """
    bags = synset_bags(wordnet, lexicon, vectors, with_neighbours(wordnet, members) if linked else members)
    gloss_vectors = unit_rows(product(bags - bags * target_words, vectors.vectors))
    borrowed = wordnet.borrowed.glosses
    if borrowed is None:
        return gloss_vectors
    used = np.unique(members.indices)
    return unit_rows(
        _NATIVE_GLOSS_WEIGHT * gloss_vectors + unit_rows(members[:, used] @ borrowed[used].astype(np.float32))
    )


def sense_vectors(
    wordnet: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors, senses: Ints, linked: bool = True
) -> Floats:
    """Compute L2-normalised gloss vectors for wordnet senses. Skipping related synsets (`linked`) is much faster."""
    members = count_matrix(np.arange(len(senses)), wordnet.synset[senses], (len(senses), len(wordnet.name)))
    target_words = lemma_words(lexicon, vectors, wordnet.lemma.take(wordnet.sense_entry[senses]))
    return member_vectors(wordnet, lexicon, vectors, members, target_words, linked)


@dataclass(frozen=True)
class Rivals:
    """Sense vectors for nouns that share a form, like "damages" and the plural of "damage". Empty in format 1 runs."""

    entries: Ints = field(default_factory=lambda: np.zeros(0, np.int32))  # (entries,) sorted
    vectors: Floats = field(default_factory=lambda: np.zeros(0, np.float32))  # (entries, senses, dimensions)
    shares: Floats = field(default_factory=lambda: np.zeros(0, np.float32))  # (entries, senses) priors

    def odds(self, entry: Ints, context: Floats) -> Floats:
        """Score each noun against its context vector: the prior-weighted mean of exp(sense vector . context)."""
        row = find(self.entries, entry)
        return np.vecdot(self.shares[row], np.exp(np.vecdot(self.vectors[row], context[:, None])))


def fit_rivals(wordnet: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors) -> Rivals:
    """Compute the sense vectors and priors of every noun that shares a form with another noun."""
    if lexicon.entry.shape[1] == SECOND:  # format 1
        return Rivals()
    forms = np.flatnonzero(lexicon.entry[:, NOUNS[1]] >= 0)
    if not len(forms):
        return Rivals()
    entries = np.unique(lexicon.entry[forms][:, NOUNS])
    senses = wordnet.sense_offsets[entries, None] + np.arange(_RIVAL_SENSES)
    exists = senses < wordnet.sense_offsets[entries + 1, None]
    senses = np.where(exists, senses, senses[:, :1])
    counts = (wordnet.count[senses] + UNSEEN) * exists
    gloss_vectors = sense_vectors(wordnet, lexicon, vectors, senses.ravel()).reshape(len(entries), _RIVAL_SENSES, -1)
    return Rivals(entries, gloss_vectors.astype(np.float32), (counts / counts.sum(axis=1)[:, None]).astype(np.float32))
