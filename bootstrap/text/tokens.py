"""Tokenise UTF-8 text, and normalise the tokens' spellings.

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

from ..core.arrays import Array, Ints, Mask, is_all_ascii, ranges, strings_from
from ..core.kernels import tokenising
from ..core.kernels.compiling import flat
from ..core.kernels.indexing import gather, indices_where
from .characters import CLASSES, SOFT_HYPHEN, enter_new_characters

HYPHENS = tokenising.HYPHENS
DASHES = "‒–−﹣－"  # often typed for a hyphen, but always tokens
_INNER_HYPHEN = re.compile(rf"(?<=\w)[{HYPHENS[1:]}{DASHES}](?=\w)")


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


def tokenise(data: Ints, cuts: Ints) -> Tokens:
    """Tokenise UTF-8 bytes that end in white space. `cuts` are byte offsets of extra word boundaries."""
    data = flat(data, np.uint8)
    enter_new_characters(data)
    starts = np.empty(len(data) + 1, np.int32)
    ends = np.empty(len(data) + 1, np.int32)
    count = tokenising.token_edges(data, CLASSES, flat(cuts, np.int64), starts, ends)
    starts.resize(count, refcheck=False)
    ends.resize(count, refcheck=False)
    types = np.empty(count, np.int32)
    first_of_type = tokenising.number_tokens(data, starts, ends, types)
    return Tokens(strings_from(*tokenising.joined_slices(data, starts, ends, first_of_type)), types, starts, ends)


def line_starts(data: Ints, tokens: Tokens) -> tuple[Ints, Ints]:
    """Return the byte offset of each line break, and the index of the first token after it."""
    ends = (data <= ord("\r")).nonzero()[0]
    is_line_feed = data[ends] == ord("\n")
    ends = ends[is_line_feed | (data[ends] == ord("\r")) & (data.take(ends + 1, mode="clip") != ord("\n"))]
    return ends, tokens.start.searchsorted(ends.astype(tokens.start.dtype))


def with_plain_hyphens(written: str) -> str:
    """Replace Unicode hyphens and dashes inside words with "-"."""
    return written if written.isascii() else _INNER_HYPHEN.sub("-", written)


class _WithoutAccents(dict[int, str | None]):
    """A table for `str.translate` that also deletes combining accents. It fills as characters are met."""

    def __missing__(self, code: int) -> str | None:
        self[code] = None if unicodedata.category(chr(code)) == "Mn" else chr(code)
        return self[code]


_TIDY: dict[int, str | None] = {ord("’"): "'", ord(SOFT_HYPHEN): None}
_TIDY_WITHOUT_ACCENTS = _WithoutAccents(_TIDY)


def normalise(spellings: pa.Array) -> pa.Array:
    """Compose accents (NFC), drop soft hyphens and straighten apostrophes. Case is kept."""
    return _normalise_non_ascii(spellings, "NFC", _TIDY)


def fold(spellings: pa.Array, keeps_accents: bool = False) -> pa.Array:
    """Lower-case and Unicode-normalise each spelling. By default strip accents too, as WordNet's index does."""
    if keeps_accents:
        return pc.utf8_lower(_normalise_non_ascii(spellings, "NFKC", _TIDY))
    return pc.utf8_lower(_normalise_non_ascii(spellings, "NFKD", _TIDY_WITHOUT_ACCENTS))


def _normalise_non_ascii(
    spellings: pa.Array, form: Literal["NFC", "NFKC", "NFKD"], table: dict[int, str | None]
) -> pa.Array:
    """Apply a Unicode normal form, and then a translation table that leaves ASCII as it is."""
    if is_all_ascii(spellings):
        return spellings
    non_ascii = pc.invert(pc.string_is_ascii(spellings))
    normal = [unicodedata.normalize(form, text).translate(table) for text in spellings.filter(non_ascii).to_pylist()]
    return pc.replace_with_mask(spellings, non_ascii, pa.array(normal, spellings.type))


@dataclass(frozen=True)
class Spans:
    """Ranges of token indices, each with an integer `value`, such as the index of the phrase that the range matched."""

    start: Ints  # (spans,) the first token
    stop: Ints  # (spans,) one past the last token
    value: Ints  # (spans,)

    @staticmethod
    def none() -> "Spans":
        """Return a set of no spans."""
        return _NO_SPANS

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: Ints | Mask | slice) -> "Spans":
        if not isinstance(chosen, slice) and chosen.dtype == bool:  # scan the mask once rather than three times
            chosen = chosen.nonzero()[0]
        return Spans(self.start[chosen], self.stop[chosen], self.value[chosen])

    def __add__(self, other: "Spans") -> "Spans":
        if self is _NO_SPANS or other is _NO_SPANS:
            return other if self is _NO_SPANS else self
        pairs = (self.start, other.start), (self.stop, other.stop), (self.value, other.value)
        return Spans(*map(np.concatenate, pairs))

    def without_overlaps(self) -> "Spans":
        """Drop overlapping spans and sort the rest. The earlier span wins, then the longer, then the first listed."""
        if len(self) < 2:
            return self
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
        covered[self.tokens()] = True
        return covered

    def tokens(self) -> Ints:
        """Return the indices of the spans' tokens, span by span."""
        return ranges(self.start, self.stop - self.start)


_NO_SPANS = Spans(*np.zeros((3, 0), np.int64))
