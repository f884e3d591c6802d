"""Simulate added value, panels, gene lists, learning curves and transfer, through `mbench.compare`.

    python tests/bench/question_simulations.py [--runs N] [--methods A,B] [PART]...

Each part prints means over seeded data sets. A rate is the mean of an indicator.
"""

import argparse
import logging
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import mbench
from mbench.report.cache import get_analysis
from mbench.stats.comparison import ALPHA
from mbench.stats.questions import get_answers

COVARIATES = ("age", "stage", "sex")
PANEL_SIZES = (5, 10, 20, 50, 100)


def simulate_dataset(seed, samples=100, genes=500, informative=0, effect=1.0, clinical=0.0):
    """Two equal classes, `effect` apart in each informative gene and `clinical` in age and stage.

    Sex is noise, and a tenth of each covariate is missing.
    """
    rng = np.random.default_rng(seed)
    y = np.arange(samples) % 2
    X = rng.normal(size=(samples, genes))
    X[:, :informative] += effect * (y[:, None] - 0.5) * (-1) ** np.arange(informative)
    age, stage = rng.normal(size=(2, samples)) + clinical * (y - 0.5)
    columns = {
        "age": np.round(60 + 10 * age).astype(str),
        "stage": np.array(["I", "II", "III"])[np.digitize(stage, [-0.5, 0.5])],
        "sex": rng.choice(["F", "M"], samples),
    }
    annotations = {
        name: [None if rng.random() < 0.1 else value for value in values.tolist()]
        for name, values in columns.items()
    }
    names = [f"g{i}" for i in range(genes)], [f"s{seed}-{i}" for i in range(samples)]
    return mbench.Dataset(f"study{seed}", X, y, ["a", "b"], *names, annotations=annotations)


def shuffle_labels(data, seed):
    return replace(data, y=np.random.default_rng(seed).permutation(data.y))


def compute_answers(data, **options):
    defaults = {"methods": "dlda", "preprocess": "none", "protocol": "cv:repeats=1", "jobs": 1}
    results = mbench.compare(data, **defaults | options)
    assert not results.failed, next(fit.error for fit in results.fits if fit.error)
    return get_answers(get_analysis(results))


def measure_added_value(data, **options):
    values = compute_answers(replace(data, covariates=COVARIATES), **options).added_value
    return {
        "covariates": values[0].covariates_only.value,
        "genes": np.mean([each.genes_only.value for each in values]),
        "both": np.mean([each.combined.value for each in values]),
        "claimed": any(each.added.direction > 0 for each in values),
    }


def measure_panel(data, **options):
    curves = compute_answers(data, panel_sizes=PANEL_SIZES, **options).panels
    return {
        "at most 20 genes": np.mean([curve.size <= 20 for curve in curves]),
        "chosen": np.mean([curve.score.value for curve in curves]),
        "best point": np.mean([max(p.selected.value for p in c.points) for c in curves]),
        "random": np.mean([curve.chosen.random.value for curve in curves]),
        "all genes": np.mean([curve.all_genes.value for curve in curves]),
    }


def measure_learning_curve(data, **options):
    curve = compute_answers(data, learning_curve=True, **options).learning_curves[0]
    trends = ("rising", "probably rising", "flat", "no clear rise", "at chance")
    scores = {"half": curve.reference.score.value, "all": curve.points[-1].score.value}
    return scores | {trend: curve.trend == trend for trend in trends}


def measure_gene_list(data, **options):
    """Test the first ten genes."""
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "list.txt")
        file.write_text("\n".join(data.genes[:10]))
        options = {"preprocess": f"genes:file={file}", "protocol": "cv:folds=5,repeats=1"} | options
        tests = compute_answers(data, **options).gene_lists
    return {
        "list": np.mean([test.score for test in tests]),
        "random": np.mean([test.random_mean for test in tests]),
        "claimed": any(test.p_adjusted <= ALPHA for test in tests),
    }


def measure_shuffled_transfer(seed, **options):
    seeds = range(3 * seed, 3 * seed + 3)
    studies = [shuffle_labels(simulate_dataset(s, 60, 200, 10), s) for s in seeds]
    single, pooled = (
        compute_answers(studies, protocol=protocol, **options).transfer
        for protocol in ("cross-study", "leave-study-out")
    )
    return {
        "cross-study": np.mean([each.mean.value for each in single]),
        "diagonal": np.mean([each.cross_validation for each in single]),
        "leave-study-out": np.mean([each.mean.value for each in pooled]),
        "interval covers": np.mean([each.mean.low <= 0.5 <= each.mean.high for each in pooled]),
    }


def create_part(measure, shuffled=False, **parameters):
    def run_part(seed, **options):
        data = simulate_dataset(seed, **parameters)
        return measure(shuffle_labels(data, seed) if shuffled else data, **options)

    return run_part


PARTS = {
    "covariates-only": create_part(measure_added_value, clinical=1),
    "covariates-and-genes": create_part(measure_added_value, clinical=1, informative=20),
    "covariates-shuffled": create_part(measure_added_value, True, clinical=1, informative=20),
    "panel": create_part(measure_panel, genes=5000, informative=10),
    "panel-shuffled": create_part(measure_panel, True, genes=5000, informative=10),
    "list": create_part(measure_gene_list, informative=10),
    "list-typical": create_part(measure_gene_list, informative=500, effect=0.4),
    "list-shuffled": create_part(measure_gene_list, True, informative=10),
    "curve-rising": create_part(measure_learning_curve, samples=200, informative=50, effect=0.4),
    "curve-flat": create_part(measure_learning_curve, samples=200, genes=3, informative=3),
    "curve-shuffled": create_part(measure_learning_curve, True, informative=10),
    "transfer-shuffled": measure_shuffled_transfer,
}


def compute_means(part, runs, **options):
    return pd.DataFrame([PARTS[part](seed, **options) for seed in range(runs)]).mean().to_dict()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, metavar="PART")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--methods", default="dlda")
    arguments = parser.parse_args()
    logging.getLogger("mbench").setLevel(logging.ERROR)
    for part in arguments.parts or PARTS:
        means = compute_means(part, arguments.runs, methods=arguments.methods.split(","))
        print(f"{part}:", ", ".join(f"{k} {v:.1%}" for k, v in means.items()), flush=True)


if __name__ == "__main__":
    main()
