"""Scores on cohorts that a pipeline was not trained on, and their gap to cross-validation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from mbench.core.arrays import Floats
from mbench.core.records import BASELINES, Key
from mbench.evaluation.metrics import AUC, Metric, get_metric
from mbench.evaluation.run_record import DatasetInfo
from mbench.stats.analysis import Analysis
from mbench.stats.intervals import CROSS_VALIDATION_WEIGHT
from mbench.stats.questions.scoring import compute_chance_level
from mbench.stats.ranking import Pipeline
from mbench.stats.scores import Score, Scores


@dataclass(frozen=True)
class CohortScore:
    """A score on `samples` test samples of `tested_on`, from `genes` genes that all sets share."""

    trained_on: Sequence[str]
    tested_on: str
    samples: int
    genes: int
    score: Score
    chance: float
    auc: float


@dataclass(frozen=True)
class Transfer:
    """One pipeline on other cohorts.

    Attributes
    ----------
    cohorts, within : list of CohortScore
        The transfers, and the cross-validation of each training set if it was run.
    mean : Score
        The mean over the tested cohorts of each one's mean over the training sets.
    cross_validation, gap : float
        The mean of `within`, and how much worse than that `mean` is.
    """

    pipeline: Pipeline
    cohorts: Sequence[CohortScore]
    within: Sequence[CohortScore]
    mean: Score
    cross_validation: float
    gap: float

    def to_matrix(self) -> Floats:
        """Return the scores as training x tested studies, in the order of `within`."""
        scores = {
            (*e.trained_on, e.tested_on): e.score.value for e in (*self.cohorts, *self.within)
        }
        names = [each.tested_on for each in self.within]
        return np.array([[scores.get((row, column), np.nan) for column in names] for row in names])


def select_leader(transfers: Sequence[Transfer]) -> Transfer:
    """Select the best-ranked pipeline that uses genes."""
    return min(transfers, key=lambda each: each.pipeline.method in BASELINES)


def iter_transfers(analysis: Analysis) -> Iterator[Transfer]:
    """Yield each pipeline's transfer, by rank."""
    infos = analysis.results.datasets.values()
    if not (external := [info for info in infos if info.tested_on and info.protocol.is_holdout]):
        return
    training_names = {name for info in external for name in info.trained_on}
    internal = [i for i in infos if i.name in training_names and not i.protocol.is_holdout]
    ranking, metric = analysis.ranking, get_metric(analysis.metric)
    for pipeline in (*(entry.pipeline for entry in ranking.entries), *ranking.unranked):
        cohorts, within = (
            [_score_cohort(analysis, pipeline, info) for info in group]
            for group in (external, internal)
        )
        if all(each.score.undefined_reason for each in cohorts):
            continue
        mean = _average_cohorts(cohorts, metric)
        cross_validation = fmean(each.score.value for each in within) if within else np.nan
        gap = metric.sign * (cross_validation - mean.value)
        yield Transfer(pipeline, cohorts, within, mean, cross_validation, gap)


def _score_cohort(analysis: Analysis, pipeline: Pipeline, info: DatasetInfo) -> CohortScore:
    key = Key(info.name, pipeline.preprocess, False, pipeline.method)
    scores, run = (
        analysis.scores.get(key, Scores.failed("not run")),
        analysis.results.pipeline_predictions.get(key),
    )
    sample_count = int((run.fold[0] >= 0).sum()) if run else 0
    score, chance = scores[analysis.metric], compute_chance_level(scores, analysis.metric)
    names = list(info.trained_on) or [info.name], info.tested_on or info.name
    return CohortScore(*names, sample_count, len(info.genes), score, chance, scores[AUC.name].value)


def _average_cohorts(cohorts: Sequence[CohortScore], metric: Metric) -> Score:
    """Average by MOVER. Scores on the same test samples count as perfectly correlated."""
    by_cohort = defaultdict(list)
    for each in cohorts:
        if reason := each.score.undefined_reason:
            return Score(undefined_reason=f"{each.tested_on}: {reason}")
        by_cohort[each.tested_on].append((each.score.value, each.score.low, each.score.high))
    values, *bounds = np.array([np.mean(rows, axis=0) for rows in by_cohort.values()]).T
    below, above = np.linalg.norm(np.subtract(bounds, values), axis=1) / len(values)
    if any(name in by_cohort for each in cohorts for name in each.trained_on):
        # A chance agreement of two studies raises the score in both directions.
        below, above = np.array([below, above]) / np.sqrt(CROSS_VALIDATION_WEIGHT)
    return Score(*np.clip(values.mean() + np.array([0, -below, above]), *metric.bounds).tolist())
