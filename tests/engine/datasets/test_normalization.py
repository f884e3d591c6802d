"""Sequencing depth."""

import numpy as np
import pytest

import mbench
from mbench.datasets import audit
from null_data import get_accuracy, make_counts, make_noise, make_table, run_svm

Y = np.arange(60) % 2
COUNT_STEPS = "min-count+log-cpm"


def add_fractions(rng, counts, share):
    return (counts * np.where(rng.random(counts.shape) < share, rng.uniform(0.9, 1.1), 1)).round(3)


def divide_by_length(rng, counts):
    return 1e6 * counts / counts.sum(axis=1, keepdims=True) / rng.lognormal(3, 1, counts.shape[1])


def to_tpm(rng, counts):
    rates = divide_by_length(rng, counts)
    return 1e6 * rates / rates.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (lambda rng, X: X, COUNT_STEPS),
        (lambda rng, X: np.where(rng.random(X.shape) < 0.01, np.nan, X), COUNT_STEPS),
        (lambda rng, X: rng.poisson(np.minimum(X / 300, 8)), COUNT_STEPS),
        (lambda rng, X: add_fractions(rng, X, 0.6), COUNT_STEPS),
        (divide_by_length, "log2"),
        (to_tpm, "log2"),
        (lambda rng, X: np.log2(X + 1), None),
        (lambda rng, X: X.clip(20), None),
        (lambda rng, X: X.clip(0, 2), None),
        (lambda rng, X: np.vstack([X[:-1], [-1, *X[-1, 1:]]]), None),
        (lambda rng, X: 2 ** make_noise(rng), None),
        (lambda rng, X: rng.uniform(0, 100, X.shape), None),
    ],
)
def test_the_kind_of_data_decides_the_steps(transform, expected):
    rng = np.random.default_rng(0)
    X = transform(rng, make_counts(rng, rng.uniform(0.7, 1.4, 60)))
    data = mbench.load((X, Y))
    assert data.normalization == expected
    assert audit.find_validity_issues(data) == []


@pytest.mark.parametrize(
    "transform",
    [
        lambda rng, X: X,
        lambda rng, X: add_fractions(rng, X, 0.4),
        lambda rng, X: (X + rng.random(X.shape)) * rng.uniform(0.8, 1.2, X.shape[1]),
        lambda rng, X: np.log2(X + 1).round(3),
    ],
    ids=["integer", "estimated", "fractional", "logged"],
)
def test_depth_alone_scores_at_chance(transform):
    rng = np.random.default_rng(1)
    depths = 5 * (1 + Y) * rng.uniform(0.8, 1.25, 60)
    table = make_table(rng, transform(rng, make_counts(rng, depths)), Y)
    assert get_accuracy(run_svm(table, preprocess="f-test:k=20")) < 0.72
    assert get_accuracy(run_svm(table, preprocess="f-test:k=20", normalize="none")) > 0.95


def test_a_library_size_that_predicts_the_class_is_reported():
    rng = np.random.default_rng(0)
    [finding] = audit.find_validity_issues(mbench.load((make_counts(rng, 1 + Y), Y)))
    assert finding.startswith("Library size predicts the class: '1' has 2 times the depth of '0'.")


def test_a_small_panel_is_normalized_only_if_depth_shifts_every_gene():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    table = make_table(rng, make_counts(rng, 1 + 2 * y, 12), y)
    assert mbench.load(table).normalization == "min-count+log-cpm"
    X = make_counts(rng, np.ones(60), 12)
    X[y == 1, :3] *= 4
    assert mbench.load(make_table(rng, X, y)).normalization is None


@pytest.mark.parametrize("pseudocount", [0.5, 1])
def test_logged_estimated_counts_are_ranked_only_if_depth_differs(pseudocount):
    rng = np.random.default_rng(0)
    for depths, expected in [(1 + 0.6 * Y, "rank"), (np.ones(60), None)]:
        counts = make_counts(rng, depths) * rng.uniform(0.9, 1.1, (60, 400))
        counts[Y == 1, :40] *= 4
        assert mbench.load((np.log2(counts + pseudocount), Y)).normalization == expected


def test_unlogged_values_of_a_narrow_range_are_scaled_if_depth_differs():
    rng = np.random.default_rng(0)
    X = rng.gamma(20, rng.uniform(3, 25, 300), (60, 300))
    assert mbench.load((X, Y)).normalization is None
    assert mbench.load((X * (1 + 0.6 * Y)[:, None], Y)).normalization == "log-cpm"
