"""What each token's case tells. A capital tells nothing where spelling, a headline or shouting asks for it."""

from enum import IntEnum

import numpy as np

from ..core.arrays import Array, run_offsets
from ..text.prepared import Prepared
from ..text.spans import Spans
from ..text.spelling import Shape

_SHORTEST_SHOUT = 5  # letters; a shorter word in capitals is mostly an acronym
_SHOUTED_WORDS = 3  # in a row, of any length; or one fewer, in a sentence with a long one
_SHORTEST_HEADLINE = 3  # words with capitals


class Case(IntEnum):
    UNKNOWN = 0
    SMALL = 1
    CAPITAL = 2


def headlines(text: Prepared, capital: Array, ordinary: Array) -> Array:
    """Which sentences give every content word a capital, and are no list of names. `ordinary` flags types."""
    spelling = text.spelling
    count = len(text.sentence_offsets) - 1
    small = spelling.lower & (spelling.length > 1) & ~spelling.among(text.language.words.not_context)
    has_small = np.logical_or.reduceat(text.tokens.each(small), text.sentence_offsets[:-1]) if count else small[:0]
    sentence = text.sentence[capital]
    capitals, plain = (np.bincount(sentence, each, count) for each in (None, ordinary[text.tokens.type[capital]]))
    return ~has_small & (capitals >= _SHORTEST_HEADLINE) & (2 * plain >= capitals)


def _opens(text: Prepared, capital: Array, stretches: Spans) -> Array:
    """Whether each token starts a sentence, a quotation, or what follows a colon, a dash or a list's marker."""
    spelling = text.spelling
    tokens = text.tokens
    initial = np.append(text.initial, False)
    initial[stretches.stop[initial[stretches.start]]] = True
    before = tokens.type.take(capital - 1)
    further = tokens.type.take(capital - 2, mode="clip")
    quoted = spelling.among("\"'“‘")[before] & spelling.among(",:")[further]
    set_off = spelling.among("-—|*#>")[before] & ~tokens.attached(capital)
    return initial[capital] | spelling.among(":")[before] | quoted | set_off


def _shouted(text: Prepared, token: Array) -> Array:
    """Those of these tokens, which are all the words in capitals, that are no acronyms."""
    is_long = text.spelling.length[text.tokens.type[token]] >= _SHORTEST_SHOUT
    edges = run_offsets(token - np.arange(len(token)), text.sentence[token])
    lengths = np.diff(edges)
    beside_long = np.isin(text.sentence[token], text.sentence[token[is_long]])
    return token[is_long | (np.repeat(lengths, lengths) + beside_long >= _SHOUTED_WORDS)]


def cases(text: Prepared, capital: Array, shape: Array, is_headline: Array, stretches: Spans) -> Array:
    """The `Case` of each token. `capital` lists those that start with one, and `shape` is that of each type."""
    case = np.repeat(text.cased * np.int8(Case.SMALL), np.diff(text.document_offsets))
    in_capitals = shape[text.tokens.type[capital]] == Shape.CAPITALS
    is_free = _opens(text, capital, stretches) | is_headline[text.sentence[capital]]
    case[capital] = np.where(is_free & ~in_capitals, Case.UNKNOWN, Case.CAPITAL)
    case[_shouted(text, capital[in_capitals])] = Case.UNKNOWN
    return case
