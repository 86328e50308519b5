"""The loop that rolls a hash along the tokens, to find phrases."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .compiling import U, inlined, uncounted
from .indexing import place_of


class Text(NamedTuple):
    type: Array  # (tokens,)
    key: Array  # (types,)
    goes_on: Array  # (tokens + 1,) which tokens start no sentence
    joins: Array  # (tokens,) which are passed over inside a phrase
    hyphenated: Array  # (tokens,) added to each one's key


@inlined
def _chain(first: int, second: int) -> int:
    """`hashing.chain`, for one pair."""
    bits = (first + U(1)) * U(0x9E3779B97F4A7C15) + second
    bits = (bits ^ bits >> U(30)) * U(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> U(27)) * U(0x94D049BB133111EB)
    return bits ^ bits >> U(31)  # type: ignore[return-value]


class Sifted(NamedTuple):
    """Sorted hashes, behind a Bloom filter that turns away most others for less than a look-up costs."""

    keys: Array
    sieve: Array  # a power of two of 64-bit words; a hash sets three bits of one


@inlined
def _bits(key: int) -> int:
    return U(1) << (key >> U(58)) | U(1) << (key >> U(52) & U(63)) | U(1) << (key >> U(46) & U(63))  # type: ignore[return-value]


@uncounted
def fill_sieve(keys: Array, sieve: Array) -> None:
    for key in keys:
        sieve[key & U(len(sieve) - 1)] |= _bits(key)


@inlined
def _may_hold(sieve: Array, key: int) -> bool:
    return sieve[key & U(len(sieve) - 1)] & _bits(key) == _bits(key)


@uncounted
def longer_phrases(starts: Array, text: Text, phrases: Sifted, prefixes: Sifted, out: Array) -> int:
    """Write each match's start, stop and number as a row of `out`, as far as it has room. Gives how many."""
    count = 0
    for start in starts:
        rolled = text.key[U(text.type[U(start)])]
        stop = U(start + 1)
        while text.goes_on[stop]:
            stop += U(text.joins[stop])
            rolled = _chain(rolled, text.key[U(text.type[stop])] + U(text.hyphenated[stop]))
            stop += U(1)
            number = place_of(phrases.keys, rolled) if _may_hold(phrases.sieve, rolled) else -1
            if number >= 0:
                if count < len(out):
                    out[count, 0] = start
                    out[count, 1] = np.int64(stop)
                    out[count, 2] = number
                count += 1
            if not _may_hold(prefixes.sieve, rolled) or place_of(prefixes.keys, rolled) < 0:
                break
    return count
