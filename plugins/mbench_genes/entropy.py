"""Steps based on Fayyad and Irani's entropy discretisation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

import mbench
from mbench import Floats, Ints
from mbench_genes.entropy_kernels import Bins, assign_bins, find_bins

FAYYAD_IRANI = (
    "Fayyad UM, Irani KB (1993). Multi-interval discretization of continuous-valued attributes "
    "for classification learning. Proceedings of IJCAI 13."
)
SCORE_DECIMALS = 9


@mbench.trusted
@dataclass(repr=False, eq=False)
class InfoGain(mbench.Selector):
    """Keep the `k` genes with the highest information gain, as Weka's InfoGainAttributeEval does.

    It is `gain-ratio` without the division: `scores_` is `H(class) - H(class | bin)`, in bits.

    Examples
    --------
    >>> X = [[5, 1], [2, 2], [4, 3], [3, 4], [6, 8], [1, 9]]
    >>> InfoGain(k=1).fit(X, ["a", "a", "a", "a", "b", "b"]).scores_.round(3).tolist()
    [0.0, 0.918]
    """

    citation: ClassVar[str] = FAYYAD_IRANI
    takes_missing = True
    takes_nominal = True
    input_copies = 0
    k: int = 50

    def check_parameters(self) -> None:
        mbench.check_number("k", self.k, whole=True, at_least=1)

    def fit(self, X: Any, y: Any) -> Self:
        matrix, codes = self.read_training(X, y)
        bins = find_bins(matrix, codes, len(self.classes_), for_scores=True)
        self.scores_ = self._compute_scores(bins)
        self.columns_ = _select_top_k(self.scores_.round(SCORE_DECIMALS), self.k)
        return self

    def _compute_scores(self, bins: Bins) -> Floats:
        return bins.gain


def _select_top_k(scores: Floats, k: int) -> Ints:
    """Return the top `k` indices in rank order, with ties in index order, by a partial sort."""
    candidates = np.flatnonzero(scores > 0)  # Most genes have no cut.
    if len(candidates) > k:
        values = scores[candidates]
        candidates = candidates[values >= np.partition(values, -k)[-k]]
    else:
        candidates = np.append(candidates, np.flatnonzero(scores <= 0)[:k])
    return candidates[np.argsort(-scores[candidates], kind="stable")[:k]]


@mbench.trusted
class GainRatio(InfoGain):
    """Keep the `k` genes with the highest gain ratio, as Weka's GainRatioAttributeEval ranks them.

    A gene is discretised as by `mdl`, with the number of boundaries between distinct values instead
    of `n - 1`. A nominal column's bins are its levels. Each class's missing rows are distributed in
    proportion to the bin sizes. `scores_` is `(H(class) - H(class | bin)) / H(bin)`, or 0 for one
    bin. Output is in rank order, with unchanged values; scores equal to 9 decimals keep column
    order, so uncut genes fill the selection if fewer than `k` have a cut.

    Examples
    --------
    >>> X = [[5, 1], [2, 2], [4, 3], [3, 7], [6, 8], [1, 9]]
    >>> step = GainRatio(k=1).fit(X, ["a", "a", "a", "b", "b", "b"])
    >>> step.scores_.round(3).tolist(), step.columns_.tolist()
    ([0.0, 1.0], [1])
    """

    citation: ClassVar[str] = (
        f"Quinlan JR (1993). C4.5: Programs for Machine Learning. Morgan Kaufmann; {FAYYAD_IRANI}"
    )

    def _compute_scores(self, bins: Bins) -> Floats:
        return bins.gain / np.where(bins.entropy > 0, bins.entropy, 1)


@dataclass(frozen=True, eq=False)
class Cuts:
    """A ragged array of cut points: `cuts[j]` holds those of column `j`, ascending."""

    starts: Ints
    points: Floats

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, column: int) -> Floats:
        column = range(len(self))[column]
        return self.points[self.starts[column] : self.starts[column + 1]]

    def __iter__(self) -> Iterator[Floats]:
        return (self[column] for column in range(len(self)))


@mbench.trusted
class MDL(mbench.Transformer):
    """Cut each gene into bins by class entropy, as Weka's supervised Discretize does.

    For `n` non-missing training rows, the best cut is the midpoint between adjacent distinct values
    that minimises class entropy, with ties broken as in Weka. With the entropies `E, E1, E2` and
    class counts `k, k1, k2` of the interval and its sides, it is accepted if its gain exceeds

        (log2(n - 1) + log2(3^k - 2) - k E + k1 E1 + k2 E2) / n

    and both sides are cut recursively. The output is right-closed bins 0, 1, ...; missing values
    and nominal columns pass through. `cuts_[j]` holds the ascending cut points of column `j`.

    Examples
    --------
    >>> X = [[5, 1], [2, 2], [4, 3], [3, 7], [6, 8], [1, 9]]
    >>> step = MDL().fit(X, ["a", "a", "a", "b", "b", "b"])
    >>> [cuts.tolist() for cuts in step.cuts_]
    [[], [5.0]]
    >>> step.transform([[9, 5], [0, 6]]).tolist()
    [[0.0, 0.0], [0.0, 1.0]]
    """

    takes_missing = True
    takes_nominal = True
    citation: ClassVar[str] = FAYYAD_IRANI

    def fit(self, X: Any, y: Any) -> Self:
        matrix, codes = self.read_training(X, y)
        bins = find_bins(matrix, codes, len(self.classes_), for_scores=False)
        self.cuts_ = Cuts(bins.starts, bins.cuts)
        self._nominal = matrix.levels != 0
        self._levels = np.where(self._nominal, matrix.levels, np.diff(bins.starts) + 1)
        self._ordered = matrix.ordered | ~self._nominal
        return self

    def check_fitted_state(self) -> None:
        starts, points, nominal = self.cuts_.starts, self.cuts_.points, self._nominal
        if (
            points.ndim != 1
            or nominal.dtype != bool
            or (len(starts) - 1,) != nominal.shape
            or (starts[0], starts[-1]) != (0, len(points))
            or (np.diff(starts) < 0).any()
        ):
            raise ValueError("cuts_ does not hold one range of cut points for each column.")

    def apply(self, matrix: mbench.Matrix) -> mbench.Matrix:
        p = len(self.cuts_)
        if matrix.shape[1] != p:
            raise ValueError(f"matrix has {matrix.shape[1]} columns; expected {p}, as in fit.")
        cut_genes = np.repeat(np.arange(p), np.diff(self.cuts_.starts))
        out = np.empty(matrix.shape)
        assign_bins(matrix.values, matrix.rows, self._nominal, cut_genes, self.cuts_.points, out)
        return matrix.with_values(out, self._levels, self._ordered)


@mbench.trusted
class DropUncut(mbench.Selector):
    """Drop the columns whose non-missing training values are constant.

    After `mdl` those are the genes without a cut, so `mdl+drop-uncut` is Tan and Gilbert's filter.
    If no gene remains, methods predict the majority class of the training rows.

    Examples
    --------
    >>> DropUncut().fit_transform([[0, 0], [0, 1], [float("nan"), 1]]).tolist()
    [[0.0], [1.0], [1.0]]
    """

    takes_missing = True
    takes_nominal = True
    supervised = False
    citation: ClassVar[str] = (
        "Tan AC, Gilbert D (2003). Ensemble machine learning on gene expression data for cancer "
        "classification. Applied Bioinformatics 2(3 Suppl)."
    )

    def fit(self, X: Any, y: Any = None) -> Self:
        matrix, _ = self.read_training(X, y)
        row_mask = np.zeros((len(matrix.values), 1), bool)
        row_mask[matrix.rows] = True
        minimum = np.fmin.reduce(matrix.values, axis=0, where=row_mask, initial=np.inf)
        maximum = np.fmax.reduce(matrix.values, axis=0, where=row_mask, initial=-np.inf)
        self.columns_ = np.flatnonzero(minimum < maximum)
        return self
