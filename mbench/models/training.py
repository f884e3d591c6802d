"""Fits one pipeline of a study on all samples, and describes it."""

import contextlib
import copy
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mbench.config.study import IN_MEMORY, Study
from mbench.core.dataset import Dataset
from mbench.core.errors import InputError, create_option_error, format_exception, format_option
from mbench.core.records import BASELINES, NO_VARIANT, Key
from mbench.core.text import quote_names
from mbench.datasets.catalog.entries import add_catalogs
from mbench.datasets.sources import Source, resolve_sources
from mbench.estimators.base import Estimator
from mbench.evaluation.metrics import get_metric
from mbench.evaluation.protocols import LeaveStudyOut, parse_protocol
from mbench.evaluation.run_record import RunRecord
from mbench.execution.dataset_plan import DatasetPlan
from mbench.execution.plan import Plan
from mbench.execution.runner import execute_plan
from mbench.execution.worker import change_directory
from mbench.io.frames import format_cells
from mbench.pipeline.model import Predictor
from mbench.pipeline.model_card import ModelCard, Performance
from mbench.pipeline.model_genes import find_required_genes
from mbench.pipeline.warning_capture import capture_warnings
from mbench.registry.discovery import Registry
from mbench.report.cache import get_analysis
from mbench.report.formatting import format_interval, format_metric, format_score
from mbench.report.model_performance import summarize_scores
from mbench.storage.model_codec import get_type_name

DEFAULT_METHOD, DEFAULT_STEPS = "ensemble", "none"
STUDY_PARAMETERS = ("metric", "threshold", "normalize", "panel_sizes", "seed")


def plan_model(study: Study, registry: Registry) -> Plan:
    """Plan one pipeline, without the auxiliary fits that only a report uses."""
    check_protocol(study)
    methods = study.methods or {DEFAULT_METHOD: DEFAULT_METHOD}
    chains = study.preprocess or {DEFAULT_STEPS: DEFAULT_STEPS}
    for parameter, specs in (("method", methods), ("preprocess", chains)):
        if len(specs) > 1 or "all" in specs:
            message = f"A model has one pipeline, so {format_option(parameter)} takes one value."
            hint = "Compare them first, and fit that run's leader."
            raise InputError(message, parameter=parameter, value=list(specs), hint=hint)
    plan = Plan(replace(study, methods=methods, preprocess=chains, permutations=0), registry)
    for dataset in plan.datasets:
        dataset.groups[:] = [
            group._replace(variants={NO_VARIANT: group.variants[NO_VARIANT]})
            for group in dataset.groups
            if not group.leaky
        ]
    return plan


def list_sources(study: Study, registry: Registry) -> list[Source]:
    """Resolve a study's data. Its catalogs go to a copy of `registry`, since a plan adds them."""
    registry = copy.copy(registry)
    datasets = {name: list(entries) for name, entries in registry.entries["datasets"].items()}
    registry.entries = registry.entries | {"datasets": datasets}
    add_catalogs(registry, study.catalog)
    return resolve_sources(study.data, registry)


def check_protocol(study: Study) -> None:
    if isinstance(parse_protocol(study.protocol), LeaveStudyOut):
        message = f"{study.protocol} has several training sets, and a model has one."
        hint = "Fit on one data set, and name the method."
        raise InputError(message, parameter="protocol", value=study.protocol, hint=hint)


def train_model(
    study: Study, registry: Registry, jobs: int | None, cross_validates: bool = True
) -> tuple[ModelCard, Predictor]:
    """Fit a study's only pipeline, after estimating its performance by the study's protocol."""
    if len(sources := list_sources(study, registry)) > 1:
        hint = f"Name one of {quote_names(source.name for source in sources)}."
        raise InputError("A model is fitted on one data set.", parameter="data", hint=hint)
    if len(study.test) > 1:
        raise create_option_error("test", study.test, "one cohort", "Predict the others.")
    plan = plan_model(study, registry)
    dataset = next(each for each in plan.datasets if each.info.is_ranked)
    key = next(key for key, _, _ in dataset.iter_pipelines())
    if not cross_validates:
        return fit_planned_model(plan, key, None)
    record = execute_plan(plan, plan.create_empty_record(), None, jobs, None)
    return fit_planned_model(plan, key, record)


