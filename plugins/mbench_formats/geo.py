"""GEO's series matrix."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from mbench import InputError, Reading, Table, check_size, format_option
from mbench_formats.files import Lines, open_lines
from mbench_formats.header import parse_gene_rows
from mbench_formats.options import declare_reader
from mbench_formats.rows import Rows, iter_tab_lines, split_fields

BEGIN, END = "!series_matrix_table_begin", "!series_matrix_table_end"
# The other sample fields contain contact details and protocols.
SAMPLE_FIELD = re.compile(r"!Sample_(title|source_name|description|characteristics)(?:_ch(\d))?")
# Older series put several characteristics in one value.
KEY_VALUE_PAIRS = re.compile(r"[^:;]+:[^:;]*(;[^:;]+:[^:;]*)+;?")


@declare_reader()
def read_geo(path: Path, reading: Reading) -> Table:
    """Read a GEO series matrix. Any sample characteristic can be the label."""
    with open_lines(path) as (lines, max_rows):
        metadata, file_names = _parse_metadata(lines)
        rows = _iter_table_rows(iter_tab_lines(lines))
        header = split_fields(next(rows, (0, "ID_REF"))[1].rstrip(), "\t")
        table = parse_gene_rows(header, rows, max_rows, range(1, len(header)), reading)
    annotations = parse_annotations(metadata, len(header) - 1)
    return replace(
        table, annotations=annotations, no_genes_message=describe_empty_series(file_names)
    )


def describe_empty_series(file_names: list[str]) -> str:
    return (
        "the table of this series has no rows, as is usual for RNA-seq. Its counts are among the "
        f"supplementary files on its GEO page{': ' * bool(file_names)}{', '.join(file_names[:4])}. "
        f"Pass the counts as the data, and this file with {format_option('labels')}."
    )


def _parse_metadata(lines: Lines) -> tuple[list[list[str]], list[str]]:
    """Return the sample metadata rows, and the names of the series' supplementary files."""
    metadata: list[list[str]] = []
    file_names: list[str] = []
    for _, line in lines:
        stripped = line.lstrip('" ')
        if stripped.lower().startswith(BEGIN):
            return metadata, file_names
        if SAMPLE_FIELD.match(stripped):
            # GEO quotes each field, and does not escape the quotes within it.
            fields = map(str.strip, line.split("\t"))
            metadata.append([field.removeprefix('"').removesuffix('"').strip() for field in fields])
        elif stripped.startswith("!Series_supplementary_file"):
            file_names.append(line.strip().rstrip('"').rpartition("/")[2])
    raise InputError(f"there is no line {BEGIN}. The file is truncated, or not a series matrix.")


def _iter_table_rows(rows: Rows) -> Rows:
    for line_number, row in rows:
        if row[0] == "!" and row[: len(END)].lower() == END:
            return
        yield line_number, row
    raise InputError(f"the file is truncated: there is no line {END}.", hint="Download it again.")


def parse_annotations(metadata: list[list[str]], sample_count: int) -> dict[str, list[str | None]]:
    """Group values by key, not by line: if a sample lacks a key, its later values shift up."""
    annotations: dict[str, list[str | None]] = {}
    counts: Counter[tuple[str, int]] = Counter()
    for field, *values in metadata:
        if len(values) < sample_count or any(values[sample_count:]):
            raise InputError(f"{field} has {len(values):,} values for {sample_count:,} samples.")
        kind, channel = match.groups("1") if (match := SAMPLE_FIELD.match(field)) else (field, "1")
        for sample, text in enumerate(values[:sample_count]):
            for key, value in _parse_pairs(text) if kind == "characteristics" else [(kind, text)]:
                name = key if channel == "1" else f"{key} ch{channel}"
                counts[name, sample] += 1
                name += f" {counts[name, sample]}" * (counts[name, sample] > 1)
                if name not in annotations:
                    check_size(len(annotations), sample_count)
                    annotations[name] = [None] * sample_count
                annotations[name][sample] = value
    return annotations


def _parse_pairs(text: str) -> list[tuple[str, str]]:
    parts = text.split(";") if KEY_VALUE_PAIRS.fullmatch(text) else [text]
    pairs = (part.partition(":") for part in parts if part.strip())
    return [(k.strip(), v.strip()) if colon else ("characteristics", k) for k, colon, v in pairs]
