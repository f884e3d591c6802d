"""`mbench leaderboard`."""

import contextlib
import logging
import sys
from typing import Annotated

import typer

import mbench
from mbench.cli import options as shared
from mbench.cli.report import Update

SUITE_HELP = "A published suite, or a suite of some of its data sets."
METHOD_HELP = "Run this method on the published splits, and rank it. Repeat for more."
STEPS_HELP = "The steps before that method. Repeat for more. Default: none."
METRIC_HELP = "Rank by this metric. Default: balanced_accuracy."


def show_leaderboard(
    suite: Annotated[str, typer.Argument(metavar="SUITE", help=SUITE_HELP)] = "expression-v1",
    methods: Annotated[
        list[str] | None, typer.Option("--method", "-m", metavar="SPEC", help=METHOD_HELP)
    ] = None,
    preprocess: Annotated[
        list[str] | None, typer.Option("--preprocess", "-p", metavar="STEPS", help=STEPS_HELP)
    ] = None,
    plugin: shared.Plugins = None,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help=METRIC_HELP)] = None,
    timeout: Annotated[float | None, shared.create_flag("timeout")] = None,
    jobs: shared.Jobs = None,
    output: shared.Output = None,
    resume: Annotated[bool, typer.Option("--resume", hidden=True)] = False,  # `-o` implies it.
    force: shared.Force = False,
    update: Update = None,
    no_figures: shared.NoFigures = False,
    pdf: shared.Pdf = False,
    format: shared.Format = "table",
) -> None:
    """Print the published leaderboard, or rank a new method in it."""
    log = logging.getLogger("mbench")
    with contextlib.redirect_stdout(sys.stderr):  # Standard output is reserved for results.
        board = mbench.leaderboard(
            suite,
            methods=methods or None,
            preprocess=preprocess or None,
            plugin=plugin or None,
            metric=metric,
            output=output,
            force=force,
            figures=shared.figure_formats(no_figures, pdf),
            timeout=timeout,
            jobs=jobs,
        )
    if output:
        log.info("The full report is in %s.", output / "leaderboard.md")
    if format == "table":
        mbench.document.show(board.build_terminal_report())
    else:
        mbench.document.write(board.render(format))
    for sentence in board.sentences if format == "csv" else ():
        log.info("%s", sentence)
    if update:
        mbench.update_leaderboard(board, update)
    raise typer.Exit(int(board.failed))
