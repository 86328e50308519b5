"""Reduce a word to its singular and to its stem, so that a name matches its inflected and derived forms.

Stems are coarse on purpose. A match by stems alone is only a candidate, and has a feature that says so.
"""

import re
from collections.abc import Callable
from functools import cache

import Stemmer

from ...text.languages import ENGLISH

_Rewrites = list[tuple[re.Pattern[str], str]]


def _rewrites(*rules: tuple[str, str]) -> _Rewrites:
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]


_REGULAR_PLURALS = _rewrites(
    (r"(?<=..)ies$", "y"),
    (r"(?:(?<=ss)|(?<=x)|(?<=[cs]h)|(?<=..us))es$", ""),
    (r"(?<=..[^isu])s$", ""),
)
_AMERICAN_SPELLINGS = _rewrites(
    (r"[ao]e(?=..|a)", "e"),  # anaemia, oedema
    (r"(?<=...)our", "or"),
    (r"(?<=..[bt])re$", "er"),
    (r"(?<=...[iy])s(?=e$|ed$|ing$|ation)", "z"),
)
_CLASSICAL_NUMBER = re.compile(r"(?<=....)(?:ae|a|us|i|um|on|is|e)$|(?<=oma)ta$")  # nucleus, nuclei
_CLASSICAL_SUFFIXES = _rewrites(
    (r"(?<=....)(?:ia|ae|ium|eum|ius|eus|ial|eal|ari|ar|al|at|a|ic|ous|us|um|i|e|y|on|o|er)$", ""),  # retina, retinal
    (r"(?<=..[ao])s?t$", "s"),  # hypoplastic, hypoplasia; stenotic, stenosis
)


def _rewritten(word: str, rules: _Rewrites) -> str:
    for pattern, replacement in rules:
        word = pattern.sub(replacement, word)
    return word


@cache
def _snowball(language_code: str) -> Callable[[str], str]:
    """Return the Snowball stemmer of a language, or the identity if there is none."""
    try:
        return Stemmer.Stemmer(language_code, 0).stemWord
    except KeyError:
        return str


def regular_singular(word: str) -> str:
    """Remove a regular English plural ending from a lower-case word."""
    if word.endswith("s"):
        for pattern, replacement in _REGULAR_PLURALS:
            singular, count = pattern.subn(replacement, word)
            if count:
                return singular
    return word


def singular_and_stem(word: str, language_code: str) -> tuple[str, str]:
    """Return two keys of a lower-case word: one that its plural shares, and one that its derived forms share too.

    Outside English, Snowball's stem serves as both.
    """
    if language_code != ENGLISH.code:
        stem = _snowball(language_code)(word)
        return stem, stem
    word = _rewritten(regular_singular(word), _AMERICAN_SPELLINGS)
    stem = _snowball(language_code)(word.replace("omata", "oma"))
    return _CLASSICAL_NUMBER.sub("", word), _rewritten(stem, _CLASSICAL_SUFFIXES)
