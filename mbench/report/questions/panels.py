"""The report on how few genes are enough."""

from collections.abc import Iterator, Sequence

from mbench import document as doc
from mbench.core.text import format_count, join_names
from mbench.evaluation.metrics import Metric, get_metric
from mbench.report import formatting as fmt
from mbench.report.questions import formatting as text
from mbench.report.questions.formatting import Row
from mbench.stats.analysis import Analysis
from mbench.stats.questions.panels import PanelCurve
from mbench.stats.questions.scoring import includes_chance


def iter_sentences(analysis: Analysis, curves: Sequence[PanelCurve]) -> Iterator[str]:
    subject = "The smallest adequate panel has"
    return text.describe_leaders(
        analysis, curves, _describe_panel, subject, lambda curve: format_count(curve.size, "gene")
    )


def _describe_panel(metric: Metric, curve: PanelCurve) -> str:
    name, genes = fmt.format_pipeline(curve.key), format_count(curve.size, "gene")
    frequency = f" in {curve.chosen.times_chosen} of {curve.fits} training sets" * (curve.fits > 1)
    references = {"all genes": curve.all_genes, f"{curve.size:,} at random": curve.chosen.random}
    against = join_names(
        f"{fmt.format_score(metric, score.value, '%')} with {label}"
        for label, score in references.items()
        if not score.undefined_reason
    )
    sentences = [
        f"The smallest adequate panel for {name} has {genes} (within one standard error of the "
        f"best{frequency}).",
        f"Choosing the size inside the training data scores "
        f"{text.describe_score(metric, curve.score)}{f', against {against}' if against else ''}.",
    ]
    if includes_chance(curve.score, curve.chance, metric.name):
        sentences.append("That interval includes chance, so the panel may predict nothing.")
    elif curve.versus_all_genes.direction < 0:
        sentences.append("All genes do significantly better, so try larger panels.")
    elif len(curve.points) > 1 and curve.chosen is curve.points[-1] and curve.size < curve.genes:
        sentences.append("It is the largest size tried, so a larger panel may do better.")
    return " ".join(sentences)


def iter_tables(analysis: Analysis, curves: Sequence[PanelCurve]) -> Iterator[doc.Table]:
    metric = get_metric(analysis.metric)
    title = fmt.format_metric_with_unit(metric)
    rows = [
        (
            curve.key,
            [
                str(curve.size),
                text.format_score_cell(metric, curve.score),
                fmt.format_score(metric, curve.all_genes.value),
                text.format_difference_cell(curve.versus_all_genes),
            ],
        )
        for curve in curves
    ]
    yield fmt.build_pipeline_table(
        ["Genes", "Panel", "All genes", "Difference"],
        rows,
        f"{title} with the panel size chosen inside each training set:",
        "Genes is the most frequent choice. Report the score under Panel: the best point of the "
        "curve is optimistic. mbench fit --from DIR gives the panel and its model.",
    )
    rows = [
        (
            curve.key,
            [
                str(point.size),
                *(text.format_score_cell(metric, each) for each in (point.selected, point.random)),
                str(point.times_chosen),
            ],
        )
        for curve in curves
        for point in curve.points
    ]
    columns = ["Genes", "Selected", "Random", "Times chosen"]
    yield fmt.build_pipeline_table(columns, rows, f"{title} at each fixed size:")


def iter_rows(curve: PanelCurve) -> Iterator[Row]:
    yield Row(curve.key, "chosen", curve.score, curve.size)
    yield Row(curve.key, "all_genes", curve.all_genes)
    yield Row(curve.key, "versus_all_genes", curve.versus_all_genes)
    for point in curve.points:
        yield Row(curve.key, "selected", point.selected, point.size)
        yield Row(curve.key, "random", point.random, point.size)
