"""Cut UTF-8 text into tokens, with array operations on its bytes.

A token is a run of letters and digits, or one other visible character. Numbers keep their separators
("3.50") and words their apostrophes ("don't"), but for clitics ("bank", "'s"). A hyphen inside a word
separates like a space, so that "well-known" and "well known" are the same two tokens.

Stretches of tokens.
"""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, flags, offsets_of, ranges, strings_from
from ..core.kernels.compiling import flat
from ..core.kernels.indexing import flagged, gather
from ..core.kernels.text import number_tokens, opened_spans

_SPACE, _MARK, _LETTER, _DIGIT = range(4)
_CLITICS = (b"s", b"d", b"m", b"re", b"ve", b"ll")
_APOSTROPHES = [ord(character) for character in "'’"]
HYPHENS = "-‐‑"
DASHES = "‒–−﹣－"  # which people type for a hyphen. Each is a token
_HYPHENS = [ord(character) for character in HYPHENS]
_INNER_HYPHEN = re.compile(rf"(?<=\w)[{HYPHENS[1:]}{DASHES}](?=\w)")
_NUMBER_SEPARATORS = [ord(character) for character in ".,:"]
_SOFT_HYPHEN = "\N{SOFT HYPHEN}"


@dataclass(frozen=True)
class Tokens:
    spellings: pa.Array  # (types,) each distinct token, as written
    type: Array  # (tokens,) index into spellings
    start: Array  # (tokens,) in bytes
    end: Array  # (tokens,) in bytes

    def __len__(self) -> int:
        return len(self.type)

    def each(self, of_types: Array) -> Array:
        """Each token's value, from those of the types."""
        return gather(of_types, self.type)

    def attached(self, tokens: Array) -> Array:
        """Whether each of these tokens follows the one before with nothing between. They may lie past either end."""
        return self.start.take(tokens, mode="clip") == self.end.take(tokens - 1, mode="clip")

    def where(self, types: Array) -> Array:
        """The tokens of the flagged types."""
        return flagged(types, self.type)


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if character == _SOFT_HYPHEN:
        return _LETTER
    if category[0] in "ZC" or "\ufe00" <= character <= "\ufe0f":  # the latter are the tails of emoji
        return _SPACE
    return _LETTER if category[0] in "LM" else _DIGIT if category == "Nd" else _MARK


# Every byte of a longer character is first taken for a mark, and then looked at more closely.
_BYTE_KINDS = bytes([_kind(chr(byte)) for byte in range(128)] + [_MARK] * 128)


def _decode(data: Array, starts: Array) -> tuple[Array, Array]:
    """The code point and the width in bytes of the character at each start."""
    code = data[starts].astype(np.int32)
    width = 1 + (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0)
    code = np.where(width > 1, code & (0xFF >> (width + 1)), code)
    for step in (1, 2, 3):
        longer = np.flatnonzero(width > step)
        code[longer] = code[longer] << 6 | data[starts[longer] + step] & 0x3F
    return code, width


def _is_clitic(data: Array, kind: Array, after: Array) -> Array:
    found = np.zeros(len(after), bool)
    for clitic in _CLITICS:
        match = kind.take(after + len(clitic), mode="clip") < _LETTER
        for step, letter in enumerate(clitic):
            match &= data.take(after + step, mode="clip") | 0x20 == letter
        found |= match
    return found


