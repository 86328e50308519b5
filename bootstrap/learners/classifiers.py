"""The learners: Naive Bayes, a log-linear model, their blend, and an SVM. Each fits a `LinearModel`."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from ..core.arrays import Floats, Ints, rank_in_run, softmax
from ..core.kernels.compiling import flat
from ..core.kernels.training import add_likelihood_gradient, sum_by_class
from .linear import DesignMatrix, LinearModel
from .optimisers import OPTIMISERS

# The calibration of the SVM. Above 4, it would be overconfident from rows that a model selected for being easy.
_INVERSE_TEMPERATURES = np.geomspace(0.25, 4, 17)
_DEFAULT_INVERSE_TEMPERATURE = 1.5  # for too few rows to hold any out
_HOLD_OUT_EVERY = 4  # every fourth row of each class
_MIN_HELD_OUT = 8


@dataclass(frozen=True)
class NaiveBayes:
    """Naive Bayes: multinomial over the features that are present, and isotropic Gaussian over the dense vector.

    Each class is smoothed towards the pooled rows of all classes, and scored by its log-likelihood ratio to them. So a
    class with no rows scores zero, and one with few stays near zero, where add-one smoothing would favour or bury it.
    """

    prior_rows: float = 50.0  # the pseudo-count: how many average rows each class starts with
    precision: float = 25.0  # one over the variance in each dimension

    weighted = False

    def fit(self, design: DesignMatrix) -> LinearModel:
        rows = len(design.label)
        counts = design.presence
        smoothing = design.frequency * (self.prior_rows / rows)
        totals = np.bincount(design.label, np.diff(design.sparse.indptr), design.classes)
        # log P(feature | class) - log P(feature)
        sparse = counts.astype(np.float32)
        sparse /= np.maximum(smoothing, 1e-9).astype(np.float32)[:, None]
        np.log1p(sparse, out=sparse)
        sparse -= np.log1p(totals / max(smoothing.sum(), 1e-9)).astype(np.float32)

        class_sizes = np.bincount(design.label, minlength=design.classes).astype(np.float32)
        sums = np.zeros((design.classes, design.dense.shape[1]), design.dense.dtype)
        sum_by_class(design.dense, flat(design.label, np.int32), sums)
        sums = sums.T
        centre = sums.sum(axis=1, keepdims=True) / rows
        shift = (sums - centre * class_sizes) / (class_sizes + self.prior_rows)  # from `centre` to each class's mean
        bias = -self.precision * ((centre + shift / 2) * shift).sum(axis=0)
        return LinearModel(sparse, self.precision * shift, bias)


class Likelihood:
    """The objective of the log-linear model: the log-likelihood, minus `penalty / 2` times the squared weights.

    Rows are weighted so that the classes are balanced. The model thus learns no prior from the number of rows.
    """

    def __init__(self, design: DesignMatrix, penalty: float) -> None:
        self._design = design
        self._penalty = penalty
        self.rows, self._features = design.sparse.shape
        self._shape = (self._features + design.dense.shape[1] + 1, design.classes)
        self.size = self._shape[0] * self._shape[1]
        sizes = np.bincount(design.label)
        self._row_weight = (self.rows / np.count_nonzero(sizes) / sizes[design.label]).astype(design.dense.dtype)

    def model(self, weights: Floats) -> LinearModel:
        """Unflatten the optimiser's parameter vector into a linear model."""
        table = weights.reshape(self._shape).astype(self._design.dense.dtype)
        return LinearModel(table[: self._features], table[self._features : -1], table[-1])

    def __call__(self, weights: Floats, rows: Ints | None = None) -> tuple[float, Floats]:
        """Return the objective and its gradient. A mini-batch of `rows` bears its share of the penalty."""
        sparse = self._design.sparse
        dense = self._design.dense
        label = self._design.label
        row_weight = self._row_weight
        if rows is not None:
            sparse = sparse[rows]
            dense = dense[rows]
            label = label[rows]
            row_weight = row_weight[rows]
        model = self.model(weights)
        gradient = np.zeros(self._shape, dense.dtype)
        # The kernel overwrites these partial scores with each row's observed minus expected counts.
        residuals = dense @ model.dense + model.bias
        matrix = (sparse.indptr, sparse.indices, sparse.data)
        value = add_likelihood_gradient(matrix, label, row_weight, model.sparse, residuals, gradient)
        gradient[self._features : -1] = dense.T @ residuals
        gradient[-1] = np.ones(len(label), dense.dtype) @ residuals
        penalty = self._penalty * len(label) / self.rows
        return float(value - penalty / 2 * (weights @ weights)), gradient.ravel() - penalty * weights


