import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mbench
from mbench.stats.comparison import count_required_units

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# Hu et al. 2006, Tables 2 and 5.
PREPROCESSED = pd.DataFrame(
    {
        "c45": [84.5, 98.3, 74.5, 88.9, 88.7, 96.8, 95.2],
        "forest": [88.7, 99.5, 93.6, 98.6, 83.9, 99.2, 100],
        "adaboost": [90.7, 98.3, 89.4, 95.8, 90.3, 98.8, 95.2],
        "bagging": [85.6, 97.8, 89.4, 95.8, 90.3, 98.0, 95.2],
        "libsvm": [72.2, 100, 55.3, 100, 90.3, 100, 100],
    }
)
RAW = {
    "c45": [62.9, 95.0, 78.7, 79.2, 82.3, 95.7, 33.3],
    "forest": [61.9, 98.3, 80.9, 86.1, 75.8, 94.1, 52.4],
    "libsvm": [52.6, 82.9, 55.3, 65.3, 64.5, 87.0, 61.9],
}


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("forest", "c45", [0.0625, 0.0625]),
        ("adaboost", "c45", [0.03125, 0.03125]),
        ("bagging", "c45", [0.109375, 0.03125]),
        ("libsvm", "c45", [0.226563, 0.46875]),
        ("forest", "adaboost", [0.226563, 0.289063]),
        ("forest", "bagging", [0.0625, 0.148438]),
        ("adaboost", "bagging", [0.125, 0.125]),
        *[("libsvm", other, [0.34375, 0.5]) for other in ("forest", "adaboost", "bagging")],
    ],
)
def test_p_values_match_hu_table_2(a, b, expected):
    pair = next(p for p in mbench.compare_scores(PREPROCESSED).pairs if {p.a, p.b} == {a, b})
    assert [min(t.greater, t.less) for t in pair.tests.values()] == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize(
    ("method", "expected"),
    [("c45", [0.0625, 0.039063]), ("forest", [0.007813] * 2), ("libsvm", [0.015625] * 2)],
)
def test_preprocessing_p_values_match_hu(method, expected):
    tests = mbench.sign_test, mbench.wilcoxon_test
    actual = [test(PREPROCESSED[method], RAW[method], "greater") for test in tests]
    assert actual == pytest.approx(expected, abs=1e-6)


def test_friedman_test_equals_scipy():
    comparison = mbench.compare_scores(PREPROCESSED)
    expected = stats.friedmanchisquare(*PREPROCESSED.to_numpy().T)
    assert (comparison.friedman.statistic, comparison.friedman.p) == pytest.approx(tuple(expected))
    assert comparison.friedman.statistic == pytest.approx(8.375)
    assert comparison.mean_ranks == pytest.approx(
        dict(PREPROCESSED.rank(axis=1, ascending=False).mean())
    )


@pytest.mark.parametrize(("methods", "q"), [(3, 2.343), (5, 2.728), (10, 3.164)])
def test_critical_difference_matches_demsar_table_5(methods, q):
    frame = pd.DataFrame(np.random.default_rng(0).random((4, methods)))
    actual = mbench.compare_scores(frame, "0").friedman.critical_difference
    assert actual == pytest.approx(q * np.sqrt(methods * (methods + 1) / 24), rel=1e-3)


def test_one_sided_direction_is_independent_of_the_data():
    frame = pd.DataFrame({"weak": range(8), "strong": range(1, 9)})

    def get_result(*args, **options):
        pair = mbench.compare_scores(frame, *args, **options).pairs[0]
        return pair.tests["wilcoxon"].p, pair.better

    assert get_result(None, "greater") == (1, None)
    assert (
        get_result(None, "less")
        == get_result("strong", "greater")
        == (pytest.approx(1 / 256), "strong")
    )
    assert get_result(None, "greater", lower_is_better=True) == (pytest.approx(1 / 256), "weak")


def test_seven_datasets_suffice_for_three_pairs_but_not_ten():
    assert mbench.compare_scores(PREPROCESSED).needed == 9
    assert mbench.compare_scores(PREPROCESSED.iloc[:, :4], "c45").needed is None


@pytest.mark.parametrize("alternative", ["two-sided", "less"])
@pytest.mark.parametrize("methods", [2, 3, 5, 12])
def test_required_unit_count_is_the_minimum_for_significance(methods, alternative):
    required = count_required_units(methods * (methods - 1) // 2, alternative)
    for dataset_count in (required - 1, required):
        comparison = mbench.compare_scores(
            pd.DataFrame([range(methods)] * dataset_count), None, alternative
        )
        assert (
            any(pair.better for pair in comparison.pairs)
            == (dataset_count == required)
            == (not comparison.needed)
        )


def test_all_tied_scores_have_no_friedman_test():
    comparison = mbench.compare_scores(pd.DataFrame([[0.3, 0.1 + 0.2, 0.3]] * 4))
    assert comparison.all_tied
    assert (comparison.friedman, set(comparison.mean_ranks.values())) == (None, {2})
    assert {test.holm for pair in comparison.pairs for test in pair.tests.values()} == {1}


def test_missing_score_excludes_method_and_empty_row_excludes_dataset():
    frame = pd.DataFrame([[1, 2, None], [2, 3, 4], [None] * 3], list("xyz"), list("abc"))
    comparison = mbench.compare_scores(frame)
    assert (comparison.names, comparison.units) == (["a", "b"], ["x", "y"])
    assert comparison.left_out == {"c": "no score on x"}
    assert "reference" in mbench.compare_scores(frame, "c").untested
    assert mbench.compare_scores(frame.iloc[2:]).untested


@pytest.mark.parametrize(
    ("call", "parameter", "text"),
    [
        (
            lambda: mbench.compare_scores(PREPROCESSED, "forrest"),
            "reference",
            "Did you mean 'forest'",
        ),
        (
            lambda: mbench.compare_scores(PREPROCESSED, None, "grater"),
            "alternative",
            "Did you mean 'greater'",
        ),
        (lambda: mbench.compare_scores(PREPROCESSED.assign(x="a")), "frame", "must be numbers"),
        (
            lambda: mbench.compare_scores(PREPROCESSED.assign(x=np.inf)),
            "frame",
            "'x' on '0' is infinite",
        ),
        (lambda: mbench.compare_scores(PREPROCESSED[["c45", "c45"]]), "frame", "'c45'"),
        (lambda: mbench.sign_test([1, 2], [1]), "b", "(2,) and (1,)"),
        (lambda: mbench.wilcoxon_test([1, np.nan], [1, 2]), "a", "finite"),
    ],
)
def test_invalid_input_names_the_parameter(call, parameter, text):
    with pytest.raises(mbench.InputError) as error:
        call()
    assert error.value.parameter == parameter
    assert text in str(error.value)
