"""Running a study."""

import contextlib
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from mbench.api.saved_runs import check_figure_formats, write_report
from mbench.config.study import OPTIONS, Study, document_options, read_options, validate_options
from mbench.core.errors import InputError, create_option_error, format_option
from mbench.evaluation.run_record import RunRecord
from mbench.execution.cluster import connect_client
from mbench.execution.plan import Plan
from mbench.execution.runner import execute_plan
from mbench.registry.discovery import Registry
from mbench.results import Results
from mbench.storage.output_directory import (
    MANIFEST,
    STUDY,
    WORKER_LOG,
    OutputDirectory,
    lock_output_directory,
    read_run,
)
from mbench.storage.resume import restore_fits, resume_study

log = logging.getLogger("mbench")


@document_options
def compare(
    data: Any = None,
    *,
    methods: Any = None,
    preprocess: Any = None,
    protocol: str | None = None,
    metric: str | None = None,
    seed: int | None = None,
    show_leak: bool | None = None,
    permutations: int | None = None,
    threshold: str | None = None,
    normalize: str | None = None,
    calibrate: bool | None = None,
    panel_sizes: str | Sequence[int] | None = None,
    learning_curve: bool | None = None,
    reference: str | None = None,
    alternative: str | None = None,
    timeout: float | None = None,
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
    test: str | Path | Sequence[str | Path] | None = None,
    test_labels: str | Path | Sequence[str | Path] | None = None,
    ignore: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    catalog: str | Path | Sequence[str | Path] | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    study: str | Path | None = None,
    output: str | Path | None = None,
    resume: bool = False,
    force: bool = False,
    figures: Sequence[str] = ("svg",),
    pages: Mapping[str, Callable[[Results], str]] | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    **aliases: Any,
) -> Results:
    """Compare methods on data sets.

    Parameters
    ----------
    data : str, path, Dataset, DataFrame, (X, y) or a list of these, optional
        A string is a catalog name, a suite or a file. The default is the `demo` suite.
    methods : str, estimator, list or dict, optional
        Specs or classifiers. The keys of a dict name them in the report.
    preprocess : str, estimator, list or dict, optional
        Specs or transformers, likewise. A nested list is a chain of steps.
    {options}
    study : str or path, optional
        A study file. Options given here override its own.
    output : str or path, optional
        A directory for the run and its report.
    resume, force : bool
        Continue the run in `output`, or overwrite it.
    figures : tuple of {"svg", "pdf"}
        The formats to draw for `output`; `()` draws nothing.
    pages : dict, optional
        More Markdown for `output`: each file's name, and a function from results to its text.
    jobs : int, optional
        The number of concurrent fits. The default is one for each core.
    scheduler : str or distributed.Client, optional
        A Dask scheduler to run on.
    **aliases
        `method`, for `methods`, as on the command line.

    Returns
    -------
    Results
        The predictions, scores and report. A method that fails is recorded there.

    Raises
    ------
    InputError
        If an option or the data is invalid.

    Examples
    --------
    >>> results = compare("srbct", methods=["c45", "svm"], preprocess="none", protocol="holdout")
    >>> results.scores["method"].tolist()
    ['c45', 'svm']
    """
    if hasattr(data, "shape") and not isinstance(labels, str | Path | None):
        data, labels = (data, labels), None
    if not isinstance(study, str | Path | None):
        raise create_option_error("study", study, "the path of a study file")
    arguments = {name: value for name, value in locals().items() if name in OPTIONS}
    options = (_read_study_file(Path(study)) if study else {}) | validate_options(
        arguments | aliases
    )
    return run_study(options, output, resume, force, figures, pages, jobs, scheduler, study)


def run_study(
    options: Mapping[str, Any],
    output: str | Path | None,
    resume: bool,
    force: bool,
    figures: Sequence[str],
    pages: Mapping[str, Callable[[Results], str]] | None,
    jobs: int | None,
    scheduler: Any,
    study_file: str | Path | None = None,
    check_plan: Callable[[RunRecord], None] | None = None,
) -> Results:
    """Run validated `options`. `check_plan` may raise before anything is fitted or written."""
    _check_run_options(output, resume, force, jobs)
    check_figure_formats(figures)
    with contextlib.ExitStack() as stack:
        directory, save_fit, log_file = None, None, None
        if output is not None:
            lock = lock_output_directory(Path(output), allow_files=resume or force)
            directory = stack.enter_context(lock)
        client = stack.enter_context(connect_client(scheduler))
        plan, record = _create_plan(options, directory if resume else None)
        if check_plan:
            check_plan(record)
        if directory:
            directory.protect_inputs(plan.study, study_file)
            directory.start_run(record)
            log_file = directory.path / WORKER_LOG
            stack.enter_context(_log_resume_hint(directory.path))
            save_fit = stack.enter_context(directory.open_journal())
        record = execute_plan(
            plan, record, save_fit, None if jobs == -1 else jobs, client, log_file
        )
        results = Results.from_record(record, has_run_plugins=True)
        if directory:
            write_report(directory, results, figures, pages)
    return results


def _read_study_file(path: Path) -> dict[str, Any]:
    """Read a study file, without its plugin files if it is part of a saved run."""
    options = read_options(path)
    if (path.parent / MANIFEST).exists() and path.name == STUDY and options.pop("plugin", None):
        log.info("A saved run executes no file. Pass %s again if needed.", format_option("plugin"))
    return options


def _check_run_options(output: object, resume: bool, force: bool, jobs: object) -> None:
    if resume and force:
        both = f"{format_option('resume')} or {format_option('force')}"
        raise InputError(f"Pass {both}, not both.", parameter="force")
    if output is None and (resume or force):
        option = format_option("resume" if resume else "force")
        raise InputError(f"{option} needs {format_option('output')}.", parameter="output")
    check_jobs(jobs)


def check_jobs(jobs: object) -> None:
    if jobs not in (None, -1) and not (isinstance(jobs, Integral) and int(jobs) >= 1):
        raise create_option_error("jobs", jobs, "an integer >= 1")


def _create_plan(
    options: Mapping[str, Any], resumed: OutputDirectory | None
) -> tuple[Plan, RunRecord]:
    """Return the plan, and its record with the fits that are already done."""
    if resumed is None or resumed.is_empty:
        if resumed and not options:
            raise InputError("there is no run to resume.", source=resumed.path, parameter="resume")
        study = Study.from_options(options)
        plan = Plan(study, Registry(study.plugin))
        return plan, plan.create_empty_record()
    saved = read_run(resumed.path)
    try:
        plan = Plan(*resume_study(saved.study, options))
    except InputError as error:
        if saved.study.plugin and "plugin" not in options and error.parameter != "plugin":
            option = format_option("plugin", saved.study.plugin[0])
            error.hint = f"{error.hint or ''} That run used {option}; pass it again.".strip()
        raise
    try:
        return plan, restore_fits(saved, plan.create_empty_record(), plan.count_fits())
    except InputError as error:
        error.source, error.message = str(resumed.path), f"cannot resume: {error.message}"
        error.hint = f"Use another directory, or {format_option('force', True)} to start again."
        raise


@contextlib.contextmanager
def _log_resume_hint(path: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt, OSError, MemoryError:
        option = format_option("resume", True)
        log.info("Stopped. Finished fits are saved in %s; add %s to continue.", path, option)
        raise
