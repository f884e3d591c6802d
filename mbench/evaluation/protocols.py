"""Evaluation protocols: how a data set is split, and which statistics are valid afterwards."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from mbench.config.spec import Spec, format_spec
from mbench.core.arrays import Ints
from mbench.core.errors import InputError, create_option_error, format_option, suggest_name
from mbench.core.seeds import create_generator
from mbench.core.text import join_names
from mbench.evaluation.folds import assign_holdout, assign_stratified_folds, assign_weka_folds
from mbench.evaluation.splits import Samples, Splits, permute_labels

MAX_REPEATS = 10_000


@dataclass(frozen=True)
class Protocol:
    """A way to split a data set. `str(protocol)` is its spec.

    Attributes
    ----------
    paired_test : str or None
        The valid test between two pipelines on one data set: `corrected_t` or `mcnemar`.
    is_holdout : bool
        Whether one model makes all predictions, so that test samples are independent.
    scores_each_fold : bool
        Whether folds are large enough to be scored alone, which AUC requires.
    is_stratified : bool
        Whether each fold has the class proportions of the data set.
    """

    name: ClassVar[str]
    paired_test: ClassVar[str | None] = "corrected_t"
    is_holdout: ClassVar[bool] = False
    scores_each_fold: ClassVar[bool] = True
    is_stratified: ClassVar[bool] = False

    def __str__(self) -> str:
        return format_spec(self.name, {k: v for k, v in asdict(self).items() if v is not None})

    def adapt_to(self, samples: Samples) -> Protocol:
        """Return the protocol as it runs on `samples`, such as with fewer folds."""
        return self

    def create_splits(self, samples: Samples, seed: int) -> Splits:
        raise NotImplementedError

    def describe_splits(self, grouped: bool) -> str:
        """Return a phrase such as "5 x 10-fold cross-validation"."""
        raise NotImplementedError

    def split(self, samples: Samples, seed: int) -> Splits:
        """Create the splits, and check that each has training and test samples."""
        splits = self.create_splits(samples, seed)
        if not splits.items or any(not len(split.train) for split in splits):
            message = f"{self.name} leaves no samples to train or to test on."
            raise InputError(message, parameter="protocol", value=str(self))
        return splits

    def split_permuted(self, splits: Splits, seed: int, permutation: int) -> Splits:
        """Create one repeat of the same protocol for permuted labels."""
        rng = create_generator(seed, "permutation", permutation)
        samples = replace(splits.samples, y=permute_labels(splits.samples, splits.strata, rng))
        once: dict[str, Any] = {"repeats": 1} if hasattr(self, "repeats") else {}
        return replace(self, **once).create_splits(samples, seed)


@dataclass(frozen=True)
class CrossValidation(Protocol):
    """Stratified cross-validation, with each group in one fold."""

    name, is_stratified = "cv", True
    has_random_folds: ClassVar[bool] = True
    folds: int = 10
    repeats: int = 5

    def adapt_to(self, samples: Samples) -> Self:
        return replace(self, folds=min(self.folds, len(np.unique(samples.units))))

    def create_splits(self, samples: Samples, seed: int) -> Splits:
        adapted = self.adapt_to(samples)
        fold = [adapted._assign_folds(samples, seed, repeat) for repeat in range(self.repeats)]
        return Splits.from_folds(samples, np.array(fold), self._list_notes(samples, adapted.folds))

    def split_permuted(self, splits: Splits, seed: int, permutation: int) -> Splits:
        """Permute labels within the first repeat's folds, so that all permutations share the rows.

        The folds stay stratified, and the test is exact because they were drawn at random.
        """
        if not (self.has_random_folds and splits.can_permute_within_folds):
            return super().split_permuted(splits, seed, permutation)
        return splits.permute_within_folds(create_generator(seed, "permutation", permutation))

    def describe_splits(self, grouped: bool) -> str:
        repeats = f"{self.repeats} x " if self.repeats > 1 else ""
        return f"{repeats}{self.folds}-fold cross-validation"

    def _assign_folds(self, samples: Samples, seed: int, repeat: int) -> Ints:
        rng = create_generator(seed, "cv", repeat)
        return assign_stratified_folds(samples.y, samples.groups, self.folds, rng)

    def _list_notes(self, samples: Samples, folds: int) -> list[str]:
        noun, notes = "samples" if samples.groups is None else "groups", []
        if folds < self.folds:
            notes.append(f"There are only {folds} {noun}, so {folds} folds, not {self.folds}.")
        sizes = {
            name: len(np.unique(samples.units[samples.y == code]))
            for code, name in enumerate(samples.classes)
        }
        if small := [f"{name} ({size})" for name, size in sizes.items() if 0 < size < folds]:
            notes.append(
                f"Fewer {noun} than folds in {join_names(small, 9)}: they are spread over the "
                "folds, and some folds test none of them."
            )
        return notes


@dataclass(frozen=True)
class WekaCrossValidation(CrossValidation):
    """The folds that Weka makes. Each further repeat takes the next seed."""

    name, has_random_folds = "weka-cv", False
    repeats: int = 1
    seed: int = 1

    def _assign_folds(self, samples: Samples, seed: int, repeat: int) -> Ints:
        if samples.groups is not None:
            cv, ungrouped = format_option("protocol", "cv"), format_option("group", "none")
            hint = f"Use {cv}, or {ungrouped} if the samples are independent."
            message = "Weka's folds cannot keep a group together."
            raise InputError(message, parameter="protocol", value=self.name, hint=hint)
        return assign_weka_folds(samples.y, self.folds, self.seed + repeat)


@dataclass(frozen=True)
class Holdout(Protocol):
    """The data set's own split, or else a stratified one that tests `test_size` (0.3) of it."""

    name, paired_test, is_holdout = "holdout", "mcnemar", True
    test_size: float | None = None

    def adapt_to(self, samples: Samples) -> Self:
        return replace(self, test_size=(self.test_size or 0.3) if samples.test is None else None)

    def create_splits(self, samples: Samples, seed: int) -> Splits:
        if samples.test is not None:
            part = samples.test.astype(np.intp)
            return Splits.from_folds(
                samples, part[None] - 1, _describe_overlap(samples, part), part
            )
        rng, test_size = create_generator(seed, "holdout"), self.adapt_to(samples).test_size or 0
        fold = assign_holdout(samples.y, samples.groups, test_size, rng)
        return Splits.from_folds(samples, fold[None])

    def describe_splits(self, grouped: bool) -> str:
        return "a held-out test set"


