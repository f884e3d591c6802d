"""The layout of in-memory data: a DataFrame, an AnnData, or an `(X, y)` pair."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mbench.config.reading import Reading
from mbench.core.errors import InputError, format_option, suggest_name
from mbench.core.text import quote_name, quote_names
from mbench.io.frames import (
    format_cells,
    get_numeric_mask,
    has_default_index,
    to_matrix,
    to_numbers,
)
from mbench.io.grid import Grid, convert_frame
from mbench.io.inference.sample_sheet import SampleSheet
from mbench.io.limits import check_size
from mbench.io.table import Table


class Unlabelled(NamedTuple):
    """A matrix that has no y."""

    X: Any


def wrap_unlabelled(source: Any) -> object:
    """Mark an array, a sparse matrix, a list of rows or one sample's vector as having no y."""
    if isinstance(source, pd.Series):
        name = "1" if source.name is None else source.name
        return source.to_frame(name).T.infer_objects()
    if isinstance(source, pd.DataFrame | tuple) or is_anndata(source):
        return source
    return Unlabelled(source if hasattr(source, "toarray") or np.ndim(source) != 1 else [source])


def convert_labels(source: Any) -> SampleSheet | None:
    """Convert the y of an `(X, y)` pair, which may be a frame of annotations."""
    if isinstance(source, pd.DataFrame | Unlabelled) or is_anndata(source):
        return None
    if not isinstance(source, tuple | list) or len(source) != 2:
        hint = "Pass a name, a path, a DataFrame with label=, or a matrix and labels as (X, y)."
        raise InputError(f"cannot load an object of type {type(source).__name__}.", hint=hint)
    X, y = source[0], _to_frame(source[1])
    table = Table.from_matrix(np.empty((len(y), 0)), y)
    has_index = isinstance(source[1], pd.Series | pd.DataFrame)
    if has_index and isinstance(X, pd.DataFrame) and _should_join_by_id(X, y):
        table = replace(table, samples=None) if has_default_index(y) else table
        return SampleSheet.create("y", table)
    return SampleSheet("y", table, has_ids=False)


def convert_matrix(
    source: Any, sample_sheet: SampleSheet | None, reading: Reading, genes: Sequence[str]
) -> Grid | Table:
    """Convert the values, without a copy if they are float64. `genes` are known gene names."""
    if is_anndata(source):
        return _convert_anndata(source, reading.layer)
    if isinstance(source, Unlabelled):
        values = to_matrix(source.X)
        fits_rows = len(values) == len(genes) != values.shape[1]
        in_rows = reading.genes_in == "rows" if reading.genes_in else fits_rows
        return Table.from_matrix(values.T if in_rows else values)
    if isinstance(source, pd.DataFrame) or sample_sheet is None:
        return convert_frame(source)
    X, transposed = source[0], reading.genes_in == "rows"
    if not isinstance(X, pd.DataFrame):
        table = Table.from_matrix(X)
        return Table.from_matrix(table.values.T) if transposed else table
    if not get_numeric_mask(X).all() and any(dtype.kind != "b" for dtype in X.dtypes):
        return convert_frame(X)
    rows, columns, values = format_cells(X.index), format_cells(X.columns), to_numbers(X)
    if reading.genes_in is None and sample_sheet.has_ids:
        transposed = sample_sheet.count_matches(columns) > sample_sheet.count_matches(rows)
    elif reading.genes_in is None:
        transposed = len(rows) != sample_sheet.row_count == len(columns)
    if transposed:
        return Table(values.T, rows, columns, notes=["Genes are in rows."])
    has_ids = sample_sheet.has_ids or not has_default_index(X)
    return Table(values, columns, rows if has_ids else None)


def is_anndata(source: object) -> bool:
    return any(cls.__name__ == "AnnData" for cls in type(source).__mro__)


def _convert_anndata(data: Any, layer: str | None) -> Table:
    matrices = {"X": data} | {name: data for name in data.layers if name is not None}
    matrices |= {} if data.raw is None else {"raw": data.raw}
    if (name := layer or "X") not in matrices:
        message = f"{format_option('layer')}: there is no layer {quote_name(name)}."
        raise InputError(message, parameter="layer", value=name, hint=suggest_name(name, matrices))
    owner = matrices.pop(name)
    X = data.layers[name] if name != "X" and owner is data else owner.X
    if X is None:
        hint = f"Select a layer with {format_option('layer')}. {suggest_name('', matrices)}"
        raise InputError("X is missing.", parameter="layer", hint=hint)
    check_size(*X.shape)
    X = X.to_memory() if hasattr(X, "to_memory") else X  # A sparse matrix in backed mode.
    notes = [f"Read {quote_name(name)}; --layer selects {quote_names(matrices)}."] * bool(matrices)
    table = Table.from_matrix(X, data.obs)
    return replace(table, genes=format_cells(owner.var_names), label=None, notes=notes)


def _to_frame(y: Any) -> pd.DataFrame:
    if isinstance(y, pd.DataFrame):
        return y
    if not isinstance(y, pd.Series | pd.Categorical):
        y = np.asarray(y, object)
        if y.ndim != 1 and y.shape[1:] != (1,):
            raise InputError(f"y must hold one label for each sample; got shape {y.shape}.")
        y = y.ravel()
    series = pd.Series(y)
    return series.to_frame("y" if series.name is None else series.name)


def _should_join_by_id(X: pd.DataFrame, y: pd.DataFrame) -> bool:
    if y.index.equals(X.index) and not has_default_index(X):
        return False
    if has_default_index(X) != has_default_index(y) and set(X.index) == set(y.index):
        hint = "Pass y.to_numpy() to match by position, or y.loc[X.index] to match by index."
        raise InputError("X and y have the same index values in different orders.", hint=hint)
    if not has_default_index(X) and not has_default_index(y):
        return True
    unique_columns = (column for _, column in y.items() if column.is_unique)
    keys = list(unique_columns) if has_default_index(y) else [y.index.to_series()]
    if not (keys := [key for key in keys if key.dtype.kind == "O"]):
        return False
    ids = [*X.index, *X.columns, *X.loc[:, ~get_numeric_mask(X)].to_numpy(object).ravel()]
    return any(key.isin(ids).any() for key in keys)
