"""Delimited text: CSV, TSV, and the output of R, featureCounts and cBioPortal."""

import re
from itertools import chain
from pathlib import Path
from statistics import mode

from mbench import Grid, InputError, Reading, Table, check_size
from mbench_formats import res, soft
from mbench_formats.files import open_lines
from mbench_formats.gct import read_gct
from mbench_formats.geo import read_geo
from mbench_formats.header import HEAD_COLUMNS, detect_decimal_mark, parse_table, take_head
from mbench_formats.options import Reader, declare_reader
from mbench_formats.orange import parse_orange_header, parse_orange_rows
from mbench_formats.rows import iter_body_rows, split_rows

# The first lines of the formats that are often saved with the suffix .txt.
FIRST_LINES: dict[re.Pattern[str], Reader] = {
    re.compile(r'"?!Series_'): read_geo,
    re.compile(r"#1\.[23]\s*$"): read_gct,
    res.HEADER: res.read_res,
    soft.ENTITY: soft.read_soft,
}


@declare_reader()
def read_delimited(path: Path, reading: Reading) -> Grid | Table:
    """Read a table delimited by tabs, semicolons, commas, pipes or spaces, or Orange's .tab."""
    with open_lines(path) as (lines, max_rows):
        head = take_head(lines)
        first_line = head[0][1] if head else ""
        for pattern, reader in FIRST_LINES.items():
            if pattern.match(first_line):
                return reader(path, reading)
        if first_line.startswith("%%MatrixMarket"):
            raise InputError("this is MatrixMarket.", hint="To read it, give it the suffix .mtx.")
        delimiter = _detect_delimiter([line for _, line in head if not line.isspace()])
        check_size(1, max((line.count(delimiter) for _, line in head), default=0))
        columns, header_length = parse_orange_header(head, delimiter)
        if columns:
            body = chain(head[header_length:], lines)
            return parse_orange_rows(columns, body, max_rows, delimiter, reading)
        rows = split_rows(lines := chain(head, lines), delimiter)
        head_rows = take_head(rows)
        fields = (row.split(Grid.SEPARATOR, HEAD_COLUMNS) for _, row in head_rows[1:])
        decimal = detect_decimal_mark(fields, "," if delimiter == ";" else ".")
        if delimiter == " " or not head_rows or Grid.SEPARATOR not in head_rows[-1][1]:
            return parse_table(chain(head_rows, rows), max_rows, decimal)
        rows = chain(head_rows, iter_body_rows(lines, delimiter))
        return parse_table(rows, max_rows, decimal, delimiter)


def _detect_delimiter(lines: list[str]) -> str:
    """Return the delimiter that splits the most lines into the same number of fields."""
    lines = [line for line in lines if not line.startswith("#")] or lines
    unquoted = ["q".join(line.split('"')[::2]) for line in lines]
    scores = {char: _count_consistent([line.count(char) for line in unquoted]) for char in "\t;,|"}
    best = max(scores, key=lambda char: scores[char])
    if 3 * scores[best] > len(lines):
        return best
    # Short lines with the same first token are a list of labels, such as 'Luminal A'.
    counts = [len(line.split()) - 1 for line in unquoted]
    is_table = 2 * len({s.split()[0] for s in lines}) > len(lines) or max(counts, default=0) > 3
    return " " if is_table and 3 * _count_consistent(counts) > 2 * len(lines) else best


def _count_consistent(delimiter_counts: list[int]) -> int:
    modal_count = mode([count for count in delimiter_counts if count] or [0])
    return sum(0 < count >= modal_count - 1 for count in delimiter_counts)
