"""Predict with fitted trees."""

import numpy as np

import mbench
from mbench import Floats, Ints
from mbench_trees.kernels.layout import TOLERANCE, Records, Trees
from mbench_trees.kernels.partitioning import UNKNOWN, get_branch

PENDING_BRANCH = np.dtype([("node", np.intp), ("fraction", np.float64)])
"""A branch still to be traversed by a fraction of a row with an unknown value."""


@mbench.kernel(allocates=False)
def add_probabilities(
    values: Floats, rows: Ints, trees: Trees, pending: Records, out: Floats
) -> None:
    """Add each tree's class probabilities to `out`. `pending` has an entry for each node."""
    nodes, shares = trees.nodes, trees.shares
    for tree in range(len(trees.roots)):
        for i in range(len(rows)):
            index, fraction, depth = np.intp(trees.roots[tree]), 1.0, 0
            while True:
                node = nodes[index]
                branch = get_branch(node, values[rows[i], node["gene"]]) if node["branches"] else 0
                if branch == UNKNOWN:
                    for child in range(node["child"], node["child"] + node["branches"]):
                        if nodes[child]["weight"] > TOLERANCE:
                            share = fraction * nodes[child]["weight"] / node["weight"]
                            pending[depth]["node"], pending[depth]["fraction"] = child, share
                            depth += 1
                elif node["branches"] and nodes[node["child"] + branch]["weight"] > TOLERANCE:
                    index = node["child"] + branch
                    continue
                else:  # a leaf, or the parent of an empty one
                    for entry in range(node["first"], node["last"]):
                        out[i, shares[entry]["label"]] += fraction * shares[entry]["share"]
                if not depth:
                    break
                depth -= 1
                index, fraction = pending[depth]["node"], pending[depth]["fraction"]
