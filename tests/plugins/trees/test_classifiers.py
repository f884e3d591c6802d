"""The four methods as estimators."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.pipeline import make_pipeline

import conformance
import mbench
from conformance import generate_expression_data
from mbench import Matrix
from mbench_trees.classifiers import C45, AdaBoost, Bagging, RandomForest
from plugins.trees.reference_c45 import ReferenceC45

METHODS = [
    C45(),
    AdaBoost(),
    AdaBoost(resample=True, random_state=1),
    Bagging(random_state=1),
    Bagging(voting="hard", random_state=1),
    RandomForest(20, random_state=1),
]


@pytest.mark.parametrize("cls", [C45, Bagging, AdaBoost, RandomForest])
def test_conformance(cls, monkeypatch):
    if cls in (Bagging, RandomForest):
        reason = {"check_sample_weight_equivalence_on_dense_data": "a bootstrap draws other rows"}
        check = partial(conformance.check_estimator, expected_failed_checks=reason)
        monkeypatch.setattr(conformance, "check_estimator", check)
    conformance.assert_passes_estimator_checks(cls)
    conformance.assert_handles_edge_cases(cls)


@pytest.mark.parametrize("method", METHODS, ids=repr)
@pytest.mark.parametrize("unit", [1, 1e-9])
def test_rows_outside_the_view_do_not_affect_the_model(method, unit):
    X, y, test = generate_expression_data(60, 130, 3)
    rng = np.random.default_rng(0)
    X[:, :5] = rng.integers(3, size=(60, 5))
    X[rng.random(X.shape) < 0.05] = np.nan
    X[:, 5:] *= unit
    levels = np.r_[[3] * 5, [0] * 125]
    # Rows outside the view: equal, near, intermediate, much larger, negated and missing values.
    others = np.r_[X, X + 4e-6, (X + X[::-1]) / 2, X * 1e12, -X, X * np.nan]
    rows = rng.permutation(len(others) + 60)[:60]
    full_array = np.empty((len(others) + 60, 130))
    full_array[rows], full_array[np.setdiff1d(np.arange(len(full_array)), rows)] = X, others
    test = Matrix.from_array(np.r_[test * unit, others])
    on_copy = clone(method).fit(Matrix.from_array(X, levels, n_classes=3), y)
    on_view = clone(method).fit(
        Matrix.from_array(full_array, levels, n_classes=3).take_rows(rows), y
    )
    np.testing.assert_array_equal(on_view.predict_proba(test), on_copy.predict_proba(test))


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_rows_of_weight_zero_are_excluded(method):
    X, y, test = generate_expression_data(80, 20, 2)
    kept = np.arange(80) % 3 > 0
    weighted = clone(method).fit(X, y, kept).predict_proba(test)
    np.testing.assert_allclose(weighted, clone(method).fit(X[kept], y[kept]).predict_proba(test))


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_weights_decide_the_class_of_identical_rows(method):
    X, y = np.zeros((40, 1)), np.arange(40) % 2
    assert clone(method).fit(X, y, 1 + 9 * y).predict(X[:1]) == 1
    assert clone(method).fit(X, y, 10 - 9 * y).predict(X[:1]) == 0


def test_weights_that_sum_to_one_are_rescaled():
    X, y, test = generate_expression_data(60, 10, 2)
    normalized = C45().fit(X, y, np.full(60, 1 / 60))
    np.testing.assert_allclose(normalized.predict_proba(test), C45().fit(X, y).predict_proba(test))
    assert AdaBoostClassifier(C45(), n_estimators=5).fit(X, y).score(X, y) > 0.95


@pytest.mark.parametrize("weights", [[1, -1, 1], [0, 0, 0], [1, 1], [1, np.nan, 1], [1e300] * 3])
def test_invalid_weights_raise(weights):
    with pytest.raises(ValueError, match=r"sample.weight"):
        C45().fit([[1], [2], [3]], [0, 1, 0], weights)


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_threads_and_pickling_preserve_predictions(method):
    X, y, test = generate_expression_data(70, 200, 3)
    matrix, test = Matrix.from_array(X, n_classes=3), Matrix.from_array(test)
    with ThreadPoolExecutor(4) as pool:
        fitted = list(pool.map(lambda _: clone(method).fit(matrix, y), range(4)))
    fitted.append(pickle.loads(pickle.dumps(fitted[0])))
    assert len({model.predict_proba(test).tobytes() for model in fitted}) == 1


@pytest.mark.parametrize("method", [m for m in METHODS if vars(m).get("random_state")], ids=repr)
def test_different_seeds_give_different_trees(method):
    X, y, test = generate_expression_data(70, 50, 2)
    states = 1, 2, np.random.RandomState(1), None
    fitted = [clone(method).set_params(random_state=state).fit(X, y) for state in states]
    assert len({model.predict_proba(test).tobytes() for model in fitted}) == 4


def test_hard_voting_counts_votes():
    X, y, test = generate_expression_data(70, 5, 3)
    hard = Bagging(7, "hard", random_state=0).fit(X, y).predict_proba(test) * 7
    soft = Bagging(7, "soft", random_state=0).fit(X, y).predict_proba(test) * 7
    np.testing.assert_allclose(hard, hard.round(), atol=1e-9)
    assert 0 < abs(hard - soft).mean() < 0.5


def test_boosting_stops_at_error_zero_or_one_half():
    X, y = np.arange(20.0)[:, None], np.arange(20) // 10
    assert AdaBoost().fit(X, y).estimator_weights_.tolist() == [1]
    assert AdaBoost().fit(X * 0, y).predict_proba(X[:1]).tolist() == [[0.5, 0.5]]
    y[3] = 1
    assert AdaBoost().fit(X, y).estimator_weights_[0] == pytest.approx(np.log(19))


@pytest.mark.parametrize(
    ("max_features", "count"), [("sqrt", 44), ("weka", 11), (7, 7), (10**9, 2000), (0.1, 200)]
)
def test_max_features(max_features, count):
    X, y, test = generate_expression_data(20, 2000, 2)
    a, b, c = (
        RandomForest(5, n, random_state=0).fit(X, y) for n in (max_features, count, count // 2)
    )
    np.testing.assert_array_equal(a.predict_proba(test), b.predict_proba(test))
    assert (a.predict_proba(test) != c.predict_proba(test)).any()


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_bins_stay_nominal_in_a_pipeline(output):
    X, y, test = generate_expression_data(150, 4, 4)
    [mdl] = mbench.make_steps("mdl")
    pipeline = make_pipeline(mdl.set_output(transform=output), C45()).fit(X, y)
    levels = np.array([len(cuts) + 1 for cuts in mdl.cuts_])
    assert levels.max() > 2
    bins, test_bins = (np.asarray(mdl.transform(part), float) for part in (X, test))
    reference = ReferenceC45(bins, levels, y, 4, np.ones(150))
    expected = [reference.predict_probabilities(row) for row in test_bins]
    np.testing.assert_allclose(pipeline.predict_proba(test), expected, atol=1e-9)


def test_an_unseen_category_is_unknown():
    frame = pd.DataFrame({"site": pd.Categorical(list("aaaabbbbbbcc"))})
    model = C45().fit(frame, list("xxxxyyyyyyxx"))
    new = pd.DataFrame({"site": pd.Categorical(["c", "b", "new", None])})
    assert model.predict_proba(new)[:, 0].tolist() == [1, 0, 0.5, 0.5]
    assert model.predict_proba(Matrix.from_array([[7], [-1], [0.5]]))[:, 0].tolist() == [0.5] * 3


def test_invalid_codes_or_column_count_raise():
    matrix = Matrix.from_array(np.eye(4), n_classes=2)
    with pytest.raises(ValueError, match="class code"):
        C45().fit(matrix, [0, 1, 2, 0])
    with pytest.raises(ValueError, match="4 columns"):
        C45().fit(matrix, [0, 1, 1, 0]).classify(Matrix.from_array(np.eye(2)))


@pytest.mark.parametrize(
    "spec",
    [
        "c45:confidence=0",
        "c45:confidence=0.6",
        "c45:min_leaf=0",
        "bagging:voting=loud",
        "bagging:n_estimators=2.5",
        "bagging:random_state=-1",
        "adaboost:resample=maybe",
        "random-forest:max_features=log",
        "random-forest:max_features=0",
        "random-forest:max_features=true",
        "random-forest:n_estimators=10000000000",
    ],
)
def test_error_names_the_invalid_parameter(spec):
    with pytest.raises(mbench.InputError, match=spec.split(":")[1].split("=")[0] + " must be"):
        mbench.make_method(spec)
