"""The statistics of a run, each computed on first use."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mbench.core.records import Key
from mbench.evaluation.metrics import BALANCED_ACCURACY, BRIER
from mbench.evaluation.roc import Roc, compute_mean_curve
from mbench.evaluation.run_record import PipelinePredictions, RunRecord
from mbench.stats.comparison import Comparison
from mbench.stats.families import iter_families
from mbench.stats.permutation import Permutation, run_permutation_tests
from mbench.stats.prediction_stack import PredictionStack
from mbench.stats.ranking import Pipeline, PipelineKeys, Ranking
from mbench.stats.reliability import Reliability, compute_reliability, pool_bins
from mbench.stats.score_analysis import DatasetSummary, ScoreAnalysis
from mbench.stats.scores import Scores, compute_scores
from mbench.stats.signatures import HardSample, Signature, compute_signatures, find_hard_samples
from mbench.stats.single_dataset_tests import compare_pipelines, compute_holdout_margin
from mbench.stats.winner import Bootstrap, Winner, correct_selection_bias


@dataclass(frozen=True)
class Leak:
    """A pipeline's score with its preprocessing fitted on training rows, and on all samples."""

    key: Key
    honest: float
    leaky: float

    @property
    def inflation(self) -> float:
        return self.leaky - self.honest


