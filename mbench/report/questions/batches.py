"""The report on held-out batches."""

import math
from collections.abc import Iterator, Sequence

from mbench import document as doc
from mbench.core.text import join_names
from mbench.evaluation.metrics import Metric, get_metric
from mbench.report import formatting as fmt
from mbench.report.questions import formatting as text
from mbench.report.questions.formatting import Row
from mbench.stats.analysis import Analysis
from mbench.stats.questions.batches import BatchScores


def iter_sentences(analysis: Analysis, items: Sequence[BatchScores]) -> Iterator[str]:
    subject = "The lowest accuracy of a held-out batch is"
    return text.describe_leaders(
        analysis, items, _describe_batches, subject, _format_lowest_accuracy
    )


def _format_lowest_accuracy(item: BatchScores) -> str:
    return f"{doc.percent(min(each.accuracy for each in item.batches))}%"


def _describe_batches(metric: Metric, item: BatchScores) -> str:
    values = {each.batch: each.score.value for each in item.batches}
    if any(map(math.isnan, values.values())):
        metric, values = get_metric("accuracy"), {e.batch: e.accuracy for e in item.batches}
    low, *_, high = (
        f"{fmt.format_score(metric, values[batch], '%')} on '{batch}'"
        for batch in sorted(values, key=values.__getitem__)
    )
    sentence = (
        f"Over the {len(values)} held-out batches, the {fmt.format_metric(metric)} of "
        f"{fmt.format_pipeline(item.key)} ranges from {low} to {high}."
    )
    if constant := [f"'{e.batch}'" for e in item.batches if e.only_class and e.accuracy < 1]:
        sentence += f" It predicts one class throughout {join_names(constant)}, as after a shift."
    return sentence


def iter_tables(analysis: Analysis, items: Sequence[BatchScores]) -> Iterator[doc.Table]:
    metric, leaders = get_metric(analysis.metric), text.select_leaders(items)
    others = [item for item in items if item not in leaders]
    columns = ["Batch", "Samples", "Score", "Accuracy"]
    title = fmt.format_metric_with_unit(metric)
    for group, caption in (leaders, f"{title} on each batch:"), (others, "The other pipelines:"):
        rows = [
            (
                item.key,
                [
                    each.batch,
                    str(each.samples),
                    text.format_score_cell(metric, each.score),
                    doc.percent(each.accuracy),
                ],
            )
            for item in group
            for each in item.batches
        ]
        if rows:
            yield fmt.build_pipeline_table(columns, rows, caption)


def iter_rows(item: BatchScores) -> Iterator[Row]:
    return (Row(item.key, "score", e.score, e.samples, batch=e.batch) for e in item.batches)
