r"""Documents that render for the terminal, Markdown, HTML or LaTeX.

A document is a list of blocks. Every string in it is plain text, which each renderer escapes.

>>> from mbench import document as doc
>>> table = doc.Table(["Method", "Accuracy"], [["svm", doc.strong("91.2")], ["c45", "80.6"]])
>>> print(doc.render([doc.Heading("Scores"), table], "markdown"), end="")
## Scores
<BLANKLINE>
| Method   |   Accuracy |
|:---------|-----------:|
| svm      |   **91.2** |
| c45      |       80.6 |
"""

import importlib
import sys
from collections.abc import Iterable

from mbench.core.errors import create_option_error, suggest_name
from mbench.document.blocks import Block as Block
from mbench.document.blocks import Bullets as Bullets
from mbench.document.blocks import Details as Details
from mbench.document.blocks import Figure as Figure
from mbench.document.blocks import Heading as Heading
from mbench.document.blocks import Paragraph as Paragraph
from mbench.document.blocks import Span as Span
from mbench.document.blocks import Table as Table
from mbench.document.blocks import Text as Text
from mbench.document.blocks import Verbatim as Verbatim
from mbench.document.blocks import code as code
from mbench.document.blocks import muted as muted
from mbench.document.blocks import strong as strong
from mbench.document.blocks import visible as visible
from mbench.document.blocks import warning as warning
from mbench.document.fonts import measure_text as measure_text
from mbench.document.numbers import GAP as GAP
from mbench.document.numbers import decimal as decimal
from mbench.document.numbers import p_value as p_value
from mbench.document.numbers import percent as percent
from mbench.document.numbers import points as points

FORMATS = {"table": "terminal", "markdown": "markdown", "html": "html", "latex": "latex"}
"""Each format, and the module that renders it."""


def render(blocks: Iterable[Block], format: str = "table") -> str:
    """Render a document.

    Parameters
    ----------
    blocks : iterable of Block
        The document.
    format : {"table", "markdown", "html", "latex"}
        `table` is plain text in 80 columns.

    Returns
    -------
    str
        The rendered text.

    Raises
    ------
    InputError
        If `format` is unknown.
    """
    if format not in FORMATS:
        raise create_option_error("format", format, "a known format", suggest_name(format, FORMATS))
    text: str = importlib.import_module(f"{__name__}.{FORMATS[format]}").render(list(blocks))
    return text


def show(blocks: Iterable[Block], format: str = "table") -> None:
    """Print `render(blocks, format)` to standard output. On a terminal, `table` has colour."""
    if format == "table" and sys.stdout.isatty():
        from mbench.document import terminal

        terminal.show(list(blocks))
    else:
        write(render(blocks, format))


def write(text: str) -> None:
    """Print `text`: as UTF-8 to a file or pipe, with control characters escaped to a terminal."""
    if sys.stdout.isatty():
        sys.stdout.write("\n".join(map(visible, text.split("\n"))))
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    else:
        sys.stdout.write(text)
