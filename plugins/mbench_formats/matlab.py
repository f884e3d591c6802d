"""MATLAB files with a matrix X and labels Y."""

import math
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat, whosmat

from mbench import InputError, Reading, Table, check_size, format_option
from mbench_formats.files import open_binary
from mbench_formats.options import declare_reader

MATRIX_NAMES, LABEL_NAMES = ["x", "data", "fea"], ["y", "gnd", "labels", "label", "class"]


@declare_reader()
def read_matlab(path: Path, reading: Reading) -> Table:
    """Read X, in either orientation, and Y or the variable that `label` names."""
    source = open_binary(path, "matlab", "hdf5")
    try:
        shapes = {name: shape for name, shape, _ in whosmat(source)}
    except NotImplementedError as error:
        raise InputError("MATLAB 7.3 is not supported.", hint="Use save(..., '-v7').") from error
    matrix = _find_variable(shapes, MATRIX_NAMES)
    label = _find_variable(shapes, [reading.label.lower()] if reading.label else LABEL_NAMES)
    if matrix is None or len(shapes[matrix]) != 2 or (label is None and not reading.labels):
        actual = ", ".join(f"{name} ({' x '.join(map(str, s))})" for name, s in shapes.items())
        expected = f"a matrix X, and labels in Y or the variable given by {format_option('label')}"
        message = f"expected {expected}; got {actual or 'no variables'}."
        raise InputError(message, parameter=None if label else "label", value=reading.label)
    check_size(*shapes[matrix])
    check_size(math.prod(shapes[label]) if label else 0, 1)
    arrays = loadmat(source, variable_names=[matrix, label] if label else [matrix], spmatrix=False)
    X, labels = arrays.pop(matrix), _convert_labels(arrays[label], label) if label else None
    if hasattr(X, "check_format"):
        X.check_format()  # toarray() does not check the bounds of the indices.
    genes_in_rows = reading.genes_in == "rows"
    if labels is not None and reading.genes_in is None:
        genes_in_rows = X.shape[0] != len(labels) == X.shape[1]
    table = replace(Table.from_matrix(X.T if genes_in_rows else X, labels), samples=None)
    return table.add_notes(f"Samples are the {'columns' if genes_in_rows else 'rows'} of {matrix}.")


def _find_variable(names: Collection[str], candidates: list[str]) -> str | None:
    return next((name for key in candidates for name in names if name.lower() == key), None)


def _convert_labels(array: object, name: str) -> pd.DataFrame:
    if not isinstance(array, np.ndarray) or array.size != max(array.shape) or array.dtype.names:
        raise InputError(f"{name} must be a vector of numbers, or a cell array of text (cellstr).")
    cells = [np.ravel(cell).tolist() for cell in array.ravel()]
    return pd.DataFrame({name: [cell[0] if cell else None for cell in cells]}, dtype=object)
