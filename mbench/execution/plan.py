"""Turns a study into validated data, splits and tasks, before any fit starts."""

import logging
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from mbench.config import defaults
from mbench.config.study import IN_MEMORY, Study
from mbench.core.arrays import Ints
from mbench.core.blas import limit_blas_threads
from mbench.core.errors import InputError, UnavailableError, set_error_source
from mbench.core.records import BASELINES, NO_VARIANT, Key, PipelineCode
from mbench.core.resources import count_cores
from mbench.datasets.catalog.entries import DEFAULT_CATALOG_NAME, add_catalogs
from mbench.datasets.families import Fingerprint, assign_families
from mbench.evaluation.metrics import get_metric
from mbench.evaluation.protocols import parse_protocol
from mbench.evaluation.run_record import RunRecord
from mbench.evaluation.splits import Split
from mbench.execution.dataset_plan import DatasetPlan, plan_dataset
from mbench.execution.entries import StudyEntry, iter_entries
from mbench.execution.split_evaluator import SplitEvaluator
from mbench.execution.tasks import SharedData, Task
from mbench.pipeline.candidates import PipelineSpec
from mbench.pipeline.fitted import FittedPipeline
from mbench.pipeline.provenance import DISTRIBUTION, get_versions
from mbench.pipeline.resolution import Role, resolve_spec
from mbench.registry.discovery import Registry

log = logging.getLogger("mbench")
MIN_TASKS_PER_CORE = 4


class Plan:
    """A study that is ready to run. `study` has its defaults filled in."""

    def __init__(self, study: Study, registry: Registry) -> None:
        protocol = parse_protocol(study.protocol)
        # A panel brings its own selector.
        default_chains = defaults.DEFAULT_PREPROCESS[: 1 if study.panel_sizes else None]
        study = replace(
            study,
            methods=_expand_all(study.methods or _label_specs(defaults.DEFAULT_METHODS), registry),
            preprocess=study.preprocess or _label_specs(default_chains),
            calibrate=study.calibrate or get_metric(study.metric).needs_probabilities,
        )
        methods = _resolve_specs(study.methods, "classifiers", registry)
        study.check_reference()
        chains = _resolve_specs(study.preprocess, "preprocessors", registry)
        add_catalogs(registry, study.catalog)
        self.study = replace(study, catalog=_list_catalogs(study, registry))
        self.datasets: list[DatasetPlan] = []
        self.unavailable: dict[str, UnavailableError] = {}
        has_user_data = False
        for entry in iter_entries(study, protocol, registry):
            if isinstance(entry, StudyEntry):
                has_user_data |= entry.data.from_file and not entry.trained_on
                with set_error_source(entry.data.name):
                    self.datasets.append(plan_dataset(entry, study, chains, methods, registry))
            else:
                self.unavailable[entry[0]] = entry[1]
        if not self.datasets:
            raise next(iter(self.unavailable.values()))
        if has_user_data and len(self.datasets) > 1 and not study.test:
            self._assign_families()
        if study.show_leak and not any(key.leaky for key in self.count_fits()):
            log.warning("No preprocessing uses the labels, so there is no leak to show.")

    def _assign_families(self) -> None:
        families = assign_families([Fingerprint.from_dataset(d.load_data()) for d in self.datasets])
        self.datasets = [
            replace(d, info=replace(d.info, family=families[d.info.name])) for d in self.datasets
        ]

    def create_empty_record(self) -> RunRecord:
        """Create the record of this run, without fits."""
        pipelines = [item for dataset in self.datasets for item in dataset.iter_pipelines()]
        chains = (group.variants[NO_VARIANT] for _, group, _ in pipelines)
        specs = list(dict.fromkeys([*chains, *(method for _, _, method in pipelines)]))
        steps = [step for spec in specs for step in spec.steps]
        packages = dict(step.package for step in steps if step.package)
        packages = {k: v for k, v in packages.items() if k not in (DISTRIBUTION, "sklearn")}
        cited = {step.name: getattr(step.candidates[0].prototype, "citation", "") for step in steps}
        return RunRecord(
            self.study,
            {dataset.info.name: dataset.info for dataset in self.datasets},
            [key for key, _, _ in pipelines],
            fits=[],
            tuned={spec.label: self.study.metric for spec in specs if spec.is_tuned},
            versions=get_versions() | packages,
            code={
                key: PipelineCode(g.preprocess.code, method.code) for key, g, method in pipelines
            },
            citations={name: text for name, text in cited.items() if text and type(text) is str},
            unavailable={name: str(error) for name, error in self.unavailable.items()},
        )

    def count_fits(self) -> dict[Key, int]:
        """Return the number of fits of each planned pipeline."""
        return {
            key: d.count_fits(group) for d in self.datasets for key, group, _ in d.iter_pipelines()
        }

    def iter_tasks(self, done: Container[object]) -> Iterator[tuple[SharedData, Task]]:
        """Yield the remaining tasks. One data set is loaded at a time."""
        for dataset in self.datasets:
            data = None
            split_count = dataset.info.folds * (dataset.info.repeats + dataset.permutations)
            has_many_splits = split_count >= MIN_TASKS_PER_CORE * count_cores()
            for task in dataset.iter_tasks():
                left = tuple(
                    m for m in task.methods if (task.get_key(m), *task.position) not in done
                )
                for methods in _group_methods(task, left, has_many_splits):
                    if methods:
                        data = data or dataset.create_shared_data()
                        yield (
                            data,
                            task if methods == task.methods else replace(task, methods=methods),
                        )

    def fit_all_samples(self, key: Key, rows: Ints | None = None) -> FittedPipeline:
        """Fit a planned pipeline in this process on all samples, or `rows`, as on a first split."""
        dataset = next(each for each in self.datasets if each.info.name == key.dataset)
        group, method = next((g, m) for other, g, m in dataset.iter_pipelines() if other == key)
        rows = np.arange(len(dataset.info.y)) if rows is None else rows
        location = (key.dataset, dataset.splits.samples, Split(0, 0, rows, rows[:1]), 0, NO_VARIANT)
        task = Task(*location, group.variants[NO_VARIANT], False, (method,), dataset.settings)
        with limit_blas_threads():
            pipeline, _ = SplitEvaluator(dataset.create_shared_data(), task).fit_pipeline(method)
        pipeline.release_training_rows()
        return pipeline


