"""The blocks and inline spans of a document."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

type Style = Literal["plain", "strong", "code", "warning", "muted"]

NUMBER = re.compile(r"!?[-+<>]?[\d.]+(e[-+]?\d+)?(%|\W.{0,18})?")
"""A number, optionally followed by a marker or an interval."""


class Span(NamedTuple):
    """Styled text. Some formats omit some styles, so `text` must be clear without `style`."""

    text: str
    style: Style = "plain"


type Text = str | Span | list[str | Span]
"""Plain text, styled text, or a list of both that is joined without spaces."""


def strong(text: str) -> Span:
    """Style `text` as bold, as for the best score."""
    return Span(text, "strong")


def code(text: str) -> Span:
    """Style `text` as code."""
    return Span(text, "code")


def warning(text: str) -> Span:
    """Style `text` as a warning, as for a leaky score or a failure."""
    return Span(text, "warning")


def muted(text: str) -> Span:
    """Style `text` as secondary, as for an interval."""
    return Span(text, "muted")


def visible(text: str) -> str:
    r"""Escape the non-printable characters of `text`, as `\x1b`."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def to_spans(text: Text) -> list[Span]:
    """Convert `text` to spans with non-printable characters escaped."""
    parts = text if isinstance(text, list) else [text]
    spans = (Span(part) if isinstance(part, str) else part for part in parts)
    return [Span(visible(span.text), span.style) for span in spans if span.text]


def to_plain_text(text: Text) -> str:
    return visible(text) if isinstance(text, str) else "".join(s.text for s in to_spans(text))


@dataclass(frozen=True)
class Heading:
    """A heading. Level 1 is the document's title."""

    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]


@dataclass(frozen=True)
class Verbatim:
    """Preformatted lines, such as a tree."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Table:
    """A table. Numeric columns are right-aligned and never wrapped.

    Attributes
    ----------
    caption, note : Text
        The text above and below the table.
    keys : int
        The number of leading columns that identify a row. A split table repeats them.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[Text]]
    caption: Text = ""
    note: Text = ""
    keys: int = 1

    @cached_property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds only numbers and short placeholders."""
        return [
            column >= self.keys and _is_numeric([to_plain_text(row[column]) for row in self.rows])
            for column in range(len(self.columns))
        ]


def _is_numeric(cells: Sequence[str]) -> bool:
    words = [cell for cell in cells if not NUMBER.fullmatch(cell)]
    has_numbers = len(words) < len(cells) or set(words) <= {
        "-",
        "failed",
        "not run",
        "partial",
        "leader",
    }
    return has_numbers and all(len(word) <= 8 for word in words)


@dataclass(frozen=True)
class Figure:
    """An image. Markdown links to `path`, HTML embeds `svg`, and the other formats skip it."""

    path: str
    svg: bytes
    title: str
    caption: Text = ""


@dataclass(frozen=True)
class Details:
    """A section that Markdown and HTML collapse under `title`."""

    title: str
    blocks: Sequence[Block]


type Block = Heading | Paragraph | Bullets | Verbatim | Table | Figure | Details


def flatten_blocks(blocks: Iterable[Block]) -> Iterator[Block]:
    """Replace each `Details` with a heading and its blocks."""
    for block in blocks:
        if isinstance(block, Details):
            yield Heading(block.title, 3)
            yield from flatten_blocks(block.blocks)
        else:
            yield block
