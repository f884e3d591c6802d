import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from conformance import (
    assert_passes_estimator_checks,
    assert_rejects_parameter,
    generate_expression_data,
)
from mbench import Matrix
from mbench_genes.normalisation import Impute, Log2, LogCpm, Quantile, Rank, Standardize

pytestmark = pytest.mark.filterwarnings("error")
parametrize_steps = pytest.mark.parametrize(
    "cls", [Log2, LogCpm, Quantile, Rank, Standardize, Impute]
)
tables = arrays(
    float,
    array_shapes(min_dims=2, max_dims=2, max_side=7),
    elements=st.sampled_from([np.nan, 0, 0.1, 1, 2, 30, 4000]),
)
nan = np.nan


@parametrize_steps
def test_estimator_checks(cls):
    assert_passes_estimator_checks(cls)


@parametrize_steps
@given(tables)
def test_rows_transform_independently_and_keep_missing_mask(cls, X):
    step = cls().fit(X[::2])
    batch = step.transform(X)
    assert_allclose(batch, np.vstack([step.transform(row[None]) for row in X]))
    assert_array_equal(~np.isfinite(batch), np.isnan(X) & (cls is not Impute))


@parametrize_steps
def test_nominal_columns_are_unchanged(cls):
    X, codes = np.abs(generate_expression_data(12, 5, 2)[0]), np.arange(12.0)[:, None] % 3
    mixed = Matrix.from_array(np.c_[codes, X], np.array([3, 0, 0, 0, 0, 0]), n_classes=2)
    result = cls().fit_transform(mixed)
    assert_allclose(result.dense(), np.c_[codes, cls().fit_transform(X)])
    assert (result.levels.tolist(), result.n_classes) == (mixed.levels.tolist(), 2)
    for columns in [0], []:
        subset = mixed.take_columns(np.array(columns, int))
        assert_array_equal(cls().fit_transform(subset).dense(), subset.dense())


def test_folds_share_one_computation_for_each_setting():
    full = Matrix.from_array(generate_expression_data(10, 5, 2)[0])
    first, second = full.take_rows(np.arange(5)), full.take_rows(np.arange(3, 10))
    assert Rank().fit_transform(first).values is Rank().fit_transform(second).values
    assert Log2().fit_transform(first).values is not Log2(offset=2).fit_transform(first).values


@given(tables)
def test_rank_matches_pandas(X):
    assert_allclose(Rank().fit_transform(X), pd.DataFrame(X).rank(axis=1, pct=True))


def test_rank_over_several_blocks():
    X = generate_expression_data(30, 9000, 2)[0].round()
    assert_allclose(Rank().fit_transform(X), pd.DataFrame(X).rank(axis=1, pct=True))


def test_log2():
    assert_allclose(Log2(floor=3).fit_transform([[-9, 15, nan]]), [[2, 4, nan]])
    assert_allclose(Log2(offset=0, floor=4).fit_transform([[0, 16]]), [[2, 4]])
    assert_allclose(Log2(offset=4).fit_transform([[-4, 0, 4]]), [[1, 2, 3]])
    assert_rejects_parameter(Log2(offset=0), "floor")


def test_log_cpm():
    expected = np.log2([[250_001, 750_001, nan], [1, 1, 1]])
    assert_allclose(LogCpm().fit_transform([[10, 30, nan], [0, 0, 0]]), expected)


def test_log_cpm_rejects_negative_values_only_in_view():
    full = Matrix.from_array(np.array([[1, 3], [nan, -2.5]]))
    step = LogCpm().fit(valid := full.take_rows(np.array([0])))
    assert np.isfinite(step.transform(valid).dense()).all()
    with pytest.raises(ValueError, match=r"minimum -2\.5"):
        step.transform(full)


def test_quantile_maps_samples_to_mean_sorted_training_values():
    X, _, test = generate_expression_data(20, 9000, 2)
    result = Quantile().fit(X).transform(test)
    assert_allclose(np.sort(result), np.tile(np.sort(X).mean(axis=0), (30, 1)))
    assert_array_equal(result.argsort(), test.argsort())


def test_quantile_with_ties_and_missing_values():
    step = Quantile().fit([[0, 2, 10], [nan, 4, 0], [nan, nan, nan]])
    assert_allclose(step.reference_, [0, 2, 7])
    expected = [[4.5, 4.5, 0], [7, nan, 0], [nan, 2, nan]]
    assert_allclose(step.transform([[5, 5, 1], [9, nan, 8], [nan, 1, nan]]), expected)


@pytest.mark.parametrize(
    ("step", "reference"),
    [
        (Standardize(), StandardScaler()),
        (Impute(), SimpleImputer()),
        (Impute("median"), SimpleImputer(strategy="median")),
    ],
)
def test_matches_scikit_learn_with_missing_values(step, reference):
    X, _, test = generate_expression_data(30, 20, 2)
    missing = np.random.default_rng(0).random(X.shape) < 0.2
    X[missing] = test[missing] = nan
    assert_allclose(step.fit(X).transform(test), reference.fit(X).transform(test))
