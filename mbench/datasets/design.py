"""The experimental design: classes, the positive class, and each sample's patient and batch."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mbench.config.reading import Reading
from mbench.core.arrays import Ints
from mbench.core.dataset import Dataset
from mbench.core.errors import InputError, format_option, set_error_source, suggest_name
from mbench.core.text import format_count, quote_name, quote_names
from mbench.io.inference import column_roles
from mbench.io.inference.counters import is_counter, parse_integers
from mbench.io.table import take_categories, take_items, take_submatrix
from mbench.io.values import Cells, has_duplicates, normalize_label, unify_spellings

DISABLED = "none"


def add_notes(data: Dataset, *notes: str) -> Dataset:
    return replace(data, notes=list(dict.fromkeys([*data.notes, *notes])))


def find_class(name: str, classes: Sequence[str]) -> str | None:
    """Return the class that equals `name`, exactly or after normalization."""
    matches = (other for other in classes if normalize_label(other) == normalize_label(name))
    return name if name in classes else next(matches, None)


def require_class(name: str, classes: Sequence[str], parameter: str) -> str:
    if (match := find_class(name, classes)) is None:
        message = f"{format_option(parameter)}: there is no class {quote_name(name)}."
        raise InputError(message, parameter=parameter, value=name, hint=suggest_name(name, classes))
    return match


def select_classes(data: Dataset, names: Sequence[str]) -> Dataset:
    """Keep the samples of the classes in `names`, and order the classes as in `names`."""
    classes = list(dict.fromkeys(require_class(name, data.classes, "classes") for name in names))
    if not classes or classes == list(data.classes):
        return data
    y = np.array([classes.index(c) if c in classes else -1 for c in data.classes], np.intp)[data.y]
    rows = np.flatnonzero(y >= 0)
    if len(rows) < len(y):
        excluded = format_count(len(y) - len(rows), "other sample")
        data = add_notes(data, f"Kept {quote_names(classes)}; left out {excluded}.")
    positive = data.positive if data.positive in classes else None
    return replace(take_samples(data, rows), y=y[rows], classes=classes, positive=positive)


def take_samples(data: Dataset, rows: Ints) -> Dataset:
    return replace(
        data,
        X=take_submatrix(data.X, rows, np.arange(len(data.genes))),
        y=data.y[rows],
        samples=take_items(data.samples, rows),
        test=None if data.test is None else data.test[rows],
        groups=None if data.groups is None else take_items(data.groups, rows),
        batches=None if data.batches is None else take_items(data.batches, rows),
        annotations={name: take_items(cells, rows) for name, cells in data.annotations.items()},
    )


def take_genes(data: Dataset, columns: Ints) -> Dataset:
    return replace(
        data,
        X=take_submatrix(data.X, np.arange(len(data.y)), columns),
        genes=take_items(data.genes, columns),
        categories=take_categories(data.categories, columns),
    )


def check_classes(data: Dataset, hint: str | None = None) -> None:
    """Reject training labels that look like ids, or have fewer than 2 classes (with `hint`)."""
    y = data.y if data.test is None else data.y[~data.test]
    classes = [data.classes[code] for code in np.unique(y)]
    if len(classes) < 2:
        cause = f"Every sample is {quote_name(classes[0])}" if classes else "No sample has a class"
        hint = hint or f"Check {format_option('label')} and {format_option('classes')}."
        message = f"{cause}; at least 2 classes are required."
        raise InputError(message, parameter="classes", value=classes, hint=hint)
    if len(classes) > max(3, (len(y) + 1) // 2):
        message = f"{len(y):,} samples have {len(classes):,} labels ({quote_names(classes, 3)})"
        hint = f"Select the class column with {format_option('label')}."
        raise InputError(f"{message}, as ids or measurements do.", parameter="label", hint=hint)


def apply_design_options(data: Dataset, reading: Reading) -> Dataset:
    """Apply the `positive`, `group` and `batch` options."""
    if reading.positive is not None:
        data = replace(data, positive=require_class(reading.positive, data.classes, "positive"))
    if is_disabled(reading.group):
        data = replace(data, groups=None)
    elif reading.group is not None:
        name, cells = _require_column(reading.group, data, "group")
        if reading.test:
            _check_cohort_independence(data, name)
        groups = [cell or f"(sample {row + 1})" for row, cell in enumerate(cells)]
        group_count = len(set(groups))
        note = f"Samples with the same {quote_name(name)} stay together: {group_count:,} groups."
        if missing_count := cells.count(None):
            note += f" Each sample without one ({missing_count:,}) is a group of its own."
        data = add_notes(replace(data, groups=groups), note)
    if is_disabled(reading.batch):
        data = replace(data, batches=None, batch_column=None)
    elif reading.batch is not None:
        data = set_batches(data, reading.batch)
    return data


def is_disabled(option: str | None) -> bool:
    return option is not None and option.lower() == DISABLED


def set_batches(data: Dataset, column: str) -> Dataset:
    name, cells = _require_column(column, data, "batch")
    batches = [cell or "(none)" for cell in cells]
    note = f"Batches from {quote_name(name)}: {quote_names(dict.fromkeys(batches))}."
    return add_notes(replace(data, batches=batches, batch_column=name), note)


def get_training_rows(data: Dataset) -> Ints:
    return np.arange(len(data.y)) if data.test is None else np.flatnonzero(~data.test)


def encode_levels(cells: Cells) -> Ints:
    """Encode the distinct values as integers from 0, and a missing value as -1."""
    codes = {value: code for code, value in enumerate(dict.fromkeys(filter(None, cells)))}
    return np.array([codes[cell] if cell else -1 for cell in cells], np.intp)


def find_patient_columns(data: Dataset) -> list[str]:
    def is_patient_counter(name: str, cells: Cells) -> bool:
        if column_roles.has_role(name, "batch", "class", "outcome", "trait", "record"):
            return False
        train_cells = take_items(cells, train_rows)
        return has_duplicates(train_cells) and is_counter(parse_integers(train_cells))

    train_rows = get_training_rows(data)
    return [
        name
        for name, cells in data.annotations.items()
        if column_roles.is_patient_column(name, cells)
        or column_roles.is_sample_id_name(name)
        or is_patient_counter(name, cells)
    ]


def find_repeated_patients(data: Dataset) -> Iterator[tuple[str, str]]:
    """Yield the name and a description of each column in which a patient can span folds."""
    units: Iterable[object] = data.groups or range(len(data.y))
    for name in find_patient_columns(data):
        pairs = dict.fromkeys(zip(unify_spellings(data.annotations[name])[0], units, strict=True))
        sizes = Counter(patient for patient, _ in pairs if patient is not None)
        repeated = [patient for patient, size in sizes.items() if size > 1]
        if repeated and len(sizes) > 1:
            count = format_count(len(repeated), "value")
            yield name, f"{quote_name(name)} repeats {count} ({quote_names(repeated, 3)})"


def check_repeated_patients(data: Dataset) -> None:
    for name, description in find_repeated_patients(data):
        with set_error_source(data.name):
            _check_cohort_independence(data, name)
        raise create_group_error(data, name, description)


def create_group_error(data: Dataset, column: str, description: str) -> InputError:
    message = f"{description}. A patient's samples on both sides of a split inflate every score."
    hint = f"Set {format_option('group')} to {quote_name(column)} to keep them together, "
    hint += f"or to '{DISABLED}' if they are independent."
    return InputError(message, source=data.name, parameter="group", value=column, hint=hint)


def _check_cohort_independence(data: Dataset, column: str) -> None:
    if data.test is None:
        return
    patients = unify_spellings(data.annotations[column])[0]
    train, test = (set(take_items(patients, np.flatnonzero(m))) for m in (~data.test, data.test))
    if None not in train and train <= test:
        message = f"The test set is not independent: it contains every {quote_name(column)} of the "
        message += f"training set ({quote_names(sorted(map(str, train)), 3)})."
        hint = f"Test on other patients, or pass {format_option('group', DISABLED)} if the two "
        hint += "sets use the same ids for different patients."
        raise InputError(message, parameter="group", value=column, hint=hint)


def _require_column(name: str, data: Dataset, parameter: str) -> tuple[str, list[str | None]]:
    if (column := column_roles.find_name(name, data.annotations)) is None:
        message = f"{format_option(parameter)}: there is no annotation column {quote_name(name)}."
        hint = suggest_name(name, data.annotations)
        raise InputError(message, parameter=parameter, value=name, hint=hint)
    return column, unify_spellings(data.annotations[column])[0]
