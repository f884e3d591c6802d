import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as oracle

from mbench.core.errors import InputError
from mbench.evaluation.metrics import (
    ACCURACY,
    ALL_METRICS,
    SENSITIVITY,
    SPECIFICITY,
    ClassCounts,
    get_metric,
)

labels = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30)


def count_outcomes(truth, predicted, classes=4):
    truth, predicted = np.array(truth), np.array(predicted)
    return ClassCounts.from_predictions(
        truth, predicted, np.arange(len(truth)) % 3, 3, classes
    ).sum_folds()


@given(labels)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_metrics_equal_scikit_learn(pairs):
    truth, predicted = zip(*pairs, strict=True)
    counts = count_outcomes(truth, predicted)
    assert ACCURACY.compute(counts) == pytest.approx(oracle.accuracy_score(truth, predicted))
    expected = oracle.precision_recall_fscore_support(
        truth, predicted, labels=range(4), average=None, zero_division=np.nan
    )
    for metric, values in zip(("ppv", "sensitivity", "f1"), expected, strict=False):
        np.testing.assert_allclose(get_metric(metric).compute_per_class(counts), values)
    for metric, function, defined in (
        ("balanced_accuracy", oracle.balanced_accuracy_score, len(set(truth)) > 1),
        ("mcc", oracle.matthews_corrcoef, min(len(set(truth)), len(set(predicted))) > 1),
    ):
        value = function(truth, predicted) if defined else np.nan
        assert get_metric(metric).compute(counts) == pytest.approx(value, nan_ok=True, abs=1e-12)


def test_specificity_is_the_other_class_sensitivity():
    counts = count_outcomes([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0], 2)
    assert (SENSITIVITY.compute(counts, 1), SPECIFICITY.compute(counts, 1)) == (0.5, 0.75)


def test_untested_samples_are_not_counted():
    assert ACCURACY.compute(count_outcomes([0, 1, 1], [0, -1, 1], 2)) == 1


@pytest.mark.parametrize("name", ["accuracy", "balanced_accuracy"])
def test_chance_level_is_the_score_of_the_majority_class(name):
    metric, counts = get_metric(name), count_outcomes([0, 0, 0, 1, 2], [0] * 5, 3)
    assert metric.chance_level(0.6, 3) == pytest.approx(metric.compute(counts))


def test_metrics_are_found_by_name():
    assert [get_metric(metric.name) for metric in ALL_METRICS] == ALL_METRICS
    with pytest.raises(InputError) as error:
        get_metric("acu")
    assert (error.value.parameter, error.value.value) == ("metric", "acu")
