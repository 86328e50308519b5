"""Per-token table look-ups. NumPy would first widen the 32-bit indices, which takes longer than the look-up itself."""

import numpy as np

from ..arrays import FEW, Array, Ints, Mask
from .compiling import U, bounds_checked, flat, inlined, without_refcounts


@bounds_checked
def _gather(table: Array, index: Ints, out: Array) -> None:
    for at in range(len(index)):
        out[at] = table[U(index[at])]


@bounds_checked
def _indices_where(mask: Mask, index: Ints, out: Ints) -> int:
    count = U(0)
    for at in range(len(index)):
        out[count] = at
        count += U(mask[U(index[at])])
    return count  # type: ignore[return-value]


@bounds_checked
def _pad(values: Array, part: Ints, gap: int, out: Array) -> None:
    for at in range(len(values)):
        out[U(at + gap * (part[at] + 1))] = values[at]


@bounds_checked
def _mark_used(index: Ints, out: Mask) -> None:
    for at in range(len(index)):
        out[U(index[at])] = True


@inlined
def interpolation_search(keys: Ints, query: int) -> int:
    """Return the index of a hash in the sorted, non-empty `keys`, or -1. It is fast if they are spread uniformly."""
    last = len(keys) - 1
    density = len(keys) / 2.0**64
    index = min(int(query * density), last)
    for _ in range(3):
        index = min(max(index + int((float(query) - float(keys[index])) * density), 0), last)
    while index < last and keys[index] < query:
        index += 1
    while index > 0 and keys[index] > query:
        index -= 1
    return index if keys[index] == query else -1


@without_refcounts
def _find_hashes(keys: Ints, queries: Ints, out: Ints) -> None:
    for at in range(len(queries)):
        out[at] = interpolation_search(keys, queries[at])


@inlined
def _equal_range(keys: Ints, query: int) -> tuple[int, int]:
    """Return the start and stop of the copies of a hash in the sorted `keys`."""
    first = interpolation_search(keys, query) if len(keys) else -1
    stop = first + (first >= 0)
    while first > 0 and keys[first - 1] == query:
        first -= 1
    while 0 < stop < len(keys) and keys[stop] == query:
        stop += 1
    return first, stop


@without_refcounts
def fill_by_key(keys: Ints, order: Ints, wanted: Ints, values: Array, out: Array) -> None:
    """Set `out[order[i]] = values[j]` wherever `keys[i] == wanted[j]`. The `keys` are sorted hashes, and may repeat."""
    for at in range(len(wanted)):
        first, stop = _equal_range(keys, wanted[at])
        for index in range(first, stop):
            out[order[index]] = values[at]


@without_refcounts
def mark_members(keys: Ints, row: Ints, queries: Ints, out: Mask) -> None:
    """Set `out[row[i], j]` wherever `keys[i] == queries[j]`. The `keys` are sorted hashes, and may repeat."""
    for query in range(len(queries)):
        first, stop = _equal_range(keys, queries[query])
        for index in range(first, stop):
            out[row[index], query] = True


def _as_unsigned(values: Array) -> Ints:
    """View the values as unsigned integers, so that one compiled kernel serves every dtype of the same width."""
    return values.view(f"u{values.itemsize}")


def gather(table: Array, index: Ints) -> Array:
    """Return `table[index]` for a one-dimensional table. No index may be negative."""
    if len(index) < FEW:
        return table.take(index.astype(np.uint32))  # so that a negative index is refused here too
    bits = _as_unsigned(table)
    out = np.empty(len(index), table.dtype)
    _gather(flat(bits, bits.dtype.type), flat(index, np.int32), _as_unsigned(out))
    return out


def indices_where(mask: Mask, index: Ints) -> Array:
    """Return `np.flatnonzero(mask[index])`. No index may be negative."""
    if not np.count_nonzero(mask):
        return np.zeros(0, np.int64)
    if len(index) < FEW:
        return gather(mask, index).nonzero()[0]
    out = np.empty(len(index), np.int64)
    count = _indices_where(flat(mask, np.bool_), flat(index, np.int32), out)
    out.resize(count, refcheck=False)
    return out


def mark_used(index: Ints, size: int) -> Mask:
    """Return a mask of length `size` that is true at each number in `index`. No index may be negative."""
    out = np.zeros(size, bool)
    _mark_used(flat(index, np.int32), out)
    return out


def padded(values: Array, part: Ints, parts: int, gap: int, fill: int = 0) -> Array:
    """Return the values with `gap` copies of `fill` before, between and after their segments, such as sentences.

    `part` has each value's segment number, sorted, and `parts` is the number of segments. A step of up to `gap` from a
    value then never reaches another segment.
    """
    bits = _as_unsigned(values)
    out = np.full(len(values) + gap * (parts + 1), fill, values.dtype)
    _pad(flat(bits, bits.dtype.type), flat(part, np.int32), gap, _as_unsigned(out))
    return out


def find_hashes(keys: Ints, queries: Ints) -> Ints:
    """Return the index of each query in the sorted, distinct 64-bit hashes `keys`, or -1 where it is absent."""
    out = np.full(len(queries), -1, np.int32)
    if len(keys):
        _find_hashes(flat(keys, np.uint64), flat(queries, np.uint64), out)
    return out
