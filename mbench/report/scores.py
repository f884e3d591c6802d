"""Score tables: the matrix of pipelines and data sets, and each data set in full."""

from collections.abc import Sequence
from dataclasses import replace

from mbench import document as doc
from mbench.core.records import Key
from mbench.core.text import format_count
from mbench.evaluation.metrics import (
    BRIER,
    LOSS_METRICS,
    MCC,
    ONE_CLASS_METRICS,
    Metric,
    get_metric,
)
from mbench.report import formatting as fmt
from mbench.report.formatting import build_pipeline_table, format_metric, format_score
from mbench.stats.analysis import Analysis
from mbench.stats.ranking import Pipeline
from mbench.stats.score_analysis import ScoreAnalysis
from mbench.stats.scores import Score, Scores

ONE_CLASS_MARK = "!"
MAX_CLASS_ROWS = 1200
"""The total over all data sets, which keeps the Markdown small enough for GitHub to render."""


def format_failure(scores: Scores) -> doc.Span:
    return doc.warning("not run" if scores.is_unfinished else "failed")


def mark_score(score: str, is_best: bool, is_constant: bool) -> str | doc.Span:
    if is_constant:
        return doc.warning(f"{ONE_CLASS_MARK}{score}")
    return doc.strong(score) if is_best else score


def format_mark_note(analysis: ScoreAnalysis) -> str:
    is_used = any(each.only_class for key, each in analysis.scores.items() if not key.leaky)
    return f"{ONE_CLASS_MARK} = predicts only one class on a data set." if is_used else ""


def build_score_matrix(analysis: ScoreAnalysis) -> doc.Table:
    """Build the table of the study's metric for each non-leaky pipeline on each data set."""
    datasets, rows = list(analysis.datasets), []
    for pipeline in fmt.sort_pipelines(analysis):
        keys = {name: Key(name, pipeline.preprocess, False, pipeline.method) for name in datasets}
        keys |= analysis.pipeline_keys[pipeline]
        rows.append((pipeline, [_format_cell(analysis, key) for key in keys.values()]))
    caption = f"{fmt.format_metric_with_unit(get_metric(analysis.metric))} on each data set:"
    return build_pipeline_table(datasets, rows, caption, format_mark_note(analysis))


def _format_cell(analysis: ScoreAnalysis, key: Key | None) -> str | doc.Span:
    """Format the study's metric for `key`, marked if it is the best on its data set."""
    if key is None or key not in analysis.scores:
        return doc.GAP
    if (scores := analysis.scores[key]).failure:
        return format_failure(scores)
    leaders = analysis.rankings[key.dataset].leaders
    is_best = any(each.pipeline == Pipeline(key.preprocess, key.method) for each in leaders)
    text = format_score(get_metric(analysis.metric), scores[analysis.metric].value)
    return mark_score(text, is_best, bool(scores.only_class))


def build_best_pipeline_table(analysis: Analysis) -> doc.Table:
    """Build a compact alternative to the score matrix, with one row per data set."""
    metric, standings = get_metric(analysis.metric), analysis.ranking.entries
    leader_keys = analysis.pipeline_keys[standings[0].pipeline] if standings else {}
    rows: list[list[doc.Text]] = []
    for dataset, ranking in analysis.rankings.items():
        score = name = doc.GAP
        if leaders := ranking.leaders:
            score = format_score(metric, leaders[0].score)
            name = fmt.format_pipeline(leaders[0].pipeline, fmt.has_steps(analysis))
            name += " (tied)" * (len(leaders) > 1)
        rows.append([dataset, _format_cell(analysis, leader_keys.get(dataset)), score, name])
    title = fmt.format_metric_with_unit(metric)
    caption = f"{title} of the overall leader and of the best on each set:"
    return doc.Table(["Data set", "Leader", "Best", "Best pipeline"], rows, caption)


def build_dataset_scores(analysis: Analysis, dataset: str) -> list[doc.Block]:
    """Build the tables of all metrics and their intervals on one data set."""
    keys, metrics = fmt.sort_keys(analysis, dataset), fmt.list_headline_metrics(analysis)
    scores = fmt.get_any_scores(analysis, dataset)
    if scores.failure:
        return [doc.Paragraph("No pipeline finished.")]
    caption = f"The majority-class rate is {doc.percent(scores.majority_rate)}%."
    if winner := analysis.winners.get(dataset):
        metric = metrics[0]
        best, corrected = (format_score(metric, x, "%") for x in (winner.score, winner.corrected))
        caption += f" The best {format_metric(metric)}, {best}, is {corrected} once corrected"
        caption += f" for being the best of {winner.candidates}."
    overall = [each for each in dict.fromkeys([*metrics, MCC]) if not each.uses_positive_class]
    blocks: list[doc.Block] = [_build_metric_table(analysis, keys, overall, caption)]
    scored = [key for key in keys if not analysis.scores[key][BRIER.name].undefined_reason]
    if scored:
        caption = "The losses of the probabilities (lower is better):"
        blocks.append(_build_metric_table(analysis, scored, LOSS_METRICS, caption))
    positive = analysis.results.datasets[dataset].positive
    if positive is not None or scores.averaged:
        title = "As means over the classes" if scores.averaged else f"With '{positive}' as positive"
        blocks.append(_build_metric_table(analysis, keys, ONE_CLASS_METRICS, f"{title}:"))
    if positive is None or len(scores.per_class) > 2:
        blocks.append(_build_class_table(analysis, keys, len(scores.per_class)))
    return blocks


def _build_metric_table(
    analysis: Analysis, keys: Sequence[Key], metrics: Sequence[Metric], caption: str
) -> doc.Table:
    def format_metric_cell(key: Key, metric: Metric) -> doc.Text:
        if (scores := analysis.scores[key]).failure:
            return format_failure(scores)
        marked = _format_cell(analysis, key) if metric.name == analysis.metric else None
        return _format_with_interval(metric, scores[metric.name], marked)

    rows = [(key, [format_metric_cell(key, metric) for metric in metrics]) for key in keys]
    return build_pipeline_table([metric.title for metric in metrics], rows, caption)


def _format_with_interval(
    metric: Metric, score: Score, text: str | doc.Span | None = None
) -> doc.Text:
    if score.undefined_reason:
        return doc.GAP
    interval = doc.muted(f" ({fmt.format_interval(metric, score)})")
    return [text or format_score(metric, score.value), interval]


def _build_class_table(analysis: Analysis, keys: Sequence[Key], class_count: int) -> doc.Table:
    limit = max(1, MAX_CLASS_ROWS // len(analysis.results.datasets) // class_count)
    rows = [
        (key, [name, *(_format_with_interval(m, scores[m.name]) for m in ONE_CLASS_METRICS)])
        for key in keys[:limit]
        for name, scores in analysis.scores[key].per_class.items()
    ]
    note = f"The best {format_count(limit, 'pipeline')} of {len(keys)}; scores.csv has them all."
    columns, caption = [m.title for m in ONE_CLASS_METRICS], "Each class against the rest:"
    table = build_pipeline_table(["Class", *columns], rows, caption, note * (limit < len(keys)))
    return replace(table, keys=table.keys + 1)
