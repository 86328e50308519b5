"""Score a shard's occurrences, each with a model that never saw its document."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from bootstrap.arrays import find
from bootstrap.rounds.selection import CANDIDATES, Quota, select
from bootstrap.storage.labels import Places
from bootstrap.tagger import Tagger
from bootstrap.text.prepared import Prepared
from bootstrap.training import folds


def score_shard(
    taggers: Sequence[Tagger], text: Prepared, shard: int, earlier: pa.Table, quota: Quota, random_seed: int
) -> tuple[pa.Table, int]:
    """The shard's best candidates, and how many occurrences it has.

    `taggers` holds, for each fold, the one trained without it. `earlier` has the shard's rows of the last round.
    """
    reading = taggers[0].read(text)
    occurrences = taggers[0].find(reading)
    places, count = Places(text, occurrences), len(occurrences)
    sense, confidence, origin = (np.zeros(count, np.int32), np.zeros(count, np.float32), np.zeros(count, np.int8))
    fold = folds(text.documents.key, random_seed)[places.document] % len(taggers)
    votes = taggers[0].votes(reading, occurrences)
    for number, tagger in enumerate(taggers):
        rows = np.flatnonzero(fold == number)
        decided = tagger.decide(reading, occurrences[rows], [vote[rows] for vote in votes])
        sense[rows], confidence[rows], origin[rows] = decided.sense, decided.confidence, decided.origin

    admitted = np.full(count, quota.round, np.int16)
    row = find(occurrences.start, earlier["start"].to_numpy().astype(occurrences.start.dtype))
    unchanged = sense[row] == earlier["sense"].to_numpy()
    admitted[row[unchanged]] = earlier["round"].to_numpy()[unchanged]
    where = np.full(count, shard), occurrences.start, occurrences.stop, occurrences.pos
    columns = [places.ids(), places.repeats(), sense, confidence, admitted, origin, *where]
    return select(pa.table(columns, names=CANDIDATES.names).cast(CANDIDATES), quota), count
