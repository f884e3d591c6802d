"""Estimators with the habits of XGBoost, CatBoost and imbalanced-learn, in this process."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import generated
import mbench
from mbench.pipeline.capabilities import accepts_missing


class ConsecutiveLabels(GaussianNB):
    def fit(self, X, y):
        assert set(y) == set(range(len(set(y))))
        return super().fit(X, y)


class OmitsUnsetParameters(ClassifierMixin, BaseEstimator):
    def __init__(self, random_seed=None):
        self.random_seed = random_seed

    def get_params(self, deep=True):
        return {} if self.random_seed is None else {"random_seed": self.random_seed}

    def set_params(self, **parameters):
        vars(self).update(parameters)

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.zeros(len(X), int)


class Oversampler(BaseEstimator):
    def fit_resample(self, X, y):
        rows = np.concatenate([np.arange(len(y)), np.flatnonzero(y == 1).repeat(9)])
        return X[rows], y[rows]


@pytest.mark.parametrize("classes", [3, 4])
def test_pairwise_decision_values_are_not_read_as_classes(classes):
    data = generated.make_dataset(p=4, classes=classes, signal=9)
    pipeline = mbench.FittedPipeline(SVC(decision_function_shape="ovo")).fit(data.X, data.y)
    scores = pipeline.classify(data.to_matrix()).scores
    assert [roc_auc_score(data.y == c, scores[:, c]) for c in range(classes)] == [1] * classes


def test_a_pipeline_with_an_imputer_sees_the_missing_values():
    data = generated.make_dataset(n=80, p=3, signal=0)
    data.X[data.y == 1, 0] = np.nan
    method = make_pipeline(SimpleImputer(add_indicator=True), LogisticRegression())
    pipeline = mbench.FittedPipeline(method).fit(data.X[:60], data.y[:60])
    assert pipeline.score(data.X[60:], data.y[60:]) == 1


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [
        (make_pipeline(StandardScaler(), SimpleImputer(), SVC()), True),
        (make_pipeline(StandardScaler(), HistGradientBoostingClassifier()), True),
        (make_pipeline(make_column_transformer((SimpleImputer(), [0])), SVC()), True),
        (GridSearchCV(make_pipeline(SimpleImputer(), SVC()), {}), True),
        (make_pipeline(StandardScaler(), SVC()), False),
        (GridSearchCV(SVC(), {}), False),
    ],
)
def test_which_composite_estimators_accept_missing_values(estimator, expected):
    assert accepts_missing(estimator) == expected


def test_labels_are_consecutive_when_the_training_rows_lack_a_class():
    data = generated.make_dataset(classes=3, signal=20)
    rows = np.flatnonzero(data.y != 1)
    matrix = data.to_matrix().take_rows(rows)
    prediction = (
        mbench.FittedPipeline(ConsecutiveLabels()).fit(matrix, data.y[rows]).classify(matrix)
    )
    assert np.array_equal(prediction.predicted, data.y[rows])
    assert np.array_equal(prediction.scores.argmax(axis=1), data.y[rows])


@pytest.mark.parametrize("seed", [None, 5])
def test_a_seed_that_get_params_omits_is_set_unless_given(seed):
    data = generated.make_dataset()
    pipeline = mbench.FittedPipeline(OmitsUnsetParameters(seed)).fit(data.X, data.y)
    actual = pipeline.classifier_.estimator.random_seed
    assert actual == 5 if seed else isinstance(actual, int)


def test_a_sampler_resamples_only_the_training_rows():
    data = generated.make_dataset(y=(np.arange(40) < 8) * 1)
    pipeline = mbench.FittedPipeline("majority", [[Oversampler(), "f-test:k=2"]]).fit(
        data.X, data.y
    )
    assert pipeline.classifier_.class_counts.tolist() == [32, 80]
    assert pipeline.predict(data.X).tolist() == [1] * 40
    assert len(pipeline.selected_genes_) == 2
