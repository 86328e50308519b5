"""Second spellings of a word, which people use where a letter is hard to type or a reform dropped it.

A variant goes one way: "Fuss" may be "Fuß", but "Maße" is not "Masse". Letters that stand for each other in every
word are an orthography's `equivalents`.
"""

import re
import unicodedata
from collections.abc import Mapping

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
