"""Recognises a model file, without the imports that reading one needs."""

import os
from pathlib import Path

SUFFIX = ".mbench"
MANIFEST = "mbench-model.json"
"""The archive's first member. Its name, at `NAME_OFFSET`, identifies even a truncated file."""
NAME_OFFSET = 30


def is_model_file(path: Path) -> bool:
    """Return whether `path` is meant as a model, by its suffix or by its first bytes."""
    return path.suffix.lower() == SUFFIX or (os.path.isfile(path) and has_signature(path))  # noqa: PTH113


def has_signature(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(NAME_OFFSET + len(MANIFEST))[NAME_OFFSET:] == MANIFEST.encode()
    except OSError:
        return False
