"""Quinlan's C4.5 format: a .names file that describes the rows of a .data file."""

import re
from pathlib import Path

from mbench import Grid, InputError, Reading, Table
from mbench_formats.attributes import Attribute, build_table, strip_comments
from mbench_formats.files import Lines, find_sibling, open_lines
from mbench_formats.options import declare_reader

DECLARATION = re.compile(r"((?:\\.|[^\\])+?)\s*:\s*([^:]*|.*\\:.*)")
ESCAPE_OR_COMMA = re.compile(r"\\(.)|,")


@declare_reader()
def read_c45(path: Path, reading: Reading) -> Table:
    """Read C4.5 .data, with the .names file of the same stem."""
    names_path = find_sibling(path, ".names")
    data_path = find_sibling(path, ".data") if path == names_path else path
    for file in (names_path, data_path):
        if not file.is_file():
            raise InputError(f"C4.5 data needs {file.name} in the same directory.", value=file.name)
    attributes = _read_attributes(names_path)
    with open_lines(data_path) as (lines, max_rows):
        rows = ((number, _parse_row(entry)) for number, entry in _iter_entries(lines))
        return build_table(attributes, rows, max_rows, reading.keep)


def _read_attributes(path: Path) -> list[Attribute]:
    with open_lines(path) as (lines, _):
        entries = list(_join_continuations(_iter_entries(lines)))
    if len(entries) < 2:
        raise InputError("expected the classes, then one attribute per line.", source=path)
    attributes = []
    for number, entry in entries[1:]:
        if not (match := DECLARATION.fullmatch(entry)):
            message = f"expected 'NAME: continuous' or 'NAME: a, b, ...'; got {entry[:40]!r}."
            raise InputError(f"line {number}: {message}", source=path, value=entry)
        name, type_name = _parse_row(match[1]).replace(Grid.SEPARATOR, ","), match[2].lower()
        if re.fullmatch(r"continuous|ignore|label|discrete\s+\d+", type_name):
            attributes.append(Attribute(name, is_text=type_name != "continuous"))
        else:
            attributes.append(Attribute(name, _parse_levels(match[2])))
    return [*attributes, Attribute("class", _parse_levels(entries[0][1]))]


def _iter_entries(lines: Lines) -> Lines:
    for number, line in strip_comments(lines, "|", r"\\."):
        yield number, line if line.endswith("\\.") else line.removesuffix(".")


def _join_continuations(entries: Lines) -> Lines:
    joined = ""
    for number, entry in entries:
        joined += entry
        if not entry.endswith(",") or entry.endswith("\\,"):
            yield number, joined
            joined = ""


def _parse_row(line: str) -> str:
    if "\\" in line:
        return ESCAPE_OR_COMMA.sub(lambda match: match[1] or Grid.SEPARATOR, line)
    return line.replace(",", Grid.SEPARATOR)


def _parse_levels(text: str) -> list[str]:
    return list(dict.fromkeys(map(str.strip, _parse_row(text).split(Grid.SEPARATOR))))