class Analysis(ScoreAnalysis):
    """The statistics of a run. Only scores, leaks and ROC curves include leaky pipelines."""

    def __init__(self, results: RunRecord) -> None:
        study, self.results = results.study, results
        datasets = {name: DatasetSummary.from_info(info) for name, info in results.datasets.items()}
        super().__init__(study.metric, datasets, None, results.unavailable)
        self.reference, self.alternative = study.reference, study.alternative

    @cached_property
    def scores(self) -> Mapping[Key, Scores]:
        """Each pipeline's scores, in the order of `results.keys`."""
        stacks = (*self._stacks.values(), *self._create_stacks(leaky=True).values())
        scores = dict(item for stack in stacks for item in compute_scores(stack))
        return {
            key: Scores.failed(pipeline.failure, not any(fit.error for fit in pipeline.fits))
            if pipeline.failure
            else scores[key]
            for key, pipeline in self.results.pipeline_predictions.items()
        }

    @cached_property
    def winner(self) -> Winner | None:
        """The first of `ranking`, bias-corrected. None with fewer than two ranked pipelines."""
        return self._estimate_winner(self.ranking, self.pipeline_keys)

    @cached_property
    def winners(self) -> Mapping[str, Winner]:
        return {
            name: winner
            for name, keys in self._dataset_keys.items()
            if name in self.families
            and (winner := self._estimate_winner(self.rankings[name], keys))
        }

    @cached_property
    def within(self) -> Mapping[str, Sequence[Comparison]]:
        """The tests on each data set alone."""
        return {name: self.compare_on_dataset(name) for name in self.results.datasets}

    def compare_on_dataset(self, dataset: str) -> Sequence[Comparison]:
        if dataset not in self._stacks:
            return []
        stack, study, comparisons = self._stacks[dataset], self.results.study, []
        for family in iter_families(pipelines := self._dataset_keys[dataset], study.reference):
            keys = {name: pipelines[member][dataset] for name, member in family.members.items()}
            reasons = {n: self.scores[key][self.metric].undefined_reason for n, key in keys.items()}
            indices = {name: stack.indices[key] for name, key in keys.items() if not reasons[name]}
            tests = compare_pipelines(
                stack, self._metric, indices, family.reference, study.alternative
            )
            left_out = {name: reason for name, reason in reasons.items() if reason}
            comparisons.append(
                replace(tests, varies=family.varies, within=family.within, left_out=left_out)
            )
        return comparisons

    @cached_property
    def leaks(self) -> Sequence[Leak]:
        """One entry per leaky pipeline, under the key of its honest counterpart."""
        keys = {key._replace(leaky=False): key for key in self.results.keys if key.leaky}
        return [Leak(key, self._get_value(key), self._get_value(keys[key])) for key in keys]

    @cached_property
    def permutations(self) -> Mapping[Key, Permutation]:
        stacks = self._stacks.values() if self.results.study.permutations else ()
        tests = (run_permutation_tests(self.results, stack, self._metric) for stack in stacks)
        return dict(item for by_key in tests for item in by_key.items())

    @cached_property
    def signatures(self) -> Sequence[Signature]:
        """The selections of genes on each data set, those of its best pipelines first."""
        signatures = []
        for name, stack in self._stacks.items():
            ranks = defaultdict(
                lambda: np.inf, {e.pipeline: 1.0 * e.rank for e in self.rankings[name].entries}
            )
            signatures += sorted(
                compute_signatures(stack),
                key=lambda each: min(ranks[Pipeline(each.preprocess, m)] for m in each.methods),
            )
        return signatures

    @cached_property
    def hard_samples(self) -> Sequence[HardSample]:
        """Possibly mislabelled samples, on data sets where a pipeline is clearly above chance."""

        def is_above_chance(scores: Scores) -> bool:
            chance = BALANCED_ACCURACY.chance_level(scores.majority_rate, len(scores.per_class))
            return scores[BALANCED_ACCURACY.name].low > chance

        return [
            sample
            for stack in self._stacks.values()
            if any(is_above_chance(self.scores[key]) for key in stack.indices)
            for sample in find_hard_samples(stack)
        ]

    @cached_property
    def tuning(self) -> Mapping[Key, Mapping[str, Sequence[tuple[Any, int]]]]:
        """Tuned pipeline -> parameter -> (value, times chosen), most frequent first."""
        pipelines = (pipeline for stack in self._stacks.values() for pipeline in stack.pipelines)
        return {p.key: counts for p in pipelines if (counts := _count_tuned_values(p))}

    @cached_property
    def reliability(self) -> Mapping[Pipeline, Reliability]:
        """The ranked pipelines that give probabilities, best first, pooled over the data sets."""
        curves, predictions = {}, self.results.pipeline_predictions
        for entry in (e for e in self.ranking.entries if not np.isnan(e.means[BRIER.name])):
            runs = (
                predictions[self.pipeline_keys[entry.pipeline][n]] for n in self.ranking.datasets
            )
            parts = [compute_reliability(r.truth, r.scores) for r in runs if r.scores is not None]
            curves[entry.pipeline] = pool_bins(parts)
        return curves

    def roc(self, key: Key) -> Mapping[str, Roc]:
        """Compute each class's curve against the rest: one for two classes, none without AUC."""
        pipeline = self.results.pipeline_predictions[key]
        if pipeline.failure or (scores := pipeline.scores) is None:
            return {}
        info, truth = pipeline.info, pipeline.truth
        return {
            info.classes[code]: curve
            for code in PredictionStack(info, [pipeline]).curve_classes
            if (curve := compute_mean_curve(truth == code, pipeline.fold, scores[..., code]))
        }

    def _compare_pair(
        self, a: Pipeline, b: Pipeline, datasets: Sequence[str]
    ) -> tuple[Comparison, float, float]:
        if len(datasets) > 1:
            return super()._compare_pair(a, b, datasets)
        stack, keys = (
            self._stacks[datasets[0]],
            [self.pipeline_keys[p][datasets[0]] for p in (a, b)],
        )
        first, second = (stack.indices[key] for key in keys)
        comparison = compare_pipelines(stack, self._metric, {"a": first, "b": second})
        margin = comparison.pairs[0].margin if comparison.pairs else np.nan
        if comparison.pairs and comparison.metric != self.metric:  # It has no test of its own.
            draws = self._bootstraps[datasets[0]].in_bag
            gains = draws[:, first] - draws[:, second]
            error = np.nan if np.isnan(gains).all() else np.nanstd(gains)
            margin = float(compute_holdout_margin(stack, np.asarray(error)))
        return comparison, self._get_value(keys[0]) - self._get_value(keys[1]), margin

    def _create_stacks(self, leaky: bool) -> dict[str, PredictionStack]:
        groups: dict[str, list[PipelinePredictions]] = defaultdict(list)
        for key, pipeline in self.results.pipeline_predictions.items():
            if key.leaky == leaky and not pipeline.failure:
                groups[key.dataset].append(pipeline)
        return {name: PredictionStack(group[0].info, group) for name, group in groups.items()}

    @cached_property
    def _stacks(self) -> dict[str, PredictionStack]:
        return self._create_stacks(leaky=False)

    @cached_property
    def _bootstraps(self) -> dict[str, Bootstrap]:
        seed, names = self.results.study.seed, self.ranking.datasets
        return {name: Bootstrap.draw(self._stacks[name], self._metric, seed) for name in names}

    def _estimate_winner(self, ranking: Ranking, pipelines: PipelineKeys) -> Winner | None:
        if len(ranking.entries) < 2:
            return None
        keys, best = [pipelines[row.pipeline] for row in ranking.entries], ranking.entries[0]
        bootstraps = [
            self._bootstraps[name].take([self._stacks[name].indices[key[name]] for key in keys])
            for name in ranking.datasets
        ]
        score = correct_selection_bias(bootstraps, ranking.weights, best.score, self._metric.sign)
        # NaN means that there are too few samples for any to be out of bag.
        return None if np.isnan(score) else Winner(best.pipeline, best.score, score, len(keys))


def _count_tuned_values(pipeline: PipelinePredictions) -> dict[str, list[tuple[Any, int]]]:
    counters: dict[str, Counter[str]] = defaultdict(Counter)
    values = {}
    for fit in pipeline.fits:
        for name, value in fit.chosen.items():
            values[repr(value)] = value  # A value need not be hashable.
            counters[name][repr(value)] += 1
    return {name: [(values[v], n) for v, n in c.most_common()] for name, c in counters.items()}
