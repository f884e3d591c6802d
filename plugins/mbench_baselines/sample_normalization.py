"""The per-sample normalisation of `ensemble`, for intensities, counts, logs and log ratios."""

from dataclasses import dataclass, replace

import numpy as np

from mbench import Floats, Matrix

TAIL_QUANTILE = 0.02
MAX_LOG_TAIL_RATIO = 4
"""Values are on a linear scale if their upper tail is over this many times as long as the lower."""


def is_linear_scale(matrix: Matrix) -> bool:
    """Return whether most rows in view are as right-skewed as raw intensities or counts."""
    is_skewed = matrix.shared(_SkewDetector(_encode_numeric_mask(matrix)))
    return bool(is_skewed[matrix.rows].mean() > 0.5)


def normalize_samples(matrix: Matrix, takes_log: bool) -> Matrix:
    """Z-score each row's numeric values, after a log-like transform if `takes_log`."""
    shared = matrix.shared(_Normalizer(_encode_numeric_mask(matrix), takes_log))
    view = replace(shared, levels=matrix.levels, ordered=matrix.ordered)
    return replace(view, rows=matrix.rows, n_classes=matrix.n_classes)


def _encode_numeric_mask(matrix: Matrix) -> bytes:
    """Return the mask as bytes, which compare by value in a key for `Matrix.shared`."""
    return bytes((matrix.levels == 0).tobytes())


@dataclass(frozen=True)
class _SkewDetector:
    is_numeric: bytes

    def __call__(self, values: Floats) -> Floats:
        is_skewed, is_numeric = np.zeros(len(values)), np.frombuffer(self.is_numeric, bool)
        for index, row in enumerate(values):
            if (known := np.sort(row[is_numeric & ~np.isnan(row)])).size:
                tail = int(TAIL_QUANTILE * len(known))
                low, median, high = known[[tail, len(known) // 2, -1 - tail]]
                is_skewed[index] = high - median >= MAX_LOG_TAIL_RATIO * (median - low)
        return is_skewed


@dataclass(frozen=True)
class _Normalizer:
    is_numeric: bytes
    takes_log: bool

    def __call__(self, values: Floats) -> Matrix:
        result, is_numeric = values.copy(), np.frombuffer(self.is_numeric, bool)
        for row in result:
            is_known = is_numeric & ~np.isnan(row)
            row[is_known] = _normalize_values(row[is_known], self.takes_log)
        return Matrix.from_array(result)


def _normalize_values(values: Floats, takes_log: bool) -> Floats:
    if not values.size or values.min() == values.max():
        return np.zeros_like(values)
    if takes_log:
        # arcsinh is linear near 0, where intensities and counts are noise, and logarithmic above.
        geometric_mean = np.exp(np.log(np.abs(values[values != 0])).mean())
        values = np.arcsinh(values * (2 / geometric_mean))
    values = values - values.mean()
    values /= np.abs(values).max()  # The squares must not overflow.
    return np.asarray(values / values.std())
