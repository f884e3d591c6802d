import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import generated
import mbench
from mbench.pipeline import step_cache
from mbench.pipeline.threshold import Threshold


@pytest.fixture
def inner(monkeypatch):
    """The inner splits of each outer one."""
    splits, fit_split = {}, mbench.FittedPipeline.fit_split

    def record_splits(pipeline, cache):
        splits[cache.split.fold] = cache.split, cache.inner_splits
        return fit_split(pipeline, cache)

    monkeypatch.setattr(mbench.FittedPipeline, "fit_split", record_splits)
    return splits


@pytest.mark.parametrize(("metric", "scoring"), [("accuracy", "accuracy"), ("auc", "roc_auc")])
def test_the_choice_equals_a_grid_search_on_the_same_inner_splits(inner, metric, scoring):
    data = generated.make_dataset(n=60, p=80, signal=1)
    results = mbench.compare(
        data,
        methods="svm:C=0.001/1",
        preprocess="f-test:k=1/4/60",
        protocol="cv:folds=3,repeats=1",
        metric=metric,
    )
    for fit in results.fits:
        outer, splits = inner[fit.fold]
        assert len(splits) == step_cache.INNER_FOLDS
        pipeline = make_pipeline(*mbench.make_steps("f-test"), mbench.make_method("svm"))
        step, method = pipeline.named_steps
        grid = [{f"{step}__k": [k], f"{method}__C": [C]} for k in (1, 4, 60) for C in (0.001, 1)]
        folds = [(split.train, split.test) for split in splits]
        search = GridSearchCV(pipeline, grid, scoring=scoring, cv=folds, refit=False)
        cv_results = search.fit(data.X, data.y).cv_results_
        best = cv_results["params"][cv_results["mean_test_score"].round(9).argmax()]
        assert fit.chosen == {"f-test:k": best[f"{step}__k"], "svm:C": best[f"{method}__C"]}
        pipeline.set_params(**best).fit(data.X[outer.train], data.y[outer.train])
        assert np.array_equal(fit.predicted, pipeline.predict(data.X[outer.test]))


def test_inner_splits_stay_in_the_training_rows_and_keep_groups_whole(inner):
    groups = np.arange(60) // 3
    data = generated.make_dataset(n=60, groups=list(map(str, groups)))
    mbench.compare(data, methods="svm:C=1/2", preprocess="none", protocol="cv:folds=4,repeats=1")
    assert len(inner) == 4
    for outer, splits in inner.values():
        for split in splits:
            assert sorted([*split.train, *split.test]) == list(outer.train)
            assert not set(groups[split.train]) & set(groups[split.test])


def test_a_balanced_threshold_finds_the_small_class():
    y = (np.arange(120) < 18).astype(int)
    data = generated.make_dataset(n=120, p=2000, signal=0, y=y)
    data.X[y == 1, :60] += 0.6
    plain, balanced = (
        mbench.compare(
            data, methods="svm", preprocess="none", protocol="cv:repeats=1", threshold=threshold
        ).scores["balanced_accuracy"][0]
        for threshold in (None, "balanced")
    )
    assert plain < 0.55
    assert balanced > 0.7


def test_a_balanced_threshold_finds_the_small_classes_of_three():
    y = np.repeat([0, 1, 2], [90, 18, 18])
    data = generated.make_dataset(n=126, p=2000, classes=3, signal=0, y=y)
    data.X[y == 1, :60] += 0.7
    data.X[y == 2, 60:120] += 0.7
    study = {"methods": "ridge", "preprocess": "none", "protocol": "cv:folds=5,repeats=1"}
    plain, balanced = (
        mbench.compare(data, threshold=threshold, **study).scores["balanced_accuracy"][0]
        for threshold in (None, "balanced")
    )
    assert balanced > plain + 0.2


def test_a_threshold_predicts_only_the_classes_of_the_training_rows():
    data = generated.make_dataset(classes=3)
    data = dataclasses.replace(data, y=data.y % 2 * 2)
    results = mbench.compare(data, methods="dlda", preprocess="none", threshold="balanced")
    assert {code for fit in results.fits for code in fit.predicted} == {0, 2}


@given(st.lists(st.tuples(st.integers(-4, 4), st.booleans()), max_size=25))
def test_no_cut_between_margins_beats_the_chosen_one(rows):
    margin, second = map(np.array, zip(*rows, (-1, True), (2, False), strict=True))
    cuts = np.arange(margin.min(), margin.max()) + 0.5
    best = max(balanced_accuracy_score(second, margin > cut) for cut in cuts)
    chosen = Threshold.fit(np.column_stack([0.0 * margin, margin]), second * 1).value
    assert balanced_accuracy_score(second, margin > chosen) >= best - 1e-9
