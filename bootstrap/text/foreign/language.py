"""The `Language` for everything but English, with its clitics, word boundaries and word lists.

A language with no `Profile` gets only lemmas and stop words, from the optional libraries.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from ...core.arrays import Ints
from ...core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..language import Analyses, Grammar, Inflection, Irregular, TagSet, WordClass, WordLists
from ..spelling import Orthography
from .paradigms import Paradigms, regular_forms
from .profiles import PROFILES, Profile
from .tag_sets import tag_set_of
from .word_forms import dictionary_of, import_library, stop_words, variants, with_article

_SPANISH_PRONOUNS = "(?:me|te|se|nos|os)?(?:me|te|se|nos|os|l[aeo]s?)"
_ITALIAN_PRONOUNS = "(?:(?:me|te|se|ce|ve|glie)(?:l[aeio]|ne)|mi|ti|si|ci|vi|gli|ne|l[aeio])"
_ARABIC_PRONOUNS = "(?:هما|كما|ها|هم|هن|كم|نا|ه|ك|ي)"
_ARABIC_PARTICLES = "(?:[وف][بلك]?|[بلك])"

# Clitics (attached pronouns, prepositions, endings) by language. Each regex matches a whole folded token, and its
# replacement gives a candidate host word. They are tried in order, and only on a token that the dictionary lacks.
_CLITICS = {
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

_CLOSED_SHARE = 0.85  # the share of a mostly closed word's uses that are as a function word
_BESIDE_WORDS = 30  # how often each preposition or determiner adjoins a word, per 1,000 uses

_BASE_TAGS = {NOUN: Inflection.NOUN, VERB: Inflection.VERB, ADJECTIVE: Inflection.ADJECTIVE, ADVERB: Inflection.ADVERB}
_MAX_EXPRESSION_FORMS = 32  # the shortest forms are kept, since they are the common ones


def _after_apostrophes(data: Ints) -> Ints:
    """Return the offset after each apostrophe in UTF-8 bytes, which ends an elided word as in "l'avocat"."""
    curly = np.flatnonzero(data == 0x99)
    curly = curly[(data[curly - 1] == 0x80) & (data.take(curly - 2, mode="clip") == 0xE2)]  # U+2019
    return np.append(np.flatnonzero(data == ord("'")), curly) + 1


@lru_cache(1 << 16)
def _widths(word: str) -> tuple[int, ...]:
    """Return the byte width of each part of a Chinese word. A compound splits before its head: 苹果 + 公司."""
    if len(word) >= _SHORTEST_COMPOUND and word[-2:] in import_library("rjieba").cut_for_search(word):
        return *_widths(word[:-2]), len(word[-2:].encode())
    return (len(word.encode()),)


def _between_chinese_words(data: Ints, case_sensitive: bool) -> Ints:
    """Return the byte offsets of jieba's word boundaries next to a Chinese character. Other text is left alone.

    jieba knows "T恤" only with its capital. Unless `case_sensitive`, it sees upper-cased text, so "t恤" splits alike.
    """
    text = data.tobytes() if case_sensitive else data.tobytes().upper()
    words = import_library("rjieba").cut(text.decode())
    edges = np.cumsum([width for word in words for width in _widths(word)], dtype=np.int64)[:-1]
    before = data.take(edges - 3, mode="clip")
    after = data[edges]
    return edges[np.isin(before, _HAN_LEAD_BYTES) | np.isin(after, _HAN_LEAD_BYTES)]


def _word_set(*lists: str) -> frozenset[str]:
    return frozenset(" ".join(lists).split())


def _function_words(profile: Profile) -> frozenset[str]:
    """Return a profile's closed-class words, including those that are occasionally content words."""
    pronouns = profile.subjects, profile.objects
    return _word_set(profile.determiners, profile.prepositions, *pronouns, profile.conjunctions, profile.other_closed)


def _word_lists(profile: Profile) -> WordLists:
    closed = _function_words(profile)
    return WordLists(
        closed=closed - _word_set(profile.mostly_closed),
        mostly_closed={Inflection.PREPOSITION: dict.fromkeys(profile.mostly_closed.split(), _CLOSED_SHARE)},
        not_context=closed | _word_set(profile.mostly_closed, profile.auxiliaries, profile.common),
        auxiliaries={profile.auxiliaries: [Inflection.VERB_ED]},
        personal_titles=_word_set(profile.personal_titles),
        titles=_word_set(profile.titles),
        abbreviations=_word_set(profile.abbreviations),
        sentence_openers=_word_set(profile.determiners, profile.prepositions, profile.subjects),
        determiners=_word_set(profile.determiners),
        prepositions=_word_set(profile.prepositions),
        beside_words=dict.fromkeys(sorted(_word_set(profile.prepositions, profile.determiners)), _BESIDE_WORDS),
    )


