"""Each feature, by the command and from Python: python tests/bench/features.py [CASE]...

The command reads a Parquet file (ARFF, for nominal data), and is timed as a whole process. Python
is given the matrix, with its imports done. Unless a case says otherwise, it runs the default
methods, raw and after gain-ratio+mdl, under one 10-fold cross-validation. `mbench inspect` has no
Python function, so there Python times `mbench.load` and the same summary.
"""

import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import tomli_w
from synthetic import make_expression_dataset, write_parquet
from timing import MBENCH, print_header, print_row, select_cases, time_command

import mbench
from mbench.datasets.summary import summarize_dataset

sys.path.append(str(Path(__file__).parents[1]))
from weka.oracle import write_arff

SIZES = (60, 2_000), (300, 10_000)
PROTOCOL = "cv:repeats=1"
SELECTED = {"preprocess": "gain-ratio+mdl"}
QUICK_METHOD = "dlda"
QUICK = {"methods": QUICK_METHOD, "preprocess": "none"}
STUDIES = {  # how the data differs, and how the study does
    "plain": ({}, {}),
    "missing-values": ({"missing": 0.05}, {}),
    "10-classes": ({"classes": 10}, {}),
    "nominal": ({"levels": 3}, {}),
    "loo": ({}, {"protocol": "loo", **SELECTED}),
    "100-permutations": ({}, {"permutations": 100, "methods": "svm", **SELECTED}),
    "tuning": ({}, {"methods": "svm:C=0.01/1/100", "preprocess": "f-test:k=10/50/200"}),
    "threshold": ({}, {"threshold": "balanced", **SELECTED}),
    "all-methods": ({}, {"methods": "all"}),
    "by-import-path": ({}, {"methods": "sklearn.naive_bayes.GaussianNB"}),
    "output-directory": ({}, {"output": True}),
    "ensemble": ({}, QUICK | {"methods": "ensemble"}),
    "calibrate": ({}, QUICK | {"calibrate": True}),
    "covariates": ({}, QUICK | {"covariates": ["age"]}),
    "panel-sizes": ({}, QUICK | {"panel_sizes": [5, 10, 20]}),
    "learning-curve": ({}, QUICK | {"learning_curve": True}),
}


def write_data(data, directory):
    if data.categories:
        write_arff(data, file := directory / "data.arff")
    else:
        write_parquet(data, file := directory / "data.parquet")
    return file


def prepare_study(data_options, options, size, directory):
    """Return the command's arguments and the equivalent Python call, as each case does."""
    data, study = make_expression_dataset(*size, **data_options), {"protocol": PROTOCOL} | options
    output = directory / "out" if study.pop("output", False) else None
    if covariates := study.get("covariates"):
        data = replace(data, genes=[*covariates, *data.genes[len(covariates) :]])
    (directory / "study.toml").write_text(tomli_w.dumps(study))
    arguments = ["compare", write_data(data, directory), "--study", directory / "study.toml"]
    return (
        [*arguments, *(["-o", output, "--force"] if output else [])],
        lambda: mbench.compare(data, **study, output=output, force=bool(output)).render(),
    )


def save_model(data, path):
    mbench.fit(data, method=QUICK_METHOD, protocol=PROTOCOL).save(path, force=True)


def prepare_fit(size, directory):
    data, path = make_expression_dataset(*size), directory / "model.mbench"
    flags = ["-m", QUICK_METHOD, "--protocol", PROTOCOL, "-o", path, "--force"]
    return ["fit", write_data(data, directory), *flags], partial(save_model, data, path)


def prepare_predict(size, directory):
    data, path = make_expression_dataset(*size), directory / "model.mbench"
    save_model(data, path)
    new_data = replace(data, X=data.X + np.random.default_rng(1).normal(0, 0.1, size))
    arguments = ["predict", path, write_data(new_data, directory)]
    return arguments, lambda: mbench.load_model(path).predict_frame(new_data)


def prepare_inspect(size, directory):
    data = make_expression_dataset(*size)
    arguments = ["inspect", write_data(data, directory)]
    return arguments, lambda: summarize_dataset(mbench.load((data.X, data.y)))


CASES = {name: partial(prepare_study, *case) for name, case in STUDIES.items()} | {
    "fit": prepare_fit,
    "predict": prepare_predict,
    "inspect": prepare_inspect,
}


def time_command_and_api(arguments, call_api):
    start = time.perf_counter()
    call_api()
    python_seconds = time.perf_counter() - start
    return time_command([MBENCH, *arguments]).seconds, python_seconds


if __name__ == "__main__":
    print_header(
        "Case", *(f"{n} x {p:,}: {way} (s)" for n, p in SIZES for way in ("command", "Python"))
    )
    with tempfile.TemporaryDirectory() as temporary:
        for name, prepare_case in select_cases(CASES).items():
            time_command_and_api(*prepare_case((40, 100), Path(temporary)))  # compiles and imports
            times = [time_command_and_api(*prepare_case(size, Path(temporary))) for size in SIZES]
            print_row(name, *(seconds for pair in times for seconds in pair))
