"""The quick paths against SciPy's and scikit-learn's."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from sensegrow.bootstrap.core.matrices import count_matrix, product, truncated_svd


def test_many_pairs_are_counted_as_few_are():
    rows, columns = np.random.default_rng(0).integers(1, 300, size=(2, 150_000), dtype=np.int32)
    expected = sparse.coo_array((np.ones(len(rows)), (rows, columns)), (302, 301)).toarray()
    assert (count_matrix(rows, columns, (302, 301)).toarray() == expected).all()


@pytest.mark.parametrize(("shape", "iterations"), [((200, 60), 2), ((60, 200), 3), ((40, 8), 2)])
def test_the_svd_and_the_product(shape, iterations):
    matrix = sparse.csr_array(sparse.random(*shape, 0.3, dtype=np.float32, random_state=1))
    left, values, right = truncated_svd(matrix, 6, iterations, 5)
    expected = randomized_svd(matrix, 6, n_iter=iterations, random_state=5)
    for ours, theirs in zip((left, values, right.T), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-3)
    np.testing.assert_allclose(product(matrix, right), matrix @ right, atol=1e-5)


def test_a_product_in_two_threads():
    matrix = sparse.csr_array(sparse.random(1500, 1500, 0.5, dtype=np.float32, random_state=1))
    dense = np.random.default_rng(0).random((1500, 3), np.float32)
    np.testing.assert_allclose(product(matrix, dense), matrix @ dense, rtol=1e-4)
