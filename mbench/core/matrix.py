"""The expression matrix that native estimators receive."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from mbench.core.arrays import Bools, Floats, Ints

MAX_VIEW_RESULTS, MAX_VIEW_BYTES = 64, 64_000_000
"""Bounds on what `Matrix.cached` retains for one array. The latest result is always retained."""
MAX_FLAT_INDICES = 1 << 20


class ThreadSafeCache:
    """A cache that computes each value once across threads. It is empty when unpickled."""

    def __init__(self) -> None:
        self._values: dict[Any, Any] = {}
        self._locks: dict[Any, threading.Lock] = {}

    def get[T](self, key: Any, compute: Callable[..., T], *arguments: Any) -> T:
        if key not in self._values:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._values:
                    self._values[key] = compute(*arguments)
        value: T = self._values[key]
        return value

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()


class _MatrixCache(ThreadSafeCache):
    """Also holds the latest results of views. No thread waits for another to compute one."""

    def __init__(self) -> None:
        super().__init__()
        self._recent: OrderedDict[Any, tuple[Any, int]] = OrderedDict()
        self._latest: dict[Any, tuple[Any, Any]] = {}
        self._lock, self._size = threading.Lock(), 0

    def get_latest[T](self, key: Any, compute: Callable[..., T], *arguments: Any) -> T:
        """Retain one result of `compute` for each thread."""
        slot = compute, threading.get_ident()
        if (entry := self._latest.get(slot)) is None or entry[0] != key:
            entry = self._latest[slot] = key, compute(*arguments)
        value: T = entry[1]
        return value

    def get_recent[T](self, key: Any, compute: Callable[..., T], *arguments: Any) -> T:
        if (entry := self._recent.get(key)) is None:
            result = compute(*arguments)
            parts = vars(result).values() if hasattr(result, "__dict__") else [result]
            entry = result, sum(getattr(part, "nbytes", 0) for part in parts)
            with self._lock:
                if self._recent.setdefault(key, entry) is entry:
                    self._size += entry[1]
                while len(self._recent) > (1 if self._size > MAX_VIEW_BYTES else MAX_VIEW_RESULTS):
                    self._size -= self._recent.popitem(last=False)[1][1]
        value: T = entry[0]
        return value


@dataclass(frozen=True, eq=False)
class Matrix:
    """A zero-copy view of some rows of a samples x genes array, which all folds share.

    Attributes
    ----------
    values : ndarray of shape (samples, genes)
        The full read-only array: float64, C order, NaN where missing.
    rows : ndarray of int
        The distinct rows in view, aligned with the labels. No other row may affect a result.
    levels, ordered : ndarray of shape (genes,)
        The number of codes 0, 1, ... (0 if numeric), and whether the codes are ordered bins.
    n_classes : int
        The data set's class count, including classes absent from `rows`; 0 if unknown.
    """

    values: Floats
    rows: Ints
    levels: Ints
    ordered: Bools
    n_classes: int = 0
    _cache: _MatrixCache = field(default_factory=_MatrixCache, repr=False)

    @classmethod
    def from_array(
        cls,
        values: Floats,
        levels: Ints | None = None,
        ordered: Bools | None = None,
        n_classes: int = 0,
    ) -> Self:
        """Create a view of all rows of `values`. Columns are numeric by default."""
        # Always read-only, since Numba compiles a kernel once per array type.
        values = np.ascontiguousarray(values, dtype=np.float64).view()
        values.flags.writeable = False
        n, p = values.shape
        levels = np.zeros(p, np.int32) if levels is None else np.asarray(levels, np.int32)
        ordered = np.zeros(p, bool) if ordered is None else ordered
        return cls(values, np.arange(n), levels, ordered, n_classes)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.values.flags.writeable = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.values.shape[1]

    def shared[T](self, compute: Callable[[Floats], T]) -> T:
        """Return `compute(values)`, cached across all views of `values`."""
        return self._cache.get(compute, compute, self.values)

    def cached[T](self, compute: Callable[..., T], labels: Ints | None = None) -> T:
        """Return `compute(self)` or `compute(self, labels)`, reusing a result for equal rows.

        The result is an array, or an object with arrays as attributes. Do not modify it.
        """
        key = compute, self.rows.tobytes()
        if labels is None:
            return self._cache.get_recent(key, compute, self)
        # Other tasks have other rows or other labels, so only this thread can reuse the result.
        return self._cache.get_latest((key, labels.tobytes()), compute, self, labels)

    def dense(self) -> Floats:
        """Return a writable copy of the rows in view."""
        return self.values[self.rows]

    def take_rows(self, rows: Ints) -> Self:
        """Return a view of `rows`, which index the rows in view."""
        types = self.levels, self.ordered, self.n_classes
        return type(self)(self.values, self.rows[rows], *types, self._cache)

    def take_columns(self, columns: Ints) -> Self:
        """Return a copy of `columns` for the rows in view."""
        if 0 < len(self.rows) * len(columns) <= MAX_FLAT_INDICES:  # Several times faster.
            width = self.values.shape[1]
            values = self.values.take(self.rows[:, None] * width + np.mod(columns, width))
        else:
            values = self.values[np.ix_(self.rows, columns)]
        return self.from_array(values, self.levels[columns], self.ordered[columns], self.n_classes)

    def with_values(
        self, values: Floats, levels: Ints | None = None, ordered: Bools | None = None
    ) -> Self:
        """Return a matrix of new `values`, by default with the same column types."""
        levels = self.levels if levels is None else levels
        ordered = self.ordered if ordered is None else ordered
        return self.from_array(values, levels, ordered, self.n_classes)

    def has_missing(self) -> bool:
        is_incomplete = self.shared(_find_incomplete_rows)
        return is_incomplete is not None and bool(is_incomplete[self.rows].any())

    def compute_fill_values(self) -> Floats:
        """Return each column's mean, or lowest mode if nominal; 0 if all values are missing."""
        dense = self.dense()
        missing = np.isnan(dense)
        dense[missing] = 0
        fill: Floats = dense.sum(axis=0) / np.maximum(len(dense) - missing.sum(axis=0), 1)
        if (nominal := np.flatnonzero(self.levels)).size:
            codes, known = dense[:, nominal], ~missing[:, nominal]
            counts = [((codes == code) & known).sum(axis=0) for code in range(self.levels.max())]
            fill[nominal] = np.argmax(counts, axis=0)
        return fill

    def fill_missing(self, fill: Floats) -> Self:
        """Return a copy of the rows in view, with NaN replaced by the column's `fill` value."""
        dense = self.dense()
        np.copyto(dense, fill, where=np.isnan(dense))
        return self.with_values(dense)


def _find_incomplete_rows(values: Floats) -> Bools | None:
    """Return a mask of the rows with a missing value; None if there are none."""
    return np.isnan(values.min(axis=1)) if math.isnan(values.min(initial=0)) else None
