"""Kernels for Fayyad and Irani's recursive discretisation, on the shared sort.

With `f(w) = w log2 w`, rows with class counts `w` hold `f(sum w) - sum f(w)` bits of information.
A cut's *cost* is the information of both sides. Counts are integers, so `f` is a lookup table. An
*interval* is a contiguous range of a gene's sorted, non-missing rows in view. Inner loops use
unsigned indices, which avoids Numba's check for negative ones.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

import mbench
from mbench import Bools, Floats, Ints

LN_2 = math.log(2)
TIE_TOLERANCE = 1e-10  # In bits per row; far above the rounding error of a scan.
INITIAL_CUTS_PER_GENE = 64  # The initial buffer capacity. An overflow repeats the search.
FORBIDDEN_COST = 1e300  # For a cut between equal values. `fastmath` assumes finite numbers.
GAIN_TOLERANCE, COUNT_TOLERANCE = 1e-3, 2.0**-21  # Relative float32 error in `_can_gain`.
SIMD_WIDTH = 16  # `_can_gain` pads its loop to a multiple of this, to avoid a scalar remainder.

type Singles = NDArray[np.float32]
unsigned, single = np.uintp, np.float32
# Casting a literal prevents Numba from specialising a callee for that value.
signed = cast(Callable[[Any], int], np.intp)
ONE, WORD_BITS = unsigned(1), unsigned(32)
inner_kernel = mbench.kernel(inner=True, allocates=False, forceinline=True)
fastmath_kernel = mbench.kernel(inner=True, allocates=False, forceinline=True, fastmath=True)


class Bins(NamedTuple):
    """The discretisation of each gene. Entropies are in bits, and 0 for a gene with one bin."""

    gain: Floats  # H(class) - H(class | bin), with missing rows distributed over the bins
    entropy: Floats  # H(bin)
    starts: Ints  # gene g has cuts[starts[g] : starts[g + 1]]
    cuts: Floats  # ascending per gene; empty with `for_scores`


class Workspace(NamedTuple):
    """Lookup tables and scratch buffers for one search."""

    f: Floats  # by count: w log2 w
    f_nats: Floats  # by count: w ln w
    log: Floats  # by count: log2 w
    ramp: Singles  # 0, 1, 2, ...: a vector load is faster than a conversion
    class_bits: Floats  # by observed class count k: log2(3^k - 2)
    packed: Ints  # by row: 1 in the low word, the class in the high word; 0 outside the view
    total: Ints  # class counts of the rows in view
    missing: Ints  # class counts of the gene's missing rows
    counts: Ints  # class counts of the interval
    side: Ints  # class counts of one side of a cut
    rows: Ints  # the gene's non-missing rows in view, sorted
    sums: Ints  # prefix sums of the class codes of `rows`
    ends: Ints  # a stack of the ends of pending intervals
    costs: Floats  # of the cut after each row of the interval


def find_bins(matrix: mbench.Matrix, codes: Ints, n_classes: int, for_scores: bool) -> Bins:
    """Discretise every numeric column.

    With `for_scores`, a nominal column's bins are its levels, the MDL penalty counts only the
    boundaries between distinct values, and cut points are not stored.
    """
    n, p = matrix.shape
    total = np.bincount(codes, minlength=n_classes).astype(np.uint32)
    if len(codes) != n or len(total) != n_classes:
        raise ValueError(f"codes must have length {n} and values below n_classes={n_classes}.")
    packed = np.zeros(len(matrix.values), np.uint64)
    packed[matrix.rows] = codes.astype(np.uint64) << WORD_BITS | ONE
    missing, counts, side = np.empty((3, n_classes), np.uint32)
    rows, sums, ends = np.zeros((3, n + SIMD_WIDTH), np.uint32)
    tables = _build_tables(n, n_classes)
    work = Workspace(*tables, packed, total, missing, counts, side, rows, sums, ends, np.empty(n))
    genes = matrix.shared(mbench.sort_genes)
    capacity = 0 if for_scores else p * min(n, INITIAL_CUTS_PER_GENE)
    while True:
        bins = Bins(np.zeros(p), np.zeros(p), np.zeros(p + 1, np.intp), np.empty(capacity))
        _discretize_genes(matrix.values, matrix.levels != 0, genes, for_scores, work, bins)
        if bins.starts[p] <= capacity:
            return bins._replace(cuts=bins.cuts[: bins.starts[p]].copy())
        capacity = int(bins.starts[p])


@lru_cache(maxsize=64)
def _build_tables(n: int, n_classes: int) -> tuple[Floats, Floats, Floats, Singles, Floats]:
    counts = np.arange(n + SIMD_WIDTH)
    # The last bit of `np.log` depends on the CPU, and would change tie-breaking.
    ln = np.array([0.0, *map(math.log, range(1, n + SIMD_WIDTH))])
    log = ln / LN_2
    k = np.maximum(np.arange(n_classes + 1), 1)
    class_bits = k * np.log2(3) + np.log2(1 - 2 * 3.0**-k)
    return counts * log, counts * ln, log, counts.astype(single), class_bits


@mbench.kernel(allocates=False)
def _discretize_genes(
    values: Floats,
    nominal: Bools,
    genes: mbench.SortedGenes,
    for_scores: bool,
    work: Workspace,
    bins: Bins,
) -> None:
    n_rows = len(work.costs)
    class_entropy = _compute_entropy(work.total, n_rows, work.f)[0]
    cut_count = 0
    for gene in range(len(nominal)):
        order, known = genes.order[gene], genes.known[gene]
        ranks = genes.ranks[:, gene]
        n = _gather_rows(order, known, work) if for_scores or not nominal[gene] else 0
        ties = known - 1 - ranks[order[known - 1]] if n else 0
        # Intervals are visited left to right, so one without a cut is the gene's next bin.
        start, depth, work.ends[0] = signed(0), 0, n
        within, sizes = 0.0, 0.0
        while start < n:
            end = _find_level_end(ranks, work.rows, start, n) if nominal[gene] else work.ends[depth]
            _count_classes(work.sums, start, end, work.counts)
            if not nominal[gene]:
                size = _find_best_cut(ranks, start, end, ties, for_scores, work)
                if size > 0:
                    depth += 1
                    work.ends[depth] = start + size
                    continue
                depth -= 1
            if for_scores and end - start < n:
                within += _compute_bin_information(end - start, n, work)
                sizes += work.f[end - start]
                if end == n:
                    bins.gain[gene] = class_entropy - within / n_rows
                    bins.entropy[gene] = (work.f[n] - sizes) / n
            elif end < n:
                if cut_count < len(bins.cuts):
                    below, above = work.rows[end - 1], work.rows[end]
                    bins.cuts[cut_count] = _compute_midpoint(
                        values[below, gene], values[above, gene]
                    )
                cut_count += 1
            start = end
        bins.starts[gene + 1] = cut_count


@inner_kernel
def _gather_rows(order: Ints, known: int, work: Workspace) -> int:
    """Write a gene's sorted, non-missing rows in view to `work`, and return their count."""
    accumulator = unsigned(0)
    for i in range(known):
        # Branchless: a row outside the view adds 0, so the next row overwrites it.
        row, n = order[unsigned(i)], np.uint32(accumulator)
        work.rows[n], work.sums[n] = row, accumulator >> WORD_BITS
        accumulator += work.packed[row]
    work.sums[np.uint32(accumulator)] = accumulator >> WORD_BITS
    for label in range(len(work.missing)):
        work.missing[label] = 0
    for i in range(known, len(order)):
        work.missing[work.packed[order[i]] >> WORD_BITS] += work.packed[order[i]] & ONE
    return signed(np.uint32(accumulator))


