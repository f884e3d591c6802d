import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn import linear_model
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from conformance import (
    assert_handles_edge_cases,
    assert_passes_estimator_checks,
    assert_rejects_parameter,
    generate_expression_data,
)
from mbench import Matrix
from mbench_baselines.bayes import NaiveBayes
from mbench_baselines.centroids import Dlda, ShrunkenCentroids
from mbench_baselines.linear import ALPHAS, ElasticNet, Ridge
from mbench_baselines.logistic import Logistic
from mbench_baselines.majority import Majority
from mbench_baselines.neighbours import Knn

pytestmark = pytest.mark.filterwarnings("error")
parametrize_shapes = pytest.mark.parametrize("shape", [(40, 300, 2), (50, 200, 4), (120, 6, 3)])


def fit_standardized(model, X, y):
    return make_pipeline(StandardScaler(), model).fit(X, y)


@pytest.mark.parametrize(
    "cls", [Majority, Knn, NaiveBayes, Dlda, ShrunkenCentroids, Ridge, ElasticNet, Logistic]
)
def test_estimator_checks_and_edge_cases(cls):
    assert_passes_estimator_checks(cls)
    assert_handles_edge_cases(cls)


@pytest.mark.parametrize(
    "cls", [Knn, NaiveBayes, Dlda, ShrunkenCentroids, Ridge, ElasticNet, Logistic]
)
def test_scores_are_invariant_to_constant_genes_and_units(cls):
    X, y, test = generate_expression_data(40, 30, 3)
    expected = cls().fit(X, y).class_scores(Matrix.from_array(test))
    X, test = np.c_[X * 1e-9, np.full((40, 50), 0.1)], np.c_[test * 1e-9, np.full((30, 50), 7)]
    assert_allclose(cls().fit(X, y).class_scores(Matrix.from_array(test)), expected, atol=1e-6)


@pytest.mark.parametrize("cls", [Majority, Knn, NaiveBayes, Dlda, ShrunkenCentroids, ElasticNet])
@pytest.mark.parametrize("classes", [2, 5])
def test_tie_predicts_first_class(cls, classes):
    y = np.arange(3 * classes)[::-1] % classes
    assert cls().fit(np.ones((len(y), 2)), y).predict([[1, 1]]) == [0]


def test_majority_per_level():
    batch = np.array([[0], [0], [0], [1], [1], [1], [np.nan], [2], [np.nan], [1], [0]])
    matrix = Matrix.from_array(batch, np.array([3]), n_classes=3)
    model = Majority(per_level=True).fit(matrix.take_rows(np.arange(7)), [0, 0, 1, 1, 1, 1, 0])
    predicted, scores = model.classify(matrix.take_rows(np.arange(7, 11)))
    assert predicted.tolist() == [1, 1, 1, 0]
    assert_allclose(scores, [[3 / 7, 4 / 7, 0], [3 / 7, 4 / 7, 0], [0, 1, 0], [2 / 3, 1 / 3, 0]])


@parametrize_shapes
def test_knn_matches_scikit_learn(shape):
    X, y, test = generate_expression_data(*shape)
    actual, reference = Knn().fit(X, y), fit_standardized(KNeighborsClassifier(), X, y)
    assert_allclose(actual.predict_proba(test), reference.predict_proba(test))
    assert_array_equal(actual.predict(test), reference.predict(test))


@given(st.integers(0, 10**6))
def test_knn_on_bins_is_invariant_to_row_order(seed):
    rng = np.random.default_rng(seed)
    X, y, order = rng.integers(0, 2, (30, 5)), np.arange(30) % 3, rng.permutation(30)
    expected = Knn().fit(X, y).predict_proba(X)
    assert_array_equal(Knn().fit(X[order], y[order]).predict_proba(X), expected)


@parametrize_shapes
def test_naive_bayes_matches_scikit_learn(shape):
    X, y, test = generate_expression_data(*shape)
    expected = GaussianNB().fit(X, y).predict_proba(test)
    assert_allclose(NaiveBayes().fit(X, y).predict_proba(test), expected, atol=1e-9)


