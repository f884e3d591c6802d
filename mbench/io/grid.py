"""Parsed rows and columns, before the orientation is known."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pyarrow as pa

from mbench.core.arrays import Floats, Ints
from mbench.core.errors import InputError, format_option
from mbench.core.text import format_count, quote_name, quote_names
from mbench.io.cells import CellParser, RawCells
from mbench.io.limits import check_size
from mbench.io.table import take_submatrix
from mbench.io.values import MISSING_MARKERS, SEPARATOR, format_number

if TYPE_CHECKING:
    import pandas as pd

BLOCK_CHARACTERS, FRAME_BLOCK_CELLS = 1 << 21, 1 << 22
ID_COLUMNS = 3  # The leading columns may hold ids such as 1E5 and 1.10, so their text is kept.
BYTES_PER_RAW_CELL, MAX_UNCHECKED_RAW_BYTES = 64, 1 << 28
THREADS = 3  # One thread that splits lines saturates about this many parser threads.

type NameFilter = Callable[[Sequence[str]], Iterable[int]]
VERBATIM_NAMES: ContextVar[NameFilter | None] = ContextVar("VERBATIM_NAMES", default=None)
"""Selects, by their names, more columns and rows in which `Grid.parse` keeps the numbers' text."""


@dataclass(frozen=True, eq=False)
class Grid:
    """A header and its rows. A reader returns one to let mbench infer the orientation.

    Attributes
    ----------
    header : sequence of str
        The column names.
    values : ndarray of float64
        Rows x columns, with NaN for missing values and text.
    raw_cells : RawCells
        The text cells, and the numbers whose original text is kept.
    lines : sequence of int
        Each row's line number in the file.
    orders : mapping of int to sequence of str
        The declared order of a column's values, by column index.
    notes : sequence of str
        The reader's decisions, one sentence each.
    """

    SEPARATOR: ClassVar[str] = SEPARATOR

    header: Sequence[str]
    values: Floats
    raw_cells: RawCells
    lines: Sequence[int]
    orders: Mapping[int, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @classmethod
    def parse(
        cls,
        header: Sequence[str],
        rows: Iterable[tuple[int, str]],
        max_rows: int,
        decimal: str = ".",
        verbatim_columns: Iterable[int] = range(ID_COLUMNS),
        delimiter: str = SEPARATOR,
        ignored_columns: Iterable[int] = (),
    ) -> Self:
        """Parse up to `max_rows` pairs of a line number and cells joined by `Grid.SEPARATOR`.

        Numbers in `verbatim_columns` keep their text. The size is checked before allocation.
        A row with no `Grid.SEPARATOR` is split at the ASCII character `delimiter`, which saves
        the caller a pass over the text. The cells in `ignored_columns` are read as empty.
        """
        width, select = len(header), VERBATIM_NAMES.get() or (lambda _: ())
        verbatim = np.isin(np.arange(width), [*verbatim_columns, *select(header)])
        check_size(max_rows, width, max_rows * int(verbatim.sum()) * BYTES_PER_RAW_CELL)
        ignored = np.isin(np.arange(width), list(ignored_columns))
        parser = CellParser(verbatim, ignored, decimal, delimiter)
        values = np.empty((max_rows, width))
        lines: list[int] = []

        def parse_block(block: list[str], start: int, verbatim_rows: list[int]) -> RawCells:
            raw = parser.parse(block, values[start : start + len(block)], verbatim_rows)
            return raw._replace(indices=raw.indices + start * width)

        parts: list[RawCells] = []
        pending: deque[Future[RawCells]] = deque()
        raw_bytes = 0
        with ThreadPoolExecutor(THREADS) as pool:
            for block in _iter_blocks(rows, width, delimiter, lines):
                selected = list(select(_extract_row_names(block, delimiter)))
                pending.append(pool.submit(parse_block, block, len(lines) - len(block), selected))
                if len(pending) > THREADS:
                    parts.append(raw := pending.popleft().result())
                    raw_bytes += raw.text.nbytes + len(raw.indices) * BYTES_PER_RAW_CELL
                if raw_bytes > MAX_UNCHECKED_RAW_BYTES:
                    check_size(0, 0, raw_bytes * max_rows // len(lines) - raw_bytes)
            parts += [future.result() for future in pending]
        return cls(header, values[: len(lines)], RawCells.concatenate(parts), lines)

    @staticmethod
    def from_frames(header: Sequence[str], height: int, frames: "Iterable[pd.DataFrame]") -> Grid:
        """Concatenate the columns of `frames`, holding one frame in memory at a time."""
        from mbench.io.frames import format_cell, get_numeric_mask, get_used_categories, to_numbers

        width, lines = len(header), range(1, height + 1)
        check_size(height, width)
        values = np.empty((height, width), order="F" if height > width else "C")
        parts, orders, start = [], {}, 0
        for frame in frames:
            if (numeric := get_numeric_mask(frame)).all():
                values[:, start : start + len(numeric)] = to_numbers(frame)
            else:
                values[:, start + np.flatnonzero(numeric)] = to_numbers(frame.loc[:, numeric])
                columns, text = start + np.flatnonzero(~numeric), frame.loc[:, ~numeric]
                rows = (SEPARATOR.join(map(format_cell, r)) for r in text.to_numpy(object).tolist())
                parsed = Grid.parse([""] * len(columns), zip(lines, rows, strict=True), height)
                values[:, columns] = parsed.values
                row, column = np.divmod(parsed.raw_cells.indices, len(columns))
                parts.append(parsed.raw_cells._replace(indices=row * width + columns[column]))
                for j, dtype in enumerate(text.dtypes):
                    if dtype.name == "category":
                        orders[int(columns[j])] = get_used_categories(text.iloc[:, j])
            start += len(numeric)
        raw = RawCells.concatenate(parts)
        raw = raw.take(np.argsort(raw.indices))
        return Grid([name.strip() for name in header], values, raw, lines, orders)

    def get_column(self, column: int) -> list[str]:
        """Return a column as text, with '' for missing cells."""
        return self._get_text(np.arange(column, self.values.size, len(self.header)))

    def get_row(self, row: int) -> list[str]:
        """Return a row as text, with '' for missing cells."""
        return self._get_text(np.arange(len(self.header)) + row * len(self.header))

    def mark_as_text(self, column: int) -> Self:
        """Treat a column as names, even if they look like numbers. `values` is modified."""
        cells, width, raw = self.get_column(column), len(self.header), self.raw_cells
        rows = np.flatnonzero([bool(cell) for cell in cells])
        text = pa.array(list(filter(None, cells)), pa.large_string())
        marked = RawCells(rows * width + column, np.ones(len(rows), bool), text)
        raw = RawCells.concatenate(
            [raw.take(np.flatnonzero(raw.indices % width != column)), marked]
        )
        self.values[:, column] = np.nan
        return replace(self, raw_cells=raw.take(np.argsort(raw.indices, kind="stable")))

    def get_title(self, column: int) -> str:
        return self.header[column] or f"column {column + 1}"

    def find_text_cells(self) -> tuple[Ints, Ints]:
        """Return the rows and columns of the cells that are neither numbers nor missing."""
        return np.divmod(self.raw_cells.indices[self.raw_cells.is_text], len(self.header))

    def get_numbers(self, columns: Ints) -> Floats:
        """Return `columns`, as a view if they are consecutive. Text raises `InputError`."""
        self.check_numeric(rows := np.arange(len(self.values)), columns)
        return take_submatrix(self.values, rows, columns)

    def check_numeric(self, rows: Ints, columns: Ints) -> None:
        row, column = self.find_text_cells()
        if (invalid := np.flatnonzero(np.isin(row, rows) & np.isin(column, columns))).size:
            i, j, extra_count = int(row[invalid[0]]), int(column[invalid[0]]), invalid.size - 1
            hint = _get_number_hint(self.get_row(i)[j])
            hint += f" {extra_count:,} more cells are not numbers." if extra_count else ""
            raise self._create_cell_error(i, j, "is not a number.", hint)

    def encode(self, categories: Mapping[int, Sequence[str]]) -> None:
        """Write the codes of nominal columns, which must be `verbatim_columns`, to `values`."""
        width, raw = len(self.header), self.raw_cells
        domains: dict[tuple[str, ...], int] = {}
        domain = np.full(width, -1)
        for column, levels in categories.items():
            domain[column] = domains.setdefault(tuple(levels), len(domains))
        nominal = domain[raw.indices % width] >= 0
        indices, encoded = raw.indices[nominal], raw.text.filter(nominal).dictionary_encode()
        tokens = encoded.dictionary.to_pylist()
        keys = domain[indices % width] * len(tokens) + encoded.indices.to_numpy()
        pairs, inverse = np.unique(keys, return_inverse=True)
        missing = {token: np.nan for token in tokens if token.lower() in MISSING_MARKERS}
        lookups = [{level: code for code, level in enumerate(levels)} for levels in domains]
        keyed_tokens = ((lookups[p // len(tokens)], tokens[p % len(tokens)]) for p in pairs)
        pair_codes = [lookup.get(token, missing.get(token, -1)) for lookup, token in keyed_tokens]
        codes = np.array(pair_codes)[inverse]
        if (undeclared := indices[codes < 0]).size:
            row, column = divmod(int(undeclared[0]), width)
            problem = f"is not a declared value ({quote_names(categories[column])})."
            raise self._create_cell_error(row, column, problem, "Correct it, or declare it.")
        self.values.flat[indices] = codes
        raw.is_text[nominal] = False

    def _get_text(self, indices: Ints) -> list[str]:
        positions = np.searchsorted(self.raw_cells.indices, indices)
        is_raw = positions < len(self.raw_cells.indices)
        is_raw[is_raw] = self.raw_cells.indices[positions[is_raw]] == indices[is_raw]
        text = np.empty(len(indices), object)
        text[is_raw] = self.raw_cells.text.take(positions[is_raw]).to_numpy(zero_copy_only=False)
        text[~is_raw] = [format_number(x) for x in self.values.flat[indices[~is_raw]].tolist()]
        return list(text)

    def _create_cell_error(self, row: int, column: int, problem: str, hint: str) -> InputError:
        cells, title = self.get_row(row), quote_name(self.header[column])
        name = f" ({quote_name(cells[0])})" if column and np.isnan(self.values[row, 0]) else ""
        location = f"row {self.lines[row]}{name}, column {column + 1} ({title})"
        message = f"{location}: {quote_name(cells[column])} {problem}"
        return InputError(message, value=cells[column], hint=hint)


def convert_frame(frame: "pd.DataFrame") -> Grid:
    """Convert a frame to a grid. An index other than the default becomes the leading columns."""
    from mbench.io.frames import format_cell, format_cells, has_default_index

    step = max(1, FRAME_BLOCK_CELLS // max(1, len(frame)))
    blocks = [frame.iloc[:, start : start + step] for start in range(0, frame.shape[1], step)]
    header = format_cells(frame.columns)
    if not has_default_index(frame):
        header = [*map(format_cell, frame.index.names), *header]
        blocks.insert(0, frame.index.to_frame(index=False).astype(object))
    return Grid.from_frames(header, len(frame), blocks)


def _get_number_hint(cell: str) -> str:
    if re.fullmatch(r"[+-]?inf(inity)?", cell, re.IGNORECASE):
        return "It is infinite, such as log(0). Add 1 before taking logs, or write NA."
    if re.fullmatch(r"[+-]?[\d.,]+", cell):
        return "Its separator may mark decimals or thousands. Use one decimal mark and no other."
    if re.fullmatch(r"\([\d.,]+\)|[\d.,]+-", cell):
        return "Write a negative number with a leading minus sign."
    option = format_option("ignore")
    return f"Correct it, write NA if it is missing, or exclude its row or column with {option}."


def _extract_row_names(rows: Iterable[str], delimiter: str) -> list[str]:
    return [row.partition(SEPARATOR if SEPARATOR in row else delimiter)[0].strip() for row in rows]


def _iter_blocks(
    rows: Iterable[tuple[int, str]], width: int, delimiter: str, lines: list[int]
) -> Iterator[list[str]]:
    """Yield blocks of rows with exactly `width` cells, and append their numbers to `lines`."""
    block, size = [], 0
    for line, row in rows:
        separator = SEPARATOR if SEPARATOR in row else delimiter
        if (count := row.count(separator) + 1) != width:
            *cells, excess = row.split(separator, width)
            if count < width or excess.replace(separator, "").strip():
                message = f"row {line} has {format_count(count, 'field')}; expected {width:,}."
                hint = "Check the delimiters, or remove the row if it is truncated or a footnote."
                raise InputError(message, hint=hint)
            row = separator.join(cells)
        lines.append(line)
        block.append(row)
        size += len(row) + 1
        if size > BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block
