"""Which spellings a language takes for the same word, and which marks end its sentences.

What the spelling of each token type says, before any dictionary is opened.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, flags, ranges
from ..core.hashing import hash_strings
from .tokens import fold, normalise

Replacements = tuple[tuple[str, str], ...]

# Marks that writers may leave out: Hebrew points, Arabic vowels and the tatweel, and the stress on a Cyrillic letter.
# The pattern serves both Python and Arrow. Its group is the Cyrillic letter, which stays.
_OPTIONAL_MARKS = (
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065f\u0670\u06d6-\u06ed]"
    "|([\u0400-\u04ff])[\u0300\u0301]+"
)
_LATIN_STOPS = (".", "!", "?", "。", "...")
# Devanagari and its kin, Arabic and Urdu, Armenian, Ethiopic, Burmese, Khmer and Tibetan.
_OTHER_STOPS = tuple("।॥؟۔։።፧။។།")
_CLOSERS = "\"')]”»"


@dataclass(frozen=True)
class Orthography:
    """The rules of one language's writing. The defaults are those of English."""

    keeps_accents: bool = False  # whether accents tell words apart
    drops_optional_marks: bool = False
    capitals: Replacements = ()  # capitals whose small letter is not Unicode's
    equivalents: Replacements = ()  # small letters that are typed for each other, and the one that stands for both
    stops: tuple[str, ...] = _LATIN_STOPS  # the tokens that end a sentence
    closers: str = _CLOSERS  # the quotes and brackets that may follow a stop

    @property
    def unspaced_stops(self) -> list[str]:
        """The stops of other scripts, which end a sentence even if no space follows."""
        return [stop for stop in self.stops if stop in _OTHER_STOPS]

    def _without_marks(self, spellings: pa.Array) -> pa.Array:
        return pc.replace_substring_regex(spellings, _OPTIONAL_MARKS, r"\1") if self.drops_optional_marks else spellings

    def fold(self, spellings: pa.Array) -> pa.Array:
        """Lower-case each word, and give the spellings of one word the same letters."""
        for capital, small in self.capitals:
            spellings = pc.replace_substring(spellings, capital, small)
        folded = self._without_marks(fold(spellings, self.keeps_accents))
        for letter, usual in self.equivalents:
            folded = pc.replace_substring(folded, letter, usual)
        return folded

    def with_case(self, spellings: pa.Array) -> pa.Array:
        """Normalise each word for a match that minds case: composed accents, and no optional marks."""
        return self._without_marks(normalise(spellings))

    def lemma(self, written: str) -> str:
        """Spell a word or phrase as an inventory names it: lower case, composed accents, underscores for spaces."""
        written = unicodedata.normalize("NFC", written)
        for capital, small in self.capitals:
            written = written.replace(capital, small)
        if self.drops_optional_marks:
            written = re.sub(_OPTIONAL_MARKS, r"\1", written)
        # Python's small letter for "İ" is two characters, and Arrow's is "i".
        return "_".join(written.replace("İ", "i").lower().replace("’", "'").split())


_CHINESE_CLOSERS = ")]”’」』"
_DOTLESS_I = (("I\N{COMBINING DOT ABOVE}", "i"), ("İ", "i"), ("I", "ı"))
_CAPITALS = {"tr": _DOTLESS_I, "az": _DOTLESS_I}
_STRESSED_CYRILLIC = (("ѐ", "е"), ("ѝ", "и"))
_ARABIC_KEYBOARD = (("ي", "ی"), ("ك", "ک"))
_EQUIVALENTS = {
    "fr": (("œ", "oe"), ("æ", "ae")),
    "ro": (("ş", "ș"), ("ţ", "ț")),
    "el": (("ς", "σ"),),
    "la": tuple(zip("āēīōū", "aeiou", strict=True)),
    **dict.fromkeys(["ru", "uk", "be"], _STRESSED_CYRILLIC),
    **dict.fromkeys(["fa", "ur"], _ARABIC_KEYBOARD),
}
# The Greek question mark, and what keyboards give for the Armenian stop and the danda.
_OWN_STOPS = {"el": (";",), "hy": (":",), **dict.fromkeys(["hi", "bn", "ne", "pa"], ("|",))}


