"""Distances between samples, for finding replicates and the samples that data sets share."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mbench.core.arrays import Floats, Ints
from mbench.core.blas import limit_blas_threads
from mbench.core.dataset import Dataset

SAMPLED_GENES, MIN_SAMPLED_GENES, MAX_SEARCH_COST = 1024, 128, 4_000_000_000
BLOCK_CELLS, THREADS = 1 << 21, 4
# With fewer genes, samples can have the same ranks by chance.
MIN_RANKED_GENES = 50
# Rows with fewer distinct values can be equal by chance.
MIN_DISTINCT_VALUES = 5
MIN_STANDARDIZED_ROWS = 8
# A near-duplicate's distance, as a fraction of the typical distance between neighbours.
MAX_DUPLICATE_RATIO = 0.25
# The same for a copy, which is all that counts in narrow tables.
MAX_COPY_RATIO = 0.01
PERMUTATIONS, MAX_PERMUTED_ROWS, MAX_ROWS_PER_LEVEL = 200, 600, 40
MIN_RESEMBLANCE = 4.0
"""The z-score of `measure_resemblance` from which samples of one level count as alike."""


def select_columns(data: Dataset, count: int = SAMPLED_GENES) -> Ints:
    """Return at most `count` evenly spaced numeric columns."""
    numeric = np.delete(np.arange(len(data.genes)), list(data.categories))
    return numeric[np.linspace(0, len(numeric) - 1, min(count, len(numeric)), dtype=np.intp)]


def fill_missing(X: Floats) -> Floats:
    """Replace NaN by the gene's mean, or by 0 if the gene has no value."""
    if (is_observed := np.isfinite(X)).all():
        return X
    means = np.sum(X, axis=0, where=is_observed) / np.maximum(is_observed.sum(axis=0), 1)
    return np.where(is_observed, X, means)


