import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from mbench.evaluation.metrics import ALL_METRICS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def get_comparison(run, **study):
    (comparison,) = run.analyze(**study).within["d"]
    return comparison


def add_holdout(run, y, **options):
    return run.add_dataset([*y, 0], fold=[0] * len(y) + [-1], protocol="holdout", **options)


def test_corrected_t_matches_its_formula(run):
    y = run.add_dataset(np.arange(100) % 2, fold=[np.arange(100) // 10] * 3)
    keys = run.add_noisy("a", 2.5), run.add_noisy("b", 0.3)
    a, b = (run.build_results().pipeline_predictions[key].predicted.reshape(30, 10) for key in keys)
    a, b = (np.array([balanced_accuracy_score(y[:10], fold) for fold in folds]) for folds in (a, b))
    t = (a - b).mean() / np.sqrt((a - b).var(ddof=1) * (1 / 10 + 1 / 9))
    (pair,) = get_comparison(run).pairs
    assert pair.tests["corrected_t"].p == pytest.approx(2 * stats.t.sf(t, 9))
    assert (pair.better, pair.wins + pair.ties + pair.losses) == ("a", 30)
    assert get_comparison(run, alternative="less").pairs[0].better is None


@pytest.mark.parametrize("metric", [m.name for m in ALL_METRICS if not m.needs_probabilities])
def test_every_metric_is_tested_when_folds_lack_a_class(run, metric):
    run.add_dataset([1] * 14 + [0] * 186, fold=np.arange(200) % 20, positive="B")
    run.add_noisy("a", 9), run.add_noisy("b", -1.5)
    (pair,) = get_comparison(run, metric=metric).pairs
    assert (pair.better, pair.losses) == ("a", 0)


def test_folds_that_lack_a_class_tie_where_the_predictions_do(run):
    run.add_dataset([1] * 3 + [0] * 47, fold=np.arange(50) % 10)
    run.add_with_errors("a", [9]), run.add_with_errors("b", [0, 8])
    (pair,) = get_comparison(run).pairs
    assert (pair.wins, pair.ties, pair.losses) == (2, 7, 1)


@pytest.mark.parametrize("size", [5, 6])
def test_small_holdout_reports_the_required_size(run, size):
    add_holdout(run, np.arange(size) % 2)
    run.add_with_errors("a", []), run.add_with_errors("b", range(size))
    comparison = get_comparison(run)
    assert [pair.better for pair in comparison.pairs] == ["a"] * (size == 6)
    assert size == 6 or "at least 6 test samples here, not 5" in comparison.untested


def test_differences_without_variance(run):
    run.add_dataset(np.arange(40) % 2)
    (
        run.add_with_errors("a", []),
        run.add_with_errors("twin", []),
        run.add_with_errors("b", range(5)),
    )
    same, different, _ = get_comparison(run, metric="accuracy").pairs
    assert (same.tests["corrected_t"].p, same.ties) == (1, 5)
    assert different.tests["corrected_t"].p == pytest.approx(2 / 2**5)


def test_mcnemar_equals_binomial_test(run):
    add_holdout(run, np.arange(50) % 2)
    run.add_with_errors("a", [0, 1, 2]), run.add_with_errors("b", range(2, 16))
    (pair,) = get_comparison(run, metric="accuracy").pairs
    assert (pair.wins, pair.ties, pair.losses, pair.better) == (13, 35, 2, "a")
    assert list(pair.tests) == ["mcnemar"]
    assert pair.tests["mcnemar"].p == pytest.approx(stats.binomtest(2, 15).pvalue)


def test_holdout_test_depends_on_the_metric(run):
    add_holdout(run, [0] * 90 + [1] * 8)
    run.add_with_errors("careful", range(22)), run.add_with_errors("lazy", range(90, 98))
    assert get_comparison(run, metric="accuracy").pairs[0].better == "lazy"
    assert get_comparison(run).pairs[0].better == "careful"


def test_weighted_mcnemar_equals_enumeration(run):
    add_holdout(run, [0] * 7 + [1] * 5)
    run.add_with_errors("a", [0, 1, 7]), run.add_with_errors("b", [2, 8, 9, 10, 11])
    gains = np.array([-5, -5, -7, 5, 7, 7, 7, 7])
    flips = np.array(list(itertools.product([1, -1], repeat=8)))
    actual = get_comparison(run, alternative="greater").pairs[0].tests["weighted_mcnemar"].p
    assert actual == pytest.approx(np.mean(flips @ gains >= gains.sum()))


def test_mcnemar_counts_each_group_once(run):
    add_holdout(run, np.arange(40) // 20, groups=[str(row // 4) for row in range(41)])
    run.add_with_errors("a", []), run.add_with_errors("b", range(12))
    assert get_comparison(run, metric="accuracy").pairs[0].tests["mcnemar"].p == pytest.approx(
        2 / 2**3
    )


def test_holdout_reports_the_tested_metric(run):
    add_holdout(run, np.arange(50) % 2, positive="B")
    run.add_noisy("a", 2), run.add_noisy("b", 1)
    tested = [get_comparison(run, metric=metric).metric for metric in ("auc", "specificity")]
    assert tested == ["balanced_accuracy", "specificity"]


def test_leave_one_out_has_no_test(run):
    run.add_dataset(np.arange(20) % 2, fold=np.arange(20), protocol="loo")
    run.add_noisy("a", 2), run.add_noisy("b", 1)
    assert not get_comparison(run).pairs
    assert "leave-one-out" in get_comparison(run).untested


def test_batches_of_one_class_each(run):
    run.add_dataset(np.arange(60) // 30, fold=np.arange(60) // 10, protocol="leave-batch-out")
    run.add_noisy("a", 9), run.add_noisy("b", -1)
    assert get_comparison(run).pairs[0].better == "a"


def test_reference_is_compared_with_each_finished_method(run):
    run.add_dataset(np.arange(40) % 2)
    run.add_noisy("a", 1), run.add_noisy("b", 1), run.add_noisy("c", 1), run.add("failed", None)
    comparison = get_comparison(run, reference="b")
    assert [(pair.a, pair.b) for pair in comparison.pairs] == [("b", "a"), ("b", "c")]
    assert comparison.left_out == {"failed": "boom"}
