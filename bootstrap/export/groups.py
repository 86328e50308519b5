"""Group the rows that must be in one split: those of one document, and those with duplicate or similar texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..core.arrays import Array, distinct
from ..text.language import Language
from .duplicates import LOOSER_LEVELS, NEAR_DUPLICATE, find_similar

# Texts made from one template are all loosely alike, and would become one group. So loose links count only where
# the group that they make has at most this share of the rows.
_LARGEST_LOOSE_GROUP = 0.1


@dataclass(frozen=True)
class Groups:
    of_row: Array  # (rows,) numbers from 0
    boilerplate: str  # the text of the largest group that the most documents have,
    boilerplate_documents: int  # and how many have it or a near duplicate


def _components(count: int, first: Array, second: Array) -> Array:
    """The connected component of each of `count` nodes, given the ends of the edges."""
    graph = sparse.coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def _first_with_same(keys: Array) -> Array:
    """For each key, the index at which it first occurs."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]


def _join_small(group: Array, first: Array, second: Array) -> Array:
    """Join the groups of these pairs of rows, except where the joined group would be too large."""
    count = group.max() + 1
    joined = _components(count, group[first], group[second])[group]
    is_small = np.bincount(joined)[joined] <= _LARGEST_LOOSE_GROUP * len(group)
    return np.unique(np.where(is_small, count + joined, group), return_inverse=True)[1]


def _most_widespread(cluster: Array, document: Array) -> tuple[int, int]:
    """The index of a text whose cluster is in the most documents, and the number of those."""
    count = len(document)
    pairs = distinct(cluster.astype(np.int64) * count + _first_with_same(document))
    documents = np.bincount(pairs // count)
    return int(np.argmax(documents[cluster])), int(documents.max())


def group_rows(texts: Sequence[pa.ChunkedArray], documents: Sequence[Array], language: Language) -> Groups:
    """Find the connected groups among one or more rows.

    `texts` and `documents` have a column for each side of a row: one, or two for pairs of texts. A text or a document
    links rows whichever side it is on.
    """
    rows = len(texts[0])
    text = pa.chunked_array([chunk for side in texts for chunk in side.chunks])
    document = np.concatenate(documents)
    row_of_text = np.tile(np.arange(rows), len(texts))

    similar = find_similar(text, language)
    is_near = similar.similarity >= NEAR_DUPLICATE
    cluster = _components(similar.number.max() + 1, similar.first[is_near], similar.second[is_near])[similar.number]
    linked = np.concatenate([_first_with_same(cluster), _first_with_same(document)])
    group = _components(rows, np.tile(row_of_text, 2), row_of_text[linked])

    row_of_number = row_of_text[np.unique(similar.number, return_index=True)[1]]
    for level in LOOSER_LEVELS:
        is_alike = similar.similarity >= level
        group = _join_small(group, row_of_number[similar.first[is_alike]], row_of_number[similar.second[is_alike]])

    in_largest = np.flatnonzero(group[row_of_text] == np.bincount(group).argmax())
    example, spread = _most_widespread(cluster[in_largest], document[in_largest])
    return Groups(group, text[in_largest[example]].as_py(), spread)
