"""Score a bounded share of a run's prepared text, in this process."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.evidence.reading import Reading
from sensegrow.bootstrap.inventory.verdicts import Item
from sensegrow.bootstrap.rounds.asking.questions import doubted, in_turn, items_of, merge_pools
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.tagging.decisions import Decisions
from sensegrow.bootstrap.tagging.labels import Places
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tasks.sentences.growing.plan import published_doubts
from sensegrow.bootstrap.text.shards import read_prepared

# It stops at whichever comes first.
_BYTES, _OCCURRENCES = 150_000_000, 500_000
_QUESTIONS, _ABOUT_TEXTS = 50, 300  # about a word, and in a run of whole texts


@dataclass(frozen=True)
class Scanned:
    reading: Reading
    places: Places
    decisions: Decisions


def scan(run: RunFolder, tagger: Tagger, only: list[int] | None = None) -> Iterator[Scanned]:
    """Score the shards, the newest first. With `only`, other groups are passed over."""
    size = count = 0
    for shard in reversed(run.shards):
        reading = tagger.read(text := read_prepared(run.shard_path(shard)))
        found = tagger.find(reading)
        found = found if only is None else found[np.isin(found.group, only)]
        yield Scanned(reading, Places(text, found), tagger.decide(reading, found))
        if (size := size + shard.size) >= _BYTES or (count := count + len(found)) >= _OCCURRENCES:
            return


def _in_turn(pool: pa.Table | None, answered: Collection[str], most: int) -> list[Item]:
    if pool is None:
        return []
    return items_of(in_turn(pool, np.array([each in answered for each in pool["id"].to_pylist()], bool), most))


def questions(run: RunFolder, tagger: Tagger, only: list[int] | None, answered: Collection[str]) -> list[Item]:
    """The occurrences to ask a person about, the most telling first. `answered` has ids."""
    scans = scan(run, tagger, only)
    pool = merge_pools(doubted(tagger, each.reading, each.places.occurrences, each.decisions) for each in scans)
    return _in_turn(pool, answered, _QUESTIONS)


def questions_about_texts(run: RunFolder, answered: Collection[str]) -> list[Item]:
    """The like for whole texts, from the doubts of the last round."""
    return _in_turn(published_doubts(run), answered, _ABOUT_TEXTS)
