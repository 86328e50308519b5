"""Generate a word's forms in each part of speech, from a dictionary of forms and a profile's regular endings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from ...core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..language import Analyses, Inflection, WordClass
from .profiles import Profile
from .word_forms import FormDictionary

_LONGEST_ENDING = 8  # letters, including any lookbehind in the ending's regex
_MIN_VERB_FORMS = 4
_MAX_NOMINAL_FORMS = 25  # including diminutives

# The relative frequency of a form in each word class, where a noun has 1. Tuned with the transitions of `tag_sets.py`.
_VERB_WEIGHTS = {WordClass.FINITE: 0.3, WordClass.INFINITIVE: 1.0, WordClass.PARTICIPLE: 1.0, WordClass.GERUND: 0.3}
_RARE_FINITE = 0.1  # a factor for the first and second persons
_ADJECTIVE_WEIGHTS = {WordClass.NOUN: 0.3, WordClass.ADJECTIVE: 1.0}
_NOUN_WEIGHTS = {WordClass.NOUN: 1.0, WordClass.ADJECTIVE: 0.05}
_ADVERB_WEIGHTS = {WordClass.ADVERB: 1.0}
_UNINFLECTED_WEIGHTS = {WordClass.NOUN: 0.3, WordClass.ADJECTIVE: 0.1, WordClass.ADVERB: 0.1}
_UNLISTED_NOMINAL_WEIGHT = 0.02  # a verb form may also be a noun or adjective, since simplemma lists only one lemma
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


def regular_forms(word: str, endings: Mapping[str, str]) -> Iterator[str]:
    """Yield the forms that a table of ending substitutions makes of a word. Words under three letters yield none."""
    if len(word) <= 2:
        return
    stem = word[:-_LONGEST_ENDING]
    tail = word[-_LONGEST_ENDING:]
    for ending, replacements in endings.items():
        for new_tail in _replaced(tail, ending, replacements):
            yield stem + new_tail


@lru_cache(1 << 17)
def _replaced(tail: str, ending: str, replacements: str) -> list[str]:
    pattern = _pattern(f"(?:{ending})$")
    return [pattern.sub(new, tail, count=1) for new in replacements.split()] if pattern.search(tail) else []


@dataclass(frozen=True)
class Paradigms:
    """A language's inflectional paradigms, from its dictionary and its profile. All words in and out are folded."""

    dictionary: FormDictionary
    profile: Profile

    def is_verb(self, lemma: str) -> bool:
        """Return whether a lemma looks like an infinitive, and the dictionary lists verb-like forms for it."""
        forms = self.dictionary.small.get(lemma, ())
        if len(forms) < _MIN_VERB_FORMS or not _matches(self.profile.infinitive, lemma):
            return False
        return len(forms) > _MAX_NOMINAL_FORMS or any(_matches(self.profile.verb_sign, form) for form in forms)

    def _verb_class(self, form: str) -> WordClass:
        if _matches(self.profile.gerund, form):
            return WordClass.GERUND
        if _matches(self.profile.participle, form):
            return WordClass.PARTICIPLE
        return WordClass.INFINITIVE if _matches(self.profile.infinitive, form) else WordClass.FINITE

    def _verb_forms(self, lemma: str) -> list[str]:
        listed = self.dictionary.forms(lemma, capitalised=False)
        implied = [other for form in listed for other in regular_forms(form, self.profile.verb_forms)]
        for ending, with_pronoun in self.profile.reflexives.items():
            implied += self.dictionary.small.get(lemma.removesuffix(ending) + with_pronoun, ())
        return list(dict.fromkeys([lemma, *listed, *implied, *regular_forms(lemma, self.profile.verbs)]))

    def _nominal_forms(self, lemma: str, pos: int) -> list[str]:
        if pos == NOUN and self.profile.capitalises_nouns:
            listed = self.dictionary.forms(lemma, capitalised=True)
            listed += [other for form in (lemma, *listed) for other in regular_forms(form, self.profile.noun_forms)]
        elif self.is_verb(lemma):  # "pouvoir": the listed forms are the verb's
            listed = []
        else:
            listed = self.dictionary.forms(lemma, capitalised=False) or self.dictionary.forms(lemma, capitalised=True)
        return [*listed, *regular_forms(lemma, self.profile.plurals if pos == NOUN else self.profile.adjectives)]

    def inflections(self, lemma: str, pos: int) -> dict[str, Inflection]:
        """Map each form of a single-word lemma to its inflection."""
        if pos == VERB:
            return {form: _INFLECTIONS[self._verb_class(form)] for form in self._verb_forms(lemma)}
        if pos == ADVERB:
            return {}
        tag = Inflection.PLURAL if pos == NOUN else Inflection.ADJECTIVE
        return dict.fromkeys(self._nominal_forms(lemma, pos), tag)

    def _nominal_weights(self, lemma: str) -> Mapping[WordClass, float]:
        """Return the word class weights of a lower-case lemma that is not a verb, judging by its ending and forms."""
        profile = self.profile
        forms = set(self.dictionary.small.get(lemma, ())) - {lemma}
        if profile.capitalises_nouns:
            return {WordClass.ADJECTIVE: 1.0, WordClass.ADVERB: 0.3} if forms else _ADVERB_WEIGHTS
        if not forms and _matches(profile.adverb, lemma):
            return _ADVERB_WEIGHTS
        agreeing = set(regular_forms(lemma, profile.adjectives)) - set(regular_forms(lemma, profile.plurals))
        if forms & agreeing or _matches(profile.adjective, lemma):
            return _ADJECTIVE_WEIGHTS
        return _NOUN_WEIGHTS if forms else _UNINFLECTED_WEIGHTS

    def likely_pos(self, lemma: str) -> set[int]:
        """Guess the parts of speech of a lemma that a user lists without one."""
        if self.is_verb(lemma):
            is_noun_too = lemma in self.dictionary.capitalised or not self.profile.capitalises_nouns
            return {VERB, NOUN} if is_noun_too else {VERB}
        if lemma not in self.dictionary.small or not self.profile.infinitive:
            return {NOUN}
        weights = self._nominal_weights(lemma)
        likeliest = max(weights, key=weights.__getitem__)
        return {NOUN, {WordClass.ADJECTIVE: ADJECTIVE, WordClass.ADVERB: ADVERB}.get(likeliest, NOUN)}

    def _verb_weights(self, form: str) -> dict[WordClass, float]:
        word_class = self._verb_class(form)
        weights = {word_class: _VERB_WEIGHTS[word_class]}
        if word_class == WordClass.FINITE or _matches(self.profile.also_finite, form):
            is_rare = _matches(self.profile.rare_finite, form)
            weights[WordClass.FINITE] = _VERB_WEIGHTS[WordClass.FINITE] * (_RARE_FINITE if is_rare else 1)
        if word_class == WordClass.INFINITIVE:
            weights[WordClass.NOUN] = _INFINITIVE_AS_NOUN
        else:
            weights[WordClass.NOUN] = weights[WordClass.ADJECTIVE] = _UNLISTED_NOMINAL_WEIGHT
        return weights

    def _form_weights(self) -> Iterator[tuple[str, Mapping[WordClass, float]]]:
        """Yield each inflected form of each lemma, with heuristic weights for the parts of speech that it may have."""
        profile = self.profile
        for lemma, listed in self.dictionary.small.items():
            if self.is_verb(lemma):
                yield from ((form, self._verb_weights(form)) for form in self._verb_forms(lemma))
                continue
            weights = self._nominal_weights(lemma)
            endings: Mapping[str, str] = {}
            if weights is _ADJECTIVE_WEIGHTS:
                endings = profile.adjectives
            elif weights is _NOUN_WEIGHTS:
                endings = profile.plurals
            yield from ((form, weights) for form in (lemma, *listed, *regular_forms(lemma, endings)))
        weights = {WordClass.NOUN: 1.0} if profile.capitalises_nouns else {WordClass.NAME: 0.3}
        for lemma, listed in self.dictionary.capitalised.items():
            forms = self._nominal_forms(lemma, NOUN) if profile.capitalises_nouns else listed
            yield from ((form, weights) for form in (lemma, *forms))

    def analyses(self) -> Analyses:
        """Tabulate the word class weights of every form. Where lemmas share a form, each class takes the maximum."""
        form_rows: dict[str, int] = defaultdict(lambda: len(form_rows))
        rows: list[int] = []
        columns: list[int] = []
        values: list[float] = []
        for form, class_weights in self._form_weights():
            rows += [form_rows[form]] * len(class_weights)
            columns += class_weights.keys()
            values += class_weights.values()
        weights = np.zeros((len(form_rows), len(WordClass)), np.float32)
        np.maximum.at(weights, (np.array(rows), np.array(columns)), np.array(values, np.float32))
        return Analyses(list(form_rows), weights)
