"""Inference of whether a grid has its genes in rows or in columns."""

from collections.abc import Iterator, Sequence

import numpy as np

from mbench.config.reading import Reading
from mbench.core.errors import InputError, format_option
from mbench.core.text import quote_name, quote_names
from mbench.io.inference import column_roles
from mbench.io.inference.column_roles import (
    count_shared_genes,
    extract_class_prefixes,
    find_by_role,
    find_name,
    has_role,
)
from mbench.io.inference.margins import Margins
from mbench.io.inference.sample_sheet import SampleSheet
from mbench.io.table import take_items
from mbench.io.values import find_missing_markers, format_value_counts, generate_names, has_classes

MIN_GENE_AXIS_LENGTH = 1000  # An axis this long, and 10 times the other, holds the genes.


def format_orientation_options() -> str:
    return f"{format_option('genes_in', 'rows')} or {format_option('genes_in', 'columns')}"


def has_genes_in_rows(
    margins: Margins, reading: Reading, sample_sheet: SampleSheet | None, genes: Sequence[str]
) -> bool:
    """Decide by the first evidence that favours one orientation. `genes` are known gene names."""
    grid, header, rows = margins.grid, margins.grid.header, margins.row_names
    columns = take_items(header, margins.numeric_columns)
    for evidence in filter(None, _iter_evidence(margins, reading, sample_sheet, genes)):
        return evidence > 0
    labels = [(f"column {quote_name(header[j])}", margins.get_cells(j)) for j in margins.columns]
    labels += [(f"row {quote_name(rows[i])}", grid.get_row(i)[1:]) for i in margins.rows]
    hint = f"Pass {format_orientation_options()}."
    if lines := [f"\n  {name}: {format_value_counts(c)}" for name, c in labels if has_classes(c)]:
        hint += f" Candidates for {format_option('label')}:{''.join(lines)}"
    if sample_sheet and sample_sheet.has_ids:
        axes = "Both" if sample_sheet.count_matches(columns) else "Neither"
        hint += f"\n{axes} are named in {sample_sheet.name}."
    message = f"cannot infer whether the genes are the {len(rows):,} rows ({quote_names(rows, 3)})"
    message += f" or the {len(columns):,} columns ({quote_names(columns, 3)})."
    raise InputError(message, parameter="genes_in", hint=hint)


def _iter_evidence(
    margins: Margins, reading: Reading, sample_sheet: SampleSheet | None, genes: Sequence[str]
) -> Iterator[int]:
    """Yield scores, strongest evidence first: positive for genes in rows, negative for columns."""
    grid, header, rows = margins.grid, margins.grid.header, margins.row_names
    columns = take_items(header, margins.numeric_columns)
    if genes and list(genes) != generate_names(len(genes)):
        counts = [count_shared_genes(margins.get_cells(j), genes) for j in margins.name_columns[:9]]
        yield max(counts, default=0) - count_shared_genes(columns, genes)
    yield {"rows": 1, "columns": -1}.get(reading.genes_in or "", 0)
    if genes:
        yield (len(rows) == len(genes)) - (len(columns) == len(genes))
    if sample_sheet and sample_sheet.has_ids:
        in_header = sample_sheet.count_matches(columns)
        is_tall = len(rows) >= max(MIN_GENE_AXIS_LENGTH, 10 * sample_sheet.row_count)
        yield is_tall and in_header == sample_sheet.row_count and not columns[-1].isdecimal()
        counts = [sample_sheet.count_matches(margins.get_cells(j)) for j in margins.columns]
        yield in_header - max(counts, default=0)
    if not margins.columns:
        yield (len(columns) == sample_sheet.row_count != len(rows)) if sample_sheet else 0
        yield 1 if column_roles.are_sample_names(columns) else -1

    # A header such as class,tumour,tumour,normal,normal.
    header_has_classes = 2 * len(set(columns)) <= len(columns) + 1 and has_classes(columns)
    annotations = sample_sheet.table.annotations if sample_sheet else {}
    for name in filter(None, (reading.label, reading.group, reading.batch)):
        if not header_has_classes and not find_name(name, annotations):
            yield bool(find_name(name, rows)) - bool(find_name(name, header))

    candidates = (j for j in margins.columns if not has_role(header[j], "gene_info", "gene"))
    has_label = any(_is_label_like(margins.get_cells(j)) for j in candidates)
    corner = header[margins.name_columns[0]]
    # Length and width describe genes, unless there is a label column, as in the iris data.
    info = find_by_role(header, "gene_info")
    for_rows = [
        header_has_classes,
        has_role(corner, "gene"),
        column_roles.are_gene_names(rows),
        column_roles.are_sample_names(columns),
        len(info) >= 2 and not has_label and len(np.setdiff1d(margins.numeric_columns, info)) >= 2,
        any(_is_label_like(grid.get_row(i)) for i in find_by_role(rows, "class", "outcome")[:9]),
        not has_label
        and any(rows[i] and _is_label_like(grid.get_row(i)) for i in margins.rows[:9]),
    ]
    outcomes = map(margins.get_cells, find_by_role(header, "class", "outcome")[:9])
    for_columns = [
        column_roles.are_gene_names(columns),
        column_roles.are_sample_names(rows),
        bool(find_by_role(header, "patient", "batch")),
        any(map(_is_label_like, outcomes)),
    ]
    yield sum(for_rows) - sum(for_columns)
    if sample_sheet and sample_sheet.has_ids:
        heads = (names[:: len(names) // 100 + 1] for names in (columns, rows))
        in_columns, in_rows = (2 * len(sample_sheet.find_listed(h)) > len(h) for h in heads)
        yield in_columns - in_rows
    if sample_sheet and not sample_sheet.has_ids:
        yield (len(columns) == sample_sheet.row_count) - (len(rows) == sample_sheet.row_count)
    if any(for_rows):
        return
    is_tall = len(rows) >= max(MIN_GENE_AXIS_LENGTH, 10 * len(columns))
    yield is_tall - (len(columns) >= max(MIN_GENE_AXIS_LENGTH, 10 * len(rows)) or has_label)
    if not is_tall:
        yield bool(extract_class_prefixes(columns)) - bool(extract_class_prefixes(rows))
        yield -column_roles.normalize_name(corner).startswith("sample")


def _is_label_like(cells: Sequence[str]) -> bool:
    cells = [cells[i] for i in np.unique(np.linspace(0, len(cells) - 1, 2000, dtype=int))]
    has_few_values = len(set(cells)) <= len(cells) // 2 + 2
    return has_few_values and has_classes(cells, find_missing_markers(cells))
