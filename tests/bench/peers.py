"""mbench beside Weka and scikit-learn: python tests/bench/peers.py [CASE]...

Needs Debian's weka and libsvm3-java, and a JDK. All cases take about 25 minutes.
"""

import statistics
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeClassifier
from timing import MBENCH, print_header, print_row, select_cases, time_command, time_median

import mbench
from mbench.config.study import read_options
from mbench.evaluation.folds import assign_weka_folds as weka_folds
from mbench_cancer.reproduce import PAPERS_DIRECTORY

sys.path.append(str(Path(__file__).parents[1]))
from weka import oracle

STUDY = PAPERS_DIRECTORY / "hu2006.toml"
SETS = read_options(STUDY)["data"]
METHODS = "c45,random-forest,adaboost,bagging,libsvm"
HU = [f"-m{spec}" for spec in read_options(STUDY)["methods"]]
COMPARE = [MBENCH, "compare", *SETS, "--metric", "accuracy"]
RAW = [*COMPARE, "-pnone", "--protocol", "weka-cv"]
IMPORT = [sys.executable, "-c", "import sklearn.svm"]


def export_datasets(directory):
    for name in SETS:
        data = mbench.load(name)
        oracle.write_arff(data, directory / f"{name}.arff")
        np.savez(directory / name, X=data.X, y=data.y, fold=weka_folds(data.y, 10, 1))


def time_weka(directory, *jobs):
    lines = [f"{directory / name}.arff weka-cv {job} {METHODS}\n" for name in SETS for job in jobs]
    return time_command(oracle.build_command(), "".join(lines)).seconds


def time_sklearn(directory, study):
    return time_command(
        [sys.executable, Path(__file__).with_name("sklearn_peer.py"), study, directory]
    ).seconds


def time_one_tree(_):
    data = mbench.load("lung")
    models = mbench.make_method("c45"), DecisionTreeClassifier(criterion="entropy")
    return [
        statistics.median(timeit.repeat(lambda m=m: m.fit(data.X, data.y), number=1, repeat=15))
        for m in models
    ]


def time_compilation(directory):
    """The first bare run, less a later one; and the import, for scale."""
    empty = {"NUMBA_CACHE_DIR": str(directory / "kernels")}
    first, later = (time_command([MBENCH, "compare"], env=empty).seconds for _ in range(2))
    return first - later, time_median(IMPORT)


SELECTED = "gain-ratio+mdl fold"
CASES = {
    "hu-weka": lambda directory: (
        time_median([MBENCH, "reproduce", "hu2006"]),
        time_weka(directory, "none fold", "gain-ratio+mdl leaky", SELECTED),
    ),
    "raw-weka": lambda directory: (time_median([*RAW, *HU]), time_weka(directory, "none fold")),
    "raw-sklearn": lambda directory: (time_median([*RAW, *HU]), time_sklearn(directory, "hu")),
    "forest": lambda directory: (
        time_median([*RAW, "-mrandom-forest"]),
        time_sklearn(directory, "forest"),
    ),
    "selected-weka": lambda directory: (
        time_median([*COMPARE, *HU, "-pgain-ratio+mdl", "--protocol", "weka-cv:repeats=10"]),
        time_weka(directory, *[SELECTED] * 10),
    ),
    "one-tree": time_one_tree,
    "help": lambda _: (time_median([MBENCH, "--help"], 15), time_median(IMPORT)),
    "list": lambda _: (time_median([MBENCH, "list"], 15), time_median(IMPORT)),
    "bare": lambda _: (time_median([MBENCH, "compare"]), time_median(IMPORT)),
    "compilation": time_compilation,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        export_datasets(Path(temporary))
        print_header("Case", "mbench (s)", "Peer (s)", "Ratio")
        for name, case in select_cases(CASES).items():
            seconds, peer_seconds = case(Path(temporary))
            print_row(name, seconds, peer_seconds, peer_seconds / seconds)
