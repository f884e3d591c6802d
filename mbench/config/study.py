"""The options of a study, and the TOML file that holds them."""

import inspect
import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from mbench.config import options as convert
from mbench.config.defaults import DEFAULT_METHODS
from mbench.config.options import Option, collect_options, declare_option
from mbench.config.reading import READING_OPTIONS, Reading
from mbench.core.errors import InputError, create_option_error, set_error_source, suggest_name

ALTERNATIVES = ("two-sided", "greater", "less")
IN_MEMORY = "<in memory>"
"""The placeholder for a frame or an estimator object in a saved study."""
REPEATED = list[str] | None


@dataclass(frozen=True)
class Study:
    """Everything that determines a run's results and how they are reported.

    `help(mbench.compare)` describes each field. `methods` and `preprocess` map the label shown in
    reports to a spec or an estimator; empty, they select the defaults.
    """

    data: tuple[Any, ...] = declare_option(
        ("demo",), convert.to_sources, "DATA", "Catalog names, suites or files. Default: demo.",
        is_path=True,
    )  # fmt: skip
    methods: Mapping[str, Any] = declare_option(
        dict, convert.to_labelled_specs, "SPEC",
        "A method, such as svm:C=10, svm:C=0.01/1/100 to tune, an estimator's import path, or "
        f"all; NAME=SPEC names it. Repeat for more. Default: {', '.join(DEFAULT_METHODS)}.",
        REPEATED, ("--method", "-m"),
    )  # fmt: skip
    preprocess: Mapping[str, Any] = declare_option(
        dict, convert.to_labelled_specs, "STEPS",
        "Steps joined by +. Repeat for more. Default: none, and gain-ratio+mdl.", REPEATED, ("-p",),
    )  # fmt: skip
    protocol: str = declare_option(
        "cv", convert.to_string, "SPEC",
        "cv, weka-cv, holdout, loo, auto, leave-batch-out, leave-study-out or cross-study. "
        "Default: cv:folds=10,repeats=5.",
    )  # fmt: skip
    metric: str = declare_option(
        "balanced_accuracy", convert.to_identifier, "NAME",
        "Rank and tune by balanced_accuracy (the default), accuracy, sensitivity, specificity, "
        "ppv, f1, mcc, auc, brier or log_loss.",
    )  # fmt: skip
    seed: int = declare_option(
        0, convert.to_count, "N", "Seeds splits and methods. Default: 0.", int | None
    )
    show_leak: bool = declare_option(
        False, convert.to_flag, None,
        "Also fit supervised steps on all samples, to show the inflation.", bool,
    )  # fmt: skip
    permutations: int = declare_option(
        0, convert.to_count, "N", "Test each score against N label shuffles.", int | None
    )
    threshold: str | None = declare_option(
        None, convert.create_choice_converter("balanced"), "balanced",
        "Fit the decision threshold on the training rows.",
    )  # fmt: skip
    normalize: str = declare_option(
        "auto", convert.to_string, "auto|none|STEPS",
        "The steps before every pipeline. By default, what the data needs, such as log-cpm.",
    )  # fmt: skip
    calibrate: bool = declare_option(
        False, convert.to_flag, None, "Calibrate probabilities inside each training set.", bool
    )
    panel_sizes: tuple[int, ...] = declare_option(
        (), convert.to_sizes, "5,10,20", "Choose the smallest adequate panel of genes among these."
    )
    learning_curve: bool = declare_option(
        False, convert.to_flag, None, "Also train on fractions of each training set.", bool
    )
    test: tuple[str, ...] = declare_option(
        (), convert.to_strings, "FILE", "A file or a catalog name to test on. Repeat for more.",
        REPEATED, is_path=True,
    )  # fmt: skip
    test_labels: tuple[str, ...] = declare_option(
        (), convert.to_strings, "FILE", "The cohorts' sample sheet, or one for each in order.",
        REPEATED, is_path=True,
    )  # fmt: skip
    reference: str | None = declare_option(
        None, convert.to_string, "METHOD", "Test only this method against the others."
    )
    alternative: str = declare_option(
        "two-sided", convert.create_choice_converter(*ALTERNATIVES), "SIDE",
        "two-sided (the default), greater or less.",
    )  # fmt: skip
    timeout: float | None = declare_option(
        None, convert.to_seconds, "SECONDS", "Fail a fit that takes longer.", float | None
    )
    plugin: tuple[str, ...] = declare_option(
        (), convert.to_strings, "FILE", "A Python file with hooks. Repeat for more.", REPEATED,
        is_path=True,
    )  # fmt: skip
    catalog: tuple[str, ...] = declare_option(
        (), convert.to_strings, "FILE", "A catalog of your own data sets.", REPEATED, is_path=True
    )
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Create a study from the result of `validate_options`."""
        reading = Reading(**{k: v for k, v in options.items() if k not in STUDY_OPTIONS})
        own = {key: value for key, value in options.items() if key in STUDY_OPTIONS}
        own.setdefault("protocol", "holdout" if own.get("test") else "cv")
        return cls(**own, reading=reading)

    def check_reference(self) -> None:
        """Raise `InputError` unless `reference` is unset or one of the methods."""
        if self.reference is not None and self.reference not in self.methods:
            hint = suggest_name(self.reference, self.methods)
            raise create_option_error("reference", self.reference, "one of the methods", hint)

    def to_options(self) -> dict[str, Any]:
        """Return the study as plain values, under the names that a study file uses."""
        values = {k: getattr(self if k in STUDY_OPTIONS else self.reading, k) for k in OPTIONS}
        values["data"] = [_format_item(item) for item in self.data]
        for key in ("methods", "preprocess"):
            specs = {label: _format_item(spec) for label, spec in values[key].items()}
            values[key] = list(specs) if list(specs) == list(specs.values()) else specs
        return {
            key.replace("_", "-"): list(value) if isinstance(value, tuple) else value
            for key, value in values.items()
            if value not in (None, (), [])
        }


STUDY_OPTIONS = collect_options(Study)
OPTIONS = STUDY_OPTIONS | {k: v for k, v in READING_OPTIONS.items() if k not in STUDY_OPTIONS}
LOAD_OPTIONS = READING_OPTIONS | {name: OPTIONS[name] for name in ("catalog", "plugin")}
"""The options that load one data set, which has at most one test cohort."""


def read_options(file: str | Path) -> dict[str, Any]:
    """Read a study file. Its paths are relative to it."""
    with set_error_source(file):
        try:
            options = tomllib.loads(Path(file).read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(f"cannot read the study: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise InputError("not UTF-8 text.", hint="Save it as UTF-8.") from error
        except tomllib.TOMLDecodeError as error:
            hint = (
                "Strings take straight quotes, and a Windows path single ones. A space copied "
                "from a web page may be a non-breaking one."
            )
            raise InputError(f"not valid TOML: {error}.", hint=hint) from error
        if not options:
            raise InputError("the study is empty.", hint='Add options, such as data = ["colon"].')
        return validate_options(options, Path(file).parent)


def validate_options(
    options: Mapping[str, Any], base: Path | None = Path(), table: Mapping[str, Option] = OPTIONS
) -> dict[str, Any]:
    """Convert the options that are set, under their Python names.

    Paths become absolute, relative to `base`; with None they stay as they are.
    """
    validated: dict[str, Any] = {}
    for name, value in options.items():
        key = "methods" if name == "method" else name.replace("-", "_")
        if key not in table:
            hint = suggest_name(name, [key.replace("_", "-") for key in table])
            raise InputError(f"Unknown option '{name}'.", value=name, hint=hint)
        if value is None:
            continue
        if key in validated:
            raise InputError(f"The option '{name}' is given twice.", parameter=key)
        try:
            validated[key] = table[key].convert(value)
        except convert.UnexpectedValueError as error:
            raise create_option_error(key, value, str(error)) from None
        if table[key].is_path and base is not None:
            validated[key] = _resolve_path(validated[key], base)
    return validated


def document_options[F: Callable[..., Any]](function: F) -> F:
    """Insert a numpydoc entry for each option in the signature at the docstring's `{options}`."""
    docstring = inspect.cleandoc(function.__doc__ or "")
    entries = [
        f"{name} : {inspect.formatannotation(annotation)}, optional\n    {OPTIONS[name].help}"
        for name, annotation in function.__annotations__.items()
        if name in OPTIONS and f"\n{name} : " not in docstring
    ]
    function.__doc__ = docstring.replace("{options}", "\n".join(entries).replace(" | None", ""))
    return function


def _resolve_path(item: Any, base: Path) -> Any:
    """Resolve what looks like a path. A plain word is a name in the catalog."""
    if isinstance(item, tuple) and not convert.is_array_pair(item):
        return tuple(_resolve_path(each, base) for each in item)
    if isinstance(item, Path) or (isinstance(item, str) and {".", "/", os.sep} & set(item)):
        path = base / Path(item).expanduser()
        return os.path.abspath(path) if os.path.exists(path) else str(path)  # noqa: PTH100, PTH110
    return item


def _format_item(item: Any) -> str:
    return str(item) if isinstance(item, str | Path) else IN_MEMORY
