"""Choose the rows of a round among judged candidates."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ....core.arrays import Array, find
from ....rounds.selection import Quota, select
from ....tagging.decisions import Abstention
from .candidates import with_columns
from .judge import Judged

EARLIER = ("id", "sense", "round")


def as_rows(judged: Judged, earlier: pa.Table | None, number: int) -> pa.Table:
    """The candidates with their decisions, and the `round` of their admission. `earlier` is sorted by id."""
    decided = judged.decided
    admitted = np.full(len(judged.candidates), number, np.int32)
    if earlier:
        ids, label, since = (earlier[name].to_numpy() for name in EARLIER)
        place = find(ids, judged.candidates["id"].to_numpy())
        admitted = np.where((place >= 0) & (label[place] == decided.sense), since[place], admitted)
    confidence = np.where(decided.abstention == Abstention.NONE, decided.confidence, np.float32(-1))  # below any floor
    own = {"sense": decided.sense, "confidence": confidence, "round": admitted, "origin": decided.origin}
    return with_columns(judged.candidates, **own)


@dataclass(frozen=True)
class Chooser:
    quota: Quota
    makers: int  # the most rules that write pairs of one label. Theirs come first, and share at most half of K.

    def choose(self, rows: pa.Table, doubtful: Array | None = None) -> pa.Table:
        """The rows to keep. `doubtful` is as for `select`."""
        ranked = with_columns(rows.select(["id", "repeat", "sense", "confidence", "round"]), row=np.arange(len(rows)))
        made = rows["made"].to_numpy() > 0
        if made.any():
            own_quota = dataclasses.replace(self.quota, top_k=max(self.quota.top_k // (2 * self.makers), 1))
            # Each rule stands in for a sense here, and so gets a quota of its own.
            own = select(with_columns(ranked, sense=rows["origin"]).filter(made), own_quota)["row"]
            first = with_columns(ranked.take(own), confidence=np.ones(len(own), np.float32))
            ranked = pa.concat_tables([first, ranked.filter(~made)])
        return rows.take(select(ranked, self.quota, doubtful)["row"])

    def merge(self, tables: Iterable[pa.Table]) -> pa.Table | None:
        """The best of the tables, which are taken one at a time to bound the memory."""
        kept = None
        for table in tables:
            kept = self.choose(table if kept is None else pa.concat_tables([kept, table]))
        return kept
