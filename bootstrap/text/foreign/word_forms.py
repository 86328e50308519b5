"""The word forms of other languages: simplemma's form-to-lemma lists, variant spellings, and stop words.

simplemma gives each form one lemma and no part of speech, so a lemma may lack a form that it shares with another. It
and the other optional libraries come with the extra `languages`.

Variant spellings arise where a letter is hard to type or a reform dropped it. They go one way: "Fuss" may be "Fuß", but
"Maße" is not "Masse". Letters that are interchangeable in every word are `Orthography.equivalents` instead.
"""

import bisect
import importlib
import importlib.util
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache
from types import ModuleType

import pyarrow as pa
import pyarrow.compute as pc

from ...core.errors import InputError
from ..spelling import Orthography

_LIBRARIES = ("simplemma", "stopwordsiso", "rjieba")
# Where a library files a language under the code of its group, or of its commonest written standard.
_SIMPLEMMA_CODES = {"no": "nb", **dict.fromkeys(["hr", "sr", "bs", "sh"], "hbs")}
_STOPWORDSISO_CODES = {"nb": "no", "nn": "no", **dict.fromkeys(["sr", "bs", "sh"], "hr")}


_Table = Mapping[int, int | str]  # for `str.translate`

# Letters that even dictionaries may replace in a headword.
_HEADWORD_VARIANTS: dict[str, _Table] = {
    "de": str.maketrans({"ß": "ss"}),
    "ru": str.maketrans({"ё": "е"}),
    "be": str.maketrans({"ё": "е"}),
    "ar": str.maketrans("أإآ", "ااا"),
}
# Letters that only running text replaces. Greek has no accents in capitals.
_TYPED_VARIANTS: dict[str, _Table] = {
    "de": str.maketrans({"ß": "ss", "ä": "ae", "ö": "oe", "ü": "ue"}),
    "el": str.maketrans("άέήίόύώΐΰ", "αεηιουωϊϋ"),
}
_QUBUTS = "\u05bb"
_HOLAM = "\u05b9"
_HIRIQ = "\u05b4"
_DAGESH = "\u05bc"
_POINTS = "[\u05b0-\u05c7]*"

_FAR_COMMONER_RATIO = 10  # of two nouns' compound counts


def has_language_libraries() -> bool:
    """Return whether the optional libraries for languages other than English are all installed."""
    return all(importlib.util.find_spec(name) for name in _LIBRARIES)


def import_library(name: str) -> ModuleType:
    """Import an optional language library, or raise an `InputError` that says how to install it."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(
            f"a language other than English needs {name.partition('.')[0]}: run pip install 'sensegrow[languages]'"
        ) from error


def _listed_lemmas(code: str) -> Mapping[str, str]:
    """Return simplemma's form-to-lemma mapping, not normalised. It is empty for an unsupported language."""
    dictionaries = import_library("simplemma.strategies.dictionaries.dictionary_factory")
    code = _SIMPLEMMA_CODES.get(code, code)
    if code not in dictionaries.SUPPORTED_LANGUAGES:
        return {}
    return dictionaries.DefaultDictionaryFactory().get_dictionary(code)


def stop_words(code: str) -> frozenset[str]:
    """Return stopwordsiso's stop words for an ISO 639-1 code."""
    return frozenset(import_library("stopwordsiso").stopwords(_STOPWORDSISO_CODES.get(code, code)))


def _simplified(word: str, code: str) -> str:
    """Replace the letters of a lower-case word on which its language's dictionaries disagree: "ß" becomes "ss"."""
    return word.translate(_HEADWORD_VARIANTS[code]) if code in _HEADWORD_VARIANTS else word


def variants(word: str, code: str) -> list[str]:
    """Return the variant spellings of a lower-case word, such as "fuss" for "fuß"."""
    spellings = [word.translate(tables[code]) for tables in (_HEADWORD_VARIANTS, _TYPED_VARIANTS) if code in tables]
    return [spelling for spelling in spellings if spelling != word]


def with_article(word: str, code: str) -> list[str]:
    """Return an Arabic noun or adjective with its definite article attached, and nothing for other languages.

    simplemma may list that form under a word of another gender.
    """
    return [f"ال{word}"] if code == "ar" else []


def plene(pointed: str) -> str:
    """Add to a pointed Hebrew word the vowel letters that it has in unpointed (plene) spelling.

    The vowels u and o become a vav, and an i before a doubled consonant becomes a yod.
    """
    word = unicodedata.normalize("NFD", pointed)
    word = re.sub(f"{_QUBUTS}|(?<!ו){_HOLAM}(?!{_POINTS}[אהו])", "ו", word)
    return re.sub(f"{_HIRIQ}(?={_POINTS}[^י\u05b0-\u05c7]{_POINTS}{_DAGESH})", "י", word)


