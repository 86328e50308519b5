import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import NearestCentroid
from sklearn.svm import LinearSVC

from sensegrow.bootstrap.core import settings
from sensegrow.bootstrap.core.arrays import softmax
from sensegrow.bootstrap.evidence import gloss_model
from sensegrow.bootstrap.learners.classifiers import Likelihood, LogLinear, NaiveBayes, Svm, fit_inverse_temperature
from sensegrow.bootstrap.learners.decision_list import entry_class, entry_strength, learn_decision_list
from sensegrow.bootstrap.learners.linear import DesignMatrix
from sensegrow.bootstrap.learners.optimisers import OPTIMISERS


def design(seed=0, rows=120, classes=3, extra_classes=0):
    random = np.random.default_rng(seed)
    label = np.concatenate(
        [np.arange(classes), random.choice(classes, rows - classes, p=softmax(np.arange(classes), 0))]
    )
    present = random.random((rows, 12)) < random.uniform(0.1, 0.7, (classes, 12))[label]
    dense = 0.3 * (random.normal(size=(classes, 4))[label] + random.normal(size=(rows, 4)))
    return DesignMatrix(sparse.csr_array(present.astype(float)), dense, label, classes + extra_classes)


def probabilities(linear, data):
    return softmax(linear.scores(data.sparse, data.dense), axis=1)


@given(st.integers(0, 1000), st.integers(2, 4), st.floats(0, 5))
def test_gradient_equals_finite_differences(seed, classes, penalty):
    likelihood = Likelihood(design(seed, 15, classes), penalty)
    weights = np.random.default_rng(seed).normal(size=likelihood.size)
    steps = np.eye(likelihood.size) * 1e-6
    differences = [(likelihood(weights + step)[0] - likelihood(weights - step)[0]) / 2e-6 for step in steps]
    np.testing.assert_allclose(likelihood(weights)[1], differences, atol=1e-5)


def test_batches_add_up_to_the_whole():
    likelihood = Likelihood(design(), 2.0)
    weights = np.random.default_rng(0).normal(size=likelihood.size)
    parts = [likelihood(weights, rows) for rows in np.array_split(np.arange(likelihood.rows), 7)]
    assert sum(value for value, _ in parts) == pytest.approx(likelihood(weights)[0])
    np.testing.assert_allclose(sum(gradient for _, gradient in parts), likelihood(weights)[1])


@pytest.mark.parametrize("optimiser", settings.OPTIMISERS)
def test_loglinear_equals_scikit_learn(optimiser):
    data, learner = design(), LogLinear(penalty=4.0, optimiser=optimiser, iterations=400)
    # Our bias is a penalised feature like any other.
    rows = np.hstack([data.sparse.toarray(), learner.dense_scale * data.dense, np.ones((len(data.label), 1))])
    oracle = LogisticRegression(C=1 / 4.0, fit_intercept=False, class_weight="balanced", tol=1e-10, max_iter=1000)
    expected = oracle.fit(rows, data.label).predict_proba(rows)
    np.testing.assert_allclose(probabilities(learner.fit(data), data), expected, atol=2e-3)


def test_every_optimiser_can_be_chosen():
    assert set(OPTIMISERS) == set(settings.OPTIMISERS)


def test_naive_bayes_equals_scikit_learn():
    data = design()
    oracle = MultinomialNB(alpha=7 * data.sparse.mean(axis=0), fit_prior=False).fit(data.sparse, data.label)
    fitted = NaiveBayes(prior_rows=7, precision=0).fit(data)
    np.testing.assert_allclose(probabilities(fitted, data), oracle.predict_proba(data.sparse), atol=1e-5)


def test_dense_naive_bayes_picks_the_nearest_centroid():
    data = design()
    fitted = NaiveBayes(prior_rows=1e-6).fit(data)
    expected = NearestCentroid().fit(data.dense, data.label).predict(data.dense)
    assert ((data.dense @ fitted.dense + fitted.bias).argmax(axis=1) == expected).all()


@pytest.mark.parametrize("learner", [NaiveBayes(), LogLinear()])
def test_a_class_without_rows_is_neither_favoured_nor_buried(learner):
    data = design(extra_classes=1)
    np.testing.assert_allclose(learner.fit(data).scores(data.sparse, data.dense)[:, -1], 0, atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_svm_decides_as_scikit_learns_does(classes):
    data = design(classes=classes)
    rows = sparse.hstack([data.sparse, sparse.csr_array(Svm.dense_scale * data.dense)], format="csr")
    oracle = LinearSVC(C=Svm.cost, class_weight="balanced").fit(rows, data.label)
    assert (probabilities(Svm().fit(data), data).argmax(axis=1) == oracle.predict(rows)).mean() > 0.97


@pytest.mark.parametrize("scale", [0.5, 2.0])
def test_margins_are_scaled_to_the_log_odds_that_made_the_labels(scale):
    random = np.random.default_rng(0)
    margins = random.normal(size=(4000, 3))
    assert fit_inverse_temperature(
        margins, (scale * margins + random.gumbel(size=margins.shape)).argmax(axis=1)
    ) == pytest.approx(scale, rel=0.2)


def test_the_decision_list_holds_the_pure_and_common_features_that_are_eligible():
    label = np.arange(60) // 30
    # Pure; pure but rare; mixed; pure but not eligible.
    present = np.stack([label == 1, np.arange(60) < 3, np.arange(60) < 40, label == 0], axis=1)
    data = DesignMatrix(sparse.csr_array(present.astype(np.float32)), np.zeros((60, 0)), label, 2)
    first, *rest = learn_decision_list(data, np.array([True, True, True, False]))
    assert (entry_class(first), entry_strength(first), rest) == (
        1,
        pytest.approx(np.log(30.25 / 0.25), abs=0.01),
        [0] * 3,
    )


def test_em_finds_a_skewed_prior_from_weak_evidence():
    random = np.random.default_rng(0)
    seen = random.normal(size=5000) + np.where(random.random(5000) < 0.85, 1, -1)
    evidence = -((seen[:, None] - [1, -1]) ** 2) / 2
    assert np.mean(evidence.argmax(axis=1) == 0) < 0.76
    assert 0.76 < np.exp(gloss_model.estimate_log_prior(evidence))[0] < 0.86


def test_a_gloss_that_is_near_every_context_does_not_take_a_corpus():
    evidence = np.random.default_rng(0).normal(size=(400, 2)) + np.array([0, 0.5])
    prior = gloss_model.prior_from_corpus(evidence, np.log([0.7, 0.3]))
    assert 0.5 < np.mean((evidence + prior).argmax(axis=1) == 0) < 0.8
    assert np.mean((evidence + gloss_model.estimate_log_prior(evidence)).argmax(axis=1) == 0) < 0.2
