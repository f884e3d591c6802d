"""Positioning of panels, in inches. Margins come from measured text, without a layout engine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mbench.report.figures.text import LINE_HEIGHT, fit_labels, measure_height, measure_width

type Legend = Sequence[tuple[str, dict[str, Any]]]
"""The label and the `Line2D` properties of each entry."""

COLUMN_WIDTH, PAGE_WIDTH, PAGE_HEIGHT = 3.5, 7.2, 9.7
"""A journal's single column (89 mm), double column (183 mm) and text height."""
MARGIN, TICK_SPACE, PANEL_GAP, ROW_PADDING = 0.1, 0.1, 0.24, 0.03


def add_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Add axes at an offset from the figure's top left corner."""
    x_size, y_size = figure.get_size_inches()
    bottom = 1 - (top + height) / y_size
    return figure.add_axes((left / x_size, bottom, width / x_size, height / y_size))


def add_text(figure: Figure, left: float, top: float, text: str, **style: Any) -> None:
    """Add text at an offset from the figure's top left corner, centred by default."""
    x_size, y_size = figure.get_size_inches()
    figure.text(left / x_size, 1 - top / y_size, text, **{"ha": "center", "va": "center", **style})


@dataclass(frozen=True)
class PanelLayout:
    """Titled panels of equal size, below a legend.

    Attributes
    ----------
    min_width : float
        The minimum panel width. It shrinks by up to a third if the page would overflow.
    height : float or None
        The panel height; None for square panels.
    ytick_width, xtick_height : float
        The space for tick labels.
    share_y : bool
        Whether only the first column has y tick labels.
    """

    titles: Sequence[str]
    xlabel: str
    min_width: float
    height: float | None = None
    ytick_width: float = 0.2
    xtick_height: float = LINE_HEIGHT
    share_y: bool = True
    ylabel: str = ""
    legend: Legend = ()

    def create_figure(self) -> tuple[Figure, list[Axes]]:
        for scale in (1, 5 / 6, 2 / 3):
            figure_width, column_count, left, gap, width = self._fit_columns(scale * self.min_width)
            height = self.height or width
            titles = fit_labels(self.titles, width + PANEL_GAP / 2)
            labels, legend_columns, legend_height = self._fit_legend(figure_width)
            title_height = measure_height(*titles) + 0.05
            row_height = title_height + height + TICK_SPACE + self.xtick_height + 0.06
            top = MARGIN + legend_height
            bottom = top + row_height * math.ceil(len(titles) / column_count)
            if bottom + LINE_HEIGHT + MARGIN <= PAGE_HEIGHT:
                break
        figure = Figure((figure_width, bottom + LINE_HEIGHT + MARGIN / 2))
        for index, title in enumerate(titles):
            row, column = divmod(index, column_count)
            x, y = left + column * (width + gap), top + row * row_height + title_height
            panel = add_axes(figure, x, y, width, height)
            panel.tick_params(labelleft=column == 0 or not self.share_y)
            add_text(figure, x + width / 2, y - 0.04, title, va="bottom")
        centre = left + (column_count * (width + gap) - gap) / 2
        x = min(centre, figure_width - MARGIN - measure_width(self.xlabel) / 2)
        add_text(figure, x, bottom, self.xlabel)
        if self.ylabel:
            x = left - TICK_SPACE - self.ytick_width - LINE_HEIGHT
            y = (top + title_height + bottom - TICK_SPACE - self.xtick_height) / 2
            add_text(figure, x, y, self.ylabel, rotation=90)
        if labels:
            handles = [Line2D([], [], **style) for _, style in self.legend]
            figure.legend(handles, labels, loc="upper center", ncols=legend_columns, frameon=False)
        return figure, figure.axes

    def _fit_columns(self, min_width: float) -> tuple[float, int, float, float, float]:
        """Return the figure width, column count, left offset, column gap and panel width."""
        left = MARGIN + (1.5 * LINE_HEIGHT if self.ylabel else 0) + self.ytick_width + TICK_SPACE
        gap = PANEL_GAP if self.share_y else self.ytick_width + TICK_SPACE + PANEL_GAP / 2
        right, panel_count = 1.5 * MARGIN, len(self.titles)

        def count_columns(figure_width: float) -> int:
            return int((figure_width - left - right + gap) / (min_width + gap))

        figure_width = COLUMN_WIDTH if count_columns(COLUMN_WIDTH) >= panel_count else PAGE_WIDTH
        row_count = math.ceil(panel_count / max(count_columns(figure_width), 1))
        column_count = math.ceil(panel_count / row_count)
        width = (figure_width - left - right + gap) / column_count - gap
        excess = max(0, width - 1.6 * min_width) if self.height is None else 0
        return figure_width, column_count, left + column_count * excess / 2, gap, width - excess

    def _fit_legend(self, figure_width: float) -> tuple[list[str], int, float]:
        """Return the legend's labels, column count and height."""
        width, handle_width = figure_width - 2 * MARGIN, 0.5
        labels = fit_labels([label for label, _ in self.legend], width - handle_width)
        if not labels:
            return [], 0, 0.0
        max_columns = max(1, int(width / (measure_width(*labels) + handle_width)))
        row_count = math.ceil(len(labels) / max_columns)
        height = row_count * (measure_height(*labels) + 0.04) + 0.06
        return labels, math.ceil(len(labels) / row_count), height
