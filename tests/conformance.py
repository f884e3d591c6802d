"""Data generators and assertions shared by the tests of estimators."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from mbench import InputError, Matrix, Transformer, trusted


def assert_passes_estimator_checks(cls):
    """Run scikit-learn's estimator checks on the default parameters."""
    check_estimator(cls(), on_skip=None)


def generate_expression_data(rows, genes, classes, seed=0):
    """Return training values, their labels and 30 test rows, with a different scale per gene."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows + 30) % classes)
    X = rng.normal(size=(len(y), genes)) + rng.normal(size=(classes, genes))[y] * 2 / genes**0.5
    X = X * rng.uniform(10, 500, genes) + rng.uniform(0, 5000, genes)
    return X[:rows], y[:rows], X[rows:]


def iter_edge_cases():
    """Yield a name, a training matrix, a test matrix and the training labels."""
    X, y, test = generate_expression_data(24, 40, 3)
    X[:, :25] = test[:, :25] = 0.1
    test[0, :25] = 16000
    bins = np.digitize(generate_expression_data(54, 6, 3)[0], [1000, 2500]).astype(float)
    bins[:24, 0] = y
    many_X, many_y, many_test = generate_expression_data(90, 20, 30)
    cases = {
        "constant genes": (X, y, test, 3),
        "only constant genes": (X[:, :25], y, test[:, :25], 3),
        "singleton class": (X, np.r_[3, y[1:]], test, 4),
        "one row per class": (X[:2], np.arange(2), test, 2),
        "absent classes": (X, np.where(y == 0, 1, 3), test, 5),
        "one class": (X, np.ones_like(y), test, 3),
        "30 classes": (many_X, many_y, many_test, 30),
        "tiny units": (X * 1e-12, y, test * 1e-12, 3),
    }
    for name, (train, codes, rows, classes) in cases.items():
        yield (
            name,
            Matrix.from_array(train, n_classes=classes),
            Matrix.from_array(rows, n_classes=classes),
            codes,
        )
    binned = Matrix.from_array(bins, np.full(6, 3), np.ones(6, bool), 3)
    yield "bins", binned.take_rows(np.arange(24)), binned.take_rows(np.arange(24, 54)), y


def assert_handles_edge_cases(cls):
    """Assert finite scores, and predictions among the training classes, in each edge case."""
    for name, train, test, y in iter_edge_cases():
        predicted, scores = cls().fit(train, y).classify(test)
        assert np.isin(predicted, y).all(), name
        assert scores.shape == (30, train.n_classes), name
        assert np.isfinite(scores).all(), name
        assert np.isin(scores.argmax(axis=1), y).all(), name


def assert_rejects_parameter(estimator, name):
    with pytest.raises(InputError) as raised:
        estimator.check_parameters()
    assert (raised.value.parameter, raised.value.value) == (name, getattr(estimator, name))


@trusted
class ReadsAllRows(Transformer):
    """Violates the contract of `trusted` by reading rows outside its view."""

    def fit(self, X, y):
        self.mean_ = self.read_training(X, y)[0].values.mean(axis=0)
        return self

    def apply(self, matrix):
        return matrix.with_values(matrix.dense() - self.mean_)
