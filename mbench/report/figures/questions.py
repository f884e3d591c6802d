"""Figures of transfer, added value, panel size and sample size."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.patches import Rectangle

from mbench.core.arrays import Floats
from mbench.core.records import BASELINES
from mbench.evaluation.metrics import get_metric
from mbench.report.figures import charts, curves, matrices
from mbench.report.figures.scores import format_axis_label
from mbench.report.figures.selection import MAX_PANELS, MAX_ROWS, Plot, describe_limit
from mbench.report.figures.style import VERMILION
from mbench.report.formatting import format_metric_with_unit, format_pipeline
from mbench.report.questions.formatting import Keyed, select_leaders
from mbench.stats.analysis import Analysis
from mbench.stats.questions import get_answers
from mbench.stats.questions.transfer import select_leader
from mbench.stats.scores import Score


def _select_panels[T: Keyed](items: Sequence[T]) -> tuple[Sequence[T], list[str], str]:
    """Select one data set's pipelines, or each set's leader. Add their titles and a caption."""
    if len(leaders := select_leaders(items)) > 1:
        items, titles = leaders, [f"{e.key.dataset}: {format_pipeline(e.key)}" for e in leaders]
    else:
        titles = [format_pipeline(each.key) for each in items]
    return items[:MAX_PANELS], titles[:MAX_PANELS], describe_limit(items, MAX_PANELS, "panels")


def _stack_scores(scores: Iterable[Score]) -> Floats:
    return np.array([(score.value, score.low, score.high) for score in scores])


def _get_axis(analysis: Analysis) -> tuple[str, int]:
    """Return the label of a score axis, and the factor from a score to its coordinate."""
    metric = get_metric(analysis.metric)
    return format_metric_with_unit(metric), 100 if metric.is_percentage else 1


def plot_cross_study(analysis: Analysis) -> Plot:
    transfers = get_answers(analysis).transfer
    if not transfers or len((leader := select_leader(transfers)).within) < 2:
        return None
    names = [each.tested_on for each in leader.within]
    rows = [f"Trained on {name}" for name in names]
    figure = matrices.draw_heat_map(
        rows, names, leader.to_matrix(), format_axis_label(get_metric(analysis.metric))
    )
    for index in range(len(names)):
        corner = index - 0.5, index - 0.5
        outline = Rectangle(corner, 1, 1, fill=False, edgecolor=VERMILION, clip_on=False)
        figure.axes[0].add_patch(outline)
    return figure, (
        f"{format_pipeline(leader.pipeline)}, trained on the row's study and tested on the "
        "column's. The outlined diagonal is each study's own cross-validation."
    )


def plot_transfer(analysis: Analysis) -> Plot:
    transfers = [t for t in get_answers(analysis).transfer if t.pipeline.method not in BASELINES]
    if not transfers or len(transfers[0].within) > 1:
        return None
    panels = [[*each.within, *each.cohorts][:MAX_ROWS] for each in transfers[:MAX_PANELS]]
    if len(panels[0]) < 2:
        return None
    rows = [e.tested_on + " (cross-validation)" * (e in transfers[0].within) for e in panels[0]]
    titles = [format_pipeline(each.pipeline) for each in transfers[:MAX_PANELS]]
    values = np.array([_stack_scores(each.score for each in cohorts) for cohorts in panels])
    chance = _find_common_chance([[each.chance for each in cohorts] for cohorts in panels])
    figure = charts.draw_intervals(
        rows, titles, values, chance, format_axis_label(get_metric(analysis.metric))
    )
    caption = "The score on each tested cohort, with its 95% interval."
    return figure, caption + describe_limit(transfers, MAX_PANELS, "pipelines")


def _find_common_chance(levels: Sequence[Sequence[float]]) -> Floats:
    """Return each panel's chance level, or NaN if its rows have different ones."""
    return np.array([row[0] if np.ptp(row) == 0 else np.nan for row in levels])


