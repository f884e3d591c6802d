"""The method `logistic`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import mbench
from mbench import Floats, Ints, Matrix
from mbench_baselines.base import LogOddsBaseline, encode_one_hot
from mbench_baselines.components import compute_components
from mbench_baselines.logistic_solver import select_penalty, solve_coefficients

PENALTIES = np.logspace(1.5, -3, 10)
"""Candidate values of `alpha`, in units of the number of non-constant genes."""


@mbench.trusted
@dataclass(repr=False, eq=False)
class Logistic(LogOddsBaseline):
    """L2-penalised logistic regression on standardised genes; multinomial above two classes.

    Parameters
    ----------
    alpha : float, optional
        The penalty, as in scikit-learn's `LogisticRegression` (1 / C). By default, it minimises
        the approximate leave-one-out log loss on the training rows.
    priors : {"empirical", "equal"}
        `equal` gives each class the same total weight.

    Attributes
    ----------
    alpha_ : float
        The penalty of the fitted model.

    Examples
    --------
    >>> Logistic().fit([[1], [2], [3], [6], [7], [8]], list("aaabbb")).predict([[5]])
    array(['b'], dtype='<U1')
    """

    citation: ClassVar[str] = (
        "le Cessie S, van Houwelingen JC (1992). Ridge estimators in logistic regression. "
        "Applied Statistics 41(1):191-201."
    )
    alpha: float | None = None
    priors: str = "empirical"

    def check_parameters(self) -> None:
        if self.alpha is not None:
            mbench.check_number("alpha", self.alpha, above=0)
        mbench.check_choice("priors", self.priors, "equal", "empirical")

    def _fit(self, matrix: Matrix, labels: Ints) -> None:
        targets, counts, ones = encode_one_hot(labels), np.bincount(labels), np.ones(len(labels))
        self.scaling_ = mbench.Scaling.from_matrix(matrix)
        weights = (counts.mean() / counts)[labels] if self.priors == "equal" else ones
        if len(targets) == 2:
            targets = targets[1:]
        # An L2 penalty is invariant to rotation, so the principal components give the same model.
        components = matrix.cached(compute_components)
        norms, vectors = np.sqrt(components.eigenvalues), components.vectors
        features = np.column_stack([ones, vectors * norms])
        penalties = PENALTIES * max(int(np.count_nonzero(self.scaling_.factor)), 1)
        self.alpha_ = self.alpha or select_penalty(features, targets, weights, penalties)
        solution = solve_coefficients(features, targets, weights, self.alpha_)
        self.intercept_, rotated = solution[:, 0].copy(), solution[:, 1:]
        self.coef_ = self.scaling_.combine_rows(matrix, (rotated / norms) @ vectors.T)

    def _compute_log_joint(self, matrix: Matrix) -> Floats:
        logits = self.scaling_.project_rows(matrix, self.coef_) + self.intercept_
        return np.hstack([np.zeros_like(logits), logits]) if len(self.coef_) == 1 else logits

    def _get_coefficients(self) -> Floats:
        return self.coef_
