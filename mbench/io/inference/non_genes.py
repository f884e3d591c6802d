"""Detection of the numeric columns of an expression table that are not genes.

A column is removed when its name, its position, its values and its association with the class give
`MIN_EVIDENCE` points. No single kind of evidence is enough.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mbench.core.arrays import Bools, Floats, Ints
from mbench.core.dataset import Dataset
from mbench.core.text import quote_names
from mbench.io.inference.column_roles import find_by_role, find_name
from mbench.io.inference.features import move_to_annotations
from mbench.io.inference.gene_names import GeneNames, NameEvidence
from mbench.io.table import take_submatrix

MIN_EVIDENCE = 3
# Without gene names, only this many continuous features make an expression table.
MIN_UNNAMED_COUNT, MIN_DESCRIBED_COUNT = 1000, 200
MAX_ROWS, MAX_REFERENCE_COLUMNS, BLOCK_COLUMNS = 200, 2000, 512
MIN_ROWS = 8  # Fewer values do not show a distribution.
EDGE_COLUMNS, MAX_EDGE_GAP, MAX_PREDICTORS = 50, 2, 10
MAX_RARE_FRACTION, MAX_LONE_WORDS, MIN_BLOCK_COLUMNS = 0.02, 3, 4
MAX_DECIMALS = 4
# A strong predictor explains this share of its variance, with this many times the best gene's odds.
MIN_EXPLAINED, MIN_ODDS_RATIO = 0.3, 2


class Profile(NamedTuple):
    """Statistics of each column. `decimals` is the fewest that write all of its values exactly."""

    low: Floats
    high: Floats
    level_count: Ints
    decimals: Ints


def drop_non_genes(data: Dataset, keep: Sequence[str]) -> Dataset:
    """Move the columns that are not genes to the annotations, except those named in `keep`."""
    names, kept = GeneNames(data.genes), {find_name(name, data.genes) for name in keep}
    columns = _find_non_genes(data, names) if _is_expression_table(data, names) else []
    columns = [j for j in columns if data.genes[j] not in kept]
    notes = []
    if titles := quote_names((data.genes[j] for j in columns), 20):
        notes.append(f"Left out, as they are not genes: {titles}. --keep makes them features.")
    doubtful = [
        data.genes[j]
        for j in find_by_role(data.genes, "batch", "class", "outcome", "trait", "record")
        if j not in (*columns, *data.categories)
        and data.genes[j] not in kept
        and (names.style is None or names.rate_name(j) == NameEvidence.WORD)
    ]
    if titles := quote_names(doubtful):
        notes.append(
            f"Taken as features, though perhaps not genes: {titles}. --ignore leaves them out."
        )
    return move_to_annotations(data, columns, *notes)


def _is_expression_table(data: Dataset, names: GeneNames) -> bool:
    count = len(data.genes)
    if 2 * len(data.categories) > count:
        return False
    if names.style == "descriptions":
        return count >= MIN_DESCRIBED_COUNT
    if names.style is None and count >= MIN_UNNAMED_COUNT:
        block = data.X[:MAX_ROWS, :: count // EDGE_COLUMNS]
        return bool(np.median(_compute_profile(block).level_count) > len(block) / 4)
    return names.style is not None


def _find_non_genes(data: Dataset, names: GeneNames) -> list[int]:
    count, rows = len(data.genes), np.arange(len(data.y))
    if len(rows) > MAX_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, MAX_ROWS, replace=False))
    explained = _compute_explained_variance(data.X, rows, data.y[rows])
    width = min(EDGE_COLUMNS, count // 5)
    edges = {*range(width), *range(count - width, count)}
    predictors = np.argsort(explained)[-min(MAX_PREDICTORS, width) :].tolist()
    by_name = {j: names.rate_name(j) for j in sorted({*edges, *predictors, *names.find_unusual()})}
    by_name = {j: rating for j, rating in by_name.items() if rating != NameEvidence.GENE_ID}
    unusual = [j for j, rating in by_name.items() if rating]
    reference = np.delete(np.arange(count), list(by_name))
    if not by_name or not len(reference):
        return []
    reference = reference[:: len(reference) // MAX_REFERENCE_COLUMNS + 1]
    candidates = np.array(list(by_name))
    profile, typical = (
        _compute_profile(take_submatrix(data.X, rows, columns))
        for columns in (candidates, reference)
    )
    ratings = dict(zip(by_name, _rate_values(profile, typical, len(rows)).tolist(), strict=True))
    flags = candidates[(profile.level_count == 2) & (np.median(typical.level_count) > 4)].tolist()
    # A centred score is negative where the genes are not, and may be named like a symbol.
    is_centred = profile.low < min(np.fmin.reduce(typical.low), 0)
    is_centred &= np.mean(typical.low < 0) <= 2 * MAX_RARE_FRACTION
    centred = [j for j in candidates[is_centred].tolist() if data.genes[j].isalpha()]

    odds = explained / (1 - np.minimum(explained, 0.999))
    outliers = [*unusual, *flags, *centred, *(j for j in by_name if ratings[j] == 2)]
    best_odds = np.delete(odds, outliers).max(initial=0)
    predicts = (explained >= MIN_EXPLAINED) & (odds >= MIN_ODDS_RATIO * best_odds)
    # A gene with few counts may have two values, but then it does not predict the class.
    ratings |= {j: 2 for j in flags if predicts[j] and len(rows) >= 2 * MIN_ROWS}
    # A marker gene has an ordinary name and may be somewhat out of range, so that does not count.
    points = {j: by_name[j] + (r if by_name[j] or r == 2 else 0) for j, r in ratings.items()}
    points |= {j: max(points[j], by_name[j] + 1) for j in centred}
    suspects = {j for j in points if points[j]}
    runs = [list(_iter_edge_run(side, suspects)) for side in (range(count), range(count)[::-1])]
    at_edge = {*runs[0], *runs[1]}
    if names.style == "ids" and len(at_edge) <= MAX_LONE_WORDS:
        # A gene without an accession may be named by a word. Only its values can tell.
        at_edge -= {
            j for j in at_edge if names.is_plain_word(j) and not ratings[j] and odds[j] <= best_odds
        }
    found = {j for j in points if points[j] + (j in at_edge) + predicts[j] >= MIN_EVIDENCE}
    for run in runs:
        # A block of clinical columns includes its doubtful members, and the acronyms between them.
        if len(found.intersection(run)) >= MIN_BLOCK_COLUMNS:
            block = range(min(run), max(run) + 1)
            found |= {j for j in block if j in by_name and data.genes[j].isalpha()}
    return sorted(found)


def _iter_edge_run(columns: range, suspects: set[int]) -> Iterator[int]:
    """Yield the `suspects` that come before the first run of ordinary genes."""
    gap = 0
    for column in columns:
        if column in suspects:
            gap = 0
            yield column
        elif (gap := gap + 1) > MAX_EDGE_GAP:
            return


def _compute_explained_variance(X: Floats, rows: Ints, y: Ints) -> Floats:
    """Return the share of each column's variance that is between classes (eta squared)."""
    indicators = (np.unique(y)[:, None] == y).astype(float)
    indicators /= np.sqrt(indicators.sum(axis=1, keepdims=True))
    explained = np.zeros(X.shape[1])
    with np.errstate(all="ignore"):
        for start in range(0, X.shape[1], BLOCK_COLUMNS):
            block = X[rows, start : start + BLOCK_COLUMNS].astype(float, copy=False)
            block -= np.fmin.reduce(block)  # Makes a constant column exactly 0.
            if np.isnan(sums := block.sum(axis=0)).any():
                block[is_missing := np.isnan(block)] = 0
                block -= block.sum(axis=0) / (len(rows) - is_missing.sum(axis=0))
                block[is_missing] = 0
            else:
                block -= sums / len(rows)
            between = np.square(indicators @ block).sum(axis=0)
            explained[start : start + BLOCK_COLUMNS] = between / np.einsum("ij,ij->j", block, block)
    return np.nan_to_num(explained, posinf=0)


