"""What a language writes as one token with a word: attached pronouns, prepositions and endings.

Each pattern matches a whole folded token, and its replacement gives a word that may be the host. They are tried in
order, and only on a token that is no word by itself.

Where words meet with no space between them. Each function takes UTF-8 bytes, and gives offsets into them.

A language's word lists and grammar, from its profile.

The `Language` of a profile. One that has none gets its lemmas and its stop words from libraries alone.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from ...core.arrays import Array
from ...core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..language import Analyses, Grammar, Inflection, Irregular, TagSet, WordClass, WordLists
from ..spelling import Orthography
from . import word_forms
from .paradigms import Paradigms, regular
from .profiles import PROFILES, Profile
from .tag_sets import tag_set_of
from .word_forms import dictionary_of, library, variants, with_article

_SPANISH_PRONOUNS = "(?:me|te|se|nos|os)?(?:me|te|se|nos|os|l[aeo]s?)"
_ITALIAN_PRONOUNS = "(?:(?:me|te|se|ce|ve|glie)(?:l[aeio]|ne)|mi|ti|si|ci|vi|gli|ne|l[aeio])"
_ARABIC_PRONOUNS = "(?:هما|كما|ها|هم|هن|كم|نا|ه|ك|ي)"
_ARABIC_PARTICLES = "(?:[وف][بلك]?|[بلك])"

CLITICS = {
    "es": {
        # The pronouns bring a written accent: "tomándolo", "dámelo".
        **{
            f"(.*){accented}(.*?){_SPANISH_PRONOUNS}": rf"\1{plain}\2"
            for accented, plain in zip("áéíóú", "aeiou", strict=True)
        },
        f"(.+?){_SPANISH_PRONOUNS}": r"\1",
        "(.+)(?:me|te|se|nos|os|l[aeo]s?)": r"\1",
    },
    "it": {
        f"(.+r){_ITALIAN_PRONOUNS}": r"\1e",
        f"(.+(?:po|du|tra)r){_ITALIAN_PRONOUNS}": r"\1re",
        f"(.+?){_ITALIAN_PRONOUNS}": r"\1",
        f"(da|fa|sta|va|di)[mtclnv]{_ITALIAN_PRONOUNS}": r"\1",  # "dammi", "fallo"
    },
    "ar": {
        "[وف](..+)": r"\1",
        f"{_ARABIC_PARTICLES}?ال(..+)": r"\1",
        "[وف]?لل(..+)": r"\1",
        f"(..+)ت{_ARABIC_PRONOUNS}": r"\1ة",
        f"(..+?){_ARABIC_PRONOUNS}": r"\1",
        f"{_ARABIC_PARTICLES}(..+)": r"\1",
        f"{_ARABIC_PARTICLES}(..+)ت{_ARABIC_PRONOUNS}": r"\1ة",
        f"{_ARABIC_PARTICLES}(..+?){_ARABIC_PRONOUNS}": r"\1",
    },
    "he": {"[ובכלמשה](..+)": r"\1", "[וש][בכלמשה](..+)": r"\1", "[וש]?[משכ]ה(..+)": r"\1"},
    "tr": {"([^']+)'.+": r"\1"},  # a name's endings follow an apostrophe
    "ca": {"[ldsmnt]'(.+)": r"\1", "([^']+)'(?:l|ls|m|n|ns|s|t)": r"\1"},
}


_HAN_LEAD_BYTES = range(0xE3, 0xEA)
_SHORTEST_COMPOUND = 4  # characters


def after_apostrophes(data: Array) -> Array:
    """The ends of elided words, as in "l'avocat"."""
    curly = np.flatnonzero(data == 0x99)
    curly = curly[(data[curly - 1] == 0x80) & (data.take(curly - 2, mode="clip") == 0xE2)]  # U+2019
    return np.append(np.flatnonzero(data == ord("'")), curly) + 1


@lru_cache(1 << 16)
def _widths(word: str) -> tuple[int, ...]:
    """The bytes of each part of a word. A compound is cut before its head, so that 苹果 is found in 苹果公司."""
    if len(word) >= _SHORTEST_COMPOUND and word[-2:] in library("rjieba").cut_for_search(word):
        return *_widths(word[:-2]), len(word[-2:].encode())
    return (len(word.encode()),)


def between_chinese_words(data: Array, minds_case: bool) -> Array:
    """The edges that jieba finds beside a Chinese character. Latin words and numbers are cut as anywhere.

    jieba knows "T恤" only with its capital. Unless `minds_case`, it is shown capitals, so that "t恤" is cut alike.
    """
    text = data.tobytes() if minds_case else data.tobytes().upper()
    words = library("rjieba").cut(text.decode())
    edges = np.cumsum([width for word in words for width in _widths(word)], dtype=np.int64)[:-1]
    before = data.take(edges - 3, mode="clip")
    after = data[edges]
    return edges[np.isin(before, _HAN_LEAD_BYTES) | np.isin(after, _HAN_LEAD_BYTES)]


_CLOSED_SHARE = 0.85  # of the uses of a mostly closed word
_BESIDE_WORDS = 30  # in 1,000, for each preposition and determiner


def _set(*lists: str) -> frozenset[str]:
    return frozenset(" ".join(lists).split())


def grammatical_words(profile: Profile) -> frozenset[str]:
    """The words of the closed classes, with those of them that now and then have a sense."""
    pronouns = profile.subjects, profile.objects
    return _set(profile.determiners, profile.prepositions, *pronouns, profile.conjunctions, profile.other_closed)


def word_lists(profile: Profile) -> WordLists:
    closed = grammatical_words(profile)
    return WordLists(
        closed=closed - _set(profile.mostly_closed),
        mostly_closed={Inflection.PREPOSITION: dict.fromkeys(profile.mostly_closed.split(), _CLOSED_SHARE)},
        not_context=closed | _set(profile.mostly_closed, profile.auxiliaries, profile.common),
        auxiliaries={profile.auxiliaries: [Inflection.VERB_ED]},
        personal_titles=_set(profile.personal_titles),
        titles=_set(profile.titles),
        abbreviations=_set(profile.abbreviations),
        sentence_openers=_set(profile.determiners, profile.prepositions, profile.subjects),
        determiners=_set(profile.determiners),
        prepositions=_set(profile.prepositions),
        beside_words=dict.fromkeys(sorted(_set(profile.prepositions, profile.determiners)), _BESIDE_WORDS),
    )


def grammar(profile: Profile) -> Grammar:
    """The grammar of a language that has no tag set."""
    classes = {
        "determiner": _set(profile.determiners),
        "preposition": _set(profile.prepositions, profile.mostly_closed),
        "subject": _set(profile.subjects),
        "object": _set(profile.objects),
        "conjunction": _set(profile.conjunctions),
        "auxiliary": _set(profile.auxiliaries),
        "other": _set(profile.other_closed),
        ",": _set(", 、 ; :"),
        ".": _set(". ! ? 。"),
    }
    return Grammar(classes, finite=_set("VERB VERB_S auxiliary"))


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
            return word_lists(self._profile)
        return WordLists(not_context=word_forms.stop_words(self.code))

    @cached_property
    def grammar(self) -> Grammar:
        return grammar(self._profile)

    @property
    def spaces_words(self) -> bool:
        return self._profile.spaces_words

    @property
    def capitalises_nouns(self) -> bool:
        return self._profile.capitalises_nouns

    def word_edges(self, data: Array) -> Array:
        if not self.spaces_words:
            return between_chinese_words(data, self.cuts_mind_case)
        return after_apostrophes(data) if self._profile.elides else np.zeros(0, np.int64)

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

    def likely_pos(self, lemma: str) -> set[int]:
        return self._paradigms.likely_pos(self._folded(lemma))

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
        return grammatical_words(self._profile)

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
