"""`mbench list`."""

import inspect
from collections.abc import Mapping
from textwrap import TextWrapper
from typing import Annotated, Any

import typer

from mbench.cli import options as shared
from mbench.config.spec import get_parameters
from mbench.core.errors import suggest_name
from mbench.datasets.catalog.entries import add_catalogs
from mbench.datasets.catalog.metadata import Metadata
from mbench.datasets.catalog.schema import DatasetSpec
from mbench.registry.discovery import KINDS, NOUNS, Entry, Kind, Registry

TITLES: dict[Kind, str] = {
    "classifiers": "Methods (-m)",
    "preprocessors": "Preprocessing steps (-p)",
    "datasets": "Data sets and suites",
    "readers": "File suffixes",
    "commands": "Commands",
}
# The keys of `PROTOCOLS`, whose module imports NumPy.
PROTOCOL_NAMES = (
    *("cv", "weka-cv", "holdout", "loo", "auto"),
    *("leave-batch-out", "leave-study-out", "cross-study"),
)
COLUMNS = {  # title: alignment
    **dict.fromkeys(["Name", "Task", "Platform", "Scale"], "<"),
    **dict.fromkeys(["Samples", "Genes", "Classes"], ">"),
    **dict.fromkeys(["Licence", "Accession"], "<"),
}
WRAPPER = TextWrapper(80, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)


def list_names(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Describe this name and its parameters.")
    ] = None,
    plugin: shared.Plugins = None,
    catalog: shared.Catalogs = None,
) -> None:
    """Show every method, step, data set, protocol, reader and command."""
    registry = Registry(plugin or ())
    add_catalogs(registry, catalog or ())
    entries = [entry for kind in KINDS for entry in registry.entries[kind].get(name or "", ())]
    parts = [_describe_entry(entry, registry) for entry in entries]
    if name in PROTOCOL_NAMES:
        parts.append(_describe_protocol(name))
    if name is not None and not parts:
        error = registry.create_unknown_name_error("name", name, KINDS)
        known = [*PROTOCOL_NAMES, *(known for kind in KINDS for known in registry.entries[kind])]
        error.hint = "\n".join([suggest_name(name, known), *str(error.hint).splitlines()[1:]])
        raise error
    text = "\n\n".join(parts) or _format_overview(registry)
    print(shared.printable(text))


def _format_overview(registry: Registry) -> str:
    sections = []
    for kind, title in TITLES.items():
        packages: dict[str, dict[str, Entry]] = {}
        for name, entries in registry.entries[kind].items():
            for entry in entries:
                tag = "(claimed twice)" if entries[1:] else "(suite)" if _is_suite(entry) else ""
                packages.setdefault(entry.package, {})[name + tag] = entry
        blocks = [_format_entries(members, f"{key}: ") for key, members in packages.items()]
        sections.append("\n".join([title, *blocks]))
        if kind == "datasets":
            sections.append(f"Protocols (--protocol)\n{WRAPPER.fill(', '.join(PROTOCOL_NAMES))}")
    if registry.load_errors:
        lines = [WRAPPER.fill(f"{name}: {error}") for name, error in registry.load_errors.items()]
        sections.append("\n".join(["Plugins that failed to load", *lines]))
    return "\n\n".join([*sections, "mbench list NAME describes one."])


def _format_entries(entries: Mapping[str, Entry | None], prefix: str = "") -> str:
    """List the names, then tabulate the data sets that have metadata."""
    rows = {
        name: _format_metadata(entry.value.metadata)
        for name, entry in entries.items()
        if entry and isinstance(entry.value, DatasetSpec) and entry.value.metadata.format_fields()
    }
    names = WRAPPER.fill(prefix + ", ".join(name for name in entries if name not in rows))
    return "\n\n".join(filter(None, [names, _format_table(rows) if rows else ""]))


def _format_metadata(metadata: Metadata) -> list[str]:
    counts = (*(metadata.shape or (0, 0)), len(metadata.classes or ()))
    cells = [metadata.task, metadata.platform, metadata.scale, *(n and f"{n:,}" for n in counts)]
    return [cell or "" for cell in (*cells, metadata.licence, metadata.accession)]


def _format_table(rows: Mapping[str, list[str]]) -> str:
    # Importing tabulate would slow down every `mbench list`.
    table = [list(COLUMNS), *([name, *cells] for name, cells in rows.items())]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    line = "".join(f"  {{:{a}{width}}}" for a, width in zip(COLUMNS.values(), widths, strict=True))
    return "\n".join(line.format(*row).rstrip() for row in table)


def _describe_entry(entry: Entry, registry: Registry) -> str:
    source = f"from {entry.package} {entry.version}".strip()
    if _is_suite(entry):
        datasets = registry.entries["datasets"]
        members = {name: next(iter(datasets.get(name, ())), None) for name in entry.value}
        return f"{entry.name}: a suite {source}\n\n{_format_entries(members)}"
    provider = entry.load()
    parts = [f"{entry.name}: a {NOUNS[entry.kind]} {source}"]
    if text := getattr(provider, "description", None) or inspect.getdoc(provider):
        parts.append(str(text))
    if entry.kind in ("classifiers", "preprocessors"):
        parts.append(_format_parameters(provider))
    return "\n\n".join(parts)


def _describe_protocol(name: str) -> str:
    from mbench.evaluation.protocols import PROTOCOLS  # imports NumPy

    protocol = PROTOCOLS[name]
    return f"{name}: a protocol\n\n{inspect.getdoc(protocol)}\n\n{_format_parameters(protocol)}"


def _format_parameters(provider: Any) -> str:
    parameters = get_parameters(provider).values()
    defaults = [p.name if p.default is p.empty else f"{p.name}={p.default}" for p in parameters]
    return f"Parameters and defaults\n{WRAPPER.fill(', '.join(defaults) or 'none')}"


def _is_suite(entry: Entry) -> bool:
    return isinstance(entry.value, list | tuple)
