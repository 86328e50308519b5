import numpy as np
import pytest
from scipy import sparse

from bootstrap.kernels import UNIT, score_group, unit_sums
from bootstrap.models.linear import Linear
from bootstrap.models.table import Classifier, GroupWeights, WeightTable


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def test_unit_sums_equal_their_definition():
    rows, weights, table = np.tile(np.array([[1, 2, 0], [3, 3, 1], [0, 0, 0]], np.int32), 4), normal(12), normal(4, 37)
    table[0] = 0
    unit_sums(rows, weights, table, 1.0, out := np.ones((3, 37), np.float32))
    sums = weights @ table[rows[:2]]
    np.testing.assert_allclose(out, [*(sums / np.linalg.norm(sums, axis=1, keepdims=True)), np.zeros(37)], atol=1e-6)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("group", [5, 3])
def test_group_scores_equal_their_definition(weighted, group):
    random, known = np.random.default_rng(0), np.arange(10, 22, dtype=np.int32)
    present = random.random((9, 12)) < 0.5
    features = np.where(present, known, 29).astype(np.int32)  # 29 has no weight
    dense, values, document = normal(9, 20), normal(9, 12), np.array([0, 0, 1, 1, 1, 2, 0, 3, 3], np.int32)
    meanings, documents, linear = normal(3, 20), normal(4, 20), Linear(normal(12, 3), normal(20, 3), normal(3))
    other = GroupWeights(2, known[:4], Linear(normal(4, 2), normal(20, 2), normal(2)), np.zeros(4, np.int32))
    entries = (random.permutation(12) * (np.arange(12) % 3 == 0)).astype(np.int32)
    classifier = Classifier([WeightTable.pack([other, GroupWeights(5, known, linear, entries)], weighted)])
    neighbours, embedding, shared = random.integers(0, 6, (9, 7)).astype(np.uint16), normal(6, 5), normal(3, 5)
    slots, out, strongest = np.zeros(30, np.uint16), np.ones((9, 3), np.float32), np.ones(9, np.int32)
    rows, units = random.permutation(9), (dense * UNIT / 5).astype(np.int16)
    dense = units / UNIT

    seen, seeds = (units, features, values[: 9 * weighted], neighbours, document), (meanings, 6.0, documents, 2.0)
    score_group(rows, seen, seeds, (*classifier.weights(group), slots), (embedding, shared), out, strongest)

    expected = (6 * dense + 2 * documents[document]) @ meanings.T + embedding[neighbours].sum(axis=1) @ shared.T
    if group == 5:  # group 3 has no model
        expected += linear.scores(sparse.csr_array(present * (values if weighted else 1.0)), dense)
    np.testing.assert_allclose(out, expected[rows], atol=1e-4)
    assert strongest.tolist() == ((present * entries).max(axis=1)[rows] * (group == 5)).tolist()
    assert not slots.any()
