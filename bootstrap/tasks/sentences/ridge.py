"""Kernel ridge regression, on a Gaussian kernel of the dense rows plus a linear one of the sparse rows.

scikit-learn's has no leave-one-out predictions, which here choose the penalty and calibrate the margins.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array

from ...core.arrays import Array
from ...learners.linear import LinearModel

MOST_ROWS = 15_000  # the kernel matrix takes 4 bytes for each pair of rows
_PENALTIES = (0.05, 0.15, 0.45, 1.35)
_TRIAL_ROWS = 3000
_AT_ONCE = 1000


def similarities(rows: Array, landmarks: Array) -> Array:
    """(rows, landmarks): `exp(-distance² / 2)`."""
    products = rows @ landmarks.T
    products -= np.vecdot(rows, rows)[:, None] / 2
    products -= np.vecdot(landmarks, landmarks) / 2
    return np.exp(np.clip(products, -30, 0, out=products), out=products)


def _kernel(sparse: csr_array, dense: Array) -> Array:
    kernel = similarities(dense, dense)
    columns = sparse.T.tocsr()
    for first in range(0, len(dense), _AT_ONCE):
        kernel[first : first + _AT_ONCE] += (sparse[first : first + _AT_ONCE] @ columns).toarray()
    return kernel


def _factor(kernel: Array, penalty: float) -> Array:
    """The lower Cholesky factor, in the kernel's own memory."""
    kernel[np.diag_indices(len(kernel))] += penalty
    return linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)


def left_out(kernel: Array, targets: Array, penalty: float) -> Array:
    """What each row would get from a model of the others."""
    inverse = linalg.get_lapack_funcs("trtri", [kernel])(_factor(kernel.copy(), penalty), lower=1, overwrite_c=1)[0]
    return targets - inverse.T @ (inverse @ targets) / np.vecdot(inverse.T, inverse.T)[:, None]


@dataclass(frozen=True)
class KernelFit:
    linear: LinearModel  # its dense part takes the `similarities` to the training rows
    trial: Array  # some of the rows
    predicted: Array  # (trial, outputs) when each was left out


def fit_kernel(sparse: csr_array, dense: Array, targets: Array) -> KernelFit:
    """Fit (rows, outputs) targets, with the penalty whose leave-one-out error is least."""
    mean = targets.mean(axis=0)
    centred = (targets - mean).astype(np.float32)
    kernel = _kernel(sparse, dense)
    trial = np.random.default_rng(0).permutation(len(dense))[:_TRIAL_ROWS]
    predicted = [left_out(kernel[np.ix_(trial, trial)], centred[trial], penalty) for penalty in _PENALTIES]
    best = int(np.argmin([np.square(each - centred[trial]).sum() for each in predicted]))
    duals = linalg.cho_solve((_factor(kernel, _PENALTIES[best]), True), centred, check_finite=False)
    return KernelFit(LinearModel(sparse.T @ duals, duals, mean), trial, predicted[best] + mean)
