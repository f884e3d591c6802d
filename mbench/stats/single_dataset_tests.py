"""Tests between pipelines on one data set."""

from collections.abc import Mapping
from dataclasses import replace
from math import lcm

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.evaluation import metrics
from mbench.evaluation.metrics import Metric, Weighting
from mbench.stats.comparison import Comparison, count_required_units
from mbench.stats.exact import (
    Tails,
    compute_sign_flip_tails,
    compute_sign_tails,
    compute_t_margin,
    subtract_scores,
)
from mbench.stats.intervals import CROSS_VALIDATION_WEIGHT
from mbench.stats.prediction_stack import PredictionStack

MAX_CLASS_WEIGHT = 1000  # Approximate. Small integer weights keep the test exact.
NO_VALID_TEST = (
    "leave-one-out has no valid test, as its models share nearly all their training samples; "
    "use --protocol cv"
)


def compare_pipelines(
    stack: PredictionStack,
    metric: Metric,
    indices: Mapping[str, int],
    reference: str | None = None,
    alternative: str = "two-sided",
) -> Comparison:
    """Run the protocol's paired test on the pipelines at `indices` of `stack`."""
    test = stack.info.protocol.paired_test
    # Only a weighted fraction of correct predictions has an exact test. A mean specificity is none.
    is_class_mean = metric.uses_positive_class and len(stack.present_classes) != 2
    if test == "mcnemar" and (metric.weighting is None or is_class_mean):
        metric = metrics.BALANCED_ACCURACY
    values = stack.score_repeats(metric).mean(1)
    means = {name: float(values[index]) for name, index in indices.items()}
    comparison = Comparison(
        list(means), means, (), None, alternative, reference, [stack.info.name], metric=metric.name
    )
    if test is None or not (pairs := comparison.list_pairs()):
        reason = comparison.explain_no_pairs() if test else NO_VALID_TEST
        return replace(comparison, untested=reason)
    a, b = np.array(list(indices.values()))[np.transpose(pairs)]
    run_test = {"corrected_t": _run_corrected_t_test, "mcnemar": _run_mcnemar_test}[test]
    return run_test(comparison, stack, metric, a, b)


def _run_corrected_t_test(
    comparison: Comparison, stack: PredictionStack, metric: Metric, a: Ints, b: Ints
) -> Comparison:
    counts = stack.counts_with_auc if metric.needs_scores else stack.counts
    if metric.weighting is Weighting.CLASSES:  # Average over the classes that a fold has.
        values = fold_scores = metrics.SENSITIVITY.compute(counts)
    else:
        values = fold_scores = metric.compute(counts, stack.positive)
    # Fold scores are biased if a fold lacks a class, or for a ratio of a fold's few predictions.
    # Jackknife pseudo-values replace them then.
    has_all_classes = (counts.support[..., stack.present_classes] > 0).all()
    is_linear = metric.weighting is not None or metric.needs_scores
    is_sample_mean = metric.weighting is Weighting.SAMPLES or metric.needs_probabilities
    if not is_sample_mean and not (has_all_classes and is_linear):
        rest = metric.compute(counts.map(lambda n: n.sum(2, keepdims=True) - n), stack.positive)
        influence = (rest.shape[2] - 1) * (rest.mean(2, keepdims=True) - rest)
        values = stack.score_repeats(metric)[..., None] + influence
    differences = metric.sign * _subtract_defined(values[a], values[b])
    tails, margins = _compute_t_tails(differences, len(np.unique(stack.units)))
    # A metric that is undefined without a single fold is no evidence.
    is_undefined = np.isnan(values[a] + values[b]).any((1, 2))
    tails[is_undefined], margins[is_undefined] = Tails(), np.nan
    gains = metric.sign * _subtract_defined(fold_scores[a], fold_scores[b]).reshape(len(a), -1)
    return comparison.add_tests("corrected_t", gains, {"corrected_t": tails}, margins)


def _subtract_defined(a: Floats, b: Floats) -> Floats:
    """Return `a - b`, with 0 where either is undefined."""
    defined = ~np.isnan(a + b)
    return subtract_scores(np.where(defined, a, 0), np.where(defined, b, 0))


