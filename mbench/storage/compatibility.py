"""Checks that the results of two runs may be combined."""

import itertools
from collections.abc import Iterator

from mbench.core.errors import InputError
from mbench.core.records import StepCode
from mbench.evaluation.metrics import get_metric
from mbench.evaluation.run_record import DatasetInfo, RunRecord

FIXED_OPTIONS = ("seed", "threshold", "calibrate", "panel_sizes")
"""The options that change predictions without changing a pipeline's key."""


def check_same_design(old: RunRecord, new: RunRecord) -> None:
    """Raise `InputError` unless both runs have the same data, splits and tuning objective."""
    names = (", ".join(sorted({*run.datasets, *run.unavailable})) for run in (old, new))
    _check_equal("data", "the data sets differ", *names)
    pairs = [(info, new.datasets[n]) for n, info in old.datasets.items() if n in new.datasets]
    for info, other in pairs:
        if info.digest != other.digest:
            message = f"the data of {info.name} differs in its values, labels, names or groups."
            raise InputError(message, parameter="data", value=info.name)
    for label, metric in old.tuned.items():
        problem = f"the metric that tunes {label} differs"
        _check_equal("metric", problem, metric, new.tuned.get(label, metric))
    for option in FIXED_OPTIONS:
        values = getattr(old.study, option), getattr(new.study, option)
        _check_equal(option, f"the study's {option} differs", *values)
    for info, other in pairs:
        if any(get_metric(metric).uses_positive_class for metric in old.tuned.values()):
            problem = "the positive class of the tuning metric differs"
            _check_equal("positive", problem, info.positive, other.positive)
        if (info.splits, info.protocol) != (other.splits, other.protocol):
            message = (
                f"the splits of {info.name} differ ({info.protocol}, against {other.protocol})."
            )
            raise InputError(message, parameter="protocol", value=str(other.protocol))
        steps = (_describe_normalization(run, each) for run, each in ((old, info), (new, other)))
        _check_equal("normalize", f"the normalisation of {info.name} differs", *steps)


def _describe_normalization(run: RunRecord, info: DatasetInfo) -> str:
    is_automatic = info.normalization and run.study.normalize == "auto"
    return f"automatic {info.normalization}" if is_automatic else info.normalization or "none"


def iter_changed_components(old: RunRecord, new: RunRecord) -> Iterator[tuple[str, InputError]]:
    """Yield each method or preprocessing that differs by more than an upgrade of mbench."""
    for name, versions in old.component_code.items():
        for pair in itertools.product(versions, new.component_code.get(name, ())):
            if len(pair[0]) != len(pair[1]) or not all(map(_is_same_step, *pair, strict=True)):
                codes = ", against ".join(" + ".join(map(str, steps)) for steps in pair)
                message = f"the {name} has another definition or code version ({codes})."
                yield name, InputError(message, parameter="methods", value=name)


def _is_same_step(old: StepCode, new: StepCode) -> bool:
    is_upgrade = old.is_builtin or new.is_builtin  # Format 1 does not mark built-in steps.
    return old.definition == new.definition and (old.source == new.source or is_upgrade)


def _check_equal(parameter: str, problem: str, old: object, new: object) -> None:
    if old != new:
        raise InputError(f"{problem} ({old}, against {new}).", parameter=parameter, value=new)
