"""The record of one fit, which execution yields, storage saves and statistics read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mbench.core.arrays import Floats, Ints

BATCH_BASELINE = "batch-only"
"""The method that `batch` adds, under the preprocessing `none`. It sees only the batch."""
COVARIATE_BASELINE = "covariates-only"
"""Likewise, the method that `covariates` adds."""
BASELINES = (BATCH_BASELINE, COVARIATE_BASELINE)
PANEL_SIZE = "panel size"
"""The key in `Fit.chosen` of the number of genes that `panel_sizes` chose."""


class Variant(NamedTuple):
    """An auxiliary fit of a pipeline, on the same test rows. `NO_VARIANT` is the pipeline itself.

    The kinds are `fraction` (of the training rows), `panel` and `random` (a number of genes),
    `all-genes` (no panel), `genes-only` (no covariates) and `random-list` (the number of a draw).
    """

    kind: str = ""
    value: float = 0

    def count_repeats(self, repeats: int) -> int:
        """Return on how many of a protocol's repeats it runs. Each of many draws takes one."""
        return 1 if self.kind == "random-list" else repeats


NO_VARIANT = Variant()


class Key(NamedTuple):
    """One pipeline on one data set. `preprocess` and `method` are the labels shown in reports."""

    dataset: str
    preprocess: str
    leaky: bool
    method: str

    @property
    def components(self) -> tuple[str, str]:
        """The names of its preprocessing and its method, in the order of `PipelineCode`."""
        return f"preprocess {self.preprocess}", f"method {self.method}"


class StepCode(NamedTuple):
    """The canonical spec of a step or a method, and the version and digest of its source."""

    definition: str
    source: str
    is_builtin: bool

    def __str__(self) -> str:
        return f"{self.definition} [{self.source}]"


class PipelineCode(NamedTuple):
    """The code that produced a pipeline's fits."""

    preprocess: tuple[StepCode, ...]
    method: tuple[StepCode, ...]


@dataclass(frozen=True, eq=False)
class Fit:
    """One pipeline on one split: the unit that succeeds, fails, is saved and is resumed.

    Attributes
    ----------
    permutation : int
        0 for the true labels, else the number of the label permutation.
    rows, truth : ndarray
        The test indices, and their class codes under that permutation.
    predicted, scores : ndarray or None
        Class codes, and rows x classes scores. None after a failure, or if the method has none.
    error : str or None
        Why it failed; `failed_in_steps` says whether the preprocessing did.
    genes : ndarray or None
        The data set's columns that the steps or the method selected, ascending.
    chosen : dict
        The result of nested tuning, as `{"svm:C": 1.0, "f-test:k": 50, "threshold": 0.31}`.
    seconds : float
        The time that the steps and the method took; in a thread, its processor time.
    """

    key: Key
    repeat: int
    fold: int
    permutation: int
    rows: Ints
    truth: Ints
    predicted: Ints | None = None
    scores: Floats | None = None
    error: str | None = None
    notes: Sequence[str] = ()
    genes: Ints | None = None
    chosen: Mapping[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    failed_in_steps: bool = False
    variant: Variant = NO_VARIANT

    @property
    def id(self) -> tuple[Key, Variant, int, int, int]:
        return self.key, self.variant, self.permutation, self.repeat, self.fold
