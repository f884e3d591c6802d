"""Dot, bar and line charts, drawn from labels and fractions. NaN is undefined."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mbench.core.arrays import Floats
from mbench.report.figures.layout import ROW_PADDING, Legend, PanelLayout
from mbench.report.figures.style import BLUE, GREEN, GREY, PURPLE, VERMILION
from mbench.report.figures.text import fit_labels, measure_height, measure_width

type Curves = dict[int, tuple[Floats, Floats]]
"""The x and y values of a panel's curves, by legend index."""

DOT: dict[str, Any] = {"color": BLUE, "marker": "o", "linestyle": ""}
DIAMOND: dict[str, Any] = DOT | {"color": VERMILION, "marker": "D", "fillstyle": "none", "ms": 4.5}
CHANCE_LINE: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 0.9}
CURVE_STYLES: list[dict[str, Any]] = [
    {"color": BLUE, "linestyle": "-"},
    {"color": VERMILION, "linestyle": "--"},
    {"color": GREEN, "linestyle": "-."},
    {"color": PURPLE, "linestyle": (0, (1, 1))},
]


def draw_intervals(
    rows: Sequence[str], titles: Sequence[str], values: Floats, chance: Floats, xlabel: str
) -> Figure:
    """Draw scores with error bars. `values` is panels x rows x (score, low, high)."""
    legend = [("95% interval", {**DOT, "linestyle": "-"})]
    legend += [] if np.isnan(chance).all() else [("Always the largest class", CHANCE_LINE)]
    figure, y = _create_dot_panels(rows, titles, xlabel, legend, np.append(values, chance))
    for panel, (score, low, high), level in zip(figure.axes, 100 * values.mT, chance, strict=True):
        panel.axvline(100 * level, **CHANCE_LINE)
        panel.hlines(y, low, high, color=BLUE)
        panel.plot(score, y, clip_on=False, **DOT)
        _mark_undefined(panel, y[np.isnan(score)])
    return figure


def draw_pairs(
    rows: Sequence[str], titles: Sequence[str], values: Floats, names: Sequence[str], xlabel: str
) -> Figure:
    """Draw two connected scores per row. `values` is panels x rows x 2."""
    legend = list(zip(names, (DOT, DIAMOND), strict=True))
    figure, y = _create_dot_panels(rows, titles, xlabel, legend, values)
    for panel, (first, second) in zip(figure.axes, 100 * values.mT, strict=True):
        panel.hlines(y, first, second, color="#aaaaaa")
        panel.plot(first, y, clip_on=False, **DOT)
        panel.plot(second, y, clip_on=False, **DIAMOND)
        _mark_undefined(panel, y[np.isnan(first) & np.isnan(second)])
    return figure


def _create_dot_panels(
    rows: Sequence[str], titles: Sequence[str], xlabel: str, legend: Legend, values: Floats
) -> tuple[Figure, Floats]:
    """Return a figure of empty panels with a percent axis, and the y coordinate of each row."""
    labels = fit_labels(rows)
    y, height = position_rows(labels)
    layout = PanelLayout(titles, xlabel, 1.0, height, measure_width(*labels), legend=legend)
    figure, axes = layout.create_figure()
    low = min(80, 20 * np.floor(5 * np.nanmin(values, initial=1)))
    high = max(low + 20, 20 * np.ceil(5 * np.nanmax(values, initial=0) - 1e-9))
    bin_count = 4 if axes[0].get_position().width * figure.get_figwidth() > 0.99 else 3
    ticks = MaxNLocator(bin_count, steps=[1, 2, 2.5, 5, 10], integer=True).tick_values(low, high)
    margin = (high - low) / 30
    for panel in axes:
        panel.set_xticks([tick for tick in ticks if low <= tick <= high])
        panel.set(xlim=(low - margin, high + margin), ylim=(height, 0))
        label_rows(panel, y, labels)
        panel.hlines(y, *panel.get_xlim(), color="#f0f0f0", linewidth=0.6, zorder=0)
    return figure, y


def position_rows(labels: Sequence[str]) -> tuple[Floats, float]:
    """Return the y coordinate of each row, and their total height."""
    heights = np.array([max(measure_height(s) + ROW_PADDING, 0.5 / len(labels)) for s in labels])
    return np.cumsum(heights) - heights / 2, float(heights.sum())


