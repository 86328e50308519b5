"""Thin out what many shards offer, in parallel, before one worker has to look at it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import apache_beam as beam
import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.inventory.inventory import BUCKETS
from sensegrow.bootstrap.rounds import tournament
from sensegrow.bootstrap.rounds.tournament import Match
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.ownership import scratch_file
from sensegrow.bootstrap.storage.parts import TablePart, read_parts, write_parts

from .plumbing import Gather, Stage

Thin = Callable[[Match, Sequence[TablePart]], pa.Table | None]


def enter_match(entrant: tuple[int, TablePart], fan_in: int) -> tuple[int, TablePart]:
    """Key a bucket's part, in a file that is named by a number, with those of the neighbouring numbers."""
    bucket, part = entrant
    number = int(part.path.rpartition("/")[2].partition(".")[0])
    return number // fan_in * BUCKETS + bucket, part


def _hold(
    match: tuple[int, list[TablePart]], level: int, entrants: int, fan_in: int, thin: Thin, scratch: str
) -> list[tuple[int, TablePart]]:
    (number, bucket) = divmod(match[0], BUCKETS)
    parts = match[1]
    best = thin(Match(bucket, level, number, range(entrants)[number * fan_in :][:fan_in]), parts)
    path = scratch_file(files.join(scratch, f"matches-{level}-{bucket:02}"), f"{number:06}")
    return [] if best is None else write_parts(best, np.full(len(best), bucket), path)


@dataclass(eq=False)
class Tournament(Stage):
    """Takes parts by bucket, in files named by their shards' numbers, and gives at most `FAN_IN` for each."""

    shards: int
    thin: Thin
    scratch: str

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        counts = tournament.entrants_by_level(self.shards)
        fan_in = tournament.FAN_IN
        for level, winners in enumerate(counts[1:], 1):
            parts = (
                parts
                | f"Enter {level}" >> beam.Map(enter_match, fan_in=fan_in)
                | f"Gather {level}" >> Gather(winners * BUCKETS)
                | f"Level {level}"
                >> beam.FlatMap(
                    _hold, level=level, entrants=counts[level - 1], fan_in=fan_in, thin=self.thin, scratch=self.scratch
                )
            )
        return parts


def offered_to_pool(table: pa.Table | None, folder: str, shard: int) -> list[tuple[int, TablePart]]:
    if table is None:
        return []
    return write_parts(table, np.zeros(len(table), np.int8), scratch_file(folder, f"{shard:06}"))


@dataclass(eq=False)
class Pool(Stage):
    """Merge what the shards offer, until few parts are left. Gives the one list of those."""

    shards: int
    merge: Callable[[Iterable[pa.Table]], pa.Table | None]
    scratch: str

    def expand(self, offered: beam.PCollection) -> beam.PCollection:
        merge = self.merge
        scratch = files.join(self.scratch, "merged")
        merged = offered | Tournament(self.shards, lambda _, parts: merge(read_parts(parts)), scratch)
        return merged | Gather(1) | beam.MapTuple(lambda _, parts: sorted(parts))
