"""Find known sequences of tokens, by rolling a hash along all the candidates at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Array, doubled_until
from ..core.hashing import chain, hash_strings
from ..core.kernels import phrases as kernel
from ..core.kernels.compiling import flat
from ..core.kernels.indexing import find_hashes
from .language import Language
from .languages import ENGLISH, language_named
from .prepared import Prepared, prepare_texts
from .tokens import Spans, with_plain_hyphens

_KEYS_IN_A_WORD = 5  # of a sieve, at most


def _type_keys(text: Prepared, exact: bool) -> Array:
    return hash_strings(text.language.orthography.with_case(text.tokens.spellings)) if exact else text.spelling.key


def _sift(keys: Array) -> kernel.Sifted:
    keys, sieve = flat(keys, np.uint64), np.zeros(doubled_until(1, len(keys) / _KEYS_IN_A_WORD), np.uint64)
    kernel.fill_sieve(keys, sieve)
    return kernel.Sifted(keys, sieve)


@dataclass(frozen=True)
class Phrases:
    """A set of phrases of one or more tokens. Unless `exact`, case and hyphens do not count, nor accents in English."""

    exact: bool
    keys: Array  # (phrases,) sorted
    prefixes: Array  # sorted keys of every shorter start of a phrase
    language_name: str = ENGLISH.name

    @staticmethod
    def build(written: list[str], language: Language, exact: bool = False) -> tuple["Phrases", Array, Array]:
        """The set of these phrases, with each one's number in the set and its length in tokens."""
        text = prepare_texts(
            [with_plain_hyphens(each if exact else each.replace("_", " ")) for each in written], language
        )
        keys = _type_keys(text, exact)
        first = text.document_offsets[:-1]
        lengths = np.diff(text.document_offsets)
        rolled = np.zeros(len(written), np.uint64)
        rolled[lengths > 0] = keys[text.tokens.type[first[lengths > 0]]]
        prefixes = [rolled[:0]]
        for step in range(1, lengths.max(initial=0)):
            longer = np.flatnonzero(lengths > step)
            prefixes.append(rolled[longer])
            token = first[longer] + step
            rolled[longer] = chain(rolled[longer], keys[text.tokens.type[token]] + (text.hyphenated(token) & exact))
        distinct, number = np.unique(rolled, return_inverse=True)
        return Phrases(exact, distinct, np.unique(np.concatenate(prefixes)), language.name), number, lengths

    @property
    def language(self) -> Language:
        return language_named(self.language_name)

    def numbers(self, written: list[str]) -> Array:
        """The number of each of these phrases, or -1."""
        others, number, _ = Phrases.build(written, self.language, self.exact)
        return find_hashes(self.keys, others.keys)[number]

    def of_types(self, text: Prepared) -> Array:
        """The number of the one-token phrase that each type is, or -1."""
        return find_hashes(self.keys, _type_keys(text, self.exact))

    @cached_property
    def _sifted(self) -> tuple[kernel.Sifted, kernel.Sifted]:
        return _sift(self.keys), _sift(self.prefixes)

    def match_longer(self, text: Prepared) -> Spans:
        """Every match of two or more tokens within a sentence. The value is the phrase's number."""
        keys = _type_keys(text, self.exact)
        count = len(text.tokens)
        starts = text.tokens.where(find_hashes(self.prefixes, keys) >= 0)
        goes_on = np.ones(count + 1, bool)
        hyphenated = np.zeros(count, bool)
        goes_on[text.sentence_offsets] = False
        if self.exact and len(starts):  # "GPT-4" is not "GPT 4"
            hyphenated = text.hyphenated(np.arange(count))
        flags = (flat(each, np.bool_) for each in (goes_on, text.joins, hyphenated))
        tokens = kernel.Text(flat(text.tokens.type, np.int32), flat(keys, np.uint64), *flags)
        room = -1
        found = len(starts)
        while found > room:
            room = found
            matches = np.empty((room, 3), np.int64)
            found = kernel.longer_phrases(starts, tokens, *self._sifted, matches)
        return Spans(*matches[:found].T.copy())

    def match(self, text: Prepared) -> Spans:
        """Every match of a phrase, of any length. The value is the phrase's number."""
        number = text.tokens.each(self.of_types(text))
        single = np.flatnonzero(number >= 0)
        return self.match_longer(text) + Spans(single, single + 1, number[single])
