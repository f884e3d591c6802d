import pickle
from itertools import pairwise
from math import log2

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.pipeline import make_pipeline

import mbench
from conformance import assert_passes_estimator_checks, assert_rejects_parameter
from mbench import Matrix
from mbench_genes.entropy import MDL, DropUncut, GainRatio, InfoGain
from mbench_genes.entropy_kernels import INITIAL_CUTS_PER_GENE

STEPS = [GainRatio, InfoGain, MDL, DropUncut]


def compute_entropy(labels):
    fractions = np.unique(labels, return_counts=True)[1] / len(labels)
    return -(fractions @ np.log2(fractions))


def enumerate_valid_cuts(x, y, for_scores):
    """Return every cut list that Fayyad and Irani's algorithm gives under some tie-breaking."""
    points = [(a + b) / 2 for a, b in pairwise(np.unique(x))]
    if not points:
        return {()}
    n, cut_lists = len(x), set()
    remaining = [
        ((x <= p).sum() * compute_entropy(y[x <= p]) + (x > p).sum() * compute_entropy(y[x > p]))
        / n
        for p in points
    ]
    for point, after in zip(points, remaining, strict=True):
        if after > min(remaining) + 1e-12:
            continue
        left, right = x <= point, x > point
        parent, *sides = (len(set(part)) * compute_entropy(part) for part in (y, y[left], y[right]))
        candidate_count = len(points) if for_scores else n - 1
        if (
            compute_entropy(y) - after
            > (log2(candidate_count) + log2(3 ** len(set(y)) - 2) - parent + sum(sides)) / n
        ):
            below, above = (enumerate_valid_cuts(x[s], y[s], for_scores) for s in (left, right))
            cut_lists |= {(*a, point, *b) for a in below for b in above}
        else:
            cut_lists.add(())
    return cut_lists


def compute_gain_and_ratio(x, y, cuts):
    known = ~np.isnan(x)
    table = np.zeros((len(cuts) + 1, y.max() + 1))
    np.add.at(table, (np.searchsorted(cuts, x[known]), y[known]), 1)
    table = table[table.any(axis=1)]
    if len(table) < 2:
        return 0, 0
    fractions = table.sum(axis=1) / known.sum()
    table += np.outer(fractions, np.bincount(y[~known], minlength=table.shape[1]))
    gain = compute_entropy(y) - fractions @ entropy(table, base=2, axis=1)
    return gain, gain / entropy(fractions, base=2)


