"""Detection of the rows that a table's own columns mark as controls, decoys or contaminants."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mbench.core.text import format_count, quote_names
from mbench.io.grid import Grid
from mbench.io.inference.column_roles import normalize_name

_FLAG = re.compile(r"\+|true|yes|y|x|-?1|pos|neg", re.IGNORECASE)
_CONTROL_TYPE = re.compile(
    r"positive|negative|spike.?in|ligation|binding|purification|(.*[ _])?controls?(->.*|[ _].*)?"
    r"|normgene->.*",
    re.IGNORECASE,
)
# The titles of marker columns (MaxQuant, Agilent, NanoString, Affymetrix), and their marks.
_MARKERS = {
    re.compile(
        r"(c_+)?(is_?)?(reverse|decoy|(potential_)?contaminant|only_identified_by_site)"
        r"|control_?type|is_?(control|spike(_?in)?)"
    ): _FLAG,
    re.compile(r"code_?class|category|(probe|probe_?set|sequence|feature)_?type"): _CONTROL_TYPE,
}


class Controls(NamedTuple):
    marker_columns: list[int]
    rows: list[int]
    notes: list[str]


def find_controls(grid: Grid, names: Sequence[str], keep: Sequence[str]) -> Controls:
    """Find the marker columns of a grid with genes in rows, and the rows that they mark."""
    columns, titles, rows = [], [], set()
    for column, title in enumerate(map(normalize_name, grid.header)):
        for mark in (mark for pattern, mark in _MARKERS.items() if pattern.fullmatch(title)):
            cells = grid.get_column(column)
            if len(levels := set(cells)) > 20 or (mark is _FLAG and len(levels) > 4):
                continue  # A sample with such a name.
            marks = set(filter(mark.fullmatch, levels))
            marked = {i for i, cell in enumerate(cells) if cell in marks and names[i] not in keep}
            columns.append(column)
            if 0 < len(marked) < len(cells):
                titles.append(grid.header[column])
                rows |= marked
    marked_names = quote_names((names[row] for row in sorted(rows)), 3)
    note = f"Left out {format_count(len(rows), 'row')} marked in {quote_names(titles)}"
    return Controls(columns, sorted(rows), [f"{note}: {marked_names}."] if rows else [])
