"""The calibration of predicted probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mbench.core.arrays import Floats, Ints

BIN_COUNT = 10


@dataclass(frozen=True, eq=False)
class Reliability:
    """The mean probability and the accuracy of the most probable class, in each non-empty bin."""

    confidence: Floats
    accuracy: Floats
    counts: Ints

    @property
    def error(self) -> float:
        """The expected calibration error (Guo et al. 2017)."""
        return float(np.average(abs(self.accuracy - self.confidence), weights=self.counts))


def compute_reliability(truth: Ints, probabilities: Floats) -> Reliability:
    """Bin ... x samples x classes `probabilities` by their maximum. Rows of NaN are ignored."""
    confidence = probabilities.max(-1)
    tested = ~np.isnan(confidence)
    is_correct = (probabilities.argmax(-1) == truth)[tested]
    return pool_bins(
        [Reliability(confidence[tested], 1.0 * is_correct, np.ones_like(is_correct, int))]
    )


def pool_bins(parts: Sequence[Reliability]) -> Reliability:
    confidence, accuracy, sizes = map(
        np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)
    )
    bins = np.linspace(0, 1, BIN_COUNT + 1)[1:-1].searchsorted(confidence)
    bins = np.unique(bins, return_inverse=True)[1]
    counts = np.bincount(bins, sizes).astype(int)
    confidence, accuracy = (np.bincount(bins, sizes * x) / counts for x in (confidence, accuracy))
    return Reliability(confidence, accuracy, counts)
