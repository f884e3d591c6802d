"""The entry point of layout inference."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mbench.config.reading import Reading
from mbench.core.errors import InputError, create_option_error, format_option
from mbench.io.grid import VERBATIM_NAMES, Grid
from mbench.io.inference import features, labels
from mbench.io.inference.column_roles import find_name
from mbench.io.inference.layout import convert_grid
from mbench.io.inference.margins import find_coded_names, get_requested_names
from mbench.io.inference.measures import select_measure
from mbench.io.inference.sample_sheet import SampleSheet
from mbench.io.limits import check_shape
from mbench.io.readers import (
    check_selectors,
    get_selectors,
    read_cohort,
    read_file,
    read_sample_sheet,
)
from mbench.io.table import Table
from mbench.registry.discovery import Registry


def infer_dataset(
    source: object,
    name: str,
    reading: Reading,
    registry: Registry,
    training: tuple[Sequence[str], str | None] | None = None,
) -> labels.LabelledData:
    """Read a path or in-memory data, and infer its orientation, annotations and label.

    For a test cohort, `training` holds the genes and the label's name of the training set.
    """
    if training is None:
        sample_sheet = _load_sample_sheet(source, reading, registry)
        table = features.drop_empty_samples(_infer_table(source, sample_sheet, reading, registry))
        return labels.create_dataset(table, reading, name, "labels")
    (genes, label), classes = training, reading.classes
    reading = replace(reading, labels=reading.test_labels or reading.labels, classes=())
    sample_sheet = _read_sample_sheet(source, reading, registry)
    if sample_sheet and not sample_sheet.has_ids and not reading.test_labels:
        sample_sheet, reading = None, replace(reading, labels=None)
    table = _infer_table(source, sample_sheet, reading, registry, genes, read_cohort)
    table = features.drop_empty_samples(table)
    label = label if label and find_name(label, table.annotations) else reading.label
    reading = replace(reading, label=label, classes=classes)
    return labels.create_dataset(table, reading, name, "test_labels")


def infer_samples(
    source: object, reading: Reading, registry: Registry, genes: Sequence[str]
) -> Table:
    """Read samples that need no label. No sample, and none of the known `genes`, is dropped."""
    if not isinstance(source, Path):
        from mbench.io.inference.memory import wrap_unlabelled

        source = wrap_unlabelled(source)
    sample_sheet = _load_sample_sheet(source, reading, registry)
    sample_sheet = sample_sheet and replace(sample_sheet, keeps_unlisted=True)
    return _infer_table(source, sample_sheet, reading, registry, genes)


def _infer_table(
    source: object,
    sample_sheet: SampleSheet | None,
    reading: Reading,
    registry: Registry,
    training_genes: Sequence[str] = (),
    read: Callable[[Path, Reading, Registry], Grid | Table] = read_file,
) -> Table:
    """Rebind one variable at each step, so that at most two copies of the matrix are alive."""
    if reading.genes_in not in (None, "rows", "columns"):
        raise create_option_error("genes_in", reading.genes_in, "'rows' or 'columns'")
    if isinstance(source, Path):
        coded = get_requested_names(replace(reading, covariates=()))
        has_layers = "layer" in get_selectors(source, registry)
        with VERBATIM_NAMES.set(partial(find_coded_names, requested=coded)):
            table = read(source, reading, registry)
    else:
        from mbench.io.inference.memory import convert_matrix, is_anndata

        has_layers = is_anndata(source)
        check_selectors(reading, registry)
        table = convert_matrix(source, sample_sheet, reading, training_genes)
    if isinstance(table, Grid):
        has_layers = False
        table = convert_grid(table, reading, sample_sheet, training_genes)
    if not len(table.values):
        raise InputError("there are no samples.")
    table = features.replace_signalling_nans(table)
    table, unmatched = features.drop_ignored(table, reading.ignore)
    if not has_layers:
        table = select_measure(table, sample_sheet, reading.layer, is_optional=bool(training_genes))
    requested = get_requested_names(reading)
    if sample_sheet:
        annotations, unmatched_in_sheet = features.drop_ignored(sample_sheet.table, reading.ignore)
        sample_sheet = replace(sample_sheet, table=annotations)
        unmatched = [name for name in unmatched if name in unmatched_in_sheet]
        requested = [name for name in requested if not find_name(name, annotations.annotations)]
    if unmatched and not training_genes:
        raise features.create_name_error("ignore", unmatched[0], table)
    kept = features.find_kept_genes(table, reading.keep, training_genes)
    if reading.label is None and not sample_sheet and not training_genes:
        labels.check_default_label(table)
    has_label = sample_sheet is not None or labels.has_label_source(table, reading)
    table = features.separate_annotations(table, requested, kept, has_label)
    if not table.genes:
        message = f"it has no genes. Pass a sample sheet with {format_option('labels')}."
        raise InputError(table.no_genes_message or message, parameter="labels")
    check_shape(*table.values.shape)
    table = labels.join_sample_sheet(table, sample_sheet, reading) if sample_sheet else table
    features.check_finite(table)
    return table


def _load_sample_sheet(source: object, reading: Reading, registry: Registry) -> SampleSheet | None:
    if not isinstance(source, Path):
        from mbench.io.inference.memory import convert_labels

        return convert_labels(source) or _read_sample_sheet(source, reading, registry)
    path = Path(reading.labels).expanduser().resolve() if reading.labels else None
    if path == source.resolve() and reading.label is None:
        message = f"{format_option('labels')} is the data file itself."
        hint = f"Select the label column with {format_option('label')}."
        raise InputError(message, parameter="labels", value=reading.labels, hint=hint)
    return _read_sample_sheet(source, reading, registry)


def _read_sample_sheet(source: object, reading: Reading, registry: Registry) -> SampleSheet | None:
    if reading.labels is None:
        return None
    path, data_path = (
        Path(reading.labels).expanduser(),
        source if isinstance(source, Path) else None,
    )
    with VERBATIM_NAMES.set(_select_sheet_cells):
        content = read_sample_sheet(path, reading, registry, data_path)
    if not len(content.values):
        raise InputError(f"{path.name} has no rows of samples.", parameter="labels")
    return SampleSheet.create(path.name, content)


def _select_sheet_cells(names: Sequence[str]) -> range:
    return range(len(names))
