"""Loading of a data set from a file or from memory, with its classes, cohort and design."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow

from mbench.config.reading import Reading
from mbench.core.arrays import Floats
from mbench.core.dataset import Dataset
from mbench.core.errors import set_error_source
from mbench.core.text import quote_names
from mbench.datasets import design
from mbench.datasets.audit import find_label_copies
from mbench.datasets.cohort import append_cohort
from mbench.io import table
from mbench.io.inference.column_roles import find_name
from mbench.io.inference.covariates import clean_covariate, require_covariate, select_covariates
from mbench.io.inference.dataset import infer_dataset, infer_samples
from mbench.io.inference.features import move_to_annotations
from mbench.io.inference.labels import find_optional_label
from mbench.io.inference.misspellings import check_class_spellings
from mbench.io.inference.non_genes import drop_non_genes
from mbench.io.values import Cells, generate_names, unify_spellings
from mbench.registry.discovery import Registry


@dataclass(frozen=True, eq=False)
class Samples:
    """Samples to predict, with all of their source's genes.

    `labels` is None without a label column. A label or a covariate's value is None if missing.
    """

    name: str
    X: Floats
    genes: Sequence[str]
    samples: Sequence[str]
    categories: Mapping[int, Sequence[str]]
    annotations: Mapping[str, Cells]
    covariates: Mapping[str, Cells]
    labels: Cells | None
    notes: Sequence[str]


def load_samples(
    source: object,
    reading: Reading,
    registry: Registry,
    genes: Sequence[str],
    classes: Sequence[str] = (),
    label: str | None = None,
) -> Samples:
    """Load every sample of a path, a `Dataset` or in-memory data, without checks or an audit.

    A model's `genes` decide the orientation. Its `classes` and `label` name identify the labels.
    """
    if isinstance(source, Dataset):
        columns = [j for j, gene in enumerate(source.genes) if gene in reading.covariates]
        data, name = move_to_annotations(source, columns), source.name
        content = table.Table(
            data.X, data.genes, data.samples, data.annotations, {}, data.categories
        )
        labels: Cells | None = table.take_items(data.classes, data.y)
    else:
        source = Path(source).expanduser() if isinstance(source, str | os.PathLike) else source
        name = source.name if isinstance(source, Path) else "data"
        with set_error_source(source if isinstance(source, Path) else name):
            content = infer_samples(source, reading, registry, genes)
            labels = find_optional_label(content, reading, label, classes)
    with set_error_source(name):
        titles = {key: require_covariate(key, content.annotations) for key in reading.covariates}
        covariates = {k: clean_covariate(k, content.annotations[t]) for k, t in titles.items()}
    labels = unify_spellings(labels or [], classes)[0]
    labels = [cell and (design.find_class(cell, classes) or cell) for cell in labels]
    return Samples(
        name=name,
        X=table.make_contiguous(content.values),
        genes=content.genes,
        samples=_fill_ids(content.samples or [""] * len(content.values)),
        categories=content.categories,
        annotations=content.annotations,
        covariates=covariates,
        labels=labels if any(labels) else None,
        notes=content.notes,
    )


def load_file(
    path: str | Path, reading: Reading, registry: Registry, name: str | None = None
) -> Dataset:
    data = load_user_data(Path(path), reading, registry, name or Path(path).stem)
    if reading.positive is not None:
        with set_error_source(Path(path)):
            design.require_class(reading.positive, data.classes, "positive")
    return data


def refine_dataset(data: Dataset, reading: Reading, registry: Registry) -> Dataset:
    """Apply the class, cohort and design options to a data set that is already loaded."""
    with set_error_source(data.name):
        data = select_covariates(design.select_classes(data, reading.classes), reading.covariates)
        data = _add_cohort(data, None, reading, registry)
        if reading.classes:
            design.check_classes(data)
        return _finalize_dataset(design.apply_design_options(data, reading))


def load_user_data(source: object, reading: Reading, registry: Registry, name: str) -> Dataset:
    """Load a `Path`, a DataFrame or an `(X, y)` pair."""
    with set_error_source(source if isinstance(source, Path) else name):
        # Each step rebinds `data`, so that at most two copies of the matrix are alive.
        data, label, hint = infer_dataset(source, name, reading, registry)
        data = design.select_classes(data, reading.classes)
        design.check_classes(data, hint)
        if not reading.classes:
            check_class_spellings(data)
        data = drop_non_genes(select_covariates(data, reading.covariates), reading.keep)
        data = _drop_label_copies(data, reading.keep)
        data = _add_cohort(data, label, reading, registry)
        if reading.positive and not design.find_class(reading.positive, data.classes):
            reading = replace(reading, positive=None)  # Another data set of the study may have it.
        return _finalize_dataset(design.apply_design_options(data, reading))


def _add_cohort(data: Dataset, label: str | None, reading: Reading, registry: Registry) -> Dataset:
    if not reading.test:
        return data
    with set_error_source(path := Path(reading.test).expanduser()):
        cohort = infer_dataset(path, path.name, reading, registry, (data.genes, label)).dataset
        cohort = select_covariates(cohort, data.covariates)
        return append_cohort(data, cohort, bool(reading.classes))


def _drop_label_copies(data: Dataset, keep: Sequence[str]) -> Dataset:
    """Drop the columns that encode the label, with one distinct value per class.

    Possible real features are left to the audit: a column that separates only some classes, an
    unnamed column, and one among similar features, such as a mutation among mutations.
    """

    def encodes_label(column: int) -> bool:
        is_one_to_one = len(np.unique(table.drop_nan(data.X[:, column]))) == len(np.unique(data.y))
        return is_one_to_one and table.compute_cardinality_rank(data.X, column) <= 0.5

    copies = [j for j in find_label_copies(data).tolist() if encodes_label(j)]
    copies = [j for j in copies if not find_name(data.genes[j], keep)]
    if not 0 < len(copies) < len(data.genes) or data.genes == generate_names(len(data.genes)):
        return data
    note = f"Left out, as copies of the label: {quote_names(data.genes[j] for j in copies)}."
    return design.add_notes(
        design.take_genes(data, np.delete(np.arange(len(data.genes)), copies)), note
    )


def _finalize_dataset(data: Dataset) -> Dataset:
    pyarrow.default_memory_pool().release_unused()
    return replace(data, X=table.make_contiguous(data.X), samples=_fill_ids(data.samples))


def _fill_ids(samples: Sequence[str]) -> list[str]:
    return [name or str(row) for row, name in enumerate(samples, 1)]
