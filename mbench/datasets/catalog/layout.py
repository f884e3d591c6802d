"""Reading of a curated data set exactly as its entry says, with no inference."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mbench.config.reading import Reading
from mbench.core.dataset import Dataset
from mbench.core.errors import InputError, set_error_source, suggest_name
from mbench.io.grid import Grid
from mbench.io.readers import read_file, read_sample_sheet
from mbench.io.table import Table, make_contiguous, take_items
from mbench.io.values import Cells, format_number, generate_names
from mbench.registry.discovery import Registry

HEADER = "header"  # The label of a table whose header has the classes in place of sample ids.


def read_curated_file(path: Path, reading: Reading, registry: Registry, name: str) -> Dataset:
    """Read the samples of `reading.classes`. Their ids are row numbers unless all are distinct."""
    table, labels = _read_table(path, reading, registry)
    is_test = None
    if reading.test:
        test_reading = replace(reading, labels=reading.test_labels)
        test, test_labels = _read_table(Path(reading.test), test_reading, registry)
        is_test = np.repeat([False, True], [len(labels), len(test_labels)])
        table, labels = _concatenate_tables(table, test), [*labels, *test_labels]
    classes = list(reading.classes) or sorted(filter(None, set(labels)))
    rows = np.flatnonzero([label in classes for label in labels])
    table = table.take_samples(rows)
    has_ids = table.samples and len(set(filter(None, table.samples))) == len(rows)
    return Dataset(
        name,
        make_contiguous(table.values),
        np.array([classes.index(str(label)) for label in take_items(labels, rows)], np.intp),
        classes,
        list(table.genes),
        list(table.samples or ()) if has_ids else generate_names(len(rows)),
        table.categories,
        positive=reading.positive,
        test=None if is_test is None else is_test[rows],
        groups=_get_design_column(table, reading.group, "group"),
        batches=_get_design_column(table, reading.batch, "batch"),
        batch_column=reading.batch,
        covariates=reading.covariates,
        annotations={
            title: [cell or None for cell in cells]
            for title, cells in table.annotations.items()
            if any(cells)
        },
    )


def _read_table(path: Path, reading: Reading, registry: Registry) -> tuple[Table, Cells]:
    """Return the file's table, without the label and the ignored columns, and the labels."""
    with set_error_source(path):
        content = read_file(path, reading, registry)
        table = _convert_grid(content, reading) if isinstance(content, Grid) else content
        label = reading.label or table.label
        columns = dict(table.annotations)
        if label and label in table.genes and label not in columns:
            columns[label] = _format_gene(table, label)
        if reading.labels:
            sheet = read_sample_sheet(Path(reading.labels), reading, registry, path)
            columns |= _get_sheet_columns(sheet, len(table.values))
        labels = _get_column({HEADER: table.samples or (), **columns}, label, "label")
        excluded = {label, *reading.ignore}
        table = table.drop_genes([j for j, gene in enumerate(table.genes) if gene in excluded])
        annotations = {name: cells for name, cells in columns.items() if name not in excluded}
        samples = None if label == HEADER else table.samples
        return replace(table, annotations=annotations, samples=samples), labels


def _convert_grid(grid: Grid, reading: Reading) -> Table:
    """Convert a grid, whose first column names the rows if they are genes or it has no title."""
    if reading.genes_in is None:
        raise InputError("A curated table needs 'genes_in'.", parameter="genes_in")
    start = int(reading.genes_in == "rows" or not grid.header[0])
    row_names = grid.get_column(0) if start else None
    columns = np.arange(start, len(grid.header))
    if reading.genes_in == "rows":
        return Table(grid.get_numbers(columns).T, row_names or (), grid.header[1:])
    names = {reading.label, reading.group, reading.batch, *reading.ignore, *reading.covariates}
    annotations = {name: grid.get_column(j) for j, name in enumerate(grid.header) if name in names}
    columns = columns[[name not in names for name in grid.header[start:]]]
    genes = take_items(grid.header, columns)
    return Table(grid.get_numbers(columns), genes, row_names, annotations)


def _get_sheet_columns(sheet: Grid | Table, sample_count: int) -> Mapping[str, Cells]:
    """Return the columns of a sheet that has one row for each sample, in the data's order."""
    if len(sheet.values) != sample_count:
        message = f"'labels' has {len(sheet.values):,} rows; expected {sample_count:,}."
        raise InputError(message, parameter="labels", value=len(sheet.values))
    if isinstance(sheet, Table):
        return sheet.annotations
    return {name: sheet.get_column(j) for j, name in enumerate(sheet.header) if name}


def _format_gene(table: Table, name: str) -> Cells:
    column = table.genes.index(name)
    values, levels = table.values[:, column].tolist(), table.categories.get(column)
    return [levels[int(x)] if levels and x == x else format_number(x) for x in values]


def _get_column(columns: Mapping[str, Cells], name: str | None, parameter: str) -> Cells:
    if name is None or name not in columns:
        message = f"'{parameter}' must name a column; got {name!r}."
        hint = suggest_name(name or "", columns)
        raise InputError(message, parameter=parameter, value=name, hint=hint)
    return columns[name]


def _get_design_column(table: Table, name: str | None, parameter: str) -> Sequence[str] | None:
    if name is None:
        return None
    cells = _get_column(table.annotations, name, parameter)
    if not all(cells):
        raise InputError(f"The column {name!r} has empty cells.", parameter=parameter, value=name)
    return list(map(str, cells))


def _concatenate_tables(train: Table, test: Table) -> Table:
    if (list(train.genes), train.categories) != (list(test.genes), test.categories):
        raise InputError("'test' must have the genes of 'file', in order.", parameter="test")
    annotations = {
        name: [*cells, *test.annotations.get(name, [None] * len(test.values))]
        for name, cells in train.annotations.items()
    }
    samples = [*(train.samples or ()), *(test.samples or ())]
    return replace(
        train,
        values=np.concatenate([train.values, test.values]),
        samples=samples if train.samples and test.samples else None,
        annotations=annotations,
    )