@dataclass(frozen=True)
class LogLinear:
    """Multinomial logistic regression with an L2 penalty: p(class | x) is proportional to exp(w · f(x, class))."""

    penalty: float = 10.0
    dense_scale: float = 3.0  # the dense vector is L2-normalised, and would be drowned by the sparse features
    optimiser: str = "lbfgs"
    iterations: int = 30
    random_seed: int = 0

    weighted = True

    def fit(self, design: DesignMatrix) -> LinearModel:
        seen, label = np.unique(design.label, return_inverse=True)
        scaled = DesignMatrix(design.sparse, design.dense * self.dense_scale, label, len(seen))
        likelihood = Likelihood(scaled, self.penalty)
        weights = OPTIMISERS[self.optimiser](likelihood, self.iterations, self.random_seed)
        fitted = likelihood.model(weights)
        return LinearModel(fitted.sparse, self.dense_scale * fitted.dense, fitted.bias).expanded(seen, design.classes)


@dataclass(frozen=True)
class Blend:
    """The weighted sum of a log-linear model and Naive Bayes, as one linear model.

    Naive Bayes is the better where rows are few or noisy, and the log-linear model where features are correlated.
    """

    loglinear: LogLinear
    naive_bayes: NaiveBayes
    naive_bayes_weight: float  # the log-linear model has weight one

    weighted = True

    def fit(self, design: DesignMatrix) -> LinearModel:
        loglinear = self.loglinear.fit(design)
        bayes = self.naive_bayes.fit(design).scaled(self.naive_bayes_weight)
        # Naive Bayes counts a feature's presence, so its weights are divided by the feature's mean value when present.
        mean_value = design.sparse.sum(axis=0) / np.maximum(design.frequency, 1)
        sparse = loglinear.sparse + bayes.sparse / np.where(mean_value > 0, mean_value, 1).astype(np.float32)[:, None]
        return LinearModel(sparse, loglinear.dense + bayes.dense, loglinear.bias + bayes.bias)


def fit_inverse_temperature(margins: Floats, label: Ints) -> float:
    """Grid-search the factor that turns held-out (rows, classes) margins into the best-calibrated softmax.

    It maximises the class-balanced log-likelihood of Platt's (1999) smoothed targets.
    """
    class_size = np.bincount(label)[label][:, None]
    classes = margins.shape[1]
    target = ((label[:, None] == np.arange(classes)) * class_size + 1) / (class_size + classes)
    likelihoods = [
        (target / class_size * np.log(softmax(factor * margins, axis=1) + 1e-12)).sum()
        for factor in _INVERSE_TEMPERATURES
    ]
    return float(_INVERSE_TEMPERATURES[np.argmax(likelihoods)])


@dataclass(frozen=True)
class Svm:
    """A linear support vector machine, whose margins are scaled to log odds on held-out rows."""

    cost: float = 0.01
    dense_scale: float = 3.0  # the dense vector is L2-normalised, and would be drowned by the sparse features
    random_seed: int = 0

    weighted = True

    def _fit_weights(self, rows: csr_array, label: Ints) -> Floats:
        """Return uncalibrated (columns + 1, classes) weights, with the bias last. They sum to zero over the classes."""
        from sklearn.svm import LinearSVC  # slow to import, and tagging never needs it

        machine = LinearSVC(C=self.cost, class_weight="balanced", dual=True, tol=0.01, random_state=self.random_seed)
        with warnings.catch_warnings(action="ignore"):  # it warns when it stops at its limit of iterations
            machine.fit(rows, label)
        weights = np.vstack([machine.coef_.T, machine.intercept_])
        if weights.shape[1] == 1:  # two classes share one column
            weights = np.hstack([-weights, weights])
        return (weights - weights.mean(axis=1, keepdims=True)).astype(np.float32)

    def fit(self, design: DesignMatrix) -> LinearModel:
        seen, label = np.unique(design.label, return_inverse=True)
        rows = hstack([design.sparse, csr_array(design.dense * self.dense_scale)], format="csr")
        order = np.argsort(label, kind="stable")
        held_out = np.zeros(len(label), bool)
        held_out[order] = rank_in_run(label[order]) % _HOLD_OUT_EVERY == _HOLD_OUT_EVERY - 1
        inverse_temperature = _DEFAULT_INVERSE_TEMPERATURE
        if held_out.sum() >= _MIN_HELD_OUT:
            trial = self._fit_weights(rows[~held_out], label[~held_out])
            inverse_temperature = fit_inverse_temperature(rows[held_out] @ trial[:-1] + trial[-1], label[held_out])
        weights = inverse_temperature * self._fit_weights(rows, label)
        features = design.sparse.shape[1]
        fitted = LinearModel(weights[:features], self.dense_scale * weights[features:-1], weights[-1])
        return fitted.expanded(seen, design.classes)
