"""Select a node's split. Functions return an index into a gene list and `Workspace`, or -1."""

import numpy as np

import mbench
from mbench import Ints
from mbench_trees.kernels import layout
from mbench_trees.kernels.layout import (
    CACHE_LINE_BYTES,
    TOLERANCE,
    GeneData,
    Subset,
    TreeParams,
    Workspace,
)
from mbench_trees.kernels.rng import draw_uniform
from mbench_trees.kernels.scans import prepare_rows
from mbench_trees.kernels.simd import LANES, any_lane, get_bit_width, load, prefetch
from mbench_trees.kernels.sparse import index_rows, is_sparse
from mbench_trees.kernels.split_candidates import evaluate_splits

AVERAGE_GAIN_MARGIN = 1e-3  # how far below the average gain a qualifying split may be
RATIO_MARGIN = 100 * TOLERANCE
"""A split whose ratio is this far below another's can neither win nor affect a tie."""


@layout.inline
def select_by_gain(
    data: GeneData, params: TreeParams, subset: Subset, work: Workspace, genes: Ints, state: Ints
) -> int:
    """Select the best gain among random genes, drawing more until one has a positive gain."""
    count = len(genes) - LANES
    best, best_gain, first = -1, 0.0, 0
    max_gain = _compute_entropy(subset) - TOLERANCE / 2  # no gain is above the entropy
    exact = prepare_rows(subset, work, False, False)
    while best < 0 and first < count:
        last = min(count, first + LANES if first else params.max_features)
        for index in range(first, last):
            other = index + int(draw_uniform(state) * (count - index))
            genes[index], genes[other] = genes[other], genes[index]
        for index in range(first, last):
            if (index - first) % LANES == 0:
                end = min(index + LANES, last)
                _prefetch_ranks(data, len(subset.rows), genes[end:last][:LANES])
                evaluate_splits(data, params, subset, work, genes, index, end, exact, False)
            if work.gains[index] > best_gain + TOLERANCE:
                best, best_gain = index, work.gains[index]
                if first or best_gain > max_gain:
                    break
        first = last
    return best


@layout.inline
def _prefetch_ranks(data: GeneData, row_count: int, genes: Ints) -> None:
    """Prefetch the ranks of a forest's `genes`, unless a node's rows are too few to use them."""
    step = 8 * CACHE_LINE_BYTES // get_bit_width(data.ranks)
    if len(data.ranks) and len(data.values) <= step * row_count:
        for i in range(len(genes)):
            for row in range(0, len(data.values) + step, step):
                prefetch(data.ranks, genes[i] * len(data.values) + row)


@layout.inline
def _compute_entropy(subset: Subset) -> float:
    bits = 0.0
    for c in range(len(subset.classes)):
        share = subset.classes[c]["weight"] / subset.weight
        bits -= share * np.log2(share)
    return bits


@layout.inline
def select_by_ratio(
    data: GeneData, params: TreeParams, subset: Subset, work: Workspace, genes: Ints, selected: Ints
) -> int:
    """Select the best gain ratio among splits of at least average gain, indexed in `selected`.

    With `params.screen`, an approximate scan first bounds the average and excludes most genes. If
    the bounds do not determine the best split, all genes are scanned exactly.
    """
    count = len(genes) - LANES
    if params.screen:
        sparse = is_sparse(data, subset, work)
        if sparse:
            index_rows(subset, work)
        screen = prepare_rows(subset, work, True, sparse)
        order, error = data.genes_by_density if sparse else genes, screen.error
        evaluate_splits(data, params, subset, work, order, 0, count, screen, sparse)
    exact = prepare_rows(subset, work, False, False)
    if params.screen:
        low, high = _bound_min_gain(data.levels, params.level_limit, work, genes, count, 2 * error)
        # The ratio of a gene that certainly qualifies is a lower bound on the best ratio.
        reference, min_ratio = _find_best(work, count, high + 2 * error), 0.0
        if reference >= 0:
            end = reference + 1
            evaluate_splits(data, params, subset, work, genes, reference, end, exact, False)
            min_ratio = work.ratios[reference] - RATIO_MARGIN
        size, index = 0, _find_next(work, 0, count, low, min_ratio)
        while index < count:
            selected[size] = genes[index]
            size, index = size + 1, _find_next(work, index + 1, count, low, min_ratio)
        evaluate_splits(data, params, subset, work, selected, 0, size, exact, False)
        best = _find_best(work, size, high)
        if best == _find_best(work, size, low):
            return best
    for index in range(count):
        selected[index] = genes[index]
    evaluate_splits(data, params, subset, work, selected, 0, count, exact, False)
    min_gain = _bound_min_gain(data.levels, params.level_limit, work, genes, count, -1.0)[1]
    return _find_best(work, count, min_gain)


@mbench.kernel(inner=True, allocates=False, fastmath={"reassoc"})  # allows vectorisation
def _bound_min_gain(
    levels: Ints, level_limit: float, work: Workspace, genes: Ints, count: int, error: float
) -> tuple[float, float]:
    """Bound the minimum qualifying gain, given gains that are up to `error` too high.

    A split whose gain is within `error` of 0 may be invalid. For exact gains, pass a negative
    `error` and use only the upper bound, which is then exact.
    """
    total, split_count, certain_count = 0.0, 0, 0
    for index in range(count):
        gain = work.gains[index]
        included = (gain >= 0) & (levels[np.uintp(genes[index])] < level_limit)
        total += gain * included
        split_count += included
        certain_count += included & (gain > error + 2 * TOLERANCE)
    low = total / split_count - error - TOLERANCE if split_count else np.inf
    high = total / certain_count if certain_count else np.inf
    return low - AVERAGE_GAIN_MARGIN, high - AVERAGE_GAIN_MARGIN


@layout.inner
def _find_next(work: Workspace, index: int, count: int, min_gain: float, ratio: float) -> int:
    """Return the first index from `index` with `min_gain` and a ratio above `ratio`, or `count`."""
    gains, ratios, min_gain = work.gains, work.ratios, max(min_gain, 0.0)
    while index < count:
        if any_lane((load(gains, index) >= min_gain) & (load(ratios, index) > ratio)):
            while not (gains[index] >= min_gain and ratios[index] > ratio):
                index += 1
            return min(index, count)
        index += LANES
    return count


@layout.inline
def _find_best(work: Workspace, count: int, min_gain: float) -> int:
    """Return the index of the best ratio among gains of at least `min_gain`; the first on a tie."""
    best, index = -1, _find_next(work, 0, count, min_gain, TOLERANCE)
    while index < count:
        best = index
        index = _find_next(work, index + 1, count, min_gain, work.ratios[index] + TOLERANCE)
    return best
