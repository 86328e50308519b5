"""The seam for a language: what reading a text needs to know of it, and a dictionary does not say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Protocol

import numpy as np

from ..core.arrays import Array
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
    """What a content word of another language may be. These are the columns of `Analyses.weights`."""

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
    """The word forms that a language's dictionary knows, whatever the wordnet has."""

    forms: Sequence[str] = ()  # folded, and distinct
    weights: Array = field(default_factory=lambda: np.zeros((0, len(WordClass)), np.float32))  # (forms, classes)


@dataclass(frozen=True)
class WordLists:
    """A language's grammatical words and abbreviations, in lower case."""

    closed: frozenset[str] = frozenset()  # never given a sense
    mostly_closed: Mapping[Inflection, Mapping[str, float]] = field(default_factory=dict)  # with that share of uses
    not_context: frozenset[str] = frozenset()  # say nothing of a neighbour's topic
    auxiliaries: Mapping[str, Sequence[Inflection]] = field(default_factory=dict)  # forms, and what they then help
    company_suffixes: frozenset[str] = frozenset()  # a company's name stands before
    personal_titles: frozenset[str] = frozenset()  # a person's name follows
    titles: frozenset[str] = frozenset()  # their full stop ends no sentence
    abbreviations: frozenset[str] = frozenset()  # their full stop ends one only before a sentence opener
    sentence_openers: frozenset[str] = frozenset()
    determiners: frozenset[str] = frozenset()
    objects: frozenset[str] = frozenset()  # pronouns that may be a verb's object
    prepositions: frozenset[str] = frozenset()
    clause_openers: frozenset[str] = frozenset()  # after a verb
    before_infinitives: frozenset[str] = frozenset()
    before_passives: frozenset[str] = frozenset()
    after_passives: frozenset[str] = frozenset()
    helpers: frozenset[str] = frozenset()  # stand between a subject and its verb
    people: frozenset[str] = frozenset()  # pronouns, as subjects
    things: frozenset[str] = frozenset()
    clitics: Mapping[str, str] = field(default_factory=dict)  # and the words that they stand for
    before_clitics: frozenset[str] = frozenset()  # after any other word, one may be something else: "the bank's"
    before_verbs: frozenset[str] = frozenset()
    before_amounts: frozenset[str] = frozenset()  # are adverbs before a number: "about 70"
    quantifier_starts: frozenset[str] = frozenset()  # start an expression that may stand before a noun: "a few"
    expletives: Mapping[str, frozenset[str]] = field(default_factory=dict)  # words with no sense before one of these
    particles: frozenset[str] = frozenset()  # of phrasal verbs
    beside_words: Mapping[str, int] = field(default_factory=dict)  # how many in 1,000 the commonest stand beside
    in_names: frozenset[str] = frozenset()  # join the words of a body's name
    genitives: frozenset[str] = frozenset()
    directions: frozenset[str] = frozenset()  # prepositions that a verb of motion takes in their plain meaning
    prefixes: frozenset[str] = frozenset()  # that are written with a hyphen or without
    spaced_prefixes: frozenset[str] = frozenset()  # or with a space
    contraction_ends: frozenset[str] = frozenset()  # tokens that end a contraction which was split
    contraction_starts: frozenset[str] = frozenset()

    def is_grammatical(self, word: str) -> bool:
        """Whether a lower-case word is always, or often, one with no sense."""
        return word in self.closed or any(word in shares for shares in self.mostly_closed.values())


@dataclass(frozen=True)
class Grammar:
    """What the tagger of parts of speech starts from. A class is named here, or is an `Inflection` by its name."""

    classes: Mapping[str, frozenset[str]] = field(default_factory=dict)  # of grammatical words that behave alike
    unlikely: Mapping[str, str] = field(default_factory=dict)  # classes, and those that seldom follow them
    finite: frozenset[str] = frozenset()  # the classes that can be a sentence's verb


@dataclass(frozen=True)
class TagSet:
    """The states of a tagger that starts from a language's `Analyses`, and how they follow each other."""

    states: Sequence[str]  # the sentence's edge, each `WordClass`, and then the classes of grammatical words
    lift: Array  # (states, states, states) P(the last | the two before) / P(the last)
    shares: Mapping[str, Mapping[str, float]]  # of a listed word's uses, by state. The rest are a content word's


class Language(Protocol):
    @property
    def code(self) -> str:
        """That of ISO 639."""

    @property
    def name(self) -> str:
        """Runs store the language under it."""

    @property
    def words(self) -> WordLists: ...

    @property
    def grammar(self) -> Grammar: ...

    @property
    def knows_layout(self) -> bool:
        """Whether sentences are cut with an eye to lists, citation marks and broken words."""

    @property
    def orthography(self) -> Orthography: ...

    @property
    def spaces_words(self) -> bool: ...

    @property
    def capitalises_nouns(self) -> bool: ...

    def word_edges(self, data: Array) -> Array:
        """The offsets in UTF-8 bytes where words meet with no space between them."""

    def lemmas(self) -> Mapping[str, str]:
        """The lemmas of inflected forms, for words that the wordnet lacks."""

    def analyses(self) -> Analyses:
        """What each form in the language's dictionary may be. Empty if neither `tag_set` nor `hosts` needs it."""

    def tag_set(self) -> TagSet | None:
        """None if parts of speech are learned from the wordnet and the corpus alone."""

    @property
    def clitics(self) -> Mapping[str, str]:
        """Patterns for a word with something attached, such as a pronoun, and the replacements that give its host."""

    def likely_pos(self, lemma: str) -> set[int]:
        """The parts of speech that a lemma may have, going by the language alone."""

    def forms(self, lemma: str, pos: int, irregular: Irregular) -> dict[str, Inflection]:
        """Every form of a lemma, itself too."""

    def also_past(self, verb: str) -> bool:
        """Whether a verb's base form is its past or its participle too."""

    def is_unit(self, lemma: str, pos: int, count: int) -> bool:
        """Whether the lemma's words, side by side in a text, are most likely this lemma, of so many counted uses."""

    def spellings(self, forms: Sequence[str]) -> list[str]:
        """The exact spellings to look for, given a person's for one word. Empty if its inflections will do."""


class Spaced:
    """The part of a `Language` whose words are all found by their spaces, and whose lemmas are the wordnet's."""

    spaces_words = True
    capitalises_nouns = False

    def word_edges(self, data: Array) -> Array:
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
