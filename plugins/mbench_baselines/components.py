"""The principal components of the standardised training rows, for `ridge` and `logistic`."""

from dataclasses import dataclass

import numpy as np

import mbench
from mbench import Floats, Matrix

RANK_TOLERANCE = 1e-12
"""The fraction of the largest eigenvalue below which a principal component is rounding error."""


@dataclass(frozen=True, eq=False)
class Components:
    """The non-zero `eigenvalues` of the Gram matrix, and its rows x components unit `vectors`."""

    eigenvalues: Floats
    vectors: Floats


def compute_components(matrix: Matrix) -> Components:
    """Decompose the smaller Gram matrix. Call it as `matrix.cached(compute_components)`."""
    is_wide = matrix.shape[1] > matrix.shape[0]
    rows = None if is_wide else mbench.Scaling.from_matrix(matrix).scale_rows(matrix)
    gram = mbench.Scaling.get_gram(matrix) if rows is None else rows.T @ rows
    eigenvalues, vectors = np.linalg.eigh(gram)
    first = eigenvalues.searchsorted(RANK_TOLERANCE * eigenvalues.max(initial=0), "right")
    eigenvalues, vectors = eigenvalues[first:], vectors[:, first:]
    if rows is not None:
        vectors = rows @ (vectors / np.sqrt(eigenvalues))
    return Components(eigenvalues, vectors)
