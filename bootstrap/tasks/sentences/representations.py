"""One interface for the ways to represent texts: a vector for each text, and one for each of its tokens."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from ...analysis.lexicon import Lexicon
from ...analysis.vectors import MAX_WORDS, WordVectors
from ...core.arrays import Array, find, offsets_of, ranges, strings_from, unit_rows
from ...core.hashing import hash_pair, hash_strings
from ...core.matrices import count_matrix
from ...evidence.encoder.network import Network
from ...text.prepared import Prepared

_LONGEST_WORD = 30  # characters that are spelt out


@dataclass(frozen=True)
class Encoded:
    """The vectors of texts and tokens: of length one, or zero where nothing is known. A bag's arrays are sparse."""

    texts: Any  # (documents, dimensions)
    words: Any  # (tokens, dimensions)


class Representation(Protocol):
    def encode(self, text: Prepared) -> Encoded:
        """Encode each document of `text` as one text, whose vectors do not depend on the others."""


def token_keys(text: Prepared) -> Array:
    return text.tokens.each(text.spelling.key)


def sums(text: Prepared, words: Array, weights: Array | None = None) -> Array:
    """(documents, dimensions): the weighted sum of each document's rows of `words`."""
    values = np.ones(len(words), np.float32) if weights is None else weights.astype(np.float32)
    shape = len(text.documents), len(words)
    return sparse.csr_array((values, np.arange(len(words)), text.document_offsets), shape=shape) @ words


def maxima(text: Prepared, words: Array) -> Array:
    """(documents, dimensions): the greatest value among each document's rows of `words`."""
    found = np.zeros((len(text.documents), words.shape[1]), np.float32)
    for document, (first, stop) in enumerate(pairwise(text.document_offsets.tolist())):
        if stop > first:
            found[document] = words[first:stop].max(axis=0)
    return found


@dataclass(frozen=True)
class Terms:
    """Hashed things that rows contain, such as words. A row may have one several times."""

    row: Array
    key: Array
    rows: int

    @staticmethod
    def of(text: Prepared) -> "Terms":
        """The terms of each document: its words, and its pairs of neighbours."""
        keys = token_keys(text)
        document = text.document
        inner = np.flatnonzero(document[1:] == document[:-1])
        pairs = Terms(document[inner], hash_pair(keys[inner], keys[inner + 1]), len(text.documents))
        return Terms(document, keys, len(text.documents)) + pairs

    @staticmethod
    def of_letters(text: Prepared) -> "Terms":
        """The runs of three and four letters in each document's words, which relate "declined" to "decline"."""
        words = [f" {word[:_LONGEST_WORD]} " for word in text.spelling.folded.to_pylist()]
        runs = [[word[at : at + size] for size in (3, 4) for at in range(len(word) - size + 1)] for word in words]
        counts = np.array([len(run) for run in runs], np.int64) * text.spelling.letter
        keys = hash_strings([run for own, count in zip(runs, counts, strict=True) if count for run in own])
        own = text.tokens.each(counts)
        places = ranges(text.tokens.each(offsets_of(counts)[:-1]), own)
        return Terms(np.repeat(text.document, own), keys[places], len(text.documents))

    def __add__(self, other: "Terms") -> "Terms":
        return Terms(np.concatenate([self.row, other.row]), np.concatenate([self.key, other.key]), self.rows)

    def counts(self, keys: Array) -> sparse.csr_array:
        """(rows, keys): how often each row has each of these sorted keys."""
        column = find(keys, self.key)
        return count_matrix(self.row[column >= 0].astype(np.int32), column[column >= 0], (self.rows, len(keys)))


@dataclass(frozen=True)
class Bag:
    """A bag of words and of neighbouring pairs, with TF-IDF: `(1 + log10 tf) · log10((1 + N) / df)`."""

    keys: Array  # (terms,) sorted
    idf: Array  # (terms,)

    @staticmethod
    def fit(terms: Terms, fewest_rows: int = 1, most: int = MAX_WORDS) -> "Bag":
        keys = np.unique(terms.key)
        rows = np.bincount(terms.counts(keys).indices, minlength=len(keys))
        kept = np.sort(np.argsort(-rows, kind="stable")[: min(most, np.count_nonzero(rows >= fewest_rows))])
        return Bag(keys[kept], np.log10((1 + terms.rows) / rows[kept]).astype(np.float32))

    def weigh(self, terms: Terms) -> sparse.csr_array:
        bags = terms.counts(self.keys)
        bags.data = (1 + np.log10(bags.data)) * self.idf[bags.indices]
        bags.data /= np.repeat(np.sqrt(bags.power(2).sum(axis=1)), np.diff(bags.indptr))
        return bags

    def topics(self, terms: Terms, most: int) -> Array:
        """(keys, topics): the main axes of these rows, by latent semantic analysis."""
        from sklearn.utils.extmath import randomized_svd  # slow to import

        count = min(most, len(self.keys), terms.rows)
        return randomized_svd(self.weigh(terms), count, random_state=0)[2].T if count else np.zeros((len(self.keys), 0))

    def encode(self, text: Prepared) -> Encoded:
        tokens = Terms(np.arange(len(text.tokens)), token_keys(text), len(text.tokens))
        return Encoded(self.weigh(Terms.of(text)), tokens.counts(self.keys))


@dataclass(frozen=True)
class CorpusVectors:
    """The word vectors of a run, or of WordNet alone. Function words have none."""

    lexicon: Lexicon
    vectors: WordVectors

    def rows(self, text: Prepared) -> Array:
        """The row of each token among the vectors; row 0 is zero."""
        word, token = self.vectors.words(text, self.lexicon)
        rows = np.zeros(len(text.tokens), np.int32)
        rows[token] = word
        return rows

    def encode(self, text: Prepared) -> Encoded:
        words = self.vectors.vectors[self.rows(text)]
        return Encoded(unit_rows(sums(text, words)), unit_rows(words))


@dataclass(frozen=True)
class EncoderVectors:
    """A Transformer's states."""

    network: Network

    def encode(self, text: Prepared) -> Encoded:
        ends = text.tokens.end
        written = strings_from(offsets_of(np.diff(ends, prepend=0)), text.data).to_pylist()
        texts = [written[first:stop] for first, stop in pairwise(text.document_offsets.tolist())]
        embedded = self.network.embed_words([[words[0].lstrip(), *words[1:]] if words else [] for words in texts])
        return Encoded(embedded.passages, embedded.spans)
