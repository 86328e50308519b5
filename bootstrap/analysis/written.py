"""What spelling alone says of each token: its lexicon form, whether its case is informative, and split words."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints, Mask, find, ranges, run_offsets
from ..core.hashing import hash_strings
from ..core.parts_of_speech import NOUN
from ..knowledge.kinds import SenseKind
from ..text.not_prose import not_prose
from ..text.phrases import Phrases
from ..text.prepared import Prepared
from ..text.spelling import Shape
from ..text.tokens import HYPHENS, Spans
from .lexicon import CLOSED_READING, Lexicon

_SHORTEST_SHOUT = 5  # letters; a shorter word in capitals is usually an acronym
_SHOUTED_WORDS = 3  # consecutive words in capitals; one fewer suffices in a sentence with a long one
_SHORTEST_HEADLINE = 3  # capitalised words


class Case(IntEnum):
    """A token's case, or `UNKNOWN` if it is uninformative: at a sentence's start, in a headline or in uncased text."""

    UNKNOWN = 0
    SMALL = 1
    CAPITAL = 2


def _headlines(text: Prepared, capital: Ints, ordinary: Mask) -> Mask:
    """Return a mask of the sentences in title case: every content word capitalised, and at least half of them ordinary.

    `capital` lists the capitalised tokens, and `ordinary` is a mask of the types that are usually in lower case.
    """
    spelling = text.spelling
    count = len(text.sentence_offsets) - 1
    if len(capital) < _SHORTEST_HEADLINE:
        return np.zeros(count, bool)
    small = spelling.lower & (spelling.length > 1) & ~spelling.among(text.language.words.not_context)
    has_small = np.logical_or.reduceat(text.tokens.per_token(small), text.sentence_offsets[:-1])
    sentence = text.sentence[capital]
    capitals = np.bincount(sentence, minlength=count)
    ordinary_capitals = np.bincount(sentence, ordinary[text.tokens.type[capital]], count)
    return ~has_small & (capitals >= _SHORTEST_HEADLINE) & (2 * ordinary_capitals >= capitals)


def _is_initial(text: Prepared, capital: Ints, non_prose: Spans) -> Mask:
    """Return whether each given token starts a sentence or quotation, or follows a colon, dash or list marker."""
    spelling = text.spelling
    tokens = text.tokens
    initial = np.concatenate([text.initial, [False]])
    initial[non_prose.stop[initial[non_prose.start]]] = True
    before = tokens.type.take(capital - 1)
    further = tokens.type.take(capital - 2, mode="clip")
    quoted = spelling.among("\"'“‘")[before] & spelling.among(",:")[further]
    set_off = spelling.among("-—|*#>")[before] & ~tokens.attached(capital)
    return initial[capital] | spelling.among(":")[before] | quoted | set_off


def _shouted(text: Prepared, token: Ints) -> Ints:
    """Return the subset of `token`, which lists every all-capitals token, that is shouting rather than acronyms."""
    if not len(token):
        return token
    is_long = text.spelling.length[text.tokens.type[token]] >= _SHORTEST_SHOUT
    edges = run_offsets(token - np.arange(len(token)), text.sentence[token])
    lengths = np.diff(edges)
    beside_long = np.isin(text.sentence[token], text.sentence[token[is_long]])
    return token[is_long | (np.repeat(lengths, lengths) + beside_long >= _SHOUTED_WORDS)]


def _cases(text: Prepared, capital: Ints, shape: Ints, is_headline: Mask, non_prose: Spans) -> Ints:
    """Return the `Case` of each token. `capital` lists the capitalised tokens, and `shape` has each type's `Shape`."""
    case = (text.cased * np.int8(Case.SMALL)).repeat(text.document_offsets[1:] - text.document_offsets[:-1])
    if not len(capital):
        return case
    in_capitals = shape[text.tokens.type[capital]] == Shape.CAPITALS
    is_forced = _is_initial(text, capital, non_prose) | is_headline[text.sentence[capital]]
    case[capital] = np.where(is_forced & ~in_capitals, Case.UNKNOWN, Case.CAPITAL)
    case[_shouted(text, capital[in_capitals])] = Case.UNKNOWN
    return case


