"""Score a bounded share of a run's prepared text, in this process."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..evidence.reading import Reading
from ..rounds.asking.pool import doubted, merge_pools
from ..run.state import RunState
from ..tagging.decisions import Decisions
from ..tagging.labels import Places
from ..tagging.tagger import Tagger
from ..text.shards import read_prepared

# It stops at whichever comes first.
_BYTES = 150_000_000
_OCCURRENCES = 500_000


@dataclass(frozen=True)
class Scanned:
    reading: Reading
    places: Places
    decisions: Decisions


def scan(run: RunState, tagger: Tagger, only: list[int] | None = None) -> Iterator[Scanned]:
    """Score the shards, the newest first. With `only`, other groups are passed over."""
    size = count = 0
    for shard in reversed(run.shards):
        text = read_prepared(run.shard_path(shard))
        reading = tagger.read(text)
        found = tagger.find(reading)
        found = found if only is None else found[np.isin(found.group, only)]
        yield Scanned(reading, Places(text, found), tagger.decide(reading, found))
        size = size + shard.size
        if size >= _BYTES or (count := count + len(found)) >= _OCCURRENCES:
            return


def pool_of_words(run: RunState, tagger: Tagger, only: list[int] | None) -> pa.Table | None:
    """The occurrences that a person may be asked about."""
    scans = scan(run, tagger, only)
    seed = run.settings.random_seed
    return merge_pools(doubted(tagger, each.reading, each.places.occurrences, each.decisions, seed) for each in scans)
