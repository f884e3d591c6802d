"""Writes a new plugin package from the files in `template/`."""

import importlib.util
import re
from pathlib import Path
from string import Template

from mbench.core.errors import InputError, format_option
from mbench.registry.discovery import Registry

TEMPLATE = Path(__file__).with_name("template")
NAME_PATTERN = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
MAX_NAME_LENGTH = 40
RESERVED_NAMES = ("all", "none", "batch-only")


def write_package(name: str, directory: Path | None = None) -> Path:
    """Write the package `mbench-NAME`, which provides the method NAME, and return its directory."""
    if not NAME_PATTERN.fullmatch(name) or len(name) > MAX_NAME_LENGTH:
        hint = (
            f"Use up to {MAX_NAME_LENGTH} lowercase letters, digits and single hyphens, starting "
            f"with a letter, as in my-method. {format_option('output')} sets the directory."
        )
        raise InputError(f"Invalid method name {name!r}.", parameter="name", value=name, hint=hint)
    words = re.split("[-_]", name)
    fields = {
        "name": name,
        "package": "-".join(["mbench", *words]),
        "module": "_".join(["mbench", *words]),
        "cls": "".join(map(str.capitalize, words)) + "Classifier",
    }
    directory = directory or Path(fields["package"])
    try:
        if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
            hint = f"Pass a new or empty directory as {format_option('output')}."
            raise InputError("already exists.", source=directory, parameter="output", hint=hint)
        _check_name_available(name, fields["module"])
        for source in TEMPLATE.rglob("*.in"):
            parts = source.relative_to(TEMPLATE).with_suffix("").parts
            target = directory.joinpath(*(fields["module"] if p == "module" else p for p in parts))
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("x", encoding="utf-8") as file:
                file.write(Template(source.read_text(encoding="utf-8")).substitute(fields))
    except OSError as error:
        message = f"cannot be written: {error.strerror}."
        raise InputError(message, source=directory, parameter="output") from error
    return directory


def _check_name_available(name: str, module: str) -> None:
    if name in RESERVED_NAMES:
        message = f"The name '{name}' is reserved."
    elif entries := Registry().entries["classifiers"].get(name):
        message = f"{entries[0].package} already provides a method '{name}'."
    elif importlib.util.find_spec(module):
        message = f"A module named {module} is already installed."
    else:
        return
    raise InputError(message, parameter="name", value=name, hint="Choose another name.")
