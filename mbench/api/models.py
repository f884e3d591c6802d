"""Fitting and loading a model."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mbench.api.studies import check_jobs
from mbench.config.options import to_name_list
from mbench.config.study import OPTIONS, Study, document_options, validate_options
from mbench.models.estimator import Model
from mbench.models.training import train_model
from mbench.registry.discovery import Registry
from mbench.registry.plugin_files import SOURCE_ATTRIBUTE
from mbench.storage.model_file import read_model


@document_options
def fit(
    data: Any,
    *,
    method: Any = None,
    preprocess: Any = None,
    protocol: str | None = None,
    metric: str | None = None,
    seed: int | None = None,
    threshold: str | None = None,
    normalize: str | None = None,
    panel_sizes: str | Sequence[int] | None = None,
    label: str | None = None,
    labels: Any = None,
    genes_in: str | None = None,
    sheet: str | None = None,
    object: str | None = None,
    layer: str | None = None,
    classes: str | Sequence[str] | None = None,
    positive: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    test: str | Path | None = None,
    test_labels: str | Path | None = None,
    ignore: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    catalog: str | Path | Sequence[str | Path] | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    prevalence: float | str | Mapping[Any, float] | None = None,
    jobs: int | None = None,
) -> Model:
    """Cross-validate one pipeline, and fit it on all samples.

    Parameters
    ----------
    data : str, path, Dataset, DataFrame or (X, y)
        A string is a catalog name or a file.
    method : str or estimator, optional
        A spec or a classifier. The default is `ensemble`.
    preprocess : str, estimator or list, optional
        Steps joined by `+`, a transformer, or a list of steps. The default is none.
    {options}
    prevalence : float, str or dict, optional
        The positive class's frequency where the model is used, or each class's.
    jobs : int, optional
        The number of concurrent fits. The default is one for each core.

    Returns
    -------
    Model
        A fitted scikit-learn classifier.

    Raises
    ------
    InputError
        If an option or the data is invalid, or the method fails.

    Examples
    --------
    >>> model = fit("srbct", method="dlda", preprocess="f-test:k=20", protocol="holdout")
    >>> len(model.genes_)
    20
    """
    if hasattr(data, "shape") and not isinstance(labels, str | Path | None):
        data, labels = (data, labels), None
    options = {name: value for name, value in locals().items() if name in OPTIONS}
    options |= {"methods": method, "preprocess": None if preprocess is None else [preprocess]}
    study = Study.from_options(validate_options(options))
    check_jobs(jobs)
    parts = train_model(study, Registry(study.plugin), None if jobs == -1 else jobs)
    specs = {"method": study.methods, "preprocess": study.preprocess}
    parameters = {name: spec for name, labelled in specs.items() for spec in labelled.values()}
    return Model.from_parts(*parts, prevalence=prevalence, **parameters)


@document_options
def load_model(
    path: str | Path,
    *,
    trust: str | Sequence[str] = (),
    plugin: str | Path | Sequence[str | Path] | None = None,
) -> Model:
    """Open a saved model. No code in the file runs.

    Parameters
    ----------
    path : str or path
        A file from `mbench fit` or `Model.save`.
    trust : str or list of str
        The third-party types that may be loaded, by their full names. The error lists them.
    plugin : str, path or list of these, optional
        The plugin files that define the model's estimators. Their types are trusted.

    Returns
    -------
    Model
        A fitted scikit-learn classifier.

    Raises
    ------
    InputError
        If the file is not a model, is damaged or too new, or holds types that are not trusted.
    """
    files = validate_options({"plugin": plugin}).get("plugin", ())
    Registry(files)
    return open_model(path, trust, files)


def open_model(path: str | Path, trust: str | Sequence[str], files: Sequence[str]) -> Model:
    """Open a model whose plugin `files` are already loaded."""
    trusted = {*to_name_list(trust), *_list_plugin_types(files)}
    return Model.from_parts(*read_model(Path(path).expanduser(), trusted))


def _list_plugin_types(files: Sequence[str]) -> list[str]:
    """List what the loaded plugin `files` define themselves, by full name."""
    paths = {str(Path(file).expanduser().resolve()) for file in files}
    return [
        f"{module_name}.{name}"
        for module_name, module in list(sys.modules.items())
        if SOURCE_ATTRIBUTE in getattr(module, "__dict__", ()) and module.__file__ in paths
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module_name
    ]
