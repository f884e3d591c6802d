"""Bootstrap bias correction of the best pipeline's score (Tsamardinos et al. 2018).

Each bootstrap selects a winner on the in-bag units and scores it on the out-of-bag units. A unit
is a sample or a group, with its predictions from every repeat.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from mbench.core.arrays import Floats
from mbench.core.seeds import create_generator
from mbench.evaluation import metrics
from mbench.evaluation.metrics import ClassCounts, Metric, Weighting, compute_masked_mean
from mbench.evaluation.roc import compute_placements
from mbench.stats.exact import SIGNIFICANT_DIGITS
from mbench.stats.prediction_stack import PredictionStack
from mbench.stats.ranking import Pipeline

BOOTSTRAP_COUNT = 500
MAX_BLOCK_DRAWS = 1 << 21  # Bounds the memory, which would grow with samples x bootstraps.


@dataclass(frozen=True)
class Winner:
    """The best of `candidates` pipelines, and the expected score of such a selection."""

    pipeline: Pipeline
    score: float
    corrected: float
    candidates: int


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A metric's values, each as bootstraps x pipelines."""

    in_bag: Floats
    out_of_bag: Floats

    @classmethod
    def draw(cls, stack: PredictionStack, metric: Metric, seed: int) -> Bootstrap:
        # Seed with the digest of the splits, so that a data set's name and order have no effect.
        rng = create_generator(seed, "bootstrap", stack.info.splits)
        if metric.needs_scores:
            in_bag, out_of_bag = _resample_auc(stack, rng)
        elif metric.needs_probabilities:
            in_bag, out_of_bag = _resample_losses(stack, rng, metric)
        else:
            counts = _resample_counts(stack, rng, metric)
            in_bag, out_of_bag = metric.compute(counts, stack.positive)
        # Centring on the full score removes the small-sample bias and keeps the selection bias.
        centre = compute_masked_mean(out_of_bag, ~np.isnan(out_of_bag), 0)
        return cls(in_bag, out_of_bag - centre + stack.score_repeats(metric).mean(1))

    def take(self, indices: Sequence[int]) -> Bootstrap:
        return Bootstrap(self.in_bag[:, indices], self.out_of_bag[:, indices])


def correct_selection_bias(
    bootstraps: Sequence[Bootstrap], weights: Floats, best: float, sign: int
) -> float:
    """Return the out-of-bag score of the pipeline with the best in-bag mean over the data sets."""
    in_bag = sign * np.stack([bootstrap.in_bag for bootstrap in bootstraps])
    out_of_bag = sign * np.stack([bootstrap.out_of_bag for bootstrap in bootstraps])
    # A data set with no defined score in a draw is ignored; otherwise an undefined score loses.
    is_empty = np.isnan(in_bag).all(2, keepdims=True)
    means = np.where(is_empty, 0, np.nan_to_num(in_bag, nan=-np.inf))
    means = np.average(means, 0, weights).round(SIGNIFICANT_DIGITS)
    is_selected = means == means.max(1, keepdims=True)
    scores = compute_masked_mean(out_of_bag, is_selected & ~np.isnan(out_of_bag))
    mean = compute_masked_mean(scores, ~np.isnan(scores)) @ weights
    return sign * float(np.minimum(mean, sign * best))


def _resample_sums(stack: PredictionStack, rng: Generator, values: Floats) -> Floats:
    """Sum ... x samples under each bootstrap, into 2 (in bag, out of bag) x bootstraps x ...."""
    tested = (stack.fold[0] >= 0).any(0)
    units = np.unique(stack.units[tested], return_inverse=True)[1]
    unit_count, rows = int(units.max()) + 1, values.reshape(-1, len(tested))[:, tested]
    sums, step = np.empty((len(rows), 2, BOOTSTRAP_COUNT)), max(MAX_BLOCK_DRAWS // len(units), 1)
    for start in range(0, BOOTSTRAP_COUNT, step):
        draws = rng.integers(unit_count, size=(min(step, BOOTSTRAP_COUNT - start), unit_count))
        draws += unit_count * np.arange(len(draws))[:, None]
        counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)[:, units]
        weights = np.vstack([counts, counts == 0], dtype=float)
        sums[..., start : start + step] = (rows @ weights.T).reshape(len(rows), 2, -1)
    # The bootstraps stay last in memory: sums over a short last axis are slow.
    return np.moveaxis(sums.reshape(*values.shape[:-1], 2, BOOTSTRAP_COUNT), (-2, -1), (0, 1))


def _resample_counts(stack: PredictionStack, rng: Generator, metric: Metric) -> ClassCounts:
    codes, size = np.arange(len(stack.info.classes)), len(stack.pipelines)
    member = stack.info.y == codes[:, None]
    parts = [stack.correct.sum(1)[:, None] * member, (stack.fold[0] >= 0).sum(0) * member[None]]
    if metric.weighting in (None, Weighting.NEGATIVES):  # The others need no predicted counts.
        parts.append(np.stack([(stack.predicted == code).sum(1) for code in codes], 1))
    sums = _resample_sums(stack, rng, np.vstack(parts, dtype=float))
    correct, support, predicted = np.split(sums, [size, size + 1], 2)
    zeros = np.broadcast_to(0.0, correct.shape)
    return ClassCounts(correct, np.broadcast_to(support, correct.shape), predicted, *[zeros] * 4)


def _resample_losses(stack: PredictionStack, rng: Generator, metric: Metric) -> Floats:
    losses = stack.losses[metrics.LOSS_METRICS.index(metric)].mean(1)
    sums = _resample_sums(stack, rng, np.vstack([losses, np.ones(losses.shape[1])]))
    return metrics.divide_or_nan(sums[..., :-1], sums[..., -1:])


def _resample_auc(stack: PredictionStack, rng: Generator) -> Floats:
    """Approximate AUC to first order in the weights, from the mean placements (DeLong 1988)."""
    parts, observed = [], []
    for code in stack.curve_classes:
        placements = compute_placements(*stack.stack_class_scores(code)).reshape(stack.fold.shape)
        sums, counts = np.nansum(placements, axis=1), (~np.isnan(placements)).sum(1)
        member = stack.info.y == code
        # All pipelines with scores have placements for the same samples, so one row counts them.
        parts.append(np.vstack([sums, counts.max(0)]) * np.stack([member, ~member])[:, None])
        observed.append(metrics.divide_or_nan(sums.sum(1), counts.sum(1)))
    totals = _resample_sums(stack, rng, np.stack(parts))
    aucs = metrics.divide_or_nan(totals[..., :-1], totals[..., -1:]).sum(-2) - observed
    return compute_masked_mean(aucs, ~np.isnan(aucs), -2)
