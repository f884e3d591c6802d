"""Traces the tree's input columns back to the genes and units of the data set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import mbench
from mbench import Floats, Ints, Matrix

MIN_DIGITS, EXACT_DIGITS, MAX_DIGITS = 5, 10, 17


@dataclass(frozen=True, eq=False)
class Column:
    """A column after some steps.

    Attributes
    ----------
    original, values : ndarray
        Its values in the data (None if a step created it), and after the steps, before binning.
    changed_by : tuple of str
        The steps that changed a non-missing value.
    cuts : ndarray or None
        Its bin edges, in the units of `values`.
    """

    gene: str
    original: Floats | None
    values: Floats
    changed_by: tuple[str, ...] = ()
    cuts: Floats | None = None
    categories: Sequence[str] = ()

    def _compute_mapping(self) -> tuple[Floats, Floats] | None:
        """Return sorted `original` and `values`, or None unless their relation is monotonic."""
        if self.original is None:
            return None
        known = np.flatnonzero(~np.isnan(self.original + self.values))
        known = known[np.argsort(self.original[known])]
        before, after = self.original[known], self.values[known]
        is_tied, change = np.diff(before) == 0, np.diff(after)
        is_monotonic = change.any() and (change >= 0).all() and not change[is_tied].any()
        return (before, after) if is_monotonic else None

    @property
    def is_rescaled(self) -> bool:
        """Whether its thresholds have no equivalent in the data's own units."""
        return bool(self.changed_by) and self._compute_mapping() is None

    @property
    def name(self) -> str:
        """The gene, wrapped in the steps that define its thresholds' units: `rank(TP53)`."""
        steps = self.changed_by if self.is_rescaled else ()
        return "".join(f"{step}(" for step in reversed(steps)) + self.gene + ")" * len(steps)

    def format_threshold(self, threshold: float) -> str:
        """Format `threshold` in the data's units if possible, with the digits its split needs."""
        values = self.values
        if self.changed_by and (mapping := self._compute_mapping()):
            values, threshold = mapping[0], float(np.interp(threshold, mapping[1], mapping[0]))
        error = abs(float(f"{threshold:.{EXACT_DIGITS}g}") - threshold)
        is_exact = error <= 1e-14 * abs(threshold)
        for digits in range(EXACT_DIGITS if is_exact else MIN_DIGITS, MAX_DIGITS):
            rounded = float(f"{threshold:.{digits}g}")
            if np.array_equal(values <= rounded, values <= threshold):
                return repr(rounded).removesuffix(".0")
        return repr(threshold)


def trace_columns(data: mbench.Dataset, steps: Sequence[Any]) -> tuple[list[Column], bool]:
    """Describe the columns after the fitted `steps`, and return whether any step imputed."""
    matrix, is_imputed = data.to_matrix(), False
    columns = [
        Column(gene, values, values, categories=data.categories.get(index, ()))
        for index, (gene, values) in enumerate(zip(data.genes, data.X.T, strict=True))
    ]
    for step in steps:
        is_imputed |= bool(step.adapter.list_notes(matrix))
        adapted, output = step.adapter.transform(matrix), step.transform(matrix)
        if step.adapter.source is not None:
            columns = _trace_encoding(columns, step.adapter.source, matrix, adapted)
        columns, matrix = _trace_step(columns, step, adapted, output), output
    return columns, is_imputed


def _trace_encoding(
    columns: list[Column], source: Ints, matrix: Matrix, encoded: Matrix
) -> list[Column]:
    """Name each one-hot indicator after its category, as `site=lung`."""
    traced = []
    for index, (origin, values) in enumerate(zip(source, encoded.dense().T, strict=True)):
        column, code = columns[origin], index - int(np.searchsorted(source, origin))
        if matrix.levels[origin] and not matrix.ordered[origin]:
            category = column.categories[code] if column.categories else code
            column = Column(f"{column.gene}={category}", values, values)
        traced.append(column)
    return traced


def _trace_step(columns: list[Column], step: Any, matrix: Matrix, output: Matrix) -> list[Column]:
    estimator, name = step.estimator, step.name.rpartition(".")[2]
    if step.selected is not None:
        return [columns[index] for index in step.selected]
    if hasattr(estimator, "cuts_"):
        return [
            column if levels else replace(column, cuts=cuts)
            for column, levels, cuts in zip(columns, matrix.levels, estimator.cuts_, strict=True)
        ]
    before, after = matrix.dense().T, output.dense().T
    if len(after) != len(before) or not _is_one_to_one(estimator, [c.gene for c in columns]):
        return [Column(f"{name} {number}", None, values) for number, values in enumerate(after, 1)]
    unchanged = (matrix.levels == output.levels) & ((before == after) | np.isnan(before)).all(1)
    return [
        old if is_unchanged else Column(old.gene, old.original, values, (*old.changed_by, name))
        for old, values, is_unchanged in zip(columns, after, unchanged, strict=True)
    ]


def _is_one_to_one(estimator: Any, genes: list[str]) -> bool:
    if isinstance(estimator, mbench.Transformer):
        return True
    get_names = getattr(estimator, "get_feature_names_out", None)
    return get_names is not None and list(get_names(genes)) == genes
