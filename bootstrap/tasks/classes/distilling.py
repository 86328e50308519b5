"""Distil a run's final classifier into a `Student`, by ridge regression on its scores for a sample of the corpus."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Floats, Ints, Mask, mask_at, offsets_of, stable_order, unit_rows
from ...core.matrices import membership, product, truncated_svd
from ...evidence.encoder.runtimes import ENCODER_FILES
from ...learners.calibration import PlattScaling
from ...tagging.model import Model
from ...text.prepared import prepare_texts
from ..sentences.descriptions import Descriptions, Precedents
from ..sentences.features import Bag, CorpusVectors, Terms
from ..sentences.heads import TaskHead
from ..sentences.predictions import ItemScores
from ..sentences.sections import SECTION_CHARACTERS
from ..sentences.sources import DESCRIPTIONS, FINAL_HEAD, STUDENT, corpus_vectors
from ..sentences.student import NeighbourVote, Student, StudentInputs, StudentVocabulary, StudentWeights, margins
from .candidates import GivenFeatures, features_of
from .self_training import ScoredTexts, fit_calibration

_FEWEST_TEXTS = 1000  # with fewer, a student would learn little, and too few could be held out to test it
_FEWEST_TEXTS_OF_A_CLASS = 30
_MOST_CHARACTERS = 4_000_000  # in the texts that it learns from
_MOST_WEIGHTS = 12_000_000  # terms or n-grams, times outputs
_HELD_OUT_SHARE = 0.125

# Chosen on the corpus gold of AG News, Banking77 and TREC, with parts of each corpus held out of the run.
_PENALTY = 1.0
_ITERATIONS = 20
_VOTE_DIMENSIONS = 192
_CELL_TEXTS = 25  # on average
_CLUSTERING_PASSES = 5
# The share of the texts, those of the lowest margins, on which the neighbours vote.
_VOTED_SHARE = 0.25
_VOTED_SHARE_WITH_ENCODER = 0.6
# The share of all texts to which the student may give another class than the classifier would. Against an encoder it
# is wrong in most such disputes. Without one it reads what the classifier reads, and is right about as often.
_DISAGREEMENT_WITH_ENCODER = 0.006
_DISAGREEMENT = 0.05
_MOST_UNLISTED_WITH_ENCODER = -2.0  # log odds; the encoder reads any text that may well be of no class
_LEAST_SHARE_ANSWERED = 0.2  # a student that answers for fewer texts saves no time


def fit_ridge(inputs: StudentInputs, targets: Floats) -> StudentWeights:
    """Fit a ridge regression to (texts, outputs) targets, by a few steps of conjugate gradients on its dual form."""
    terms, types, spellings = (matrix.T.tocsr() for matrix in (inputs.terms, inputs.types, inputs.spellings))
    mean = targets.mean(axis=0, dtype=np.float32)

    def primal(duals: Floats) -> StudentWeights:
        letters = product(spellings, product(types, duals))
        return StudentWeights(product(terms, duals), letters, inputs.vector.T @ duals, 0 * mean)

    residuals = np.subtract(targets, mean, dtype=np.float32)
    duals = np.zeros_like(residuals)
    direction = residuals.copy()
    error = np.einsum("to,to->o", residuals, residuals)
    for _ in range(_ITERATIONS):
        change = inputs.times(primal(direction)) + _PENALTY * direction
        step = error / (np.einsum("to,to->o", direction, change) + 1e-20)
        duals += step * direction
        residuals -= step * change
        last_error = error
        error = np.einsum("to,to->o", residuals, residuals)
        direction *= error / (last_error + 1e-20)
        direction += residuals
    return replace(primal(duals), bias=mean)


def _cluster(vectors: Floats) -> tuple[Ints, Floats]:
    """Cluster unit vectors by spherical k-means. Return each one's cell, and the centroids. No cell is empty."""
    centroids = vectors[::_CELL_TEXTS]
    for _ in range(_CLUSTERING_PASSES):
        cell = np.unique((vectors @ centroids.T).argmax(axis=1), return_inverse=True)[1]
        centroids = unit_rows(membership(cell, cell.max() + 1) @ vectors)
    return cell, centroids


