"""`mbench compare`."""

import contextlib
import logging
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import mbench
from mbench.cli import options as shared
from mbench.config.study import OPTIONS


@shared.add_options(*(name for name in OPTIONS if name != "data"))
def compare_methods(
    data: Annotated[
        list[str] | None, typer.Argument(metavar="DATA", help=OPTIONS["data"].help)
    ] = None,
    *,
    study: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A TOML file of these options, which they override."),
    ] = None,
    jobs: shared.Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
    output: shared.Output = None,
    resume: shared.Resume = False,
    force: shared.Force = False,
    no_figures: shared.NoFigures = False,
    pdf: shared.Pdf = False,
    format: shared.Format = "table",
    **options: Any,
) -> None:
    """Compare classifiers on data sets, and print the ranking."""
    with contextlib.redirect_stdout(sys.stderr):  # Standard output is reserved for results.
        results = mbench.compare(
            data or None,
            study=study,
            jobs=jobs,
            scheduler=scheduler,
            output=output,
            resume=resume,
            force=force,
            figures=shared.figure_formats(no_figures, pdf),
            **options,
        )
    from mbench.report import show_report

    show_report(results, format)
    if output:
        logging.getLogger("mbench").info("The full report is in %s.", output / "leaderboard.md")
    raise typer.Exit(int(results.failed))
