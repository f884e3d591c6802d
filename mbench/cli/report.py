"""`mbench report`."""

from pathlib import Path
from typing import Annotated

import typer

import mbench
from mbench.cli import options as shared

UPDATE_HELP = "Rewrite the leaderboard between <!-- mbench:start --> and <!-- mbench:end -->."
Update = Annotated[Path | None, typer.Option(metavar="FILE", help=UPDATE_HELP)]


def rebuild_report(
    runs: Annotated[
        list[Path], typer.Argument(metavar="DIR", help="Saved runs. Several are merged.")
    ],
    format: shared.Format = "table",
    metric: shared.Metric = None,
    reference: shared.Reference = None,
    alternative: shared.Alternative = None,
    update: Update = None,
    output: shared.Output = None,
    force: shared.Force = False,
    no_figures: shared.NoFigures = False,
    pdf: shared.Pdf = False,
) -> None:
    """Rebuild the report of a saved run, or merge several."""
    from mbench.report import show_report

    results = mbench.open_results(
        *runs, metric=metric, reference=reference, alternative=alternative
    )
    if update:
        mbench.update_leaderboard(results, update)
    if output:
        figures = shared.figure_formats(no_figures, pdf)
        mbench.save_results(results, output, force=force, figures=figures)
    show_report(results, format)
    raise typer.Exit(int(results.failed))
