"""Select the rows of a round: the earlier ones that still hold, and the K best new ones of each sense.

Many shards' candidates are merged in a tree (the *tournament*), so that no worker's share grows with the corpus. The
selected rows are stored, since the next round scores them again.
"""

import json
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.arrays import (
    Floats,
    Ints,
    Mask,
    first_occurrence_indices,
    order_by,
    rank_in_run,
    run_offsets,
    stable_order,
)
from ..storage import files
from ..storage.parts import write_whole

# However many rounds there are, a sense has at most this many times K rows.
CAP_IN_KS = 10
SURE = 0.8  # a confidence at which a row is not doubtful
# For admitting by rank. Chosen together on four-words, senseval2, the acronyms and the coarse corpus.
SURE_ENOUGH = 0.95  # rows above this confidence rank equally
DOUBTFUL_SHARE = 0.7  # a doubtful row must be in this best share of the occurrences that its sense wins
WIDE_SHARE = 0.85  # the same for a class, and for a sense whose boundaries a teacher has shown

FAN_IN = 32  # the most entrants in a match of the tournament, or in its final
_SELECTION_FOLDER = "selection"
_SELECTION_FILE = re.compile(r"\d{6}\.arrow")

CANDIDATES = pa.schema(
    [
        ("id", pa.uint64()),
        ("repeat", pa.uint64()),  # the deduplication key: a hash of the sentence and the position in it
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
    """How many rows a round admits for each sense, and how confident they must be."""

    round: int
    top_k: int
    min_confidence: float
    first_round: int = 1  # of those that read this text: drift is measured from it
    ceiling: float = 1.0  # rows above this confidence rank equally, so that not only the easiest are kept
    sure: float = SURE  # where rows are admitted by rank, one with this confidence needs none
    rounds: int = 1  # this round admits the rows of so many at once

    @property
    def cap(self) -> int:
        return CAP_IN_KS * self.top_k


def best_first(confidence: Floats, admitted: Ints, ids: Ints, quota: Quota) -> Ints:
    """Argsort rows by falling confidence, then by falling round of admission, then by id, which is random."""
    bits = np.clip(confidence, 0, quota.ceiling, dtype=np.float32).view(np.uint32)  # the bits sort as the floats do
    age = (admitted.max(initial=0) - admitted.astype(np.int64)).astype(np.uint16)
    return order_by(~bits, age, ids)


def within(sense: Ints, order: Ints, most: Floats | int) -> Mask:
    """Mask the rows that, in `order`, are among the first `most` of their sense. `most` may be given by row."""
    order = order[stable_order(sense[order] + 1)]  # -1 is no sense
    rank = np.empty(len(sense), np.int64)
    rank[order] = rank_in_run(sense[order])
    return rank < most


def _by_merit(candidates: pa.Table, quota: Quota) -> Ints:
    confidence, admitted, ids = (candidates[name].to_numpy() for name in ("confidence", "round", "id"))
    return best_first(confidence, admitted, ids, quota)


def shortlist(candidates: pa.Table, quota: Quota) -> pa.Table:
    """Keep the earlier rounds' rows and each sense's K best new ones, if confident enough, deduplicated by sense.

    Shortlisting subsets first and then their union gives the same result, if no new row is a copy of an earlier one.
    """
    column = {name: candidates[name].to_numpy() for name in ("id", "repeat", "sense", "confidence", "round")}
    is_new = column["round"] == quota.round
    rows = np.flatnonzero(column["confidence"] >= np.float32(quota.min_confidence))
    rows = rows[best_first(column["confidence"][rows], is_new[rows], column["id"][rows], quota)]
    # Earlier rows come first, so that a new copy of a sentence never displaces the old one.
    kind = column["sense"].astype(np.int64) * 2 + is_new
    rows = rows[stable_order(kind[rows])]
    copies = order_by(column["sense"][rows], column["repeat"][rows])
    rows = rows[np.sort(copies[run_offsets(column["sense"][rows[copies]], column["repeat"][rows[copies]])[:-1]])]
    return candidates.take(rows[~is_new[rows] | (rank_in_run(kind[rows]) < quota.top_k * quota.rounds)])


def select(candidates: pa.Table, quota: Quota, doubtful: Floats | None = None) -> pa.Table:
    """Select a round's rows from the candidates, at most `quota.cap` per sense, sorted by sense and then best first.

    With `doubtful`, a row of sense s whose confidence is below `quota.sure` must be among the best `doubtful[s]` of s.
    """
    listed = shortlist(candidates, quota)
    # Copies of a sentence may still differ in sense. Keep an earlier row, or else the best.
    order = _by_merit(listed, quota)
    order = order[np.argsort(listed["round"].to_numpy()[order] == quota.round, kind="stable")]
    listed = listed.take(order[first_occurrence_indices(listed["repeat"].to_numpy()[order])])

    sense = listed["sense"].to_numpy()
    order = _by_merit(listed, quota)
    is_kept = within(sense, order, quota.cap)
    if doubtful is not None:
        is_sure = listed["confidence"].to_numpy() >= np.float32(quota.sure)
        is_kept &= is_sure | within(sense, order, doubtful[sense])
    order = order[is_kept[order]]
    return listed.take(order[stable_order(sense[order])])


def write_selection(rows: pa.Table, folder: str, bucket: int) -> None:
    """Store the rows selected for one bucket of lemmas in a round's folder, for the next round to score again."""
    write_whole(rows.select(EARLIER.names).cast(EARLIER), files.join(folder, _SELECTION_FOLDER, f"{bucket:06}.arrow"))


def selection_files(folder: str) -> list[str]:
    """List the files of selected rows in a round's folder; none if `folder` is ""."""
    names = files.names(files.join(folder, _SELECTION_FOLDER)) if folder else []
    return [files.join(folder, _SELECTION_FOLDER, name) for name in filter(_SELECTION_FILE.fullmatch, names)]


def read_selection(path: str) -> pa.Table:
    """Read a file of the rows that a round selected, with the schema `EARLIER`.

    A file of format 1 may lack the deduplication keys, which become 0, and the shard column, which is rebuilt from the
    "keys" of the file's batches.
    """
    with files.reporting_damage(path):
        file = pa.ipc.open_file(files.read(path), options=pa.ipc.IpcReadOptions(use_threads=False))
        rows = file.read_all()
        if "shard" not in rows.column_names:
            sizes = [len(file.get_batch(index)) for index in range(file.num_record_batches)]
            shards = np.array(json.loads(file.schema.metadata[b"keys"]), np.int32)
            rows = rows.append_column("shard", pa.array(shards.repeat(sizes)))
        if "repeat" not in rows.column_names:
            rows = rows.append_column("repeat", pa.array(np.zeros(len(rows), np.uint64)))
        return rows.select(EARLIER.names).cast(EARLIER)


def entrants_by_level(shards: int) -> list[int]:
    """Count the nodes at each level of the tree that merges shards' results, from the shards to just below the root."""
    counts = [shards]
    while counts[-1] > FAN_IN:
        counts.append(-(-counts[-1] // FAN_IN))
    return counts


@dataclass(frozen=True)
class TournamentMatch:
    """One inner node of the tree that merges the shards' results. Its `entrants` are its children."""

    key: int  # each bucket has a tournament of its own
    level: int  # from 1
    number: int
    entrants: range  # shards, or matches of the level below
