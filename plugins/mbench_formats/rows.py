"""Splits lines of text into fields."""

import csv
import re
from itertools import chain

from mbench import Grid, InputError
from mbench_formats.files import Lines

type Rows = Lines  # The fields of each line are joined by `Grid.SEPARATOR`.
MAX_FAST_PATH_QUOTES = 16
QUOTED_FIELD = re.compile(r'(?<![^\t])"([^\t]*)"(?![^\t])')


def split_rows(lines: Lines, delimiter: str) -> Rows:
    """Yield the non-blank rows. A space as `delimiter` matches any run of whitespace."""
    for line_number, line in lines:
        if row := _split_row(line_number, line, lines, delimiter):
            yield line_number, row


def _split_row(line_number: int, line: str, next_lines: Lines, delimiter: str) -> str:
    if '"' in line:
        row = _parse_quoted_row(line_number, line, next_lines, delimiter)
    elif delimiter == " ":
        row = Grid.SEPARATOR.join(line.split())
    else:
        row = line.rstrip("\n").replace(delimiter, Grid.SEPARATOR)
    return "" if row.isspace() else row  # `Grid.SEPARATOR` counts as whitespace.


def iter_body_rows(lines: Lines, delimiter: str) -> Rows:
    """Yield rows for `Grid.parse`, which splits those without quotes at `delimiter` faster."""
    for line_number, line in lines:
        if line[0].isalnum() and '"' not in line:
            yield line_number, line.rstrip("\n")
        elif row := _split_row(line_number, line, lines, delimiter):
            yield line_number, row


def iter_tab_lines(lines: Lines) -> Lines:
    """Yield the non-blank lines of a format without quoting, in which every tab is a delimiter.

    Quotes that enclose a whole field, as GEO, R and spreadsheets write them, are removed.
    """
    for line_number, line in lines:
        line = line.rstrip("\n")
        if end := line.rfind('"') + 1:
            if line[0] == '"' and line.find("\t") == end == line.find('"', 1) + 1:
                line = line.replace('"', "", 2)
            else:
                line = QUOTED_FIELD.sub(_unquote, line[: end + 1]) + line[end + 1 :]
        if line and not line.isspace():
            yield line_number, line


def _unquote(match: re.Match[str]) -> str:
    return match[1].replace('""', '"')


def split_fields(row: str, delimiter: str = Grid.SEPARATOR) -> list[str]:
    return [field.strip() for field in row.split(delimiter)]


def _parse_quoted_row(line_number: int, line: str, next_lines: Lines, delimiter: str) -> str:
    line = line.strip() if delimiter == " " else line
    parts = line.rstrip("\n").split('"', MAX_FAST_PATH_QUOTES + 1)
    # Fast path: R quotes only the names, so the numbers between them need no CSV parser.
    if len(parts) % 2 and len(parts) <= MAX_FAST_PATH_QUOTES and delimiter != " ":
        adjacent = {part[-1:] for part in parts[2:-1:2]} | {part[:1] for part in parts[2:-1:2]}
        if adjacent | {parts[0][-1:] or delimiter, parts[-1][:1] or delimiter} == {delimiter}:
            parts[::2] = [part.replace(delimiter, Grid.SEPARATOR) for part in parts[::2]]
            return "".join(parts)
    is_multiline = line.count('"') % 2 == 1
    lines = chain([line], (text for _, text in next_lines)) if is_multiline else [line]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=is_multiline)
    try:
        return Grid.SEPARATOR.join(next(reader))
    except csv.Error as error:
        raise InputError(f'line {line_number} has an unclosed quote (").') from error
