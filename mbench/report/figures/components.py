"""The samples' first two principal components, by class and by batch or study."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mbench.core.arrays import Floats, Ints
from mbench.core.dataset import Dataset
from mbench.core.errors import InputError
from mbench.core.seeds import create_generator
from mbench.core.text import format_count
from mbench.report.figures import style
from mbench.report.figures.layout import COLUMN_WIDTH, add_axes
from mbench.report.figures.text import LINE_HEIGHT, fit_labels, measure_height, measure_width

MAX_GENES, MAX_SAMPLES, MAX_VARIANCE_SAMPLES = 2000, 5000, 500
MIN_SHARED_GENES = 50
"""Data sets that share fewer genes, and under half of their own, are drawn separately."""
MAX_LOG_VALUE = 100
"""Values whose 99th percentile exceeds this are not logarithms."""
MAX_LEVELS = 16
COLORS = (style.BLUE, style.VERMILION, style.GREEN, style.PURPLE, "#e69f00", "#56b4e9", "black")
MARKERS = "o^sDv"


@dataclass(frozen=True, eq=False)
class Projection:
    """Samples x 2 `coordinates`, each axis's share of the variance, and each factor's labels."""

    title: str
    coordinates: Floats
    variance_ratios: Floats
    factors: dict[str, list[str]]


def render_components(datasets: Sequence[Dataset], format: str) -> bytes:
    """Draw the data sets together if they share genes, and otherwise each alone."""
    columns = [_index_genes(data) for data in datasets]
    shared = [gene for gene in columns[0] if all(gene in each for each in columns)]
    if len(datasets) > 1 and len(shared) >= min(MIN_SHARED_GENES, min(map(len, columns)) / 2):
        indices = [np.array([each[gene] for gene in shared], np.intp) for each in columns]
        projections = [project_samples(datasets, indices)]
    else:
        projections = [project_samples([data], [_list_numeric_columns(data)]) for data in datasets]
    with style.use_style():
        return style.encode_figure(_draw_projections(projections), format)


def _list_numeric_columns(data: Dataset) -> Ints:
    return np.setdiff1d(np.arange(len(data.genes)), list(data.categories)).astype(np.intp)


def _index_genes(data: Dataset) -> dict[str, int]:
    """Map each gene name to its first numeric column."""
    return {data.genes[column]: column for column in _list_numeric_columns(data)[::-1].tolist()}


def project_samples(datasets: Sequence[Dataset], columns: Sequence[Ints]) -> Projection:
    """Project on the most variable of `columns`, which are the same genes in each data set."""
    from sklearn.decomposition import PCA

    rows = [_draw_rows(len(data.y), MAX_SAMPLES // len(datasets)) for data in datasets]
    parts = list(map(_convert_to_log_scale, datasets, rows, columns, strict=True))
    X = np.ma.masked_invalid(np.vstack(parts), copy=False)
    subset = X[_draw_rows(len(X), MAX_VARIANCE_SAMPLES)]
    variances = np.ma.filled(subset.var(0), 0) * (subset.count(0) > len(subset) / 2)
    genes = np.argsort(-variances, kind="stable")[: min(MAX_GENES, np.count_nonzero(variances))]
    name = datasets[0].name if len(datasets) == 1 else f"{len(datasets)} studies"
    if min(len(genes), len(X) - 1) < 2:
        message = "Principal components need 3 samples and 2 numeric genes that vary."
        raise InputError(message, source=name, parameter="output")
    # A pooled mean would move a sample with missing values towards the other studies.
    centred, ends = X[:, genes] - X[:, genes].mean(0), np.cumsum(list(map(len, rows)))[:-1]
    filled = [
        np.where(np.ma.getmaskarray(part), np.ma.filled(part.mean(0), 0), part)
        for part in np.split(centred, ends)
    ]
    pca = PCA(2, svd_solver="randomized", random_state=0)
    coordinates = pca.fit_transform(np.vstack(filled))
    total = sum(len(data.y) for data in datasets)
    samples = f"{len(X):,} of " * (len(X) < total) + format_count(total, "sample")
    title = f"{name}: {samples}, {format_count(len(genes), 'gene')}"
    return Projection(
        title, coordinates, pca.explained_variance_ratio_, _label_samples(datasets, rows)
    )


def _draw_rows(row_count: int, max_count: int) -> Ints:
    return np.sort(create_generator("components").permutation(row_count)[:max_count])


def _convert_to_log_scale(data: Dataset, rows: Ints, columns: Ints) -> Floats:
    """Return log counts per million for counts, logarithms for intensities, or else the values."""
    X: Floats = data.X[np.ix_(rows, columns)].astype(float, copy=False)
    values = X[_draw_rows(len(X), 20)]
    if not len(values := values[values > 0]):
        return X
    if "cpm" in (data.normalization or ""):
        totals = np.maximum(np.nansum(X, axis=1, keepdims=True), 1)
        X *= 1e6 / totals
        offset = 2e6 / np.median(totals)
    elif "log" in (data.normalization or "") or np.quantile(values, 0.99) > MAX_LOG_VALUE:
        offset = np.quantile(values, 0.25)  # Damps the noise of values near the background.
    else:
        return X
    np.maximum(X, 0, out=X)
    X += offset
    return np.log2(X, out=X)


def _label_samples(datasets: Sequence[Dataset], rows: Sequence[Ints]) -> dict[str, list[str]]:
    samples = [(data, row) for data, each in zip(datasets, rows, strict=True) for row in each]
    factors = {"class": [data.classes[data.y[row]] for data, row in samples]}
    if len(datasets) > 1:
        return factors | {"study": [data.name for data, _ in samples]}
    (data,) = datasets
    if data.batches is not None:
        factors["batch"] = [data.batches[row] for row in rows[0]]
    if data.test is not None:
        factors["cohort"] = [
            ("training", data.cohort or "test")[x] for x in data.test[rows[0]].tolist()
        ]
    return factors


def _draw_projections(projections: Sequence[Projection]) -> Figure:
    panels = [(each, factor) for each in projections for factor in each.factors]
    column_count, side, left = min(len(panels), 2), 2.7, 0.55
    legends = [_fit_legend(each.factors[factor], side) for each, factor in panels]
    titles = [f"{fit_labels([each.title], side)[0]}\nBy {factor}" for each, factor in panels]
    title_height = measure_height(*titles) + 0.15
    row_height = title_height + side + 0.45 + max(height for *_, height in legends)
    size = column_count * COLUMN_WIDTH, math.ceil(len(panels) / column_count) * row_height
    figure = Figure(size)
    for index, (projection, factor) in enumerate(panels):
        row, column = divmod(index, column_count)
        x, y = left + column * COLUMN_WIDTH, title_height + row * row_height
        panel, (labels, legend_columns, _) = add_axes(figure, x, y, side, side), legends[index]
        _scatter_levels(panel, projection.coordinates, projection.factors[factor], list(labels))
        xlabel, ylabel = (
            f"Component {number} ({ratio:.0%} of variance)"
            for number, ratio in enumerate(projection.variance_ratios, 1)
        )
        panel.set(xlabel=xlabel, ylabel=ylabel)
        panel.set_title(titles[index], fontsize=style.FONT_SIZE)
        panel.legend(
            panel.collections, labels.values(), loc="upper center", ncols=legend_columns,
            bbox_to_anchor=(0.5, -0.13), frameon=False, columnspacing=0.8, handletextpad=0.1,
        )  # fmt: skip
    return figure


def _fit_legend(levels: Sequence[str], width: float) -> tuple[dict[str | None, str], int, float]:
    """Return each level's label (None for the rarest together), the column count and the height."""
    counts = Counter(levels)
    names = sorted(name for name, _ in counts.most_common(MAX_LEVELS))
    labels: dict[str | None, str] = dict(zip(names, fit_labels(names, width - 0.3), strict=True))
    if len(counts) > len(names):
        labels[None] = f"{len(counts) - len(names):,} others"
    column_count = max(1, int(width / (measure_width(*labels.values()) + 0.3)))
    row_height = measure_height(*labels.values()) + LINE_HEIGHT / 3
    return labels, column_count, math.ceil(len(labels) / column_count) * row_height + 0.05


def _scatter_levels(
    panel: Axes, coordinates: Floats, levels: Sequence[str], names: Sequence[str | None]
) -> None:
    indices = {name: index for index, name in enumerate(names)}
    codes = np.array([indices.get(level, len(names) - 1) for level in levels])
    size = np.clip(3000 / len(levels), 4, 16)
    for index, name in enumerate(names):
        color = "#bbbbbb" if name is None else COLORS[index % len(COLORS)]
        x, y = coordinates[codes == index].T
        marker, zorder = MARKERS[index % len(MARKERS)], int(name is not None)
        panel.scatter(x, y, size, color, marker=marker, alpha=0.8, linewidths=0, zorder=zorder)
