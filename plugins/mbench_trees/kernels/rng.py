"""SplitMix64 random numbers, whose state is one integer that the caller owns.

Numba's generator has per-thread global state, and seeding NumPy's takes longer than a small fit.
"""

import numpy as np

from mbench import Floats, Ints
from mbench_trees.kernels.layout import inline

GAMMA = np.uint64(0x9E3779B97F4A7C15)
MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
SHIFTS = np.uint64(30), np.uint64(27), np.uint64(31), np.uint64(11)


@inline
def draw_bits(state: Ints) -> np.uint64:
    state[0] += GAMMA
    bits: np.uint64 = state[0]
    bits = (bits ^ bits >> SHIFTS[0]) * MIXERS[0]
    bits = (bits ^ bits >> SHIFTS[1]) * MIXERS[1]
    return bits ^ bits >> SHIFTS[2]


@inline
def draw_uniform(state: Ints) -> float:
    """Draw a float in [0, 1)."""
    return float(np.int64(draw_bits(state) >> SHIFTS[3])) * 2.0**-53


@inline
def draw_by_weight(state: Ints, cumulative: Floats) -> int:
    """Draw an index, given `cumulative` weights that start at 0 and end at the total."""
    n, uniform = len(cumulative) - 1, draw_uniform(state)
    target, low = uniform * cumulative[n], int(uniform * n)
    if cumulative[low] <= target < cumulative[low + 1]:  # fast path for equal weights
        return low
    low, high = 0, n
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if cumulative[middle] <= target else (low, middle)
    return low
