"""Selection of a table's label, and conversion to a data set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mbench.config.reading import Reading
from mbench.core.dataset import Dataset
from mbench.core.errors import InputError, format_option, suggest_name
from mbench.core.text import format_count, quote_name, quote_names
from mbench.io import values
from mbench.io.inference import column_roles
from mbench.io.inference.column_roles import find_by_role, find_name, has_role
from mbench.io.inference.features import describe_gene_names, format_column, may_be_gene
from mbench.io.inference.gene_names import GeneNames
from mbench.io.inference.margins import get_requested_names
from mbench.io.inference.orientation import format_orientation_options
from mbench.io.inference.sample_sheet import SampleSheet
from mbench.io.table import SAMPLE, Table, compute_cardinality_rank, take_items
from mbench.io.values import Cells, Columns, find_missing_markers, has_classes, unify_spellings

PREFIX = "prefix"  # The label that is extracted from the sample names.
MAX_LISTED, MAX_CODES = 12, 5


class LabelledData(NamedTuple):
    dataset: Dataset
    label: str
    missing_class_hint: str | None  # Set if a label such as NA was read as missing.


def join_sample_sheet(table: Table, sample_sheet: SampleSheet, reading: Reading) -> Table:
    """Join the sample sheet. If it has exactly one label candidate, that overrides the file's."""
    table, names = sample_sheet.join(table), sample_sheet.table.annotations
    columns = {name: table.annotations[name] for name in names if name in table.annotations}
    candidates = _find_candidates(columns, reading)
    label = candidates[0] if len(candidates) == 1 else None
    label = sample_sheet.table.label or label or table.label
    for name, error in sample_sheet.conflicts.items():
        may_be_label = name == label or has_role(name, "class") or not (label or candidates)
        is_used = find_name(name, get_requested_names(reading)) or has_role(name, "patient")
        if is_used or (may_be_label and reading.label is None):
            raise error
    return replace(table, label=label)


def check_default_label(table: Table) -> None:
    """Reject a format's default label (the last attribute) if another column is named `class`."""
    if table.label is None or table.label in table.annotations or has_role(table.label, "class"):
        return
    if indices := [j for j in find_by_role(table.genes, "class") if j in table.categories]:
        columns = {table.genes[j]: format_column(table, j) for j in indices}
        raise _create_label_error(table, columns, "labels")


def has_label_source(table: Table, reading: Reading) -> bool:
    """Test whether the options, an annotation or the samples' names can give the classes."""
    if reading.label or reading.labels or table.label:
        return True
    candidates = _find_candidates(table.annotations, reading)
    return bool(candidates or column_roles.extract_class_prefixes(table.samples or []))


def create_dataset(table: Table, reading: Reading, name: str, labels_option: str) -> LabelledData:
    """Create a data set of the labelled samples. A missing sample id is ''."""
    label, raw_labels = _select_label(table, reading, labels_option)
    declared = table.orders.get(label, ())
    fixed = [*declared, *_find_requested_markers(raw_labels, reading)]
    cells, replacements = unify_spellings(raw_labels, fixed)
    table = _annotate_duplicate_ids(table, label, cells)
    source = "the samples' names" if label not in table.annotations else quote_name(label)
    notes = [*table.notes, f"Classes from {source}: {values.format_value_counts(cells) or 'none'}."]
    if pairs := [f"{quote_name(old)} as {quote_name(new)}" for old, new in replacements.items()]:
        notes.append(f"Read {', '.join(pairs[:6])}{', and so on' * (len(pairs) > 6)}.")
    unused = [title for title in table.annotations if title != label]
    covariates = {find_name(title, table.annotations) for title in reading.covariates}
    if label in covariates:
        message = f"{format_option('covariates')} names the label, {quote_name(label)}."
        raise InputError(message, parameter="covariates", value=label, hint="Remove it.")
    if titles := [title for title in unused if title not in covariates]:
        notes.append(f"Not used as features: {quote_names(titles)}.")
    ids = table.samples or [""] * len(cells)
    if unlabelled := [ids[i] or f"sample {i + 1}" for i, cell in enumerate(cells) if cell is None]:
        count = format_count(len(unlabelled), "sample")
        notes.append(f"Left out {count} with no class: {quote_names(unlabelled, 3)}.")
    hint = None
    if markers := find_missing_markers([raw_labels[i] for i, cell in enumerate(cells) if not cell]):
        prefix = f"Read {quote_names(markers)} as missing. If that is a class, name it in"
        notes.append(f"{prefix} --classes with the others.")
        hint = f"{prefix} {format_option('classes')} with the others."
    rows = np.flatnonzero([cell is not None for cell in cells])
    table, ids = table.take_samples(rows), take_items(ids, rows)
    labels = [cell for cell in cells if cell is not None]
    classes = [*declared, *values.sort_labels({*labels} - {*declared})]
    codes = {value: code for code, value in enumerate(classes)}
    annotations = {title: table.annotations[title] for title in unused}
    patients = None if find_by_role(unused, "patient") else column_roles.extract_patients(ids)
    annotations |= {"patient": patients} if patients else {}
    y = np.array([codes[value] for value in labels], np.intp)
    notes += describe_gene_names(table.genes)
    fields = (name, table.values, y, classes, table.genes, ids, table.categories)
    dataset = Dataset(*fields, annotations=annotations, notes=notes, from_file=True)
    return LabelledData(dataset, label, hint)


