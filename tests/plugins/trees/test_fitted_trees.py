import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from mbench import Matrix
from mbench_trees.classifiers import C45, AdaBoost, Bagging, RandomForest


def generate_mixed_data(seed):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.integers(0, 5, (80, 2)), rng.normal(size=(80, 3))]
    y = (X[:, 0] + X[:, 2] > 2).astype(int) + (X[:, 3] > 1)
    X[rng.random(X.shape) < 0.1] = np.nan
    return Matrix.from_array(X, np.array([6, 6, 0, 0, 0])), y


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_compact_trees_are_valid_and_deterministic(seed):
    matrix, y = generate_mixed_data(seed)
    for model in (C45(), AdaBoost(), Bagging(random_state=0), RandomForest(5, random_state=0)):
        expected, contents = model.fit(matrix, y).class_scores(matrix), set()
        for _ in range(2):
            model.fit(matrix, y).compact()
            contents.add(b"".join(array.tobytes() for batch in model.trees_ for array in batch))
        model.check_fitted_state()
        assert_array_equal(model.class_scores(matrix), expected)
        assert len(contents) == 1


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[(field, value) for field in ("child", "gene", "branches", "last") for value in (-1, 999)],
        ("child", 0),
        ("first", -1),
        ("label", 3),
    ],
)
def test_corrupt_tree_is_rejected(field, value):
    model = C45().fit(*generate_mixed_data(0))
    trees = model.trees_[0]
    (trees.shares if field == "label" else trees.nodes)[field][0] = value
    with pytest.raises(ValueError, match="trees_"):
        model.check_fitted_state()
