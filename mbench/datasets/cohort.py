"""Merging of an independent cohort into a data set, as its test set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.core.dataset import Dataset
from mbench.core.errors import InputError, format_option
from mbench.core.scale import ScaleSummary
from mbench.core.text import format_count, quote_name, quote_names
from mbench.datasets.design import add_notes, find_class, take_genes, take_samples
from mbench.datasets.normalization import detect_normalization, divides_by_library_size
from mbench.datasets.similarity import match_samples, select_columns
from mbench.io.genes import match_genes
from mbench.io.inference import column_roles
from mbench.io.limits import check_size
from mbench.io.table import take_categories, take_items, take_submatrix
from mbench.io.values import generate_names


def append_cohort(data: Dataset, cohort: Dataset, drop_other_classes: bool) -> Dataset:
    """Append the cohort's new samples as the test set, keeping the genes that both have."""
    cohort = _recode_classes(cohort, data.classes, drop_other_classes)
    columns, test_columns = match_genes(data.genes, cohort.genes)
    overlap = f"{format_count(len(columns), 'gene')}, of {len(data.genes):,} and "
    overlap += f"{len(cohort.genes):,}"
    cohort = drop_training_samples(take_genes(cohort, test_columns), data, columns)
    notes = [
        *(f"{cohort.name}: {note}" for note in cohort.notes),
        f"Testing on {format_count(len(cohort.y), 'sample')} of {cohort.name}. The two share "
        f"{overlap}.",
    ]
    if shared := sorted(set(filter(None, cohort.samples)).intersection(data.samples)):
        count = format_count(len(shared), "sample name")
        notes.append(f"The two files share {count}: {quote_names(shared, 3)}.")
    normalization = data.normalization
    if normalization is None and data.from_file and (detected := detect_normalization(data)):
        normalization = detected.steps
    train_count, test_count = len(data.y), len(cohort.y)
    joined = stack_datasets([data, cohort], columns)
    return replace(
        add_notes(joined, *notes),
        test=np.arange(len(joined.y)) >= train_count,
        groups=data.groups and [*data.groups, *(f"(test {n})" for n in generate_names(test_count))],
        batches=data.batches and [*data.batches, *[cohort.name] * test_count],
        cohort=cohort.name,
        scale_mismatch=compare_scales(data, cohort, columns, normalization),
    )


def drop_training_samples(cohort: Dataset, training: Dataset, columns: Ints) -> Dataset:
    """Drop the cohort's samples that match one of `training`, whose `columns` are its genes."""
    matches = match_samples(*_subsample_pair(training, cohort, columns))
    if not len(rows := np.flatnonzero(matches >= 0)):
        return cohort
    names = (cohort.samples[rows[0]], training.samples[matches[rows[0]]])
    example = " = ".join(
        quote_name(name or str(row + 1))
        for name, row in zip(names, (rows[0], matches[rows[0]]), strict=True)
    )
    if len(rows) == len(matches):
        message = f"Every sample of {cohort.name} matches a training sample of {training.name}, "
        message += f"such as {example}."
        hint = "Test on samples that are not in the training set."
        raise InputError(message, parameter="test", value=cohort.name, hint=hint)
    note = f"Not tested, as they match training samples of {training.name}: "
    note += f"{format_count(len(rows), 'sample')}, such as {example}."
    return add_notes(take_samples(cohort, np.flatnonzero(matches < 0)), note)


def compare_scales(
    training: Dataset, cohort: Dataset, columns: Ints, normalization: str | None
) -> str | None:
    """Return a sentence if `cohort` is on another scale than the `columns` of `training`."""
    X_train, X_test = _subsample_pair(training, cohort, columns)
    summary = ScaleSummary.from_matrix(X_train)
    return summary.describe_mismatch(X_test, divides_by_library_size(normalization))


def stack_datasets(datasets: Sequence[Dataset], columns: Ints) -> Dataset:
    """Concatenate the samples and annotations. The result has no `test`, `groups` or `batches`.

    The genes are the `columns` of the first data set. The others have exactly these genes.
    """
    first, row_count = datasets[0], sum(len(data.y) for data in datasets)
    check_size(row_count, len(columns))
    X, start = np.empty((row_count, len(columns))), len(first.y)
    take_submatrix(first.X, np.arange(start), columns, X[:start])
    genes, categories = take_items(first.genes, columns), take_categories(first.categories, columns)
    annotations = {name: list(cells) for name, cells in first.annotations.items()}
    for data in datasets[1:]:
        block = X[start : start + len(data.y)]
        block[:] = data.X
        if mismatched := categories.keys() ^ data.categories.keys():
            gene = genes[min(mismatched)]
            raise InputError(f"{quote_name(gene)} is nominal in only one of the files.", value=gene)
        for column, levels in data.categories.items():
            if list(levels) != list(categories[column]):
                categories[column] = merged = list(dict.fromkeys([*categories[column], *levels]))
                codes = np.array([*map(merged.index, levels), np.nan])
                block[:, column] = codes[np.nan_to_num(block[:, column], nan=-1).astype(int)]
        added = {
            column_roles.find_name(name, annotations) or name: cells
            for name, cells in data.annotations.items()
        }
        for name in {**annotations, **added}:
            cells = annotations.setdefault(name, [None] * start)
            cells += added.get(name, [None] * len(data.y))
        start += len(data.y)
    return replace(
        first,
        X=X,
        y=np.concatenate([data.y for data in datasets]),
        genes=genes,
        samples=[sample for data in datasets for sample in data.samples],
        categories=categories,
        annotations=annotations,
        test=None,
        groups=None,
        batches=None,
    )


def _subsample_pair(training: Dataset, cohort: Dataset, columns: Ints) -> tuple[Floats, Floats]:
    selected = select_columns(cohort)
    return training.X.take(columns[selected], axis=1), cohort.X.take(selected, axis=1)


def _recode_classes(cohort: Dataset, classes: Sequence[str], drop_other_classes: bool) -> Dataset:
    names = [find_class(name, classes) for name in cohort.classes]
    y = np.array([-1 if name is None else classes.index(name) for name in names], np.intp)[cohort.y]
    rows = np.flatnonzero(y >= 0)
    if not len(rows) or (len(rows) < len(y) and not drop_other_classes):
        unknown = [cohort.classes[code] for code in np.unique(cohort.y[y < 0])]
        message = f"The test classes {quote_names(unknown)} are not among the training classes "
        message += f"({quote_names(classes)})."
        hint = f"Use the same names, or select classes with {format_option('classes')}."
        raise InputError(message, parameter="classes", value=unknown, hint=hint)
    return replace(take_samples(cohort, rows), y=y[rows], classes=classes, positive=None)
