"""Detection of duplicate and near-duplicate samples."""

import hashlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.core.dataset import Dataset
from mbench.datasets import similarity
from mbench.io.inference.gene_names import has_gene_names

MAX_CLUSTER_SIZE, MIN_SAMPLES, MIN_PANEL_GENES, MIN_NAMED_PANEL_GENES = 24, 6, 20, 8
# The number of further neighbours that show how distances outside a cluster vary.
SPREAD_NEIGHBORS = 4
# A cluster with more of a class than this is the class, not a sample's replicates.
MAX_CLASS_FRACTION = 2 / 3
# The share of samples in distinct clusters from which replication is taken to be the design.
MIN_REPLICATED_FRACTION, MIN_NARROW_FRACTION, MIN_CLUSTERS = 0.35, 0.6, 3


class Cluster(NamedTuple):
    """Samples that are each other's nearest neighbours.

    `ratio` is the distance to the farthest member over that to the nearest other sample. `gap` is
    their difference, in units of the spread of the distances to the next nearest samples.
    """

    rows: list[int]
    ratio: float
    gap: float
    is_one_class: bool


def find_replicates(data: Dataset) -> list[list[int]]:
    """Return the rows of each set of duplicate or near-duplicate samples."""
    linked = [*find_duplicates(data), *_find_near_duplicates(data)]
    return group_rows(merge_groups(len(data.y), linked).tolist())


def find_duplicates(data: Dataset) -> list[list[int]]:
    """Return the rows of each set of identical samples, unless chance explains them."""

    def group_equal_rows(rows: Sequence[int], values: Floats) -> list[list[int]]:
        digests = [hashlib.sha1(values[row].tobytes()).digest() for row in rows]
        return [[rows[index] for index in indices] for indices in group_rows(digests)]

    subsample = data.X.take(similarity.select_columns(data, 256), axis=1)
    return [
        rows
        for candidates in group_equal_rows(range(len(data.y)), subsample)
        for rows in group_equal_rows(candidates, data.X)
        if len(np.unique(np.delete(data.X[rows[0]], list(data.categories))))
        >= similarity.MIN_DISTINCT_VALUES
    ]


def group_rows(keys: Iterable[Hashable]) -> list[list[int]]:
    """Return the indices of each key that repeats, other than None."""
    by_key: dict[Hashable, list[int]] = {}
    for row, key in enumerate(keys):
        by_key.setdefault(key, []).append(row)
    return [rows for key, rows in by_key.items() if len(rows) > 1 and key is not None]


def merge_groups(row_count: int, linked: Iterable[Sequence[int]]) -> Ints:
    """Label each row with the first row that a chain of the `linked` sets connects it to."""
    labels = np.arange(row_count)
    for rows in linked:
        if len(merged := np.unique(labels[list(rows)])) > 1:
            labels[np.isin(labels, merged)] = merged[0]
    return labels


def _find_near_duplicates(data: Dataset) -> list[list[int]]:
    column_count = len(data.genes) - len(data.categories)
    if len(data.y) < MIN_SAMPLES or column_count < similarity.MIN_DISTINCT_VALUES:
        return []
    clusters = list(_iter_clusters(data))
    pure = [cluster for cluster in clusters if cluster.is_one_class]
    if column_count >= similarity.MIN_RANKED_GENES:
        # Within one class a false match is harmless, and a missed one inflates the score.
        certain = [c for c in clusters if c.ratio < 0.3]
        certain += [c for c in pure if c.gap > 5 and c.ratio < 0.8]
        likely = certain + [c for c in pure if c.ratio < 0.6 or c.gap > 2]
        min_fraction = MIN_REPLICATED_FRACTION
    else:
        # In few dimensions, some samples are close by chance.
        is_panel = column_count >= MIN_PANEL_GENES
        certain = [c for c in clusters if is_panel and c.ratio < 0.02]
        is_separable = column_count >= MIN_NAMED_PANEL_GENES and has_gene_names(data.genes)
        max_ratio = 0.7 if is_separable else 0.6 if is_panel else 0.3
        likely = certain + [c for c in pure if c.ratio < max_ratio]
        min_fraction = MIN_NARROW_FRACTION
    cluster_count = len({cluster.rows[0] for cluster in likely})
    if len(_collect_rows(likely)) < min_fraction * len(data.y) or cluster_count < MIN_CLUSTERS:
        return [cluster.rows for cluster in certain]
    usual_size = np.median([len(cluster.rows) for cluster in likely])
    likely += [c for c in pure if len(c.rows) <= usual_size and c.gap > 0.25]
    # A union of certain clusters, such as two pairs, needs to be certain itself.
    covered = _collect_rows(certain)
    return [c.rows for c in certain] + [c.rows for c in likely if not covered.issuperset(c.rows)]


def _collect_rows(clusters: Iterable[Cluster]) -> set[int]:
    return {row for cluster in clusters for row in cluster.rows}


def _iter_clusters(data: Dataset) -> Iterator[Cluster]:
    row_count, class_sizes = len(data.y), np.bincount(data.y)
    max_size = min(MAX_CLUSTER_SIZE, max(4, row_count // 6), row_count // 3)
    profiles = similarity.compute_profiles(data)
    distances, neighbors = similarity.find_neighbors(profiles, max_size + SPREAD_NEIGHBORS)
    # Members of a cluster have the same set of neighbours, hence the same sum of random keys.
    keys = np.random.default_rng(0).integers(1 << 56, size=row_count)
    set_keys = keys[:, None] + np.cumsum(keys[neighbors], axis=1)
    subsample = data.X.take(similarity.select_columns(data, 256), axis=1)
    is_varied = similarity.count_distinct(subsample) >= similarity.MIN_DISTINCT_VALUES
    for size in range(2, max_size + 1):
        _, codes, sizes = np.unique(set_keys[:, size - 2], return_inverse=True, return_counts=True)
        if not len(members := np.flatnonzero(sizes[codes] == size)):
            continue
        inside, outside = distances[:, size - 2], distances[:, size - 1]
        spreads = distances[:, size - 1 : size + SPREAD_NEIGHBORS][:, -1] - outside
        spreads = np.maximum(spreads, np.median(spreads) + 1e-6)
        rows = members[np.argsort(codes[members], kind="stable")].reshape(-1, size)
        y = data.y[rows]
        counts = (y[:, :, None] == y[:, None, :]).sum(axis=2)  # Of each member's class.
        is_class = (counts > 1) & (counts > MAX_CLASS_FRACTION * class_sizes[y])
        is_kept = (is_varied[rows] & ~is_class).all(axis=1)
        rows, is_one_class = rows[is_kept], counts[is_kept, 0] == size
        near, far = inside[rows].sum(axis=1), outside[rows].sum(axis=1) + 1e-6
        fields = (rows, near / far, (far - near) / spreads[rows].sum(axis=1), is_one_class)
        yield from map(Cluster, *(field.tolist() for field in fields), strict=True)
