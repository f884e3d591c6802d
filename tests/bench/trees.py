"""The trees beside ranger and another checkout: python tests/bench/trees.py [CASE]...

`ranger` needs Debian's r-cran-ranger. `ten-classes` and `hu2006` need `MBENCH_PEER_PYTHON`, the
interpreter of the other checkout. All cases take about four minutes.
"""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.impute import SimpleImputer
from synthetic import make_expression_dataset
from timing import MBENCH, print_header, print_row, select_cases, time_command, time_median

import mbench
from mbench.evaluation.folds import assign_weka_folds

FOREST_SETS = [
    "aml-study1",
    "prostate-lapointe",
    "srbct",
    "lung-garber",
    "ovarian-gse8842",
    "leukemia-yeoh",
    "colorectal-tcga",
    "sarcoma-nakayama",
    "breast-gse96058",
]
FOREST_OPTIONS = {"methods": "random-forest", "group": "none", "normalize": "none"}
# Both scripts print the seconds of a 10-fold cross-validation, without start-up and loading.
RANGER_SCRIPT = """
library(ranger)
prefix <- commandArgs(TRUE)[1]
samples <- read.table(paste0(prefix, ".txt"), col.names = c("y", "fold"))
path <- paste0(prefix, ".bin")
X <- matrix(readBin(path, "double", file.size(path) / 8), nrow(samples), byrow = TRUE)
colnames(X) <- paste0("g", seq_len(ncol(X)))
y <- factor(samples$y)
cat(system.time(for (fold in unique(samples$fold)) {
  test <- samples$fold == fold
  forest <- ranger(x = X[!test, ], y = y[!test], num.trees = 500, num.threads = 2,
                   oob.error = FALSE, verbose = FALSE, seed = 1)
  predict(forest, X[test, ], num.threads = 2)
})[["elapsed"]])
"""
MBENCH_SCRIPT = """
import json, statistics, sys, timeit
import numpy as np
import mbench
path, options, runs = sys.argv[1:]
X, y = np.load(path).values()
def run_study(X):
    results = mbench.compare((X, y), **json.loads(options))
    assert not results.failed
run_study(X[:, :100])  # imports, and compiles or loads the kernels
print(statistics.median(timeit.repeat(lambda: run_study(X), number=1, repeat=int(runs))))
"""


def get_peer_python():
    return os.environ.get("MBENCH_PEER_PYTHON") or sys.exit("Set MBENCH_PEER_PYTHON.")


def time_study(python, data, directory, runs=1, **options):
    np.savez(path := directory / "data.npz", data.X, data.y)
    study = json.dumps({"preprocess": "none", "protocol": "weka-cv", "jobs": 2} | options)
    return float(time_command([python, "-P", "-c", MBENCH_SCRIPT, path, study, runs]).output)


def time_ranger(data, directory):
    SimpleImputer().fit_transform(data.X).tofile(directory / "data.bin")
    np.savetxt(directory / "data.txt", np.c_[data.y, assign_weka_folds(data.y, 10, 1)], "%d")
    (script := directory / "forest.R").write_text(RANGER_SCRIPT)
    return float(time_command(["Rscript", script, directory / "data"]).output)


def compare_forests(directory):
    for name in FOREST_SETS:
        data = mbench.load(name)
        seconds = time_study(
            sys.executable, data, directory, 3, methods="random-forest", group="none"
        )
        yield name, seconds, time_ranger(data, directory)


def compare_ten_classes(directory):
    data, pythons = make_expression_dataset(300, 10_000, 10), (sys.executable, get_peer_python())
    for method in "c45", "bagging", "adaboost":
        yield method, *(time_study(python, data, directory, methods=method) for python in pythons)


def compare_hu2006(_):
    commands = MBENCH, Path(get_peer_python()).with_name("mbench")
    yield "reproduce", *(time_median([command, "reproduce", "hu2006"], 3) for command in commands)


CASES = {"ranger": compare_forests, "ten-classes": compare_ten_classes, "hu2006": compare_hu2006}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print_header("Case", "Work", "mbench (s)", "Peer (s)", "Ratio")
        for name, case in select_cases(CASES).items():
            ratios = []
            for work, seconds, peer_seconds in case(Path(temporary)):
                ratios.append(peer_seconds / seconds)
                print_row(name, work, seconds, peer_seconds, ratios[-1])
            print_row(name, "geometric mean", "", "", statistics.geometric_mean(ratios))
