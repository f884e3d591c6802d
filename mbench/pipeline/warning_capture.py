"""Captures the warnings of each fit as its notes, while fits run in several threads."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

MAX_NOTE_LENGTH = 300
_local = threading.local()


@contextmanager
def route_warnings() -> Iterator[None]:
    """Route warnings to their thread for a whole run, since filters are process-wide."""
    with warnings.catch_warnings():
        show_warning = warnings.showwarning

        def route_warning(message: Warning | str, category: type[Warning], *location: Any) -> None:
            if (notes := getattr(_local, "notes", None)) is None:
                show_warning(message, category, *location)
            else:
                notes.append(
                    f"{category.__name__}: {' '.join(str(message).split())}"[:MAX_NOTE_LENGTH]
                )

        warnings.simplefilter("always")
        for category in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
            warnings.simplefilter("ignore", category)
        warnings.showwarning = route_warning  # type: ignore[assignment]
        yield


@contextmanager
def capture_warnings() -> Iterator[list[str]]:
    """Yield a list that receives the warnings of this thread inside the block."""
    outer = getattr(_local, "notes", None)
    notes: list[str] = []
    _local.notes = notes
    try:
        yield notes
    finally:
        _local.notes = outer
