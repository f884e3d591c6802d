"""Scans the XML of an .xlsx file for what its parser does not report."""

import io
import re
import zipfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree

from mbench import check_size
from mbench_formats.files import CHUNK_SIZE

BYTES_PER_CELL, OVERLAP_SIZE = 64, 1 << 14
FORMULA_CELL = re.compile(
    rb'<c r="(\w+)"([^>]*)>\s*<f\b[^>]*(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*)</v>|<v\s*/>)?\s*</c>'
)
WORKBOOK, RELATIONSHIPS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"


class SheetScan(NamedTuple):
    has_merges: bool
    uncomputed_cell: str | None  # The first formula with no stored result.


def scan_workbook(source: Path | io.BytesIO) -> dict[str, SheetScan]:
    """Check each sheet's size, and return its scan by sheet name."""
    with zipfile.ZipFile(source) as archive:
        check_size(0, 0, 2 * sum(member.file_size for member in archive.infolist()))
        members = archive.namelist()
        titles, needs_recalculation = {}, False
        if WORKBOOK in members and RELATIONSHIPS in members:
            workbook = archive.read(WORKBOOK)
            titles = _get_sheet_titles(workbook, archive.read(RELATIONSHIPS))
            needs_recalculation = b'fullCalcOnLoad="1"' in workbook
        return {
            titles.get(PurePosixPath(m).name, m): _scan_sheet(archive, m, needs_recalculation)
            for m in members
            if "worksheets/" in m and m.endswith(".xml")
        }


def _get_sheet_titles(workbook: bytes, relationships: bytes) -> dict[str, str]:
    """Return the name of each sheet by the name of its XML file."""
    targets = {e.get("Id"): e.get("Target", "") for e in ElementTree.fromstring(relationships)}
    return {
        PurePosixPath(targets.get(value, "")).name: sheet.get("name", "")
        for sheet in ElementTree.fromstring(workbook).findall(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _scan_sheet(archive: zipfile.ZipFile, name: str, needs_recalculation: bool) -> SheetScan:
    height, column_names, overlap, has_merges = 0, {b"Z"}, b"", False
    first_cells: dict[bytes, bytes] = {}  # The first formula with each kind of result.
    with archive.open(name) as stream:
        while chunk := stream.read(CHUNK_SIZE):
            xml, overlap = overlap + chunk, chunk[-OVERLAP_SIZE:]
            height = max([height, *map(int, re.findall(rb' r="(\d+)"', xml))])
            has_merges |= b"mergeCell " in xml
            column_names.update(re.findall(rb' r="([A-Z]{2,3})\d', xml))
            for cell, attributes, result in FORMULA_CELL.findall(xml) if b"<f" in xml else ():
                is_computed = result not in (b"", b"0") or b't="str"' in attributes
                first_cells.setdefault(b"computed" if is_computed else result, cell)
    last_name = max(column_names, key=lambda column: (len(column), column))
    width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last_name)))
    # The parser allocates the bounding rectangle, even if most of its cells are empty.
    check_size(height, width, height * width * BYTES_PER_CELL)
    # XlsxWriter stores 0 for every formula, and asks the application to recalculate.
    has_placeholders = needs_recalculation and b"computed" not in first_cells
    cell = first_cells.get(b"") or (first_cells.get(b"0") if has_placeholders else None)
    return SheetScan(has_merges, cell.decode() if cell else None)
