"""Sparse matrices of counts, and their products."""

from functools import partial

import numpy as np
from scipy import sparse

from .arrays import Array, run_offsets
from .kernels.scoring import weighted_sums

_WORTH_SORTING = 100_000  # pairs, from which one sort is quicker than SciPy's of each row
_WORTH_A_THREAD = 1_000_000  # cells
_OVERSAMPLES = 10


def count_matrix(rows: Array, columns: Array, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each pair of a row and a column is given."""
    if len(rows) < _WORTH_SORTING:
        return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
    cells = rows.astype(np.int64) << 32 | columns
    cells.sort()
    edges = run_offsets(cells)
    cells = cells[edges[:-1]]
    offsets = np.searchsorted(cells, np.arange(shape[0] + 1) << 32).astype(np.int32)
    return sparse.csr_array((np.diff(edges).astype(np.float32), cells.astype(np.int32), offsets), shape=shape)


def product(matrix: sparse.csr_array | Array, dense: Array) -> Array:
    """`matrix @ dense` in 32 bits. For a large sparse matrix this is twice as quick as SciPy."""
    if isinstance(matrix, np.ndarray):
        return matrix @ dense
    if matrix.nnz < _WORTH_A_THREAD:
        return weighted_sums(matrix.indptr, matrix.indices, matrix.data, dense)
    from .threads import run_in_parallel  # it imports SciPy's BLAS, which tagging never needs

    middle = np.searchsorted(matrix.indptr, matrix.nnz // 2)
    table = np.ascontiguousarray(dense, np.float32)
    rows = partial(weighted_sums, rows=matrix.indices, weights=matrix.data, table=table)
    return np.vstack(run_in_parallel(partial(rows, matrix.indptr[: middle + 1]), partial(rows, matrix.indptr[middle:])))


def truncated_svd(
    matrix: sparse.csr_array | Array, rank: int, iterations: int, random_seed: int
) -> tuple[Array, Array, Array]:
    """The left vectors, values and right vectors, by random projection (Halko, Martinsson and Tropp 2011).

    The vectors are columns. Up to two iterations need no normalising in 32 bits.
    """
    from scipy import linalg  # slow to import, and tagging never needs it

    flipped = matrix.T if isinstance(matrix, np.ndarray) else matrix.T.tocsr()
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall, wide = (flipped, matrix) if is_wide else (matrix, flipped)
    basis = np.random.RandomState(random_seed).normal(size=(tall.shape[1], rank + _OVERSAMPLES)).astype(np.float32)
    for side in (tall, wide) * iterations:
        basis = product(side, basis)
        if iterations > 2:
            basis = linalg.lu(basis, permute_l=True, check_finite=False)[0]
    basis = linalg.qr(product(tall, basis), mode="economic", check_finite=False)[0]
    inner, values, short = linalg.svd(product(wide, basis).T, full_matrices=False)
    left, right = (short.T, basis @ inner) if is_wide else (basis @ inner, short.T)
    signs = np.sign(left[np.abs(left).argmax(axis=0), np.arange(left.shape[1])])  # which are otherwise arbitrary
    return (left * signs)[:, :rank], values[:rank], (right * signs)[:, :rank]


def membership(owner: Array, owners: int) -> sparse.csr_array:
    """An (owners, rows) matrix whose product with another sums each owner's rows."""
    return count_matrix(owner, np.arange(len(owner)), (owners, len(owner)))


def unit_sparse_rows(matrix: sparse.sparray) -> sparse.csr_array:
    """The matrix with each row scaled to length one. Zero rows stay zero."""
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    return sparse.csr_array(matrix * (1 / np.maximum(lengths, 1e-9))[:, None], dtype=np.float32)
