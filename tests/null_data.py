"""Generators of expression data without signal, under random names."""

import string

import numpy as np
import pandas as pd

import mbench


def make_names(rng, count, length=7):
    return ["".join(rng.choice(list(string.ascii_uppercase), length)) for _ in range(count)]


def make_noise(rng, rows=60, genes=400):
    """Return independent log intensities with a mean for each gene."""
    return rng.normal(8, 1.5, genes) + rng.normal(size=(rows, genes))


def make_counts(rng, depths, genes=400):
    return rng.poisson(np.outer(depths, rng.lognormal(4, 2, genes))).astype(float)


def make_table(rng, X, y, **annotations):
    """Return a frame with random sample, gene and class names, and the column `class`."""
    classes = np.array(make_names(rng, max(y) + 1))
    genes = [f"{name}{rng.integers(1, 10)}" for name in make_names(rng, X.shape[1], 5)]
    about = pd.DataFrame({"class": classes[y], **annotations})
    table = pd.concat([about, pd.DataFrame(X, columns=genes)], axis=1)
    return table.set_axis(pd.Index(make_names(rng, len(y)), name="sample"))


def run_svm(data, **options):
    options = {"preprocess": "none", "protocol": "cv:folds=5,repeats=2", "jobs": 1} | options
    return mbench.compare(data, methods="svm", **options)


def get_accuracy(results, method="svm"):
    rows = results.predictions[results.predictions["method"] == method]
    return (rows["predicted"] == rows["truth"]).mean()
