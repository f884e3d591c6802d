"""The join of a sample sheet to a table, by id or by position."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from mbench.core.errors import InputError, format_option
from mbench.core.text import format_count, quote_name, quote_names
from mbench.io.grid import Grid
from mbench.io.inference.column_roles import find_name, has_role, is_unnamed, normalize_ids
from mbench.io.inference.counters import is_row_sequence, parse_integers
from mbench.io.inference.id_matching import Matches, match_partial_ids, match_whole_ids
from mbench.io.table import SAMPLE, Table, make_unique
from mbench.io.values import (
    Cells,
    Columns,
    has_duplicates,
    is_unique,
    normalize_label,
    unify_spellings,
)

MAX_PARTIAL_KEYS, MAX_PARTIAL_COLUMNS = 3, 10
MIN_ID_FRACTION = 0.8  # An id column has at least this fraction of distinct, or matching, values.


@dataclass(frozen=True, eq=False)
class SampleSheet:
    """Sample annotations. With `has_header`, the first row was read, perhaps wrongly, as titles."""

    name: str
    table: Table
    has_ids: bool
    has_header: bool = False
    keeps_unlisted: bool = False  # Whether the join is a left join instead of an inner join.
    # Set by `join`: the error for each column in which a sample's repeated rows disagree.
    conflicts: dict[str, InputError] = field(default_factory=dict)

    @classmethod
    def create(cls, name: str, content: Grid | Table) -> SampleSheet:
        if isinstance(content, Table):
            ids = {} if content.samples is None else {"id": content.samples}
            table = replace(content, annotations={**ids, **content.annotations})
            return cls(name, table, bool(ids) or len(content.annotations) > 1)
        cells = [content.get_column(j) for j in range(len(content.header))]
        used = [j for j, title in enumerate(content.header) if title or any(cells[j])]
        indices = dict(zip(make_unique([content.get_title(j) for j in used]), used, strict=True))
        columns = {title: cells[j] for title, j in indices.items()}
        orders = {title: content.orders[j] for title, j in indices.items() if j in content.orders}
        notes = [f"{name}: {note}" for note in content.notes]
        table = Table(np.empty((len(content.values), 0)), [], None, columns, orders, notes=notes)
        if len(used) > 1:
            return cls(name, table, has_ids=True, has_header=True)
        table = table.add_notes(f"{name} has no ids, so its labels go by position.")
        sample_sheet, title = cls(name, table, has_ids=False), content.get_title(used[0])
        is_label = normalize_label(title) in map(normalize_label, set(cells[used[0]]))
        return sample_sheet._demote_header() if is_label else sample_sheet

    @property
    def row_count(self) -> int:
        return len(self.table.values)

    def count_matches(self, ids: Sequence[str]) -> int:
        """Count the `ids` in the best matching column, or in the header."""
        normalized = _to_id_set(ids)
        return max(len(normalized & id_set) for id_set in [*self._id_sets.values(), self._header])

    def matches_majority(self, ids: Sequence[str]) -> bool:
        return self.has_ids and 2 * self.count_matches(ids) > min(len(ids), self.row_count)

    def find_listed(self, names: Sequence[str]) -> set[str]:
        """Return the `names` that the best column of ids lists, as a whole or in part."""
        columns = self.table.annotations
        whole = (match_whole_ids(names, columns[name]) for name in self._id_sets)
        matches = max(whole, key=lambda candidate: candidate.sample_count)
        if partial := self._match_in_part({"": names}, matches.sample_count):
            matches = partial[2]
        return {name for name, rows in zip(names, matches.rows, strict=True) if rows}

    def join(self, table: Table) -> Table:
        """Join the annotations to `table`. Row numbers are keys only if there are no ids."""
        if not self.has_ids:
            return self._join_by_position(table)
        columns, id_sets = self.table.annotations, self._id_sets
        keys = _drop_row_numbers(_find_keys(table), _find_id_columns(columns))
        key_sets = {name: _to_id_set(cells) for name, cells in keys.items()}
        numbered = [name for name in id_sets if _are_row_numbers(name, columns[name])]
        in_order = any(is_row_sequence(columns[name]) for name in numbered)
        is_aligned = in_order and len(table.values) == self.row_count
        # Sequences are joined by position, because R counts from 1 and pandas from 0.
        if is_aligned and all(map(is_row_sequence, keys.values())):
            rest = {name: cells for name, cells in columns.items() if name not in numbered}
            counts = (len(_to_id_set(c) & ids) for c in rest.values() for ids in key_sets.values())
            if max(counts, default=0) <= MIN_ID_FRACTION * self.row_count:
                note = f"{self.name} has only row numbers, so its labels go by position."
                return self._add_annotations(table, rest, note)
        if not keys:
            message = f"its samples have no ids to look up in {self.name}."
            hint = "Add an id column to the data, or give only the classes, in sample order."
            raise InputError(message, parameter="labels", hint=hint)

        def score_pair(pair: tuple[str, str]) -> tuple[float, bool, bool]:
            key, name = pair
            weight = MIN_ID_FRACTION if name in numbered else 1
            is_named_id = not is_unnamed(name) and has_role(name, "id", "patient")
            return weight * len(key_sets[key] & id_sets[name]), is_named_id, has_role(name, "id")

        key, column = max(product(keys, id_sets), key=score_pair)
        match_count = len(key_sets[key] & id_sets[column])
        header_count = max(len(self._header & ids) for ids in key_sets.values())
        if self.has_header and header_count > max(match_count, 1):
            return self._transpose().join(table)
        if partial := self._match_in_part(keys, match_count):
            key, column, matches = partial
            is_title = not self.has_header or has_role(column, "id", "patient")
            if not is_title and any(match_partial_ids(keys[key], [column]).rows):
                return self._demote_header().join(table)
            return self._join_by_id(table, keys[key], column, matches)
        if not match_count:
            cells = columns[max(id_sets, key=lambda name: len(id_sets[name]))]
            samples, ids = (quote_names(filter(None, c), 3) for c in (keys[key], cells))
            message = f"none of its samples ({samples}) is in {self.name} ({ids})."
            hint = f"Make the ids match, or check {format_option('genes_in')}."
            raise InputError(message, parameter="labels", hint=hint)
        if self.has_header and _to_id_set([column]) <= key_sets[key] - id_sets[column]:
            return self._demote_header().join(table)
        matches = match_whole_ids(keys[key], columns[column])
        return self._join_by_id(table, keys[key], column, matches)

    def _match_in_part(self, keys: Columns, whole_count: int) -> tuple[str, str, Matches] | None:
        """Find the key and the id column that match in part, if whole ids match far fewer."""
        columns, best, best_count = self.table.annotations, None, 0
        titles = [name for name in self._id_sets if _may_hold_partial_ids(name, columns[name])]
        titles.sort(key=lambda name: not has_role(name, "id", "patient"))
        for key, title in product(list(keys)[:MAX_PARTIAL_KEYS], titles[:MAX_PARTIAL_COLUMNS]):
            limit = min(len(set(keys[key])), len(self._id_sets[title]))
            if whole_count >= MIN_ID_FRACTION * limit or _are_row_numbers("", keys[key]):
                continue
            matches = match_partial_ids(keys[key], columns[title])
            count = matches.sample_count + len(matches.ambiguous)
            if count > max(best_count, whole_count + limit // 5) and 2 * count >= limit:
                best, best_count = (key, title, matches), count
            if best_count >= len(keys[key]) and not matches.ambiguous:
                break
        return best

    @cached_property
    def _id_sets(self) -> dict[str, set[str]]:
        columns = _drop_row_numbers(self.table.annotations)
        if len(columns) < len(self.table.annotations):
            # Class codes, such as 0 and 1, must not match in place of the row numbers.
            ids = _find_id_columns(self.table.annotations)
            columns = {name: c for name, c in columns.items() if name in ids or is_unique(c)}
        return {name: _to_id_set(cells) for name, cells in columns.items()}

    @cached_property
    def _header(self) -> set[str]:
        return _to_id_set(self.table.annotations if self.has_header else [])

    def _join_by_id(self, table: Table, samples: Cells, column: str, matches: Matches) -> Table:
        ids, pairs = self.table.annotations[column], list(zip(samples, matches.rows, strict=True))
        for name, parts in matches.ambiguous.items():
            message = f"{quote_name(name)} contains several ids: {quote_names(parts)}."
            hint = f"Make the ids in {self.name} equal to the names of the samples."
            raise InputError(message, parameter="labels", value=name, hint=hint)
        notes = [f"Joined {self.name} by its column {quote_name(column)}."]
        if matches.is_partial:
            examples = ((sample, ids[rows[0]]) for sample, rows in pairs if rows)
            sample, id_ = next((str(a), str(b)) for a, b in examples if a != b)
            notes[0] += f" The ids match in part, as {quote_name(id_)} and {quote_name(sample)} do."
        if unused_count := self.row_count - len({row for _, rows in pairs for row in rows}):
            notes[0] += f" It has {format_count(unused_count, 'more row')}, not used."
        if absent := [str(sample) for sample, rows in pairs if not rows]:
            count = format_count(len(absent), "sample")
            if self.keeps_unlisted:
                notes.append(f"It lacks {count}: {quote_names(absent)}.")
            else:
                notes.append(f"Left out {count} not in it: {quote_names(absent)}.")
                table = table.take_samples(np.flatnonzero([bool(rows) for _, rows in pairs]))
                pairs = [(sample, rows) for sample, rows in pairs if rows]
        joined = {
            name: self._get_cells(name, pairs) for name in self.table.annotations if name != column
        }
        joined_ids = [ids[rows[0]] if rows else None for _, rows in pairs]
        if has_role(column, "patient"):
            joined[column] = joined_ids
        elif matches.is_partial and has_duplicates(joined_ids):
            joined.setdefault(SAMPLE, joined_ids)  # The samples of one row are not independent.
        return self._add_annotations(table, joined, *notes)

    def _get_cells(self, name: str, pairs: Sequence[tuple[str | None, list[int]]]) -> Cells:
        """Return each sample's value in a column, or None if its rows disagree."""
        cells, joined = self.table.annotations[name], []
        has_repeats = any(rows[1:] for _, rows in pairs)
        unified = unify_spellings(cells)[0] if has_repeats else cells
        for sample, rows in pairs:
            present = [row for row in rows if unified[row]] or rows
            if len(values := {unified[row] or "" for row in present}) > 1:
                message = f"{self.name} lists {quote_name(str(sample))} {len(rows)} times, with"
                message += f" {quote_names(sorted(values))} under {quote_name(name)}."
                error = InputError(message, parameter="labels", value=sample, hint="Keep one.")
                self.conflicts.setdefault(name, error)
            joined.append(cells[present[0]] if len(values) == 1 else None)
        return joined

    def _join_by_position(self, table: Table) -> Table:
        columns, sample_count = self.table.annotations, len(table.values)
        if self.row_count == sample_count + 1 and list(columns) == ["column 1"]:
            first, *labels = columns["column 1"]
            if first == "0":
                note = f"Took the first 0 in {self.name} for the header that pandas writes."
                return self._add_annotations(table, {"column 1": labels}, note)
        if self.row_count != sample_count:
            message = f"it has {format_count(sample_count, 'sample')}, but {self.name} has "
            message += f"{format_count(self.row_count, 'label')} and no ids."
            raise InputError(message, parameter="labels", hint="Give one label per sample.")
        return self._add_annotations(table, columns)

    def _add_annotations(self, table: Table, columns: Columns, *notes: str) -> Table:
        orders = {name: order for name, order in table.orders.items() if name not in columns}
        orders |= self.table.orders
        table = replace(table, annotations={**table.annotations, **columns}, orders=orders)
        return table.add_notes(*self.table.notes, *notes)

    def _demote_header(self) -> SampleSheet:
        columns = [[name, *cells] for name, cells in self.table.annotations.items()]
        return self._replace_columns([f"column {j + 1}" for j in range(len(columns))], columns)

    def _transpose(self) -> SampleSheet:
        rows = list(zip(*([name, *c] for name, c in self.table.annotations.items()), strict=True))
        return self._replace_columns([row[0] or "id" for row in rows], [row[1:] for row in rows])

    def _replace_columns(self, names: Sequence[str], columns: Sequence[Cells]) -> SampleSheet:
        annotations = dict(zip(make_unique(names), columns, strict=True))
        table = Table(np.empty((len(columns[0]), 0)), [], None, annotations, notes=self.table.notes)
        return replace(self, table=table, has_header=False)


