from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from sensegrow.bootstrap.core.arrays import unit_rows
from sensegrow.bootstrap.evaluation.metrics import compare_clusterings
from sensegrow.bootstrap.tasks.induction.clustering import ClusteringViews, cluster


def f_score(precision, recall):
    return 2 * precision * recall / (precision + recall)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=30))
def test_the_measures_equal_their_definitions(pairs):
    gold, found = zip(*pairs, strict=True)
    scores = compare_clusterings(gold, found)
    assert scores.adjusted_rand_index == pytest.approx(metrics.adjusted_rand_score(gold, found))
    assert scores.v_measure == pytest.approx(metrics.v_measure_score(gold, found), abs=1e-9)
    wanted, given = (
        {(a, b) for a, b in combinations(range(len(pairs)), 2) if each[a] == each[b]} for each in (gold, found)
    )
    assert scores.paired_f_score == pytest.approx(
        2 * len(wanted & given) / (len(wanted) + len(given)) if wanted | given else 1
    )
    precision = np.mean([pairs.count(each) / found.count(each[1]) for each in pairs])
    recall = np.mean([pairs.count(each) / gold.count(each[0]) for each in pairs])
    assert scores.b_cubed == pytest.approx(f_score(precision, recall))


@given(st.integers(1, 4), st.integers(0, 99))
def test_well_separated_senses_are_counted(senses, seed):
    truth = np.repeat(np.arange(senses), 60)
    contexts = unit_rows(np.eye(40)[truth] + np.random.default_rng(seed).normal(0, 0.15, (len(truth), 40))).astype(
        np.float32
    )
    assert compare_clusterings(truth, cluster(ClusteringViews(contexts, contexts))).adjusted_rand_index > 0.95


@given(st.integers(1, 12), st.none() | st.integers(1, 5), st.booleans())
def test_a_few_or_empty_contexts_get_labels_from_zero(rows, senses, empty):
    contexts = unit_rows(np.random.default_rng(rows).normal(size=(rows, 8)) * (not empty)).astype(np.float32)
    labels = cluster(ClusteringViews(contexts, contexts), senses)
    assert set(labels) == set(range(labels.max() + 1))
    assert senses is None or empty or labels.max() + 1 == min(rows, senses)
