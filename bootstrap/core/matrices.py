"""Sparse count matrices, their products, and a truncated SVD."""

from functools import partial

import numpy as np
from scipy import sparse

from .arrays import Floats, Ints, run_offsets
from .kernels.scoring import weighted_sums

_MIN_PAIRS_TO_SORT = 100_000  # from here on, one sort of all pairs is faster than SciPy's sort of each row
_MIN_NONZEROS_FOR_THREADS = 1_000_000
_OVERSAMPLES = 10  # extra random directions in the SVD


def count_matrix(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    """Return a float32 sparse matrix that counts how often each (row, column) pair occurs."""
    if len(rows) < _MIN_PAIRS_TO_SORT:
        return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
    cells = rows.astype(np.int64) << 32 | columns
    cells.sort()
    edges = run_offsets(cells)
    cells = cells[edges[:-1]]
    offsets = np.searchsorted(cells, np.arange(shape[0] + 1) << 32).astype(np.int32)
    return sparse.csr_array((np.diff(edges).astype(np.float32), cells.astype(np.int32), offsets), shape=shape)


def product(matrix: sparse.csr_array | Floats, dense: Floats) -> Floats:
    """Return `matrix @ dense`. A sparse matrix gives float32, and a large one is twice as fast as in SciPy."""
    if isinstance(matrix, np.ndarray):
        return matrix @ dense
    if matrix.nnz < _MIN_NONZEROS_FOR_THREADS:
        return weighted_sums(matrix.indptr, matrix.indices, matrix.data, dense)
    from .threads import run_in_parallel  # it imports SciPy's BLAS, which tagging never needs

    middle = np.searchsorted(matrix.indptr, matrix.nnz // 2)
    table = np.ascontiguousarray(dense, np.float32)
    top_half = partial(weighted_sums, matrix.indptr[: middle + 1], matrix.indices, matrix.data, table)
    bottom_half = partial(weighted_sums, matrix.indptr[middle:], matrix.indices, matrix.data, table)
    return np.vstack(run_in_parallel(top_half, bottom_half))


def truncated_svd(
    matrix: sparse.csr_array | Floats, rank: int, iterations: int, random_seed: int
) -> tuple[Floats, Floats, Floats]:
    """Return the left singular vectors, singular values and right singular vectors of a randomised SVD.

    The shapes are (rows, rank), (rank,) and (columns, rank). The method is that of Halko, Martinsson and Tropp (2011).
    Up to two power iterations need no normalising in float32.
    """
    from scipy import linalg  # slow to import, and tagging never needs it

    transposed = matrix.T if isinstance(matrix, np.ndarray) else matrix.T.tocsr()
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall = transposed if is_wide else matrix
    wide = matrix if is_wide else transposed
    basis = np.random.RandomState(random_seed).normal(size=(tall.shape[1], rank + _OVERSAMPLES)).astype(np.float32)
    for side in (tall, wide) * iterations:
        basis = product(side, basis)
        if iterations > 2:
            basis = linalg.lu(basis, permute_l=True, check_finite=False)[0]
    basis = linalg.qr(product(tall, basis), mode="economic", check_finite=False)[0]
    rotation, values, short_side = linalg.svd(product(wide, basis).T, full_matrices=False)
    long_side = basis @ rotation
    left = short_side.T if is_wide else long_side
    right = long_side if is_wide else short_side.T
    signs = np.sign(left[np.abs(left).argmax(axis=0), np.arange(left.shape[1])])  # which are otherwise arbitrary
    return (left * signs)[:, :rank], values[:rank], (right * signs)[:, :rank]


def membership(owner: Ints, owners: int) -> sparse.csr_array:
    """Return the (owners, items) matrix with a 1 at `[owner[i], i]`. Multiplying by it sums item rows by owner."""
    return count_matrix(owner, np.arange(len(owner)), (owners, len(owner)))


def unit_sparse_rows(matrix: sparse.sparray) -> sparse.csr_array:
    """Return a float32 copy of a sparse matrix with each row L2-normalised. Zero rows stay zero."""
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    return sparse.csr_array(matrix * (1 / np.maximum(lengths, 1e-9))[:, None], dtype=np.float32)
