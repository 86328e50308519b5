"""A score for every sense of some occurrences."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..core.arrays import Array, ranges
from ..core.kernels.compiling import flat
from ..core.kernels.scoring import subtract_row_max, sum_ragged_rows

_AT_ONCE = 16_384  # occurrences, whose scores then stay in the cache


@dataclass(frozen=True)
class Scores:
    """Scores sorted by group, and within one in the occurrences' order. A *place* is an index in that sorting."""

    order: Array  # (places,) the occurrence at each
    starts: Array  # (places + 1,) in `values`
    values: Array
    entry: Array  # (places,) the strongest match in the group's decision list
    runs: Array  # the offsets of the places that have one word in one document

    @cached_property
    def place(self) -> Array:
        """The place of each occurrence."""
        place = np.empty(len(self.order), np.int32)
        place[self.order] = np.arange(len(self.order), dtype=np.int32)
        return place

    def of(self, occurrence: int) -> Array:
        return self.values[slice(*self.starts[self.place[occurrence] :][:2])]

    def by_occurrence(self) -> Array:
        """The values in the occurrences' own order."""
        return self.values[ranges(self.starts[self.place], np.diff(self.starts)[self.place])]

    def parts(self) -> Iterator[tuple[slice, "Scores"]]:
        """The scores of some whole runs at a time, with their places. The parts are views of `values`."""
        cuts = np.union1d(np.searchsorted(self.runs, np.arange(0, len(self.order), _AT_ONCE)), len(self.runs) - 1)
        for first, stop in pairwise(cuts.tolist()):
            runs = self.runs[first : stop + 1]
            own = slice(runs[0], runs[-1])
            starts = self.starts[runs[0] : runs[-1] + 1]
            values = self.values[starts[0] : starts[-1]]
            yield own, Scores(self.order[own], starts - starts[0], values, self.entry[own], runs - runs[0])

    def odds(self, sharpness: Array | float = 1.0) -> tuple[Array, Array, Array]:
        """The odds of each sense against the best; and for each place their sum, and which sense is the best."""
        count = len(self.order)
        starts = flat(self.starts, np.int64)
        odds = np.empty_like(self.values)
        total = np.empty(count, np.float32)
        best = np.empty(count, np.int32)
        subtract_row_max(
            flat(self.values, np.float32), starts, flat(np.broadcast_to(sharpness, count), np.float32), odds, best
        )
        np.exp(np.maximum(odds, -60, out=odds), out=odds)  # smaller numbers would be slow, and count for nothing
        sum_ragged_rows(flat(odds, np.float32), starts, total)
        return odds, total, best

    def copy(self) -> "Scores":
        return replace(self, values=self.values.copy())