def find_optional_label(
    table: Table, reading: Reading, default: str | None, classes: Sequence[str]
) -> Cells | None:
    """Find the label of new samples: the requested one, `default`, or one that holds `classes`."""
    if reading.label is not None:
        if reading.label == PREFIX and PREFIX not in table.annotations and table.samples:
            return [column_roles.extract_prefix(name) for name in table.samples]
        return _select_label(table, reading, "labels")[1]
    columns = {k: v for k, v in table.annotations.items() if not find_name(k, reading.covariates)}
    known = set(map(values.normalize_label, classes))
    labelled = [
        name
        for name, cells in columns.items()
        if (labels := {values.normalize_label(c) for c in unify_spellings(cells, classes)[0] if c})
        and not labels.isdisjoint(known)
        and not column_roles.is_design_column(name, cells)
    ]
    # A column under another name may hold other 0/1 or yes/no values, so it needs a sample sheet.
    named = [name for name in columns if name == table.label or has_role(name, "class")]
    for names in ([find_name(default or "", columns)], named, labelled if reading.labels else []):
        if len(names := [name for name in names if name]) == 1 and names[0]:
            return columns[names[0]]
    if reading.labels and not reading.covariates:
        raise _create_label_error(table, columns, "labels")
    return None


def _select_label(table: Table, reading: Reading, labels_option: str) -> tuple[str, Cells]:
    columns = dict(table.annotations)
    if reading.label is not None:
        label = find_name(reading.label, columns)
    else:
        names = [name for name in columns if has_role(name, "class")]
        label = table.label or (names[0] if len(names) == 1 else None)
    if label is not None:
        return label, columns[label]
    is_requested = find_name(reading.label or "", [PREFIX]) is not None
    samples = table.samples if table.samples and (is_requested or not reading.labels) else []
    if prefixes := column_roles.extract_class_prefixes(samples, is_requested):
        columns.setdefault(PREFIX, prefixes)
    if reading.label is not None:
        if label := find_name(reading.label, columns):
            return label, columns[label]
        raise _create_label_error(table, columns, labels_option, reading.label)
    all_columns = {**_find_coded_edge_columns(table), **columns}
    names = _find_candidates(all_columns, reading)
    if PREFIX not in table.annotations and PREFIX in names and set(names) & {*table.annotations}:
        names.remove(PREFIX)
    # Columns that partition the samples identically, such as a name and its code, are equivalent.
    if len({_compute_partition(all_columns[name]) for name in names}) == 1:
        for name in filter(columns.__contains__, names):
            return name, columns[name]
    raise _create_label_error(table, columns, labels_option)


def _get_requested_classes(reading: Reading) -> set[str]:
    return {values.normalize_label(name) for name in (*reading.classes, reading.positive) if name}


