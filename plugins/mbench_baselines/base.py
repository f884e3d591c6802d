"""Base classes that handle absent classes and posterior probabilities."""

from typing import Any, Self

import numpy as np
from scipy.special import expit

import mbench
from mbench import Floats, Ints, Matrix

ABSENT_SCORE = -1000.0
"""The score of a class with no training rows. As log-odds, it is a probability of 0."""


class Baseline(mbench.Classifier):
    """Subclasses fit labels 0, 1, ... of two or more classes, each with a training row."""

    def _fit(self, matrix: Matrix, labels: Ints) -> None:
        raise NotImplementedError

    def _compute_scores(self, matrix: Matrix) -> Floats:
        """Return scores of shape (rows, classes observed in training)."""
        raise NotImplementedError

    def _get_coefficients(self) -> Floats | None:
        """Return observed classes x genes weights, if any. One row suffices for two classes."""
        return None

    def fit(self, X: Any, y: Any) -> Self:
        matrix, codes = self.read_training(X, y)
        self.observed_ = np.bincount(codes).nonzero()[0]
        if len(self.observed_) > 1:
            self._fit(matrix, self.observed_.searchsorted(codes))
        return self

    def class_scores(self, matrix: Matrix) -> Floats:
        if len(self.observed_) == len(self.classes_) > 1:
            return self._compute_scores(matrix)
        scores = np.full((len(matrix.rows), len(self.classes_)), ABSENT_SCORE)
        scores[:, self.observed_] = (
            self._compute_scores(matrix) if len(self.observed_) > 1 else -ABSENT_SCORE
        )
        return scores

    def get_gene_weights(self) -> Floats | None:
        weights = np.zeros((self.n_features_in_, len(self.classes_)))
        if len(self.observed_) > 1:
            if (coefficients := self._get_coefficients()) is None:
                return None
            if len(coefficients) == 1:
                coefficients = np.vstack([-coefficients, coefficients])
            weights[:, self.observed_] = coefficients.T
        return weights[:, 1:] if len(self.classes_) == 2 else weights


class MarginBaseline(Baseline):
    """A classifier whose scores are decision values."""

    def decision_function(self, X: Any) -> Floats:
        """Return the score of each class, or of the second of two classes."""
        scores = self.class_scores(self.read_input(X))
        return scores[:, 1] if scores.shape[1] == 2 else scores


class SparseMixin(Baseline):
    """For a classifier that selects genes by setting the weights of the others to 0."""

    def get_support(self) -> mbench.Bools:
        """Return a mask of the columns with a non-zero weight."""
        weights = self._get_coefficients() if len(self.observed_) > 1 else None
        return np.zeros(self.n_features_in_, bool) if weights is None else weights.any(axis=0)


class LogOddsBaseline(Baseline):
    """A classifier with posterior probabilities, scored by one-vs-rest log-odds.

    With thousands of genes, probabilities round to 0 or 1, which creates false ties in the AUC.
    """

    def _compute_log_joint(self, matrix: Matrix) -> Floats:
        """Return log prior + log likelihood of shape (rows, classes), up to a per-row constant."""
        raise NotImplementedError

    def _compute_scores(self, matrix: Matrix) -> Floats:
        joint = self._compute_log_joint(matrix)
        if joint.shape[1] == 2:
            return joint - joint[:, ::-1]
        # Use prefix and suffix sums: subtraction from the total would lose precision.
        prefix, suffix = np.full((2, *joint.shape), -np.inf)
        prefix[:, 1:] = np.logaddexp.accumulate(joint[:, :-1], axis=1)
        suffix[:, -2::-1] = np.logaddexp.accumulate(joint[:, :0:-1], axis=1)
        log_odds: Floats = joint - np.logaddexp(prefix, suffix)
        # Tied classes must stay tied, regardless of summation order.
        is_best = joint == joint.max(axis=1, keepdims=True)
        return np.where(is_best, log_odds.max(axis=1, keepdims=True), log_odds)

    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(expit(self.class_scores(self.read_input(X))))


def encode_one_hot(labels: Ints) -> Floats:
    """Return the class indicator matrix, of shape (classes, rows)."""
    return np.equal.outer(np.arange(labels.max() + 1), labels).astype(float)


def compute_median(values: Floats) -> float:
    """Return the median, or 0 if `values` is empty. `np.median` is several times slower."""
    if not values.size:
        return 0.0
    middle = len(values) // 2
    values = np.partition(values, middle)
    return float(
        values[middle] if len(values) % 2 else (values[:middle].max() + values[middle]) / 2
    )
