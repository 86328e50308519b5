"""Feature templates: the local collocations and the bag of context words that a classifier sees of an occurrence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..core.arrays import Floats, Ints, Mask, offsets_of, run_offsets
from ..core.hashing import mix
from ..core.kernels.indexing import padded
from ..core.kernels.scoring import weighted_sums
from ..text.prepared import Prepared
from .vectors import MAX_WORDS, WordVectors
from .written import WrittenText

# A feature is an integer: 0 for none, then the context words' indices, then the hashes of the local templates.
HASH_BITS = 21
FEATURES = MAX_WORDS + (1 << HASH_BITS)

# The local templates, in order: token pairs, single tokens, and the target's form, case and sentence-initial flag.
PAIRS = ((-2, -1), (-1, 1), (1, 2))
OFFSETS = (-1, 1, -2, 2, -3, 3, -4, 4, -5, 5)
_REACH = max(OFFSETS)
NEIGHBOURING = len(PAIRS) + 4  # this many leading templates see no further than two tokens
COLLOCATIONS = len(PAIRS) + 2  # this many see only tokens that adjoin the target
LOCAL = len(PAIRS) + len(OFFSETS) + 3
SALTS = (mix(np.arange(LOCAL)) | np.uint64(1)).astype(np.uint32)[:, None]
_TEMPLATE_WEIGHTS = np.array([1, 1, 1, 1.5, 1.5, 0.7, 0.7, 0.3, 0.3, 0.2, 0.2, 0.2, 0.2, 1, 1, 0.3], np.float32)

# The number of context words on each side, across sentence ends, and how their weight decays with distance.
# Chosen on semeval2007, semeval2015 and the coarse corpus.
SIDE = 6
_DECAY = np.arange(1, SIDE + 1, dtype=np.float32) ** -0.6
DISTANCE_WEIGHTS = np.concatenate([_DECAY[::-1], _DECAY])
WORDS = 2 * SIDE
_STEPS = np.arange(SIDE)


def _unit_sums(offsets: Ints, words: Ints, weights: Floats, vectors: WordVectors) -> Floats:
    return weighted_sums(offsets, words, weights, vectors.vectors, unit=True)


def context_vectors(words: Ints, vectors: WordVectors) -> Floats:
    """Return each occurrence's context vector: the distance-weighted, L2-normalised sum of its `words`' vectors."""
    return _unit_sums(np.arange(len(words) + 1) * WORDS, words, DISTANCE_WEIGHTS[None].repeat(len(words), 0), vectors)


@dataclass(frozen=True)
class ContextFeatures:
    """The local features and context words of a batch of occurrences."""

    local: Ints  # (occurrences, LOCAL) hashed features
    words: Ints  # (occurrences, WORDS) the nearest context words, in text order; 0 pads

    def __len__(self) -> int:
        return len(self.local)

    def __getitem__(self, chosen: Ints | Mask | slice) -> "ContextFeatures":
        if isinstance(chosen, slice):
            return ContextFeatures(self.local[chosen], self.words[chosen])
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return ContextFeatures(
            self.local.take(rows, axis=0), self.words.take(rows, axis=0)
        )  # which is quicker than indexing

    def features(self) -> Ints:
        """Return each occurrence's feature indices: local features, then sorted, distinct context words."""
        words = np.sort(self.words, axis=1)
        words[:, 1:] *= words[:, 1:] != words[:, :-1]
        return np.concatenate([self.local, words], axis=1)

    def values(self, vectors: WordVectors) -> Floats:
        """Return each occurrence's feature values: 1 for each local feature, then TF-IDF for each context word."""
        words = np.sort(self.words, axis=1)
        frequency = np.ones(words.shape, np.float32)
        is_first = words > 0
        for column in range(WORDS - 1, 0, -1):
            repeated = words[:, column] == words[:, column - 1]
            frequency[:, column - 1] += frequency[:, column] * repeated
            is_first[:, column] &= ~repeated
        tf_idf = (1 + np.log10(frequency)) * vectors.idf[words] * is_first
        return np.concatenate([np.ones(self.local.shape, np.float32), tf_idf], axis=1)


def local_vectors(local: Ints) -> sparse.csr_array:
    """Build a sparse (occurrences, features) matrix for comparing one word's occurrences by their local features.

    `local` may hold only the leading templates. A feature is weighted by its template's nearness to the target word,
    and by its inverse frequency among these occurrences.
    """
    rows, templates = local.shape
    _, feature, rows_with = np.unique(local.ravel(), return_inverse=True, return_counts=True)
    rarity = np.sqrt(np.log((rows + 1) / rows_with.clip(max=rows)))[feature]
    values = np.tile(_TEMPLATE_WEIGHTS[:templates], rows) * rarity
    return sparse.csr_array((values, feature, np.arange(rows + 1) * templates), (rows, len(rows_with)))


def template_names(text: Prepared, start: int, stop: int) -> list[str]:
    """Describe each local feature of the occurrence at tokens `start:stop`, for display.

    "_" is the target word, "*" any token, "#" a number and "|" a sentence boundary.
    """
    first, end = text.sentence_offsets[text.sentence[start] :][:2]

    def token_text(offset: int) -> str:
        token = offset + (start if offset < 0 else stop - 1)
        if not first <= token < end:
            return "|"
        token_type = text.tokens.type[token]
        return "#" if text.spelling.digit[token_type] else str(text.spelling.folded[token_type])

    def name(*offsets: int) -> str:
        slots = dict.fromkeys(range(min(*offsets, 0), max(*offsets, 0) + 1), "*")
        slots[0] = "_"
        slots |= {offset: token_text(offset) for offset in offsets}
        return " ".join(slots.values())

    return [*(name(*pair) for pair in PAIRS), *map(name, OFFSETS), "its form", "its case", "its place"]


