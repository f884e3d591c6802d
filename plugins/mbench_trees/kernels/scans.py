"""The three kinds of arithmetic in which cuts can be scanned.

| Scan | Weights | `w log2 w` | Used |
|---|---|---|---|
| counted | 32-bit counts | a table | for integer weights with a small sum |
| approximate | 32-bit counts of a small unit | float32 | otherwise, to exclude genes |
| general | float64 | float64 | otherwise |

The first and the last are exact. The dtypes of a `Scan` select the variant at compile time.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mbench import Floats, Ints
from mbench_trees.kernels import simd
from mbench_trees.kernels.layout import Subset, Workspace, inline, inner
from mbench_trees.kernels.simd import (
    LANES,
    Vector,
    cast_like,
    get_bit_width,
    load,
    store,
    where,
    xlogx,
)

UNIT_BITS = 30  # an approximate scan counts a node's weight in up to 2 ** UNIT_BITS units
MAX_TABLE_ROWS = 1 << 12  # 67 MB
CHUNK_SIZE = 64 * LANES  # the keys that are scored at once; their buffers fit in the L1 cache
# The parts of `Scan.state`. The first three have an entry for each key of a chunk.
POSITIONS, CLASS_LEFTS, CLASS_TOTALS, LAST_POSITION = range(0, 4 * CHUNK_SIZE, CHUNK_SIZE)
TOTAL, CLASS_POSITIONS = LAST_POSITION + LANES, LAST_POSITION + 2 * LANES
RUNNING_SUM = CHUNK_SIZE  # in `Scan.scores`: the change in the classes' terms so far


class Scan(NamedTuple):
    """Arrays of vectors are flat. `f(w)` is `w log2 w`.

    A position is the weight left of the cut, in units. A counted scan adds the start of the
    total's row in `table`, so that a position is an index into `table`.
    """

    weights: NDArray[Any]  # by row of the node, in units
    state: NDArray[Any]  # in units
    totals: NDArray[Any]  # a vector for each class: its known weight, in units
    scores: NDArray[np.floating[Any]]  # by key of a chunk
    table: Floats
    unit: float
    error: float  # the maximum absolute error of a gain
    lane_count: int  # the scores and positions of later lanes are undefined


class Arithmetic(NamedTuple):
    """The kind of scan for a node. It is approximate if `error` is above 0."""

    is_counted: bool
    unit: float
    error: float


@functools.cache
def build_table(row_count: int) -> Floats:
    """Tabulate `f(left) + f(total - left)` in a triangle, with a row for each `total`.

    A scan continues past a gene's known rows, where no cut is allowed, so the end is padded.
    """
    counts = np.arange(row_count)
    terms = counts * np.log2(counts.clip(1))
    table = np.zeros(counts.sum() + 2 * row_count)
    for total, start in enumerate(counts.cumsum()):
        table[start : start + total + 1] = terms[: total + 1] + terms[total::-1]
    return table


@inner
def prepare_rows(subset: Subset, work: Workspace, approximate: bool, sparse: bool) -> Arithmetic:
    """Fill the arrays of `work` that are indexed by row of the node."""
    n, k = len(subset.weights), len(subset.classes)
    is_counted, c = subset.weight < work.table_rows, 0
    for i in range(n):
        if i == subset.classes[c]["end"]:
            c += 1
        work.weights[i] = work.counts[i] = subset.weights[i]
        work.class_offsets[i], work.second_counts[i] = c * LANES, work.counts[i] * (c == 1)
        is_counted &= work.counts[i] == subset.weights[i]
    if is_counted or not approximate:
        return Arithmetic(is_counted, 1.0, 0.0)
    size = np.log2(subset.weight)
    unit, residual = np.exp2(np.ceil(size) - UNIT_BITS), 0.0
    for i in range(n):
        work.counts[i] = subset.weights[i] / unit
        residual += subset.weights[i] - work.counts[i] * unit
    # A gain has four sums of `f`, each off by the polynomial's error and by rounding. Except in
    # the loop for two classes, each row also rounds a running sum of at most the node's weight.
    # The residual weight shifts two pairs of sums, whose slope is below UNIT_BITS + 2.
    rounding = ((k + 16) * (abs(size) + 8) + (n + k if k > 2 or sparse else 0)) * 2.0**-23
    quantization = 2 * (UNIT_BITS + 2) * residual / subset.weight
    return Arithmetic(False, unit, 4 * simd.FLOAT32_LOG_ERROR + rounding + quantization)


@inline
def _is_counted(scan: Scan) -> bool:
    return bool(get_bit_width(scan.state) < get_bit_width(scan.scores))


@inline
def start_scan(scan: Scan, class_weights: Floats, k: int, known: Vector, paired: bool) -> Vector:
    """Put all rows right of the cut, and return that cut's score. Weights are of known rows.

    A cut's score is minus the remaining information, plus a constant.
    """
    state, scale, per_unit = scan.state, 0.5 if _is_counted(scan) else 0.0, 1 / scan.unit
    class_terms = cast_like(scan.scores, 0)
    store(scan.scores, RUNNING_SUM, 0)
    for start in range(0, k * LANES, LANES):
        total = load(class_weights, start)
        store(scan.totals, start, total * per_unit)
        store(state, CLASS_POSITIONS + start, total * (total + 1) * scale)
        if paired:
            position = load(state, CLASS_POSITIONS + start)
            class_terms += sum_side_terms(scan, position, load(scan.totals, start))
    store(state, TOTAL, known * per_unit)
    store(state, LAST_POSITION, known * (known + 1) * scale)
    return class_terms - sum_side_terms(scan, load(state, LAST_POSITION), load(state, TOTAL))


@inline
def sum_side_terms(scan: Scan, position: Vector, total: Vector) -> Vector:
    """Compute `f(left) + f(total - left)`."""
    if _is_counted(scan):
        return cast_like(scan.scores, simd.lookup(scan.table, position))
    left, right = cast_like(scan.scores, position), cast_like(scan.scores, total - position)
    return xlogx(left * scan.unit) + xlogx(right * scan.unit)


@inner
def score_cuts(scan: Scan, class_offsets: Ints, keys: Ints) -> None:
    """Move the rows of a chunk of `keys` left, and write each cut's score and position.

    Lanes differ in their row's class, so each one is traversed by scalar code, whose cost does
    not depend on the number of classes.
    """
    weights, state, totals, scores, table, _, _, lane_count = scan
    mask = np.uintp((1 << get_bit_width(keys) // 2) - 1)
    for lane in range(lane_count):
        position, class_terms = state[LAST_POSITION + lane], scores[RUNNING_SUM + lane]
        class_positions, class_totals = state[CLASS_POSITIONS + lane :], totals[lane:]
        for i in range(len(keys) // LANES):
            index = i * LANES + lane
            row = keys[np.uintp(index)] & mask
            offset, weight = class_offsets[row], weights[row]
            left = class_positions[offset]
            class_positions[offset] = moved = left + weight
            if _is_counted(scan):
                position += weight
                class_terms += table[np.uintp(moved)] - table[np.uintp(left)]
                scores[np.uintp(index)] = class_terms - table[np.uintp(position)]
                state[np.uintp(POSITIONS + index)] = position
            else:
                state[np.uintp(POSITIONS + index)] = weight
                state[np.uintp(CLASS_LEFTS + index)] = left
                state[np.uintp(CLASS_TOTALS + index)] = class_totals[offset]
        state[LAST_POSITION + lane], scores[RUNNING_SUM + lane] = position, class_terms
    if not _is_counted(scan):
        _score_moves(scan, len(keys))


@inline
def _score_moves(scan: Scan, key_count: int) -> None:
    """Compute scores with logarithms, and replace the rows' weights in `POSITIONS` by positions."""
    state, scores = scan.state, scan.scores
    position, class_terms = load(state, LAST_POSITION), load(scores, RUNNING_SUM)
    for start in range(0, key_count, LANES):
        weight, left = load(state, POSITIONS + start), load(state, CLASS_LEFTS + start)
        total = load(state, CLASS_TOTALS + start)
        position += weight
        new_term = sum_side_terms(scan, left + weight, total)
        class_terms += new_term - sum_side_terms(scan, left, total)
        store(scores, start, class_terms - sum_side_terms(scan, position, load(state, TOTAL)))
        store(state, POSITIONS + start, position)
    store(state, LAST_POSITION, position)
    store(scores, RUNNING_SUM, class_terms)


