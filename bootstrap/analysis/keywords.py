"""Extract keywords that distinguish a sense from the other senses of its word, for display."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from ..core.arrays import Ints, Mask, rank_in_run, run_offsets, value_row_ids
from ..core.matrices import count_matrix, membership
from ..text.prepared import Prepared, prepare_texts
from ..text.tokens import normalise
from .lexicon import Lexicon
from .vectors import WordVectors

# Set by reading the lists.
_MIN_LIFT = 1.5  # how many times more frequent a keyword must be near its sense than elsewhere
_FUNCTION_WORD_IDF = 1.5  # the IDF of a word that is in one sentence of thirty
_ELIDED = re.compile(r"^\w{1,2}'(?=\w\w\w)")


def _spellings(text: Prepared, word: Ints, token: Ints, wanted: Ints) -> list[str]:
    """Return the most frequent lower-case spelling in the text of each context word in `wanted`."""
    lower = pc.utf8_lower(normalise(text.tokens.spellings))
    rank = pc.rank(lower, tiebreaker="dense").to_numpy().astype(np.int64)
    pairs, first, counts = np.unique(
        word.astype(np.int64) << 32 | rank[text.tokens.type[token]], return_index=True, return_counts=True
    )
    order = np.lexsort((-counts, pairs >> 32))
    best = order[run_offsets(pairs[order] >> 32)[:-1]]
    chosen = first[best[np.searchsorted(pairs[best] >> 32, wanted)]]
    return [_ELIDED.sub("", spelling) for spelling in lower.take(text.tokens.type[token[chosen]]).to_pylist()]


def are_content_words(words: Sequence[str], lexicon: Lexicon, vectors: WordVectors) -> Mask:
    """Return whether each word is in the vectors' vocabulary, with too high an IDF to be a function word."""
    bags = vectors.bags(prepare_texts(list(words), lexicon.language), lexicon)
    return bags @ (vectors.idf > _FUNCTION_WORD_IDF).astype(np.float32) > 0


def keywords_of_senses(
    sides: Sequence[tuple[str, str, str]], sense: Ints, group: Ints, lexicon: Lexicon, vectors: WordVectors, most: int
) -> list[list[str]]:
    """List up to `most` keywords per sense: frequent near it, but rare near its word's other senses and in general.

    `sides` holds each occurrence's left context, target and right context, and `sense` its sense index. `group` holds
    the index of each sense's word.
    """
    text = prepare_texts([f"{before} , {after}" for before, _, after in sides], lexicon.language)
    targets = prepare_texts([side[1] for side in sides], lexicon.language)
    word, token = vectors.words(text, lexicon)
    present = count_matrix(text.document[token], word, (len(sides), len(vectors.keys))).sign()
    present -= present * vectors.bags(targets, lexicon).sign()
    counts = (membership(sense, len(group)) @ present).tocsr()
    counts.eliminate_zeros()
    row = value_row_ids(counts.indptr)
    column = counts.indices
    _, cell = np.unique(group[row].astype(np.int64) << 32 | column, return_inverse=True)
    size = np.bincount(sense, minlength=len(group))
    group_size = np.bincount(group, size)[group][row]
    inside = counts.data / size[row]
    elsewhere = (np.bincount(cell, counts.data)[cell] - counts.data) / np.maximum(group_size - size[row], 1)
    lift = inside / (np.maximum(elsewhere, 10.0 ** -vectors.idf[column]) + 0.5 / group_size)
    is_reliable = (counts.data > 1) & (vectors.idf[column] > _FUNCTION_WORD_IDF)
    scores = inside * np.log(lift / _MIN_LIFT) * np.where(is_reliable, 1, 0.01)
    order = np.lexsort((column, -scores, row))
    order = order[(rank_in_run(row[order]) < most) & (scores[order] > 0)]
    keywords: list[dict[str, None]] = [{} for _ in group]
    for sense_index, spelling in zip(row[order].tolist(), _spellings(text, word, token, column[order]), strict=True):
        keywords[sense_index][spelling] = None
    return [list(sense_keywords) for sense_keywords in keywords]
