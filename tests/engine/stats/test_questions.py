"""The statistics of the four questions, on explicit predictions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from mbench.core.records import COVARIATE_BASELINE, PANEL_SIZE, Variant
from mbench.report import questions
from mbench.stats.questions import get_answers

Y = np.arange(100) % 2
HOLDOUT = {"protocol": "holdout", "fold": np.where(np.arange(100) < 60, -1, 0)}


def add_variant(run, method, variant, errors):
    """Add the fits of `variant`, which misclassify the rows `errors`; None is a failure."""
    start = len(run.fits)
    run.add(method, None) if errors is None else run.add_with_errors(method, errors)
    run.fits[start:] = [replace(fit, variant=variant) for fit in run.fits[start:]]
    info = run.datasets["d"]
    run.datasets["d"] = replace(info, variants=list(dict.fromkeys([*info.variants, variant])))


def get_summary(analysis):
    return " ".join(questions.iter_summary_sentences(analysis))


def test_a_plain_run_has_no_answers(run):
    run.add_dataset(Y)
    run.add_with_errors("svm", range(10))
    analysis = run.analyze()
    assert (questions.build_json(analysis), get_summary(analysis)) == ({}, "")
    assert questions.build_sections(analysis, {}) == questions.build_rows(analysis) == []


def test_cross_study_matrix_mean_and_gap(run):
    errors = {("A", "B"): 4, ("A", "C"): 8, ("B", "A"): 12, ("B", "C"): 16, ("C", "A"): 0}
    for (trained, tested), count in (errors | {("C", "B"): 20}).items():
        name = f"{tested} from {trained}"
        run.add_dataset(Y, name, trained_on=[trained], tested_on=tested, family=tested, **HOLDOUT)
        run.add_with_errors("svm", range(60, 60 + count), name)
    for name in "ABC":
        run.add_dataset(Y, name, trained_on=[name], tested_on=name, is_ranked=False)
        run.add_with_errors("svm", range(10), name)
    analysis = run.analyze()
    (transfer,) = get_answers(analysis).transfer
    expected = np.array([[0.9, 0.9, 0.8], [0.7, 0.9, 0.6], [1, 0.5, 0.9]])
    assert transfer.to_matrix() == pytest.approx(expected)
    assert (transfer.mean.value, transfer.gap) == pytest.approx((0.75, 0.15))
    assert "a gap of 15.0 points" in get_summary(analysis)


def test_the_choice_by_cross_validation_is_reported_even_if_it_transfers_worse(run):
    run.add_dataset(Y, "train")
    run.add_with_errors("svm", range(10), "train")
    run.add_with_errors("knn", range(30), "train")
    for name in "east", "west":
        run.add_dataset(Y, name, trained_on=["train"], tested_on=name, is_ranked=False, **HOLDOUT)
        run.add_with_errors("svm", range(60, 68), name)
        run.add("knn", Y, name)
    summary = get_summary(run.analyze())
    assert summary.startswith("Chosen by cross-validation on train, svm scores 80.0%")
    assert "on east" in summary
    assert "on west" in summary


def test_a_failed_cohort_leaves_the_mean_undefined(run):
    for name, predicted in ("A", Y), ("B", None):
        run.add_dataset(Y, name, trained_on=["other"], tested_on=name, **HOLDOUT)
        run.add("svm", predicted, name)
    analysis = run.analyze()
    assert get_answers(analysis).transfer[0].mean.undefined_reason == "B: boom"
    assert "no score on B" in get_summary(analysis)


def test_batch_scores_equal_scikit_learn(run):
    fold = np.arange(100) // 25
    run.add_dataset(Y, fold=fold, protocol="leave-batch-out", batches=[f"b{i}" for i in fold])
    predicted = np.where(fold == 3, 0, Y ^ (run.rng.random(100) < 0.2))
    run.add("svm", predicted)
    analysis = run.analyze()
    actual = {each.batch: each.score.value for each in get_answers(analysis).batches[0].batches}
    expected = {
        f"b{i}": balanced_accuracy_score(Y[fold == i], predicted[fold == i]) for i in range(4)
    }
    assert actual == pytest.approx(expected)
    assert "one class throughout 'b3'" in get_summary(analysis)


def test_added_value_is_adjusted_for_the_pipelines_tried(run):
    run.add_dataset(Y, covariates=["age"], **HOLDOUT)
    run.add_with_errors(COVARIATE_BASELINE, range(60, 67))
    run.add("svm", Y)
    (alone,) = get_answers(run.analyze()).added_value
    assert alone.added.p == pytest.approx(stats.binomtest(7, 7).pvalue)
    assert 0 < alone.added.low < alone.added.value < alone.added.high
    assert get_summary(run.analyze()).startswith("Expression adds to age")
    for method in "abc":
        run.add_with_errors(method, range(60, 66))
    best = get_answers(run.analyze()).added_value[0]
    assert (best.key.method, best.added.p_adjusted) == ("svm", pytest.approx(4 * alone.added.p))
    assert get_summary(run.analyze()).startswith("Expression does not add")


def test_a_significant_loss_is_no_added_value(run):
    run.add_dataset(Y, covariates=["age"], **HOLDOUT)
    run.add(COVARIATE_BASELINE, Y)
    run.add_with_errors("svm", range(60, 75))
    assert get_summary(run.analyze()).startswith("Expression does not add")


def test_the_panel_is_the_inner_choice_and_not_the_best_test_score(run):
    run.add_dataset(Y)
    run.add_with_errors(
        "svm", range(20), get_fields=lambda i: {"chosen": {PANEL_SIZE: 5 + 5 * (i > 2)}}
    )
    for size, error_count in (5, 18), (10, 2):
        add_variant(run, "svm", Variant("panel", size), range(error_count))
        add_variant(run, "svm", Variant("random", size), range(50))
    add_variant(run, "svm", Variant("all-genes"), None)
    analysis = run.analyze(panel_sizes=(5, 10))
    (curve,) = get_answers(analysis).panels
    assert (curve.size, curve.chosen.times_chosen, curve.score.value) == (5, 3, pytest.approx(0.8))
    assert [point.selected.value for point in curve.points] == pytest.approx([0.82, 0.98])
    assert curve.all_genes.undefined_reason == "boom"
    assert "has 5 genes" in get_summary(analysis)


def test_tied_and_failed_random_lists_count_against_the_list(run):
    run.add_dataset(Y)
    run.add_with_errors("svm", range(10))
    for draw, errors in enumerate([range(10), None, range(4), *[range(30)] * 16]):
        add_variant(run, "svm", Variant("random-list", draw), errors)
    (test,) = get_answers(run.analyze()).gene_lists
    assert (test.p, test.p_adjusted) == (4 / 20, 4 / 20)


@pytest.mark.parametrize(
    ("half", "full", "trend"),
    [
        (range(42), range(10), "rising"),
        ([*range(10), 10, 15, 21, 26, 32], range(10), "probably rising"),
        (range(10), range(10), "flat"),
        (range(0, 50, 5), range(1, 51, 5), "no clear rise"),
        (range(50), range(48), "at chance"),
    ],
)
def test_the_trend_of_a_learning_curve(run, half, full, trend):
    run.add_dataset(Y)
    run.add_with_errors("svm", full)
    add_variant(run, "svm", Variant("fraction", 0.1), None)
    add_variant(run, "svm", Variant("fraction", 0.5), half)
    (curve,) = get_answers(run.analyze(learning_curve=True)).learning_curves
    assert [point.samples for point in curve.points] == [8, 40, 80]
    assert curve.gain.value == pytest.approx((len(half) - len(full)) / 100)
    assert curve.trend == trend
