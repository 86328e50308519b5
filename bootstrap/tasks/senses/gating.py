"""Measure, on a run's own text, how often its encoder changes the fast model's sense at each margin."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Floats, Mask, find, mask_at
from ...evidence.encoder.encoder import Encoder, StoredScorer
from ...evidence.encoder.gate import MIN_SAMPLE, EncoderGate
from ...evidence.scoring import Reading
from ...evidence.votes import Boosts
from ...inventory.occurrences import Occurrences
from ...tagging.labels import OccurrencePositions
from ...tagging.model import Model
from ...tagging.sample_scores import SAMPLE_SCORES, SampleScores, with_stored_teacher
from ...tagging.tagger import Tagger
from ...text.prepared import Prepared

_ENOUGH_SAMPLED = 10_000  # occurrences
_MAX_BYTES = 60_000_000  # of text that is tagged to find them


@dataclass(frozen=True)
class _RescoredSample:
    """An encoder's evidence on the occurrences whose embeddings it has stored, as it would score them now.

    Their stored scores are from before a user's senses were adapted to the corpus, and change far fewer senses.
    """

    sample: SampleScores
    scorer: StoredScorer
    name = Encoder.name
    costly = True

    def boosts(self, reading: Reading, occurrences: Occurrences) -> Boosts:
        contexts = self.sample.contexts
        assert contexts is not None
        index = find(self.sample.id, OccurrencePositions(reading.analysis.text, occurrences).ids())
        rows = np.flatnonzero(index >= 0)
        rows = rows[contexts[index[rows]].any(axis=1)]  # the rows that it only checked have zeros
        groups = occurrences.group[rows]
        scores = self.scorer.scores_of_contexts(contexts[index[rows]], groups)
        return Boosts.of_all_senses(self.scorer.inventory, rows, groups, scores)


def _changes(tagger: Tagger, text: Prepared) -> tuple[Floats, Mask, Mask]:
    """Return each ambiguous occurrence's margin, whether it was sampled, and whether the encoder changes its sense."""
    reading = tagger.read(text)
    occurrences = tagger.find(reading)
    advice = tagger.advise(reading, occurrences)
    by_encoder, *others = advice.boosts
    without_encoder = replace(advice, boosts=[Boosts(), *others])
    fast = tagger.with_discourse(tagger.weigh(reading, occurrences, without_encoder), occurrences)
    taught = tagger.with_discourse(tagger.weigh(reading, occurrences, advice), occurrences)
    is_changed = (fast.odds().best != taught.odds().best)[fast.place]
    is_open = (tagger.inventory.sizes[occurrences.group] > 1) & ~mask_at(advice.examples.row, len(occurrences))
    return fast.margins()[is_open], mask_at(by_encoder.row, len(occurrences))[is_open], is_changed[is_open]


def learn_gate(fast: Tagger, model: Model, texts: Iterable[Prepared]) -> EncoderGate | None:
    """Fit the margin up to which the encoder is to read, or return None if it has read too little of these texts.

    `fast` is the tagger of `model` without the encoder. The model must hold what the encoder made of a sample.
    """
    sample = model.load(SAMPLE_SCORES)
    scorer = StoredScorer.of(model)
    if scorer is None or sample.contexts is None:
        tagger = with_stored_teacher(fast, model)
    else:
        tagger = replace(fast, evidence=[_RescoredSample(sample, scorer), *fast.evidence])
    parts = []
    sampled = 0
    size = 0
    for text in texts:
        margins, is_sampled, is_changed = _changes(tagger, text)
        parts.append((margins, is_sampled, is_changed))
        sampled += int(is_sampled.sum())
        size += len(text.data)
        if sampled >= _ENOUGH_SAMPLED or size >= _MAX_BYTES:
            break
    if sampled < MIN_SAMPLE:
        return None
    return EncoderGate.fit(*(np.concatenate(column) for column in zip(*parts, strict=True)))
