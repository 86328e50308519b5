"""The forms of a word in each part of speech, from a dictionary's list and a profile's regular endings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from ...core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..language import Analyses, Inflection, WordClass
from .profiles import Profile
from .word_forms import Dictionary

_LONGEST_ENDING = 8  # letters, with those that its pattern looks back at
_FEWEST_FORMS_OF_VERB = 4
_MOST_FORMS_OF_NOMINAL = 25  # with its diminutives

# How often a form is used in each class, where a noun has 1. Chosen with the transitions of `tag_sets.py`.
_VERB_USES = {WordClass.FINITE: 0.3, WordClass.INFINITIVE: 1.0, WordClass.PARTICIPLE: 1.0, WordClass.GERUND: 0.3}
_RARE_FINITE = 0.1  # a factor for the first and second persons
_OF_ADJECTIVE = {WordClass.NOUN: 0.3, WordClass.ADJECTIVE: 1.0}
_OF_NOUN = {WordClass.NOUN: 1.0, WordClass.ADJECTIVE: 0.05}
_OF_ADVERB = {WordClass.ADVERB: 1.0}
_OF_UNINFLECTED = {WordClass.NOUN: 0.3, WordClass.ADJECTIVE: 0.1, WordClass.ADVERB: 0.1}
_OF_UNLISTED_NOMINAL = 0.02  # a verb's form may be a noun or an adjective that it has pushed out of the dictionary
_INFINITIVE_AS_NOUN = 0.005

_INFLECTIONS = {
    WordClass.FINITE: Inflection.VERB_S,
    WordClass.INFINITIVE: Inflection.VERB,
    WordClass.PARTICIPLE: Inflection.VERB_ED,
    WordClass.GERUND: Inflection.VERB_ING,
}


@cache
def _pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _matches(pattern: str, word: str) -> bool:
    return _pattern(pattern).fullmatch(word) is not None


def regular(word: str, endings: Mapping[str, str]) -> Iterator[str]:
    """The forms that a profile's table of endings makes of a word."""
    stem = word[:-_LONGEST_ENDING]
    tail = word[-_LONGEST_ENDING:]
    for ending, replacements in endings.items() if len(word) > 2 else ():
        for new_tail in _replaced(tail, ending, replacements):
            yield stem + new_tail


@lru_cache(1 << 17)
def _replaced(tail: str, ending: str, replacements: str) -> list[str]:
    pattern = _pattern(f"(?:{ending})$")
    return [pattern.sub(new, tail, count=1) for new in replacements.split()] if pattern.search(tail) else []


