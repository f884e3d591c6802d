"""Resolves specs and estimator objects to validated, unfitted estimators."""

import hashlib
import importlib
import inspect
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import get_tags

from mbench.config.spec import Spec, format_spec, get_parameters, parse_chain
from mbench.core.errors import InputError, format_exception, format_option, suggest_name
from mbench.estimators.base import Estimator
from mbench.pipeline.candidates import Candidate, PipelineSpec, StepSpec
from mbench.pipeline.capabilities import get_settings, is_sampler
from mbench.pipeline.provenance import compute_fingerprint, digest_modules
from mbench.registry.discovery import NOUNS, Entry, Registry

type Role = Literal["classifiers", "preprocessors"]
REQUIRED_METHOD: dict[Role, str] = {"classifiers": "predict", "preprocessors": "transform"}
BASE_MODULES = {
    base.__module__ for cls in (BaseEstimator, TransformerMixin) for base in cls.__mro__
}
"""The modules of every estimator's base classes, which a fingerprint excludes."""


def resolve_spec(label: str, value: Any, role: Role, registry: Registry | None) -> PipelineSpec:
    """Resolve a spec, an estimator, or for a preprocessing a list of either."""
    if isinstance(value, PipelineSpec):
        return value
    registry = registry or Registry()
    if role == "preprocessors" and isinstance(value, list | tuple):
        steps = [step for item in value for step in resolve_spec(label, item, role, registry).steps]
    elif not isinstance(value, str):
        steps = [_resolve_object(value, role)]
    else:
        specs = parse_chain(value) if role == "preprocessors" else [Spec.parse(value)]
        steps = [_resolve_named_step(spec, role, registry) for spec in specs]
    return PipelineSpec(label, tuple(steps))


def make_method(spec: str, registry: Registry | None = None) -> Any:
    """Create the unfitted classifier that a spec names.

    Parameters
    ----------
    spec : str
        A spec such as `svm:C=10`.
    registry : Registry, optional
        Where to look up names. By default, the installed plugins.

    Returns
    -------
    estimator
        A scikit-learn classifier.

    Raises
    ------
    InputError
        If a name or a parameter is invalid, or the spec lists values to tune.
    """
    return _make_estimators(spec, "classifiers", registry)[0]


def make_steps(spec: str, registry: Registry | None = None) -> list[Any]:
    """Create the unfitted transformers that a spec names.

    Parameters
    ----------
    spec : str
        A spec such as `gain-ratio:k=20+mdl`.
    registry : Registry, optional
        Where to look up names. By default, the installed plugins.

    Returns
    -------
    list of estimator
        A scikit-learn transformer for each step.

    Raises
    ------
    InputError
        If a name or a parameter is invalid, or the spec lists values to tune.
    """
    return _make_estimators(spec, "preprocessors", registry)


def _make_estimators(spec: str, role: Role, registry: Registry | None) -> list[Any]:
    pipeline = resolve_spec(spec, spec, role, registry)
    if pipeline.is_tuned:
        raise InputError(f"'{spec}' lists values to tune, which only a study does. Give one each.")
    return [candidate.prototype for candidate in pipeline.candidates]


def _resolve_named_step(spec: Spec, role: Role, registry: Registry) -> StepSpec:
    by_path = "." in spec.name and spec.name not in registry.list_names(role)
    entry = _import_class(spec.name, role) if by_path else registry.get(role, spec.name)
    provider = entry.load()
    if not callable(provider):
        raise InputError(f"{entry.package} must give '{spec.name}' as a class or a function.")
    spec.check_against(provider)
    defaults = {name: repr(p.default) for name, p in get_parameters(provider).items()}
    candidates = []
    for settings in spec.iter_settings():
        changed = {k: v for k, v in sorted(settings.items()) if repr(v) != defaults.get(k)}
        chosen = {
            f"{spec.name}:{k}": _to_json_value(v) for k, v in settings.items() if spec.grid[k][1:]
        }
        prototype = _create_estimator(provider, settings, format_spec(spec.name, settings), role)
        if isinstance(file := changed.get("file"), str) and Path(file).is_file():
            changed["file"] = hashlib.sha256(Path(file).read_bytes()).hexdigest()[:12]
        canonical_spec = format_spec(spec.name, changed)
        candidates.append(Candidate.from_estimator(spec.name, prototype, canonical_spec, chosen))
    objects = [provider, *_list_code_objects(candidates[0].prototype)]
    code = compute_fingerprint(objects, entry.version)
    package = (entry.package, entry.version) if entry.version else None
    return StepSpec(spec.name, tuple(candidates), code, digest_modules(objects), package)


