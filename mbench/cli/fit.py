"""`mbench fit`."""

import contextlib
import logging
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import mbench
from mbench import document
from mbench.cli import options as shared
from mbench.cli.model_options import ForceFile, Prevalence, iter_input_files, iter_spec_files
from mbench.config.study import LOAD_OPTIONS, OPTIONS
from mbench.core.errors import InputError, create_option_error
from mbench.storage.model_signature import is_model_file
from mbench.storage.output_file import check_output_file

STUDY_OPTIONS = ("protocol", "metric", "seed", "threshold", "normalize", "panel_sizes")


@shared.add_options(*STUDY_OPTIONS, *LOAD_OPTIONS, table=OPTIONS | LOAD_OPTIONS)
def fit_model(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    data: Annotated[
        str | None, typer.Argument(metavar="DATA", help="A file or a catalog name.")
    ] = None,
    run: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Fit this saved run's leader, on its data."),
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option("--method", "-m", metavar="SPEC", help="The method. Default: ensemble."),
    ] = None,
    preprocess: Annotated[
        list[str] | None,
        typer.Option(
            "--preprocess", "-p", metavar="STEPS", help="Steps joined by +. Default: none."
        ),
    ] = None,
    *,
    prevalence: Prevalence = None,
    jobs: shared.Jobs = None,
    force: ForceFile = False,
    format: shared.DocumentFormat = "table",
    **options: Any,
) -> None:
    """Fit one pipeline on all samples, save it, and print the performance to expect."""
    from mbench.pipeline.prevalence import parse_prevalence
    from mbench.report.model_card import build_card

    if data is None and run is None:
        raise InputError("Name the data, or a saved run with --from.", parameter="data")
    spec, steps = _get_single("method", method), _get_single("preprocess", preprocess)
    inputs = [data, *iter_input_files(options), *iter_spec_files([spec, steps])]
    with contextlib.redirect_stdout(sys.stderr):  # Standard output is reserved for results.
        if run is None:
            check_output_file(output, inputs, force)
            model = mbench.fit(data, method=spec, preprocess=steps, jobs=jobs, **options)
        else:
            results = mbench.open_results(run)
            inputs += [*iter_input_files(results.study.to_options()), *run.iterdir()]
            inputs += iter_spec_files(results.study.preprocess.values())
            check_output_file(output, [f for f in inputs if not _is_saved_model(f)], force)
            model = results.refit(spec, steps, data=data, **options)
    model.set_params(prevalence=prevalence).save(output, force=force)
    document.show(build_card(model.card_, parse_prevalence(prevalence, model.card_)), format)
    logging.getLogger("mbench").info("The model is in %s.", output)


def _get_single(parameter: str, values: list[str] | None) -> str | None:
    if values and len(values) > 1:
        hint = "Compare them with -o DIR, and then fit the best with --from DIR."
        raise create_option_error(parameter, values, "given once", hint)
    return values[0] if values else None


def _is_saved_model(file: object) -> bool:
    return isinstance(file, Path) and is_model_file(file)
