"""Figures of the whole ranking: differences from the leader, time, win rates and calibration."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from mbench.evaluation.metrics import get_metric
from mbench.report import formatting as fmt
from mbench.report.figures import charts, layout, matrices, selection
from mbench.report.figures.selection import Plot, describe_limit
from mbench.report.figures.style import BLUE, GREY
from mbench.report.figures.text import fit_labels, measure_height, measure_width
from mbench.stats.analysis import Analysis
from mbench.stats.score_analysis import ScoreAnalysis

MAX_DIFFERENCES, MAX_LABELS, MAX_WIN_RATE_PIPELINES = 60, 12, 12
OTHER_DOT: dict[str, Any] = charts.DOT | {"color": GREY, "markerfacecolor": "white"}


def plot_differences(analysis: ScoreAnalysis) -> Plot:
    leader, metric = analysis.leader, get_metric(analysis.metric)
    if not leader or all(np.isnan(contrast.margin) for contrast in leader.contrasts):
        return None
    contrasts, scale = leader.contrasts[: MAX_DIFFERENCES - 1], 100 if metric.is_percentage else 1
    labels, note = selection.label_pipelines([leader.pipeline, *(c.other for c in contrasts)])
    x, margins = scale * np.array([(0, 0), *((-c.difference, c.margin) for c in contrasts)]).T
    is_worse = np.array([False, *(contrast.outcome > 0 for contrast in contrasts)])
    labels, legend = fit_labels(labels, 2.4), [("Top group", charts.DOT), ("Worse", OTHER_DOT)]
    y, height = charts.position_rows(labels)
    xlabel = f"Difference in {fmt.format_metric(metric)}{' (points)' * metric.is_percentage}"
    figure, (panel,) = layout.PanelLayout(
        [""], xlabel, 1.8, height, measure_width(*labels), legend=legend if leader.is_tested else ()
    ).create_figure()
    panel.axvline(0, **charts.CHANCE_LINE)
    for rows, style in (~is_worse, charts.DOT), (is_worse, OTHER_DOT):
        panel.hlines(y[rows], (x - margins)[rows], (x + margins)[rows], color=style["color"])
        panel.plot(x[rows], y[rows], **style)
    low, high = panel.get_xlim()
    ticks = MaxNLocator(4 if figure.get_figwidth() == layout.COLUMN_WIDTH else 9).tick_values(
        low, high
    )
    panel.set(xticks=[tick for tick in ticks if low <= tick <= high], ylim=(height, 0))
    charts.label_rows(panel, y, labels)
    caption = "Each pipeline's difference from the leader, with its unadjusted 95% interval."
    caption += " The top group is not significantly worse than the leader." * leader.is_tested
    return figure, caption + note + describe_limit(
        analysis.ranking.entries, MAX_DIFFERENCES, "pipelines"
    )


def plot_time(analysis: ScoreAnalysis) -> Plot:
    metric = get_metric(analysis.metric)
    if len(entries := [entry for entry in analysis.ranking.entries if entry.seconds > 0]) < 2:
        return None
    seconds = np.array([entry.seconds for entry in entries])
    scores = np.array([entry.score for entry in entries]) * (100 if metric.is_percentage else 1)
    is_efficient = seconds <= np.minimum.accumulate(seconds)
    labelled = np.sort(np.argsort(~is_efficient, kind="stable")[:MAX_LABELS])
    labels, note = selection.label_pipelines([entries[index].pipeline for index in labelled])
    labels = fit_labels(labels)
    height = max(2.6, len(labels) * (measure_height(*labels) + 0.03))
    figure = Figure((layout.PAGE_WIDTH, height + 0.55))
    panel = layout.add_axes(
        figure, 0.6, 0.1, layout.PAGE_WIDTH - 1.1 - measure_width(*labels), height
    )
    panel.plot(seconds[~is_efficient], scores[~is_efficient], **OTHER_DOT)
    panel.step(seconds[is_efficient], scores[is_efficient], where="pre", color=BLUE, marker="o")
    panel.set(
        xscale="log", xlabel="Time of one fit (s)", ylabel=fmt.format_metric_with_unit(metric)
    )
    panel.set_xlim(seconds.min() / 2, seconds.max() * 2)
    is_narrow = seconds.max() < 100 * seconds.min()
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_narrow else (1,)))
    panel.xaxis.set_minor_locator(NullLocator())
    panel.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    panel.yaxis.set_inverted(not metric.higher_is_better)
    for row, (index, label) in enumerate(zip(labelled, labels, strict=True)):
        position = (1.06, 1 - (row + 0.5) / len(labels))
        line = {"arrowstyle": "-", "color": "#cccccc", "linewidth": 0.5, "shrinkB": 3}
        point = (seconds[index], scores[index])
        panel.annotate("", point, position, textcoords="axes fraction", arrowprops=line, zorder=0)
        color = BLUE if is_efficient[index] else GREY
        panel.text(*position, label, transform=panel.transAxes, va="center", color=color)
    caption = "Score against time. No pipeline is both faster and better than one on the line."
    return figure, caption + note


def plot_win_rates(analysis: ScoreAnalysis) -> Plot:
    entries = analysis.ranking.entries[:MAX_WIN_RATE_PIPELINES]
    if len(entries) < 2 or analysis.unit_count < 2:
        return None
    rates = analysis.win_rates[: len(entries), : len(entries)].copy()
    np.fill_diagonal(rates, np.nan)
    labels, note = selection.label_pipelines([entry.pipeline for entry in entries])
    numbers = [str(index + 1) for index in range(len(entries))]
    rows = [f"{label} ({number})" for label, number in zip(labels, numbers, strict=True)]
    figure = matrices.draw_heat_map(rows, numbers, rates, "Win rate (%)", limits=(0, 1))
    caption = "The share of data sets on which the row beats the column. A tie counts half."
    limit = describe_limit(analysis.ranking.entries, MAX_WIN_RATE_PIPELINES, "pipelines")
    return figure, caption + note + limit


def plot_reliability(analysis: Analysis) -> Plot:
    if not (curves := list(analysis.reliability.items())[: len(charts.CURVE_STYLES)]):
        return None
    labels, note = selection.label_pipelines([pipeline for pipeline, _ in curves])
    legend = [
        (f"{label} (ECE {curve.error:.3f})", style)
        for label, (_, curve), style in zip(labels, curves, charts.CURVE_STYLES, strict=False)
    ]
    figure, (panel,) = layout.PanelLayout(
        [""], "Predicted probability (%)", 2.0, ylabel="Correct (%)", legend=legend
    ).create_figure()
    panel.plot([0, 100], [0, 100], color="#cccccc", linewidth=0.6)
    for (_, curve), (_, style) in zip(curves, legend, strict=True):
        x, y = 100 * curve.confidence, 100 * curve.accuracy
        panel.plot(x, y, **style)
        panel.scatter(
            x, y, 3 + 60 * curve.counts / curve.counts.sum(), style["color"], clip_on=False
        )
    panel.set(xlim=(-2, 102), ylim=(-2, 102), xticks=[0, 50, 100], yticks=[0, 50, 100])
    caption = (
        "How often the most probable class is correct, by its probability. Calibrated predictions "
        "lie on the diagonal. A point's area shows its share of the predictions, and ECE is the "
        f"expected calibration error.{note}"
    )
    return figure, caption + describe_limit(list(analysis.reliability), len(curves), "pipelines")
