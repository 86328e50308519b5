"""Loops over tokens.

The loop that rolls a hash along the tokens, to find phrases.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from .compiling import U, compiled, inlined, without_refcounts
from .indexing import interpolation_search

_IN_A_KEY = 15  # bytes of a token; the sixteenth has its length
_MASKS = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


@inlined
def _word(data: Array, start: int, count: int) -> int:
    """Up to eight bytes as one number."""
    word = U(0)
    if start + U(8) <= len(data):  # a fixed count, which compiles to one load
        for at in range(8):
            word |= U(data[start + U(at)]) << U(8 * at)
    else:
        for at in range(count):
            word |= U(data[start + U(at)]) << U(8 * at)
    return word & _MASKS[count]


@without_refcounts
def _number(text: tuple[Array, ...], types: tuple[Array, ...], slots: Array, bits: int, done: int, count: int) -> Any:
    """Go on from `done` tokens and `count` types, until the empty hash table is a quarter full. Gives both anew."""
    (data, starts, ends, kind) = text
    (first, keys) = types
    for each in range(count):
        slot = keys[each, 2] >> U(64 - bits)
        while slots[slot] >= 0:
            slot = (slot + U(1)) & U((1 << bits) - 1)
        slots[slot] = each
    for token in range(done, len(starts)):
        if count * 4 > 1 << bits:
            return token, count
        start = U(starts[token])
        length = ends[token] - starts[token]
        head = _word(data, start, min(length, 8))
        tail = _word(data, start + U(8), min(max(length - 8, 0), 7)) | U(min(length, 255)) << U(56)
        mixed = (head + tail * U(0xBF58476D1CE4E5B9)) * U(0x9E3779B97F4A7C15)
        for at in range(_IN_A_KEY, length):
            mixed = (mixed + U(data[start + U(at)])) * U(0x9E3779B97F4A7C15)
        slot = mixed >> U(64 - bits)
        known = -1
        while slots[slot] >= 0:
            met = U(slots[slot])
            same = (keys[met, 0] == head) & (keys[met, 1] == tail)
            if length > _IN_A_KEY and same:
                other = U(starts[first[met]])
                same = ends[first[met]] - starts[first[met]] == length
                for at in range(_IN_A_KEY, length * same):
                    same &= data[start + U(at)] == data[other + U(at)]
            if same:
                known = np.int64(met)  # type: ignore[assignment]
                break
            slot = (slot + U(1)) & U((1 << bits) - 1)
        if known < 0:
            known = slots[slot] = count
            first[count] = token
            keys[count, 0] = head
            keys[count, 1] = tail
            keys[count, 2] = mixed
            count += 1
        kind[token] = known
    return len(starts), count


def number_tokens(data: Array, starts: Array, ends: Array, kind: Array) -> Array:
    """Number the distinct tokens as they first appear, into `kind`. Gives the first token of each."""
    first = np.empty(len(starts), np.int32)
    keys = np.empty((len(starts), 3), np.uint64)
    bits = done = count = 0
    while done < len(starts):
        bits = max(bits + 2, 12)
        slots = np.full(1 << bits, -1, np.int32)
        done, count = _number((data, starts, ends, kind), (first, keys), slots, bits, done, count)
    return first[:count]


@compiled
def agreed_senses(
    spoken_in: Array, sense: Array, sense_group: Array, sentence: Array, group: Array, out: Array
) -> None:
    """For each occurrence, the only sense of its group that is spoken for in its sentence, or -1.

    `spoken_in` has the sentence of each `sense`. Both it and `sentence` are sorted.
    """
    last = np.full(sense_group[-1] + 1, -1, np.int32)
    given = np.empty(sense_group[-1] + 1, np.int32)
    vote = 0
    for item in range(len(out)):
        while vote < len(sense) and spoken_in[vote] <= sentence[item]:
            own = U(sense_group[U(sense[vote])])
            disputed = last[own] == spoken_in[vote] and given[own] != sense[vote]
            last[own] = spoken_in[vote]
            given[own] = -1 if disputed else sense[vote]
            vote = vote + 1
        out[item] = given[U(group[item])] if last[U(group[item])] == sentence[item] else -1


@compiled
def weigh_readings(form: Array, classes: Array, tags: Array, prior: Array, lift: Array, out: Array) -> None:
    """Set `out`, which is (tokens, readings), to the prior times each cue's lift. `classes` is (cues, tokens)."""
    for token in range(len(out)):
        for reading in range(out.shape[1]):
            weight = np.float32(1)
            tag = U(tags[U(form[token]), reading])
            for cue in range(len(classes)):
                weight *= lift[cue, U(classes[cue, token]), tag]
            out[token, reading] = weight * prior[U(form[token]), reading]


@compiled
def keep_token_spans(edges: Array, kind: Array, starts: Array, ends: Array) -> int:
    """Keep the stretches between edges whose first byte has a kind other than zero. Gives their number."""
    count = U(0)
    for at in range(len(edges) - 1):
        starts[count] = edges[at]
        ends[count] = edges[at + 1]
        count += U(kind[U(edges[at])] != 0)
    return count  # type: ignore[return-value]


class PhraseTokens(NamedTuple):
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


class FilteredHashes(NamedTuple):
    """Sorted hashes, behind a Bloom filter that turns away most others for less than a look-up costs."""

    keys: Array
    sieve: Array  # a power of two of 64-bit words; a hash sets three bits of one


@inlined
def _bloom_bits(key: int) -> int:
    return U(1) << (key >> U(58)) | U(1) << (key >> U(52) & U(63)) | U(1) << (key >> U(46) & U(63))  # type: ignore[return-value]


@without_refcounts
def fill_bloom_filter(keys: Array, sieve: Array) -> None:
    for key in keys:
        sieve[key & U(len(sieve) - 1)] |= _bloom_bits(key)


@inlined
def _may_hold(sieve: Array, key: int) -> bool:
    return sieve[key & U(len(sieve) - 1)] & _bloom_bits(key) == _bloom_bits(key)


@without_refcounts
def match_multiword_phrases(
    starts: Array, text: PhraseTokens, phrases: FilteredHashes, prefixes: FilteredHashes, out: Array
) -> int:
    """Write each match's start, stop and number as a row of `out`, as far as it has room. Gives how many."""
    count = 0
    for start in starts:
        rolled = text.key[U(text.type[U(start)])]
        stop = U(start + 1)
        while text.goes_on[stop]:
            stop += U(text.joins[stop])
            rolled = _chain(rolled, text.key[U(text.type[stop])] + U(text.hyphenated[stop]))
            stop += U(1)
            number = interpolation_search(phrases.keys, rolled) if _may_hold(phrases.sieve, rolled) else -1
            if number >= 0:
                if count < len(out):
                    out[count, 0] = start
                    out[count, 1] = np.int64(stop)
                    out[count, 2] = number
                count += 1
            if not _may_hold(prefixes.sieve, rolled) or interpolation_search(prefixes.keys, rolled) < 0:
                break
    return count
