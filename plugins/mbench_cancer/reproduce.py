"""`mbench reproduce`."""

import functools
import importlib
from pathlib import Path
from typing import Annotated, Literal

import typer

import mbench
from mbench import document as doc
from mbench import options

PAPERS_DIRECTORY = Path(__file__).parent / "papers"


def reproduce(
    paper: Annotated[Literal["hu2006", "tan2003"], typer.Argument(help="hu2006 or tan2003.")],
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    output: options.Output = None,
    resume: options.Resume = False,
    force: options.Force = False,
    no_figures: options.NoFigures = False,
    pdf: options.Pdf = False,
    format: options.Format = "table",
) -> None:
    """Run a paper's study, as published and honestly, and check its claims."""
    study = PAPERS_DIRECTORY / f"{paper}.toml"
    compare = functools.partial(mbench.compare, study=study, seed=seed, jobs=jobs)

    @functools.cache
    def build_page(results: mbench.Results) -> list[doc.Block]:
        if results.failed:
            return [doc.Paragraph("Some fits failed, so nothing is set beside the paper.")]
        module = importlib.import_module(f"mbench_cancer.papers.{paper}")
        blocks: list[doc.Block] = module.build_page(results, compare)
        return blocks

    results = compare(
        output=output,
        resume=resume,
        force=force,
        figures=options.figure_formats(no_figures, pdf),
        pages={"reproduction.md": lambda results: doc.render(build_page(results), "markdown")},
    )
    if results.failed or format not in doc.FORMATS:
        print(results.render(format), end="")
    else:
        doc.show(build_page(results), format)
    raise typer.Exit(int(results.failed))
