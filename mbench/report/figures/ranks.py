"""The critical-difference diagram of Demsar (2006)."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from mbench.report.figures.layout import COLUMN_WIDTH, MARGIN, PAGE_WIDTH, add_axes
from mbench.report.figures.style import BLUE, GREY, VERMILION
from mbench.report.figures.text import LINE_HEIGHT, fit_labels, measure_height, measure_width

CLIQUE_SPACING, CONNECTOR_LENGTH = 0.07, 0.12


class Diagram(NamedTuple):
    """Mean ranks, their critical difference, and whether the Friedman test is significant."""

    title: str
    ranks: Mapping[str, float]
    difference: float
    significant: bool

    def find_cliques(self) -> list[tuple[float, float]]:
        """Return the maximal rank ranges that the critical difference does not separate."""
        ranks, starts = sorted(self.ranks.values()), dict[int, float]()
        if not self.significant:
            return [(ranks[0], ranks[-1])]
        for index, rank in enumerate(ranks):
            if (last := bisect_right(ranks, rank + self.difference) - 1) > index:
                starts.setdefault(last, rank)
        return [(start, ranks[last]) for last, start in starts.items()]


def draw_diagrams(diagrams: Sequence[Diagram]) -> Figure:
    """Stack diagrams vertically, on axes in inches from the top left corner."""
    labels = [fit_labels([f"{n} ({rank:.2f})" for n, rank in d.ranks.items()]) for d in diagrams]
    left = MARGIN + max(measure_width(*names) for names in labels) + CONNECTOR_LENGTH + 0.05
    width = COLUMN_WIDTH if COLUMN_WIDTH - 2 * left > 1.2 else PAGE_WIDTH
    figure, top = Figure((width, 1)), MARGIN
    panel = add_axes(figure, 0, 0, width, 1)
    panel.set_axis_off()
    for diagram, names in zip(diagrams, labels, strict=True):
        top = _draw_diagram(figure, diagram, names, left, top) + MARGIN
    figure.set_figheight(top)
    panel.set(xlim=(0, width), ylim=(top, 0))
    return figure


def _draw_diagram(
    figure: Figure, diagram: Diagram, labels: Sequence[str], left: float, top: float
) -> float:
    """Draw one diagram, and return its bottom coordinate."""
    panel, width, count = figure.axes[0], figure.get_figwidth(), len(labels)
    rank_width = (width - 2 * left) / (count - 1)

    def to_x(rank: float) -> float:
        return left + (rank - 1) * rank_width

    (title,) = fit_labels([diagram.title], width - 2 * MARGIN)
    panel.text(width / 2, top, title, ha="center", va="top")
    y = top + measure_height(title) + LINE_HEIGHT + 0.08
    panel.text(left, y - 0.04, f"CD = {diagram.difference:.2f}", va="bottom")
    panel.plot([left, to_x(1 + diagram.difference)], [y, y], color=VERMILION, marker="|")
    axis_y = y + LINE_HEIGHT + 0.14
    ticks = range(1, count + 1, math.ceil(0.2 / rank_width))
    panel.hlines(axis_y, to_x(1), to_x(count), color="black", linewidth=0.7)
    panel.vlines(list(map(to_x, ticks)), axis_y - 0.04, axis_y, color="black", linewidth=0.7)
    for tick in ticks:
        panel.text(to_x(tick), axis_y - 0.05, str(tick), ha="center", va="bottom")

    y = axis_y + 0.03
    for start, stop in diagram.find_cliques():
        y += CLIQUE_SPACING
        panel.plot([to_x(start) - 0.02, to_x(stop) + 0.02], [y, y], color=BLUE, lw=2.4, zorder=3)

    row_height, row_count = measure_height(*labels) + 0.03, math.ceil(count / 2)
    for index, (rank, label) in enumerate(sorted(zip(diagram.ranks.values(), labels, strict=True))):
        is_left = index < row_count
        row_y = y + 0.04 + row_height * (0.5 + (index if is_left else count - 1 - index))
        end = left - CONNECTOR_LENGTH if is_left else to_x(count) + CONNECTOR_LENGTH
        panel.plot([to_x(rank), to_x(rank), end], [axis_y, row_y, row_y], color=GREY, linewidth=0.7)
        alignment, offset = ("right", -0.04) if is_left else ("left", 0.04)
        panel.text(end + offset, row_y, label, ha=alignment, va="center")
    return y + 0.04 + row_height * row_count
