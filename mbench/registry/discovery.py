"""Discovers plugins, and looks up their providers by name."""

import logging
import pkgutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, Literal, get_args

import pluggy

from mbench.core.errors import InputError, format_exception, suggest_name
from mbench.registry import hooks

type Kind = Literal["classifiers", "preprocessors", "datasets", "readers", "commands"]
KINDS: tuple[Kind, ...] = get_args(Kind.__value__)
NOUNS: dict[Kind, str] = {
    "classifiers": "method",
    "preprocessors": "preprocessing step",
    "datasets": "data set",
    "readers": "reader",
    "commands": "command",
}

logger = logging.getLogger("mbench")


@dataclass(frozen=True)
class Entry:
    """One name that a plugin provides."""

    kind: Kind
    name: str
    value: Any
    package: str
    version: str = ""

    def load(self) -> Any:
        """Return the provider, importing it if `value` is an import path."""
        if not isinstance(self.value, str):
            return self.value
        try:
            return pkgutil.resolve_name(self.value)
        except (Exception, SystemExit) as error:
            message = f"The {NOUNS[self.kind]} '{self.name}' of {self.package} failed to import"
            raise InputError(f"{message}: {format_exception(error)}", value=self.name) from error


class Registry:
    """The names that installed plugins and plugin files provide.

    Parameters
    ----------
    files : iterable of str or Path
        Python files to load as plugins, as with `--plugin`.

    Raises
    ------
    InputError
        If a file is missing, fails to load or provides no name. The error of an installed plugin
        is stored in `load_errors` instead.
    """

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.entries: dict[Kind, dict[str, list[Entry]]] = {kind: {} for kind in KINDS}
        self.load_errors: dict[str, str] = {}
        # pluggy's own loader stops at the first failing entry point and skips a repeated name.
        for point, package, version in _list_entry_points():
            try:
                self._register_plugin(point.load(), package, version)
            except (Exception, SystemExit) as error:
                self.load_errors[f"{point.name} ({package})"] = format_exception(error)
        for file in dict.fromkeys(Path(file).resolve() for file in files):
            self._register_file(file)

    def add(self, entry: Entry) -> None:
        self.entries[entry.kind].setdefault(entry.name, []).append(entry)

    def list_names(self, kind: Kind) -> list[str]:
        return list(self.entries[kind])

    def get(self, kind: Kind, name: str) -> Entry:
        """Return the entry for `name`. Raise `InputError` unless exactly one plugin provides it."""
        entries = self.entries[kind].get(name, [])
        if not entries:
            raise self.create_unknown_name_error(NOUNS[kind], name, [kind])
        if len(entries) > 1:
            packages = " and ".join(entry.package for entry in entries)
            message = f"The {NOUNS[kind]} '{name}' is claimed by {packages}."
            raise InputError(message, value=name, hint="Rename or remove one.")
        return entries[0]

    def create_unknown_name_error(self, noun: str, name: str, kinds: Iterable[Kind]) -> InputError:
        """Create an error that suggests a name of `kinds`, and lists the plugins that failed."""
        lines = [suggest_name(name, (known for kind in kinds for known in self.entries[kind]))]
        lines += [f"The plugin {key} failed to load: {e}" for key, e in self.load_errors.items()]
        return InputError(f"Unknown {noun} '{name}'.", value=name, hint="\n".join(lines))

    def _register_plugin(self, plugin: object, package: str, version: str) -> int:
        """Add all of a plugin's names or none of them, and return their count."""
        manager = pluggy.PluginManager("mbench")
        manager.add_hookspecs(hooks)
        manager.register(plugin)
        manager.check_pending()
        entries = []
        for kind in KINDS:
            for result in getattr(manager.hook, f"mbench_{kind}")():
                if not isinstance(result, Mapping) or not all(isinstance(k, str) for k in result):
                    raise TypeError(f"mbench_{kind} must return a dict from names to providers")
                entries += [Entry(kind, *item, package, version) for item in result.items()]
        for entry in entries:
            self.add(entry)
        return len(entries)

    def _register_file(self, file: Path) -> None:
        from mbench.registry.plugin_files import import_file

        if not file.is_file():
            raise InputError("no such plugin file.", source=file, parameter="plugin")
        logger.info("Loading the plugin %s.", file)
        try:
            entry_count = self._register_plugin(import_file(file), file.name, "")
        except (Exception, SystemExit) as error:
            message = f"the plugin failed to load: {format_exception(error)}"
            raise InputError(message, source=file, parameter="plugin") from error
        if not entry_count:
            hint = "Define a hook such as mbench_classifiers(), decorated with @mbench.hookimpl."
            raise InputError("it provides no names.", source=file, parameter="plugin", hint=hint)


@cache
def _list_entry_points() -> list[tuple[EntryPoint, str, str]]:
    """List each entry point with its package's name and version."""
    points = []
    for point in entry_points(group="mbench"):
        metadata = point.dist.metadata if point.dist else {"Name": point.module, "Version": ""}
        points.append((point, metadata["Name"], metadata["Version"]))
    return sorted(points, key=lambda item: (item[1], item[0].name))
