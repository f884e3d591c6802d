"""Alignment and merging of studies, for `leave-study-out` and `cross-study`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mbench.core.arrays import Ints
from mbench.core.dataset import Dataset
from mbench.core.errors import InputError, format_option, set_error_source
from mbench.core.text import format_count, join_names, quote_names
from mbench.datasets.cohort import compare_scales, drop_training_samples, stack_datasets
from mbench.datasets.design import add_notes, find_class, select_classes, take_genes
from mbench.io.genes import match_genes
from mbench.io.table import make_contiguous, take_items

MIN_COMMON_GENES = 10


def align_studies(datasets: Sequence[Dataset]) -> list[Dataset]:
    """Restrict the studies to their common genes and classes, named and ordered as in the first.

    Each study's predefined test set is merged into it.
    """
    if len(datasets) < 2:
        message = f"Testing across studies needs at least 2 data sets; got {len(datasets)}."
        raise InputError(message, parameter="data", value=len(datasets))
    classes, columns = _find_common_classes(datasets), _find_common_genes(datasets)
    genes = take_items(datasets[0].genes, columns[0])
    positives = (find_class(data.positive, classes) for data in datasets if data.positive)
    positive = next(filter(None, positives), None)
    aligned = []
    for data, selected in zip(datasets, columns, strict=True):
        note = f"The {len(datasets)} studies share {format_count(len(genes), 'gene')}, of this "
        note += f"one's {len(data.genes):,}."
        data = add_notes(take_genes(select_classes(data, classes), selected), note)
        X = make_contiguous(data.X)
        aligned.append(
            replace(data, X=X, genes=genes, classes=classes, positive=positive, test=None)
        )
    return aligned


def join_studies(training: Sequence[Dataset], tested: Dataset, name: str) -> Dataset:
    """Concatenate aligned studies. `test` marks the samples of `tested` that are in no other."""
    columns, own_notes = np.arange(len(tested.genes)), list(tested.notes)
    tested = replace(tested, notes=())
    with set_error_source(name):
        for study in training:
            tested = drop_training_samples(tested, study, columns)
        joined = stack_datasets(studies := [*training, tested], columns)
    groups = [
        f"{study.name}: {group}"
        for study in studies
        for group in study.groups or (f"(sample {row + 1})" for row in range(len(study.y)))
    ]
    normalizations = {study.normalization for study in studies}
    normalization = normalizations.pop() if len(normalizations) == 1 else None
    mismatches = (compare_scales(study, tested, columns, normalization) for study in training)
    train_count = len(joined.y) - len(tested.y)
    note = f"Trained on {format_count(train_count, 'sample')} of "
    note += f"{join_names(study.name for study in training)}; tested on {len(tested.y):,} of "
    return replace(
        joined,
        name=name,
        test=np.arange(len(joined.y)) >= train_count,
        groups=groups if any(study.groups for study in studies) else None,
        family=tested.family,
        citation=tested.citation,
        notes=[*own_notes, *tested.notes, f"{note}{tested.name}."],
        from_file=any(study.from_file for study in studies),
        normalization=normalization,
        batch_column=None,
        cohort=tested.name,
        scale_mismatch=next(filter(None, mismatches), None),
    )


def _find_common_classes(datasets: Sequence[Dataset]) -> list[str]:
    present = [take_items(data.classes, np.unique(data.y)) for data in datasets]
    classes = [name for name in present[0] if all(find_class(name, names) for names in present)]
    if len(classes) < 2:
        lists = (f"{d.name} has {quote_names(n)}" for d, n in zip(datasets, present, strict=True))
        message = f"The studies need at least 2 classes in common: {'; '.join(lists)}."
        hint = f"Use the same class names in each, or check {format_option('label')}."
        raise InputError(message, parameter="classes", value=classes, hint=hint)
    return classes


def _find_common_genes(datasets: Sequence[Dataset]) -> list[Ints]:
    """Return each study's column indices of the genes that all have."""
    first = datasets[0]
    columns = np.full((len(datasets), len(first.genes)), -1)
    min_count = min(MIN_COMMON_GENES, *(len(data.genes) for data in datasets))
    for index, data in enumerate(datasets):
        with set_error_source(data.name):
            first_columns, own_columns = match_genes(first.genes, data.genes, "data")
            columns[index, first_columns] = own_columns
            if (count := int((columns[: index + 1] >= 0).all(axis=0).sum())) < min_count:
                others = join_names(other.name for other in datasets[:index])
                message = f"This study shares only {format_count(count, 'gene')} with {others}; "
                message += f"at least {min_count} are required."
                hint = "Use the same type of gene id in every study."
                raise InputError(message, parameter="data", value=count, hint=hint)
    return list(columns[:, (columns >= 0).all(axis=0)])
