"""AnnData's .h5ad. It needs the extra `h5ad`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mbench import InputError, Reading, Table, check_size
from mbench_formats.controls import drop_control_genes, find_controls, is_marker_column
from mbench_formats.files import open_binary
from mbench_formats.options import declare_reader, select_layer

COPY_COUNT = 3


def read_h5ad_sample_sheet(path: Path, reading: Reading) -> Table:
    with _open_file(path) as file:
        obs = _read_element(file["obs"])
    return replace(Table.from_matrix(np.empty((len(obs), 0)), obs), label=None)


@declare_reader("layer", sample_sheet_reader=read_h5ad_sample_sheet)
def read_h5ad(path: Path, reading: Reading) -> Table:
    """Read X, raw or a layer, with the columns of obs as annotations."""
    with _open_file(path) as file:
        keys = {"X": "X", "raw": "raw/X"} | {n: f"layers/{n}" for n in file.get("layers", ())}
        keys = {name: key for name, key in keys.items() if key in file and _get_shape(file[key])}
        if not keys:
            raise InputError("there is no matrix.", hint="Store it in adata.X.")
        layer, notes = select_layer(list(keys), reading.layer, "matrix")
        matrix = file[keys[layer]]
        check_size(*_get_shape(matrix))
        X = _read_element(matrix)
        if hasattr(X, "check_format"):
            X.check_format()  # toarray() does not check the bounds of the indices.
        table = Table.from_matrix(X, _read_element(file["obs"]))
        var = _read_element(file["raw/var" if keys[layer] == "raw/X" else "var"])
    table = replace(table, genes=list(map(str, var.index)), label=None, notes=notes)
    markers = {name: var[name].tolist() for name in var if is_marker_column(name)}
    return drop_control_genes(table, find_controls(markers), reading)


@contextmanager
def _open_file(path: Path) -> Iterator[Any]:
    try:
        import anndata.io  # noqa: F401
        import h5py
    except ImportError as error:
        raise InputError("reading .h5ad needs anndata.", hint="Run: pip install anndata") from error
    with h5py.File(open_binary(path, "hdf5"), "r") as file:
        if "obs" not in file or "var" not in file:
            hint = "Convert loom or a 10x .h5 to AnnData, for example with scanpy."
            raise InputError("this HDF5 file is not AnnData: obs or var is missing.", hint=hint)
        if not isinstance(file["obs"], h5py.Group):
            hint = "Read and write it with a newer version."
            raise InputError("the file is from anndata 0.6 or older.", hint=hint)
        yield file


def _get_shape(element: Any) -> list[int]:
    shape = element.shape if hasattr(element, "shape") else element.attrs.get("shape")
    return [] if shape is None else list(map(int, shape))


def _read_element(element: Any) -> Any:
    from anndata.io import read_elem

    if hasattr(element, "visititems"):
        sizes: list[int] = []
        element.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        check_size(0, 0, COPY_COUNT * sum(sizes))
    return read_elem(element)
