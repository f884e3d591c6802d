"""A reader's result with samples in rows, and operations on its matrix."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.core.errors import InputError
from mbench.core.text import format_count
from mbench.io.values import generate_names

if TYPE_CHECKING:
    import pandas as pd

SAMPLE = "sample"  # The annotation that holds duplicated sample ids.
BLOCK_COLUMNS, BLOCK_CELLS, SUBSAMPLE_SIZE = 256, 1 << 18, 256


@dataclass(frozen=True, eq=False)
class Table:
    """A samples x genes matrix with its annotations, before a label is selected.

    Attributes
    ----------
    values : ndarray of float64
        Samples x genes, in any memory order. NaN is missing; a nominal column holds codes.
    genes : sequence of str
        The column names, which may repeat.
    samples : sequence of str, optional
        The row ids.
    annotations, orders : mapping of str to sequence of str
        The text columns, which are never features, and the declared order of their values.
    categories : mapping of int to sequence of str
        The values of each nominal column, by column index.
    label, id_column : str, optional
        The annotation or column that holds the classes, and the column that `samples` came from.
    notes : sequence of str
        The reader's decisions, one sentence each.
    no_genes_message : str
        The error message if the table is used as data but has no genes.
    """

    values: Floats
    genes: Sequence[str]
    samples: Sequence[str] | None = None
    annotations: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    categories: Mapping[int, Sequence[str]] = field(default_factory=dict)
    label: str | None = None
    notes: Sequence[str] = ()
    no_genes_message: str = ""
    id_column: str | None = None

    @staticmethod
    def from_matrix(X: Any, about: "pd.DataFrame | None" = None) -> Table:
        """Create a table with numbered genes from a dense or sparse matrix and annotations."""
        from mbench.io.frames import format_cells, get_used_categories, to_matrix

        values = to_matrix(X)
        genes = generate_names(values.shape[1])
        if about is None:
            return Table(values, genes)
        if len(about) != len(values):
            samples = format_count(len(values), "sample")
            raise InputError(f"there are {samples}, but {len(about):,} labels.")
        names = make_unique(format_cells(about.columns))
        columns = dict(zip(names, (column for _, column in about.items()), strict=True))
        annotations = {name: format_cells(column) for name, column in columns.items()}
        orders = {name: order for name in names if (order := get_used_categories(columns[name]))}
        label = next(iter(columns)) if len(columns) == 1 else None
        return Table(values, genes, format_cells(about.index), annotations, orders, label=label)

    def add_notes(self, *notes: str) -> Self:
        return replace(self, notes=[*self.notes, *notes])

    def take_samples(self, rows: Ints) -> Self:
        return replace(
            self,
            values=take_submatrix(self.values, rows, np.arange(len(self.genes))),
            samples=None if self.samples is None else take_items(self.samples, rows),
            annotations={name: take_items(cells, rows) for name, cells in self.annotations.items()},
        )

    def drop_genes(self, columns: Sequence[int]) -> Self:
        if not len(columns):
            return self
        kept = np.delete(np.arange(len(self.genes)), columns)
        values = take_submatrix(self.values, np.arange(len(self.values)), kept)
        genes, categories = take_items(self.genes, kept), take_categories(self.categories, kept)
        return replace(self, values=values, genes=genes, categories=categories)


def make_unique(names: Sequence[str]) -> list[str]:
    """Append an occurrence number to each name that repeats an earlier one."""
    counts: Counter[str] = Counter()
    unique = []
    for name in names:
        counts[name] += 1
        unique.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return unique


def take_items[T](items: Sequence[T], indices: Ints) -> list[T]:
    return [items[index] for index in indices.tolist()]


def take_categories[T](categories: Mapping[int, T], columns: Ints) -> dict[int, T]:
    old_indices = columns.tolist() if categories else []
    return {new: categories[old] for new, old in enumerate(old_indices) if old in categories}


def take_submatrix(values: Floats, rows: Ints, columns: Ints, out: Floats | None = None) -> Floats:
    """Select rows and columns: as a view if they are consecutive, otherwise as one copy."""
    row_slice, column_slice = _to_slice(rows), _to_slice(columns)
    if out is None and row_slice and column_slice:
        return values[row_slice, column_slice]
    if out is None and values.strides[0] < values.strides[1]:
        return take_submatrix(values.T, columns, rows).T
    out = np.empty((len(rows), len(columns))) if out is None else out
    step = max(1, BLOCK_CELLS // max(1, values.shape[1]))
    for start in range(0, len(rows), step):
        block = values[rows[start : start + step]]
        block = block[:, column_slice] if column_slice else block.take(columns, axis=1)
        out[start : start + step] = block
    return out


def make_contiguous(values: Floats) -> Floats:
    """Return float64 in C order. A transposed matrix is copied in blocks, for cache locality."""
    if values.strides[1] <= values.strides[0] or values.flags.c_contiguous:
        return np.ascontiguousarray(values, np.float64)
    copy = np.empty(values.shape)
    for start in range(0, values.shape[1], BLOCK_COLUMNS):
        copy[:, start : start + BLOCK_COLUMNS] = values[:, start : start + BLOCK_COLUMNS]
    return copy


def compute_cardinality_rank(values: Floats, column: int) -> float:
    """Estimate the fraction of other columns with at most as many distinct values as `column`."""
    rows = np.unique(np.linspace(0, len(values) - 1, SUBSAMPLE_SIZE, dtype=int))
    others = np.delete(np.arange(values.shape[1]), column)
    ordered = np.sort(values[np.ix_(rows, others[:: len(others) // SUBSAMPLE_SIZE + 1])], axis=0)
    cardinalities = (ordered[1:] > ordered[:-1]).sum(axis=0) + 1
    is_lower = cardinalities <= len(np.unique(drop_nan(values[:, column])))
    return float(is_lower.mean()) if len(others) else 0.0


def drop_nan(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _to_slice(indices: Ints) -> slice | None:
    is_consecutive = len(indices) and (np.diff(indices) == 1).all()
    return slice(indices[0], indices[-1] + 1) if is_consecutive else None
