"""Fit one of the shared models to features."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from ...core.arrays import Array, softmax, unit_rows
from ...core.errors import InputError
from ...learners.classifiers import LogLinear, NaiveBayes, Svm, fit_inverse_temperature
from ...learners.linear import DesignMatrix, Learner, LinearModel
from . import ridge
from .features import MEASURES, block_names, block_of, terms_of
from .representations import Bag
from .tables import CLASSIFY, SIMILARITY, LabelScheme

HEADS = ("auto", "kernel", "nb", "loglinear", "svm")

# Chosen on the train and dev files of SST-2, MRPC and SICK.
_MEASURES_SHARE = 4.0  # of the variance, where a block of the encoder's has 1
_SHARES = {"encoder": 1.0, "network": 1.0, "vectors": 0.5}
_SPREAD = 0.7  # the variance of all blocks together, which sets the kernel's width
_PAIR_BAG = 0.4  # the length of a bag in the kernel
# Few texts share few words, and their bags mislead.
_TEXT_ROWS = (100, 5000)
_TEXT_BAG = (0.3, 0.8)
# Of a narrowed row's two parts.
_NARROW_LENGTH = 0.3
_NARROW_BAG = 0.3
_LEVELS = 5  # of a score, for a model of classes
_AT_ONCE = 2000


@dataclass(frozen=True)
class Scaling:
    """Turns features into a sparse and a dense matrix in which no block drowns another."""

    bag: Bag
    centre: Array
    scale: Array
    axes: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # of `narrowed`

    @staticmethod
    def fit(features: pa.Table, task: LabelScheme) -> "Scaling":
        names = block_names(features)
        shares = np.array([_MEASURES_SHARE if name == MEASURES else _SHARES[name.split(".")[0]] for name in names])
        centres = [np.zeros(0, np.float32)]
        scales = [np.zeros(0, np.float32)]
        for name, share in zip(names, shares, strict=True):
            block = block_of(features, name)
            variance = block.var(axis=0, dtype=np.float64)
            # Measures have units of their own. The floor keeps one that hardly varied in training from ruling later.
            variance = (
                np.maximum(variance, 1e-3) if name == MEASURES else np.full(len(variance), variance.mean() + 1e-8)
            )
            centres.append(block.mean(axis=0))
            scales.append(np.sqrt(_SPREAD * share / shares.sum() / len(variance) / variance))
        bag = Bag.fit(terms_of(features), fewest_rows=1 if task.name == CLASSIFY else 2)
        return Scaling(bag, np.concatenate(centres), np.concatenate(scales, dtype=np.float32))

    def narrowed(self, features: pa.Table, dimensions: int) -> "Scaling":
        """This scaling, with the dense rows reduced to their direction along the main axes of these features."""
        from sklearn.utils.extmath import randomized_svd  # slow to import

        dense = self(features)[1]
        if dimensions >= min(dense.shape):
            return self
        return dataclasses.replace(self, axes=randomized_svd(dense, dimensions, random_state=0)[2].T.copy())

    def __call__(self, features: pa.Table) -> tuple[csr_array, Array]:
        blocks = [block_of(features, name) for name in block_names(features)]
        dense = np.hstack([np.zeros((len(features), 0), np.float32), *blocks])
        dense -= self.centre
        dense *= self.scale
        bags = self.bag.weigh(terms_of(features))
        if not len(self.axes):
            return bags, dense
        return bags * np.float32(_NARROW_BAG), np.float32(_NARROW_LENGTH) * unit_rows(dense @ self.axes)


@dataclass(frozen=True)
class Head:
    scaling: Scaling
    weighted: bool  # whether terms count by their values, or by presence
    landmarks: Array  # the dense training rows of a kernel model, in half precision; none for a linear one
    linear: LinearModel
    levels: Array  # the score that each class stands for, where classes serve for similarity

    def scores(self, features: pa.Table) -> Array:
        """(items, classes) log odds, or (items, 1) similarities."""
        parts = [np.zeros((0, len(self.linear.bias)), np.float32)]
        landmarks = self.landmarks.astype(np.float32)
        for first in range(0, len(features), _AT_ONCE):
            sparse, dense = self.scaling(features.slice(first, _AT_ONCE))
            dense = ridge.similarities(dense, landmarks) if len(landmarks) else dense
            parts.append(self.linear.scores(sparse if self.weighted else sparse.sign(), dense))
        scores = np.concatenate(parts)
        return softmax(scores, axis=1) @ self.levels[:, None] if len(self.levels) else scores


def chosen_head(model: str, rows: int) -> str:
    if model == "kernel" and rows > ridge.MOST_ROWS:
        raise InputError(f"--model kernel takes at most {ridge.MOST_ROWS:,} rows, and not {rows:,}; use loglinear")
    return model if model != "auto" else "kernel" if rows <= ridge.MOST_ROWS else "loglinear"


def _learner(model: str, rows: int) -> Learner:
    """The learner for `--model`, with settings that were chosen on the training files of SST-2, MRPC and SICK."""
    if model == "nb":
        return NaiveBayes(prior_rows=rows, precision=100)
    return Svm(cost=0.2, dense_scale=2) if model == "svm" else LogLinear(penalty=0.3, dense_scale=1, iterations=100)


def _kernel_head(scaling: Scaling, features: pa.Table, targets: Array, task: LabelScheme) -> Head:
    sparse, dense = scaling(features)
    landmarks = dense.astype(np.float16)
    regression = task.name == SIMILARITY
    wanted = targets[:, None] if regression else 2.0 * (targets[:, None] == np.arange(len(task.labels))) - 1
    length = np.float32(np.interp(len(dense), _TEXT_ROWS, _TEXT_BAG) if task.name == CLASSIFY else _PAIR_BAG)
    fit = ridge.fit_kernel(sparse * length, landmarks.astype(np.float32), wanted)
    linear = dataclasses.replace(fit.linear, sparse=fit.linear.sparse * length)
    linear = linear if regression else linear.scaled(fit_inverse_temperature(fit.predicted, targets[fit.trial]))
    return Head(scaling, True, landmarks, linear, np.zeros(0))


def fit_head(model: str, features: pa.Table, targets: Array, task: LabelScheme, scaling: Scaling | None = None) -> Head:
    """Fit a head of the kind `model`, which is one that `chosen_head` gave."""
    scaling = scaling or Scaling.fit(features, task)
    levels = np.zeros(0)
    if model == "kernel":
        return _kernel_head(scaling, features, targets, task)
    if task.name == SIMILARITY:
        steps = np.round((targets - task.low) / (task.high - task.low) * (_LEVELS - 1))
        level = np.unique(steps, return_inverse=True)[1]
        levels = np.bincount(level, targets) / np.bincount(level)
        targets = level
    sizes = np.bincount(targets, minlength=len(task.labels))
    learner = _learner(model, len(targets))
    linear = learner.fit(DesignMatrix(*scaling(features), targets, len(sizes)))
    with_prior = dataclasses.replace(linear, bias=linear.bias + np.log((sizes + 1) / (sizes.mean() + 1)))
    return Head(scaling, learner.weighted, np.zeros((0, 0), np.float16), with_prior, levels)
