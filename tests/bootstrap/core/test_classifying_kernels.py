"""Each kernel for classifying texts, against a short and obvious version."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from sensegrow.bootstrap.core.arrays import string_buffers
from sensegrow.bootstrap.core.hashing import hash_strings, mix
from sensegrow.bootstrap.core.kernels import classifying


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("spread", [mix, np.uint64], ids=["hashes", "small numbers"])
@pytest.mark.parametrize(("keys", "queries"), [(0, 5), (1, 50), (3, 0), (500, 7), (500, 9000)])
def test_look_up(random, spread, keys, queries):
    known = np.sort(spread(2 * np.arange(keys) + 1))
    wanted = np.append(spread(random.integers(0, 2 * keys + 3, queries)), np.uint64([0, 2**64 - 1]))
    index_of = {key: index for index, key in enumerate(known.tolist())}
    assert classifying.look_up(known, wanted).tolist() == [index_of.get(key, -1) for key in wanted.tolist()]


def test_count_cells(random):
    rows = 2 * random.integers(0, 10, 500)
    columns = random.integers(-1, 30, 500)
    expected = np.zeros((21, 30))
    np.add.at(expected, (rows[columns >= 0], columns[columns >= 0]), 1)
    counts = sparse.csr_array(classifying.count_cells(rows, columns, (21, 30)), shape=(21, 30))
    assert counts.nnz == np.count_nonzero(expected)
    assert (counts.toarray() == expected).all()


def test_hash_ngrams():
    words = [" a ", "", "ab", " declined ", " año ", "𝔞𝔟𝔠𝔡銀行"]
    grams = [
        (number, word[at : at + size])
        for number, word in enumerate(words)
        for size in (3, 4)
        for at in range(len(word) - size + 1)
    ]
    word, keys = classifying.hash_ngrams(*string_buffers(pa.array(words)), (3, 4))
    assert word.tolist() == [number for number, _ in grams]
    assert keys.tolist() == hash_strings([gram for _, gram in grams]).tolist()


def test_row_extremes(random):
    vectors = random.normal(size=(9, 20)).astype(np.float32)
    highest, lowest = classifying.row_extremes(np.array([0, 4, 4, 9]), vectors)
    for row, part in enumerate(np.split(vectors, [4, 4])):
        assert (highest[row] == part.max(axis=0, initial=-np.inf)).all()
        assert (lowest[row] == part.min(axis=0, initial=np.inf)).all()


@pytest.mark.parametrize("most", [1, 5, 40])
def test_largest_columns(random, most):
    values = random.integers(-9, 9, (30, 40)).astype(np.float32)
    assert (classifying.largest_columns(values, most) == np.argsort(-values, axis=1, kind="stable")[:, :most]).all()


def test_search_cells(random):
    vectors, queries = random.normal(size=(2, 30, 16)).astype(np.float32)
    offsets = np.array([0, 1, 3, 12, 30])
    cells = np.array([random.permutation(4)[:2] for _ in queries])
    rows, products = classifying.search_cells(queries, cells, offsets, vectors, 5)
    for query, own_cells, own_rows, own_products in zip(queries, cells, rows, products, strict=True):
        seen = [row for cell in own_cells for row in range(offsets[cell], offsets[cell + 1])]
        best = sorted(seen, key=lambda row: -(vectors[row] @ query))[:5]
        assert own_rows[: len(best)].tolist() == best
        assert own_products == pytest.approx([*(vectors[best] @ query), *[-np.inf] * (5 - len(best))], abs=1e-5)
