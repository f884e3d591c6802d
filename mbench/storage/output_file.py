"""Protects existing files from a command's single output file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mbench.core.errors import InputError, format_option


def check_output_file(path: Path, inputs: Iterable[Any], force: bool) -> None:
    """Raise `InputError` if writing `path` would replace an input, or any file without `force`."""
    details: dict[str, Any] = {"source": path, "parameter": "output", "hint": "Name another file."}
    if not path.exists():
        if not next(parent for parent in path.absolute().parents if parent.exists()).is_dir():
            raise InputError("its directory is a file.", **details)
        return
    if not path.is_file():
        raise InputError("this is not a regular file.", **details)
    files = (Path(item).expanduser() for item in inputs if isinstance(item, str | Path))
    if any(file.exists() and file.samefile(path) for file in files):
        raise InputError("the output would overwrite this input.", **details)
    if not force:
        hint = f"Name another, or pass {format_option('force', True)} to replace it."
        raise InputError("the file exists.", source=path, parameter="force", hint=hint)
