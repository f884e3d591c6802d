"""Prefetching of data sets for offline use."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mbench.config.reading import Reading
from mbench.core.dataset import Dataset
from mbench.core.errors import InputError
from mbench.datasets.catalog.loader import resolve_files
from mbench.datasets.catalog.schema import DatasetSpec
from mbench.datasets.sources import load_source, resolve_sources
from mbench.registry.discovery import Entry, Registry


def fetch_datasets(
    names: Sequence[str], registry: Registry
) -> Iterator[tuple[str, tuple[Dataset, list[Path]] | InputError]]:
    """Yield each name with its data set and source files, or with its error.

    `names` defaults to all data sets that have downloads.
    """
    names = names or [
        name
        for name, entries in registry.entries["datasets"].items()
        if isinstance(spec := entries[0].value, DatasetSpec) and spec.remotes
    ]
    for source in resolve_sources(names, registry):
        provider = source.origin.value if isinstance(source.origin, Entry) else None
        try:
            # Also for a cached data set, so that the files can be copied to another machine.
            files = resolve_files(provider) if isinstance(provider, DatasetSpec) else {}
            dataset = load_source(source, Reading(), registry)
        except InputError as error:
            yield source.name, error
        else:
            yield source.name, (dataset, list(dict.fromkeys(files.values())))
