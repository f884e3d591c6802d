"""Showing a published leaderboard, and ranking new methods in it."""

import functools
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mbench.config.study import Study, validate_options
from mbench.core.errors import InputError, format_option, suggest_name
from mbench.core.records import BASELINES
from mbench.core.text import join_names
from mbench.evaluation.metrics import get_metric
from mbench.evaluation.run_record import RunRecord
from mbench.registry.discovery import Registry
from mbench.report.cache import get_analysis
from mbench.report.leaderboard import Leaderboard
from mbench.stats.ranking import Pipeline
from mbench.stats.score_analysis import ScoreAnalysis
from mbench.storage.published import PublishedScores, find_published_files, read_published

DEFAULT_SUITE = "expression-v1"

log = logging.getLogger("mbench")


def leaderboard(
    suite: str = DEFAULT_SUITE,
    *,
    methods: Any = None,
    preprocess: Any = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    metric: str | None = None,
    output: str | Path | None = None,
    force: bool = False,
    figures: Sequence[str] = ("svg",),
    timeout: float | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    **aliases: Any,
) -> Leaderboard:
    """Return the published leaderboard, with any new methods ranked and tested in it.

    Parameters
    ----------
    suite : str
        A published suite, or a suite of some of its data sets.
    methods : str, estimator, list or dict, optional
        The methods to run on the published splits, as for `compare`.
    preprocess : str, estimator, list or dict, optional
        The steps before them. The default is `none`.
    plugin : str, path or list, optional
        Python files with hooks.
    metric : str, optional
        The metric to rank by. Tuning always uses the default, balanced accuracy.
    output : str or path, optional
        A directory for the report and the run. A run that is already there is resumed.
    force : bool
        Overwrite mbench's own files in `output`, instead of resuming.
    figures : tuple of {"svg", "pdf"}
        The formats to draw for `output`.
    timeout, jobs, scheduler : optional
        As for `compare`.
    **aliases
        `method`, for `methods`, as on the command line.

    Returns
    -------
    Leaderboard
        The scores, the ranking and the report.

    Raises
    ------
    InputError
        If an option is invalid, nothing is published for `suite`, or the data or the splits
        differ from the published ones.
    """
    for name in aliases.keys() - {"method"}:
        raise InputError(f"Unknown option '{name}'.", value=name)
    given = {"methods": methods, "preprocess": preprocess, "plugin": plugin, "timeout": timeout}
    options = validate_options(given | aliases | {"metric": metric})
    metric = get_metric(options.pop("metric", Study.metric)).name
    published, results = _read_suite(suite), None
    resume = output is not None and not force and _has_run(Path(output))
    if "methods" in options or resume:
        from mbench.api.studies import run_study  # It imports scikit-learn.

        _check_names(options.get("methods", {}), published)
        design: dict[str, Any] = {"data": list(published.datasets), "protocol": published.protocol}
        design |= {"seed": published.seed, "preprocess": None if resume else "none"}
        options = validate_options(design) | options
        check = functools.partial(_check_design, published)
        results = run_study(
            options, output, resume, force, (), None, jobs, scheduler, check_plan=check
        )
    elif options:
        message = f"{format_option(next(iter(options)))} needs {format_option('method')}."
        raise InputError(message, parameter="methods")
    board = _create_leaderboard(suite, published, metric, results)
    if output is not None:
        _save_leaderboard(board, Path(output), force, figures)
    return board


def _has_run(path: Path) -> bool:
    from mbench.storage.output_directory import OutputDirectory

    return OutputDirectory(path).has_run


def _read_suite(suite: str) -> PublishedScores:
    """Read the published scores on the data sets of `suite`, from the file that has the most."""
    files, registry = find_published_files(), Registry()
    known = registry.entries["datasets"]

    def iter_members(name: str, parents: tuple[str, ...] = ()) -> Iterator[str]:
        value = registry.get("datasets", name).value
        if not isinstance(value, list | tuple):
            yield name
            return
        for member in (member for member in value if member not in parents):
            yield from iter_members(member, (*parents, name))

    if suite not in known and suite in files:
        return read_published(files[suite])
    if suite not in known:
        suites = [name for name in known if isinstance(known[name][0].value, list | tuple)]
        hint = suggest_name(str(suite), [*files, *suites])
        raise InputError(f"Unknown suite '{suite}'.", parameter="suite", value=suite, hint=hint)
    names = list(dict.fromkeys(iter_members(suite)))
    paths = [files[suite]] if suite in files else files.values()
    candidates = (read_published(path, names) for path in paths)
    published = max(candidates, key=lambda each: len(each.datasets), default=None)
    if published is None or not published.datasets:
        hint = f"The published suites are: {join_names(files) or 'none'}."
        message = f"No scores are published for '{suite}'."
        raise InputError(message, parameter="suite", value=suite, hint=hint)
    if missing := [name for name in names if name not in published.datasets]:
        log.warning("Left out, for lack of published scores: %s.", join_names(missing, 12))
    return published


def _check_names(methods: Mapping[str, object], published: PublishedScores) -> None:
    """Allow a published name only for that method itself, whose scores are then recomputed."""
    for name in methods.keys() & {key.method for key in published.scores}:
        if not isinstance(spec := methods[name], str) or spec != name:
            message = f"'{name}' is the name of a published method."
            raise InputError(message, parameter="methods", value=name, hint="Choose another name.")


def _check_design(published: PublishedScores, record: RunRecord) -> None:
    for name, info in record.datasets.items():
        expected = published.datasets.get(name)
        if not expected or (info.digest, info.splits) != (expected.digest, expected.splits):
            message = f"The data or the splits of {name} differ from the published ones."
            hint = "Check for a catalog or a plugin that redefines it, or reinstall mbench."
            raise InputError(message, parameter="suite", value=name, hint=hint)


def _create_leaderboard(
    suite: str, published: PublishedScores, metric: str, results: RunRecord | None
) -> Leaderboard:
    if results is None:
        analysis = ScoreAnalysis(metric, published.datasets, published.scores, {})
        return Leaderboard(suite, analysis, published.versions)
    new = {k: s for k, s in get_analysis(results).scores.items() if k.method not in BASELINES}
    order = {name: index for index, name in enumerate(published.datasets)}
    scores = sorted({**published.scores, **new}.items(), key=lambda item: order[item[0].dataset])
    analysis = ScoreAnalysis(metric, published.datasets, dict(scores), results.unavailable)
    pipelines = list(dict.fromkeys(Pipeline(key.preprocess, key.method) for key in new))
    return Leaderboard(suite, analysis, published.versions, results, pipelines)


def _save_leaderboard(board: Leaderboard, path: Path, force: bool, figures: Sequence[str]) -> None:
    """Write the leaderboard's report. It replaces that of the new methods alone."""
    from mbench.api.saved_runs import check_figure_formats
    from mbench.storage.output_directory import lock_output_directory

    check_figure_formats(figures)
    files, run = dict(board.iter_files(figures)), board.results
    with lock_output_directory(path, allow_files=force or run is not None) as directory:
        if run is not None:
            kept = (path / name for name in ("predictions.csv", "genes.csv"))
            files |= {file.name: file.read_bytes() for file in kept if file.is_file()}
            directory.start_run(run)
        elif directory.has_run:
            message = "the directory holds a run, which the leaderboard would not describe."
            raise InputError(message, source=path, parameter="output", hint="Choose another.")
        directory.write_report(run or RunRecord(Study(), {}, [], []), files)