def label_rows(panel: Axes, y: Floats, labels: Sequence[str]) -> None:
    # Creating ticks is slow, so panels with hidden labels get none.
    labels = labels if panel.yaxis.get_major_ticks(1)[0].label1.get_visible() else []
    panel.set_yticks(y[: len(labels)], labels)
    panel.tick_params(axis="y", length=0)
    panel.grid(axis="x")


def _mark_undefined(panel: Axes, rows: Floats) -> None:
    transform, bbox = panel.get_yaxis_transform(), {"color": "white", "pad": 0.5}
    for y in rows:
        panel.text(0.04, y, "no score", color=GREY, va="center", transform=transform, bbox=bbox)


def draw_bars(
    titles: Sequence[str], bars: Sequence[Sequence[tuple[str, float]]], xlabel: str
) -> Figure:
    """Draw horizontal bars. `bars` holds the (label, fraction) pairs of each panel."""
    labels = [fit_labels([name for name, _ in rows]) for rows in bars]
    all_labels, row_count = [label for names in labels for label in names], max(map(len, bars))
    height = max(row_count * (measure_height(*all_labels) + ROW_PADDING / 2), 0.4)
    layout = PanelLayout(titles, xlabel, 1.1, height, measure_width(*all_labels), share_y=False)
    figure, axes = layout.create_figure()
    for panel, names, rows in zip(axes, labels, bars, strict=True):
        y = np.arange(len(rows), dtype=float)
        panel.hlines(y, 0, [100 * fraction for _, fraction in rows], color=BLUE, linewidth=5.5)
        panel.set(xlim=(0, 100), xticks=[0, 50, 100], ylim=(row_count - 0.5, -0.5))
        label_rows(panel, y, names)
    return figure


def draw_roc(
    labels: Sequence[str],
    titles: Sequence[str],
    panels: Sequence[Curves],
    aucs: Sequence[Mapping[int, float]],
) -> Figure:
    legend = list(zip(labels, CURVE_STYLES, strict=False))
    xlabel, ylabel = "False positive rate (%)", "True positive rate (%)"
    figure, axes = PanelLayout(titles, xlabel, 1.5, ylabel=ylabel, legend=legend).create_figure()
    for panel, curves, areas in zip(axes, panels, aucs, strict=True):
        panel.plot([0, 100], [0, 100], color="#cccccc", linewidth=0.6)
        for index, (fpr, tpr) in curves.items():
            panel.plot(100 * fpr, 100 * tpr, label=f"AUC {areas[index]:.2f}", **CURVE_STYLES[index])
        panel.legend(loc="lower right", edgecolor="none", borderaxespad=0.1, labelspacing=0.25)
        panel.set(xlim=(-2, 102), ylim=(-2, 102), xticks=[0, 50, 100], yticks=[0, 50, 100])
    return figure


def draw_profiles(labels: Sequence[str], titles: Sequence[str], panels: Sequence[Curves]) -> Figure:
    """Draw selection frequency against gene rank."""
    legend = list(zip(labels, CURVE_STYLES, strict=False)) if len(labels) > 1 else []
    xlabel, ylabel = "Genes, most often kept first", "Training sets (%)"
    layout = PanelLayout(titles, xlabel, 1.5, 1.1, ylabel=ylabel, legend=legend)
    figure, axes = layout.create_figure()
    for panel, curves in zip(axes, panels, strict=True):
        for index, (ranks, frequencies) in curves.items():
            panel.plot(ranks, 100 * frequencies, drawstyle="steps-pre", **CURVE_STYLES[index])
        x_max = 1.08 * max(ranks[-1] for ranks, _ in curves.values())
        ticks = np.asarray(MaxNLocator(3, integer=True).tick_values(0, x_max))
        if x_max > 10 * min(ranks[-1] for ranks, _ in curves.values()):  # A tree beside a filter.
            panel.set_xscale("symlog", linthresh=1, linscale=0.2)
            panel.xaxis.set_major_formatter("{x:.0f}")
            panel.minorticks_off()
            ticks, x_max = 10 ** np.arange(7), 1.3 * x_max
        panel.set(xticks=ticks[ticks < x_max], xlim=(0, x_max), ylim=(0, 104), yticks=[0, 50, 100])
    return figure
