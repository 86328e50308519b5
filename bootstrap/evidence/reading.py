"""A text as the scorers read it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..analysis.analysis import Analysis
from ..analysis.features import ContextReader, context_vectors
from ..analysis.vectors import DIMENSIONS
from ..core.arrays import Array
from ..core.kernels.compiling import aligned_zeros, flat
from ..core.kernels.indexing import gather, mark_used
from ..inventory.occurrences import Occurrences
from . import kernel

_SCALE = 16_000  # of vectors, which are shorter than two, as 16-bit integers
_FEWEST_WORDS = 5  # context words in a document, below which its topic is unknown


def widened(matrix: Array, width: int) -> Array:
    return flat(
        matrix if matrix.shape[1] == width else np.pad(matrix, [(0, 0), (0, width - matrix.shape[1])]), np.float32
    )


@dataclass(frozen=True)
class Reading:
    """A text with what every scoring of it shares."""

    analysis: Analysis

    @property
    def reader(self) -> ContextReader:
        return self.analysis.reader

    @cached_property
    def for_kernel(self) -> kernel.Text:
        """The text with only the vectors that it uses, in half the bytes: fetching them is most of a score's cost."""
        reader = self.reader
        vectors = self.reader.vectors
        in_text = mark_used(reader.padded_words, len(vectors.keys))
        word = np.flatnonzero(in_text)
        row = np.cumsum(in_text, dtype=np.int32) - 1
        table = vectors.vectors.take(word, axis=0)
        table *= _SCALE
        narrow = aligned_zeros(len(word) * DIMENSIONS, np.int16)
        narrow.reshape(-1, DIMENSIONS)[:, : table.shape[1]] = np.rint(table, out=table)
        return kernel.Text(
            flat(reader.padded_tokens, np.uint32),
            flat(gather(row, reader.padded_words), np.int32),
            flat(reader.padded_words, np.int32),
            flat(vectors.idf[word], np.float32),
            flat(narrow, np.int16),
            widened(reader.document_vectors, DIMENSIONS),
        )

    def fit(self, found: Occurrences, meanings: Array) -> Array:
        """The cosine of each meaning with its context plus that with its document."""
        reader = self.reader
        document = self.analysis.text.document[found.start]
        around = context_vectors(reader.words(found.start, found.stop), reader.vectors)
        return np.vecdot(around + reader.document_vectors[document], meanings)

    def has_topic(self, found: Occurrences) -> Array:
        """Whether each occurrence's document is long enough for a poor fit to mean anything."""
        return self.reader.document_words[self.analysis.text.document[found.start]] > _FEWEST_WORDS
