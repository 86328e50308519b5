"""The `Language` protocol: what tokenising and tagging need to know of a language beyond its wordnet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Protocol

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.parts_of_speech import NOUN
from .spelling import Orthography

Irregular = Mapping[tuple[str, int], Sequence[str]]  # a dictionary's irregular forms, by lemma and part of speech


class Inflection(IntEnum):
    """A part of speech with its inflection."""

    NOUN = 0
    PLURAL = 1
    VERB = 2
    VERB_S = 3
    VERB_ED = 4
    VERB_ING = 5
    ADJECTIVE = 6
    COMPARED = 7
    ADVERB = 8
    PREPOSITION = 9
    MODAL = 10
    DETERMINER = 11


class WordClass(IntEnum):
    """The open word classes, for languages other than English. They index the columns of `Analyses.weights`."""

    NOUN = 0
    ADJECTIVE = 1
    ADVERB = 2
    FINITE = 3
    INFINITIVE = 4
    PARTICIPLE = 5
    GERUND = 6
    NAME = 7


@dataclass(frozen=True)
class Analyses:
    """The word forms in a language's morphological dictionary, with their word classes. Independent of any wordnet."""

    forms: Sequence[str] = ()  # folded and deduplicated
    weights: Floats = field(default_factory=lambda: np.zeros((0, len(WordClass)), np.float32))  # (forms, classes)


@dataclass(frozen=True)
class WordLists:
    """A language's function words and abbreviations, in lower case."""

    closed: frozenset[str] = frozenset()  # never given a sense
    mostly_closed: Mapping[Inflection, Mapping[str, float]] = field(  # -> function-word share
        default_factory=dict
    )  # word -> closed share of uses
    not_context: frozenset[str] = frozenset()  # stop words, left out of context features
    auxiliaries: Mapping[str, Sequence[Inflection]] = field(default_factory=dict)  # forms -> main verb's tags
    company_suffixes: frozenset[str] = frozenset()  # follow a company's name
    personal_titles: frozenset[str] = frozenset()  # precede a person's name
    titles: frozenset[str] = frozenset()  # their full stop ends no sentence
    abbreviations: frozenset[str] = frozenset()  # their full stop ends one only before a sentence opener
    sentence_openers: frozenset[str] = frozenset()
    determiners: frozenset[str] = frozenset()
    objects: frozenset[str] = frozenset()  # pronouns that may be a verb's object
    prepositions: frozenset[str] = frozenset()
    clause_openers: frozenset[str] = frozenset()  # open a complement clause after a verb
    before_infinitives: frozenset[str] = frozenset()
    before_passives: frozenset[str] = frozenset()
    after_passives: frozenset[str] = frozenset()
    helpers: frozenset[str] = frozenset()  # auxiliaries and modals, between a subject and its verb
    people: frozenset[str] = frozenset()  # subject pronouns for people
    things: frozenset[str] = frozenset()  # subject pronouns for things
    clitics: Mapping[str, str] = field(default_factory=dict)  # clitic -> the word that it stands for
    before_clitics: frozenset[str] = frozenset()  # clitics expand only after these: "it's", not "the bank's"
    before_verbs: frozenset[str] = frozenset()
    before_amounts: frozenset[str] = frozenset()  # are adverbs before a number: "about 70"
    quantifier_starts: frozenset[str] = frozenset()  # start an expression that may stand before a noun: "a few"
    expletives: Mapping[str, frozenset[str]] = field(default_factory=dict)  # has no sense before these: "there is"
    particles: frozenset[str] = frozenset()  # of phrasal verbs
    beside_words: Mapping[str, int] = field(default_factory=dict)  # how often each adjoins a word, per 1,000 uses
    in_names: frozenset[str] = frozenset()  # link the words of an organisation's name
    genitives: frozenset[str] = frozenset()
    directions: frozenset[str] = frozenset()  # prepositions that are literal after a verb of motion
    prefixes: frozenset[str] = frozenset()  # written with or without a hyphen
    spaced_prefixes: frozenset[str] = frozenset()  # prefixes that may also be followed by a space
    contraction_ends: frozenset[str] = frozenset()  # last tokens of split contractions
    contraction_starts: frozenset[str] = frozenset()  # their first tokens

    def is_grammatical(self, word: str) -> bool:
        """Return whether a lower-case word is always or often a function word, with no sense."""
        return word in self.closed or any(word in shares for shares in self.mostly_closed.values())


