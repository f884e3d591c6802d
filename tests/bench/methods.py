"""The linear and distance methods beside scikit-learn: python tests/bench/methods.py [CASE]...

Both sides use two cores, the same data and the same folds. Each figure is scikit-learn's time
divided by mbench's. A set's column times one call in a running process, with scikit-learn's workers
already started. The last column times one whole process for all the sets.
"""

import json
import statistics
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from timing import MBENCH, print_header, print_row, select_cases, time_command

import mbench

SETS = ["colon", "srbct", "lymphoma-lenz-rchop", "lung-beer", "prostate", "colorectal-gse12225"]
FIVE = ["svm", "ridge", "knn", "naive-bayes", "shrunken-centroids"]
ONCE = "cv:folds=10,repeats=1"
DEFAULTS = {"preprocess": "none", "protocol": "cv", "permutations": 0}
CASES = {
    "together": {"methods": FIVE},
    **{name: {"methods": [name]} for name in (*FIVE, "logistic")},
    "logistic-cv": {"methods": ["logistic"], "protocol": ONCE},
    "tuned": {
        "methods": ["svm:C=0.01/0.1/1"],
        "preprocess": "f-test:k=10/50/200",
        "protocol": ONCE,
    },
    "permutations": {"methods": ["svm"], "protocol": ONCE, "permutations": 99},
}


def time_api(data, options, directory):
    """Return the median seconds of a study, and export the data with its folds."""

    def run_study():
        results = mbench.compare(data, jobs=2, **options)
        assert not results.scores.empty
        assert not results.failed
        return results

    predictions = next(iter(run_study().pipeline_predictions.values()))
    np.savez(directory / data.name, X=data.X, y=data.y, folds=predictions.fold)
    return statistics.median(timeit.repeat(run_study, number=1, repeat=3))


def time_cli(options):
    flags = [f"--{name}={options[name]}" for name in DEFAULTS if options[name]]
    methods = [f"-m{method}" for method in options["methods"]]
    return time_command([MBENCH, "compare", *SETS, "--jobs=2", *methods, *flags]).seconds


if __name__ == "__main__":
    datasets = [mbench.load(name) for name in SETS]
    titles = [f"{data.name} ({data.X.shape[0]} x {data.X.shape[1]})" for data in datasets]
    print_header("Case", *titles, "Geometric mean", "Whole process")
    for case, changes in select_cases(CASES).items():
        with tempfile.TemporaryDirectory() as temporary:
            seconds = [time_api(data, DEFAULTS | changes, Path(temporary)) for data in datasets]
            script = Path(__file__).with_name("methods_peer.py")
            peer = time_command([sys.executable, "-Wignore", script, case, temporary])
        peer_seconds = json.loads(peer.output)
        ratios = [peer_seconds[name] / each for name, each in zip(SETS, seconds, strict=True)]
        whole = peer.seconds / time_cli(DEFAULTS | changes)
        print_row(case, *ratios, statistics.geometric_mean(ratios), whole)
