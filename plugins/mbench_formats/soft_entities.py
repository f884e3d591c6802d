"""Splits a SOFT file into entities and tables, without visiting each line of a table."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import TextIO

from mbench import InputError
from mbench_formats.files import CHUNK_SIZE, Lines
from mbench_formats.rows import iter_tab_lines, split_fields

TABLE_BEGIN = re.compile(r"!\w+_table_begin", re.IGNORECASE)
TABLE_END = re.compile(r"!\w+_table_end", re.IGNORECASE)
NON_SPACE = re.compile(r"\S")

type Block = tuple[int, str]  # The number of the first line, and the text of whole lines.


@dataclass
class Entity:
    kind: str
    name: str
    attributes: list[tuple[str, str]] = field(default_factory=list)

    def get_values(self, key: str) -> list[str]:
        return [value for name, value in self.attributes if name.lower() == key]

    def get_value(self, key: str) -> str:
        return next(iter(self.get_values(key)), "")


def iter_tables(
    stream: TextIO, entities: list[Entity]
) -> Iterator[tuple[list[str], Iterator[Block]]]:
    """Append to `entities`, and yield the header and the body of the last entity's table."""
    blocks = _iter_blocks(stream)
    for number, line in split_blocks(blocks):
        key, separator, value = (part.strip() for part in line.partition("="))
        if key.startswith("^") and separator:
            entities.append(Entity(key[1:].lower(), value))
        elif key and not entities:
            message = f"line {number}: expected an entity such as ^SERIES = ...; got {key[:40]!r}."
            raise InputError(message, value=key)
        elif TABLE_BEGIN.match(key):
            header, body = _split_header(_iter_table_blocks(blocks))
            yield header, body
            for _ in body:
                pass
        elif key.startswith(("!", "#")):
            entities[-1].attributes.append((key, value))


def split_blocks(blocks: Iterable[Block]) -> Lines:
    """Yield the numbered lines, without their terminators."""
    for number, text in blocks:
        yield from enumerate(text.removesuffix("\n").split("\n"), number)


def _iter_blocks(stream: TextIO) -> Iterator[Block]:
    """Yield each line that contains `!` as a block, and the lines between those in few blocks."""
    number = 1
    while chunk := stream.read(CHUNK_SIZE) + stream.readline():
        start = 0
        while start < len(chunk):
            stop = len(chunk)
            if (mark := chunk.find("!", start)) >= 0:
                stop = chunk.rfind("\n", start, mark) + 1 or chunk.find("\n", mark) + 1 or stop
            yield number, chunk[start:stop]
            number, start = number + chunk.count("\n", start, stop), stop


def _iter_table_blocks(blocks: Iterator[Block]) -> Iterator[Block]:
    for number, text in blocks:
        if TABLE_END.match(text):
            return
        yield number, text
    raise InputError("the file is truncated: its last table has no end.", hint="Download it again.")


def _split_header(blocks: Iterator[Block]) -> tuple[list[str], Iterator[Block]]:
    """Return the fields of the first non-blank line, and the blocks after it."""
    for number, text in blocks:
        if match := NON_SPACE.search(text):
            stop = text.find("\n", match.start()) + 1 or len(text)
            _, line = next(iter_tab_lines(split_blocks([(number, text[:stop])])), (0, ""))
            rest = [(number + text.count("\n", 0, stop), text[stop:])] if stop < len(text) else []
            return split_fields(line.rstrip(), "\t"), chain(rest, blocks)
    return [""], blocks
