"""The methods `ridge` and `elastic-net`: penalised least squares on each class's indicator."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn import config_context

import mbench
from mbench import Floats, Ints, Matrix
from mbench_baselines.base import MarginBaseline, SparseMixin, encode_one_hot
from mbench_baselines.components import Components, compute_components

ALPHAS = np.logspace(-3, 2, 11)
"""Candidate ridge penalties, in units of the data's mean squared singular value."""
MAX_ADDED_GENES = 100
"""The maximum number of genes added to the elastic net's working set per iteration."""
# The cyclic solver is deterministic, but would draw a seed from the global generator.
_RANDOM_STATE = np.random.RandomState(0)


class _LeastSquares(MarginBaseline):
    """Regression of +1/-1 class indicators on standardised genes."""

    def _solve_coefficients(self, matrix: Matrix, targets: Floats) -> Floats:
        """Return targets x genes coefficients for the standardised rows and centred `targets`."""
        raise NotImplementedError

    def _fit(self, matrix: Matrix, labels: Ints) -> None:
        targets = 2 * encode_one_hot(labels) - 1
        self.scaling_ = mbench.Scaling.from_matrix(matrix)
        if len(targets) == 2:
            targets = targets[1:]
        self.intercept_: Floats = targets.sum(axis=1) / len(labels)
        if self.scaling_.factor.any():
            self.coef_ = self._solve_coefficients(matrix, targets - self.intercept_[:, None])
        else:
            self.coef_ = np.zeros((len(targets), matrix.shape[1]))

    def _compute_scores(self, matrix: Matrix) -> Floats:
        fitted = self.scaling_.project_rows(matrix, self.coef_) + self.intercept_
        return np.hstack([-fitted, fitted]) if len(self.coef_) == 1 else fitted

    def _get_coefficients(self) -> Floats:
        return self.coef_


@mbench.trusted
@dataclass(repr=False, eq=False)
class Ridge(_LeastSquares):
    """Ridge regression on standardised genes, with its penalty chosen on the training rows.

    Parameters
    ----------
    alpha : float, optional
        The penalty, as in `RidgeClassifier`. By default, it minimises the leave-one-out error.
    """

    citation: ClassVar[str] = (
        "Hoerl AE, Kennard RW (1970). Ridge regression: biased estimation for nonorthogonal "
        "problems. Technometrics 12(1):55-67."
    )
    input_copies: ClassVar[int] = 2
    alpha: float | None = None

    def check_parameters(self) -> None:
        if self.alpha is not None:
            mbench.check_number("alpha", self.alpha, above=0)

    def _solve_coefficients(self, matrix: Matrix, targets: Floats) -> Floats:
        components = matrix.cached(compute_components)
        alphas = ALPHAS * max(len(matrix.rows), int(np.count_nonzero(self.scaling_.factor)))
        self.alpha_ = self.alpha or _select_alpha(components, targets, alphas)
        rotated = targets @ components.vectors / (components.eigenvalues + self.alpha_)
        return self.scaling_.combine_rows(matrix, rotated @ components.vectors.T)


def _select_alpha(components: Components, targets: Floats, alphas: Floats) -> float:
    """Return the penalty with the lowest leave-one-out squared error, as `RidgeCV` does."""
    eigenvalues, vectors = components.eigenvalues, components.vectors
    shrinkage = eigenvalues / (eigenvalues + alphas[:, None])
    leverages = shrinkage @ (vectors * vectors).T + 1 / len(vectors)
    residuals = targets[:, None] - (shrinkage * (targets @ vectors)[:, None]) @ vectors.T
    return float(alphas[((residuals / (1 - leverages)) ** 2).sum(axis=(0, 2)).argmin()])


@mbench.trusted
@dataclass(repr=False, eq=False)
class ElasticNet(SparseMixin, _LeastSquares):
    """Elastic net on standardised genes: a sparse linear model that keeps correlated genes.

    Parameters
    ----------
    penalty : float
        A fraction of the smallest penalty that drops every gene. The default is the geometric
        midpoint of glmnet's path for wide data, from 1 to 0.01.
    l1_ratio : float
        The L1 fraction of the penalty; the remainder is L2.
    """

    citation: ClassVar[str] = (
        "Zou H, Hastie T (2005). Regularization and variable selection via the elastic net. "
        "Journal of the Royal Statistical Society B 67(2):301-320."
    )
    penalty: float = 0.1
    l1_ratio: float = 0.5

    def check_parameters(self) -> None:
        mbench.check_number("penalty", self.penalty, above=0, at_most=1)
        mbench.check_number("l1_ratio", self.l1_ratio, above=0, at_most=1)

    def _solve_coefficients(self, matrix: Matrix, targets: Floats) -> Floats:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return np.array([self._solve_target(matrix, target) for target in targets])

    def _compute_gradient(self, matrix: Matrix, residuals: Floats) -> Floats:
        return np.abs(self.scaling_.combine_rows(matrix, residuals[None])).ravel() / len(residuals)

    def _solve_target(self, matrix: Matrix, target: Floats) -> Floats:
        """Solve on a working set of genes, and extend it until the KKT conditions hold.

        A coefficient stays 0 unless its absolute gradient exceeds the L1 penalty.
        """
        from sklearn.linear_model import enet_path  # Slow to import, and `ridge` does without.

        mean, factor = self.scaling_.mean, self.scaling_.factor
        coefficients, working = np.zeros(matrix.shape[1]), np.empty(0, np.intp)
        gradient = self._compute_gradient(matrix, target)
        l1_penalty = self.penalty * gradient.max()
        if l1_penalty < np.finfo(float).eps:
            return coefficients
        while (entering := np.flatnonzero(gradient > l1_penalty)).size:
            largest = np.argsort(-gradient[entering], kind="stable")[:MAX_ADDED_GENES]
            working = np.union1d(working, entering[largest])
            subset = (matrix.take_columns(working).values - mean[working]) * factor[working]
            _, path, _ = enet_path(
                np.asfortranarray(subset),
                target,
                l1_ratio=self.l1_ratio,
                alphas=[l1_penalty / self.l1_ratio],
                precompute=False,
                coef_init=coefficients[working],
                check_input=False,
                tol=1e-4,
                max_iter=1_000_000,
                random_state=_RANDOM_STATE,
            )
            coefficients[working] = path[:, 0]
            gradient = self._compute_gradient(matrix, target - subset @ path[:, 0])
            gradient[working] = 0
        return coefficients
