"""Tests across data sets (Demsar 2006), on any table of scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from math import sqrt
from typing import TYPE_CHECKING

import numpy as np

from mbench.core.arrays import Floats
from mbench.core.errors import InputError, create_option_error, suggest_name
from mbench.stats import exact
from mbench.stats.comparison import ALPHA, Comparison, Friedman, count_required_units

if TYPE_CHECKING:
    import pandas as pd


def compare_scores(
    frame: "pd.DataFrame",
    reference: str | None = None,
    alternative: str = "two-sided",
    *,
    lower_is_better: bool = False,
    families: Mapping[str, str | None] | None = None,
) -> Comparison:
    """Run the sign, Wilcoxon and Friedman tests on a table of scores.

    Parameters
    ----------
    frame : DataFrame
        Data sets x methods. A row of only NaN is dropped, then any method with a NaN.
    reference : str, optional
        Test only this method against the others.
    alternative : {"two-sided", "greater", "less"}
        `greater` tests whether the reference, or else the earlier column of a pair, is better.
    lower_is_better : bool
        True for error rates and losses.
    families : dict, optional
        Data set -> family. The data sets of a family are averaged, and count once.

    Returns
    -------
    Comparison

    Raises
    ------
    InputError
        If a score is text or infinite, a column name repeats, or an option is invalid.
    """
    names, datasets = list(map(str, frame.columns)), list(map(str, frame.index))
    if duplicates := [name for name in names if names.count(name) > 1]:
        message = f"Column '{duplicates[0]}' is duplicated."
        raise InputError(message, parameter="frame", value=duplicates[0])
    check_reference(reference, names)
    try:
        values = frame.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        hint = "Put the names of the data sets in the index."
        message = f"Scores must be numbers: {error}."
        raise InputError(message, parameter="frame", hint=hint) from None
    for row, column in np.argwhere(np.isinf(values)):
        message = f"The score of '{names[column]}' on '{datasets[row]}' is infinite."
        raise InputError(message, parameter="frame", value=values[row, column])
    options = reference, alternative, lower_is_better, families or {}
    return compare_columns(values, datasets, names, *options)


def check_reference(reference: str | None, methods: Sequence[str]) -> None:
    if reference is not None and reference not in methods:
        hint = suggest_name(reference, methods)
        raise create_option_error("reference", reference, "a method in the table", hint)


def compare_columns(
    values: Floats,
    datasets: Sequence[str],
    names: Sequence[str],
    reference: str | None,
    alternative: str,
    lower_is_better: bool,
    families: Mapping[str, str | None],
) -> Comparison:
    """Run `compare_scores` on an array of `datasets` x `names`."""
    options = reference, alternative, lower_is_better, families
    comparison, unit_scores = compare_pairs(values, datasets, names, *options)
    if not comparison.pairs:
        return comparison
    ranks = rank_rows(unit_scores)
    mean_ranks = dict(zip(comparison.names, ranks.mean(0).tolist(), strict=True))
    return replace(comparison, mean_ranks=mean_ranks, friedman=_run_friedman_test(ranks))


def compare_pairs(
    values: Floats,
    datasets: Sequence[str],
    names: Sequence[str],
    reference: str | None,
    alternative: str,
    lower_is_better: bool,
    families: Mapping[str, str | None],
) -> tuple[Comparison, Floats]:
    """Run the pairwise tests. Also return the tested units x names scores, with higher better."""
    exact.check_alternative(alternative)
    scored = np.flatnonzero(~np.isnan(values).all(1)).tolist()
    values, datasets = values[scored], [datasets[row] for row in scored]
    left_out = {
        name: f"no score on {', '.join(compress(datasets, missing)) or 'any set'}"
        for name, missing in zip(names, np.isnan(values).T, strict=True)
        if missing.any() or not datasets
    }
    values = values[:, [name not in left_out for name in names]]
    names = [name for name in names if name not in left_out]
    groups = group_related(datasets, families)
    units = [" + ".join(datasets[row] for row in rows) for rows in groups]
    unit_means = [values[rows].mean(0) for rows in groups]
    values = np.reshape(unit_means, (len(units), len(names)))
    means = {name: float(column.mean()) for name, column in zip(names, values.T, strict=True)}
    comparison = Comparison(names, means, (), None, alternative, reference, units, left_out)
    if not (pairs := comparison.list_pairs()):
        return replace(comparison, untested=comparison.explain_no_pairs()), values

    values = -values if lower_is_better else values
    gains = exact.subtract_scores(*values.T[np.transpose(pairs)])
    tests = {"sign": exact.compute_sign_tails, "wilcoxon": exact.compute_wilcoxon_tails}
    tails = {name: np.array([test(row) for row in gains]) for name, test in tests.items()}
    required = count_required_units(len(pairs), alternative)
    margins = np.full(len(pairs), np.nan)
    if (count := len(units)) > 1:
        margins = exact.compute_t_margin(gains.std(1, ddof=1) / sqrt(count), count - 1)
    comparison = comparison.add_tests("wilcoxon", gains, tails, margins)
    return replace(comparison, needed=required if count < required else None), values


def group_related(datasets: Sequence[str], families: Mapping[str, str | None]) -> list[list[int]]:
    """Group the indices of `datasets` by family. A data set without one is a group of its own."""
    groups: dict[str | int, list[int]] = defaultdict(list)
    for row, name in enumerate(datasets):
        groups[families.get(name) or row].append(row)
    return list(groups.values())


def rank_rows(values: Floats) -> Floats:
    """Rank each row from 1 for its highest value, with mid-ranks for ties."""
    deficits = (exact.subtract_scores(row.max(keepdims=True), row) for row in values)
    return np.array([exact.rank_values(row) for row in deficits])


def _run_friedman_test(ranks: Floats) -> Friedman | None:
    from scipy.stats import chi2, studentized_range

    n, k = ranks.shape
    centred = ranks - (k + 1) / 2
    if n < 2 or k < 3 or not centred.any():
        return None
    statistic = float((k - 1) * (centred.sum(0) ** 2).sum() / (centred**2).sum())
    distance = studentized_range.ppf(1 - ALPHA, k, np.inf) * sqrt(k * (k + 1) / (12 * n))
    return Friedman(statistic, k - 1, float(chi2.sf(statistic, k - 1)), float(distance))
