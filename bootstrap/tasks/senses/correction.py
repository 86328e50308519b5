"""Move a word's borders to where a review, or a teacher, puts them.

As training rows, ten answers are lost among hundreds of machine-made ones. So the model of evidence also fits what the
trained model still gets wrong at them, with a linear kernel, and that joins the classifier's weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...analysis.features import context_vectors
from ...core.arrays import Array
from ...evidence.model_parts import SEEDS
from ...evidence.reading import Reading
from ...evidence.teacher import ANSWERED, TEACHER
from ...evidence.training import TrainingRows
from ...inventory.examples import ExampleOrigin
from ...inventory.occurrences import Occurrences
from ...learners.evidence_model import CERTAIN, Answers, AnswerSampling, KernelRidge
from ...learners.linear import Classifier, GroupWeights, LinearModel, WeightTable
from ...tagging.model import Model
from ...tagging.tagger import Tagger
from ...text.prepared import prepare_texts

_OF_BIAS = 0.06  # the likeness of any two contexts, beside their cosine. Chosen on the coarse corpus.


def chosen_by(origins: Array) -> Array:
    """How examples of these `ExampleOrigin`s were `AnswerSampling`."""
    kinds = origins == ExampleOrigin.SEED, origins == ExampleOrigin.PICKED
    return np.select(kinds, [AnswerSampling.BY_LABEL, AnswerSampling.BY_ERROR], AnswerSampling.BY_TEXT)


@dataclass(frozen=True)
class Corrector:
    tagger: Tagger
    reading: Reading
    reviewed: Occurrences
    sense: Array
    log_odds: float  # of each answer

    def corrected(self, table: WeightTable, rows: TrainingRows) -> WeightTable:
        """The table with its reviewed words' borders moved. `rows` are what it was trained on."""
        inventory = self.tagger.inventory
        vectors = self.tagger.statistics.vectors
        classifier = Classifier([table])
        row_group = inventory.sense_group[rows.sense]
        sharpness = self.tagger.glosses.calibration.trained
        groups = np.intersect1d(self.reviewed.group, row_group)
        if not len(groups):
            return table
        scores = replace(self.tagger, classifier=classifier).base_scores(self.reading, self.reviewed)
        contexts = context_vectors(self.reading.reader.words(self.reviewed.start, self.reviewed.stop), vectors)
        models = {group: had for group in table.group.tolist() if (had := classifier.renumbered(group, group))}
        for group in groups.tolist():
            own = np.flatnonzero(self.reviewed.group == group)
            centre = context_vectors(rows.contexts.words[row_group == group], vectors).mean(axis=0)
            inputs = contexts[own] - centre
            start = sharpness * np.array([scores.of(each) for each in own.tolist()])
            answers = Answers.asked(
                np.arange(len(own)), self.sense[own] - inventory.sense_offsets[group], self.log_odds
            )
            ridge = KernelRidge(inputs @ inputs.T + _OF_BIAS, answers, start.shape[1])
            coefficients = ridge.correction_coefficients(start) / sharpness
            dense = inputs.T @ coefficients
            none = np.zeros(0, np.int32)
            bias = _OF_BIAS * coefficients.sum(axis=0) - centre @ dense
            old = models.get(group) or GroupWeights(group, none, LinearModel(dense[:0], 0 * dense, 0 * bias), none)
            models[group] = replace(
                old, linear=LinearModel(old.linear.sparse, old.linear.dense + dense, old.linear.bias + bias)
            )
        return WeightTable.pack(list(models.values()), table.weighted)


def correctors(model: Model, tagger: Tagger) -> Iterator[Corrector]:
    """One for a teacher's answers, and then one for a person's verdicts, where the model has any."""
    votes = model.get(TEACHER)
    sentences = model.get(ANSWERED)
    if votes and sentences and votes.weight and not tagger.inventory.custom:  # adapting does this for a user's senses
        sense = votes.senses_in(tagger.inventory)
        rows = np.flatnonzero(sense >= 0)
        text = prepare_texts(sentences.text.take(rows), tagger.language)
        start, stop = text.token_spans(np.arange(len(rows)), sentences.start[rows], sentences.end[rows])
        found = Occurrences(start, stop, tagger.inventory.sense_group[sense[rows]], votes.pos[rows])
        yield Corrector(
            tagger, tagger.read(text), found, sense[rows], votes.weight * tagger.glosses.calibration.trained
        )
    examples = model.get(SEEDS)
    if examples is not None and (reviewed := examples.origins != ExampleOrigin.SEED).any():
        text, found = examples.read(tagger.inventory, tagger.language)
        yield Corrector(tagger, tagger.read(text), found[reviewed], examples.sense[reviewed], CERTAIN)
