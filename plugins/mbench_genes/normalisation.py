"""Unsupervised transforms: `log2`, `log-cpm`, `rank`, `quantile`, `standardize` and `impute`.

All but `impute` leave missing values and nominal columns unchanged.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

import mbench
from mbench import Floats, Matrix

BLOCK_SIZE = 2**17  # Values per block, to keep temporary arrays small.


class _UnsupervisedStep(mbench.Transformer):
    takes_missing: ClassVar[bool] = True
    takes_nominal: ClassVar[bool] = True
    supervised: ClassVar[bool] = False

    def _fit(self, matrix: Matrix) -> None:
        """Estimate the step's statistics, if any, from the training rows."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(self.read_training(X, y)[0])
        return self


@mbench.trusted
@dataclass(repr=False, eq=False)
class Log2(_UnsupervisedStep):
    """log2(x + 1), mirrored to -log2(1 - x) for negative values, which keeps their order.

    Parameters
    ----------
    offset : float
        The constant added before the logarithm.
    floor : float, optional
        Clip smaller values to this. Dudoit et al. use 100 for Golub's leukemia intensities.

    Examples
    --------
    >>> Log2().fit_transform([[0, 7, -7]])
    array([[ 0.,  3., -3.]])
    """

    stateless: ClassVar[bool] = True
    offset: float = 1.0
    floor: float | None = None

    def check_parameters(self) -> None:
        mbench.check_number("offset", self.offset, at_least=0)
        if self.floor is not None:
            mbench.check_number("floor", self.floor)
        if self.offset == 0 and (self.floor is None or self.floor <= 0):
            message = f"floor must be a number above 0 when offset=0; got {self.floor}."
            raise mbench.InputError(message, parameter="floor", value=self.floor)

    def apply(self, matrix: Matrix) -> Matrix:
        return _map_rows(matrix, _compute_log2, self.offset, self.floor)


@mbench.trusted
@dataclass(repr=False, eq=False)
class LogCpm(_UnsupervisedStep):
    """log2(counts per million + `offset`) of RNA-seq counts, by each sample's own total.

    The total is over the genes that reach this step. Negative values are an error.

    Examples
    --------
    >>> LogCpm().fit_transform([[0, 3, 999_997], [0, 6, 1_999_994]])[:, :2]
    array([[0., 2.],
           [0., 2.]])
    """

    stateless: ClassVar[bool] = True
    invariance: ClassVar[str | None] = "scale"
    offset: float = 1.0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags

    def check_parameters(self) -> None:
        mbench.check_number("offset", self.offset, above=0)

    def _fit(self, matrix: Matrix) -> None:
        if (minimum := matrix.shared(_compute_row_minima)[matrix.rows].min(initial=0)) < 0:
            raise ValueError(
                f"Negative values in data (minimum {minimum:g}); log-cpm requires counts. "
                "Use log2 for intensities, and neither for log-transformed values."
            )

    def apply(self, matrix: Matrix) -> Matrix:
        self._fit(matrix)
        return _map_rows(matrix, _compute_log_cpm, self.offset)


@mbench.trusted
class Rank(_UnsupervisedStep):
    """Each gene's rank within its sample, which is invariant to monotonic changes of scale.

    Ranks are divided by the sample's non-missing count. Tied values get their mean rank.

    Examples
    --------
    >>> Rank().fit_transform([[900, 5, 5, 70]])
    array([[1.   , 0.375, 0.375, 0.75 ]])
    """

    stateless: ClassVar[bool] = True
    invariance: ClassVar[str | None] = "monotone"

    def apply(self, matrix: Matrix) -> Matrix:
        return _map_rows(matrix, _compute_relative_ranks)


