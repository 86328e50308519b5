"""Stretches of a text whose tokens are no words: addresses, handles, entities, tags, markers and the like.

Each is found from a token that is rare in prose, so patterns run on little of the text.
"""

import html
import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..core.arrays import Array
from .prepared import Prepared
from .sentences import marker_lengths
from .tokens import Spans


class Stretch(IntEnum):
    """What a stretch is to the sentence round it."""

    NOTHING = 0
    NAME = 1
    HELPER = 2  # a verb such as "can't"


@dataclass(frozen=True)
class _Pattern:
    clues: str  # the tokens that it is tried at
    onward: bytes  # matches from the clue on
    stretch: Stretch
    backward: bytes = b""  # matches what stands before the clue, read from right to left


_ELEMENTS = (
    b"a|b|i|u|p|br|hr|em|strong|span|div|font|sub|sup|code|pre|small|big|center|blockquote|ul|ol|li|h[1-6]|table|tbody"
    b"|tr|td|th|html|head|body|title|ref|nowiki|math"
)
_TAG = rb"(?:/[\w:-]{1,30}|(?:%b) ?/?|[\w:-]{1,30} ?/|[\w:-]{1,30}\s+[\w:-]{1,30}=[^<>]{0,2000}?)" % _ELEMENTS
_REST = rb"""(?:[^\s<>"]{0,2000}[^\s<>"'.,;:!?)\]])?"""  # of an address, without the sentence's own marks
_ENDINGS = "com org net edu gov io uk html htm php pdf txt csv json xml doc docx xls xlsx jpg png gif exe zip py js md"
_PATTERNS = (
    _Pattern(
        "http https ftp www file mailto doi", rb"\w+(?:://|(?<=www)\.|(?<=mailto):|(?<=doi):)" + _REST, Stretch.NAME
    ),
    _Pattern("@", rb"@\w[\w.-]{0,100}(?<![.-])", Stretch.NAME, rb"[\w.+-]*"),
    _Pattern(_ENDINGS, rb"(?-i:[a-z]+|[A-Z]+)\b(?:\.\w\w\b)?(?:/%b)?" % _REST, Stretch.NAME, rb"\.\w[\w./\\-]*"),
    _Pattern("/", rb"(?<![^\s(\"'~:])(?:/[\w.-]{1,100}){2,20}", Stretch.NAME),
    _Pattern("`", rb"(?<![`\w])`[^`'\s][^`'\r\n]{0,200}`(?!`)", Stretch.NAME),
    _Pattern("<", rb"<(?:(script|style)\b[^<]{0,30000}</\1>|!--[^<]{0,2000}?-->|%b>)" % _TAG, Stretch.NOTHING),
    _Pattern("&", rb"&lt;%b&gt;|&(?:amp;)?#?\w{1,30};" % _TAG, Stretch.NOTHING),
    _Pattern("#", rb"#\d{2,4};", Stretch.NOTHING),  # entities that lost their ampersand
    _Pattern("quot nbsp amp lt gt", rb"(?:quot|nbsp|lt|gt);|amp;(?=\w)|(?<=  )amp;", Stretch.NOTHING),
    _Pattern("]", rb"\]\([^\s()]{1,2000}\)", Stretch.NOTHING),  # the target of a link in Markdown
    _Pattern("[", rb"\[(?:\d[\d, -]{0,20}|edit|\w{1,20} needed|note \d{1,3})\]", Stretch.NOTHING),
)
_COMPILED = [(re.compile(pattern.onward, re.IGNORECASE), re.compile(pattern.backward)) for pattern in _PATTERNS]
_CLUES = {clue: number for number, each in enumerate(_PATTERNS) for clue in each.clues.split()}
_BACK = 200  # bytes
_LETTERS = re.compile(rb"[A-Za-z]{0,100}")


def _with_its_word(data: memoryview, start: int, end: int) -> tuple[int, int]:
    """An entity for a letter, as in "caf&eacute;s", with the rest of its word."""
    if not html.unescape(bytes(data[start:end]).decode(errors="replace")).isalpha():
        return start, end
    before = _LETTERS.match(bytes(data[max(start - _BACK, 0) : start])[::-1])
    after = _LETTERS.match(data, end)
    return start - (before.end() if before else 0), after.end() if after else end


def _by_patterns(text: Prepared) -> Spans:
    tokens = text.tokens
    data = text.data.data
    found = []
    done = 0
    pattern = text.spelling.values(_CLUES)
    clue = tokens.where(pattern >= 0)
    edges = (text.document_bytes[text.document[clue] + step].tolist() for step in (0, 1))
    for at, number, first, limit in zip(
        tokens.start[clue].tolist(), pattern[tokens.type[clue]].tolist(), *edges, strict=True
    ):
        onward, backward = _COMPILED[number]
        if at < done or not (match := onward.match(data, at, limit)):
            continue
        before = backward.match(bytes(data[max(at - _BACK, first, done) : at])[::-1])
        if before:
            start = at - before.end()
            done = match.end()
            start, done = _with_its_word(data, start, done) if data[at] == ord("&") else (start, done)
            found.append((start, done, _PATTERNS[number].stretch))
    starts, ends, stretches = np.array(found, np.int32).reshape(-1, 3).T
    return Spans(np.searchsorted(tokens.end, starts, side="right"), np.searchsorted(tokens.start, ends), stretches)


def _markers(text: Prepared) -> Spans:
    first = text.sentence_offsets[:-1]
    length = marker_lengths(text.tokens, text.spelling, first)
    spans = Spans(first, first + length, np.full(len(first), Stretch.NOTHING))
    return spans[(length > 0) & (spans.stop < text.sentence_offsets[1:])]


def _contractions(text: Prepared, marks: Array) -> Spans:
    """Split ones: "ca n't", "don ' t", "won&#39;t". `marks` has the start of any stretch that stops at a token."""
    words = text.language.words
    spelling = text.spelling
    kind = text.tokens.type
    last = text.tokens.where(spelling.among(words.contraction_ends))
    first = last - 1 - spelling.among("'`")[kind[last - 1]]
    first = np.where(marks[last] >= 0, marks[last] - 1, first)
    starts = spelling.among(words.contraction_starts)[kind.take(first, mode="clip")]
    kept = starts & (first >= 0) & (text.sentence.take(first, mode="clip") == text.sentence[last])
    return Spans(first, last + 1, np.full(len(last), Stretch.HELPER))[kept]


def not_prose(text: Prepared) -> Spans:
    """The stretches, in text order. The value is a `Stretch`."""
    found = _by_patterns(text)
    start_of = np.full(len(text.tokens) + 1, -1, np.int32)
    start_of[found.stop] = found.start
    return (_contractions(text, start_of) + found + _markers(text)).without_overlaps()