def least_trusted_margin(margin: Floats, disagrees: Mask, allowed: float) -> float:
    """Return the lowest margin above which the disagreements are at most the share `allowed` of all the texts."""
    disputed = np.sort(margin[disagrees])[::-1]
    count = int(allowed * len(margin))
    return float(np.nextafter(disputed[count], np.inf)) if count < len(disputed) else 0.0


def _teaching_texts(texts: pa.ChunkedArray, classes: int) -> Mask | None:
    """Choose the texts that a student learns from: the first short ones. Return None if they are too few."""
    lengths = pc.utf8_length(texts).to_numpy()
    is_short = lengths <= SECTION_CHARACTERS
    is_used = is_short & (np.cumsum(lengths * is_short) <= _MOST_CHARACTERS)
    return is_used if is_used.sum() >= max(_FEWEST_TEXTS, _FEWEST_TEXTS_OF_A_CLASS * classes) else None


@dataclass(frozen=True)
class ClassifierOutputs:
    """What the final classifier makes of some texts."""

    unvoted: Floats  # (texts, classes) the scores without the vote of the nearest labelled texts
    scores: Floats  # (texts, classes)
    signals: Floats  # (texts, signals) of `UnlistedTexts`
    vectors: Floats  # (texts, dimensions) in the descriptions' space
    precedents: Precedents

    @staticmethod
    def of(features: pa.Table, head: TaskHead, descriptions: Descriptions | None) -> "ClassifierOutputs":
        scores = head.scores(features)
        if descriptions is None:
            nothing = np.zeros((len(scores), 0), np.float32)
            return ClassifierOutputs(scores, scores, nothing, nothing, Precedents())
        vectors = descriptions.space(features)
        unvoted = scores + replace(descriptions, precedents=Precedents()).of_vectors(vectors)
        scores = unvoted + descriptions.precedents.votes(vectors, scores.shape[1])
        signals = descriptions.unlisted.signals(vectors)
        return ClassifierOutputs(unvoted, scores, signals, vectors, descriptions.precedents)


