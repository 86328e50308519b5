"""Kernels over tokens: cut and number them, weigh their candidate tags, combine sense votes, and match phrases."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Mask
from .compiling import U, compiled, inlined, without_refcounts
from .indexing import interpolation_search

_KEY_BYTES = 15  # how much of a token its hash table key holds; the sixteenth byte is its length
_BYTE_MASKS = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


class PhraseTokens(NamedTuple):
    """The tokens of a text, in the form that `match_multiword_phrases` reads."""

    type: Ints  # (tokens,)
    key: Ints  # (types,) the hash of each type's spelling
    goes_on: Mask  # (tokens + 1,) false at the start of each sentence, and after the last
    joins: Mask  # (tokens,) true for a token that is skipped inside a phrase
    hyphenated: Mask  # (tokens,) added to the token's hash, so that "GPT-4" can differ from "GPT 4"


class FilteredHashes(NamedTuple):
    """Sorted hashes with a Bloom filter, which rejects most absent hashes faster than a search would."""

    keys: Ints  # (hashes,)
    bloom: Ints  # a power of two of 64-bit words; a hash sets three bits of one word


@inlined
def _load_bytes(data: Ints, start: int, count: int) -> int:
    """Read up to eight bytes as one little-endian integer."""
    word = U(0)
    if start + U(8) <= len(data):  # a fixed count, which compiles to one load
        for at in range(8):
            word |= U(data[start + U(at)]) << U(8 * at)
    else:
        for at in range(count):
            word |= U(data[start + U(at)]) << U(8 * at)
    return word & _BYTE_MASKS[count]


@without_refcounts
def _number_until_full(
    text: tuple[Ints, ...], types: tuple[Ints, ...], slots: Ints, bits: int, done: int, count: int
) -> Any:
    """Assign type ids to the tokens from index `done` on, until the hash table `slots` is a quarter full.

    The table starts empty, with `2**bits` slots; the `count` types seen so far are rehashed into it first. Return the
    numbers of tokens done and of types seen.
    """
    data, starts, ends, kind = text
    first, keys = types
    for earlier in range(count):
        slot = keys[earlier, 2] >> U(64 - bits)
        while slots[slot] >= 0:
            slot = (slot + U(1)) & U((1 << bits) - 1)
        slots[slot] = earlier
    for token in range(done, len(starts)):
        if count * 4 > 1 << bits:
            return token, count
        start = U(starts[token])
        length = ends[token] - starts[token]
        head = _load_bytes(data, start, min(length, 8))
        tail = _load_bytes(data, start + U(8), min(max(length - 8, 0), 7)) | U(min(length, 255)) << U(56)
        mixed = (head + tail * U(0xBF58476D1CE4E5B9)) * U(0x9E3779B97F4A7C15)
        for at in range(_KEY_BYTES, length):
            mixed = (mixed + U(data[start + U(at)])) * U(0x9E3779B97F4A7C15)
        slot = mixed >> U(64 - bits)
        token_type = -1
        while slots[slot] >= 0:
            candidate = U(slots[slot])
            same = (keys[candidate, 0] == head) & (keys[candidate, 1] == tail)
            if length > _KEY_BYTES and same:
                other = U(starts[first[candidate]])
                same = ends[first[candidate]] - starts[first[candidate]] == length
                if same:
                    for at in range(_KEY_BYTES, length):
                        same &= data[start + U(at)] == data[other + U(at)]
            if same:
                token_type = np.int64(candidate)  # type: ignore[assignment]
                break
            slot = (slot + U(1)) & U((1 << bits) - 1)
        if token_type < 0:
            token_type = count
            slots[slot] = count
            first[count] = token
            keys[count, 0] = head
            keys[count, 1] = tail
            keys[count, 2] = mixed
            count += 1
        kind[token] = token_type
    return len(starts), count


def number_tokens(data: Ints, starts: Ints, ends: Ints, kind: Ints) -> Ints:
    """Fill `kind` with each token's type id, in order of first appearance. Return the index of each type's first token.

    Token `i` is the bytes `data[starts[i]:ends[i]]`.
    """
    first = np.empty(len(starts), np.int32)
    keys = np.empty((len(starts), 3), np.uint64)  # per type: the two words of its key, and its hash
    bits = 0
    done = 0
    count = 0
    while done < len(starts):
        bits = max(bits + 2, 12)
        slots = np.full(1 << bits, -1, np.int32)
        done, count = _number_until_full((data, starts, ends, kind), (first, keys), slots, bits, done, count)
    return first[:count]


@compiled
def agreed_senses(vote_sentence: Ints, sense: Ints, sense_group: Ints, sentence: Ints, group: Ints, out: Ints) -> None:
    """Set `out` to the sense on which all votes for each occurrence's word in its sentence agree, or else to -1.

    `vote_sentence` and `sense` are per vote, and `sentence` and `group` per occurrence; both are sorted by sentence. A
    group is a lemma with its part of speech. `sense_group` maps each sense to its group, and is sorted too.
    """
    last_sentence = np.full(sense_group[-1] + 1, -1, np.int32)
    agreed = np.empty(sense_group[-1] + 1, np.int32)
    vote = 0
    for occurrence in range(len(out)):
        while vote < len(sense) and vote_sentence[vote] <= sentence[occurrence]:
            voted_group = U(sense_group[U(sense[vote])])
            disputed = last_sentence[voted_group] == vote_sentence[vote] and agreed[voted_group] != sense[vote]
            last_sentence[voted_group] = vote_sentence[vote]
            agreed[voted_group] = -1 if disputed else sense[vote]
            vote += 1
        has_votes = last_sentence[U(group[occurrence])] == sentence[occurrence]
        out[occurrence] = agreed[U(group[occurrence])] if has_votes else -1


@compiled
def weigh_readings(form: Ints, classes: Ints, tags: Ints, prior: Floats, lift: Floats, out: Floats) -> None:
    """Score each token's candidate parts of speech ("readings"): the prior times a factor from each context cue.

    `out` is (tokens, readings), and `form` has each token's word form. `tags` and `prior` are (forms, readings), each
    cue's value `classes` is (cues, tokens), and the factors `lift` are (cues, classes, tags).
    """
    for token in range(len(out)):
        for reading in range(out.shape[1]):
            weight = np.float32(1)
            tag = U(tags[U(form[token]), reading])
            for cue in range(len(classes)):
                weight *= lift[cue, U(classes[cue, token]), tag]
            out[token, reading] = weight * prior[U(form[token]), reading]


@compiled
def keep_token_spans(edges: Ints, kind: Ints, starts: Ints, ends: Ints) -> int:
    """Write the spans that are tokens to `starts` and `ends`, and return their number.

    A span lies between consecutive byte offsets in `edges`. It is a token if `kind` is non-zero at its first byte.
    """
    count = U(0)
    for at in range(len(edges) - 1):
        starts[count] = edges[at]
        ends[count] = edges[at + 1]
        count += U(kind[U(edges[at])] != 0)
    return count  # type: ignore[return-value]


@inlined
def _hash_pair(first: int, second: int) -> int:
    """Hash one ordered pair, exactly as `hashing.hash_pair` does for arrays."""
    bits = (first + U(1)) * U(0x9E3779B97F4A7C15) + second
    bits = (bits ^ bits >> U(30)) * U(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> U(27)) * U(0x94D049BB133111EB)
    return bits ^ bits >> U(31)  # type: ignore[return-value]


@inlined
def _bloom_bits(key: int) -> int:
    return U(1) << (key >> U(58)) | U(1) << (key >> U(52) & U(63)) | U(1) << (key >> U(46) & U(63))  # type: ignore[return-value]


@without_refcounts
def fill_bloom_filter(keys: Ints, bloom: Ints) -> None:
    """Add the hashes `keys` to a Bloom filter, whose length in 64-bit words is a power of two."""
    for key in keys:
        bloom[key & U(len(bloom) - 1)] |= _bloom_bits(key)


@inlined
def _may_contain(bloom: Ints, key: int) -> bool:
    return bloom[key & U(len(bloom) - 1)] & _bloom_bits(key) == _bloom_bits(key)


@without_refcounts
def match_multiword_phrases(
    starts: Ints, text: PhraseTokens, phrases: FilteredHashes, prefixes: FilteredHashes, out: Ints
) -> int:
    """Find the phrases of two or more tokens that begin at `starts`, by a rolling hash within each sentence.

    Write each match's start, stop and phrase index as a row of `out`. Return the number of matches, which may be more
    than `out` has room for. `prefixes` has the hash of every proper prefix of a phrase.
    """
    count = 0
    for start in starts:
        rolling_hash = text.key[U(text.type[U(start)])]
        stop = U(start + 1)
        while text.goes_on[stop]:
            stop += U(text.joins[stop])
            rolling_hash = _hash_pair(rolling_hash, text.key[U(text.type[stop])] + U(text.hyphenated[stop]))
            stop += U(1)
            may_match = _may_contain(phrases.bloom, rolling_hash)
            number = interpolation_search(phrases.keys, rolling_hash) if may_match else -1
            if number >= 0:
                if count < len(out):
                    out[count, 0] = start
                    out[count, 1] = np.int64(stop)
                    out[count, 2] = number
                count += 1
            if not _may_contain(prefixes.bloom, rolling_hash) or interpolation_search(prefixes.keys, rolling_hash) < 0:
                break
    return count
