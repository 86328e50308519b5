"""Look-ups for each token. NumPy would first widen all the 32-bit indices, which takes longer than the look-up."""

import numpy as np

from ..arrays import Array
from .compiling import U, bounds_checked, flat, inlined, without_refcounts


@bounds_checked
def _gather(table: Array, index: Array, out: Array) -> None:
    for at in range(len(index)):
        out[at] = table[U(index[at])]


@bounds_checked
def _flagged(flags: Array, index: Array, out: Array) -> int:
    count = U(0)
    for at in range(len(index)):
        out[count] = at
        count += U(flags[U(index[at])])
    return count  # type: ignore[return-value]


@bounds_checked
def _pad(values: Array, part: Array, gap: int, out: Array) -> None:
    for at in range(len(values)):
        out[U(at + gap * (part[at] + 1))] = values[at]


@bounds_checked
def _flag(index: Array, out: Array) -> None:
    for at in range(len(index)):
        out[U(index[at])] = True


@inlined
def interpolation_search(keys: Array, query: int) -> int:
    """The place of a hash among one or more sorted ones, or -1. They are evenly spread, so it can be guessed."""
    last = len(keys) - 1
    spacing = len(keys) / 2.0**64
    place = min(int(query * spacing), last)
    for _ in range(3):
        place = min(max(place + int((float(query) - float(keys[place])) * spacing), 0), last)
    while place < last and keys[place] < query:
        place += 1
    while place > 0 and keys[place] > query:
        place -= 1
    return place if keys[place] == query else -1


@without_refcounts
def _search(keys: Array, queries: Array, out: Array) -> None:
    for at in range(len(queries)):
        out[at] = interpolation_search(keys, queries[at])


def _bits(values: Array) -> Array:
    """The values viewed as unsigned numbers, so that one compiled loop serves every type of a width."""
    return values.view(f"u{values.itemsize}")


def gather(table: Array, index: Array) -> Array:
    """`table[index]`. Here and below, no index may be negative."""
    bits = _bits(table)
    out = np.empty(len(index), table.dtype)
    _gather(flat(bits, bits.dtype.type), flat(index, np.int32), _bits(out))
    return out


def indices_where(flags: Array, index: Array) -> Array:
    """`np.flatnonzero(flags[index])`."""
    out = np.empty(len(index), np.int64)
    return out[: _flagged(flat(flags, np.bool_), flat(index, np.int32), out)].copy()


def mark_used(index: Array, size: int) -> Array:
    """Which of the numbers below `size` are in `index`."""
    _flag(flat(index, np.int32), out := np.zeros(size, bool))
    return out


def padded(values: Array, part: Array, parts: int, gap: int, fill: int = 0) -> Array:
    """The values with `gap` fills round each part, so that a step of up to `gap` never lands in another."""
    bits = _bits(values)
    out = np.full(len(values) + gap * (parts + 1), fill, values.dtype)
    _pad(flat(bits, bits.dtype.type), flat(part, np.int32), gap, _bits(out))
    return out


def find_hashes(keys: Array, queries: Array) -> Array:
    """`arrays.find` for hashes. They are spread evenly, so a key's value nearly tells its place."""
    out = np.full(len(queries), -1, np.int32)
    if len(keys):
        _search(flat(keys, np.uint64), flat(queries, np.uint64), out)
    return out
