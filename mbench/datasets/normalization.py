"""Recognition of sequencing data, which needs normalisation before any other step."""

from typing import NamedTuple

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.core.dataset import Dataset
from mbench.datasets.design import get_training_rows
from mbench.datasets.similarity import fill_missing, select_columns
from mbench.io.inference.gene_names import has_gene_names

SAMPLED_ROWS = 200
# Between these widths, a table with fractional values needs gene names to count as expression.
MIN_GENES, MIN_UNNAMED_GENES = 20, 100
# Depth, unlike biology, shifts almost every gene. A smaller panel is normalised only then.
MIN_PANEL_GENES, MIN_SHIFTED_FRACTION = 8, 0.9
MIN_PEAK_COUNT, MIN_SPARSE_PEAK_COUNT = 30, 10
# Rounding to one decimal makes a tenth of the values integers.
MIN_INTEGER_FRACTION = 0.25
# The 99th percentile over the median, which is 2 to 3 for logarithms.
MIN_TAIL_RATIO = 5
MAX_FPKM_TOTAL, MIN_ZERO_FRACTION = 2e6, 0.002
ALPHA, MIN_DEPTH_RATIO = 0.01, 1.1


class Normalization(NamedTuple):
    """The steps that a kind of data needs."""

    steps: str
    kind: str


COUNTS = Normalization("min-count+log-cpm", "raw counts")
ESTIMATED_COUNTS = Normalization(COUNTS.steps, "estimated counts")
ABUNDANCES = Normalization("log2", "unlogged abundances, such as TPM or FPKM")
UNSCALED = Normalization("log-cpm", "unlogged values whose sample totals predict the class")
LOGGED_COUNTS = Normalization("rank", "logged counts whose library sizes predict the class")


