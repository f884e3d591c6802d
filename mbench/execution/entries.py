"""The entries of a study: each data set, and each transfer from training sets to a tested one."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from mbench.config import defaults
from mbench.config.reading import Reading
from mbench.config.study import Study
from mbench.core.dataset import Dataset
from mbench.core.errors import (
    InputError,
    UnavailableError,
    create_option_error,
    format_option,
    set_error_source,
)
from mbench.datasets.catalog.schema import DatasetSpec
from mbench.datasets.cohort import append_cohort
from mbench.datasets.sources import (
    FILE_OPTIONS,
    iter_datasets,
    load_datasets,
    load_source,
    resolve_sources,
)
from mbench.datasets.studies import align_studies, join_studies
from mbench.evaluation.protocols import (
    Automatic,
    CrossValidation,
    Holdout,
    LeaveStudyOut,
    Protocol,
)
from mbench.evaluation.run_record import format_pair_name
from mbench.io.table import make_contiguous
from mbench.registry.discovery import Entry, Registry


@dataclass(frozen=True, eq=False)
class StudyEntry:
    """A data set with its protocol. `reload` is set if its matrix need not stay in memory."""

    data: Dataset
    protocol: Protocol
    reload: Callable[[], Dataset] | None = None
    trained_on: tuple[str, ...] = ()
    tested_on: str | None = None
    is_ranked: bool = True


type Entries = Iterator[StudyEntry | tuple[str, UnavailableError]]


def iter_entries(study: Study, protocol: Protocol, registry: Registry) -> Entries:
    """Load one entry at a time. A set that cannot be downloaded yields its name and the error."""
    if len(study.test_labels) not in (0, min(1, len(study.test)), len(study.test)):
        expected = f"given once, or once for each {format_option('test')}"
        raise create_option_error("test_labels", study.test_labels, expected)
    if isinstance(protocol, LeaveStudyOut):
        return _iter_study_transfers(study, protocol, registry)
    if study.test:
        return _iter_cohort_entries(study, protocol, registry)
    return _iter_plain_entries(study, study.reading, protocol, registry)


def _iter_plain_entries(
    study: Study, reading: Reading, protocol: Protocol, registry: Registry
) -> Entries:
    for source, data in iter_datasets(resolve_sources(study.data, registry), reading, registry):
        if isinstance(data, UnavailableError):
            yield source.name, data
            continue
        reload = None
        spec = getattr(source.origin, "value", None)
        if isinstance(spec, DatasetSpec) and spec.remotes and not reading.test:
            reload = functools.partial(load_source, source, reading, registry)
        trained_on = (data.name,) if data.cohort else ()
        yield StudyEntry(data, protocol, reload, trained_on, data.cohort)


def _iter_cohort_entries(study: Study, protocol: Protocol, registry: Registry) -> Entries:
    """Yield the holdout on each cohort, after the protocol that chooses a pipeline, if any."""
    sheets = study.test_labels * len(study.test) or (None,) * len(study.test)
    pairs = zip(study.test, sheets, strict=False)
    readings = [replace(study.reading, test=file, test_labels=sheet) for file, sheet in pairs]
    chooses = not (protocol.is_holdout or protocol == Automatic())
    named = registry.entries["datasets"].keys() & set(study.test)
    # A misspelt name gets the same suggestion as in `data`.
    resolve_sources((t for t in study.test if not Path(t).expanduser().exists()), registry)
    if len(readings) == 1 and not chooses and not named:
        yield from _iter_plain_entries(study, readings[0], protocol, registry)
        return
    training, *others = resolve_sources(study.data, registry)
    if others:
        message = "Several cohorts, a named cohort, or cross-validation need one training set."
        raise InputError(message, parameter="test", value=study.test)
    training_notes: set[str] = set()
    if chooses:
        reading = study.reading
        if isinstance(training.origin, Entry | Dataset):  # These describe only the cohorts.
            reading = replace(reading, **{name: getattr(Reading, name) for name in FILE_OPTIONS})
        for entry in _iter_plain_entries(study, reading, protocol, registry):
            training_notes.update(entry.data.notes if isinstance(entry, StudyEntry) else ())
            yield entry
    names = [source.name for source in resolve_sources([*study.data, *study.test], registry)[1:]]
    if len(names) != len(readings):
        expected = "single data sets, distinct from each other and from the data"
        raise create_option_error("test", study.test, expected)
    for name, reading in zip(names, readings, strict=True):
        if reading.test in named:
            data = _load_with_named_cohort(study, reading, registry)
        else:
            [data] = load_datasets(study.data, reading, registry)
        if len(readings) > 1 or chooses:
            notes = [note for note in data.notes if note not in training_notes]
            if chooses:  # The remaining notes describe the cohort, whose name the entry takes.
                notes = [note.removeprefix(f"{data.cohort}: ") for note in notes]
            data = replace(data, name=name, family=None, notes=notes)
        yield StudyEntry(data, Holdout(), None, (training.name,), name, is_ranked=not chooses)


def _load_with_named_cohort(study: Study, reading: Reading, registry: Registry) -> Dataset:
    """Load the training data with the catalog's set `reading.test` as its test set."""
    if reading.test_labels:
        message = f"'{reading.test}' is a named data set, which has its own labels."
        raise InputError(message, parameter="test_labels", value=reading.test_labels)
    [data] = load_datasets(study.data, replace(reading, test=None), registry)
    cohort_reading = Reading(covariates=reading.covariates)
    [cohort] = load_datasets([reading.test], cohort_reading, registry, check_patients=False)
    with set_error_source(cohort.name):
        joined = append_cohort(data, cohort, bool(reading.classes))
    return replace(joined, X=make_contiguous(joined.X))


def _iter_study_transfers(study: Study, protocol: LeaveStudyOut, registry: Registry) -> Entries:
    if study.test:
        message = f"{protocol} tests on the data sets themselves; omit {format_option('test')}."
        raise InputError(message, parameter="test", value=study.test)
    # Every transfer depends on the genes that all studies share, so none may be unavailable.
    datasets = align_studies(list(load_datasets(study.data, study.reading, registry)))
    for tested in datasets:
        others = [data for data in datasets if data is not tested]
        family = tested.family or tested.name
        if protocol.trains_on_each:
            own = replace(tested, test=None, normalization=defaults.STUDY_NORMALIZATION)
            yield StudyEntry(
                own, CrossValidation(), None, (tested.name,), tested.name, is_ranked=False
            )
        for training in [[data] for data in others] if protocol.trains_on_each else [others]:
            names = tuple(data.name for data in training)
            name = format_pair_name(tested.name, *names) if protocol.trains_on_each else tested.name
            join = functools.partial(join_studies, training, tested, name)
            data = replace(join(), family=family, normalization=defaults.STUDY_NORMALIZATION)
            yield StudyEntry(data, protocol, join, names, tested.name)