def _compute_t_tails(gains: Floats, unit_count: int) -> tuple[Floats, Floats]:
    """Run Nadeau and Bengio's test on pairs x repeats x folds; return its tails and margins.

    Repeats add no degree of freedom.
    """
    from scipy.special import stdtr

    k, flat = gains.shape[2], gains.reshape(len(gains), -1)
    mean, variance = flat.mean(1), flat.var(1, ddof=1) * (1 / k + 1 / (k - 1))
    # If no fold differs from another, use the variance of a count of discordant units, plus one.
    is_constant, size = np.ptp(flat, axis=1) == 0, unit_count * CROSS_VALIDATION_WEIGHT
    errors = np.sqrt(np.where(is_constant, (abs(mean) + 1 / unit_count) / size, variance))
    tails: Floats = stdtr(k - 1, np.column_stack([-mean, mean]) / errors[:, None])
    for pair in np.flatnonzero(is_constant):  # The sign test is valid too, and exact.
        exact = compute_sign_tails(gains[pair, 0])
        tails[pair] = tails[pair] if mean[pair] and tails[pair].min() < min(exact) else exact
    return tails, compute_t_margin(errors, k - 1)


def _run_mcnemar_test(
    comparison: Comparison, stack: PredictionStack, metric: Metric, a: Ints, b: Ints
) -> Comparison:
    """Flip the sign of each unit's gain, both unweighted and weighted as in `metric`."""
    weights = _compute_class_weights(stack, metric)[stack.info.y[stack.tested]]
    units = np.unique(stack.units[stack.tested], return_inverse=True)[1]
    required = count_required_units(len(a), comparison.alternative)
    if (unit_count := len(np.unique(units[weights > 0]))) < required:
        reason = (
            f"no result could pass Holm's test at 5%, which takes at least {required} test "
            f"{'samples' if stack.info.groups is None else 'groups'} here, not {unit_count}; "
            "use --protocol cv"
        )
        return replace(comparison, untested=reason)
    test = "mcnemar" if metric.weighting is Weighting.SAMPLES else "weighted_mcnemar"
    gains, tails = (stack.correct[a, 0].astype(int) - stack.correct[b, 0])[:, stack.tested], {}
    for name, rows in {"mcnemar": gains, test: gains * weights}.items():
        sums = np.array([np.bincount(units, row) for row in rows], float)
        tails[name] = np.array([compute_sign_flip_tails(row) for row in sums.astype(np.int64)])
    # Wald's interval, with one more discordant unit each way (as in Bonett and Price 2012).
    sizes = np.bincount(units, weights)
    residuals = sums - sums.sum(1, keepdims=True) * sizes / sizes.sum()
    variances = (residuals**2).sum(1) + 2 * (sizes**2).sum() / sizes.sum() * sizes.max()
    return comparison.add_tests(
        test, sums, tails, compute_holdout_margin(stack, np.sqrt(variances) / sizes.sum())
    )


def compute_holdout_margin(stack: PredictionStack, standard_error: Floats) -> Floats:
    """Return the half-width of a difference's interval. The small classes limit its precision."""
    pairs = np.unique(np.column_stack([stack.info.y, stack.units])[stack.tested], axis=0)
    sizes = np.unique(pairs[:, 0], return_counts=True)[1]
    return compute_t_margin(
        standard_error, max(int(len(sizes) ** 2 / (1 / sizes).sum() / 2) - 1, 1)
    )


def _compute_class_weights(stack: PredictionStack, metric: Metric) -> Ints:
    """Return the contribution of a correct prediction in each class, scaled to integers."""
    sizes: Ints = stack.counts.support[0, 0].sum(0).astype(np.int64)
    if metric.weighting is Weighting.CLASSES:
        scale = min(lcm(*sizes[sizes > 0].tolist()), MAX_CLASS_WEIGHT * int(sizes[sizes > 0].min()))
        return np.array([max(round(scale / max(size, 1)), 1) for size in sizes.tolist()])
    if metric.weighting is Weighting.SAMPLES:
        return np.ones_like(sizes)
    is_positive = np.arange(len(sizes)) == stack.positive
    return np.where(is_positive == (metric.weighting is Weighting.POSITIVES), 1, 0)
