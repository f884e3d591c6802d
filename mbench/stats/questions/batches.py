"""The score of each held-out batch under `leave-batch-out`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mbench.core.records import Key
from mbench.evaluation.metrics import ACCURACY
from mbench.evaluation.protocols import Holdout, LeaveBatchOut
from mbench.evaluation.run_record import PipelinePredictions
from mbench.stats.analysis import Analysis
from mbench.stats.questions.scoring import compute_chance_level, list_candidates, score_predictions
from mbench.stats.scores import Score


@dataclass(frozen=True)
class BatchScore:
    """One batch. Unlike most metrics, `accuracy` is defined for a batch of one class."""

    batch: str
    samples: int
    score: Score
    chance: float
    accuracy: float
    only_class: str | None


@dataclass(frozen=True)
class BatchScores:
    key: Key
    batches: Sequence[BatchScore]


def iter_batch_scores(analysis: Analysis) -> Iterator[BatchScores]:
    for name, info in analysis.results.datasets.items():
        if not isinstance(info.protocol, LeaveBatchOut):
            continue
        if not (keys := list_candidates(analysis, name)):
            continue
        runs = [analysis.results.pipeline_predictions[key] for key in keys]
        by_batch = [_score_batch(runs, fold, analysis.metric) for fold in range(info.folds)]
        yield from map(BatchScores, keys, zip(*by_batch, strict=True), strict=True)


def _score_batch(runs: Sequence[PipelinePredictions], fold: int, metric: str) -> list[BatchScore]:
    """Score one fold of each run as a holdout, since one model predicts it."""
    info, rows = runs[0].info, runs[0].fits[fold].rows
    name = info.batches[rows[0]] if info.batches else f"batch {fold + 1}"
    groups = None if info.groups is None else [info.groups[row] for row in rows]
    info = replace(info, y=info.y[rows], groups=groups, protocol=Holdout(), folds=1)
    fits = [replace(run.fits[fold], fold=0, rows=np.arange(len(rows))) for run in runs]
    holdouts = [PipelinePredictions.from_fits(fit.key, info, [fit], 1) for fit in fits]
    return [
        BatchScore(
            name,
            len(rows),
            scores[metric],
            compute_chance_level(scores, metric) if len(scores.per_class) > 1 else np.nan,
            scores[ACCURACY.name].value,
            scores.only_class,
        )
        for scores in score_predictions(holdouts)
    ]
