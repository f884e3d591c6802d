"""Metrics as functions of per-class counts, vectorized over pipelines. NaN means undefined."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import ArrayLike

from mbench.core.arrays import Floats, Ints
from mbench.core.errors import create_option_error, suggest_name

MIN_PROBABILITY = float(np.finfo(float).eps)  # As in scikit-learn, it keeps the log loss finite.


def divide_or_nan(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Divide elementwise, with NaN where `denominator` is 0."""
    quotient: Floats = np.divide(numerator, np.where(np.equal(denominator, 0), np.nan, denominator))
    return quotient


def compute_masked_mean(values: Floats, where: ArrayLike, axis: int = -1) -> Floats:
    """Average the values that `where` selects, with NaN if it selects none."""
    mask = np.broadcast_to(where, values.shape)
    return divide_or_nan(np.where(mask, values, 0).sum(axis), mask.sum(axis))


def contains_probabilities(scores: Floats) -> bool:
    """Return whether the rows of ... x classes `scores`, except those of NaN, are distributions."""
    totals = scores.sum(-1)
    return not ((scores < 0).any() or (abs(totals - 1) > 1e-4).any() or np.isnan(totals).all())


def compute_losses(truth: Ints, scores: Floats) -> Floats:
    """Compute each sample's Brier score and log loss, as 2 x ... x samples.

    They are NaN unless `scores` are probabilities. As in scikit-learn, the Brier score sums over
    the classes, and is halved for two.
    """
    if not contains_probabilities(scores):
        return np.full((2, *scores.shape[:-1]), np.nan)
    member = truth[..., None] == np.arange(scores.shape[-1])
    brier = ((scores - member) ** 2).sum(-1) / (2 if scores.shape[-1] == 2 else 1)
    return np.stack([brier, -np.log(np.clip((scores * member).sum(-1), MIN_PROBABILITY, 1))])


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """The sufficient statistics of all metrics, as ... x classes. They are additive over folds.

    `auc_sum` adds up a class's within-fold AUCs, and `auc_count` counts the folds that have one.
    `brier_sum` and `log_loss_sum` add up the losses of a class's samples.
    """

    true_positives: Floats
    support: Floats
    predicted_count: Floats
    auc_sum: Floats
    auc_count: Floats
    brier_sum: Floats
    log_loss_sum: Floats

    @classmethod
    def from_predictions(
        cls,
        truth: Ints,
        predicted: Ints,
        fold: Ints,
        fold_count: int,
        class_count: int,
        losses: Floats | None = None,
    ) -> ClassCounts:
        """Count ... x samples predictions into ... x folds x classes, without AUC.

        `losses` is the result of `compute_losses`.
        """
        shape = (*predicted.shape[:-1], fold_count, class_count)
        runs = np.arange(np.prod(shape[:-2], dtype=int)).reshape(*shape[:-2], 1)
        offset, tested = (runs * fold_count + fold) * class_count, predicted >= 0
        true_bins, predicted_bins = (offset + truth)[tested], (offset + predicted)[tested]
        counts = (
            np.bincount(bins, minlength=np.prod(shape)).reshape(shape).astype(float)
            for bins in (true_bins[true_bins == predicted_bins], true_bins, predicted_bins)
        )
        sums = [np.full(shape, np.nan)] * 2
        if losses is not None:
            sums = [np.bincount(true_bins, x[tested], sums[0].size).reshape(shape) for x in losses]
        return cls(*counts, *[np.zeros(shape)] * 2, *sums)

    def map(self, function: Callable[[Floats], Floats]) -> ClassCounts:
        return ClassCounts(*map(function, vars(self).values()))

    def sum_folds(self) -> ClassCounts:
        return self.map(lambda counts: counts.sum(-2))

    @property
    def negatives(self) -> Floats:
        """The number of samples outside each class."""
        return np.asarray(self.support.sum(-1, keepdims=True) - self.support)


class Response(Enum):
    """The output of a classifier that a metric is computed from."""

    LABELS, SCORES, PROBABILITIES = range(3)


class Interval(Enum):
    """A kind of confidence interval, by the trials that it counts."""

    ALL_SAMPLES, POSITIVES, NEGATIVES, PREDICTIONS, JACCARD, RANKED_PAIRS, CORRELATION = range(7)
    MEAN_LOSS = 7


class Weighting(Enum):
    """What has equal weight in a metric that is a weighted fraction of correct predictions."""

    SAMPLES, CLASSES, POSITIVES, NEGATIVES = range(4)


