"""A classifier and a preprocessing step. Both are plain scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class CorrelationClassifier(ClassifierMixin, BaseEstimator):
    """The class whose mean profile correlates best with the sample."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        self.profiles_ = np.array([X[y == label].mean(axis=0) for label in self.classes_])
        return self

    def predict(self, X: Any) -> Any:
        best = self._compute_correlations(X).argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: Any) -> Any:
        scores = self._compute_correlations(X)
        scores -= scores.mean(axis=1, keepdims=True)  # AUC compares rows, so centre each row.
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def _compute_correlations(self, X: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        return cosine_similarity(*(a - a.mean(axis=1, keepdims=True) for a in (X, self.profiles_)))


class Centre(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Subtracts a quantile of each gene, taken over the training rows.

    Parameters
    ----------
    quantile : float
        From 0 to 1. The default is the median.
    """

    def __init__(self, quantile: float = 0.5) -> None:
        self.quantile = quantile

    def fit(self, X: Any, y: Any = None) -> Self:
        self.centres_ = np.quantile(validate_data(self, X, dtype=float), self.quantile, axis=0)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False) - self.centres_
