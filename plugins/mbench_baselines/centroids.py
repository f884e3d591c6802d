"""The methods `dlda` and `shrunken-centroids`.

scikit-learn's `NearestCentroid` implements neither: it does not weight genes under equal priors,
omits `s0` from the distance, and warns about genes that are constant within each class.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import mbench
from mbench import Floats, Ints, Matrix
from mbench_baselines.base import LogOddsBaseline, SparseMixin, compute_median

VARIANCE_TOLERANCE = 1e-12
"""The fraction of a gene's variance below which its within-class variance counts as 0."""


@mbench.trusted
@dataclass(repr=False, eq=False)
class Dlda(LogOddsBaseline):
    """Diagonal linear discriminant analysis: genes are independent, with one variance each.

    A gene with zero within-class variance gets 1/n of its total variance, to bound its weight.

    Parameters
    ----------
    priors : {"equal", "empirical"}
        Equal class priors, as in the paper, or the training class frequencies.
    """

    citation: ClassVar[str] = (
        "Dudoit S, Fridlyand J, Speed TP (2002). Comparison of discrimination methods for the "
        "classification of tumors using gene expression data. "
        "Journal of the American Statistical Association 97(457):77-87."
    )
    input_copies: ClassVar[int] = 0
    priors: str = "equal"

    def _regularize_statistics(self, std: Floats, counts: Floats) -> Floats:
        """Return a positive pooled `std` for each gene. Subclasses may also shrink `centroids_`."""
        return np.where(std > 0, std, counts.sum() ** -0.5)

    def check_parameters(self) -> None:
        mbench.check_choice("priors", self.priors, "equal", "empirical")

    def _fit(self, matrix: Matrix, labels: Ints) -> None:
        moments = mbench.ClassMoments.from_matrix(matrix, labels)
        self.scaling_ = mbench.Scaling(moments.mean, moments.factor)
        n, counts = len(labels), moments.counts.astype(float)
        self.centroids_: Floats = (moments.means - moments.mean) * moments.factor
        within = moments.within * moments.factor * moments.factor
        within[within < VARIANCE_TOLERANCE * n] = 0
        std = self._regularize_statistics(np.sqrt(within / max(n - len(counts), 1)), counts)
        self.weights_: Floats = self.centroids_ / std**2
        self.offsets_: Floats = -np.vecdot(self.weights_, self.centroids_) / 2
        if self.priors == "empirical":
            self.offsets_ += np.log(counts / n)

    def _compute_log_joint(self, matrix: Matrix) -> Floats:
        return self.scaling_.project_rows(matrix, self.weights_) + self.offsets_

    def _get_coefficients(self) -> Floats:
        return self.weights_[1:] - self.weights_[:1] if len(self.weights_) == 2 else self.weights_


@mbench.trusted
class ShrunkenCentroids(SparseMixin, Dlda):
    """Nearest shrunken centroids (PAM): genes that barely differ between classes are dropped.

    Parameters
    ----------
    threshold : float
        The shrinkage, in standard errors plus the median gene's. At 1, a typical gene needs a
        t statistic of 2. The paper tunes it, as `threshold=0/1/2/4` does.
    priors : {"empirical", "equal"}
        The training class frequencies, as in the paper, or equal class priors.
    """

    citation: ClassVar[str] = (
        "Tibshirani R, Hastie T, Narasimhan B, Chu G (2002). Diagnosis of multiple cancer types "
        "by shrunken centroids of gene expression. PNAS 99(10):6567-6572."
    )

    def __init__(self, threshold: float = 1.0, priors: str = "empirical") -> None:
        self.threshold = threshold
        self.priors = priors

    def check_parameters(self) -> None:
        super().check_parameters()
        mbench.check_number("threshold", self.threshold, at_least=0)

    def _regularize_statistics(self, std: Floats, counts: Floats) -> Floats:
        factor, is_variable = self.scaling_.factor, std > 0
        # The paper's s0 is the median standard deviation in the original units.
        s0 = compute_median(std[is_variable] / factor[is_variable])
        std = std + s0 * factor
        margin = self.threshold * np.sqrt(1 / counts - 1 / counts.sum())[:, None] * std
        self.centroids_ -= np.minimum(np.maximum(self.centroids_, -margin), margin)
        return np.where(std > 0, std, 1)
