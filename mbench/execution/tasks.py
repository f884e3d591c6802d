"""The units of work. They are sent to workers, so they hold no registry."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mbench.core.records import Fit, Key, Variant
from mbench.evaluation.splits import Samples, Split
from mbench.pipeline.candidates import PipelineSpec
from mbench.pipeline.step_cache import Columns

STEP_ERROR_PREFIX = "preprocessing: "


@dataclass(frozen=True, eq=False)
class SharedData:
    """A data set's columns by role."""

    name: str
    columns: Mapping[str, Columns]


@dataclass(frozen=True)
class Settings:
    """The study's options that a fit needs."""

    seed: int
    metric: str
    positive: int | None
    threshold: str | None
    calibrate: bool
    timeout: float | None
    covariate_method: PipelineSpec | None


@dataclass(frozen=True, eq=False)
class Task:
    """Some methods on one split, which share one fit of the preprocessing."""

    dataset: str
    samples: Samples
    split: Split
    permutation: int
    variant: Variant
    preprocess: PipelineSpec
    leaky: bool
    methods: tuple[PipelineSpec, ...]
    settings: Settings

    @property
    def position(self) -> tuple[Variant, int, int, int]:
        """The variant, the permutation, the repeat and the fold."""
        return self.variant, self.permutation, self.split.repeat, self.split.fold

    @cached_property
    def needs_process(self) -> bool:
        """Whether to use a worker process: a thread cannot be cancelled, and its crash is fatal."""
        specs = (self.preprocess, *self.methods)
        return self.settings.timeout is not None or not all(spec.is_trusted for spec in specs)

    def get_key(self, method: PipelineSpec) -> Key:
        return Key(self.dataset, self.preprocess.label, self.leaky, method.label)

    def create_empty_fit(
        self, method: PipelineSpec, error: str | None = None, in_steps: bool = False
    ) -> Fit:
        """Create a record without predictions."""
        error = f"{STEP_ERROR_PREFIX}{error}" if in_steps else error
        return self.create_fit(method, error=error, failed_in_steps=in_steps)

    def create_fit(self, method: PipelineSpec, **fields: Any) -> Fit:
        split = self.split
        position = (split.repeat, split.fold, self.permutation)
        rows = (split.test, self.samples.y[split.test])
        return Fit(self.get_key(method), *position, *rows, variant=self.variant, **fields)
