"""Kernels that cut UTF-8 bytes into tokens, number the tokens by their spelling, and tell their case."""

from typing import Any

import numpy as np

from ..arrays import Ints, Mask
from .compiling import U, compiled, inlined, without_refcounts

# The classes of characters. `MARK` is punctuation and symbols.
SPACE, MARK, LETTER, DIGIT, UNCLASSIFIED = range(5)
# A byte's role is one of those classes, or one of these.
_NEW_WORD = 4  # the first byte of a word that touches the word before it
_REST_OF_MARK = 5
_ROLES = 8  # with room to spare, so that a pair of roles is two octal digits

HYPHENS = "-‐‑"
_HYPHENS = tuple(map(ord, HYPHENS))
_APOSTROPHES = tuple(map(ord, "'’"))
_NUMBER_SEPARATORS = tuple(map(ord, ".,:"))
_SHORT_CLITICS = tuple(b"sdm")
_LONG_CLITICS = tuple(int.from_bytes(clitic, "big") for clitic in (b"re", b"ve", b"ll"))
_LOWER_CASE_BIT = 0x20  # of an ASCII letter
_SMALL_LETTER_BIT = 1 << 1  # of a character's `cases`
_AMONG_CAPITALS_BIT = 1 << 4

_KEY_BYTES = 15  # how much of a token its hash table key holds; the sixteenth byte is its length
_BYTE_MASKS = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def _starts_token(previous: int, role: int) -> bool:
    if role in (LETTER, DIGIT):
        return previous not in (LETTER, DIGIT, _NEW_WORD)
    return role in (MARK, _NEW_WORD)


def _ends_token(previous: int, role: int) -> bool:
    return previous != SPACE and (role == SPACE or _starts_token(previous, role))


# Whether a token starts, or has just ended, at a byte; by `previous role * _ROLES + role`.
_STARTS = np.array([_starts_token(*divmod(pair, _ROLES)) for pair in range(_ROLES**2)], np.uint8)
_ENDS = np.array([_ends_token(*divmod(pair, _ROLES)) for pair in range(_ROLES**2)], np.uint8)


@inlined
def _decode(data: Ints, at: int) -> tuple[int, int]:
    """Return the code point and the byte width of the UTF-8 character at an offset."""
    code = int(data[U(at)])
    width = 1 + (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0)
    if width > 1:
        code &= 0xFF >> (width + 1)
        for step in range(1, width):
            code = code << 6 | data[U(at + step)] & 0x3F
    return code, width


@inlined
def _class_at(data: Ints, classes: Ints, at: int) -> int:
    return classes[U(_decode(data, at)[0])] if at < len(data) else SPACE


@inlined
def _is_clitic(data: Ints, classes: Ints, at: int) -> bool:
    """Return whether an English clitic ("s", "re", ...) starts at an offset, and ends the word."""
    first = int(data[U(at)]) | _LOWER_CASE_BIT
    if first in _SHORT_CLITICS:
        return _class_at(data, classes, at + 1) < LETTER
    both = first << 8 | data[U(at + 1)] | _LOWER_CASE_BIT
    return both in _LONG_CLITICS and _class_at(data, classes, at + 2) < LETTER


@compiled
def unclassified_code_points(data: Ints, classes: Ints, offsets: Ints) -> Ints:
    """Return the code points, with repeats, of the `UNCLASSIFIED` characters among those at these byte offsets."""
    codes = np.empty(len(offsets), np.int32)
    count = 0
    for offset in offsets:
        codes[count] = _decode(data, offset)[0]
        count += classes[codes[count]] == UNCLASSIFIED
    return codes[:count]


