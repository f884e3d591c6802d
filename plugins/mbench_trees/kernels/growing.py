"""Grow C4.5 and random-forest trees, which differ in split selection and pruning."""

from typing import Any, NamedTuple

import numpy as np

import mbench
from mbench import Floats, Ints
from mbench_trees.kernels import layout, partitioning
from mbench_trees.kernels.layout import GeneData, RowStack, TreeParams, Trees, Workspace, inline
from mbench_trees.kernels.near_ties import compute_gaps
from mbench_trees.kernels.pruning import collapse_tree, prune_tree
from mbench_trees.kernels.rng import draw_bits, draw_by_weight
from mbench_trees.kernels.simd import LANES
from mbench_trees.kernels.split_selection import select_by_gain, select_by_ratio


class Batch(NamedTuple):
    """The training rows, the per-tree buffers and the output of one call of `grow_trees`."""

    rows: Ints  # grouped by class
    weights: Floats  # all above 0
    cumulative: Floats  # the weight before each row
    row_weights: Floats  # by row of the full array: its weight in the current tree
    genes: Ints  # those that can split, padded by `LANES` entries
    selected: Ints  # the genes that pass the approximate scan
    state: Ints  # of the random number generator
    trees: Trees


@mbench.kernel(allocates=False)
def grow_trees(
    data: GeneData, params: TreeParams, batch: Batch, stack: RowStack, work: Workspace, seed: int
) -> None:
    """Fill `batch.trees`. Tree `i` is seeded with `seed + i`."""
    trees, usage, cumulative = batch.trees, stack.usage[0], batch.cumulative
    compute_gaps(data, params, batch.rows, work)
    for i in range(len(batch.rows)):
        cumulative[i + 1] = cumulative[i] + batch.weights[i]
    for tree in range(len(trees.roots)):
        batch.state[0] = seed + tree
        batch.state[0] = draw_bits(batch.state)
        root = trees.roots[tree] = usage["nodes"]
        n = _draw_rows(batch, stack, params.bootstrap)
        if params.max_features:
            for gene in range(len(batch.genes) - LANES):  # undo the previous tree's shuffle
                batch.genes[gene] = gene
        _grow_tree(data, params, batch, stack, work, n)
        if not params.max_features:
            collapse_tree(trees.nodes, root, usage["nodes"], stack.errors)
            usage["shares"] = trees.nodes[root]["first"]
            prune_tree(data.values, params, trees, stack, root, n)
        usage["trees"] += 1


@inline
def _draw_rows(batch: Batch, stack: RowStack, bootstrap: bool) -> int:
    """Write a tree's rows to the start of `stack`, and return their count."""
    rows, row_weights, n = batch.rows, batch.row_weights, 0
    for i in range(len(rows)):
        row_weights[rows[i]] = 0.0 if bootstrap else batch.weights[i]
    for _ in range(len(rows) if bootstrap else 0):
        row_weights[rows[draw_by_weight(batch.state, batch.cumulative)]] += 1
    for i in range(len(rows)):
        stack.rows[n], stack.weights[n] = rows[i], row_weights[rows[i]]
        n += row_weights[rows[i]] > 0
    return n


@inline
def _grow_tree(
    data: GeneData, params: TreeParams, batch: Batch, stack: RowStack, work: Workspace, n: int
) -> None:
    trees, usage = batch.trees, stack.usage[0]
    depth = partitioning.push_frame(stack.frames, 0, _add_nodes(trees, usage, 1), 0, n)
    while depth:
        depth -= 1
        frame = stack.frames[depth]
        node, start, end = trees.nodes[frame["node"]], frame["start"], frame["end"]
        k, weight, error_weight = partitioning.count_classes(stack, start, end)
        partitioning.record_counts(node, trees.shares, stack, k, weight)
        node["branches"], stack.errors[frame["node"]] = 0, error_weight
        if weight < 2 * params.min_leaf - layout.TOLERANCE or error_weight < layout.TOLERANCE:
            continue
        rows, weights = stack.rows[start:end], stack.weights[start:end]
        subset = layout.Subset(rows, weights, stack.classes[:k], weight)
        if params.max_features:
            genes = batch.genes
            index = select_by_gain(data, params, subset, work, genes, batch.state)
        else:
            genes = batch.selected
            index = select_by_ratio(data, params, subset, work, batch.genes, genes)
        if index < 0:
            continue
        gene = genes[index]
        node["gene"], node["branches"], node["threshold"] = gene, data.levels[gene], np.nan
        if not data.levels[gene]:
            node["branches"], node["margin"] = 2, work.gaps[gene] / 10
            limit = data.values[rows[work.cuts[index]], gene] + work.gaps[gene]
            node["threshold"] = _find_midpoint(data.values, rows, gene, limit)
            if not params.max_features:
                _lower_to_training_value(data, batch.row_weights, node)
        node["child"] = _add_nodes(trees, usage, node["branches"])
        depth = partitioning.partition_rows(data.values, node, stack, start, end, depth)


@inline
def _find_midpoint(values: Floats, rows: Ints, gene: int, limit: float) -> float:
    """Return the midpoint between the greatest value up to `limit` and the least one above it."""
    below, above = -np.inf, np.inf
    for i in range(len(rows)):
        value = values[np.uintp(rows[i]), np.uintp(gene)]
        lower, upper = value if value <= limit else -np.inf, value if value > limit else np.inf
        below, above = lower if lower > below else below, upper if upper < above else above
    middle = below / 2 + above / 2
    return middle if middle < above else below


@inline
def _add_nodes(trees: Trees, usage: Any, count: int) -> int:
    first: int = usage["nodes"]
    if first + count > len(trees.nodes):
        raise layout.BufferFullError
    usage["nodes"] += count
    return first


@inline
def _lower_to_training_value(data: GeneData, row_weights: Floats, node: Any) -> None:
    """Lower the threshold to the largest value among the tree's rows that does not exceed it."""
    gene, limit = node["gene"], node["threshold"] + node["margin"]
    low, high = 0, len(row_weights)
    while high - low > 1:
        middle = (low + high) >> 1
        within = data.values[data.order[gene, middle], gene] <= limit
        low, high = (middle, high) if within else (low, middle)
    while not row_weights[data.order[gene, low]]:
        low -= 1
    node["threshold"] = data.values[data.order[gene, low], gene]
