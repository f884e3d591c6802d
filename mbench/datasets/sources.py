"""Resolution of names, suites, paths and in-memory objects to data sets."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mbench.config.reading import Reading
from mbench.core.dataset import Dataset
from mbench.core.errors import (
    InputError,
    UnavailableError,
    format_exception,
    format_option,
    suggest_name,
)
from mbench.datasets.catalog.loader import load_catalog_dataset
from mbench.datasets.catalog.schema import DatasetSpec, expand_home
from mbench.datasets.design import find_class, require_class
from mbench.datasets.safeguards import apply_safeguards
from mbench.registry.discovery import Entry, Registry

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zip", ".zst")
FILE_OPTIONS = ("label", "labels", "genes_in", "sheet", "object", "layer", "ignore", "keep")


@dataclass(frozen=True)
class Source:
    """A data set to load. `origin` is a registry `Entry`, a `Path`, or an in-memory object."""

    name: str
    origin: Any


def load_datasets(
    items: Iterable[Any], reading: Reading, registry: Registry, check_patients: bool = True
) -> Iterator[Dataset]:
    """Resolve `items` immediately, and load each data set lazily.

    If `check_patients` is true, repeated patients are an error unless `reading.group` is set.
    """
    sources = resolve_sources(items, registry)
    loaded = iter_datasets(sources, reading, registry, check_patients)
    return (_require_available(result) for _, result in loaded)


def iter_datasets(
    sources: Sequence[Source], reading: Reading, registry: Registry, check_patients: bool = True
) -> Iterator[tuple[Source, Dataset | UnavailableError]]:
    """Check the options immediately, then yield each source with its data set or download error.

    Of several data sets, only one needs to have the class `reading.positive`.
    """
    _check_options(sources, reading)

    def iter_loaded_sources() -> Iterator[tuple[Source, Dataset | UnavailableError]]:
        classes: dict[str, None] = {}
        is_complete = True
        for source in sources:
            try:
                dataset = load_source(source, reading, registry, check_patients)
            except UnavailableError as error:
                is_complete = False
                yield source, error
            else:
                classes |= dict.fromkeys(dataset.classes)
                yield source, dataset
                del dataset  # Release the matrix before the next one is loaded.
        if reading.positive is not None and sources and is_complete:
            require_class(reading.positive, list(classes), "positive")

    return iter_loaded_sources()


def load_source(
    source: Source, reading: Reading, registry: Registry, check_patients: bool = True
) -> Dataset:
    """Load one data set, and apply the audit's safeguards if it is a user's data.

    `reading.positive` is ignored if the data set has no such class; `iter_datasets` checks it.
    """
    origin, positive, reading = source.origin, reading.positive, replace(reading, positive=None)
    is_final = isinstance(origin, Dataset)
    options: Mapping[str, Any] = {}
    if isinstance(origin, Entry):
        spec, origin = origin.value, _load_entry(origin, reading, registry)
        is_final = not isinstance(spec, DatasetSpec) or spec.curated
        options = {} if is_final else spec.options
    if isinstance(origin, Dataset) and reading == Reading():
        dataset = replace(origin, name=source.name)
    else:
        # Deferred: it imports pyarrow, which a cached data set does not need.
        from mbench.datasets.loader import load_user_data, refine_dataset

        if isinstance(origin, Dataset):
            dataset = refine_dataset(replace(origin, name=source.name), reading, registry)
        else:
            dataset = load_user_data(
                origin, replace(reading, positive=positive), registry, source.name
            )
    if positive is not None:
        dataset = replace(
            dataset, positive=find_class(positive, dataset.classes) or dataset.positive
        )
    if is_final:
        return dataset
    # The keys of a user's own catalog count as options.
    group, batch = reading.group or options.get("group"), reading.batch or options.get("batch")
    return apply_safeguards(dataset, replace(reading, group=group, batch=batch), check_patients)


def _require_available(result: Dataset | UnavailableError) -> Dataset:
    if isinstance(result, UnavailableError):
        raise result
    return result


def _check_options(sources: Sequence[Source], reading: Reading) -> None:
    if sources and not reading.test and all(isinstance(s.origin, Entry | Dataset) for s in sources):
        for option in FILE_OPTIONS:
            if value := getattr(reading, option):
                problem = f"applies to files, but '{sources[0].name}' is a named data set."
                message = f"{format_option(option)} {problem}"
                hint = "Omit the option, or set it in the catalog."
                raise InputError(message, parameter=option, value=value, hint=hint)
    if reading.test_labels and not reading.test:
        message = f"{format_option('test_labels')} requires {format_option('test')}."
        raise InputError(message, parameter="test_labels", value=reading.test_labels)


def resolve_sources(items: Iterable[Any], registry: Registry) -> list[Source]:
    """Expand `items` to distinct sources with unique names."""
    sources: dict[object, Source] = {}
    for item in items:
        for source in _expand_item(item, registry):
            origin = source.origin
            sources.setdefault(origin.resolve() if isinstance(origin, Path) else id(origin), source)
    return list(_disambiguate_names(list(sources.values())))


def _expand_item(item: Any, registry: Registry) -> Iterable[Source]:
    if not isinstance(item, str | os.PathLike):
        return [Source(item.name if isinstance(item, Dataset) else "data", item)]
    path = expand_home(item)
    if isinstance(item, str):
        is_path = path.suffix or len(path.parts) > 1 or os.path.lexists(path)
        if item in registry.entries["datasets"] or not is_path:
            return _expand_name(item, registry, ())
    _check_file(path)
    uncompressed = path.with_suffix("") if path.suffix.lower() in COMPRESSION_SUFFIXES else path
    return [Source(uncompressed.stem, path)]


def _expand_name(name: str, registry: Registry, suites: tuple[str, ...]) -> Iterator[Source]:
    if name in suites:
        cycle = " > ".join([*suites, name])
        raise InputError(f"Suite '{name}' contains itself: {cycle}.", value=name)
    try:
        entry = registry.get("datasets", name)
    except InputError as error:
        if suites:
            error.source = f"Suite '{suites[-1]}' of {registry.get('datasets', suites[-1]).package}"
        raise
    if isinstance(entry.value, str) or callable(entry.value):
        yield Source(name, entry)
    else:
        for member in entry.value:
            yield from _expand_name(member, registry, (*suites, name))


def _check_file(path: Path) -> None:
    try:
        if path.is_dir():
            raise InputError("This is a directory.", source=path, hint="Name the data file in it.")
        if path.exists():
            return
        if not path.parent.is_dir():
            raise InputError(f"No such file, and no directory {path.parent}.", source=path)
        suggestion = suggest_name(path.name, (file.name for file in path.parent.iterdir()))
    except OSError as error:
        raise InputError(f"Cannot read this file: {error.strerror}.", source=path) from error
    hint = suggestion if suggestion.endswith("?") else None
    raise InputError(f"No such file in {path.parent.absolute()}.", source=path, hint=hint)


def _disambiguate_names(sources: list[Source]) -> Iterator[Source]:
    name_counts = Counter(source.name for source in sources)
    file_counts = Counter(s.origin.name for s in sources if isinstance(s.origin, Path))
    used_names = {source.name for source in sources if isinstance(source.origin, Entry)}
    for source in sources:
        name, origin = source.name, source.origin
        if isinstance(origin, Path) and name_counts[name] > 1:
            directory = origin.resolve().parent.name
            name = origin.name if file_counts[origin.name] == 1 else f"{directory}-{name}"
        stem, number = name, 1
        while name in used_names and not isinstance(origin, Entry):
            number += 1
            name = f"{stem}-{number}"
        used_names.add(name)
        yield Source(name, origin)


def _load_entry(entry: Entry, reading: Reading, registry: Registry) -> Dataset:
    provider = entry.load()
    if isinstance(provider, DatasetSpec):
        return load_catalog_dataset(provider, registry, reading.group)
    source = f"Data set '{entry.name}' of {entry.package}"
    try:
        dataset = provider()
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Loading failed: {format_exception(error)}", source=source) from error
    if not isinstance(dataset, Dataset):
        message = f"Expected an mbench.Dataset; got {type(dataset).__name__}."
        raise InputError(message, source=source)
    return dataset
