"""The splits and the pipelines of one entry of a study."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mbench.config import defaults
from mbench.config.study import Study
from mbench.core.dataset import Dataset
from mbench.core.errors import InputError, format_option
from mbench.core.matrix import Matrix
from mbench.core.records import BATCH_BASELINE, COVARIATE_BASELINE, NO_VARIANT, Key, Variant
from mbench.core.seeds import create_generator
from mbench.datasets import audit
from mbench.evaluation.metrics import get_metric
from mbench.evaluation.protocols import Protocol
from mbench.evaluation.run_record import DatasetInfo
from mbench.evaluation.splits import Samples, Splits, subsample_training
from mbench.execution.entries import StudyEntry
from mbench.execution.tasks import Settings, SharedData, Task
from mbench.pipeline import composition
from mbench.pipeline.candidates import PipelineSpec
from mbench.pipeline.covariates import CovariateEncoder
from mbench.pipeline.resolution import resolve_spec
from mbench.pipeline.step_cache import Columns
from mbench.registry.discovery import Registry

MAX_GRID_SIZE = 10_000
"""Parameter combinations that one pipeline may tune over."""
FRACTIONS = (0.2, 0.4, 0.6, 0.8)
"""The training fractions of a learning curve."""
GENES_ONLY = Variant("genes-only")

type Specs = tuple[PipelineSpec, ...]


class PipelineGroup(NamedTuple):
    """A preprocessing as typed, the methods that follow it, and the steps of each variant."""

    preprocess: PipelineSpec
    leaky: bool
    methods: Specs
    variants: Mapping[Variant, PipelineSpec]


@dataclass(frozen=True, eq=False)
class DatasetPlan:
    """A data set's splits and pipelines. `load_data` returns the data set."""

    load_data: Callable[[], Dataset]
    protocol: Protocol
    splits: Splits
    info: DatasetInfo
    groups: list[PipelineGroup]
    settings: Settings
    permutations: int
    covariates: Matrix | None

    def iter_pipelines(self) -> Iterator[tuple[Key, PipelineGroup, PipelineSpec]]:
        for group in self.groups:
            for method in group.methods:
                key = Key(self.info.name, group.preprocess.label, group.leaky, method.label)
                yield key, group, method

    def count_fits(self, group: PipelineGroup) -> int:
        """Return the number of fits of each of a group's methods."""
        repeats = sum(variant.count_repeats(self.info.repeats) for variant in group.variants)
        return self.info.folds * (repeats + self.permutations * (not group.leaky))

    def create_shared_data(self) -> SharedData:
        data, class_count = self.load_data(), len(self.info.classes)
        columns = {"gene": Columns(data.to_matrix(), data.genes)}
        if (batches := self.splits.samples.batches) is not None:
            codes, levels = batches[:, None].astype(float), np.array([batches.max() + 1])
            columns["batch"] = Columns(Matrix.from_array(codes, levels, None, class_count))
        if self.covariates is not None:
            columns["covariate"] = Columns(self.covariates)
        return SharedData(self.info.name, columns)

    def iter_tasks(self) -> Iterator[Task]:
        for permutation in range(self.permutations + 1):
            splits = self.splits
            if permutation:
                splits = self.protocol.split_permuted(splits, self.settings.seed, permutation)
            for group in (group for group in self.groups if not (permutation and group.leaky)):
                for variant in [NO_VARIANT] if permutation else group.variants:
                    yield from self._iter_variant_tasks(group, variant, splits, permutation)

    def _iter_variant_tasks(
        self, group: PipelineGroup, variant: Variant, splits: Splits, permutation: int
    ) -> Iterator[Task]:
        steps, settings = group.variants[variant], self.settings
        if variant == GENES_ONLY or steps.column_role != "gene":
            settings = replace(settings, covariate_method=None)
        for split in itertools.islice(splits, variant.count_repeats(splits.repeats) * splits.folds):
            if variant.kind == "fraction":
                rng = create_generator(settings.seed, "fraction", split.repeat, split.fold)
                split = subsample_training(splits.samples, split, variant.value, rng)
            location = (self.info.name, splits.samples, split, permutation, variant)
            yield Task(*location, steps, group.leaky, group.methods, settings)


