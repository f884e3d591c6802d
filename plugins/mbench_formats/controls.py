"""Removes the control probes that a column of the probe annotations marks."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from mbench import Grid, Reading, Table
from mbench_formats.options import format_names

type Markers = Mapping[str, Sequence[object]]
# The values that mark a control, by column title in lower case and without punctuation.
CONTROL_VALUES = {
    "controltype": r"-?1(\.0)?|pos\w*|neg\w*|ignore|true",  # Agilent
    "codeclass": r"positive|negative|spike_?in|ligation",  # NanoString
    "category": r"(control|normgene)->.*",  # Affymetrix
    "sequencetype": r"control sequence",
    "reverse": r"\+",  # MaxQuant's decoys
    **dict.fromkeys(["identifier", "description"], r"--control"),  # GEO
    **dict.fromkeys(["spotid", "platformspotid"], r"(--)?control"),
    **dict.fromkeys(["probetype", "spottype"], r"(pos\w*|neg\w*)|(\w+[ _])?control([ _]\w+)?"),
}


def is_marker_column(title: str) -> bool:
    return _normalize_title(title) in CONTROL_VALUES


def find_controls(markers: Markers) -> list[int]:
    """Return the indices of the probes that any of the marker columns marks as a control."""
    indices: set[int] = set()
    for title, cells in markers.items():
        pattern = re.compile(CONTROL_VALUES[_normalize_title(title)], re.IGNORECASE)
        if values := set(filter(pattern.fullmatch, map(str, set(cells)))):
            indices.update(index for index, cell in enumerate(cells) if str(cell) in values)
    return sorted(indices)


def drop_control_genes(table: Table, controls: Sequence[int], reading: Reading) -> Table:
    controls = [j for j in controls if table.genes[j] not in reading.keep]
    if not 0 < len(controls) < len(table.genes):
        return table
    names = format_names([table.genes[j] for j in controls], 3)
    note = f"Left out, as the file marks them as control probes: {names}. --keep keeps them."
    return table.drop_genes(controls).add_notes(note)


def find_control_rows(grid: Grid, sample_columns: Sequence[int]) -> list[int]:
    others = np.delete(np.arange(len(grid.header)), sample_columns).tolist()
    columns = {grid.header[j]: j for j in others if is_marker_column(grid.header[j])}
    return find_controls({title: grid.get_column(j) for title, j in columns.items()})


def _normalize_title(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())
