"""Assignment of samples to folds. Each function returns every sample's fold."""

import numpy as np

from mbench.core.arrays import Floats, Ints


def assign_stratified_folds(
    y: Ints, groups: Ints | None, folds: int, rng: np.random.Generator
) -> Ints:
    """Assign folds of near-equal size and class mix, with each group in one fold."""
    if groups is not None:
        return assign_groups(y, groups, np.full(folds, 1 / folds), rng)
    order = rng.permutation(len(y))
    return _assign_round_robin(order[np.argsort(y[order], kind="stable")], folds)


def assign_holdout(
    y: Ints, groups: Ints | None, test_size: float, rng: np.random.Generator
) -> Ints:
    """Assign fold 0 to about `test_size` of each class, and -1 to the rest."""
    if groups is not None:
        return assign_groups(y, groups, np.array([1 - test_size, test_size]), rng) - 1
    fold = np.full(len(y), -1)
    for code in np.unique(y):
        rows = rng.permutation(np.flatnonzero(y == code))
        fold[rows[: min(max(round(test_size * len(rows)), 1), len(rows) - 1)]] = 0
    return fold


def assign_groups(y: Ints, groups: Ints, proportions: Floats, rng: np.random.Generator) -> Ints:
    """Assign each group, largest first, to the fold with the fewest samples of its classes.

    scikit-learn's StratifiedGroupKFold takes no proportions, and can leave a fold empty.
    """
    counts = np.zeros((groups.max() + 1, y.max() + 1))
    np.add.at(counts, (groups, y), 1)
    sizes, weighted = counts.sum(axis=1), counts / np.maximum(counts.sum(axis=0), 1)
    order = rng.permutation(np.flatnonzero(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    class_totals, fold_sizes = (
        np.zeros((len(proportions), counts.shape[1])),
        np.zeros(len(proportions)),
    )
    fold = np.zeros(len(counts), np.intp)
    for remaining, group in zip(range(len(order), 0, -1), order, strict=True):
        load = ((class_totals + counts[group] / 2) @ weighted[group] / proportions).round(9)
        if (fold_sizes == 0).sum() >= remaining:
            load[fold_sizes > 0] = np.inf
        fold[group] = best = np.lexsort((fold_sizes / proportions, load))[0]
        class_totals[best] += counts[group]
        fold_sizes[best] += sizes[group]
    return fold[groups]


def assign_weka_folds(y: Ints, folds: int, seed: int) -> Ints:
    """Assign Weka's folds: its shuffle, then its stratification."""
    order, labels, random = list(range(len(y))), y.tolist(), JavaRandom(seed)
    for j in range(len(y) - 1, 0, -1):
        other = random.draw_integer(j + 1)
        order[j], order[other] = order[other], order[j]
    grouped = 0
    while grouped < len(y):
        label = labels[order[grouped]]
        for j in range(grouped, len(y)):
            if labels[order[j]] == label:
                order[grouped], order[j] = order[j], order[grouped]
                grouped += 1
    return _assign_round_robin(np.array(order), folds)


def _assign_round_robin(order: Ints, folds: int) -> Ints:
    fold = np.empty(len(order), np.intp)
    fold[order] = np.arange(len(order)) % folds
    return fold


class JavaRandom:
    """The generator that the documentation of java.util.Random specifies."""

    MULTIPLIER, INCREMENT, MASK = 0x5DEECE66D, 0xB, (1 << 48) - 1

    def __init__(self, seed: int) -> None:
        self.state = (seed ^ self.MULTIPLIER) & self.MASK

    def draw_integer(self, bound: int) -> int:
        while True:
            self.state = (self.state * self.MULTIPLIER + self.INCREMENT) & self.MASK
            bits = self.state >> 17
            if bound & (bound - 1) == 0:
                return (bound * bits) >> 31
            if bits - bits % bound + bound - 1 < 1 << 31:
                return bits % bound
