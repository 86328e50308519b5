"""Citation marks after a full stop: [3], [4, 5], [citation needed], and numbers that are or were superscripts.

The markers of lists: bullets, and the likes of "1.", "b)" and "(iv)".

Find where sentences start, by rule: no trained tables are needed.
"""

import re

import numpy as np

from ..core.arrays import Array, distinct, ranges
from ..core.kernels.indexing import flagged
from .language import Language
from .spelling import Spelling
from .tokens import HYPHENS, Tokens, line_starts

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹†‡*"
_NUMBERS = "[0-9]{1,3}(?:(?:, ?|-|\N{EN DASH})[0-9]{1,3}){0,9}"
_MARKS = re.compile(
    rf"(?:\[[^][\n]{{1,40}}\](?::\d+)?|\({_NUMBERS}\)|<sup>[^<]{{1,40}}</sup>|(?:{'|'.join(map(re.escape, _RAISED))}),?"
    rf"|(?<=[^\W\d]{{3}}[.!?]){_NUMBERS}){{1,20}}(?=\s)".encode()
)


def past_citations(data: Array, tokens: Tokens, spelling: Spelling, following: Array) -> Array:
    """Move each of these tokens, which follow a sentence's last mark, past the citation marks that start there."""
    starts = spelling.among(["[", "(", "<", "†", "‡", "*", *"0123456789"]) | spelling.digit  # "²" is folded to "2"
    rows = np.flatnonzero(starts[tokens.type[following]] & tokens.attached(following))
    ends = [
        match.end() if (match := _MARKS.match(data.data, at)) else at for at in tokens.start[following[rows]].tolist()
    ]
    following = following.copy()
    following[rows] = np.searchsorted(tokens.start, np.array(ends, np.int32)).clip(max=len(tokens) - 1)
    return following


