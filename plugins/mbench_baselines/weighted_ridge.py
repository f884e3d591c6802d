"""The linear part of `ensemble`: class-balanced ridge regressions with weighted genes."""

import numpy as np

import mbench
from mbench import Floats, Ints, Matrix
from mbench_baselines.base import compute_median, encode_one_hot

POWERS = (0, 1, 2, 4)
"""Each model weights genes by this power of their F statistic: from dense to sparse."""
PENALTY = 0.5
"""The ridge penalty, as a fraction of a row's mean squared norm."""
STD_OFFSET = 2.0
"""The multiple of the median within-class standard deviation that is added to each gene's."""
MIN_WITHIN_VARIANCE = 1e-3
"""A floor on the within-class fraction of a gene's variance, which bounds its F statistic."""


def fit_weighted_ridges(
    matrix: Matrix, labels: Ints, moments: mbench.ClassMoments, has_common_unit: bool
) -> tuple[Floats, Floats]:
    """Return the mean model's classes x standardised genes coefficients, and its intercepts.

    Parameters
    ----------
    matrix : Matrix
        The NaN-free training rows.
    labels : ndarray of int
        Class codes from 0, each with a row.
    moments : ClassMoments
        The statistics of `matrix` and `labels`.
    has_common_unit : bool
        Whether `STD_OFFSET` applies, so that genes that barely vary count less.
    """
    counts, factors, gene_count = moments.counts, moments.factor, matrix.shape[1]
    between = moments.between * factors * factors / len(labels)
    within_std = np.sqrt(np.maximum(1 - between, MIN_WITHIN_VARIANCE))
    offsets = np.zeros(gene_count)
    if has_common_unit:
        median = compute_median(within_std[factors > 0] / factors[factors > 0])
        offsets = STD_OFFSET * factors * median
    statistics = between / (within_std + offsets) ** 2
    statistics /= statistics.max(initial=0) or 1

    weights = 1 / (len(counts) * counts[labels])
    roots, balanced_mean = np.sqrt(weights)[:, None], moments.means.mean(axis=0)
    center = (balanced_mean - moments.mean) * factors
    targets = 2 * (encode_one_hot(labels).T - 1 / len(counts))
    coefficients, intercepts = np.zeros((len(counts), gene_count)), np.zeros(len(counts))
    for power in POWERS:
        scales = statistics ** (power / 2) / (1 + offsets)
        scaling = mbench.Scaling(balanced_mean, factors * scales)
        solution, residuals, leverages = _solve_ridge(matrix, scaling, roots, targets * roots)
        coefficients += solution * scales
        # With many genes, new samples score towards the larger class. Centre the leave-one-out
        # scores instead of the fitted ones. The intercept adds `weights` to the leverages.
        intercepts += weights @ (residuals / roots / (1 - leverages - weights)[:, None])
    return coefficients / len(POWERS), (intercepts - coefficients @ center) / len(POWERS)


def _solve_ridge(
    matrix: Matrix, scaling: mbench.Scaling, roots: Floats, targets: Floats
) -> tuple[Floats, Floats, Floats]:
    """Regress on the scaled rows times `roots`, through the smaller Gram matrix.

    Return the classes x genes coefficients, the residuals and the leverages.
    """
    rows = None if matrix.shape[1] > len(roots) else scaling.scale_rows(matrix) * roots
    gram = scaling.compute_gram(matrix) * roots * roots.T if rows is None else rows.T @ rows
    penalty = PENALTY * (gram.trace() or 1) / len(roots)
    gram.flat[:: len(gram) + 1] += penalty
    inverse = np.linalg.inv(gram)
    if rows is None:
        dual = inverse @ targets
        coefficients = scaling.combine_rows(matrix, (dual * roots).T)
        return coefficients, penalty * dual, 1 - penalty * inverse.diagonal()
    projection = rows @ inverse
    coefficients = targets.T @ projection
    return coefficients, targets - rows @ coefficients.T, np.vecdot(projection, rows)
