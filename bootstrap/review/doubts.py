"""The questions of one sitting of review, which are chosen anew as its answers come."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa

from ..core.threads import ONE_BLAS_THREAD
from ..inventory.inventory import Inventory
from ..inventory.verdicts import Item, Verdict
from ..rounds.asking.pool import is_of_texts, items_of
from ..rounds.asking.questions import Interview

_ABOUT_A_WORD = 50
_ABOUT_TEXTS = 300
Asked = tuple[Item, float | None]  # with its probability, if it is drawn at random


class Doubts:
    """An `Interview` in terms of the ids of occurrences. A pool has none whose decision the model has learned."""

    def __init__(self, pool: pa.Table, inventory: Inventory, decided: Collection[str]) -> None:
        ids = pool["id"].to_pylist()
        self._rows = {occurrence: row for row, occurrence in enumerate(ids)}
        self._interview = Interview(pool, inventory, np.array([each in decided for each in ids], bool))

    def _asked(self, rows: Sequence[int]) -> list[Asked]:
        items = items_of(self._interview.pool.take(pa.array(rows, pa.int64())))
        return list(zip(items, map(self._interview.probability, rows), strict=True))

    def first(self) -> list[Asked]:
        with ONE_BLAS_THREAD:
            most = _ABOUT_TEXTS if is_of_texts(self._interview.pool) else _ABOUT_A_WORD
            return self._asked(self._interview.first_order(most))

    def replacements(
        self, waiting: Sequence[str], skipped: Collection[str], verdicts: Mapping[str, Verdict], newest: str
    ) -> dict[str, Asked]:
        """What is to take the place of some `waiting` questions, now that the `newest` is answered."""
        if newest not in self._rows:
            return {}
        waiting = [occurrence for occurrence in waiting if occurrence in self._rows]
        asked = [self._rows[occurrence] for occurrence in (*verdicts, *skipped) if occurrence in self._rows]
        heard = {self._rows[key]: own.sense for key, own in verdicts.items() if key in self._rows and own.sense}
        with ONE_BLAS_THREAD:
            order = self._interview.revised([self._rows[each] for each in waiting], asked, heard, [self._rows[newest]])
        changed = {old: row for old, row in zip(waiting, order, strict=True) if self._rows[old] != row}
        return dict(zip(changed, self._asked(list(changed.values())), strict=True))
