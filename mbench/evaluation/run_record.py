"""What a run produced. Every score, test and report is a pure function of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from mbench.config.study import Study
from mbench.core.arrays import Floats, Ints
from mbench.core.records import NO_VARIANT, Fit, Key, PipelineCode, StepCode, Variant
from mbench.evaluation.protocols import Protocol


def format_pair_name(tested_on: str | None, trained_on: str = "") -> str:
    return f"{tested_on} from {trained_on}"


@dataclass(frozen=True, eq=False)
class DatasetInfo:
    """What a run keeps of a data set: its metadata and how it was split, but not its values.

    Attributes
    ----------
    protocol, repeats, folds
        As run, which may be with fewer folds than requested.
    preprocess : list of str
        The preprocessings run on this set.
    normalization : str or None
        The steps before every preprocessing that does not normalise samples itself.
    variants : list of Variant
        The auxiliary fits.
    trained_on, tested_on
        For a transfer between cohorts, the names of the training sets and of the tested one.
    is_ranked : bool
        Whether rankings and tests across data sets use it.
    digest, splits : str
        SHA-256 digests of the data and of the splits.
    notes, findings : list of str
        How the data was read and split, and the audit's threats to validity.
    """

    name: str
    classes: Sequence[str]
    y: Ints
    samples: Sequence[str]
    genes: Sequence[str]
    protocol: Protocol
    repeats: int
    folds: int
    preprocess: Sequence[str] = ()
    positive: str | None = None
    groups: Sequence[str] | None = None
    family: str | None = None
    citation: str | None = None
    digest: str = ""
    splits: str = ""
    notes: Sequence[str] = ()
    findings: Sequence[str] = ()
    batches: Sequence[str] | None = None
    normalization: str | None = None
    covariates: Sequence[str] = ()
    variants: Sequence[Variant] = ()
    trained_on: Sequence[str] = ()
    tested_on: str | None = None
    is_ranked: bool = True
    batch_column: str | None = None

    @property
    def display_name(self) -> str:
        """The `dataset` of its rows in tables: under `cross-study`, the tested study."""
        is_pair = self.name == format_pair_name(self.tested_on, *self.trained_on[:1])
        return self.tested_on if is_pair and self.tested_on else self.name

    @property
    def description(self) -> str:
        """The protocol in words."""
        return self.protocol.describe_splits(grouped=self.groups is not None)


@dataclass(frozen=True, eq=False)
class PipelinePredictions:
    """All fits of one pipeline on one data set, as repeats x samples arrays.

    Attributes
    ----------
    fold, predicted : ndarray
        -1 where a sample was not tested in that repeat.
    scores : ndarray or None
        Repeats x samples x classes; None if the method has none.
    failure : str or None
        Why this pipeline has no score here. If set, the arrays must not be scored.
    """

    key: Key
    info: DatasetInfo
    fits: Sequence[Fit]
    truth: Ints
    fold: Ints
    predicted: Ints
    scores: Floats | None
    failure: str | None

    @classmethod
    def from_fits(cls, key: Key, info: DatasetInfo, fits: Sequence[Fit], repeats: int) -> Self:
        shape = (repeats, len(info.y))
        truth, fold, predicted = info.y.copy(), np.full(shape, -1), np.full(shape, -1)
        has_scores = bool(fits) and all(fit.scores is not None for fit in fits)
        scores = np.full((*shape, len(info.classes)), np.nan) if has_scores else None
        for fit in fits:
            truth[fit.rows] = fit.truth
            fold[fit.repeat, fit.rows] = fit.fold
            if fit.predicted is not None:
                predicted[fit.repeat, fit.rows] = fit.predicted
            if scores is not None:
                scores[fit.repeat, fit.rows] = fit.scores
        failure = next((fit.error for fit in fits if fit.error), None)
        if failure is None and len(fits) < (expected := repeats * info.folds):
            failure = f"not finished: {len(fits)} of {expected} splits were run"
        return cls(key, info, fits, truth, fold, predicted, scores, failure)


@dataclass(frozen=True, eq=False, repr=False)
class RunRecord:
    """The predictions of a study.

    Attributes
    ----------
    keys : list of Key
        Every planned pipeline, in display order.
    tuned : dict
        For each method or preprocessing with a grid, the metric that tuned it.
    versions : dict
        Of Python, mbench, the libraries and the packages that provided the methods.
    code : dict
        The definition and the source fingerprint of each pipeline.
    citations : dict
        The literature of each method and step that names any.
    unavailable : dict
        The data sets that could not be downloaded, with the reasons.
    """

    study: Study
    datasets: Mapping[str, DatasetInfo]
    keys: Sequence[Key]
    fits: Sequence[Fit]
    tuned: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    code: Mapping[Key, PipelineCode] = field(default_factory=dict)
    citations: Mapping[str, str] = field(default_factory=dict)
    unavailable: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def component_code(self) -> dict[str, list[tuple[StepCode, ...]]]:
        """The distinct versions of each preprocessing and each method."""
        versions: dict[str, dict[tuple[StepCode, ...], None]] = {}
        for key, code in self.code.items():
            for name, steps in zip(key.components, code, strict=True):
                versions.setdefault(name, {})[steps] = None
        return {name: list(distinct) for name, distinct in versions.items()}

    @cached_property
    def _fits_by_pipeline(self) -> dict[tuple[Key, int, Variant], list[Fit]]:
        grouped: dict[tuple[Key, int, Variant], list[Fit]] = {}
        for fit in sorted(self.fits, key=lambda fit: (fit.repeat, fit.fold)):
            grouped.setdefault((fit.key, fit.permutation, fit.variant), []).append(fit)
        return grouped

    def _gather_predictions(
        self, key: Key, permutation: int, variant: Variant = NO_VARIANT
    ) -> PipelinePredictions:
        info = self.datasets[key.dataset]
        fits = self._fits_by_pipeline.get((key, permutation, variant), [])
        return PipelinePredictions.from_fits(
            key, info, fits, 1 if permutation else variant.count_repeats(info.repeats)
        )

    @cached_property
    def pipeline_predictions(self) -> dict[Key, PipelinePredictions]:
        """Each pipeline's predictions on the true labels."""
        return {key: self._gather_predictions(key, 0) for key in self.keys}

    def get_permuted_predictions(self, key: Key) -> list[PipelinePredictions]:
        """Return a pipeline's predictions under each permutation; none unless all are complete."""
        runs = [self._gather_predictions(key, i + 1) for i in range(self.study.permutations)]
        return runs if all(len(run.fits) == run.info.folds for run in runs) else []

    def get_variant_predictions(self, key: Key, variant: Variant) -> PipelinePredictions | None:
        """Return the predictions of a pipeline's variant; None if it has no such fits."""
        predictions = self._gather_predictions(key, 0, variant)
        return predictions if predictions.fits else None

    @property
    def failed(self) -> bool:
        """Whether any fit failed or is missing."""
        if self.unavailable or any(fit.error for fit in self.fits):
            return True
        expected = {(name, v) for name, info in self.datasets.items() for v in info.variants}
        for (key, _, variant), fits in self._fits_by_pipeline.items():
            info = self.datasets[key.dataset]
            if (
                variant != NO_VARIANT
                and len(fits) < variant.count_repeats(info.repeats) * info.folds
            ):
                return True
            expected.discard((key.dataset, variant))
        return bool(expected) or any(each.failure for each in self.pipeline_predictions.values())
