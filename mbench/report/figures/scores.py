"""Figures of the study's metric."""

from collections.abc import Sequence

import numpy as np

from mbench.core.arrays import Floats
from mbench.evaluation.metrics import Metric, get_metric
from mbench.report.comparisons import format_p_value, format_title
from mbench.report.figures import charts, matrices, ranks, selection
from mbench.report.figures.selection import MAX_PANELS, MAX_ROWS, Plot, describe_limit, get_score
from mbench.report.formatting import get_any_scores, get_chance_level, sort_pipelines
from mbench.stats.analysis import Analysis
from mbench.stats.comparison import ALPHA
from mbench.stats.ranking import Pipeline
from mbench.stats.score_analysis import ScoreAnalysis

MAX_DIAGRAMS, MAX_HEAT_MAP_COLUMNS, MAX_HEAT_MAP_ROWS = 3, 10, 100


def format_axis_label(metric: Metric) -> str:
    return metric.title + (" (%)" if metric.is_percentage else " x 100")


def _stack_scores(
    analysis: ScoreAnalysis, pipelines: Sequence[Pipeline], datasets: Sequence[str]
) -> Floats:
    """Return the study's metric as an array of data sets x pipelines x (value, low, high)."""
    metric, keys = get_metric(analysis.metric), analysis.pipeline_keys
    scores = [get_score(analysis, keys[p].get(d), metric) for d in datasets for p in pipelines]
    return np.reshape([(s.value, s.low, s.high) for s in scores], (len(datasets), -1, 3))


def plot_intervals(analysis: Analysis) -> Plot:
    metric, pipelines = get_metric(analysis.metric), sort_pipelines(analysis)[:MAX_ROWS]
    datasets = analysis.ranking.datasets
    if len(pipelines) * len(datasets) < 2 or len(datasets) > MAX_PANELS:
        return None
    values = _stack_scores(analysis, pipelines, datasets)
    chance = np.array([get_chance_level(metric, get_any_scores(analysis, d)) for d in datasets])
    labels, note = selection.label_pipelines(pipelines)
    figure = charts.draw_intervals(labels, datasets, values, chance, format_axis_label(metric))
    caption = f"Scores with their 95% intervals, in the order of the ranking.{note}"
    return figure, caption + selection.describe_limits(analysis, analysis.ranking.datasets)


def plot_heat_map(analysis: ScoreAnalysis) -> Plot:
    pipelines = sort_pipelines(analysis)[:MAX_ROWS]
    datasets = analysis.ranking.datasets[:MAX_HEAT_MAP_ROWS]
    if len(pipelines) < 2 or len(datasets) < 2:
        return None
    values = _stack_scores(analysis, pipelines, datasets)[..., 0]
    labels, note = selection.label_pipelines(pipelines)
    axis_label = format_axis_label(get_metric(analysis.metric))
    caption = f"Every pipeline on every data set; darker is higher.{note}"
    if len(datasets) <= MAX_HEAT_MAP_COLUMNS:
        figure = matrices.draw_heat_map(labels, datasets, values.T, axis_label)
    else:
        figure = matrices.draw_heat_map(datasets, labels, values, axis_label)
        caption += " Columns are in the order of the ranking."
    caption += selection.describe_limits(analysis)
    caption += describe_limit(analysis.ranking.datasets, MAX_HEAT_MAP_ROWS, "data sets")
    return figure, caption


def plot_critical_difference(analysis: ScoreAnalysis) -> Plot:
    diagrams = []
    for each in analysis.multi_dataset_comparisons:
        # A critical difference longer than the rank axis cannot separate any pair.
        if (test := each.friedman) and test.critical_difference < len(each.names) - 1:
            title = f"{format_title(each)} (Friedman {format_p_value(test.p)})"
            difference, significant = test.critical_difference, test.p <= ALPHA
            diagrams.append(ranks.Diagram(title, each.mean_ranks, difference, significant))
    if not diagrams:
        return None
    caption = (
        "Mean ranks over the data sets; 1 is best. A bar joins those within Nemenyi's critical "
        "difference (CD) of each other, and all of them if Friedman's test finds no difference."
    )
    figure = ranks.draw_diagrams(diagrams[:MAX_DIAGRAMS])
    return figure, caption + describe_limit(diagrams, MAX_DIAGRAMS, "comparisons")


def plot_leakage(analysis: Analysis) -> Plot:
    leaks = {leak.key: leak for leak in analysis.leaks if not np.isnan(leak.inflation)}
    if not leaks:
        return None
    keys = analysis.pipeline_keys
    pipelines = [p for p in sort_pipelines(analysis) if leaks.keys() & keys[p].values()]
    datasets = list(dict.fromkeys(key.dataset for key in leaks))
    rows, panels = pipelines[:MAX_ROWS], datasets[:MAX_PANELS]
    values = np.full((len(panels), len(rows), 2), np.nan)
    for row, pipeline in enumerate(rows):
        for dataset, key in keys[pipeline].items():
            if key in leaks and dataset in panels:
                values[panels.index(dataset), row] = leaks[key].honest, leaks[key].leaky
    labels, note = selection.label_pipelines(rows)
    axis_label = format_axis_label(get_metric(analysis.metric))
    figure = charts.draw_pairs(labels, panels, values, ["Honest", "Leaky"], axis_label)
    caption = "Preprocessing fitted on the training samples (honest) and on all samples (leaky)."
    caption += note + describe_limit(pipelines, MAX_ROWS, "pipelines")
    return figure, caption + describe_limit(datasets, MAX_PANELS, "data sets")
