"""Fits preprocessing steps on one split, once for all the methods that follow them."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from mbench.core.arrays import Ints
from mbench.core.matrix import Matrix, ThreadSafeCache
from mbench.core.seeds import derive_seed
from mbench.evaluation.protocols import CrossValidation
from mbench.evaluation.splits import Samples, Split
from mbench.pipeline.candidates import Candidate
from mbench.pipeline.estimator_adapter import FittedStep, sort_unique
from mbench.pipeline.warning_capture import capture_warnings

INNER_FOLDS = 5
MAX_RETAINED_BYTES = 50_000_000
"""Of a larger matrix, only the latest transformed copy is kept."""

type Candidates = tuple[Candidate, ...]


@dataclass(frozen=True, eq=False)
class TrainTestData:
    """The training and test rows after some fitted `steps`.

    `origin` is the data set's column behind each column, while that is known, and `names` are the
    names of the data set's columns. `genes` are the columns that the last selecting step kept.
    """

    train: Matrix
    test: Matrix
    y: Ints
    origin: Ints | None
    names: Sequence[str] | None = None
    steps: tuple[FittedStep, ...] = ()
    genes: Ints | None = None
    notes: tuple[str, ...] = ()

    def take_split(self, split: Split, y: Ints) -> Self:
        train, test = self.train.take_rows(split.train), self.test.take_rows(split.test)
        rest = self.origin, self.names, self.steps, self.genes, self.notes
        return type(self)(train, test, y[split.train], *rest)

    def apply_step(self, candidate: Candidate, seed: int) -> Self:
        """Fit a step on the training rows, and apply it to both parts."""
        if not self.train.shape[1]:
            return self
        with capture_warnings() as warnings:
            step, train, y = FittedStep.fit(candidate, self.train, self.y, seed, self._list_names)
            is_shared = self.test is self.train and candidate.is_trusted
            test = train if is_shared else step.transform(self.test)
        origin = step.trace_columns(self.origin)
        genes = self.genes if origin is None or step.selected is None else sort_unique(origin)
        imputed = step.adapter.list_notes(self.train) or step.adapter.list_notes(self.test)
        steps, notes = (*self.steps, step), (*self.notes, *imputed, *warnings)
        return type(self)(train, test, y, origin, self.names, steps, genes, notes)

    def _list_names(self) -> list[str] | None:
        if self.names is None or self.origin is None:
            return None
        return [self.names[column] for column in self.origin.tolist()]


@dataclass(frozen=True, eq=False)
class Columns:
    """A data set's columns of one role, with the steps that were applied to all its rows."""

    matrix: Matrix
    names: Sequence[str] | None = None
    _caches: dict[object, ThreadSafeCache] = field(default_factory=dict)

    def get_transformed(self, key: object, compute: Callable[[], TrainTestData]) -> TrainTestData:
        if key not in self._caches and self.matrix.values.nbytes > MAX_RETAINED_BYTES:
            self._caches.clear()
        return self._caches.setdefault(key, ThreadSafeCache()).get(key, compute)


class StepCache:
    """One split of a data set, with the step fits on it and on its inner splits.

    With `leaky`, steps are fitted on all samples: the error that `show_leak` measures.
    """

    def __init__(
        self,
        columns: Columns,
        samples: Samples,
        split: Split,
        seed: int,
        leaky: bool = False,
        covariates: Matrix | None = None,
    ) -> None:
        self.columns, self.covariates, self.samples, self.split = (
            columns,
            covariates,
            samples,
            split,
        )
        self._seed, self._leaky = seed, leaky
        self._data: dict[tuple[Candidates, Split], TrainTestData] = {}

    def derive_seed(self, *keys: str) -> int:
        return derive_seed(self._seed, self.split.repeat, self.split.fold, *keys)

    @cached_property
    def inner_splits(self) -> list[Split]:
        """A cross-validation of the training rows, in the data set's row indices."""
        samples, rows = self.samples, self.split.train
        groups = None if samples.groups is None else samples.groups[rows]
        training = replace(samples, y=samples.y[rows], groups=groups)
        splits = CrossValidation(INNER_FOLDS, 1).create_splits(training, self.derive_seed("inner"))
        if splits.folds < 2:
            raise ValueError("there are too few training rows for an inner cross-validation")
        return [replace(split, train=rows[split.train], test=rows[split.test]) for split in splits]

    def get_data(self, steps: Candidates, split: Split) -> TrainTestData:
        """Return a split's rows after `steps`. The steps before a tuned one are fitted once."""
        if (steps, split) not in self._data:
            # Stateless steps give each sample the same values in every split.
            shared = len(list(itertools.takewhile(lambda step: step.is_stateless, steps)))
            if self._leaky or shared == len(steps):
                data = self._transform_all_rows(steps).take_split(split, self.samples.y)
            else:
                tuned = (index for index, step in enumerate(steps) if step.chosen)
                start = max(shared, max(tuned, default=0))
                data = self.get_data(steps[:start], split)
                data = _apply_steps(data, steps, start, self.derive_seed)
            self._data[steps, split] = data
        return self._data[steps, split]

    def limit_memory(self) -> None:
        """Drop the inner splits' transformed copies if they are large. They are then refitted."""
        inner = {key: data for key, data in self._data.items() if key[1] is not self.split}
        copies = [
            data.train.values
            for data in inner.values()
            if data.train.values is not data.test.values
        ]
        if sum(values.nbytes for values in copies) > MAX_RETAINED_BYTES:
            self._data = {key: data for key, data in self._data.items() if key not in inner}

    def _transform_all_rows(self, steps: Candidates) -> TrainTestData:
        matrix, names = self.columns.matrix, self.columns.names
        data = TrainTestData(matrix, matrix, self.samples.y, np.arange(matrix.shape[1]), names)
        if not steps:
            return data
        return self.columns.get_transformed(
            tuple(step.canonical_spec for step in steps),
            lambda: _apply_steps(
                data, steps, 0, lambda *keys: derive_seed(self._seed, "leaky", *keys)
            ),
        )


def _apply_steps(
    data: TrainTestData, steps: Candidates, start: int, get_seed: Callable[..., int]
) -> TrainTestData:
    for index in range(start, len(steps)):
        seed = get_seed(*(step.canonical_spec for step in steps[: index + 1]))
        data = data.apply_step(steps[index], seed)
    return data
