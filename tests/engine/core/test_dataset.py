from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import mbench
from mbench import Dataset, InputError

X = np.random.default_rng(0).integers(0, 9, (24, 6))
Y = np.arange(24) % 2
SAMPLES = [f"s{i}" for i in range(24)]


def create_dataset(**fields):
    return replace(Dataset("t", X * 1.0, Y, ["a", "b"], list("uvwxyz"), SAMPLES), **fields)


def test_more_rows_than_labels_is_an_error():
    with pytest.raises(InputError, match="y has length 40, but X has 41 rows") as caught:
        Dataset("toy", np.zeros((41, 1)), np.arange(40) % 2, ["a", "b"], ["g"], ["s"] * 41)
    assert (caught.value.source, caught.value.parameter, caught.value.value) == ("toy", "y", 40)


@pytest.mark.parametrize(
    ("parameter", "argument", "value"),
    [
        ("X", X[0], (6,)),
        ("X", [[1, 2], [3]], None),
        ("X", np.full((24, 6), "high"), None),
        ("X", sparse.csr_array(X), None),
        ("y", Y[:, None], (24, 1)),
        ("y", Y + 1, 2),
        ("y", Y - 1, -1),
        ("y", Y / 2, 0.5),
        ("y", ["a", "b"] * 12, None),
        ("genes", ["u"], 1),
        ("samples", SAMPLES[1:], 23),
        ("test", [True], 1),
        ("test", np.arange(24), 2),
        ("groups", ["p"] * 25, 25),
        ("batches", ["b"], 1),
        ("annotations", {"sex": ["f"]}, 1),
        ("categories", {6: ["low"]}, 6),
        ("positive", "c", "c"),
    ],
)
def test_invalid_attribute_is_reported(parameter, argument, value):
    with pytest.raises(InputError) as caught:
        create_dataset(**{parameter: argument})
    assert (caught.value.parameter, caught.value.value) == (parameter, value)


@given(row=st.integers(0, 23), code=st.sampled_from([-1, 9, 0.5, np.inf]))
def test_invalid_nominal_code_is_located(row, code):
    values, categories = X * 1.0, {4: list("abcdefghi")}
    values[row, 4] = np.nan
    assert create_dataset(X=values, categories=categories).to_matrix().levels[4] == 9
    values[row, 4] = code
    with pytest.raises(InputError, match=rf"X\[{row}, 4\]") as caught:
        create_dataset(X=values, categories=categories)
    assert (caught.value.parameter, caught.value.value) == ("X", code)


def test_numeric_arrays_are_not_copied():
    values = np.asfortranarray(X, np.float32)
    assert create_dataset(X=values).X is values


@pytest.mark.parametrize(
    ("fields", "expected"),
    [  # The digests of version 0.1.0.
        ({}, "b148bb8f31c6ea00"),
        ({"X": np.asfortranarray(X * 1.0)}, "b148bb8f31c6ea00"),
        ({"genes": np.array(list("uvwxyz"))}, "b148bb8f31c6ea00"),
        ({"X": X}, "56f91d812af6c0dc"),
        ({"X": X > 3}, "7dc47a0993fcb41c"),
    ],
)
def test_digest_is_stable(fields, expected):
    assert create_dataset(**fields).compute_digest().startswith(expected)


@pytest.mark.parametrize(
    "fields",
    [
        {"X": X.tolist(), "y": Y.tolist()},
        {"X": np.asfortranarray(X), "y": Y == 1},
        {"X": pd.DataFrame(X), "y": pd.Series(Y * 1.0)},
    ],
)
def test_array_likes_give_the_same_predictions(fields):
    options = {"methods": "naive-bayes", "preprocess": "none", "protocol": "holdout", "jobs": 1}
    mask = np.arange(24) >= 16
    actual = mbench.compare(create_dataset(test=(mask * 1).tolist(), **fields), **options)
    expected = mbench.compare(create_dataset(test=mask), **options)
    pd.testing.assert_frame_equal(actual.predictions, expected.predictions)