@compiled
def word_traits(data: Ints, offsets: Ints, cases: Ints) -> Mask:
    """Return (5, words) flags for a ragged array of UTF-8 words.

    The first four say whether a word starts with a capital, a small letter, a digit and a letter: the low bits of
    `cases`, by code point. The last says whether it is written in capitals: it starts with one, has two or more
    characters, and all but any "s" at its end have the fifth bit. A small second letter, as in "As", does not count.
    """
    traits = np.zeros((5, len(offsets) - 1), np.bool_)
    for word in range(len(offsets) - 1):
        stop = offsets[word + 1]
        if offsets[word] == stop:
            continue
        code, width = _decode(data, offsets[word])
        for bit in range(4):
            traits[bit, word] = cases[code] >> bit & 1
        at = offsets[word] + width
        in_capitals = traits[0, word] and at < stop and not cases[_decode(data, at)[0]] & _SMALL_LETTER_BIT
        while in_capitals and data[stop - 1] == ord("s"):
            stop -= 1
        while in_capitals and at < stop:
            code, width = _decode(data, at)
            in_capitals = cases[code] & _AMONG_CAPITALS_BIT > 0
            at += width
        traits[4, word] = in_capitals
    return traits


@inlined
def _role_of_mark(data: Ints, classes: Ints, code: int, before: int, stop: int) -> int:
    """Return the role of the mark `code`, which follows a character of the class `before` and ends at `stop`."""
    after = _class_at(data, classes, stop)
    role = MARK
    if before >= LETTER and after >= LETTER:
        if code in _HYPHENS:
            role = SPACE
        elif code in _APOSTROPHES:
            role = _NEW_WORD if _is_clitic(data, classes, stop) else LETTER
        elif code in _NUMBER_SEPARATORS and before == DIGIT and after == DIGIT:
            role = LETTER
    return role


@without_refcounts
def _fill_roles(data: Ints, classes: Ints, roles: Ints) -> None:
    """Set each byte's role: its character's class, except for marks inside a word or a number."""
    before = SPACE
    at = 0
    while at < len(data):
        byte = data[U(at)]
        own = classes[U(byte)]
        if byte < 0x80 and own != MARK:
            roles[U(at)] = own
            at += 1
        else:
            code, width = _decode(data, at)
            own = classes[U(code)]
            role = _role_of_mark(data, classes, code, before, at + width) if own == MARK else own
            roles[U(at)] = role
            for step in range(1, width):
                roles[U(at + step)] = _REST_OF_MARK if role == MARK else min(role, LETTER)
            at += width
        before = own


@compiled
def token_edges(data: Ints, classes: Ints, cuts: Ints, starts: Ints, ends: Ints) -> int:
    """Write where each token of UTF-8 bytes starts and ends, and return the number of tokens.

    The bytes must end in white space. `classes` has the class of each code point in them, and `cuts` has byte offsets
    of extra word boundaries. `starts` and `ends` need room for one more value than there are bytes.
    """
    roles = np.empty(len(data), np.uint8)
    _fill_roles(data, classes, roles)
    for cut in cuts:
        if roles[cut] in (LETTER, DIGIT):
            roles[cut] = _NEW_WORD
    started = U(0)
    ended = U(0)
    previous = U(SPACE)
    for at in range(len(data)):  # with no branch, which would be mispredicted at most tokens
        role = U(roles[at])
        pair = previous * U(_ROLES) + role
        starts[started] = at
        ends[ended] = at
        started += U(_STARTS[pair])
        ended += U(_ENDS[pair])
        previous = role
    return ended  # type: ignore[return-value]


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
def joined_slices(data: Ints, starts: Ints, ends: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """Return the offsets and the bytes of the ragged array whose rows are `data[starts[i]:ends[i]]` for chosen `i`."""
    offsets = np.zeros(len(chosen) + 1, np.int32)
    for row in range(len(chosen)):
        offsets[row + 1] = offsets[row] + ends[chosen[row]] - starts[chosen[row]]
    joined = np.empty(offsets[-1], np.uint8)
    for row in range(len(chosen)):
        for at in range(offsets[row + 1] - offsets[row]):
            joined[U(offsets[row] + at)] = data[U(starts[chosen[row]] + at)]
    return offsets, joined
