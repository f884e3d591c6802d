"""Conversion of a grid, in either orientation, to a table of samples x genes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mbench.config.reading import Reading
from mbench.core.arrays import Ints
from mbench.core.errors import InputError, format_option
from mbench.core.text import quote_name, quote_names
from mbench.io.cells import RawCells
from mbench.io.grid import ID_COLUMNS, Grid
from mbench.io.inference import column_roles
from mbench.io.inference.column_roles import find_by_role, find_name, has_role, normalize_name
from mbench.io.inference.control_rows import find_controls
from mbench.io.inference.margins import Margins, get_requested_names
from mbench.io.inference.orientation import has_genes_in_rows
from mbench.io.inference.sample_sheet import SampleSheet
from mbench.io.table import SAMPLE, Table, make_unique, take_items, take_submatrix
from mbench.io.values import has_classes, has_duplicates, is_number, is_unique


def convert_grid(
    grid: Grid, reading: Reading, sample_sheet: SampleSheet | None, genes: Sequence[str]
) -> Table:
    """Convert a grid. The rows and columns in `reading.ignore` remain, and may be non-numeric."""
    if not len(grid.values):
        raise InputError("there is a header, but no rows.")
    grid = _encode_booleans(grid, get_requested_names(reading))
    _check_layout(margins := Margins(grid, reading, genes))
    ignored = {normalize_name(name) for name in reading.ignore}
    if has_genes_in_rows(margins, reading, sample_sheet, genes):
        return _restore_first_gene(_convert_gene_rows(margins, reading, sample_sheet), grid, genes)
    column = margins.ambiguous_column
    if column is None or (
        sample_sheet and sample_sheet.matches_majority(margins.get_cells(column))
    ):
        return _convert_gene_columns(margins, ignored, sample_sheet)
    title = _quote_title(grid, column)
    note = f"Taken as a feature, though perhaps ids: {title}. --ignore leaves it out."
    margins = Margins(grid, reading, genes, guess_ids=False)
    return _convert_gene_columns(margins, ignored, sample_sheet).add_notes(note)


def _restore_first_gene(table: Table, grid: Grid, genes: Sequence[str]) -> Table:
    """Read the header as values if it is a row of one of the known `genes`, as in HTSeq's files."""
    name, *cells = grid.header
    is_gene_row = name in genes and name not in table.genes and all(map(is_number, cells))
    if not is_gene_row or len(cells) != len(table.values) or table.categories:
        return table
    values = np.column_stack([list(map(float, cells)), table.values])
    table = replace(table, values=values, genes=[name, *table.genes], samples=None, annotations={})
    return table.add_notes("There is no header, so the samples are numbered.")


def _check_layout(margins: Margins) -> None:
    grid, numeric = margins.grid, margins.numeric_columns
    if not len(numeric):
        cells = quote_names(grid.get_row(0), 4)
        message = f"no column holds numbers; row {grid.lines[0]} is {cells}."
        hint = f"Pass the matrix as the data, and a sample sheet with {format_option('labels')}."
        raise InputError(message, parameter="labels", hint=hint)
    if numeric[-1] == len(grid.header) - 1 and not grid.header[-1]:
        hint = "Name it, or, if the header is shifted left as R writes it, insert a first cell."
        raise InputError(f"column {len(grid.header)} has values but no name.", hint=hint)
    if len(numeric) <= 2:
        keys = [grid.header[j] for j in margins.columns if has_classes(margins.get_cells(j))]
        if len(keys) > 1 and find_by_role(keys, "gene"):
            hint = "Pivot it to a column per sample (R: pivot_wider; pandas: DataFrame.pivot)."
            raise InputError("this is a long table, with one row per gene and sample.", hint=hint)


