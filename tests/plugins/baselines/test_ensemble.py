import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_circles
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score, recall_score

import mbench
from conformance import assert_handles_edge_cases, assert_passes_estimator_checks
from mbench import Matrix
from mbench_baselines import weighted_ridge
from mbench_baselines.ensemble import Ensemble

pytestmark = pytest.mark.filterwarnings("error")
SCALES = {
    "log": lambda logs, rng: logs,
    "log ratio": lambda logs, rng: logs - logs.mean(axis=0),
    "intensity": lambda logs, rng: 2**logs + rng.normal(0, 20, logs.shape),
    "count": lambda logs, rng: rng.poisson(2 ** (logs - 5)).astype(float),
}


def generate_samples(scale, class_count=3, seed=0):
    """Return 120 x 400 values with 5% missing; each class has 15 marker genes."""
    rng, y = np.random.default_rng(seed), np.arange(120) % class_count
    logs = rng.normal(7, 2, 400) + rng.normal(0, 0.7, (120, 400))
    logs += 1.5 * (np.arange(400) // 15 == y[:, None])
    X = SCALES[scale](logs, rng)
    X[rng.random(X.shape) < 0.05] = np.nan
    return X, y


def test_estimator_checks_and_edge_cases():
    assert_passes_estimator_checks(Ensemble)
    assert_handles_edge_cases(Ensemble)


@pytest.mark.parametrize("scale", SCALES)
def test_classifies_each_scale(scale):
    X, y = generate_samples(scale)
    model = Ensemble(0).fit(X[:45], y[:45])
    assert model.takes_log_ == (scale in ("intensity", "count"))
    assert model.score(X[45:], y[45:]) > 0.95


@settings(max_examples=12)
@given(st.sampled_from(list(SCALES)), st.integers(0, 10**6))
def test_scores_are_invariant_to_sample_scale(scale, seed):
    X, y = generate_samples(scale, seed=seed)
    factors = np.random.default_rng(seed).lognormal(0, 3, (120, 1))
    scaled = X * factors + (np.log2(factors) if scale.startswith("log") else 0)
    expected = Ensemble(0).fit(X[:45], y[:45]).decision_function(X[45:])
    actual = Ensemble(0).fit(scaled[:45], y[:45]).decision_function(scaled[45:])
    assert_allclose(actual, expected, atol=1e-6)


def test_rows_outside_view_do_not_affect_model():
    X, y = generate_samples("log")
    mixed = Matrix.from_array(np.r_[X[:30], 2 ** X[30:]]).take_rows(np.arange(30))
    expected = Ensemble(0).fit(X[:30], y[:30]).decision_function(X)
    actual = Ensemble(0).fit(mixed, y[:30]).class_scores(Matrix.from_array(X))
    assert_array_equal(actual, expected)


def test_empty_and_constant_samples_get_finite_scores():
    X, y = generate_samples("count")
    X[0], X[1], X[2] = np.nan, 0, 7
    assert np.isfinite(Ensemble(0).fit(X, y).decision_function(X)).all()


@pytest.mark.parametrize("gene_count", [1, 5, 100])
def test_panel_keeps_signal_that_all_genes_share(gene_count):
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, gene_count)) + 5 * y[:, None] / gene_count**0.4
    assert Ensemble(0).fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.95


def test_narrow_table_with_nonlinear_boundary_and_mixed_units():
    X, y = make_circles(400, noise=0.1, factor=0.5, random_state=0)
    X *= [1e-6, 1e6]
    assert Ensemble(0).fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.93


def test_most_minority_samples_are_recalled_with_weak_signal():
    y = np.arange(1060) % 5 == 0
    X = np.random.default_rng(0).normal(size=(1060, 500))
    X[y, :40] += 0.6
    predicted = Ensemble(0).fit(X[:60], y[:60]).predict(X[60:])
    assert recall_score(y[60:], predicted, average=None).min() > 0.5


def test_noise_scores_at_chance():
    X, y = np.random.default_rng(0).normal(size=(1060, 300)), np.arange(1060) % 4 == 0
    predicted = Ensemble(0).fit(X[:60], y[:60]).predict(X[60:])
    assert balanced_accuracy_score(y[60:], predicted) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("gene_count", [4, 80])
def test_dense_ridge_and_loo_intercept_match_scikit_learn(monkeypatch, gene_count):
    monkeypatch.setattr(weighted_ridge, "POWERS", (0,))
    X, y = np.random.default_rng(0).normal(size=(30, gene_count)), np.arange(30) % 5 % 3
    mbench.Scaling.standardize(X)
    weights, targets = 1 / (3 * np.bincount(y)[y]), 2 * (np.eye(3)[y] - 1 / 3)
    penalty = weighted_ridge.PENALTY * (weights @ (X - weights @ X) ** 2).sum() / 30
    fits = [Ridge(penalty).fit(X, targets, weights * (np.arange(30) != i)) for i in range(31)]
    loo_scores = np.array([fits[i].predict(X)[i] for i in range(30)])
    matrix = mbench.Matrix.from_array(X)
    moments = mbench.ClassMoments.from_matrix(matrix, y)
    coefficients, intercepts = weighted_ridge.fit_weighted_ridges(matrix, y, moments, False)
    assert_allclose(coefficients, fits[30].coef_, atol=1e-9)
    assert_allclose(intercepts, fits[30].intercept_ - weights @ loo_scores, atol=1e-9)


def test_prostate_holdout(mirror):
    results = mbench.compare("prostate", methods="ensemble", preprocess="none", protocol="holdout")
    assert results.scores["balanced_accuracy"].item() >= 0.85