def detect_normalization(data: Dataset) -> Normalization | None:
    """Recognise the kind of data from the training rows. None means that it needs no step."""
    if data.categories:
        return None
    if len(data.genes) < MIN_GENES and not (has_gene_names(data.genes) and _differs_in_depth(data)):
        return None
    rows = get_training_rows(data)
    subsample = data.X[np.ix_(rows[:: len(rows) // SAMPLED_ROWS + 1], select_columns(data))]
    values = subsample[np.isfinite(subsample)]
    if not len(positive := values[values > 0]):
        return None
    is_wide = len(data.genes) >= MIN_UNNAMED_GENES
    is_expression = is_wide or has_gene_names(data.genes)
    # The logarithms of zero counts tie at the minimum, whatever the pseudocount.
    has_floor = np.mean(values == values.min()) > MIN_ZERO_FRACTION
    is_log_scale = values.max() < MIN_PEAK_COUNT and np.mean(positive == np.floor(positive)) < 0.9
    if is_expression and is_log_scale and has_floor and _has_global_shift(data):
        return LOGGED_COUNTS
    if values.min() < 0:
        return None
    if (np.fmin.reduce(data.X, axis=1)[rows] < 0).any():
        return None
    integer_fraction, zero_fraction = np.mean(positive == np.floor(positive)), np.mean(values == 0)
    min_peak = MIN_PEAK_COUNT
    if is_wide and integer_fraction == 1 and zero_fraction > 0.3:
        min_peak = MIN_SPARSE_PEAK_COUNT
    if positive.max() < min_peak:
        is_logged = is_expression and integer_fraction < 0.9 and _are_logged_counts(positive)
        return LOGGED_COUNTS if is_logged and compare_library_sizes(data) else None
    # Microarray intensities are often integers too, but clipped at a floor such as 20.
    if values.min() >= 10 and np.mean(values == values.min()) > 0.01:
        return None
    if integer_fraction == 1:
        return COUNTS
    median, high = np.quantile(positive, [0.5, 0.99])
    if high < MIN_TAIL_RATIO * median and (integer_fraction < 0.5 or high < MIN_PEAK_COUNT):
        is_unlogged = is_expression and high >= MIN_PEAK_COUNT
        return UNSCALED if is_unlogged and _has_global_shift(data) else None
    if integer_fraction >= (MIN_INTEGER_FRACTION if is_expression else 0.6):
        return ESTIMATED_COUNTS
    totals = np.array(
        [_sum_observed(data.X[row]) for row in rows[:: len(rows) // SAMPLED_ROWS + 1]]
    )
    if np.allclose(totals, 1e6, rtol=0.01):
        return ABUNDANCES
    return _classify_fractional(data, values, totals) if is_expression else None


def compare_library_sizes(data: Dataset) -> tuple[str, str, float] | None:
    """Return the deepest and shallowest class and their ratio, if depth predicts the class.

    Each gene has the same weight in a sample's depth, so that a few abundant genes cannot decide
    it. The test is Kruskal and Wallis's, on the training rows.
    """
    rows = get_training_rows(data)
    X, y = data.X[np.ix_(rows, select_columns(data))], data.y[rows]
    means = np.nansum(X, axis=0) / len(X)
    depths = np.nansum(X[:, means > 0] / means[means > 0], axis=1)
    codes, y = np.unique(y, return_inverse=True)
    medians = np.array([np.median(depths[y == index]) for index in range(len(codes))])
    if len(codes) < 2 or medians.min() <= 0 or medians.max() < MIN_DEPTH_RATIO * medians.min():
        return None
    if _compute_kruskal_p(depths, y) > ALPHA:
        return None
    deepest, shallowest = (data.classes[codes[i]] for i in (medians.argmax(), medians.argmin()))
    return deepest, shallowest, float(medians.max() / medians.min())


def divides_by_library_size(steps: str | None) -> bool:
    return steps in (COUNTS.steps, UNSCALED.steps)


def _sum_observed(values: Floats) -> float:
    """Return `np.nansum(values)`, without its copy if no value is missing."""
    return float(np.nansum(values) if np.isnan(total := values.sum()) else total)


def _differs_in_depth(data: Dataset) -> bool:
    """Test whether a panel holds counts, almost all of which are higher in the deepest class."""
    X = np.nan_to_num(data.X[get_training_rows(data)])
    are_counts = X.shape[1] >= MIN_PANEL_GENES and X.min() >= 0 and not (X % 1).any()
    return bool(are_counts) and _has_global_shift(data)


def _has_global_shift(data: Dataset) -> bool:
    """Test whether almost every gene is higher in one class, and the sample means confirm it."""
    rows = get_training_rows(data)
    X, y = fill_missing(data.X[np.ix_(rows, select_columns(data))]), data.y[rows]
    means = np.array([X[y == code].mean(axis=0) for code in np.unique(y)])
    totals = means.sum(axis=1)
    signs = np.sign(means[totals.argmax()] - means[totals.argmin()])
    if not signs.any() or np.mean(signs[signs != 0] > 0) < MIN_SHIFTED_FRACTION:
        return False
    return _compute_kruskal_p(X.mean(axis=1), y) <= ALPHA


def _compute_kruskal_p(values: Floats, y: Ints) -> float:
    from scipy.special import chdtrc

    _, y, sizes = np.unique(y, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(values)) - (len(y) - 1) / 2
    statistic = (np.bincount(y, ranks) ** 2 / sizes).sum() * 12 / (len(y) * (len(y) + 1))
    return float(chdtrc(len(sizes) - 1, statistic))


def _classify_fractional(data: Dataset, values: Floats, totals: Floats) -> Normalization | None:
    """Tell scaled counts from FPKM, and both from microarray intensities, which have no zeros."""
    has_zeros = np.mean(values == 0) > MIN_ZERO_FRACTION
    has_low_values = np.mean(values[values > 0] < 1) > 0.05
    if has_zeros and np.median(totals) > MAX_FPKM_TOTAL:
        return ESTIMATED_COUNTS
    if compare_library_sizes(data):
        return UNSCALED
    return ABUNDANCES if has_zeros or has_low_values else None


def _are_logged_counts(positive: Floats) -> bool:
    """Test whether the low values are logarithms of integers, as `log(count + 1)` gives."""
    for base in (2, np.e, 10):
        counts = base ** positive[positive < np.log(100) / np.log(base)][:5000]
        if len(counts) >= 100 and np.mean(np.abs(counts - np.rint(counts)) < 0.05) > 0.5:
            return True
    return False
