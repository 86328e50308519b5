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

from ..core.arrays import Ints, Mask, stable_order, string_buffers
from ..core.hashing import hash_strings
from ..core.kernels.compiling import flat
from ..core.kernels.indexing import fill_by_key
from ..core.kernels.tokenising import word_traits
from .characters import CASES, enter_new_characters
from .tokens import fold, normalise
from .word_lists import Membership

Replacements = tuple[tuple[str, str], ...]
_UPPER, _LOWER, _DIGIT, _LETTER, _IN_CAPITALS = range(5)  # the rows of `word_traits`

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


@lru_cache(64)
def _word_hashes(words: tuple[str, ...]) -> Ints:
    return flat(hash_strings(list(words)), np.uint64)


def _traits(written: pa.Array) -> Mask:
    offsets, data = string_buffers(written)
    data = flat(data, np.uint8)
    enter_new_characters(data)
    traits: Mask = word_traits(data, offsets, CASES)
    return traits


def _shapes(traits: Mask) -> Ints:
    return traits[_UPPER].view(np.int8) + traits[_IN_CAPITALS].view(np.int8)


def shapes(written: pa.Array) -> Ints:
    """Return the capitalisation `Shape` of each word."""
    return _shapes(_traits(written))


@dataclass(frozen=True)
class Spelling:
    """The normalised spelling and the surface features of each token type in a text, each computed on first use."""

    written: pa.Array  # (types,)
    orthography: Orthography

    @cached_property
    def folded(self) -> pa.Array:
        """(types,) lower-cased and normalised."""
        return self.orthography.fold(self.written)

    @cached_property
    def key(self) -> Ints:
        """(types,) the hash of the folded spelling."""
        return hash_strings(self.folded)

    @cached_property
    def cased_key(self) -> Ints:
        """(types,) the hash of the spelling for case-sensitive matching."""
        return hash_strings(self.orthography.with_case(self.written))

    @cached_property
    def _traits(self) -> Mask:
        return _traits(self.written)

    @property
    def upper(self) -> Mask:
        """(types,) starts with a capital."""
        return self._traits[_UPPER]

    @property
    def lower(self) -> Mask:
        """(types,) starts with a lower-case letter."""
        return self._traits[_LOWER]

    @property
    def digit(self) -> Mask:
        """(types,) starts with a digit."""
        return self._traits[_DIGIT]

    @property
    def letter(self) -> Mask:
        """(types,) starts with a letter of any script."""
        return self._traits[_LETTER]

    @cached_property
    def length(self) -> Ints:
        """(types,) of the folded spelling, in characters."""
        return pc.utf8_length(self.folded).to_numpy()

    @cached_property
    def shape(self) -> Ints:
        """(types,) the capitalisation `Shape`."""
        return _shapes(self._traits)

    @cached_property
    def _by_key(self) -> tuple[Ints, Ints]:
        """The types' hashes in order, and the type of each."""
        order = stable_order(self.key)
        return self.key[order], order

    def has_key(self, wanted: Ints) -> Mask:
        """Return a (types,) mask of the types whose folded spelling has one of these hashes."""
        mask = np.zeros(len(self.key), bool)
        fill_by_key(*self._by_key, flat(wanted, np.uint64), np.ones(len(wanted), bool), mask)
        return mask

    @cached_property
    def _membership(self) -> Membership:
        return Membership(self.key)

    def among(self, words: Iterable[str]) -> Mask:
        """Return a new (types,) mask of the types whose folded spelling is one of these lower-case words."""
        return self._membership.of(words if isinstance(words, (str, frozenset)) else tuple(words))

    def values(self, word_values: Mapping[str, int]) -> Ints:
        """Look up each type's folded spelling in a mapping. Return a (types,) array, with -1 where it is absent."""
        type_values = np.full(len(self.key), -1, np.int32)
        values = np.fromiter(word_values.values(), np.int32, len(word_values))
        fill_by_key(*self._by_key, _word_hashes(tuple(word_values)), values, type_values)
        return type_values
