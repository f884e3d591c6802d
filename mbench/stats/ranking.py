"""The ranking of pipelines by their mean score. Related data sets count once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mbench.core.arrays import Floats
from mbench.core.records import Key
from mbench.evaluation.metrics import ALL_METRICS, AUC, Metric
from mbench.stats.exact import subtract_scores
from mbench.stats.multi_dataset_tests import group_related, rank_rows
from mbench.stats.scores import Scores


class Pipeline(NamedTuple):
    preprocess: str
    method: str


type PipelineKeys = Mapping[Pipeline, Mapping[str, Key]]  # The inner keys are data set names.
type Families = Mapping[str, str | None]  # The family of each data set.


@dataclass(frozen=True)
class RankingEntry:
    """A pipeline's rank (1, 1, 3 under ties), and its means over the ranked data sets."""

    pipeline: Pipeline
    rank: int
    score: float
    means: Mapping[str, float]
    mean_rank: float
    auc_rank: int | None
    seconds: float


@dataclass(frozen=True)
class Ranking:
    """Pipelines by their mean score over `datasets`, best first.

    `unranked` maps pipeline -> data set -> the reason for its missing score, and `skipped` maps
    data set -> the reason that no pipeline has a score. `weights` weight `datasets` in a mean.
    """

    metric: str
    entries: Sequence[RankingEntry]
    unranked: Mapping[Pipeline, Mapping[str, str]]
    datasets: Sequence[str]
    skipped: Mapping[str, str]
    weights: Floats

    @property
    def leaders(self) -> list[RankingEntry]:
        return [entry for entry in self.entries if entry.rank == 1]


def compute_weights(datasets: Sequence[str], families: Families) -> Floats:
    """Weight `datasets` so that each family, and each data set without one, has an equal share."""
    groups, weights = group_related(datasets, families), np.zeros(len(datasets))
    for rows in groups:
        weights[rows] = 1 / (len(rows) * len(groups))
    return weights


def rank_pipelines(
    keys: PipelineKeys, scores: Mapping[Key, Scores], families: Families, metric: Metric
) -> Ranking:
    """Rank the pipelines that have a score on each data set of `families` that any has one on."""

    def get_reason(pipeline: Pipeline, dataset: str) -> str | None:
        key = keys[pipeline].get(dataset)
        return scores[key][metric.name].undefined_reason if key else "not run"

    reasons = {name: [get_reason(pipeline, name) for pipeline in keys] for name in families}
    skipped = {name: next(iter(texts), None) or "" for name, texts in reasons.items() if all(texts)}
    scored = [name for name in families if name not in skipped]
    missing = {p: {n: text for n in scored or families if (text := get_reason(p, n))} for p in keys}
    unranked = {pipeline: texts for pipeline, texts in missing.items() if texts}
    weights = compute_weights(scored, families)
    if not (ranked := [pipeline for pipeline in keys if pipeline not in unranked]):
        return Ranking(metric.name, [], unranked, scored, skipped, weights)

    names = [m.name for m in ALL_METRICS]
    rows = [[scores[keys[pipeline][name]] for pipeline in ranked] for name in scored]
    table = np.array([[[*(s[n].value for n in names), s.seconds] for s in row] for row in rows])
    means, index = np.average(table, 0, weights), names.index(metric.name)
    ranks = _rank_means(metric.sign * means[:, index])
    auc_ranks = _rank_means(means[:, names.index(AUC.name)])
    mean_ranks, entries = (weights @ rank_rows(metric.sign * table[..., index])).tolist(), []
    for i in np.argsort(ranks, kind="stable"):
        *values, seconds = means[i].tolist()
        by_name = dict(zip(names, values, strict=True))
        fields = ranks[i], values[index], by_name, mean_ranks[i], auc_ranks[i] or None, seconds
        entries.append(RankingEntry(ranked[i], *fields))
    return Ranking(metric.name, entries, unranked, scored, skipped, weights)


def _rank_means(values: Floats) -> list[int]:
    """Rank from 1 for the highest value. Ties share their best rank, and NaN has rank 0."""
    defined, ranks = values[~np.isnan(values)], np.zeros(len(values), int)
    ranks[~np.isnan(values)] = 1 + (subtract_scores(defined[None], defined[:, None]) > 0).sum(1)
    return list(ranks.tolist())
