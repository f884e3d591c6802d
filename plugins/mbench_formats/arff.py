"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mbench import Grid, InputError, Reading, Table
from mbench_formats.attributes import Attribute, build_table, strip_comments
from mbench_formats.files import Lines, open_lines
from mbench_formats.options import declare_reader

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
VALUE = re.compile(rf"\s*({QUOTED}|[^,\t]*?) *(?:\t*,|\t+|$)")
SPARSE_VALUE = re.compile(rf"\s*(\d{{1,18}})\s+({QUOTED}|[^,]*?)\s*(?:,|$)")
TOKEN = re.compile(rf"{QUOTED}|[^\s,]+")
MISSING = "?"
type Splitter = Callable[[str], list[str]]
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@declare_reader()
def read_arff(path: Path, reading: Reading) -> Table:
    """Read ARFF, dense or sparse. The last attribute is the class."""
    attributes: list[Attribute] = []
    try:
        return _read_table(path, reading, attributes, _split_values)
    except InputError:
        # Weka splits {a b, c} into three values, but other programs write unquoted spaces.
        if any(" " in level for attribute in attributes for level in attribute.levels or ()):
            with suppress(InputError):
                return _read_table(path, reading, [], _split_tokens)
        raise


def _read_table(
    path: Path, reading: Reading, attributes: list[Attribute], split_levels: Splitter
) -> Table:
    with open_lines(path) as (raw_lines, max_rows):
        lines = strip_comments(raw_lines, "%", QUOTED)
        for number, line in lines:
            if match := ATTRIBUTE.match(line):
                attributes.append(
                    _parse_attribute(number, _unquote(match[1]), match[2], split_levels)
                )
            elif line.lower() == "@data" and attributes:
                rows = _parse_rows(lines, attributes)
                return build_table(attributes, rows, max_rows - number, reading.keep)
            elif not line.lower().startswith("@relation"):
                message = f"line {number}: expected @attribute NAME TYPE; got {line[:40]!r}."
                raise InputError(message, value=line)
    raise InputError("there is no @data line. The file is truncated, or is not ARFF.")


def _parse_attribute(
    line_number: int, name: str, type_name: str, split_levels: Splitter
) -> Attribute:
    if type_name.startswith("{") and type_name.endswith("}"):
        levels = map(_unquote, split_levels(type_name[1:-1]))
        return Attribute(name, list(dict.fromkeys(filter(None, levels))))
    if type_name.lower().startswith(("numeric", "real", "integer", "string", "date")):
        return Attribute(name, is_text=type_name.lower().startswith(("string", "date")))
    message = f"line {line_number}: attribute {name!r} has the unsupported type {type_name[:40]!r}."
    raise InputError(message, value=type_name, hint="Use numeric, string, date or {a,b,...}.")


def _parse_rows(lines: Lines, attributes: list[Attribute]) -> Lines:
    defaults = [a.levels[0] if a.levels else "" if a.is_text else "0" for a in attributes]
    declares_marker = any(MISSING in (attribute.levels or ()) for attribute in attributes)
    for number, line in lines:
        if line.endswith("}") and re.search(r",\s*\{[\d.\s]+\}$", line[-40:]):
            raise InputError(f"line {number} has an instance weight.", hint="Remove the weights.")
        if line.startswith("{"):
            yield number, _parse_sparse_row(number, line, defaults)
            continue
        needs_tokens = declares_marker and MISSING in line
        row = _join_values(_split_values(line)) if needs_tokens else _parse_dense_row(line)
        if (" " in line or "\t" in line) and row.count(Grid.SEPARATOR) + 1 != len(attributes):
            tokens = _split_tokens(line)
            row = _join_values(tokens) if len(tokens) == len(attributes) else row
        yield number, row


def _parse_dense_row(line: str) -> str:
    """Parse a dense row, using the slow `VALUE` pattern only on the span with quotes or tabs."""
    indices = [i for char in "'\"\t" for i in (line.find(char), line.rfind(char)) if i >= 0]
    if not indices:
        return (line if "," in line else ",".join(line.split())).replace(",", Grid.SEPARATOR)
    start = line.rfind(",", 0, min(indices)) + 1
    stop = end if (end := line.find(",", max(indices))) >= 0 else len(line)
    before, after = (part.replace(",", Grid.SEPARATOR) for part in (line[:start], line[stop:]))
    return before + _join_values(_split_values(line[start:stop])) + after


def _parse_sparse_row(line_number: int, line: str, defaults: list[str]) -> str:
    fields, body, offset = defaults.copy(), line[1:-1].strip(), 0
    if "," not in body and len(tokens := _split_tokens(body)) % 2 == 0:
        indices = tokens[::2]
        if all(map(str.isdecimal, indices)):
            body = ",".join(map(" ".join, zip(indices, tokens[1::2], strict=True)))
    while offset < len(body) or not line.endswith("}"):
        match = SPARSE_VALUE.match(body, offset)
        if not match or int(match[1]) >= len(fields):
            value = body[offset : offset + 20]
            expected = f"a sparse row {{INDEX VALUE, ...}} with indices from 0 to {len(fields) - 1}"
            message = f"line {line_number}: expected {expected}; got {value!r}."
            raise InputError(message, value=value)
        fields[int(match[1])], offset = _parse_value(match[2]), match.end()
    return Grid.SEPARATOR.join(fields)


def _split_values(text: str) -> list[str]:
    # The pattern also matches the empty string at the end of `text`.
    return VALUE.findall(text.strip())[:-1]


def _split_tokens(text: str) -> list[str]:
    """Split as Weka does, at commas and at whitespace."""
    return TOKEN.findall(text)


def _join_values(tokens: list[str]) -> str:
    return Grid.SEPARATOR.join(map(_parse_value, tokens))


def _parse_value(token: str) -> str:
    """Unquote a token. An unquoted ? is missing, even if a quoted one is a declared value."""
    return "" if token == MISSING else _unquote(token)


def _unquote(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        token = token[1:-1]
        if "\\" in token:
            token = re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[1]), token)
    return token.strip()