def _find_keys(table: Table) -> Columns:
    title = "(ids)" if table.id_column is None else table.id_column
    ids: Columns = {} if table.samples is None else {title: table.samples}
    columns = table.annotations.items()
    return {**ids, **{k: v for k, v in columns if is_unique(v) or has_role(k, "patient", "id")}}


def _may_hold_partial_ids(name: str, cells: Cells) -> bool:
    """Test for ids. Other numbers, such as ages, occur in names by chance."""
    if has_role(name, "id", "patient"):
        return not _are_row_numbers(name, cells)
    return bool(_find_id_columns({name: cells}))


def _are_row_numbers(name: str, cells: Cells) -> bool:
    numbers = parse_integers(cells if is_unnamed(name) else [])
    return bool(len(numbers) and numbers.max() <= 3 * len(numbers) and is_unique(cells))


def _find_id_columns(columns: Columns) -> list[str]:
    return [
        name
        for name, cells in columns.items()
        if len(set(cells)) > MIN_ID_FRACTION * len(cells)
        and not (_are_row_numbers(name, cells) or has_role(name, "record"))
        and (has_role(name, "id", "patient") or all(c and any(map(str.isalpha, c)) for c in cells))
    ]


def _drop_row_numbers(columns: Columns, other_file_ids: Sequence[str] = ()) -> Columns:
    if _find_id_columns(columns) or any(find_name(name, columns) for name in other_file_ids):
        return {name: c for name, c in columns.items() if not _are_row_numbers(name, c)} or columns
    return columns


def _to_id_set(ids: Iterable[str | None]) -> set[str]:
    return set(normalize_ids([cell for cell in set(ids) if cell]))
