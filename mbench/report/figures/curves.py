"""Curves with interval bands, and histograms of a null distribution. NaN is undefined."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from mbench.core.arrays import Floats
from mbench.report.figures.charts import CHANCE_LINE
from mbench.report.figures.layout import PanelLayout
from mbench.report.figures.style import BLUE, GREEN, GREY, VERMILION

LINE: dict[str, Any] = {"color": BLUE, "marker": "o", "markersize": 3}
CONTROL_LINE: dict[str, Any] = {"color": GREY, "marker": "s", "markersize": 2.5, "linestyle": "--"}
REFERENCE_LINE: dict[str, Any] = {"color": GREEN, "linestyle": "-."}
CHOICE: dict[str, Any] = {"color": VERMILION, "marker": "D", "fillstyle": "none", "linestyle": ""}
OBSERVED_LINE: dict[str, Any] = {"color": VERMILION, "linewidth": 1.5}
MAX_TICKS = 7


@dataclass(frozen=True, eq=False)
class Curve:
    """`values` is points x (score, low, high); `control` has one score each; `choice` is x, y."""

    title: str
    x: Sequence[int]
    values: Floats
    chance: float
    control: Floats | None = None
    reference: float = np.nan
    choice: tuple[float, float] = (np.nan, np.nan)


def draw_curves(
    curves: Sequence[Curve], labels: Sequence[str], xlabel: str, ylabel: str, log_x: bool = False
) -> Figure:
    """Draw a panel per curve. `labels` names the curve, then any control, reference and choice."""
    legend = list(zip(labels, (LINE, CONTROL_LINE, REFERENCE_LINE, CHOICE), strict=False))
    legend += [("Chance", CHANCE_LINE)] * any(np.isfinite(curve.chance) for curve in curves)
    titles = [curve.title for curve in curves]
    layout = PanelLayout(titles, xlabel, 1.9, 1.6, 0.25, ylabel=ylabel, legend=legend)
    figure, axes = layout.create_figure()
    for panel, curve in zip(axes, curves, strict=True):
        score, low, high = curve.values.T
        panel.fill_between(curve.x, low, high, color=BLUE, alpha=0.13, linewidth=0)
        for level, line in (curve.chance, CHANCE_LINE), (curve.reference, REFERENCE_LINE):
            if np.isfinite(level):
                panel.axhline(level, **line)
        if curve.control is not None:
            panel.plot(curve.x, curve.control, **CONTROL_LINE)
        panel.plot(curve.x, score, **LINE)
        panel.plot(*curve.choice, markersize=6, **CHOICE)
        panel.set_xscale("log" if log_x else "linear")
        ticks = curve.x[:: int(np.ceil(len(curve.x) / MAX_TICKS))]
        panel.set_xticks(ticks, map(str, ticks))
        panel.xaxis.set_minor_locator(NullLocator())
        panel.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        panel.grid(axis="y")
    _share_y_limits(axes)
    return figure


def draw_null_distributions(
    titles: Sequence[str],
    observed: Floats,
    nulls: Sequence[Floats],
    labels: Sequence[str],
    xlabel: str,
) -> Figure:
    """Draw a histogram and the observed score per panel. `labels` names the two."""
    legend = list(zip(labels, ({"color": BLUE, "linewidth": 5}, OBSERVED_LINE), strict=True))
    layout = PanelLayout(titles, xlabel, 1.9, 1.2, ylabel=labels[0], legend=legend)
    figure, axes = layout.create_figure()
    values = np.concatenate([observed, *nulls])
    edges = np.histogram_bin_edges(values[np.isfinite(values)], 20).tolist()
    for panel, score, null in zip(axes, observed, nulls, strict=True):
        panel.hist(null[np.isfinite(null)], edges, color=BLUE, edgecolor="white", linewidth=0.4)
        panel.axvline(score, **OBSERVED_LINE)
        panel.xaxis.set_major_locator(MaxNLocator(5))
        panel.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    _share_y_limits(axes)
    return figure


def _share_y_limits(axes: Sequence[Axes]) -> None:
    limits = np.array([panel.get_ylim() for panel in axes])
    for panel in axes:
        panel.set_ylim(limits.min(), limits.max())
