"""The classifiers and regressors that are trained on features: kernel ridge regression, or a linear learner."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from scipy import linalg
from scipy.sparse import csr_array

from ...analysis.vectors import MAX_WORDS
from ...core.arrays import Array, Floats, Ints, softmax, unit_rows
from ...core.errors import InputError
from ...learners.classifiers import LogLinear, NaiveBayes, Svm, fit_inverse_temperature
from ...learners.linear import DesignMatrix, Learner, LinearModel
from .features import MEASURES, Bag, block_names, block_of, terms_of
from .tables import CLASSIFY, SIMILARITY, LabelScheme

MAX_KERNEL_ROWS = 15_000  # the kernel matrix takes 4 bytes for each pair of rows
_PENALTIES = (0.05, 0.15, 0.45, 1.35)
_TRIAL_ROWS = 3000  # on which the penalty is chosen
_KERNEL_BLOCK_ROWS = 1000

HEADS = ("auto", "kernel", "nb", "loglinear", "svm")

# Chosen on the train and dev files of SST-2, MRPC and SICK.
_MEASURES_SHARE = 4.0  # of the variance, where a block of the encoder's has 1
_SHARES = {"encoder": 1.0, "network": 1.0, "vectors": 0.5}
_TOTAL_VARIANCE = 0.7  # of all blocks together, which sets the kernel's width
_PAIR_BAG_NORM = 0.4  # of a pair's TF-IDF vector in the kernel
# For single texts that norm grows with the training rows, since few texts share few words and their bags mislead.
_TEXT_ROWS = (100, 5000)
_TEXT_BAG_NORMS = (0.3, 0.8)
# The norms of a row's dense and sparse parts after `Scaling.narrowed`.
_NARROW_DENSE_NORM = 0.3
_NARROW_BAG_NORM = 0.3
_SCORE_LEVELS = 5  # a classifier learns similarity scores by rounding them to so many classes
_SCORED_ROWS = 1000  # at once


def gaussian_kernel(rows: Floats, landmarks: Floats) -> Floats:
    """Return the (rows, landmarks) Gaussian kernel `exp(-distance² / 2)`."""
    products = rows @ landmarks.T
    products -= np.vecdot(rows, rows)[:, None] / 2
    products -= np.vecdot(landmarks, landmarks) / 2
    return np.exp(np.clip(products, -30, 0, out=products), out=products)


def _kernel(sparse: csr_array, dense: Floats) -> Floats:
    kernel = gaussian_kernel(dense, dense)
    columns = sparse.T.tocsr()
    for first in range(0, len(dense), _KERNEL_BLOCK_ROWS):
        kernel[first : first + _KERNEL_BLOCK_ROWS] += (sparse[first : first + _KERNEL_BLOCK_ROWS] @ columns).toarray()
    return kernel


def _cholesky(kernel: Floats, penalty: float) -> Floats:
    """Add the ridge penalty to the diagonal and return the lower Cholesky factor, overwriting `kernel`."""
    kernel[np.diag_indices(len(kernel))] += penalty
    return linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)


def leave_one_out(kernel: Floats, targets: Floats, penalty: float) -> Floats:
    """Return the leave-one-out predictions of kernel ridge regression for (rows, outputs) targets, in closed form."""
    inverse = linalg.get_lapack_funcs("trtri", [kernel])(_cholesky(kernel.copy(), penalty), lower=1, overwrite_c=1)[0]
    return targets - inverse.T @ (inverse @ targets) / np.vecdot(inverse.T, inverse.T)[:, None]


def _best_penalty(kernel: Floats, targets: Floats) -> tuple[float, Floats]:
    """Raise the ridge penalty while the leave-one-out error falls. Return it, with its leave-one-out predictions."""
    best_penalty = _PENALTIES[0]
    best = leave_one_out(kernel, targets, best_penalty)
    for penalty in _PENALTIES[1:]:
        predicted = leave_one_out(kernel, targets, penalty)
        if np.square(predicted - targets).sum() >= np.square(best - targets).sum():
            break
        best_penalty = penalty
        best = predicted
    return best_penalty, best


@dataclass(frozen=True)
class KernelFit:
    """A fitted kernel ridge regression, with leave-one-out predictions for a sample of its training rows."""

    linear: LinearModel  # its dense input is the Gaussian kernel with the training rows
    trial: Ints  # (sampled,) the indices of those rows
    predicted: Floats  # (sampled, outputs)


def fit_kernel(sparse: csr_array, dense: Floats, targets: Floats) -> KernelFit:
    """Fit kernel ridge regression to (rows, outputs) targets, with the penalty of least leave-one-out error.

    The kernel is a Gaussian one of the dense rows plus a linear one of the sparse rows. scikit-learn's version has no
    leave-one-out predictions, which here choose the penalty and calibrate the margins.
    """
    mean = targets.mean(axis=0)
    centred = (targets - mean).astype(np.float32)
    kernel = _kernel(sparse, dense)
    trial = np.random.default_rng(0).permutation(len(dense))[:_TRIAL_ROWS]
    penalty, predicted = _best_penalty(kernel[np.ix_(trial, trial)], centred[trial])
    duals = linalg.cho_solve((_cholesky(kernel, penalty), True), centred, check_finite=False)
    return KernelFit(LinearModel(sparse.T @ duals, duals, mean), trial, predicted + mean)


@dataclass(frozen=True)
class Scaling:
    """Turns features into a TF-IDF matrix and a centred dense one, in which each block has a set share of variance."""

    bag: Bag
    centre: Floats  # (dimensions,)
    scale: Floats  # (dimensions,)
    axes: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # (dimensions, components), if narrowed

    @staticmethod
    def fit(features: pa.Table, task: LabelScheme, most_terms: int = MAX_WORDS) -> "Scaling":
        """Estimate the means, variances and IDF from a table of features."""
        names = block_names(features)
        shares = np.array([_MEASURES_SHARE if name == MEASURES else _SHARES[name.split(".")[0]] for name in names])
        centres = [np.zeros(0, np.float32)]
        scales = [np.zeros(0, np.float32)]
        for name, share in zip(names, shares, strict=True):
            block = block_of(features, name)
            variance = block.var(axis=0, dtype=np.float64)
            if name == MEASURES:  # each has its own unit; the floor keeps a nearly constant one from dominating later
                variance = np.maximum(variance, 1e-3)
            else:
                variance = np.full(len(variance), variance.mean() + 1e-8)
            centres.append(block.mean(axis=0))
            scales.append(np.sqrt(_TOTAL_VARIANCE * share / shares.sum() / len(variance) / variance))
        bag = Bag.fit(terms_of(features), fewest_rows=1 if task.name == CLASSIFY else 2, most=most_terms)
        return Scaling(bag, np.concatenate(centres), np.concatenate(scales, dtype=np.float32))

    def narrowed(self, features: pa.Table, dimensions: int) -> "Scaling":
        """Return a copy that also projects dense rows on these features' principal components, and normalises them."""
        from sklearn.utils.extmath import randomized_svd  # slow to import

        dense = self(features)[1]
        if dimensions >= min(dense.shape):
            return self
        return dataclasses.replace(self, axes=randomized_svd(dense, dimensions, random_state=0)[2].T.copy())

    def __call__(self, features: pa.Table) -> tuple[csr_array, Floats]:
        blocks = [block_of(features, name) for name in block_names(features)]
        dense = np.hstack([np.zeros((len(features), 0), np.float32), *blocks])
        dense -= self.centre
        dense *= self.scale
        bags = self.bag.weigh(terms_of(features))
        if not len(self.axes):
            return bags, dense
        return bags * np.float32(_NARROW_BAG_NORM), np.float32(_NARROW_DENSE_NORM) * unit_rows(dense @ self.axes)


