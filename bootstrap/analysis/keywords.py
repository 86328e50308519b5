"""Extract keywords that distinguish a sense from the other senses of its word, for display."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints, Mask, order_by, rank_in_run, run_offsets, value_row_ids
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
    token_type = text.tokens.type[token]
    type_counts = np.bincount(token_type, minlength=len(text.tokens.spellings))
    type_word = np.full(len(type_counts), -1, np.int64)
    type_word[token_type] = word
    types = np.flatnonzero(np.isin(type_word, wanted, kind="table"))
    lower = pc.utf8_lower(normalise(text.tokens.spellings.take(types)))
    rank = pc.rank(lower, tiebreaker="dense").to_numpy().astype(np.int64)
    pairs, first, pair = np.unique(type_word[types] << 32 | rank, return_index=True, return_inverse=True)
    order = np.lexsort((-np.bincount(pair, type_counts[types]), pairs >> 32))
    best = order[run_offsets(pairs[order] >> 32)[:-1]]
    spellings = lower.take(first[best]).to_pylist()
    spellings = [_ELIDED.sub("", spelling) if "'" in spelling else spelling for spelling in spellings]
    return [spellings[index] for index in np.searchsorted(pairs[best] >> 32, wanted).tolist()]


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
    contexts = pa.array([f"{before} , {after}" for before, _, after in sides], pa.string())
    targets = pa.array([side[1] for side in sides], pa.string())
    return keywords_of_contexts(contexts, targets, sense, group, lexicon, vectors, most)


def keywords_of_contexts(
    contexts: pa.Array, targets: pa.Array, sense: Ints, group: Ints, lexicon: Lexicon, vectors: WordVectors, most: int
) -> list[list[str]]:
    """List each sense's keywords, as `keywords_of_senses` does, given each occurrence's context and target apart."""
    text = prepare_texts(contexts, lexicon.language)
    word, token = vectors.words(text, lexicon)
    present = count_matrix(text.document[token], word, (len(contexts), len(vectors.keys))).sign()
    forms = targets.dictionary_encode()
    in_form = vectors.bags(prepare_texts(forms.dictionary, lexicon.language), lexicon).sign()
    present -= present * in_form[forms.indices.to_numpy()]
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
    order = np.flatnonzero(scores > 0)
    order = order[order_by(row[order], np.unique(-scores[order], return_inverse=True)[1], column[order])]
    order = order[rank_in_run(row[order]) < most]
    keywords: list[dict[str, None]] = [{} for _ in group]
    for sense_index, spelling in zip(row[order].tolist(), _spellings(text, word, token, column[order]), strict=True):
        keywords[sense_index][spelling] = None
    return [list(sense_keywords) for sense_keywords in keywords]
