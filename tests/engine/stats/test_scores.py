import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as oracle
from sklearn.calibration import calibration_curve

from mbench.evaluation.metrics import ALL_METRICS, ONE_CLASS_METRICS
from mbench.stats.reliability import compute_reliability
from mbench.stats.scores import score_predictions

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def get_width(score):
    return score.high - score.low


@pytest.mark.parametrize(("classes", "positive"), [(2, "A"), (2, "B"), (4, None), (4, "C")])
def test_folds_are_pooled_and_repeats_averaged(run, classes, positive):
    folds = [run.rng.permutation(70) % 5 for _ in range(3)]
    y = run.add_dataset(run.rng.integers(classes, size=70), fold=folds, positive=positive)
    key = run.add_noisy("m", 1)
    analysis = run.analyze()
    scores, pipeline = analysis.scores[key], analysis.results.pipeline_predictions[key]
    averaging = {"average": "macro", "labels": ["ABCD".index(positive)] if positive else None}
    for metric, function, options in [
        ("accuracy", oracle.accuracy_score, {}),
        ("balanced_accuracy", oracle.balanced_accuracy_score, {}),
        ("mcc", oracle.matthews_corrcoef, {}),
        ("sensitivity", oracle.recall_score, averaging),
        ("ppv", oracle.precision_score, averaging),
        ("f1", oracle.f1_score, averaging),
    ]:
        expected = np.mean([function(y, values, **options) for values in pipeline.predicted])
        assert scores[metric].value == pytest.approx(expected)

    def compute_auc(repeat, code):
        masks = (folds[repeat] == fold for fold in range(5))
        parts = [(y[rows] == code, pipeline.scores[repeat, rows, code]) for rows in masks]
        return np.mean([oracle.roc_auc_score(*part) for part in parts if part[0].any()])

    codes = averaging["labels"] if classes == 2 else range(classes)
    assert scores["auc"].value == pytest.approx(
        np.mean([compute_auc(r, c) for r in range(3) for c in codes])
    )
    confusions = [oracle.confusion_matrix(y, values) for values in pipeline.predicted]
    np.testing.assert_allclose(scores.confusion, np.mean(confusions, axis=0))
    assert scores.majority_rate == pytest.approx(np.bincount(y).max() / 70)
    assert scores.averaged == (positive is None)
    assert all(s.low < s.value < s.high for s in scores.metrics.values() if not s.undefined_reason)


def test_a_shift_between_folds_changes_no_auc(run):
    y = run.add_dataset(np.arange(40) % 2)
    scores = np.eye(2)[y] + 10 * run.folds["d"].T
    key = run.add("m", y, scores=scores[None])
    assert run.analyze().scores[key]["auc"].value == 1
    assert run.analyze().roc(key)["B"].tpr[:3].tolist() == [0, 1, 1]


def test_area_under_the_mean_curve_equals_auc(run):
    run.add_dataset(np.arange(200) % 3)
    key = run.add_noisy("m", 1)
    analysis = run.analyze()
    assert list(analysis.roc(key)) == ["A", "B", "C"]
    for name, curve in analysis.roc(key).items():
        auc = analysis.scores[key].per_class[name]["auc"].value
        assert np.trapezoid(curve.tpr, curve.fpr) == pytest.approx(auc, abs=0.01)


def test_no_positive_class_is_guessed(run):
    run.add_dataset([0] * 10 + [1] * 10)
    key = run.add_with_errors("m", [0, 1])
    scores = run.analyze().scores[key]
    assert all("--positive" in scores[metric.name].undefined_reason for metric in ONE_CLASS_METRICS)
    assert [scores.per_class[name]["sensitivity"].value for name in "AB"] == [0.8, 1]


def test_undefined_metric_is_nan_with_a_reason(run):
    y = run.add_dataset([0] * 15 + [1] * 5, fold=[np.arange(20) % 5] * 2, positive="B")
    always, once = run.add("always", 0), run.add("once", [y, 0 * y])
    scores = run.analyze().scores
    assert {
        m: s.undefined_reason for m, s in scores[always].metrics.items() if np.isnan(s.value)
    } == {
        "ppv": "never predicts 'B'",
        "mcc": "predicts only one class",
        "auc": "the method gives no scores",
        **dict.fromkeys(["brier", "log_loss"], "the method gives no probabilities (--calibrate)"),
    }
    assert (scores[always].only_class, scores[once].only_class) == ("A", None)
    assert scores[once]["ppv"].undefined_reason == "never predicts 'B' in 1 of 2 repeats"


def test_leave_one_out_has_no_auc(run):
    run.add_dataset(np.arange(20) % 2, fold=np.arange(20), protocol="loo")
    key = run.add_noisy("m", 9)
    analysis = run.analyze()
    assert "leave-one-out" in analysis.scores[key]["auc"].undefined_reason
    assert (analysis.scores[key]["accuracy"].value, analysis.roc(key)) == (1, {})


def test_failed_and_unfinished_pipelines_have_no_score(run):
    y = run.add_dataset(np.arange(20) % 2)
    failed, unfinished = run.add("failed", None), run.add("unfinished", y)
    run.fits.pop()
    scores = run.analyze().scores
    assert [score.undefined_reason for score in scores[failed].metrics.values()] == ["boom"] * len(
        ALL_METRICS
    )
    assert "not finished" in scores[unfinished]["accuracy"].undefined_reason