class ContextReader:
    """Extracts context features for any token spans of one text. It is fastest for spans in text order."""

    def __init__(self, written: WrittenText, vectors: WordVectors) -> None:
        text = written.text
        self._written = written
        self._text = text
        self.vectors = vectors
        self._word, token = vectors.words(text, written.lexicon, written.type_form, written.not_prose)
        self.word_token = token  # the token index of each context word, in text order
        self._word_document = text.document[token]
        self.padded_words = padded(self._word, self._word_document, len(text.documents), SIDE)
        self._words_before = np.zeros(len(text.tokens) + 1, np.int32)
        self._words_before[token + 1] = 1
        self._words_before.cumsum(out=self._words_before)

    @cached_property
    def padded_tokens(self) -> Ints:
        """The 32-bit hash of each token, with zeros between sentences so that no template crosses a boundary."""
        text = self._text
        keys = np.where(text.spelling.digit, 1, text.spelling.key).astype(np.uint32)  # all numbers are alike
        return padded(text.tokens.per_token(keys), text.sentence, len(text.sentence_offsets) - 1, _REACH)

    @cached_property
    def document_vectors(self) -> Floats:
        """(documents, dimensions) the L2-normalised sum of each document's word vectors, weighted by 1 + log count."""
        fits_32_bits = len(self._text.documents) * MAX_WORDS < 1 << 32  # which sorts faster
        pairs = np.sort(
            self._word_document.astype(np.uint32 if fits_32_bits else np.uint64) * MAX_WORDS
            + self._word.view(np.uint32)
        )
        edges = run_offsets(pairs)
        document, word = np.divmod(pairs[edges[:-1]], MAX_WORDS)
        offsets = offsets_of(np.bincount(document.astype(np.int64), minlength=len(self._text.documents)))
        return _unit_sums(offsets, word, 1 + np.log(edges[1:] - edges[:-1], dtype=np.float32), self.vectors)

    @cached_property
    def document_words(self) -> Ints:
        """(documents,) the number of context words in each document."""
        return np.diff(self._words_before[self._text.document_offsets])

    def case(self, start: Ints) -> Ints:
        """Return the capitalisation (`Case`) of the tokens at the indices `start`."""
        return self._written.case.take(start)

    def token_indices(self, start: Ints, stop: Ints) -> tuple[Ints, Ints]:
        """Return the indices in `padded_tokens` of each span's first and last token."""
        sentence = self._text.sentence
        last = stop - 1
        return start + _REACH * (sentence.take(start) + 1), last + _REACH * (sentence.take(last) + 1)

    def word_indices(self, start: Ints, stop: Ints) -> tuple[Ints, Ints]:
        """Return the `padded_words` indices of the first context word from each span's start, and from its stop."""
        shift = SIDE * (self._text.document.take(start) + 1)
        return self._words_before.take(start) + shift, self._words_before.take(stop) + shift

    def words(self, start: Ints, stop: Ints) -> Ints:
        """Return (spans, WORDS) vocabulary indices of the context words around each span, in its document; 0 pads."""
        first, after = self.word_indices(start, stop)
        indices = np.concatenate([first[:, None] + _STEPS - SIDE, after[:, None] + _STEPS], axis=1)
        return self.padded_words.take(indices)

    def wide_words(self, start: Ints, stop: Ints, side: int) -> Ints:
        """Return vocabulary indices of the `side` context words on each side of each span, in its document; 0 pads."""
        steps = np.arange(side)
        indices = np.hstack([self._words_before[start, None] - side + steps, self._words_before[stop, None] + steps])
        edges = self._words_before[self._text.document_offsets]
        document = self._text.document[start, None]
        inside = (indices >= edges[document]) & (indices < edges[document + 1])
        return np.where(inside, np.append(self._word, 0).take(indices, mode="clip"), 0).astype(np.int32)

    def word_tokens(self, start: int, stop: int) -> Ints:
        """Return the token indices of the context words around one span. Slots beyond its document are arbitrary."""
        indices = np.concatenate(
            [self._words_before[start] + np.arange(-SIDE, 0), self._words_before[stop] + np.arange(SIDE)]
        )
        return np.append(self.word_token, 0).take(indices, mode="clip")

    def contexts(self, start: Ints, stop: Ints) -> ContextFeatures:
        """Extract the hashed local features and the context words of each span."""
        text = self._text
        first, last = self.token_indices(start, stop)
        neighbours = {offset: self.padded_tokens.take((first if offset < 0 else last) + offset) for offset in OFFSETS}
        pairs = [neighbours[left] * SALTS[0] + neighbours[right] for left, right in PAIRS]
        target = [self.padded_tokens.take(first), self.case(start), text.initial[start]]
        local = np.array([*pairs, *neighbours.values(), *target], np.uint32)
        local += SALTS
        local *= SALTS
        local >>= np.uint32(32 - HASH_BITS)
        local += np.uint32(MAX_WORDS)
        return ContextFeatures(np.ascontiguousarray(local.view(np.int32).T), self.words(start, stop))
