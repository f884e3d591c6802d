"""Exact, vectorized parsing of text cells into numbers, shared by all formats."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mbench.core.arrays import Bools, Floats, Ints
from mbench.io.values import MISSING_MARKERS, MISSING_NUMBER_MARKERS, SEPARATOR

NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# Thousands separators that cannot be a decimal mark, and those that can.
GROUPED = r"^-?[1-9]\d{0,2}(( \d{3})+(\.\d+)?|(,\d{3})+(,\d{3}|\.\d+))$"
AMBIGUOUS_GROUPED = r"^-?[1-9]\d{0,2},\d{3}$"
_MISSING, _MISSING_NUMBER = pa.array(list(MISSING_MARKERS)), pa.array(list(MISSING_NUMBER_MARKERS))
MAX_ASCII = 127
type Bytes = NDArray[np.uint8]


class RawCells(NamedTuple):
    """The cells whose original text is kept, by ascending flat index."""

    indices: Ints
    is_text: Bools
    text: pa.Array

    @classmethod
    def concatenate(cls, parts: Sequence[RawCells]) -> RawCells:
        empty = cls(np.empty(0, int), np.empty(0, bool), pa.array([], pa.large_string()))
        indices, is_text, text = zip(empty, *parts, strict=True)
        return cls(np.concatenate(indices), np.concatenate(is_text), pa.concat_arrays(text))

    def take(self, positions: Ints) -> RawCells:
        return RawCells(self.indices[positions], self.is_text[positions], self.text.take(positions))


class CellParser:
    """A parser of a grid's blocks, in any order.

    `verbatim` masks the columns that keep their text, and `ignored` those that are read as empty.
    A row that contains no `SEPARATOR` is split at `delimiter`.
    """

    def __init__(self, verbatim: Bools, ignored: Bools, decimal: str, delimiter: str) -> None:
        self.verbatim, self.ignored = verbatim, ignored
        self.decimal, self.delimiter = decimal, delimiter
        # Columns with text that starts like a number, such as 2024-01-31.
        self.is_irregular = np.zeros(len(verbatim), bool)
        self.has_numbers = np.zeros(len(verbatim), bool)

    def parse(
        self, rows: Sequence[str], out: Floats, verbatim_rows: Sequence[int] = ()
    ) -> RawCells:
        """Write the numbers in `rows` to `out`, with NaN for text and for missing values."""
        data, bounds = _split_cells(rows, self.delimiter)
        verbatim = np.tile(self.verbatim, (len(rows), 1))
        verbatim[list(verbatim_rows)] = True
        skipped = verbatim | (self.is_irregular | self.ignored)
        is_parsed = self._parse_plain_numbers(data, bounds, skipped, out).reshape(out.shape)
        indices = np.flatnonzero(~(is_parsed | self.ignored))
        text = pc.utf8_trim_whitespace(_take_cells(data, bounds, indices))
        non_empty = _to_mask(pc.not_equal(text, ""))
        indices, text = indices[non_empty], text.filter(non_empty)
        return self._parse_other_cells(indices, text, verbatim.take(indices), out)

    def _parse_plain_numbers(self, data: Bytes, bounds: Ints, skipped: Bools, out: Floats) -> Bools:
        """Cast the cells that start like a number in one call, and return their flat mask.

        Arrow's strings are adjacent, so each includes its preceding delimiter, as a leading zero.
        """
        starts = bounds[:-1]
        first = data[1:].take(starts)
        is_plain: Bools = _is_digit(first)
        zeros = np.flatnonzero(first == ord("0"))
        is_plain[zeros] = ~_is_digit(data[2:].take(starts.take(zeros)))  # 007 may be an id.
        negatives = np.flatnonzero(first == ord("-"))
        signs = starts.take(negatives)
        is_plain[negatives] = _is_digit(data[2:].take(signs))
        is_plain &= ~skipped.ravel()
        digits = (data if self.decimal == "." else _swap_comma_and_point(data)).copy()
        digits[starts] = ord("0")
        digits[signs], digits[1:][signs] = ord("-"), ord("0")
        try:
            numbers = _to_strings(digits, bounds, is_plain).cast(pa.float64())
        except pa.ArrowInvalid:
            out[:] = np.nan
            return np.zeros(out.size, bool)
        values = np.frombuffer(numbers.buffers()[1], count=out.size)
        is_plain &= np.isfinite(values)  # 1e999 overflows.
        out[:] = values.reshape(out.shape)
        np.put(out, np.flatnonzero(~is_plain), np.nan)
        return is_plain

    def _parse_other_cells(
        self, indices: Ints, text: pa.Array, verbatim: Bools, out: Floats
    ) -> RawCells:
        data, offsets = _get_buffers(text)
        first, second, last = (
            data.take(i) for i in (offsets[:-1], offsets[:-1] + 1, offsets[1:] - 1)
        )
        keep = verbatim | ((first == ord("0")) & _is_digit(second) & (np.diff(offsets) > 1))
        digits = data if self.decimal == "." else _swap_comma_and_point(data)
        out.flat[indices] = numbers = _parse_numbers(
            digits, offsets, _is_numeral(first) & _is_numeral(last)
        )
        is_text = np.isnan(numbers)
        row, column = np.divmod(indices[is_text], len(self.has_numbers))
        self.is_irregular[column[_is_numeral(first[is_text])]] = True
        # In a row or column without numbers, a marker such as NA or null may be a class label.
        is_nan = np.isnan(out)
        self.has_numbers |= ~is_nan.all(axis=0)
        may_be_label = np.take(is_nan.all(axis=1), row) | ~self.has_numbers[column]
        lowercase = pc.utf8_lower(text.filter(is_text))
        keep[is_text] |= may_be_label | ~_to_mask(pc.is_in(lowercase, _MISSING))
        is_text[is_text] = ~_to_mask(pc.is_in(lowercase, _MISSING_NUMBER))
        if (retried := is_text & (_is_numeral(first) | (first > MAX_ASCII))).any():
            numbers = self._parse_formatted_numbers(_to_strings(digits, offsets).filter(retried))
            out.flat[indices[retried]] = numbers
            is_text[retried] = np.isnan(numbers)
        return RawCells(indices[keep], is_text[keep], text.filter(keep))

    @staticmethod
    def _parse_formatted_numbers(cells: pa.Array) -> Floats:
        if not pc.all(pc.string_is_ascii(cells)).as_py():
            cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\N{MINUS SIGN}", "-")
        is_number = _to_mask(pc.match_substring_regex(cells, f"{NUMBER}|{GROUPED}"))
        if pc.any(pc.match_substring(cells.filter(is_number), ",")).as_py():
            is_number = is_number | _to_mask(pc.match_substring_regex(cells, AMBIGUOUS_GROUPED))
        numbers = np.full(len(cells), np.nan)
        ungrouped = pc.replace_substring_regex(cells.filter(is_number), "[ ,]", "")
        numbers[is_number] = ungrouped.cast(pa.float64()).to_numpy()
        return numbers


def _parse_numbers(data: Bytes, offsets: Ints, candidates: Bools) -> Floats:
    try:
        numbers = _to_strings(data, offsets, candidates).cast(pa.float64())
    except pa.ArrowInvalid:
        matches = pc.match_substring_regex(_to_strings(data, offsets, candidates), NUMBER)
        numbers = _to_strings(data, offsets, _to_mask(matches.fill_null(False))).cast(pa.float64())
    return np.asarray(numbers.to_numpy(zero_copy_only=False))


def _split_cells(rows: Sequence[str], delimiter: str) -> tuple[Bytes, Ints]:
    """Return the bytes of all rows, and the offsets of the delimiters around the cells."""
    if delimiter != SEPARATOR and any(SEPARATOR in row and delimiter in row for row in rows):
        rows = [row if SEPARATOR in row else row.replace(delimiter, SEPARATOR) for row in rows]
        delimiter = SEPARATOR
    data = np.frombuffer(SEPARATOR.join(["", *rows, ""]).encode(errors="replace"), np.uint8)
    is_delimiter = data == ord(SEPARATOR)
    is_delimiter |= data == ord(delimiter)
    return data, np.flatnonzero(is_delimiter)


def _take_cells(data: Bytes, bounds: Ints, indices: Ints) -> pa.Array:
    offsets = np.zeros(2 * len(indices) + 1, np.int64)
    offsets[1::2], offsets[2::2] = bounds.take(indices) + 1, bounds[1:].take(indices)
    return _to_strings(data, offsets).take(np.arange(1, len(offsets), 2))


def _get_buffers(cells: pa.Array) -> tuple[Bytes, Ints]:
    _, offsets, data = cells.buffers()
    padded = np.frombuffer((data.to_pybytes() if data else b"") + b"00", np.uint8)
    return padded, np.frombuffer(offsets, np.int64, len(cells) + 1)


def _to_strings(data: Bytes, offsets: Ints, valid: Bools | None = None) -> pa.Array:
    bits = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [bits, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def _is_digit(byte: Bytes) -> Bools:
    return (byte >= ord("0")) & (byte <= ord("9"))


def _is_numeral(byte: Bytes) -> Bools:
    """Test for a digit, sign, comma, point or slash, which form one ASCII range."""
    return (byte >= ord("+")) & (byte <= ord("9"))


def _swap_comma_and_point(data: Bytes) -> Bytes:
    return np.frombuffer(data.tobytes().translate(bytes.maketrans(b",.", b".,")), np.uint8)


def _to_mask(flags: pa.Array) -> Bools:
    return np.asarray(flags.to_numpy(zero_copy_only=False), bool)
