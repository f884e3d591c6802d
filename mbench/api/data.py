"""Loading a data set."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mbench.config.reading import Reading
from mbench.config.study import LOAD_OPTIONS, document_options, validate_options
from mbench.core.dataset import Dataset
from mbench.core.errors import InputError
from mbench.datasets.catalog.entries import add_catalogs
from mbench.datasets.sources import load_datasets, resolve_sources
from mbench.registry.discovery import Registry


@document_options
def load(
    data: Any,
    *,
    label: str | None = None,
    labels: Any = None,
    genes_in: str | None = None,
    sheet: str | None = None,
    object: str | None = None,
    layer: str | None = None,
    classes: str | Sequence[str] | None = None,
    positive: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    test: str | Path | None = None,
    test_labels: str | Path | None = None,
    ignore: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    catalog: str | Path | Sequence[str | Path] | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
) -> Dataset:
    """Load one data set.

    Parameters
    ----------
    data : str, path, Dataset, DataFrame or (X, y)
        A string is a catalog name or a file.
    {options}

    Returns
    -------
    Dataset
        The labelled matrix.

    Raises
    ------
    InputError
        If an option or the data is invalid, or `data` names a suite.

    Examples
    --------
    >>> load("srbct").X.shape
    (83, 2308)
    """
    if hasattr(data, "shape") and not isinstance(labels, str | Path | None):
        data, labels = (data, labels), None
    reading, registry = prepare_reading({k: v for k, v in locals().items() if k != "data"})
    if len(sources := resolve_sources([data], registry)) > 1:
        hint = f"Name one of its data sets: {', '.join(source.name for source in sources)}."
        raise InputError(f"'{data}' is a suite.", parameter="data", value=data, hint=hint)
    [dataset] = load_datasets([data], reading, registry)
    return dataset


def prepare_reading(options: Mapping[str, Any]) -> tuple[Reading, Registry]:
    """Validate the reading options, and register their catalogs and plugin files."""
    validated = validate_options({k: options.get(k) for k in LOAD_OPTIONS}, None, LOAD_OPTIONS)
    registry = Registry(validated.pop("plugin", ()))
    add_catalogs(registry, validated.pop("catalog", ()))
    return Reading(**validated), registry
