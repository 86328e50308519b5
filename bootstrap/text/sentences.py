"""Rule-based sentence splitting, which needs no trained model.

Besides punctuation and line breaks, it handles list markers (bullets, "1.", "b)", "(iv)") and citation marks after a
full stop ([3], [4, 5], [citation needed], and numbers that are or were superscripts).
"""

import re

import numpy as np

from ..core.arrays import Ints, Mask, distinct, first_true, mask_at, ranges
from ..core.kernels.indexing import indices_where
from .language import Language
from .spelling import Spelling
from .tokens import HYPHENS, Tokens, line_starts

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹†‡*"
_CITATION_NUMBERS = "[0-9]{1,3}(?:(?:, ?|-|\N{EN DASH})[0-9]{1,3}){0,9}"
_SUPERSCRIPT = "|".join(map(re.escape, _SUPERSCRIPTS))
_CITATION_MARKS = re.compile(
    rf"(?:\[[^][\n]{{1,40}}\](?::\d+)?|\({_CITATION_NUMBERS}\)|<sup>[^<]{{1,40}}</sup>|(?:{_SUPERSCRIPT}),?"
    rf"|(?<=[^\W\d]{{3}}[.!?]){_CITATION_NUMBERS}){{1,20}}(?=\s)".encode()
)

