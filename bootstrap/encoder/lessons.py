"""An encoder is too slow to read a corpus. It reads a sample once, and its scores there count in every round."""

from dataclasses import dataclass

import numpy as np

from bootstrap.arrays import Array, find, offsets_of, owners, ranges
from bootstrap.inventory.inventory import Inventory
from bootstrap.votes import Boosts


@dataclass(frozen=True)
class Lessons:
    id: Array  # (occurrences,) sorted
    offsets: Array  # (occurrences + 1,)
    scores: Array  # of each sense of each occurrence

    def about(self, ids: Array, groups: Array, inventory: Inventory) -> Boosts:
        lesson = find(self.id, ids)
        rows = np.flatnonzero(lesson >= 0)
        rows = rows[np.diff(self.offsets)[lesson[rows]] == inventory.sizes[groups[rows]]]
        sizes = inventory.sizes[groups[rows]]
        senses = ranges(inventory.sense_offsets[groups[rows]], sizes)
        return Boosts(rows[owners(offsets_of(sizes))], senses, self.scores[ranges(self.offsets[lesson[rows]], sizes)])
