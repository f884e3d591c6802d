"""Tests across data sets on a file of scores."""

import logging
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from mbench.config.reading import Reading
from mbench.core.errors import InputError, format_option, set_error_source
from mbench.core.text import quote_name, quote_names
from mbench.datasets.catalog.entries import CatalogDataset, add_catalogs
from mbench.io.grid import Grid
from mbench.io.readers import read_file
from mbench.io.score_table import Cell, ScoreTable, parse_table
from mbench.registry.discovery import Registry
from mbench.stats.comparison import Comparison
from mbench.stats.exact import check_alternative
from mbench.stats.families import compare_families, iter_families
from mbench.stats.multi_dataset_tests import check_reference
from mbench.stats.ranking import Pipeline

log = logging.getLogger("mbench")

MAX_CELLS = 1_000_000
MAX_PAIRS = 5_000  # All the pairs of 100 methods.
LOSS_NAME = re.compile(
    r"(?i)(?<![a-z])(?:err(?:ors?)?|(?:log)?loss|r?mse|mae|mmce|brier|runtimes?)(?![a-z])"
)


def compare_file(
    path: Path,
    reference: str | None,
    alternative: str,
    lower_is_better: bool | None,
    metric: str | None,
    methods_in: str | None,
    sheet: str | None,
) -> tuple[Sequence[Comparison], bool]:
    """Run the tests of `mbench stats`. Return them, and whether lower scores are better."""
    check_alternative(alternative)
    add_catalogs(registry := Registry())
    with set_error_source(path):
        grid = read_file(path, Reading(sheet=sheet), registry)
        if not isinstance(grid, Grid):
            raise InputError("A table of scores must be delimited text, a workbook or Parquet.")
        table = parse_table(list(_iter_rows(grid)), metric, methods_in)
        scores = {Pipeline(*pipeline): values for pipeline, values in table.scores.items()}
        datasets = list(dict.fromkeys(name for values in scores.values() for name in values))
        _check_pairs(scores, len(datasets), reference)
        if lower_is_better is None and table.metric:
            lower_is_better = not table.metric.higher_is_better
        elif lower_is_better is None:
            _check_direction(table, [table.title, path.stem, sheet or "", *grid.notes])
        name, is_loss = table.metric.name if table.metric else None, bool(lower_is_better)
        cohorts = _find_cohorts(datasets, registry)
        comparisons = list(compare_families(scores, cohorts, reference, alternative, name, is_loss))
        _check_tested(comparisons)
    return comparisons, is_loss


def _iter_rows(grid: Grid) -> Iterator[list[Cell]]:
    if grid.values.size > MAX_CELLS:
        raise InputError(f"The table has {grid.values.size:,} cells; the limit is {MAX_CELLS:,}.")
    header = grid.lines[0] - 1 if len(grid.lines) else 1, grid.header, [np.nan] * len(grid.header)
    texts = zip(*map(grid.get_column, range(len(grid.header))), strict=True)
    for line, row, numbers in [header, *zip(grid.lines, texts, grid.values.tolist(), strict=True)]:
        yield [Cell(" ".join(text.split()), numbers[i], line, i + 1) for i, text in enumerate(row)]


def _check_pairs(
    pipelines: Collection[Pipeline], dataset_count: int, reference: str | None
) -> None:
    check_reference(reference, list(dict.fromkeys(pipeline.method for pipeline in pipelines)))
    sizes = [(len(f.members), f.reference) for f in iter_families(pipelines, reference)]
    pair_count = sum(n - 1 if has_reference else n * (n - 1) // 2 for n, has_reference in sizes)
    if pair_count > MAX_PAIRS or pair_count * dataset_count > 10 * MAX_CELLS:
        message = f"{pair_count:,} pairs on {dataset_count:,} data sets are too many to test."
        hint = f"Keep fewer methods, or pass {format_option('reference', 'METHOD')}."
        raise InputError(message, parameter="reference", hint=hint)


def _check_direction(table: ScoreTable, descriptions: Sequence[str]) -> None:
    """Raise if the table suggests that higher scores are not better, or that its units differ."""
    hint = f"Pass {format_option('lower_is_better')} or {format_option('higher_is_better')}."
    for match in filter(None, map(LOSS_NAME.search, descriptions)):
        message = f"{quote_name(match[0])} suggests that lower scores are better."
        raise InputError(message, parameter="lower_is_better", hint=hint)
    scores = {method: np.array([*row.values()]) for (_, method), row in table.scores.items()}
    scores = {quote_name(method): row[~np.isnan(row)] for method, row in scores.items()}
    small = [method for method, row in scores.items() if row.any() and row.max() <= 1]
    large = [method for method, row in scores.items() if row.any() and row.min() > 10]
    if small and large:
        message = f"{small[0]} seems to hold fractions, and {large[0]} percentages."
        raise InputError(
            message, parameter="lower_is_better", hint=f"Use one unit, or {hint.lower()}"
        )
    values = np.concatenate([[], *scores.values()])
    if len(values) and not 0.4 <= np.median(values) / (1 if values.max() <= 1 else 100) <= 1:
        log.warning("These scores do not look like accuracies. For errors, pass --lower-is-better.")


def _find_cohorts(datasets: Sequence[str], registry: Registry) -> dict[str, str | None]:
    """Look up the `family` of each data set that a catalog has."""
    known = {
        name.casefold(): claims[0].value.options.get("family")
        for name, claims in registry.entries["datasets"].items()
        if isinstance(claims[0].value, CatalogDataset)
    }
    cohorts = {name: known.get(name.casefold()) for name in datasets}
    for cohort in dict.fromkeys(filter(None, cohorts.values())):
        if len(names := [name for name in datasets if cohorts[name] == cohort]) > 1:
            log.info("%s share patients: they are averaged, and count once.", quote_names(names))
    return cohorts


def _check_tested(comparisons: Sequence[Comparison]) -> None:
    if not any(comparison.pairs for comparison in comparisons):
        items = [item for comparison in comparisons for item in comparison.left_out.items()]
        reasons = "".join(f" {quote_name(name)} has {reason}." for name, reason in items[:3])
        hint = "Fill in the missing scores, or delete those data sets." if items else None
        raise InputError(f"No pair of methods has complete scores.{reasons}", hint=hint)
