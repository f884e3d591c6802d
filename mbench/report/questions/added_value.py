"""The report on what the genes add to the covariates."""

from collections.abc import Iterator, Sequence

from mbench import document as doc
from mbench.core.text import join_names
from mbench.evaluation.metrics import Metric, get_metric
from mbench.report import formatting as fmt
from mbench.report.questions import formatting as text
from mbench.report.questions.formatting import Row
from mbench.stats.analysis import Analysis
from mbench.stats.questions.added_value import AddedValue


def iter_sentences(analysis: Analysis, items: Sequence[AddedValue]) -> Iterator[str]:
    subject = "What expression adds to the covariates is"
    return text.describe_leaders(analysis, items, _describe_added_value, subject, _get_verdict)


def _get_verdict(item: AddedValue) -> str:
    if item.added.untested:
        return "untested"
    return "significant" if item.added.direction > 0 else "not significant"


def _describe_added_value(metric: Metric, item: AddedValue) -> str:
    added, covariates = item.added, join_names(item.covariates, 5)
    if reason := item.covariates_only.undefined_reason:
        return f"The added value is unknown, since {covariates} alone gave no score: {reason}"
    if added.untested:
        verdict = f"Whether expression adds to {covariates} was not tested"
    elif added.direction > 0:
        verdict = f"Expression adds to {covariates}"
    else:
        verdict = f"Expression does not add significantly to {covariates}"
    both, alone = (
        fmt.format_score(metric, score.value, "%")
        for score in (item.combined, item.covariates_only)
    )
    if added.metric != metric.name:
        both += f" {fmt.format_metric(metric)}"
    sentence = (
        f"{verdict}: {fmt.format_pipeline(item.key)} scores {both} with both, against {alone} for "
        f"the covariates alone, a difference of {text.describe_difference(added, with_p=True)}."
    )
    if added.untested:
        return f"{sentence} The reason: {added.untested}."
    if item.candidates > 1:
        sentence += f" The p-value, but not the interval, allows for {item.candidates} pipelines."
    return sentence


def iter_tables(analysis: Analysis, items: Sequence[AddedValue]) -> Iterator[doc.Table]:
    metric, rows = get_metric(analysis.metric), []
    for item in items:
        scores = item.covariates_only, item.genes_only, item.combined
        cells: list[doc.Text] = [fmt.format_score(metric, score.value) for score in scores]
        cells += [text.format_difference_cell(item.added), doc.p_value(item.added.p_adjusted)]
        rows.append((item.key, cells))
    caption = f"{fmt.format_metric_with_unit(metric)} from the covariates, the genes and both:"
    tested = join_names(fmt.format_metric(get_metric(item.added.metric)) for item in items)
    note = (
        f"Added is both minus the covariates, in {tested}, with its 95% interval. The p-value is "
        "two-sided, from the protocol's paired test, and Holm-adjusted over a data set's pipelines."
    )
    columns = ["Covariates", "Genes", "Both", "Added", "p"]
    yield fmt.build_pipeline_table(columns, rows, caption, note)


def iter_rows(item: AddedValue) -> Iterator[Row]:
    for name in ("covariates_only", "genes_only", "combined", "added"):
        yield Row(item.key, name, getattr(item, name))