def orthography_of(code: str) -> Orthography:
    """The orthography of a language other than English, by its code of ISO 639-1."""
    return Orthography(
        keeps_accents=True,
        drops_optional_marks=True,
        capitals=_CAPITALS.get(code, ()),
        equivalents=_EQUIVALENTS.get(code, ()),
        stops=_LATIN_STOPS + _OTHER_STOPS + _OWN_STOPS.get(code, ()),
        closers=_CHINESE_CLOSERS if code == "zh" else _CLOSERS + "“‘’«」』",  # German closes with “ and «
    )


def first_orthography_of(code: str) -> Orthography:
    """The orthography of a run whose language is stored under its bare code. Its rows are known by these sentences."""
    return Orthography(keeps_accents=True, closers=_CHINESE_CLOSERS if code == "zh" else _CLOSERS)


class Shape(IntEnum):
    SMALL = 0
    CAPITALISED = 1
    CAPITALS = 2  # two or more, and no small letter but a plural's


@lru_cache(256)
def _keys(words: tuple[str, ...]) -> Array:
    return hash_strings(list(words))


def shapes(written: pa.Array) -> Array:
    """The `Shape` of each word."""
    upper = flags(pc.utf8_is_upper(pc.utf8_slice_codeunits(written, 0, 1)))
    capitals = flags(pc.utf8_is_upper(pc.utf8_rtrim(written, "s")))
    capitals = capitals & flags(pc.invert(pc.utf8_is_lower(pc.utf8_slice_codeunits(written, 1, 2))))
    return upper.astype(np.int8) + (upper & capitals & (pc.utf8_length(written).to_numpy() > 1))


@dataclass(frozen=True)
class Spelling:
    folded: pa.Array  # (types,)
    key: Array  # (types,) the hash of the folded spelling
    upper: Array  # (types,) starts with a capital
    lower: Array  # (types,) starts with a small letter
    digit: Array  # (types,) starts with a digit
    letter: Array  # (types,) starts with a letter of any script
    length: Array  # (types,) in characters

    @staticmethod
    def of(spellings: pa.Array, orthography: Orthography) -> "Spelling":
        folded = orthography.fold(spellings)
        first = pc.utf8_slice_codeunits(spellings, 0, 1)
        return Spelling(
            folded=folded,
            key=hash_strings(folded),
            upper=flags(pc.utf8_is_upper(first)),
            lower=flags(pc.utf8_is_lower(first)),
            digit=flags(pc.utf8_is_digit(first)),
            letter=flags(pc.utf8_is_alpha(first)),
            length=pc.utf8_length(folded).to_numpy(),
        )

    @cached_property
    def _by_key(self) -> tuple[Array, Array]:
        order = np.argsort(self.key)
        return order, self.key[order]

    def _types(self, wanted: Array) -> tuple[Array, Array]:
        """The types that have these keys, and how many there are of each."""
        order, keys = self._by_key
        first = keys.searchsorted(wanted, "left")
        stop = keys.searchsorted(wanted, "right")
        return order[ranges(first, stop - first)], stop - first

    def has_key(self, wanted: Array) -> Array:
        """Which types have one of these keys."""
        found = np.zeros(len(self.key), bool)
        found[self._types(wanted)[0]] = True
        return found

    @cached_property
    def _types_among(self) -> dict[tuple[str, ...], Array]:
        return {}

    def among(self, words: Iterable[str]) -> Array:
        """Which types are one of these lower-case words."""
        words = tuple(words)
        if words not in self._types_among:
            self._types_among[words] = self._types(_keys(words))[0]
        found = np.zeros(len(self.key), bool)
        found[self._types_among[words]] = True
        return found

    def values(self, of_words: Mapping[str, int]) -> Array:
        """Each type's value, or -1."""
        found = np.full(len(self.key), -1, np.int32)
        (types, counts) = self._types(_keys(tuple(of_words)))
        found[types] = np.repeat(np.fromiter(of_words.values(), np.int32), counts)
        return found
