"""A labelled expression matrix."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mbench.core.arrays import Bools, Floats, Ints
from mbench.core.errors import InputError, set_error_source
from mbench.core.matrix import Matrix
from mbench.core.text import format_count

BLOCK_CELLS = 1 << 16


@dataclass(frozen=True, eq=False)
class Dataset:
    """An expression matrix with a class label for each sample.

    Attributes
    ----------
    name : str
        The name in results and reports.
    X : array-like of shape (n_samples, n_genes)
        NaN where missing. A nominal column holds indices into its `categories`.
    y : array-like of int, shape (n_samples,)
        Each sample's index into `classes`.
    classes, genes, samples : sequence of str
        The names of the classes, columns and rows. A class may have no samples.
    categories : mapping of int to sequence of str
        The levels of each nominal column, by column index.
    positive : str, optional
        The positive class.
    test : array-like of bool, shape (n_samples,), optional
        The mask of the predefined test set.
    groups, batches : sequence of str, optional
        Each sample's patient and batch.
    annotations : mapping of str to sequence of str or None
        Sample metadata, by column name. Never used as features.
    family : str, optional
        Shared by data sets with the same patients, which tests across data sets count once.
    citation : str, optional
        The publication to cite in reports.
    notes : sequence of str
        How the data was read, and what was excluded.
    from_file : bool
        Whether this is user data, which is checked for replicates and related data sets.
    normalization : str, optional
        The steps that this data needs before any other, such as `min-count+log-cpm`.
    covariates : sequence of str
        The names of the `annotations` that are clinical covariates.
    cohort, scale_mismatch : str, optional
        The name of the external cohort that `test` marks, and how its scale differs, if it does.
    batch_column : str, optional
        The name of the annotation that `batches` came from.

    Raises
    ------
    InputError
        If a shape, length or code is inconsistent. Its `parameter` names the attribute.
    """

    name: str
    X: Floats
    y: Ints
    classes: Sequence[str]
    genes: Sequence[str]
    samples: Sequence[str]
    categories: Mapping[int, Sequence[str]] = field(default_factory=dict)
    positive: str | None = None
    test: Bools | None = None
    groups: Sequence[str] | None = None
    batches: Sequence[str] | None = None
    annotations: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    family: str | None = None
    citation: str | None = None
    notes: Sequence[str] = ()
    from_file: bool = False
    normalization: str | None = None
    covariates: Sequence[str] = ()
    cohort: str | None = None
    scale_mismatch: str | None = None
    batch_column: str | None = None

    def __post_init__(self) -> None:
        with set_error_source(self.name):
            # Numeric arrays keep their dtype and memory: the digest depends on the dtype.
            object.__setattr__(self, "X", _to_numeric_array("X", self.X, 2))
            object.__setattr__(self, "y", _to_codes("y", self.y, len(self.classes)))
            if self.test is not None:
                object.__setattr__(self, "test", _to_codes("test", self.test, 2).astype(bool))
            self._check_lengths()
            self._check_categories()
            if self.positive is not None and self.positive not in self.classes:
                message = f"positive must be one of classes; got {self.positive!r}."
                raise InputError(message, parameter="positive", value=self.positive)

    def _check_lengths(self) -> None:
        names = ("y", "genes", "samples", "test", "groups", "batches")
        sequences = [(name, name, getattr(self, name)) for name in names]
        sequences += [("annotations", f"Annotation {k!r}", v) for k, v in self.annotations.items()]
        for parameter, label, values in sequences:
            axis = int(parameter == "genes")
            if values is not None and len(values) != self.X.shape[axis]:
                expected = format_count(self.X.shape[axis], ("row", "column")[axis])
                message = f"{label} has length {len(values):,}, but X has {expected}."
                raise InputError(message, parameter=parameter, value=len(values))

    def _check_categories(self) -> None:
        if not self.categories:
            return
        columns = _to_codes("categories", list(self.categories), self.X.shape[1])
        level_counts = np.array([len(levels) for levels in self.categories.values()])
        step = max(1, BLOCK_CELLS // len(columns))
        for start in range(0, len(self.X), step):
            codes = self.X[start : start + step].take(columns, axis=1)
            is_invalid = (codes < 0) | (codes >= level_counts) | (codes > np.floor(codes))
            if is_invalid.any():
                row, index = np.argwhere(is_invalid)[0]
                raise InputError(
                    f"X[{start + row}, {columns[index]}] is nominal, and must be NaN or an integer "
                    f"in range({level_counts[index]}); got {codes[row, index]}.",
                    parameter="X",
                    value=codes[row, index].item(),
                )

    def to_matrix(self) -> Matrix:
        """Return `X` as the `Matrix` that estimators take."""
        levels = np.zeros(self.X.shape[1], np.int32)
        levels[list(self.categories)] = [len(values) for values in self.categories.values()]
        return Matrix.from_array(self.X, levels, n_classes=len(self.classes))

    def compute_digest(self) -> str:
        """Return the SHA-256 of the values, labels, names and design, which saved runs record."""
        test = None if self.test is None else self.test.tolist()
        parts = (self.y.tolist(), self.classes, self.genes, self.samples, test)
        design = (self.groups, self.batches, sorted(self.categories.items()))
        digest = hashlib.sha256(json.dumps([parts, design], default=list).encode())
        for name in self.covariates:
            digest.update(json.dumps([name, list(self.annotations[name])]).encode())
        digest.update(np.ascontiguousarray(self.X).data)
        return digest.hexdigest()


def _to_numeric_array(parameter: str, values: ArrayLike, ndim: int) -> NDArray[Any]:
    try:
        array = np.asarray(values)
        array = array if array.dtype.kind in "biuf" else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        message = f"{parameter} must be a dense numeric array: {error}"
        raise InputError(message, parameter=parameter) from error
    if array.ndim != ndim:
        message = f"{parameter} must be {ndim}-dimensional; got shape {array.shape}."
        raise InputError(message, parameter=parameter, value=array.shape)
    return array


def _to_codes(parameter: str, values: ArrayLike, count: int) -> Ints:
    """Convert `values` to a vector of integers in `range(count)`."""
    array = _to_numeric_array(parameter, values, 1)
    if len(invalid := array[(array < 0) | (array >= count) | (array != np.floor(array))]):
        message = f"{parameter} must hold integers in range({count}); got {invalid[0]}."
        raise InputError(message, parameter=parameter, value=invalid[0].item())
    return array if array.dtype.kind in "iu" else array.astype(np.intp)
