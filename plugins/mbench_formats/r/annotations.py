"""Sample annotations from the vectors and data frames that are saved beside a matrix."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from mbench import Reading, Table
from mbench_formats.options import format_names
from mbench_formats.r.tables import Names, RFrame, RMatrix, create_names
from mbench_formats.r.variables import Variable

type Columns = dict[str, pd.Series[Any]]
SHEET_NAME = re.compile(r"sample|pheno|p_?data|col_?data|clin|design|targets", re.IGNORECASE)
LABEL_NAMES = frozenset({"y", "class", "classes", "label", "labels", "target"})


@dataclass(frozen=True, eq=False)
class Annotations:
    """A vector or a data frame."""

    variable: Variable

    @cached_property
    def columns(self) -> Columns:
        if isinstance(content := self.variable.content, RFrame):
            return content.to_annotations()
        return {self.variable.path[-1] or "class": self.variable.node.to_series()}

    @cached_property
    def ids(self) -> Names:
        if isinstance(content := self.variable.content, RFrame):
            return content.row_names
        names = content.names[0] if isinstance(content, RMatrix) else None
        return names or self.variable.node.get_attribute("names").get_names()

    @property
    def length(self) -> int:
        return (
            self.variable.content.shape[0] if self.variable.content else self.variable.node.length
        )

    def qualify_name(self, column: str) -> str:
        is_frame = isinstance(self.variable.content, RFrame)
        return f"{self.variable.path[-1]}${column}" if is_frame else column

    def has_column(self, name: str | None) -> bool:
        names = (*self.columns, *map(self.qualify_name, self.columns))
        return name is not None and name.lower() in map(str.lower, names)

    def align(self, samples: Names, sample_count: int) -> tuple[Columns, str] | None:
        """Return the columns in sample order, and how they were matched, or None if they differ."""
        keys = [pd.Index(self.ids)] if self.ids else []
        if isinstance(self.variable.content, RFrame):
            keys += [
                pd.Index(c, dtype=object) for c in self.columns.values() if c.dtype.kind == "O"
            ]
        keys = [key for key in keys if key.is_unique]
        if not samples or not keys:
            return (self.columns, "position") if self.length == sample_count else None
        rows = max((key.get_indexer(pd.Index(samples)) for key in keys), key=lambda r: sum(r >= 0))
        if 2 * (rows >= 0).sum() <= min(sample_count, self.length):
            return None
        return {n: c.reindex(rows).reset_index(drop=True) for n, c in self.columns.items()}, "id"


def find_annotations(variables: Sequence[Variable]) -> list[Annotations]:
    return [Annotations(v) for v in variables if v.node.is_vector or isinstance(v.content, RFrame)]


def annotate_matrix(
    matrix: RMatrix | RFrame, siblings: Sequence[Annotations], reading: Reading
) -> Table | None:
    """Join `siblings` to the matrix. Return None if they do not show which axis has the samples."""
    names = matrix.names
    shape = matrix.shape[0], len(names[1]) if names[1] else matrix.shape[1]
    aligned = [
        {s: match for s in siblings if (match := s.align(names[axis], shape[axis]))}
        for axis in (0, 1)
    ]
    axis = _find_sample_axis([list(matches) for matches in aligned], shape, reading)
    if axis is None or not aligned[axis]:
        return None
    counts = Counter(name for columns, _ in aligned[axis].values() for name in columns)
    annotations = {}
    for sibling, (columns, _) in aligned[axis].items():
        for name, cells in columns.items():
            qualified = sibling.qualify_name(name)
            is_qualified = counts[name] > 1 or qualified in (reading.label, reading.group)
            annotations[qualified if is_qualified else name] = cells
    notes = [f"Samples are in {'columns' if axis else 'rows'}."]
    for method in ("id", "position"):
        if joined := [s.variable.name for s, match in aligned[axis].items() if match[1] == method]:
            notes.append(f"Joined {format_names(joined)} by {method}.")
    values = matrix.to_numbers()
    table = Table.from_matrix(values.T if axis else values, pd.DataFrame(annotations))
    genes = names[1 - axis] or create_names(shape[1 - axis])
    return replace(table, genes=genes, samples=names[axis], label=None, notes=notes)


def _find_sample_axis(
    siblings: list[list[Annotations]], shape: tuple[int, int], reading: Reading
) -> int | None:
    if reading.genes_in is not None:
        return int(reading.genes_in == "rows")
    for names in ([reading.label], LABEL_NAMES):
        found = [any(s.has_column(name) for s in group for name in names) for group in siblings]
        if found[0] != found[1]:
            return int(found[1])
    found = [any(SHEET_NAME.search(s.variable.path[-1]) for s in group) for group in siblings]
    if found[0] != found[1]:
        return int(found[1])
    # The annotations of the longer axis may describe genes.
    axis = int(shape[1] < shape[0])
    columns = (cells for sibling in siblings[axis] for cells in sibling.columns.values())
    has_classes = any(1 < cells.nunique() <= len(cells) // 2 for cells in columns)
    return axis if has_classes and shape[0] != shape[1] and not reading.labels else None
