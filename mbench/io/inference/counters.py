"""Detection of columns that number the rows or the patients."""

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.io.values import Cells

# The row counts from which a consecutive, or an irregular, counter is unlikely to arise by chance.
MIN_COUNTER_ROWS, MIN_IRREGULAR_ROWS = 8, 20
# More counter-like columns than this are measurements, such as ranks.
MAX_COUNTERS = 8


def is_counter(numbers: Floats) -> bool:
    """Test whether `numbers` increment by one, allowing for sorted, repeated or deleted rows."""
    if len(numbers) < MIN_COUNTER_ROWS or not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    steps = np.diff(numbers)
    if len(numbers) < MIN_IRREGULAR_ROWS:
        return bool((steps == 1).all())
    ascends = (steps >= 0).all() and np.count_nonzero(steps) + 1 >= MIN_COUNTER_ROWS
    is_permutation = (np.diff(np.sort(numbers)) == 1).all()
    return bool(is_permutation or (ascends and np.median(steps[steps > 0]) == 1))


def find_counters(values: Floats) -> list[int]:
    """Return the indices of the counter columns, prefiltering on the first rows for speed."""
    columns: Ints = np.flatnonzero(values[0] == np.rint(values[0]))
    for row_count in (MIN_COUNTER_ROWS, 64):
        block = values[:row_count, columns]
        ordered = np.sort(block, axis=0)
        ascends = (block == ordered).all(axis=0)
        distinct = (ordered[1:] > ordered[:-1]).all(axis=0)
        columns = columns[ascends | (distinct & (ordered[-1] < ordered[0] + len(values)))]
    columns = columns[values[-1, columns] != values[0, columns]]
    counters = [j for j in columns.tolist() if is_counter(values[:, j])]
    return counters if len(counters) <= min(MAX_COUNTERS, values.shape[1] - 1) else []


def parse_integers(cells: Cells) -> Floats:
    """Parse the cells as integers, or return an empty array unless all are integers."""
    all_integers = all(cell and cell.isdecimal() for cell in cells)
    return np.array([float(str(cell)) for cell in cells] if all_integers else [])


def is_row_sequence(cells: Cells) -> bool:
    """Test whether the cells are consecutive integers from 0 or 1."""
    numbers = parse_integers(cells)
    return bool(len(numbers) and numbers[0] <= 1 and (np.diff(numbers) == 1).all())
