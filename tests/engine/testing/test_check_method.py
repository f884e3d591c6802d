import os
import threading
from typing import ClassVar

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mbench
from conformance import ReadsAllRows
from mbench.registry.discovery import Registry
from mbench.testing.check_method import (
    CHECKS,
    CONTRACT,
    DETERMINISM,
    FIT_LEAKAGE,
    INPUT,
    ROW_LEAKAGE,
    VIEW_LEAKAGE,
    run_checks,
)

SELECTED_GENES = []


class Minimal(ClassifierMixin, BaseEstimator):
    """The smallest valid classifier: no scores and no input validation."""

    def fit(self, X, y):
        self.model_ = GaussianNB().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


class Seeded(Minimal):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        return super().fit(X, np.random.default_rng(self.random_state).permutation(y))


class Unseeded(Minimal):
    def fit(self, X, y):
        return super().fit(X, np.random.default_rng().permutation(y))


class UsesGlobalGenerator(Minimal):
    def fit(self, X, y):
        return super().fit(X, np.random.permutation(y))  # noqa: NPY002


class CentresTestRows(Minimal):
    def predict(self, X):
        return super().predict(X - X.mean(axis=0) + self.model_.theta_.mean(axis=0))


class ScalesTestRows(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def transform(self, X):
        return X / X.max(axis=0)


class CachesFirstTestRows(ScalesTestRows):
    def transform(self, X):
        return X / vars(self).setdefault("top_", X.max(axis=0))


class StoresStateInClass(Minimal):
    seen: ClassVar[dict] = {}

    def fit(self, X, y):
        self.seen.update(zip(map(bytes, X), y, strict=True))
        return super().fit(X, y)

    def predict(self, X):
        return [self.seen.get(bytes(x), p) for x, p in zip(X, super().predict(X), strict=True)]


class StoresStateInModule(ScalesTestRows):
    def fit(self, X, y):
        if not SELECTED_GENES:
            SELECTED_GENES.extend(np.argsort(X[y == 0].mean(axis=0) - X[y == 1].mean(axis=0))[:5])
        return self

    def transform(self, X):
        return X[:, SELECTED_GENES]


class WarmStarts(Minimal):
    def fit(self, X, y):
        self.model_ = getattr(self, "model_", GaussianNB()).partial_fit(X, y, np.unique(y))
        return self


class SortsLabels(Minimal):
    def fit(self, X, y):
        super().fit(X, y)
        y.sort()
        return self


class ReturnsNone(Minimal):
    def fit(self, X, y):
        super().fit(X, y)


class PredictsUnknownClass(Minimal):
    def predict(self, X):
        return super().predict(X) + 1


class MutatesSeed(Seeded):
    def fit(self, X, y):
        self.random_state += 1
        return super().fit(X, y)


class ReturnsOneColumn(Minimal):
    def predict_proba(self, X):
        return self.model_.predict_proba(X)[:, 1]


class ExitsProcess(Minimal):
    def fit(self, X, y):
        os._exit(3)


VALID = [
    Minimal,
    Seeded(),
    RandomForestClassifier(5),
    make_pipeline(StandardScaler(), GaussianNB()),
    QuadraticDiscriminantAnalysis(),
    "sklearn.svm.SVC",
    "sklearn.decomposition.PCA:n_components=20",
    "sklearn.impute.KNNImputer",
]
FAULTY = [
    (Unseeded(), DETERMINISM, "random_state"),
    (UsesGlobalGenerator(), DETERMINISM, "random_state"),
    (CentresTestRows(), ROW_LEAKAGE, "predict returns a different result for a row when the other"),
    (ScalesTestRows(), ROW_LEAKAGE, "transform returns a different result"),
    (CachesFirstTestRows(), ROW_LEAKAGE, "must be computed in fit"),
    (StoresStateInClass(), FIT_LEAKAGE, "not in the class, the module"),
    (StoresStateInModule(), FIT_LEAKAGE, "not in the class, the module"),
    (WarmStarts(), FIT_LEAKAGE, "the same object was fitted on other data"),
    (SortsLabels(), INPUT, "fit modified its argument y"),
    (StandardScaler(copy=False), INPUT, "transform modified its argument X"),
    (ReadsAllRows(), VIEW_LEAKAGE, "matrix.rows"),
    (ReturnsNone(), CONTRACT, "fit must return self"),
    (PredictsUnknownClass(), CONTRACT, "no class that it was fitted on"),
    (MutatesSeed(), CONTRACT, "fit changed the parameter random_state"),
    (ReturnsOneColumn(), CONTRACT, "predict_proba gave the shape (60,)"),
    (ExitsProcess(), CONTRACT, "exit status 3"),
]


@pytest.fixture(scope="module")
def reports():
    """Check all estimators in one call, to minimise process starts."""
    results = run_checks(["all", *VALID, *(method for method, _, _ in FAULTY)], Registry())
    return results[: -len(FAULTY)], results[-len(FAULTY) :]


def test_built_in_and_ordinary_methods_pass_every_check(reports):
    valid = reports[0]
    assert {"c45", "svm", "mdl", "rank", "Minimal"} <= {report.name for report in valid}
    for report in valid:
        assert report.passed, str(report)
        assert set(CHECKS) - {VIEW_LEAKAGE} <= set(report.errors)


@pytest.mark.parametrize("index", range(len(FAULTY)), ids=[type(f[0]).__name__ for f in FAULTY])
def test_faulty_estimator_fails_only_expected_check(reports, index):
    (_, check, message), report = FAULTY[index], reports[1][index]
    assert [name for name, error in report.errors.items() if error] == [check]
    assert message in report.errors[check]


def test_check_method_reports_only_failures():
    with pytest.raises(AssertionError, match="CentresTestRows: FAILED") as caught:
        mbench.check_method("f-test:k=5/10+rank", CentresTestRows())
    assert "f-test" not in str(caught.value)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("rnak", "Did you mean 'rank'"),
        ("svm:c=1", "Did you mean 'C'"),
        ("os.getcwd", "must name a scikit-learn estimator class"),
        ("none", "Name a method"),
    ],
)
def test_invalid_name_raises_input_error(method, message):
    with pytest.raises(mbench.InputError, match=message):
        mbench.check_method(method)


def test_unpicklable_estimator_fails_contract():
    class HoldsLock(Minimal):
        lock = threading.Lock()

    [report] = run_checks([HoldsLock()], Registry())
    assert list(report.errors) == [CONTRACT]
    assert "Pickling" in report.errors[CONTRACT]
