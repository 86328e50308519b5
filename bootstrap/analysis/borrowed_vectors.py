"""Vectors for another language, in the space of English WordNet's glosses.

A word of the wordnet means what its English translations do. Every word of the corpus also gets the mean of the words
that it stands near, which adapts the first kind and places the rest.
"""

import dataclasses

import numpy as np
from scipy import sparse

from ..core.arrays import Array, find, unit_rows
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
# The weight of the corpus, and the uses that give a word half of it.
_OF_NEIGHBOURS = 0.3
_FEW_USES = 20
_OF_NEIGHBOURS_ALONE = 1.0  # for a word that the wordnet lacks; chosen with most of its words hidden
_COMMON = 1e-4  # a word of this frequency has half the weight of a rare one

_UNSEEN = 0.1  # added to each borrowed count
_COUNTED_SENTENCES = 37_000  # SemCor's


def with_english_vectors(
    wordnet: KnowledgeBase, english: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors
) -> KnowledgeBase:
    """The wordnet with the vectors that it borrows. The lexicon and the vectors are English WordNet's."""
    assert wordnet.borrowed.log_odds is not None
    glosses = Glosses.of(english)
    size = len(wordnet.name)
    lemmas, texts = (vectors.bags(each, lexicon) for each in (glosses.lemmas, glosses.texts))
    for bags in (lemmas, texts):
        bags.resize((size, bags.shape[1]))
    used = np.unique(wordnet.synset)
    meanings = with_neighbours(wordnet, count_matrix(used, used, (size, size))) @ ((lemmas + texts) @ vectors.vectors)
    # A word's senses count by their prior, and the parts of speech of one spelling by the root of their uses.
    odds = np.exp(wordnet.borrowed.log_odds)
    first = wordnet.sense_offsets[:-1]
    odds *= (np.add.reduceat(wordnet.count + 1, first) ** 0.5 / np.add.reduceat(odds, first))[wordnet.sense_entry]
    senses = sparse.csr_array((odds, wordnet.synset, wordnet.sense_offsets), (len(wordnet.lemma), size))
    words = senses @ unit_rows(lemmas @ vectors.vectors)
    borrowed = dataclasses.replace(
        wordnet.borrowed, glosses=unit_rows(meanings).astype(np.float16), words=words.astype(np.float16)
    )
    return dataclasses.replace(wordnet, borrowed=borrowed)


def _centred(vectors: Array, weights: Array) -> Array:
    known = np.count_nonzero(vectors, axis=1) > 0
    return vectors - known[:, None] * np.average(vectors, axis=0, weights=weights * known + 1e-12).astype(np.float32)


def fit_borrowed_vectors(wordnet: KnowledgeBase, lexicon: Lexicon, sample: Prepared) -> WordVectors:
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
    counted = np.bincount(
        row[entry], np.add.reduceat(wordnet.count + _UNSEEN, wordnet.sense_offsets[:-1])[entry], len(keys)
    )
    share = (uses + counted) / (uses + counted).sum()
    weight = _COMMON / (_COMMON + share)
    translated = _centred(translated, share * weight)
    nearby = _centred(unit_rows(ppmi(counts) @ translated), share * weight) if counts.nnz else 0 * translated
    trust = np.where(translated.any(axis=1), _OF_NEIGHBOURS, _OF_NEIGHBOURS_ALONE) * uses / (uses + _FEW_USES)
    vectors = translated + trust[:, None] * nearby
    present = by_sentence(word, sample.sentence[token], sample, len(keys))
    vectors = (vectors * weight[:, None]).astype(np.float32)
    return with_frequencies(keys, vectors, present, counted.clip(max=_COUNTED_SENTENCES), _COUNTED_SENTENCES)
