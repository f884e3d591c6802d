"""The error for invalid usage or input, and helpers that format it."""

import difflib
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

COMMAND_LINE: ContextVar[bool] = ContextVar("COMMAND_LINE", default=False)
"""Whether `format_option` writes flags instead of Python parameters. The CLI sets it."""


class InputError(ValueError):
    """Invalid usage or input. The command prints it without a traceback, and exits with status 2.

    Parameters
    ----------
    message : str
        What is wrong, and where.
    source : object, optional
        The file or data set at fault.
    parameter : str, optional
        The Python name of the option that is invalid, or that resolves the error.
    value : object, optional
        The offending value.
    hint : str, optional
        How to resolve the error.
    """

    def __init__(
        self,
        message: str,
        *,
        source: object = None,
        parameter: str | None = None,
        value: object = None,
        hint: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message, self.parameter, self.value, self.hint = message, parameter, value, hint
        self.source = None if source is None else str(source)

    def __str__(self) -> str:
        text = f"{self.message} {self.hint}" if self.hint else self.message
        return f"{self.source}: {text}" if self.source else text


class UnavailableError(InputError):
    """A data set could not be downloaded. A study records this, and goes on with the others."""


def format_option(parameter: str, value: object = None) -> str:
    """Format an option as the caller types it: `--genes-in rows`, or `genes_in='rows'`."""
    if COMMAND_LINE.get():
        flag = f"--{parameter.replace('_', '-')}"
        return flag if value is None or value is True else f"{flag} {value}"
    return parameter if value is None else f"{parameter}={value!r}"


def create_option_error(
    parameter: str, value: object, expected: str, hint: str | None = None
) -> InputError:
    """Create an error such as "jobs must be an integer >= 1; got 0"."""
    message = f"{format_option(parameter)} must be {expected}; got {reprlib.repr(value)}."
    return InputError(message, parameter=parameter, value=value, hint=hint)


@contextmanager
def set_error_source(source: object) -> Iterator[None]:
    """Attribute each `InputError` that has no source yet to `source`."""
    try:
        yield
    except InputError as error:
        error.source = error.source or str(source)
        raise


def suggest_name(name: str, known: Iterable[str], max_count: int = 20) -> str:
    """Return a sentence with the known name nearest to `name`, or else with the choices."""
    names = list(known)
    by_lower = {known_name.lower(): known_name for known_name in names}
    if matches := difflib.get_close_matches(name.lower(), by_lower, n=1):
        return f"Did you mean '{by_lower[matches[0]]}'?"
    if not names:
        return "There are none."
    suffix = ", ..." if len(names) > max_count else "."
    return f"Choose from: {', '.join(names[:max_count])}{suffix}"


def format_exception(error: BaseException) -> str:
    """Format an exception as one line."""
    text = " ".join(str(error).split())
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