@dataclass(frozen=True)
class TaskHead:
    """A trained classifier or regressor on top of the features of texts or pairs."""

    scaling: Scaling
    weighted: bool  # whether terms count by their TF-IDF, or only by their presence
    landmarks: Floats  # (rows, dimensions) a kernel model's dense training rows, as float16; empty for a linear model
    linear: LinearModel
    levels: Floats  # (classes,) the score that each class stands for, if a classifier predicts similarity; else empty

    def widened(self) -> "TaskHead":
        """Return a copy with float32 landmarks, which need no converting at each call."""
        return dataclasses.replace(self, landmarks=self.landmarks.astype(np.float32))

    def scores(self, features: pa.Table) -> Floats:
        """Return (items, classes) log odds, or (items, 1) similarity scores."""
        parts = [np.zeros((0, len(self.linear.bias)), np.float32)]
        landmarks = self.landmarks.astype(np.float32, copy=False)
        for first in range(0, len(features), _SCORED_ROWS):
            sparse, dense = self.scaling(features.slice(first, _SCORED_ROWS))
            dense = gaussian_kernel(dense, landmarks) if len(landmarks) else dense
            parts.append(self.linear.scores(sparse if self.weighted else sparse.sign(), dense))
        scores = np.concatenate(parts)
        return softmax(scores, axis=1) @ self.levels[:, None] if len(self.levels) else scores


