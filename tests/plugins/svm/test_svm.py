import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import hinge_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mbench
from conformance import (
    assert_handles_edge_cases,
    assert_passes_estimator_checks,
    assert_rejects_parameter,
    generate_expression_data,
)
from mbench_svm import machine
from mbench_svm.classifiers import LibSvm, Svm

pytestmark = pytest.mark.filterwarnings("error")
SHAPES = [(40, 300, 2), (60, 300, 4), (300, 5, 2), (300, 5, 4)]


@pytest.mark.parametrize("cls", [Svm, LibSvm])
def test_estimator_checks_and_edge_cases(cls):
    assert_passes_estimator_checks(cls)
    assert_handles_edge_cases(cls)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("shape", SHAPES)
def test_svm_matches_scikit_learn_on_standardised_genes(shape, kernel):
    X, y, test = generate_expression_data(*shape)
    actual = Svm(C=0.5, kernel=kernel).fit(X, y)
    reference = make_pipeline(StandardScaler(), SVC(C=0.5, kernel=kernel, gamma="auto")).fit(X, y)
    assert_array_equal(actual.predict(test), reference.predict(test))
    assert_allclose(actual.decision_function(test), reference.decision_function(test), atol=5e-3)


@pytest.mark.parametrize("shape", SHAPES)
def test_libsvm_matches_scikit_learn(shape):
    X, y, test = generate_expression_data(*shape)
    gamma = 1 / X.var(axis=0).sum()
    actual = LibSvm(gamma=gamma).fit(X, y).decision_function(test)
    assert_allclose(actual, SVC(gamma=gamma).fit(X, y).decision_function(test), atol=5e-3)


@pytest.mark.parametrize(("y", "expected"), [("abab", "b"), ("baba", "a"), ("bcabca", "a")])
def test_libsvm_tie_predicts_last_appearing_class(y, expected):
    X = 1000.0 * np.arange(len(y))[:, None]
    assert LibSvm().fit(X, list(y)).predict([[-5000]]) == [expected]


@given(st.integers(0, 10**6), st.sampled_from([8, 60]))
def test_libsvm_ignores_rows_outside_the_view(seed, genes):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(30, genes)), np.arange(18) % 3
    train, test, unused = np.split(rng.permutation(30), [18, 24])

    def compute_scores(values):
        full = mbench.Matrix.from_array(values)
        return LibSvm().fit(full.take_rows(train), y).class_scores(full.take_rows(test))

    changed = X.copy()
    changed[unused] = rng.choice([np.nan, 1e12], (6, 1))
    assert_array_equal(compute_scores(changed), compute_scores(X))
    assert_allclose(
        compute_scores(X), LibSvm().fit(X[train], y).decision_function(X[test]), atol=1e-3
    )


def test_libsvm_copies_the_training_array():
    X, y, test = generate_expression_data(20, 30, 2)
    model = LibSvm(gamma=1e-7).fit(X, y)
    before = model.decision_function(test)
    X[:] = 0
    assert_array_equal(model.decision_function(test), before)


def test_libsvm_encodes_bins_and_derives_gamma_as_weka():
    """Two bins give one column and three give three; gamma ignores trailing zero columns."""
    X = np.random.default_rng(0).integers(0, [1, 2, 3, 1, 1], (40, 5)).astype(float)
    y, encoded = (X.sum(axis=1) % 2).astype(int), np.c_[X[:, :2], X[:, [2]] == [0, 1, 2]]
    matrix = mbench.Matrix.from_array(X, np.array([1, 2, 3, 1, 1]), np.ones(5, bool))
    expected = SVC(gamma=1 / 5).fit(encoded, y).decision_function(encoded)
    assert_allclose(LibSvm().fit(matrix, y).decision_function(matrix), expected, atol=5e-3)


@pytest.mark.parametrize(("rows", "C"), [(300, 100), (300, 1e4), (1200, 1), (1200, 1e-3)])
def test_interior_point_solver_reaches_the_optimum(monkeypatch, rows, C):
    monkeypatch.setattr(machine, "SMO_STEPS", 1)
    X, y, _ = generate_expression_data(rows, 4, 2)
    X = StandardScaler().fit_transform(X)

    def compute_objective(weights, model):
        return np.sum(weights**2) / 2 + C * hinge_loss(y, model.decision_function(X)) * rows

    actual, reference = Svm(C=C).fit(X, y), SVC(C=min(C, 100), kernel="linear").fit(X, y)
    expected = compute_objective(reference.coef_, reference)
    assert (
        expected * 0.999
        < compute_objective(actual.get_gene_weights(), actual)
        < expected * 1.000001
    )


def test_svm_with_more_pairs_than_rows_matches_scikit_learn():
    X, y, test = generate_expression_data(40, 60, 12)
    reference = make_pipeline(StandardScaler(), SVC(kernel="linear")).fit(X, y)
    assert_array_equal(Svm().fit(X, y).predict(test), reference.predict(test))


def test_svm_tie_predicts_first_class():
    assert Svm().fit([[1], [-1]], ["b", "a"]).predict([[0]]) == ["a"]


@pytest.mark.parametrize("cls", [Svm, LibSvm])
def test_tall_data_allocates_no_full_kernel_matrix(cls):
    X, y, _ = generate_expression_data(2000, 5, 12)
    tracemalloc.start()
    try:
        cls().fit(X / 1000, y).predict(X / 1000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * 2000**2 / 2


def test_threaded_fits_are_deterministic_and_preserve_global_random_state():
    def compute_scores(seed):
        X, y, test = generate_expression_data(50, 80, 3, seed)
        return Svm().fit(X, y).decision_function(test)

    before = np.random.get_state()[1:3]  # noqa: NPY002
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(
            list(pool.map(compute_scores, range(16))), [compute_scores(s) for s in range(16)]
        )
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


@pytest.mark.parametrize(
    ("model", "parameter"),
    [
        (Svm(C=0), "C"),
        (Svm(kernel="poly"), "kernel"),
        (Svm(gamma=1), "gamma"),
        (Svm(kernel="rbf", gamma="scale"), "gamma"),
    ],
)
def test_invalid_parameter_is_rejected(model, parameter):
    assert_rejects_parameter(model, parameter)


@pytest.mark.parametrize(
    "name",
    ["breast-as-published", "lung", "lymphoma", "leukemia", "colon", "ovarian", "prostate-outcome"],
)
def test_libsvm_matches_weka_predictions(name, shared, mirror):
    results = mbench.compare(
        name,
        methods=["libsvm"],
        preprocess=["none", "gain-ratio+mdl"],
        protocol="weka-cv",
        show_leak=True,
    )
    lines = (shared / "weka/answers/hu2006.jsonl").read_text().splitlines()
    answers = [a for a in map(json.loads, lines) if a["dataset"] == name]
    assert len(answers) == 3
    for answer in answers:
        predictions = results.pipeline_predictions[
            name, answer["preprocess"], answer["leaky"], "libsvm"
        ]
        assert predictions.predicted[0].tolist() == answer["predicted"]["libsvm"]
