"""The statistics that need only each pipeline's scores on each data set, and no predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mbench.config.defaults import DEFAULT_PREPROCESS
from mbench.core.arrays import Floats
from mbench.core.records import Key
from mbench.evaluation.metrics import get_metric
from mbench.evaluation.run_record import DatasetInfo
from mbench.stats.comparison import Comparison
from mbench.stats.exact import subtract_scores
from mbench.stats.families import compare_families
from mbench.stats.multi_dataset_tests import compare_pairs, group_related
from mbench.stats.ranking import Families, Pipeline, PipelineKeys, Ranking, rank_pipelines
from mbench.stats.scores import Scores
from mbench.stats.standing import Standing

COUNT_PREPROCESS = ("min-count+log-cpm", "min-count+log-cpm+gain-ratio+mdl")
"""The labels of the default preprocessings on raw counts, in runs saved by mbench 0.1."""


@dataclass(frozen=True)
class DatasetSummary:
    """The fields of a `DatasetInfo` that do not grow with the samples or the genes."""

    description: str
    digest: str
    splits: str
    family: str | None = None
    positive: str | None = None
    is_holdout: bool = False
    preprocess: Sequence[str] = ()
    is_ranked: bool = True
    trained_on: Sequence[str] = ()
    tested_on: str | None = None
    batch_column: str | None = None

    @classmethod
    def from_info(cls, info: DatasetInfo) -> Self:
        names = cls.__dataclass_fields__.keys() - {"is_holdout"}
        return cls(**{n: getattr(info, n) for n in names}, is_holdout=info.protocol.is_holdout)


class ScoreAnalysis:
    """Rankings and tests across data sets, each computed on first use. They omit leaky scores."""

    reference: str | None = None
    alternative = "two-sided"

    def __init__(
        self,
        metric: str,
        datasets: Mapping[str, DatasetSummary],
        scores: Mapping[Key, Scores] | None,
        unavailable: Mapping[str, str],
    ) -> None:
        self.metric, self._metric = metric, get_metric(metric)
        self.datasets, self.unavailable, self._scores = datasets, unavailable, scores

    @cached_property
    def scores(self) -> Mapping[Key, Scores]:
        return self._scores or {}

    @cached_property
    def families(self) -> Families:
        """The family of each data set that rankings and tests across data sets use."""
        return {name: each.family for name, each in self.datasets.items() if each.is_ranked}

    @cached_property
    def pipeline_keys(self) -> PipelineKeys:
        """Pipeline -> data set -> key. A data set may lack a pipeline, or name it differently."""
        specs = {name: tuple(self.datasets[name].preprocess) for name in self.families}
        is_mixed = set(specs.values()) >= {COUNT_PREPROCESS, DEFAULT_PREPROCESS}
        aliases = dict(zip(COUNT_PREPROCESS, DEFAULT_PREPROCESS, strict=True)) if is_mixed else {}
        keys: dict[Pipeline, dict[str, Key]] = {}
        for key in self.scores:
            if not key.leaky and key.dataset in specs:
                alias = specs[key.dataset] == COUNT_PREPROCESS and aliases.get(key.preprocess)
                pipeline = Pipeline(alias or key.preprocess, key.method)
                keys.setdefault(pipeline, {})[key.dataset] = key
        return keys

    @cached_property
    def ranking(self) -> Ranking:
        """The pipelines by their mean score over the data sets."""
        return rank_pipelines(self.pipeline_keys, self.scores, self.families, self._metric)

    @cached_property
    def rankings(self) -> Mapping[str, Ranking]:
        """The ranking on each data set alone, with preprocessings named as they ran there."""
        return {
            name: rank_pipelines(keys, self.scores, {name: None}, self._metric)
            for name, keys in self._dataset_keys.items()
        }

    @cached_property
    def unit_count(self) -> int:
        """The number of unrelated data sets in the ranking."""
        return len(group_related(self.ranking.datasets, self.families))

    @cached_property
    def leader(self) -> Standing | None:
        """The first pipeline against the other ranked ones."""
        pipelines = [entry.pipeline for entry in self.ranking.entries]
        return self.compute_standing(pipelines[0], pipelines, True) if pipelines else None

    @cached_property
    def partial_standings(self) -> Sequence[Standing]:
        """The pipelines that have a score on only some data sets, each against all others."""
        return [self.compute_standing(p) for p in self.ranking.unranked if self._values[p]]

    @cached_property
    def multi_dataset_comparisons(self) -> Sequence[Comparison]:
        """The tests of each family of pairs. Empty unless two unrelated data sets have scores."""
        if self.unit_count < 2:
            return []
        families = {name: self.families[name] for name in self.ranking.datasets}
        options = self.reference, self.alternative, self.metric, not self._metric.higher_is_better
        return list(compare_families(self._values, families, *options))

    @cached_property
    def win_rates(self) -> Floats:
        """The share of data sets on which each ranked pipeline beats each other. A tie is half."""
        rows = [list(self._values[entry.pipeline].values()) for entry in self.ranking.entries]
        values = self._metric.sign * np.array(rows)
        wins = (1 + np.sign(subtract_scores(values[:, None], values))) / 2
        return np.asarray(wins @ self.ranking.weights)

    def compute_standing(
        self,
        pipeline: Pipeline,
        candidates: Sequence[Pipeline] | None = None,
        is_selected: bool = False,
        dataset: str | None = None,
    ) -> Standing:
        """Test `pipeline` against `candidates` (by default all), on shared sets or on `dataset`."""
        datasets = [name for name in self._values[pipeline] if dataset in (None, name)]
        keys = {p: self.pipeline_keys[p] for p in [pipeline, *(candidates or self.pipeline_keys)]}
        families = {name: self.families[name] for name in datasets}
        ranking = rank_pipelines(keys, self.scores, families, self._metric)
        entries, tests = {entry.pipeline: entry for entry in ranking.entries}, {}
        for other in (p for p in [*entries, *ranking.unranked] if p != pipeline):
            if shared := [name for name in datasets if name in self._values[other]]:
                tests[other] = self._compare_pair(pipeline, other, shared)
        position = entries[pipeline].score, entries[pipeline].rank, len(entries)
        return Standing.from_tests(pipeline, datasets, position, tests, is_selected)

    def _compare_pair(
        self, a: Pipeline, b: Pipeline, datasets: Sequence[str]
    ) -> tuple[Comparison, float, float]:
        """Return the two-sided test of `a` against `b`, their difference and its margin."""
        values = np.array([[self._values[p][name] for p in (a, b)] for name in datasets])
        options = None, "two-sided", not self._metric.higher_is_better, self.families
        comparison, _ = compare_pairs(values, datasets, ["a", "b"], *options)
        return comparison, comparison.pairs[0].difference, comparison.pairs[0].margin

    def _get_value(self, key: Key | None) -> float:
        return self.scores[key][self.metric].value if key and key in self.scores else np.nan

    @cached_property
    def _values(self) -> dict[Pipeline, dict[str, float]]:
        """Each pipeline's defined scores, in the order of the ranking's data sets."""
        return {
            pipeline: {
                name: value
                for name in self.ranking.datasets
                if not np.isnan(value := self._get_value(keys.get(name)))
            }
            for pipeline, keys in self.pipeline_keys.items()
        }

    @cached_property
    def _dataset_keys(self) -> dict[str, dict[Pipeline, dict[str, Key]]]:
        keys: dict[str, dict[Pipeline, dict[str, Key]]] = {name: {} for name in self.datasets}
        for key in (key for key in self.scores if not key.leaky):
            keys[key.dataset][Pipeline(key.preprocess, key.method)] = {key.dataset: key}
        return keys
