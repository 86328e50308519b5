"""The `Language` of a profile. One that has none gets its lemmas and its stop words from libraries alone."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from sensegrow.bootstrap.text.foreign import edges, libraries, lists
from sensegrow.bootstrap.text.foreign.profile import Profile
from sensegrow.bootstrap.text.foreign.profiles import PROFILES
from sensegrow.bootstrap.text.language import Grammar, Inflection, Irregular, WordLists

_BASE_TAGS = {NOUN: Inflection.NOUN, VERB: Inflection.VERB, ADJECTIVE: Inflection.ADJECTIVE, ADVERB: Inflection.ADVERB}
# A Spanish verb has hundreds of forms with its pronouns. The shortest are the common ones.
_MOST_FORMS, _MOST_FORMS_OF_EXPRESSION = 64, 24
_FEWEST_FORMS_OF_VERB = 6


def _regular(word: str, endings: Mapping[str, str]) -> Iterator[str]:
    for ending, replacements in endings.items():
        if len(word) > 2 and (match := re.search(f"(?:{ending})$", word)):
            yield from (word[: match.start()] + match.expand(each) for each in replacements.split())


@dataclass(frozen=True)
class ForeignLanguage:
    code: str
    knows_layout = keeps_accents = True

    @property
    def name(self) -> str:
        return self.code

    @cached_property
    def _profile(self) -> Profile:
        return PROFILES.get(self.code, Profile())

    @cached_property
    def words(self) -> WordLists:
        if self.code in PROFILES:
            return lists.word_lists(self._profile)
        return WordLists(not_context=libraries.stop_words(self.code))

    @cached_property
    def grammar(self) -> Grammar:
        return lists.grammar(self._profile)

    @property
    def spaces_words(self) -> bool:
        return self._profile.spaces_words

    @property
    def capitalises_nouns(self) -> bool:
        return self._profile.capitalises_nouns

    def word_edges(self, data: Array) -> Array:
        if not self.spaces_words:
            return edges.between_chinese_words(data)
        return edges.after_apostrophes(data) if self._profile.elides else np.zeros(0, np.int64)

    def lemmas(self) -> Mapping[str, str]:
        return libraries.lemmas_of_forms(self.code)

    def _listed(self, word: str) -> list[str]:
        return libraries.forms_of_lemmas(self.code).get(word, [])

    def likely_pos(self, lemma: str) -> int:
        is_verb = re.fullmatch(self._profile.infinitive, lemma) and len(self._listed(lemma)) >= _FEWEST_FORMS_OF_VERB
        return VERB if is_verb else NOUN

    def _verb_tag(self, form: str) -> Inflection:
        profile = self._profile
        patterns = {
            Inflection.VERB_ING: profile.gerund,
            Inflection.VERB_ED: profile.participle,
            Inflection.VERB: profile.infinitive,
        }
        return next((tag for tag, pattern in patterns.items() if re.fullmatch(pattern, form)), Inflection.VERB_S)

    def _inflections(self, word: str, pos: int, most: int) -> dict[str, Inflection]:
        """The listed forms have no part of speech, so those of a word that is a verb go to the verb alone."""
        profile, listed = self._profile, self._listed(word)[:most]
        if pos == VERB:
            implied = (each for form in listed for each in _regular(form, profile.verb_forms))
            return {form: self._verb_tag(form) for form in [*listed, *implied, *_regular(word, profile.verbs)]}
        if pos == ADVERB:
            return {}
        endings, tag = (
            (profile.plurals, Inflection.PLURAL) if pos == NOUN else (profile.adjectives, Inflection.ADJECTIVE)
        )
        return dict.fromkeys([*(listed if self.likely_pos(word) == NOUN else ()), *_regular(word, endings)], tag)

    def forms(self, lemma: str, pos: int, irregular: Irregular) -> dict[str, Inflection]:
        """Every form of a lemma: "tomó parte", "pommes de terre", "cartes bancaires"."""
        words = lemma.split("_")
        head = 0 if self._profile.head_first else len(words) - 1
        inflections = self._inflections(words[head], pos, _MOST_FORMS if len(words) == 1 else _MOST_FORMS_OF_EXPRESSION)
        spellings = [words]
        if pos == NOUN and len(words) == 2 and self._profile.head_first:  # the adjective agrees
            spellings += [[words[0], plural] for plural in _regular(words[1], self._profile.plurals)]
        forms = {
            "_".join([*each[:head], form, *each[head + 1 :]]): tag
            for each in spellings
            for form, tag in inflections.items()
        }
        forms |= dict.fromkeys(irregular.get((lemma, pos), ()), Inflection.VERB_S if pos == VERB else _BASE_TAGS[pos])
        return forms | {lemma: _BASE_TAGS[pos]}

    def also_past(self, verb: str) -> bool:
        return False

    def is_unit(self, lemma: str, pos: int, count: int) -> bool:
        closed, words = self.words.closed, re.findall(r"[^_' -]+'?", lemma)
        if lemma in closed or not any(map(str.isalpha, lemma)) or (len(lemma) == 1 and lemma.isascii()):
            return False
        starts_phrase = pos != ADVERB and words[0] in closed  # "la paz" is seldom the city
        return len(words) == 1 or not (starts_phrase or words[-1] in closed)

    def spellings(self, forms: Sequence[str]) -> list[str]:
        """Abbreviations and grammatical words are matched as written, and lists of forms with a capital too."""
        if forms[0].lower() in self.words.closed or any(each.isupper() for each in forms[0][1:2]):
            return list(forms)
        return [cased for form in forms for cased in (form, form[0].upper() + form[1:], form.upper())] * (
            len(forms) > 1
        )
