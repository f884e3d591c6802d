import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import mbench
from mbench.stats.exact import adjust_holm

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def run_both_tests(a, b, alternative):
    return [test(a, b, alternative) for test in (mbench.sign_test, mbench.wilcoxon_test)]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=9), st.integers(-14, 9))
def test_p_values_equal_enumeration_despite_rounding_error(pairs, exponent):
    a, b = np.array(pairs, int).reshape(-1, 2).T
    gains = (a - b)[a != b]
    flips = np.array(list(itertools.product([1, -1], repeat=len(gains))))
    expected = [
        np.mean(flips @ sizes >= np.sign(gains) @ sizes)
        for sizes in (np.ones(len(gains)), stats.rankdata(abs(gains)))
    ]
    a, b = ((values / 10 + 0.07) * 10.0**exponent for values in (a, b))
    assert (
        run_both_tests(a, b, "greater") == run_both_tests(b, a, "less") == pytest.approx(expected)
    )
    assert run_both_tests(a, b, "two-sided") == run_both_tests(b, a, "two-sided")


@pytest.mark.parametrize(("size", "method"), [(40, "exact"), (2000, "asymptotic")])
def test_many_data_sets_equal_scipy(size, method):
    gains = np.random.default_rng(0).normal(0.05, size=size)
    sign = stats.binomtest(int((gains > 0).sum()), size).pvalue
    expected = [sign, stats.wilcoxon(gains, method=method).pvalue]
    assert run_both_tests(gains, 0 * gains, "two-sided") == pytest.approx(expected, rel=1e-3)


def test_holm_adjustment():
    assert adjust_holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])
