"""Orange's tables, whose header gives each column a type and a role."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mbench import Grid, InputError, Reading, Table
from mbench_formats.attributes import Attribute, convert_grid
from mbench_formats.files import Lines
from mbench_formats.header import detect_decimal_mark, take_head
from mbench_formats.rows import Rows, split_fields, split_rows

TYPES = {
    **dict.fromkeys(["c", "continuous", "numeric", "n"], "continuous"),
    **dict.fromkeys(["d", "discrete", "categorical"], "discrete"),
    **dict.fromkeys(["s", "string", "text", "t", "time", "basket"], "string"),
    "": "",
}
ROLES = {"c": "class", "m": "meta", "w": "weight", "i": "ignore"}
ROLES |= {role: role for role in ROLES.values()}
PREFIXED_NAME = re.compile(r"(?:([cmwi]?)([CDST]?)|([CDST])([cmwi]))#(.+)")
TOKEN = re.compile(r"(?:\\ |\S)+")
MISSING = ("", "?", "~", ".", "nan", "NA")


class Column(NamedTuple):
    name: str
    type: str
    role: str
    levels: Sequence[str] = ()


def parse_orange_header(lines: list[tuple[int, str]], delimiter: str) -> tuple[list[Column], int]:
    """Return the columns and the header's line count, or no columns if it is not Orange's."""
    first, second, third = [*(line for _, line in lines[:3]), "", "", ""][:3]
    has_prefixes = "#" in first and re.search(rf"(^|{re.escape(delimiter)})[cmwiCDST]+#.", first)
    if not has_prefixes and re.search(r"(^|[\t,;])[-+]?[\d.]+([\t,;]|$)", third[:1000]):
        return [], 0
    try:
        names, types, flags = (_split_line(line, delimiter) for line in (first, second, third))
    except InputError:
        return [], 0
    tokens = [TOKEN.findall(cell) for cell in flags]
    has_flags = all(token in ROLES or "=" in token for cell in tokens for token in cell)
    has_types = all(cell.lower() in TYPES or " " in cell for cell in types)
    is_declared = any(cell and cell.lower() in TYPES for cell in types) or any(tokens)
    if has_flags and has_types and is_declared and len(lines) > 3:
        types, tokens = types + [""] * len(names), tokens + [[]] * len(names)
        return list(map(_parse_column, names, types, tokens, strict=False)), 3
    if has_prefixes and any(PREFIXED_NAME.fullmatch(name) and name[0] != "#" for name in names):
        return list(map(_parse_prefixed_name, names)), 1
    return [], 0


def parse_orange_rows(
    columns: list[Column], lines: Lines, max_rows: int, delimiter: str, reading: Reading
) -> Grid | Table:
    """Parse the rows. Without a class column, mbench infers the orientation."""
    if weights := [column.name for column in columns if column.role == "weight"]:
        message = f"the column {weights[0]!r} holds instance weights."
        raise InputError(message, value=weights[0], hint="Flag it as meta, or remove it.")
    head = take_head(rows := split_rows(lines, delimiter))
    decimal = detect_decimal_mark((row.split(Grid.SEPARATOR) for _, row in head), ".")
    verbatim = [j for j, c in enumerate(columns) if c.role or c.type in ("discrete", "string")]
    names = [column.name for column in columns]
    grid = Grid.parse(names, _clear_missing(head, rows), max_rows, decimal, verbatim)
    text_counts = np.bincount(grid.find_text_cells()[1], minlength=len(columns))
    is_text = [
        bool(c.role) or c.type == "string" or (not c.type and 2 * count > len(grid.values))
        for c, count in zip(columns, text_counts.tolist(), strict=True)
    ]
    labels = [column.name for column in columns if column.role == "class"]
    if not labels or reading.genes_in == "rows":
        for j in verbatim:
            grid = grid.mark_as_text(j)
        return grid
    attributes = [
        Attribute(c.name, _get_levels(grid, j, c) if c.type == "discrete" else None)
        if not is_text[j]
        else Attribute(c.name, is_text=True)
        for j, c in enumerate(columns)
    ]
    table = convert_grid(grid, attributes)
    orders = {c.name: c.levels for c in columns if c.role and c.levels}
    table = replace(table, orders=orders, label=labels[0] if len(labels) == 1 else None)
    for name in (c.name for c in columns if c.role != "class" and c.type == "string"):
        if all(cells := table.annotations[name]) and len(set(cells)) == len(cells):
            return replace(table, samples=list(map(str, cells)), id_column=name)
    return table


def _split_line(line: str, delimiter: str) -> list[str]:
    return split_fields(next(split_rows(iter([(1, line)]), delimiter), (1, ""))[1])


def _parse_column(name: str, type_name: str, flags: list[str]) -> Column:
    role = next((ROLES[flag] for flag in flags if flag in ROLES), "")
    if type_name.lower() in TYPES:
        return Column(name, TYPES[type_name.lower()], role)
    levels = (token.replace("\\ ", " ") for token in TOKEN.findall(type_name))
    return Column(name, "discrete", role, list(dict.fromkeys(levels)))


def _parse_prefixed_name(name: str) -> Column:
    if not (match := PREFIXED_NAME.fullmatch(name)):
        return Column(name, "", "")
    return _parse_column(match[5], match[2] or match[3] or "", [match[1] or match[4]])


def _clear_missing(head: list[tuple[int, str]], rows: Rows) -> Rows:
    """Replace `~`, which only Orange uses for a missing value."""
    for source in (head, rows):
        for number, row in source:
            if "~" in row:
                row = Grid.SEPARATOR.join("" if f == "~" else f for f in split_fields(row))
            yield number, row


def _get_levels(grid: Grid, index: int, column: Column) -> Sequence[str]:
    return column.levels or sorted(set(grid.get_column(index)).difference(MISSING))
