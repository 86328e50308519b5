"""Cut long texts into sections and pool their vectors, so that the vectors of all tokens are never held at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Ints, offsets_of, runs, unit_rows
from ...core.kernels.classifying import row_extremes
from ...core.kernels.scoring import weighted_sums

SECTION_CHARACTERS = 16_000  # the most in a section, and about as many in a batch of them


def _cut(text: str) -> Iterator[str]:
    """Yield a text's sections, which end before a space where there is one in their second half."""
    start = 0
    while len(text) - start > SECTION_CHARACTERS:
        limit = start + SECTION_CHARACTERS
        space = text.rfind(" ", start + SECTION_CHARACTERS // 2, limit)
        stop = limit if space < 0 else space
        yield text[start:stop]
        start = stop
    yield text[start:]


@dataclass(frozen=True)
class Sections:
    """Some texts as consecutive sections. Most texts are one section, and none has less."""

    texts: list[str]  # (sections,)
    offsets: Ints  # (texts + 1,) among the sections

    @staticmethod
    def of(texts: Sequence[str]) -> "Sections":
        by_text = [list(_cut(text)) for text in texts]
        counts = np.array([len(sections) for sections in by_text], np.int64)
        return Sections([section for sections in by_text for section in sections], offsets_of(counts))

    def batches(self) -> Iterator[list[str]]:
        """Yield the sections in order, in lists that are small enough to encode at once."""
        ends = np.cumsum([len(section) + 1 for section in self.texts])
        return (self.texts[batch] for _, batch in runs(ends // SECTION_CHARACTERS))


def _sum_rows(offsets: Ints, vectors: Floats, weights: Floats) -> Floats:
    return weighted_sums(offsets, np.arange(len(vectors)), weights, vectors)


@dataclass(frozen=True)
class PooledVectors:
    """One representation's summaries of some sections or texts. Each array is (sections, dimensions)."""

    whole: Floats  # the section's own vector, times its number of tokens
    highest: Floats  # the maximum over its tokens' vectors; -inf if it has none
    lowest: Floats
    modifiers: Floats  # the weighted sum of the vectors of its adjectives and adverbs

    @staticmethod
    def of(offsets: Ints, whole: Floats, words: Floats, modifier_weights: Floats) -> "PooledVectors":
        """Pool the (tokens, dimensions) vectors `words` between the sections' token `offsets`."""
        tokens = np.maximum(np.diff(offsets), 1).astype(np.float32)
        highest, lowest = row_extremes(offsets, words)
        return PooledVectors(tokens[:, None] * whole, highest, lowest, _sum_rows(offsets, words, modifier_weights))

    @staticmethod
    def joined(batches: Sequence["PooledVectors"], offsets: Ints) -> "PooledVectors":
        """Pool the sections of consecutive batches into texts, between which `offsets` lie."""
        ones = np.ones(offsets[-1], np.float32)
        return PooledVectors(
            _sum_rows(offsets, np.concatenate([batch.whole for batch in batches]), ones),
            row_extremes(offsets, np.concatenate([batch.highest for batch in batches]))[0],
            row_extremes(offsets, np.concatenate([batch.lowest for batch in batches]))[1],
            _sum_rows(offsets, np.concatenate([batch.modifiers for batch in batches]), ones),
        )

    def blocks(self, name: str) -> dict[str, Floats]:
        """Return the dense features of the representation called `name`."""
        has_tokens = np.isfinite(self.highest)
        # Either extreme alone would mostly tell the text's length.
        extremes = np.add(self.highest, self.lowest, out=np.zeros_like(self.highest), where=has_tokens)
        return {
            f"{name}.text": unit_rows(self.whole),
            f"{name}.extremes": extremes,
            f"{name}.modifiers": unit_rows(self.modifiers),
        }