@dataclass(frozen=True)
class Grammar:
    """The prior knowledge from which the unsupervised part-of-speech tagger starts.

    A state is named by a key of `classes`, or by the name of an `Inflection`.
    """

    classes: Mapping[str, frozenset[str]] = field(default_factory=dict)  # function words that behave alike
    unlikely: Mapping[str, str] = field(default_factory=dict)  # states -> the states that seldom follow them
    finite: frozenset[str] = frozenset()  # the states that can be a sentence's finite verb


@dataclass(frozen=True)
class TagSet:
    """The states and fixed transitions of a language's hidden Markov part-of-speech tagger."""

    states: Sequence[str]  # the sentence boundary, each `WordClass`, and then the classes of function words
    lift: Floats  # (states, states, states) P(state | previous two) / P(state)
    shares: Mapping[str, Mapping[str, float]]  # P(state | function word). Any remainder is use as a content word


class Language(Protocol):
    """What tokenising, sentence splitting, lemmatising and tagging need to know of one language."""

    @property
    def code(self) -> str:
        """The language's ISO 639 code."""

    @property
    def name(self) -> str:
        """The identifier under which runs store the language, such as "en" or "es.2"."""

    @property
    def words(self) -> WordLists: ...

    @property
    def grammar(self) -> Grammar: ...

    @property
    def knows_layout(self) -> bool:
        """Whether sentence splitting handles lists, citation marks and words hyphenated at a line break."""

    @property
    def orthography(self) -> Orthography: ...

    @property
    def spaces_words(self) -> bool:
        """Whether the language writes spaces between words."""

    @property
    def capitalises_nouns(self) -> bool: ...

    def word_edges(self, data: Ints) -> Ints:
        """Return the offsets in UTF-8 bytes of the word boundaries that no space marks."""

    def lemmas(self) -> Mapping[str, str]:
        """Map inflected forms to their lemmas, for lemmatising words that the wordnet lacks."""

    def analyses(self) -> Analyses:
        """Return the possible word classes of each dictionary form. Empty unless a tag set or clitics need them."""

    def tag_set(self) -> TagSet | None:
        """Return the fixed tagger model, or None if parts of speech are learned from the wordnet and corpus alone."""

    @property
    def clitics(self) -> Mapping[str, str]:
        """Regexes for a word with an attached clitic, each mapped to the replacement that gives the host word."""

    def likely_pos(self, lemma: str) -> set[int]:
        """Guess a lemma's parts of speech without consulting a wordnet."""

    def forms(self, lemma: str, pos: int, irregular: Irregular) -> dict[str, Inflection]:
        """Map every form of a lemma, including the lemma itself, to its inflection."""

    def also_past(self, verb: str) -> bool:
        """Return whether a verb's base form is also its past tense or participle, as for "put"."""

    def is_unit(self, lemma: str, pos: int, count: int) -> bool:
        """Return whether a lemma is worth matching in text: whether a match is usually a real use of the lemma.

        `count` is the lemma's frequency in the wordnet, in the part of speech `pos`.
        """

    def spellings(self, forms: Sequence[str]) -> list[str]:
        """Return the exact spellings to match for a user's `forms` of one word, or [] to match every inflection."""


class SpacedLanguage:
    """Defaults for a `Language` that separates words by spaces and has no morphological dictionary."""

    spaces_words = True
    capitalises_nouns = False

    def word_edges(self, data: Ints) -> Ints:
        return np.zeros(0, np.int64)

    def lemmas(self) -> Mapping[str, str]:
        return {}

    def analyses(self) -> Analyses:
        return Analyses()

    def tag_set(self) -> TagSet | None:
        return None

    @property
    def clitics(self) -> Mapping[str, str]:
        return {}

    def likely_pos(self, lemma: str) -> set[int]:
        return {NOUN}
