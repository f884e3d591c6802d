"""Selection among candidates by their out-of-fold predictions on the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.evaluation.metrics import ClassCounts, Metric, compute_losses
from mbench.evaluation.roc import compute_fold_aucs
from mbench.evaluation.splits import Split
from mbench.pipeline.estimator_adapter import Prediction
from mbench.pipeline.threshold import TIE_DECIMALS


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Predictions for the data set's `rows`, in the order of `fold`.

    Without `has_scores`, `scores` holds indicators of the predicted classes.
    """

    rows: Ints
    fold: Ints
    truth: Ints
    predicted: Ints
    scores: Floats
    has_scores: bool

    @classmethod
    def from_folds(
        cls, y: Ints, class_count: int, splits: Sequence[Split], parts: Sequence[Prediction]
    ) -> Self:
        rows = np.concatenate([split.test for split in splits])
        fold = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        predicted = np.concatenate([part.predicted for part in parts])
        has_scores = all(part.scores is not None for part in parts)
        scores = np.concatenate([part.get_scores(class_count) for part in parts])
        return cls(rows, fold, y[rows], predicted, scores, has_scores)

    def count_outcomes(self, metric: Metric) -> ClassCounts:
        """Return the folds x classes counts."""
        fold_count, class_count = int(self.fold.max()) + 1, self.scores.shape[1]
        losses = compute_losses(self.truth, self.scores) if metric.needs_probabilities else None
        counts = ClassCounts.from_predictions(
            self.truth, self.predicted, self.fold, fold_count, class_count, losses
        )
        if not (metric.needs_scores and self.has_scores):
            return counts
        members = self.truth == np.arange(class_count)[:, None]
        folds = np.tile(self.fold, (class_count, 1))
        aucs = compute_fold_aucs(members, folds, self.scores.T, fold_count).T
        return replace(counts, auc_sum=np.nan_to_num(aucs), auc_count=np.isfinite(aucs) * 1.0)


def select_candidate(
    candidates: Sequence[OutOfFold], sizes: Sequence[int], metric: Metric, positive: int | None
) -> int:
    """Return the index of the best candidate, the first on a tie.

    Of candidates with different panel `sizes`, the smallest within one standard error of the best
    is chosen instead (Breiman et al. 1984).
    """
    counts = [each.count_outcomes(metric) for each in candidates]
    values = metric.sign * np.array([metric.compute(c.sum_folds(), positive) for c in counts])
    values = np.nan_to_num(np.round(values, TIE_DECIMALS), nan=-np.inf)
    best = int(np.argmax(values))
    if len(set(sizes)) == 1:
        return best
    by_fold = metric.compute(counts[best], positive)
    by_fold = by_fold[np.isfinite(by_fold)]
    error = by_fold.std(ddof=1) / np.sqrt(len(by_fold)) if len(by_fold) > 1 else 0
    adequate = np.flatnonzero(values >= values[best] - error).tolist()
    return int(min(adequate, key=lambda index: (sizes[index], -values[index])))
