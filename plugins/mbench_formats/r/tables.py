"""R's two-dimensional objects: dense and sparse matrices, and data frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from rdata.parser import RObjectType

from mbench import Floats, Grid, InputError, check_size
from mbench_formats.r.nodes import ABSENT, ATOMIC_TYPES, Node

type Names = list[str] | None
MATRIX_CLASSES = frozenset({"dgCMatrix", "dgRMatrix", "dgTMatrix", "dgeMatrix"})


@dataclass(frozen=True)
class RMatrix:
    """A base matrix, or a general matrix of the package Matrix."""

    node: Node
    shape: tuple[int, int]

    @property
    def is_numeric(self) -> bool:
        return self.node.is_numeric or self.node.type == RObjectType.S4

    @cached_property
    def names(self) -> tuple[Names, Names]:
        attribute = "Dimnames" if self.node.type == RObjectType.S4 else "dimnames"
        axes = [node for _, node in self.node.get_attribute(attribute).get_items()]
        rows, columns = axes or [ABSENT, ABSENT]
        return rows.get_names(), columns.get_names()

    def to_numbers(self) -> Floats:
        check_size(*self.shape)
        node = self.node.attributes.get("x", self.node)
        if "i" not in self.node.attributes and "j" not in self.node.attributes:
            return node.to_numbers().reshape(self.shape, order="F")
        from scipy import sparse

        i, j, p = (self.node.get_attribute(slot).value for slot in "ijp")
        matrix: Any
        if p is None:
            matrix = sparse.coo_array((node.to_numbers(), (i, j)), self.shape)
        else:
            create_matrix = sparse.csc_array if j is None else sparse.csr_array
            matrix = create_matrix((node.to_numbers(), i if j is None else j, p), self.shape)
            matrix.check_format()  # toarray() does not check the bounds of the indices.
        return np.asarray(matrix.toarray())

    def to_grid(self) -> Grid:
        rows, columns = self.names
        # R's own default names. Plain numbers could match the ids in a sample sheet by accident.
        header = columns or [f"V{name}" for name in create_names(self.shape[1])]
        if self.is_numeric:
            frame = pd.DataFrame(self.to_numbers(), copy=False)
        else:
            frame = pd.DataFrame(self.node.to_series().to_numpy().reshape(self.shape, order="F"))
        return _create_grid(rows, header, self.shape[0], [frame])


@dataclass(frozen=True)
class RFrame:
    """A data.frame, tibble, data.table or S4Vectors DataFrame."""

    node: Node

    @cached_property
    def columns(self) -> list[tuple[str, Node]]:
        """The vector and matrix columns. Lists and nested frames are omitted."""
        items = self.node.get_items()
        return [(name, c) for name, c in items if c.type in ATOMIC_TYPES or "Rle" in c.classes]

    @cached_property
    def shape(self) -> tuple[int, int]:
        row_names = self.node.get_attribute("row.names")
        if self.node.type == RObjectType.S4:
            height = self.node.get_integers("nrows")[0]
        else:  # R stores the row names 1:n as c(NA, -n).
            is_compact = row_names.length == 2 and np.ma.is_masked(row_names.value)
            height = abs(int(row_names.value[1])) if is_compact else row_names.length
        return height, sum(max(1, c.length // max(1, height)) for _, c in self.columns)

    @cached_property
    def row_names(self) -> Names:
        """The row names, unless they are 1:n."""
        node = self.node.attributes.get("rownames") or self.node.get_attribute("row.names")
        is_explicit = node.is_numeric and not np.ma.is_masked(node.value)
        names = list(map(str, node.value.tolist())) if is_explicit else node.get_names()
        return None if names is None or names == create_names(len(names)) else names

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most columns are numeric."""
        return 2 * sum(not column.is_numeric for _, column in self.columns) < self.shape[1]

    @cached_property
    def names(self) -> tuple[Names, Names]:
        """The names of `to_numbers()`. A tibble has its row names in its first column."""
        header = [title for name, c in self.columns for title in _get_titles(name, c)]
        if self.has_name_column:
            return self.columns[0][1].to_series().astype(object).fillna("NA").tolist(), header[1:]
        return self.row_names, header

    @cached_property
    def has_name_column(self) -> bool:
        if not self.columns or (first := self.columns[0][1]).is_numeric or self.row_names:
            return False
        return first.type == RObjectType.STR and 2 * first.to_series().nunique() > first.length + 1

    @property
    def is_matrix(self) -> bool:
        columns = self.columns[self.has_name_column :]
        return bool(columns) and all(column.is_numeric for _, column in columns)

    def to_numbers(self) -> Floats:
        return self._stack_columns([node for _, node in self.columns[self.has_name_column :]])

    def to_grid(self) -> Grid:
        header = [title for name, column in self.columns for title in _get_titles(name, column)]
        # Integer row names may be gene ids, or row numbers that remain after subsetting.
        is_text = not self.node.get_attribute("row.names").is_numeric
        return _create_grid(self.row_names, header, self.shape[0], self._iter_blocks(), is_text)

    def to_annotations(self) -> dict[str, pd.Series[Any]]:
        check_size(*self.shape)
        columns = ((name, c) for name, c in self.columns if c.is_vector or "Rle" in c.classes)
        return {name: _convert_column(column, self.shape[0]) for name, column in columns}

    def _stack_columns(self, columns: list[Node]) -> Floats:
        check_size(*self.shape)
        return np.concatenate([node.to_numbers() for node in columns]).reshape(-1, self.shape[0]).T

    def _iter_blocks(self) -> Iterator[pd.DataFrame]:
        for is_numeric, nodes in groupby((c for _, c in self.columns), lambda c: c.is_numeric):
            if is_numeric:
                yield pd.DataFrame(self._stack_columns(list(nodes)), copy=False)
            else:
                series = (_convert_column(node, self.shape[0]) for node in nodes)
                yield pd.DataFrame(dict(enumerate(series)))


