"""Detection of donors: repeating values, nested in the class, whose samples are alike."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from mbench.core.dataset import Dataset
from mbench.core.text import format_count, quote_name
from mbench.datasets.batches import is_batch_column, is_phenotype_column
from mbench.datasets.design import encode_levels
from mbench.datasets.replicates import group_rows
from mbench.datasets.similarity import MIN_RESEMBLANCE, measure_resemblance
from mbench.io.values import Cells, unify_spellings

MIN_PURITY = 0.9
# Subtypes and batches are few and large. Values beyond these limits are donors under any name.
MIN_DONORS_PER_CLASS, MIN_SMALL_DONORS, MAX_SMALL_SIZE = 5, 10, 4
_LAST_TOKEN = re.compile(r"(.+)[-_. ]([^-_. ]+)|(.*\d)([A-Za-z]\d?)")


def find_donor_column(data: Dataset) -> str | None:
    """Return the annotation that best identifies donors, other than those within `data.groups`."""
    scores = {}
    for name, cells in data.annotations.items():
        if name == data.batch_column:
            continue
        is_described = is_phenotype_column(name) or is_batch_column(name, cells)
        scores[name] = _score_donors(data, cells, is_described)
    # Of equally good columns, take the first: a donor's id precedes the donor's traits.
    best = max(scores.values(), default=0)
    candidates = (name for name, score in scores.items() if score >= 0.9 * best)
    return next(candidates) if best >= MIN_RESEMBLANCE else None


def describe_donors(data: Dataset, name: str) -> str:
    count = len(group_rows(data.annotations[name]))
    return (
        f"{quote_name(name)} looks like a donor: it repeats {format_count(count, 'value')}, each "
        "within one class, and samples with the same value resemble each other"
    )


def find_donors_in_names(data: Dataset) -> list[list[int]]:
    """Return the rows of each donor that a part of the sample names identifies, as in `P3_rep1`."""
    for cells in _iter_name_parts(data):
        if _score_donors(data, cells, False) >= MIN_RESEMBLANCE:
            return group_rows(cells)
    return []


def _iter_name_parts(data: Dataset) -> Iterator[Cells]:
    matches = [_LAST_TOKEN.fullmatch(name) for name in data.samples]
    if any(matches):
        stems = zip(data.samples, matches, strict=True)
        yield [(match[1] or match[3]) if match else name for name, match in stems]
        yield [match and match[2] for match in matches]
        yield [re.split(r"[-_. ]", name)[0] for name in data.samples]


def _score_donors(data: Dataset, cells: Cells, is_described: bool) -> float:
    """Return the resemblance within the values of `cells`, or 0 if they cannot be donors.

    If `is_described`, the column's name has another meaning, and its values must be numerous.
    """
    if not (repeated := group_rows(cells)):
        return 0
    if data.groups and all(len({data.groups[row] for row in rows}) == 1 for rows in repeated):
        return 0
    y = data.y.tolist()
    majority = sum(max(Counter(y[row] for row in rows).values()) for rows in repeated)
    if majority < MIN_PURITY * sum(map(len, repeated)):
        return 0
    levels = encode_levels(unify_spellings(cells)[0])
    # A value counts only in the class of most of its samples.
    table = np.zeros((levels.max() + 1, len(data.classes)), np.intp)
    np.add.at(table, (levels[levels >= 0], data.y[levels >= 0].astype(np.intp)), 1)
    counts = np.bincount(table.argmax(axis=1), minlength=len(data.classes))[list(set(y))].tolist()
    are_small = sum(counts) >= MIN_SMALL_DONORS and max(map(len, repeated)) <= 2 * MAX_SMALL_SIZE
    are_small &= int(np.sum(levels >= 0)) <= MAX_SMALL_SIZE * sum(counts)
    if not are_small and min(counts) < (MIN_DONORS_PER_CLASS if is_described else 2):
        return 0
    return measure_resemblance(data, levels, data.y)
