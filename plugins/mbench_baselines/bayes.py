"""The method `naive-bayes`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import mbench
from mbench import Floats, Ints, Matrix
from mbench_baselines.base import LogOddsBaseline, encode_one_hot


@mbench.trusted
@dataclass(repr=False, eq=False)
class NaiveBayes(LogOddsBaseline):
    """Naive Bayes: a normal distribution for each gene and class, or counts for bins.

    It equals scikit-learn's `GaussianNB` on non-constant genes, and `CategoricalNB` on codes.

    Parameters
    ----------
    var_smoothing : float
        The fraction of the largest gene variance that is added to every variance.
    alpha : float
        The pseudocount of each bin or category. 1 is Laplace smoothing.
    """

    takes_nominal: ClassVar[bool] = True
    input_copies: ClassVar[int] = 2
    citation: ClassVar[str] = (
        "John GH, Langley P (1995). Estimating continuous distributions in Bayesian classifiers. "
        "Proceedings of the Eleventh Conference on Uncertainty in Artificial Intelligence, 338-345."
    )
    var_smoothing: float = 1e-9
    alpha: float = 1.0

    def check_parameters(self) -> None:
        mbench.check_number("var_smoothing", self.var_smoothing, above=0)
        mbench.check_number("alpha", self.alpha, above=0)

    def _fit(self, matrix: Matrix, labels: Ints) -> None:
        moments = mbench.ClassMoments.from_matrix(matrix, labels)
        counts, total = moments.counts[:, None], moments.within + moments.between
        self.log_priors_: Floats = np.log(moments.counts / len(labels))
        self.numeric_ = ((matrix.levels == 0) & (total > 0)).nonzero()[0]
        self.means_ = _take_columns(moments.means, self.numeric_)
        self.variances_ = _take_columns(moments.squares, self.numeric_) / counts
        self.variances_ += (
            self.var_smoothing * _take_columns(total, self.numeric_).max(initial=0) / len(labels)
        )
        # One classes x columns table per code. CategoricalNB's column loop takes seconds.
        self.nominal_ = (matrix.levels > 1).nonzero()[0]
        self.log_probs_: list[Floats] = []
        if not self.nominal_.size:
            return
        codes, levels = matrix.take_columns(self.nominal_).values, matrix.levels[self.nominal_]
        indicators = encode_one_hot(labels)
        self.log_probs_ = [
            np.log((indicators @ (codes == code) + self.alpha) / (counts + self.alpha * levels))
            for code in range(levels.max(initial=0))
        ]

    def _compute_log_joint(self, matrix: Matrix) -> Floats:
        is_numeric = len(self.numeric_) == matrix.shape[1]
        numeric = matrix if is_numeric else matrix.take_columns(self.numeric_)
        shape = (len(self.log_priors_), numeric.shape[1])
        if not self.means_.shape == self.variances_.shape == shape:
            raise ValueError(f"means_ and variances_ must have the shape {shape}.")
        joint = np.empty((len(matrix.rows), shape[0]))
        _compute_distances(numeric.values, numeric.rows, self.means_, 1 / self.variances_, joint)
        joint = self.log_priors_ - (joint + np.log(self.variances_).sum(axis=1)) / 2
        if self.log_probs_:
            codes = matrix.take_columns(self.nominal_).values
            for code, log_probs in enumerate(self.log_probs_):
                joint += np.vecdot((codes == code)[:, None], log_probs)
        return np.asarray(joint)


@mbench.kernel(allocates=False, fastmath={"reassoc"})
def _compute_distances(
    values: Floats, rows: Ints, means: Floats, precisions: Floats, out: Floats
) -> None:
    """Fill `out` with each row's squared, weighted distance to each class."""
    for index in range(len(rows)):
        for label in range(len(means)):
            row, total = values[rows[index]], 0.0
            for j in range(len(row)):
                deviation = row[j] - means[label, j]
                total += deviation * deviation * precisions[label, j]
            out[index, label] = total


def _take_columns(rows: Floats, columns: Ints) -> Floats:
    return rows if len(columns) == rows.shape[-1] else rows.take(columns, axis=-1)
