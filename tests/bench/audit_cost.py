"""Measure the audit's CPU time against that of a default run, at two numbers of samples.

Usage: OPENBLAS_NUM_THREADS=1 python tests/bench/audit_cost.py [SAMPLES]...
"""

import sys
import time
from dataclasses import replace

import numpy as np

import mbench
from mbench.config.reading import Reading
from mbench.datasets.audit import find_validity_issues
from mbench.datasets.safeguards import apply_safeguards

GENES = 2000


def measure_cpu_seconds(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def report_cost(sample_count):
    rng = np.random.default_rng(0)
    y = np.arange(sample_count) % 2
    X = rng.normal(8, 1, (sample_count, GENES))
    X[:, :20] += y[:, None]
    # A nested annotation and a confounded one, so that the permutation tests run too.
    annotations = {
        "ward": [f"{code}-{rng.integers(4)}" for code in y],
        "origin": [f"from {code ^ (rng.random() < 0.1)}" for code in y],
    }
    data = replace(mbench.load((X, y)), annotations=annotations)
    audit = measure_cpu_seconds(lambda: find_validity_issues(apply_safeguards(data, Reading())))
    # One repeat of the default five, in this process.
    run = 5 * measure_cpu_seconds(lambda: mbench.compare(data, protocol="cv:repeats=1", jobs=1))
    return f"{sample_count} x {GENES}: audit {audit:.3f} s, run {run:.1f} s ({audit / run:.1%})"


if __name__ == "__main__":
    report_cost(20)  # Load the modules and the compiled kernels.
    for count in map(int, sys.argv[1:] or (60, 600)):
        print(report_cost(count), flush=True)
