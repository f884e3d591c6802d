"""`mbench predict`."""

import contextlib
import logging
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from mbench import document
from mbench.cli import options as shared
from mbench.cli.model_options import ForceFile, Prevalence, iter_input_files
from mbench.config.study import LOAD_OPTIONS
from mbench.core.files import write_atomically
from mbench.storage.output_file import check_output_file

READING = ("label", "labels", "genes_in", "sheet", "object", "layer", "ignore", "catalog", "plugin")


@shared.add_options(*READING, table=LOAD_OPTIONS)
def predict_classes(
    path: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from mbench fit.")],
    data: Annotated[str, typer.Argument(metavar="DATA", help="New samples, labelled or not.")],
    *,
    prevalence: Prevalence = None,
    trust: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="The third-party types that the model may load."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the predictions here."),
    ] = None,
    force: ForceFile = False,
    format: Annotated[
        Literal["table", "csv", "json"] | None,
        typer.Option("--format", help="Default: table; for a FILE, csv unless it ends in .json."),
    ] = None,
    **options: Any,
) -> None:
    """Predict new samples with a saved model, and score the predictions if there are labels."""
    from mbench.api.data import prepare_reading
    from mbench.api.models import open_model
    from mbench.models.prediction import predict_samples, read_samples
    from mbench.pipeline.prevalence import parse_prevalence

    if output:
        check_output_file(output, [path, data, *iter_input_files(options)], force)
        format = format or ("json" if output.suffix.lower() == ".json" else "csv")
    with contextlib.redirect_stdout(sys.stderr):  # Standard output is reserved for results.
        reading, registry = prepare_reading(options)
        model = open_model(path, ",".join(trust or ()), options.get("plugin") or ())
        card, predictor = model.card_, model.predictor_
        fractions = parse_prevalence(model.prevalence if prevalence is None else prevalence, card)
        samples = read_samples(card, predictor, data, reading, registry)
        for note in samples.notes:
            logging.getLogger("mbench").info("%s", note)
        predictions = predict_samples(card, predictor, samples, fractions)
    if output:
        with write_atomically(output.resolve()) as file:
            file.write(predictions.encode_file(format or "csv"))
        document.show(predictions.build_summary())
        logging.getLogger("mbench").info("The predictions are in %s.", output)
    elif format in ("csv", "json"):
        document.write(predictions.encode_file(format).decode())
        sys.stderr.write(document.render(predictions.build_summary()))
    else:
        document.show([predictions.build_table(), *predictions.build_summary()])