_BULLETS = "•◦▪▫■□●○‣⁃·►▸➤✓✔"
_DASHES = "-*+\N{EN DASH}—"  # these may also start a line of wrapped prose
_ROMAN = [tens + ones for tens in ("", "x") for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")]
_MAX_ITEM_LINES = 6  # from one list item to the next

# A longer run of tokens with no sentence end (a table, a list) is cut, so that a row's `text` stays small.
MAX_TOKENS = 250
# Prose is wrapped at a width between these, in bytes. The end of any other line ends a sentence.
_WRAPPED_WIDTHS = (35, 100)


def _skip_citations(data: Ints, tokens: Tokens, spelling: Spelling, following: Ints) -> Ints:
    """Advance each token index in `following`, which comes just after a sentence's stop, past any citation marks."""
    is_opener = spelling.among(["[", "(", "<", "†", "‡", "*", *"0123456789"]) | spelling.digit  # "²" is folded to "2"
    rows = np.flatnonzero(is_opener[tokens.type[following]] & tokens.attached(following))
    ends = []
    for offset in tokens.start[following[rows]].tolist():
        match = _CITATION_MARKS.match(data.data, offset)
        ends.append(match.end() if match else offset)
    following = following.copy()
    following[rows] = np.searchsorted(tokens.start, np.array(ends, np.int32)).clip(max=len(tokens) - 1)
    return following


def marker_lengths(tokens: Tokens, spelling: Spelling, first: Ints) -> Ints:
    """Return the length in tokens of the list marker ("-", "1.", "(iv)") starting at each token in `first`, or 0."""
    one = tokens.type.take(first, mode="clip")
    two = tokens.type.take(first + 1, mode="clip")
    follows_counter = spelling.among(").")[two]
    if not (spelling.among(_BULLETS + _DASHES + "(")[one] | follows_counter).any():
        return np.zeros(len(first), np.int64)
    three = tokens.type.take(first + 2, mode="clip")
    is_counter = (
        spelling.among(_ROMAN) | spelling.digit & (spelling.length < 3) | spelling.letter & (spelling.length == 1)
    )
    is_initial = spelling.upper[one] & spelling.among(".")[two] & (spelling.length[one] == 1)  # "J. Smith"
    shapes = {
        1: spelling.among(_BULLETS + _DASHES)[one],
        2: is_counter[one] & follows_counter & tokens.attached(first + 1) & ~is_initial,
        3: spelling.among("(")[one] & is_counter[two] & spelling.among(")")[three],
    }
    length = first_true(shapes, np.zeros(len(first), np.int64))
    return length * ((first + length < len(tokens)) & ~tokens.attached(first + length))


def _list_markers(
    tokens: Tokens, spelling: Spelling, lines: Ints, document_offsets: Ints, is_sentence_start: Mask
) -> tuple[Ints, Ints]:
    """Return the start and stop token of each list marker. `lines` holds the first token of each line.

    A line of wrapped prose can start with something that looks like a marker. So a marker counts only if it is a
    bullet, already starts a sentence, or has another of the same style nearby.
    """
    lines = distinct(np.concatenate([lines, document_offsets]))[:-1]
    length = marker_lengths(tokens, spelling, lines)
    line = length.nonzero()[0]
    if not len(line):
        return line, line
    first = lines[line]
    stop = lines[line] + length[line]
    document = np.searchsorted(document_offsets, first, side="right")
    last_type = tokens.type[stop - 1]
    has_sibling = np.zeros(len(line), bool)
    for step in (1, 2):  # a nested item may come between two siblings
        is_sibling = (last_type[step:] == last_type[:-step]) & (document[step:] == document[:-step])
        is_sibling &= line[step:] - line[:-step] <= _MAX_ITEM_LINES
        has_sibling[step:] |= is_sibling
        has_sibling[:-step] |= is_sibling
    kept = has_sibling | is_sentence_start[first] | spelling.among(_BULLETS)[last_type]
    return first[kept], stop[kept]


def _after_punctuation(
    data: Ints, tokens: Tokens, spelling: Spelling, document_offsets: Ints, language: Language
) -> Ints:
    """Return the tokens that start a sentence after a stop and any closing quotes, brackets and citation marks."""
    last = len(tokens) - 1
    words = language.words
    orthography = language.orthography
    stop = indices_where(spelling.among(orthography.stops), tokens.type[:-1])
    if not len(stop):
        return stop
    is_closer = spelling.among(orthography.closers)
    following = stop + 1
    for _ in range(3):
        attached = tokens.start[following] == tokens.end[following - 1]
        following = following + (attached & is_closer[tokens.type[following]] & (following < last))
    if language.knows_layout:
        following = _skip_citations(data, tokens, spelling, following)
    before = tokens.type[stop - 1]
    after = tokens.type[following]
    spaced = tokens.start[following] > tokens.end[following - 1]
    needs_no_space = orthography.unspaced_stops if language.spaces_words else "。!?"
    spaced |= spelling.among(needs_no_space)[tokens.type[stop]]
    attached = tokens.start[stop] == tokens.end[stop - 1]
    dot = attached & spelling.among(".")[tokens.type[stop]]

    is_initial = spelling.letter & (spelling.length == 1)
    abbreviated = dot & (is_initial | spelling.among(words.abbreviations))[before]
    is_opener = (spelling.upper & spelling.among(words.sentence_openers))[after]
    numbered = spelling.among(["no", "nos"])[before] & spelling.digit[after]
    titled = dot & (spelling.among(words.titles)[before] | numbered)
    punctuation = spelling.among([*".,;:!?", *orthography.unspaced_stops])
    is_cased = has_capitals(tokens, spelling, document_offsets)[document_offsets.searchsorted(stop, "right") - 1]
    continued = attached & spelling.lower[after] & is_cased | punctuation[after]
    return following[spaced & ~titled & ~continued & (is_opener | ~abbreviated)]


def _after_line_ends(
    data: Ints, tokens: Tokens, spelling: Spelling, ends: Ints, following: Ints, hyphens_join: bool
) -> Ints:
    """Return the tokens that start a sentence because they follow a blank line, or a line that is not wrapped prose.

    `ends` holds each line break's byte offset, and `following` the next token. With `hyphens_join`, a line that ends in
    a hyphen continues.
    """
    if len(ends) < 2:  # the one that ends the text
        return following
    width = np.diff(ends, prepend=-1) - (data[ends - 1] == ord("\r"))
    blank = np.diff(following, prepend=-1) == 0
    continues = spelling.lower[tokens.type.take(following, mode="clip")]
    last = (following - 1).clip(0)
    continues = continues | spelling.among(HYPHENS)[tokens.type[last]] & tokens.attached(last) & hyphens_join
    narrowest, widest = _WRAPPED_WIDTHS
    return following[blank | ((width > widest) | (width < narrowest)) & ~continues]


def sentence_offsets(
    data: Ints, tokens: Tokens, spelling: Spelling, document_offsets: Ints, language: Language
) -> Ints:
    """Split documents into sentences. Return the (sentences + 1,) token offsets."""
    if len(tokens) == 0:
        return np.zeros(1, np.int32)
    line_ends, lines = line_starts(data, tokens)
    starts = [
        document_offsets,
        _after_punctuation(data, tokens, spelling, document_offsets, language),
        _after_line_ends(data, tokens, spelling, line_ends, lines, language.knows_layout),
    ]
    is_start = np.zeros(len(tokens) + 1, bool)
    is_start[np.concatenate(starts)] = True
    if language.knows_layout:
        first, stop = _list_markers(tokens, spelling, lines, document_offsets, is_start)
        is_start[stop[~mask_at(lines, len(is_start))[stop]]] = False  # the full stop of a marker ends no sentence
        is_start[first] = True
    offsets = is_start.nonzero()[0]
    pieces = -((offsets[:-1] - offsets[1:]) // MAX_TOKENS)
    if len(pieces) == pieces.sum():
        return offsets.astype(np.int32)
    cuts = np.repeat(offsets[:-1], pieces) + MAX_TOKENS * ranges(np.zeros_like(pieces), pieces)
    return np.append(cuts, len(tokens)).astype(np.int32)


def has_capitals(tokens: Tokens, spelling: Spelling, document_offsets: Ints) -> Mask:
    """Return a mask of the documents that have a capitalised word. In the others, lower case carries no information."""
    capitals_before = tokens.where(spelling.upper).searchsorted(document_offsets)
    return capitals_before[1:] > capitals_before[:-1]