def plan_dataset(
    entry: StudyEntry, study: Study, chains: Specs, methods: Specs, registry: Registry
) -> DatasetPlan:
    data, samples = entry.data, Samples.from_dataset(entry.data)
    protocol, splits = entry.protocol.adapt_to(samples), entry.protocol.split(samples, study.seed)
    _check_metric(study, data, protocol)
    sizes = dict.fromkeys(min(size, len(data.genes)) for size in study.panel_sizes)
    study = replace(study, panel_sizes=tuple(sizes))
    spec = data.normalization if study.normalize == "auto" else study.normalize
    normalization = resolve_spec("", spec or "none", "preprocessors", registry)
    normalized = [
        composition.add_normalization(chain, normalization, always=study.normalize != "auto")
        for chain in chains
    ]
    is_rank_based = all(
        composition.get_invariance((*chain.steps, *method.steps)) == "monotone"
        for chain, method in itertools.product(normalized, methods)
    )
    if data.scale_mismatch and not is_rank_based:
        option = format_option("normalize", "rank")
        hint = (
            f"Put both on one scale, or pass {option}, which uses only the order within a sample."
        )
        raise InputError(data.scale_mismatch, parameter="normalize", hint=hint)
    # Cross-validation mixes a set's two parts, so a shift between them is harmless.
    is_shift_harmful = protocol.is_holdout and not is_rank_based
    groups = [
        group
        for pair in zip(chains, normalized, strict=True)
        for group in _iter_groups(*pair, methods, study, bool(data.covariates), registry)
    ]
    covariates, covariate_method = None, None
    if data.batches is not None:
        groups.append(_create_baseline(BATCH_BASELINE, defaults.BATCH_METHOD, "batch", registry))
    if data.covariates:
        encoder = CovariateEncoder.from_columns(data.covariates, data.annotations)
        covariates = encoder.encode_columns(data.annotations, len(data.classes))
        groups.append(
            _create_baseline(COVARIATE_BASELINE, defaults.COVARIATE_METHOD, "covariate", registry)
        )
        [covariate_method] = groups[-1].methods
    is_normalized = any(a.steps != b.steps for a, b in zip(chains, normalized, strict=True))
    notes = [*data.notes, *splits.notes]
    if is_normalized and study.normalize == "auto":
        notes.append(
            f"Pipelines that do not normalise each sample start with {spec} (--normalize)."
        )
    info = DatasetInfo(
        name=data.name,
        classes=list(data.classes),
        y=data.y,
        samples=list(data.samples),
        genes=list(data.genes),
        protocol=protocol,
        repeats=splits.repeats,
        folds=splits.folds,
        preprocess=[chain.label for chain in chains],
        positive=data.positive,
        groups=None if data.groups is None else list(data.groups),
        family=data.family,
        citation=data.citation,
        digest=data.compute_digest(),
        splits=splits.compute_digest(),
        notes=notes,
        findings=audit.find_validity_issues(data if is_shift_harmful else replace(data, test=None)),
        batches=None if data.batches is None else list(data.batches),
        batch_column=data.batch_column,
        normalization=spec if normalization.steps else None,
        covariates=list(data.covariates),
        variants=list(dict.fromkeys(v for g in groups for v in g.variants if v != NO_VARIANT)),
        trained_on=list(entry.trained_on),
        tested_on=entry.tested_on,
        is_ranked=entry.is_ranked,
    )
    positive = None if data.positive is None else list(data.classes).index(data.positive)
    settings = Settings(
        study.seed,
        study.metric,
        positive,
        study.threshold,
        study.calibrate,
        study.timeout,
        covariate_method,
    )
    load_data = entry.reload or (lambda: data)
    return DatasetPlan(
        load_data, entry.protocol, splits, info, groups, settings, study.permutations, covariates
    )


def _iter_groups(
    chain: PipelineSpec,
    normalized: PipelineSpec,
    methods: Specs,
    study: Study,
    has_covariates: bool,
    registry: Registry,
) -> Iterator[PipelineGroup]:
    variants = dict(composition.iter_step_variants(normalized, study, registry))
    steps = variants[NO_VARIANT]
    grid_size = math.prod(len(step.candidates) for step in steps.steps)
    if grid_size * max(len(method.candidates) for method in methods) > MAX_GRID_SIZE:
        message = f"'{chain.label}' has over {MAX_GRID_SIZE} settings to tune."
        raise InputError(message, parameter="preprocess", value=chain.label)
    if has_covariates:
        variants[GENES_ONLY] = steps
    if study.learning_curve:
        variants |= {Variant("fraction", fraction): steps for fraction in FRACTIONS}
    yield PipelineGroup(chain, False, methods, variants)
    if study.show_leak and steps.can_leak:
        yield PipelineGroup(chain, True, methods, {NO_VARIANT: steps})


def _create_baseline(label: str, spec: str, column_role: str, registry: Registry) -> PipelineGroup:
    steps, method = (
        PipelineSpec("none", (), column_role),
        resolve_spec(label, spec, "classifiers", registry),
    )
    return PipelineGroup(steps, False, (method,), {NO_VARIANT: steps})


def _check_metric(study: Study, data: Dataset, protocol: Protocol) -> None:
    metric = get_metric(study.metric)
    if metric.needs_scores and not protocol.scores_each_fold and data.groups is None:
        hint = f"Use {format_option('protocol', 'cv')}."
        message = f"{metric.title} is computed within folds, so {protocol} has none."
        raise InputError(message, parameter="protocol", value=str(protocol), hint=hint)
    if metric.uses_positive_class and data.positive is None and len(data.classes) == 2:
        choices = " or ".join(data.classes)
        message = f"ranking by {metric.name} needs {format_option('positive')}: {choices}."
        raise InputError(message, parameter="positive")
