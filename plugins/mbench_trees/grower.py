"""Allocate the kernels' buffers, and enlarge them when they overflow."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from mbench import Floats, Ints, Matrix
from mbench_trees.gene_data import build_gene_data
from mbench_trees.kernels import layout, scans
from mbench_trees.kernels.growing import Batch, grow_trees
from mbench_trees.kernels.layout import CACHE_LINE_BYTES, TOLERANCE, TreeParams, Trees
from mbench_trees.kernels.predicting import PENDING_BRANCH, add_probabilities
from mbench_trees.kernels.simd import LANES

MIN_SIDE_FRACTION = 0.1
"""C4.5 requires this fraction of the mean class weight on each side of a cut."""
MAX_LEVELS_PER_ROW = 0.3
"""The average gain excludes a nominal gene with this many levels per training row."""
MIN_GENES_TO_SCREEN = 6 * LANES  # with fewer numeric genes, the exact scan alone is faster
INITIAL_NODES_PER_ROW = 8
MAX_BATCH_NODES = 1 << 18
DECIMALS = 12
"""Scores are rounded, so that a tie goes to the first class whatever the order of summation."""


class Grower:
    """Grows C4.5 trees on one training set, or random-forest trees if `max_features` is set."""

    def __init__(
        self,
        matrix: Matrix,
        codes: Ints,
        n_classes: int,
        *,
        min_leaf: float,
        confidence: float = 0.5,
        max_features: int = 0,
        bootstrap: bool = False,
    ) -> None:
        n, p = matrix.shape
        if len(codes) != n or not n or codes.min() < 0 or codes.max() >= n_classes:
            raise ValueError(f"y must have {n} class codes, each in [0, {n_classes}).")
        self._class_order = np.argsort(codes, kind="stable")
        self._rows = matrix.rows[self._class_order].astype(np.intp, copy=False)
        self._labels = np.empty(len(matrix.values), np.intp)
        self._labels[matrix.rows] = codes
        self._data = build_gene_data(matrix, tile_width=1 if max_features else LANES)
        self._n_classes, self._nodes_per_row = n_classes, INITIAL_NODES_PER_ROW
        # A forest draws among all genes, even those with one level.
        self._genes = np.arange(p) if max_features else np.flatnonzero(matrix.levels != 1)
        self._min_levels = int(matrix.levels.min()) if p else 0
        self._max_levels = int(matrix.levels.max(initial=2))
        self._params = TreeParams(
            max_features,
            float(min_leaf),
            0.0 if max_features else MIN_SIDE_FRACTION / n_classes,
            np.inf,
            float(confidence),
            -float(ndtri(confidence)),
            bootstrap,
            bool(p - np.count_nonzero(matrix.levels) >= MIN_GENES_TO_SCREEN),
        )
        key_type, row_count = self._data.entries.dtype, n + n_classes * LANES + 1
        table_rows = min(1 << n.bit_length(), scans.MAX_TABLE_ROWS)
        state_size = scans.CLASS_POSITIONS // LANES + n_classes
        score_size = scans.RUNNING_SUM // LANES + 1
        self._work = layout.Workspace(
            np.empty(p, np.int32),
            np.empty(p),
            _allocate_vectors(1, np.intp),
            _allocate_vectors(n + n_classes, key_type),
            _allocate_vectors(n, np.float64),
            _allocate_vectors(n_classes, np.float64),
            np.empty(len(matrix.values), np.uint32),
            np.empty(row_count),
            np.empty(row_count, np.uint32),
            np.empty(row_count, np.uint32),
            np.empty(n, np.uint32),
            _allocate_vectors(n_classes, np.uint32),
            _allocate_vectors(state_size, np.float64),
            _allocate_vectors(state_size, np.uint32),
            _allocate_vectors(score_size, np.float64),
            _allocate_vectors(score_size, np.float32),
            scans.build_table(table_rows),
            table_rows,
            np.empty(p + LANES),
            np.empty(p + LANES),
            np.empty(p + LANES, key_type),
        )

    def grow_batches(self, weights: Floats, count: int = 1, seed: int = 0) -> list[Trees]:
        """Grow `count` trees, in batches. With `bootstrap`, rows are drawn by their weights."""
        weights = weights[self._class_order]
        rows, weights = self._rows[weights > 0], weights[weights > 0]
        limit = MAX_LEVELS_PER_ROW * len(rows) - TOLERANCE
        params = self._params._replace(level_limit=limit if self._min_levels < limit else np.inf)
        batches: list[Trees] = []
        while count:
            batch = self._grow_batch(params, rows, weights, count, seed)
            if grown_count := len(batch.roots):
                batches.append(batch)
                count, seed = count - grown_count, seed + grown_count
            else:
                self._nodes_per_row *= 4
        return batches

    def _grow_batch(
        self, params: TreeParams, rows: Ints, weights: Floats, count: int, seed: int
    ) -> Trees:
        """Grow as many of the `count` trees as fit in the buffers."""
        n, genes = len(rows), np.zeros((2, len(self._genes) + LANES), np.int32)
        genes[0, :-LANES] = self._genes
        tree_size = self._nodes_per_row * (n + self._max_levels)
        size = max(tree_size, min(count * n, MAX_BATCH_NODES))
        nodes, shares = np.empty(size, layout.NODE), np.empty(2 * size, layout.CLASS_SHARE)
        trees, rng_state = Trees(np.empty(count, np.intp), nodes, shares), np.empty(1, np.uint64)
        cumulative, row_weights = np.zeros(n + 1), np.zeros(len(self._labels))
        batch = Batch(rows, weights, cumulative, row_weights, genes[0], genes[1], rng_state, trees)
        stack = layout.RowStack(
            np.empty(4 * tree_size, np.intp),
            np.empty(4 * tree_size),
            np.empty(size + 1, layout.FRAME),
            self._labels,
            np.empty(n, np.intp),
            np.empty(self._n_classes, layout.CLASS_TOTAL),
            np.empty(self._max_levels, layout.BRANCH),
            np.empty(size),
            np.zeros(1, layout.USAGE),
        )
        with contextlib.suppress(layout.BufferFullError):
            grow_trees(self._data, params, batch, stack, self._work, seed)
        lengths = stack.usage.item()
        return Trees(*(array[:end].copy() for array, end in zip(trees, lengths, strict=True)))


def predict_probabilities(batches: Sequence[Trees], matrix: Matrix, n_classes: int) -> Floats:
    """Return the mean of the trees' class probabilities, as rows x classes."""
    total = np.zeros((len(matrix.rows), n_classes))
    rows = np.array(matrix.rows, np.intp)
    for trees in batches:
        pending = np.empty(len(trees.nodes), PENDING_BRANCH)
        add_probabilities(matrix.values, rows, trees, pending, total)
    total /= total.sum(axis=1, keepdims=True)
    return total.round(DECIMALS, out=total)


def _allocate_vectors(count: int, dtype: Any) -> NDArray[Any]:
    """Allocate `count` vectors, aligned to a cache line."""
    buffer = np.empty((count + 1) * LANES, dtype)
    return buffer[-buffer.ctypes.data % CACHE_LINE_BYTES // buffer.itemsize :]
