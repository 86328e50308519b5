"""Kernels for classifying whole texts: count their terms, hash their letters, pool vectors, and find neighbours."""

import numpy as np

from ..arrays import Floats, Ints, stable_order
from .compiling import U, as_read_only, compiled, flat, inlined, without_refcounts
from .hashing import hash_slice


@without_refcounts
def _look_up(keys: Ints, starts: Ints, shift: int, queries: Ints, out: Ints) -> None:
    for at in range(len(queries)):
        bucket = queries[at] >> U(shift)
        index = U(starts[bucket])
        span = U(starts[bucket + U(1)]) - index
        while span > 2:  # a binary search, which few buckets are large enough to need
            half = span >> U(1)
            index += half * U(keys[index + half] <= queries[at])
            span -= half
        index = min(index, U(len(keys) - 1))
        second = min(index + U(1), U(len(keys) - 1))
        index = second if keys[second] <= queries[at] else index
        out[at] = np.int32(index) if keys[index] == queries[at] else np.int32(-1)


def look_up(keys: Ints, queries: Ints) -> Ints:
    """Return the index of each query in the sorted, distinct 64-bit hashes `keys`, or -1 where it is absent.

    The keys are first put in buckets by their high bits, as finely as the number of queries repays.
    """
    out = np.full(len(queries), -1, np.int32)
    if len(keys):
        bits = max(min(len(keys), len(queries) // 8).bit_length(), 1)
        edges = np.arange(1 << bits, dtype=np.uint64) << U(64 - bits)
        starts = np.append(np.searchsorted(keys, edges), len(keys)).astype(np.int32)
        _look_up(flat(keys, np.uint64), starts, 64 - bits, flat(queries, np.uint64), out)
    return out


@compiled
def _count_cells(rows: Ints, columns: Ints, height: int, width: int) -> tuple[Floats, Ints, Ints]:
    ends = np.zeros(height + 1, np.int32)
    for at in range(len(rows)):
        ends[U(rows[at] + 1)] += columns[at] >= 0
    ends = np.cumsum(ends)
    by_row = np.empty(ends[-1], np.int32)
    for at in range(len(rows)):  # a counting sort, which moves each row's start to its end
        if columns[at] >= 0:
            by_row[ends[U(rows[at])]] = columns[at]
            ends[U(rows[at])] += 1

    offsets = np.zeros(height + 1, np.int32)
    counts = np.empty(len(by_row), np.float32)
    latest_cell = np.full(width, -1, np.int32)  # of each column
    cells = 0
    for row in range(height):
        for at in range(ends[row - 1] if row else 0, ends[row]):
            column = U(by_row[at])
            if latest_cell[column] < offsets[row]:
                latest_cell[column] = cells
                by_row[cells] = column
                counts[cells] = 0
                cells += 1
            counts[U(latest_cell[column])] += 1
        offsets[row + 1] = cells
    return counts[:cells].copy(), by_row[:cells].copy(), offsets


def count_cells(rows: Ints, columns: Ints, shape: tuple[int, int]) -> tuple[Floats, Ints, Ints]:
    """Count each (row, column) pair whose column is not negative. Return a CSR matrix's values, columns and offsets.

    A row's columns are in order of first appearance.
    """
    return _count_cells(flat(rows, np.int32), flat(columns, np.int32), *shape)


@compiled
def _hash_ngrams(data: Ints, offsets: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    word_of = np.empty(len(sizes) * len(data), np.int32)
    hashes = np.empty(len(word_of), np.uint64)
    starts = np.empty(len(data) + 1, np.int32)  # of one word's characters
    count = 0
    for word in range(len(offsets) - 1):
        characters = 0
        for at in range(offsets[word], offsets[word + 1]):
            starts[characters] = at
            characters += data[at] & 0xC0 != 0x80
        starts[characters] = offsets[word + 1]
        for size in sizes:
            for first in range(characters - size + 1):
                word_of[count] = word
                hashes[count] = hash_slice(data, starts[first], starts[first + size])
                count += 1
    return word_of[:count], hashes[:count]


def hash_ngrams(offsets: Ints, data: Ints, sizes: tuple[int, ...]) -> tuple[Ints, Ints]:
    """Return the word's index and the `hash_strings` of each character n-gram of these sizes, in order of the words.

    Word `i` is the UTF-8 bytes `data[offsets[i]:offsets[i + 1]]`.
    """
    return _hash_ngrams(flat(data, np.uint8), flat(offsets, np.int32), np.array(sizes))


@compiled
def _row_extremes(offsets: Ints, vectors: Floats, highest: Floats, lowest: Floats) -> None:
    for row in range(len(highest)):
        for at in range(offsets[row], offsets[row + 1]):
            for column in range(vectors.shape[1]):
                highest[row, column] = max(highest[row, column], vectors[at, column])
                lowest[row, column] = min(lowest[row, column], vectors[at, column])


def row_extremes(offsets: Ints, vectors: Floats) -> tuple[Floats, Floats]:
    """Return the maximum and the minimum of each `vectors[offsets[i]:offsets[i + 1]]`: -inf and inf if it is empty."""
    highest = np.full((len(offsets) - 1, vectors.shape[1]), -np.inf, np.float32)
    lowest = -highest
    _row_extremes(flat(offsets, np.int64), as_read_only(vectors, np.float32), highest, lowest)
    return highest, lowest


@inlined
def _insert(values: Floats, indices: Ints, row: int, value: float, index: int) -> None:
    """Put a value and its index in their place in a row that is sorted from the largest down, and drop the last."""
    place = U(values.shape[1] - 1)
    while place and values[row, place - U(1)] < value:
        values[row, place] = values[row, place - U(1)]
        indices[row, place] = indices[row, place - U(1)]
        place -= U(1)
    values[row, place] = value
    indices[row, place] = index


@without_refcounts
def _largest_columns(values: Floats, largest: Floats, out: Ints) -> None:
    for row in range(len(values)):
        floor = largest[row, -1]
        for column in range(values.shape[1]):
            if values[row, U(column)] > floor:  # seldom, after the first columns
                _insert(largest, out, U(row), values[row, U(column)], column)
                floor = largest[row, -1]


def largest_columns(values: Floats, most: int) -> Ints:
    """Return the (rows, most) columns of each row's largest values, from the largest down. Of equals the first wins."""
    out = np.zeros((len(values), most), np.int32)
    _largest_columns(as_read_only(values, np.float32), np.full(out.shape, -np.inf, np.float32), out)
    return out


@without_refcounts
def _search_cells(queries: Floats, probes: Ints, offsets: Ints, vectors: Floats, largest: Floats, out: Ints) -> None:
    for probe in range(probes.shape[1]):
        query = U(probes[0, probe])
        cell = probes[1, probe]
        for row in range(offsets[cell], offsets[cell + 1]):
            total = np.float32(0)
            for column in range(vectors.shape[1]):
                total += queries[query, U(column)] * vectors[U(row), U(column)]
            if total > largest[query, -1]:
                _insert(largest, out, query, total, row)


def search_cells(queries: Floats, cells: Ints, offsets: Ints, vectors: Floats, most: int) -> tuple[Ints, Floats]:
    """Return the (queries, most) rows of `vectors` with the largest dot products, and those products, or -inf.

    Each query is compared only with the rows of its (queries, probes) `cells`, between which `offsets` lie.
    """
    order = stable_order(cells.ravel())  # so that a cell's vectors are read many times while they are in the cache
    probes = np.stack([order // cells.shape[1], cells.ravel()[order]])
    rows = np.zeros((len(queries), most), np.int32)
    products = np.full(rows.shape, -np.inf, np.float32)
    inputs = as_read_only(queries, np.float32), as_read_only(probes, np.int32), flat(offsets, np.int64)
    _search_cells(*inputs, as_read_only(vectors, np.float32), products, rows)
    return rows, products
