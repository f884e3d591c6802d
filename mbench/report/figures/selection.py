"""Limits on the rows and panels of a figure, and their labels."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from mbench.core.records import BASELINES, Key
from mbench.evaluation.metrics import Metric
from mbench.report.formatting import NO_STEPS, format_pipeline
from mbench.stats.ranking import Pipeline
from mbench.stats.score_analysis import ScoreAnalysis
from mbench.stats.scores import Score

type Plot = tuple[Figure, str] | None
"""A figure and its caption, or None if the figure does not apply to the run."""

MAX_PANELS, MAX_ROWS = 12, 30


def describe_limit(items: Sequence[object], limit: int, noun: str) -> str:
    return f" Shown: the first {limit} of {len(items):,} {noun}." if len(items) > limit else ""


def describe_limits(analysis: ScoreAnalysis, panels: Sequence[object] = ()) -> str:
    text = describe_limit(list(analysis.pipeline_keys), MAX_ROWS, "pipelines")
    return text + describe_limit(panels, MAX_PANELS, "panels")


def label_pipelines(pipelines: Sequence[Pipeline]) -> tuple[list[str], str]:
    """Return the labels, and a caption sentence if all pipelines share one preprocessing."""
    steps = {each.preprocess for each in pipelines if each.method not in BASELINES}
    if len(steps) > 1 or steps <= {NO_STEPS}:
        return list(map(format_pipeline, pipelines)), ""
    return [each.method for each in pipelines], f" The preprocessing is {steps.pop()}."


def get_score(analysis: ScoreAnalysis, key: Key | None, metric: Metric) -> Score:
    return analysis.scores[key][metric.name] if key else Score()