@dataclass(frozen=True)
class Distiller:
    """Fits a student to a classifier's outputs for some texts, and tests it on those that are held out."""

    texts: pa.Array
    outputs: ClassifierOutputs
    is_held_out: Mask  # (texts,)
    word_vectors: CorpusVectors
    with_encoder: bool

    def _vocabulary(self) -> StudentVocabulary:
        text = prepare_texts(self.texts.filter(~self.is_held_out), self.word_vectors.lexicon.language)
        most = _MOST_WEIGHTS // (3 * self.outputs.scores.shape[1] + _VOTE_DIMENSIONS)
        terms = Bag.fit(Terms.of(text), fewest_rows=2, most=most)
        letters = Bag.fit(Terms.of_letters(text), fewest_rows=2, most=most)
        return StudentVocabulary(terms, letters, self.word_vectors.of_documents(text).mean(axis=0))

    def _linear(self, training: StudentInputs, held_out: StudentInputs) -> StudentWeights:
        """Fit a map to the classes' scores and to the signals of unlisted texts."""
        classes = self.outputs.scores.shape[1]
        targets = np.hstack([self.outputs.scores, self.outputs.signals])
        weights = fit_ridge(training, targets[~self.is_held_out])
        # A regression shrinks its outputs, and a shrunken signal would seldom reach its threshold.
        factors = targets[self.is_held_out].std(axis=0) / (held_out.times(weights).std(axis=0) + 1e-6)
        factors[:classes] = 1
        return weights.stretched(factors.astype(np.float32))

    def _vote(self, inputs: StudentInputs, below: float) -> NeighbourVote:
        """Fit a map from the training texts' `inputs` to the principal components of the classifier's space."""
        precedents = self.outputs.precedents
        if not len(precedents.label):
            return NeighbourVote()
        vectors = self.outputs.vectors[~self.is_held_out]
        axes = truncated_svd(vectors, min(_VOTE_DIMENSIONS, vectors.shape[1]), 2, 0)[2]
        weights = fit_ridge(inputs, np.hstack([self.outputs.unvoted[~self.is_held_out], vectors @ axes]))
        projected = unit_rows(precedents.vectors.astype(np.float32) @ axes)
        cell, centroids = _cluster(projected)
        order = stable_order(cell)
        by_cell = Precedents(projected[order], precedents.label[order])
        return NeighbourVote(below, weights, by_cell, centroids, offsets_of(np.bincount(cell)))

    def fit(self) -> tuple[Student, ItemScores] | None:
        """Return an uncalibrated student and its scores for the held-out texts, or None if it could seldom answer."""
        classes = self.outputs.scores.shape[1]
        vocabulary = self._vocabulary()
        inputs = vocabulary.inputs(prepare_texts(self.texts, self.word_vectors.lexicon.language), self.word_vectors)
        training = inputs.take(~self.is_held_out)
        held_out = inputs.take(self.is_held_out)
        weights = self._linear(training, held_out)
        voted_share = _VOTED_SHARE_WITH_ENCODER if self.with_encoder else _VOTED_SHARE
        below = float(np.quantile(margins(held_out.times(weights)[:, :classes]), voted_share))
        student = Student(vocabulary, classes, weights, self._vote(training, below), PlattScaling(1, np.zeros(classes)))

        scores = student.scores(held_out).values
        disagrees = scores.argmax(axis=1) != self.outputs.scores[self.is_held_out].argmax(axis=1)
        allowed = _DISAGREEMENT_WITH_ENCODER if self.with_encoder else _DISAGREEMENT
        student = replace(
            student,
            least_margin=least_trusted_margin(margins(scores), disagrees, allowed),
            most_unlisted=_MOST_UNLISTED_WITH_ENCODER if self.with_encoder else None,
        )
        tested = student.scores(held_out)
        return (student, tested) if np.mean(tested.is_distilled) >= _LEAST_SHARE_ANSWERED else None


def with_student(model: Model, sample: pa.Table, scored: ScoredTexts, known: GivenFeatures) -> Model:
    """Add a student to a final model, if a sample of the corpus is enough to teach one.

    It also learns from the texts that a person gave. Some of those that the last round has `scored` test it.
    """
    unscored = sample.filter(pc.invert(pc.is_in(sample["id"], scored.candidates["id"])))
    texts = pa.chunked_array([*scored.candidates["text"].chunks, known.texts.text, *unscored["text"].chunks])
    is_used = _teaching_texts(texts, scored.probabilities.shape[1])
    if is_used is None or not is_used[: len(scored.candidates)].any():
        return model
    held_out = np.flatnonzero(is_used[: len(scored.candidates)])[-int(_HELD_OUT_SHARE * is_used.sum()) :]
    features = pa.concat_tables([features_of(scored.candidates), known.features, features_of(unscored)])
    distiller = Distiller(
        texts.filter(is_used).combine_chunks(),
        ClassifierOutputs.of(features.filter(is_used), model.load(FINAL_HEAD), model.get(DESCRIPTIONS)),
        mask_at(held_out, len(texts))[is_used],
        corpus_vectors(model),
        model.has(ENCODER_FILES),
    )
    fitted = distiller.fit()
    if fitted is None:
        return model
    student, tested = fitted
    adjustment = fit_calibration(tested.values[tested.is_distilled], scored, held_out[tested.is_distilled])
    return model.with_part(STUDENT, replace(student, adjustment=adjustment))
