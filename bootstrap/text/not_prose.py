"""Find spans that are not prose: URLs, addresses, handles, HTML tags and entities, list markers, split contractions.

Each regex is tried only at a trigger token that is rare in prose, so it runs on little of the text.
"""

import html
import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from .prepared import Prepared
from .sentences import marker_lengths
from .tokens import Spans


class SpanRole(IntEnum):
    """How the part-of-speech tagger treats a span that is not prose."""

    NOTHING = 0  # skipped
    NAME = 1  # one proper noun
    HELPER = 2  # one auxiliary verb, such as "can't"


@dataclass(frozen=True)
class _SpanPattern:
    triggers: str  # the tokens at which the pattern is tried, separated by spaces
    forward: bytes  # a regex that matches from the trigger on
    role: SpanRole
    backward: bytes = b""  # a regex that matches the reversed text before the trigger


_ELEMENTS = (
    b"a|b|i|u|p|br|hr|em|strong|span|div|font|sub|sup|code|pre|small|big|center|blockquote|ul|ol|li|h[1-6]|table|tbody"
    b"|tr|td|th|html|head|body|title|ref|nowiki|math"
)
_TAG = rb"(?:/[\w:-]{1,30}|(?:%b) ?/?|[\w:-]{1,30} ?/|[\w:-]{1,30}\s+[\w:-]{1,30}=[^<>]{0,2000}?)" % _ELEMENTS
_URL_END = rb"""(?:[^\s<>"]{0,2000}[^\s<>"'.,;:!?)\]])?"""  # the rest of a URL, without trailing punctuation
_ENDINGS = "com org net edu gov io uk html htm php pdf txt csv json xml doc docx xls xlsx jpg png gif exe zip py js md"
_PATTERNS = (
    _SpanPattern(
        "http https ftp www file mailto doi",
        rb"\w+(?:://|(?<=www)\.|(?<=mailto):|(?<=doi):)" + _URL_END,
        SpanRole.NAME,
    ),
    _SpanPattern("@", rb"@\w[\w.-]{0,100}(?<![.-])", SpanRole.NAME, rb"[\w.+-]*"),
    _SpanPattern(
        _ENDINGS, rb"(?-i:[a-z]+|[A-Z]+)\b(?:\.\w\w\b)?(?:/%b)?" % _URL_END, SpanRole.NAME, rb"\.\w[\w./\\-]*"
    ),
    _SpanPattern("/", rb"(?<![^\s(\"'~:])(?:/[\w.-]{1,100}){2,20}", SpanRole.NAME),
    _SpanPattern("`", rb"(?<![`\w])`[^`'\s][^`'\r\n]{0,200}`(?!`)", SpanRole.NAME),
    _SpanPattern("<", rb"<(?:(script|style)\b[^<]{0,30000}</\1>|!--[^<]{0,2000}?-->|%b>)" % _TAG, SpanRole.NOTHING),
    _SpanPattern("&", rb"&lt;%b&gt;|&(?:amp;)?#?\w{1,30};" % _TAG, SpanRole.NOTHING),
    _SpanPattern("#", rb"#\d{2,4};", SpanRole.NOTHING),  # entities that lost their ampersand
    _SpanPattern("quot nbsp amp lt gt", rb"(?:quot|nbsp|lt|gt);|amp;(?=\w)|(?<=  )amp;", SpanRole.NOTHING),
    _SpanPattern("]", rb"\]\([^\s()]{1,2000}\)", SpanRole.NOTHING),  # the target of a link in Markdown
    _SpanPattern("[", rb"\[(?:\d[\d, -]{0,20}|edit|\w{1,20} needed|note \d{1,3})\]", SpanRole.NOTHING),
)
_COMPILED = [(re.compile(pattern.forward, re.IGNORECASE), re.compile(pattern.backward)) for pattern in _PATTERNS]
_TRIGGERS = {trigger: index for index, pattern in enumerate(_PATTERNS) for trigger in pattern.triggers.split()}
_LOOK_BEHIND = 200  # bytes searched before a trigger
_LETTERS = re.compile(rb"[A-Za-z]{0,100}")


def _extend_to_word(data: memoryview, start: int, end: int) -> tuple[int, int]:
    """Widen the byte range of an HTML entity for a letter, as in "caf&eacute;s", to its whole word."""
    if not html.unescape(bytes(data[start:end]).decode(errors="replace")).isalpha():
        return start, end
    before = _LETTERS.match(bytes(data[max(start - _LOOK_BEHIND, 0) : start])[::-1])
    after = _LETTERS.match(data, end)
    return start - (before.end() if before else 0), after.end() if after else end


def _pattern_matches(text: Prepared) -> Spans:
    tokens = text.tokens
    data = text.data.data
    matches = []
    last_end = 0
    pattern = text.spelling.values(_TRIGGERS)
    trigger = tokens.where(pattern >= 0)
    if not len(trigger):
        return Spans.none()
    edges = (text.document_bytes[text.document[trigger] + step].tolist() for step in (0, 1))
    for offset, index, document_start, document_end in zip(
        tokens.start[trigger].tolist(), pattern[tokens.type[trigger]].tolist(), *edges, strict=True
    ):
        forward, backward = _COMPILED[index]
        if offset < last_end:
            continue
        match = forward.match(data, offset, document_end)
        if not match:
            continue
        before = backward.match(bytes(data[max(offset - _LOOK_BEHIND, document_start, last_end) : offset])[::-1])
        if before:
            start = offset - before.end()
            last_end = match.end()
            if data[offset] == ord("&"):
                start, last_end = _extend_to_word(data, start, last_end)
            matches.append((start, last_end, _PATTERNS[index].role))
    starts, ends, roles = np.array(matches, np.int32).reshape(-1, 3).T
    return Spans(np.searchsorted(tokens.end, starts, side="right"), np.searchsorted(tokens.start, ends), roles)


def _list_markers(text: Prepared) -> Spans:
    first = text.sentence_offsets[:-1]
    length = marker_lengths(text.tokens, text.spelling, first)
    if not length.any():
        return Spans.none()
    spans = Spans(first, first + length, np.full(len(first), SpanRole.NOTHING))
    return spans[(length > 0) & (spans.stop < text.sentence_offsets[1:])]


def _split_contractions(text: Prepared, others: Spans) -> Spans:
    """Find contractions that are split into several tokens: "ca n't", "don ' t", "won&#39;t".

    One of the `others`, which are spans that are not prose, may stand between its parts.
    """
    words = text.language.words
    spelling = text.spelling
    types = text.tokens.type
    last = text.tokens.where(spelling.among(words.contraction_ends))
    if not len(last):
        return Spans.none()
    start_of = np.full(len(types) + 1, -1, np.int32)  # of the span that stops at each token
    start_of[others.stop] = others.start
    first = last - 1 - spelling.among("'`")[types[last - 1]]
    first = np.where(start_of[last] >= 0, start_of[last] - 1, first)
    has_stem = spelling.among(words.contraction_starts)[types.take(first, mode="clip")]
    kept = has_stem & (first >= 0) & (text.sentence.take(first, mode="clip") == text.sentence[last])
    return Spans(first, last + 1, np.full(len(last), SpanRole.HELPER))[kept]


def not_prose(text: Prepared) -> Spans:
    """Find the spans that are not prose, in text order and without overlaps. A span's value is its `SpanRole`."""
    matches = _pattern_matches(text)
    return (_split_contractions(text, matches) + matches + _list_markers(text)).without_overlaps()
