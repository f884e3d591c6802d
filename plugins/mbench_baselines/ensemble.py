"""The method `ensemble`."""

import copy
import functools
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

import mbench
from mbench import Floats, Ints, Matrix
from mbench_baselines.base import MarginBaseline
from mbench_baselines.sample_normalization import is_linear_scale, normalize_samples
from mbench_baselines.weighted_ridge import fit_weighted_ridges

MAX_PANEL_GENES = 100
"""Up to this many numeric columns, samples are not normalised: their mean may be the signal."""
FOREST = "random-forest:n_estimators=100"
FOREST_WEIGHT = 2.0


@mbench.trusted
@dataclass(repr=False, eq=False)
class Ensemble(MarginBaseline):
    """Four ridge regressions, from dense to sparse, plus a random forest on narrow data.

    It takes intensities, counts, logs or log ratios, and gives the classes equal priors. With more
    than 100 numeric columns it normalises each sample, so a sample's overall scale has no effect.
    Narrower data is not normalised, so `invariance` is None.

    Parameters
    ----------
    random_state : int, optional
        The seed of the forest. A study sets it for each fold.

    Attributes
    ----------
    normalizes_samples_, takes_log_ : bool
        Whether each sample is z-scored, and whether a log-like transform precedes that.

    Examples
    --------
    >>> Ensemble().fit([[1], [2], [3], [6], [7], [8]], list("aaabbb")).predict([[7]])
    array(['b'], dtype='<U1')
    """

    takes_missing: ClassVar[bool] = True
    input_copies: ClassVar[int] = 3
    random_state: Any = None

    def check_parameters(self) -> None:
        self._create_forest().check_parameters()

    def _create_forest(self) -> Any:
        forest = copy.copy(_load_forest_prototype())
        forest.random_state = self.random_state
        return forest

    def _normalize_samples(self, matrix: Matrix) -> Matrix:
        return normalize_samples(matrix, self.takes_log_) if self.normalizes_samples_ else matrix

    def _fit(self, matrix: Matrix, labels: Ints) -> None:
        self.normalizes_samples_ = int(np.count_nonzero(matrix.levels == 0)) > MAX_PANEL_GENES
        self.takes_log_ = self.normalizes_samples_ and is_linear_scale(matrix)
        self.priors_: Floats = np.bincount(labels) / len(labels)
        matrix = replace(self._normalize_samples(matrix), n_classes=len(self.priors_))
        self.forest_ = (
            None if self.normalizes_samples_ else self._create_forest().fit(matrix, labels)
        )
        if matrix.has_missing():
            matrix = matrix.fill_missing(matrix.compute_fill_values())
        moments = mbench.ClassMoments.from_matrix(matrix, labels)
        self.scaling_ = mbench.Scaling(moments.mean, moments.factor)
        self.coef_, self.intercept_ = fit_weighted_ridges(
            matrix, labels, moments, has_common_unit=self.normalizes_samples_
        )

    def _compute_scores(self, matrix: Matrix) -> Floats:
        matrix = self._normalize_samples(matrix)
        filled = matrix.fill_missing(self.scaling_.mean) if matrix.has_missing() else matrix
        scores = self.scaling_.project_rows(filled, self.coef_) + self.intercept_
        if self.forest_ is not None:
            scores += FOREST_WEIGHT * (self.forest_.class_scores(matrix) - self.priors_)
        return scores

    def compact(self) -> None:
        if (forest := getattr(self, "forest_", None)) is not None:
            forest.compact()

    def _get_coefficients(self) -> Floats:
        return self.coef_


@functools.cache
def _load_forest_prototype() -> Any:
    return mbench.make_method(FOREST)
