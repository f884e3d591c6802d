import numpy as np
import pytest
import scipy.io
from scipy import sparse

import mbench
from tables import LABELS, make_values


@pytest.mark.parametrize("labels", [np.array(LABELS), np.array([10, 2] * 6, np.uint8)])
def test_sparse_matrix_with_text_or_numeric_labels(labels):
    scipy.io.savemat("x.mat", {"fea": sparse.csc_matrix(make_values()), "gnd": labels})
    data = mbench.load("x.mat")
    np.testing.assert_array_equal(data.X, make_values())
    assert data.y.tolist() == [1, 0] * 6


@pytest.mark.parametrize(
    ("content", "pattern"),
    [
        ({"A": make_values()}, r"got A \(12 x 6\)"),
        ({"X": make_values(), "Y": np.eye(12)}, "Y must be a vector"),
        ({"X": make_values(), "Y": np.ones(5)}, "12 samples.* 5 labels|5 labels.* 12 samples"),
        ({"X": sparse.csc_matrix((900_000, 90_000)), "Y": [1]}, "90,000"),
    ],
)
def test_invalid_file_is_rejected(content, pattern):
    scipy.io.savemat("x.mat", content, do_compression=True)
    with pytest.raises(mbench.InputError, match=pattern):
        mbench.load("x.mat")


def test_unknown_label_variable_sets_the_error_fields():
    scipy.io.savemat("x.mat", {"X": make_values(), "Y": np.arange(12) % 2})
    with pytest.raises(mbench.InputError) as error_info:
        mbench.load("x.mat", label="stage")
    assert (error_info.value.parameter, error_info.value.value) == ("label", "stage")
