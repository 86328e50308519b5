"""What the libraries of the extra `languages` know.

Second spellings of a word, which people use where a letter is hard to type or a reform dropped it.

A variant goes one way: "Fuss" may be "Fuß", but "Maße" is not "Masse". Letters that stand for each other in every
word are an orthography's `equivalents`.

simplemma's list of forms and lemmas, indexed by lemma.

The list gives each form one lemma, and no part of speech. So a lemma may lack a form that another has taken.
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


def has_language_libraries() -> bool:
    return all(importlib.util.find_spec(name) for name in _LIBRARIES)


def library(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(
            f"a language other than English needs {name.partition('.')[0]}: run pip install 'sensegrow[languages]'"
        ) from error


def listed_lemmas(code: str) -> Mapping[str, str]:
    """The lemma of each form that simplemma lists, as it writes them. It lacks some languages."""
    dictionaries = library("simplemma.strategies.dictionaries.dictionary_factory")
    code = _SIMPLEMMA_CODES.get(code, code)
    if code not in dictionaries.SUPPORTED_LANGUAGES:
        return {}
    return dictionaries.DefaultDictionaryFactory().get_dictionary(code)


def stop_words(code: str) -> frozenset[str]:
    return frozenset(library("stopwordsiso").stopwords(_STOPWORDSISO_CODES.get(code, code)))


_Table = Mapping[int, int | str]  # for `str.translate`

# Letters that a dictionary may itself leave out of a headword.
_PLAINER: dict[str, _Table] = {
    "de": str.maketrans({"ß": "ss"}),
    "ru": str.maketrans({"ё": "е"}),
    "be": str.maketrans({"ё": "е"}),
    "ar": str.maketrans("أإآ", "ااا"),
}
# Letters that only running text leaves out. Greek has no accents in capitals.
_TYPED: dict[str, _Table] = {
    "de": str.maketrans({"ß": "ss", "ä": "ae", "ö": "oe", "ü": "ue"}),
    "el": str.maketrans("άέήίόύώΐΰ", "αεηιουωϊϋ"),
}
_QUBUTS = "\u05bb"
_HOLAM = "\u05b9"
_HIRIQ = "\u05b4"
_DAGESH = "\u05bc"
_POINTS = "[\u05b0-\u05c7]*"


def plainer(word: str, code: str) -> str:
    """A lower-case word without the letters that its language's dictionaries disagree on."""
    return word.translate(_PLAINER[code]) if code in _PLAINER else word


def variants(word: str, code: str) -> list[str]:
    """The other spellings of a lower-case word."""
    spellings = [word.translate(tables[code]) for tables in (_PLAINER, _TYPED) if code in tables]
    return [spelling for spelling in spellings if spelling != word]


def with_article(word: str, code: str) -> list[str]:
    """An Arabic noun or adjective with its article. The dictionary may give that form to a word of another gender."""
    return [f"ال{word}"] if code == "ar" else []


def plene(pointed: str) -> str:
    """A pointed Hebrew word with the letters that stand for its vowels in unpointed text.

    The vowels u and o become a vav, and an i before a doubled consonant becomes a yod.
    """
    word = unicodedata.normalize("NFD", pointed)
    word = re.sub(f"{_QUBUTS}|(?<!ו){_HOLAM}(?!{_POINTS}[אהו])", "ו", word)
    return re.sub(f"{_HIRIQ}(?={_POINTS}[^י\u05b0-\u05c7]{_POINTS}{_DAGESH})", "י", word)


_FAR_COMMONER = 10


def _table(code: str, orthography: Orthography) -> pa.Table:
    """The folded `form` and `lemma` of each word of letters alone, and whether its lemma has a `capital`."""
    listed = listed_lemmas(code)
    forms = pa.array(list(listed), pa.string())
    lemmas = pa.array(list(listed.values()), pa.string()).dictionary_encode()
    has_capital = _has_capital(lemmas.dictionary).take(lemmas.indices)
    folded_lemmas = orthography.fold(lemmas.dictionary).take(lemmas.indices)
    table = pa.table({"form": orthography.fold(forms), "lemma": folded_lemmas, "capital": has_capital})
    opened_sentence = pc.and_not(_has_capital(forms), has_capital)
    return table.filter(pc.invert(pc.or_(opened_sentence, pc.match_substring_regex(forms, "[ .'-]"))))