def chosen_head(model: str, rows: int) -> str:
    """Resolve `--model` for so many training rows: "auto" is "kernel" while its matrix fits, and then "loglinear"."""
    if model == "kernel" and rows > MAX_KERNEL_ROWS:
        raise InputError(f"--model kernel takes at most {MAX_KERNEL_ROWS:,} rows, and not {rows:,}; use loglinear")
    if model != "auto":
        return model
    return "kernel" if rows <= MAX_KERNEL_ROWS else "loglinear"


def _learner(model: str, rows: int) -> Learner:
    """Return the learner for `--model`. Its settings were chosen on the training files of SST-2, MRPC and SICK."""
    if model == "nb":
        return NaiveBayes(prior_rows=rows, precision=100)
    return Svm(cost=0.2, dense_scale=2) if model == "svm" else LogLinear(penalty=0.3, dense_scale=1, iterations=100)


def _kernel_head(scaling: Scaling, features: pa.Table, targets: Array, task: LabelScheme) -> TaskHead:
    sparse, dense = scaling(features)
    landmarks = dense.astype(np.float16)
    regression = task.name == SIMILARITY
    wanted = targets[:, None] if regression else 2.0 * (targets[:, None] == np.arange(len(task.labels))) - 1
    bag_norm = np.float32(
        np.interp(len(dense), _TEXT_ROWS, _TEXT_BAG_NORMS) if task.name == CLASSIFY else _PAIR_BAG_NORM
    )
    fit = fit_kernel(sparse * bag_norm, landmarks.astype(np.float32), wanted)
    linear = dataclasses.replace(fit.linear, sparse=fit.linear.sparse * bag_norm)
    linear = linear if regression else linear.scaled(fit_inverse_temperature(fit.predicted, targets[fit.trial]))
    return TaskHead(scaling, True, landmarks, linear, np.zeros(0))


def fit_head(
    model: str, features: pa.Table, targets: Array, task: LabelScheme, scaling: Scaling | None = None
) -> TaskHead:
    """Train a head of the kind `model`, as resolved by `chosen_head`. Without a `scaling`, fit one to the features."""
    scaling = scaling or Scaling.fit(features, task)
    levels = np.zeros(0)
    if model == "kernel":
        return _kernel_head(scaling, features, targets, task)
    if task.name == SIMILARITY:
        steps = np.round((targets - task.low) / (task.high - task.low) * (_SCORE_LEVELS - 1))
        level = np.unique(steps, return_inverse=True)[1]
        levels = np.bincount(level, targets) / np.bincount(level)
        targets = level
    sizes = np.bincount(targets, minlength=len(task.labels))
    learner = _learner(model, len(targets))
    linear = learner.fit(DesignMatrix(*scaling(features), targets, len(sizes)))
    with_prior = dataclasses.replace(linear, bias=linear.bias + np.log((sizes + 1) / (sizes.mean() + 1)))
    return TaskHead(scaling, learner.weighted, np.zeros((0, 0), np.float16), with_prior, levels)
