"""MatrixMarket, with the files that name its genes and samples."""

import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.io import mminfo, mmread

from mbench import InputError, Reading, Table, check_size, format_option
from mbench_formats.files import open_binary, open_lines
from mbench_formats.options import declare_reader, select_layer
from mbench_formats.rows import iter_tab_lines, split_fields

GENE_FILES, SAMPLE_FILES = ("features", "genes"), ("barcodes", "cells", "samples")
HEADER = re.compile(r"x|(gene|feature|barcode|cell|sample)s?([ _]?(id|name)s?)?|id", re.IGNORECASE)
DEFAULT_FEATURE_TYPE = "Gene Expression"
BYTES_PER_ENTRY = 32

type Names = tuple[Path, list[list[str]]]


@declare_reader("layer")
def read_matrix_market(path: Path, reading: Reading) -> Table:
    """Read a MatrixMarket matrix, named by the features.tsv and barcodes.tsv beside it."""
    source = open_binary(path)
    row_count, column_count, entry_count, _, field, _ = mminfo(_copy_stream(source))
    check_size(row_count, column_count, entry_count * BYTES_PER_ENTRY)
    if field == "complex":
        raise InputError("the matrix has complex values; expected real numbers.", value=field)
    genes, samples = _read_names(path, GENE_FILES, "rows"), _read_names(path, SAMPLE_FILES, "cols")
    shape = (row_count, column_count)
    genes_in_rows = reading.genes_in != "columns"
    if reading.genes_in is None:
        genes_in_rows = _fits(genes, samples, shape) or not _fits(genes, samples, shape[::-1])
    gene_count, sample_count = shape if genes_in_rows else shape[::-1]
    gene_rows, sample_rows = _check_names(genes, gene_count), _check_names(samples, sample_count)
    matrix = mmread(source, spmatrix=False)
    table = Table.from_matrix(matrix.T if genes_in_rows else matrix)
    files = " and ".join(names[0].name for names in (genes, samples) if names)
    note = f"Genes are in {'rows' if genes_in_rows else 'columns'}"
    table = replace(
        table,
        genes=[row[0] for row in gene_rows] or table.genes,
        samples=[row[0] for row in sample_rows] or None,
        notes=[f"{note}; the names are from {files}." if files else f"{note}; no file names them."],
    )
    return _select_feature_type(table, gene_rows, reading.layer)


def _copy_stream(source: Path | io.BytesIO) -> Path | io.BytesIO:
    return source if isinstance(source, Path) else io.BytesIO(source.getvalue())


def _read_names(path: Path, kinds: tuple[str, ...], axis: str) -> Names | None:
    """Find the name file for `matrix.mtx`, `GSM1_matrix.mtx`, `counts.mtx` or the like."""
    stem = re.sub(r"(?i)\.mtx(\.gz)?$", "", path.name)
    prefixes = [re.sub(r"(?i)(matrix|counts)$", "", stem), f"{stem}.", f"{stem}_", ""]
    names = [f"{p}{kind}{s}" for p in prefixes for kind in kinds for s in (".tsv", ".txt")]
    paths = (path.with_name(n + s) for n in [f"{stem}.mtx_{axis}", *names] for s in ("", ".gz"))
    if (names_path := next(filter(Path.is_file, paths), None)) is None:
        return None
    try:
        with open_lines(names_path) as (lines, _):
            texts = [text for _, text in iter_tab_lines(lines)]
    except InputError as error:
        error.source = str(names_path)
        raise
    delimiter = next((char for char in "\t,;" if all(char in text for text in texts)), "\t")
    rows = [split_fields(text, delimiter) for text in texts]
    return names_path, rows[1:] if rows and HEADER.fullmatch(rows[0][0]) else rows


def _fits(genes: Names | None, samples: Names | None, shape: tuple[int, int]) -> bool:
    pairs = zip((genes, samples), shape, strict=True)
    return all(names is None or len(names[1]) == count for names, count in pairs)


def _check_names(names: Names | None, count: int) -> list[list[str]]:
    if names and len(names[1]) != count:
        message = f"{names[0].name} has {len(names[1]):,} names; expected {count:,}."
        raise InputError(message, value=len(names[1]), hint="Use the files of one matrix.")
    return names[1] if names else []


def _select_feature_type(table: Table, gene_rows: list[list[str]], layer: str | None) -> Table:
    """Keep one of the types in the third column of 10x's features.tsv."""
    types = [row[2] if len(row) > 2 else "" for row in gene_rows]
    if DEFAULT_FEATURE_TYPE not in types and layer is None:
        return table
    if not any(types):
        message = f"there are no feature types for {format_option('layer')} to select."
        raise InputError(message, parameter="layer", value=layer, hint="Omit it.")
    names = sorted(set(types), key=lambda name: (name != DEFAULT_FEATURE_TYPE, name))
    selected, notes = select_layer(names, layer, "feature type")
    return table.drop_genes(np.flatnonzero(np.array(types) != selected).tolist()).add_notes(*notes)
