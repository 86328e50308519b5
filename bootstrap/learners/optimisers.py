"""Optimisers that maximise a concave objective, starting from zero weights."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..core.arrays import Floats, Ints

_ARMIJO = 1e-4  # the share of its predicted gain that a step must achieve
_MIN_STEP_SIZE = 1e-12
_RELATIVE_TOLERANCE = 1e-7  # about the precision of an objective that is computed in float32
_HISTORY = 10  # the steps that L-BFGS remembers
_BATCH_ROWS = 32
_INITIAL_LEARNING_RATE = 0.3


class Objective(Protocol):
    """A function to maximise that is a sum over training rows."""

    size: int  # the number of weights
    rows: int

    def __call__(self, weights: Floats, rows: Ints | None = None) -> tuple[float, Floats]:
        """Return the value and the gradient, summed over `rows`, or by default over all rows."""


class _CurvaturePair(NamedTuple):
    """One step in the history of L-BFGS."""

    step: Floats
    gradient_drop: Floats  # the gradient before the step minus the gradient after it
    curvature: Floats  # () the dot product of the two


def _quasi_newton_direction(gradient: Floats, history: Sequence[_CurvaturePair]) -> Floats:
    """Multiply the gradient by L-BFGS's estimate of the inverse Hessian, by the two-loop recursion (Nocedal 1980)."""
    direction = gradient.copy()
    alphas = []
    for step, gradient_drop, curvature in reversed(history):
        alphas.append(step @ direction / curvature)
        direction -= alphas[-1] * gradient_drop
    latest = history[-1]
    direction *= latest.curvature / (latest.gradient_drop @ latest.gradient_drop)
    for (step, gradient_drop, curvature), alpha in zip(history, reversed(alphas), strict=True):
        direction += (alpha - gradient_drop @ direction / curvature) * step
    return direction


def limited_memory_bfgs(objective: Objective, iterations: int, random_seed: int) -> Floats:
    """Maximise by L-BFGS with a backtracking line search.

    SciPy's version spends longer on bookkeeping than on the objective, and an all-words run makes 50,000 small fits.
    """
    weights = np.zeros(objective.size)
    history = deque[_CurvaturePair](maxlen=_HISTORY)
    value, gradient = objective(weights)
    for _ in range(iterations):
        if history:
            step = _quasi_newton_direction(gradient, history)
        else:
            step = gradient / max(float(np.linalg.norm(gradient)), 1)
        tolerance = _RELATIVE_TOLERANCE * max(abs(value), 1)
        while (predicted_gain := step @ gradient) > tolerance:
            new_value, new_gradient = objective(weights + step)
            if new_value > value + _ARMIJO * predicted_gain:
                break
            step /= 2
        else:
            return weights
        gradient_drop = gradient - new_gradient
        curvature = step @ gradient_drop
        if curvature > 0:
            history.append(_CurvaturePair(step, gradient_drop, curvature))
        weights += step
        value = new_value
        gradient = new_gradient
    return weights


def conjugate_gradients(objective: Objective, iterations: int, random_seed: int) -> Floats:
    """Maximise by SciPy's nonlinear conjugate gradient method."""
    from scipy.optimize import minimize  # slow to import, and tagging never needs it

    def loss(weights: Floats) -> tuple[float, Floats]:
        value, gradient = objective(weights)
        return -value, -gradient

    return minimize(loss, np.zeros(objective.size), jac=True, method="CG", options={"maxiter": iterations}).x


def gradient_ascent(objective: Objective, iterations: int, random_seed: int) -> Floats:
    """Maximise by steepest ascent with a backtracking line search."""
    weights = np.zeros(objective.size)
    step_size = 1.0 / objective.rows
    value, gradient = objective(weights)
    for _ in range(iterations):
        step_size *= 2
        new_value, new_gradient = objective(weights + step_size * gradient)
        while new_value <= value + _ARMIJO * step_size * (gradient @ gradient):
            step_size /= 2
            if step_size < _MIN_STEP_SIZE:
                return weights
            new_value, new_gradient = objective(weights + step_size * gradient)
        weights += step_size * gradient
        value = new_value
        gradient = new_gradient
    return weights


def stochastic_gradient_ascent(objective: Objective, iterations: int, random_seed: int) -> Floats:
    """Maximise on shuffled mini-batches for `iterations` epochs, with a learning rate that decays linearly."""
    weights = np.zeros(objective.size)
    random = np.random.default_rng(random_seed)
    batches = math.ceil(objective.rows / _BATCH_ROWS)
    for epoch in range(iterations):
        rate = _INITIAL_LEARNING_RATE * (1 - epoch / iterations)
        for rows in np.array_split(random.permutation(objective.rows), batches):
            _, gradient = objective(weights, rows)
            weights += rate / _BATCH_ROWS * gradient
    return weights


OPTIMISERS: dict[str, Callable[[Objective, int, int], Floats]] = {
    "lbfgs": limited_memory_bfgs,
    "gradient": gradient_ascent,
    "cg": conjugate_gradients,
    "sgd": stochastic_gradient_ascent,
}
