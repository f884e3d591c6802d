"""Detection of the rows and columns of a grid that hold text instead of measurements."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property

import numpy as np
import pyarrow.compute as pc

from mbench.config.reading import Reading
from mbench.core.arrays import Bools, Floats, Ints
from mbench.io.grid import Grid
from mbench.io.inference.column_roles import (
    find_by_role,
    find_name,
    has_role,
    is_feature_name,
    normalize_name,
)
from mbench.io.inference.counters import MIN_COUNTER_ROWS, find_counters, is_counter
from mbench.io.inference.gene_names import GeneNames
from mbench.io.table import drop_nan, take_items
from mbench.io.values import is_number, is_unique, normalize_label

# A cell such as <0.01, (12.5), -Inf or #DIV/0! is an invalid number, not annotation text.
MALFORMED_NUMBER = (
    r"(?i)^([<>≤≥~($€£ +-]*(\d[\d.,' ]*(e[+-]?\d+)?|inf|infinity) ?[)%*-]?|#[a-z/0]+[!?])$"
)
DATE = r"^\d\d?\.\d\d?\.(\d\d|(19|20)\d\d)$"


def get_requested_names(reading: Reading) -> list[str]:
    """Return the rows or columns that the options use as annotations."""
    design = [name for name in (reading.group, reading.batch) if name and name.lower() != "none"]
    return [*filter(None, [reading.label]), *design, *reading.covariates]


def find_coded_names(names: Sequence[str], requested: Iterable[str]) -> list[int]:
    """Find the rows or columns whose numbers may be codes, so that their text matters."""
    matches = (find_name(name, names) for name in requested)
    indices = find_by_role(names, "class", "outcome", "patient", "batch")
    return [*indices, *(names.index(match) for match in matches if match)]


class Margins:
    """The text `rows` and `columns` of a grid, its `empty_columns` and its `numeric_columns`.

    Those that `reading` names may mix text and numbers. A first column of numeric ids counts as
    text. With `guess_ids`, so does one that may be ids or a feature: the `ambiguous_column`.
    A name among the known `genes` never makes a row or a column text.
    """

    def __init__(
        self, grid: Grid, reading: Reading, genes: Sequence[str], guess_ids: bool = True
    ) -> None:
        self.grid, self.genes, self._gene_set = grid, genes, {*genes, *reading.keep}
        self._keep = reading.keep
        self._requested = set(map(normalize_name, get_requested_names(reading)))
        self._covariates = set(map(normalize_name, reading.covariates))
        self._label = reading.label and normalize_name(reading.label)
        self.get_cells = cache(grid.get_column)
        (height, width), raw = grid.values.shape, grid.raw_cells
        row, column = grid.find_text_cells()
        text = raw.text.filter(raw.is_text)
        is_word = pc.or_(
            pc.invert(pc.match_substring_regex(text, MALFORMED_NUMBER)),
            pc.match_substring_regex(text, DATE),
        ).to_numpy(zero_copy_only=False)
        counts = np.bincount(column, minlength=width)
        unnamed = [j for j, name in enumerate(grid.header) if not name and not counts[j]]
        self.empty_columns = [j for j in unnamed if np.isnan(grid.values[:, j]).all()]
        self.columns: list[int] = []
        # Markers such as None or -, which mean "missing" among numbers, may be class labels.
        non_numeric = raw.indices[np.isnan(grid.values[np.divmod(raw.indices, width)])]
        raw_row, raw_column = np.divmod(non_numeric, width)
        by_name = self._find_by_name(raw_column, grid.header)
        by_text = self._find_by_text(grid.values.T, column[is_word], counts, slice(None))
        by_spelling = self._find_by_spelling(grid.header, self.get_cells)
        self.columns = sorted({*by_name, *by_text, *by_spelling})
        first = next((j for j in range(width) if j not in self.empty_columns), None)
        self.ambiguous_column: int | None = None
        if first is not None and first not in self.columns and not self._is_known(first):
            if self._holds_ids(first):
                self.columns.insert(0, first)
            elif guess_ids and self._may_hold_ids(first):
                self.columns.insert(0, first)
                self.ambiguous_column = first
        numeric = np.delete(np.arange(width), [*self.columns, *self.empty_columns])
        self.numeric_columns = numeric
        inside = np.isin(column, numeric)
        counts = np.bincount(row[inside], minlength=height)
        by_name = self._find_by_name(raw_row[np.isin(raw_column, numeric)], self.row_names)
        by_text = self._find_by_text(grid.values, row[inside & is_word], counts, numeric)
        by_spelling = self._find_by_spelling(
            self.row_names, lambda i: take_items(grid.get_row(i), numeric)
        )
        self.rows = sorted({*by_name, *by_text, *by_spelling})

    def add_numeric_annotations(self, genes_in_rows: bool) -> None:
        """Add the numeric annotations to `rows` or `columns`, once the orientation is known."""
        row, column = self.grid.find_text_cells()
        names = self.row_names  # Also fixes the id column, which is cached.
        if genes_in_rows:
            text, invalid = self.rows, row[np.isin(column, self.numeric_columns)]
        else:
            names, text, invalid = list(self.grid.header), self.columns, column
        found = GeneNames(names).find_annotations(set(text), np.unique(invalid).tolist())
        kept = set(map(normalize_name, self._keep))
        found = [i for i in found if names[i] and normalize_name(names[i]) not in kept]
        found = [i for i in found if names[i] not in self._gene_set]
        text[:] = sorted({*text, *found})
        self.numeric_columns = np.setdiff1d(self.numeric_columns, self.columns, assume_unique=True)

    def is_needed(self, name: str) -> bool:
        """Test whether the design may use this column, even if it also holds the sample ids."""
        return normalize_name(name) in self._requested or has_role(name, "patient")

    def is_variable(self, name: str) -> bool:
        """Test for the label or a covariate, whose values may all differ in a small table."""
        return normalize_name(name) in (self._label, *self._covariates) or has_role(name, "class")

    @cached_property
    def name_columns(self) -> list[int]:
        """The columns that could hold the row names, the most likely first."""

        def score_column(j: int) -> tuple[bool, bool, bool]:
            cells, name = self.get_cells(j), self.grid.header[j]
            has_text = bool(np.isnan(self.grid.values[:, j]).any())
            is_id = bool(name) and has_role(name, "gene", "id")
            return 2 * len(set(cells)) > len(cells), is_id, has_text

        return sorted(self.columns, key=score_column, reverse=True)

    @cached_property
    def row_names(self) -> list[str]:
        return self.get_cells(self.name_columns[0]) if self.columns else [""] * len(self.grid.lines)

    def _find_by_name(self, indices: Ints, names: Sequence[str]) -> list[int]:
        titles = take_items(names, indices := np.unique(indices))
        matches = find_by_role(titles, "id", "patient", "batch", "class", "gene")
        if len(matches) and GeneNames(names).style == "descriptions":
            matches = [i for i in matches if len(titles[i].split()) < 3]
        matches = [i for i in matches if len(titles[i]) > 1 and titles[i] not in self._gene_set]
        if self._requested:
            matches += [i for i, t in enumerate(titles) if normalize_name(t) in self._requested]
        return [int(indices[i]) for i in matches]

    def _find_by_spelling(
        self, names: Sequence[str], get_cells: Callable[[int], list[str]]
    ) -> Iterator[int]:
        """Yield the annotations in which equal numbers are distinct codes: 3.1 and 3.10."""
        for index in find_coded_names(names, self._requested - self._covariates):
            codes = set(map(normalize_label, filter(is_number, set(get_cells(index)))))
            if len(set(map(float, codes))) < len(codes) and names[index] not in self._gene_set:
                yield index

    def _find_by_text(
        self, values: Floats, word_rows: Ints, text_counts: Ints, columns: Ints | slice
    ) -> Iterator[int]:
        """Yield the rows of `values` that are mostly text, unlike a gene with invalid cells."""
        counts = np.bincount(word_rows, minlength=len(values))
        candidates = np.flatnonzero(counts)
        # The first 64 cells exclude most rows without a full count.
        minimum = np.count_nonzero(~np.isnan(values[candidates, :64]), axis=1) - len(self.columns)
        for i in candidates[counts[candidates] > minimum].tolist():
            numbers = drop_nan(values[i, columns])
            if 2 * counts[i] > len(numbers) + text_counts[i] and is_integer_or_nan(numbers).all():
                yield i

    def _is_known(self, column: int) -> bool:
        name = self.grid.header[column]
        return name in self._gene_set or normalize_name(name) in self._covariates

    def _holds_ids(self, column: int) -> bool:
        name, numbers = self.grid.header[column], drop_nan(self.grid.values[:, column])
        if not name or (has_role(name, "gene") and is_integer_or_nan(numbers).all()):
            return True
        if not _are_unique_integers(numbers) or is_feature_name(name):
            return False
        return has_role(name, "id", "patient") or (
            is_counter(numbers)
            and bool((np.diff(numbers) == 1).all() or column in find_counters(self.grid.values))
        )

    def _may_hold_ids(self, column: int) -> bool:
        name, numbers = self.grid.header[column], drop_nan(self.grid.values[:, column])
        if has_role(name, "gene"):
            return True
        if len(numbers) < MIN_COUNTER_ROWS or not _are_unique_integers(numbers):
            return False
        others = self.grid.values[:50, column + 1 : column + 50]
        is_only = not (is_integer_or_nan(others).all(axis=0) & ~np.isnan(others).all(axis=0)).any()
        has_ids = any(is_unique(self.get_cells(j)) for j in self.columns)
        ascends = bool((np.diff(numbers) > 0).all())
        return (is_only or ascends) and not has_ids and not is_feature_name(name)


def _are_unique_integers(numbers: Floats) -> bool:
    return bool(is_integer_or_nan(numbers).all()) and len(np.unique(numbers)) == len(numbers) > 1


def is_integer_or_nan(numbers: Floats) -> Bools:
    is_integer: Bools = (numbers == np.rint(numbers)) & np.isfinite(numbers)
    return is_integer | np.isnan(numbers)
