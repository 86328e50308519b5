"""The feature templates: what a model sees of an occurrence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..core.arrays import Array, offsets_of, run_offsets
from ..core.hashing import mix
from ..core.kernels.indexing import padded
from ..core.kernels.sums import weighted_sums
from ..text.prepared import Prepared
from .vectors import MAX_WORDS, WordVectors
from .written import WrittenText

# A feature is a number: 0 for none, then the context words, then the hashes of the other templates.
HASH_BITS = 21
FEATURES = MAX_WORDS + (1 << HASH_BITS)

# The local templates, in order: pairs of tokens, single tokens, and the word's own form, capital and place.
PAIRS = ((-2, -1), (-1, 1), (1, 2))
OFFSETS = (-1, 1, -2, 2, -3, 3, -4, 4, -5, 5)
_REACH = max(OFFSETS)
NEIGHBOURING = len(PAIRS) + 4  # the first templates see no further than two tokens
COLLOCATIONS = len(PAIRS) + 2  # and these touch the word
LOCAL = len(PAIRS) + len(OFFSETS) + 3
SALTS = (mix(np.arange(LOCAL)) | np.uint64(1)).astype(np.uint32)[:, None]
_TEMPLATE_WEIGHTS = np.array([1, 1, 1, 1.5, 1.5, 0.7, 0.7, 0.3, 0.3, 0.2, 0.2, 0.2, 0.2, 1, 1, 0.3], np.float32)

# Context words on either side, across sentence ends, and how they fade with distance.
# Chosen on semeval2007, semeval2015 and the coarse corpus.
SIDE = 6
_FADE = np.arange(1, SIDE + 1, dtype=np.float32) ** -0.6
DISTANCE_WEIGHTS = np.concatenate([_FADE[::-1], _FADE])
WORDS = 2 * SIDE


def _unit_sums(offsets: Array, words: Array, weights: Array, vectors: WordVectors) -> Array:
    return weighted_sums(offsets, words, weights, vectors.vectors, unit=True)


def context_vectors(words: Array, vectors: WordVectors) -> Array:
    """(occurrences, dimensions): the sum of each context's word vectors, weighted by distance, of length one."""
    return _unit_sums(np.arange(len(words) + 1) * WORDS, words, np.tile(DISTANCE_WEIGHTS, len(words)), vectors)


@dataclass(frozen=True)
class ContextFeatures:
    local: Array  # (occurrences, LOCAL) features
    words: Array  # (occurrences, WORDS) the nearest context words, in text order; 0 pads

    def __len__(self) -> int:
        return len(self.local)

    def __getitem__(self, chosen: Array | slice) -> "ContextFeatures":
        if isinstance(chosen, slice):
            return ContextFeatures(self.local[chosen], self.words[chosen])
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return ContextFeatures(
            self.local.take(rows, axis=0), self.words.take(rows, axis=0)
        )  # which is quicker than indexing

    def features(self) -> Array:
        """(occurrences, LOCAL + WORDS): the local features and the bag of words, none twice."""
        words = np.sort(self.words, axis=1)
        words[:, 1:] *= words[:, 1:] != words[:, :-1]
        return np.concatenate([self.local, words], axis=1)

    def values(self, vectors: WordVectors) -> Array:
        """The value of each of `features`: 1, or TF-IDF for a word."""
        words = np.sort(self.words, axis=1)
        frequency = np.ones(words.shape, np.float32)
        first = words > 0
        for column in range(WORDS - 1, 0, -1):
            repeated = words[:, column] == words[:, column - 1]
            frequency[:, column - 1] += frequency[:, column] * repeated
            first[:, column] &= ~repeated
        tf_idf = (1 + np.log10(frequency)) * vectors.idf[words] * first
        return np.concatenate([np.ones(self.local.shape, np.float32), tf_idf], axis=1)


def local_vectors(local: Array) -> sparse.csr_array:
    """(occurrences, features) for comparing one word's occurrences by their first local templates, or by all.

    A feature counts by how near its template is to the word, and by how few of the occurrences have it.
    """
    rows, templates = local.shape
    _, feature, rows_with = np.unique(local.ravel(), return_inverse=True, return_counts=True)
    rarity = np.sqrt(np.log((rows + 1) / rows_with.clip(max=rows)))[feature]
    values = np.tile(_TEMPLATE_WEIGHTS[:templates], rows) * rarity
    return sparse.csr_array((values, feature, np.arange(rows + 1) * templates), (rows, len(rows_with)))


