"""Fits a pipeline that a finished run has already scored."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mbench.config.reading import READING_OPTIONS
from mbench.config.study import IN_MEMORY, Study, validate_options
from mbench.core.errors import InputError, create_option_error, format_option, suggest_name
from mbench.core.records import BASELINES, Key
from mbench.core.text import quote_names
from mbench.evaluation.run_record import RunRecord
from mbench.execution.plan import Plan
from mbench.models.training import check_protocol, fit_planned_model, list_sources, plan_model
from mbench.pipeline.model import Predictor
from mbench.pipeline.model_card import ModelCard
from mbench.registry.discovery import Entry, Registry
from mbench.report.cache import get_analysis
from mbench.report.formatting import format_pipeline
from mbench.storage.compatibility import iter_changed_components

LOCATION_OPTIONS = ("labels", "catalog", "plugin")
"""The options that may differ from the run's, since they only say where its inputs are now."""

log = logging.getLogger("mbench")


def refit_pipeline(
    record: RunRecord, method: Any, preprocess: Any, data: Any, options: Mapping[str, Any]
) -> tuple[ModelCard, Predictor]:
    """Fit the best pipeline that matches `method` and `preprocess`, on the run's own data.

    `data` names one of the run's data sets, or supplies it. Only the plugin files in `options` run.
    """
    check_protocol(record.study)
    overrides = validate_options(options)
    for name in sorted(overrides.keys() - LOCATION_OPTIONS):
        message = (
            f"{format_option(name)} cannot change a finished run, whose scores would not hold."
        )
        hint = "Omit it, or fit from the data instead of the run."
        raise InputError(message, parameter=name, value=options[name], hint=hint)
    key = _select_pipeline(record, _select_dataset(record, data), method, preprocess)
    reading = {name: overrides[name] for name in READING_OPTIONS if name in overrides}
    study = replace(
        record.study,
        methods={key.method: record.study.methods.get(key.method, key.method)},
        preprocess={key.preprocess: record.study.preprocess.get(key.preprocess, key.preprocess)},
        reference=None,
        show_leak=False,
        reading=replace(record.study.reading, **reading),
        plugin=overrides.get("plugin", ()),
        catalog=overrides.get("catalog", record.study.catalog),
    )
    try:
        registry = Registry(study.plugin)
        plan = plan_model(
            replace(study, data=(_locate_data(study, registry, key, data),)), registry
        )
    except InputError as error:
        if record.study.plugin and not study.plugin:
            option = format_option("plugin", record.study.plugin[0])
            error.hint = f"{error.hint or ''} That run used {option}; pass it again.".strip()
        raise
    log.info("Fitting %s.", format_pipeline(key))
    return fit_planned_model(plan, _find_planned_key(plan, record, key), record, key)


def _select_dataset(record: RunRecord, data: Any) -> str:
    names = [name for name, info in record.datasets.items() if info.is_ranked]
    if isinstance(data, str | Path):
        path = Path(data)
        for name in (str(data), path.name, path.stem, path.with_suffix("").stem):
            if name in names:
                return name
    if len(names) > 1:
        message = "The run has several data sets, and a model is fitted on one."
        raise InputError(message, parameter="data", hint=f"Name one of {quote_names(names, 60)}.")
    return names[0]


def _select_pipeline(record: RunRecord, dataset: str, method: Any, preprocess: Any) -> Key:
    ranking = get_analysis(record).rankings[dataset]
    pipelines = [*(entry.pipeline for entry in ranking.entries), *ranking.unranked]
    pipelines = [pipeline for pipeline in pipelines if pipeline.method not in BASELINES]
    for parameter, label in (("method", method), ("preprocess", preprocess)):
        labels = dict.fromkeys(getattr(pipeline, parameter) for pipeline in pipelines)
        if label is not None and (not isinstance(label, str) or label not in labels):
            hint = suggest_name(str(label), labels)
            raise create_option_error(parameter, label, "a name from that run", hint)
        pipelines = [each for each in pipelines if label in (None, getattr(each, parameter))]
    return Key(dataset, pipelines[0].preprocess, False, pipelines[0].method)


def _locate_data(study: Study, registry: Registry, key: Key, data: Any) -> Any:
    if data is not None and not (isinstance(data, str) and data == key.dataset):
        return validate_options({"data": [data]})["data"][0]
    if any(isinstance(item, str) and item == IN_MEMORY for item in study.data):
        message = "That run's data was a Python object. Pass it again from Python."
        raise InputError(message, parameter="data")
    # An entry for a test cohort has the cohort's name, and one training set.
    sources = list_sources(study, registry)
    source = next((each for each in sources if each.name == key.dataset), sources[0])
    return source.name if isinstance(source.origin, Entry) else source.origin


def _find_planned_key(plan: Plan, record: RunRecord, key: Key) -> Key:
    """Return `key` under its data set's name in `plan`. The data must be what the run scored."""
    digest = record.datasets[key.dataset].digest
    if not (names := [each.info.name for each in plan.datasets if each.info.digest == digest]):
        raise InputError(
            "the data is not what that run read, so its scores would not describe the model.",
            source=key.dataset,
            parameter="data",
            hint="Run the comparison again, or fit from the data instead of the run.",
        )
    planned = key._replace(dataset=names[0])
    current = plan.create_empty_record()
    for name, error in iter_changed_components(record, current):
        if name in key.components:
            error.hint = "That run's scores would not describe the model. Fit from the data."
            raise error
    if record.code.get(key) != current.code[planned]:
        log.warning("Another version of mbench scored this pipeline, so its scores may not hold.")
    return planned