def _has_capital(words: pa.Array) -> pa.Array:
    return pc.utf8_is_upper(pc.utf8_slice_codeunits(words, 0, 1))


def _lemma_of_each_form(table: pa.Table) -> dict[str, str]:
    return dict(zip(table["form"].to_numpy(), table["lemma"].to_numpy(), strict=True))


def _forms_of_each_lemma(table: pa.Table) -> dict[str, list[str]]:
    grouped = table.group_by("lemma", use_threads=False).aggregate([("form", "list")])
    return dict(zip(grouped["lemma"].to_numpy(), map(list, grouped["form_list"].to_numpy()), strict=True))


class Dictionary:
    """All its words are folded. A lemma that is written with a capital is kept apart from one that is not."""

    def __init__(self, code: str, orthography: Orthography) -> None:
        self._code = code
        table = _table(code, orthography)
        self._small_rows = table.filter(pc.invert(table["capital"]))
        self._capitalised_rows = table.filter(table["capital"])
        self.small = _forms_of_each_lemma(self._small_rows)
        self.capitalised = _forms_of_each_lemma(self._capitalised_rows)
        self._spellings: dict[str, list[str]] = defaultdict(list)  # the lemmas that have a plainer spelling, by that
        for lemma in {*self.small, *self.capitalised}:
            if plainer(lemma, code) != lemma:
                self._spellings[plainer(lemma, code)].append(lemma)

    @cached_property
    def _capitalised_lemma_of(self) -> dict[str, str]:
        return _lemma_of_each_form(self._capitalised_rows)

    @cached_property
    def lemma_of(self) -> dict[str, str]:
        """The lemma of each form. Of two, it is the one in small letters."""
        return self._capitalised_lemma_of | _lemma_of_each_form(self._small_rows)

    def forms(self, lemma: str, capitalised: bool) -> list[str]:
        """The listed forms of a lemma, and of its other spellings: "Schloss" gets those of "Schloß"."""
        paradigms = self.capitalised if capitalised else self.small
        forms = list(paradigms.get(lemma, ()))
        plain = plainer(lemma, self._code)
        for other in [plain, *sorted(self._spellings.get(plain, ()))]:
            are_two_words = lemma in paradigms.get(lemma, ()) and other in paradigms.get(other, ())
            if other != lemma and not are_two_words:
                forms += paradigms.get(other, ())
        return forms

    @cached_property
    def _reversed_nouns(self) -> list[str]:
        return sorted(lemma[::-1] for lemma in self.capitalised)

    def _compounds(self, noun: str) -> int:
        """How many capitalised lemmas end in this one, itself too. It is a measure of how common a German noun is."""
        first = bisect.bisect_left(self._reversed_nouns, noun[::-1])
        return bisect.bisect_left(self._reversed_nouns, noun[::-1] + chr(sys.maxunicode)) - first

    def is_other_word(self, spelling: str, lemma: str, capitalised: bool) -> bool:
        """Whether the dictionary has this spelling as a form of some other lemma, with a capital if `capitalised`.

        A far rarer noun does not count: "Strasse" is "Straße", though it is also a plural of "Strass".
        """
        listed = (self._capitalised_lemma_of if capitalised else self.lemma_of).get(spelling, lemma)
        if plainer(listed, self._code) == plainer(lemma, self._code):
            return False
        return not capitalised or self._compounds(lemma) < _FAR_COMMONER * self._compounds(listed)


@lru_cache(1)
def dictionary_of(code: str, orthography: Orthography) -> Dictionary:
    return Dictionary(code, orthography)
