"""GenePattern's RES: a value and an absent/present call for each gene and sample."""

import re
from pathlib import Path

from mbench import InputError, Reading, Table
from mbench_formats.files import open_lines
from mbench_formats.gct import add_cls_labels
from mbench_formats.header import parse_gene_rows
from mbench_formats.options import declare_reader
from mbench_formats.rows import Rows, iter_tab_lines, split_fields

HEADER = re.compile(r'"?Description"?\t"?Accession"?\t[^\t]+\t\t', re.IGNORECASE)


@declare_reader()
def read_res(path: Path, reading: Reading) -> Table:
    """Read a RES file. By default, the labels come from the CLS file of the same stem."""
    with open_lines(path) as (lines, max_rows):
        rows = iter_tab_lines(lines)
        header = split_fields(next(rows, (1, ""))[1].rstrip(), "\t")
        if len(header) < 3 or not all(header[2::2]) or any(header[3::2]):
            expected = "Description, Accession, then each sample's name and an empty field"
            hint = "Name a plain table .tsv or .csv."
            raise InputError(f"line 1 must have {expected}, separated by tabs.", hint=hint)
        line_number, gene_count = _find_gene_count(rows)
        header = [header[1], header[0], *header[2:], ""]
        columns, calls = range(2, len(header), 2), range(3, len(header), 2)
        rows, declaration = _move_accessions_first(rows), (line_number, gene_count)
        table = parse_gene_rows(header, rows, max_rows, columns, reading, declaration, calls)
    return add_cls_labels(table, path, reading)


def _find_gene_count(rows: Rows) -> tuple[int, int]:
    """Skip the samples' descriptions, which may be blank, and return a line number and a count."""
    for _, (line_number, row) in zip(range(2), rows, strict=False):
        if row[0] != "\t" and row.strip().isdecimal():
            return line_number, int(row.strip())
    raise InputError("line 3 must have the number of genes.")


def _move_accessions_first(rows: Rows) -> Rows:
    for line_number, row in rows:
        fields = row.split("\t", 2)
        yield line_number, "\t".join(fields[1::-1] + fields[2:])