@dataclass(frozen=True)
class Paradigms:
    """All its words are folded."""

    dictionary: Dictionary
    profile: Profile

    def is_verb(self, lemma: str) -> bool:
        forms = self.dictionary.small.get(lemma, ())
        if len(forms) < _FEWEST_FORMS_OF_VERB or not _matches(self.profile.infinitive, lemma):
            return False
        return len(forms) > _MOST_FORMS_OF_NOMINAL or any(_matches(self.profile.verb_sign, form) for form in forms)

    def _verb_class(self, form: str) -> WordClass:
        if _matches(self.profile.gerund, form):
            return WordClass.GERUND
        if _matches(self.profile.participle, form):
            return WordClass.PARTICIPLE
        return WordClass.INFINITIVE if _matches(self.profile.infinitive, form) else WordClass.FINITE

    def _verb_forms(self, lemma: str) -> list[str]:
        listed = self.dictionary.forms(lemma, capitalised=False)
        implied = [other for form in listed for other in regular(form, self.profile.verb_forms)]
        for ending, with_pronoun in self.profile.reflexives.items():
            implied += self.dictionary.small.get(lemma.removesuffix(ending) + with_pronoun, ())
        return list(dict.fromkeys([lemma, *listed, *implied, *regular(lemma, self.profile.verbs)]))

    def _nominal_forms(self, lemma: str, pos: int) -> list[str]:
        if pos == NOUN and self.profile.capitalises_nouns:
            listed = self.dictionary.forms(lemma, capitalised=True)
            listed += [other for form in (lemma, *listed) for other in regular(form, self.profile.noun_forms)]
        elif self.is_verb(lemma):  # "pouvoir": the listed forms are the verb's
            listed = []
        else:
            listed = self.dictionary.forms(lemma, capitalised=False) or self.dictionary.forms(lemma, capitalised=True)
        return [*listed, *regular(lemma, self.profile.plurals if pos == NOUN else self.profile.adjectives)]

    def inflections(self, lemma: str, pos: int) -> dict[str, Inflection]:
        """The forms of a lemma of one word."""
        if pos == VERB:
            return {form: _INFLECTIONS[self._verb_class(form)] for form in self._verb_forms(lemma)}
        if pos == ADVERB:
            return {}
        tag = Inflection.PLURAL if pos == NOUN else Inflection.ADJECTIVE
        return dict.fromkeys(self._nominal_forms(lemma, pos), tag)

    def _nominal_uses(self, lemma: str) -> Mapping[WordClass, float]:
        """The classes of a lemma in small letters that is no verb, going by its ending and its forms."""
        profile = self.profile
        forms = set(self.dictionary.small.get(lemma, ())) - {lemma}
        if profile.capitalises_nouns:
            return {WordClass.ADJECTIVE: 1.0, WordClass.ADVERB: 0.3} if forms else _OF_ADVERB
        if not forms and _matches(profile.adverb, lemma):
            return _OF_ADVERB
        agreeing = set(regular(lemma, profile.adjectives)) - set(regular(lemma, profile.plurals))
        if forms & agreeing or _matches(profile.adjective, lemma):
            return _OF_ADJECTIVE
        return _OF_NOUN if forms else _OF_UNINFLECTED

    def likely_pos(self, lemma: str) -> set[int]:
        """The parts of speech of a lemma that a user lists without one."""
        if self.is_verb(lemma):
            is_noun_too = lemma in self.dictionary.capitalised or not self.profile.capitalises_nouns
            return {VERB, NOUN} if is_noun_too else {VERB}
        if lemma not in self.dictionary.small or not self.profile.infinitive:
            return {NOUN}
        uses = self._nominal_uses(lemma)
        likeliest = max(uses, key=uses.__getitem__)
        return {NOUN, {WordClass.ADJECTIVE: ADJECTIVE, WordClass.ADVERB: ADVERB}.get(likeliest, NOUN)}

    def _verb_uses(self, form: str) -> dict[WordClass, float]:
        word_class = self._verb_class(form)
        uses = {word_class: _VERB_USES[word_class]}
        if word_class == WordClass.FINITE or _matches(self.profile.also_finite, form):
            is_rare = _matches(self.profile.rare_finite, form)
            uses[WordClass.FINITE] = _VERB_USES[WordClass.FINITE] * (_RARE_FINITE if is_rare else 1)
        if word_class == WordClass.INFINITIVE:
            uses[WordClass.NOUN] = _INFINITIVE_AS_NOUN
        else:
            uses[WordClass.NOUN] = uses[WordClass.ADJECTIVE] = _OF_UNLISTED_NOMINAL
        return uses

    def _uses(self) -> Iterator[tuple[str, Mapping[WordClass, float]]]:
        """Each form of each lemma, with its uses by class."""
        profile = self.profile
        for lemma, listed in self.dictionary.small.items():
            if self.is_verb(lemma):
                yield from ((form, self._verb_uses(form)) for form in self._verb_forms(lemma))
                continue
            uses = self._nominal_uses(lemma)
            endings = profile.adjectives if uses is _OF_ADJECTIVE else profile.plurals if uses is _OF_NOUN else {}
            yield from ((form, uses) for form in (lemma, *listed, *regular(lemma, endings)))
        uses = {WordClass.NOUN: 1.0} if profile.capitalises_nouns else {WordClass.NAME: 0.3}
        for lemma, listed in self.dictionary.capitalised.items():
            forms = self._nominal_forms(lemma, NOUN) if profile.capitalises_nouns else listed
            yield from ((form, uses) for form in (lemma, *forms))

    def analyses(self) -> Analyses:
        """Every form of every lemma. Of two lemmas that give a form the same class, the likelier counts."""
        numbers: dict[str, int] = defaultdict(lambda: len(numbers))
        rows: list[int] = []
        columns: list[int] = []
        values: list[float] = []
        for form, uses in self._uses():
            rows += [numbers[form]] * len(uses)
            columns += uses.keys()
            values += uses.values()
        weights = np.zeros((len(numbers), len(WordClass)), np.float32)
        np.maximum.at(weights, (np.array(rows), np.array(columns)), np.array(values, np.float32))
        return Analyses(list(numbers), weights)
