"""GenePattern's GCT 1.2 and 1.3, and the CLS files with their class labels."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from mbench import InputError, Reading, Table, check_size
from mbench_formats.files import find_sibling, open_lines
from mbench_formats.header import check_count, parse_gene_rows
from mbench_formats.options import declare_reader
from mbench_formats.rows import Rows, iter_tab_lines, split_fields

LABEL = "class"
CMAP_MISSING = "-666"


@declare_reader()
def read_gct(path: Path, reading: Reading) -> Table:
    """Read a GCT file. By default, the labels come from the CLS file of the same stem."""
    with open_lines(path) as (lines, max_rows):
        rows = iter_tab_lines(lines)
        gene_count, sample_count, gene_field_count, sample_field_count = _parse_dimensions(rows)
        check_size(min(gene_count, max_rows), sample_count)
        header, start = split_fields(next(rows, (3, ""))[1].rstrip(), "\t"), 1 + gene_field_count
        check_count(2, "samples in the tab-delimited header", sample_count, len(header[start:]))
        padding = [""] * len(header)
        metadata = [
            split_fields(row, "\t") + padding for _, row in islice(rows, sample_field_count)
        ]
        table = parse_gene_rows(
            header, rows, max_rows, range(start, len(header)), reading, (2, gene_count)
        )
    annotations = {
        row[0]: [None if value == CMAP_MISSING else value for value in row[start : len(header)]]
        for row in metadata
    }
    return add_cls_labels(replace(table, annotations=annotations), path, reading)


def add_cls_labels(table: Table, path: Path, reading: Reading) -> Table:
    """Add the labels in the CLS file beside `path`, unless the options name other labels."""
    cls_path, sample_count = find_sibling(path, ".cls"), len(table.values)
    if reading.labels or (reading.label or LABEL).lower() != LABEL or not cls_path.is_file():
        return table
    try:
        labels = read_cls(cls_path, reading)
        if (count := len(labels.values)) != sample_count:
            message = f"there are {count:,} labels, but {path.name} has {sample_count:,} samples."
            raise InputError(message, value=count)
    except InputError as error:
        error.source = str(cls_path)
        raise
    merged = {**table.annotations, **labels.annotations}
    notes = [*table.notes, f"Read the classes in {cls_path.name}.", *labels.notes]
    return replace(table, annotations=merged, orders=labels.orders, label=LABEL, notes=notes)


@declare_reader()
def read_cls(path: Path, reading: Reading) -> Table:
    """Read a CLS file: one class label per sample, in sample order."""
    with open_lines(path) as (raw_lines, _):
        lines = [line.strip() for _, line in raw_lines if not line.isspace()]
    if lines and lines[0].lower().startswith("#numeric"):
        raise InputError("the phenotype is continuous; expected class labels.")
    match = re.fullmatch(r"(\d{1,9})\s+(\d{1,9})(\s+\d+)?", lines[0]) if len(lines) > 1 else None
    if not match:
        raise InputError("expected three lines: 'SAMPLES CLASSES 1', '# NAME NAME ...', labels.")
    sample_count, class_count, has_names = int(match[1]), int(match[2]), lines[1].startswith("#")
    names = _split_tokens(lines[1][1:], class_count) if has_names else []
    labels = _split_tokens("\t".join(lines[1 + has_names :]), sample_count)
    check_count(1, "labels", sample_count, len(labels))
    if has_names:
        check_count(1, "classes", class_count, len(set(names)))
    classes, notes = _map_labels(list(dict.fromkeys(labels)), names)
    X, annotations = np.empty((len(labels), 0)), {LABEL: [classes[label] for label in labels]}
    return Table(X, [], annotations=annotations, orders={LABEL: names}, label=LABEL, notes=notes)


def _parse_dimensions(rows: Rows) -> list[int]:
    """Return the counts of genes, samples, gene metadata fields and sample metadata fields."""
    version, counts = (next(rows, (0, ""))[1].split() for _ in range(2))
    if (length := {"#1.2": 2, "#1.3": 4}.get("".join(version))) is None:
        raise InputError("line 1 must be #1.2 or #1.3.", hint="Name a plain table .tsv or .csv.")
    if len(counts) not in (2, length) or not all(map(str.isdecimal, counts)):
        raise InputError(f"line 2 must have {length} integers, the gene and sample counts first.")
    return [*map(int, counts), int(length == 2), 0][:4]


def _split_tokens(line: str, expected_count: int) -> list[str]:
    """Split on whitespace, or only on tabs if that gives `expected_count` tokens."""
    fields = [field.strip() for field in line.split("\t") if field.strip()]
    return fields if len(fields) == expected_count else line.split()


def _map_labels(labels: list[str], names: list[str]) -> tuple[dict[str, str], list[str]]:
    """Map the distinct `labels` to class `names`, with a note if the mapping is ambiguous.

    A label is a name, or a zero-based index into `names` as in GenePattern. Other labels map to
    `names` in order of first appearance, as in GSEA.
    """
    if not names or set(labels) <= set(names):
        return {label: label for label in labels}, []
    by_lower = {name.lower(): name for name in names}
    if all(label.lower() in by_lower for label in labels):
        return {label: by_lower[label.lower()] for label in labels}, []
    classes = by_appearance = dict(zip(labels, names, strict=False))
    by_index = {str(index): name for index, name in enumerate(names)}
    if set(labels) <= set(by_index):
        classes = {label: by_index[label] for label in sorted(labels)}
        if classes == by_appearance:
            return classes, []
    elif len(labels) != len(names) or set(labels) & set(names):
        value = next((s for s in labels if s not in names and s not in by_index), labels[-1])
        raise InputError(f"the label {value[:40]!r} matches no class on line 2.", value=value)
    pairs = ", ".join(f"{label} as {name}" for label, name in classes.items())
    return classes, [f"Read the CLS labels {pairs}. Tools differ here; names on line 3 are safest."]
