"""A fitted tree as conditions on genes, with classes and sample counts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mbench_trees.explain.columns import Column
from mbench_trees.grower import DECIMALS
from mbench_trees.kernels.layout import TOLERANCE, Trees


@dataclass(frozen=True)
class Condition:
    """The condition `low < column <= high`, or `column = category`."""

    column: Column
    low: float = -math.inf
    high: float = math.inf
    category: str | None = None

    def format_text(self, subject: str = "") -> str:
        """Format the condition on `subject`; without one, as a branch label."""
        if self.category is not None:
            return f"{subject} = {self.category}".lstrip()
        format_threshold = self.column.format_threshold
        if self.low == -math.inf:
            return f"{subject} <= {format_threshold(self.high)}".lstrip()
        if self.high == math.inf:
            return f"{subject} > {format_threshold(self.low)}".lstrip()
        low, high = format_threshold(self.low), format_threshold(self.high)
        return f"{low} < {subject} <= {high}" if subject else f"> {low}, <= {high}"

    def __str__(self) -> str:
        return self.format_text(self.column.name)


@dataclass(eq=False)
class Node:
    """A node and the `conditions` on its path. Missing values make the counts fractional."""

    conditions: tuple[Condition, ...]
    label: int
    correct: float
    errors: float
    children: list[Node] = field(default_factory=list)

    def walk(self) -> Iterator[Node]:
        """Yield the subtree's nodes in pre-order."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)

    @property
    def leaves(self) -> list[Node]:
        return [node for node in self.walk() if not node.children]

    def format_counts(self) -> str:
        counts = (f"{n:.2f}".rstrip("0").rstrip(".") for n in (self.correct, self.errors))
        return "{} right, {} wrong".format(*counts) if self.correct else "no samples"

    def merge_conditions(self) -> list[Condition]:
        """Return `conditions`, with those on the same column merged."""
        merged: dict[Column, Condition] = {}
        for new in self.conditions:
            old = merged.get(new.column, new)
            low, high = max(old.low, new.low), min(old.high, new.high)
            merged[new.column] = replace(new, low=low, high=high)
        return list(merged.values())


def read_tree(tree: Trees, columns: Sequence[Column]) -> Node:
    record = tree.nodes[tree.roots[0]]
    root = _read_node(tree, record, (), 0)
    stack = [(root, record)]
    while stack:
        node, record = stack.pop()
        for index in range(record["branches"]):
            child = tree.nodes[record["child"] + index]
            condition = _create_condition(columns[record["gene"]], record["threshold"], index)
            node.children.append(_read_node(tree, child, (*node.conditions, condition), node.label))
            stack.append((node.children[-1], child))
    return root


def _read_node(tree: Trees, record: Any, path: tuple[Condition, ...], parent_label: int) -> Node:
    if record["weight"] <= TOLERANCE:
        return Node(path, parent_label, 0, 0)
    shares = tree.shares[record["first"] : record["last"]]
    label, share = shares[shares["share"].round(DECIMALS).argmax()].item()
    return Node(path, label, share * record["weight"], max(1 - share, 0) * record["weight"])


def _create_condition(column: Column, threshold: float, branch: int) -> Condition:
    if column.categories:
        return Condition(column, category=column.categories[branch])
    if math.isnan(threshold) and column.cuts is None:  # Bins of a third-party step.
        return Condition(replace(column, original=None), category=str(branch))
    edges = np.r_[-np.inf, column.cuts if math.isnan(threshold) else threshold, np.inf]
    return Condition(column, float(edges[branch]), float(edges[branch + 1]))
