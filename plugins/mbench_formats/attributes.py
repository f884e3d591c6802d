"""Parsing shared by ARFF and C4.5, whose headers declare the type of each column."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mbench import Floats, Grid, Table
from mbench_formats.files import Lines

# A leading numeric attribute with such a name numbers the samples. Inference handles plain `id`.
ID_NAME = re.compile(
    r"id[-_ ]?(ref|no|num|number)|identifier|gsm|accession"
    r"|(instance|row|record)[-_ ]?(id|no|number)",
    re.IGNORECASE,
)


class Attribute(NamedTuple):
    name: str
    levels: Sequence[str] | None = None  # Only a nominal attribute has levels.
    is_text: bool = False


def strip_comments(lines: Lines, marker: str, escape_pattern: str) -> Lines:
    """Drop comments and blank lines. A `marker` that `escape_pattern` matches is literal."""
    content = re.compile(rf"(?:{escape_pattern}|[^{marker}])*+")
    for line_number, line in lines:
        if marker in line and (match := content.match(line)):
            line = match[0]
        if line := line.strip():
            yield line_number, line


def build_table(
    attributes: Sequence[Attribute], rows: Lines, max_rows: int, keep: Sequence[str] = ()
) -> Table:
    """Parse `rows` into a table whose label is the last attribute, if that is nominal."""
    verbatim = [j for j, a in enumerate(attributes) if a.is_text or a.levels is not None]
    grid = Grid.parse([attribute.name for attribute in attributes], rows, max_rows, ".", verbatim)
    first, last = attributes[0], attributes[-1]
    has_ids = ID_NAME.fullmatch(first.name) and 0 not in verbatim and first.name not in keep
    if has_ids := has_ids and _are_ids(grid.values[:, 0]):
        attributes = [first._replace(is_text=True), *attributes[1:]]
    table = replace(
        convert_grid(grid, attributes), label=None if last.levels is None else last.name
    )
    return replace(table, samples=grid.get_column(0), id_column=first.name) if has_ids else table


def convert_grid(grid: Grid, attributes: Sequence[Attribute]) -> Table:
    """Encode the nominal attributes, and move the text attributes to the annotations."""
    levels = {j: a.levels for j, a in enumerate(attributes) if a.levels is not None}
    text_columns = [j for j, attribute in enumerate(attributes) if attribute.is_text]
    grid.encode(levels)
    features = np.delete(np.arange(len(attributes)), text_columns)
    return Table(
        grid.get_numbers(columns=features),
        genes=[grid.header[j] for j in features.tolist()],
        annotations={grid.header[j]: grid.get_column(j) for j in text_columns},
        categories={int(np.searchsorted(features, j)): values for j, values in levels.items()},
    )


def _are_ids(values: Floats) -> bool:
    return bool((values == np.round(values)).all() and 2 * len(np.unique(values)) > len(values))
