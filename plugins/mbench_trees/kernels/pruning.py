"""C4.5's collapsing and error-based pruning, with subtree raising."""

import numpy as np

from mbench import Floats
from mbench_trees.kernels import partitioning
from mbench_trees.kernels.layout import TOLERANCE, Records, RowStack, TreeParams, Trees, inline

MIN_ERROR_REDUCTION = 1e-3  # in training errors, for a subtree to be kept
PRUNING_MARGIN = 0.1  # the additional estimated errors allowed to a simpler tree


@inline
def collapse_tree(nodes: Records, root: int, end: int, errors: Floats) -> None:
    """Collapse each subtree that does not reduce `errors`, the nodes' training errors as leaves."""
    for index in range(end - 1, root - 1, -1):  # children follow their parent
        node = nodes[index]
        if node["branches"]:
            subtree = 0.0
            for child in range(node["child"], node["child"] + node["branches"]):
                subtree += errors[child]
            if subtree >= errors[index] - MIN_ERROR_REDUCTION:
                node["branches"] = 0
            errors[index] = subtree


@inline
def prune_tree(
    X: Floats, params: TreeParams, trees: Trees, stack: RowStack, root: int, n: int
) -> None:
    """Prune the tree of the first `n` rows of `stack`, and fill `stack.errors`."""
    nodes, frames, errors = trees.nodes, stack.frames, stack.errors
    depth = partitioning.push_frame(frames, 0, root, 0, n)
    while depth:
        frame = frames[depth - 1]
        index, start, end = frame["node"], frame["start"], frame["end"]
        node = nodes[index]
        if not frame["expanded"]:
            k, weight, error_weight = partitioning.count_classes(stack, start, end)
            partitioning.record_counts(node, trees.shares, stack, k, weight)
            errors[index], frame["expanded"] = _estimate_leaf(weight, error_weight, params), 1
            if node["branches"]:
                depth = partitioning.partition_rows(X, node, stack, start, end, depth)
            else:
                depth -= 1
            continue
        subtree, largest = 0.0, int(node["child"])
        for child in range(node["child"], node["child"] + node["branches"]):
            subtree += errors[child]
            if nodes[child]["weight"] >= nodes[largest]["weight"] - TOLERANCE:
                largest = child
        top = partitioning.push_frame(frames, depth, largest, start, end)
        raised = _estimate_subtree(X, params, nodes, stack, top)
        if errors[index] <= min(subtree, raised) + PRUNING_MARGIN + TOLERANCE:
            node["branches"] = 0
        elif raised <= subtree + PRUNING_MARGIN + TOLERANCE:
            nodes[index], frame["expanded"] = nodes[largest], 0
            continue
        else:
            errors[index] = subtree
        depth -= 1


@inline
def _estimate_subtree(
    X: Floats, params: TreeParams, nodes: Records, stack: RowStack, depth: int
) -> float:
    """Estimate the errors of the top frame's subtree on that frame's rows."""
    total, base = 0.0, depth - 1
    while depth > base:
        depth -= 1
        frame = stack.frames[depth]
        node, start, end = nodes[frame["node"]], frame["start"], frame["end"]
        if node["branches"]:
            depth = partitioning.partition_rows(X, node, stack, start, end, depth)
        else:
            _, weight, error_weight = partitioning.count_classes(stack, start, end)
            total += _estimate_leaf(weight, error_weight, params)
    return total


@inline
def _estimate_leaf(weight: float, error_weight: float, params: TreeParams) -> float:
    """Estimate a leaf's errors at the upper confidence limit of its error rate."""
    if weight < TOLERANCE:
        return 0.0
    errors, z = max(error_weight, 1.0), params.z
    if errors + 0.5 >= weight:
        extra = max(weight - errors, 0.0)
    else:
        rate, correction = (errors + 0.5) / weight, z * z / weight
        spread = z * np.sqrt((rate - rate * rate + correction / 4) / weight)
        extra = weight * (rate + correction / 2 + spread) / (1 + correction) - errors
    if error_weight < 1:  # interpolate between the limits for 0 errors and 1 error
        zero_limit = weight * (1 - params.confidence ** (1 / weight))
        extra = zero_limit + error_weight * (extra - zero_limit)
    return error_weight + extra
