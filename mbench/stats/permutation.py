"""Label-permutation tests."""

from dataclasses import dataclass

import numpy as np

from mbench.core.arrays import Floats
from mbench.core.records import Key
from mbench.evaluation.metrics import Metric, compute_masked_mean
from mbench.evaluation.run_record import RunRecord
from mbench.stats.exact import SIGNIFICANT_DIGITS
from mbench.stats.prediction_stack import PredictionStack


@dataclass(frozen=True)
class Permutation:
    """A pipeline's score in the first repeat, against its scores on permuted labels.

    `chance` is the mean of those scores. `p` is `(b + 1) / (shuffles + 1)`, where `b` permutations
    scored as well or failed. `adjusted` uses the best pipeline of each permutation instead.
    """

    observed: float
    chance: float
    shuffles: int
    failed: int
    p: float
    adjusted: float


def run_permutation_tests(
    results: RunRecord, stack: PredictionStack, metric: Metric
) -> dict[Key, Permutation]:
    """Test the pipelines of one data set that have a score. They share their permutations."""
    observed = dict(zip(stack.indices, stack.score_repeats(metric)[:, 0].tolist(), strict=True))
    nulls: dict[Key, Floats] = {}  # Higher is better. A failure is infinite, and NaN beats nothing.
    for key, value in observed.items():
        if not np.isnan(value) and (runs := results.get_permuted_predictions(key)):
            nulls[key] = np.full(len(runs), np.inf)
            if finished := [index for index, run in enumerate(runs) if not run.failure]:
                permuted = PredictionStack(stack.info, [runs[index] for index in finished])
                nulls[key][finished] = metric.sign * permuted.score_repeats(metric)[:, 0]
    tests, maxima = {}, np.fmax.reduce(list(nulls.values()), initial=-np.inf)
    for key, null in nulls.items():
        threshold = metric.sign * observed[key] - 10.0**-SIGNIFICANT_DIGITS
        p, adjusted = ((int((n >= threshold).sum()) + 1) / (len(n) + 1) for n in (null, maxima))
        chance = metric.sign * float(compute_masked_mean(null, np.isfinite(null)))
        failed = int(np.isinf(null).sum())
        tests[key] = Permutation(observed[key], chance, len(null), failed, p, adjusted)
    return tests
