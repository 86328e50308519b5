"""Find the spans of a text whose words, in any order and in any form, are those of a name."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Ints, Mask
from ...core.hashing import mix
from ...core.kernels.indexing import find_hashes
from ...text.tokens import Spans
from .index import MAX_WORDS, NameIndex
from .vocabulary import TextWords

_MAX_LINKS = 3  # in a row, between two words of a name
_CONJUNCTIONS = ("and", "or", "y", "et", "ou", "und", "oder")


@dataclass(frozen=True)
class Matches:
    """Matched spans in text order, the longer first. Each span's value is the index of its bag."""

    spans: Spans
    is_coordinated: (
        Mask  # whether the name is only a part of the span, as "palmar pits" is of "palmar and plantar pits"
    )


@dataclass(frozen=True)
class _KnownWords:
    """The tokens whose stems some name has, in text order."""

    token: Ints
    stem: Ints
    has_next: Mask  # whether only links lie between it and the next of these, in one sentence

    @staticmethod
    def of(words: TextWords, index: NameIndex) -> "_KnownWords":
        text = words.text
        is_known = text.tokens.per_token(find_hashes(index.stems, mix(words.keys.stem)) >= 0)
        word_tokens = np.flatnonzero(~words.is_link)
        places = np.flatnonzero(is_known[word_tokens])
        token = word_tokens[places]
        has_next = np.zeros(len(token), bool)
        has_next[:-1] = (np.diff(places) == 1) & (np.diff(token) <= _MAX_LINKS + 1)
        has_next[:-1] &= np.diff(text.sentence[token]) == 0
        return _KnownWords(token, words.stem[token], has_next)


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


def _coordinated(words: TextWords, known: _KnownWords, runs: Spans, index: NameIndex) -> Spans:
    """Find names that share all but one word with a match beside them, across a conjunction.

    In "palmar and plantar pits" the first word differs, and in "hypoplasia of the radius and ulna" the last.
    """
    text = words.text
    runs = runs[runs.stop - runs.start > 1]
    first = known.token[runs.start]
    last = known.token[runs.stop - 1]
    is_conjunction = text.spelling.among(_CONJUNCTIONS)
    found = []
    for replaced, step in ((first, -1), (last, 1)):
        other = np.clip(replaced + 2 * step, 0, len(text.tokens) - 1)
        is_joined = is_conjunction[text.tokens.type.take(replaced + step, mode="clip")]
        is_joined &= (text.sentence[other] == text.sentence[replaced]) & (other == replaced + 2 * step)
        is_joined &= ~words.is_link[other]
        bag = find_hashes(index.bags, index.bags[runs.value] - words.stem[replaced] + words.stem[other])
        spans = Spans(np.minimum(first, other), np.maximum(last, other) + 1, bag)
        found.append(spans[is_joined & (bag >= 0) & (bag != runs.value)])
    return found[0] + found[1]


def text_order(spans: Spans) -> Ints:
    """Return the order that sorts spans by their starts, and the longer first."""
    return np.argsort((spans.start.astype(np.int64) << 32) - spans.stop, kind="stable")


def find_matches(words: TextWords, index: NameIndex) -> Matches:
    """Find all the matches in a text, nested and overlapping ones too. No span starts or ends with a link."""
    known = _KnownWords.of(words, index)
    runs = _runs_of_words(known, index)
    spans = Spans(known.token[runs.start], known.token[runs.stop - 1] + 1, runs.value)
    spans += _coordinated(words, known, runs, index)
    order = text_order(spans)
    return Matches(spans[order], order >= len(runs))
