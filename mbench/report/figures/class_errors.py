"""Figures of per-class errors."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np

from mbench.core.records import Key
from mbench.evaluation.metrics import ACCURACY, AUC, PPV, SENSITIVITY, SPECIFICITY, Metric
from mbench.report import formatting as fmt
from mbench.report.figures import charts, matrices, selection
from mbench.report.figures.selection import MAX_PANELS, MAX_ROWS, Plot, describe_limit, get_score
from mbench.stats.analysis import Analysis

CLASS_MEAN = "mean of classes"


def _get_class_score(analysis: Analysis, key: Key | None, metric: Metric, cls: str | None) -> float:
    """Return the score with `cls` as the positive class, or the mean over classes for None."""
    per_class = analysis.scores[key].per_class if key and metric.uses_positive_class else {}
    if not per_class:
        return get_score(analysis, key, metric).value
    return fmean(each[metric.name].value for name, each in per_class.items() if cls in (name, None))


def _iter_panels(
    analysis: Analysis, compact: bool = False, symmetric: bool = False
) -> Iterator[tuple[str, str | None]]:
    """Yield each panel's data set and positive class, or None for the mean over classes.

    `compact` gives one panel per data set: the mean, or one of two classes if swapping them
    only swaps the metrics (`symmetric`).
    """
    for dataset in analysis.ranking.datasets:
        positive = analysis.results.datasets[dataset].positive
        classes = list(fmt.get_any_scores(analysis, dataset).per_class)
        if positive in classes:
            yield dataset, positive
        elif compact:
            yield dataset, classes[-1] if symmetric and len(classes) == 2 else None
        else:
            yield from ((dataset, name) for name in classes)


def _plot_metric_pair(analysis: Analysis, first: Metric, second: Metric, symmetric: bool) -> Plot:
    all_panels = list(_iter_panels(analysis))
    max_rows = MAX_ROWS if len(all_panels) <= MAX_PANELS / 3 else MAX_ROWS // 2
    pipelines = fmt.sort_pipelines(analysis)[:max_rows]
    if len(all_panels) > MAX_PANELS:
        all_panels = list(_iter_panels(analysis, compact=True, symmetric=symmetric))
    panels = all_panels[:MAX_PANELS]
    if len(pipelines) * len(panels) < 2:
        return None
    scores = [
        _get_class_score(analysis, analysis.pipeline_keys[pipeline].get(dataset), metric, positive)
        for dataset, positive in panels
        for pipeline in pipelines
        for metric in (first, second)
    ]
    values = np.reshape(scores, (len(panels), len(pipelines), 2))
    titles = [f"{dataset}: {CLASS_MEAN if cls is None else cls}" for dataset, cls in panels]
    labels, note = selection.label_pipelines(pipelines)
    figure = charts.draw_pairs(labels, titles, values, [first.title, second.title], "Percent")
    caption = f"{first.title} against {fmt.format_metric(second)}. "
    caption += f"A title names the class taken as positive.{note}"
    return figure, caption + describe_limit(
        list(analysis.pipeline_keys), max_rows, "pipelines"
    ) + describe_limit(all_panels, MAX_PANELS, "panels")


def plot_class_rates(analysis: Analysis) -> Plot:
    return _plot_metric_pair(analysis, SENSITIVITY, SPECIFICITY, symmetric=True)


def plot_accuracy_ppv(analysis: Analysis) -> Plot:
    return _plot_metric_pair(analysis, ACCURACY, PPV, symmetric=False)


def plot_roc(analysis: Analysis) -> Plot:
    keys = {
        (pipeline, dataset): key
        for pipeline in fmt.sort_pipelines(analysis)
        for dataset, key in analysis.pipeline_keys[pipeline].items()
        if not np.isnan(get_score(analysis, key, AUC).value)
    }
    pipelines = list(dict.fromkeys(pipeline for pipeline, _ in keys))[: len(charts.CURVE_STYLES)]
    datasets = [d for d in analysis.ranking.datasets if any((p, d) in keys for p in pipelines)]
    rocs = {
        (dataset, index): analysis.roc(keys[pipeline, dataset])
        for dataset in datasets[:MAX_PANELS]
        for index, pipeline in enumerate(pipelines)
        if (pipeline, dataset) in keys
    }
    panel_count = len({(dataset, cls) for (dataset, _), each in rocs.items() for cls in each})
    panels: dict[tuple[str, str], charts.Curves] = {}
    aucs: dict[tuple[str, str], dict[int, float]] = {}
    for (dataset, index), per_class in rocs.items():
        scores = analysis.scores[keys[pipelines[index], dataset]]
        curves = {cls: (curve.fpr, curve.tpr) for cls, curve in per_class.items()}
        if panel_count > MAX_PANELS and len(curves) > 1:
            curves = {CLASS_MEAN: tuple(np.mean(list(curves.values()), axis=0))}
        for cls, curve in curves.items():
            panels.setdefault((dataset, cls), {})[index] = curve
            metrics = scores.per_class.get(cls, scores.metrics)
            aucs.setdefault((dataset, cls), {})[index] = metrics[AUC.name].value
    if not panels:
        return None
    labels, note = selection.label_pipelines(pipelines)
    figure = charts.draw_roc(
        labels, list(map(": ".join, panels)), list(panels.values()), list(aucs.values())
    )
    caption = (
        "ROC curves of the leading pipelines, for the named class against the rest. Each is the "
        f"mean of the curves within folds, and so is coarse where folds are small.{note}"
    )
    return figure, caption + describe_limit(datasets, MAX_PANELS, "data sets")


def plot_confusion(analysis: Analysis) -> Plot:
    if not analysis.ranking.entries:
        return None
    leader, datasets = analysis.ranking.entries[0].pipeline, analysis.ranking.datasets
    classes = [analysis.results.datasets[name].classes for name in datasets]
    limit = MAX_PANELS if max(map(len, classes)) <= matrices.MAX_ANNOTATED_CLASSES else 3
    scores = [analysis.scores[analysis.pipeline_keys[leader][name]] for name in datasets[:limit]]
    counts = [each.confusion for each in scores if each.confusion is not None]
    caption = (
        f"Confusion matrices of {fmt.format_pipeline(leader, fmt.has_steps(analysis))}. Cells count"
        " samples, as the mean of the repeats, and are shaded by their share of the true class."
    )
    figure = matrices.draw_confusion(datasets[:limit], classes[:limit], counts)
    return figure, caption + describe_limit(datasets, limit, "data sets")