@dataclass(frozen=True)
class LeaveOneOut(Protocol):
    """Leave one sample out, or one group."""

    name, paired_test, scores_each_fold = "loo", None, False

    def create_splits(self, samples: Samples, seed: int) -> Splits:
        return Splits.from_folds(samples, samples.units[None])

    def describe_splits(self, grouped: bool) -> str:
        return f"leave-one{'-group' * grouped}-out cross-validation"


@dataclass(frozen=True)
class Automatic(Protocol):
    """The data set's own split, or else `weka-cv`; with groups, `cv` with as many folds."""

    name = "auto"

    def adapt_to(self, samples: Samples) -> Protocol:
        return self._select_protocol(samples).adapt_to(samples)

    def create_splits(self, samples: Samples, seed: int) -> Splits:
        return self._select_protocol(samples).create_splits(samples, seed)

    def _select_protocol(self, samples: Samples) -> Protocol:
        if samples.test is not None:
            return Holdout()
        return WekaCrossValidation() if samples.groups is None else CrossValidation(repeats=1)


@dataclass(frozen=True)
class LeaveBatchOut(Protocol):
    """Test on each batch in turn, and train on the others."""

    name = "leave-batch-out"

    def create_splits(self, samples: Samples, seed: int) -> Splits:
        batches = samples.batches
        if batches is None or batches.max() == 0:
            message = f"leave-batch-out needs {format_option('batch')}, with at least two batches."
            raise InputError(message, parameter="batch")
        return Splits.from_folds(
            samples, batches[None], _describe_overlap(samples, batches), batches
        )

    def describe_splits(self, grouped: bool) -> str:
        return "leaving out one batch at a time"


@dataclass(frozen=True)
class LeaveStudyOut(Protocol):
    """Test on each data set in turn, and train on the others."""

    name, paired_test, is_holdout = "leave-study-out", "mcnemar", True
    trains_on_each: ClassVar[bool] = False

    def create_splits(self, samples: Samples, seed: int) -> Splits:
        return Holdout().create_splits(samples, seed)

    def describe_splits(self, grouped: bool) -> str:
        return "leaving out one study at a time"


@dataclass(frozen=True)
class CrossStudy(LeaveStudyOut):
    """Train on each data set and test on each other, beside each one's own cross-validation."""

    name, trains_on_each = "cross-study", True

    def describe_splits(self, grouped: bool) -> str:
        return "training on one study and testing on another"


PROTOCOLS: dict[str, type[Protocol]] = {
    cls.name: cls
    for cls in (
        *(CrossValidation, WekaCrossValidation, Holdout, LeaveOneOut, Automatic),
        *(LeaveBatchOut, LeaveStudyOut, CrossStudy),
    )
}
CONSTRAINTS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "folds": ("an integer >= 2", lambda v: type(v) is int and v >= 2),
    "repeats": (f"from 1 to {MAX_REPEATS}", lambda v: type(v) is int and 1 <= v <= MAX_REPEATS),
    "seed": ("an integer", lambda v: type(v) is int),
    "test_size": ("a fraction between 0 and 1", lambda v: type(v) is float and 0 < v < 1),
}


def parse_protocol(text: str) -> Protocol:
    """Parse a spec such as `cv:folds=5`."""
    spec = Spec.parse(text)
    if spec.name not in PROTOCOLS:
        message, hint = f"Unknown protocol '{spec.name}'.", suggest_name(spec.name, PROTOCOLS)
        raise InputError(message, parameter="protocol", value=text, hint=hint)
    spec.check_against(PROTOCOLS[spec.name])
    for key, values in spec.grid.items():
        expected, is_valid = CONSTRAINTS[key]
        if len(values) > 1 or not is_valid(values[0]):
            raise create_option_error("protocol", text, f"a spec whose {key} is {expected}")
    return PROTOCOLS[spec.name](**{key: values[0] for key, values in spec.grid.items()})


def _describe_overlap(samples: Samples, part: Ints) -> list[str]:
    pairs = np.unique(np.column_stack([samples.units, part]), axis=0)
    if spanning := int((np.bincount(pairs[:, 0]) > 1).sum()):
        return [f"{spanning} groups lie on both sides of a split; a tested group never trains."]
    return []
