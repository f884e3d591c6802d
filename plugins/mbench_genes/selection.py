"""Gene selectors: `f-test`, `svm-rfe`, `random-genes`, `variance` and `min-count`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import fdtrc
from sklearn import config_context
from sklearn.utils import check_random_state

import mbench
from mbench import Floats, Ints, Matrix

BLOCK_SIZE = 2**18  # Values per block; it fits in the CPU cache.
TIE_BITS = 16
"""The low bits of an F statistic that are rounded off, so that equal statistics stay tied."""
# SVC would draw an unused seed from the global generator.
_RANDOM_STATE = np.random.RandomState(0)


@dataclass(repr=False, eq=False)
class _TopKSelector(mbench.Selector):
    """Keeps the top `k` genes in rank order, followed by all unordered categorical columns.

    Bins are scored by their codes. Missing values are excluded from scores, and stay missing.
    """

    takes_missing: ClassVar[bool] = True
    takes_nominal: ClassVar[bool] = True
    input_copies: ClassVar[int] = 0
    k: int = 50

    def _rank_genes(self, genes: Matrix, codes: Ints) -> Ints:
        """Return at least the top `k` columns in rank order, with ties in column order."""
        raise NotImplementedError

    def check_parameters(self) -> None:
        mbench.check_number("k", self.k, whole=True, at_least=1)

    def fit(self, X: Any, y: Any = None) -> Self:
        matrix, codes = self.read_training(X, y)
        if not np.count_nonzero(matrix.levels) and matrix.shape[1]:
            self.columns_ = self._rank_genes(matrix, codes)[: self.k].copy()
            return self
        unordered = (matrix.levels > 0) & ~matrix.ordered
        genes = np.flatnonzero(~unordered)
        if genes.size:
            scored = matrix.take_columns(genes) if unordered.any() else matrix
            genes = genes[self._rank_genes(scored, codes)[: self.k]]
        self.columns_ = np.concatenate([genes, np.flatnonzero(unordered)])
        return self


@mbench.trusted
class FTest(_TopKSelector):
    """The `k` genes with the highest ANOVA F statistic; for two classes, the t-test's choice.

    With missing values, the degrees of freedom differ, so genes are ranked by p-value.
    """

    citation: ClassVar[str] = (
        "Dudoit S, Fridlyand J, Speed TP (2002). Comparison of discrimination methods for the "
        "classification of tumors using gene expression data. "
        "Journal of the American Statistical Association 97(457):77-87."
    )

    def _rank_genes(self, genes: Matrix, codes: Ints) -> Ints:
        if genes.has_missing():
            return genes.cached(_rank_by_p_value, codes)
        keys = genes.cached(_compute_f_keys, codes)
        count = min(self.k, len(keys))
        best = (keys <= np.partition(keys, count - 1)[count - 1]).nonzero()[0]
        return np.asarray(best[keys[best].argsort(kind="stable")])


def _compute_f_keys(matrix: Matrix, codes: Ints) -> Ints:
    """Return integers that ascend as F descends. Genes with an undefined F come last."""
    moments = mbench.ClassMoments.from_matrix(matrix, codes)
    if not 1 < np.count_nonzero(moments.counts) < len(codes):
        return np.zeros(matrix.shape[1], np.int64)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.fmax(moments.between / moments.within, -1)
    return np.asarray(-((ratios.view(np.int64) + (1 << TIE_BITS - 1)) >> TIE_BITS))


def _rank_by_p_value(matrix: Matrix, codes: Ints) -> Ints:
    counts, classes, total, between = _compute_sums_of_squares(matrix, codes)
    above, below = classes - 1, counts - classes
    with np.errstate(divide="ignore", invalid="ignore"):
        f = (between / above) / (np.maximum(total - between, 0) / below)
    f[(total == 0) | (above < 1) | (below < 1)] = np.nan
    return np.lexsort((-f, fdtrc(above, below, f)))


@mbench.trusted
@dataclass(repr=False, eq=False)
class Variance(_TopKSelector):
    """The `k` genes with the highest variance in the training rows. It ignores the labels."""

    supervised: ClassVar[bool] = False
    k: int = 1000

    def _rank_genes(self, genes: Matrix, codes: Ints) -> Ints:
        counts, _, total, _ = _compute_sums_of_squares(genes, np.zeros(len(genes.rows), np.intp))
        return np.argsort(-total / np.maximum(counts - 1, 1), kind="stable")


@mbench.trusted
@dataclass(repr=False, eq=False)
class RandomGenes(_TopKSelector):
    """`k` genes drawn at random: the negative control for a signature.

    By default, a study derives `random_state` for each split.
    """

    supervised: ClassVar[bool] = False
    citation: ClassVar[str] = (
        "Venet D, Dumont JE, Detours V (2011). Most random gene expression signatures are "
        "significantly associated with breast cancer outcome. "
        "PLoS Computational Biology 7(10):e1002240."
    )
    random_state: Any = None

    def check_parameters(self) -> None:
        super().check_parameters()
        if not isinstance(self.random_state, np.random.RandomState | None):
            mbench.check_number("random_state", self.random_state, whole=True, at_least=0)

    def _rank_genes(self, genes: Matrix, codes: Ints) -> Ints:
        return np.asarray(check_random_state(self.random_state).permutation(genes.shape[1]))


@mbench.trusted
@dataclass(repr=False, eq=False)
class SvmRfe(_TopKSelector):
    """The `k` genes left after recursive feature elimination with a linear SVM.

    Genes are mean-imputed and standardised. Squared weights are summed over the class pairs.

    Parameters
    ----------
    k : int
        The maximum number of genes to keep.
    step : float
        The fraction of the remaining genes dropped per iteration. The paper uses 0.5.
    C : float
        The SVM's cost of a margin violation.
    """

    citation: ClassVar[str] = (
        "Guyon I, Weston J, Barnhill S, Vapnik V (2002). Gene selection for cancer classification "
        "using support vector machines. Machine Learning 46:389-422."
    )
    input_copies: ClassVar[int] = 2
    step: float = 0.5
    C: float = 1.0

    def check_parameters(self) -> None:
        super().check_parameters()
        mbench.check_number("step", self.step, above=0, below=1)
        mbench.check_number("C", self.C, above=0)

    def _rank_genes(self, genes: Matrix, codes: Ints) -> Ints:
        remaining = np.arange(genes.shape[1])
        if codes.min() == codes.max():
            return remaining
        if genes.has_missing():
            genes = genes.fill_missing(genes.compute_fill_values())
        rows = genes.dense()
        mbench.Scaling.standardize(rows)
        # BLAS builds a kernel faster than libsvm, and on wide data the kernel is small.
        is_wide = len(rows) <= rows.shape[1]
        while True:
            order = np.argsort(-self._sum_squared_weights(rows, codes, is_wide), kind="stable")
            if len(remaining) <= self.k:
                return remaining[order]
            drop_count = max(int(self.step * len(remaining)), 1)
            kept = np.sort(order[: max(self.k, len(remaining) - drop_count)])
            remaining, rows = remaining[kept], rows.take(kept, axis=1)

    def _sum_squared_weights(self, rows: Floats, codes: Ints, is_wide: bool) -> Floats:
        from sklearn.svm import SVC  # Slow to import, and the other selectors do without.

        solver = SVC(
            C=self.C, kernel="precomputed" if is_wide else "linear", random_state=_RANDOM_STATE
        )
        with config_context(assume_finite=True, skip_parameter_validation=True):
            solver.fit(rows @ rows.T if is_wide else rows, codes)
        # libsvm's layout: support vectors are grouped by class, with a row for each other class.
        dual, support = solver.dual_coef_, solver.support_
        groups = np.split(np.arange(len(support)), np.cumsum(solver.n_support_)[:-1])
        total = np.zeros(rows.shape[1])
        for i, group in enumerate(groups[:-1]):
            pairs = np.zeros((len(groups) - 1 - i, len(rows)))
            pairs[:, support[group]] = dual[i:, group]
            for pair, other in zip(pairs, groups[i + 1 :], strict=True):
                pair[support[other]] = dual[i, other]
            total += ((pairs @ rows) ** 2).sum(axis=0)
        return total


@mbench.trusted
@dataclass(repr=False, eq=False)
class MinCount(mbench.Selector):
    """The genes with at least `count` reads in at least `samples` training samples.

    `samples` is capped at the training row count. It ignores the labels, and keeps nominal columns.

    Examples
    --------
    >>> MinCount(samples=2).fit([[0, 40], [90, 12], [3, 0]]).columns_
    array([1])
    """

    takes_missing: ClassVar[bool] = True
    takes_nominal: ClassVar[bool] = True
    input_copies: ClassVar[int] = 0
    supervised: ClassVar[bool] = False
    count: float = 10
    samples: int = 3

    def check_parameters(self) -> None:
        mbench.check_number("count", self.count, at_least=0)
        mbench.check_number("samples", self.samples, whole=True, at_least=1)

    def fit(self, X: Any, y: Any = None) -> Self:
        matrix, _ = self.read_training(X, y)
        keep = matrix.levels > 0
        for columns, block in _iter_column_blocks(matrix):
            keep[columns] |= (block >= self.count).sum(axis=0) >= min(self.samples, len(block))
        self.columns_ = np.flatnonzero(keep)
        return self


def _iter_column_blocks(matrix: Matrix) -> Iterator[tuple[slice, Floats]]:
    """Yield copies of the rows in view, one block of columns at a time."""
    width = max(BLOCK_SIZE // len(matrix.rows), 64)
    for start in range(0, matrix.shape[1], width):
        columns = slice(start, start + width)
        yield columns, matrix.values[matrix.rows, columns]


def _compute_sums_of_squares(matrix: Matrix, codes: Ints) -> Floats:
    """Return per gene the non-missing count, class count, and total and between-class SS."""
    indicators = np.equal.outer(np.unique(codes), codes).astype(float)
    sizes, result = indicators.sum(axis=1, keepdims=True), np.empty((4, matrix.shape[1]))
    has_missing = matrix.has_missing()
    for columns, block in _iter_column_blocks(matrix):
        # Shifting by a data value makes a constant gene exactly 0, and limits cancellation.
        block -= np.fmax.reduce(block) if has_missing else block[0].copy()
        if has_missing:
            missing = np.isnan(block)
            block[missing] = 0
            sizes = indicators @ ~missing
        sums, counts = indicators @ block, sizes.sum(axis=0)
        correction = sums.sum(axis=0) ** 2 / np.maximum(counts, 1)
        result[0, columns] = counts
        result[1, columns] = np.count_nonzero(sizes, axis=0)
        result[2, columns] = np.einsum("ij,ij->j", block, block) - correction
        result[3, columns] = (sums**2 / np.maximum(sizes, 1)).sum(axis=0) - correction
    return np.maximum(result, 0)