def wrap_table(node: Node) -> RMatrix | RFrame | None:
    """Return `node` as a matrix or a frame, or None if it is neither."""
    if "data.frame" in node.classes or {"listData", "nrows"} <= node.attributes.keys():
        return RFrame(node)
    if node.type in ATOMIC_TYPES or MATRIX_CLASSES.intersection(node.classes):
        shape = node.get_integers("dim") or node.get_integers("Dim")
        return RMatrix(node, (shape[0], shape[1])) if len(shape) == 2 else None
    return None


def create_names(count: int) -> list[str]:
    check_size(count, 1)
    return list(map(str, range(1, count + 1)))


def _get_titles(name: str, column: Node) -> list[str]:
    if not isinstance(matrix := wrap_table(column), RMatrix) or matrix.shape[1] == 1:
        return [name]
    return matrix.names[1] or [f"{name}.{index}" for index in create_names(matrix.shape[1])]


def _convert_column(column: Node, height: int) -> pd.Series[Any]:
    lengths = column.get_integers("lengths")
    if (length := sum(lengths) or column.length) != height:
        raise InputError(f"a column of a data frame has {length:,} values; expected {height:,}.")
    if "Rle" in column.classes:
        return column.get_attribute("values").to_series().repeat(lengths).reset_index(drop=True)
    return column.to_series()


def _create_grid(
    row_names: Names,
    header: list[str],
    height: int,
    frames: list[pd.DataFrame] | Iterator[pd.DataFrame],
    are_names_text: bool = True,
) -> Grid:
    if not height or not header:
        raise InputError(f"the object has {height:,} rows and {len(header):,} columns.")
    if row_names is None:
        return Grid.from_frames(header, height, frames)
    grid = Grid.from_frames(["", *header], height, [pd.DataFrame({0: row_names}), *frames])
    return grid.mark_as_text(0) if are_names_text else grid
