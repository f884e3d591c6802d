"""Opens plain or gzipped files, and checks their size before they are parsed."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from mbench import InputError, check_size
from mbench_formats.signatures import HEAD_SIZE, check_signature

# Larger chunks cause page faults in each temporary array, which triples the time to count lines.
CHUNK_SIZE, CHUNKS_PER_SIZE_CHECK = 1 << 18, 128
MAX_LINE_LENGTH = 1 << 27

type Lines = Iterator[tuple[int, str]]


def find_sibling(path: Path, suffix: str) -> Path:
    """Find the file with the same stem and `suffix`, which may be in upper case or gzipped."""
    plain = path.with_suffix("") if _is_gzipped(path) else path
    if plain.suffix.lower() == suffix:
        return path
    paths = [plain.with_name(plain.stem + s) for s in (suffix, suffix.upper(), f"{suffix}.gz")]
    return next(filter(Path.is_file, paths), paths[0])


@contextmanager
def open_text(path: Path, is_long: bool = False) -> Iterator[tuple[TextIO, int]]:
    """Yield the stream of a text file, and an upper bound on its line count.

    With `is_long`, a line holds one value, not a row, so the limit on rows does not apply.
    """
    max_count = _count_lines(path, is_long)
    with (gzip.open if _is_gzipped(path) else open)(path, "rt", encoding="utf-8-sig") as stream:
        yield stream, max_count


@contextmanager
def open_lines(path: Path) -> Iterator[tuple[Lines, int]]:
    """Yield the numbered lines of a text file, and an upper bound on their count."""
    with open_text(path) as (stream, max_count):
        yield enumerate(stream, 1), max_count


def open_binary(path: Path, *signatures: str) -> Path | io.BytesIO:
    """Return a seekable source: `path` itself, or the decompressed content of a gzipped file.

    A known format other than `signatures` raises `InputError`.
    """
    check_signature(next(_iter_chunks(path, HEAD_SIZE), (b"", 1))[0], *signatures)
    if not _is_gzipped(path):
        return path
    buffer = io.BytesIO()
    for chunk_count, (chunk, size_ratio) in enumerate(_iter_chunks(path), 1):
        buffer.write(chunk)
        if chunk_count % CHUNKS_PER_SIZE_CHECK == 0:
            check_size(0, 0, int(2 * buffer.tell() * size_ratio))
    buffer.seek(0)
    return buffer


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _count_lines(path: Path, is_long: bool) -> int:
    line_count, line_length = 1, 0
    for chunk_count, (chunk, size_ratio) in enumerate(_iter_chunks(path), 1):
        if chunk_count == 1:
            check_signature(chunk)
        if b"\0" in chunk:
            raise UnicodeError
        codes = np.frombuffer(chunk, np.uint8)
        is_newline = codes == ord("\n")
        if b"\r" in chunk:
            is_return = codes == ord("\r")
            is_newline[1:] &= ~is_return[:-1]
            is_newline |= is_return
        line_count += int(np.count_nonzero(is_newline))
        line_length = 0 if is_newline.any() else line_length + len(chunk)
        if line_length > MAX_LINE_LENGTH:
            raise InputError(f"line {line_count:,} exceeds the limit of {MAX_LINE_LENGTH:,} bytes.")
        if chunk_count % CHUNKS_PER_SIZE_CHECK == 0:
            # Extrapolate at 16 bytes per field. Halve it, since the rest may compress less well.
            size = max(16 * max(map(chunk.count, (b",", b"\t", b";", b" "))), CHUNK_SIZE)
            size //= 4 if is_long else 1
            row_count = 0 if is_long else line_count
            check_size(row_count, 1, int(size * chunk_count * max(1, size_ratio / 2)))
    check_size(0 if is_long else line_count - 1, 1)
    return line_count


def _iter_chunks(path: Path, chunk_size: int = CHUNK_SIZE) -> Iterator[tuple[bytes, float]]:
    """Yield each decompressed chunk, with the file size divided by the bytes read so far."""
    if path.exists() and not path.is_file():
        raise InputError("this is not a regular file.", hint="Save the data to a file.")
    size = path.stat().st_size
    with path.open("rb") as raw:
        if _is_gzipped(path):
            check_signature(raw.peek(HEAD_SIZE), "gzip")
        stream = gzip.GzipFile(fileobj=raw) if _is_gzipped(path) else raw
        while chunk := stream.read(chunk_size):
            yield chunk, size / raw.tell()
