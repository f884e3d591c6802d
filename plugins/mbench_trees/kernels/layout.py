"""The data structures that the kernels share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import mbench
from mbench import Floats, Ints

TOLERANCE = 1e-6  # absolute, for comparisons between weights or gains
CACHE_LINE_BYTES = 64
NO_SPLIT = -1.0  # the gain of a gene with no valid split
NEAR_TIES = -1
"""In `Workspace.kinds`, a numeric gene that may have distinct values too close to cut between."""

type Records = NDArray[Any]
inner = mbench.kernel(inner=True, allocates=False)
inline = mbench.kernel(inner=True, allocates=False, forceinline=True)

NODE = np.dtype(
    [
        ("branches", np.int32),  # 0 for a leaf
        ("child", np.int32),  # the first child's index; its siblings follow it
        ("gene", np.int32),
        ("first", np.int32),  # its class shares are `shares[first:last]`
        ("last", np.int32),
        ("margin", np.float32),  # a value this far above the threshold counts as equal to it
        ("threshold", np.float64),  # NaN for a nominal gene
        ("weight", np.float64),
    ],
    align=True,
)
CLASS_SHARE = np.dtype([("label", np.int32), ("share", np.float64)], align=True)
FRAME = np.dtype([("node", np.intp), ("start", np.intp), ("end", np.intp), ("expanded", np.intp)])
"""A node to visit, and the range of its rows in the `RowStack`."""
CLASS_TOTAL = np.dtype([("label", np.intp), ("end", np.intp), ("weight", np.float64)])
"""A class in the current node. `end` is relative to the node's first row."""
BRANCH = np.dtype([("rows", np.intp), ("weight", np.float64)])
USAGE = np.dtype([("trees", np.intp), ("nodes", np.intp), ("shares", np.intp)])


class BufferFullError(Exception):
    """A preallocated array is full. The completed trees are valid."""


class TreeParams(NamedTuple):
    """The hyperparameters of a tree."""

    max_features: int  # genes drawn at each node of a forest's tree; 0 for C4.5
    min_leaf: float
    min_side_fraction: float  # of the known weight, on each side of a cut
    level_limit: float  # the average gain excludes genes with at least this many levels
    confidence: float
    z: float  # the normal quantile at `1 - confidence`
    bootstrap: bool
    screen: bool  # whether C4.5 starts with an approximate scan


class GeneData(NamedTuple):
    """The full array, with its columns' levels and sort order. See `mbench.SortedGenes`."""

    values: Floats
    levels: Ints
    order: Ints
    closest: Floats
    ranks: Ints  # flat, indexed by `row * row_step + columns[gene]`
    columns: Ints
    row_step: int
    entries: Ints  # for `sparse`: a rank in the high half, a row in the low half; empty if dense
    entry_starts: Ints  # by gene, followed by the end
    genes_by_density: Ints  # padded by `LANES` entries


class Trees(NamedTuple):
    """Fitted trees. Pruned nodes stay in `nodes`, unreachable."""

    roots: Ints
    nodes: Records
    shares: Records


class RowStack(NamedTuple):
    """The rows of the nodes from the root to the current node, and of their pending siblings.

    A node's rows are contiguous and grouped by class. Its children's rows follow, and the last
    child is visited first, so everything after the current node is free.
    """

    rows: Ints
    weights: Floats
    frames: Records
    labels: Ints  # by row of the full array
    row_branches: Ints  # the branch that each row of the current node takes
    classes: Records
    branches: Records
    errors: Floats  # by node: training errors, then error estimates
    usage: Records  # one record: the filled length of each array of `Trees`


class Subset(NamedTuple):
    """The rows of the current node."""

    rows: Ints
    weights: Floats
    classes: Records
    weight: float


class Workspace(NamedTuple):
    """Buffers for the split search. Arrays of vectors are flat, with one lane per gene."""

    kinds: Ints  # by gene: its levels, 0 or `NEAR_TIES`
    gaps: Floats  # by gene: the minimum distance between the values around a cut
    columns: Ints  # a vector of offsets
    keys: Ints  # a vector for each row: a rank in the high half, the row's index in the low half
    values: Floats  # a vector for each row: its values
    sums: Floats  # a vector for each class
    row_indices: Ints  # by row of the full array: its index in the node
    weights: Floats  # by row of the node, followed by the extra rows of `sparse`
    class_offsets: Ints  # by row: the start of its class's vector
    counts: Ints  # by row: its weight in units
    second_counts: Ints  # by row: its integer weight if it is in the second class, or 0
    count_sums: Ints  # a vector for each class, in units
    state: Floats  # this and the next three: see `scans.Scan`
    count_state: Ints
    scores: Floats
    approx_scores: NDArray[np.float32]
    table: Floats  # see `scans.build_table`
    table_rows: int
    gains: Floats  # by index in the list of evaluated genes, as are `ratios` and `cuts`
    ratios: Floats
    cuts: Ints  # the index of a row just below the cut
