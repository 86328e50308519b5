"""An encoder's stored scores of sampled occurrences, and the evidence that they give in the rounds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats, Ints, find, offsets_of, ranges
from ..evidence.model_parts import ModelPart, StoredParts
from ..evidence.scoring import Reading
from ..evidence.votes import Boosts
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from .labels import OccurrencePositions
from .tagger import Tagger


@dataclass(frozen=True)
class SampleScores:
    """An encoder's scores on a sample of occurrences. It is too slow for a corpus, so every round reuses these."""

    id: Ints  # (occurrences,) sorted
    offsets: Ints  # (occurrences + 1,) into `scores`
    scores: Floats  # of each sense of each occurrence
    contexts: Floats | None = None  # (occurrences, dimensions) the encoder's, for adapting a user's senses

    @staticmethod
    def join(parts: Sequence["SampleScores"]) -> "SampleScores":
        """Merge scored samples, sorted or not, keeping each occurrence once. Missing context vectors become zeros."""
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
class _SampleEvidence:
    """A source of evidence that adds an encoder's stored scores to the occurrences that were in its sample."""

    sample: SampleScores
    inventory: Inventory
    name = "encoder"
    costly = True

    def boosts(self, reading: Reading, occurrences: Occurrences) -> Boosts:
        sample = self.sample
        sizes = self.inventory.sizes[occurrences.group]
        index = find(sample.id, OccurrencePositions(reading.analysis.text, occurrences).ids())
        rows = np.flatnonzero(index >= 0)
        rows = rows[np.diff(sample.offsets)[index[rows]] == sizes[rows]]
        scores = sample.scores[ranges(sample.offsets[index[rows]], sizes[rows])]
        return Boosts.of_all_senses(self.inventory, rows, occurrences.group[rows], scores)


def with_stored_teacher(tagger: Tagger, model: StoredParts) -> Tagger:
    """Return the tagger with the encoder's stored scores of sampled occurrences as evidence, if `model` has any."""
    sample = model.get(SAMPLE_SCORES)
    if sample is None:
        return tagger
    return replace(tagger, evidence=[_SampleEvidence(sample, tagger.inventory), *tagger.evidence])
