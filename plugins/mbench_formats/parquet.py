"""Parquet."""

from itertools import batched, chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from mbench import Grid, InputError, Reading, check_size
from mbench_formats.files import open_binary
from mbench_formats.options import declare_reader

CELLS_PER_BATCH = 1 << 23


@declare_reader()
def read_parquet(path: Path, reading: Reading) -> Grid:
    """Read a Parquet table. A stored pandas index becomes the first columns."""
    with pq.ParquetFile(open_binary(path, "parquet")) as file:
        metadata, schema = file.metadata, file.schema_arrow
        height, names = metadata.num_rows, schema.names
        size = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
        check_size(height, len(names), max(0, size - 8 * height * len(names)))
        if metadata.num_columns != len(names) or any(field.type.num_fields for field in schema):
            raise InputError("a column has lists or structs.", hint="Use a column or row per gene.")
        index_names = (schema.pandas_metadata or {}).get("index_columns", [])
        index = [names.index(name) for name in index_names if isinstance(name, str)]
        order = [*index, *(j for j in range(len(names)) if j not in index)]
        header = ["" if names[j].startswith("__index_level_") else names[j] for j in order]
        batches = batched(order, max(1, CELLS_PER_BATCH // max(1, height)), strict=False)
        # With threads, Arrow schedules a task per column, which costs more than its conversion.
        frames = (
            file.reader.read_all(batch).to_pandas(ignore_metadata=True, use_threads=False)
            for batch in batches
        )
        ranges = _get_range_indices(index_names, height)
        header = [*(str(frame.columns[0]) for frame in ranges), *header]
        return Grid.from_frames(header, height, chain(ranges, frames))


def _get_range_indices(index_columns: list[Any], height: int) -> list[pd.DataFrame]:
    """Return a RangeIndex other than the default as a column. pandas stores it as metadata."""
    return [
        pd.DataFrame({index["name"] or "": values})
        for index in index_columns
        if isinstance(index, dict)
        and len(values := range(index["start"], index["stop"], index["step"])) == height
        and (index["name"] or values != range(height))
    ]
