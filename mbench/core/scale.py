"""The scale of an expression matrix, and whether new samples are on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mbench.core.arrays import Floats

SAMPLED_GENES, SAMPLED_ROWS = 2048, 200
MIN_GENES = 5
# Limits beyond the training samples' own range. log2 and log10 differ by a factor of 3.3.
MAX_SPREAD_RATIO, MAX_TAIL_RATIO, MAX_CENTER_SHIFT = 2.5, 3.0, 0.5


@dataclass(frozen=True)
class ScaleSummary:
    """Per-sample statistics, each as its (minimum, median, maximum) over the training samples.

    `low`, `center` and `high` are a sample's 1st, 50th and 99th percentiles, and `spread` is
    `high - low`. `tail` is the skewness measure of `_describe_samples`. All fields are empty if
    there are too few genes. `ScaleSummary(**dataclasses.asdict(summary))` survives JSON.
    """

    low: tuple[float, ...] = ()
    center: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    spread: tuple[float, ...] = ()
    tail: tuple[float, ...] = ()

    @classmethod
    def from_matrix(cls, X: Floats) -> Self:
        """Summarize the numeric gene columns `X`, in which NaN is missing."""
        if not len(statistics := _describe_samples(X)):
            return cls()
        return cls(*map(tuple, np.quantile(statistics, [0, 0.5, 1], axis=0).T.tolist()))

    def describe_mismatch(self, X: Floats, ignore_factor: bool = False) -> str | None:
        """Return a sentence if the typical row of `X`, which has the same genes, is off scale.

        Set `ignore_factor` if each sample is divided by its library size before use.
        """
        if not self.spread or not len(statistics := _describe_samples(X)):
            return None
        low, center, high, spread, tail = np.median(statistics, axis=0)

        def exceeds_ratio(value: float, reference: tuple[float, ...], ratio: float) -> bool:
            return not reference[0] / ratio <= value <= reference[-1] * ratio

        if ignore_factor:
            differs = low < 0 <= self.low[0] or exceeds_ratio(tail, self.tail, MAX_TAIL_RATIO)
            # Logarithms of shallow counts have a similar tail, but a much smaller range.
            differs |= tail < self.tail[0] and spread < self.spread[0] / 20
        else:
            margin = MAX_CENTER_SHIFT * self.spread[1]
            differs = not self.center[0] - margin <= center <= self.center[-1] + margin
            differs |= exceeds_ratio(spread, self.spread, MAX_SPREAD_RATIO)
        if not differs:
            return None
        return (
            f"The new samples are on another scale: their values run from {low:,.4g} to "
            f"{high:,.6g}, and the training samples' from {self.low[1]:,.4g} to "
            f"{self.high[1]:,.6g} (1st to 99th percentile)."
        )


def _describe_samples(X: Floats) -> Floats:
    """Return the fields of `ScaleSummary` for a subsample of the non-constant rows.

    The tail is the spread over the median excess above `low`: about 2 for logarithms, and over 10
    for counts or intensities. It ignores values at `low`, which are the majority in sparse data.
    """
    statistics = []
    for row in X[:: len(X) // SAMPLED_ROWS + 1, :: X.shape[1] // SAMPLED_GENES + 1]:
        values = np.sort(row[np.isfinite(row)]).astype(float)
        if (count := len(values)) < MIN_GENES:
            continue
        low, center, high = values[[count // 100, count // 2, -1 - count // 100]]
        if high > low:
            excess = values[(np.searchsorted(values, low, "right") + count) // 2] - low
            statistics.append([low, center, high, high - low, (high - low) / excess])
    return np.array(statistics)
