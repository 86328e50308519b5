"""The feature templates: what a model sees of an occurrence."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from bootstrap.arrays import Array, offsets_of, unit_rows
from bootstrap.hashing import mix
from bootstrap.text.analysis import Analysis
from bootstrap.vectors import MAX_WORDS, WordVectors, count_matrix

# A feature is a number: 0 for none, then the context words, then the hashes of the other templates.
_HASH_BITS = 22
FEATURES = MAX_WORDS + (1 << _HASH_BITS)

_OFFSETS = 5  # the token at each offset up to this, on either side
_PAIRS = ((-2, -1), (-1, 1), (1, 2))
LOCAL = 2 * _OFFSETS + len(_PAIRS) + 3  # and the word's own form, its capital, its place in the sentence
_SALTS = (mix(np.arange(LOCAL)) | np.uint64(1)).astype(np.uint32)

# Context words on either side, across sentence ends, and how they fade with distance.
# Chosen on semeval2007, semeval2015 and the coarse corpus.
_SIDE = 8
_FADE = np.arange(1, _SIDE + 1, dtype=np.float32) ** -0.7
_DISTANCE_WEIGHTS = np.concatenate([_FADE[::-1], _FADE])
WORDS = 2 * _SIDE


class Case(IntEnum):
    UNKNOWN = 0  # at the start of a sentence, or in a text with no capitals
    SMALL = 1
    CAPITAL = 2


@dataclass(frozen=True)
class Contexts:
    local: Array  # (occurrences, LOCAL) features
    words: Array  # (occurrences, WORDS) the nearest context words, in text order; 0 pads

    def __len__(self) -> int:
        return len(self.local)

    def __getitem__(self, chosen: Array | slice) -> "Contexts":
        return Contexts(self.local[chosen], self.words[chosen])

    def dense(self, vectors: WordVectors) -> Array:
        """(occurrences, dimensions): the context vectors, of length one."""
        return context_vectors(self.words, vectors)

    def sparse(self, vectors: WordVectors | None = None) -> tuple[Array, Array | None]:
        """(occurrences, LOCAL + WORDS) features, none twice in a row; given vectors, their TF-IDF values too."""
        words = np.sort(self.words, axis=1)
        repeated = np.zeros(words.shape, bool)
        repeated[:, 1:] = words[:, 1:] == words[:, :-1]
        features = np.concatenate([self.local, words * ~repeated], axis=1)
        if vectors is None:
            return features, None
        frequency = np.ones(words.shape, np.float32)
        for column in range(WORDS - 1, 0, -1):
            frequency[:, column - 1] += frequency[:, column] * repeated[:, column]
        tf_idf = (1 + np.log10(frequency)) * vectors.idf[words] * (features[:, LOCAL:] > 0)
        return features, np.concatenate([np.ones(self.local.shape, np.float32), tf_idf], axis=1)


def context_vectors(words: Array, vectors: WordVectors) -> Array:
    present = words > 0
    weights = np.broadcast_to(_DISTANCE_WEIGHTS, words.shape)[present]
    offsets = offsets_of(np.count_nonzero(present, axis=1)).astype(np.int32)
    return unit_rows(
        sparse.csr_array((weights, words[present], offsets), (len(words), len(vectors.keys))) @ vectors.vectors
    )


def _padded(values: Array, part: Array, parts: int, gap: int) -> Array:
    """Windows of `gap` values, over the values with `gap` zeros around each part: a window never spans two."""
    padded = np.zeros(len(values) + gap * (parts + 1), values.dtype)
    padded[np.arange(len(values)) + gap * (part + 1)] = values
    return sliding_window_view(padded, gap)


class ContextReader:
    """Reads the contexts of any spans of one text."""

    def __init__(self, analysis: Analysis, vectors: WordVectors) -> None:
        self._text = text = analysis.text
        self._vectors = vectors
        self._word, token = vectors.words(text, analysis.lexicon, analysis.cues.type_form)
        self._word_document = text.document[token]
        self._word_windows = _padded(self._word, self._word_document, len(text.documents), _SIDE)
        is_word = np.zeros(len(text.tokens), bool)
        is_word[token] = True
        self._words_before = offsets_of(is_word)

    @cached_property
    def _token_keys(self) -> Array:
        spelling = self._text.spelling
        return np.where(spelling.digit, 1, spelling.key).astype(np.uint32)[self._text.tokens.type]  # numbers are alike

    @cached_property
    def _token_windows(self) -> Array:
        return _padded(self._token_keys, self._text.sentence, len(self._text.sentence_offsets) - 1, _OFFSETS)

    @cached_property
    def document_vectors(self) -> Array:
        """(documents, dimensions), of length one."""
        counts = count_matrix(self._word_document, self._word, (len(self._text.documents), len(self._vectors.keys)))
        counts.data = 1 + np.log(counts.data)
        return unit_rows(counts @ self._vectors.vectors)

    def case(self, start: Array) -> Array:
        text = self._text
        upper = text.spelling.upper[text.tokens.type[start]]
        known = np.where(upper, ~text.initial[start], text.cased[text.document[start]])
        return known * np.where(upper, Case.CAPITAL, Case.SMALL)

    def words(self, start: Array, stop: Array) -> Array:
        shift = _SIDE * self._text.document[start]
        windows, before = self._word_windows, self._words_before
        return np.concatenate([windows[before[start] + shift], windows[before[stop] + shift + _SIDE]], axis=1)

    def contexts(self, start: Array, stop: Array) -> Contexts:
        text = self._text
        local = np.empty((len(start), LOCAL), np.uint32)
        local[:, :_OFFSETS] = self._token_windows[start + _OFFSETS * text.sentence[start]]
        local[:, _OFFSETS : 2 * _OFFSETS] = self._token_windows[stop + _OFFSETS * (text.sentence[stop - 1] + 1)]
        for place, pair in enumerate(_PAIRS, 2 * _OFFSETS):
            first, second = (local[:, _OFFSETS + offset - (offset > 0)] for offset in pair)
            local[:, place] = first * _SALTS[0] + second
        local[:, -3], local[:, -2], local[:, -1] = (
            self._token_keys[start],
            self.case(start),
            text.initial[start],
        )
        local += _SALTS
        local *= _SALTS
        local >>= np.uint32(32 - _HASH_BITS)
        local += np.uint32(MAX_WORDS)
        return Contexts(local.view(np.int32), self.words(start, stop))
