"""Abbreviations that a document defines in brackets after a long form, as in "Gorlin syndrome (GS)".

The long form must also match a name, so only the first letter is tested: "myotonic dystrophy (DM)" passes.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ...core.arrays import Ints, Mask, distinct, find, first_occurrence_indices, offsets_of, ranges, string_buffers
from ...core.hashing import hash_pair, hash_rows, hash_strings
from ...text.tokens import Spans
from .phrase_keys import row_sums
from .vocabulary import StemmedText

_MAX_TOKENS = 3  # in a short form, such as "A-T"
_LENGTHS = range(2, 11)  # in characters


@dataclass(frozen=True)
class ShortForms:
    """The first definition of each abbreviation in each document, and all the abbreviation's uses there."""

    defined: Spans  # the short form in its brackets; the long form ends two tokens before its start
    uses: Spans  # a value is an index into `defined`


def _in_brackets(words: StemmedText) -> Spans:
    """Find the short words with capitals that stand alone in brackets, or first there before a comma or a semicolon."""
    text = words.text
    tokens = text.tokens
    is_end = text.spelling.among([")", "]", ";", ","])
    start = tokens.where(text.spelling.among(["(", "["])) + 1
    start = start[(start > 1) & (start + 1 < len(tokens))]
    stop = start + 1
    for _ in range(_MAX_TOKENS - 1):
        is_open = ~is_end[tokens.type[stop]] & (stop + 1 < len(tokens))
        stop += is_open & (text.hyphenated(stop) | (stop == start + 1) & (text.spelling.length[tokens.type[stop]] <= 2))
    length = tokens.end[stop - 1] - tokens.start[start]
    has_capitals = (
        words.is_mixed_case[tokens.type[start]] | (stop - start > 1) & text.spelling.upper[tokens.type[start]]
    )
    is_short = (length >= _LENGTHS.start) & (length < _LENGTHS.stop)
    is_short &= (
        ~words.is_link[start]
        & is_end[tokens.type[stop]]
        & has_capitals
        & (text.sentence[start - 2] == text.sentence[stop])
    )
    return Spans(start, stop, start)[is_short]


def find_short_forms(words: StemmedText) -> ShortForms:
    """Find the abbreviations that the documents of a text define. A use may add or drop a plural "s"."""
    text = words.text
    tokens = text.tokens
    type_keys = hash_strings(pc.utf8_rtrim(tokens.spellings, "s"))

    def keys_of(start: Ints, stop: Ints) -> Ints:
        spelling = hash_rows(type_keys[tokens.type[ranges(start, stop - start)]], offsets_of(stop - start))
        return hash_pair(spelling, text.document[start])

    defined = _in_brackets(words)
    defined = defined[first_occurrence_indices(keys_of(defined.start, defined.stop))]
    defined = defined[np.argsort(keys_of(defined.start, defined.stop))]
    keys = keys_of(defined.start, defined.stop)
    uses = defined[:0]
    for length in range(1, _MAX_TOKENS + 1):
        first_words = type_keys[tokens.type[defined.start[defined.stop - defined.start == length]]]
        start = tokens.where(np.isin(type_keys, first_words))
        start = start[start + length <= len(tokens)]
        spans = Spans(start, start + length, find(keys, keys_of(start, start + length)))
        uses += spans[spans.value >= 0]
    return ShortForms(defined, uses)


def _initials(words: StemmedText, spans: Spans) -> Ints:
    """Return, as bits, the set of the first bytes of each span's tokens. Only their low six bits count."""
    text = words.text
    sizes = spans.stop - spans.start
    offsets, data = string_buffers(text.spelling.folded.take(text.tokens.type[ranges(spans.start, sizes)]))
    bits = np.uint64(1) << (np.append(data, 0)[offsets[:-1]] & 63).astype(np.uint64)
    return np.bitwise_or.reduceat(bits, offsets_of(sizes)[:-1])


def spelled_out(words: StemmedText, short: ShortForms) -> tuple[Ints, Ints]:
    """Return the tokens of short forms that have a letter for each word of their long forms, and those words' bags.

    A short form in the brackets that define it adds nothing to the long form before it, and so gets the bag 0.
    """
    text = words.text
    defined = short.defined
    place = np.searchsorted(words.word_tokens, defined.start)
    first = place - text.spelling.length[text.tokens.type[defined.start]]
    first_token = words.word_tokens[np.maximum(first, 0)]
    initials = [_initials(words, Spans(token, token + 1, token)) for token in (first_token, defined.start)]
    is_spelled = (
        (first >= 0) & (initials[0] == initials[1]) & (text.sentence[first_token] == text.sentence[defined.start])
    )
    sizes = (place - first) * is_spelled
    bag = row_sums(words.stem[words.word_tokens[ranges(first, sizes)]], offsets_of(sizes))

    uses = short.uses[(short.uses.stop - short.uses.start == 1) & ~words.is_link[short.uses.start]]
    is_definition = uses.start == defined.start[uses.value]
    is_used = is_definition | is_spelled[uses.value]
    return uses.start[is_used], (bag[uses.value] * ~is_definition)[is_used]


@dataclass(frozen=True)
class Expansions:
    """The uses of short forms whose long forms end with a match."""

    uses: Spans  # a value is the index of that match
    key: Ints  # (uses,) a hash of the short form
    is_defined: Mask  # (matches,) whether the match is itself a short form that its document defines
    is_expanded: Mask  # (matches,) whether it is one of `uses`
    is_match: Mask  # (uses,) whether it is one of the matches

    @staticmethod
    def of(words: StemmedText, short: ShortForms, matches: Spans) -> "Expansions":
        """Give each short form the longest of the `matches`, which are in text order, that ends before its bracket."""
        longest = first_occurrence_indices(matches.stop)
        longest = longest[np.argsort(matches.stop[longest])]
        long_form = np.append(longest, -1)[find(matches.stop[longest], short.defined.start - 1)]
        rows = np.flatnonzero(long_form >= 0)
        first_token = Spans(short.defined.start[rows], short.defined.start[rows] + 1, rows)
        fits = _initials(words, first_token) & _initials(words, matches[long_form[rows]]) != 0
        long_form[rows[~fits]] = -1

        uses = Spans(short.uses.start, short.uses.stop, long_form[short.uses.value])
        uses = uses[uses.value >= 0]
        sizes = uses.stop - uses.start
        key = hash_rows(words.keys.singular[words.text.tokens.type[ranges(uses.start, sizes)]], offsets_of(sizes))
        return Expansions(uses, key, _among(matches, short.uses), _among(matches, uses), _among(uses, matches))


def _among(spans: Spans, others: Spans) -> Mask:
    """Mask the spans that have the same start and stop as one of `others`."""
    extents = [group.start.astype(np.int64) << 32 | group.stop for group in (spans, others)]
    return find(distinct(extents[1]), extents[0]) >= 0