def tokenise(data: Array, cuts: Array) -> Tokens:
    """The tokens of UTF-8 bytes that end in white space. `cuts` are a language's own edges within words."""
    kind = np.frombuffer(bytearray(data).translate(_BYTE_KINDS), np.uint8)
    start = np.flatnonzero(kind == _MARK)
    start = start[data[start] & 0xC0 != 0x80]
    code, width = _decode(data, start)
    wide = np.flatnonzero(width > 1)
    codes, inverse = np.unique(code[wide], return_inverse=True)
    kinds = np.array([_kind(chr(point)) for point in codes.tolist()], np.uint8)
    kind[ranges(start[wide], width[wide])] = np.repeat(kinds[inverse], width[wide])

    before = kind[start - 1]
    after = kind[start + width]
    inner = (before >= _LETTER) & (after >= _LETTER)
    hyphen = inner & np.isin(code, _HYPHENS)
    apostrophe = inner & np.isin(code, _APOSTROPHES)
    joined = apostrophe | (before == _DIGIT) & (after == _DIGIT) & np.isin(code, _NUMBER_SEPARATORS)
    clitic = start[apostrophe][_is_clitic(data, kind, (start + width)[apostrophe])]
    kind[ranges(start[hyphen], width[hyphen])] = _SPACE
    kind[ranges(start[joined], width[joined])] = _LETTER

    in_word = kind >= _LETTER
    edge = in_word.copy()
    edge[1:] ^= in_word[:-1]
    mark = kind[start] == _MARK
    edge[np.concatenate([start[mark], (start + width)[mark], clitic, cuts[in_word[cuts]]])] = True
    edges = np.flatnonzero(edge)
    starts, ends = np.empty((2, len(edges)), np.int32)
    count = opened_spans(flat(edges, np.int64), flat(kind, np.uint8), starts, ends)
    starts = starts[:count].copy()
    ends = ends[:count].copy()
    first = number_tokens(
        flat(data, np.uint8), flat(starts, np.int32), flat(ends, np.int32), types := np.empty_like(starts)
    )
    lengths = ends[first] - starts[first]
    return Tokens(strings_from(offsets_of(lengths), data[ranges(starts[first], lengths)]), types, starts, ends)


def line_starts(data: Array, tokens: Tokens) -> tuple[Array, Array]:
    """The byte that ends each line, and the next token."""
    ends = np.flatnonzero(data <= ord("\r"))
    feed = data[ends] == ord("\n")
    ends = ends[feed | (data[ends] == ord("\r")) & (data.take(ends + 1, mode="clip") != ord("\n"))]
    return ends, np.searchsorted(tokens.start, ends.astype(tokens.start.dtype))


def with_plain_hyphens(written: str) -> str:
    return written if written.isascii() else _INNER_HYPHEN.sub("-", written)


def normalise(spellings: pa.Array) -> pa.Array:
    """One spelling for what looks the same: composed accents and straight apostrophes."""
    return pc.replace_substring(_on_non_ascii(spellings, "NFC", _SOFT_HYPHEN), "’", "'")


def fold(spellings: pa.Array, keeps_accents: bool = False) -> pa.Array:
    """Lower case; and without accents, as WordNet's index has it, unless they are kept."""
    if keeps_accents:
        plain = _on_non_ascii(spellings, "NFKC", _SOFT_HYPHEN)
    else:
        plain = _on_non_ascii(spellings, "NFKD", r"[\p{Mn}\xad]")
    return pc.utf8_lower(pc.replace_substring(plain, "’", "'"))


def _on_non_ascii(spellings: pa.Array, form: Literal["NFC", "NFKC", "NFKD"], unwanted: str) -> pa.Array:
    special = pc.invert(pc.string_is_ascii(spellings))
    if not flags(special).any():
        return spellings
    normal = pa.array([unicodedata.normalize(form, text) for text in spellings.filter(special).to_pylist()])
    return pc.replace_with_mask(spellings, special, pc.replace_substring_regex(normal, unwanted, ""))


@dataclass(frozen=True)
class Spans:
    """Stretches of tokens, each with a number whose meaning the maker states."""

    start: Array
    stop: Array
    value: Array

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: Array | slice) -> "Spans":
        if not isinstance(chosen, slice) and chosen.dtype == bool:  # one pass over the flags, and not three
            chosen = np.flatnonzero(chosen)
        return Spans(self.start[chosen], self.stop[chosen], self.value[chosen])

    def __add__(self, other: "Spans") -> "Spans":
        pairs = (self.start, other.start), (self.stop, other.stop), (self.value, other.value)
        return Spans(*map(np.concatenate, pairs))

    def without_overlaps(self) -> "Spans":
        """Spans that do not overlap, in text order. The earlier wins, then the longer, then the first listed."""
        spans = self[np.lexsort((-self.stop, self.start))]
        while True:
            # A span that starts after every earlier one has ended surely stays.
            stays = np.ones(len(spans), bool)
            stays[1:] = spans.start[1:] >= np.maximum.accumulate(spans.stop)[:-1]
            if stays.all():
                return spans
            spans = spans[stays | (spans.start >= np.maximum.accumulate(spans.stop * stays))]

    def cover(self, tokens: int) -> Array:
        """Which tokens lie in a span."""
        covered = np.zeros(tokens, bool)
        covered[ranges(self.start, self.stop - self.start)] = True
        return covered