@inline
def score_paired_cuts(scan: Scan, second_start: int, second_counts: Ints, keys: Ints) -> None:
    """Like `score_cuts`, but with the positions of exactly two classes in registers."""
    if _is_counted(scan):
        _look_up_paired_scores(scan, second_counts, keys)
    else:
        _compute_paired_scores(scan, second_start, keys)


@inner
def _look_up_paired_scores(scan: Scan, second_counts: Ints, keys: Ints) -> None:
    weights, state, _, scores, table, _, _, lane_count = scan
    mask = np.uintp((1 << get_bit_width(keys) // 2) - 1)
    for lane in range(lane_count):
        position = np.uintp(state[LAST_POSITION + lane])
        second = np.uintp(state[CLASS_POSITIONS + LANES + lane])
        shift = np.uintp(state[CLASS_POSITIONS + lane]) + second - position  # constant
        for i in range(len(keys) // LANES):
            index = i * LANES + lane
            row = keys[np.uintp(index)] & mask
            position += np.uintp(weights[row])
            second += second_counts[row]
            class_terms = table[shift + position - second] + table[second]
            scores[np.uintp(index)] = class_terms - table[position]
            state[np.uintp(POSITIONS + index)] = position
        state[LAST_POSITION + lane], state[CLASS_POSITIONS + LANES + lane] = position, second
        state[CLASS_POSITIONS + lane] = shift + position - second


@inner
def _compute_paired_scores(scan: Scan, second_start: int, keys: Ints) -> None:
    state, mask = scan.state, (1 << get_bit_width(keys) // 2) - 1
    first, second = load(state, CLASS_POSITIONS), load(state, CLASS_POSITIONS + LANES)
    first_total, second_total = load(scan.totals, 0), load(scan.totals, LANES)
    first_term = sum_side_terms(scan, first, first_total)
    second_term = sum_side_terms(scan, second, second_total)
    for start in range(0, len(keys), LANES):
        weight = simd.gather(scan.weights, 0, keys, start, mask)
        in_first = load(keys, start) & mask < second_start
        first, second = first + where(in_first, weight, 0), second + where(in_first, 0, weight)
        left, total = where(in_first, first, second), where(in_first, first_total, second_total)
        term = sum_side_terms(scan, left, total)
        first_term = where(in_first, term, first_term)
        second_term = where(in_first, second_term, term)
        sides = sum_side_terms(scan, first + second, load(state, TOTAL))
        store(scan.scores, start, first_term + second_term - sides)
        store(state, POSITIONS + start, first + second)
    store(state, CLASS_POSITIONS, first)
    store(state, CLASS_POSITIONS + LANES, second)
