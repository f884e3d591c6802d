"""Summaries of the training samples, which recognise new samples that are unlike them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from mbench.core.arrays import Bools, Floats
from mbench.core.scale import ScaleSummary
from mbench.pipeline.estimator_adapter import FittedStep

MAX_Z_SCORE = 10.0
"""Caps one gene's share of a distance, since raw intensities have heavy tails."""
MAX_MAGNITUDE_RATIO = 3.0


@dataclass(frozen=True, eq=False)
class ScaleCheck:
    """Decides whether a file is on the training scale, by the rule for a test cohort.

    With too few genes for that rule, `summary` is empty and the values' magnitude decides.
    """

    summary: ScaleSummary
    invariance: str | None
    min_magnitude: float
    max_magnitude: float

    @classmethod
    def fit(cls, values: Floats, steps: Sequence[FittedStep]) -> Self:
        """Summarise the numeric genes that a pipeline with these `steps` receives."""
        invariance = None
        for step in steps:
            invariance = getattr(step.estimator, "invariance", None)
            if invariance or (step.selected is None and not is_stateless(step)):
                break
        magnitudes = _compute_magnitudes(values)
        # Values on both sides of 0 may be arbitrarily small.
        minimum = 0.0 if (values <= 0).any() else float(magnitudes.min(initial=np.inf))
        maximum = float(magnitudes.max(initial=0))
        return cls(ScaleSummary.from_matrix(values), invariance, minimum, maximum)

    def describe_mismatch(self, values: Floats) -> str | None:
        if self.invariance == "monotone":
            return None
        if self.summary.spread:
            return self.summary.describe_mismatch(values, self.invariance == "scale")
        if self.invariance or not self.max_magnitude or np.isnan(values).all():
            return None
        magnitude, ratio = np.median(_compute_magnitudes(values)), MAX_MAGNITUDE_RATIO
        if self.min_magnitude / ratio <= magnitude <= self.max_magnitude * ratio:
            return None
        return (
            f"The new samples are on another scale: their typical magnitude is {magnitude:,.4g}, "
            f"and the training samples' is {self.min_magnitude:,.4g} to {self.max_magnitude:,.4g}."
        )


def is_stateless(step: FittedStep) -> bool:
    return bool(getattr(step.estimator, "stateless", False))


def _compute_magnitudes(values: Floats) -> Floats:
    return np.asarray(np.nanmean(np.abs(values[~np.isnan(values).all(axis=1)]), axis=1))


@dataclass(frozen=True, eq=False)
class OutlierDetector:
    """Flags a sample whose mean absolute z-score over the genes exceeds `max_distance`."""

    mean: Floats
    deviation: Floats
    max_distance: float

    @classmethod
    def fit(cls, values: Floats) -> Self:
        """Summarise samples x genes `values`, in which every gene has two distinct values."""
        counts, mean = np.isfinite(values).sum(axis=0), np.nanmean(values, axis=0)
        differences, inflation = values - mean, counts / (counts - 1)
        total = np.nansum(differences**2, axis=0)
        deviation = np.sqrt(total / (counts - 1))
        # As in SAM, a constant added to each deviation damps the genes that barely vary.
        offset = np.quantile(deviation, 0.1) / 4
        # Each training sample is measured against the others only, as a new one will be.
        variance = np.maximum(total - differences**2 * inflation, 0) / np.maximum(counts - 2, 1)
        distances = _compute_distances(differences * inflation, np.sqrt(variance) + offset)
        median, upper = np.quantile(distances, [0.5, 0.95])
        spread = np.median(np.abs(distances - median)) / ndtri(0.75)  # The scaled MAD.
        limit = min(max(1.5 * median, median + 4 * spread, 1.25 * upper), MAX_Z_SCORE / 2)
        return cls(mean, deviation + offset, float(limit))

    def flag_samples(self, values: Floats) -> Bools:
        return _compute_distances(values - self.mean, self.deviation) > self.max_distance


def _compute_distances(differences: Floats, deviation: Floats) -> Floats:
    """Return each row's mean absolute z-score; 0 if it has no values. Overwrites `differences`."""
    np.abs(differences, out=differences)
    differences /= deviation
    np.minimum(differences, MAX_Z_SCORE, out=differences)
    if not (is_missing := np.isnan(differences)).any():
        return np.asarray(differences.mean(axis=1))
    return np.asarray(np.nansum(differences, axis=1) / np.maximum((~is_missing).sum(axis=1), 1))
