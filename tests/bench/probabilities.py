"""Measures the calibration of `--calibrate` on expression-v1, with true and shuffled labels.

Usage: python tests/bench/probabilities.py [METHOD ...]
"""

import sys

import numpy as np

import mbench
from mbench.stats.reliability import compute_reliability, pool_bins

METHODS = ("ensemble", "svm", "dlda", "adaboost")


def measure_method(method):
    options = {"preprocess": "none", "protocol": "cv:folds=5,repeats=1", "permutations": 1}
    results = mbench.compare("expression-v1", methods=method, calibrate=True, **options)
    assert not results.failed
    runs = [run for key, run in results.pipeline_predictions.items() if key.method == method]
    error = pool_bins([compute_reliability(run.truth, run.scores) for run in runs]).error
    confidence = np.concatenate([run.scores[0].max(axis=1) for run in runs])
    is_correct = np.concatenate([run.scores[0].argmax(axis=1) == run.truth for run in runs])
    shuffled = [results.get_permuted_predictions(run.key)[0].scores[0].max(axis=1) for run in runs]
    is_sure = confidence >= 0.95
    shares = is_sure.mean(), is_correct[is_sure].mean(), (np.concatenate(shuffled) > 0.9).mean()
    return [f"`{method}`", f"{len(confidence):,}", f"{error:.3f}", *(f"{x:.1%}" for x in shares)]


if __name__ == "__main__":
    print("| Method | Predictions | ECE | P ≥ 0.95 | Correct among those | Shuffled, P > 0.9 |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in sys.argv[1:] or METHODS:
        print(f"| {' | '.join(measure_method(name))} |", flush=True)
