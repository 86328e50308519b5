"""Correct a trained classifier's decision boundaries by a person's review decisions or a teacher's labels.

As training rows, ten answers are lost among hundreds of machine-made ones. So a ridge regression with a linear kernel
is fitted to the residuals at the answers, and its weights are added to the classifier's.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...analysis.features import context_vectors
from ...core.arrays import Ints
from ...evidence.model_parts import SEEDS
from ...evidence.scoring import Reading
from ...evidence.training import TrainingRows
from ...evidence.votes import ANSWERED, TEACHER
from ...inventory.examples import ExampleOrigin
from ...inventory.occurrences import Occurrences
from ...learners.evidence_model import CERTAIN, Answers, AnswerSampling, KernelRidge
from ...learners.linear import Classifier, GroupWeights, LinearModel, WeightTable
from ...tagging.model import Model
from ...tagging.tagger import Tagger
from ...text.prepared import prepare_texts

_KERNEL_CONSTANT = 0.06  # added to the linear kernel, which gives it a bias. Chosen on the coarse corpus.


def answer_sampling(origins: Ints) -> Ints:
    """Map each example's `ExampleOrigin` to the `AnswerSampling` by which it was chosen."""
    kinds = origins == ExampleOrigin.SEED, origins == ExampleOrigin.PICKED
    return np.select(kinds, [AnswerSampling.BY_LABEL, AnswerSampling.BY_ERROR], AnswerSampling.BY_TEXT)


@dataclass(frozen=True)
class Corrector:
    """Corrects classifiers' weights towards one set of answered occurrences."""

    tagger: Tagger
    reading: Reading  # of the answers' sentences
    answered: Occurrences
    sense: Ints  # (answers,)
    log_odds: float  # the strength of every answer

    def corrected(self, table: WeightTable, rows: TrainingRows) -> WeightTable:
        """Add to each word's weights a ridge regression on residuals at known labels. `table` was trained on `rows`."""
        inventory = self.tagger.inventory
        vectors = self.tagger.statistics.vectors
        classifier = Classifier([table])
        row_group = inventory.sense_group[rows.sense]
        inverse_temperature = self.tagger.glosses.calibration.trained
        groups = np.intersect1d(self.answered.group, row_group)
        if not len(groups):
            return table
        scores = replace(self.tagger, classifier=classifier).base_scores(self.reading, self.answered)
        contexts = context_vectors(self.reading.reader.words(self.answered.start, self.answered.stop), vectors)
        models = {group: model for group in table.group.tolist() if (model := classifier.renumbered(group, group))}
        for group in groups.tolist():
            indices = np.flatnonzero(self.answered.group == group)
            centre = context_vectors(rows.contexts.words[row_group == group], vectors).mean(axis=0)
            inputs = contexts[indices] - centre
            predicted = inverse_temperature * np.array([scores.of(index) for index in indices.tolist()])
            labels = self.sense[indices] - inventory.sense_offsets[group]
            answers = Answers.asked(np.arange(len(indices)), labels, self.log_odds)
            ridge = KernelRidge(inputs @ inputs.T + _KERNEL_CONSTANT, answers, predicted.shape[1])
            coefficients = ridge.correction_coefficients(predicted) / inverse_temperature
            dense = inputs.T @ coefficients
            bias = _KERNEL_CONSTANT * coefficients.sum(axis=0) - centre @ dense
            empty = np.zeros(0, np.int32)
            old = models.get(group) or GroupWeights(group, empty, LinearModel(dense[:0], 0 * dense, 0 * bias), empty)
            linear = LinearModel(old.linear.sparse, old.linear.dense + dense, old.linear.bias + bias)
            models[group] = replace(old, linear=linear)
        return WeightTable.pack(list(models.values()), table.weighted)


def correctors(model: Model, tagger: Tagger) -> Iterator[Corrector]:
    """Yield a `Corrector` for the teacher's labels and then one for a person's review decisions, if there are any."""
    votes = model.get(TEACHER)
    sentences = model.get(ANSWERED)
    if votes and sentences and votes.weight and not tagger.inventory.custom:  # adapting does this for a user's senses
        sense = votes.senses_in(tagger.inventory)
        rows = np.flatnonzero(sense >= 0)
        text = prepare_texts(sentences.text.take(rows), tagger.language)
        start, stop = text.token_spans(np.arange(len(rows)), sentences.start[rows], sentences.end[rows])
        answered = Occurrences(start, stop, tagger.inventory.sense_group[sense[rows]], votes.pos[rows])
        yield Corrector(
            tagger, tagger.read(text), answered, sense[rows], votes.weight * tagger.glosses.calibration.trained
        )
    examples = model.get(SEEDS)
    if examples is None:
        return
    is_verdict = examples.origins != ExampleOrigin.SEED
    if is_verdict.any():
        text, answered = examples.read(tagger.inventory, tagger.language)
        yield Corrector(tagger, tagger.read(text), answered[is_verdict], examples.sense[is_verdict], CERTAIN)