@dataclass(frozen=True)
class Metric:
    """A measure of performance.

    Attributes
    ----------
    overall, per_class : callable or None
        The formula for all classes together, and for each class against the rest.
    chance_level : callable
        The score of a constant prediction, from the majority rate and the number of classes.
        NaN if that is no useful baseline.
    """

    name: str
    title: str
    interval: Interval
    overall: Callable[[ClassCounts], Floats] | None = None
    per_class: Callable[[ClassCounts], Floats] | None = None
    weighting: Weighting | None = None
    chance_level: Callable[[float, int], float] = lambda *_: np.nan
    response: Response = Response.LABELS
    higher_is_better: bool = True
    is_percentage: bool = True
    bounds: tuple[float, float] = (0, 1)

    @property
    def uses_positive_class(self) -> bool:
        """Whether it is the positive class's value, or without one the mean over classes."""
        return self.overall is None

    @property
    def needs_scores(self) -> bool:
        """Whether it ranks the samples of each fold by their scores."""
        return self.response is Response.SCORES

    @property
    def needs_probabilities(self) -> bool:
        return self.response is Response.PROBABILITIES

    @property
    def sign(self) -> int:
        """The factor that makes higher values better."""
        return 1 if self.higher_is_better else -1

    def compute(self, counts: ClassCounts, positive: int | None = None) -> Floats:
        if self.overall:
            return self.overall(counts)
        values = self.compute_per_class(counts)
        if positive is None:
            return compute_masked_mean(values, counts.support > 0)
        return values[..., positive]

    def compute_per_class(self, counts: ClassCounts) -> Floats:
        return self.per_class(counts) if self.per_class else np.full(counts.support.shape, np.nan)


def _compute_mcc(counts: ClassCounts) -> Floats:
    """Compute the multiclass Matthews correlation coefficient (Gorodkin 2004)."""
    actual, predicted = (
        divide_or_nan(n, n.sum(-1, keepdims=True)) for n in (counts.support, counts.predicted_count)
    )
    covariance = ACCURACY.compute(counts) - (actual * predicted).sum(-1)
    variances = (1 - (actual**2).sum(-1)) * (1 - (predicted**2).sum(-1))
    return divide_or_nan(covariance, np.sqrt(variances))


# fmt: off
ACCURACY: Metric = Metric(
    "accuracy", "Accuracy", Interval.ALL_SAMPLES, weighting=Weighting.SAMPLES,
    overall=lambda c: divide_or_nan(c.true_positives.sum(-1), c.support.sum(-1)),
    chance_level=lambda majority_rate, _: majority_rate,
)
SENSITIVITY = Metric(
    "sensitivity", "Sensitivity", Interval.POSITIVES, weighting=Weighting.POSITIVES,
    per_class=lambda c: divide_or_nan(c.true_positives, c.support),
)
BALANCED_ACCURACY = Metric(
    "balanced_accuracy", "Balanced accuracy", Interval.POSITIVES, weighting=Weighting.CLASSES,
    overall=lambda c: np.where((c.support > 0).sum(-1) > 1, SENSITIVITY.compute(c), np.nan),
    per_class=SENSITIVITY.per_class,
    chance_level=lambda _, class_count: 1 / class_count if class_count else np.nan,
)
SPECIFICITY = Metric(
    "specificity", "Specificity", Interval.NEGATIVES, weighting=Weighting.NEGATIVES,
    per_class=lambda c: 1 - divide_or_nan(c.predicted_count - c.true_positives, c.negatives),
)
PPV = Metric(
    "ppv", "PPV", Interval.PREDICTIONS,
    per_class=lambda c: divide_or_nan(c.true_positives, c.predicted_count),
)
F1 = Metric(
    "f1", "F1", Interval.JACCARD,
    per_class=lambda c: divide_or_nan(2 * c.true_positives, c.support + c.predicted_count),
)
MCC = Metric(
    "mcc", "MCC", Interval.CORRELATION, _compute_mcc,
    chance_level=lambda *_: 0.0, is_percentage=False, bounds=(-1, 1),
)
AUC: Metric = Metric(
    "auc", "AUC", Interval.RANKED_PAIRS, response=Response.SCORES,
    overall=lambda c: compute_masked_mean(AUC.compute_per_class(c), c.auc_count > 0),
    per_class=lambda c: divide_or_nan(c.auc_sum, c.auc_count),
    chance_level=lambda *_: 0.5, is_percentage=False,
)
BRIER = Metric(
    "brier", "Brier score", Interval.MEAN_LOSS, response=Response.PROBABILITIES,
    overall=lambda c: divide_or_nan(c.brier_sum.sum(-1), c.support.sum(-1)),
    higher_is_better=False, is_percentage=False, bounds=(0, 2),
)
LOG_LOSS = Metric(
    "log_loss", "Log loss", Interval.MEAN_LOSS, response=Response.PROBABILITIES,
    overall=lambda c: divide_or_nan(c.log_loss_sum.sum(-1), c.support.sum(-1)),
    higher_is_better=False, is_percentage=False, bounds=(0, np.inf),
)
# fmt: on
LOSS_METRICS = [BRIER, LOG_LOSS]  # In the order of `compute_losses`.
ALL_METRICS = [ACCURACY, BALANCED_ACCURACY, SENSITIVITY, SPECIFICITY, PPV, F1, MCC, AUC]
ALL_METRICS += LOSS_METRICS
ONE_CLASS_METRICS = [metric for metric in ALL_METRICS if metric.uses_positive_class]


def get_metric(name: str) -> Metric:
    """Look up a metric. An unknown name raises `InputError`."""
    metrics = {metric.name: metric for metric in ALL_METRICS}
    if name not in metrics:
        raise create_option_error("metric", name, "a metric", suggest_name(name, metrics))
    return metrics[name]
