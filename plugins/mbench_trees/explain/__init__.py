"""`mbench explain`. Every command imports this file: avoid slow imports."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

import mbench
from mbench import InputError, format_option

IMAGE_SUFFIXES = (".svg", ".png", ".pdf")


@mbench.options.reading_options
def explain(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A file or a data set.")],
    preprocess: Annotated[
        list[str] | None,
        typer.Option("--preprocess", "-p", metavar="STEPS", help="Joined by +. Default: none."),
    ] = None,
    normalize: Annotated[str, mbench.options.create_flag("normalize")] = "auto",
    confidence: Annotated[
        float, typer.Option(metavar="X", help="Up to 0.5. Smaller values prune more.")
    ] = 0.25,
    min_leaf: Annotated[
        int, typer.Option(metavar="N", help="Minimum samples in two branches of a split.")
    ] = 2,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Seed for randomised steps.")
    ] = 0,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Draw it in a .svg, .png or .pdf."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite FILE.")] = False,
    format: mbench.options.DocumentFormat = "table",
    **reading: Any,
) -> None:
    """Fit a C4.5 tree, and show it with its IF-THEN rules."""
    steps, *extra = preprocess or ["none"]
    if extra:
        hint = f"To chain steps, pass {format_option('preprocess', f'{steps}+{extra[0]}')}."
        raise InputError("A tree takes one preprocessing.", parameter="preprocess", hint=hint)
    if output:
        _check_output(output, force)

    from mbench_trees.explain.fitting import create_explanation
    from mbench_trees.explain.text import build_document

    method = f"c45:confidence={confidence},min_leaf={min_leaf}"
    explanation = create_explanation(data, steps, normalize, method, seed, reading)
    mbench.document.show(build_document(explanation), format)
    if output:
        from mbench_trees.explain.picture import draw_explanation

        with mbench.write_atomically(output) as file:
            file.write(draw_explanation(explanation, output.suffix[1:].lower()))
        logging.getLogger("mbench").info("Wrote %s", output)


def _check_output(path: Path, force: bool) -> None:
    if path.suffix.lower() not in IMAGE_SUFFIXES or path.is_dir():
        raise InputError("expected a .svg, .png or .pdf file.", source=path, parameter="output")
    if not path.parent.is_dir():
        raise InputError("its directory does not exist.", source=path, parameter="output")
    if path.exists(follow_symlinks=False) and not force:
        hint = f"Pass {format_option('force', True)} to overwrite it."
        raise InputError("already exists.", source=path, parameter="force", hint=hint)