@inner_kernel
def _find_level_end(ranks: Ints, rows: Ints, start: int, n: int) -> int:
    end = start + 1
    while end < n and ranks[rows[end]] == ranks[rows[start]]:
        end += 1
    return end


@inner_kernel
def _count_classes(sums: Ints, start: int, end: int, counts: Ints) -> None:
    if len(counts) == 2:
        counts[1] = sums[end] - sums[start]
        counts[0] = end - start - counts[1]
    else:
        for label in range(len(counts)):
            counts[label] = 0
        for i in range(start, end):
            counts[np.uint32(sums[unsigned(i + 1)] - sums[unsigned(i)])] += 1


@inner_kernel
def _compute_entropy(counts: Ints, size: int, f: Floats) -> tuple[float, int]:
    """Return the class entropy and the number of observed classes."""
    information, class_count = f[size], 0
    for label in range(len(counts)):
        information -= f[counts[label]]
        class_count += counts[label] > 0
    return information / size, class_count


@inner_kernel
def _find_best_cut(
    ranks: Ints, start: int, end: int, ties: int, for_scores: bool, work: Workspace
) -> int:
    """Return the row count left of the interval's best cut, or 0 if the MDL test rejects it.

    `ties` is an upper bound on the number of equal adjacent values in the interval.
    """
    size = end - start
    entropy, k = _compute_entropy(work.counts, size, work.f)
    if k < 2:
        return 0
    sums, rows, costs = work.sums[start : end + 1], work.rows[start:end], work.costs[: size - 1]
    # A cut is accepted if `cost + k1 E1 + k2 E2 + log2(candidates) < budget`.
    budget = (size + k) * entropy - work.class_bits[k]
    # An impure side has two classes or more, so `k1 E1 + k2 E2` is at least `2 cost / size`.
    # That bounds the cost, and rejects most intervals before their ties are examined.
    min_candidates = max(size - 1 - ties, 1) if for_scores else size - 1
    max_cost = (budget - work.log[min_candidates]) * size / (size + 2) + TIE_TOLERANCE * size
    if len(work.counts) == 2 and not _can_gain(size * entropy - max_cost, start, size, work):
        return 0
    min_cost, candidates = _scan_costs(sums, costs, work), size - 1
    while min_cost <= max_cost:
        left = _break_tie(sums, costs, min_cost + TIE_TOLERANCE * size, work)
        is_accepted = _compute_cut_cost(sums, left, work) + work.log[candidates] < budget
        is_final = is_accepted or not for_scores
        if not ties or (ranks[rows[left - 1]] != ranks[rows[left]] and is_final):
            return left if is_accepted else 0
        # Ties either exclude this cut or reduce the candidate count, so search again.
        boundaries, min_cost = _exclude_ties(ranks, rows, costs)
        candidates, ties = boundaries if for_scores else candidates, signed(0)
    return 0