@mbench.trusted
class Quantile(_UnsupervisedStep):
    """Quantile normalisation: every sample gets the mean distribution of the training samples.

    Ties get the reference value at their mean rank. Samples with missing values are interpolated.

    Examples
    --------
    >>> Quantile().fit([[1, 2, 3], [30, 20, 10]]).transform([[7, 9, 8]])
    array([[ 5.5, 16.5, 11. ]])
    """

    invariance: ClassVar[str | None] = "monotone"
    citation: ClassVar[str] = (
        "Bolstad BM, Irizarry RA, Astrand M, Speed TP (2003). A comparison of normalization "
        "methods for high density oligonucleotide array data based on variance and bias. "
        "Bioinformatics 19(2):185-193."
    )

    def _fit(self, matrix: Matrix) -> None:
        numeric = _get_numeric_index(matrix)
        total, sample_count = np.zeros(np.count_nonzero(matrix.levels == 0)), 0
        for rows in _iter_row_blocks(*matrix.shape):
            block = np.sort(matrix.values[matrix.rows[rows]][:, numeric])
            counts = _count_known(block).ravel()
            for row in np.flatnonzero((counts > 0) & (counts < len(total))):
                positions = np.linspace(0, counts[row] - 1, len(total))
                block[row] = _interpolate_at(block[row, : counts[row]], positions)
            total += block[counts > 0].sum(axis=0)
            sample_count += int(np.count_nonzero(counts))
        self.reference_: Floats = total / max(sample_count, 1)

    def apply(self, matrix: Matrix) -> Matrix:
        numeric, values = _get_numeric_index(matrix), _map_rows(matrix, _compute_quantiles).dense()
        if self.reference_.size:
            for rows in _iter_row_blocks(*values.shape):
                positions = values[rows, numeric] * (len(self.reference_) - 1)
                values[rows, numeric] = _interpolate_at(self.reference_, positions)
        return matrix.with_values(values)


@mbench.trusted
class Standardize(_UnsupervisedStep):
    """Each gene's z-score by the training mean and standard deviation; 0 for a constant gene."""

    def _fit(self, matrix: Matrix) -> None:
        values = matrix.dense()
        known_fraction = np.ones(values.shape[1])
        if matrix.has_missing():
            missing = np.isnan(values)
            np.copyto(values, matrix.compute_fill_values(), where=missing)
            known_fraction = 1 - missing.mean(axis=0)
        scaling, nominal = mbench.Scaling.standardize(values), matrix.levels > 0
        # Correct the variance for imputed rows, which add no squared deviation.
        factor = np.where(nominal, 1, scaling.factor * np.sqrt(known_fraction))
        self.scaling_ = mbench.Scaling(np.where(nominal, 0, scaling.mean), factor)

    def apply(self, matrix: Matrix) -> Matrix:
        return matrix.with_values(self.scaling_.apply(matrix.dense()))


