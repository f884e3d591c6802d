"""A model's performance, in cross-validation or on new samples."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mbench import document as doc
from mbench.core.arrays import Floats
from mbench.evaluation.metrics import ACCURACY, AUC, BALANCED_ACCURACY, Metric, get_metric
from mbench.pipeline.model_card import Performance
from mbench.pipeline.prevalence import compute_ppv
from mbench.report.formatting import format_interval, format_metric, format_score, get_chance_level
from mbench.stats.scores import Score, Scores

CLASS_METRICS = ("sensitivity", "specificity", "ppv")


def summarize_scores(
    scores: Scores,
    classes: Sequence[str],
    protocol: str,
    metric: Metric = BALANCED_ACCURACY,
    candidate_count: int = 1,
    optimism: float = 0.0,
) -> Performance:
    def to_array(score: Score) -> Floats:
        return np.array([score.value, score.low, score.high])

    chance = get_chance_level(metric, scores)
    has_chance = metric.higher_is_better and not math.isnan(chance + scores[metric.name].low)
    lowest = (
        scores[metric.name].low - optimism if has_chance else scores[BALANCED_ACCURACY.name].low
    )
    return Performance(
        {name: to_array(score) for name, score in scores.metrics.items()},
        {
            name: np.array(
                [to_array(scores.per_class.get(c, {}).get(name, Score())) for c in classes]
            )
            for name in CLASS_METRICS
        },
        np.asarray(scores.confusion),
        protocol,
        metric.name,
        chance,
        candidate_count,
        optimism,
        bool(lowest > (chance if has_chance else get_chance_level(BALANCED_ACCURACY, scores))),
    )


def describe_performance(
    performance: Performance, classes: Sequence[str], prevalence: Floats | None
) -> Iterator[doc.Block]:
    metric = get_metric(performance.metric)
    if np.count_nonzero(performance.confusion.sum(axis=1)) < 2:
        yield doc.Paragraph("The labelled samples are all of one class.")
    else:
        yield doc.Paragraph(_describe_estimate(performance, metric))
        if not performance.beats_chance:
            tested = BALANCED_ACCURACY if math.isnan(performance.chance) else metric
            text = f"the 95% interval of the {format_metric(tested)} is not above the chance level"
            yield doc.Paragraph(doc.warning(f"This is no better than chance: {text}."))
    shown = [metric, BALANCED_ACCURACY, ACCURACY, AUC, *map(get_metric, ("brier", "log_loss"))]
    rows: list[Sequence[doc.Text]] = [
        [each.title, _format_estimate(each, estimate)]
        for each in dict.fromkeys(shown)
        if (estimate := performance.metrics.get(each.name)) is not None
        and not math.isnan(estimate[0])
    ]
    note = "These are not corrected for the choice of the pipeline." * bool(performance.optimism)
    yield doc.Table(["Metric", "Score (95% interval)"], rows, note=note)
    yield _build_class_table(performance, classes, prevalence)


def _describe_estimate(performance: Performance, metric: Metric) -> doc.Text:
    estimate = performance.metrics[metric.name]
    score = Score(*np.clip(estimate - performance.optimism, *metric.bounds))
    text = f" (95% interval {format_interval(metric, score)}), from {performance.protocol}"
    if performance.candidate_count > 1:
        text += f", corrected for choosing among {performance.candidate_count} pipelines"
    if not math.isnan(performance.chance):
        text += f". Chance is {format_score(metric, performance.chance, '%')}"
    value = doc.strong(format_score(metric, score.value, "%"))
    return [f"The {format_metric(metric)} is ", value, f"{text}."]


def _format_estimate(metric: Metric, estimate: Floats) -> str:
    if math.isnan(estimate[0]):
        return doc.GAP
    return f"{format_score(metric, estimate[0])} ({format_interval(metric, Score(*estimate))})"


def _build_class_table(
    performance: Performance, classes: Sequence[str], prevalence: Floats | None
) -> doc.Table:
    estimates, note = dict(performance.per_class), "PPV is at these samples' class frequencies."
    if prevalence is not None:
        estimates["ppv"] = compute_ppv(performance, prevalence)
        note = f"PPV is at the prevalence {format_prevalence(classes, prevalence)}."
    metrics, counts = list(map(get_metric, CLASS_METRICS)), performance.confusion.sum(axis=1)
    rows: list[Sequence[doc.Text]] = [
        [name, f"{counts[i]:,.0f}", *(_format_estimate(m, estimates[m.name][i]) for m in metrics)]
        for i, name in enumerate(classes)
    ]
    return doc.Table(["Class", "Samples", *(metric.title for metric in metrics)], rows, note=note)


def format_prevalence(classes: Sequence[str], prevalence: Floats) -> str:
    return ", ".join(
        f"{name} = {100 * x:.3g}%" for name, x in zip(classes, prevalence, strict=True)
    )
