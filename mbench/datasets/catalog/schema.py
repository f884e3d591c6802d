"""The tables of a catalog, and their validation. Every command imports this module."""

import dataclasses
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mbench.config.reading import Reading
from mbench.core.errors import InputError, suggest_name
from mbench.datasets.catalog.metadata import CHOICES, Metadata

STRING, STRING_LIST = "a quoted string", "a list of quoted strings"
NUMBER, POSITIVE_INTEGER, TABLE = "a number", "a positive integer", "a table"
INTEGER_LIST, STRING_LISTS = "a list of positive integers", "a list of lists of quoted strings"
STRING_TABLE, LIST_TABLE = "a table of quoted strings", "a table of lists of quoted strings"
ITEM_TYPES: dict[str, tuple[type, str]] = {
    STRING_LIST: (list, STRING),
    INTEGER_LIST: (list, POSITIVE_INTEGER),
    STRING_LISTS: (list, STRING_LIST),
    STRING_TABLE: (dict, STRING),
    LIST_TABLE: (dict, STRING_LIST),
}
READING_KEYS = {
    field.name: STRING_LIST if field.default == () else STRING
    for field in dataclasses.fields(Reading)
}
PATH_KEYS = ("file", "stored", "header", "gene_names", "labels", "test", "test_labels")
PARSING_KEYS = {
    **READING_KEYS,
    **dict.fromkeys([*PATH_KEYS, "member", "gene_pattern"], STRING),
    "missing": NUMBER,
    "class_names": STRING_TABLE,
}
DATASET_KEYS = {
    **PARSING_KEYS,
    "where": LIST_TABLE,
    "replicates": STRING_LISTS,
    **dict.fromkeys(["normalize", "description", "citation", "family"], STRING),
    **dict.fromkeys([*CHOICES, "licence", "accession"], STRING),
    **dict.fromkeys(["shape", "class_sizes"], INTEGER_LIST),
    "notes": STRING_LIST,
}
FILE_KEYS = {"url": STRING, "sha256": STRING, "bytes": POSITIVE_INTEGER}
TOP_LEVEL_KEYS = {"datasets": TABLE, "suites": TABLE, "files": TABLE}
# No separator, drive or leading dot, so that the file stays inside the cache on any system.
PLAIN_FILE_NAME = re.compile(r"[^./\\:\x00-\x1f][^/\\:\x00-\x1f]*")


@dataclass(frozen=True)
class RemoteFile:
    """A `[files.NAME]` table: a file to download."""

    name: str
    url: str
    sha256: str
    size: int | None = None


@dataclass(frozen=True)
class DatasetSpec:
    """A `[datasets.NAME]` table. `files` has the resolved value of each of its `PATH_KEYS`."""

    name: str
    catalog: Path
    options: Mapping[str, Any]
    files: Mapping[str, RemoteFile | Path]
    curated: bool

    @property
    def location(self) -> str:
        return f"{self.catalog}: [datasets.{self.name}]"

    @property
    def metadata(self) -> Metadata:
        return Metadata.from_options(self.options)

    @property
    def remotes(self) -> list[RemoteFile]:
        return [file for file in self.files.values() if isinstance(file, RemoteFile)]


def expand_home(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's version raises for "~typo")


def parse_remote(name: str, table: Any) -> RemoteFile:
    check_table(table, FILE_KEYS)
    if not PLAIN_FILE_NAME.fullmatch(name):
        raise InputError("A download needs a plain file name, without a directory.", value=name)
    if not table.get("url", "").startswith(("https://", "http://")):
        raise _create_key_error(table, "url", "a URL that starts with https:// or http://")
    if not re.fullmatch(r"[0-9a-fA-F]{64}", table.get("sha256", "")):
        raise _create_key_error(table, "sha256", "64 hexadecimal digits")
    return RemoteFile(name, table["url"], table["sha256"].lower(), table.get("bytes"))


def parse_options(table: Any) -> dict[str, Any]:
    """Validate a data set's table, and replace the hyphens in its keys with underscores."""
    check_table(table, DATASET_KEYS)
    options = {key.replace("-", "_"): value for key, value in table.items()}
    if len(options) < len(table):
        raise InputError("A key occurs twice, with - and with _.", hint="Remove one.")
    if ("file" in options) == ("stored" in options):
        raise InputError('Expected one data file, as in: file = "x.tsv"', parameter="file")
    for key, choices in {"genes_in": ("rows", "columns"), **CHOICES}.items():
        if key in options and options[key] not in choices:
            raise _create_key_error(options, key, " or ".join(f'"{name}"' for name in choices))
    if "shape" in options and len(options["shape"]) != 2:
        raise _create_key_error(options, "shape", "[sample count, gene count]")
    if "class_sizes" in options and len(options["class_sizes"]) != len(options.get("classes", ())):
        raise _create_key_error(options, "class_sizes", "one count for each of 'classes'")
    if len(set((names := options.get("class_names", {})).values())) < len(names):
        raise _create_key_error(options, "class_names", "a table of distinct names")
    if "replicates" in options and "group" in options:
        raise _create_key_error(options, "replicates", "omitted if 'group' is set")
    for key in PATH_KEYS:
        if "://" in options.get(key, ""):
            hint = """Put the URL under [files."NAME"], as 'url', with its 'sha256'."""
            raise _create_key_error(options, key, "a file name", hint)
    if "gene_pattern" in options:
        try:
            group_count = re.compile(options["gene_pattern"]).groups
        except re.error as error:
            expected = f"a regular expression ({error})"
            raise _create_key_error(options, "gene_pattern", expected) from error
        if group_count != 1 or "gene_names" not in options:
            expected = "a pattern with one capture group, used with 'gene_names'"
            raise _create_key_error(options, "gene_pattern", expected)
    return options


def check_table(
    table: Any, types: Mapping[str, str], subtable_hint: str = "A name with a dot needs quotes."
) -> None:
    if not has_type(table, TABLE):
        raise InputError("Expected a table, with the keys under this heading.", value=table)
    for key, value in table.items():
        if (expected := types.get(key.replace("-", "_"))) is None:
            hint = suggest_name(key, types, len(types))
            hint += f" {subtable_hint}" if has_type(value, TABLE) else ""
            raise InputError(f"Unknown key '{key}'.", value=key, hint=hint)
        if not has_type(value, expected):
            raise _create_key_error(table, key, expected)


def has_type(value: Any, expected: str) -> bool:
    if expected in ITEM_TYPES:
        container, item_type = ITEM_TYPES[expected]
        items = value.values() if isinstance(value, dict) else value
        return isinstance(value, container) and all(has_type(item, item_type) for item in items)
    if expected == POSITIVE_INTEGER:
        return type(value) is int and value > 0
    return type(value) in {STRING: (str,), NUMBER: (int, float), TABLE: (dict,)}[expected]


def _create_key_error(
    table: Mapping[str, Any], key: str, expected: str, hint: str | None = None
) -> InputError:
    message = f"'{key}' must be {expected}; got {repr(table[key]) if key in table else 'nothing'}."
    return InputError(message, parameter=key.replace("-", "_"), value=table.get(key), hint=hint)
