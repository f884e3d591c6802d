"""Formatting and ordering of pipelines, metrics and scores, shared by all report sections."""

import math
from collections.abc import Sequence

from mbench import document as doc
from mbench.core.records import BASELINES, Key
from mbench.core.text import format_count, join_names
from mbench.evaluation.metrics import ACCURACY, AUC, BALANCED_ACCURACY, BRIER, Metric, get_metric
from mbench.stats.comparison import Comparison
from mbench.stats.ranking import Pipeline
from mbench.stats.score_analysis import ScoreAnalysis
from mbench.stats.scores import Score, Scores

NO_STEPS = "none"


def format_preprocessing(preprocess: str) -> str:
    return "without preprocessing" if preprocess == NO_STEPS else f"after {preprocess}"


def format_pipeline(pipeline: Pipeline | Key, explicit: bool = False) -> str:
    """Format a pipeline's name. `explicit` also states the absence of preprocessing."""
    name = pipeline.method
    if name not in BASELINES and (explicit or pipeline.preprocess != NO_STEPS):
        name += f" {format_preprocessing(pipeline.preprocess)}"
    return f"{name} (leaky)" if isinstance(pipeline, Key) and pipeline.leaky else name


def format_fixed_factor(comparison: Comparison, group: Sequence[Comparison] = ()) -> str:
    """Format the fixed method or preprocessing as a suffix; empty if all of `group` share it."""
    if comparison.within is None or len({(each.varies, each.within) for each in group}) == 1:
        return ""
    if comparison.varies == "preprocess":
        return f" for {comparison.within}"
    return f" {format_preprocessing(comparison.within)}"


def has_steps(analysis: ScoreAnalysis) -> bool:
    return any(pipeline.preprocess != NO_STEPS for pipeline in analysis.pipeline_keys)


def add_period(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def format_metric(metric: Metric) -> str:
    """Format a metric's title for use inside a sentence."""
    return metric.title if metric.title.isupper() or metric is BRIER else metric.title.lower()


def format_metric_with_unit(metric: Metric) -> str:
    return f"{metric.title} (%)" if metric.is_percentage else metric.title


def format_score(metric: Metric, value: float, unit: str = "") -> str:
    """Format a score. `unit` is appended to a defined percentage."""
    if not metric.is_percentage:
        return doc.decimal(value, 3)
    return doc.percent(value) + ("" if math.isnan(value) else unit)


def format_difference(metric: Metric, value: float) -> str:
    return doc.points(value) if metric.is_percentage else doc.decimal(value, 3, "+")


def format_estimate(metric: Metric, difference: float, margin: float) -> str:
    """Format a difference and the half-width of its interval, as `-2.1±1.4`."""
    suffix = "" if math.isnan(margin) else f"±{format_score(metric, margin)}"
    return format_difference(metric, difference) + suffix


def format_scope(analysis: ScoreAnalysis) -> str:
    """Name the ranked data sets, as `on colon` or `over 9 data sets`."""
    names = analysis.ranking.datasets or list(analysis.families)
    cohorts = [analysis.datasets[name].tested_on for name in names]
    if len(names) == 1:
        sources = join_names(analysis.datasets[names[0]].trained_on) or names[0]
        return f"on {cohorts[0]}, trained on {sources}" if cohorts[0] else f"on {names[0]}"
    if not names or not all(cohorts):
        return f"over {format_count(len(names), 'data set')}"
    if all(cohort == name for cohort, name in zip(cohorts, names, strict=True)):
        return f"over {len(names)} held-out studies"
    return f"over {len(names)} transfers between {len(set(cohorts))} studies"


def format_interval(metric: Metric, score: Score) -> str:
    if math.isnan(score.low):
        return doc.GAP
    if metric.is_percentage:
        return f"{doc.percent(score.low, 0)}-{doc.percent(score.high, 0)}"
    return f"{doc.decimal(score.low)}{' to ' if score.low < 0 else '-'}{doc.decimal(score.high)}"


def list_headline_metrics(analysis: ScoreAnalysis) -> list[Metric]:
    """Return the study's metric, followed by the other columns of the ranking table."""
    return list(dict.fromkeys([get_metric(analysis.metric), BALANCED_ACCURACY, ACCURACY, AUC]))


def get_chance_level(metric: Metric, scores: Scores) -> float:
    return metric.chance_level(scores.majority_rate, len(scores.per_class))


def is_above_chance(metric: Metric, scores: Scores) -> bool:
    """Return whether the interval excludes chance. Balanced accuracy stands in if there is none."""
    metric = BALANCED_ACCURACY if math.isnan(get_chance_level(metric, scores)) else metric
    return scores[metric.name].low > get_chance_level(metric, scores)


def sort_pipelines(analysis: ScoreAnalysis, dataset: str | None = None) -> list[Pipeline]:
    """Return the non-leaky pipelines by rank, overall or on `dataset`; unranked ones are last."""
    ranking = analysis.ranking if dataset is None else analysis.rankings[dataset]
    return [*(standing.pipeline for standing in ranking.entries), *ranking.unranked]


def sort_keys(analysis: ScoreAnalysis, dataset: str) -> list[Key]:
    return [Key(dataset, p.preprocess, False, p.method) for p in sort_pipelines(analysis, dataset)]


def get_any_scores(analysis: ScoreAnalysis, dataset: str) -> Scores:
    """Return the scores of any finished pipeline, for its classes and majority rate."""
    scores = (analysis.scores[key] for key in sort_keys(analysis, dataset))
    return next((s for s in scores if not s.failure), Scores.failed("no pipeline finished"))


def build_pipeline_table(
    columns: Sequence[str],
    rows: Sequence[tuple[Pipeline | Key, Sequence[doc.Text]]],
    caption: doc.Text = "",
    note: doc.Text = "",
) -> doc.Table:
    """Build a table keyed by method, and by data set and preprocessing where informative."""
    keys = {
        "Data set": [getattr(pipeline, "dataset", "") for pipeline, _ in rows],
        "Method": [pipeline.method for pipeline, _ in rows],
        "Preprocessing": [pipeline.preprocess for pipeline, _ in rows],
    }
    if len(set(keys["Data set"])) < 2:
        del keys["Data set"]
    if set(keys["Preprocessing"]) <= {NO_STEPS}:
        del keys["Preprocessing"]
    body = [[*(names[i] for names in keys.values()), *cells] for i, (_, cells) in enumerate(rows)]
    return doc.Table([*keys, *columns], body, caption, note, keys=len(keys))
