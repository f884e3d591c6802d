"""Gene weights, `get_support` and `compact` of the built-in methods."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mutual_info_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from mbench import Matrix, make_method

LINEAR = ["svm", "ridge", "elastic-net", "dlda", "shrunken-centroids", "logistic", "ensemble"]
TREES = ["c45", "bagging", "adaboost", "random-forest:n_estimators=50,max_features=10"]


def generate_marker_data(class_count):
    """Gene `c - 1` is high in class `c`; class 0 has no marker."""
    y = np.arange(60) % class_count
    X = np.random.default_rng(0).normal(size=(60, 40))
    X[y > 0, y[y > 0] - 1] += 4
    return X, y


@pytest.mark.parametrize("spec", LINEAR)
def test_linear_weights_are_largest_for_markers(spec):
    weights = make_method(spec).fit(*generate_marker_data(2)).get_gene_weights()
    assert (weights.shape, weights.argmax()) == ((40, 1), 0)
    weights = make_method(spec).fit(*generate_marker_data(3)).get_gene_weights()
    assert (weights.shape, weights.argmax(axis=0)[1:].tolist()) == ((40, 3), [0, 1])


@pytest.mark.parametrize("spec", TREES)
def test_tree_importances_are_largest_for_markers(spec):
    importances = make_method(spec).fit(*generate_marker_data(3)).get_gene_weights()
    assert set(importances.argsort()[-2:]) == {0, 1}
    assert importances.sum() == pytest.approx(1)


def test_tree_importances_are_shares_of_information():
    X = np.repeat([[0, 0, 5], [0, 1, 5], [1, 0, 5], [1, 1, 5]], 10, axis=0)
    y = np.repeat([0, 1, 2, 2], 10)
    root_share = mutual_info_score(X[:, 0], y) / mutual_info_score(y, y)
    assert_allclose(
        make_method("c45").fit(X, y).get_gene_weights(), [root_share, 1 - root_share, 0]
    )


def test_svm_weights_match_scikit_learn():
    X, y = generate_marker_data(2)
    expected = SVC(kernel="linear").fit(StandardScaler().fit_transform(X), y).coef_.T
    assert_allclose(make_method("svm").fit(X, y).get_gene_weights(), expected, atol=1e-3)


@pytest.mark.parametrize("spec", ["knn", "naive-bayes", "majority", "libsvm", "svm:kernel=rbf"])
def test_nonlinear_method_has_no_weights(spec):
    assert make_method(spec).fit(*generate_marker_data(2)).get_gene_weights() is None


@pytest.mark.parametrize("spec", ["elastic-net", "shrunken-centroids", *TREES[:3]])
def test_genes_outside_support_do_not_affect_scores(spec):
    X, y = generate_marker_data(3)
    y[:6] = y[6:0:-1]
    model = make_method(spec).fit(X, y)
    support = model.get_support()
    assert support[:2].all()
    assert not support.all()
    expected = model.class_scores(Matrix.from_array(X))
    assert_allclose(model.class_scores(Matrix.from_array(X * support)), expected)


@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize("spec", [*LINEAR, "svm:kernel=rbf", "libsvm", "knn", "naive-bayes"])
def test_compact_keeps_scores_and_drops_other_rows(spec, class_count):
    X, y = generate_marker_data(class_count)
    matrix = Matrix.from_array(X, n_classes=class_count)
    model = make_method(spec).fit(matrix.take_rows(np.arange(30)), y[:30])
    predicted, scores = model.classify(matrix)
    model.compact()
    assert_array_equal(model.classify(matrix)[0], predicted)
    assert_allclose(model.classify(matrix)[1], scores, atol=1e-9)
    saved = pickle.dumps(model)
    assert not any(row.tobytes() in saved for row in X[30:])
    training_rows = np.r_[X[:30], StandardScaler().fit_transform(X[:30])]
    floats = [np.frombuffer(saved[i : i + (len(saved) - 8) // 8 * 8], float) for i in range(8)]
    with np.errstate(all="ignore"):
        found = [any((abs(f - row[-1]) < 1e-12).any() for f in floats) for row in training_rows]
    assert (sum(found) > 10) == model.holds_training_samples
