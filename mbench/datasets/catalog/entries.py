"""Registry entries from TOML catalogs. Every command imports this module."""

import functools
import logging
import os
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mbench.core.errors import InputError, set_error_source
from mbench.datasets.catalog import schema
from mbench.datasets.catalog.schema import DatasetSpec, RemoteFile, expand_home
from mbench.registry.discovery import Entry, Registry

if TYPE_CHECKING:
    from mbench.core.dataset import Dataset

DEFAULT_CATALOG_NAME = "datasets.toml"


class CatalogDataset(DatasetSpec):
    """The callable that the `mbench_datasets` hook returns for a catalog's data set."""

    @property
    def description(self) -> str:
        """The text of `mbench list NAME`. The first line is the summary."""
        summary = self.options.get("description") or self.options.get("file", self.name)
        fields = [f"{title}: {text}" for title, text in self.metadata.format_fields().items()]
        details = ["\n".join(fields), self.options.get("citation"), *self.options.get("notes", ())]
        return "\n\n".join(filter(None, [summary, *details]))

    def __call__(self) -> Dataset:
        from mbench.datasets.catalog.loader import load_catalog_dataset  # imports NumPy

        return load_catalog_dataset(self, Registry())


def read_catalog(
    path: str | Path, directory: Path | None = None, curated: bool = False
) -> dict[str, CatalogDataset | list[str]]:
    """Read a catalog's data sets and suites.

    Parameters
    ----------
    path : str or Path
        The TOML file.
    directory : Path, optional
        The base of its relative paths. By default, the catalog's directory.
    curated : bool, default False
        If true, the data sets are read exactly as their entries say, with no inference, no audit
        and none of the readers' notes. A sample sheet must then be in the order of the data.

    Returns
    -------
    dict
        A loader for each data set and a list of names for each suite, for `mbench_datasets`.

    Raises
    ------
    InputError
        If the file is unreadable or invalid.
    """
    path = Path(path)
    with set_error_source(path):
        text = _read_text(path)
    return dict(_parse_catalog(text, path, directory or path.absolute().parent, curated))


@functools.lru_cache(maxsize=8)
def _parse_catalog(
    text: str, path: Path, base_directory: Path, curated: bool
) -> dict[str, CatalogDataset | list[str]]:
    """Parse and validate once, since each `Registry` reads the built-in catalog."""
    remotes: dict[str, RemoteFile] = {}
    entries: dict[str, CatalogDataset | list[str]] = {}
    with set_error_source(path):
        document = _parse_toml(text)
        hint = "Define each data set under [datasets.NAME]."
        schema.check_table(document, schema.TOP_LEVEL_KEYS, hint)
        for name, table in document.get("files", {}).items():
            with set_error_source(f'{path}: [files."{name}"]'):
                remotes[name] = schema.parse_remote(name, table)
        for name, table in document.get("datasets", {}).items():
            with set_error_source(f"{path}: [datasets.{name}]"):
                options = schema.parse_options(table)
            files = {
                key: remotes.get(options[key]) or base_directory / expand_home(options[key])
                for key in schema.PATH_KEYS
                if key in options
            }
            entries[name] = CatalogDataset(name, path, options, files, curated)
        for name, members in document.get("suites", {}).items():
            if not members or not schema.has_type(members, schema.STRING_LIST):
                raise InputError(f"Suite '{name}' must list quoted data set names.", value=members)
            if name in entries:
                raise InputError(f"'{name}' is both a data set and a suite.", value=name)
            entries[name] = list(members)
        if not entries:
            raise InputError("The catalog is empty.", hint=hint)
    return entries


def add_catalogs(registry: Registry, paths: Iterable[str | Path] = ()) -> None:
    """Register the catalogs at `paths` and in the working directory, skipping exact duplicates."""
    catalogs = [(str(path), read_catalog(expand_home(path))) for path in paths]
    if Path(DEFAULT_CATALOG_NAME).is_file():
        try:
            catalogs.append((DEFAULT_CATALOG_NAME, read_catalog(DEFAULT_CATALOG_NAME)))
        except InputError as error:  # the file may belong to another program
            logging.getLogger("mbench").warning("%s This catalog is ignored.", error)
    for source, entries in catalogs:
        for name, value in entries.items():
            registered = registry.entries["datasets"].get(name, [])
            if not any(_is_duplicate(entry.value, value) for entry in registered):
                registry.add(Entry("datasets", name, value, source))


def _is_duplicate(existing: object, new: CatalogDataset | list[str]) -> bool:
    if not isinstance(existing, CatalogDataset) or not isinstance(new, CatalogDataset):
        return existing == new
    return existing.options == new.options and all(
        os.path.realpath(file) == os.path.realpath(str(new.files[key])) or key == "stored"
        if isinstance(file, Path)
        else file == new.files[key]
        for key, file in existing.files.items()
    )


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read this catalog: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError("The file is not UTF-8 text.", hint="Save it as UTF-8.") from error


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "Strings need straight quotes, and single quotes if they contain a backslash."
        raise InputError(f"Invalid TOML: {error}.", hint=hint) from error