def _encode_booleans(grid: Grid, requested: Sequence[str]) -> Grid:
    raw = grid.raw_cells
    if 4 * np.count_nonzero(raw.is_text) <= grid.values.size:
        return grid
    literals = pa.array(["False", "True", "FALSE", "TRUE", "false", "true"], pa.large_string())
    codes = pc.fill_null(pc.index_in(raw.text, literals), -1).to_numpy()
    if np.count_nonzero(is_bool := codes >= 0) <= np.count_nonzero(~np.isnan(grid.values)):
        return grid
    row, column = np.divmod(raw.indices, len(grid.header))
    for names, indices in [(grid.header, column), (grid.get_column(0), row)]:
        labels = [names.index(match) for name in requested if (match := find_name(name, names))]
        is_bool &= ~np.isin(indices, [*labels, *find_by_role(names, "class", "outcome")])
    grid.values[row[is_bool], column[is_bool]] = codes[is_bool] % 2
    raw = RawCells(raw.indices[~is_bool], raw.is_text[~is_bool], raw.text.filter(~is_bool))
    return replace(grid, raw_cells=raw, notes=[*grid.notes, "Read True as 1 and False as 0."])


def _convert_gene_columns(
    margins: Margins, ignored: set[str], sample_sheet: SampleSheet | None
) -> Table:
    margins.add_numeric_annotations(genes_in_rows=False)
    grid, numeric, ids = margins.grid, margins.numeric_columns, _find_id_column(margins)
    names = margins.row_names if ids is None else margins.get_cells(ids)
    text_rows, text_columns = grid.find_text_cells()
    invalid = np.unique(text_rows[np.isin(text_columns, numeric)]).tolist()
    summaries = sorted(
        {*find_by_role(names, "summary"), *_find_unlisted(names, invalid, sample_sheet)}
    )
    rows = np.delete(np.arange(len(names)), summaries)
    for row in margins.rows:
        if row not in summaries and normalize_name(names[row]) not in ignored:
            cells = list(filter(None, take_items(grid.get_row(row), numeric)))
            if len(cells) > 1:
                message = f"row {grid.lines[row]} has text ({quote_names(cells, 3)}), not numbers."
                raise InputError(message, hint="Delete a second header or a row of units.")
    _check_numeric(grid, rows, numeric, names, ignored)
    columns = list(margins.columns)
    if ids is not None and is_unique(names) and not margins.is_needed(grid.header[ids]):
        columns.remove(ids)
    titles = [grid.get_title(j) for j in columns]
    if not any(map(column_roles.is_sample_id_name, titles)):
        for j in [j for j in margins.columns if _has_duplicate_names(margins, j, ids)][:1]:
            columns, titles = [*columns, j], [*titles, SAMPLE]
    indices = dict(zip(make_unique(titles), columns, strict=True))
    suffix = "" if ids is None else f", named by {_quote_title(grid, ids)}"
    note = f"Samples are in rows{suffix}."
    return Table(
        take_submatrix(grid.values, rows, numeric),
        genes=[grid.get_title(j) for j in numeric.tolist()],
        samples=None if ids is None else take_items(names, rows),
        annotations={title: take_items(margins.get_cells(j), rows) for title, j in indices.items()},
        orders={title: grid.orders[j] for title, j in indices.items() if j in grid.orders},
        notes=[*grid.notes, note, *_describe_non_samples([names[i] for i in summaries])],
        id_column=None if ids is None else grid.header[ids],
    )


def _has_duplicate_names(margins: Margins, column: int, id_column: int | None) -> bool:
    title = margins.grid.header[column]
    is_index = column == id_column or (column < ID_COLUMNS and column_roles.is_unnamed(title))
    is_names = is_index or normalize_name(title) in ("name", "names")
    return is_names and has_duplicates(margins.get_cells(column))


def _find_id_column(margins: Margins) -> int | None:
    for column in margins.name_columns:
        cells, title = list(filter(None, margins.get_cells(column))), margins.grid.header[column]
        count, is_id = len(set(cells)), has_role(title, "id") and not margins.is_needed(title)
        is_distinct = count == len(cells) or (is_id and count > max(3, len(cells) / 3))
        if (
            is_distinct
            and 2 * len(cells) > len(margins.row_names)
            and not margins.is_variable(title)
        ):
            return column
    return None


