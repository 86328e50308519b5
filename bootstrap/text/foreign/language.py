"""The `Language` of a profile. One that has none gets its lemmas and its stop words from libraries alone."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ...core.arrays import Array
from ...core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..language import Analyses, Grammar, Inflection, Irregular, TagSet, WordClass, WordLists
from ..orthography import Orthography
from . import edges, libraries, lists
from .clitics import CLITICS
from .dictionary import dictionary_of
from .paradigms import Paradigms, regular
from .profile import Profile
from .profiles import PROFILES
from .tag_sets import tag_set_of
from .variants import variants, with_article

_BASE_TAGS = {NOUN: Inflection.NOUN, VERB: Inflection.VERB, ADJECTIVE: Inflection.ADJECTIVE, ADVERB: Inflection.ADVERB}
_MOST_FORMS_OF_EXPRESSION = 32  # the shortest, which are the common ones


@dataclass(frozen=True)
class ForeignLanguage:
    code: str
    name: str
    orthography: Orthography
    cuts_mind_case: bool  # whether the edges of Chinese words depend on the case of Latin letters
    knows_layout = True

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
            return edges.between_chinese_words(data, self.cuts_mind_case)
        return edges.after_apostrophes(data) if self._profile.elides else np.zeros(0, np.int64)

    @property
    def _paradigms(self) -> Paradigms:
        return Paradigms(dictionary_of(self.code, self.orthography), self._profile)

    def lemmas(self) -> Mapping[str, str]:
        return {form: lemma for form, lemma in self._paradigms.dictionary.lemma_of.items() if form != lemma}

    def tag_set(self) -> TagSet | None:
        return tag_set_of(self.code)

    @property
    def clitics(self) -> Mapping[str, str]:
        return CLITICS.get(self.code, {})

    def analyses(self) -> Analyses:
        if self.tag_set() is not None:
            return self._paradigms.analyses()
        forms = list(self._paradigms.dictionary.lemma_of) if self.clitics else []
        return Analyses(forms, np.ones((len(forms), len(WordClass)), np.float32))

    def _folded(self, lemma: str) -> str:
        return lemma if lemma.isascii() else self.orthography.fold(pa.array([lemma]))[0].as_py()

    def likely_parts(self, lemma: str) -> set[int]:
        return self._paradigms.likely_parts(self._folded(lemma))

    def _with_variants(self, word: str, pos: int, inflections: dict[str, Inflection]) -> dict[str, Inflection]:
        """A word's forms with their second spellings, but for those that are another word's."""
        dictionary = self._paradigms.dictionary
        spellings = {
            variant: tag
            for form, tag in inflections.items()
            for variant in variants(form, self.code)
            if not dictionary.is_other_word(variant, word, capitalised=pos == NOUN and self.capitalises_nouns)
        }
        if pos in (NOUN, ADJECTIVE):
            spellings |= dict.fromkeys(with_article(word, self.code), _BASE_TAGS[pos])
        return spellings | inflections

    def forms(self, lemma: str, pos: int, irregular: Irregular) -> dict[str, Inflection]:
        """Every form of a lemma: "tomó parte", "pommes de terre", "cartes bancaires"."""
        words = self._folded(lemma).split("_")
        head = 0 if self._profile.head_first else len(words) - 1
        inflections = self._paradigms.inflections(words[head], pos) | {words[head]: _BASE_TAGS[pos]}
        if len(words) > 1:
            common = [words[head], *sorted(inflections, key=len)[:_MOST_FORMS_OF_EXPRESSION]]
            inflections = {form: inflections[form] for form in common}
        inflections = self._with_variants(words[head], pos, inflections)
        spellings = [words]
        if pos == NOUN and len(words) == 2 and self._profile.head_first:  # the adjective agrees
            spellings += [[words[0], plural] for plural in regular(words[1], self._profile.plurals)]
        forms = {
            "_".join([*spelling[:head], form, *spelling[head + 1 :]]): tag
            for spelling in spellings
            for form, tag in inflections.items()
        }
        forms |= dict.fromkeys(irregular.get((lemma, pos), ()), Inflection.VERB_S if pos == VERB else _BASE_TAGS[pos])
        forms.pop("_".join(words))
        return forms | {lemma: _BASE_TAGS[pos]}

    def also_past(self, verb: str) -> bool:
        return False

    @cached_property
    def _grammatical(self) -> frozenset[str]:
        return lists.grammatical_words(self._profile)

    def is_unit(self, lemma: str, pos: int, count: int) -> bool:
        if lemma in self.words.closed or not any(map(str.isalpha, lemma)) or (len(lemma) == 1 and lemma.isascii()):
            return False
        words = re.findall(r"[^_' .-]+'?", lemma)
        if len(words) == 1:
            return not (lemma.endswith(".") and words[0] in self._grammatical)  # "no." is seldom "número"
        starts_phrase = pos != ADVERB and words[0] in self._grammatical  # "la paz" is seldom the city
        return not (starts_phrase or words[-1] in self._grammatical)

    def spellings(self, forms: Sequence[str]) -> list[str]:
        """Abbreviations and grammatical words are matched as written, and lists of forms with a capital too."""
        if forms[0].lower() in self._grammatical or any(each.isupper() for each in forms[0][1:2]):
            return list(forms)
        return [cased for form in forms for cased in (form, form[0].upper() + form[1:], form.upper())] * (
            len(forms) > 1
        )
