"""Nothing that is fitted sees a test row."""

import dataclasses

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import generated
import mbench

ONCE = "cv:folds=5,repeats=1"
FIVE = ["c45", "bagging", "adaboost", "random-forest:n_estimators=20", "svm"]
SEEDED = ["bagging", "random-forest:n_estimators=5", "svm", "libsvm", "ridge"]


def compute_mean_scores(results, leaky=False):
    scores = results.scores[results.scores["leaky"] == leaky]
    return scores.groupby(["preprocess", "method"])["balanced_accuracy"].mean()


def test_on_shuffled_labels_honest_scores_are_at_chance_and_leaky_ones_far_above():
    data = mbench.load("srbct")
    data = dataclasses.replace(data, y=data.y % 2, classes=["a", "b"], test=None)
    results = mbench.compare(
        generated.make_shuffled_copies(data, 40),
        methods=[*FIVE, "libsvm"],
        preprocess="gain-ratio+mdl",
        protocol=ONCE,
        show_leak=True,
    )
    assert compute_mean_scores(results).between(0.47, 0.53).all()
    assert (compute_mean_scores(results, leaky=True) > 0.6).all()


@pytest.mark.parametrize("threshold", [None, "balanced"])
def test_on_shuffled_labels_tuned_pipelines_are_at_chance(threshold):
    results = mbench.compare(
        generated.make_shuffled_copies(generated.make_dataset(n=80, p=200), 30),
        methods="svm:C=0.01/100",
        preprocess="f-test:k=3/30",
        protocol="cv:folds=3,repeats=1",
        threshold=threshold,
    )
    assert compute_mean_scores(results).between(0.47, 0.53).all()


@pytest.mark.parametrize("missing", [0, 0.05])
def test_changing_test_rows_changes_no_other_prediction(missing):
    rng, test = np.random.default_rng(1), np.arange(60) >= 40
    data = generated.make_dataset(n=60, test=test)
    data.X[:] = np.exp(data.X) * 30
    data.X[rng.random(data.X.shape) < missing] = np.nan
    changed = dataclasses.replace(data, X=data.X.copy(), y=data.y.copy())
    changed.X[50:] = rng.uniform(0, 200, (10, 30))
    changed.X[59, :5] = np.nan
    changed.y[40:] = 1 - data.y[40:]
    steps = ["none", "gain-ratio:k=9+mdl", "quantile+f-test:k=3/9", "log-cpm+variance:k=9"]
    before, after = (
        mbench.compare(
            each,
            methods=[*FIVE, "libsvm", "knn", "ridge", "shrunken-centroids"],
            preprocess=steps,
            protocol="holdout",
            threshold="balanced",
        ).predictions.drop(columns="truth")
        for each in (data, changed)
    )
    assert len(before) == 20 * 9 * 4
    assert_frame_equal(before[before["row"] < 50], after[after["row"] < 50], rtol=1e-9)


def test_jobs_order_names_and_other_methods_change_nothing():
    data = generated.make_dataset(classes=3)
    study = {"preprocess": ["none", "random-genes:k=9+mdl"], "protocol": ONCE}

    def predictions(data, methods, **options):
        frame = mbench.compare(data, methods=methods, **study, **options).predictions
        frame = frame[frame["method"].isin(SEEDED)].drop(columns="dataset")
        return frame.sort_values(["preprocess", "method", "row"], ignore_index=True)

    alone = predictions(data, SEEDED, jobs=1)
    renamed = dataclasses.replace(data, name="other")
    assert_frame_equal(
        alone, predictions(renamed, ["knn", *SEEDED[::-1]], jobs=4), check_exact=True
    )
    assert_frame_equal(alone, predictions(data, SEEDED, jobs=1, timeout=600), check_exact=True)
    assert not alone.equals(predictions(data, SEEDED, seed=1))


def test_a_spec_with_explicit_defaults_is_the_same_method():
    methods = ["bagging", "bagging:voting=soft,n_estimators=10"]
    results = mbench.compare(generated.make_dataset(), methods=methods, preprocess="none")
    plain, spelled = (predictions.scores for predictions in results.pipeline_predictions.values())
    assert np.array_equal(plain, spelled)


def test_grouping_removes_a_false_discovery():
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(60), 2)
    data = generated.make_dataset(n=120, p=200, signal=0, y=patients % 2)
    data.X[:] += 2 * rng.normal(size=(60, 200))[patients]
    grouped = dataclasses.replace(data, name="grouped", groups=[f"p{i}" for i in patients])
    results = mbench.compare([data, grouped], methods="svm", preprocess="none", protocol=ONCE)
    ungrouped_auc, grouped_auc = results.scores["auc"]
    assert ungrouped_auc > 0.8
    assert grouped_auc < 0.65


def test_the_batch_baseline_sees_only_the_batch():
    data = generated.make_dataset(signal=0)
    data = dataclasses.replace(data, batches=["ab"[code] for code in data.y])
    scores = mbench.compare(data, methods="dlda", preprocess="none").scores.set_index("method")
    assert scores.loc["batch-only", "accuracy"] == 1
    assert scores.loc["dlda", "accuracy"] < 0.7


def test_permutations_refit_the_preprocessing():
    sets = [generated.make_dataset(p=300, signal=s, name=f"signal{s}") for s in (3, 0)]
    results = mbench.compare(
        sets, methods="dlda", preprocess="f-test:k=5", protocol=ONCE, permutations=39
    )
    strong, none = results.scores["permutation_p"]
    assert strong == 1 / 40
    assert none > 0.05
    permuted = results.get_permuted_predictions(results.keys[0])
    assert (
        0.45
        < np.mean([predictions.predicted == predictions.truth for predictions in permuted])
        < 0.55
    )