def rank_samples(X: Floats) -> Floats:
    """Return the mid-ranks within each row, as float32. No increasing map of a row changes them."""
    ranks: NDArray[Any] = np.empty(X.shape, np.float32)
    step = max(1, (BLOCK_CELLS >> 5) // max(1, X.shape[1]))
    X = fill_missing(X)
    for start in range(0, len(X), step):
        block = X[start : start + step]
        offsets = np.arange(len(block))[:, None] * X.shape[1]
        order = np.argsort(block, axis=1) + offsets
        ordered = block.take(order)
        is_first = np.ones(block.shape, bool)
        is_first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
        first = np.flatnonzero(is_first)
        sizes = np.diff(first, append=block.size)
        middle = np.repeat(first + (sizes - 1) / 2, sizes).reshape(block.shape) - offsets
        np.put(ranks[start : start + step], order, middle)
    return ranks


def standardize_genes(X: Floats, reference: Floats | None = None) -> Floats:
    """Return z-scores, by the means and standard deviations of `reference` (default: `X`)."""
    X = fill_missing(X)
    reference = X if reference is None else fill_missing(reference)
    deviations = reference.std(axis=0)
    scores = (X - reference.mean(axis=0)) / np.where(deviations > 0, deviations, np.inf)
    return np.asarray(np.clip(scores, -1e6, 1e6), np.float32)


def normalize_rows(X: Floats) -> Floats:
    """Centre each row and scale it to length 1, so that half the squared distance is `1 - r`."""
    X = X - X.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    return np.asarray(X / np.where(lengths > 0, lengths, 1))


def find_neighbors(
    profiles: Floats, count: int, queries: Floats | None = None
) -> tuple[Floats, Ints]:
    """Return half the squared distances to the `count` nearest profiles, and their indices.

    Without `queries`, each profile is a query, and is not its own neighbour.
    """
    is_self = queries is None
    queries = profiles if queries is None else queries
    count = min(count, len(profiles) - is_self)
    distances, indices = np.empty((len(queries), count)), np.empty((len(queries), count), np.intp)
    halves, step = (profiles**2).sum(axis=1) / 2, max(1, BLOCK_CELLS // len(profiles))

    def search_block(start: int) -> None:
        rows = slice(start, start + step)
        block = queries[rows] @ profiles.T
        np.subtract(halves, block, out=block)
        if is_self:
            np.fill_diagonal(block[:, rows], np.inf)
        nearest = np.argpartition(block, count - 1, axis=1)[:, :count]
        values = np.take_along_axis(block, nearest, axis=1)
        order = np.argsort(values, axis=1)
        indices[rows] = np.take_along_axis(nearest, order, axis=1)
        distances[rows] = np.take_along_axis(values, order, axis=1)
        distances[rows] += (queries[rows] ** 2).sum(axis=1, keepdims=True) / 2

    with limit_blas_threads(), ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(search_block, range(0, len(queries), step)))
    return np.maximum(distances, 0), indices


def count_distinct(X: Floats) -> Ints:
    """Count the distinct observed values of each row."""
    ordered = np.sort(X, axis=1)
    return np.asarray((ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) + 1)


def match_samples(reference: Floats, queries: Floats) -> Ints:
    """Return the row of `reference` that each query duplicates, or -1. Both have the same genes.

    Ranks within samples find a copy whose samples were rescaled or logged, and z-scores within
    each matrix find a copy whose genes were.
    """
    matches = np.full(len(queries), -1)
    if reference.shape[1] < MIN_DISTINCT_VALUES or len(reference) < 2:
        return matches
    if is_wide := reference.shape[1] >= MIN_RANKED_GENES:
        ranks = rank_samples(reference)
        center = ranks.mean(axis=0)
        views = [(ranks - center, rank_samples(queries) - center)]
    else:
        views = [(standardize_genes(reference), standardize_genes(queries, reference))]
    if min(len(reference), len(queries)) >= MIN_STANDARDIZED_ROWS:
        views.append((standardize_genes(reference), standardize_genes(queries)))
    for view in views:
        profiles, query_profiles = map(normalize_rows, view) if is_wide else view
        distances, indices = find_neighbors(profiles, 8, query_profiles)
        typical = np.median(find_neighbors(profiles[:1000], 8)[0][:, -1])
        # The query's own further neighbours guard against tight clusters.
        nearest, second, third, last = distances.take([0, 1, 2, 7], axis=1, mode="clip").T
        is_match = nearest < MAX_COPY_RATIO * np.minimum(typical, last)
        if is_wide:
            spreads = np.maximum(last - second, np.median(last - second))
            is_match |= nearest < MAX_DUPLICATE_RATIO * np.minimum(typical, third)
            if len(profiles) >= 8:
                is_match |= second - nearest > np.maximum(5 * spreads, second / 4)
        matches = np.where((matches < 0) & is_match, indices[:, 0], matches)
    return np.where(is_wide | (count_distinct(queries) >= MIN_DISTINCT_VALUES), matches, -1)


def compute_profiles(data: Dataset, rows: Ints | None = None) -> Floats:
    """Return a vector for each of `rows` (default: all), in which similar samples are close.

    These are gene-centred ranks of unit length, or z-scores if there are too few genes to rank.
    """
    rows = np.arange(len(data.y)) if rows is None else rows
    # The search for neighbours is quadratic in the rows, so many rows get fewer genes.
    count = int(np.clip(MAX_SEARCH_COST // len(rows) ** 2, MIN_SAMPLED_GENES, SAMPLED_GENES))
    X = data.X[np.ix_(rows, _select_expressed_columns(data, rows, count))]
    if X.shape[1] < MIN_RANKED_GENES:
        return standardize_genes(X)
    ranks = rank_samples(X)
    return normalize_rows(ranks - ranks.mean(axis=0))


def measure_resemblance(data: Dataset, levels: Ints, strata: Ints) -> float:
    """Return how much more alike samples of one level are than others of their stratum.

    This is the z-score of their summed similarity, against permutations within `strata`. Rows with
    a negative level are ignored.
    """
    if len(data.genes) == len(data.categories):
        return 0
    rng = np.random.default_rng(0)
    cells = np.where(levels >= 0, levels * (strata.max() + 1) + strata, -1)
    rows = _subsample_cells(cells, rng)
    first, second = np.nonzero(np.triu(cells[rows, None] == cells[rows], 1))
    if not len(first):
        return 0
    profiles, strata = compute_profiles(data, rows), strata[rows]
    for stratum in np.unique(strata):
        profiles[strata == stratum] -= profiles[strata == stratum].mean(axis=0)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-12
    gram, by_stratum = profiles @ profiles.T, np.argsort(strata, kind="stable")
    permuted, null = np.arange(len(rows)), np.empty(PERMUTATIONS)
    for index in range(PERMUTATIONS):
        permuted[by_stratum] = np.argsort(strata + rng.random(len(rows)))
        null[index] = gram[permuted[first], permuted[second]].mean()
    return float((gram[first, second].mean() - null.mean()) / (null.std() + 1e-5))


def _subsample_cells(cells: Ints, rng: np.random.Generator) -> Ints:
    """Return some rows of each non-negative value of `cells`, those of repeated values first."""
    rows = rng.permutation(np.flatnonzero(cells >= 0))
    _, codes, sizes = np.unique(cells[rows], return_inverse=True, return_counts=True)
    order = np.argsort(codes, kind="stable")
    rows, codes = rows[order], codes[order]
    is_kept = np.arange(len(rows)) - np.searchsorted(codes, codes) < MAX_ROWS_PER_LEVEL
    priority = (rng.random(len(sizes)) + (sizes == 1))[codes[is_kept]]
    return rows[is_kept][np.argsort(priority, kind="stable")[:MAX_PERMUTED_ROWS]]


def _select_expressed_columns(data: Dataset, rows: Ints, count: int) -> Ints:
    """Return `count` columns, preferring those with few zeros: the others are mostly noise."""
    columns = select_columns(data, 4 * count)
    if len(columns) <= count:
        return columns
    head = data.X[np.ix_(rows[:: len(rows) // 32 + 1], columns)]
    zero_counts = np.sum((head == 0) | np.isnan(head), axis=0)
    return np.sort(columns[np.lexsort([np.arange(len(columns)) % 4, zero_counts])[:count]])
