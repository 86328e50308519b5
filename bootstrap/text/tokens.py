"""Tokenise UTF-8 text with array operations on its bytes, and normalise the tokens' spellings.

A token is a run of letters and digits, or one other visible character. Numbers keep their separators ("3.50") and words
their apostrophes ("don't"), except for clitics ("bank", "'s"). A hyphen inside a word separates like a space, so that
"well-known" and "well known" are the same two tokens. A *type* is a distinct spelling.
"""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, Ints, Mask, offsets_of, ranges, strings_from, to_numpy_mask
from ..core.kernels.compiling import flat
from ..core.kernels.indexing import gather, indices_where
from ..core.kernels.text import keep_token_spans, number_tokens

_SPACE, _MARK, _LETTER, _DIGIT = range(4)
_CLITICS = (b"s", b"d", b"m", b"re", b"ve", b"ll")
_APOSTROPHES = [ord(character) for character in "'’"]
HYPHENS = "-‐‑"
DASHES = "‒–−﹣－"  # often typed for a hyphen, but always tokens
_HYPHENS = [ord(character) for character in HYPHENS]
_INNER_HYPHEN = re.compile(rf"(?<=\w)[{HYPHENS[1:]}{DASHES}](?=\w)")
_NUMBER_SEPARATORS = [ord(character) for character in ".,:"]
_SOFT_HYPHEN = "\N{SOFT HYPHEN}"


@dataclass(frozen=True)
class Tokens:
    """The tokens of a text, as parallel arrays in text order."""

    spellings: pa.Array  # (types,) each distinct token, as written
    type: Ints  # (tokens,) index into spellings
    start: Ints  # (tokens,) byte offset
    end: Ints  # (tokens,) byte offset, exclusive

    def __len__(self) -> int:
        return len(self.type)

    def per_token(self, type_values: Array) -> Array:
        """Map a (types,) array to a (tokens,) array, giving each token the value of its type."""
        return gather(type_values, self.type)

    def attached(self, tokens: Ints) -> Mask:
        """Return whether each token index touches the previous token, with no gap. Out-of-range indices are clipped."""
        return self.start.take(tokens, mode="clip") == self.end.take(tokens - 1, mode="clip")

    def where(self, type_mask: Mask) -> Ints:
        """Return the indices of the tokens whose type is set in a (types,) mask."""
        return indices_where(type_mask, self.type)


def _character_class(character: str) -> int:
    """Classify a character as `_SPACE`, `_MARK` (punctuation and symbols), `_LETTER` or `_DIGIT`."""
    category = unicodedata.category(character)
    if character == _SOFT_HYPHEN:
        return _LETTER
    if category[0] in "ZC" or "\ufe00" <= character <= "\ufe0f":  # variation selectors, which follow emoji
        return _SPACE
    if category[0] in "LM":
        return _LETTER
    return _DIGIT if category == "Nd" else _MARK


# The class of each byte value. Bytes of multi-byte characters start as `_MARK`, and are reclassified once decoded.
_BYTE_CLASSES = bytes([_character_class(chr(byte)) for byte in range(128)] + [_MARK] * 128)


def _decode(data: Ints, starts: Ints) -> tuple[Ints, Ints]:
    """Return the code point and the byte width of the UTF-8 character at each offset in `starts`."""
    code = data[starts].astype(np.int32)
    width = 1 + (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0)
    code = np.where(width > 1, code & (0xFF >> (width + 1)), code)
    for step in (1, 2, 3):
        longer = np.flatnonzero(width > step)
        code[longer] = code[longer] << 6 | data[starts[longer] + step] & 0x3F
    return code, width


def _is_clitic(data: Ints, byte_class: Ints, after_apostrophe: Ints) -> Mask:
    """Return whether an English clitic ("s", "re", ...) starts at each offset `after_apostrophe` and ends the word."""
    is_clitic = np.zeros(len(after_apostrophe), bool)
    for clitic in _CLITICS:
        match = byte_class.take(after_apostrophe + len(clitic), mode="clip") < _LETTER
        for step, letter in enumerate(clitic):
            match &= data.take(after_apostrophe + step, mode="clip") | 0x20 == letter
        is_clitic |= match
    return is_clitic


