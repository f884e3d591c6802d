import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as oracle

from mbench.evaluation.roc import GRID, compute_fold_aucs, compute_mean_curve

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@given(
    st.lists(
        st.tuples(st.booleans(), st.integers(-1, 2), st.sampled_from([-np.inf, 0, 0.5, 1, 2])),
        min_size=1,
        max_size=30,
    )
)
def test_fold_aucs_count_ordered_pairs(rows):
    member, fold, score = (np.array([column] * 2) for column in zip(*rows, strict=True))
    expected = []
    for index in range(3):
        positives, negatives = (
            score[0, (fold[0] == index) & side] for side in (member[0], ~member[0])
        )
        pairs = [(a > b) + (a == b) / 2 for a in positives for b in negatives]
        expected.append(np.mean(pairs) if pairs else np.nan)
    np.testing.assert_allclose(compute_fold_aucs(member, fold, 1.0 * score, 3), [expected] * 2)


@given(
    st.lists(
        st.tuples(st.booleans(), st.integers(-1, 2), st.integers(0, 4)), min_size=1, max_size=30
    )
)
def test_mean_curve_equals_mean_of_scikit_learn_curves(rows):
    member, fold, score = map(np.array, zip(*rows, strict=True))
    folds, scores = np.stack([fold, fold[::-1]]), np.stack([score, -score]) / 4
    expected = []
    for repeat, index in np.ndindex(2, 3):
        if len(set(member[mask := folds[repeat] == index])) == 2:
            fpr, tpr, _ = oracle.roc_curve(member[mask], scores[repeat, mask])
            expected.append(np.interp(GRID + 1e-9, fpr, tpr))
    curve = compute_mean_curve(member, folds, scores)
    assert (curve.folds if curve else 0) == len(expected)
    if curve:
        np.testing.assert_allclose(curve.tpr[1:], np.mean(expected, axis=0), atol=1e-6)