def fit_planned_model(
    plan: Plan, key: Key, record: RunRecord | None, scored_key: Key | None = None
) -> tuple[ModelCard, Predictor]:
    """Fit `key` on all samples but a test cohort's. `record` scored it as `scored_key`."""
    performance = _estimate_performance(record, scored_key or key) if record else None
    dataset = next(each for each in plan.datasets if each.info.name == key.dataset)
    plan.datasets = [replace(dataset, settings=replace(dataset.settings, calibrate=True))]
    data = dataset.load_data()
    is_cohort = data.test if data.cohort and data.test is not None else np.zeros(len(data.y), bool)
    rows = np.flatnonzero(~is_cohort)
    train = data.to_matrix().take_rows(rows)
    group, method = next((g, m) for other, g, m in dataset.iter_pipelines() if other == key)
    is_trusted = method.is_trusted and group.variants[NO_VARIANT].is_trusted
    # `Model.fit` has no record. It may run in threads, which share the working directory.
    isolation = contextlib.nullcontext() if is_trusted or not record else _discard_new_files()
    try:
        with isolation, capture_warnings() as warnings:
            pipeline = plan.fit_all_samples(key, rows)
            required, genes = find_required_genes(pipeline, train, data.genes, data.classes)
            predictor = Predictor.from_training(pipeline, data, train, required)
    except InputError:
        raise
    except Exception as error:
        raise _create_fit_error(key, format_exception(error)) from error
    estimators = predictor.list_estimators()
    for estimator in estimators:
        if isinstance(estimator, Estimator):
            estimator.compact()
    holds_samples = any(getattr(each, "holds_training_samples", False) for each in estimators)
    cautions = [*dataset.info.findings, *warnings]
    if record:
        cautions += _iter_baseline_cautions(record, scored_key or key)
        cautions += _iter_cohort_scores(record, scored_key or key)
    card = ModelCard(
        method=key.method,
        preprocess=key.preprocess,
        steps=list(_iter_step_specs(dataset)),
        parameters=_collect_parameters(plan.study, data),
        chosen=dict(pipeline.chosen_),
        dataset=next(iter(dataset.info.trained_on), data.name),
        label_column=plan.study.reading.label,
        classes=list(data.classes),
        labels=_recover_labels(plan.study, data),
        class_counts=np.bincount(data.y[rows], minlength=len(data.classes)),
        positive=data.positive,
        group_count=None if data.groups is None else len(set(np.array(data.groups)[rows])),
        covariates=list(data.covariates),
        genes=genes,
        holds_samples=holds_samples or (False if all(map(get_type_name, estimators)) else None),
        performance=performance,
        cautions=cautions,
        versions=dict(plan.create_empty_record().versions),
    )
    return card, predictor


@contextlib.contextmanager
def _discard_new_files() -> Iterator[None]:
    """Work in a temporary directory, as a worker does."""
    search_path = list(sys.path)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        contextlib.chdir(Path.cwd()),
    ):
        change_directory(directory)
        try:
            yield
        finally:
            sys.path[:] = search_path


def _create_fit_error(key: Key, reason: str) -> InputError:
    return InputError(f"{key.method} failed: {reason}", source=key.dataset, parameter="method")