@fastmath_kernel
def _can_gain(bits: float, start: int, n: int, work: Workspace) -> bool:
    """Return False only if no cut of a two-class interval gains `bits`. The loop is vectorised.

    Let `p` be a class's frequency, and `q` its frequency on one side. A cut gains `KL(q, p)` per
    row of each side. `KL(q, p) / (q - p)^2` is convex in `q`, so its maximum `c` is at 0 or 1. With
    an `excess` of the class in the first `i` of `n` rows, `gain <= c excess^2 n / (i (n - i))`.
    """
    sums = work.sums[start:]
    larger = max(work.counts[0], work.counts[1])
    c = (work.log[n] - work.log[larger]) * (n / (n - larger)) * (n / (n - larger))
    threshold = single(bits * (1 - GAIN_TOLERANCE) / (c * n))
    fraction, margin = single(work.counts[1] / n), single(n * COUNT_TOLERANCE)
    can_gain = False
    for i in range((n - 2) // SIMD_WIDTH * SIMD_WIDTH + SIMD_WIDTH):
        left = work.ramp[i + 1]
        excess = abs(single(np.int32(sums[i + 1] - sums[0])) - fraction * left) + margin
        can_gain |= (excess * excess > threshold * left * (single(n) - left)) & (left < single(n))
    return can_gain


@fastmath_kernel
def _scan_costs(sums: Ints, costs: Floats, work: Workspace) -> float:
    """Fill `costs` for the cut after each row, ignoring ties, and return the minimum."""
    f, counts, size = work.f, work.counts, unsigned(len(sums) - 1)
    min_cost = FORBIDDEN_COST
    if len(counts) == 2:
        before, all_zeros, all_ones = sums[0], counts[0], counts[1]
        for i in range(len(costs)):
            left, ones = unsigned(i + 1), unsigned(sums[i + 1] - before)
            terms = f[left - ones] + f[all_zeros - left + ones] + f[ones] + f[all_ones - ones]
            costs[i] = f[left] + f[size - left] - terms
            min_cost = min(min_cost, costs[i])
        return min_cost
    terms = 0.0
    for label in range(len(counts)):
        work.side[label] = 0
        terms += f[counts[label]]
    for i in range(len(costs)):
        code = np.uint32(sums[i + 1] - sums[i])
        n_left, n_right = unsigned(work.side[code]), counts[code] - work.side[code]
        work.side[code] = n_left + ONE
        terms += (f[n_left + ONE] - f[n_left]) - (f[n_right] - f[n_right - ONE])
        costs[i] = f[unsigned(i + 1)] + f[size - unsigned(i + 1)] - terms
        min_cost = min(min_cost, costs[i])
    return min_cost


@inner_kernel
def _break_tie(sums: Ints, costs: Floats, max_cost: float, work: Workspace) -> int:
    """Return the row count left of the best cut among those that cost at most `max_cost`.

    Weka breaks such ties by rounding error. Summing in nats, by side and class, reproduces it.
    """
    first, last = unsigned(0), unsigned(len(costs) - 1)
    while costs[first] > max_cost:
        first += ONE
    while costs[last] > max_cost:
        last -= ONE
    best, min_cost, size = signed(first) + 1, np.inf, len(costs) + 1
    for left in range(best, signed(last) + 2 if first < last else 0):
        if costs[left - 1] <= max_cost:
            _count_classes(sums, signed(0), left, work.side)
            terms = 0.0
            for label in range(len(work.side)):
                terms += work.f_nats[work.side[label]]
            terms -= work.f_nats[left]
            for label in range(len(work.side)):
                terms += work.f_nats[work.counts[label] - work.side[label]]
            entropy = (work.f_nats[size - left] - terms) / (size * LN_2)
            if entropy < min_cost:
                best, min_cost = left, entropy
    return best


@inner_kernel
def _compute_cut_cost(sums: Ints, left: int, work: Workspace) -> float:
    """Return the cost of the cut after `left` rows, plus `k1 E1 + k2 E2`."""
    right = len(sums) - 1 - left
    _count_classes(sums, signed(0), left, work.side)
    left_entropy, left_k = _compute_entropy(work.side, left, work.f)
    for label in range(len(work.side)):
        work.side[label] = work.counts[label] - work.side[label]
    right_entropy, right_k = _compute_entropy(work.side, right, work.f)
    return (left + left_k) * left_entropy + (right + right_k) * right_entropy


@fastmath_kernel
def _exclude_ties(ranks: Ints, rows: Ints, costs: Floats) -> tuple[int, float]:
    """Exclude cuts between equal values. Return the remaining count and their minimum cost."""
    boundaries, min_cost, below = 0, FORBIDDEN_COST, ranks[rows[0]]
    for i in range(len(costs)):
        above = ranks[rows[i + 1]]
        costs[i] += FORBIDDEN_COST * (above == below)
        boundaries += above != below
        min_cost, below = min(min_cost, costs[i]), above
    return boundaries, min_cost


@inner_kernel
def _compute_bin_information(size: int, known: int, work: Workspace) -> float:
    """Return the information of the bin in `work.counts`, with its fraction of missing rows."""
    n_rows = len(work.costs)
    if known == n_rows:
        return size * _compute_entropy(work.counts, size, work.f)[0]
    fraction = size / known
    information: float = fraction * n_rows * np.log2(fraction * n_rows)
    for label in range(len(work.counts)):
        weight = work.counts[label] + fraction * work.missing[label]
        information -= weight * np.log2(weight) if weight else 0.0
    return information


@inner_kernel
def _compute_midpoint(below: float, above: float) -> float:
    """Return the midpoint, or `below` if it rounds to `above`, which belongs to the next bin."""
    middle = below / 2 + above / 2
    return middle if middle < above else below


@mbench.kernel(allocates=False)
def assign_bins(
    values: Floats, rows: Ints, nominal: Bools, cut_genes: Ints, cuts: Floats, out: Floats
) -> None:
    """Write each value's bin index to `out`. `cut_genes` holds the gene of each cut."""
    for i in range(len(rows)):
        row, bins = values[rows[i]], out[i]
        for gene in range(len(row)):
            bins[gene] = row[gene] if nominal[gene] | (row[gene] != row[gene]) else 0.0
        for cut in range(len(cuts)):
            bins[unsigned(cut_genes[cut])] += row[unsigned(cut_genes[cut])] > cuts[cut]
