"""Spelling without a dictionary: each language's normalisation rules, and the surface features of token types."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints, Mask, ranges, to_numpy_mask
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
_EXTRA_STOPS = {"el": (";",), "hy": (":",), **dict.fromkeys(["hi", "bn", "ne", "pa"], ("|",))}


@dataclass(frozen=True)
class Orthography:
    """A language's rules for normalising spellings and ending sentences. The defaults are those of English."""

    keeps_accents: bool = False  # whether accents tell words apart
    drops_optional_marks: bool = False
    capitals: Replacements = ()  # capitals whose lower case differs from Unicode's default
    equivalents: Replacements = ()  # interchangeable lower-case letters, as (variant, canonical)
    stops: tuple[str, ...] = _LATIN_STOPS  # the tokens that end a sentence
    closers: str = _CLOSERS  # the quotes and brackets that may follow a stop

    @property
    def unspaced_stops(self) -> list[str]:
        """The sentence terminators of non-Latin scripts that end a sentence even if no space follows."""
        return [stop for stop in self.stops if stop in _OTHER_STOPS]

    def _without_marks(self, spellings: pa.Array) -> pa.Array:
        return pc.replace_substring_regex(spellings, _OPTIONAL_MARKS, r"\1") if self.drops_optional_marks else spellings

    def fold(self, spellings: pa.Array) -> pa.Array:
        """Lower-case and normalise each word, so that the variant spellings of a word compare equal."""
        for capital, small in self.capitals:
            spellings = pc.replace_substring(spellings, capital, small)
        folded = self._without_marks(fold(spellings, self.keeps_accents))
        for letter, canonical in self.equivalents:
            folded = pc.replace_substring(folded, letter, canonical)
        return folded

    def with_case(self, spellings: pa.Array) -> pa.Array:
        """Normalise each word for case-sensitive matching: compose accents and drop optional diacritics."""
        return self._without_marks(normalise(spellings))

    def lemma(self, written: str) -> str:
        """Normalise a word or phrase to an inventory's lemma: lower case, composed accents, underscores for spaces."""
        written = unicodedata.normalize("NFC", written)
        for capital, small in self.capitals:
            written = written.replace(capital, small)
        if self.drops_optional_marks:
            written = re.sub(_OPTIONAL_MARKS, r"\1", written)
        # Python's lower case of "İ" is two characters, and Arrow's is "i".
        return "_".join(written.replace("İ", "i").lower().replace("’", "'").split())


def orthography_of(code: str) -> Orthography:
    """Return the current orthography of a language other than English, by its ISO 639-1 code."""
    return Orthography(
        keeps_accents=True,
        drops_optional_marks=True,
        capitals=_CAPITALS.get(code, ()),
        equivalents=_EQUIVALENTS.get(code, ()),
        stops=_LATIN_STOPS + _OTHER_STOPS + _EXTRA_STOPS.get(code, ()),
        closers=_CHINESE_CLOSERS if code == "zh" else _CLOSERS + "“‘’«」』",  # German closes with “ and «
    )


def first_orthography_of(code: str) -> Orthography:
    """Return the legacy orthography, for a run that stored its language under the bare code ("es", not "es.2").

    Such a run identifies its labelled occurrences by their sentences, so its sentence splitting must never change.
    """
    return Orthography(keeps_accents=True, closers=_CHINESE_CLOSERS if code == "zh" else _CLOSERS)


class Shape(IntEnum):
    """A word's capitalisation pattern."""

    SMALL = 0
    CAPITALISED = 1
    CAPITALS = 2  # two or more capitals, and no lower case except a plural "s"


@lru_cache(256)
def _word_hashes(words: tuple[str, ...]) -> Ints:
    return hash_strings(list(words))


def shapes(written: pa.Array) -> Ints:
    """Return the capitalisation `Shape` of each word."""
    starts_upper = to_numpy_mask(pc.utf8_is_upper(pc.utf8_slice_codeunits(written, 0, 1)))
    all_upper = to_numpy_mask(pc.utf8_is_upper(pc.utf8_rtrim(written, "s")))
    all_upper = all_upper & to_numpy_mask(pc.invert(pc.utf8_is_lower(pc.utf8_slice_codeunits(written, 1, 2))))
    return starts_upper.astype(np.int8) + (starts_upper & all_upper & (pc.utf8_length(written).to_numpy() > 1))


@dataclass(frozen=True)
class Spelling:
    """The normalised spelling and the surface features of each token type in a text."""

    folded: pa.Array  # (types,) lower-cased and normalised
    key: Ints  # (types,) the hash of the folded spelling
    upper: Mask  # (types,) starts with a capital
    lower: Mask  # (types,) starts with a lower-case letter
    digit: Mask  # (types,) starts with a digit
    letter: Mask  # (types,) starts with a letter of any script
    length: Ints  # (types,) in characters

    @staticmethod
    def of(spellings: pa.Array, orthography: Orthography) -> "Spelling":
        folded = orthography.fold(spellings)
        first = pc.utf8_slice_codeunits(spellings, 0, 1)
        return Spelling(
            folded=folded,
            key=hash_strings(folded),
            upper=to_numpy_mask(pc.utf8_is_upper(first)),
            lower=to_numpy_mask(pc.utf8_is_lower(first)),
            digit=to_numpy_mask(pc.utf8_is_digit(first)),
            letter=to_numpy_mask(pc.utf8_is_alpha(first)),
            length=pc.utf8_length(folded).to_numpy(),
        )

    @cached_property
    def _by_key(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.key)
        return order, self.key[order]

    def _types(self, wanted: Ints) -> tuple[Ints, Ints]:
        """Return the indices of the types with these hashes, concatenated, and the number of types for each hash."""
        order, keys = self._by_key
        first = keys.searchsorted(wanted, "left")
        stop = keys.searchsorted(wanted, "right")
        return order[ranges(first, stop - first)], stop - first

    def has_key(self, wanted: Ints) -> Mask:
        """Return a (types,) mask of the types whose folded spelling has one of these hashes."""
        mask = np.zeros(len(self.key), bool)
        mask[self._types(wanted)[0]] = True
        return mask

    @cached_property
    def _types_among(self) -> dict[tuple[str, ...], Ints]:
        """A cache from each word list already looked up to the indices of the token types that spell its words."""
        return {}

    def among(self, words: Iterable[str]) -> Mask:
        """Return a (types,) mask of the types whose folded spelling is one of these lower-case words."""
        words = tuple(words)
        if words not in self._types_among:
            self._types_among[words] = self._types(_word_hashes(words))[0]
        mask = np.zeros(len(self.key), bool)
        mask[self._types_among[words]] = True
        return mask

    def values(self, word_values: Mapping[str, int]) -> Ints:
        """Look up each type's folded spelling in a mapping. Return a (types,) array, with -1 where it is absent."""
        type_values = np.full(len(self.key), -1, np.int32)
        types, counts = self._types(_word_hashes(tuple(word_values)))
        type_values[types] = np.repeat(np.fromiter(word_values.values(), np.int32), counts)
        return type_values
