"""Gene importances, validation and compaction of fitted trees."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from mbench import Floats, Ints
from mbench_trees.kernels.layout import CLASS_SHARE, NODE, Trees


def list_splits(trees: Trees) -> Ints:
    """Return the indices of the nodes that split, without those that pruning made unreachable."""
    level, splits = trees.roots, []
    while level.size:
        splits.append(level[trees.nodes["branches"][level] > 0])
        level = _list_children(trees, splits[-1])[0]
    return np.concatenate(splits)


def sum_gains(trees: Trees, gene_count: int) -> Floats:
    """Sum the information gain of the splits on each gene, weighted by their training rows."""
    nodes, splits = trees.nodes, list_splits(trees)
    children, parents = _list_children(trees, splits)
    cumulative = np.r_[0, np.cumsum(entr(trees.shares["share"]))]

    def compute_information(indices: Ints) -> Floats:
        entropy = cumulative[nodes["last"][indices]] - cumulative[nodes["first"][indices]]
        return np.asarray(nodes["weight"][indices] * entropy)

    remaining = np.bincount(parents, compute_information(children), len(splits))
    gains = np.maximum(compute_information(splits) - remaining, 0)
    return np.bincount(nodes["gene"][splits], gains, gene_count).astype(float)


def clear_unused_fields(trees: Trees) -> Trees:
    """Return a copy with zeros in padding and unset fields, which hold uninitialised memory."""
    nodes, shares = np.zeros(len(trees.nodes), NODE), np.zeros(len(trees.shares), CLASS_SHARE)
    for target, source in ((nodes, trees.nodes), (shares, trees.shares)):
        for field in target.dtype.names or ():
            target[field] = source[field]
    for field in ("child", "gene", "margin", "threshold"):
        nodes[field][nodes["branches"] == 0] = 0
    nodes["margin"][np.isnan(nodes["threshold"])] = 0
    return Trees(trees.roots, nodes, shares)


def check_trees(trees: Trees, gene_count: int, class_count: int) -> None:
    """Raise `ValueError` unless prediction with `trees` terminates and stays within bounds."""
    level, nodes, shares = trees
    _require([array.ndim == 1 for array in trees], "array shapes")
    _require([level.dtype == np.intp, nodes.dtype == NODE, shares.dtype == CLASS_SHARE], "dtypes")
    _require((shares["label"] >= 0) & (shares["label"] < class_count), "class codes")
    visit_count = 0
    while level.size:
        visit_count += len(level)
        _require((level >= 0) & (level < len(nodes)), "node indices")
        first, last, branches = (nodes[field][level] for field in ("first", "last", "branches"))
        _require((first >= 0) & (first <= last) & (last <= len(shares)), "class share ranges")
        # This also rules out cycles, and bounds the stack of pending branches.
        _require(visit_count + branches.sum(dtype=np.intp) <= len(nodes), "node counts")
        splits = level[branches != 0]
        min_branches = np.where(np.isnan(nodes["threshold"][splits]), 1, 2)
        _require(nodes["branches"][splits] >= min_branches, "branch counts")
        _require((nodes["gene"][splits] >= 0) & (nodes["gene"][splits] < gene_count), "genes")
        level = _list_children(trees, splits)[0]


def _require(conditions: ArrayLike, subject: str) -> None:
    if not np.all(conditions):
        raise ValueError(f"trees_ has invalid {subject}.")


def _list_children(trees: Trees, splits: Ints) -> tuple[Ints, Ints]:
    """Return the children of `splits`, and the index into `splits` of each one's parent."""
    parents = np.repeat(np.arange(len(splits)), trees.nodes["branches"][splits])
    branches = np.arange(len(parents)) - np.searchsorted(parents, parents)
    return trees.nodes["child"][splits][parents] + branches, parents
