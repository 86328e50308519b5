"""Find known token sequences in a text, by extending a rolling hash from every candidate start."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.arrays import Ints, Mask, doubled_until
from ..core.hashing import hash_pair
from ..core.kernels import text as kernel
from ..core.kernels.compiling import flat
from ..core.kernels.indexing import find_hashes
from .language import Language
from .languages import ENGLISH, language_named
from .prepared import Prepared, prepare_texts
from .tokens import Spans, with_plain_hyphens

_MAX_KEYS_PER_WORD = 5  # per 64-bit word of a Bloom filter


def _type_keys(text: Prepared, exact: bool) -> Ints:
    """Return the hash of each type's spelling: case-sensitive if `exact`, otherwise folded."""
    return text.spelling.cased_key if exact else text.spelling.key


def _with_bloom_filter(keys: Ints) -> kernel.FilteredHashes:
    keys = flat(keys, np.uint64)
    bits = np.zeros(doubled_until(1, len(keys) / _MAX_KEYS_PER_WORD), np.uint64)
    kernel.fill_bloom_filter(keys, bits)
    return kernel.FilteredHashes(keys, bits)


class IndexedPhrases(NamedTuple):
    """A phrase set, with the phrase index and the length in tokens of each string that the set was built from."""

    phrases: "Phrases"
    indices: Ints  # (strings,) each string's index in the set
    lengths: Ints  # (strings,) in tokens


@dataclass(frozen=True)
class Phrases:
    """A set of phrases of one or more tokens, stored as hashes. A phrase's index is its position in `keys`.

    Unless `exact`, matching ignores case and hyphens, and in English also accents.
    """

    exact: bool
    keys: Ints  # (phrases,) sorted hashes
    prefixes: Ints  # sorted hashes of every proper prefix of a phrase
    language_name: str = ENGLISH.name

    @staticmethod
    def build(written: list[str], language: Language, exact: bool = False) -> IndexedPhrases:
        """Tokenise and hash these strings into a phrase set. Strings that normalise alike share one phrase."""
        spellings = [with_plain_hyphens(phrase if exact else phrase.replace("_", " ")) for phrase in written]
        text = prepare_texts(spellings, language)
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
            rolled[longer] = hash_pair(rolled[longer], keys[text.tokens.type[token]] + (text.hyphenated(token) & exact))
        distinct, index = np.unique(rolled, return_inverse=True)
        phrases = Phrases(exact, distinct, np.unique(np.concatenate(prefixes)), language.name)
        return IndexedPhrases(phrases, index, lengths)

    @property
    def language(self) -> Language:
        return language_named(self.language_name)

    def numbers(self, written: list[str]) -> Ints:
        """Return each string's index in this phrase set, or -1."""
        queries = Phrases.build(written, self.language, self.exact)
        return find_hashes(self.keys, queries.phrases.keys)[queries.indices]

    def of_types(self, text: Prepared) -> Ints:
        """Return, for each token type, the index of the one-token phrase that it matches, or -1."""
        return find_hashes(self.keys, _type_keys(text, self.exact))

    @cached_property
    def _sifted(self) -> tuple[kernel.FilteredHashes, kernel.FilteredHashes]:
        return _with_bloom_filter(self.keys), _with_bloom_filter(self.prefixes)

    def may_start(self, text: Prepared) -> Mask:
        """Return a (types,) mask of the token types that are a phrase, or the first token of one."""
        return find_hashes(self._starts, _type_keys(text, self.exact)) >= 0

    @cached_property
    def _starts(self) -> Ints:
        return np.union1d(self.keys, self.prefixes)

    def match_longer(self, text: Prepared, within: Mask | None = None) -> Spans:
        """Find every match of two or more tokens within a sentence. A span's value is its phrase's index.

        With `within`, a (tokens,) mask, only matches that start there are found.
        """
        if not len(self.prefixes):
            return Spans.none()
        keys = _type_keys(text, self.exact)
        count = len(text.tokens)
        starts = text.tokens.where(find_hashes(self.prefixes, keys) >= 0)
        if within is not None:
            starts = starts[within[starts]]
        continues_sentence = np.ones(count + 1, bool)
        hyphenated = np.zeros(count, bool)
        continues_sentence[text.sentence_offsets] = False
        if self.exact and len(starts):  # "GPT-4" is not "GPT 4"
            hyphenated = text.hyphenated(np.arange(count))
        masks = (flat(mask, np.bool_) for mask in (continues_sentence, text.joins, hyphenated))
        tokens = kernel.PhraseTokens(flat(text.tokens.type, np.int32), flat(keys, np.uint64), *masks)
        capacity = -1
        match_count = len(starts)
        while match_count > capacity:  # run again with a larger buffer if the matches did not fit
            capacity = match_count
            matches = np.empty((capacity, 3), np.int64)
            match_count = kernel.match_multiword_phrases(starts, tokens, *self._sifted, matches)
        return Spans(*matches[:match_count].T.copy())

    def match(self, text: Prepared) -> Spans:
        """Find every match of a phrase, of any length. A span's value is its phrase's index."""
        phrase = self.of_types(text)
        single = text.tokens.where(phrase >= 0)
        return self.match_longer(text) + Spans(single, single + 1, phrase[text.tokens.type[single]])