def template_names(text: Prepared, start: int, stop: int) -> list[str]:
    """An occurrence's local features for people: "_" is the word, "*" any token, "#" a number, "|" a sentence's end."""
    first, end = text.sentence_offsets[text.sentence[start] :][:2]

    def at(offset: int) -> str:
        token = offset + (start if offset < 0 else stop - 1)
        if not first <= token < end:
            return "|"
        kind = text.tokens.type[token]
        return "#" if text.spelling.digit[kind] else str(text.spelling.folded[kind])

    def name(*offsets: int) -> str:
        reach = range(min(*offsets, 0), max(*offsets, 0) + 1)
        return " ".join(at(offset) if offset in offsets else "*" if offset else "_" for offset in reach)

    return [*(name(*pair) for pair in PAIRS), *map(name, OFFSETS), "its form", "its case", "its place"]


class ContextReader:
    """Reads the contexts of any spans of one text. Spans in text order are read fastest."""

    def __init__(self, written: WrittenText, vectors: WordVectors) -> None:
        text = written.text
        self._written, self._text = written, text
        self.vectors = vectors
        self._word, token = vectors.words(text, written.lexicon, written.type_form, written.not_prose)
        self.word_token = token  # of each context word, in text order
        self._word_document = text.document[token]
        self.padded_words = padded(self._word, self._word_document, len(text.documents), SIDE)
        self._words_before = np.zeros(len(text.tokens) + 1, np.int32)
        self._words_before[token + 1] = 1
        np.cumsum(self._words_before, out=self._words_before)

    @cached_property
    def padded_tokens(self) -> Array:
        text = self._text
        keys = np.where(text.spelling.digit, 1, text.spelling.key).astype(np.uint32)  # all numbers are alike
        return padded(text.tokens.each(keys), text.sentence, len(text.sentence_offsets) - 1, _REACH)

    @cached_property
    def document_vectors(self) -> Array:
        """(documents, dimensions): the weighted sum of each document's word vectors, of length one."""
        narrow = len(self._text.documents) * MAX_WORDS < 1 << 32  # which sorts faster
        pairs = np.sort(
            self._word_document.astype(np.uint32 if narrow else np.uint64) * MAX_WORDS + self._word.view(np.uint32)
        )
        edges = run_offsets(pairs)
        document, word = np.divmod(pairs[edges[:-1]], MAX_WORDS)
        offsets = offsets_of(np.bincount(document.astype(np.int64), minlength=len(self._text.documents)))
        return _unit_sums(offsets, word, 1 + np.log(np.diff(edges), dtype=np.float32), self.vectors)

    @cached_property
    def document_words(self) -> Array:
        """How many context words each document has."""
        return np.diff(self._words_before[self._text.document_offsets])

    def case(self, start: Array) -> Array:
        return self._written.case.take(start)

    def token_indices(self, start: Array, stop: Array) -> tuple[Array, Array]:
        """The places in `padded_tokens` of each span's first and last token."""
        first, last = (ends + _REACH * (self._text.sentence.take(ends) + 1) for ends in (start, stop - 1))
        return first, last

    def word_indices(self, start: Array, stop: Array) -> tuple[Array, Array]:
        """The places in `padded_words` of the first context word from each span's start on, and the first after it."""
        shift = SIDE * (self._text.document.take(start) + 1)
        return self._words_before.take(start) + shift, self._words_before.take(stop) + shift

    def words(self, start: Array, stop: Array) -> Array:
        first, after = self.word_indices(start, stop)
        places = [first + step for step in range(-SIDE, 0)] + [after + step for step in range(SIDE)]
        return np.ascontiguousarray(self.padded_words.take(places).T)

    def wide_words(self, start: Array, stop: Array, side: int) -> Array:
        """(spans, 2 * side): so many context words on either side, within the document; 0 pads."""
        steps = np.arange(side)
        places = np.hstack([self._words_before[start, None] - side + steps, self._words_before[stop, None] + steps])
        edges = self._words_before[self._text.document_offsets]
        document = self._text.document[start, None]
        inside = (places >= edges[document]) & (places < edges[document + 1])
        return np.where(inside, np.append(self._word, 0).take(places, mode="clip"), 0).astype(np.int32)

    def word_tokens(self, start: int, stop: int) -> Array:
        """The token of each of an occurrence's `words`; any token where that is padding."""
        places = np.concatenate(
            [self._words_before[start] + np.arange(-SIDE, 0), self._words_before[stop] + np.arange(SIDE)]
        )
        return np.append(self.word_token, 0).take(places, mode="clip")

    def contexts(self, start: Array, stop: Array) -> ContextFeatures:
        text = self._text
        first, last = self.token_indices(start, stop)
        at = {offset: self.padded_tokens.take((first if offset < 0 else last) + offset) for offset in OFFSETS}
        pairs = [at[left] * SALTS[0] + at[right] for left, right in PAIRS]
        own = [self.padded_tokens.take(first), self.case(start), text.initial[start]]
        local = np.array([*pairs, *at.values(), *own], np.uint32)
        local += SALTS
        local *= SALTS
        local >>= np.uint32(32 - HASH_BITS)
        local += np.uint32(MAX_WORDS)
        return ContextFeatures(np.ascontiguousarray(local.view(np.int32).T), self.words(start, stop))
