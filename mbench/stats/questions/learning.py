"""The score against the number of training samples, and whether it is still rising."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mbench.core.records import Key
from mbench.evaluation.metrics import get_metric
from mbench.stats.analysis import Analysis
from mbench.stats.questions import scoring
from mbench.stats.questions.scoring import Difference
from mbench.stats.scores import Score

type Trend = Literal["rising", "probably rising", "flat", "no clear rise", "at chance", "untested"]

MAX_FLAT_GAIN = 0.05
"""A curve is flat if the interval of its gain excludes this much, in units of the metric."""


@dataclass(frozen=True)
class LearningPoint:
    """The score from `fraction` of each training set, which is about `samples` samples."""

    fraction: float
    samples: int
    score: Score


@dataclass(frozen=True)
class LearningCurve:
    """`gain` is the last point minus `reference`, the scored point nearest to half the samples."""

    key: Key
    points: Sequence[LearningPoint]
    chance: float
    reference: LearningPoint
    gain: Difference
    trend: Trend


def iter_learning_curves(analysis: Analysis) -> Iterator[LearningCurve]:
    for name in analysis.results.datasets if analysis.results.study.learning_curve else ():
        for key in scoring.list_candidates(analysis, name):
            if curve := _compute_curve(analysis, key):
                yield curve


def _compute_curve(analysis: Analysis, key: Key) -> LearningCurve | None:
    full, metric = analysis.results.pipeline_predictions[key], analysis.metric
    if not (runs := dict(scoring.iter_variants(analysis, key, "fraction"))):
        return None
    runs[1.0] = full
    training_size = len(full.info.y) - np.mean([len(fit.rows) for fit in full.fits])
    points = [
        LearningPoint(fraction, round(fraction * training_size), scores[metric])
        for fraction, scores in zip(runs, scoring.score_predictions([*runs.values()]), strict=True)
    ]
    reference = min(
        points[:-1], key=lambda p: (bool(p.score.undefined_reason), abs(np.log(2 * p.fraction)))
    )
    (gain,) = scoring.compare_with_reference([full], runs[reference.fraction], metric)
    chance = scoring.compute_chance_level(analysis.scores[key], metric)
    is_at_chance = scoring.includes_chance(points[-1].score, chance, metric)
    trend = _classify_gain(gain)
    trend = "at chance" if is_at_chance and trend != "rising" else trend
    return LearningCurve(key, points, chance, reference, gain, trend)


def _classify_gain(gain: Difference) -> Trend:
    sign = get_metric(gain.metric).sign
    low, high = sorted([sign * gain.low, sign * gain.high])
    if gain.direction > 0:
        return "rising"
    if gain.untested or np.isnan(low):
        return "untested"
    if sign * gain.value > max(-low, 0):  # The interval's radius is about two standard errors.
        return "probably rising"
    return "flat" if high < MAX_FLAT_GAIN else "no clear rise"