@dataclass(frozen=True)
class WrittenText:
    """A tokenised text matched against a lexicon by spelling alone, before any tagging. Computed on first use."""

    text: Prepared
    lexicon: Lexicon
    focus: Mask | None = None  # (tokens,) whole sentences; only these get parts of speech and multiword expressions

    @cached_property
    def host_keys(self) -> Ints:
        """(types,) the hash of each token type with any clitics removed."""
        return self.lexicon.host_keys(self.text)

    @cached_property
    def type_form(self) -> Ints:
        """(types,) each token type's row in the lexicon, or -1."""
        return self.lexicon.forms_of(self.text, self.host_keys)

    @property
    def shape(self) -> Ints:
        """(types,) the capitalisation `Shape` of each token type."""
        return self.text.spelling.shape

    @cached_property
    def is_first_name(self) -> Mask:
        """(types,) mask of the capitalised token types that are first names."""
        return self.text.spelling.upper & (find(self.lexicon.entries.first_names, self.text.spelling.key) >= 0)

    @cached_property
    def is_ordinary(self) -> Mask:
        """(types,) mask of the token types whose word is usually written in lower case."""
        spelling = self.text.spelling
        lexicon = self.lexicon
        ordinary = spelling.among(self.text.language.words.not_context)
        known = ((self.type_form >= 0) & ~self.is_first_name).nonzero()[0]
        small = lexicon.entries.written[lexicon.entry[self.type_form[known]], Shape.SMALL]
        small[:, CLOSED_READING] = 0
        ordinary[known] |= np.vecdot(small, lexicon.prior[self.type_form[known]]) > 0.5
        return ordinary

    @cached_property
    def _is_common_noun(self) -> Mask:
        """(types,) mask of the capitalised token types that can be a common noun."""
        noun = np.where(self.type_form >= 0, self.lexicon.entry[self.type_form, NOUN], -1)
        is_name = np.isin(self.lexicon.entries.kind[noun], [SenseKind.NAME, SenseKind.PERSON]) | self.is_first_name
        return (noun >= 0) & ~is_name & (self.shape == Shape.CAPITALISED)

    @cached_property
    def capitals(self) -> Ints:
        """The indices of the tokens that start with a capital."""
        return self.text.tokens.where(self.text.spelling.upper)

    @cached_property
    def is_headline(self) -> Mask:
        """(sentences,) mask of the sentences that are written in title case."""
        return _headlines(self.text, self.capitals, self.is_ordinary)

    @cached_property
    def case(self) -> Ints:
        """(tokens,) the `Case` of each token."""
        case = _cases(self.text, self.capitals, self.shape, self.is_headline, self.not_prose)
        if self.text.language.capitalises_nouns:  # a common noun's capital then counts as lower case
            case[(case == Case.CAPITAL) & self.text.tokens.per_token(self._is_common_noun)] = Case.SMALL
        return case

    @cached_property
    def not_prose(self) -> Spans:
        """The spans that are not prose, such as URLs and markup. A span's value is its `SpanRole`."""
        return not_prose(self.text)

    @cached_property
    def _pieces(self) -> tuple[Spans, list[str]]:
        """The spans and joined text of words that may be split at a line's end or after a prefix ("co-operate")."""
        text = self.text
        tokens = self.text.tokens
        spelling = self.text.spelling
        words = text.language.words
        hyphen = tokens.where(spelling.among(HYPHENS))
        prefix = tokens.where(spelling.among(words.prefixes) | spelling.among(words.spaced_prefixes))
        if not (len(hyphen) or len(prefix)):
            return Spans.none(), []
        hyphen = hyphen[text.joins[hyphen] & spelling.letter[tokens.type[hyphen - 1]]]
        prefix = prefix[prefix + 1 < len(tokens)]
        prefix = prefix[text.hyphenated(prefix + 1) | spelling.among(words.spaced_prefixes)[tokens.type[prefix]]]
        prefix = prefix[text.sentence[prefix] == text.sentence[prefix + 1]]
        start = np.append(hyphen - 1, prefix)
        last = np.append(hyphen + 1, prefix + 1)
        if not len(start):
            return Spans.none(), []
        pieces = (tokens.spellings.take(tokens.type[piece]) for piece in (start, last))
        joined = pc.binary_join_element_wise(*pieces, pa.scalar("", pa.string())).to_pylist()
        return Spans(start, last + 1, np.arange(len(start))), joined

    def rejoined(self, phrases: Phrases) -> Spans:
        """Find words split in two ("co-operate") that match `phrases` once joined. Each value is a phrase index."""
        spans, joined = self._pieces
        if not joined:
            return spans
        phrase = phrases.numbers(joined)
        return Spans(spans.start, spans.stop, phrase)[phrase >= 0]

    @cached_property
    def _clitics(self) -> Spans:
        """Tokens that abbreviate a word, such as "'re" in "we're", and "%". A span's value is the full word's form."""
        tokens = self.text.tokens
        spelling = self.text.spelling
        words = self.text.language.words
        if not spelling.among(words.clitics).any():
            return Spans.none()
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
        """The spans of split words ("co-operate") and clitics ("'re"). Each value is a word's lexicon row, or -1."""
        spans, _ = self._pieces
        if not (len(spans) or len(self._clitics)):
            return Spans.none()
        known = self.rejoined(self.lexicon.forms)
        types = self.text.tokens.type
        spelling = self.text.spelling
        is_word = (self.type_form >= 0) | spelling.among(self.text.language.words.closed) | ~spelling.lower
        unknown = spans[(spans.stop - spans.start > 2) & ~is_word[types[spans.stop - 1]]]
        candidates = known + self._clitics + Spans(unknown.start, unknown.stop, np.full(len(unknown), -1))
        return candidates[~self.not_prose.cover(len(types))[candidates.start]].without_overlaps()

    @cached_property
    def inside(self) -> Mask:
        """(tokens + 1,) mask of the tokens that continue a split word or a non-prose span, after its first token."""
        inside = np.zeros(len(self.text.tokens) + 1, bool)
        spans = self.not_prose + self.respelled
        inside[ranges(spans.start + 1, spans.stop - spans.start - 1)] = True
        return inside

    def whole(self, spans: Spans) -> Spans:
        """Keep only the spans that neither start nor end inside a split word or a non-prose span."""
        if not (len(self.not_prose) or len(self.respelled)):
            return spans
        return spans[~(self.inside[spans.start] | self.inside[spans.stop])]

    def _hosted(self, phrases: Phrases) -> Spans:
        """Find the tokens that are a phrase with a clitic attached. A span's value is its phrase's index."""
        if phrases.exact or not self.text.language.clitics:
            return Spans.none()
        keys = self.text.spelling.key
        hosted = (self.host_keys != keys).nonzero()[0]
        hosted = hosted[find(phrases.keys, keys[hosted]) < 0]
        phrase = np.full(len(keys), -1, np.int32)
        phrase[hosted] = find(phrases.keys, self.host_keys[hosted])
        token = self.text.tokens.where(phrase >= 0)
        return Spans(token, token + 1, phrase[self.text.tokens.type[token]])

    def find(self, phrases: Phrases) -> Spans:
        """Find whole-word matches of the phrases, even split or with clitics. A span's value is its phrase's index."""
        return self.whole(phrases.match(self.text) + self.rejoined(phrases) + self._hosted(phrases))

    def possible_starts(self, phrases: Phrases) -> Ints:
        """Return, unsorted, tokens that include the first of every match that `find` would give, and cost far less."""
        starts = self.text.tokens.where(phrases.may_start(self.text))
        return np.concatenate([starts, self.rejoined(phrases).start, self._hosted(phrases).start])

    @cached_property
    def form(self) -> Ints:
        """(tokens,) each token's row in the lexicon, or -1. A split word has its row at its first token."""
        form = self.text.tokens.per_token(self.type_form)
        form[(self.not_prose + self.respelled).tokens()] = -1
        form[self.respelled.start] = self.respelled.value
        return form
