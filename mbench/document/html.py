"""Documents as one HTML page that loads nothing and runs no script."""

import base64
from collections.abc import Sequence
from importlib.resources import files

import jinja2

from mbench.document.blocks import Block, Heading, Table, to_plain_text, to_spans, visible

MAX_UNWRAPPED_WIDTH = 40


def render(blocks: Sequence[Block]) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(
        spans=to_spans,
        classes=lambda table: [_get_css_class(table, i) for i in range(len(table.columns))],
        visible=visible,
        kind=lambda block: type(block).__name__,
        base64=lambda content: base64.b64encode(content).decode(),
    )
    template = files(__package__).joinpath("page.html.jinja").read_text(encoding="utf-8")
    title = next((block.text for block in blocks if isinstance(block, Heading)), "mbench")
    return environment.from_string(template).render(blocks=blocks, title=title)


def _get_css_class(table: Table, column: int) -> str:
    """Return a column's CSS class. `short` stops a browser from wrapping at hyphens."""
    is_short = all(len(to_plain_text(row[column])) <= MAX_UNWRAPPED_WIDTH for row in table.rows)
    return "number" if table.numeric[column] else "short" if is_short else "long"
