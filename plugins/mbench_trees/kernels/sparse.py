"""Sorted keys for sparse data, in which most of a gene's rows are tied at its minimum.

No cut falls among those rows, so one aggregate row for each class replaces them. The other rows
come from a presorted list. A node's cost is then proportional to the entries above the minimum.
"""

import numpy as np

import mbench
from mbench import Ints
from mbench_trees.kernels.layout import GeneData, Subset, Workspace, inline, inner
from mbench_trees.kernels.simd import LANES, cast_like, get_bit_width, load, maximum, store, where

MAX_ENTRIES_PER_ROW = 0.75  # for a gene on average; above it, sorting the node's rows is faster
LANE_INDICES = np.arange(LANES, dtype=np.uint32)


@mbench.kernel(allocates=False)
def fill_entries(data: GeneData) -> None:
    """Fill `data.entries` with each gene's rows of highest rank, in descending order."""
    half, last = get_bit_width(data.entries) // 2, len(data.values) - 1
    for gene in range(len(data.levels)):
        start = data.entry_starts[gene]
        for i in range(data.entry_starts[gene + 1] - start):
            row = np.intp(data.order[gene, last - i])
            rank = np.intp(data.ranks[row * data.row_step + data.columns[gene]])
            data.entries[start + i] = rank << half | row


@inline
def is_sparse(data: GeneData, subset: Subset, work: Workspace) -> bool:
    """Return whether `build_sparse_keys` is applicable and faster than sorting."""
    max_entries = MAX_ENTRIES_PER_ROW * len(subset.rows) * len(data.levels)
    max_index = 1 << get_bit_width(work.keys) // 2
    return bool(0 < len(data.entries) < max_entries and _get_padding_row(subset) < max_index)


@inline
def _get_padding_row(subset: Subset) -> int:
    """Return the index of a row of weight 0. It follows a vector of aggregate rows per class."""
    return len(subset.rows) + len(subset.classes) * LANES


@inline
def index_rows(subset: Subset, work: Workspace) -> None:
    """Fill `work.row_indices`, and define the padding row."""
    padding = _get_padding_row(subset)
    work.weights[padding], work.counts[padding], work.class_offsets[padding] = 0, 0, 0
    for row in range(len(work.row_indices)):
        work.row_indices[row] = padding
    for i in range(len(subset.rows)):
        work.row_indices[subset.rows[i]] = i


@inner
def build_sparse_keys(
    data: GeneData, subset: Subset, work: Workspace, genes: Ints, unit: float
) -> tuple[int, int]:
    """Write sorted keys for `genes[:LANES]`, and return their range in `work.keys`."""
    keys, weights, offsets = work.keys, work.weights, work.class_offsets
    n, k, padding = len(subset.rows), len(subset.classes), _get_padding_row(subset)
    mask, end = (1 << get_bit_width(keys) // 2) - 1, (n + k) * LANES
    for c in range(k):
        store(weights, n + c * LANES, subset.classes[c]["weight"])
    first = end
    for lane in range(LANES):
        index, gene = end - LANES + lane, genes[lane]
        for entry_index in range(data.entry_starts[gene], data.entry_starts[gene + 1]):
            entry = np.intp(data.entries[np.uintp(entry_index)])
            row = work.row_indices[np.uintp(entry & mask)]
            keys[np.uintp(index)] = entry & ~mask | row
            index -= LANES * (row != padding)
        work.columns[lane], first = index, min(first, index + LANES - lane)
        while (index := index + LANES) < end:
            row_index = np.uintp(np.intp(keys[np.uintp(index)]) & mask)
            weights[np.uintp(n + lane + offsets[row_index])] -= weights[row_index]
    last_free = cast_like(keys, load(work.columns, 0))
    for start in range(first, end, LANES):
        store(keys, start, where(last_free < start, load(keys, start), padding))
    for c in range(k):
        first, row = first - LANES, n + c * LANES
        store(keys, first, load(LANE_INDICES, 0) + row)
        store(offsets, row, c * LANES)
        store(work.counts, row, maximum(load(weights, row), cast_like(weights, 0)) * (1 / unit))
    return first, end
