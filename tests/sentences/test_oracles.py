"""Each fast path against a short, obvious version."""

import itertools
import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics
from sklearn.kernel_ridge import KernelRidge

from sensegrow.bootstrap.core.hashing import mix
from sensegrow.bootstrap.tasks.classes import mining
from sensegrow.bootstrap.tasks.sentences import heads
from sensegrow.bootstrap.tasks.sentences.features import Bag, Terms
from sensegrow.bootstrap.tasks.sentences.retrieval import index
from sensegrow.bootstrap.tasks.sentences.retrieval.judgements import Query, score_rankings

documents = st.lists(st.lists(st.integers(0, 8), max_size=8), min_size=1, max_size=8).filter(any)


def terms(rows):
    keys = mix(np.array([word for row in rows for word in row], np.int64))
    return Terms(np.repeat(np.arange(len(rows)), [len(row) for row in rows]), keys, len(rows))


@given(documents, st.lists(st.integers(0, 10), max_size=4))
def test_bm25(rows, query):
    def weight(word, row):
        holders, mean = sum(word in each for each in rows), np.mean([len(each) for each in rows])
        damping = index.K1 * (1 - index.B + index.B * len(row) / mean)
        idf = math.log(1 + (len(rows) - holders + 0.5) / (holders + 0.5))
        return idf * row.count(word) * (index.K1 + 1) / (row.count(word) + damping)

    wanted = [sum(weight(word, row) for word in query) for row in rows]
    assert index.Bm25.fit(terms(rows)).scores(terms([query]))[0] == pytest.approx(wanted, abs=1e-4)


@given(documents)
def test_tf_idf(rows):
    def weight(word, row):
        return (1 + math.log10(row.count(word))) * math.log10((1 + len(rows)) / sum(word in each for each in rows))

    bags = Bag.fit(terms(rows)).weigh(terms(rows)).toarray()
    for row, bag in zip(rows, bags, strict=True):
        wanted = np.sort([weight(word, row) for word in set(row)])
        assert np.sort(bag[bag > 0]) == pytest.approx(wanted / (np.linalg.norm(wanted) or 1), abs=1e-5)


@given(st.permutations(range(12)), st.dictionaries(st.integers(0, 11), st.integers(1, 4), min_size=1))
def test_ranking_measures(order, grades):
    query = Query("q", "", {str(name): grade for name, grade in grades.items()})
    scores = score_rankings([[str(name) for name in order]], [query], 5)
    truth, falling = np.array([grades.get(name, 0) for name in order]), -np.arange(12)
    assert scores["map"] == pytest.approx(metrics.average_precision_score(truth > 0, falling))
    assert scores["ndcg@10"] == pytest.approx(metrics.ndcg_score([truth], [falling], k=10))
    assert scores["precision"] == scores["precision@5"] == np.count_nonzero(truth[:5]) / 5
    assert scores["recall@5"] == np.count_nonzero(truth[:5]) / len(grades)
    assert scores["hit@5"] == truth[:5].any()


def test_leaving_one_out_is_refitting_without_it():
    random = np.random.default_rng(0)
    dense, targets = random.normal(size=(20, 3)).astype(np.float32), random.normal(size=(20, 2)).astype(np.float32)
    similar = heads.gaussian_kernel(dense, dense)
    assert similar == pytest.approx(metrics.pairwise.rbf_kernel(dense, gamma=0.5), abs=1e-5)
    refit = KernelRidge(alpha=0.3, kernel="rbf", gamma=0.5).fit(dense[1:], targets[1:]).predict(dense[:1])
    assert heads.leave_one_out(similar, targets, 0.3)[:1] == pytest.approx(refit, abs=1e-4)
    words = sparse.csr_array(np.eye(2, dtype=np.float32)[np.arange(20) % 2])
    fitted = heads.fit_kernel(words, dense, words @ np.array([[1.0], [5.0]])).linear
    assert fitted.scores(words, similar)[:2, 0] == pytest.approx([1, 5], abs=0.05)


def test_the_margin_loss_and_its_gradient():
    random = np.random.default_rng(0)
    queries, texts, relevant = (
        random.normal(size=(3, 4)),
        random.normal(size=(9, 4)),
        [np.array([at, 8]) for at in range(3)],
    )
    triples = index.sample_triples(queries, texts, relevant, 0)
    assert all(good in relevant[query] and bad not in relevant[query] for query, good, bad in triples.T)
    objective, scores = index.Margins(queries, texts, triples), index.MARGIN_SCALE * queries @ texts.T
    wanted = sum(max(0, 1 + scores[query, bad] - scores[query, good]) for query, good, bad in triples.T)
    assert -objective(np.zeros(objective.size))[0] == pytest.approx(wanted)
    weights = random.normal(size=objective.size) / 10
    slopes = [
        (objective(weights + step)[0] - objective(weights - step)[0]) / 2e-6 for step in 1e-6 * np.eye(objective.size)
    ]
    assert objective(weights)[1] == pytest.approx(slopes, rel=1e-4)


def test_mining_finds_what_comparing_all_pairs_would_however_it_is_cut():
    random = np.random.default_rng(0)
    rows = [random.choice(3000, 12, replace=False).tolist() for _ in range(300)]
    rows += [[*row[:10], *random.integers(3000, size=2)] for row in rows[:60]]
    wanted = {
        (one, other)
        for one, other in itertools.combinations(range(len(rows)), 2)
        if len({*rows[one]} & {*rows[other]}) / len({*rows[one], *rows[other]}) > 0.5
    }
    bands = mining.band_rows(terms(rows), mix(np.arange(len(rows))), batch=0)
    pairs = mining.neighbours(bands, 1000)
    assert set(zip(pairs["first"].to_pylist(), pairs["second"].to_pylist(), strict=True)) == wanted
    buckets = [mining.neighbours(bands.filter(bands["key"].to_numpy() % 3 == each), 20) for each in range(3)]
    assert mining.sample_pairs(pa.concat_tables(buckets), 20) == pairs[:20]


def test_mining_stays_linear_when_all_sentences_are_alike():
    rows = [[1, 2, 3, 4, 5, 6, 7, 8, 100 + number] for number in range(2000)]
    pairs = mining.neighbours(mining.band_rows(terms(rows), mix(np.arange(2000)), batch=0), 10**9)
    assert 2000 < len(pairs) < 200 * 2000