def _convert_gene_rows(
    margins: Margins, reading: Reading, sample_sheet: SampleSheet | None
) -> Table:
    margins.add_numeric_annotations(genes_in_rows=True)
    grid, header = margins.grid, margins.grid.header
    ignored = {normalize_name(name) for name in reading.ignore}
    info = {*margins.columns, *find_by_role(header, "gene", "gene_info", "summary")}
    info |= {j for j in find_by_role(header, "id") if len(header[j]) > 1}
    info = {j for j in info if normalize_name(header[j]) not in ignored} - {*margins.empty_columns}
    id_columns = [*margins.name_columns[:1], *find_by_role(header, "gene"), *margins.name_columns]
    id_columns = [j for j in dict.fromkeys(id_columns) if j in info]
    if genes := margins.genes:
        id_columns.sort(key=lambda j: -column_roles.count_shared_genes(margins.get_cells(j), genes))
    names = _get_gene_names(margins, id_columns)
    # An empty row is a footnote or part of the header, unless its name could be a gene's.
    non_genes = [i for i, name in enumerate(margins.row_names) if not name or " " in name]
    non_genes += find_by_role(names[:9], "gene")
    empty = [i for i in non_genes if np.isnan(grid.values[i]).all()]
    controls = find_controls(grid, names, [*reading.keep, *margins.genes])
    rows = np.delete(np.arange(len(names)), [*margins.rows, *empty, *controls.rows])
    text_rows, text_columns = grid.find_text_cells()
    invalid = np.unique(text_columns[np.isin(text_rows, rows)]).tolist()
    unlisted = _find_unlisted(header, [j for j in invalid if j not in info], sample_sheet)
    info |= {*controls.marker_columns, *unlisted}
    columns = np.delete(np.arange(len(header)), [*info, *margins.empty_columns])
    _check_numeric(grid, rows, columns, names, ignored)
    samples = [grid.get_title(j) for j in columns.tolist()]
    titles = [names[row] for row in margins.rows]
    cells = [take_items(grid.get_row(row), columns) for row in margins.rows]
    second_header = next((row for row in cells if is_unique(row)), None)
    if not is_unique(samples):
        corner = header[id_columns[0]] if id_columns else ""
        is_unnamed = not corner or has_role(corner, "gene", "id")
        labels = ["header" if is_unnamed else corner] if has_classes(samples) else []
        for title in [*labels, SAMPLE] if second_header is None else labels or [SAMPLE]:
            titles.append(title)
            cells.append(samples)
    suffix = f", named by {_quote_title(grid, id_columns[0])}" if id_columns else ""
    dropped = [header[j] for j in sorted(info - {*id_columns[:1]})]
    return Table(
        take_submatrix(grid.values, rows, columns).T,
        genes=take_items(names, rows),
        samples=second_header if has_classes(samples) else samples,
        annotations=dict(zip(make_unique(titles), cells, strict=True)),
        notes=[*grid.notes, f"Genes are in rows{suffix}.", *_describe_non_samples(dropped)],
    ).add_notes(*controls.notes)


def _find_unlisted(
    names: Sequence[str], indices: Sequence[int], sample_sheet: SampleSheet | None
) -> list[int]:
    """Return the `indices` whose names the sample sheet lacks, if it lists other `names`."""
    if not indices or not sample_sheet or not sample_sheet.has_ids:
        return []
    listed = sample_sheet.find_listed(names)
    return [index for index in indices if names[index] not in listed] if len(listed) > 1 else []


def _get_gene_names(margins: Margins, columns: list[int]) -> list[str]:
    names = [""] * len(margins.row_names)
    for column in columns[:2]:
        if not all(names) or "NA" in names:
            cells = margins.get_cells(column)
            names = [a if a and a != "NA" else b for a, b in zip(names, cells, strict=True)]
    return [name or f"row {line}" for name, line in zip(names, margins.grid.lines, strict=True)]


def _check_numeric(
    grid: Grid, rows: Ints, columns: Ints, names: Sequence[str], ignored: set[str]
) -> None:
    if ignored:
        rows = rows[[normalize_name(names[i]) not in ignored for i in rows.tolist()]]
        columns = columns[[normalize_name(grid.header[j]) not in ignored for j in columns.tolist()]]
    grid.check_numeric(rows, columns)


def _quote_title(grid: Grid, column: int) -> str:
    return quote_name(grid.header[column]) if grid.header[column] else grid.get_title(column)


def _describe_non_samples(names: Sequence[str]) -> list[str]:
    return [f"Left out, as they are not samples: {quote_names(names)}."] if names else []
