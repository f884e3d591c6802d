"""The grower against a reference C4.5, and at its limits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mbench
from mbench import Matrix
from mbench_trees import gene_data, grower
from mbench_trees.classifiers import C45, AdaBoost, Bagging, RandomForest
from mbench_trees.kernels import simd
from plugins.trees.reference_c45 import ReferenceC45, compute_information


def make_data(seed, rows, numeric, nominal, classes, missing):
    """Generate values with ties and near ties, their levels, and correlated labels."""
    rng = np.random.default_rng(seed)
    y, p = rng.integers(classes, size=rows), numeric + nominal
    X = rng.normal(size=(rows, p)) + rng.normal(size=(classes, p))[y] * rng.random(p)
    X = (X * rng.choice([1, 3, 1000], p)).round() * rng.choice([0.1, 4e-6], p, p=[0.9, 0.1]) + 1
    levels = rng.permutation(np.r_[np.zeros(numeric, int), rng.choice([1, 2, 3, 4, 20], nominal)])
    X = np.where(levels, (X * 10).round() % np.maximum(levels, 1), X)
    X[rng.random(X.shape) < missing * rng.random(p)] = np.nan
    return X, levels, y


def make_weights(kind, seed, n):
    rng = np.random.default_rng(seed)
    weights = {
        "ones": np.ones(n),
        "integer": rng.poisson(1, n),
        "near the table size": rng.poisson((1 << n.bit_length()) / n, n),
        "real": rng.lognormal(size=n),
        "skewed": rng.lognormal(sigma=4, size=n),
    }
    return np.r_[2.0, weights[kind][1:]]


def assert_matches_reference(X, levels, y, classes, weights, **settings):
    n = len(weights)
    matrix = Matrix.from_array(X, levels, n_classes=classes)
    model = C45(**settings).fit(matrix.take_rows(np.arange(n)), y[:n], weights)
    reference = ReferenceC45(X, levels, y, classes, weights, **settings)
    expected = [reference.predict_probabilities(row) for row in X]
    np.testing.assert_allclose(model.predict_proba(matrix), expected, atol=1e-9)


CASES = {
    "seed": st.integers(0, 10**6),
    "classes": st.sampled_from([2, 2, 3, 7]),
    "missing": st.sampled_from([0, 0.5]),
    "kind": st.sampled_from(["ones", "integer", "near the table size", "real", "skewed"]),
}


@given(
    **CASES,
    rows=st.integers(1, 150),
    numeric=st.integers(0, 8),
    nominal=st.integers(1, 10),
    confidence=st.sampled_from([0.05, 0.25, 0.5]),
    min_leaf=st.sampled_from([1, 2, 5]),
)
def test_narrow_data_matches_reference(
    seed, classes, missing, kind, rows, numeric, nominal, confidence, min_leaf
):
    X, levels, y = make_data(seed, rows + 30, numeric, nominal, classes, missing)
    weights = make_weights(kind, seed, rows)
    assert_matches_reference(
        X, levels, y, classes, weights, confidence=confidence, min_leaf=min_leaf
    )


@given(**CASES, rows=st.integers(5, 30), nominal=st.sampled_from([0, 0, 9]))
def test_screened_data_matches_reference(seed, classes, missing, kind, rows, nominal):
    X, levels, y = make_data(seed, rows + 30, 100, nominal, classes, missing)
    assert_matches_reference(X, levels, y, classes, make_weights(kind, seed, rows))


@given(**CASES, rows=st.integers(5, 400), nominal=st.sampled_from([0, 0, 30]))
def test_screening_matches_exact_scan(seed, classes, missing, kind, rows, nominal):
    X, levels, y = make_data(seed, rows, 300, nominal, classes, missing)
    matrix, weights = (
        Matrix.from_array(X, levels, n_classes=classes),
        make_weights(kind, seed, rows),
    )
    screened = AdaBoost(4).fit(matrix, y, weights).predict_proba(matrix)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grower, "MIN_GENES_TO_SCREEN", np.inf)
        exact = AdaBoost(4).fit(matrix, y, weights).predict_proba(matrix)
    np.testing.assert_array_equal(screened, exact)


@given(**CASES, rows=st.integers(5, 400), density=st.sampled_from([0.03, 0.2, 0.4]))
def test_sparse_scan_matches_exact_scan(seed, classes, missing, kind, rows, density):
    X, _, y = make_data(seed, rows, 210, 0, classes, missing / 10)
    rng = np.random.default_rng(seed)
    X = np.where(rng.random(X.shape) < density * 2 * rng.random(210), abs(X), 0)
    matrix = Matrix.from_array(X, n_classes=classes)
    training_rows = np.flatnonzero(np.arange(rows) % 7 < 6)
    training = matrix.take_rows(training_rows), y[training_rows]
    weights = make_weights(kind, seed, len(training_rows))
    sparse = AdaBoost(4).fit(*training, weights).predict_proba(matrix)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grower, "MIN_GENES_TO_SCREEN", np.inf)
        exact = AdaBoost(4).fit(*training, weights).predict_proba(matrix)
    np.testing.assert_array_equal(sparse, exact)


def test_only_sparse_data_has_entries():
    X = np.random.default_rng(0).random((64, 100))
    dense, sparse = (
        gene_data.build_gene_data(Matrix.from_array(values), simd.LANES)
        for values in (X, X * (X > 0.9))
    )
    assert (len(dense.entries), len(sparse.entries)) == (0, (X > 0.9).sum())


@given(seed=CASES["seed"], offset=st.sampled_from([0, 5e-4, 1]), spread=st.sampled_from([2, 3, 4]))
def test_near_ties_do_not_depend_on_test_rows(seed, offset, spread):
    rng = np.random.default_rng(seed)
    y, shape = rng.integers(3, size=80), (80, 5)
    X = offset + (rng.integers(4, size=shape) + y[:, None]) * 5e-5
    X += rng.integers(spread, size=shape) * 4e-6  # groups wider than the gap if `spread` is 4
    X[60:, 0] += 1  # only the training rows of this gene may be small
    if offset == 1:  # the reference has no relative gap for small values
        assert_matches_reference(X, np.zeros(5, int), y, 3, np.ones(60))
    matrix = Matrix.from_array(X, n_classes=3)
    with_test_rows = C45().fit(matrix.take_rows(np.arange(60)), y[:60])
    alone = C45().fit(Matrix.from_array(X[:60], n_classes=3), y[:60])
    np.testing.assert_array_equal(with_test_rows.predict_proba(matrix), alone.predict_proba(matrix))


def test_log2_is_within_its_error_bound():
    @mbench.kernel(allocates=False)
    def compute_logs(x, out):
        for i in range(0, len(x), simd.LANES):
            simd.store(out, i, simd.log2(simd.load(x, i)))

    for dtype, bound in (np.float32, simd.FLOAT32_LOG_ERROR), (np.float64, 1e-11):
        x = np.geomspace(1e-9, 1e9, 1 << 20, dtype=dtype)
        compute_logs(x, out := np.empty_like(x))
        assert abs(out - np.log2(x.astype(float))).max() < bound


@pytest.mark.parametrize("weight", [1.0, 1.5])  # the counted scan and the general one
@pytest.mark.parametrize("classes", [2, 3])
def test_forest_node_maximises_gain_and_cuts_at_midpoint(classes, weight):
    X, _, y = make_data(0, 60, 40, 0, classes, 0)
    matrix = Matrix.from_array(X, n_classes=classes)
    [tree] = grower.Grower(matrix, y, classes, min_leaf=1, max_features=40).grow_batches(
        np.full(60, weight)
    )

    def check_node(node, X, y):
        def compute_split_entropy(left):
            return sum(
                compute_information(np.bincount(y[side], minlength=classes))
                for side in (left, ~left)
            )

        if not node["branches"]:
            assert len(set(y)) == 1
            return
        distances = X[:, node["gene"]] - node["threshold"]
        left = distances <= 0
        min_entropy = min(compute_split_entropy(gene <= cut) for gene in X.T for cut in gene)
        assert compute_split_entropy(left) == pytest.approx(min_entropy)
        assert distances[~left].min() == pytest.approx(-distances[left].max())
        for child, side in enumerate((left, ~left), node["child"]):
            check_node(tree.nodes[child], X[side], y[side])

    check_node(tree.nodes[tree.roots[0]], X, y)
    assert (grower.predict_probabilities([tree], matrix, classes)[np.arange(60), y] == 1).all()


def test_a_forest_draws_more_genes_until_one_has_gain():
    X, y = np.zeros((40, 100)), np.arange(40) % 2
    X[:, 77] = y
    forest = RandomForest(50, max_features=1, random_state=0).fit(X, y)
    np.testing.assert_array_equal(forest.predict_proba(X)[:, 1], y)


@pytest.mark.parametrize("method", [C45(), Bagging(random_state=0), RandomForest(20, 5, 1, 0)])
@pytest.mark.parametrize("unit", [1e-9, 1e-200, 1e200])
def test_predictions_are_scale_invariant(method, unit):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 10**4, (90, 120)) * 2.0 ** rng.integers(3, size=120)
    y = (X[:, 0] > np.median(X[:, 0])) ^ (X[:, 1] > np.quantile(X[:, 1], 0.8))
    expected = method.fit(X, y).predict(X)
    assert (expected == y).mean() > 0.9
    assert (method.fit(X * unit, y).predict(X * unit) == expected).mean() > 0.98


def test_values_within_the_gap_are_not_cut():
    y = np.arange(20) % 2
    assert C45().fit(1 + y[:, None] * 9e-6, y).score(1 + y[:, None] * 9e-6, y) == 0.5
    assert C45().fit(1 + y[:, None] * 11e-6, y).score(1 + y[:, None] * 11e-6, y) == 1


@pytest.mark.parametrize("method", [C45(), RandomForest(9, random_state=0)])
@pytest.mark.parametrize("low", [1e17, -1.7e308, 1.7e308])
def test_adjacent_floats_are_separated(method, low):
    X, y = np.array([[low], [np.nextafter(low, np.inf)]] * 10), np.arange(20) % 2
    matrix = Matrix.from_array(X, n_classes=2)
    np.testing.assert_array_equal(method.fit(matrix, y).classify(matrix)[0], y)


def test_deep_tree_does_not_overflow_call_stack():
    X, y = np.arange(3000.0)[:, None], np.arange(3000) % 2
    matrix = Matrix.from_array(X, n_classes=2)
    trees = grower.Grower(matrix, y, 2, min_leaf=1, max_features=1).grow_batches(np.ones(3000))
    np.testing.assert_array_equal(grower.predict_probabilities(trees, matrix, 2)[:, 1], y)
    unknown = Matrix.from_array(np.full((1, 1), np.nan))
    np.testing.assert_allclose(grower.predict_probabilities(trees, unknown, 2), 0.5)


def test_c45_prunes_a_deep_tree():
    X, y = np.arange(4000.0)[:, None], np.arange(4000) // 40 % 2
    assert C45().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("method", [C45(), Bagging(30, random_state=0), RandomForest(60, 3, 1, 0)])
def test_buffer_overflow_preserves_predictions(method, monkeypatch):
    X, levels, y = make_data(1, 120, 6, 6, 5, 0.7)
    matrix = Matrix.from_array(X, levels, n_classes=5)
    expected = method.fit(matrix, y).predict_proba(matrix)
    monkeypatch.setattr(grower, "INITIAL_NODES_PER_ROW", 1)
    monkeypatch.setattr(grower, "MAX_BATCH_NODES", 1)
    np.testing.assert_allclose(method.fit(matrix, y).predict_proba(matrix), expected, atol=1e-11)
    assert len(method.trees_) > 1 or isinstance(method, C45)
