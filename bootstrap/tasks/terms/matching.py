"""Find the spans of a text whose words, in any order and in any form, are those of a name."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ...core.arrays import Ints, Mask, distinct, offsets_of
from ...core.hashing import mix
from ...core.kernels.indexing import find_hashes, indices_where
from ...text.tokens import Spans
from .index import MAX_WORDS, NameIndex
from .short_forms import ShortForms, spelled_out
from .vocabulary import StemmedText

_MAX_LINKS = 3  # in a row, between two words of a name
_REACH = 5  # words on each side of a short form, that a name with it may have
_CONJUNCTIONS = ("and", "or", "y", "et", "ou", "und", "oder")


class MatchKind(IntEnum):
    """How a span's words give a name's."""

    PLAIN = 0
    COORDINATED = 1  # as "palmar and plantar pits" gives "palmar pits"
    EXPANDED = 2  # with a short form that its document defines, as in "G6PD deficiency"


@dataclass(frozen=True)
class Matches:
    """Matched spans in text order, the longer first. Each span's value is the index of its bag."""

    spans: Spans
    kind: Ints  # (spans,) a `MatchKind`


@dataclass(frozen=True)
class _KnownWords:
    """Tokens that may be words of a name, in text order."""

    token: Ints
    stem: Ints
    has_next: Mask  # whether only links lie between it and the next of these, in one sentence

    @staticmethod
    def of(words: StemmedText, places: Ints) -> "_KnownWords":
        """Take the words at these ascending places among a text's words."""
        token = words.word_tokens[places]
        has_next = np.zeros(len(token), bool)
        has_next[:-1] = (np.diff(places) == 1) & (np.diff(token) <= _MAX_LINKS + 1)
        has_next[:-1] &= np.diff(words.text.sentence[token]) == 0
        return _KnownWords(token, words.stem[token], has_next)

    def spans(self, runs: Spans) -> Spans:
        """Convert runs of these words to spans of tokens."""
        return Spans(self.token[runs.start], self.token[runs.stop - 1] + 1, runs.value)


def _runs_of_words(known: _KnownWords, index: NameIndex) -> Spans:
    """Find every run of consecutive words whose bag is in the index. Starts and stops index `known`."""
    first = np.arange(len(known.token))
    bag = known.stem
    found = Spans(first[:0], first[:0], first[:0])
    for length in range(1, MAX_WORDS + 1):
        runs = Spans(first, first + length, find_hashes(index.bags, bag))
        found += runs[runs.value >= 0]
        goes_on = np.flatnonzero(known.has_next[first + length - 1])
        first = first[goes_on]
        bag = bag[goes_on] + known.stem[first + length]
        if not len(first):
            break
    return found


def _coordinated(words: StemmedText, known: _KnownWords, runs: Spans, index: NameIndex) -> Spans:
    """Find names that share their other words with a match beside them, across a conjunction.

    The first word differs in "palmar and plantar pits", two in "type 1 and type 2 diabetes", and the last in
    "hypoplasia of the radius and ulna".
    """
    text = words.text
    is_conjunction = text.spelling.among(_CONJUNCTIONS)
    runs = runs[runs.stop - runs.start > 1]
    found = runs[:0]
    for step, count in ((-1, 1), (-1, 2), (1, 1)):  # the side of the conjunction, and how many words differ
        edge = runs.start if step < 0 else runs.stop - 1
        conjunction = known.token[edge] + step
        furthest = conjunction + step * count
        is_joined = is_conjunction[text.tokens.type.take(conjunction, mode="clip")] & (runs.stop - runs.start > count)
        rows = np.flatnonzero(is_joined & (furthest >= 0) & (furthest < len(text.tokens)))
        others = conjunction[rows, None] + step * np.arange(1, count + 1)
        replaced = known.stem[edge[rows, None] - step * np.arange(count)]
        bag = index.bags[runs.value[rows]] - replaced.sum(axis=1) + words.stem[others].sum(axis=1)
        shared = known.spans(runs[rows])
        spans = Spans(
            np.minimum(shared.start, furthest[rows]),
            np.maximum(shared.stop, furthest[rows] + 1),
            find_hashes(index.bags, bag),
        )
        is_whole = (text.sentence[furthest[rows]] == text.sentence[shared.start]) & ~words.is_link[others].any(axis=1)
        found += spans[is_whole & (spans.value >= 0) & (spans.value != shared.value)]
    return found


def text_order(spans: Spans) -> Ints:
    """Return the order that sorts spans by their starts, and the longer first."""
    return np.argsort((spans.start.astype(np.int64) << 32) - spans.stop, kind="stable")


def _expanded(words: StemmedText, short: ShortForms, index: NameIndex) -> Spans:
    """Find names of which a short form stands for some words, and names that the brackets of a definition interrupt."""
    tokens, stems = spelled_out(words, short)
    centres = np.searchsorted(words.word_tokens, tokens)
    places = distinct((centres[:, None] + np.arange(-_REACH, _REACH + 1)).ravel())
    known = _KnownWords.of(words, places[(places >= 0) & (places < len(words.word_tokens))])
    replaced = np.searchsorted(known.token, tokens)
    known.stem[replaced] = stems
    runs = _runs_of_words(known, index)
    replaced_before = offsets_of(np.bincount(replaced, minlength=len(known.token)))
    has_short_form = replaced_before[runs.stop] > replaced_before[runs.start]
    has_words_at_ends = (known.stem[runs.start] != 0) & (known.stem[runs.stop - 1] != 0)
    return known.spans(runs[has_short_form & has_words_at_ends & (runs.stop - runs.start > 1)])


def find_matches(words: StemmedText, short: ShortForms, index: NameIndex) -> Matches:
    """Find all the matches in a text, nested and overlapping ones too. No span starts or ends with a link."""
    is_known = find_hashes(index.stems, mix(words.keys.stem)) >= 0
    known = _KnownWords.of(words, indices_where(is_known, words.text.tokens.type[words.word_tokens]))
    runs = _runs_of_words(known, index)
    by_kind = known.spans(runs), _coordinated(words, known, runs, index), _expanded(words, short, index)
    spans = by_kind[0] + by_kind[1] + by_kind[2]
    order = text_order(spans)
    return Matches(spans[order], np.repeat(np.array(MatchKind, np.int8), list(map(len, by_kind)))[order])
