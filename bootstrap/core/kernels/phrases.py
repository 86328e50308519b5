"""The loop that rolls a hash along the tokens, to find phrases."""

from typing import NamedTuple

import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.kernels.compiling import U, inlined, uncounted
from sensegrow.bootstrap.core.kernels.indexing import place_of

SIEVE_BITS = 22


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


@uncounted
def longer_phrases(starts: Array, text: Text, keys: Array, prefixes: Array, sieve: Array, out: Array) -> int:
    """Write the start, the stop and the number of each match as a row of `out`, as far as it has room. Gives how many.

    The bits of `sieve`, unless it is empty, turn away most pairs of words for less than a look-up costs.
    """
    count = 0
    for start in starts:
        rolled, stop = text.key[U(text.type[U(start)])], U(start + 1)
        while text.goes_on[stop]:
            stop += U(text.joins[stop])
            rolled = _chain(rolled, text.key[U(text.type[stop])] + U(text.hyphenated[stop]))
            stop += U(1)
            bit = rolled >> U(64 - SIEVE_BITS)
            if len(sieve) and not sieve[bit >> U(3)] >> (bit & U(7)) & U(1):
                break
            number = place_of(keys, rolled)
            if number >= 0:
                if count < len(out):
                    out[count, 0], out[count, 1], out[count, 2] = start, np.int64(stop), number
                count += 1
            if place_of(prefixes, rolled) < 0:
                break
    return count
