"""How an option is declared and converted. `Study` and `Reading` hold the declarations.

A converter takes a value from Python, TOML or the command line. It returns the normalised value,
or raises `UnexpectedValueError` with a description of what it expected.
"""

import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any


class UnexpectedValueError(Exception):
    """The argument describes the expected value, such as "an integer >= 0"."""


@dataclass(frozen=True)
class Option:
    """One option of the command line, of study files and of the Python API."""

    convert: Callable[[Any], Any]
    metavar: str | None
    help: str
    cli_type: Any = str | None
    aliases: tuple[str, ...] = ()
    is_path: bool = False


def declare_option(default: Any, *arguments: Any, **keywords: Any) -> Any:
    """Create a dataclass field that carries an `Option`. A `dict` default is a factory."""
    metadata = {Option: Option(*arguments, **keywords)}
    if default is dict:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def collect_options(cls: Any) -> dict[str, Option]:
    return {item.name: item.metadata[Option] for item in fields(cls) if item.metadata}


def is_array_pair(item: Any) -> bool:
    """Return whether `item` is `(X, y)` rather than two data sets."""
    if not isinstance(item, tuple) or len(item) != 2:
        return False
    return isinstance(item[0], list) or hasattr(item[0], "shape")


def to_tuple(value: Any) -> tuple[Any, ...]:
    is_sequence = isinstance(value, list | tuple | set) and not is_array_pair(value)
    return tuple(value) if is_sequence else (value,)


def to_sources(value: Any) -> tuple[Any, ...]:
    items = to_tuple(value)
    if not items or any(isinstance(item, int | float | dict) for item in items):
        raise UnexpectedValueError("one or more names or files")
    return items


def to_labelled_specs(value: Any) -> dict[str, Any]:
    """Map the label shown in reports to a spec or an estimator. `NAME=SPEC` sets the label."""
    if isinstance(value, Mapping):
        for spec in value.values():
            _derive_label(spec)
        return {str(label).strip(): spec for label, spec in value.items()}
    specs: dict[str, Any] = {}
    for spec in to_tuple(value):
        label = _derive_label(spec)
        if isinstance(spec, str) and (named := re.fullmatch(r"([^:=]+)=(.+)", label)):
            label, spec = named[1].strip(), named[2].strip()
            if specs.get(label, spec) != spec:
                raise UnexpectedValueError(f"specs with distinct names, but two are {label}")
        if label in specs and not isinstance(spec, str):
            raise UnexpectedValueError(f"a dict of names, since two estimators are called {label}")
        specs[label] = spec
    if not specs:
        raise UnexpectedValueError("at least one spec, or omitted for the defaults")
    return specs


def _derive_label(spec: Any) -> str:
    if isinstance(spec, list | tuple):
        return "+".join(map(_derive_label, spec))
    if isinstance(spec, str):
        return spec.strip()
    if isinstance(spec, int | float | dict):
        raise UnexpectedValueError('a spec such as "svm:C=10"')
    return str(getattr(spec, "__name__", type(spec).__name__))


def to_string(value: Any) -> str:
    if isinstance(value, bool) or not (
        isinstance(value, str | os.PathLike | float) or hasattr(value, "__index__")
    ):
        raise UnexpectedValueError("one name")
    if getattr(value, "ndim", 0):
        raise UnexpectedValueError("one name")
    return str(value)


def to_strings(value: Any) -> tuple[str, ...]:
    return tuple(map(to_string, value.tolist() if hasattr(value, "tolist") else to_tuple(value)))


def to_name_list(value: Any) -> tuple[str, ...]:
    """Convert a sequence of names, or one string of comma-separated names."""
    names = value.split(",") if type(value) is str else to_strings(value)
    return tuple(name.strip() for name in names)


def to_count(value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not 0 <= value < 2**63:
        raise UnexpectedValueError("an integer >= 0")
    return int(value)


def to_sizes(value: Any) -> tuple[int, ...]:
    names = to_name_list(list(value) if isinstance(value, range) else value)
    if not names or not all(name.isdecimal() and int(name) > 0 for name in names):
        raise UnexpectedValueError("integers >= 1, such as 5,10,20")
    return tuple(sorted(set(map(int, names))))


def to_flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise UnexpectedValueError("true or false")
    return value


def to_seconds(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
        raise UnexpectedValueError("a number of seconds > 0")
    return float(value)


def to_identifier(value: Any) -> str:
    return to_string(value).strip().lower().replace("-", "_").replace(" ", "_")


def create_choice_converter(*choices: str) -> Callable[[Any], str]:
    def to_choice(value: Any) -> str:
        for choice in choices:
            if to_identifier(choice) == to_identifier(value):
                return choice
        raise UnexpectedValueError(" or ".join(choices))

    return to_choice
