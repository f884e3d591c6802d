"""Unfitted pipelines: steps, with a candidate estimator for each setting to choose from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from sklearn.base import clone

from mbench.config.spec import format_spec
from mbench.core.records import StepCode
from mbench.estimators.base import Estimator, is_trusted
from mbench.pipeline import capabilities
from mbench.pipeline.provenance import DISTRIBUTION


@dataclass(frozen=True, eq=False)
class Candidate:
    """An estimator with one combination of parameters, and its capabilities.

    `canonical_spec` is its spec without defaults, in a fixed order; seeds derive from it.
    `chosen` holds the values that distinguish it from the other candidates.
    """

    name: str
    prototype: Any
    canonical_spec: str
    chosen: Mapping[str, Any]
    seed_parameters: tuple[str, ...]
    takes_missing: bool
    takes_nominal: bool
    is_supervised: bool
    is_trusted: bool

    @classmethod
    def from_estimator(
        cls, name: str, prototype: Any, canonical_spec: str, chosen: Mapping[str, Any]
    ) -> Self:
        return cls(
            name,
            prototype,
            canonical_spec,
            chosen,
            seed_parameters=capabilities.list_seed_parameters(prototype),
            takes_missing=capabilities.accepts_missing(prototype),
            takes_nominal=isinstance(prototype, Estimator) and prototype.takes_nominal,
            is_supervised=capabilities.can_use_labels(prototype),
            is_trusted=is_trusted(prototype),
        )

    @property
    def invariance(self) -> str | None:
        return getattr(self.prototype, "invariance", None)

    @property
    def is_stateless(self) -> bool:
        return (
            self.is_trusted and self.takes_missing and getattr(self.prototype, "stateless", False)
        )

    def clone_with_seed(self, seed: int) -> Any:
        """Create an unfitted estimator, seeded unless its spec sets a seed."""
        return self._clone_prototype(dict.fromkeys(self.seed_parameters, seed))

    def with_parameters(self, chosen: Mapping[str, Any], **parameters: Any) -> Self:
        """Return a candidate with other parameters, and with `chosen` added to its own."""
        spec = format_spec(f"{self.canonical_spec} with", parameters)
        prototype, chosen = self._clone_prototype(parameters), {**self.chosen, **chosen}
        seeds = tuple(name for name in self.seed_parameters if name not in parameters)
        return replace(
            self, prototype=prototype, canonical_spec=spec, chosen=chosen, seed_parameters=seeds
        )

    def _clone_prototype(self, parameters: Mapping[str, Any]) -> Any:
        if not self.is_trusted:
            estimator = clone(self.prototype, safe=False)
            if parameters:
                estimator.set_params(**parameters)
            return estimator
        # `clone`, `set_params` and `copy` take longer than many of these fits.
        estimator = object.__new__(type(self.prototype))
        vars(estimator).update(vars(self.prototype), **parameters)
        return estimator


@dataclass(frozen=True, eq=False)
class StepSpec:
    """A method or a step, with a candidate for each setting to choose from.

    `code` is a fingerprint of its source, and `modules` a digest of each module that a remote
    worker imports for it.
    """

    name: str
    candidates: tuple[Candidate, ...]
    code: str
    modules: Mapping[str, str]
    package: tuple[str, str] | None = None


@dataclass(frozen=True, eq=False)
class PipelineSpec:
    """A method (one step) or a preprocessing (any number), under its label in reports.

    `column_role` names the columns that a preprocessing receives: `gene`, `covariate` or `batch`.
    """

    label: str
    steps: tuple[StepSpec, ...]
    column_role: str = "gene"

    @cached_property
    def candidates(self) -> list[Candidate]:
        return [candidate for step in self.steps for candidate in step.candidates]

    @cached_property
    def is_tuned(self) -> bool:
        return any(len(step.candidates) > 1 for step in self.steps)

    @cached_property
    def is_trusted(self) -> bool:
        return all(candidate.is_trusted for candidate in self.candidates)

    @property
    def can_leak(self) -> bool:
        """Whether it uses the labels, and can be fitted on all samples for `show_leak`."""
        is_resampled = any(capabilities.is_sampler(each.prototype) for each in self.candidates)
        return not is_resampled and any(each.is_supervised for each in self.candidates)

    @property
    def code(self) -> tuple[StepCode, ...]:
        return tuple(
            StepCode(
                " / ".join(candidate.canonical_spec for candidate in step.candidates),
                step.code,
                is_builtin=bool(step.package and step.package[0] == DISTRIBUTION),
            )
            for step in self.steps
        )
