"""What each token's case tells. A capital tells nothing where spelling, a headline or shouting asks for it.

What each token may be, as far as its spelling tells.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, find, ranges, run_offsets
from ..core.hashing import hash_strings
from ..core.parts_of_speech import NOUN
from ..knowledge.kinds import Kind
from ..text.not_prose import not_prose
from ..text.phrases import Phrases
from ..text.prepared import Prepared
from ..text.spelling import Shape, shapes
from ..text.tokens import HYPHENS, Spans
from .lexicon import CLOSED_READING, Lexicon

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


@dataclass(frozen=True)
class WrittenText:
    text: Prepared
    lexicon: Lexicon

    @cached_property
    def host_keys(self) -> Array:
        """The hash of each type without any clitics."""
        return self.lexicon.host_keys(self.text)

    @cached_property
    def type_form(self) -> Array:
        """The lexicon's form of each type, or -1."""
        return self.lexicon.forms_of(self.text, self.host_keys)

    @cached_property
    def shape(self) -> Array:
        """The `Shape` of each type."""
        return shapes(self.text.tokens.spellings)

    @cached_property
    def is_first_name(self) -> Array:
        """Which types are."""
        return self.text.spelling.upper & (find(self.lexicon.entries.first_names, self.text.spelling.key) >= 0)

    @cached_property
    def is_ordinary(self) -> Array:
        """Which types are words that are mostly written without a capital."""
        spelling = self.text.spelling
        lexicon = self.lexicon
        ordinary = spelling.among(self.text.language.words.not_context)
        known = np.flatnonzero((self.type_form >= 0) & ~self.is_first_name)
        small = lexicon.entries.written[lexicon.entry[self.type_form[known]], Shape.SMALL]
        small[:, CLOSED_READING] = 0
        ordinary[known] |= np.vecdot(small, lexicon.prior[self.type_form[known]]) > 0.5
        return ordinary

    @cached_property
    def _is_common_noun(self) -> Array:
        """Which types with one capital may be."""
        noun = np.where(self.type_form >= 0, self.lexicon.entry[self.type_form, NOUN], -1)
        is_name = np.isin(self.lexicon.entries.kind[noun], [Kind.NAME, Kind.PERSON]) | self.is_first_name
        return (noun >= 0) & ~is_name & (self.shape == Shape.CAPITALISED)

    @cached_property
    def capitals(self) -> Array:
        """The tokens that start with a capital."""
        return self.text.tokens.where(self.text.spelling.upper)

    @cached_property
    def is_headline(self) -> Array:
        """Which sentences are."""
        return headlines(self.text, self.capitals, self.is_ordinary)

    @cached_property
    def case(self) -> Array:
        """The `Case` of each token."""
        case = cases(self.text, self.capitals, self.shape, self.is_headline, self.not_prose)
        if self.text.language.capitalises_nouns:  # a noun's capital is then what a small letter is elsewhere
            case[(case == Case.CAPITAL) & self.text.tokens.each(self._is_common_noun)] = Case.SMALL
        return case

    @cached_property
    def not_prose(self) -> Spans:
        """The value is a `Stretch`."""
        return not_prose(self.text)

    @cached_property
    def _pieces(self) -> tuple[Spans, list[str]]:
        """Pairs that may be one word, with its spelling: at a line's end, and after a prefix ("co-operate")."""
        text = self.text
        tokens = self.text.tokens
        spelling = self.text.spelling
        hyphen = np.flatnonzero(text.joins)
        hyphen = hyphen[spelling.among(HYPHENS)[tokens.type[hyphen]] & spelling.letter[tokens.type[hyphen - 1]]]
        prefix = tokens.where(spelling.among(text.language.words.prefixes | text.language.words.spaced_prefixes))
        prefix = prefix[prefix + 1 < len(tokens)]
        prefix = prefix[
            text.hyphenated(prefix + 1) | spelling.among(text.language.words.spaced_prefixes)[tokens.type[prefix]]
        ]
        prefix = prefix[text.sentence[prefix] == text.sentence[prefix + 1]]
        start = np.append(hyphen - 1, prefix)
        last = np.append(hyphen + 1, prefix + 1)
        pieces = (tokens.spellings.take(tokens.type[each]) for each in (start, last))
        joined = pc.binary_join_element_wise(*pieces, pa.scalar("", pa.string())).to_pylist()
        return Spans(start, last + 1, np.arange(len(start))), joined

    def rejoined(self, phrases: Phrases) -> Spans:
        """Where one of the phrases is written in two pieces. The value is its number."""
        spans, joined = self._pieces
        number = phrases.numbers(joined) if joined else spans.value
        return Spans(spans.start, spans.stop, number)[number >= 0]

    @cached_property
    def _clitics(self) -> Spans:
        """The likes of "'re" in "we're", and "%". The value is the form of the word that each stands for."""
        tokens = self.text.tokens
        spelling = self.text.spelling
        words = self.text.language.words
        forms = find(self.lexicon.forms.keys, hash_strings([*words.clitics.values()]))
        form = spelling.values(dict(zip(words.clitics, forms.tolist(), strict=True)))
        token = tokens.where(form >= 0)
        token = token[
            (spelling.among(words.before_clitics)[tokens.type[token - 1]] | spelling.among("%")[tokens.type[token]])
            & ~self.text.initial[token]
        ]
        return Spans(token, token + 1, form[tokens.type[token]])

    @cached_property
    def respelled(self) -> Spans:
        """The words in two pieces, and the clitics. The value is the form, or -1 for one that the lexicon lacks."""
        spans, _ = self._pieces
        known = self.rejoined(self.lexicon.forms)
        kind = self.text.tokens.type
        spelling = self.text.spelling
        is_word = (self.type_form >= 0) | spelling.among(self.text.language.words.closed) | ~spelling.lower
        unknown = spans[(spans.stop - spans.start > 2) & ~is_word[kind[spans.stop - 1]]]
        found = known + self._clitics + Spans(unknown.start, unknown.stop, np.full(len(unknown), -1))
        return found[~self.not_prose.cover(len(kind))[found.start]].without_overlaps()

    @cached_property
    def inside(self) -> Array:
        """(tokens + 1,) which tokens go on with a broken word or a stretch that is not prose."""
        inside = np.zeros(len(self.text.tokens) + 1, bool)
        spans = self.not_prose + self.respelled
        inside[ranges(spans.start + 1, spans.stop - spans.start - 1)] = True
        return inside

    def whole(self, spans: Spans) -> Spans:
        """The spans that cut no broken word, address or the like."""
        return spans[~(self.inside[spans.start] | self.inside[spans.stop])]

    def _hosted(self, phrases: Phrases) -> Spans:
        """The tokens that are one of the phrases with a clitic attached. The value is the phrase's number."""
        keys = self.text.spelling.key
        hosted = np.flatnonzero((self.host_keys != keys) & (not phrases.exact))
        if not len(hosted):
            return Spans(hosted, hosted, hosted)
        hosted = hosted[find(phrases.keys, keys[hosted]) < 0]
        number = np.full(len(keys), -1, np.int32)
        number[hosted] = find(phrases.keys, self.host_keys[hosted])
        token = self.text.tokens.where(number >= 0)
        return Spans(token, token + 1, number[self.text.tokens.type[token]])

    def find(self, phrases: Phrases) -> Spans:
        """Every match of the phrases as whole words. The value is the phrase's number."""
        return self.whole(phrases.match(self.text) + self.rejoined(phrases) + self._hosted(phrases))

    @cached_property
    def form(self) -> Array:
        """The form of each token, or -1. That of a word in pieces is at its first."""
        form = self.text.tokens.each(self.type_form)
        others = self.not_prose + self.respelled
        form[ranges(others.start, others.stop - others.start)] = -1
        form[self.respelled.start] = self.respelled.value
        return form
