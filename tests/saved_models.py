"""The models that tests/engine/models/saved keeps for each file format.

Run this file once for a new format. Never write an old format's directory again.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import mbench
from mbench.storage.model_file import FORMAT

DIRECTORY = Path(__file__).parent / "engine/models/saved"
GENES = [f"g{index}" for index in range(12)]


def make_frame(n=30, p=12, classes=2, seed=0, signal=3.0):
    """Positive values with a mean for each gene, and the column `class`."""
    rng, y = np.random.default_rng(seed), np.arange(n) % classes
    X = rng.normal(size=(n, p)) + np.linspace(6, 12, p)
    X[np.arange(n), y] += signal
    samples = pd.Index([f"s{seed}x{row}" for row in range(n)], name="sample")
    frame = pd.DataFrame(X.round(4), samples, [f"g{index}" for index in range(p)])
    return frame.assign(**{"class": np.array(list("abcdef"))[y]})


def add_covariates(frame, seed=0):
    rng, is_second = np.random.default_rng(seed), frame["class"] == "b"
    age = (rng.normal(50, 5, len(frame)) + 15 * is_second).round()
    return frame.assign(age=age, sex=rng.choice(["female", "male"], len(frame)))


def iter_options(gene_list):
    """Yield a name and the options of models that together hold every type of the schema."""
    for name in ("majority", "knn", "naive-bayes", "dlda", "shrunken-centroids", "ridge", "svm"):
        yield name, {"method": name}
    for name in ("elastic-net", "logistic", "ensemble", "libsvm", "c45"):
        yield name, {"method": name}
    for name in ("bagging", "adaboost", "random-forest"):
        yield name, {"method": f"{name}:n_estimators=3"}
    selectors = f"genes:file={gene_list}+random-genes:k=11+variance:k=10+svm-rfe:k=9+f-test:k=8"
    steps = "min-count:count=1+impute+log-cpm+quantile+rank+log2+standardize"
    yield "steps", {"method": "dlda", "preprocess": f"{selectors}+{steps}"}
    steps = "info-gain:k=8+gain-ratio:k=6+mdl+drop-uncut"
    yield "bins", {"method": "svm:kernel=rbf", "preprocess": steps, "threshold": "balanced"}
    yield "covariates", {"method": "dlda", "covariates": "age,sex", "panel_sizes": "3,5"}


def write_models(directory):
    directory.mkdir(parents=True)
    Path("genes.txt").write_text("\n".join(GENES))
    train, test = (
        add_covariates(make_frame(n, 12, 3, seed), seed) for n, seed in ((30, 0), (6, 1))
    )
    test.to_csv(directory / "samples.csv")
    expected = {}
    for name, options in iter_options("genes.txt"):
        frame = train if "covariates" in options else train.drop(columns=["age", "sex"])
        model = mbench.fit(frame, label="class", protocol="holdout", jobs=1, **options)
        model.save(directory / f"{name}.mbench")
        expected[name] = [model.predict(test).tolist(), model.predict_proba(test).round(9).tolist()]
    Path("genes.txt").unlink()
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in expected.items())
    (directory / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write_models(DIRECTORY / f"format{FORMAT}")