def plot_batches(analysis: Analysis) -> Plot:
    if not (items := get_answers(analysis).batches):
        return None
    dataset = items[0].key.dataset
    items, titles, limit = _select_panels([item for item in items if item.key.dataset == dataset])
    panels = [item.batches[:MAX_ROWS] for item in items]
    values = np.array([_stack_scores(each.score for each in batches) for batches in panels])
    if np.isnan(values).all():
        return None
    chance = _find_common_chance([[each.chance for each in batches] for batches in panels])
    rows = [each.batch for each in panels[0]]
    figure = charts.draw_intervals(
        rows, titles, values, chance, format_axis_label(get_metric(analysis.metric))
    )
    caption = f"The score on each held-out batch of {dataset}, with its 95% interval.{limit}"
    return figure, caption + describe_limit(items[0].batches, MAX_ROWS, "batches")


def plot_added_value(analysis: Analysis) -> Plot:
    items, titles, limit = _select_panels(get_answers(analysis).added_value)
    if not items:
        return None
    values = np.array([_stack_scores([e.covariates_only, e.genes_only, e.combined]) for e in items])
    rows, chance = ["Covariates", "Genes", "Both"], np.array([each.chance for each in items])
    figure = charts.draw_intervals(
        rows, titles, values, chance, format_axis_label(get_metric(analysis.metric))
    )
    return figure, (
        "Scores with their 95% intervals. Overlap does not test a difference; the table's paired "
        f"interval does.{limit}"
    )


def plot_panel_sizes(analysis: Analysis) -> Plot:
    items, titles, limit = _select_panels(get_answers(analysis).panels)
    if not items:
        return None
    ylabel, scale = _get_axis(analysis)
    panels = [
        curves.Curve(
            title,
            [point.size for point in item.points],
            scale * _stack_scores(point.selected for point in item.points),
            scale * item.chance,
            control=scale * np.array([point.random.value for point in item.points]),
            reference=scale * item.all_genes.value,
            choice=(item.size, scale * item.score.value),
        )
        for title, item in zip(titles, items, strict=True)
    ]
    labels = ["Selected genes", "Random genes", "All genes", "Chosen size"]
    return curves.draw_curves(panels, labels, "Genes", ylabel, log_x=True), (
        "The score at each panel size, with its 95% interval. The diamond is the score of choosing "
        f"the size inside each training set, drawn at the most frequent choice.{limit}"
    )


def plot_gene_lists(analysis: Analysis) -> Plot:
    tests, titles, limit = _select_panels(get_answers(analysis).gene_lists)
    if not tests:
        return None
    xlabel, scale = _get_axis(analysis)
    observed = scale * np.array([test.score for test in tests])
    nulls, labels = [scale * np.array(test.random) for test in tests], ["Random lists", "The list"]
    figure = curves.draw_null_distributions(titles, observed, nulls, labels, xlabel)
    return figure, f"The gene list's score among those of random lists of its size.{limit}"


def plot_learning_curves(analysis: Analysis) -> Plot:
    items, titles, limit = _select_panels(get_answers(analysis).learning_curves)
    if not items:
        return None
    ylabel, scale = _get_axis(analysis)
    panels = [
        curves.Curve(
            title,
            [point.samples for point in item.points],
            scale * _stack_scores(point.score for point in item.points),
            scale * item.chance,
        )
        for title, item in zip(titles, items, strict=True)
    ]
    figure = curves.draw_curves(panels, ["Score and 95% interval"], "Training samples", ylabel)
    return (
        figure,
        f"The score from fractions of each training set, on the same test samples.{limit}",
    )


FIGURES = {
    "cross-study": ("Cross-study matrix", plot_cross_study),
    "transfer": ("Scores on each cohort", plot_transfer),
    "batches": ("Scores on each batch", plot_batches),
    "added-value": ("Covariates, genes and both", plot_added_value),
    "panel-size": ("Score against panel size", plot_panel_sizes),
    "gene-list": ("Gene list against random lists", plot_gene_lists),
    "learning-curve": ("Learning curve", plot_learning_curves),
}
