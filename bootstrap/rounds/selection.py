"""Choose the rows of a round: the earlier ones that still hold, and the K best new ones of each sense.

The rows that a round chose. They outlive it, since the next round keeps those that still hold.

Choosing among many shards is a tournament, so that no worker's share grows with the corpus.
"""

import json
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, first_occurrence_indices, order_by, rank_in_run, run_offsets, stable_order
from ..storage import files
from ..storage.parts import write_whole

# However many rounds there are, a sense has at most this many times K rows.
CAP_IN_KS = 10
SURE = 0.8
# For admitting by rank. Chosen together on four-words, senseval2, the acronyms and the coarse corpus.
SURE_ENOUGH = 0.95  # rows above this rank alike
DOUBTFUL_SHARE = 0.7  # of the occurrences that a sense is given
WIDE_SHARE = 0.85  # the same for a class, and for a sense whose borders a teacher has shown

CANDIDATES = pa.schema(
    [
        ("id", pa.uint64()),
        ("repeat", pa.uint64()),  # equal for the same place in the same sentence, wherever that stands
        ("sense", pa.int32()),
        ("confidence", pa.float32()),
        ("round", pa.int32()),  # in which the row was, or would be, admitted with this sense
        ("origin", pa.int16()),
        ("shard", pa.int32()),  # where the occurrence is: a prepared shard, and tokens in it
        ("start", pa.int32()),
        ("stop", pa.int32()),
        ("pos", pa.int8()),
    ]
)
# What the next round needs of a chosen row.
EARLIER = pa.schema([CANDIDATES.field(name) for name in ("id", "repeat", "sense", "round", "shard")])
# What scoring compares with its new decision.
COMPARED = pa.schema([EARLIER.field(name) for name in ("id", "sense", "round")])


@dataclass(frozen=True)
class Quota:
    round: int
    top_k: int
    min_confidence: float
    first_round: int = 1  # of those that read this text: drift is measured from it
    ceiling: float = 1.0  # rows above this confidence rank alike, so that a sense's rows are not only its plainest
    sure: float = SURE  # where rows are admitted by rank, one with this confidence needs none
    rounds: int = 1  # whose rows this one admits

    @property
    def cap(self) -> int:
        return CAP_IN_KS * self.top_k


def best_first(confidence: Array, admitted: Array, ids: Array, quota: Quota) -> Array:
    """The order of rows by merit: the surer, then the newer, then by id, which is random."""
    sure = np.clip(confidence, 0, quota.ceiling, dtype=np.float32).view(np.uint32)  # their bits rise with them
    newer = (admitted.max(initial=0) - admitted.astype(np.int64)).astype(np.uint16)
    return order_by(~sure, newer, ids)


def within(sense: Array, order: Array, most: Array | int) -> Array:
    """Flags of the rows that, in this order, are among the first `most` of their sense. It may be one for each row."""
    order = order[stable_order(sense[order] + 1)]  # -1 is no sense
    rank = np.empty(len(sense), np.int64)
    rank[order] = rank_in_run(sense[order])
    return rank < most


def _by_merit(candidates: pa.Table, quota: Quota) -> Array:
    confidence, admitted, ids = (candidates[name].to_numpy() for name in ("confidence", "round", "id"))
    return best_first(confidence, admitted, ids, quota)


def shortlist(candidates: pa.Table, quota: Quota) -> pa.Table:
    """The earlier rows above the floor, and each sense's K best new ones, with no sentence twice in a sense.

    The shortlist of any parts' shortlists is that of the whole, if no new row is a copy of an earlier one.
    """
    column = {name: candidates[name].to_numpy() for name in ("id", "repeat", "sense", "confidence", "round")}
    new = column["round"] == quota.round
    rows = np.flatnonzero(column["confidence"] >= np.float32(quota.min_confidence))
    rows = rows[best_first(column["confidence"][rows], new[rows], column["id"][rows], quota)]
    # Earlier rows come first, so that a new copy of a sentence never displaces the old one.
    kind = column["sense"].astype(np.int64) * 2 + new
    rows = rows[stable_order(kind[rows])]
    copies = order_by(column["sense"][rows], column["repeat"][rows])
    rows = rows[np.sort(copies[run_offsets(column["sense"][rows[copies]], column["repeat"][rows[copies]])[:-1]])]
    return candidates.take(rows[~new[rows] | (rank_in_run(kind[rows]) < quota.top_k * quota.rounds)])


def select(candidates: pa.Table, quota: Quota, doubtful: Array | None = None) -> pa.Table:
    """The chosen rows, by sense and then best first. A sense at its cap keeps its best.

    With `doubtful`, a row that is less than `quota.sure` must be among so many best of its sense.
    """
    listed = shortlist(candidates, quota)
    order = _by_merit(listed, quota)
    order = order[np.argsort(listed["round"].to_numpy()[order] == quota.round, kind="stable")]
    listed = listed.take(
        order[first_occurrence_indices(listed["repeat"].to_numpy()[order])]
    )  # copies that differ in sense
    sense = listed["sense"].to_numpy()
    order = _by_merit(listed, quota)
    kept = within(sense, order, quota.cap)
    if doubtful is not None:
        kept &= (listed["confidence"].to_numpy() >= np.float32(quota.sure)) | within(sense, order, doubtful[sense])
    order = order[kept[order]]
    return listed.take(order[stable_order(sense[order])])


_FOLDER = "selection"
_NAME = re.compile(r"\d{6}\.arrow")


def write_selection(rows: pa.Table, folder: str, bucket: int) -> None:
    write_whole(rows.select(EARLIER.names).cast(EARLIER), files.join(folder, _FOLDER, f"{bucket:06}.arrow"))


def selection_files(folder: str) -> list[str]:
    """Those of the round in this folder; none if it is ""."""
    names = files.names(files.join(folder, _FOLDER)) if folder else []
    return [files.join(folder, _FOLDER, name) for name in filter(_NAME.fullmatch, names)]


def read_selection(path: str) -> pa.Table:
    """In format 1, reopened rows have no `repeat`, and their shards are the "keys" of the file's batches."""
    with files.reporting_damage(path):
        file = pa.ipc.open_file(files.read(path), options=pa.ipc.IpcReadOptions(use_threads=False))
        rows = file.read_all()
        if "shard" not in rows.column_names:
            sizes = [len(file.get_batch(at)) for at in range(file.num_record_batches)]
            shards = np.array(json.loads(file.schema.metadata[b"keys"]), np.int32)
            rows = rows.append_column("shard", pa.array(shards.repeat(sizes)))
        if "repeat" not in rows.column_names:
            rows = rows.append_column("repeat", pa.array(np.zeros(len(rows), np.uint64)))
        return rows.select(EARLIER.names).cast(EARLIER)


FAN_IN = 32  # the most entrants in a match, or in the final


def entrants_by_level(shards: int) -> list[int]:
    """The shards, then the winners of each level of matches. The last go to the final."""
    counts = [shards]
    while counts[-1] > FAN_IN:
        counts.append(-(-counts[-1] // FAN_IN))
    return counts


@dataclass(frozen=True)
class TournamentMatch:
    key: int  # each bucket has a tournament of its own
    level: int  # from 1
    number: int
    entrants: range  # shards, or matches of the level below