def _estimate_performance(record: RunRecord, key: Key) -> Performance:
    analysis, info = get_analysis(record), record.datasets[key.dataset]
    scores, metric = analysis.scores[key], get_metric(record.study.metric)
    if scores.failure:
        raise _create_fit_error(key, scores.failure)
    ranked = analysis.rankings[key.dataset].entries
    count, optimism = sum(entry.pipeline.method not in BASELINES for entry in ranked), 0.0
    if count > 1 and (winner := analysis.winners.get(key.dataset)):
        # No pipeline, whichever is picked from the ranking, can expect more than its best.
        excess = metric.sign * (scores[metric.name].value - winner.corrected)
        optimism = metric.sign * float(np.fmax(excess, 0))
    else:
        count = 1
    protocol = info.description + (f" on {info.tested_on}" if info.tested_on else "")
    performance = summarize_scores(scores, info.classes, protocol, metric, count, optimism)
    if record.study.calibrate:
        return performance
    # A loss of uncalibrated scores does not describe the model's probabilities.
    metrics = {
        name: estimate
        for name, estimate in performance.metrics.items()
        if name == metric.name or not get_metric(name).needs_probabilities
    }
    return replace(performance, metrics=metrics)


def _iter_baseline_cautions(record: RunRecord, key: Key) -> Iterator[str]:
    scores, metric = get_analysis(record).scores, get_metric(record.study.metric)
    for other in record.keys:
        if other.dataset == key.dataset and other.method in BASELINES:
            value = scores[other][metric.name].value
            if metric.sign * (value - scores[key][metric.name].value) >= 0:
                yield (
                    f"{other.method}, which uses no genes, scores at least as well: "
                    f"{format_score(metric, value, '%')}."
                )


def _iter_cohort_scores(record: RunRecord, key: Key) -> Iterator[str]:
    """Describe the run's other cohorts, where a model often does worse than in cross-validation."""
    scores, metric = get_analysis(record).scores, get_metric(record.study.metric)
    training = list(record.datasets[key.dataset].trained_on) or [key.dataset]
    for name, info in record.datasets.items():
        cohort = scores.get(key._replace(dataset=name))
        if name == key.dataset or list(info.trained_on) != training or cohort is None:
            continue
        if info.tested_on and not (score := cohort[metric.name]).undefined_reason:
            yield (
                f"On the cohort {info.tested_on}, the {format_metric(metric)} was "
                f"{format_score(metric, score.value, '%')} (95% interval "
                f"{format_interval(metric, score)})."
            )


def _iter_step_specs(dataset: DatasetPlan) -> Iterator[str]:
    """Yield each step's spec, or its name if it is tuned, since the choice is listed apart."""
    for step in dataset.groups[0].variants[NO_VARIANT].steps:
        candidate = step.candidates[0]
        if step.candidates[1:] or candidate.chosen:
            yield step.name
        elif isinstance(file := getattr(candidate.prototype, "file", None), str):
            # The canonical spec has the file's digest in place of its name.
            name = f"file={Path(file).name}".replace("\\", "/")
            yield re.sub(r"file='\w+'", name, candidate.canonical_spec)
        else:
            yield candidate.canonical_spec


def _collect_parameters(study: Study, data: Dataset) -> Mapping[str, Any]:
    [method], [steps] = study.methods.values(), study.preprocess.values()
    return {
        "method": method if isinstance(method, str) else IN_MEMORY,
        "preprocess": steps if isinstance(steps, str) else IN_MEMORY,
        **{name: getattr(study, name) for name in STUDY_PARAMETERS},
        "panel_sizes": study.panel_sizes or None,
        "covariates": tuple(data.covariates) or None,
        "positive": data.positive,
    }


def _recover_labels(study: Study, data: Dataset) -> list[Any]:
    """Return the classes as numbers or booleans, if that is what data in memory held."""
    source, column = study.data[0], study.reading.label
    y = source[1] if isinstance(source, tuple) else getattr(source, "obs", source)
    if isinstance(y, pd.DataFrame):
        columns = [values for name, values in y.items() if column in (None, str(name))]
    else:
        columns = [pd.Series(np.ravel(y).tolist())] if isinstance(source, tuple) else []
    # Without `label`, the label is most likely the last column or the first.
    for values in (*columns[-1:], *columns[:1]):
        distinct = pd.Index(values.dropna().unique().tolist())
        labels = dict(zip(format_cells(distinct), distinct.tolist(), strict=True))
        if distinct.dtype.kind in "biuf" and labels.keys() >= set(data.classes):
            return [labels[name] for name in data.classes]
    return list(data.classes)
