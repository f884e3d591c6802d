"""One-vs-one SVMs: with any kernel, solved by libsvm, or linear, as weights."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn import config_context

from mbench import Floats, Ints, Matrix, Scaling
from mbench_svm.interior_point import solve_primal
from mbench_svm.smo import solve_pairs

MAX_ROWS_PER_GENE = 8  # Above this, libsvm's own kernel is as fast as a precomputed one.
MAX_KERNEL_ROWS = 4000  # 128 MB. A larger kernel is precomputed only if the data is as large.
MAX_SMO_ROWS = 1000  # Up to this, a linear SVM uses a Gram matrix however few the genes.
SMO_STEPS, SMO_STEPS_PER_SQUARED_GENE = 10_000, 4
"""SMO stops after about the time that the interior-point solver needs, which then takes over."""
# SVC would draw an unused seed from the global generator, and a new generator per fit is slow.
_RANDOM_STATE = np.random.RandomState(0)


@dataclass(frozen=True, eq=False)
class Kernel:
    """A kernel against fixed `points`: RBF, or linear if `gamma` is None.

    An inner product depends on its two rows only, so folds of a wide matrix share one Gram matrix.
    """

    points: Matrix
    gamma: float | None

    def __call__(self, others: Matrix) -> Floats:
        kernel = self._compute_products(others)
        if self.gamma is None:
            return kernel
        kernel *= -2
        kernel += self.points.shared(_compute_squared_norms)[self.points.rows]
        kernel += others.shared(_compute_squared_norms)[others.rows, None]
        if others is self.points:
            np.fill_diagonal(kernel, 0)
        np.maximum(kernel, 0, out=kernel)
        kernel *= -self.gamma
        return np.exp(kernel, out=kernel)

    def _compute_products(self, others: Matrix) -> Floats:
        points = self.points
        is_wide_view = len(points.rows) < len(points.values) <= points.shape[1]
        if is_wide_view and others.values is points.values:
            return np.asarray(points.shared(_compute_gram)[np.ix_(others.rows, points.rows)])
        rows = _get_rows(points)
        return (rows if others is points else _get_rows(others)) @ rows.T


def _has_small_kernel(row_count: int, gene_count: int) -> bool:
    return row_count <= max(gene_count, min(MAX_ROWS_PER_GENE * gene_count, MAX_KERNEL_ROWS))


def _get_rows(matrix: Matrix) -> Floats:
    has_all_rows = np.array_equal(matrix.rows, np.arange(len(matrix.values)))
    return matrix.values if has_all_rows else matrix.dense()


def _compute_gram(values: Floats) -> Floats:
    return values @ values.T


def _compute_squared_norms(values: Floats) -> Floats:
    return np.asarray(np.vecdot(values, values))


@dataclass(frozen=True, eq=False)
class OneVsOneSvm:
    """An SVM for each pair of the classes 0, 1, ..., each of which has a training row.

    `support[offsets[c] : offsets[c + 1]]` indexes the support vectors of class `c`. `dual` and
    `intercepts` have libsvm's layout, and are positive for the earlier class of a pair.
    """

    kernel: Kernel
    support: Ints
    offsets: Ints
    dual: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, points: Matrix, labels: Ints, C: float, gamma: float | None) -> Self:
        from sklearn.svm import SVC  # Slow to import, and the default `svm` does without.

        kernel = Kernel(points, gamma)
        if _has_small_kernel(*points.shape):
            solver, data = SVC(C=C, kernel="precomputed"), kernel(points)
        elif gamma is None:
            solver, data = SVC(C=C, kernel="linear"), _get_rows(points)
        else:
            solver, data = SVC(C=C, kernel="rbf", gamma=gamma), _get_rows(points)
        solver.random_state = _RANDOM_STATE
        with config_context(assume_finite=True, skip_parameter_validation=True):
            solver.fit(data, labels)
        # scikit-learn negates libsvm's coefficients for two classes.
        sign = -1 if len(solver.classes_) == 2 else 1
        offsets = np.concatenate([[0], np.cumsum(solver.n_support_)])
        dual, intercepts = sign * solver.dual_coef_, sign * solver.intercept_
        return cls(kernel, solver.support_, offsets, dual, intercepts)

    def compute_margins(self, points: Matrix) -> Floats:
        """Return rows x pairs margins, positive for the earlier class."""
        return self._sum_pairs(self.kernel(points)[:, self.support]) + self.intercepts

    def compact(self) -> Self | LinearOneVsOneSvm:
        """Return the same model as weights if it is linear, or else with only its support rows."""
        vectors = self.kernel.points.take_rows(self.support).dense()
        if self.kernel.gamma is None:
            weights = np.ascontiguousarray(self._sum_pairs(vectors.T).T)
            return LinearOneVsOneSvm(len(self.offsets) - 1, weights, self.intercepts)
        kernel = Kernel(Matrix.from_array(vectors), self.kernel.gamma)
        return replace(self, kernel=kernel, support=np.arange(len(vectors)))

    def _sum_pairs(self, kernel: Floats) -> Floats:
        """Weight a rows x support vectors array by the dual coefficients, as rows x pairs."""
        class_count = len(self.offsets) - 1
        partial_sums = np.empty((len(kernel), class_count, class_count - 1))
        for label in range(class_count):
            group = slice(self.offsets[label], self.offsets[label + 1])
            partial_sums[:, label] = kernel[:, group] @ self.dual[:, group].T
        first, second = list_pairs(class_count)
        return np.asarray(partial_sums[:, first, second - 1] + partial_sums[:, second, first])


@dataclass(frozen=True, eq=False)
class LinearOneVsOneSvm:
    """A linear `OneVsOneSvm` as a row of weights for each pair. It holds no training row."""

    class_count: int
    weights: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, matrix: Matrix, labels: Ints, class_count: int, C: float) -> Self:
        """Fit to the standardised rows of `matrix`."""
        scaling, (n, gene_count) = Scaling.from_matrix(matrix), matrix.shape
        first, second = list_pairs(class_count)
        if n <= MAX_SMO_ROWS or _has_small_kernel(n, gene_count):
            max_steps = SMO_STEPS + SMO_STEPS_PER_SQUARED_GENE * gene_count**2
            dual, intercepts = solve_pairs(
                Scaling.get_gram(matrix), labels, class_count, C, max_steps
            )
            weights = scaling.combine_rows(matrix, dual)
        else:
            weights, intercepts = np.empty((len(first), gene_count)), np.full(len(first), np.nan)
        for pair, intercept in enumerate(intercepts.tolist()):
            if math.isnan(intercept):
                signs = (labels == first[pair]) * 1.0 - (labels == second[pair])
                rows = scaling.scale_rows(matrix.take_rows(signs.nonzero()[0]))
                solution = solve_primal(rows, signs[signs != 0], C)
                weights[pair], intercepts[pair] = solution[:-1], solution[-1]
        return cls(class_count, weights, intercepts)

    def compact(self) -> Self:
        return self

    def compute_class_weights(self) -> Floats:
        """Return genes x classes weights: the mean over each class's pairs."""
        first, second = list_pairs(self.class_count)
        identity = np.eye(self.class_count)
        return self.weights.T @ (identity[first] - identity[second]) / (self.class_count - 1)


@functools.cache
def list_pairs(class_count: int) -> tuple[Ints, ...]:
    """Return the earlier and the later class of each pair."""
    return np.triu_indices(class_count, 1)
