"""A set of documents that can tell its own rows, by their ids alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, distinct, find, holds
from ..core.hashing import chain, from_hex, unmix
from .documents import WINDOW, Document


def _no_hashes() -> Array:
    return np.zeros(0, np.uint64)


def _point_near(points: Array, ids: pa.Array | Sequence[str]) -> Array:
    """For each id, the place of a sorted point that is within a window of it once it is unmixed; or -1."""
    lowest = unmix(from_hex(pa.array(ids, pa.string()))) - np.uint64(WINDOW)
    nearest = np.searchsorted(points, lowest) % len(points)
    return np.where(points[nearest] - lowest <= 2 * WINDOW, nearest, -1)


@dataclass(frozen=True)
class DocumentSet:
    """Some documents, known by their hashes or by the id of one of their rows.

    A row's id is `chain(document.key, token)`. Unmixed, that is a multiple of the key plus the number of the token,
    so the rows of one document lie less than `WINDOW` apart among 2^64 numbers.
    """

    hashes: Array = field(default_factory=_no_hashes)  # sorted: the `key` of each, and perhaps its `entry` too
    rows: Array = field(default_factory=_no_hashes)  # ids

    def __bool__(self) -> bool:
        return bool(len(self.hashes) or len(self.rows))

    def __contains__(self, document: Document) -> bool:
        return bool(self) and (holds(self.hashes, document.key) or holds(self.hashes, document.entry))

    def with_hashes(self, more: Sequence[Array]) -> "DocumentSet":
        """These documents, and those with any of `more` keys or entries."""
        return DocumentSet(distinct(np.concatenate([self.hashes, *more])), self.rows)

    def has_any(self, hashes: Array) -> bool:
        """Whether any of these keys or entries is a document's of this set."""
        return bool((find(self.hashes, hashes) >= 0).any())

    @cached_property
    def _points(self) -> Array:
        """The sorted, unmixed id of one row of each document."""
        return np.sort(unmix(np.concatenate([chain(self.hashes, 0), self.rows])))

    def has_rows(self, ids: pa.Array | Sequence[str]) -> Array:
        """Flags of the ids, in hexadecimal, whose rows are of these documents."""
        if not (self and len(ids)):
            return np.zeros(len(ids), bool)
        return _point_near(self._points, ids) >= 0


def documents_of_rows(keys: Array, ids: Sequence[str]) -> Array:
    """For each row's id, in hexadecimal, the place of its document among these keys; or -1."""
    if not len(keys):
        return np.full(len(ids), -1)
    points = unmix(chain(keys, 0))
    order = np.argsort(points)
    return np.append(order, -1)[_point_near(points[order], ids)]