def _find_requested_markers(cells: Cells, reading: Reading) -> list[str]:
    requested = _get_requested_classes(reading)
    markers = find_missing_markers(cells) if requested else []
    return [marker for marker in markers if values.normalize_label(marker) in requested]


def _annotate_duplicate_ids(table: Table, label: str, classes: Cells) -> Table:
    columns, ids = dict(table.annotations), table.samples or ()
    if values.has_duplicates(ids) and not any(map(column_roles.is_sample_id_name, columns)):
        columns[SAMPLE] = ids
    if label == SAMPLE or (cells := columns.get(SAMPLE)) is None:
        return table
    if _compute_partition(cells) == _compute_partition(classes) or cells == columns.get(label):
        del columns[SAMPLE]
    samples = ids or [name or "" for name in columns.get(SAMPLE, ())] or None
    return replace(table, annotations=columns, samples=samples)


def _get_edge_columns(table: Table) -> list[int]:
    return sorted({0, len(table.genes) - 1}) if table.genes else []


def _find_coded_edge_columns(table: Table) -> Columns:
    return {
        table.genes[j]: cells
        for j in _get_edge_columns(table)
        if j not in table.categories
        and len(set(cells := format_column(table, j))) <= MAX_CODES
        and all(not cell or cell.lstrip("-").isdecimal() for cell in cells)
        and compute_cardinality_rank(table.values, j) < 0.1
        and not may_be_gene(table, GeneNames(table.genes), j)
    }


def _find_candidates(columns: Columns, reading: Reading) -> list[str]:
    names = (reading.group, reading.batch, *reading.covariates)
    design = {find_name(name, columns) for name in names if name}
    candidates = {
        name: {values.normalize_label(cell) for cell in set(cells) if cell}
        for name, cells in columns.items()
        if name not in design
        and not column_roles.is_design_column(name, cells)
        and has_classes(cells, _find_requested_markers(cells, reading))
    }
    requested = _get_requested_classes(reading)
    return [name for name in candidates if requested <= candidates[name]] or list(candidates)


def _compute_partition(cells: Cells) -> tuple[int, ...]:
    codes: dict[str | None, int] = {}
    return tuple(codes.setdefault(cell, len(codes)) for cell in unify_spellings(cells)[0])


def _create_label_error(
    table: Table, columns: Columns, labels_option: str, label: str | None = None
) -> InputError:
    message = "it is not clear what holds the classes."
    if label is not None:
        hint = suggest_name(label, columns)
        message = f"there is no column or row {quote_name(label)}."
        message += f" {hint}" if hint.endswith("?") else ""
    message += f" It has {format_count(len(table.values), 'sample')}"
    message += f" x {format_count(len(table.genes), 'gene')}."
    edges = {table.genes[j]: format_column(table, j) for j in _get_edge_columns(table)}
    columns = {**columns, **edges}
    candidates = {name: unify_spellings(c)[0] for name, c in columns.items() if has_classes(c)}
    for name, cells in columns.items():
        if name not in candidates and has_classes(cells, markers := find_missing_markers(cells)):
            candidates[name] = unify_spellings(cells, markers)[0]
    if names := sorted(candidates, key=lambda name: len(set(candidates[name])) > MAX_LISTED):
        hint = f"Pass {format_option('label')} with one of:"
        for name in names[:MAX_LISTED]:
            hint += f"\n  {quote_name(name)}: {values.format_value_counts(candidates[name])}"
        hint += f"\n  and {quote_names(names[MAX_LISTED:], 3)}" if names[MAX_LISTED:] else ""
        return InputError(message, parameter="label", value=label, hint=hint)
    ids = f" ({quote_names(table.samples, 3)})" if table.samples else ""
    hint = (
        f"No column or row divides the samples{ids} into classes. Pass a sample sheet with "
        f"{format_option(labels_option)}, or select a column or row with {format_option('label')}. "
        f"If those are not the samples, pass {format_orientation_options()}."
    )
    parameter = labels_option if label is None else "label"
    return InputError(message, parameter=parameter, value=label, hint=hint)
