"""95% confidence intervals, as arrays whose first axis holds the lower and the upper bound.

Sample sizes are those of one repeat: repeats reuse the samples, so they never narrow an interval.
"""

import numpy as np

from mbench.core.arrays import Bools, Floats
from mbench.evaluation.metrics import (
    LOSS_METRICS,
    Interval,
    Metric,
    compute_masked_mean,
    divide_or_nan,
)
from mbench.stats.prediction_stack import PredictionStack

Z = 1.959963984540054
CROSS_VALIDATION_WEIGHT = 0.5  # Each sample also trains the models that predict the others.
ERROR_LOSSES = (0.9**2, -np.log(0.1))  # Of an error with probability 0.9, for `LOSS_METRICS`.


def compute_wilson_bounds(proportion: Floats, size: Floats) -> Floats:
    weight = divide_or_nan(Z**2, size)
    centre = proportion + weight / 2
    radius = np.sqrt(weight * np.maximum(proportion * (1 - proportion), 0) + weight**2 / 4)
    return np.stack([centre - radius, centre + radius]) / (1 + weight)


def _compute_joint_size(sizes: Floats, mask: Bools) -> Floats:
    """Return the size of one sample that is as precise as the mean of the classes' proportions."""
    return divide_or_nan(mask.sum(-1), compute_masked_mean(divide_or_nan(1, sizes), mask))


def _compute_mover_bounds(proportions: Floats, sizes: Floats, mask: Bools) -> Floats:
    """Compute the interval of a mean over classes, by MOVER (Zou and Donner 2008).

    It undercovers with many small classes, so beyond two it is widened to contain Wilson's.
    """
    count, mean = mask.sum(-1), compute_masked_mean(proportions, mask)
    squares = (compute_wilson_bounds(proportions, sizes) - proportions) ** 2
    below, above = np.sqrt(divide_or_nan(compute_masked_mean(squares, mask), count))
    wilson = compute_wilson_bounds(mean, _compute_joint_size(sizes, mask))
    low, high = np.where(count > 2, wilson, mean)
    return np.stack([np.minimum(mean - below, low), np.maximum(mean + above, high)])


def _compute_loss_bounds(stack: PredictionStack, index: int, weight: float) -> Floats:
    """Compute the interval of a mean loss from a gamma distribution (Fay and Feuer 1997).

    Rare confident errors dominate the mean, so the upper bound allows for one more of them.
    """
    from scipy.special import gammaincinv

    losses = stack.losses[index][..., stack.tested].mean(1)
    mean, size = losses.mean(1), losses.shape[1]
    units = np.unique(stack.units[stack.tested], return_inverse=True)[1]
    sums = np.array([np.bincount(units, row) for row in losses - mean[:, None]])
    variance = (sums**2).sum(1) / size**2 / weight + 1e-18
    step = np.maximum(losses.max(1), ERROR_LOSSES[index]) / sums.shape[1]
    means, variances = np.stack([mean + 1e-12, mean + step]), [variance, variance + step**2]
    bounds = gammaincinv(means**2 / variances, [[0.025], [0.975]]) * variances / means
    return np.asarray(bounds)


class IntervalEstimator:
    """The intervals of a stack's scores, from its counts averaged over the repeats."""

    def __init__(self, stack: PredictionStack) -> None:
        self.stack, self.positive = stack, stack.positive
        self.counts = stack.pool_counts(with_auc=True).map(lambda counts: counts.mean(1))
        sizes = np.zeros((int(stack.units.max()) + 1, len(stack.info.classes)))
        np.add.at(sizes, (stack.units[stack.tested], stack.info.y[stack.tested]), 1)
        totals = sizes.sum(1, keepdims=True)
        self.weight = weight = 1 if stack.info.protocol.is_holdout else CROSS_VALIDATION_WEIGHT
        # Kish's effective size per sample, which treats the samples of a group as copies.
        self.positive_weight, self.negative_weight, self.sample_weight = (
            weight * divide_or_nan(n.sum(0), (n**2).sum(0)) for n in (sizes, totals - sizes, totals)
        )

    def compute_class_bounds(self, metric: Metric, values: Floats) -> Floats:
        sizes = self._count_trials(metric.interval, values)
        if metric.interval is Interval.JACCARD:  # F1 increases with Jaccard's index, a proportion.
            jaccard = compute_wilson_bounds(values / (2 - values), sizes)
            return 2 * jaccard / (1 + jaccard)
        return compute_wilson_bounds(values, sizes)

    def compute_bounds(self, metric: Metric, values: Floats, class_values: Floats) -> Floats:
        kind, support = metric.interval, self.counts.support
        if kind is Interval.MEAN_LOSS:
            return _compute_loss_bounds(self.stack, LOSS_METRICS.index(metric), self.weight)
        if kind is Interval.ALL_SAMPLES:
            return compute_wilson_bounds(values, support.sum(-1) * self.sample_weight)
        if kind is Interval.CORRELATION:  # Approximately accuracy, rescaled so that chance is 0.
            chance = np.minimum(divide_or_nan(1, (support > 0).sum(-1)), 0.5)
            size = _compute_joint_size(support * self.positive_weight, support > 0)
            bounds = compute_wilson_bounds(np.clip(chance + values * (1 - chance), 0, 1), size)
            return np.asarray((bounds - chance) / (1 - chance))
        if metric.uses_positive_class and self.positive is not None:
            return self.compute_class_bounds(metric, class_values)[..., self.positive]
        # An error lowers the F1 of two classes, so their mean counts each sample once.
        trials = Interval.POSITIVES if kind is Interval.JACCARD else kind
        sizes = self._count_trials(trials, class_values)
        if kind is not Interval.RANKED_PAIRS:
            return _compute_mover_bounds(class_values, sizes, support > 0)
        mask = self.counts.auc_count > 0  # Two classes share one AUC, so nothing is averaged.
        binary = compute_wilson_bounds(values, compute_masked_mean(sizes, mask))
        return np.where(mask.sum(-1) == 2, binary, _compute_mover_bounds(class_values, sizes, mask))

    def _count_trials(self, kind: Interval, values: Floats) -> Floats:
        """Return the effective number of independent trials behind each class's value."""
        counts, min_weight = self.counts, np.fmin(self.positive_weight, self.negative_weight)
        positives = counts.support * self.positive_weight
        negatives = counts.negatives * self.negative_weight
        if kind is Interval.RANKED_PAIRS:
            # Hanley and McNeil's variance in Newcombe's form, with only the pairs within folds.
            shape = (1 - values) / (2 - values) + values / (1 + values)
            covariance = np.maximum((positives + negatives) / 2 - 1, 0) * shape
            return positives * negatives / (np.maximum(counts.auc_count, 1) + covariance)
        union = counts.support + counts.predicted_count - counts.true_positives
        return {
            Interval.POSITIVES: positives,
            Interval.NEGATIVES: negatives,
            Interval.PREDICTIONS: counts.predicted_count * min_weight,
            Interval.JACCARD: union * min_weight,
        }[kind]
