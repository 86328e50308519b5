"""An encoder is too slow for a corpus. It reads some occurrences once, and those scores count in every round."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array, find, offsets_of, ranges
from ..evidence.model_parts import ModelPart, StoredParts
from ..evidence.reading import Reading
from ..evidence.votes import Boosts
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from .labels import Places
from .tagger import Tagger


@dataclass(frozen=True)
class SampleScores:
    id: Array  # (occurrences,) sorted
    offsets: Array  # (occurrences + 1,)
    scores: Array  # of each sense of each occurrence
    contexts: Array | None = None  # (occurrences, dimensions) the encoder's, for adapting a user's senses

    @staticmethod
    def join(parts: Sequence["SampleScores"]) -> "SampleScores":
        """The scores of all the parts, whose ids need not be sorted. One that has no contexts gets zeros."""
        ids, rows = np.unique(np.concatenate([part.id for part in parts]), return_index=True)
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        sizes = np.diff(offsets)[rows]
        scores = np.concatenate([part.scores for part in parts])[ranges(offsets[rows], sizes)]
        width = max(0 if part.contexts is None else part.contexts.shape[1] for part in parts)
        contexts = [
            np.zeros((len(part.id), width), np.float16) if part.contexts is None else part.contexts for part in parts
        ]
        return SampleScores(ids, offsets_of(sizes), scores, np.vstack(contexts)[rows] if width else None)


SAMPLE_SCORES = ModelPart("sample_scores", SampleScores)


@dataclass(frozen=True)
class StoredTeacher:
    """The `Evidence` of a teacher in a round: its stored scores, for the occurrences that were in its sample."""

    sample: SampleScores
    inventory: Inventory
    name = "encoder"
    costly = True

    def boosts(self, reading: Reading, found: Occurrences) -> Boosts:
        sample = self.sample
        sizes = self.inventory.sizes[found.group]
        place = find(sample.id, Places(reading.analysis.text, found).ids())
        rows = np.flatnonzero(place >= 0)
        rows = rows[np.diff(sample.offsets)[place[rows]] == sizes[rows]]
        senses = ranges(self.inventory.sense_offsets[found.group[rows]], sizes[rows])
        scores = sample.scores[ranges(sample.offsets[place[rows]], sizes[rows])]
        return Boosts(np.repeat(rows, sizes[rows]), senses, scores)


def with_stored_teacher(tagger: Tagger, model: StoredParts) -> Tagger:
    """The tagger with what the model's encoder has read of this intake's text, in place of the encoder."""
    sample = model.get(SAMPLE_SCORES)
    if sample is None:
        return tagger
    return replace(tagger, evidence=[StoredTeacher(sample, tagger.inventory), *tagger.evidence])
