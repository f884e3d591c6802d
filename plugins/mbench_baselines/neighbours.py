"""The method `knn`."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import mbench
from mbench import Floats, Ints, Matrix
from mbench_baselines.base import Baseline, encode_one_hot

BLOCK_SIZE = 256  # Test rows per distance matrix, to bound memory.
TIE_TOLERANCE = 1e-10  # Per gene, on squared distances.


@mbench.trusted
@dataclass(repr=False, eq=False)
class Knn(Baseline):
    """The vote of the nearest training samples, by Euclidean distance on standardised genes.

    Samples tied with the last neighbour also vote, so the result is independent of row order.

    Parameters
    ----------
    n_neighbors : int
        The number of voting samples, capped at the number of training rows.
    """

    citation: ClassVar[str] = (
        "Cover TM, Hart PE (1967). Nearest neighbor pattern classification. "
        "IEEE Transactions on Information Theory 13(1):21-27."
    )
    n_neighbors: int = 5

    @property
    def holds_training_samples(self) -> bool:
        return True

    def check_parameters(self) -> None:
        mbench.check_number("n_neighbors", self.n_neighbors, whole=True, at_least=1)

    def _fit(self, matrix: Matrix, labels: Ints) -> None:
        self.scaling_ = mbench.Scaling.from_matrix(matrix)
        self.rows_ = self.scaling_.scale_rows(matrix)
        self.squared_norms_: Floats = np.vecdot(self.rows_, self.rows_)
        self.indicators_ = encode_one_hot(labels)

    def _compute_scores(self, matrix: Matrix) -> Floats:
        kth = min(self.n_neighbors, len(self.rows_)) - 1
        votes = np.empty((len(matrix.rows), len(self.indicators_)))
        for start in range(0, len(votes), BLOCK_SIZE):
            block = np.arange(start, min(start + BLOCK_SIZE, len(votes)))
            rows = self.scaling_.scale_rows(matrix.take_rows(block))
            # The test row's squared norm is constant across its distances, so it is omitted.
            distances = self.squared_norms_ - 2 * (self.rows_ @ rows.T).T
            radius = (
                np.partition(distances, kth, axis=1)[:, kth, None] + TIE_TOLERANCE * rows.shape[1]
            )
            votes[block] = (distances <= radius) @ self.indicators_.T
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def predict_proba(self, X: Any) -> Floats:
        return self.class_scores(self.read_input(X)).clip(0, 1)
