"""Okapi BM25 over stems."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ....core.arrays import Array
from ....core.hashing import hash_strings
from ....text.prepared import Prepared
from ..representations import Terms

# The usual `b`, and `k1` from its usual range; chosen on Cranfield's odd-numbered queries.
K1 = 2.0
B = 0.75


def stems(text: Prepared) -> Terms:
    """The stems of the words, without the closed classes."""
    from nltk.stem.snowball import EnglishStemmer  # slow to import

    spelling = text.spelling
    stemmer = EnglishStemmer()
    acronym = np.array([len(each) > 1 and each.isupper() for each in text.tokens.spellings.to_pylist()], bool)
    useful = (spelling.letter | spelling.digit) & (acronym | ~spelling.among(text.language.words.not_context))
    keys = hash_strings([stemmer.stem(word) for word in spelling.folded.to_pylist()])
    token = np.flatnonzero(useful[text.tokens.type])
    return Terms(text.document[token], keys[text.tokens.type[token]], len(text.documents))


@dataclass(frozen=True)
class Bm25:
    """The postings of each term, with its whole weight in each text."""

    keys: Array  # (terms,) sorted
    offsets: Array  # (terms + 1,)
    text: Array  # (postings,)
    weight: Array  # (postings,)
    texts: int

    @staticmethod
    def fit(terms: Terms) -> "Bm25":
        keys = np.unique(terms.key)
        lengths = np.bincount(terms.row, minlength=terms.rows)
        counts = terms.counts(keys).T.tocsr()
        holders = np.diff(counts.indptr)
        idf = np.repeat(np.log1p((terms.rows - holders + 0.5) / (holders + 0.5)), holders)
        damping = K1 * (1 - B + B * lengths / max(lengths.mean(), 1e-9))[counts.indices]
        weight = idf * counts.data * (K1 + 1) / (counts.data + damping)
        return Bm25(keys, counts.indptr, counts.indices, weight.astype(np.float32), terms.rows)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """The postings as (terms, texts) weights."""
        return sparse.csr_array((self.weight, self.text, self.offsets), shape=(len(self.keys), self.texts))

    def scores(self, queries: Terms) -> Array:
        """(queries, texts) BM25 scores."""
        return (queries.counts(self.keys) @ self.matrix).toarray()
