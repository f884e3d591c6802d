"""Dispatch of a file to the reader that is registered for its suffix."""

import lzma
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mbench.config.reading import Reading
from mbench.core.errors import InputError, format_exception, format_option, set_error_source
from mbench.io.grid import Grid
from mbench.io.table import Table
from mbench.registry.discovery import Registry

type Reader = Callable[[Path, Reading], object]
# The options that select a part of a file, and the formats that have such parts. Layout inference
# checks `layer`, which may also select one of several measures in a plain table.
SELECTORS = {"sheet": "a workbook", "object": "an R file or a GEO family"}
DEFAULT_SELECTORS = ("sheet",)  # Those of a reader with no `options` attribute.
DEFAULT_SUFFIX = ".txt"


def read_file(path: Path, reading: Reading, registry: Registry) -> Grid | Table:
    """Read the data. `sheet` or `object` raises `InputError` if no reader uses it."""
    with set_error_source(path):
        check_selectors(reading, registry, get_selectors(path, registry))
    return _call_reader(_find_reader(path, registry), path, reading)


def read_cohort(path: Path, reading: Reading, registry: Registry) -> Grid | Table:
    """Read a test cohort. The training file's `sheet` and `object` apply only if it needs them."""
    reader = _find_reader(path, registry)
    if reading.sheet is not None or reading.object is not None:
        with suppress(InputError):
            return _call_reader(reader, path, replace(reading, sheet=None, object=None))
    return _call_reader(reader, path, reading)


def read_sample_sheet(
    path: Path, reading: Reading, registry: Registry, data_path: Path | None = None
) -> Grid | Table:
    """Read a sample sheet. It gets `sheet` and `object` if the data's reader does not use them."""
    used = get_selectors(data_path, registry) if data_path else ()
    options = {name: getattr(reading, name) for name in SELECTORS if name not in used}
    reader = _find_reader(path, registry)
    reader = getattr(reader, "sample_sheet_reader", None) or reader
    return _call_reader(reader, path, Reading(label=reading.label, **options))


def check_selectors(reading: Reading, registry: Registry, used: tuple[str, ...] = ()) -> None:
    """Reject `sheet` and `object`, unless in `used` or used by the sample sheet."""
    if reading.labels:
        used += get_selectors(Path(reading.labels), registry)
    for name, formats in SELECTORS.items():
        if (value := getattr(reading, name)) is not None and name not in used:
            message = f"{format_option(name)} applies only to {formats}."
            raise InputError(message, parameter=name, value=value, hint="Omit it.")


def _find_reader(path: Path, registry: Registry) -> Reader:
    """Load the reader with the longest matching suffix, or else the text reader."""
    name = path.name.lower().removesuffix(".gz")
    suffixes = [s for s in registry.list_names("readers") if name.endswith(s.lower())]
    with set_error_source(path):
        reader: Reader = registry.get(
            "readers", max(suffixes, key=len, default=DEFAULT_SUFFIX)
        ).load()
    return reader


def get_selectors(path: Path, registry: Registry) -> tuple[str, ...]:
    """Return those of `sheet`, `object` and `layer` that the reader of `path` uses."""
    return tuple(getattr(_find_reader(path, registry), "options", DEFAULT_SELECTORS))


def _call_reader(reader: Reader, path: Path, reading: Reading) -> Grid | Table:
    with set_error_source(path):
        try:
            if not path.stat().st_size and path.is_file():
                raise InputError("the file is empty.")
            content = reader(path, reading)
        except InputError as error:  # A reader may have put the path in the message itself.
            error.message = error.message.removeprefix(f"{path}: ")
            raise
        except MemoryError:
            raise
        except Exception as error:  # Each parsing library has its own exception types.
            raise _convert_error(error) from error
        return content if isinstance(content, Grid) else _validate_table(content)


def _convert_error(error: Exception) -> InputError:
    if isinstance(error, UnicodeError):
        hint = 'Save it as UTF-8 (in Excel, "CSV UTF-8").'
        hint += " If it is not text, `mbench list` shows the formats."
        return InputError("this is not UTF-8 text.", hint=hint)
    if isinstance(error, EOFError | zlib.error | lzma.LZMAError):
        return InputError("the file is truncated or corrupt.", hint="Copy it again.")
    if isinstance(error, OSError):
        return InputError(f"cannot be read: {error.strerror or error}.")
    return InputError(f"the file is corrupt, or has the wrong suffix: {format_exception(error)}")


def _validate_table(table: object) -> Table:
    """Check a reader's result, so that a plugin's bug cannot misalign names and values."""
    if not isinstance(table, Table):
        raise InputError(f"its reader must return a Table or a Grid, not {type(table).__name__}.")
    columns = [*table.annotations.values(), *([] if table.samples is None else [table.samples])]
    shape = table.values.shape
    if shape[1:] != (len(table.genes),) or any(len(cells) != shape[0] for cells in columns):
        raise InputError(f"its reader returned names that do not fit the matrix's shape {shape}.")
    if table.label is not None and table.label not in [*table.annotations, *table.genes]:
        raise InputError(f"its reader names the label {table.label!r}, but gave no such column.")
    return table
