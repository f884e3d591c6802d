"""Sequential minimal optimisation with the working set selection of Fan, Chen and Lin (2005).

It follows libsvm's steps, with its tolerance and single-precision kernel, but without shrinking.
A fit of 100 rows takes a fraction of the time that scikit-learn's `SVC` needs to check its input.
"""

from typing import Any

import numpy as np

import mbench
from mbench import Floats, Ints

TOLERANCE = 1e-3
MIN_CURVATURE = 1e-12
MAX_KEY = (1 << 63) - 1
INDEX_MASK = (1 << 16) - 1
"""The low bits of a sort key, which hold a row's index. An integer maximum is vectorised."""


def solve_pairs(
    gram: Floats, labels: Ints, class_count: int, C: float, max_steps: int
) -> tuple[Floats, Floats]:
    """Fit an SVM for each pair of classes, in the order of `np.triu_indices`.

    Returns
    -------
    dual : ndarray of shape (pairs, rows)
        The signed coefficients, positive for the earlier class.
    intercepts : ndarray of shape (pairs,)
        NaN for a pair that has not converged in `max_steps`.
    """
    n, pair_count = len(labels), class_count * (class_count - 1) // 2
    dual, intercepts = np.zeros((pair_count, n)), np.empty(pair_count)
    buffers: tuple[Ints, Any, Floats]
    buffers = np.empty(n, np.intp), np.empty((n, n), np.float32), np.empty((5, n))
    _solve_pairs(gram, labels, class_count, float(C), max_steps, *buffers, dual, intercepts)
    return dual, intercepts


@mbench.kernel(allocates=False)
def _solve_pairs(
    gram: Floats,
    labels: Ints,
    class_count: int,
    C: float,
    max_steps: int,
    members: Ints,
    kernel: Floats,
    state: Floats,
    dual: Floats,
    intercepts: Floats,
) -> None:
    pair = 0
    for first in range(class_count):
        for second in range(first + 1, class_count):
            size = 0
            for side in range(2):
                for row in range(len(labels)):
                    if labels[row] == (second if side else first):
                        members[size], state[0, size], state[1, size] = row, 0.0, 1.0 - 2 * side
                        state[2, size], state[3, size] = -C * side, C - C * side
                        state[4, size] = gram[row, row]
                        size += 1
            for i in range(size):
                source = gram[members[i]]
                for j in range(size):
                    kernel[i, j] = source[np.uintp(members[j])]
            intercepts[pair] = _optimize_pair(kernel, state, size, max_steps)
            for i in range(size):
                dual[pair, members[i]] = state[0, i]
            pair += 1


@mbench.kernel(inner=True, allocates=False)
def _optimize_pair(kernel: Floats, state: Floats, size: int, max_steps: int) -> float:
    """Optimise the coefficients in `state` within their bounds, and return the intercept."""
    dual, residuals, lower, upper, diagonal = state[0], state[1], state[2], state[3], state[4]
    i, j, step = 0, 0, 0.0
    for _ in range(max_steps):
        # Apply the previous step, and find the largest residual whose coefficient can increase.
        best, row_i, row_j = -MAX_KEY, kernel[i], kernel[j]
        for t in range(size):
            residual = residuals[t] - step * (np.float64(row_i[t]) - np.float64(row_j[t]))
            residuals[t] = residual
            bits: Any = np.float64(residual if dual[t] < upper[t] else -np.inf).view(np.int64)
            best = max(best, (bits ^ (bits >> 63 & MAX_KEY)) & ~INDEX_MASK | t)
        i = best & INDEX_MASK
        # Pair it with the coefficient whose decrease gains most.
        best, violations, row_i, highest, norm = 0, 0, kernel[i], residuals[i], diagonal[i]
        for t in range(size):
            gap = highest - residuals[t]
            gap = gap if (dual[t] > lower[t]) & (gap > 0) else 0.0
            curvature = norm + diagonal[t] - 2.0 * row_i[t]
            gain = gap * gap / (curvature if curvature > 0 else MIN_CURVATURE)
            bits = np.float64(gain).view(np.int64)
            best = max(best, bits & ~INDEX_MASK | t)
            violations += gap >= TOLERANCE
        if not violations:
            total, free_count, lowest = 0.0, 0, np.inf
            for t in range(size):
                if dual[t] > lower[t]:
                    lowest = residuals[t] if residuals[t] < lowest else lowest
                    if dual[t] < upper[t]:
                        total, free_count = total + residuals[t], free_count + 1
            return total / free_count if free_count else (highest + lowest) / 2
        j = best & INDEX_MASK
        curvature = norm + diagonal[j] - 2.0 * row_i[j]
        step = (highest - residuals[j]) / (curvature if curvature > 0 else MIN_CURVATURE)
        limit_i, limit_j = upper[i] - dual[i], dual[j] - lower[j]
        step = limit_i if limit_i < step else step
        step = limit_j if limit_j < step else step
        dual[i] = upper[i] if step == limit_i else dual[i] + step
        dual[j] = lower[j] if step == limit_j else dual[j] - step
    return np.nan
