"""Detection of problems that invalidate a data set's results.

Every comparison runs these checks, so each screens a subsample before the full matrix.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.core.dataset import Dataset
from mbench.core.text import format_count, quote_name, quote_names
from mbench.datasets.batches import MIN_WARNING_V, compute_cramers_v, find_confounded_batch
from mbench.datasets.design import encode_levels, find_repeated_patients
from mbench.datasets.donors import describe_donors, find_donor_column
from mbench.datasets.normalization import (
    compare_library_sizes,
    divides_by_library_size,
)
from mbench.datasets.replicates import find_duplicates, find_replicates
from mbench.datasets.similarity import select_columns
from mbench.io.inference import column_roles
from mbench.io.table import drop_nan, take_items
from mbench.io.values import unify_spellings

SAMPLED_GENES, SAMPLED_ROWS = 256, 500
BLOCK_CELLS = 1 << 20
ALPHA = 0.05
MAX_SD_RATIO, MAX_MEAN_SHIFT = 2.0, 0.75


def find_validity_issues(data: Dataset) -> list[str]:
    return [line for check in select_checks(data).values() if check for line in check(data)]


def find_label_copies(data: Dataset) -> Ints:
    """Return the features that are constant within each class, unless chance explains them."""
    X, columns = data.X, np.arange(len(data.genes))
    class_rows = [rows for code in np.unique(data.y) if len(rows := np.flatnonzero(data.y == code))]
    for rows in sorted(class_rows, key=len, reverse=True):
        size, value = 4, np.full(len(columns), np.nan)
        while len(rows) and len(columns):
            block, rows = np.vstack([value, X[np.ix_(rows[:size], columns)]]), rows[size:]
            value = np.fmin.reduce(block)
            is_constant = ~(np.fmax.reduce(block) > value)
            columns, value = columns[is_constant], value[is_constant]
            size = max(4, min(2 * size, BLOCK_CELLS // max(1, len(columns))))
    columns = np.array([j for j in columns.tolist() if _is_informative(X[:, j])], np.intp)
    if not len(columns):
        return columns
    # Bonferroni correction over the features with as few distinct values.
    subsample = np.sort(X[np.linspace(0, len(X) - 1, min(len(X), 64), dtype=int)], axis=0)
    test_count = np.count_nonzero((subsample[1:] > subsample[:-1]).sum(axis=0) < len(class_rows))
    largest = max(min(len(rows), len(X) - len(rows)) for rows in class_rows)
    return columns if test_count / ALPHA <= math.comb(len(X), min(largest, 30)) else columns[:0]


def _is_informative(values: Floats) -> bool:
    observed = drop_nan(values)
    if 2 * len(observed) <= len(values) or observed.min() == observed.max():
        return False
    return bool(len(observed) - np.unique(observed, return_counts=True)[1].max() > 1)


def _report_duplicates(data: Dataset) -> Iterator[str]:
    sets = find_replicates(data) if data.from_file else find_duplicates(data)
    groups = data.groups or range(len(data.y))
    if duplicates := [rows for rows in sets if len({groups[row] for row in rows}) > 1]:
        count = sum(len(rows) - 1 for rows in duplicates)
        count_text = format_count(count, "duplicate or near-duplicate sample")
        example = " = ".join(quote_name(data.samples[row]) for row in duplicates[0][:3])
        if any(len(set(data.y[rows])) > 1 for rows in duplicates):
            example += ", not always in the same class"
        hint = "A method may be tested on what it trained on; keep them together with --group."
        yield f"{count_text}, such as {example}. {hint}"


def _report_repeated_patients(data: Dataset) -> Iterator[str]:
    columns = dict(find_repeated_patients(data))
    if not columns and data.from_file and (name := find_donor_column(data)):
        columns[name] = describe_donors(data, name)
    for name, description in columns.items():
        yield f"{description}, which inflates every score; pass --group {quote_name(name)}."


def _report_library_sizes(data: Dataset) -> Iterator[str]:
    if comparison := compare_library_sizes(data):
        deepest, shallowest, ratio = comparison
        problem = f"Library size predicts the class: {quote_name(deepest)} has {ratio:.2g} times "
        problem += f"the depth of {quote_name(shallowest)}"
        yield f"{problem}. Normalisation cannot remove all of this from genes with low counts."


def _report_label_copies(data: Dataset) -> Iterator[str]:
    if len(copies := find_label_copies(data)):
        count, names = format_count(len(copies), "feature"), take_items(data.genes, copies)
        hint = "Use --ignore on any that was made from the label."
        yield f"The label alone decides the value of {count} ({quote_names(names, 3)}). {hint}"


def _report_confounding(data: Dataset) -> Iterator[str]:
    columns = {k: v for k, v in data.annotations.items() if column_roles.has_role(k, "batch")}
    if data.batches is not None:
        columns = {data.batch_column or "": data.batches}
    elif not columns and data.from_file and (batch := find_confounded_batch(data)):
        columns = {batch[0]: data.annotations[batch[0]]}
    for name, cells in columns.items():
        strength = compute_cramers_v(encode_levels(unify_spellings(cells)[0]), data.y)
        if strength >= MIN_WARNING_V:
            subject = f"batch ({quote_name(name)})" if name else "batch"
            hint = "see the batch-only baseline"
            if data.batches is None:
                hint = f"pass --batch {quote_name(name)}"
            problem = f"The {subject} is confounded with the class (Cramér's V {strength:.2f})"
            yield f"{problem}, so a method may learn the batch; {hint}."


def _report_shift(data: Dataset) -> Iterator[str]:
    """Compare the sets within each class, so that different class proportions are no shift."""
    X, is_test = data.X.take(select_columns(data, SAMPLED_GENES), axis=1), np.asarray(data.test)
    if divides_by_library_size(data.normalization):
        X = np.log1p(1e6 * np.abs(X) / np.maximum(np.nansum(X, axis=1, keepdims=True), 1))
    differences, ratios, weights = [], [], []
    for code in np.unique(data.y):
        train, test = (X[(data.y == code) & mask][:SAMPLED_ROWS] for mask in (~is_test, is_test))
        if min(len(train), len(test)) < 2 or not X.shape[1]:
            continue
        (mean, sd), (test_mean, test_sd) = _compute_moments(train), _compute_moments(test)
        if (varies := (sd > 0) & (test_sd > 0)).any():
            sum_of_squares = len(train) * sd**2 + len(test) * test_sd**2
            pooled_sd = (sum_of_squares / (len(train) + len(test)))[varies] ** 0.5
            weights.append(1 / (1 / len(train) + 1 / len(test)))
            differences.append(np.median(np.abs(test_mean - mean)[varies] / pooled_sd))
            ratios.append(np.median(np.log(test_sd[varies] / sd[varies])))
    if not weights:
        return
    # Three times the median absolute difference that sampling error produces.
    noise = 3 * 0.675 * np.average(np.array(weights) ** -0.5, weights=weights)
    shift, ratio = (float(np.average(values, weights=weights)) for values in (differences, ratios))
    findings = []
    if abs(ratio) > max(math.log(MAX_SD_RATIO), noise):
        findings.append(f"has {math.exp(ratio):.2g} times the spread")
    if shift > max(MAX_MEAN_SHIFT, noise):
        findings.append(f"lies {shift:.1f} standard deviations away")
    if findings:
        problem = "The test set is shifted from the training set: its typical gene"
        yield f"{problem} {' and '.join(findings)}. Normalise each sample, as -p rank does."


def _compute_moments(values: Floats) -> tuple[Floats, Floats]:
    observed = ~np.isnan(values)
    count = observed.sum(axis=0)
    with np.errstate(all="ignore"):
        mean = np.sum(values, axis=0, where=observed) / count
        return mean, np.sqrt(np.sum((values - mean) ** 2, axis=0, where=observed) / (count - 1))


def select_checks(data: Dataset) -> dict[str, Callable[[Dataset], Iterator[str]] | None]:
    """Map each problem to its check, or to None if `data` lacks the required metadata."""
    has_batches = data.batches is not None or data.annotations
    # Ranks make both a sample's depth and a cohort's scale irrelevant.
    is_ranked = data.normalization == "rank"
    has_libraries = data.normalization not in (None, "none") and not is_ranked
    has_test_set = data.test is not None and not is_ranked
    return {
        "duplicate samples": _report_duplicates,
        "a feature that copies the label": _report_label_copies,
        "repeated patients": _report_repeated_patients if data.annotations else None,
        "a batch confounded with the class": _report_confounding if has_batches else None,
        "a library size that predicts the class": _report_library_sizes if has_libraries else None,
        "a shift between training and test sets": _report_shift if has_test_set else None,
    }
