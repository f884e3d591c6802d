"""Conversion of pandas objects and arrays to matrices and strings."""

from typing import Any

import numpy as np
import pandas as pd

from mbench.core.arrays import Bools, Floats
from mbench.core.errors import InputError
from mbench.io.limits import check_size
from mbench.io.values import SEPARATOR, format_number


def to_matrix(X: Any) -> Floats:
    """Convert a dense, sparse or masked matrix to float64, without a copy if possible."""
    is_sparse = hasattr(X, "toarray")
    if len(getattr(X, "shape", ())) == 2 and (is_sparse or getattr(X, "dtype", None) != np.float64):
        check_size(*X.shape)
    X = X.astype(np.float64).toarray() if is_sparse else X
    try:
        if np.iscomplexobj(X):
            raise TypeError("got complex numbers")
        masked = isinstance(X, np.ma.MaskedArray)
        values: Floats = X.astype(float).filled(np.nan) if masked else np.asarray(X, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a matrix of real numbers: {error}") from error
    if values.ndim != 2:
        raise InputError(f"X must be samples x genes; got shape {values.shape}.")
    return values


def get_numeric_mask(frame: pd.DataFrame) -> Bools:
    return np.array([dtype.kind in "fiu" for dtype in frame.dtypes.tolist()], bool)


def to_numbers(frame: pd.DataFrame) -> Floats:
    if set(frame.dtypes.tolist()) == {np.dtype(np.float64)}:
        return frame.to_numpy()
    check_size(*frame.shape)
    return frame.astype(np.float64).to_numpy()


def get_used_categories(column: pd.Series[Any]) -> list[str]:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return []
    return format_cells(column.cat.remove_unused_categories().cat.categories)


def format_cells(values: Any) -> list[str]:
    return [format_cell(value) for value in values.tolist()]


def format_cell(value: Any) -> str:
    if isinstance(value, str):
        return value.strip().replace(SEPARATOR, " ")
    if isinstance(value, float | np.floating):
        return format_number(float(value))
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, tuple):
        return " ".join(map(format_cell, value))
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


def has_default_index(frame: pd.DataFrame) -> bool:
    return frame.index.equals(pd.RangeIndex(len(frame)))
