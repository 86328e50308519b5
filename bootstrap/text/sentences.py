"""Find where sentences start, by rule: no trained tables are needed."""

import numpy as np

from ..core.arrays import Array, ranges
from ..core.kernels.indexing import flagged
from .citations import past_citations
from .language import Language
from .lists import list_markers
from .spelling import Spelling
from .tokens import HYPHENS, Tokens, line_starts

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
