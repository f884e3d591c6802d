"""The report on other cohorts."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

from mbench import document as doc
from mbench.core.records import BASELINES, Key
from mbench.core.text import format_count, join_names
from mbench.evaluation.metrics import AUC, Metric, Response, get_metric
from mbench.report import formatting as fmt
from mbench.report.questions import formatting as text
from mbench.report.questions.formatting import Row
from mbench.stats.analysis import Analysis
from mbench.stats.questions.scoring import includes_chance
from mbench.stats.questions.transfer import CohortScore, Transfer, select_leader
from mbench.stats.scores import Score

MAX_NAMED_COHORTS = 3


def iter_sentences(analysis: Analysis, transfers: Sequence[Transfer]) -> Iterator[str]:
    metric, leader = get_metric(analysis.metric), select_leader(transfers)
    name, cohorts = fmt.format_pipeline(leader.pipeline), leader.cohorts
    if len(leader.within) == 1:
        is_choice = sum(each.pipeline.method not in BASELINES for each in transfers) > 1
        subject = f"Chosen by cross-validation on {leader.within[0].tested_on}, {name}"
        subject = subject if is_choice else f"Trained on {leader.within[0].tested_on}, {name}"
        sentence = f"{subject} scores {_describe_cohorts(metric, leader)}"
    elif len(cohorts) == 1:
        return  # The headline describes a single holdout.
    else:
        sentence = f"On studies that it was not trained on, {name} scores "
        sentence += _describe_cohorts(metric, leader)
    if not math.isnan(leader.gap):
        score = fmt.format_score(metric, leader.cross_validation, "%")
        scope = " within the studies" * (len(leader.within) > 1)
        gap = text.describe_amount(metric, leader.gap).removeprefix("+")
        noun = "a mean gap" if len(cohorts) > 1 and not scope else "a gap"
        sentence += f", against {score} by cross-validation{scope}: {noun} of {gap}"
    sentences = [f"{sentence}."]
    if count := sum(includes_chance(each.score, each.chance, metric.name) for each in cohorts):
        scope = f" in {count} of {len(cohorts)} tests" * (len(cohorts) > 1)
        sentences.append(f"The interval includes chance{scope}.")
    auc = fmean(each.auc for each in cohorts)
    if leader.within and metric.response is Response.LABELS and not math.isnan(auc):
        within = fmt.format_score(AUC, fmean(each.auc for each in leader.within))
        sentences.append(
            f"AUC, which ignores the decision threshold, goes from {within} to "
            f"{fmt.format_score(AUC, auc)}."
        )
    yield " ".join([*sentences, _describe_overlap(cohorts)])


def _describe_cohorts(metric: Metric, transfer: Transfer) -> str:
    cohorts = transfer.cohorts
    is_paired = len({each.tested_on for each in cohorts}) < len(cohorts) or len(transfer.within) > 1
    if not transfer.mean.undefined_reason and (is_paired or len(cohorts) > MAX_NAMED_COHORTS):
        return f"a mean of {text.describe_score(metric, transfer.mean)}"
    first, *others = [each for each in cohorts if not each.score.undefined_reason]
    parts = [f"{text.describe_score(metric, first.score)} on {first.tested_on}"] + [
        f"{fmt.format_score(metric, each.score.value, '%')} "
        f"({fmt.format_interval(metric, each.score)}) on {each.tested_on}"
        + f" from {join_names(each.trained_on)}"
        * is_paired
        for each in others
    ]
    parts[0] += f" from {join_names(first.trained_on)}" * is_paired
    reason = transfer.mean.undefined_reason
    return join_names(parts) + (f", and has no score on {reason.rstrip('.')}" if reason else "")


def _describe_overlap(cohorts: Sequence[CohortScore]) -> str:
    low, high = min(each.genes for each in cohorts), max(each.genes for each in cohorts)
    return f"The cohorts share {f'{low:,} to ' * (low < high)}{format_count(high, 'gene')}."


def iter_tables(analysis: Analysis, transfers: Sequence[Transfer]) -> Iterator[doc.Table]:
    metric, leader = get_metric(analysis.metric), select_leader(transfers)
    title = fmt.format_metric_with_unit(metric)
    caption = f"{title} of {fmt.format_pipeline(leader.pipeline)}"
    if len(leader.within) > 1:
        yield _build_matrix(metric, leader, caption)
    rows = [
        [
            each.tested_on,
            join_names(each.trained_on, 2) if len(each.trained_on) < 3 else "the others",
            f"{each.samples}",
            f"{each.genes}",
            text.format_score_cell(metric, each.score),
        ]
        for each in leader.cohorts
    ]
    columns = ["Tested on", "Trained on", "Samples", "Shared genes", "Score"]
    note = "Genes are matched by name. Nothing is learned from a tested cohort."
    yield doc.Table(columns, rows, f"{caption} on each cohort:", note, keys=2)
    if len(leader.cohorts) > 1 or leader.within:
        yield _build_gap_table(metric, transfers, bool(leader.within))


def _build_matrix(metric: Metric, transfer: Transfer, caption: str) -> doc.Table:
    names, rows = [each.tested_on for each in transfer.within], []
    for index, values in enumerate(transfer.to_matrix().tolist()):
        cells: list[doc.Text] = [fmt.format_score(metric, value) for value in values]
        cells[index] = doc.muted(f"{cells[index]}*")
        rows.append([f"{index + 1} {names[index]}", *cells])
    columns = ["Trained on", *(f"On {index + 1}" for index in range(len(names)))]
    return doc.Table(columns, rows, f"{caption} between the studies (* cross-validation):")


def _build_gap_table(metric: Metric, transfers: Sequence[Transfer], has_gap: bool) -> doc.Table:
    columns, rows = ["Transfer", *["Cross-validation", "Gap"] * has_gap], []
    for each in transfers:
        cells = [
            text.format_score_cell(metric, each.mean),
            fmt.format_score(metric, each.cross_validation),
            fmt.format_difference(metric, each.gap),
        ]
        rows.append((each.pipeline, cells[: len(columns)]))
    caption = f"{fmt.format_metric_with_unit(metric)} of each pipeline, averaged over the cohorts:"
    note = (
        "Each tested cohort has equal weight. The interval is for these cohorts, not for a new one."
    )
    return fmt.build_pipeline_table(columns, rows, caption, note)


def iter_rows(transfer: Transfer) -> Iterator[Row]:
    key = Key("", transfer.pipeline.preprocess, False, transfer.pipeline.method)
    for name, cohorts in ("transfer", transfer.cohorts), ("cross_validation", transfer.within):
        for each in cohorts:
            tested = key._replace(dataset=each.tested_on)
            yield Row(tested, name, each.score, each.genes, " + ".join(each.trained_on))
    yield Row(key, "mean", transfer.mean)
    if transfer.within:
        yield Row(key, "gap", Score(transfer.gap))