def _grammar(profile: Profile) -> Grammar:
    """Build the unsupervised tagger's word classes, for a language that has no tag set."""
    classes = {
        "determiner": _word_set(profile.determiners),
        "preposition": _word_set(profile.prepositions, profile.mostly_closed),
        "subject": _word_set(profile.subjects),
        "object": _word_set(profile.objects),
        "conjunction": _word_set(profile.conjunctions),
        "auxiliary": _word_set(profile.auxiliaries),
        "other": _word_set(profile.other_closed),
        ",": _word_set(", 、 ; :"),
        ".": _word_set(". ! ? 。"),
    }
    return Grammar(classes, finite=_word_set("VERB VERB_S auxiliary"))


@dataclass(frozen=True)
class ForeignLanguage:
    """A `Language` other than English, backed by simplemma and by its `Profile` if it has one."""

    code: str
    name: str
    orthography: Orthography
    case_sensitive_segmentation: bool  # whether Chinese word boundaries depend on the case of Latin letters
    knows_layout = True

    @cached_property
    def _profile(self) -> Profile:
        return PROFILES.get(self.code, Profile())

    @cached_property
    def words(self) -> WordLists:
        if self.code in PROFILES:
            return _word_lists(self._profile)
        return WordLists(not_context=stop_words(self.code))

    @cached_property
    def grammar(self) -> Grammar:
        return _grammar(self._profile)

    @property
    def spaces_words(self) -> bool:
        return self._profile.spaces_words

    @property
    def capitalises_nouns(self) -> bool:
        return self._profile.capitalises_nouns

    def word_edges(self, data: Ints) -> Ints:
        if not self.spaces_words:
            return _between_chinese_words(data, self.case_sensitive_segmentation)
        return _after_apostrophes(data) if self._profile.elides else np.zeros(0, np.int64)

    @property
    def _paradigms(self) -> Paradigms:
        return Paradigms(dictionary_of(self.code, self.orthography), self._profile)

    def lemmas(self) -> Mapping[str, str]:
        return {form: lemma for form, lemma in self._paradigms.dictionary.lemma_of.items() if form != lemma}

    def tag_set(self) -> TagSet | None:
        return tag_set_of(self.code)

    @property
    def clitics(self) -> Mapping[str, str]:
        return _CLITICS.get(self.code, {})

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
        """Add variant spellings to a word's inflections, except those that are forms of another word."""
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
        """Map every form of a lemma to its inflection: "tomó parte", "pommes de terre", "cartes bancaires"."""
        words = self._folded(lemma).split("_")
        head = 0 if self._profile.head_first else len(words) - 1
        inflections = self._paradigms.inflections(words[head], pos) | {words[head]: _BASE_TAGS[pos]}
        if len(words) > 1:
            common = [words[head], *sorted(inflections, key=len)[:_MAX_EXPRESSION_FORMS]]
            inflections = {form: inflections[form] for form in common}
        inflections = self._with_variants(words[head], pos, inflections)
        spellings = [words]
        if pos == NOUN and len(words) == 2 and self._profile.head_first:  # the adjective agrees
            spellings += [[words[0], plural] for plural in regular_forms(words[1], self._profile.plurals)]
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
        return _function_words(self._profile)

    def is_unit(self, lemma: str, pos: int, count: int) -> bool:
        if lemma in self.words.closed or not any(map(str.isalpha, lemma)) or (len(lemma) == 1 and lemma.isascii()):
            return False
        words = re.findall(r"[^_' .-]+'?", lemma)
        if len(words) == 1:
            return not (lemma.endswith(".") and words[0] in self._grammatical)  # "no." is seldom "número"
        starts_phrase = pos != ADVERB and words[0] in self._grammatical  # "la paz" is seldom the city
        return not (starts_phrase or words[-1] in self._grammatical)

    def spellings(self, forms: Sequence[str]) -> list[str]:
        """Return the exact spellings to match for a user's `forms` of one word, or [] to match every inflection.

        Acronyms and function words match as written. Several forms match as written, capitalised or in upper case.
        """
        if forms[0].lower() in self._grammatical or forms[0][1:2].isupper():
            return list(forms)
        if len(forms) == 1:
            return []
        return [cased for form in forms for cased in (form, form[0].upper() + form[1:], form.upper())]
