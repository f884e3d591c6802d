"""The pages and the figures of an output directory."""

from collections.abc import Callable, Iterator, Sequence

from mbench import document as doc
from mbench.core.errors import InputError, suggest_name
from mbench.report.pages import Figures
from mbench.stats.score_analysis import ScoreAnalysis

FORMATS = ("table", "markdown", "html", "csv", "json", "latex")
FIGURE_FORMATS = ("svg", "pdf", "png")
MAX_PAGE_LINES = 300
"""A longer `leaderboard.md` links to its folded sections, in files of their own."""


def check_format(parameter: str, format: str, choices: Sequence[str] = FORMATS) -> None:
    if format not in choices:
        message, hint = f"Unknown format '{format}'.", suggest_name(format, choices)
        raise InputError(message, parameter=parameter, value=format, hint=hint)


def draw_figures(
    analysis: ScoreAnalysis, formats: Sequence[str]
) -> tuple[Figures, dict[str, bytes]]:
    """Return the figures' blocks and files. Any format implies SVG, which the pages display."""
    for format in formats:
        check_format("figures", format, FIGURE_FORMATS)
    if not formats:
        return {}, {}
    from mbench.report.figures import render_figures

    figures = list(render_figures(analysis, formats))
    files = {path: content for _, _, files in figures for path, content in files.items()}
    return {name: block for name, block, _ in figures}, files


def iter_page_files(
    analysis: ScoreAnalysis,
    build_page: Callable[[Figures], list[doc.Block]],
    formats: Sequence[str],
) -> Iterator[tuple[str, bytes]]:
    """Yield the relative path and the content of each figure and each page."""
    from mbench.document import markdown

    figures, files = draw_figures(analysis, formats)
    yield from files.items()
    blocks = build_page(figures)
    page, linked = markdown.render(blocks), dict[str, str]()
    if page.count("\n") >= MAX_PAGE_LINES:
        page, linked = markdown.render_with_links(blocks)
    yield from ((name, text.encode()) for name, text in {"leaderboard.md": page, **linked}.items())
    yield "report.html", doc.render(blocks, "html").encode()
