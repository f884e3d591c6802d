import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from mbench import report
from mbench.config.study import Study
from mbench.core.records import Fit, Key
from mbench.evaluation.protocols import parse_protocol
from mbench.evaluation.run_record import DatasetInfo
from mbench.results import Results

MARKUP_NAMES = [
    "<script>document.title='ran'</script>",
    "<img src=x.png onerror=alert(1)>",
    "[bold red]x[/] [link](y) ![a](b)",
    "a|b `c` *d* _e_ ~~f~~ &amp;",
    r"$\frac{1$ \input{x} 50% #1 ^~",
    "=1+1",
    "\x1b[31mred\r\nline\u202e",
    "../../é β 细胞",
]


def simulate_results(
    datasets=("colon",),
    methods=("c45", "svm"),
    preprocess=("none",),
    classes=("normal", "tumour"),
    *,
    samples=40,
    repeats=2,
    folds=4,
    design="kfold",
    genes=tuple(f"gene{i}" for i in range(60)),
    failing=(),
    constant=(),
    notes=(),
    tuned=(),
    info=None,
    **study,
):
    """Simulate a run with methods of increasing accuracy. Sample 0 is mislabelled."""
    rng = np.random.default_rng(0)
    study = Study(methods={name: name for name in methods}, **study)
    y = np.minimum(np.arange(samples) * (len(classes) + 1) // samples, len(classes) - 1)
    signal_classes = np.concatenate([[1], y[1:]])
    if design != "kfold":
        repeats, folds = 1, {"loo": samples, "holdout": 1}.get(design, folds)
    specs = {"kfold": f"cv:folds={folds},repeats={repeats}", "batches": "leave-batch-out"}
    protocol = parse_protocol(specs.get(design, design))
    metadata = {
        "samples": [f"s{i}" for i in range(samples)],
        "preprocess": preprocess,
        **(info or {}),
    }
    infos = {
        name: DatasetInfo(
            name, classes, y, genes=genes, protocol=protocol, repeats=repeats,
            folds=folds, **metadata,
        )
        for name in datasets
    }  # fmt: skip
    keys = [
        Key(name, steps, leaky, method)
        for name in datasets
        for steps in preprocess
        for leaky in ([False, True] if study.show_leak and steps != "none" else [False])
        for method in methods
    ]

    def create_fit(key, permutation, repeat, fold):
        rows = np.flatnonzero((np.arange(samples) + repeat) % max(folds, 2) == fold)
        fields = (key, repeat, fold, permutation, rows, y[rows])
        if (key.dataset, key.method) in failing and fold == 0:
            return Fit(*fields, error=f"ValueError: {key.method} broke")
        effect_size = 0.8 + 2 * methods.index(key.method) / len(methods) + 1.5 * key.leaky
        scores = rng.normal(size=(len(rows), len(classes)))
        scores[np.arange(len(rows)), signal_classes[rows]] += (
            0 if permutation else effect_size + 9 * (rows == 0)
        )
        if key.method in constant:
            scores = np.tile(np.arange(len(classes), dtype=float), (len(rows), 1))
        if study.calibrate:
            scores = softmax(2 * scores, axis=1)
        selected = np.union1d([0, 1], np.arange(2, 10) * (fold + 1) ** (repeat + 1) % len(genes))
        return Fit(
            *fields,
            predicted=scores.argmax(axis=1),
            scores=scores,
            seconds=0.01
            * 2 ** (methods.index(key.method) % 7)
            * (1 + preprocess.index(key.preprocess)),
            notes=notes if fold == 0 else (),
            genes=None if key.preprocess == "none" else selected,
            chosen={"svm:C": 1.0 if fold else 100.0} if key.method in tuned else {},
        )

    fits = [
        create_fit(key, permutation, repeat, fold)
        for key in keys
        for permutation in range(1 + study.permutations * (not key.leaky))
        for repeat in range(1 if permutation else repeats)
        for fold in range(folds)
    ]
    return Results(
        study,
        infos,
        keys,
        fits,
        tuned=dict.fromkeys(tuned, study.metric),
        versions={"mbench": "0.1.0", "python": "3.11.2", "numpy": "2.4.6"},
        citations={methods[0]: "Quinlan (1993). C4.5: Programs for Machine Learning."},
    )


@pytest.fixture(scope="session")
def create_results():
    return simulate_results


@pytest.fixture(scope="session")
def merge_results():
    """Merge two runs on different data sets."""

    def merge(a, b):
        datasets = {**a.datasets, **b.datasets}
        return replace(a, datasets=datasets, keys=[*a.keys, *b.keys], fits=[*a.fits, *b.fits])

    return merge


@pytest.fixture(scope="session")
def markup_names():
    """Names that are markup, a formula, a path or a control sequence in some format."""
    return MARKUP_NAMES


@pytest.fixture(scope="session")
def markup_results():
    """A run with every report section, and MARKUP_NAMES in every user-controlled field."""
    return simulate_results(
        datasets=MARKUP_NAMES[-3:],
        methods=MARKUP_NAMES,
        preprocess=("none", MARKUP_NAMES[4]),
        classes=(MARKUP_NAMES[5], MARKUP_NAMES[0]),
        samples=24,
        repeats=1,
        genes=MARKUP_NAMES,
        failing=[(MARKUP_NAMES[-1], MARKUP_NAMES[1])],
        notes=MARKUP_NAMES[:2],
        tuned=MARKUP_NAMES[2:3],
        info={
            "samples": [f"{name}{i}" for i in range(3) for name in MARKUP_NAMES],
            "positive": MARKUP_NAMES[0],
            "findings": MARKUP_NAMES,
            "notes": MARKUP_NAMES,
            "citation": MARKUP_NAMES[4],
        },
        show_leak=True,
        calibrate=True,
    )


@pytest.fixture(scope="session")
def markup_files(markup_results):
    return dict(report.iter_report_files(markup_results))


@pytest.fixture(scope="session")
def run_program():
    """Run a program from PATH. Outside CI, skip the test if it is missing."""

    def run(name, *arguments, cwd=None):
        if not shutil.which(name) and not os.environ.get("CI"):
            pytest.skip(f"needs {name}")
        process = subprocess.run(
            [name, *map(str, arguments)],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=120,
        )
        assert process.returncode == 0, process.stdout[-2000:] + process.stderr[-2000:]
        return process.stdout

    return run
