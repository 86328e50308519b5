"""Word vectors for another language, in the vector space of English WordNet's glosses.

A word of the wordnet gets the vector of its English translations. Every corpus word also gets the mean vector of the
words that it co-occurs with, which adapts the translated vectors to the corpus and covers the remaining words.
"""

import dataclasses

import numpy as np
from scipy import sparse

from ..core.arrays import Floats, find, unit_rows
from ..core.hashing import hash_strings
from ..core.matrices import count_matrix
from ..knowledge.database import KnowledgeBase
from ..knowledge.glosses import Glosses
from ..text.prepared import Prepared
from .gloss_vectors import with_neighbours
from .lexicon import Lexicon
from .vectors import (
    WordVectors,
    by_sentence,
    ppmi,
    vocabulary,
    window_counts,
    with_frequencies,
    words_among,
)

# Chosen on the Spanish and French dev sets of XL-WSD together.
# The weight of the co-occurrence vector, and the corpus count at which a word gets half of that weight.
_COOCCURRENCE_WEIGHT = 0.3
_HALF_WEIGHT_COUNT = 20
_UNLISTED_COOCCURRENCE_WEIGHT = 1.0  # for a word that the wordnet lacks; chosen with most of its words hidden
_HALF_WEIGHT_FREQUENCY = 1e-4  # a word of this frequency has half the weight of a rare one

_COUNT_SMOOTHING = 0.1  # added to each borrowed sense count
_COUNTED_SENTENCES = 37_000  # SemCor's


def with_english_vectors(
    wordnet: KnowledgeBase, english: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors
) -> KnowledgeBase:
    """Return `wordnet` with synset and entry vectors derived from English WordNet's `lexicon` and `vectors`."""
    assert wordnet.borrowed.log_odds is not None
    glosses = Glosses.of(english)
    size = len(wordnet.name)
    lemmas = vectors.bags(glosses.lemmas, lexicon)
    texts = vectors.bags(glosses.texts, lexicon)
    for bags in (lemmas, texts):
        bags.resize((size, bags.shape[1]))
    used = np.unique(wordnet.synset)
    synset_vectors = with_neighbours(wordnet, count_matrix(used, used, (size, size))) @ (
        (lemmas + texts) @ vectors.vectors
    )
    # Senses are weighted by their prior, and the parts of speech of one spelling by the square root of their counts.
    odds = np.exp(wordnet.borrowed.log_odds)
    first_sense = wordnet.sense_offsets[:-1]
    odds *= (np.add.reduceat(wordnet.count + 1, first_sense) ** 0.5 / np.add.reduceat(odds, first_sense))[
        wordnet.sense_entry
    ]
    senses = sparse.csr_array((odds, wordnet.synset, wordnet.sense_offsets), (len(wordnet.lemma), size))
    entry_vectors = senses @ unit_rows(lemmas @ vectors.vectors)
    borrowed = dataclasses.replace(
        wordnet.borrowed, glosses=unit_rows(synset_vectors).astype(np.float16), words=entry_vectors.astype(np.float16)
    )
    return dataclasses.replace(wordnet, borrowed=borrowed)


def _centred(vectors: Floats, weights: Floats) -> Floats:
    """Subtract the weighted mean of the non-zero rows from each non-zero row."""
    known = np.count_nonzero(vectors, axis=1) > 0
    return vectors - known[:, None] * np.average(vectors, axis=0, weights=weights * known + 1e-12).astype(np.float32)


def fit_borrowed_vectors(wordnet: KnowledgeBase, lexicon: Lexicon, sample: Prepared) -> WordVectors:
    """Fit word vectors from a wordnet's English translations and from co-occurrence in a corpus sample."""
    assert wordnet.borrowed.words is not None
    glosses = Glosses.of(wordnet)
    lemmas = hash_strings(wordnet.lemma)
    keys = vocabulary(glosses, sample, lexicon, known=np.unique(lexicon.word))
    row = find(keys, lemmas)
    entry = np.flatnonzero(row >= 0)
    translated = unit_rows(
        count_matrix(row[entry], entry, (len(keys), len(lemmas))) @ wordnet.borrowed.words.astype(np.float32)
    )

    counts = sparse.csr_array((len(keys), len(keys)), dtype=np.float32)
    uses = np.zeros(len(keys))
    for text in (glosses.texts, sample):
        word, token = words_among(keys, text, lexicon)
        counts += window_counts(word, text.sentence[token], np.arange(len(keys)), counts.shape)
        uses += np.bincount(word, minlength=len(keys))
    # English counts stand in for the frequencies that a small corpus does not show.
    english_counts = np.bincount(
        row[entry], np.add.reduceat(wordnet.count + _COUNT_SMOOTHING, wordnet.sense_offsets[:-1])[entry], len(keys)
    )
    frequency = (uses + english_counts) / (uses + english_counts).sum()
    weight = _HALF_WEIGHT_FREQUENCY / (_HALF_WEIGHT_FREQUENCY + frequency)
    translated = _centred(translated, frequency * weight)
    nearby = _centred(unit_rows(ppmi(counts) @ translated), frequency * weight) if counts.nnz else 0 * translated
    full_weight = np.where(translated.any(axis=1), _COOCCURRENCE_WEIGHT, _UNLISTED_COOCCURRENCE_WEIGHT)
    nearby_weight = full_weight * uses / (uses + _HALF_WEIGHT_COUNT)
    vectors = translated + nearby_weight[:, None] * nearby
    present = by_sentence(word, sample.sentence[token], sample, len(keys))
    vectors = (vectors * weight[:, None]).astype(np.float32)
    return with_frequencies(keys, vectors, present, english_counts.clip(max=_COUNTED_SENTENCES), _COUNTED_SENTENCES)
