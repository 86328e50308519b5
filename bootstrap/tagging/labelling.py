"""From prepared text to its table of labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.tagging.labels import Places, label_table
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.text.prepared import Prepared, in_language


@dataclass(frozen=True)
class Labelled:
    table: pa.Table  # a row for every occurrence, in text order
    offsets: Array  # (documents + 1,) among the rows
    failures: dict[str, tuple[int, str]]  # of each rule that failed: how often, and one of its errors


def label(
    tagger: Tagger, text: Prepared, round: int, keep: Sequence[str] = (), min_confidence: float = 0.0
) -> Labelled:
    reading = tagger.read(text := in_language(text, tagger.language))
    places = Places(text, occurrences := tagger.find(reading))
    advice = tagger.advise(reading, occurrences)
    decisions = tagger.decide(reading, occurrences, advice)
    voted = zip(tagger.rules, advice.votes, strict=True)
    return Labelled(
        label_table(places, decisions, tagger.inventory, tagger.origins, round, keep, min_confidence),
        np.searchsorted(occurrences.start, text.document_offsets),
        {rule.name: (votes.errors, votes.error) for rule, votes in voted if votes.errors},
    )