def _compute_profile(block: Floats) -> Profile:
    ordered = np.sort(block, axis=0)
    decimals = np.zeros(block.shape[1], np.intp)
    with np.errstate(all="ignore"):
        for power in range(MAX_DECIMALS):
            scaled = block[: 4 * MIN_ROWS if power else None] * 10**power
            has_more = (np.abs(scaled - np.rint(scaled)) > 1e-6).any(axis=0)
            decimals[has_more] = power + 1
    level_count = (ordered[1:] > ordered[:-1]).sum(axis=0) + 1
    return Profile(np.fmin.reduce(block), np.fmax.reduce(block), level_count, decimals)


def _rate_values(profile: Profile, typical: Profile, row_count: int) -> Ints:
    """Rate each column: 2 if no gene has such values, 1 if few have or it is empty, else 0."""
    varies = typical.level_count > 1
    if row_count < MIN_ROWS or not varies.any():
        return np.zeros(len(profile.low), np.intp)
    typical = Profile(*(statistic[varies] for statistic in typical))  # type: ignore[arg-type]

    def get_share(is_similar: Bools) -> Floats:
        return np.asarray(is_similar.mean(axis=1))

    # Tables rounded to significant digits have fewer decimals in larger values, hence the margins.
    decimals, levels = profile.decimals[:, None], profile.level_count[:, None]
    coarse = get_share(typical.decimals <= decimals + (decimals > 0))
    is_larger = profile.high > np.quantile(typical.high, 0.9)
    coarse[is_larger & (typical.decimals[typical.high.argmax()] < np.median(typical.decimals))] = 1
    fractional = get_share((typical.decimals > 0) | (decimals == 0))
    discrete = get_share((typical.level_count <= 2 * levels) | (levels > row_count / 4))
    share = np.minimum(np.minimum(coarse, fractional), np.maximum(discrete, 1e-9))

    is_linear = typical.high.max() > 50
    low, high, floor, ceiling = (
        np.arcsinh(bound) if is_linear else bound
        for bound in (profile.low, profile.high, typical.low.min(), typical.high.max())
    )
    excess = np.maximum(floor - low, high - ceiling) / (ceiling - floor)
    gap = np.maximum(floor - high, low - ceiling) / (ceiling - floor)
    is_unique = (share == 0) | (excess > 2) | (gap > 0.25)
    is_rare = is_unique | (share <= MAX_RARE_FRACTION) | (excess > 0.25)
    ratings = (is_unique.astype(np.intp) + is_rare) * (profile.level_count > 1)
    return np.asarray(ratings + np.isnan(profile.low))
