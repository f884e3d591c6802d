"""Each gene's mean and spread, by class and overall."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.core.matrix import Matrix
from mbench.estimators.row_kernels import accumulate_moments


@dataclass(frozen=True, eq=False)
class ClassMoments:
    """Statistics of the rows in view, from one pass without a copy. Do not modify the arrays.

    Attributes
    ----------
    counts : ndarray of shape (classes,)
        The number of rows of each class.
    means, squares : ndarray of shape (classes, genes)
        Each class's mean, and its sum of squared deviations from that mean.
    mean, factor : ndarray of shape (genes,)
        The overall mean, and the reciprocal standard deviation (0 for a constant gene).
    within, between : ndarray of shape (genes,)
        The within-class and the between-class sum of squares.
    """

    counts: Ints
    means: Floats
    squares: Floats
    mean: Floats
    factor: Floats
    within: Floats
    between: Floats

    @classmethod
    def from_matrix(cls, matrix: Matrix, labels: Ints) -> Self:
        """Compute them for NaN-free rows with class codes `labels`, or reuse a recent result."""
        return matrix.cached(cls.compute, np.asarray(labels, np.intp))

    @classmethod
    def compute(cls, matrix: Matrix, labels: Ints) -> Self:
        """Compute them without the cache."""
        row_count, gene_count = matrix.shape
        if not 0 < len(labels) == row_count:
            raise ValueError(f"labels has length {len(labels)}; matrix has {row_count} rows.")
        counts = np.bincount(labels)
        by_class, pooled = np.zeros((3, len(counts), gene_count)), np.zeros((4, gene_count))
        accumulate_moments(matrix.values, matrix.rows, labels, counts, by_class, pooled)
        return cls(counts, by_class[0], by_class[1], pooled[0], pooled[1], pooled[2], pooled[3])
