"""The ranking table."""

import math
from dataclasses import replace

from mbench import document as doc
from mbench.core.text import join_names
from mbench.document.layout import split_table
from mbench.evaluation.metrics import ACCURACY, AUC, BALANCED_ACCURACY, get_metric
from mbench.report import formatting as fmt
from mbench.report.formatting import format_metric, format_score
from mbench.report.scores import format_failure, format_mark_note, mark_score
from mbench.stats.ranking import RankingEntry
from mbench.stats.score_analysis import ScoreAnalysis

INTERVAL, DIFFERENCE, TOP_GROUP, MEAN_RANK = (
    "95% interval",
    "Versus leader",
    "Top group",
    "Mean rank",
)
TIME = "Seconds per fit"
OPTIONAL_COLUMNS = [MEAN_RANK, AUC.title, BALANCED_ACCURACY.title, ACCURACY.title, INTERVAL, TIME]
"""The columns that a narrow table omits, in that order."""


def format_ranking_title(analysis: ScoreAnalysis) -> str:
    metric = "mean " * (len(analysis.ranking.datasets) > 1) + format_metric(
        get_metric(analysis.metric)
    )
    protocols = {analysis.datasets[name].description for name in analysis.families}
    suffix = f" ({protocols.pop()})" if len(protocols) == 1 else ""
    return f"Ranking by {metric} {fmt.format_scope(analysis)}{suffix}"


def build_ranking_table(analysis: ScoreAnalysis, width: int | None = None) -> doc.Table:
    """Build the table. With `width`, omit optional columns until it fits that many characters."""
    ranking, title = analysis.ranking, get_metric(analysis.metric).title
    cells = {each.pipeline: _build_cells(analysis, each) for each in ranking.entries}
    columns = list(next(iter(cells.values()), [title]))
    for pipeline, reasons in ranking.unranked.items():
        failures = (analysis.scores[key] for key in analysis.pipeline_keys[pipeline].values())
        first = min(failures, key=lambda scores: (not scores.failure, scores.is_unfinished))
        status = "partial" if len(reasons) < len(ranking.datasets) else doc.GAP
        cells[pipeline] = {title: format_failure(first) if first.failure else status}
    ranks = [str(each.rank) for each in ranking.entries] + [doc.GAP] * len(ranking.unranked)
    optional = [name for name in OPTIONAL_COLUMNS if name in columns[1:]]
    if width and MEAN_RANK in optional:  # Beside two other ranks, it would need explaining.
        columns.remove(optional.pop(0))
    while True:
        rows = [(p, [row.get(name, doc.GAP) for name in columns]) for p, row in cells.items()]
        table = fmt.build_pipeline_table(columns, rows)
        body = [[rank, *row] for rank, row in zip(ranks, table.rows, strict=True)]
        table = doc.Table(["#", *table.columns], body, keys=table.keys + 1)
        if width is None or not optional or len(split_table(table, width)) == 1:
            return replace(table, note=_format_note(analysis, columns))
        columns.remove(optional.pop(0))


def _build_cells(analysis: ScoreAnalysis, entry: RankingEntry) -> dict[str, doc.Text]:
    (metric, *others), leader = fmt.list_headline_metrics(analysis), analysis.leader
    keys = analysis.pipeline_keys[entry.pipeline]
    scores = [analysis.scores[keys[name]] for name in analysis.ranking.datasets]
    is_constant = any(each.only_class for each in scores)
    cells: dict[str, doc.Text] = {
        metric.title: mark_score(format_score(metric, entry.score), entry.rank == 1, is_constant)
    }
    if len(scores) == 1:
        cells[INTERVAL] = fmt.format_interval(metric, scores[0][metric.name])
    if leader and leader.contrasts:
        contrast = leader.get_contrast(entry.pipeline)
        cells[DIFFERENCE] = (
            fmt.format_estimate(metric, -contrast.difference, contrast.margin)
            if contrast
            else "leader"
        )
        if leader.is_tested:
            cells[TOP_GROUP] = "no" if contrast and contrast.outcome > 0 else "yes"
    cells |= {each.title: format_score(each, entry.means[each.name]) for each in others}
    if metric is not AUC:
        cells["AUC rank"] = str(entry.auc_rank or doc.GAP)
    if len(scores) > 1:
        cells[MEAN_RANK] = doc.decimal(entry.mean_rank, 1)
    return cells | {TIME: doc.decimal(entry.seconds, 3 if entry.seconds < 1 else 1)}


def _format_note(analysis: ScoreAnalysis, columns: list[str]) -> str:
    ranking, notes = analysis.ranking, []
    if ranking.entries:
        metrics = [m for m in fmt.list_headline_metrics(analysis) if m.title in columns]
        decimals = join_names(m.title for m in metrics if not m.is_percentage)
        if any(metric.is_percentage for metric in metrics):
            notes.append(f"Scores are in percent{f', except {decimals}' * bool(decimals)}.")
        if not metrics[0].higher_is_better:
            notes.append("Lower is better.")
    if analysis.leader and any(not math.isnan(c.margin) for c in analysis.leader.contrasts):
        notes.append(f"{DIFFERENCE}: the difference ± its 95% interval.")
    if TOP_GROUP in columns:
        notes.append("Top group: not significantly worse than the leader.")
    if ACCURACY.title in columns and ranking.entries:
        rates = [fmt.get_any_scores(analysis, name).majority_rate for name in ranking.datasets]
        notes.append(f"Majority-class rate: {doc.percent(float(ranking.weights @ rates))}%.")
    if analysis.unit_count < len(ranking.datasets):
        notes.append("Related data sets count once.")
    if ranking.unranked:
        notes.append("Only pipelines with a score on every data set are ranked.")
    return " ".join([*notes, format_mark_note(analysis)]).strip()
