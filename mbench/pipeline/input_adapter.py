"""Imputation and one-hot encoding, for estimators that take no missing values or categories."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.core.matrix import Matrix
from mbench.pipeline.candidates import Candidate

IMPUTED_NOTE = "Missing values were filled with the training rows' mean or mode."


@dataclass(eq=False)
class InputAdapter:
    """Prepares the input of one estimator.

    Attributes
    ----------
    fill : Matrix, ndarray or None
        The fill value of each column; None if the estimator takes missing values. Most fits never
        need them, so this holds the training rows until the first use.
    source : ndarray or None
        The input column of each one-hot encoded column; None if nothing is encoded.
    """

    fill: Matrix | Floats | None = None
    source: Ints | None = None

    @classmethod
    def from_training(cls, train: Matrix, candidate: Candidate) -> Self:
        source = None
        needs_encoding = not candidate.takes_nominal and np.count_nonzero(train.levels)
        if needs_encoding and (widths := train.levels * ~train.ordered).any():
            source = np.repeat(np.arange(len(widths)), np.maximum(widths, 1))
        return cls(None if candidate.takes_missing else train, source)

    def compute_fill_values(self) -> Floats | None:
        """Return the fill values, and release the training rows."""
        if isinstance(self.fill, Matrix):
            self.fill = self.fill.compute_fill_values()
        return self.fill

    def trace_columns(self, origin: Ints | None) -> Ints | None:
        return origin if origin is None or self.source is None else origin[self.source]

    def list_notes(self, matrix: Matrix) -> tuple[str, ...]:
        return (IMPUTED_NOTE,) if self.fill is not None and matrix.has_missing() else ()

    def transform(self, matrix: Matrix) -> Matrix:
        if self.list_notes(matrix) and (fill := self.compute_fill_values()) is not None:
            matrix = matrix.fill_missing(fill)
        return matrix if self.source is None else _encode_one_hot(matrix, self.source)


def _encode_one_hot(matrix: Matrix, source: Ints) -> Matrix:
    values = matrix.values[np.ix_(matrix.rows, source)]
    is_encoded = ((matrix.levels > 0) & ~matrix.ordered)[source]
    code = np.arange(len(source)) - np.searchsorted(source, source)
    np.copyto(values, values == code, where=is_encoded & ~np.isnan(values))
    levels = np.where(is_encoded, 0, matrix.levels[source])
    return matrix.with_values(values, levels, matrix.ordered[source])