def test_a_class_without_samples_changes_nothing(run):
    y = run.add_dataset(np.arange(40) % 2, positive="B")
    run.add_dataset(2 * y, "wide", classes=["A", "empty", "B"], positive="B")
    scores = run.rng.random((1, 40, 2))
    a = run.add("m", scores.argmax(2), scores=scores)
    b = run.add("m", 2 * scores.argmax(2), "wide", scores=scores[..., [0, 0, 1]])
    actual = run.analyze().scores
    assert repr(actual[a].metrics) == repr(actual[b].metrics)
    assert actual[a].per_class == actual[b].per_class


def test_single_class_test_set_leaves_most_metrics_undefined(run):
    y = run.add_dataset([0, 1] * 5, fold=[0, -1] * 5, protocol="holdout", positive="B")
    key = run.add("m", y, scores=np.eye(2)[y][None])
    scores = run.analyze().scores[key]
    assert [name for name, score in scores.metrics.items() if not score.undefined_reason] == [
        "accuracy",
        "specificity",
        "brier",
        "log_loss",
    ]
    assert "all of one class" in scores["balanced_accuracy"].undefined_reason


@pytest.mark.parametrize(("protocol", "size"), [("holdout", 40), ("cv", 20)])
def test_accuracy_has_wilsons_interval(run, protocol, size):
    run.add_dataset(
        np.arange(40) % 2, fold=np.zeros(40, int) if size == 40 else None, protocol=protocol
    )
    key = run.add_with_errors("m", range(8))
    score = run.analyze().scores[key]["accuracy"]
    expected = binomtest(size * 4 // 5, size).proportion_ci(method="wilson")
    assert (score.low, score.high) == pytest.approx(tuple(expected))


def test_repeats_and_grouped_copies_do_not_narrow_intervals(run):
    fold, scores = np.arange(40) % 5, run.rng.random((1, 40, 2))
    y = run.add_dataset(np.arange(40) % 2, positive="B")
    run.add_dataset(y, "repeated", [fold] * 9, positive="B")
    run.add_dataset(
        np.tile(y, 3), "copied", np.tile(fold, 3), positive="B", groups=[*range(40)] * 3
    )
    inputs = {"d": scores, "repeated": scores.repeat(9, 0), "copied": np.tile(scores, (1, 3, 1))}
    keys = [run.add("m", values.argmax(2), name, scores=values) for name, values in inputs.items()]
    actual = run.analyze().scores
    for metric in (m for m in ALL_METRICS if not m.needs_probabilities):
        widths = [get_width(actual[key][metric.name]) for key in keys]
        assert widths == pytest.approx([widths[0]] * 3)


def test_perfect_score_has_a_nonzero_interval(run):
    run.add_dataset(np.arange(30) % 2, positive="B")
    key = run.add_noisy("m", 20)
    scores = run.analyze().scores[key]
    for score in (scores[m.name] for m in ALL_METRICS if not m.needs_probabilities):
        assert score.low < 0.9
        assert score.value == pytest.approx(1) == score.high


@pytest.mark.parametrize("class_count", [2, 4])
def test_losses_equal_scikit_learn(run, class_count):
    y, probabilities = np.arange(60) % class_count, run.rng.dirichlet([1] * class_count, 60)
    scores = score_predictions(
        list("ABCD"[:class_count]), y, probabilities.argmax(1), probabilities
    )
    for name, function in {"brier": oracle.brier_score_loss, "log_loss": oracle.log_loss}.items():
        assert scores[name].value == pytest.approx(function(y, probabilities))
        assert scores[name].low < scores[name].value < scores[name].high


@pytest.mark.parametrize("metric", ["brier", "log_loss"])
def test_lowest_loss_leads_and_wins_its_test(run, metric):
    y = run.add_dataset(np.arange(100) % 2)
    for method, confidence in {"vague": 0.6, "sharp": 0.9}.items():
        correct = confidence + run.rng.uniform(-0.05, 0.05, 100)
        run.add(
            method, y, scores=np.where(np.eye(2)[y], correct[:, None], 1 - correct[:, None])[None]
        )
    analysis = run.analyze(metric=metric)
    (pair,) = analysis.within["d"][0].pairs
    assert analysis.winner.pipeline.method == pair.better == "sharp"
    assert 0 < pair.low < pair.difference < pair.high


def test_reliability_equals_scikit_learns_curve(run):
    probabilities = run.rng.dirichlet([1, 1], 2000)
    truth = (run.rng.random(2000) < probabilities[:, 1] ** 2).astype(int)
    is_correct, confidence = probabilities.argmax(1) == truth, probabilities.max(1)
    actual = compute_reliability(truth, probabilities)
    accuracy, mean = calibration_curve(is_correct, confidence, n_bins=10, strategy="uniform")
    np.testing.assert_allclose([actual.accuracy, actual.confidence], [accuracy, mean])
    assert actual.error == pytest.approx(np.average(abs(accuracy - mean), weights=actual.counts))