def test_naive_bayes_combines_nominal_and_numeric_columns():
    X, y, _ = generate_expression_data(60, 4, 3)
    bins = np.random.default_rng(0).integers(0, [2, 3, 4], (60, 3))
    joint = GaussianNB().fit(X, y).predict_joint_log_proba(X)
    joint += CategoricalNB(fit_prior=False).fit(bins, y).predict_joint_log_proba(bins)
    matrix = Matrix.from_array(np.c_[bins, X], np.array([2, 3, 4, 0, 0, 0, 0]))
    assert_allclose(NaiveBayes().fit(matrix, y).predict_proba(matrix), softmax(joint, axis=1))


@pytest.mark.parametrize("cls", [NaiveBayes, Dlda])
def test_scores_stay_ordered_when_probabilities_saturate(cls):
    model = cls().fit([[0], [1], [10], [11]], [0, 0, 1, 1])
    test = np.array([[20.0], [30.0], [40.0]])
    assert model.predict_proba(test)[:, 1].tolist() == [1, 1, 1]
    assert (np.diff(model.class_scores(Matrix.from_array(test))[:, 1]) > 0).all()


def compute_centroids_and_std(X, y):
    centroids = np.array([X[y == c].mean(axis=0) for c in np.unique(y)])
    return centroids, np.sqrt(((X - centroids[y]) ** 2).sum(axis=0) / (len(y) - len(centroids)))


@parametrize_shapes
def test_dlda_matches_dudoit_formula(shape):
    X, y, test = generate_expression_data(*shape)
    centroids, std = compute_centroids_and_std(X, y)
    distances = (((test[:, None] - centroids) / std) ** 2).sum(axis=2)
    assert_allclose(Dlda().fit(X, y).predict_proba(test), softmax(-distances / 2, axis=1))


@parametrize_shapes
def test_shrunken_centroids_matches_tibshirani_formula(shape):
    X, y, test = generate_expression_data(*shape)
    shrunken = NearestCentroid(shrink_threshold=0.7).fit(X, y).centroids_
    std = compute_centroids_and_std(X, y)[1]
    distances = (((test[:, None] - shrunken) / (std + np.median(std))) ** 2).sum(axis=2)
    expected = softmax(-distances / 2 + np.log(np.bincount(y)), axis=1)
    assert_allclose(ShrunkenCentroids(0.7).fit(X, y).predict_proba(test), expected)


@parametrize_shapes
def test_ridge_matches_scikit_learn(shape):
    X, y, test = generate_expression_data(*shape)
    for actual, reference in [
        (Ridge(30), linear_model.RidgeClassifier(30)),
        (Ridge(), linear_model.RidgeClassifierCV(max(X.shape) * ALPHAS)),
    ]:
        expected = fit_standardized(reference, X, y).decision_function(test)
        assert_allclose(actual.fit(X, y).decision_function(test), expected, atol=1e-8)


@pytest.mark.parametrize("l1_ratio", [0.05, 0.5, 1])
@parametrize_shapes
def test_elastic_net_working_set_matches_full_solution(shape, l1_ratio):
    X, y, test = generate_expression_data(*shape)
    target = np.where(y == 1, 1.0, -1.0)
    largest = np.abs(target @ StandardScaler().fit_transform(X)).max() / len(y) / l1_ratio
    full = linear_model.ElasticNet(0.1 * largest, l1_ratio=l1_ratio, tol=1e-10, max_iter=10**5)
    scores = ElasticNet(l1_ratio=l1_ratio).fit(X, y).class_scores(Matrix.from_array(test))
    assert_allclose(scores[:, 1], fit_standardized(full, X, target).predict(test), atol=0.01)


@pytest.mark.parametrize(
    ("model", "parameter"),
    [
        (Majority("yes"), "per_level"),
        (Knn(2.5), "n_neighbors"),
        (Knn(True), "n_neighbors"),
        (NaiveBayes(alpha=0), "alpha"),
        (Dlda("flat"), "priors"),
        (ShrunkenCentroids(-1), "threshold"),
        (Logistic(alpha=0), "alpha"),
        (Logistic(priors="flat"), "priors"),
        (Ridge(float("inf")), "alpha"),
        (ElasticNet(l1_ratio=0), "l1_ratio"),
    ],
)
def test_invalid_parameter_is_rejected(model, parameter):
    assert_rejects_parameter(model, parameter)