@mbench.trusted
@dataclass(repr=False, eq=False)
class Impute(_UnsupervisedStep):
    """Fill each missing value with its gene's training mean, or median with `strategy=median`.

    Nominal columns get their mode, and a gene with only missing values gets 0.
    """

    strategy: str = "mean"

    def check_parameters(self) -> None:
        mbench.check_choice("strategy", self.strategy, "mean", "median")

    def _fit(self, matrix: Matrix) -> None:
        self.fill_ = matrix.compute_fill_values()
        if self.strategy == "median":
            values = matrix.dense().T
            values.sort()
            counts = _count_known(values)
            middle = np.take_along_axis(values, np.hstack([counts - 1, counts]) // 2, axis=1)
            numeric = (matrix.levels == 0) & (counts.ravel() > 0)
            self.fill_[numeric] = middle[numeric].mean(axis=1)

    def apply(self, matrix: Matrix) -> Matrix:
        return matrix.fill_missing(self.fill_) if matrix.has_missing() else matrix


def _map_rows(matrix: Matrix, function: Callable[..., Floats], *arguments: Any) -> Matrix:
    """Apply `function` to each row's numeric values once, and return a view that folds share."""
    mapped = matrix.shared(_RowMap(function, arguments, (matrix.levels == 0).tobytes()))
    result = replace(mapped, levels=matrix.levels, ordered=matrix.ordered)
    return replace(result, rows=matrix.rows, n_classes=matrix.n_classes)


@dataclass(frozen=True)
class _RowMap:
    """A callable for `Matrix.shared` that compares by value, so that it is a stable cache key."""

    function: Callable[..., Floats]
    arguments: tuple[Any, ...]
    is_numeric: bytes

    def __call__(self, values: Floats) -> Matrix:
        mask = np.frombuffer(self.is_numeric, bool)
        result = np.empty_like(values) if mask.all() else values.copy()
        numeric = slice(None) if mask.all() else mask
        for rows in _iter_row_blocks(*values.shape) if mask.any() else ():
            result[rows, numeric] = self.function(values[rows, numeric], *self.arguments)
        return Matrix.from_array(result)


def _get_numeric_index(matrix: Matrix) -> slice | mbench.Bools:
    return matrix.levels == 0 if matrix.levels.any() else slice(None)


def _iter_row_blocks(rows: int, columns: int) -> Iterator[slice]:
    height = max(BLOCK_SIZE // max(columns, 1), 1)
    return (slice(start, start + height) for start in range(0, rows, height))


def _count_known(values: Floats) -> mbench.Ints:
    """Return each row's non-missing count, as a column vector."""
    return np.asarray(np.count_nonzero(~np.isnan(values), axis=1, keepdims=True))


def _compute_row_minima(values: Floats) -> Floats:
    return np.asarray(np.fmin.reduce(values, axis=1, initial=0))


def _interpolate_at(reference: Floats, positions: Floats) -> Floats:
    """Interpolate `reference` at fractional indices, without the search of `np.interp`."""
    lower = np.fmax(positions, 0).astype(np.intp)
    return reference[lower] + (positions - lower) * np.diff(reference, append=reference[-1])[lower]


def _compute_log2(values: Floats, offset: float, floor: float | None) -> Floats:
    if floor is not None:
        values = np.maximum(values, floor)
    logs: Floats = np.log2(np.abs(values) + offset)
    return np.where(values < 0, 2 * np.log2(offset) - logs, logs) if offset else logs


def _compute_log_cpm(counts: Floats, offset: float) -> Floats:
    # Rows outside the view may be negative; `LogCpm` rejects those in view.
    counts = np.maximum(counts, 0)
    totals = counts.sum(axis=1, keepdims=True)
    if np.isnan(totals).any():
        totals = np.nansum(counts, axis=1, keepdims=True)
    counts *= 1e6 / np.where(totals > 0, totals, 1)
    counts += offset
    return np.log2(counts, out=counts)


def _rank_rows(values: Floats) -> Floats:
    """Return average ranks from 0 within each row. SciPy's `rankdata` is slower (stable sort)."""
    missing, width = np.isnan(values), values.shape[1]
    # NaN would disable NumPy's vectorised sort.
    keys = np.where(missing, np.inf, values)
    order = (np.argsort(keys) + width * np.arange(len(values))[:, None]).ravel()
    ascending = keys.ravel()[order]
    is_first = np.append(True, ascending[1:] != ascending[:-1])
    is_first[::width] = True
    starts = np.flatnonzero(is_first)
    tie_counts = np.diff(starts, append=values.size)
    ranks = np.empty(values.size)
    ranks[order] = np.repeat(starts % width + (tie_counts - 1) / 2, tie_counts)
    return np.where(missing, np.nan, ranks.reshape(values.shape))


def _compute_relative_ranks(values: Floats) -> Floats:
    return (_rank_rows(values) + 1) / np.maximum(_count_known(values), 1)


def _compute_quantiles(values: Floats) -> Floats:
    """Map each row's ranks to [0, 1]; a single non-missing value maps to 0.5."""
    counts = _count_known(values)
    return np.asarray(_rank_rows(values) / np.maximum(counts - 1, 1) + 0.5 * (counts == 1))
