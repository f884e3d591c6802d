"""The report's figures. Importing this package imports Matplotlib.

`scores`, `class_errors` and `genes` select the data; `charts`, `matrices` and `ranks` draw it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mbench import document
from mbench.report.figures import class_errors, genes, overview, questions, scores
from mbench.report.figures.selection import Plot
from mbench.report.figures.style import encode_figure, use_style
from mbench.stats.analysis import Analysis
from mbench.stats.score_analysis import ScoreAnalysis

SCORE_FIGURES: dict[str, tuple[str, Callable[[Any], Plot]]] = {
    "differences": ("Differences from the leader", overview.plot_differences),
    "time": ("Score against time", overview.plot_time),
    "win-rates": ("Win rates", overview.plot_win_rates),
    "heat-map": ("Heat map of scores", scores.plot_heat_map),
    "critical-difference": ("Critical-difference diagram", scores.plot_critical_difference),
}
"""The figures of a published leaderboard, which has no predictions."""
FIGURES: dict[str, tuple[str, Callable[[Any], Plot]]] = SCORE_FIGURES | {
    "scores": ("Scores with intervals", scores.plot_intervals),
    "leakage": ("Honest against leaky scores", scores.plot_leakage),
    "sensitivity-specificity": ("Sensitivity against specificity", class_errors.plot_class_rates),
    "accuracy-ppv": ("Accuracy against PPV", class_errors.plot_accuracy_ppv),
    "roc": ("ROC curves", class_errors.plot_roc),
    "confusion": ("Confusion matrices", class_errors.plot_confusion),
    "reliability": ("Reliability diagram", overview.plot_reliability),
    "genes": ("Gene frequencies", genes.plot_frequencies),
    "stability": ("Stability of the gene selection", genes.plot_stability),
    **questions.FIGURES,
}
"""The title and the plot function of each figure, by file stem."""


def render_figures(
    analysis: ScoreAnalysis, formats: Sequence[str] = ()
) -> Iterator[tuple[str, document.Figure, dict[str, bytes]]]:
    """Yield the name, the block and the files (SVG and `formats`) of each applicable figure."""
    for name, (title, create_plot) in (
        FIGURES if isinstance(analysis, Analysis) else SCORE_FIGURES
    ).items():
        with use_style():
            if (plot := create_plot(analysis)) is None:
                continue
            figure, caption = plot
            suffixes = dict.fromkeys(["svg", *formats])
            files = {f"figures/{name}.{ext}": encode_figure(figure, ext) for ext in suffixes}
        path = f"figures/{name}.svg"
        yield name, document.Figure(path, files[path], title, caption), files
