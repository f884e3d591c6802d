"""Several pipelines' predictions on one data set, stacked for vectorized scoring."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from mbench.core.arrays import Bools, Floats, Ints
from mbench.evaluation.metrics import ClassCounts, Metric, compute_losses
from mbench.evaluation.roc import compute_fold_aucs
from mbench.evaluation.run_record import DatasetInfo, PipelinePredictions


class PredictionStack:
    """One or more finished pipelines of a data set. Arrays are pipelines x repeats x samples."""

    def __init__(self, info: DatasetInfo, pipelines: Sequence[PipelinePredictions]) -> None:
        self.info, self.pipelines = info, pipelines
        self.indices = {pipeline.key: index for index, pipeline in enumerate(pipelines)}
        self.predicted: Ints = np.stack([pipeline.predicted for pipeline in pipelines])
        self.fold: Ints = np.stack([pipeline.fold for pipeline in pipelines])
        self.truth = np.broadcast_to(np.stack([p.truth[None] for p in pipelines]), self.fold.shape)
        self.correct: Bools = self.predicted == self.truth
        self.tested: Bools = self.fold[0, 0] >= 0
        self.present_classes: list[int] = np.unique(info.y).tolist()
        self.positive = info.classes.index(info.positive) if info.positive in info.classes else None
        self._pooled_counts: dict[bool, ClassCounts] = {}

    @cached_property
    def units(self) -> Ints:
        """Each sample's independent unit: its group, or else itself."""
        if self.info.groups is None:
            return np.arange(len(self.info.y))
        return np.unique(np.asarray(self.info.groups), return_inverse=True)[1]

    @property
    def curve_classes(self) -> list[int]:
        """The classes with a ROC curve of their own. Two classes share one."""
        if not self.info.protocol.scores_each_fold:
            return []
        if len(classes := self.present_classes) > 2:
            return classes
        return [self.positive] if self.positive in classes else classes[-1:]

    def stack_class_scores(self, code: int) -> tuple[Bools, Ints, Floats]:
        """Return class membership, folds and scores, each as (pipelines x repeats) x samples."""
        missing, shape = np.full(self.fold.shape[1:], np.nan), (-1, len(self.info.y))
        scores = [missing if p.scores is None else p.scores[..., code] for p in self.pipelines]
        return (self.truth == code).reshape(shape), self.fold.reshape(shape), np.vstack(scores)

    @cached_property
    def losses(self) -> Floats:
        """`LOSS_METRICS` x pipelines x repeats x samples; NaN without probabilities."""
        losses = np.full((2, *self.fold.shape), np.nan)
        for index, pipeline in enumerate(self.pipelines):
            if pipeline.scores is not None:
                losses[:, index] = compute_losses(pipeline.truth, pipeline.scores)
        return losses

    @cached_property
    def counts(self) -> ClassCounts:
        """Pipelines x repeats x folds x classes. Folds too small to score alone are merged."""
        fold = self.fold if self.info.protocol.scores_each_fold else np.minimum(self.fold, 0)
        shape = int(fold.max()) + 1, len(self.info.classes)
        return ClassCounts.from_predictions(self.truth, self.predicted, fold, *shape, self.losses)

    @cached_property
    def counts_with_auc(self) -> ClassCounts:
        aucs = np.full(self.counts.support.shape, np.nan)
        for code in self.curve_classes:
            values = compute_fold_aucs(*self.stack_class_scores(code), aucs.shape[2])
            codes = self.present_classes if len(self.present_classes) == 2 else [code]
            aucs[..., codes] = values.reshape(*aucs.shape[:3], 1)
        return replace(self.counts, auc_sum=np.nan_to_num(aucs), auc_count=1.0 * ~np.isnan(aucs))

    def pool_counts(self, with_auc: bool) -> ClassCounts:
        """Return the counts as pipelines x repeats x classes."""
        if with_auc not in self._pooled_counts:
            counts = self.counts_with_auc if with_auc else self.counts
            self._pooled_counts[with_auc] = counts.sum_folds()
        return self._pooled_counts[with_auc]

    def lacks_positive_class(self, metric: Metric) -> bool:
        is_binary = len(self.present_classes) < 3
        return metric.uses_positive_class and self.positive is None and is_binary

    def score_repeats(self, metric: Metric) -> Floats:
        """Compute `metric` as pipelines x repeats."""
        values = metric.compute(self.pool_counts(metric.needs_scores), self.positive)
        return np.full_like(values, np.nan) if self.lacks_positive_class(metric) else values
