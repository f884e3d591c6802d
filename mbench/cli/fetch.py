"""`mbench fetch`."""

import logging
from typing import Annotated

import typer

from mbench.cli import options as shared
from mbench.core.errors import InputError
from mbench.core.text import format_count, join_names
from mbench.registry.discovery import Registry


def fetch_data(
    data: Annotated[
        list[str] | None,
        typer.Argument(metavar="DATA", help="Sets or suites. Default: all with a download."),
    ] = None,
    catalog: shared.Catalogs = None,
    plugin: shared.Plugins = None,
) -> None:
    """Download and parse data sets now, so that later runs need no network."""
    from mbench.datasets.catalog.entries import add_catalogs
    from mbench.datasets.fetch import fetch_datasets

    registry = Registry(plugin or ())
    add_catalogs(registry, catalog or ())
    failed = []
    for name, result in fetch_datasets(data or (), registry):
        if isinstance(result, InputError):
            logging.getLogger("mbench").error("%s", result)
            failed.append(name)
            continue
        dataset, files = result
        sample_count, gene_count = dataset.X.shape
        summary = f"{dataset.name}: {sample_count} samples x {gene_count} genes"
        print(shared.printable("\n  ".join([summary, *map(str, files)])), flush=True)
    if failed:
        count = format_count(len(failed), "data set")
        raise InputError(f"Could not fetch {count}: {join_names(failed, 12)}.", value=failed)
