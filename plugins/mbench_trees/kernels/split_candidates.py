"""Evaluate each gene's candidate split at a node, in blocks of 16 genes.

Each node sorts its rows by rank with a sorting network. That is faster than maintaining every
gene's order as rows are partitioned, and needs no per-gene memory.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbench import Ints
from mbench_trees.kernels import layout, simd
from mbench_trees.kernels.cuts import find_best_cuts
from mbench_trees.kernels.layout import NO_SPLIT, TOLERANCE, GeneData, Subset, Workspace, inline
from mbench_trees.kernels.near_ties import merge_keys
from mbench_trees.kernels.scans import Arithmetic, Scan
from mbench_trees.kernels.simd import LANES, Vector, any_lane, cast_like, load, store, where
from mbench_trees.kernels.sparse import build_sparse_keys

LEVEL_COUNT_LIMIT = 1 << 31
"""As an unsigned number, `NEAR_TIES` is above this, and every count of levels is below it."""


class Block(NamedTuple):
    """`genes[start : start + LANES]`. If they are `adjacent`, they are one tile of the ranks."""

    genes: Ints
    start: int
    adjacent: bool


@layout.inner
def evaluate_splits(
    data: GeneData,
    params: layout.TreeParams,
    subset: Subset,
    work: Workspace,
    genes: Ints,
    first: int,
    last: int,
    arithmetic: Arithmetic,
    sparse: bool,
) -> None:
    """Write the splits of `genes[first:last]` to `work`. `LANES` valid genes must follow `last`.

    `arithmetic` is from `prepare_rows`. An approximate scan gives upper bounds on gains and ratios;
    a gain is at most twice the error too high. With `sparse`, results are indexed by gene, and
    `work.cuts` is undefined.
    """
    is_counted, unit, error = arithmetic
    subset = Subset(subset.rows, work.weights, subset.classes, subset.weight)
    exact, counts, count_state = work.sums, work.counts, work.count_state
    count_sums = work.count_sums
    # Only a forest may skip lanes, since C4.5 looks up the positions of all lanes in the table.
    lane_count = min(LANES, last - first) if params.max_features else LANES
    counted = Scan(counts, count_state, count_sums, work.scores, work.table, 1.0, 0.0, lane_count)
    screen = Scan(
        counts, count_state, count_sums, work.approx_scores, work.table, unit, error, LANES
    )
    general = Scan(work.weights, work.state, exact, work.scores, work.table, 1.0, 0.0, LANES)
    for index in range(first, last, LANES):
        # C4.5's genes are in ascending order, so 16 that span 16 columns are adjacent.
        is_ascending = not (params.max_features or sparse)
        adjacent = is_ascending and index + LANES <= last and genes[index] % LANES == 0
        block = Block(genes, index, adjacent and genes[index + LANES - 1] < genes[index] + LANES)
        kinds = _load_block(work.kinds, 0, block)
        if any_lane(kinds > 0):
            for i in range(len(subset.rows)):
                row = subset.rows[i] * data.values.shape[1]
                store(work.values, i * LANES, _load_block(data.values, row, block))
        gain = ratio = cast_like(exact, NO_SPLIT)
        near_ties = any_lane(kinds > LEVEL_COUNT_LIMIT)
        if near_ties or any_lane(kinds == 0):
            start, end, paired = 0, len(subset.rows) * LANES, len(subset.classes) == 2
            if sparse and not near_ties:
                start, end = build_sparse_keys(data, subset, work, genes[index:], unit)
                paired = False
            else:
                _build_keys(data, subset.rows, work, block)
                _sort_keys(work.keys, len(subset.rows))
            for lane in range(LANES if near_ties else 0):
                if work.kinds[genes[index + lane]] == layout.NEAR_TIES:
                    merge_keys(work, len(subset.rows), lane, work.gaps[genes[index + lane]])
            keys = work.keys[start:end]
            if is_counted:
                gain, ratio, cut = find_best_cuts(params, subset, work, keys, counted, paired)
            elif error:
                gain, ratio, cut = find_best_cuts(params, subset, work, keys, screen, paired)
            else:
                gain, ratio, cut = find_best_cuts(params, subset, work, keys, general, paired)
            store(work.cuts, index, cut)
        nominal = (kinds > 0) & (kinds < LEVEL_COUNT_LIMIT)
        if any_lane(nominal):
            levels = where(nominal, kinds, 0)
            level_gain, level_ratio = _evaluate_nominal(subset, work, levels, params.min_leaf)
            gain, ratio = where(nominal, level_gain, gain), where(nominal, level_ratio, ratio)
        if sparse:
            store(work.scores, 0, gain)
            store(work.scores, LANES, ratio)
            for lane in range(min(LANES, last - index)):
                gene = genes[index + lane]
                work.gains[gene], work.ratios[gene] = work.scores[lane], work.scores[LANES + lane]
        else:
            store(work.gains, index, gain)
            store(work.ratios, index, ratio)


@inline
def _load_block(array: NDArray[Any], base: int, block: Block) -> Vector:
    """Load `array[base + gene]` for each gene of `block`."""
    if block.adjacent:
        return load(array, base + block.genes[block.start])
    return simd.gather(array, base, block.genes, block.start, simd.ALL_BITS)


@inline
def _build_keys(data: GeneData, rows: Ints, work: Workspace, block: Block) -> None:
    n, half = len(data.values), simd.get_bit_width(work.keys) // 2
    tile = block.genes[block.start] * n
    if not block.adjacent:
        store(work.columns, 0, _load_block(data.columns, 0, block))
    for i in range(len(rows)):
        row = rows[i] * data.row_step
        if block.adjacent:
            ranks = load(data.ranks, tile + row)
            simd.prefetch(data.ranks, tile + row + 2 * LANES * n)  # two tiles ahead
        else:
            ranks = simd.gather(data.ranks, row, work.columns, 0, simd.ALL_BITS)
        store(work.keys, i * LANES, cast_like(work.keys, ranks) << half | i)


@layout.inner
def _sort_keys(keys: Ints, n: int) -> None:
    """Sort each lane of `n` vectors by Batcher's merge exchange (Knuth's Algorithm 5.2.2M)."""
    end, top = n * LANES, LANES  # everything is counted in keys, not in vectors
    while 2 * top < end:
        top *= 2
    bit = top
    while bit >= LANES:
        i = 0
        while i + bit < end:
            a, b = load(keys, i), load(keys, i + bit)
            store(keys, i, simd.minimum(a, b))
            store(keys, i + bit, simd.maximum(a, b))
            i = (i + (LANES + bit)) & ~bit  # the next index without this bit
        # Knuth's loops are interchanged here, so that the lower key stays in registers.
        i, max_span = 0, top
        while i + 2 * bit < end:
            while i + max_span >= end:
                max_span >>= 1
            a, span = load(keys, i + bit), max_span
            while span > bit:
                b = load(keys, i + span)
                store(keys, i + span, simd.maximum(a, b))
                a, span = simd.minimum(a, b), span >> 1
            store(keys, i + bit, a)
            i = (i + (LANES + bit)) & ~bit
        bit >>= 1


@inline
def _evaluate_nominal(
    subset: Subset, work: Workspace, levels: Vector, min_leaf: float
) -> tuple[Vector, Vector]:
    """Return the gain and the gain ratio of each nominal gene, with one branch per level."""
    classes, sums, weight = subset.classes, work.sums, subset.weight
    for c in range(len(classes)):
        store(sums, c * LANES, 0)
    known = information = branch_terms = large_count = cast_like(sums, 0)
    level = 0
    while any_lane(levels > level):
        branch, start = cast_like(sums, 0), 0
        for c in range(len(classes)):
            cell_sum = cast_like(sums, 0)
            for i in range(start, classes[c]["end"]):
                matches = load(work.values, i * LANES) == level
                cell_sum = where(matches, cell_sum + subset.weights[np.uintp(i)], cell_sum)
            cell_sum, start = where(levels > level, cell_sum, 0), classes[c]["end"]
            store(sums, c * LANES, load(sums, c * LANES) + cell_sum)
            branch += cell_sum
            information += simd.xlogx(cell_sum)
        known += branch
        branch_terms += simd.xlogx(branch)
        large_count = where(branch >= min_leaf - TOLERANCE, large_count + 1, large_count)
        level += 1
    if not any_lane(large_count > 1):
        return cast_like(sums, NO_SPLIT), large_count
    for c in range(len(classes)):
        information -= simd.xlogx(load(sums, c * LANES))
    information += simd.xlogx(known) - branch_terms
    split_info = simd.xlogx(cast_like(sums, weight)) - branch_terms - simd.xlogx(weight - known)
    information = where(information > TOLERANCE, information, 0)
    ratio = where(split_info > TOLERANCE, information / split_info, 0)
    return where(large_count > 1, information * (1 / weight), NO_SPLIT), ratio
