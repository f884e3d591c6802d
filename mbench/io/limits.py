"""Size limits, which readers check before they allocate."""

from contextlib import suppress
from pathlib import Path

import psutil

from mbench.core.errors import InputError

MAX_SAMPLES, MAX_FEATURES, MAX_CELLS = 1_000_000, 5_000_000, 10_000_000_000
BYTES_PER_CELL = 16  # The parsed matrix, and one copy in its final memory order.
MAX_UNCHECKED_BYTES = 1 << 20
HINT = "Keep fewer samples or genes."


def check_size(rows: int, columns: int, extra_bytes: int = 0) -> None:
    """Check that a table is within the size limits and fits in the free memory.

    Parameters
    ----------
    rows, columns : int
        The shape, in either orientation.
    extra_bytes : int, default 0
        The memory that the parser needs in addition to the matrix.

    Raises
    ------
    InputError
        If the table is too large.
    """
    check_shape(min(rows, columns), max(rows, columns))
    required = rows * columns * BYTES_PER_CELL + extra_bytes
    if required > MAX_UNCHECKED_BYTES and required > (free := get_free_memory()):
        subject = f"a table of {rows:,} x {columns:,}" if rows * columns else "the file"
        message = f"reading {subject} takes at least {required / 1e9:,.1f} GB of memory"
        raise InputError(f"{message}, and {free / 1e9:,.1f} GB is free.", hint=HINT)


def check_shape(samples: int, features: int) -> None:
    if samples > MAX_SAMPLES or features > MAX_FEATURES or samples * features > MAX_CELLS:
        limits = f"{MAX_SAMPLES:,} samples, {MAX_FEATURES:,} features and {MAX_CELLS:,} cells"
        message = f"a table of {samples:,} x {features:,} exceeds the limits of {limits}."
        raise InputError(message, value=(samples, features), hint=HINT)


def get_free_memory() -> int:
    """Return the bytes available to this process, within its cgroup's limit if it has one."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
        free = min(free, limit - psutil.Process().memory_info().rss)
    return int(free)
