"""Scores and paired differences of the pipelines and their variants."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mbench.core.records import BASELINES, Key
from mbench.evaluation.metrics import get_metric
from mbench.evaluation.run_record import PipelinePredictions
from mbench.stats.analysis import Analysis
from mbench.stats.prediction_stack import PredictionStack
from mbench.stats.ranking import Pipeline
from mbench.stats.scores import Score, Scores, compute_scores
from mbench.stats.single_dataset_tests import compare_pipelines


@dataclass(frozen=True)
class Difference:
    """A pipeline's score minus a reference's, with its 95% interval and two-sided p-value.

    Attributes
    ----------
    metric : str
        The tested metric. On a holdout, balanced accuracy replaces one without an exact test.
    p_adjusted : float
        Holm-adjusted over the pipelines that were compared with the same reference.
    direction : int
        1 if the pipeline is significantly better after the adjustment, -1 if worse, else 0.
    untested : str or None
        Why there is no test.
    """

    metric: str
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    p_adjusted: float = np.nan
    direction: int = 0
    untested: str | None = None


def list_candidates(analysis: Analysis, dataset: str) -> list[Key]:
    """List the pipelines that use genes and have a score on `dataset`, by their overall rank."""
    ranks = {entry.pipeline: index for index, entry in enumerate(analysis.ranking.entries)}
    keys = [
        key
        for key, scores in analysis.scores.items()
        if key.dataset == dataset and not key.leaky and key.method not in BASELINES
        if not scores[analysis.metric].undefined_reason
    ]
    return sorted(keys, key=lambda k: ranks.get(Pipeline(k.preprocess, k.method), len(ranks)))


def iter_variants(
    analysis: Analysis, key: Key, kind: str
) -> Iterator[tuple[float, PipelinePredictions]]:
    """Yield the value and the predictions of each variant of `kind` that `key` has, by value."""
    for variant in sorted(analysis.results.datasets[key.dataset].variants):
        if variant.kind == kind and (run := analysis.results.get_variant_predictions(key, variant)):
            yield variant.value, run


def find_variant(analysis: Analysis, key: Key, kind: str) -> PipelinePredictions | None:
    return next((run for _, run in iter_variants(analysis, key, kind)), None)


def score_predictions(runs: Sequence[PipelinePredictions | None]) -> list[Scores]:
    """Score predictions of one data set. A missing or failed one has undefined scores."""
    finished = [run for run in runs if run and not run.failure]
    scores = compute_scores(PredictionStack(finished[0].info, finished)) if finished else iter(())
    reasons = [run.failure if run else "not run" for run in runs]
    return [Scores.failed(reason) if reason else next(scores)[1] for reason in reasons]


def compare_with_reference(
    runs: Sequence[PipelinePredictions], reference: PipelinePredictions | None, metric: str
) -> list[Difference]:
    """Run the protocol's paired test of each finished run against `reference`."""
    if reference is None or reference.failure:
        reason = f"the reference has no score ({reference.failure if reference else 'not run'})"
        return [Difference(metric, untested=reason)] * len(runs)
    stack = PredictionStack(reference.info, [reference, *runs])
    indices = {str(index): index for index in range(len(runs) + 1)}
    result = compare_pipelines(stack, get_metric(metric), indices, reference="0")
    metric, means = result.metric or metric, list(result.means.values())
    if not result.pairs:
        return [Difference(metric, mean - means[0], untested=result.untested) for mean in means[1:]]
    differences, limit = [], np.ptp(get_metric(metric).bounds)
    for pair in result.pairs:  # Each pair is the reference minus a run.
        test = pair.tests[result.test or ""]
        direction = {pair.b: 1, pair.a: -1}.get(pair.better or "", 0)
        low, high = (np.nan if bound is None else -bound for bound in (pair.high, pair.low))
        low, high = np.clip([low, high], -limit, limit).tolist()
        estimate = -pair.difference, low, high
        differences.append(Difference(metric, *estimate, test.p, test.holm, direction))
    return differences


def compute_chance_level(scores: Scores, metric: str) -> float:
    return get_metric(metric).chance_level(scores.majority_rate, len(scores.per_class))


def includes_chance(score: Score, chance: float, metric: str) -> bool:
    """Return whether the interval of `score` fails to show that it is better than `chance`."""
    return score.low <= chance if get_metric(metric).higher_is_better else score.high >= chance
