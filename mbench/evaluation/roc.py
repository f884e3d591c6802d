"""AUC and ROC curves, within each fold.

Scores of different folds come from different models. Pooling them biases AUC, far below 0.5 when
there is no signal.
"""

from dataclasses import dataclass

import numpy as np

from mbench.core.arrays import Bools, Floats, Ints
from mbench.evaluation.metrics import divide_or_nan

GRID = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class Roc:
    """The mean over `folds` curves of the true-positive rate at each false-positive rate."""

    fpr: Floats
    tpr: Floats
    folds: int


def compute_placements(member: Bools, fold: Ints, score: Floats) -> Floats:
    """Compute each sample's fraction of correctly ordered pairs within its fold (DeLong 1988).

    All arrays are runs x samples, and a tie counts half. The mean over a fold's positives, or its
    negatives, is its AUC. NaN where a sample has no pair or was not tested.
    """
    order, new_fold, new_value = _sort_by_fold(fold, score)
    is_positive = member.ravel()[order]
    positives = np.append(0, np.cumsum(is_positive))

    # From here on, one entry per run of tied scores.
    ties, edges = (np.flatnonzero(np.append(new, True)) for new in (new_value, new_fold))
    segment = np.cumsum(new_fold[ties[:-1]]) - 1
    at_ties, at_edges = positives[ties], positives[edges]
    positives_below = (at_ties[:-1] + at_ties[1:]) / 2 - at_edges[segment]
    negatives_below = (ties[:-1] + ties[1:]) / 2 - edges[segment] - positives_below
    of_positive = negatives_below * divide_or_nan(1, np.diff(edges - at_edges))[segment]
    of_negative = 1 - positives_below * divide_or_nan(1, np.diff(at_edges))[segment]

    tie = np.cumsum(new_value) - 1
    placements = np.empty(score.size)
    placements[order] = np.where(is_positive, of_positive[tie], of_negative[tie])
    return np.where((fold < 0) | np.isnan(score), np.nan, placements.reshape(score.shape))


def compute_fold_aucs(member: Bools, fold: Ints, score: Floats, fold_count: int) -> Floats:
    """Compute AUC as runs x folds, with NaN where a fold lacks positives or negatives."""
    counted = member & (fold >= 0)
    bins = (np.arange(len(fold))[:, None] * fold_count + fold)[counted]
    size = len(fold) * fold_count
    sums = np.bincount(bins, compute_placements(member, fold, score)[counted], size)
    return divide_or_nan(sums, np.bincount(bins, minlength=size)).reshape(-1, fold_count)


def compute_mean_curve(member: Bools, fold: Ints, score: Floats) -> Roc | None:
    """Average the curves of all folds vertically. `fold` and `score` are repeats x samples."""
    order, new_fold, new_value = _sort_by_fold(fold, -score)
    is_positive, starts = np.tile(member, len(fold))[order], np.flatnonzero(new_fold)
    segment = np.cumsum(new_fold) - 1
    is_scored = ((fold >= 0) & ~np.isnan(score)).ravel()[order]
    has_curve = np.logical_and.reduceat(is_scored, starts)
    rates = []
    for mask in (~is_positive, is_positive):
        cumulative, total = np.cumsum(mask), np.add.reduceat(mask, starts, dtype=int)
        within_fold = cumulative - (cumulative - mask)[starts][segment]
        rates.append(divide_or_nan(within_fold, total[segment]))
        has_curve &= total > 0
    if not has_curve.any():
        return None
    # Offset each curve by 2 along the x axis, so that one interpolation evaluates them all.
    corners = np.append(new_value[1:], True) & has_curve[segment]
    origins = 2.0 * np.flatnonzero(has_curve)
    fpr, tpr = (rates[0] + 2 * segment)[corners], rates[1][corners]
    firsts = fpr.searchsorted(origins)
    fpr, tpr = np.insert(fpr, firsts, origins), np.insert(tpr, firsts, 0)
    # The epsilon selects the top of a vertical step that falls on the grid.
    curves = np.interp(origins[:, None] + GRID + 1e-9, fpr, tpr)
    return Roc(np.append(0, GRID), np.append(0, curves.mean(0).round(6)), len(curves))


def _sort_by_fold(fold: Ints, score: Floats) -> tuple[Ints, Bools, Bools]:
    """Return the flat order by run, fold and score, and masks of each new fold and new score."""
    order = np.argsort(score, axis=1)
    # A narrow type makes the stable sort a radix sort.
    keys = (fold + 1).astype(np.min_scalar_type(int(fold.max()) + 1))
    order += np.arange(len(order))[:, None] * order.shape[1]
    order = np.take_along_axis(order, np.argsort(keys.ravel()[order], 1, kind="stable"), 1).ravel()
    folds, scores = keys.ravel()[order], score.ravel()[order]
    new_fold = np.append(True, folds[1:] != folds[:-1])
    new_fold[:: score.shape[1]] = True
    return order, new_fold, new_fold | np.append(True, scores[1:] != scores[:-1])
