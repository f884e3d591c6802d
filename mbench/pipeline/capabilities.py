"""What an estimator accepts and needs, inferred from its tags, parameters and structure."""

import inspect
from collections.abc import Iterator
from typing import Any

from sklearn.utils import get_tags

from mbench.estimators.base import Estimator

UNSUPERVISED_MODULES = tuple(
    f"sklearn.{package}"
    for package in (
        *("cluster", "decomposition", "impute", "kernel_approximation", "manifold"),
        *("preprocessing", "random_projection"),
    )
)
SEED_NAMES = ("random_state", "random_seed")


def get_settings(estimator: Any, deep: bool = True) -> dict[str, Any]:
    if not hasattr(estimator, "get_params"):
        return {}
    return dict(estimator.get_params() if deep else estimator.get_params(deep=False))


def iter_nested_estimators(estimator: Any) -> Iterator[tuple[str, Any]]:
    """Yield an estimator and those inside it, each with the prefix of its parameters."""
    yield "", estimator
    for name, value in get_settings(estimator).items():
        if hasattr(value, "fit") and not inspect.isclass(value):
            yield f"{name}__", value


def list_seed_parameters(estimator: Any) -> tuple[str, ...]:
    """List the seeds that are not set, including those that `get_params` omits, as CatBoost's."""
    settings = get_settings(estimator)
    names = [k for k, v in settings.items() if k.rpartition("__")[2] == SEED_NAMES[0] and v is None]
    for prefix, nested in iter_nested_estimators(estimator):
        if hasattr(nested, "set_params") and not any(prefix + n in settings for n in SEED_NAMES):
            accepted = inspect.signature(type(nested)).parameters
            names += [prefix + name for name in SEED_NAMES if name in accepted][:1]
    return tuple(names)


def accepts_missing(estimator: Any) -> bool:
    """Return whether NaN reaches only parts that impute it or that handle it."""
    if isinstance(estimator, str | None):  # "passthrough" and "drop"
        return True
    if isinstance(steps := getattr(estimator, "steps", None), list):
        for _, step in steps:
            if _contains_imputer(step):
                return True
            if not accepts_missing(step):
                return False
        return True
    if type(estimator).__module__.partition(".")[0] == "catboost":
        return True
    if hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.allow_nan:
        return True
    inner = [item for prefix, item in iter_nested_estimators(estimator) if prefix.count("__") == 1]
    is_wrapper = type(estimator).__module__.startswith("sklearn.") and _contains_imputer(estimator)
    return is_wrapper and all(map(accepts_missing, inner))


def _contains_imputer(estimator: Any) -> bool:
    return any("Imputer" in type(item).__name__ for _, item in iter_nested_estimators(estimator))


def can_use_labels(estimator: Any) -> bool:
    """Decide by module as well as by tags, since SelectKBest's tags require no labels."""
    if isinstance(estimator, Estimator):
        return estimator.supervised
    cls = type(estimator)
    if not cls.__module__.startswith(UNSUPERVISED_MODULES) and cls.__name__ != "VarianceThreshold":
        return True
    is_wrapper = len(list(iter_nested_estimators(estimator))) > 1
    return is_wrapper or bool(get_tags(estimator).target_tags.required)


def is_sampler(estimator: Any) -> bool:
    """Return whether it resamples the training rows, as imbalanced-learn's samplers do."""
    return hasattr(estimator, "fit_resample") and not hasattr(estimator, "transform")
