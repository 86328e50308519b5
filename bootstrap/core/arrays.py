"""Operations on flat and ragged arrays that NumPy lacks.

A ragged array is flat values plus `offsets`: row `i` is `values[offsets[i]:offsets[i + 1]]`.
A run is a maximal stretch of equal consecutive keys.
"""

from collections.abc import Iterable, Iterator, Mapping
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
FEW = 500  # with fewer values, setting up a faster method costs more than it saves


def offsets_of(lengths: Ints) -> Ints:
    """Return the offsets, of shape (rows + 1,), of a ragged array whose rows have these lengths."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.asarray(lengths).cumsum(out=offsets[1:])
    return offsets


def value_row_ids(offsets: Ints) -> Ints:
    """Return the row index of each value of the ragged array with these offsets."""
    return np.arange(len(offsets) - 1, dtype=np.int32).repeat(offsets[1:] - offsets[:-1])


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Concatenate `range(start, start + length)` for each pair of a start and a length."""
    if not len(lengths):
        return np.zeros(0, np.int64)
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths)


def run_offsets(*keys: Array) -> Ints:
    """Return the offsets, of shape (runs + 1,), of the stretches of consecutive rows whose keys are all equal."""
    is_boundary = np.zeros(len(keys[0]) + 1, bool)
    is_boundary[0] = True
    is_boundary[-1] = True
    for key in keys:
        is_boundary[1:-1] |= key[1:] != key[:-1]
    return is_boundary.nonzero()[0]


def runs(keys: Array) -> Iterator[tuple[int, slice]]:
    """Yield the key and the slice of each run of equal consecutive keys."""
    offsets = run_offsets(keys)
    slices = map(slice, offsets[:-1].tolist(), offsets[1:].tolist())
    return zip(keys[offsets[:-1]].tolist(), slices, strict=True)


def run_aligned_chunks(keys: Array, about: int) -> Iterator[tuple[int, int]]:
    """Yield the (start, stop) of chunks of roughly `about` keys, never splitting a run of equal consecutive keys."""
    boundaries = run_offsets(keys)
    starts = boundaries[np.searchsorted(boundaries, np.arange(0, len(keys), about))]
    return pairwise(np.union1d(starts, len(keys)).tolist())


def rank_in_run(keys: Array) -> Ints:
    """Return each key's position, from zero, within its run of equal consecutive keys."""
    offsets = run_offsets(keys)
    return np.arange(len(keys)) - np.repeat(offsets[:-1], np.diff(offsets))


def distinct(values: Array) -> Array:
    """Return the sorted distinct values, like `np.unique` but faster for many hashes."""
    ordered = np.sort(values)
    return ordered[run_offsets(ordered)[:-1]]


def doubled_until(count: int, enough: float) -> int:
    """Double `count` until it is at least `enough`, and return it."""
    while count < enough:
        count *= 2
    return count


def stable_order(keys: Ints) -> Ints:
    """Return a stable argsort of non-negative integers.

    Each key is packed with its index into 64 bits. Sorting those is several times as fast as `np.argsort`.
    """
    if keys.itemsize <= 2 or len(keys) < FEW:
        return keys.argsort(kind="stable")
    index_bits = len(keys).bit_length()
    dropped_bits = max(int(keys.max()).bit_length() + index_bits - 64, 0)  # a key's low bits, if not all fit
    packed = keys.astype(np.uint64) >> dropped_bits << index_bits | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    order = (packed & ((1 << index_bits) - 1)).view(np.int64)
    if dropped_bits:  # sort again by the whole keys, which is quick since they are nearly in order
        return order[np.argsort(keys[order], kind="stable")]
    return order


def order_by(*keys: Ints) -> Ints:
    """Return the stable argsort by several arrays of non-negative integers, the first being the primary key."""
    order = stable_order(keys[-1])
    for key in reversed(keys[:-1]):
        order = order[stable_order(key[order])]
    return order


def first_occurrence_indices(keys: Ints) -> Ints:
    """Return, in ascending order, the index of the first occurrence of each distinct non-negative key."""
    order = stable_order(keys)
    return np.sort(order[run_offsets(keys[order])[:-1]])


def mask_at(indices: Ints, count: int) -> Mask:
    """Return a mask of length `count` that is true at `indices`."""
    mask = np.zeros(count, bool)
    mask[indices] = True
    return mask


def equals_any(values: Ints, options: Iterable[int]) -> Mask:
    """Return `np.isin(values, options)` for a few options, without its cost of choosing a method."""
    mask = np.zeros(values.shape, bool)
    for option in options:
        mask |= values == int(option)
    return mask


def first_true(tests: Mapping[Any, Mask], default: Ints) -> Ints:
    """Return, for each row, the integer key of the first test that is true there, or else its `default`."""
    chosen = default.copy()
    for key, test in reversed(list(tests.items())):
        chosen[test] = key
    return chosen


def find(keys: Array, queries: Array) -> Ints:
    """Return the index of each query in the sorted, distinct `keys`, or -1 where it is absent."""
    if len(keys) == 0 or len(queries) == 0:
        return np.full(len(queries), -1, np.int32)
    if len(queries) > max(len(keys), FEW):  # enough queries to pay for a hash table
        matches = pc.index_in(pa.array(queries), pa.array(keys))
        return matches.fill_null(-1).to_numpy(zero_copy_only=False, writable=True)
    order = queries.argsort()  # with sorted queries, each search starts where the previous one ended
    index = np.empty_like(order)
    index[order] = np.minimum(keys.searchsorted(queries[order]), len(keys) - 1)
    return np.where(keys[index] == queries, index, -1).astype(np.int32)


def contains_hash(keys: Ints, query: int) -> bool:
    """Return whether the sorted 64-bit hashes `keys` include `query`."""
    index = int(keys.searchsorted(np.uint64(query))) if len(keys) else 0
    return index < len(keys) and int(keys[index]) == query


def unit_rows(vectors: Floats) -> Floats:
    """L2-normalise each row in place, and return the array. Zero rows stay zero."""
    vectors *= (1 / np.sqrt(np.vecdot(vectors, vectors) + 1e-20))[:, None]
    return vectors


def softmax(scores: Floats, axis: int) -> Floats:
    """Turn log scores into probabilities along `axis`, without the cost of SciPy's import and checks."""
    weights = np.exp(scores - scores.max(axis=axis, keepdims=True))
    weights /= weights.sum(axis=axis, keepdims=True)
    return weights


def string_buffers(strings: pa.Array) -> tuple[Ints, Ints]:
    """Return the zero-based offsets and the UTF-8 bytes of a `pa.string()` array. The bytes are not copied."""
    if len(strings) == 0:
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    _, offset_buffer, data = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(strings) + 1, strings.offset * 4)
    first = offsets.item(0)
    return offsets - first, np.frombuffer(data or b"", np.uint8)[first : offsets.item(-1)]


def strings_from(offsets: Ints, data: Ints) -> pa.Array:
    """Build a `pa.string()` array from UTF-8 bytes and the offsets of the strings in them."""
    buffers = pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)
    return pa.StringArray.from_buffers(len(offsets) - 1, *buffers)


def to_numpy_mask(values: pa.Array) -> Mask:
    """Convert an Arrow array of booleans to NumPy."""
    if isinstance(values, pa.ChunkedArray) or values.null_count or values.offset or not len(values):
        return values.to_numpy(zero_copy_only=False)
    bits = np.frombuffer(values.buffers()[1], np.uint8)  # unpacking them takes a fifth of Arrow's time
    return np.unpackbits(bits, count=len(values), bitorder="little").view(bool)
