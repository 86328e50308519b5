"""Stretches of tokens."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, ranges


@dataclass(frozen=True)
class Spans:
    """Stretches of tokens, each with a number whose meaning the maker states."""

    start: Array
    stop: Array
    value: Array

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: Array | slice) -> "Spans":
        if not isinstance(chosen, slice) and chosen.dtype == bool:  # one pass over the flags, and not three
            chosen = np.flatnonzero(chosen)
        return Spans(self.start[chosen], self.stop[chosen], self.value[chosen])

    def __add__(self, other: "Spans") -> "Spans":
        pairs = (self.start, other.start), (self.stop, other.stop), (self.value, other.value)
        return Spans(*map(np.concatenate, pairs))

    def without_overlaps(self) -> "Spans":
        """Spans that do not overlap, in text order. The earlier wins, then the longer, then the first listed."""
        spans = self[np.lexsort((-self.stop, self.start))]
        while True:
            # A span that starts after every earlier one has ended surely stays.
            stays = np.ones(len(spans), bool)
            stays[1:] = spans.start[1:] >= np.maximum.accumulate(spans.stop)[:-1]
            if stays.all():
                return spans
            spans = spans[stays | (spans.start >= np.maximum.accumulate(spans.stop * stays))]

    def cover(self, tokens: int) -> Array:
        """Which tokens lie in a span."""
        covered = np.zeros(tokens, bool)
        covered[ranges(self.start, self.stop - self.start)] = True
        return covered
