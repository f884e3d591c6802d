"""Converts a model's objects to JSON and binary members, and back.

A JSON object has one of these forms; other JSON values stand for themselves.

- `{"type": NAME, "fields": {...}}`: an object of `model_schema.toml`.
- `{"array": MEMBER, "dtype": ..., "shape": [...]}`: numbers in C order.
- `{"records": {FIELD: array}}`, `{"tuple": [...]}`, `{"dict": [[key, value]]}`, `{"float": "nan"}`.
- `{"skops": MEMBER}`: a third-party estimator.
"""

import importlib.resources
import math
import os
import pkgutil
import tomllib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from mbench.core.errors import InputError, format_exception


class StoredType(NamedTuple):
    """A table of the schema. `attributes` maps each field in the file to its attribute."""

    path: str
    attributes: dict[str, str]
    omitted: list[str]


def _read_schema() -> Iterator[tuple[str, StoredType]]:
    text = importlib.resources.read_text(__name__, "model_schema.toml", encoding="utf-8")
    for name, table in tomllib.loads(text).items():
        attributes = {field.split("=")[0]: field.split("=")[-1] for field in table["fields"]}
        yield name, StoredType(table["class"], attributes, table.get("omitted", []))


TYPES = dict(_read_schema())
_NAMES = {stored.path: name for name, stored in TYPES.items()}


def get_type_name(value: object) -> str | None:
    """Return the name under which `value` is stored as data; None for any other type."""
    return _NAMES.get(f"{type(value).__module__}:{type(value).__qualname__}")


class Encoder:
    """Encodes values as JSON, and collects the `members` that it refers to."""

    def __init__(self) -> None:
        self.members: dict[str, bytes] = {}

    def encode_value(self, value: Any) -> Any:
        if name := get_type_name(value):
            return {"type": name, "fields": self._encode_fields(value, TYPES[name])}
        match value:
            case np.generic():
                return self.encode_value(value.item())
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case os.PathLike():
                return os.fspath(value)
            case list():
                return list(map(self.encode_value, value))
            case tuple():
                return {"tuple": self.encode_value(list(value))}
            case dict():
                return {"dict": [self.encode_value(list(item)) for item in value.items()]}
            case np.ndarray() if value.dtype.names:
                return {
                    "records": {key: self.encode_value(value[key]) for key in value.dtype.names}
                }
            case np.ndarray() if value.dtype.kind in "biuf":
                member = self._add_member("bin", value.tobytes())
                return {"array": member, "dtype": value.dtype.str, "shape": value.shape}
        return {"skops": self._add_member("skops", _dump_third_party(value))}

    def _encode_fields(self, value: Any, stored: StoredType) -> dict[str, Any]:
        state = value._asdict() if hasattr(value, "_asdict") else vars(value)
        if unknown := state.keys() - {*stored.attributes.values(), *stored.omitted}:
            raise TypeError(f"model_schema.toml lacks {sorted(unknown)} of {stored.path}.")
        attributes = stored.attributes.items()
        return {key: self.encode_value(state[name]) for key, name in attributes if name in state}

    def _add_member(self, suffix: str, content: bytes) -> str:
        name = f"{len(self.members)}.{suffix}"
        self.members[name] = content
        return name


def _dump_third_party(value: object) -> bytes:
    import skops.io

    try:
        content: bytes = skops.io.dumps(value)
        # skops writes a lambda or a local class without complaint, but cannot load it.
        skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))
    except Exception as error:
        raise InputError(
            f"skops cannot store {type(value).__name__}: {format_exception(error)}",
            parameter="method",
            hint="Its classes and functions must be importable by name.",
        ) from error
    return content


class Decoder:
    """Decodes JSON. It creates only the schema's types, and what `load_third_party` returns."""

    def __init__(
        self, read_member: Callable[[str], bytes], load_third_party: Callable[[bytes], Any]
    ) -> None:
        self._read_member, self._load_third_party = read_member, load_third_party

    def decode_value(self, node: Any) -> Any:
        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                return list(map(self.decode_value, node))
            case {"type": name, "fields": dict(fields)}:
                return self._decode_object(TYPES[name], fields)
            case {"float": str(text)}:
                return float(text)
            case {"tuple": list(items)}:
                return tuple(self.decode_value(items))
            case {"dict": list(items)}:
                return dict(self.decode_value(items))
            case {"records": dict(fields)}:
                columns = {name: self.decode_value(column) for name, column in fields.items()}
                dtype = np.dtype([(name, each.dtype) for name, each in columns.items()], align=True)
                return np.rec.fromarrays(list(columns.values()), dtype).view(dtype, np.ndarray)
            case {"array": name, "dtype": str(code), "shape": shape} if code[1:2] in set("biuf"):
                stored = np.dtype(code)
                array = np.frombuffer(self._read_member(name), stored).reshape(shape)
                return array.astype(stored.newbyteorder("="))
            case {"skops": name}:
                return self._load_third_party(self._read_member(name))
        raise ValueError(f"unknown kind of value with the keys {list(node)[:3]}")

    def _decode_object(self, stored: StoredType, fields: dict[str, Any]) -> Any:
        cls, attributes = pkgutil.resolve_name(stored.path), stored.attributes
        state = {attributes[key]: self.decode_value(node) for key, node in fields.items()}
        if not issubclass(cls, BaseEstimator):
            return cls(**state)
        estimator = cls()
        vars(estimator).update(state)
        if hasattr(estimator, "check_fitted_state"):
            estimator.check_fitted_state()
        return estimator
