"""Standardisation of genes, and products with the standardised rows that need no copy of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mbench.core.arrays import Floats
from mbench.core.matrix import Matrix
from mbench.estimators import row_kernels
from mbench.estimators.moments import ClassMoments

BLOCK_SIZE = 1 << 16  # Values per block of a Gram matrix's input; it fits in the CPU cache.


@dataclass(frozen=True, eq=False)
class Scaling:
    """A fitted standardisation.

    Attributes
    ----------
    mean, factor : ndarray of shape (genes,)
        The training mean, and the reciprocal standard deviation (0 for a constant gene).
    """

    mean: Floats
    factor: Floats

    @classmethod
    def from_matrix(cls, matrix: Matrix) -> Self:
        """Fit to the NaN-free rows in view. Fits on the same rows share the result."""
        return matrix.cached(cls._fit)

    @classmethod
    def _fit(cls, matrix: Matrix) -> Self:
        moments = ClassMoments.compute(matrix, np.zeros(len(matrix.rows), np.intp))
        return cls(moments.mean.copy(), moments.factor.copy())  # Copies release the other arrays.

    @classmethod
    def standardize(cls, values: Floats) -> Self:
        """Scale NaN-free columns in place to mean 0 and variance 1, and return the scaling."""
        scaling = cls._fit(Matrix.from_array(values))
        scaling.apply(values)
        return scaling

    @classmethod
    def get_gram(cls, matrix: Matrix) -> Floats:
        """Return the Gram matrix of the standardised rows. Fits on the same rows share it."""
        return matrix.cached(cls._compute_standardized_gram)

    @classmethod
    def _compute_standardized_gram(cls, matrix: Matrix) -> Floats:
        return cls.from_matrix(matrix).compute_gram(matrix)

    def apply(self, values: Floats) -> Floats:
        """Scale `values` in place with the training statistics, and return them."""
        values -= self.mean
        values *= self.factor
        return values

    def scale_rows(self, matrix: Matrix) -> Floats:
        """Return a scaled copy of the rows in view."""
        return self._scale_block(matrix, 0, np.empty(matrix.shape))

    def compute_gram(self, matrix: Matrix) -> Floats:
        """Return `scaled rows @ scaled rows.T`."""
        row_count, gene_count = matrix.shape
        width = max(BLOCK_SIZE // row_count, 2 * row_count)
        block = self._scale_block(matrix, 0, np.empty((row_count, min(width, gene_count))))
        gram = block @ block.T
        for start in range(width, gene_count, width):
            if gene_count - start < width:
                block = block.ravel()[: row_count * (gene_count - start)].reshape(row_count, -1)
            gram += self._scale_block(matrix, start, block) @ block.T
        return gram

    def combine_rows(self, matrix: Matrix, weights: Floats) -> Floats:
        """Return `weights @ scaled rows`, for `weights` of shape (outputs, rows)."""
        self._check_shapes(matrix, weights, axis=0)
        weights, out = np.ascontiguousarray(weights), np.zeros((len(weights), len(self.mean)))
        row_kernels.combine_rows(matrix.values, matrix.rows, self.mean, self.factor, weights, out)
        return out

    def project_rows(self, matrix: Matrix, weights: Floats) -> Floats:
        """Return `scaled rows @ weights.T`, for `weights` of shape (outputs, genes)."""
        self._check_shapes(matrix, weights, axis=1)
        weights, out = np.ascontiguousarray(weights), np.empty((len(matrix.rows), len(weights)))
        row_kernels.project_rows(matrix.values, matrix.rows, self.mean, self.factor, weights, out)
        return out

    def _scale_block(self, matrix: Matrix, start: int, out: Floats) -> Floats:
        self._check_shapes(matrix)
        row_kernels.scale_rows(matrix.values, matrix.rows, start, self.mean, self.factor, out)
        return out

    def _check_shapes(self, matrix: Matrix, weights: Floats | None = None, axis: int = 0) -> None:
        """Kernels check no bounds, and the arrays may come from a file."""
        shape = matrix.shape
        if not self.mean.shape == self.factor.shape == shape[1:]:
            raise ValueError(f"matrix has {shape[1]} columns; the scaling has {len(self.mean)}.")
        if weights is not None and weights.shape[1:] != (shape[axis],):
            raise ValueError(f"weights has shape {weights.shape}; expected {shape[axis]} columns.")
