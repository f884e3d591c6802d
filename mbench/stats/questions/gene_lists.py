"""A fixed list of genes against random lists of its size (Venet, Dumont and Detours 2011)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mbench.core.arrays import Floats
from mbench.core.records import Key
from mbench.evaluation.metrics import get_metric
from mbench.evaluation.run_record import PipelinePredictions
from mbench.stats.analysis import Analysis
from mbench.stats.exact import SIGNIFICANT_DIGITS
from mbench.stats.prediction_stack import PredictionStack
from mbench.stats.questions.scoring import iter_variants, list_candidates


@dataclass(frozen=True)
class GeneListTest:
    """The score of a `genes:file=` pipeline, and of the same pipeline on each random list.

    Attributes
    ----------
    score : float
        On the repeats that the random lists ran on.
    random : list of float
        NaN where a draw failed or was not run, which counts against the list.
    p, p_adjusted : float
        `(b + 1) / (N + 1)`, where b of N draws score as well. The adjusted value compares with the
        best method of each draw, and is multiplied by the number of lists.
    """

    key: Key
    score: float
    random: Sequence[float]
    random_mean: float
    p: float
    p_adjusted: float


def iter_gene_list_tests(analysis: Analysis) -> Iterator[GeneListTest]:
    sign = get_metric(analysis.metric).sign
    for name, info in analysis.results.datasets.items():
        draw_count = sum(variant.kind == "random-list" for variant in info.variants)
        scores: dict[Key, Floats] = {}
        for key in list_candidates(analysis, name) if draw_count else ():
            if draws := [run for _, run in iter_variants(analysis, key, "random-list")]:
                missing = np.full(draw_count - len(draws), np.nan)
                scores[key] = np.append(_score_draws(analysis, key, draws), missing)
        by_list = defaultdict(list)
        for key, values in scores.items():
            by_list[key.preprocess].append(sign * values[1:])
        for key, values in scores.items():
            observed, random = values[0], values[1:]
            best = np.max(by_list[key.preprocess], axis=0)
            p, adjusted = (_compute_p(sign * observed, null) for null in (sign * random, best))
            mean = float(np.nanmean(random)) if np.isfinite(random).any() else np.nan
            adjusted = min(1.0, adjusted * len(by_list))
            yield GeneListTest(key, float(observed), random.tolist(), mean, p, adjusted)


def _score_draws(analysis: Analysis, key: Key, draws: Sequence[PipelinePredictions]) -> Floats:
    """Score the pipeline and then each draw, on the repeats that the draws have."""
    repeat_count = 1 + max(fit.repeat for draw in draws for fit in draw.fits)
    runs = [
        PipelinePredictions.from_fits(
            key, run.info, [fit for fit in run.fits if fit.repeat < repeat_count], repeat_count
        )
        for run in (analysis.results.pipeline_predictions[key], *draws)
    ]
    stack = PredictionStack(runs[0].info, [run for run in runs if not run.failure])
    scores = np.full(len(runs), np.nan)
    is_finished = [not run.failure for run in runs]
    scores[is_finished] = stack.score_repeats(get_metric(analysis.metric)).mean(1)
    return scores


def _compute_p(observed: float, null: Floats) -> float:
    is_worse = np.round(null - observed, SIGNIFICANT_DIGITS) < 0
    return (int((~is_worse).sum()) + 1) / (len(null) + 1)
