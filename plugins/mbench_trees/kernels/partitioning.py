"""Partition training rows by a split, and count the classes in a node."""

from typing import Any

import numpy as np

from mbench import Floats
from mbench_trees.kernels.layout import BufferFullError, Records, RowStack, inline, inner

UNKNOWN = -1


@inline
def get_branch(node: Any, value: float) -> int:
    """Return the branch of `value`, or `UNKNOWN` for NaN or an invalid category code."""
    if node["threshold"] == node["threshold"]:
        return int(value > node["threshold"] + node["margin"]) if value == value else UNKNOWN
    return int(value) if 0 <= value < node["branches"] and value == int(value) else UNKNOWN


@inline
def push_frame(frames: Records, depth: int, node: int, start: int, end: int) -> int:
    frame = frames[depth]
    frame["node"], frame["start"], frame["end"], frame["expanded"] = node, start, end, 0
    return depth + 1


@inner
def count_classes(stack: RowStack, start: int, end: int) -> tuple[int, float, float]:
    """Fill `stack.classes`. Return the class count, the total weight and the error weight."""
    k, weight, majority, i = 0, 0.0, 0.0, start
    while i < end:
        label, total = stack.labels[stack.rows[i]], 0.0
        while i < end and stack.labels[np.uintp(stack.rows[np.uintp(i)])] == label:
            total += stack.weights[np.uintp(i)]
            i += 1
        entry = stack.classes[k]
        entry["label"], entry["end"], entry["weight"] = label, i - start, total
        k, weight, majority = k + 1, weight + total, total if total > majority else majority
    return k, weight, weight - majority


@inline
def record_counts(node: Any, shares: Records, stack: RowStack, k: int, weight: float) -> None:
    """Store the result of `count_classes` as the node's weight and class shares."""
    first = stack.usage[0]["shares"]
    if first + k > len(shares):
        raise BufferFullError
    for c in range(k):
        share, entry = shares[first + c], stack.classes[c]
        share["label"], share["share"] = entry["label"], entry["weight"] / weight
    node["weight"], node["first"], node["last"] = weight, first, first + k
    stack.usage[0]["shares"] = first + k


@inner
def partition_rows(X: Floats, node: Any, stack: RowStack, start: int, end: int, depth: int) -> int:
    """Push a frame for each child of `node`, with its rows. Return the new stack depth.

    A row with an unknown value goes to every child, in proportion to the children's known weight.
    """
    rows, weights, branches, count = stack.rows, stack.weights, stack.branches, node["branches"]
    for b in range(count):
        branches[b]["rows"], branches[b]["weight"] = 0, 0.0
    unknown, known = 0, 0.0
    for i in range(start, end):
        stack.row_branches[i - start] = get_branch(node, X[rows[i], node["gene"]])
    for i in range(start, end):  # a separate loop, so that the cache misses above overlap
        target = stack.row_branches[i - start]
        if target == UNKNOWN:
            unknown += 1
        else:
            branches[target]["rows"] += 1
            branches[target]["weight"] += weights[i]
            known += weights[i]
    offset = end
    for b in range(count):
        branch = branches[b]
        branch["weight"] = branch["weight"] / known if known > 0 else 1 / count
        size = branch["rows"] + (unknown if branch["weight"] > 0 else 0)
        depth = push_frame(stack.frames, depth, node["child"] + b, offset, offset + size)
        branch["rows"], offset = offset, offset + size
    if offset > len(rows):
        raise BufferFullError
    for i in range(start, end):
        target = stack.row_branches[i - start]
        if target != UNKNOWN:
            index = branches[target]["rows"]
            rows[index], weights[index], branches[target]["rows"] = rows[i], weights[i], index + 1
            continue
        for b in range(count):
            index, share = branches[b]["rows"], branches[b]["weight"]
            if share > 0:
                rows[index], weights[index] = rows[i], weights[i] * share
                branches[b]["rows"] = index + 1
    return depth
