"""Documents for the terminal. Text reaches rich only as `Text` objects, so none is markup."""

import io
import re
from collections.abc import Iterator, Sequence

import rich.box
import rich.table
import rich.text
from rich.console import Console, JustifyMethod, RenderableType

from mbench.document import blocks as doc
from mbench.document.blocks import flatten_blocks, to_spans
from mbench.document.layout import split_table

WIDTH = 80
STYLES = {"plain": "", "strong": "bold", "code": "cyan", "warning": "yellow", "muted": "dim"}
JUSTIFY: dict[bool, JustifyMethod] = {True: "right", False: "left"}
HEADER_RULE = rich.box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


def render(blocks: Sequence[doc.Block]) -> str:
    buffer = io.StringIO()
    _print_blocks(blocks, Console(file=buffer, width=WIDTH, color_system=None, force_jupyter=False))
    return "".join(line.rstrip() + "\n" for line in buffer.getvalue().splitlines())


def show(blocks: Sequence[doc.Block]) -> None:
    _print_blocks(blocks, Console(width=WIDTH))


def _print_blocks(blocks: Sequence[doc.Block], console: Console) -> None:
    previous = None
    for block in flatten_blocks(blocks):
        if isinstance(block, doc.Figure):
            continue
        if previous and (isinstance(block, doc.Heading) or not isinstance(previous, doc.Heading)):
            console.line()
        for part in _render_block(block):
            console.print(part)
        previous = block


def _render_block(block: doc.Block) -> Iterator[RenderableType]:
    match block:
        case doc.Heading():
            yield _render_text(block.text, "bold underline" if block.level == 1 else "bold")
        case doc.Paragraph():
            yield _render_text(block.text)
        case doc.Verbatim():
            yield from map(_render_text, block.lines)
        case doc.Bullets():
            grid = rich.table.Table.grid("", rich.table.Column(overflow="fold"), padding=(0, 1))
            for item in block.items:
                grid.add_row("-", _render_text(item))
            yield grid
        case doc.Table():
            if block.caption:
                yield _render_text(block.caption)
            for index, widths in enumerate(split_table(block, WIDTH)):
                if index:
                    yield ""
                yield _render_panel(block, widths)
            if block.note:
                yield _render_text(block.note, "dim")


def _render_panel(table: doc.Table, widths: dict[int, int]) -> rich.table.Table:
    panel = rich.table.Table(
        box=HEADER_RULE, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), border_style="dim"
    )
    for column, width in widths.items():
        header, justify = _render_text(table.columns[column]), JUSTIFY[table.numeric[column]]
        panel.add_column(header, justify=justify, width=width, overflow="fold")
    for row in table.rows:
        panel.add_row(*(_render_cell(row[column], width) for column, width in widths.items()))
    return panel


def _render_cell(text: doc.Text, width: int) -> rich.text.Text:
    """Wrap a spec that exceeds `width` at its separators; rich wraps only at spaces."""
    cell, breaks = _render_text(text), [0]
    if " " not in cell.plain:
        for part in re.finditer(r"[^+.,:]+.?", cell.plain):
            if part.end() - breaks[-1] > width and part.start() > breaks[-1]:
                breaks.append(part.start())
    return rich.text.Text("\n").join(cell.divide(breaks[1:]))


def _render_text(text: doc.Text, style: str = "") -> rich.text.Text:
    parts = ((span.text, STYLES[span.style]) for span in to_spans(text))
    return rich.text.Text.assemble(*parts, style=style, overflow="fold")