def tokenise(data: Ints, cuts: Ints) -> Tokens:
    """Tokenise UTF-8 bytes that end in white space. `cuts` are byte offsets of extra word boundaries."""
    byte_class = np.frombuffer(bytearray(data).translate(_BYTE_CLASSES), np.uint8)
    start = np.flatnonzero(byte_class == _MARK)
    start = start[data[start] & 0xC0 != 0x80]
    code, width = _decode(data, start)
    wide = np.flatnonzero(width > 1)
    codes, inverse = np.unique(code[wide], return_inverse=True)
    wide_classes = np.array([_character_class(chr(code_point)) for code_point in codes.tolist()], np.uint8)
    byte_class[ranges(start[wide], width[wide])] = np.repeat(wide_classes[inverse], width[wide])

    before = byte_class[start - 1]
    after = byte_class[start + width]
    is_inner = (before >= _LETTER) & (after >= _LETTER)
    is_hyphen = is_inner & np.isin(code, _HYPHENS)
    is_apostrophe = is_inner & np.isin(code, _APOSTROPHES)
    is_joiner = is_apostrophe | (before == _DIGIT) & (after == _DIGIT) & np.isin(code, _NUMBER_SEPARATORS)
    clitic = start[is_apostrophe][_is_clitic(data, byte_class, (start + width)[is_apostrophe])]
    byte_class[ranges(start[is_hyphen], width[is_hyphen])] = _SPACE
    byte_class[ranges(start[is_joiner], width[is_joiner])] = _LETTER

    in_word = byte_class >= _LETTER
    is_edge = in_word.copy()
    is_edge[1:] ^= in_word[:-1]
    is_mark = byte_class[start] == _MARK
    is_edge[np.concatenate([start[is_mark], (start + width)[is_mark], clitic, cuts[in_word[cuts]]])] = True
    edges = np.flatnonzero(is_edge)
    starts, ends = np.empty((2, len(edges)), np.int32)
    count = keep_token_spans(flat(edges, np.int64), flat(byte_class, np.uint8), starts, ends)
    starts = starts[:count].copy()
    ends = ends[:count].copy()
    types = np.empty_like(starts)
    first_of_type = number_tokens(flat(data, np.uint8), flat(starts, np.int32), flat(ends, np.int32), types)
    lengths = ends[first_of_type] - starts[first_of_type]
    return Tokens(strings_from(offsets_of(lengths), data[ranges(starts[first_of_type], lengths)]), types, starts, ends)


def line_starts(data: Ints, tokens: Tokens) -> tuple[Ints, Ints]:
    """Return the byte offset of each line break, and the index of the first token after it."""
    ends = np.flatnonzero(data <= ord("\r"))
    is_line_feed = data[ends] == ord("\n")
    ends = ends[is_line_feed | (data[ends] == ord("\r")) & (data.take(ends + 1, mode="clip") != ord("\n"))]
    return ends, np.searchsorted(tokens.start, ends.astype(tokens.start.dtype))


def with_plain_hyphens(written: str) -> str:
    """Replace Unicode hyphens and dashes inside words with "-"."""
    return written if written.isascii() else _INNER_HYPHEN.sub("-", written)


def normalise(spellings: pa.Array) -> pa.Array:
    """Compose accents (NFC), drop soft hyphens and straighten apostrophes. Case is kept."""
    return pc.replace_substring(_normalise_non_ascii(spellings, "NFC", _SOFT_HYPHEN), "’", "'")


def fold(spellings: pa.Array, keeps_accents: bool = False) -> pa.Array:
    """Lower-case and Unicode-normalise each spelling. By default strip accents too, as WordNet's index does."""
    if keeps_accents:
        plain = _normalise_non_ascii(spellings, "NFKC", _SOFT_HYPHEN)
    else:
        plain = _normalise_non_ascii(spellings, "NFKD", r"[\p{Mn}\xad]")
    return pc.utf8_lower(pc.replace_substring(plain, "’", "'"))


def _normalise_non_ascii(spellings: pa.Array, form: Literal["NFC", "NFKC", "NFKD"], unwanted: str) -> pa.Array:
    """Apply a Unicode normal form to the non-ASCII spellings, and delete matches of the regex `unwanted` from them."""
    non_ascii = pc.invert(pc.string_is_ascii(spellings))
    if not to_numpy_mask(non_ascii).any():
        return spellings
    normal = pa.array([unicodedata.normalize(form, text) for text in spellings.filter(non_ascii).to_pylist()])
    return pc.replace_with_mask(spellings, non_ascii, pc.replace_substring_regex(normal, unwanted, ""))


@dataclass(frozen=True)
class Spans:
    """Ranges of token indices, each with an integer `value`, such as the index of the phrase that the range matched."""

    start: Ints  # (spans,) the first token
    stop: Ints  # (spans,) one past the last token
    value: Ints  # (spans,)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: Ints | Mask | slice) -> "Spans":
        if not isinstance(chosen, slice) and chosen.dtype == bool:  # scan the mask once rather than three times
            chosen = np.flatnonzero(chosen)
        return Spans(self.start[chosen], self.stop[chosen], self.value[chosen])

    def __add__(self, other: "Spans") -> "Spans":
        pairs = (self.start, other.start), (self.stop, other.stop), (self.value, other.value)
        return Spans(*map(np.concatenate, pairs))

    def without_overlaps(self) -> "Spans":
        """Drop overlapping spans and sort the rest. The earlier span wins, then the longer, then the first listed."""
        spans = self[np.lexsort((-self.stop, self.start))]
        while True:
            # A span that starts after every earlier one has ended is certain to be kept.
            is_kept = np.ones(len(spans), bool)
            is_kept[1:] = spans.start[1:] >= np.maximum.accumulate(spans.stop)[:-1]
            if is_kept.all():
                return spans
            spans = spans[is_kept | (spans.start >= np.maximum.accumulate(spans.stop * is_kept))]

    def cover(self, token_count: int) -> Mask:
        """Return a (tokens,) mask of the tokens that lie in any span."""
        covered = np.zeros(token_count, bool)
        covered[ranges(self.start, self.stop - self.start)] = True
        return covered
