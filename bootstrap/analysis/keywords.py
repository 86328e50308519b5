"""The words that tell a sense from the others of its word, as people read them."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from ..core.arrays import Array, owners, rank_in_run, run_offsets
from ..core.matrices import count_matrix, membership
from ..text.prepared import Prepared, prepare_texts
from ..text.tokens import normalise
from .lexicon import Lexicon
from .vectors import WordVectors

# Set by reading the lists.
_LEAST_LIFT = 1.5  # how much commoner than elsewhere a keyword is
_GRAMMATICAL = 1.5  # the IDF of words that are in one sentence of thirty
_ELIDED = re.compile(r"^\w{1,2}'(?=\w\w\w)")


def _spellings(text: Prepared, word: Array, token: Array, wanted: Array) -> list[str]:
    """The commonest spelling of each wanted word."""
    lower = pc.utf8_lower(normalise(text.tokens.spellings))
    rank = pc.rank(lower, tiebreaker="dense").to_numpy().astype(np.int64)
    pairs, first, counts = np.unique(
        word.astype(np.int64) << 32 | rank[text.tokens.type[token]], return_index=True, return_counts=True
    )
    order = np.lexsort((-counts, pairs >> 32))
    best = order[run_offsets(pairs[order] >> 32)[:-1]]
    chosen = first[best[np.searchsorted(pairs[best] >> 32, wanted)]]
    return [_ELIDED.sub("", each) for each in lower.take(text.tokens.type[token[chosen]]).to_pylist()]


def are_content_words(words: Sequence[str], lexicon: Lexicon, vectors: WordVectors) -> Array:
    """For each word, whether the vectors know it and it is not a grammatical one."""
    return (
        vectors.bags(prepare_texts(list(words), lexicon.language), lexicon)
        @ (vectors.idf > _GRAMMATICAL).astype(np.float32)
        > 0
    )


def keywords_of_senses(
    sides: Sequence[tuple[str, str, str]], sense: Array, group: Array, lexicon: Lexicon, vectors: WordVectors, most: int
) -> list[list[str]]:
    """For each sense, the words that are common near it, and rare both near its rivals and in the language.

    `sides` has what stands before each occurrence, the occurrence, and what follows. `group` has each sense's.
    """
    text = prepare_texts([f"{a} , {b}" for a, _, b in sides], lexicon.language)
    targets = prepare_texts([side[1] for side in sides], lexicon.language)
    word, token = vectors.words(text, lexicon)
    present = count_matrix(text.document[token], word, (len(sides), len(vectors.keys))).sign()
    present -= present * vectors.bags(targets, lexicon).sign()
    counts = (membership(sense, len(group)) @ present).tocsr()
    counts.eliminate_zeros()
    row = owners(counts.indptr)
    column = counts.indices
    _, cell = np.unique(group[row].astype(np.int64) << 32 | column, return_inverse=True)
    size = np.bincount(sense, minlength=len(group))
    together = np.bincount(group, size)[group][row]
    inside = counts.data / size[row]
    elsewhere = (np.bincount(cell, counts.data)[cell] - counts.data) / np.maximum(together - size[row], 1)
    lift = inside / (np.maximum(elsewhere, 10.0 ** -vectors.idf[column]) + 0.5 / together)
    scores = (
        inside
        * np.log(lift / _LEAST_LIFT)
        * np.where((counts.data > 1) & (vectors.idf[column] > _GRAMMATICAL), 1, 0.01)
    )
    order = np.lexsort((column, -scores, row))
    order = order[(rank_in_run(row[order]) < most) & (scores[order] > 0)]
    keywords: list[dict[str, None]] = [{} for _ in group]
    for own, written in zip(row[order].tolist(), _spellings(text, word, token, column[order]), strict=True):
        keywords[own][written] = None
    return [list(keyword) for keyword in keywords]
