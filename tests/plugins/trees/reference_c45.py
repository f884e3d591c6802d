"""An unoptimised reference implementation of C4.5, as an oracle for the kernels.

A subset is a list of (row, weight) pairs.
"""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import NormalDist

import numpy as np

EPS = 1e-6


def compute_information(weights):
    weights = [w for w in weights if w > 0]
    return sum(w * math.log2(sum(weights) / w) for w in weights)


@dataclass
class Node:
    counts: np.ndarray = None
    gene: int = -1
    threshold: float = None
    children: list = field(default_factory=list)


class ReferenceC45:
    def __init__(self, X, levels, y, n_classes, weights, confidence=0.25, min_leaf=2):
        self.X, self.levels, self.y, self.n_classes = X, levels, y, n_classes
        self.confidence, self.min_leaf = confidence, min_leaf
        self.subset = [(row, weight) for row, weight in enumerate(weights) if weight > 0]
        self.root = self.grow_tree(self.subset)
        self.collapse_tree(self.root)
        self.prune_tree(self.root, self.subset)

    def count_classes(self, subset):
        counts = np.zeros(self.n_classes)
        for row, weight in subset:
            counts[self.y[row]] += weight
        return counts

    def evaluate_split(self, subset, gene):
        """Return the gain, the ratio and the cut's midpoint, or None."""
        total = self.count_classes(subset).sum()
        known = [(r, w) for r, w in subset if not math.isnan(self.X[r, gene])]
        known_counts = self.count_classes(known)
        if self.levels[gene]:
            parts = [
                self.count_classes([(r, w) for r, w in known if self.X[r, gene] == level])
                for level in range(self.levels[gene])
            ]
            if sum(part.sum() >= self.min_leaf - EPS for part in parts) < 2:
                return None
            gain, middle = (
                (compute_information(known_counts) - sum(map(compute_information, parts))) / total,
                None,
            )
        else:
            min_side = max(min(0.1 * known_counts.sum() / self.n_classes, 25), self.min_leaf)
            if len(known) < 2 * min_side - 2 * EPS:
                return None
            known.sort(key=lambda pair: self.X[pair[0], gene])
            gain, cuts, left = 0, 0, np.zeros(self.n_classes)
            for (row, weight), (above, _) in pairwise(known):
                left[self.y[row]] += weight
                low, high = self.X[row, gene], self.X[above, gene]
                if (
                    low + 1e-5 < high
                    and min(left.sum(), (known_counts - left).sum()) >= min_side - EPS
                ):
                    cuts += 1
                    cut_gain = (
                        compute_information(known_counts)
                        - compute_information(left)
                        - compute_information(known_counts - left)
                    ) / total
                    if cut_gain > gain + EPS:
                        gain, middle, parts = (
                            cut_gain,
                            (low + high) / 2,
                            [left.copy(), known_counts - left],
                        )
            if not cuts or (gain := gain - math.log2(cuts) / total) <= EPS:
                return None
        divisor = (
            compute_information([*(part.sum() for part in parts), total - known_counts.sum()])
            / total
        )
        return gain, gain / divisor if divisor else 0, middle

    def grow_tree(self, subset):
        node = Node(self.count_classes(subset))
        if node.counts.sum() < 2 * self.min_leaf - EPS or count_errors(node.counts) < EPS:
            return node
        candidates = {
            g: candidate
            for g in range(len(self.levels))
            if (candidate := self.evaluate_split(subset, g))
        }
        excluded = self.levels >= 0.3 * len(self.subset) - EPS
        gains = [
            candidate[0]
            for gene, candidate in candidates.items()
            if excluded.all() or not excluded[gene]
        ]
        best = 0
        for gene, (gain, ratio, middle) in candidates.items() if gains else ():
            if gain >= sum(gains) / len(gains) - 1e-3 and ratio > best + EPS:
                best, node.gene, node.threshold = ratio, gene, middle
        if node.threshold is not None:
            values = [self.X[row, node.gene] for row, _ in self.subset]
            node.threshold = max(value for value in values if value <= node.threshold + EPS)
        if best:
            node.children = [self.grow_tree(part) for part in self.partition_rows(node, subset)]
        return node

    def get_branch(self, node, values):
        if math.isnan(value := values[node.gene]):
            return None
        return int(value if node.threshold is None else value > node.threshold + EPS)

    def partition_rows(self, node, subset):
        row_branches = [self.get_branch(node, self.X[row]) for row, _ in subset]
        sizes = np.zeros(self.levels[node.gene] or 2)
        for branch_index, (_, weight) in zip(row_branches, subset, strict=True):
            if branch_index is not None:
                sizes[branch_index] += weight
        return [
            [
                (row, weight * size / sizes.sum() if branch_index is None else weight)
                for branch_index, (row, weight) in zip(row_branches, subset, strict=True)
                if branch_index == branch or (branch_index is None and size)
            ]
            for branch, size in enumerate(sizes)
        ]

    def count_subtree_errors(self, node):
        return (
            sum(map(self.count_subtree_errors, node.children))
            if node.children
            else count_errors(node.counts)
        )

    def collapse_tree(self, node):
        if self.count_subtree_errors(node) >= count_errors(node.counts) - 1e-3:
            node.children = []
        for child in node.children:
            self.collapse_tree(child)

    def estimate_extra_errors(self, n, e):
        if e < 1:
            base = n * (1 - self.confidence ** (1 / n))
            return base + e * (self.estimate_extra_errors(n, 1) - base)
        if e + 0.5 >= n:
            return max(n - e, 0)
        f, z = (e + 0.5) / n, NormalDist().inv_cdf(1 - self.confidence)
        root = math.sqrt(f / n - f * f / n + z * z / (4 * n * n))
        return n * (f + z * z / (2 * n) + z * root) / (1 + z * z / n) - e

    def estimate_errors(self, node, subset):
        if node.children:
            return sum(
                map(
                    self.estimate_errors,
                    node.children,
                    self.partition_rows(node, subset),
                    strict=True,
                )
            )
        counts = self.count_classes(subset)
        return (
            count_errors(counts) + self.estimate_extra_errors(counts.sum(), count_errors(counts))
            if subset
            else 0
        )

    def prune_tree(self, node, subset):
        node.counts = self.count_classes(subset)
        if not node.children:
            return
        for child, part in zip(node.children, self.partition_rows(node, subset), strict=True):
            self.prune_tree(child, part)
        max_weight = max(child.counts.sum() for child in node.children)
        largest = [child for child in node.children if child.counts.sum() >= max_weight - EPS][-1]
        leaf, subtree, branch = (self.estimate_errors(n, subset) for n in (Node(), node, largest))
        if leaf <= min(subtree, branch) + 0.1 + EPS:
            node.children = []
        elif branch <= subtree + 0.1 + EPS:
            vars(node).update(vars(largest))
            self.prune_tree(node, subset)

    def predict_probabilities(self, values, node=None):
        node = node or self.root
        nonempty = [child for child in node.children if child.counts.sum() > EPS]
        if nonempty and (branch_index := self.get_branch(node, values)) is None:
            mixed = sum(
                self.predict_probabilities(values, child) * child.counts.sum() for child in nonempty
            )
            return mixed / node.counts.sum()
        if nonempty and node.children[branch_index].counts.sum() > EPS:
            return self.predict_probabilities(values, node.children[branch_index])
        return node.counts / node.counts.sum()


def count_errors(counts):
    return counts.sum() - counts.max()
