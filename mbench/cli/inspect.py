"""`mbench inspect`."""

import logging
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from mbench import document
from mbench.cli.model_options import ForceFile, iter_input_files
from mbench.cli.options import reading_options
from mbench.core.errors import InputError, create_option_error, format_option
from mbench.core.files import write_atomically
from mbench.storage.model_signature import is_model_file
from mbench.storage.output_file import check_output_file


@reading_options
def inspect_data(
    data: Annotated[
        list[str], typer.Argument(metavar="DATA", help="Files, data sets or suites; or a model.")
    ],
    format: Annotated[
        Literal["table", "markdown", "csv", "latex", "html"],
        typer.Option("--format", help="Output format. csv lists a model's genes."),
    ] = "table",
    *,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Draw the samples' principal components, as .svg, .pdf or .png; or write a "
            "model's genes as CSV.",
        ),
    ] = None,
    force: ForceFile = False,
    **reading: Any,
) -> None:
    """Show how data is read, and check it for problems; or show a model's card."""
    if output:
        check_output_file(output, [*data, *iter_input_files(reading)], force)
    if any(is_model_file(Path(item).expanduser()) for item in data):
        content = _inspect_model(data, format, reading)
    else:
        content = _inspect_datasets(data, format, reading, output)
    if output:
        with write_atomically(output.resolve()) as file:
            file.write(content)
        logging.getLogger("mbench").info("Wrote %s.", output)


def _inspect_model(files: list[str], format: str, reading: dict[str, Any]) -> bytes:
    """Print the card, and return its genes as CSV."""
    from mbench.pipeline.prevalence import parse_prevalence
    from mbench.report.model_card import build_card, build_gene_frame
    from mbench.report.spreadsheet import encode_csv
    from mbench.storage.model_file import read_card

    if len(files) > 1:
        raise InputError("Inspect a model on its own.", parameter="data", value=files)
    for name in sorted(reading.keys() - {"plugin"}):
        raise InputError(f"{format_option(name)} applies to data, not a model.", parameter=name)
    card = read_card(Path(files[0]).expanduser())
    genes = encode_csv([build_gene_frame(card.genes)])
    if format == "csv":
        document.write(genes.decode())
    else:
        prevalence = parse_prevalence(card.parameters.get("prevalence"), card)
        document.show(build_card(card, prevalence), format)
    return genes


def _inspect_datasets(
    data: list[str], format: str, reading: dict[str, Any], output: Path | None
) -> bytes:
    """Print the summaries, and return the figure if there is an `output`."""
    from mbench.api.data import prepare_reading
    from mbench.datasets.sources import load_datasets
    from mbench.datasets.summary import summarize_dataset

    if format == "csv":
        raise create_option_error("format", format, "table, markdown, latex or html for data")
    if output:
        from mbench.report.files import FIGURE_FORMATS

        if output.suffix[1:].lower() not in FIGURE_FORMATS:
            raise create_option_error("output", str(output), "a .svg, .pdf or .png file")
    datasets = load_datasets(data, *prepare_reading(reading), check_patients=False)
    kept = list(datasets) if output else []
    document.show([block for each in kept or datasets for block in summarize_dataset(each)], format)
    if not output:
        return b""
    from mbench.report.figures.components import render_components

    return render_components(kept, output.suffix[1:].lower())
