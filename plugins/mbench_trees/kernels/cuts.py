"""Find the best cut of 16 numeric genes at once, from their sorted keys.

With `f(w) = w log2 w`, rows whose class weights are `w` hold `f(sum w) - sum f(w)` bits of class
information. Moving a cut by one row changes one class's term, however many classes there are.
The validity of a cut is always computed in float64, whatever the arithmetic of the scan.
"""

import numpy as np

from mbench import Floats, Ints
from mbench_trees.kernels import layout, scans, simd
from mbench_trees.kernels.layout import TOLERANCE, Subset, TreeParams, Workspace, inline
from mbench_trees.kernels.scans import CHUNK_SIZE, Scan
from mbench_trees.kernels.simd import LANES, Vector, cast_like, gather, load, store, where, xlogx

MAX_SIDE_WEIGHT = 25.0  # the cap on the minimum weight on each side of a cut


@inline
def find_best_cuts(
    params: TreeParams, subset: Subset, work: Workspace, keys: Ints, scan: Scan, paired: bool
) -> tuple[Vector, Vector, Vector]:
    """Return the gain and the gain ratio of each gene's best cut, and the row below it.

    `paired` selects `score_paired_cuts`, for two classes with contiguous rows.
    """
    exact, classes, weight = work.sums, subset.classes, subset.weight
    state, scores, error = scan.state, scan.scores, scan.error
    mask, is_exact = (1 << simd.get_bit_width(keys) // 2) - 1, simd.get_bit_width(scores) == 64
    known, known_rows = _exclude_unknown(keys, subset, exact)
    min_side = known * params.min_side_fraction
    min_side = where(min_side > MAX_SIDE_WEIGHT, MAX_SIDE_WEIGHT, min_side)
    min_side = where(min_side < params.min_leaf, params.min_leaf, min_side) - TOLERANCE
    # Rows beyond these keys count as tied with them, so each side has at least `min_side`.
    lowest = _find_boundary(keys, subset, min_side, 0, LANES)
    highest = _find_boundary(keys, subset, min_side, len(keys) - LANES, -LANES)

    best = uncut = scans.start_scan(scan, exact, len(classes), known, paired)
    best_position, total = load(state, scans.LAST_POSITION), load(state, scans.TOTAL)
    step, rank = (TOLERANCE + 2 * error) * weight, simd.minimum(lowest, highest) | mask
    cut = cuts = cast_like(keys, 0)
    for first in range(0, len(keys) - LANES, CHUNK_SIZE):
        chunk = keys[first : min(first + CHUNK_SIZE, len(keys) - LANES)]
        if paired:
            scans.score_paired_cuts(scan, classes[0]["end"], work.second_counts, chunk)
        else:
            scans.score_cuts(scan, work.class_offsets, chunk)
        for start in range(0, len(chunk), LANES):
            below, above = rank, load(keys, first + start + LANES)
            rank = simd.minimum(simd.maximum(above, lowest), highest) | mask
            tied, position = rank == below, load(state, scans.POSITIONS + start)
            cuts = where(tied, cuts, cuts + 1)
            score = where(tied, -np.inf, load(scores, start))
            better = score > best + step
            if is_exact:
                best, cut = where(better, score, best), where(better, load(chunk, start), cut)
                best_position = where(better, position, best_position)
            else:
                # Any cut near the best may be the true best. The most uneven has the least divisor.
                position = simd.minimum(position, total - position)
                near = score > best - step
                uneven = where(near, simd.minimum(position, best_position), best_position)
                best, best_position = simd.maximum(score, best), where(better, position, uneven)

    bits = (
        best - uncut if params.max_features else best - uncut - simd.log2(cast_like(scores, cuts))
    )
    gain = cast_like(exact, bits) * (1 / weight) + error
    valid = (gain > TOLERANCE) & (cuts > 0)
    if not params.bootstrap:  # bootstrap weights are row counts, already checked above
        valid &= known_rows >= 2 * min_side
    if params.max_features:  # a forest does not use the ratio
        return where(valid, gain, layout.NO_SPLIT), gain, cut & mask
    best_sides = scans.sum_side_terms(scan, best_position, total)
    unknown_term = xlogx(cast_like(scores, weight - known))
    split_bits = xlogx(cast_like(scores, weight)) - best_sides - unknown_term
    divisor = cast_like(exact, split_bits) * (1 / weight) - error
    ratio = where(divisor > TOLERANCE / weight, gain / divisor, np.inf if error > 0 else 0.0)
    return where(valid, gain, layout.NO_SPLIT), ratio, cut & mask


@inline
def _exclude_unknown(keys: Ints, subset: Subset, sums: Floats) -> tuple[Vector, Vector]:
    """Return the weight and the count of the known rows. Write their class weights to `sums`."""
    classes, half = subset.classes, simd.get_bit_width(keys) // 2
    mask = (1 << half) - 1
    known, known_rows = cast_like(sums, subset.weight), cast_like(sums, len(subset.rows))
    for c in range(len(classes)):
        store(sums, c * LANES, classes[c]["weight"])
    for index in range(len(keys) - LANES, -1, -LANES):
        key = load(keys, index)
        row, unknown = key & mask, key >= mask << half
        if not simd.any_lane(unknown):
            break
        excluded = where(unknown, gather(subset.weights, 0, keys, index, mask), 0)
        known, known_rows = known - excluded, where(unknown, known_rows - 1, known_rows)
        start = 0
        for c in range(len(classes)):
            in_class = (row >= start) & (row < classes[c]["end"])
            store(sums, c * LANES, load(sums, c * LANES) - where(in_class, excluded, 0))
            start = classes[c]["end"]
    return known, known_rows


@inline
def _find_boundary(keys: Ints, subset: Subset, min_side: Vector, first: int, step: int) -> Vector:
    """Return the key at which the known weight from `first` reaches `min_side`, or the last key."""
    half = simd.get_bit_width(keys) // 2
    mask, index = (1 << half) - 1, first
    boundary, cumulative = load(keys, index), cast_like(subset.weights, 0)
    while 0 <= index < len(keys) and simd.any_lane(cumulative < min_side):
        key = load(keys, index)
        boundary = where(cumulative < min_side, key, boundary)
        weight = gather(subset.weights, 0, keys, index, mask)
        cumulative += where(key >= mask << half, 0, weight)
        index += step
    return boundary
