"""Fits a table to a page of fixed width, for the terminal and for LaTeX."""

from rich.cells import cell_len

from mbench.document.blocks import Table, to_plain_text

GUTTER = 2
MIN_TEXT_WIDTH = 18
"""A table is split before a text column is wrapped to less than this width."""


def split_table(table: Table, width: int) -> list[dict[int, int]]:
    """Split `table` into panels that fit `width`. Each maps its column indices to their widths."""
    column_widths = (_measure_column(table, column) for column in range(len(table.columns)))
    minimum, body, full = zip(*column_widths, strict=True)
    keys = dict(enumerate(minimum[: table.keys]))
    parts = [keys.copy()]
    for column in range(len(keys), len(minimum)):
        required = sum(parts[-1].values()) + GUTTER * len(parts[-1]) + minimum[column]
        if required > width and len(parts[-1]) > len(keys):
            parts.append(keys.copy())
        parts[-1][column] = minimum[column]
    for widths in parts:
        _expand_columns(widths, body, width)
        _expand_columns(widths, full, width)
    return parts


def _measure_column(table: Table, column: int) -> tuple[int, int, int]:
    """Return the minimum width, and the widths that wrap no cell and wrap no header either."""
    header = to_plain_text(table.columns[column])
    word = min(max(map(cell_len, header.split()), default=1), MIN_TEXT_WIDTH)
    body = max([word, *(cell_len(to_plain_text(row[column])) for row in table.rows)])
    minimum = body if table.numeric[column] else min(body, MIN_TEXT_WIDTH)
    return minimum, body, max(body, cell_len(header))


def _expand_columns(widths: dict[int, int], targets: tuple[int, ...], width: int) -> None:
    """Distribute the unused width, first to the columns that are nearest to their targets."""
    unused = width - sum(widths.values()) - GUTTER * (len(widths) - 1)
    deficits = sorted((targets[i] - widths[i], i) for i in widths if widths[i] < targets[i])
    for index, (deficit, column) in enumerate(deficits):
        extra = max(0, min(deficit, unused // (len(deficits) - index)))
        widths[column] += extra
        unused -= extra
