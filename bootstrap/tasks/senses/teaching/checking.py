"""Which of the rows that a round would choose an encoder should check first."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ....core.arrays import find
from ....inventory.occurrences import Occurrences
from ....storage.parts import TablePart, read_parts
from ....tagging.sample_scores import SAMPLE_SCORES
from ....tagging.tagger import Tagger
from ....text.shards import read_prepared
from ..plan import SensePlan
from .excerpts import excerpts

_DISPUTED = 0.5  # counts as much as a confidence of a half


def rows_to_check(plan: SensePlan, tagger: Tagger, shard: int, chosen: Sequence[TablePart], most: int) -> pa.Table:
    """The shard's chosen rows that the encoder has not read: first those of rare senses, and the disputed.

    A row is disputed if the context alone, with no prior, rule or discourse, speaks for another sense.
    """
    rows = pa.concat_tables(read_parts(chosen)).sort_by("start")
    if read := plan.model.get(SAMPLE_SCORES):
        rows = rows.filter(find(read.id, rows["id"].to_numpy()) < 0)
    sense, confidence, start, stop, pos = (
        rows[name].to_numpy() for name in ("sense", "confidence", "start", "stop", "pos")
    )
    found = Occurrences(start, stop, tagger.inventory.sense_group[sense], pos)
    reading = tagger.read(read_prepared(plan.shards[shard].path))
    scores = tagger.base_scores(reading, found, with_prior=False)
    disputed = tagger.inventory.sense_offsets[found.group] + scores.odds()[2][scores.place] != sense
    priority = (1 - confidence + _DISPUTED * disputed) / np.sqrt(plan.tally().given[sense] + 1)
    return excerpts(reading, found, priority, most)
