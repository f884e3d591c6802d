"""Each question through the engine: its report, saving, resuming and Dask."""

import json
from dataclasses import replace

import pandas as pd
import pytest

import mbench
from bench.question_simulations import COVARIATES, simulate_dataset

SMALL = {"methods": "dlda", "preprocess": "none", "protocol": "cv:folds=3,repeats=1", "jobs": 1}
EXPECTED = {
    "cross-study": ("transfer", "a gap of", "cross-study"),
    "leave-study-out": ("transfer", "not trained on", "transfer"),
    "cohorts": ("transfer", "on cohort2", "transfer"),
    "batches": ("batches", "held-out batches", "batches"),
    "covariates": ("added_value", "to age, stage and sex", "added-value"),
    "panels": ("panels", "smallest adequate panel", "panel-size"),
    "gene-list": ("gene_lists", "beats random lists", "gene-list"),
    "learning-curve": ("learning_curves", "The learning curve of dlda", "learning-curve"),
}
"""For each study: its key in the JSON, a phrase of its summary, and its figure."""


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    datasets = [simulate_dataset(seed, 36, 60, informative=5, effect=1.5) for seed in range(3)]
    files = [directory / f"cohort{index}.csv" for index in range(3)]
    for data, file in zip(datasets, files, strict=True):
        frame = pd.DataFrame(data.X, pd.Index(data.samples, name="sample"), data.genes)
        frame.assign(**{"class": [data.classes[code] for code in data.y]}).to_csv(file)
    (directory / "list.txt").write_text("g0\ng1\ng2\ng3\n")
    data, batches = datasets[0], [f"plate{row // 12}" for row in range(36)]
    options = {
        "cross-study": {"data": datasets, "protocol": "cross-study"},
        "leave-study-out": {"data": datasets, "protocol": "leave-study-out"},
        "cohorts": {"data": files[0], "test": files[1:]},
        "batches": {"data": replace(data, batches=batches), "protocol": "leave-batch-out"},
        "covariates": {"data": replace(data, covariates=COVARIATES)},
        "panels": {"data": data, "panel_sizes": [2, 5, 20]},
        "gene-list": {"data": data, "preprocess": f"genes:file={directory / 'list.txt'}"},
        "learning-curve": {"data": data, "learning_curve": True},
    }
    return {name: SMALL | each for name, each in options.items()}


def get_questions(results):
    assert not results.failed
    return json.loads(results.render("json"))["questions"]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_study_is_reported_saved_and_resumed(studies, name, tmp_path):
    key, phrase, figure = EXPECTED[name]
    results = mbench.compare(**studies[name], output=tmp_path)
    expected = get_questions(results)
    assert list(expected) == [key]
    assert phrase in " ".join(results.render().split())
    assert f"figures/{figure}.svg" in (tmp_path / "leaderboard.md").read_text()
    assert set(pd.read_csv(tmp_path / "questions.csv")["question"]) == {key}
    assert get_questions(mbench.open_results(tmp_path)) == expected

    journal = tmp_path / "fits.jsonl"
    lines = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join(lines[: -len(results.fits) // 2]))
    partial = mbench.open_results(tmp_path)
    assert partial.failed
    assert partial.render("markdown")
    resumed = mbench.compare(**studies[name], output=tmp_path, resume=True, figures=())
    assert get_questions(resumed) == expected


def test_dask_gives_the_local_answers(studies):
    distributed = pytest.importorskip("distributed")
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, **settings) as cluster:
        # One study for each kind of data that reaches a worker: cohorts, columns and variants.
        combined = studies["covariates"] | {"panel_sizes": [2, 5], "learning_curve": True}
        for options in studies["leave-study-out"], studies["batches"], combined:
            remote = mbench.compare(**options, scheduler=cluster.scheduler_address)
            assert get_questions(remote) == get_questions(mbench.compare(**options))


def test_a_positive_gap_is_a_worse_transfer_when_lower_is_better():
    train = simulate_dataset(0, 36, 60, informative=5, effect=3)
    reversed_labels = replace(simulate_dataset(1, 36, 60, informative=5, effect=3), name="other")
    data = [train, replace(reversed_labels, y=1 - reversed_labels.y)]
    for metric in "brier", "accuracy":
        options = SMALL | {"protocol": "cross-study", "metric": metric}
        [transfer] = get_questions(mbench.compare(data, **options))["transfer"]
        assert transfer["gap"] > 0.5


def test_no_panel_is_larger_than_the_data(studies):
    results = mbench.compare(**studies["panels"] | {"panel_sizes": [100, 500]})
    assert "panel for dlda has 60 genes" in " ".join(results.render().split())
    assert results.refit().card_.chosen == {"panel size": 60}
