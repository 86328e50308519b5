"""A log-linear model that starts from another's scores, and learns only what those get wrong."""

from dataclasses import dataclass

import numpy as np

from sensegrow.bootstrap.core.arrays import Array, softmax


@dataclass(frozen=True)
class Residual:
    weights: Array  # (inputs, classes)
    trust: Array  # (sources,) the factor by which each source's scores are added


def fit_residual(scores: Array, inputs: Array, label: Array, sources: Array | None = None) -> Residual:
    """Fit what to add to these (rows, classes) scores: a function of the inputs, and some of each source's scores.

    `sources` is (sources, rows, classes). Every weight has a standard normal prior, so scale both to suit.
    """
    from scipy.optimize import minimize  # slow to import, and most runs have no examples

    wanted = np.eye(scores.shape[1])[label]
    sources = np.zeros((0, *scores.shape)) if sources is None else sources

    def unpacked(flat: Array) -> Residual:
        return Residual(flat[len(sources) :].reshape(-1, scores.shape[1]), flat[: len(sources)])

    def loss(flat: Array) -> tuple[float, Array]:
        own = unpacked(flat)
        chances = softmax(scores + inputs @ own.weights + np.tensordot(own.trust, sources, 1), axis=1)
        surprise = -np.log(chances[wanted > 0] + 1e-300).sum()
        errors = chances - wanted
        gradient = np.concatenate([np.tensordot(sources, errors), (inputs.T @ errors).ravel()])
        return surprise + flat @ flat / 2, gradient + flat

    start = np.zeros(len(sources) + inputs.shape[1] * scores.shape[1])
    return unpacked(minimize(loss, start, jac=True, method="L-BFGS-B").x)