def _resolve_object(value: Any, role: Role) -> StepSpec:
    name = value.__name__ if inspect.isclass(value) else type(value).__name__
    provider = value if inspect.isclass(value) else lambda: clone(value, safe=False)
    prototype = _create_estimator(provider, {}, name, role)
    canonical_spec = re.sub(
        r" at 0x\w+", "", format_spec(name, dict(sorted(get_settings(prototype).items())))
    )
    candidate = Candidate.from_estimator(name, prototype, canonical_spec, {})
    objects = _list_code_objects(prototype)
    return StepSpec(name, (candidate,), compute_fingerprint(objects), digest_modules(objects))


def _import_class(path: str, role: Role) -> Entry:
    """Import an estimator class. Nothing else is accepted, so a study file runs no other code."""
    module, _, name = path.rpartition(".")
    requirement = (
        f"'{path}' must name a scikit-learn estimator class with fit and {REQUIRED_METHOD[role]}"
    )
    plain = all(word.isidentifier() and not word.startswith("__") for word in path.split("."))
    if not plain or name == "py":
        raise InputError(f"{requirement}. A file goes in {format_option('plugin')}.")
    try:
        imported = importlib.import_module(module)
        cls = getattr(imported, name, None)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{requirement}, but failed to import: {format_exception(error)}"
        ) from error
    if cls is None:
        classes = [word for word in dir(imported) if word[0].isupper()]
        raise InputError(f"{module} has no class '{name}'. {suggest_name(name, classes)}")
    if not (inspect.isclass(cls) and hasattr(cls, "get_params") and _has_interface(cls, role)):
        raise InputError(f"{requirement}.")
    top = module.partition(".")[0]
    return Entry(role, path, cls, top, str(getattr(__import__(top), "__version__", "")))


def _create_estimator(
    provider: Callable[..., Any], settings: dict[str, Any], label: str, role: Role
) -> Any:
    """Create an estimator, and reject invalid parameters before any fit starts."""
    try:
        estimator = provider(**settings)
        _check_stored(estimator)
        if isinstance(estimator, Estimator):
            estimator.check_parameters()
        elif type(estimator).__module__.startswith("sklearn."):
            _check_sklearn_parameters(estimator)
    except Exception as error:
        reason = error if isinstance(error, ValueError) else format_exception(error)
        raise InputError(f"Cannot make the {NOUNS[role]} '{label}': {reason}") from error
    if not _has_interface(estimator, role):
        raise InputError(
            f"'{label}' is not a {NOUNS[role]}: it needs fit and {REQUIRED_METHOD[role]}."
        )
    kind = get_tags(estimator).estimator_type if isinstance(estimator, BaseEstimator) else None
    if role == "classifiers" and kind not in (None, "classifier"):
        raise InputError(f"'{label}' is a {kind.replace('_', ' ')}. A method must be a classifier.")
    return estimator


def _has_interface(estimator: Any, role: Role) -> bool:
    is_step = role == "preprocessors" and is_sampler(estimator)
    return is_step or (hasattr(estimator, "fit") and hasattr(estimator, REQUIRED_METHOD[role]))


def _check_sklearn_parameters(estimator: Any) -> None:
    """Call `fit` without data. It checks parameters first, with an error of two base types."""
    try:
        with warnings.catch_warnings(action="ignore"):
            clone(estimator).fit(None, None)
    except Exception as error:
        if isinstance(error, ValueError) and isinstance(error, TypeError):
            raise


def _check_stored(estimator: Any) -> None:
    try:
        get_settings(estimator)
    except AttributeError as error:
        raise ValueError(f"{error}. __init__ must store each parameter under its name.") from error


def _list_code_objects(estimator: Any) -> list[Any]:
    """List the classes and functions of an estimator and of its nested estimators."""
    inner = get_settings(estimator).values()
    classes = [type(step) for step in (estimator, *inner) if hasattr(step, "fit")]
    bases = [base for cls in classes for base in cls.__mro__ if base.__module__ not in BASE_MODULES]
    return [*bases, *filter(inspect.isfunction, inner)]


def _to_json_value(value: Any) -> Any:
    return value if value is None or isinstance(value, bool | int | float | str) else repr(value)
