import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from mbench import sort_genes

NEAR_ONE = [1.0, np.nextafter(1, 2), np.nextafter(1, 0), -1.0, np.nextafter(-1, 0), 0.0, -0.0]
VALUES = st.floats(-1e300, 1e300) | st.sampled_from([*NEAR_ONE, np.nan, -np.nan])


def assert_matches_numpy_sort(values):
    genes = sort_genes(values)
    for j, column in enumerate(values.T):
        known = ~np.isnan(column)
        distinct, ranks = np.unique(column[known], return_inverse=True)
        np.testing.assert_array_equal(np.sort(genes.order[j]), np.arange(len(column)))
        np.testing.assert_array_equal(column[genes.order[j]], np.sort(column))
        np.testing.assert_array_equal(genes.ranks[known, j], ranks)
        assert (genes.ranks[~known, j] == np.iinfo(genes.ranks.dtype).max).all()
        assert genes.known[j] == known.sum()
        assert genes.closest[j] == np.diff(distinct).min(initial=np.inf)


@given(arrays(np.float64, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=VALUES))
def test_sort_matches_numpy(values):
    assert_matches_numpy_sort(values)


def test_multiple_blocks_and_uint32_indices():
    rng = np.random.default_rng(0)
    assert_matches_numpy_sort(rng.normal(size=(700, 101)).round(2))
    assert_matches_numpy_sort(rng.normal(size=(65_535, 2)))
