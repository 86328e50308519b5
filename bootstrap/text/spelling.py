"""What the spelling of each token type says, before any dictionary is opened."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, flags, ranges
from ..core.hashing import hash_strings
from .orthography import Orthography


class Shape(IntEnum):
    SMALL = 0
    CAPITALISED = 1
    CAPITALS = 2  # two or more, and no small letter but a plural's


@lru_cache(256)
def _keys(words: tuple[str, ...]) -> Array:
    return hash_strings(list(words))


def shapes(written: pa.Array) -> Array:
    """The `Shape` of each word."""
    upper = flags(pc.utf8_is_upper(pc.utf8_slice_codeunits(written, 0, 1)))
    capitals = flags(pc.utf8_is_upper(pc.utf8_rtrim(written, "s")))
    capitals = capitals & flags(pc.invert(pc.utf8_is_lower(pc.utf8_slice_codeunits(written, 1, 2))))
    return upper.astype(np.int8) + (upper & capitals & (pc.utf8_length(written).to_numpy() > 1))


@dataclass(frozen=True)
class Spelling:
    folded: pa.Array  # (types,)
    key: Array  # (types,) the hash of the folded spelling
    upper: Array  # (types,) starts with a capital
    lower: Array  # (types,) starts with a small letter
    digit: Array  # (types,) starts with a digit
    letter: Array  # (types,) starts with a letter of any script
    length: Array  # (types,) in characters

    @staticmethod
    def of(spellings: pa.Array, orthography: Orthography) -> "Spelling":
        folded = orthography.fold(spellings)
        first = pc.utf8_slice_codeunits(spellings, 0, 1)
        return Spelling(
            folded=folded,
            key=hash_strings(folded),
            upper=flags(pc.utf8_is_upper(first)),
            lower=flags(pc.utf8_is_lower(first)),
            digit=flags(pc.utf8_is_digit(first)),
            letter=flags(pc.utf8_is_alpha(first)),
            length=pc.utf8_length(folded).to_numpy(),
        )

    @cached_property
    def _by_key(self) -> tuple[Array, Array]:
        order = np.argsort(self.key)
        return order, self.key[order]

    def _types(self, wanted: Array) -> tuple[Array, Array]:
        """The types that have these keys, and how many there are of each."""
        order, keys = self._by_key
        first = keys.searchsorted(wanted, "left")
        stop = keys.searchsorted(wanted, "right")
        return order[ranges(first, stop - first)], stop - first

    def has_key(self, wanted: Array) -> Array:
        """Which types have one of these keys."""
        found = np.zeros(len(self.key), bool)
        found[self._types(wanted)[0]] = True
        return found

    @cached_property
    def _types_among(self) -> dict[tuple[str, ...], Array]:
        return {}

    def among(self, words: Iterable[str]) -> Array:
        """Which types are one of these lower-case words."""
        words = tuple(words)
        if words not in self._types_among:
            self._types_among[words] = self._types(_keys(words))[0]
        found = np.zeros(len(self.key), bool)
        found[self._types_among[words]] = True
        return found

    def values(self, of_words: Mapping[str, int]) -> Array:
        """Each type's value, or -1."""
        found = np.full(len(self.key), -1, np.int32)
        (types, counts) = self._types(_keys(tuple(of_words)))
        found[types] = np.repeat(np.fromiter(of_words.values(), np.int32), counts)
        return found