def _group_methods(
    task: Task, methods: tuple[PipelineSpec, ...], has_many_splits: bool
) -> list[tuple[PipelineSpec, ...]]:
    """Divide a split's methods into tasks. Those in one task share its steps and statistics."""
    if task.preprocess.steps:
        return [methods]
    # Small tasks balance the load best, and a worker process has no statistics to share.
    can_share = has_many_splits and task.settings.timeout is None
    together = tuple(method for method in methods if can_share and method.is_trusted)
    return [together, *((method,) for method in methods if method not in together)]


def _resolve_specs(
    specs: Mapping[str, object], role: Role, registry: Registry
) -> tuple[PipelineSpec, ...]:
    parameter = "methods" if role == "classifiers" else "preprocess"
    for label, spec in specs.items():
        if isinstance(spec, str) and spec == IN_MEMORY:
            message = f"'{label}' was a Python object. Pass it again from Python."
            raise InputError(message, parameter=parameter, value=label)
        if not label or label in BASELINES:
            message = f"'{label}' cannot be the name of a method or a preprocessing."
            raise InputError(message, parameter=parameter, value=label)
    return tuple(resolve_spec(label, spec, role, registry) for label, spec in specs.items())


def _list_catalogs(study: Study, registry: Registry) -> tuple[str, ...]:
    """Add the working directory's catalog if it is used, so that the study runs from anywhere."""
    names = [item for item in study.data if isinstance(item, str)]
    entries = [entry for name in names for entry in registry.entries["datasets"].get(name, ())]
    is_used = any(entry.package == DEFAULT_CATALOG_NAME for entry in entries)
    return (
        (*study.catalog, str(Path(DEFAULT_CATALOG_NAME).absolute())) if is_used else study.catalog
    )


def _label_specs(specs: Iterable[str]) -> dict[str, str]:
    return {spec: spec for spec in specs}


def _expand_all(methods: Mapping[str, object], registry: Registry) -> dict[str, object]:
    """Replace `all` by every installed classifier that needs no parameters."""
    expanded: dict[str, object] = {}
    for label, spec in methods.items():
        if not isinstance(spec, str) or spec != "all":
            expanded[label] = spec
            continue
        for name in registry.list_names("classifiers"):
            try:
                resolve_spec(name, name, "classifiers", registry)
                expanded.setdefault(name, name)
            except InputError as error:
                log.warning("The method 'all' omits %s. %s", name, error)
    return expanded
