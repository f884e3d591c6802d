"""CSV output that escapes spreadsheet formulas."""

import io
import re
from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

FORMULA_PATTERN = re.compile(r"[\t\r]|\s*[=@]|\s*[-+](?![\d.]*\Z)")
"""Text that a spreadsheet would evaluate. The labels `-1`, `+` and `-` do not match."""
QUOTING_PATTERN = re.compile(r'[",;\t\r\n]')


def encode_csv(frames: Iterable[pd.DataFrame]) -> bytes:
    """Concatenate frames with equal columns as CSV. Arrow's writer is faster than pandas'."""
    file = io.BytesIO()
    for index, frame in enumerate(frames):
        if index == 0:
            _write_rows(pd.DataFrame([list(frame.columns)]), file)
        _write_rows(frame, file)
    return file.getvalue()


def _write_rows(frame: pd.DataFrame, file: io.BytesIO) -> None:
    columns: dict[str, Any] = {}
    quoting_style = "none"
    for label, column in frame.items():
        if column.dtype.kind in "iuf":
            columns[str(label)] = pa.array(column, from_pandas=True)
            continue
        codes, values = pd.factorize(column)
        names = [f"'{text}" if FORMULA_PATTERN.match(text) else text for text in map(str, values)]
        if any(map(QUOTING_PATTERN.search, names)):
            quoting_style = "needed"
        # A name derived from a file name may contain invalid UTF-8.
        texts = pa.array([name.encode(errors="backslashreplace") for name in names], pa.string())
        columns[str(label)] = texts.take(pa.array(codes, mask=codes < 0))
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting_style)
    pyarrow.csv.write_csv(pa.table(columns), file, options)
