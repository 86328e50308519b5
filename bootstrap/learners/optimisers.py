"""Ways to climb a concave objective, starting from zero."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..core.arrays import Array

_SUFFICIENT_RISE = 1e-4  # Armijo's condition
_SMALLEST_STEP = 1e-12
_LEAST_RISE = 1e-7  # as a share of the value, which is known to about that in 32 bits
_REMEMBERED = 10  # steps
_BATCH_ROWS = 32
_FIRST_RATE = 0.3


class _Change(NamedTuple):
    step: Array
    fall: Array  # of the gradient
    curvature: float  # their product


class Objective(Protocol):
    """A sum over rows."""

    size: int
    rows: int

    def __call__(self, weights: Array, rows: Array | None = None) -> tuple[float, Array]:
        """The value and the gradient, over all rows or some."""


def _bent(gradient: Array, history: Sequence[_Change]) -> Array:
    """The gradient times the inverse of the curvature that the last steps met, by the two loops of Nocedal (1980)."""
    direction = gradient.copy()
    shares = []
    for step, fall, curvature in reversed(history):
        shares.append(step @ direction / curvature)
        direction -= shares[-1] * fall
    direction *= history[-1].curvature / (history[-1].fall @ history[-1].fall)
    for (step, fall, curvature), share in zip(history, reversed(shares), strict=True):
        direction += (share - fall @ direction / curvature) * step
    return direction


def limited_memory_bfgs(objective: Objective, iterations: int, random_seed: int) -> Array:
    """L-BFGS. SciPy's spends longer on its own books than on the objective, and all words make 50,000 small fits."""
    weights = np.zeros(objective.size)
    history = deque[_Change](maxlen=_REMEMBERED)
    value, gradient = objective(weights)
    for _ in range(iterations):
        step = _bent(gradient, history) if history else gradient / max(float(np.linalg.norm(gradient)), 1)
        least = _LEAST_RISE * max(abs(value), 1)
        while (expected := step @ gradient) > least:
            trial = objective(weights + step)
            if trial[0] > value + _SUFFICIENT_RISE * expected:
                break
            step /= 2
        else:
            return weights
        fall = gradient - trial[1]
        curvature = step @ fall
        if curvature > 0:
            history.append(_Change(step, fall, curvature))
        weights += step
        value, gradient = trial
    return weights


def conjugate_gradients(objective: Objective, iterations: int, random_seed: int) -> Array:
    from scipy.optimize import minimize  # slow to import, and tagging never needs it

    def loss(weights: Array) -> tuple[float, Array]:
        value, gradient = objective(weights)
        return -value, -gradient

    return minimize(loss, np.zeros(objective.size), jac=True, method="CG", options={"maxiter": iterations}).x


def gradient_ascent(objective: Objective, iterations: int, random_seed: int) -> Array:
    """Steepest ascent, with a backtracking line search."""
    weights = np.zeros(objective.size)
    step = 1.0 / objective.rows
    value, gradient = objective(weights)
    for _ in range(iterations):
        step *= 2
        while (trial := objective(weights + step * gradient))[0] <= value + _SUFFICIENT_RISE * step * (
            gradient @ gradient
        ):
            step /= 2
            if step < _SMALLEST_STEP:
                return weights
        weights += step * gradient
        value, gradient = trial
    return weights


def stochastic_gradient_ascent(objective: Objective, iterations: int, random_seed: int) -> Array:
    """Shuffled mini-batches; an iteration is a pass over the rows, and the rate falls to zero."""
    weights = np.zeros(objective.size)
    random = np.random.default_rng(random_seed)
    batches = -(-objective.rows // _BATCH_ROWS)
    for done in range(iterations):
        rate = _FIRST_RATE * (1 - done / iterations)
        for rows in np.array_split(random.permutation(objective.rows), batches):
            weights += rate / _BATCH_ROWS * objective(weights, rows)[1]
    return weights


OPTIMISERS: dict[str, Callable[[Objective, int, int], Array]] = {
    "lbfgs": limited_memory_bfgs,
    "gradient": gradient_ascent,
    "cg": conjugate_gradients,
    "sgd": stochastic_gradient_ascent,
}
