"""Per-gene sample order. It is independent of the labels, so all folds share it."""

from typing import NamedTuple

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.estimators.kernels import kernel

BLOCK_SIZE = 1 << 15
GENES_PER_CACHE_LINE = 32  # uint16 ranks
MAX_KEY = (1 << 63) - 1


class SortedGenes(NamedTuple):
    """The sort of a full samples x genes array, usable as one kernel argument.

    Attributes
    ----------
    order : C-ordered uint16 ndarray of shape (genes, samples); uint32 from 65,535 samples
        Row indices by ascending value, with missing values last and ties in arbitrary order.
    ranks : ndarray of shape (samples, genes), with the dtype of `order`
        Dense ranks from 0; the dtype's maximum for a missing value.
    known, closest : ndarray of shape (genes,)
        The non-missing count, and the minimum gap between distinct values (infinity if none).
    """

    order: Ints
    ranks: Ints
    known: Ints
    closest: Floats


def sort_genes(values: Floats) -> SortedGenes:
    """Sort each column of a samples x genes array. Call it as `matrix.shared(sort_genes)`."""
    n, p = values.shape
    dtype = np.uint16 if n < np.iinfo(np.uint16).max else np.uint32
    result = SortedGenes(
        np.empty((p, n), dtype), np.empty((n, p), dtype), np.empty(p, np.intp), np.empty(p)
    )
    step = max(BLOCK_SIZE // max(n, 1) // GENES_PER_CACHE_LINE, 1) * GENES_PER_CACHE_LINE
    values = np.ascontiguousarray(values, np.float64).view()
    values.flags.writeable = False  # Numba compiles once per array type.
    buffer = np.empty((2, min(step, p), n), np.int64)
    row_mask, missing = (1 << n.bit_length()) - 1, int(np.iinfo(dtype).max)
    for first in range(0, p, step):
        genes, keys = buffer[0, : p - first].view(np.float64), buffer[1, : p - first]
        # Sorting keys that embed their row index is several times faster than `argsort`.
        _pack_keys(values, first, row_mask, genes, keys)
        keys.sort()
        if not _write_ranks(genes, keys, first, row_mask, missing, result):
            _write_ranks(genes, np.argsort(genes), first, row_mask, missing, result)
    return result


@kernel(allocates=False)
def _pack_keys(values: Floats, first: int, row_mask: int, genes: Floats, keys: Ints) -> None:
    """Copy a block of genes, and build order-preserving keys with the row index in the low bits."""
    for row in range(len(values)):
        for j in range(len(genes)):
            genes[j, row] = values[row, np.uintp(first + j)]
    for j in range(len(genes)):
        for row in range(len(values)):
            value = genes[j, row]
            bits = np.float64(value).view(np.int64)
            key = bits ^ (bits >> 63 & MAX_KEY) if value == value else MAX_KEY
            keys[j, row] = key & ~row_mask | row


@kernel(allocates=False)
def _write_ranks(
    genes: Floats, keys: Ints, first: int, row_mask: int, missing: int, out: SortedGenes
) -> bool:
    """Fill `out`. Return False if values that differ only in their low bits are misordered."""
    is_sorted = True
    for j in range(len(genes)):
        gene = np.uintp(first + j)
        rank, known, closest, previous = 0, 0, np.inf, np.nan
        for i in range(keys.shape[1]):
            row = np.uintp(keys[j, i] & row_mask)
            value = genes[j, row]
            gap = value - previous if value > previous else np.inf
            rank, known = rank + (value > previous), known + (value == value)
            is_sorted &= not value < previous
            closest, previous = gap if gap < closest else closest, value
            out.order[gene, i], out.ranks[row, gene] = row, rank if value == value else missing
        out.known[gene], out.closest[gene] = known, closest
    return is_sorted
