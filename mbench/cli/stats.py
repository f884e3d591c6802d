"""`mbench stats`."""

import json
import logging
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from mbench.cli import options as shared

FILE_HELP = "A column of data sets and a column of scores for each method; or a scores.csv."


def stats(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=FILE_HELP)],
    reference: shared.Reference = None,
    alternative: shared.Alternative = None,
    format: shared.Format = "table",
    lower_is_better: Annotated[
        bool | None,
        typer.Option(
            "--lower-is-better/--higher-is-better",
            help="Pass the first for error rates, losses and times.",
        ),
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The scores, in a table with a 'method' column."),
    ] = None,
    methods_in: Annotated[
        Literal["rows", "columns"] | None,
        typer.Option(help="Where the methods are. Default: columns."),
    ] = None,
    sheet: Annotated[str | None, shared.create_flag("sheet")] = None,
) -> None:
    """Test the methods in any table of scores across its data sets."""
    from mbench.api.score_files import compare_file

    comparisons, is_loss = compare_file(
        file, reference, alternative or "two-sided", lower_is_better, metric, methods_in, sheet
    )
    if format == "json":
        print(json.dumps([asdict(comparison) for comparison in comparisons], indent=1))
    elif format == "csv":
        import pandas as pd

        from mbench.report.spreadsheet import encode_csv

        for comparison in comparisons:
            for name, reason in comparison.left_out.items():
                logging.getLogger("mbench").warning("%s is left out: %s.", name, reason)
        rows = [
            {"within": comparison.within}
            | {name: value for name, value in vars(pair).items() if name != "tests"}
            | {f"{name}_{k}": p for name, test in pair.tests.items() for k, p in vars(test).items()}
            for comparison in comparisons
            for pair in comparison.pairs
        ]
        sys.stdout.write(encode_csv([pd.DataFrame(rows)]).decode())
    else:
        from mbench import document as doc
        from mbench.report.comparisons import build_multi_dataset_section
        from mbench.report.evidence import describe_evidence

        direction = f"{'Lower' if is_loss else 'Higher'} scores are better."
        opening = doc.Paragraph(" ".join([*describe_evidence(comparisons), direction]))
        title = [] if format == "table" else [doc.Heading(f"Tests on {file.name}", 1)]
        doc.show([*title, opening, *build_multi_dataset_section(comparisons)], format)
