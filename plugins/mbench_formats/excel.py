"""Excel workbooks."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from mbench import Grid, InputError, Reading, format_option
from mbench_formats.files import open_binary
from mbench_formats.header import HEAD_COLUMNS, HEAD_ROWS, NUMBER, detect_decimal_mark, parse_table
from mbench_formats.options import declare_reader
from mbench_formats.rows import Rows
from mbench_formats.workbook_scan import scan_workbook


@declare_reader("sheet")
def read_excel(path: Path, reading: Reading) -> Grid:
    """Read the sheet that `sheet` names, or else the only sheet with a data table."""
    source = open_binary(path, "zip", "ole")
    scans = scan_workbook(source) if zipfile.is_zipfile(source) else {}
    has_merges = not scans or any(scan.has_merges for scan in scans.values())  # Slow to load.
    if isinstance(source, io.BytesIO):
        source.seek(0)
    try:
        with CalamineWorkbook.from_object(source) as book:
            sheet = _select_sheet(book, reading, has_merges)
            notes = [f"Read the sheet {sheet.name!r}."] if len(book.sheet_names) > 1 else []
    except CalamineError as error:
        hint = "If it is text, use the suffix .tsv or .csv. If it has a password, remove that."
        raise InputError(f"this is not a readable workbook ({error}).", hint=hint) from error
    if sheet.name in scans and (cell := scans[sheet.name].uncomputed_cell):
        message = f"cell {cell} of the sheet {sheet.name!r} is a formula with no stored result."
        hint = "Open the workbook in a spreadsheet program and save it, or write values."
        raise InputError(message, value=cell, hint=hint)
    text = ([c if isinstance(c, str) else "" for c in row] for row in _read_head(sheet)[1:])
    decimal = detect_decimal_mark(text, ".")
    grid = parse_table(_format_rows(_iter_rows(sheet, has_merges), decimal), sheet.height, decimal)
    return replace(grid, notes=[*notes, *grid.notes])


def _select_sheet(book: CalamineWorkbook, reading: Reading, has_merges: bool) -> CalamineSheet:
    names, hint = book.sheet_names, f"Pass {format_option('sheet')} with one of:"
    if (value := reading.sheet) is not None:
        for name in sorted(names, key=lambda name: name != value):
            if name.strip().lower() == value.strip().lower():
                return book.get_sheet_by_name(name, load_merged_cells=has_merges)
        hint += f" {', '.join(map(repr, names))}."
        raise InputError(f"there is no sheet {value!r}.", parameter="sheet", value=value, hint=hint)
    sheets = [book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names]
    sheets = [s for s in sheets if s.height > 1 and s.width > 1] or [s for s in sheets if s.height]
    if not sheets:
        raise InputError("the workbook is empty.")
    if len(sheets) > 1 and reading.label and not reading.labels:
        sheets = [sheet for sheet in sheets if _contains_name(sheet, reading.label)] or sheets
    if len(sheets) > 1:
        sheets = list(filter(_is_numeric, sheets)) or sheets
    if len(sheets) > 1:
        hint += "".join(f"\n  {s.name!r}: {s.height:,} rows x {s.width:,} columns" for s in sheets)
        raise InputError("several sheets contain a table.", parameter="sheet", hint=hint)
    return sheets[0]


def _read_head(sheet: CalamineSheet) -> list[Sequence[Any]]:
    row_count = min(HEAD_ROWS, 100_000 // max(sheet.width, 1) + 5)
    return [row[:HEAD_COLUMNS] for row in sheet.to_python(nrows=row_count)]


def _contains_name(sheet: CalamineSheet, name: str) -> bool:
    cells = (cell for row in sheet.to_python(nrows=10) for cell in row)
    return any(str(cell).strip().lower() == name.strip().lower() for cell in cells)


def _is_numeric(sheet: CalamineSheet) -> bool:
    cells = [str(cell) for row in _read_head(sheet)[1:] for cell in row[1:] if cell != ""]
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > max(len(cells) / 2, 3)


def _iter_rows(sheet: CalamineSheet, has_merges: bool) -> Iterator[list[Any]]:
    """Yield the rows, repeating a merged cell's value over its range unless it is a title."""
    ranges_by_top: dict[int, list[tuple[int, int, int]]] = {}
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else ():
        ranges_by_top.setdefault(top, []).append((bottom, left, right + 1))
    spans: list[tuple[int, int, int, Any]] = []
    rows: Any = sheet.iter_rows(preserve_errors=True)
    for index, cells in enumerate(rows):
        spans = [span for span in spans if span[0] >= index]
        if index in ranges_by_top and sheet.end:
            offset, filled_count = sheet.end[1] + 1 - len(cells), len(cells) - cells.count("")
            for bottom, left, right in ranges_by_top[index]:
                left, right = left - offset, min(right - offset, len(cells))
                if 0 <= left < right and filled_count > (1 if right == left + 1 else 2):
                    spans.append((bottom, left, right, cells[left]))
        for _, left, right, value in spans:
            cells[left:right] = [value] * (right - left)
        yield cells


def _format_rows(rows: Iterator[list[Any]], decimal: str) -> Rows:
    for row_number, cells in enumerate(rows, 1):
        fields = [
            repr(c).removesuffix(".0") if type(c) is float else _format_cell(c) for c in cells
        ]
        if decimal != ".":
            pairs = zip(fields, cells, strict=True)
            fields = [field.replace(".", ",") if type(c) is float else field for field, c in pairs]
        row = Grid.SEPARATOR.join(fields)
        if row and not row.isspace():
            yield row_number, row


def _format_cell(cell: object) -> str:
    return cell.value if isinstance(cell, CellError) else str(cell)