@st.composite
def generate_tables(draw):
    """Generate five numeric columns of varying class signal, and one nominal column."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, classes = draw(st.integers(1, 60)), draw(st.sampled_from([2, 2, 3, 8]))
    y = rng.choice(classes, rows, p=rng.dirichlet(np.full(classes, 2)))
    X = rng.normal(size=(rows, 6)) + (rng.normal(size=(classes, 6)) * rng.uniform(0, 4, 6))[y]
    X = X.round(draw(st.sampled_from([0, 1, 6])))
    X[:, -1] = X[:, -1].round() % 4
    X[rng.random(X.shape) < draw(st.sampled_from([0, 0.2, 0.9]))] = np.nan
    return Matrix.from_array(X, np.array([0, 0, 0, 0, 0, 4]), n_classes=classes), y, rng


def fit_all_steps(matrix, y):
    return (
        GainRatio().fit(matrix, y).scores_.tolist(),
        InfoGain().fit(matrix, y).scores_.tolist(),
        [cuts.tolist() for cuts in MDL().fit(matrix, y).cuts_],
        DropUncut().fit(matrix).columns_.tolist(),
    )


@pytest.mark.parametrize("step", STEPS)
def test_estimator_checks(step):
    assert_passes_estimator_checks(step)


@settings(max_examples=120)
@given(generate_tables())
def test_matches_reference_implementation(table):
    matrix, y, _ = table
    ratios, gains, cuts, varying = fit_all_steps(matrix, y)
    bins = MDL().fit_transform(matrix, y).values
    for j, x in enumerate(matrix.values.T):
        known = ~np.isnan(x)
        assert (j in varying) == (len(set(x[known])) > 1)
        if matrix.levels[j]:
            options, codes = {(0.5, 1.5, 2.5)}, x
            assert cuts[j] == []
        else:
            options = enumerate_valid_cuts(x[known], y[known], for_scores=True)
            codes = np.where(known, np.searchsorted(cuts[j], x), np.nan)
            assert tuple(cuts[j]) in enumerate_valid_cuts(x[known], y[known], for_scores=False)
        assert pytest.approx((gains[j], ratios[j])) in [
            compute_gain_and_ratio(x, y, c) for c in options
        ]
        np.testing.assert_array_equal(bins[:, j], codes)


@pytest.mark.parametrize("fraction", [0.5, 0.02])
def test_two_class_bound_rejects_no_valid_cut(fraction):
    """Many genes are near the MDL threshold. A third, absent class disables the bound."""
    rng = np.random.default_rng(0)
    y = (rng.random(3000) < fraction).astype(int)
    X = rng.normal(size=(3000, 300)) + np.outer(y, rng.uniform(0, 0.2 / fraction**0.5, 300))
    two, three = (fit_all_steps(Matrix.from_array(X, n_classes=k), y) for k in (2, 3))
    assert 30 < sum(map(bool, two[2])) < 270
    assert two[2] == three[2]
    assert two[0] == pytest.approx(three[0])


@settings(max_examples=150)
@given(generate_tables())
def test_rows_outside_the_view_are_ignored(table):
    matrix, y, rng = table
    rows = rng.permutation(len(y))[: len(y) * 3 // 4 + 1]
    view = matrix.take_rows(rows)
    assert fit_all_steps(view, y[rows]) == fit_all_steps(view.with_values(view.dense()), y[rows])


@given(generate_tables(), st.sampled_from([2.0**-30, 2.0**-1000, 2.0**1019]))
def test_results_are_invariant_to_units(table, unit):
    matrix, y, _ = table
    scaled = matrix.with_values(matrix.values * np.where(matrix.levels, 1, unit / 4))
    for step in STEPS:
        expected, actual = (step().fit_transform(m, y) for m in (matrix, scaled))
        units = 1 if step is MDL else np.where(expected.levels, 1, unit / 4)
        np.testing.assert_array_equal(expected.values * units, actual.values)


def test_cut_separates_adjacent_floats():
    low = np.nextafter(1, 2)  # the midpoint of this and the next rounds upward
    X, y = np.repeat([[low], [np.nextafter(low, 2)]], 5, axis=0), np.repeat([0, 1], 5)
    assert MDL().fit_transform(X, y).ravel().tolist() == y.tolist()


def test_cut_count_may_exceed_initial_capacity():
    y = np.repeat(np.arange(2 * INITIAL_CUTS_PER_GENE), 10)
    [cuts] = MDL().fit(y[:, None], y).cuts_
    assert cuts.tolist() == (np.arange(y.max()) + 0.5).tolist()


@pytest.mark.parametrize("selector", [GainRatio, InfoGain])
@pytest.mark.parametrize("k", [1, 2, 3, 4, 5, 99])
def test_output_is_in_rank_order_with_ties_in_column_order(selector, k):
    y = np.repeat([0, 1], 10)
    noise, weak = np.arange(20) % 2, np.r_[1, y[1:]]
    X = np.c_[noise, weak, y * 7, noise, -y]
    best = [2, 4, 1, 0, 3][:k]
    np.testing.assert_array_equal(selector(k).fit_transform(X, y), X[:, best])


@pytest.mark.parametrize("k", [0, -1, 2.5, "ten", True])
def test_invalid_k_is_rejected(k):
    assert_rejects_parameter(GainRatio(k), "k")


def test_steps_accept_zero_columns():
    y = np.arange(10) % 2
    empty = DropUncut().fit_transform(MDL().fit_transform(Matrix.from_array(np.ones((10, 3))), y))
    assert [step().fit_transform(empty, y).shape for step in STEPS] == [(10, 0)] * 4


class RecordingClassifier(mbench.Classifier):
    """Stores the matrix that it receives in `fit`."""

    takes_missing = takes_nominal = True

    def fit(self, X, y):
        self.matrix_, _ = self.read_training(X, y)
        return self


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_pipeline_preserves_nominal_columns(output):
    y = np.repeat([0, 1, 2], 10)
    frame = pd.DataFrame(
        {
            "flat": np.arange(30.0) % 2,
            "site": pd.Categorical(np.where(y == 1, "north", "south"), ["south", "east", "north"]),
            "gene": np.r_[np.nan, y[1:] * 10],
        }
    )
    pipeline = make_pipeline(GainRatio(), MDL(), DropUncut(), RecordingClassifier())
    pipeline.set_output(transform=output).fit(frame, y)
    steps, received = pickle.loads(pickle.dumps(pipeline[:-1])), pipeline[-1].matrix_
    assert steps.get_feature_names_out().tolist() == ["site", "gene"]
    assert (received.levels.tolist(), received.ordered.tolist()) == ([3, 3], [False, True])
    np.testing.assert_array_equal(received.values, np.c_[2 * (y == 1), np.r_[np.nan, y[1:]]])
    np.testing.assert_array_equal(steps.transform(frame).astype(float), received.values)


def test_corrupt_cuts_are_rejected():
    step = MDL().fit([[5, 1], [2, 2], [4, 3], [3, 7], [6, 8], [1, 9]], list("aaabbb"))
    step.check_fitted_state()
    step.cuts_.starts[-1] += 1
    with pytest.raises(ValueError, match="cuts_"):
        step.check_fitted_state()
