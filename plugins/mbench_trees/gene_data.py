"""Lay out a matrix's ranks for the kernels. They are independent of labels, so folds share them."""

from dataclasses import dataclass, field

import numpy as np

import mbench
from mbench import Floats, Ints, Matrix
from mbench_trees.kernels.layout import GeneData
from mbench_trees.kernels.near_ties import merge_ranks
from mbench_trees.kernels.simd import LANES
from mbench_trees.kernels.sparse import fill_entries

COPY_BLOCK_ROWS = 64  # keeps the source and the destination of a copy in the CPU cache
MAX_DENSITY = 0.5  # the fraction of values above their gene's minimum, for data to count as sparse
DENSITY_SAMPLE_STEP = 16  # rows


def build_gene_data(matrix: Matrix, tile_width: int) -> GeneData:
    """C4.5 reads tiles of `LANES` adjacent genes; a forest reads single genes."""
    values, levels = matrix.values, np.array(matrix.levels, np.int32)
    if levels.all():  # nothing to sort
        empty = np.empty((0, 0), np.uint16 if len(values) < np.iinfo(np.uint16).max else np.uint32)
        sorted_fields = empty, np.empty(0), empty.ravel(), np.empty(0, np.intp), tile_width
        return GeneData(values, levels, *sorted_fields, *_create_empty_entries(empty))
    tiler = _RankTiler(tile_width, not levels.any(), matrix.shared(mbench.sort_genes))
    return matrix.shared(tiler)._replace(levels=levels)


@dataclass(frozen=True)
class _RankTiler:
    """Lays out the ranks in row-major tiles of `width` genes. It is a key for `Matrix.shared`."""

    width: int
    is_numeric: bool
    genes: mbench.SortedGenes = field(compare=False)

    def __call__(self, values: Floats) -> GeneData:
        order, ranks, _, closest = self.genes
        (n, p), width = values.shape, self.width
        tile, lane = np.divmod(np.arange(p), width)
        tiles, columns = _copy_to_tiles(ranks, width), tile * n * width + lane
        sorted_fields = order, closest.copy(), tiles, columns, width
        levels = np.zeros(p, np.int32)
        data = GeneData(values, levels, *sorted_fields, *_create_empty_entries(ranks))
        if width == 1:
            return data
        merge_ranks(data, np.empty(n, np.intp))
        sample = ranks[::DENSITY_SAMPLE_STEP]
        if self.is_numeric and np.count_nonzero(sample) < MAX_DENSITY * sample.size:
            return _add_entries(data, np.count_nonzero(ranks, axis=0))
        return data


def _copy_to_tiles(ranks: Ints, width: int) -> Ints:
    n, p = ranks.shape
    tile_count, remainder = divmod(p, width)
    tiles = np.empty((tile_count + 1, n, width), ranks.dtype)
    for first in range(0, n, COPY_BLOCK_ROWS):
        rows = ranks[first : first + COPY_BLOCK_ROWS]
        part = tiles[:, first : first + COPY_BLOCK_ROWS].swapaxes(0, 1)
        part[:, :tile_count] = rows[:, : p - remainder].reshape(len(rows), tile_count, width)
        part[:, tile_count, :remainder] = rows[:, p - remainder :]
    return tiles.ravel()


def _create_empty_entries(ranks: Ints) -> tuple[Ints, Ints, Ints]:
    return np.empty(0, f"u{2 * ranks.itemsize}"), np.empty(0, np.intp), np.empty(0, np.int32)


def _add_entries(data: GeneData, entry_counts: Ints) -> GeneData:
    # The genes of a block have similar counts, since the largest determines the block's cost.
    genes = np.pad(np.argsort(entry_counts, kind="stable").astype(np.int32), (0, LANES))
    starts = np.r_[0, entry_counts.cumsum()]
    entries = np.empty(starts[-1], data.entries.dtype)
    data = data._replace(entries=entries, entry_starts=starts, genes_by_density=genes)
    fill_entries(data)
    return data
