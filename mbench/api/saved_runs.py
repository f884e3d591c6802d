"""Opening, saving and publishing results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mbench import report
from mbench.config.study import document_options, validate_options
from mbench.core.errors import InputError, create_option_error
from mbench.core.files import write_atomically
from mbench.evaluation.metrics import get_metric
from mbench.report.leaderboard import Leaderboard
from mbench.results import Results
from mbench.storage.merge import merge_runs
from mbench.storage.output_directory import OutputDirectory, lock_output_directory, read_run

MARKERS = ("<!-- mbench:start -->", "<!-- mbench:end -->")


@document_options
def open_results(
    *runs: str | Path,
    metric: str | None = None,
    reference: str | None = None,
    alternative: str | None = None,
) -> Results:
    """Open a saved run, or merge several.

    Parameters
    ----------
    *runs : str or path
        Output directories.
    {options}

    Returns
    -------
    Results
        The results, ranked and tested as requested.

    Raises
    ------
    InputError
        If a run is missing or damaged, or the runs differ in their data or splits.
    """
    if not runs:
        raise InputError("Name the directory of a saved run.")
    record = read_run(Path(runs[0]))
    for path in runs[1:]:
        other = read_run(Path(path))
        try:
            record = merge_runs(record, other)
        except InputError as error:
            error.source, error.message = str(path), f"cannot merge with {runs[0]}: {error.message}"
            raise
    view = validate_options({"metric": metric, "reference": reference, "alternative": alternative})
    study = replace(record.study, **view)
    get_metric(study.metric)
    study.check_reference()
    return Results.from_record(replace(record, study=study))


def save_results(
    results: Results, output: str | Path, *, force: bool = False, figures: Sequence[str] = ("svg",)
) -> None:
    """Write the directory that `compare(output=...)` writes.

    Parameters
    ----------
    results : Results
        The results to save.
    output : str or path
        The output directory.
    force : bool
        Overwrite mbench's own files in it.
    figures : tuple of {"svg", "pdf"}
        The formats to draw.

    Raises
    ------
    InputError
        If the directory is in use, or is not empty and `force` is false.
    """
    check_figure_formats(figures)
    with lock_output_directory(Path(output), allow_files=force) as directory:
        directory.protect_inputs(results.study, None)
        directory.start_run(results)
        write_report(directory, results, figures)


def update_leaderboard(results: Results | Leaderboard, file: str | Path) -> None:
    """Replace the text between `<!-- mbench:start -->` and `<!-- mbench:end -->` in a file.

    Parameters
    ----------
    results : Results or Leaderboard
        The results to summarise there.
    file : str or path
        A Markdown file.

    Raises
    ------
    InputError
        If the file is missing, or does not contain each marker once.
    """
    path, (start, end) = Path(file).resolve(), (marker.encode() for marker in MARKERS)
    if not path.is_file():
        raise InputError("no such file.", source=file)
    text = path.read_bytes()
    if text.count(start) != 1 or text.count(end) != 1 or text.index(end) < text.index(start):
        raise InputError(f"expected {MARKERS[0]} and then {MARKERS[1]}, once each.", source=file)
    table = f"\n{report.render_summary(results)}".encode()
    table = table.replace(b"\n", b"\r\n") if b"\r\n" in text else table
    with write_atomically(path) as output:
        output.writelines([text.split(start)[0], start, table, end, text.split(end)[1]])


def write_report(
    directory: OutputDirectory,
    results: Results,
    figures: Sequence[str],
    pages: Mapping[str, Callable[[Results], str]] | None = None,
) -> None:
    files = dict(report.iter_report_files(results, figures))
    files |= {name: render(results).encode() for name, render in (pages or {}).items()}
    directory.write_report(results, files)


def check_figure_formats(figures: Sequence[str]) -> None:
    if not isinstance(figures, list | tuple) or not set(figures) <= {"svg", "pdf"}:
        raise create_option_error("figures", figures, "(), ('svg',) or ('svg', 'pdf')")
