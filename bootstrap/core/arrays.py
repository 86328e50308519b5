"""Operations on flat and ragged arrays that NumPy lacks.

A ragged array is flat values plus `offsets`: row `i` is `values[offsets[i]:offsets[i + 1]]`.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]  # indices, offsets, counts and hashes
Mask = NDArray[np.bool_]
Array = NDArray[Any]  # for code that takes any element type
_WORTH_PACKING = 500  # keys


def offsets_of(lengths: Array) -> Array:
    """The offsets of rows with these lengths."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.asarray(lengths).cumsum(out=offsets[1:])
    return offsets


def value_row_ids(offsets: Array) -> Array:
    """The row of each value."""
    return np.arange(len(offsets) - 1, dtype=np.int32).repeat(offsets[1:] - offsets[:-1])


def ranges(starts: Array, lengths: Array) -> Array:
    """`range(start, start + length)` for each pair, end to end."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths)


def run_offsets(*keys: Array) -> Array:
    """The offsets of the runs of neighbours that are equal in every key."""
    edge = np.zeros(len(keys[0]) + 1, bool)
    edge[[0, -1]] = True
    for key in keys:
        edge[1:-1] |= key[1:] != key[:-1]
    return np.flatnonzero(edge)


def runs(keys: Array) -> Iterator[tuple[int, slice]]:
    """Each run of equal neighbours: its key and its place."""
    offsets = run_offsets(keys)
    return zip(keys[offsets[:-1]].tolist(), map(slice, offsets[:-1].tolist(), offsets[1:].tolist()), strict=True)


def run_aligned_chunks(keys: Array, about: int) -> Iterator[tuple[int, int]]:
    """The start and stop of each stretch of roughly `about` keys. No stretch cuts a run."""
    edges = run_offsets(keys)
    return pairwise(np.union1d(edges[np.searchsorted(edges, np.arange(0, len(keys), about))], len(keys)).tolist())


def rank_in_run(keys: Array) -> Array:
    """How many equal neighbours come before each key."""
    offsets = run_offsets(keys)
    return np.arange(len(keys)) - np.repeat(offsets[:-1], np.diff(offsets))


def distinct(values: Array) -> Array:
    """`np.unique`, which for many hashes is slower than sorting them."""
    ordered = np.sort(values)
    return ordered[run_offsets(ordered)[:-1]]


def doubled_until(count: int, enough: float) -> int:
    while count < enough:
        count *= 2
    return count


def stable_order(keys: Array) -> Array:
    """A stable `argsort` of integers from zero up. Sorting keys packed with their places is several times as quick."""
    if keys.itemsize <= 2 or len(keys) < _WORTH_PACKING:
        return np.argsort(keys, kind="stable")
    place_bits = len(keys).bit_length()
    dropped = max(int(keys.max()).bit_length() + place_bits - 64, 0)  # the lowest bits of a key, where not all fit
    packed = keys.astype(np.uint64) >> dropped << place_bits | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    order = (packed & ((1 << place_bits) - 1)).view(np.int64)
    return order[np.argsort(keys[order], kind="stable")] if dropped else order  # which is quick when nearly in order


def order_by(*keys: Array) -> Array:
    """The stable order by the first of these keys, then by the second, and so on. They are as for `stable_order`."""
    order = stable_order(keys[-1])
    for key in reversed(keys[:-1]):
        order = order[stable_order(key[order])]
    return order


def first_occurrence_indices(keys: Array) -> Array:
    """The places, in order, where a hash first stands."""
    order = stable_order(keys)
    return np.sort(order[run_offsets(keys[order])[:-1]])


def mask_at(places: Array, count: int) -> Array:
    """`count` flags, of which those at `places` are set."""
    mask = np.zeros(count, bool)
    mask[places] = True
    return mask


def find(keys: Array, queries: Array) -> Array:
    """The place of each query among the sorted, distinct `keys`, or -1."""
    if len(keys) == 0:
        return np.full(len(queries), -1, np.int32)
    if len(queries) > len(keys):  # enough queries to pay for a hash table
        return (
            pc.index_in(pa.array(queries), pa.array(keys)).fill_null(-1).to_numpy(zero_copy_only=False, writable=True)
        )
    order = np.argsort(queries)  # in order, each search starts where the last one was
    place = np.empty_like(order)
    place[order] = np.minimum(np.searchsorted(keys, queries[order]), len(keys) - 1)
    return np.where(keys[place] == queries, place, -1).astype(np.int32)


def contains_hash(keys: Array, query: int) -> bool:
    """Whether one hash is among sorted ones."""
    place = int(keys.searchsorted(np.uint64(query))) if len(keys) else 0
    return place < len(keys) and int(keys[place]) == query


def unit_rows(vectors: Array) -> Array:
    """Scale each row to length one, in place. Zero rows stay zero."""
    vectors *= (1 / np.sqrt(np.vecdot(vectors, vectors) + 1e-20))[:, None]
    return vectors


def softmax(scores: Array, axis: int) -> Array:
    """Probabilities from log scores, without SciPy's import and checks."""
    weights = np.exp(scores - scores.max(axis=axis, keepdims=True))
    weights /= weights.sum(axis=axis, keepdims=True)
    return weights


def string_buffers(strings: pa.Array) -> tuple[Array, Array]:
    """The offsets, from zero, and the UTF-8 bytes of a `pa.string()` array, without a copy of the bytes."""
    if len(strings) == 0:
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    _, offset_buffer, data = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(strings) + 1, strings.offset * 4)
    return offsets - offsets[0], np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]


def strings_from(offsets: Array, data: Array) -> pa.Array:
    """The inverse of `string_buffers`."""
    buffers = pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)
    return pa.StringArray.from_buffers(len(offsets) - 1, *buffers)


def to_numpy_mask(values: pa.Array) -> Array:
    """An Arrow array of booleans in NumPy."""
    return values.to_numpy(zero_copy_only=False)
