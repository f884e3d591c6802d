"""The method `majority`."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

import mbench
from mbench import Floats, Matrix


@mbench.trusted
@dataclass(repr=False, eq=False)
class Majority(mbench.ProbabilisticClassifier):
    """Always the most frequent training class, with the class frequencies as scores.

    Parameters
    ----------
    per_level : bool
        Take the majority within each level of the first column, such as a batch. A missing or
        unseen level gets the overall majority.

    Examples
    --------
    >>> Majority().fit([[0], [0], [1]], list("aab")).predict([[1]])
    array(['a'], dtype='<U1')
    >>> Majority(per_level=True).fit([[0], [0], [1]], list("aab")).predict([[1], [2]])
    array(['b', 'a'], dtype='<U1')
    """

    takes_missing: ClassVar[bool] = True
    takes_nominal: ClassVar[bool] = True
    input_copies = 0
    per_level: bool = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags

    def check_parameters(self) -> None:
        mbench.check_choice("per_level", self.per_level, True, False)

    def fit(self, X: Any, y: Any) -> Self:
        matrix, codes = self.read_training(X, y)
        column = self._get_level_column(matrix)
        is_known = ~np.isnan(column)
        self.levels_, level = np.unique(column[is_known], return_inverse=True)
        # One row per level, and a last row for all training rows.
        counts = np.zeros((len(self.levels_) + 1, len(self.classes_)))
        np.add.at(counts, (level, codes[is_known]), 1)
        counts[-1] = np.bincount(codes, minlength=len(self.classes_))
        self.priors_: Floats = counts / counts.sum(axis=1, keepdims=True)
        return self

    def class_scores(self, matrix: Matrix) -> Floats:
        column = self._get_level_column(matrix)
        is_known = np.isin(column, self.levels_)
        return self.priors_[np.where(is_known, np.searchsorted(self.levels_, column), -1)]

    def _get_level_column(self, matrix: Matrix) -> Floats:
        if self.per_level and matrix.shape[1]:
            return np.asarray(matrix.values[matrix.rows, 0])
        return np.full(len(matrix.rows), np.nan)
