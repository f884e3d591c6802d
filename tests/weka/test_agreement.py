"""Predictions against Weka's, which record.py records."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import mbench

RECORDED = json.loads(gzip.decompress(Path(__file__).with_name("answers.json.gz").read_bytes()))
DETERMINISTIC = ("c45", "adaboost", "libsvm")
RANDOM = {"bagging": "bagging", "random-forest": "random-forest:n_estimators=10,max_features=weka"}
TIED_FOLDS = {"vote": {8}, "nominal, missing values": {9}, "tall": {1, 4}}
"""Folds where boosting leaves two classes of equal weight, and so exact ties for rows with missing
values. Weka's next error is then not the one that giving ties to the first class makes."""


def iter_folds(matrix, y, answer):
    """Yield each preprocessed fold as (train matrix, train labels, test matrix, test rows)."""
    steps, fold = mbench.make_steps(answer["preprocess"]), np.array(answer["fold"])
    if answer.get("leaky"):
        while steps:
            matrix = steps.pop(0).fit_transform(matrix, y)
    for test_fold in range(fold.max() + 1):
        train_rows, rows = np.flatnonzero(fold != test_fold), np.flatnonzero(fold == test_fold)
        train, test = matrix.take_rows(train_rows), matrix.take_rows(rows)
        for step in steps:
            train, test = step.fit_transform(train, y[train_rows]), step.transform(test)
        yield train, y[train_rows], test, rows


def find_disagreements(matrix, y, answer, methods=DETERMINISTIC):
    """Return, by method, the rows whose prediction differs from Weka's."""
    disagreements = {name: [] for name in methods if name in answer["predicted"]}
    models = {name: mbench.make_method(name) for name in disagreements}
    for train, labels, test, rows in iter_folds(matrix, y, answer):
        for name, model in models.items():
            expected = np.array(answer["predicted"][name])[rows]
            disagreements[name] += rows[model.fit(train, labels).predict(test) != expected].tolist()
    tied = TIED_FOLDS.get(Path(answer["dataset"]).stem, ())
    disagreements["adaboost"] = [
        row for row in disagreements["adaboost"] if answer["fold"][row] not in tied
    ]
    return {name: rows for name, rows in disagreements.items() if rows}


def format_test_id(answer):
    return f"{Path(answer['dataset']).stem}, {answer['preprocess']}"


@pytest.mark.parametrize("answer", RECORDED["demo"], ids=format_test_id)
def test_demo_sets(answer):
    data = mbench.load(answer["dataset"])
    assert find_disagreements(data.to_matrix(), data.y, answer) == {}


@pytest.mark.parametrize("answer", RECORDED["generated"], ids=format_test_id)
def test_generated_data(answer):
    matrix = mbench.Matrix.from_array(answer["X"], answer["levels"], n_classes=answer["classes"])
    assert find_disagreements(matrix, np.array(answer["y"]), answer) == {}


@pytest.mark.parametrize("answer", RECORDED["examples"], ids=format_test_id)
def test_weka_examples(answer):
    if not Path(answer["dataset"]).is_file():
        pytest.skip("needs Weka's example files")
    data = mbench.load(answer["dataset"])
    assert find_disagreements(data.to_matrix(), data.y, answer) == {}


@pytest.mark.parametrize("paper", ["hu2006", "tan2003"])
def test_published_studies(paper, shared, mirror):
    for answer in map(
        json.loads, (shared / f"weka/answers/{paper}.jsonl").read_text().splitlines()
    ):
        data = mbench.load(answer["dataset"])
        assert find_disagreements(data.to_matrix(), data.y, answer, ("c45", "adaboost")) == {}


def compute_mean_accuracies(answer, method, seeds):
    """Return mbench's and Weka's mean accuracy, in percent."""
    data, model = mbench.load(answer["dataset"]), mbench.make_method(RANDOM[method])
    correct_count = 0
    for train, labels, test, rows in iter_folds(data.to_matrix(), data.y, answer):
        for model.random_state in range(seeds):
            correct_count += (model.fit(train, labels).predict(test) == data.y[rows]).sum()
    mean_counts = np.array([correct_count / seeds, np.mean(answer["right_by_seed"][method])])
    return mean_counts * 100 / len(data.y)


@pytest.mark.parametrize(("method", "seeds"), [("bagging", 20), ("random-forest", 100)])
@pytest.mark.parametrize("answer", RECORDED["demo"], ids=format_test_id)
def test_randomized_methods_match_weka_accuracy(answer, method, seeds):
    actual, expected = compute_mean_accuracies(answer, method, seeds)
    assert actual == pytest.approx(expected, abs=1.5)
