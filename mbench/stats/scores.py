"""Each pipeline's scores on one data set, with their intervals or why they are undefined."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan
from statistics import median
from typing import Any

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.core.records import Fit, Key
from mbench.evaluation.metrics import ALL_METRICS, AUC, ONE_CLASS_METRICS, Interval, Metric
from mbench.evaluation.protocols import Holdout
from mbench.evaluation.run_record import DatasetInfo, PipelinePredictions
from mbench.stats.intervals import IntervalEstimator
from mbench.stats.prediction_stack import PredictionStack

PER_CLASS_METRICS = [*ONE_CLASS_METRICS, AUC]


@dataclass(frozen=True, slots=True)
class Score:
    """A value with its 95% interval. If it is undefined, three NaNs and the reason."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    undefined_reason: str | None = None


@dataclass(frozen=True, eq=False)
class Scores:
    """One pipeline on one data set, indexed by metric name.

    Attributes
    ----------
    per_class : dict
        Class name -> metric name -> score, for the classes that have samples.
    averaged : bool
        Whether the one-class metrics are means over classes, for lack of a positive class.
    confusion : ndarray or None
        True x predicted counts in the order of `info.classes`, averaged over the repeats.
    only_class : str or None
        The predicted class, if the pipeline predicts only one.
    seconds : float
        The median time of one fit, with its steps.
    is_unfinished : bool
        Whether `failure` is only that some fits have not run.
    """

    metrics: Mapping[str, Score]
    per_class: Mapping[str, Mapping[str, Score]] = field(default_factory=dict)
    averaged: bool = False
    majority_rate: float = np.nan
    confusion: Floats | None = None
    only_class: str | None = None
    failure: str | None = None
    seconds: float = np.nan
    is_unfinished: bool = False

    def __getitem__(self, metric: str) -> Score:
        return self.metrics[metric]

    @classmethod
    def failed(cls, reason: str, is_unfinished: bool = False) -> Scores:
        metrics = {metric.name: Score(undefined_reason=reason) for metric in ALL_METRICS}
        return cls(metrics, failure=reason, is_unfinished=is_unfinished)


def score_predictions(
    classes: Sequence[str],
    truth: Ints,
    predicted: Ints,
    scores: Floats | None = None,
    positive: str | None = None,
    groups: Sequence[str] | None = None,
) -> Scores:
    """Score one model's predictions of independent test samples. Labels are class codes."""
    key, rows = Key("", "", False, ""), np.arange(len(truth))
    info = DatasetInfo("", classes, truth, (), (), Holdout(), 1, 1, (), positive, groups)
    fits = [Fit(key, 0, 0, 0, rows, truth, predicted, scores)]
    stack = PredictionStack(info, [PipelinePredictions.from_fits(key, info, fits, 1)])
    return dict(compute_scores(stack))[key]


def compute_scores(stack: PredictionStack) -> Iterator[tuple[Key, Scores]]:
    names, intervals, counts = stack.info.classes, IntervalEstimator(stack), stack.pool_counts(True)
    overall, per_class = {}, {}
    for metric in ALL_METRICS:
        values = stack.score_repeats(metric).mean(1)
        class_values = metric.compute_per_class(counts).mean(1)
        bounds = intervals.compute_bounds(metric, values, class_values)
        overall[metric.name] = _join_bounds(metric, values, bounds)
        if metric in PER_CLASS_METRICS:
            bounds = intervals.compute_class_bounds(metric, class_values)
            per_class[metric.name] = _join_bounds(metric, class_values, bounds)
    majority_rates = (counts.support.max(-1) / counts.support.sum(-1)).mean(1)

    def create_score(metric: Metric, i: int, code: int | None = None) -> Score:
        triple = overall[metric.name][i] if code is None else per_class[metric.name][i][code]
        if isnan(triple[0]):
            return Score(undefined_reason=_explain_nan(stack, i, metric, code))
        return Score(*triple)

    for i, pipeline in enumerate(stack.pipelines):
        predicted, size = np.flatnonzero(intervals.counts.predicted_count[i]), len(names)
        bins = (pipeline.truth * size + pipeline.predicted)[pipeline.predicted >= 0]
        scores = Scores(
            metrics={metric.name: create_score(metric, i) for metric in ALL_METRICS},
            per_class={
                names[code]: {m.name: create_score(m, i, code) for m in PER_CLASS_METRICS}
                for code in stack.present_classes
            },
            averaged=stack.positive is None and len(stack.present_classes) > 2,
            majority_rate=float(majority_rates[i]),
            confusion=np.bincount(bins, minlength=size**2).reshape(size, -1) / len(pipeline.fold),
            only_class=names[predicted[0]] if len(predicted) == 1 else None,
            seconds=median(fit.seconds for fit in pipeline.fits),
        )
        yield pipeline.key, scores


def _join_bounds(metric: Metric, values: Floats, bounds: Floats) -> Any:
    """Return nested lists that end in value, low and high."""
    low, high = np.clip(bounds, *metric.bounds)
    return np.stack([values, np.minimum(low, values), np.maximum(high, values)], axis=-1).tolist()


def _explain_nan(stack: PredictionStack, index: int, metric: Metric, code: int | None) -> str:
    if code is None and stack.lacks_positive_class(metric):
        return "no positive class is named (--positive)"
    if metric.needs_probabilities:
        return "the method gives no probabilities (--calibrate)"
    if metric.needs_scores:
        if not stack.info.protocol.scores_each_fold:
            return f"{metric.title} is computed within folds, which leave-one-out does not allow"
        if stack.pipelines[index].scores is None:
            return "the method gives no scores"
        return "no test fold holds both the class and another"
    counts, names = stack.pool_counts(False), stack.info.classes
    is_present, is_predicted = counts.support[index] > 0, counts.predicted_count[index] > 0
    code = stack.positive if code is None else code
    if metric.interval is Interval.PREDICTIONS:
        missed = ~is_predicted & (is_present if code is None else np.arange(len(names)) == code)
        name = names[int(missed.sum(0).argmax())]
        return f"never predicts '{name}'{_format_repeats(missed.any(1).tolist())}"
    if metric.uses_positive_class and code is not None and not is_present[:, code].all():
        return f"no test sample is of class '{names[code]}'"
    if (is_present.sum(1) < 2).any():
        return "the test samples are all of one class"
    return f"predicts only one class{_format_repeats((is_predicted.sum(1) < 2).tolist())}"


def _format_repeats(affected: list[bool]) -> str:
    return "" if all(affected) else f" in {sum(affected)} of {len(affected)} repeats"
