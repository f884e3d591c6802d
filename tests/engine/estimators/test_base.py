import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn import clone, config_context
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import make_pipeline

import mbench

FRAME = pd.DataFrame(np.arange(1.0, 16).reshape(3, 5), index=[7, 8, 9], columns=list("abcde"))


class FixedSelector(mbench.Selector):
    supervised, takes_missing = False, True

    def __init__(self, columns=(3, 0)):
        self.columns = columns

    def fit(self, X, y=None):
        self.read_training(X, y)
        self.columns_ = np.array(self.columns, np.intp)
        return self


class NegatingSelector(FixedSelector):
    def transform(self, X):
        return -np.asarray(super().transform(X))


@given(st.lists(st.integers(0, 4), unique=True))
def test_selector_outputs_rank_order_and_inverts_to_input_order(columns):
    frame = FRAME.replace(4.0, np.nan)
    selector = FixedSelector(columns).fit(frame)
    output, mask = selector.transform(frame), [j in columns for j in range(5)]
    assert isinstance(selector, SelectorMixin)
    assert_array_equal(output, frame.iloc[:, columns])
    assert selector.get_feature_names_out().tolist() == frame.columns[columns].tolist()
    assert selector.get_support().tolist() == mask
    assert selector.get_support(indices=True).tolist() == sorted(columns)
    assert_array_equal(selector.inverse_transform(output), np.where(mask, frame, 0))


def test_inverse_transform_rejects_wrong_column_count():
    with pytest.raises(ValueError, match="1 columns; expected 2"):
        FixedSelector().fit(FRAME).inverse_transform([[1]])


def test_get_support_requires_fit():
    with pytest.raises(NotFittedError):
        FixedSelector().get_support()


@pytest.mark.parametrize(("cls", "sign"), [(FixedSelector, 1), (NegatingSelector, -1)])
def test_clone_preserves_pandas_output(cls, sign):
    pipeline = clone(make_pipeline(cls()).set_output(transform="pandas"))
    pd.testing.assert_frame_equal(pipeline.fit_transform(FRAME), sign * FRAME[["d", "a"]])


def test_global_output_setting_yields_to_set_output_and_to_matrix_input():
    matrix = mbench.Matrix.from_array(FRAME.to_numpy())
    with config_context(transform_output="pandas"):
        assert isinstance(FixedSelector().fit_transform(FRAME), pd.DataFrame)
        assert isinstance(FixedSelector().fit_transform(matrix), mbench.Matrix)
        output = FixedSelector().set_output(transform="default").fit_transform(FRAME)
    assert isinstance(output, np.ndarray)
