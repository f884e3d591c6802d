"""Which study a resumed run has, and which saved fits it keeps."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mbench.config.study import IN_MEMORY, Study, validate_options
from mbench.core.errors import InputError, format_option
from mbench.core.records import Fit, Key
from mbench.evaluation.run_record import RunRecord
from mbench.pipeline.resolution import resolve_spec
from mbench.registry.discovery import Registry
from mbench.storage.compatibility import check_same_design, iter_changed_components
from mbench.storage.merge import combine_plans

log = logging.getLogger("mbench")


def resume_study(saved: Study, overrides: Mapping[str, Any]) -> tuple[Study, Registry]:
    """Apply `overrides` to a saved study. Methods accumulate.

    A saved method that is not installed is omitted from the study, and keeps its results. The
    saved plugin files are not run: only those in `overrides` are.
    """
    options = validate_options(saved.to_options()) | dict(overrides)
    for item in options["data"]:
        if isinstance(item, str) and item == IN_MEMORY:
            message = "That run's data was a Python object. Pass it again from Python."
            raise InputError(message, parameter="data")
        if "data" not in overrides and Path(item).is_absolute() and not Path(item).exists():
            message = f"That run read {item}, which no longer exists. Name the data again."
            raise InputError(message, parameter="data", value=item)
    options["plugin"] = overrides.get("plugin", ())
    if saved.plugin and not options["plugin"] and "methods" not in overrides:
        hint = f"Read it, and pass {format_option('plugin', saved.plugin[0])} again."
        message = "That run used a plugin file, and a saved run executes no file by itself."
        raise InputError(message, parameter="plugin", value=saved.plugin, hint=hint)
    registry, methods = Registry(options["plugin"]), {}
    for label, spec in saved.methods.items():
        try:
            resolve_spec(label, spec, "classifiers", registry)
            methods[label] = spec
        except InputError:
            if label not in overrides.get("methods", {}):
                log.info("%s is not available here. Its saved results are kept.", label)
    options["methods"] = methods | overrides.get("methods", {})
    if not options["methods"]:
        raise InputError("None of that run's methods is available here.", parameter="methods")
    return Study.from_options(options), registry


def restore_fits(saved: RunRecord, planned: RunRecord, counts: Mapping[Key, int]) -> RunRecord:
    """Return the planned run with every saved fit that is still valid.

    `counts` is the number of planned fits of each pipeline.
    """
    check_same_design(saved, planned)
    _check_nothing_dropped(saved, planned)
    stale = set()
    for name, error in iter_changed_components(saved, planned):
        fits = [fit for fit in saved.fits if name in fit.key.components]
        if fits and not any(fit.error and _get_failed_component(fit) == name for fit in fits):
            raise error
        log.info("The %s has changed since it failed, so all of it runs again.", name)
        stale |= {key for key in saved.keys if name in key.components}
    failed = {fit.key for fit in saved.fits if fit.error}
    saved_counts = Counter(fit.key for fit in saved.fits)
    code = {**saved.code, **planned.code}
    for key in (key for key in planned.keys if key in saved.code and key not in stale):
        if saved.code[key] != planned.code[key]:  # mbench was upgraded.
            if key in failed:
                stale.add(key)
            elif _check_finished(key, saved_counts[key], counts[key]):
                code[key] = saved.code[key]
    kept = [
        fit
        for fit in saved.fits
        if fit.key not in stale and not (fit.error and fit.key in planned.code)
    ]
    return replace(combine_plans(saved, planned), fits=kept, code=code)


def _check_nothing_dropped(saved: RunRecord, planned: RunRecord) -> None:
    for name, info in saved.datasets.items():
        for label in (
            p for p in info.preprocess if p not in planned.datasets.get(name, info).preprocess
        ):
            message = f"the study had the preprocessing {label}; to add one, name the old ones too."
            raise InputError(message, parameter="preprocess", value=label)
    for option in ("show_leak", "permutations", "learning_curve"):
        if (value := getattr(saved.study, option)) > getattr(planned.study, option):
            raise InputError(f"the study had {format_option(option, value)}.", parameter=option)


def _check_finished(key: Key, count: int, expected: int) -> bool:
    """Return whether a pipeline has all its fits, or none. Raise `InputError` if it has some."""
    if count not in (0, expected):
        raise InputError(
            f"{key.method} after {key.preprocess} on {key.dataset} was started by another version "
            "of mbench, and its folds cannot be mixed with new ones.",
            parameter="resume",
            value=key,
        )
    return count > 0


def _get_failed_component(fit: Fit) -> str:
    return fit.key.components[not fit.failed_in_steps]
