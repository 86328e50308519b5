"""The Unicode properties of characters, in tables by code point that the kernels read.

Filling the tables for all of Unicode would take a second, so a character is entered when it is first met.
"""

import sys
import threading
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints, offsets_of, strings_from, to_numpy_mask
from ..core.kernels.tokenising import DIGIT, LETTER, MARK, SPACE, UNCLASSIFIED, unclassified_code_points

SOFT_HYPHEN = "\N{SOFT HYPHEN}"

CLASSES = np.full(sys.maxunicode + 1, UNCLASSIFIED, np.uint8)  # for the tokeniser
CASES = np.zeros(sys.maxunicode + 1, np.uint8)  # bits, as `word_traits` describes them
_ENTERING = threading.Lock()


def _character_class(character: str) -> int:
    """Classify a character as `SPACE`, `MARK` (punctuation and symbols), `LETTER` or `DIGIT`."""
    category = unicodedata.category(character)
    if character == SOFT_HYPHEN:
        return LETTER
    if category[0] in "ZC" or "\ufe00" <= character <= "\ufe0f":  # variation selectors, which follow emoji
        return SPACE
    if category[0] in "LM":
        return LETTER
    return DIGIT if category == "Nd" else MARK


def _as_column(strings: list[str]) -> pa.Array:
    """Build an Arrow array without `pa.array`, which imports pandas if that is installed."""
    encoded = [string.encode() for string in strings]
    return strings_from(offsets_of(np.array(list(map(len, encoded)))), np.frombuffer(b"".join(encoded), np.uint8))


def _enter(codes: Ints) -> None:
    characters = list(map(chr, codes.tolist()))
    alone = _as_column(characters)
    after_capital = _as_column([f"A{character}" for character in characters])
    tests = [pc.utf8_is_upper(alone), pc.utf8_is_lower(alone), pc.utf8_is_digit(alone), pc.utf8_is_alpha(alone)]
    bits = np.array([to_numpy_mask(test) for test in (*tests, pc.utf8_is_upper(after_capital))])
    CASES[codes] = np.packbits(bits, axis=0, bitorder="little")[0]
    CLASSES[codes] = list(map(_character_class, characters))  # last, since it says that a character is entered


def enter_new_characters(data: Ints) -> None:
    """Make sure that the tables have every character of these UTF-8 bytes."""
    non_ascii = (data >= 0xC0).nonzero()[0]
    if len(non_ascii):
        codes = unclassified_code_points(data, CLASSES, non_ascii)
        if len(codes):
            with _ENTERING:
                _enter(np.unique(codes))


_enter(np.arange(128))
