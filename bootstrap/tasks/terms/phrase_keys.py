"""Hashes and traits of phrases, by which a span of text is compared with a name."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, Ints, Mask, offsets_of, ranges
from ...core.hashing import hash_rows, mix
from ...text.spelling import Shape
from ...text.tokens import DASHES, HYPHENS
from .vocabulary import StemmedText

_LONGEST_ACRONYM = 8  # characters


def row_sums(values: Array, offsets: Ints) -> Array:
    """Sum each row of a ragged array of integers. Hashes wrap round."""
    sums = np.zeros(len(values) + 1, np.uint64 if values.dtype == np.uint64 else np.int64)
    np.cumsum(values, out=sums[1:])
    return sums[offsets[1:]] - sums[offsets[:-1]]


@dataclass(frozen=True)
class PhraseKeys:
    """Keys of phrases, from the strictest to the loosest. Arrays are (phrases,). Links are not counted as words."""

    cased: Ints  # its words in order, with their case
    exact: Ints  # its words and links in order, without hyphens
    ordered: Ints  # the singulars of its words, in order
    unordered: Ints  # the same in any order
    words: Ints
    links: Ints  # without hyphens
    characters: Ints  # in its words
    is_acronym: Mask  # whether it is short, has no plain word, and has an inner capital or only single letters
    is_capitalised: Mask  # whether its first and last words start with no small letter

    @staticmethod
    def of(words: StemmedText, start: Ints, stop: Ints) -> "PhraseKeys":
        """Compute the keys of token spans that are not empty."""
        spelling = words.text.spelling
        token_type = words.text.tokens.type
        tokens = ranges(start, stop - start)
        offsets = offsets_of(stop - start)

        is_kept = ~spelling.among([*HYPHENS, *DASHES])[token_type[tokens]]
        kept_counts = row_sums(is_kept, offsets)
        exact = hash_rows(spelling.key[token_type[tokens[is_kept]]], offsets_of(kept_counts))

        is_word = ~words.is_link[tokens]
        counts = row_sums(is_word, offsets)
        offsets = offsets_of(counts)
        types = token_type[tokens[is_word]]
        characters = row_sums(spelling.length[types], offsets)
        has_inner_capital = row_sums(words.is_mixed_case[types], offsets) > 0
        has_small_word = row_sums((words.shape[types] == Shape.SMALL) & spelling.lower[types], offsets) > 0
        has_plain_word = row_sums(words.has_small_letters[types], offsets) > 0
        is_initials = (characters == counts) & ~has_small_word
        return PhraseKeys(
            cased=hash_rows(words.cased_key[types], offsets),
            exact=exact,
            ordered=hash_rows(words.keys.singular[types], offsets),
            unordered=row_sums(mix(words.keys.singular[types]), offsets),
            words=counts.astype(np.int16),
            links=(kept_counts - counts).astype(np.int16),
            characters=characters.astype(np.int16),
            is_acronym=(has_inner_capital | is_initials) & (characters <= _LONGEST_ACRONYM) & ~has_plain_word,
            is_capitalised=~spelling.lower[token_type[start]] & ~spelling.lower[token_type[stop - 1]],
        )

    def __getitem__(self, rows: Ints | Mask) -> "PhraseKeys":
        return PhraseKeys(*(column[rows] for column in vars(self).values()))
