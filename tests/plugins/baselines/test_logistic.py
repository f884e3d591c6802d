import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from conformance import generate_expression_data
from mbench_baselines.logistic import Logistic
from mbench_baselines.logistic_solver import Solver

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("priors", ["empirical", "equal"])
@pytest.mark.parametrize("alpha", [100, 0.1])
@pytest.mark.parametrize("shape", [(40, 300, 2), (50, 200, 4), (120, 6, 3), (60, 1, 2)])
def test_fixed_penalty_matches_scikit_learn(shape, alpha, priors):
    X, y, test = generate_expression_data(*shape)
    y[:7] = 0
    class_weight = "balanced" if priors == "equal" else None
    reference = LogisticRegression(
        alpha=alpha, class_weight=class_weight, solver="newton-cg", tol=1e-9
    )
    expected = make_pipeline(StandardScaler(), reference).fit(X, y).predict_proba(test)
    model = Logistic(alpha, priors).fit(X, y)
    assert_allclose(model.predict_proba(test), expected, atol=1e-3)
    assert_allclose(model.get_gene_weights(), reference.coef_.T, atol=1e-3)


@pytest.mark.parametrize("column_count", [3, 100])
def test_approximate_loo_loss_is_near_exact_loss(column_count):
    X, y, _ = generate_expression_data(40, column_count, 2)
    X = StandardScaler().fit_transform(X)
    exact = cross_val_predict(
        LogisticRegression(alpha=5), X, y, cv=LeaveOneOut(), method="predict_proba"
    )
    solver = Solver(np.c_[np.ones(40), X], y[None].astype(float), np.ones(40))
    assert solver.estimate_loo_loss(5) / 40 == pytest.approx(log_loss(y, exact), rel=0.1)


@pytest.mark.parametrize("column_count", [1, 3, 10])
def test_strong_predictor_keeps_its_coefficient(column_count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, column_count))
    y = 3 * X[:, 0] + rng.logistic(size=400) > 0
    assert Logistic().fit(X, y).get_gene_weights()[0, 0] == pytest.approx(3, rel=0.25)


def test_one_column_separates_three_ordered_classes():
    y = np.arange(90) % 3
    X = (4 * y + np.random.default_rng(0).normal(size=90))[:, None]
    assert Logistic().fit(X, y).predict([[0], [4], [8]]).tolist() == [0, 1, 2]


def test_probabilities_are_near_prior_on_noise():
    X = np.random.default_rng(0).normal(size=(160, 500))
    probabilities = Logistic().fit(X[:60], np.arange(60) % 2).predict_proba(X[60:])
    assert np.abs(probabilities - 0.5).mean() < 0.1
