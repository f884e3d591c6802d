"""Reports of a run. The same record always gives the same output.

pandas and Matplotlib are imported on demand, so the terminal report loads neither.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from mbench import document
from mbench.evaluation.run_record import RunRecord
from mbench.report import files, json_report, pages, questions
from mbench.report.cache import get_analysis
from mbench.report.leaderboard import Leaderboard


def render_report(results: RunRecord, format: str = "table") -> str:
    """Render the report in one of `files.FORMATS`. Only `html` includes figures."""
    files.check_format("format", format)
    analysis = get_analysis(results)
    if format == "table":
        return document.render(pages.build_terminal_report(analysis))
    if format == "json":
        return json_report.render_json(analysis)
    if format == "csv":
        from mbench.report import frames, spreadsheet

        return spreadsheet.encode_csv([frames.build_scores_frame(results)]).decode()
    figures, _ = files.draw_figures(analysis, ["svg"] * (format == "html"))
    return document.render(pages.build_full_report(analysis, figures), format)


def show_report(results: RunRecord, format: str = "table") -> None:
    """Print the report to standard output; `table` is coloured on a terminal."""
    if format == "table":
        document.show(pages.build_terminal_report(get_analysis(results)))
    else:
        document.write(render_report(results, format))


def render_summary(results: RunRecord | Leaderboard) -> str:
    """Render the summary and the ranking as Markdown for a README."""
    if isinstance(results, Leaderboard):
        return document.render(results.build_readme_report(), "markdown")
    return document.render(pages.build_readme_report(get_analysis(results)), "markdown")


def iter_report_files(
    results: RunRecord, figures: Sequence[str] = ("svg",)
) -> Iterator[tuple[str, bytes]]:
    """Yield the relative path and the content of each report file. `figures` lists formats."""
    import pandas as pd

    from mbench.report import frames, spreadsheet

    analysis = get_analysis(results)
    yield from files.iter_page_files(analysis, partial(pages.build_full_report, analysis), figures)
    yield "scores.csv", render_report(results, "csv").encode()
    yield "predictions.csv", spreadsheet.encode_csv(frames.iter_prediction_frames(results))
    if analysis.signatures:
        yield "genes.csv", spreadsheet.encode_csv(frames.iter_gene_frames(results))
    if rows := questions.build_rows(analysis):
        yield "questions.csv", spreadsheet.encode_csv([pd.DataFrame(rows)])
