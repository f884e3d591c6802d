"""Heat maps and confusion matrices, drawn from labels and arrays. NaN is undefined."""

import re
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mbench import document as doc
from mbench.core.arrays import Floats
from mbench.report.figures import layout, text
from mbench.report.figures.layout import COLUMN_WIDTH, MARGIN, PAGE_WIDTH, ROW_PADDING, TICK_SPACE
from mbench.report.figures.text import fit_labels, measure_height, measure_width

MAX_ANNOTATED_CELLS, MAX_ANNOTATED_CLASSES, MAX_VECTOR_CELLS = 500, 8, 500
COLORMAP = colormaps["Blues"].resampled(40)


def draw_confusion(
    titles: Sequence[str], classes: Sequence[Sequence[str]], counts: Sequence[Floats]
) -> Figure:
    """Draw matrices of true x predicted counts, shaded by the proportion of each row."""
    class_count = max(map(len, classes))
    is_annotated = class_count <= MAX_ANNOTATED_CLASSES
    labels = [fit_labels(names, 1.1 if is_annotated else 1.9) for names in classes]
    all_labels = [label for names in labels for label in names]
    width, height = measure_width(*all_labels), measure_height(*all_labels)
    side = min(max(class_count * max(height + 0.01, 0.33 * is_annotated), 1.0), 4.5)
    is_horizontal = all(measure_width(*names) < side / len(names) - 0.05 for names in labels)
    xtick_height, rotation = (height, 0) if is_horizontal else (width, 90)
    figure, axes = layout.PanelLayout(
        titles, "Predicted class", side, None, width, xtick_height, False, ylabel="True class"
    ).create_figure()
    for panel, names, matrix in zip(axes, labels, counts, strict=True):
        totals = matrix.sum(axis=1, keepdims=True)
        proportions = matrix / np.where(totals > 0, totals, 1)
        texts = [[f"{n:.{0 if n >= 100 else 1}f}".removesuffix(".0") for n in r] for r in matrix]
        _draw_cells(panel, proportions, texts if len(names) <= MAX_ANNOTATED_CLASSES else [], 0, 1)
        if measure_height(*names) * len(names) > side:
            names = [str(index + 1) for index in range(len(names))]
        step = int(np.ceil(text.LINE_HEIGHT * len(names) / side))
        panel.set_yticks(range(0, len(names), step), names[::step])
        panel.set_xticks(range(0, len(names), step), names[::step], rotation=rotation)
    return figure


def draw_heat_map(
    rows: Sequence[str],
    columns: Sequence[str],
    values: Floats,
    unit: str,
    limits: tuple[float, float] | None = None,
) -> Figure:
    """Draw scores as shaded cells, annotated if the values fit. `unit` labels the colour bar."""
    ylabels, xlabels = fit_labels(rows), fit_labels(columns)
    left, bar_width = MARGIN + measure_width(*ylabels) + TICK_SPACE, 0.75
    min_width = len(columns) * max(0.4, measure_height(*xlabels) + ROW_PADDING)
    figure_width = COLUMN_WIDTH if left + min_width + bar_width <= COLUMN_WIDTH else PAGE_WIDTH
    max_width = len(columns) * np.clip(measure_width(*columns) + 0.1, 0.7, 1.4)
    width = min(figure_width - left - bar_width, max_width)
    cell_width = width / len(columns)
    if measure_height(*xlabels) > cell_width:
        xlabels = [str(index + 1) for index in range(len(columns))]
    words = [word for name in columns for word in re.split("(?<=[- _])", name)]
    wrapped = fit_labels(columns, cell_width - 0.06)
    is_rotated = measure_width(*words) >= cell_width - 0.06 or text.ELLIPSIS in "".join(wrapped)
    xlabels = xlabels if is_rotated else wrapped
    top = MARGIN + TICK_SPACE + (measure_width if is_rotated else measure_height)(*xlabels)
    row_height = measure_height(*ylabels) + (0.08 if len(rows) <= 30 else 0.01)
    height = max(len(rows) * row_height, measure_width(unit) + 0.1)
    figure = Figure((figure_width, top + height + MARGIN))
    left += (figure_width - left - width - bar_width) / 2
    panel = layout.add_axes(figure, left, top, width, height)
    is_annotated = cell_width >= 0.33 and values.size <= MAX_ANNOTATED_CELLS
    texts = [[doc.percent(value) for value in row] for row in values] if is_annotated else []
    minimum = min(0.9, np.floor(10 * np.nanmin(values, initial=1)) / 10)
    maximum = max(minimum + 0.1, np.ceil(10 * np.nanmax(values, initial=0) - 1e-9) / 10)
    low, high = limits or (minimum, maximum)
    mesh = _draw_cells(panel, 100 * values, texts, 100 * low, 100 * high)
    panel.set_yticks(range(len(rows)), ylabels)
    panel.xaxis.tick_top()
    panel.set_xticks(range(len(columns)), xlabels, rotation=90 if is_rotated else 0)
    bar_axes = layout.add_axes(figure, left + width + 0.1, top, 0.09, min(height, 1.8))
    if solids := figure.colorbar(mesh, cax=bar_axes, ticks=MaxNLocator(4, integer=True)).solids:
        solids.set(rasterized=False, edgecolor="face")
    layout.add_text(figure, left + width + 0.58, top + min(height, 1.8) / 2, unit, rotation=90)
    return figure


def _draw_cells(
    panel: Axes, values: Floats, texts: Sequence[Sequence[str]], low: float, high: float
) -> QuadMesh:
    y, x = (np.arange(size + 1) - 0.5 for size in values.shape)
    mesh = panel.pcolormesh(
        x, y, values, cmap=COLORMAP, vmin=low, vmax=high, edgecolor="white", linewidth=0.5
    )
    if values.size > MAX_VECTOR_CELLS:  # An image has a bounded size, and a path per cell has not.
        mesh.set(rasterized=True, linewidth=0)
    for row, labels in enumerate(texts):
        for column, label in enumerate(labels):
            color = "white" if values[row, column] > low + 0.62 * (high - low) else "black"
            panel.text(column, row, label, ha="center", va="center_baseline", color=color)
    panel.invert_yaxis()
    panel.spines[:].set_visible(False)
    panel.tick_params(length=0, pad=3)
    return mesh
