import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import StandardScaler

from mbench import ClassMoments, Matrix, Scaling
from mbench.core import matrix as matrix_module

seeds, gene_counts = st.integers(0, 10**6), st.sampled_from([1, 7, 2051, 5500])


def create_view(seed, gene_count):
    """Return 24 of 30 rows with a large mean. The other rows are NaN."""
    rng = np.random.default_rng(seed)
    values, rows = np.full((30, gene_count), np.nan), rng.permutation(30)[:24]
    values[rows] = rng.normal(1e5, 3, (24, gene_count))
    return Matrix.from_array(values).take_rows(rows)


@given(seeds, gene_counts)
def test_products_match_those_of_a_standardised_copy(seed, gene_count):
    matrix = create_view(seed, gene_count)
    scaling, expected = Scaling.from_matrix(matrix), StandardScaler().fit_transform(matrix.dense())
    gram = expected @ expected.T
    assert_allclose(scaling.scale_rows(matrix), expected, atol=1e-9)
    assert_allclose(Scaling.get_gram(matrix), gram, atol=1e-7)
    assert_allclose(scaling.project_rows(matrix, expected[:3]), gram[:, :3], atol=1e-7)
    assert_allclose(scaling.combine_rows(matrix, np.eye(24)[:3]), expected[:3], atol=1e-9)


@given(seeds, gene_counts)
def test_class_moments_match_numpy(seed, gene_count):
    matrix, labels = create_view(seed, gene_count), np.array([0, 2, 2] * 8)
    moments, rows = ClassMoments.from_matrix(matrix, labels), matrix.dense()
    assert moments.counts.tolist() == [8, 0, 16]
    assert_allclose(moments.means[2], rows[labels == 2].mean(axis=0), rtol=1e-13)
    assert_allclose(moments.squares[0], 8 * rows[labels == 0].var(axis=0))
    assert_allclose(moments.within + moments.between, 24 * rows.var(axis=0))


def test_equal_rows_get_equal_projections():
    row, weights = np.random.default_rng(0).normal(size=(2, 1, 1001))
    matrix = Matrix.from_array(row.repeat(13, axis=0))
    scores = Scaling(np.zeros(1001), np.ones(1001)).project_rows(matrix, weights)
    assert_array_equal(scores, scores[0, 0])


def test_views_share_a_result_only_for_equal_rows_and_labels():
    matrix, labels = create_view(0, 5), np.arange(24) % 2
    same, other = matrix.take_rows(np.arange(24)), matrix.take_rows(np.arange(23))
    assert Scaling.get_gram(same) is Scaling.get_gram(matrix)
    assert len(Scaling.get_gram(other)) == 23
    moments = ClassMoments.from_matrix(matrix, labels)
    assert ClassMoments.from_matrix(same, labels) is moments
    assert_array_equal(ClassMoments.from_matrix(same, 1 - labels).means, moments.means[::-1])


def test_a_large_result_is_dropped_for_the_next(monkeypatch):
    monkeypatch.setattr(matrix_module, "MAX_VIEW_BYTES", 1000)
    matrix = create_view(0, 5)
    first = Scaling.get_gram(matrix)
    assert Scaling.get_gram(matrix) is first
    Scaling.get_gram(matrix.take_rows(np.arange(23)))
    assert Scaling.get_gram(matrix) is not first


def test_mismatched_shapes_are_rejected():
    matrix = create_view(0, 5)
    with pytest.raises(ValueError, match="5 columns"):
        Scaling(np.zeros(4), np.ones(4)).scale_rows(matrix)
    with pytest.raises(ValueError, match="5 columns"):
        Scaling.from_matrix(matrix).project_rows(matrix, np.ones((1, 4)))
    with pytest.raises(ValueError, match="24 rows"):
        ClassMoments.from_matrix(matrix, np.zeros(3, int))