def _form_table(code: str, orthography: Orthography) -> pa.Table:
    """Tabulate simplemma's single words: the folded `form` and `lemma`, and whether the lemma has a `capital`."""
    listed = _listed_lemmas(code)
    forms = pa.array(list(listed), pa.string())
    lemmas = pa.array(list(listed.values()), pa.string()).dictionary_encode()
    has_capital = _has_capital(lemmas.dictionary).take(lemmas.indices)
    folded_lemmas = orthography.fold(lemmas.dictionary).take(lemmas.indices)
    table = pa.table({"form": orthography.fold(forms), "lemma": folded_lemmas, "capital": has_capital})
    only_form_capitalised = pc.and_not(_has_capital(forms), has_capital)
    return table.filter(pc.invert(pc.or_(only_form_capitalised, pc.match_substring_regex(forms, "[ .'-]"))))


def _has_capital(words: pa.Array) -> pa.Array:
    return pc.utf8_is_upper(pc.utf8_slice_codeunits(words, 0, 1))


def _lemma_of_each_form(table: pa.Table) -> dict[str, str]:
    return dict(zip(table["form"].to_numpy(), table["lemma"].to_numpy(), strict=True))


def _forms_of_each_lemma(table: pa.Table) -> dict[str, list[str]]:
    grouped = table.group_by("lemma", use_threads=False).aggregate([("form", "list")])
    return dict(zip(grouped["lemma"].to_numpy(), map(list, grouped["form_list"].to_numpy()), strict=True))


class FormDictionary:
    """simplemma's forms for one language, folded and indexed by lemma.

    Lower-case lemmas (`small`) are kept apart from those written with a capital (`capitalised`).
    """

    def __init__(self, code: str, orthography: Orthography) -> None:
        self._code = code
        table = _form_table(code, orthography)
        self._small_rows = table.filter(pc.invert(table["capital"]))
        self._capitalised_rows = table.filter(table["capital"])
        self.small = _forms_of_each_lemma(self._small_rows)
        self.capitalised = _forms_of_each_lemma(self._capitalised_rows)
        self._spellings: dict[str, list[str]] = defaultdict(list)  # simplified spelling -> lemmas
        for lemma in {*self.small, *self.capitalised}:
            if _simplified(lemma, code) != lemma:
                self._spellings[_simplified(lemma, code)].append(lemma)

    @cached_property
    def _capitalised_lemma_of(self) -> dict[str, str]:
        return _lemma_of_each_form(self._capitalised_rows)

    @cached_property
    def lemma_of(self) -> dict[str, str]:
        """The lemma of each form. A lower-case lemma takes priority over a capitalised one."""
        return self._capitalised_lemma_of | _lemma_of_each_form(self._small_rows)

    def forms(self, lemma: str, capitalised: bool) -> list[str]:
        """Return the listed forms of a lemma and of its variant spellings: "Schloss" gets those of "Schloß"."""
        paradigms = self.capitalised if capitalised else self.small
        forms = list(paradigms.get(lemma, ()))
        plain = _simplified(lemma, self._code)
        for other in [plain, *sorted(self._spellings.get(plain, ()))]:
            are_two_words = lemma in paradigms.get(lemma, ()) and other in paradigms.get(other, ())
            if other != lemma and not are_two_words:
                forms += paradigms.get(other, ())
        return forms

    @cached_property
    def _reversed_nouns(self) -> list[str]:
        return sorted(lemma[::-1] for lemma in self.capitalised)

    def _compounds(self, noun: str) -> int:
        """Count the capitalised lemmas that end in `noun`, itself included: a proxy for a German noun's frequency."""
        first = bisect.bisect_left(self._reversed_nouns, noun[::-1])
        return bisect.bisect_left(self._reversed_nouns, noun[::-1] + chr(sys.maxunicode)) - first

    def is_other_word(self, spelling: str, lemma: str, capitalised: bool) -> bool:
        """Return whether `spelling` is listed as a form of a lemma other than `lemma` (a capitalised one, if asked).

        A far rarer noun does not count: "Strasse" is "Straße", though it is also a plural of "Strass".
        """
        listed = (self._capitalised_lemma_of if capitalised else self.lemma_of).get(spelling, lemma)
        if _simplified(listed, self._code) == _simplified(lemma, self._code):
            return False
        return not capitalised or self._compounds(lemma) < _FAR_COMMONER_RATIO * self._compounds(listed)


@lru_cache(1)
def dictionary_of(code: str, orthography: Orthography) -> FormDictionary:
    """Load a language's dictionary of forms. Only the most recent one is cached."""
    return FormDictionary(code, orthography)
