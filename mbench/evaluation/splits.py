"""Training and test indices. They are fixed before any fit, and all methods share them."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mbench.core.arrays import Bools, Ints
from mbench.core.dataset import Dataset

MIN_ARRANGEMENTS = 10_000
"""Of the labels within the folds. With fewer, shuffles would often repeat the true labels."""


@dataclass(frozen=True, eq=False)
class Samples:
    """What a protocol may know of a data set. `groups` and `batches` are integer codes."""

    y: Ints
    groups: Ints | None = None
    batches: Ints | None = None
    test: Bools | None = None
    classes: Sequence[str] = ()

    @classmethod
    def from_dataset(cls, data: Dataset) -> Self:
        groups, batches = (
            None if names is None else np.unique(np.asarray(names), return_inverse=True)[1]
            for names in (data.groups, data.batches)
        )
        return cls(data.y, groups, batches, data.test, data.classes)

    @property
    def units(self) -> Ints:
        """The unit of resampling of each sample: its group, or else the sample itself."""
        return np.arange(len(self.y)) if self.groups is None else self.groups


@dataclass(frozen=True, eq=False)
class Split:
    """The training and test indices of one fold."""

    repeat: int
    fold: int
    train: Ints
    test: Ints


@dataclass(frozen=True, eq=False)
class Splits:
    """All splits of a data set.

    `strata` marks partitions that the data fixes. Labels are permuted within them.
    """

    samples: Samples
    items: Sequence[Split]
    notes: Sequence[str] = ()
    strata: Ints | None = None

    @classmethod
    def from_folds(
        cls, samples: Samples, fold: Ints, notes: Sequence[str] = (), strata: Ints | None = None
    ) -> Self:
        """Create splits from the repeats x samples test folds, in which -1 means never tested.

        A group with a sample in the test fold is excluded from training.
        """
        units, items = samples.units, []
        for repeat, assignment in enumerate(fold):
            for index in range(int(fold.max()) + 1):
                test = np.flatnonzero(assignment == index)
                is_tested = np.bincount(units[test], minlength=units.max() + 1) > 0
                items.append(Split(repeat, index, np.flatnonzero(~is_tested[units]), test))
        return cls(samples, items, notes, strata)

    @property
    def repeats(self) -> int:
        return self.items[-1].repeat + 1

    @property
    def folds(self) -> int:
        return self.items[-1].fold + 1

    @property
    def fold(self) -> Ints:
        """The repeats x samples test folds; -1 where a sample is not tested."""
        fold = np.full((self.repeats, len(self.samples.y)), -1)
        for split in self.items:
            fold[split.repeat, split.test] = split.fold
        return fold

    @cached_property
    def can_permute_within_folds(self) -> bool:
        """Whether samples are independent, and the first repeat's folds allow enough shuffles."""
        log_count = 0.0
        for split in self.items[: self.folds]:
            counts = np.bincount(self.samples.y[split.test]).tolist()
            log_count += math.lgamma(sum(counts) + 1) - sum(math.lgamma(n + 1) for n in counts)
        return self.samples.groups is None and log_count >= math.log(MIN_ARRANGEMENTS)

    def permute_within_folds(self, rng: np.random.Generator) -> Self:
        """Return the first repeat, with the labels of each test fold permuted."""
        y, items = self.samples.y.copy(), self.items[: self.folds]
        for split in items:
            y[split.test] = rng.permutation(y[split.test])
        return replace(self, samples=replace(self.samples, y=y), items=items)

    def __iter__(self) -> Iterator[Split]:
        return iter(self.items)

    def compute_digest(self) -> str:
        return hashlib.sha256(self.fold.astype("<i8").tobytes()).hexdigest()


def permute_labels(samples: Samples, strata: Ints | None, rng: np.random.Generator) -> Ints:
    """Permute labels between single-class groups, and within groups of several classes."""
    y, units = samples.y.copy(), samples.units
    strata = np.zeros(len(y), np.intp) if strata is None else strata
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        _, first, unit = np.unique(units[rows], return_index=True, return_inverse=True)
        labels = y[rows[first]]
        mixed = np.bincount(unit, y[rows] != labels[unit]) > 0
        labels[~mixed] = rng.permutation(labels[~mixed])
        y[rows[~mixed[unit]]] = labels[unit[~mixed[unit]]]
        for index in np.flatnonzero(mixed):
            y[rows[unit == index]] = rng.permutation(y[rows[unit == index]])
    return y


def subsample_training(
    samples: Samples, split: Split, fraction: float, rng: np.random.Generator
) -> Split:
    """Keep a fraction of each class's training units, and at least two.

    With equal generators, a smaller fraction gives a subset of a larger one.
    """
    units, first = np.unique(samples.units[split.train], return_index=True)
    labels = samples.y[split.train[first]]
    shuffled = [rng.permutation(units[labels == code]) for code in np.unique(labels)]
    kept = np.concatenate([each[: max(2, round(fraction * len(each)))] for each in shuffled])
    return replace(split, train=split.train[np.isin(samples.units[split.train], kept)])