_BULLETS = "•◦▪▫■□●○‣⁃·►▸➤✓✔"
_DASHES = "-*+\N{EN DASH}—"  # these may also start a line of wrapped prose
_ROMAN = [tens + ones for tens in ("", "x") for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")]
_NEAR = 6  # lines from one item to the next


def marker_lengths(tokens: Tokens, spelling: Spelling, first: Array) -> Array:
    """The number of tokens in what looks like a marker at each of these places, or 0."""
    one, two, three = (tokens.type.take(first + step, mode="clip") for step in range(3))
    counter = spelling.among(_ROMAN) | spelling.digit & (spelling.length < 3) | spelling.letter & (spelling.length == 1)
    bracket = spelling.among(")")
    dot = spelling.among(".")
    is_initial = spelling.upper[one] & dot[two] & (spelling.length[one] == 1)  # "J. Smith"
    shapes = (
        spelling.among(_BULLETS + _DASHES)[one],
        counter[one] & (bracket | dot)[two] & tokens.attached(first + 1) & ~is_initial,
        spelling.among("(")[one] & counter[two] & bracket[three],
    )
    length = np.select(shapes, [1, 2, 3])
    return length * ((first + length < len(tokens)) & ~tokens.attached(first + length))


def list_markers(
    tokens: Tokens, spelling: Spelling, lines: Array, document_offsets: Array, opens: Array
) -> tuple[Array, Array]:
    """The first token of each marker, and one past its last. `lines` are the tokens that start a line.

    Wrapped prose can put the like at the start of a line too. So unless a marker is a bullet, or stands where `opens`
    has a sentence start already, it needs another of its kind nearby.
    """
    lines = distinct(np.concatenate([lines, document_offsets]))[:-1]
    length = marker_lengths(tokens, spelling, lines)
    line = np.flatnonzero(length)
    first = lines[line]
    stop = lines[line] + length[line]
    document = np.searchsorted(document_offsets, first, side="right")
    kind = tokens.type[stop - 1]
    paired = np.zeros(len(line), bool)
    for step in (1, 2):  # an item may have one of its own
        alike = (kind[step:] == kind[:-step]) & (document[step:] == document[:-step])
        alike &= line[step:] - line[:-step] <= _NEAR
        paired[step:] |= alike
        paired[:-step] |= alike
    kept = paired | opens[first] | spelling.among(_BULLETS)[kind]
    return first[kept], stop[kept]


# A longer stretch with no sentence end (a table, a list) is cut, so that a row's `text` stays small.
MAX_TOKENS = 250
# Prose is wrapped at a width between these, in bytes. The end of any other line ends a sentence.
_WRAPPED_WIDTHS = (35, 100)


def _after_punctuation(data: Array, tokens: Tokens, spelling: Spelling, cased: Array, language: Language) -> Array:
    """The tokens that follow a full stop or its like, and its closing quotes, brackets and citation marks."""
    last = len(tokens) - 1
    words = language.words
    orthography = language.orthography
    stop = flagged(spelling.among(orthography.stops), tokens.type[:-1])
    closer = spelling.among(orthography.closers)
    following = stop + 1
    for _ in range(3):
        attached = tokens.start[following] == tokens.end[following - 1]
        following = following + (attached & closer[tokens.type[following]] & (following < last))
    if language.knows_layout:
        following = past_citations(data, tokens, spelling, following)
    before = tokens.type[stop - 1]
    after = tokens.type[following]
    spaced = tokens.start[following] > tokens.end[following - 1]
    needs_no_space = orthography.unspaced_stops if language.spaces_words else "。!?"
    spaced |= spelling.among(needs_no_space)[tokens.type[stop]]
    attached = tokens.start[stop] == tokens.end[stop - 1]
    dot = attached & spelling.among(".")[tokens.type[stop]]

    initial = spelling.letter & (spelling.length == 1)
    abbreviated = dot & (initial | spelling.among(words.abbreviations))[before]
    opener = (spelling.upper & spelling.among(words.sentence_openers))[after]
    numbered = spelling.among(["no", "nos"])[before] & spelling.digit[after]
    titled = dot & (spelling.among(words.titles)[before] | numbered)
    punctuation = spelling.among([*".,;:!?", *orthography.unspaced_stops])
    continued = attached & spelling.lower[after] & cased[stop] | punctuation[after]
    return following[spaced & ~titled & ~continued & (opener | ~abbreviated)]


def _after_line_ends(
    data: Array, tokens: Tokens, spelling: Spelling, ends: Array, following: Array, hyphens_join: bool
) -> Array:
    """The tokens that follow a blank line, or a line that is no wrapped prose."""
    width = np.diff(ends, prepend=-1) - (data[ends - 1] == ord("\r"))
    blank = np.diff(following, prepend=-1) == 0
    goes_on = spelling.lower[tokens.type.take(following, mode="clip")]
    last = (following - 1).clip(0)
    goes_on = goes_on | spelling.among(HYPHENS)[tokens.type[last]] & tokens.attached(last) & hyphens_join
    narrowest, widest = _WRAPPED_WIDTHS
    return following[blank | ((width > widest) | (width < narrowest)) & ~goes_on]


def sentence_offsets(
    data: Array, tokens: Tokens, spelling: Spelling, document_offsets: Array, language: Language
) -> Array:
    """The offsets of sentences among the tokens, given those of documents."""
    if len(tokens) == 0:
        return np.zeros(1, np.int32)
    cased = np.repeat(has_capitals(tokens, spelling, document_offsets), np.diff(document_offsets))
    line_ends, lines = line_starts(data, tokens)
    starts = [
        document_offsets,
        _after_punctuation(data, tokens, spelling, cased, language),
        _after_line_ends(data, tokens, spelling, line_ends, lines, language.knows_layout),
    ]
    opens = np.zeros(len(tokens) + 1, bool)
    opens[np.concatenate(starts)] = True
    if language.knows_layout:
        first, stop = list_markers(tokens, spelling, lines, document_offsets, opens)
        opens[stop[~np.isin(stop, lines)]] = False  # the full stop of a marker ends no sentence
        opens[first] = True
    offsets = np.flatnonzero(opens)
    pieces = -(-np.diff(offsets) // MAX_TOKENS)
    cuts = np.repeat(offsets[:-1], pieces) + MAX_TOKENS * ranges(np.zeros_like(pieces), pieces)
    return np.append(cuts, len(tokens)).astype(np.int32)


def has_capitals(tokens: Tokens, spelling: Spelling, document_offsets: Array) -> Array:
    """Which documents have a capitalised word. In the others a small letter means nothing."""
    return np.diff(np.searchsorted(tokens.where(spelling.upper), document_offsets)) > 0
