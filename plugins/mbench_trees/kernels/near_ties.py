"""C4.5 does not cut between values that are very close. Such values get equal ranks."""

import numpy as np

import mbench
from mbench import Ints
from mbench_trees.kernels import layout
from mbench_trees.kernels.layout import GeneData, TreeParams, Workspace, inline
from mbench_trees.kernels.simd import LANES, get_bit_width

MIN_GAP = 1e-5
"""C4.5 cuts only between values further apart than this. A threshold's margin is a tenth of it."""
SMALL_SCALE = 1e-3
"""A gene whose absolute training values are all below this uses `RELATIVE_GAP`, not `MIN_GAP`."""
RELATIVE_GAP = 1e-9  # a fraction of the gene's largest absolute value


@mbench.kernel(allocates=False)
def merge_ranks(data: GeneData, buffer: Ints) -> None:
    """Merge the ranks of each gene whose near ties are the same for every subset of its rows.

    That holds if its values form groups that span at most `MIN_GAP` and are further apart than
    `MIN_GAP`. Its `closest` is then set to infinity. `buffer` has an entry for each row.
    """
    for gene in range(len(data.closest)):
        if data.closest[gene] > 2 * MIN_GAP:
            continue
        first = previous = 0.0
        rank, known_count, is_separated = -1, 0, True
        while is_separated and known_count < len(buffer):
            value = data.values[data.order[gene, known_count], gene]
            if np.isnan(value):
                break
            if not known_count or previous + MIN_GAP < value:
                rank, first = rank + 1, value
            elif value != previous:
                is_separated = value <= first + MIN_GAP and abs(value) >= 2 * SMALL_SCALE
            buffer[known_count], previous = rank, value
            known_count += 1
        if is_separated:
            data.closest[gene] = np.inf
            for i in range(known_count):
                data.ranks[data.order[gene, i] * data.row_step + data.columns[gene]] = buffer[i]


@inline
def compute_gaps(data: GeneData, params: TreeParams, rows: Ints, work: Workspace) -> None:
    """Fill `work.kinds` and `work.gaps` for the training `rows`."""
    for gene in range(len(data.levels)):
        work.kinds[gene], work.gaps[gene] = data.levels[gene], 0.0
        if data.levels[gene] or params.max_features:
            continue
        largest = 0.0
        for i in range(len(rows)):
            size = abs(data.values[rows[i], gene])
            largest = size if size > largest else largest
            if largest >= SMALL_SCALE:
                break
        work.gaps[gene] = MIN_GAP if largest >= SMALL_SCALE else RELATIVE_GAP * largest
        if data.closest[gene] <= 2 * work.gaps[gene]:
            work.kinds[gene] = layout.NEAR_TIES


@inline
def merge_keys(work: Workspace, row_count: int, lane: int, gap: float) -> None:
    """Give equal ranks to sorted keys of `lane` whose `work.values` are at most `gap` apart."""
    keys, half = work.keys, get_bit_width(work.keys) // 2
    rank, limit = 0, np.inf
    for i in range(row_count):
        index = np.uintp(i * LANES + lane)
        row = np.intp(keys[index]) & (1 << half) - 1
        value = work.values[np.uintp(row * LANES + lane)]
        if np.isnan(value):
            break
        rank, limit = rank + (limit < value), value + gap
        keys[index] = rank << half | row
