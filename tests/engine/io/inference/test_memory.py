"""DataFrames and arrays as input."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import mbench
from tables import (
    GENES,
    LABELS,
    SAMPLES,
    assert_expected_dataset,
    make_frame,
    make_labelled_frame,
    make_sample_sheet,
    make_values,
    use_temporary_directory,  # noqa: F401
    write_file,
)

NUMBERS = list("123456")


def test_float64_is_neither_copied_nor_modified():
    X = make_values()
    for source in (X, pd.DataFrame(X, columns=GENES, copy=False)):
        assert np.shares_memory(mbench.load((source, LABELS)).X, X)
    np.testing.assert_array_equal(X, make_values())


@pytest.mark.parametrize(
    "X",
    [
        make_values().tolist(),
        np.asfortranarray(make_values()),
        scipy.sparse.csr_array(make_values()),
    ],
)
@pytest.mark.parametrize("y", [LABELS, np.array(LABELS)[:, None], pd.Categorical(LABELS)])
def test_array_types(X, y):
    assert_expected_dataset(mbench.load((X, y)), NUMBERS)


def test_labels_option_accepts_lists_frames_and_paths():
    assert_expected_dataset(mbench.load(make_frame(), labels=LABELS))
    assert_expected_dataset(mbench.load(make_frame(), labels=make_sample_sheet().iloc[::-1]))
    assert_expected_dataset(
        mbench.load(make_frame(), labels=write_file("y.csv", make_sample_sheet()))
    )
    assert_expected_dataset(mbench.load(make_values().T, labels=LABELS, genes_in="rows"), NUMBERS)


def test_series_is_joined_by_index():
    assert_expected_dataset(mbench.load((make_frame(), pd.Series(LABELS, SAMPLES).iloc[::-1])))
    assert_expected_dataset(mbench.load((make_frame(), pd.Series(LABELS))))
    assert_expected_dataset(
        mbench.load(
            (make_frame().reset_index(), make_sample_sheet().iloc[::-1].reset_index(drop=True))
        )
    )
    assert_expected_dataset(
        mbench.load((make_frame().reset_index(), pd.Series(LABELS, SAMPLES).iloc[::-1]))
    )


def test_permuted_integer_index_is_rejected():
    X, y = make_frame().reset_index(drop=True), pd.Series(LABELS)
    for pair in [(X, y.iloc[::-1]), (X.iloc[::-1], y)]:
        with pytest.raises(mbench.InputError, match="different orders"):
            mbench.load(pair)


def test_annotation_frame_provides_groups():
    annotations = pd.DataFrame({"tissue": LABELS, "patient": np.arange(12) // 2})
    assert mbench.load((make_values(), annotations), group="patient").groups[:3] == ["0", "0", "1"]
    with pytest.raises(mbench.InputError) as caught:
        mbench.load((make_values(), LABELS), group=np.arange(12))
    assert caught.value.parameter == "group"


def test_column_dtypes():
    table = make_labelled_frame(flag=[True, False, True] * 4, when=pd.Timestamp("2024-01-05"))
    table = table.astype({"TP53": "Float64", "MYC": object, "ALB": str})
    assert_expected_dataset(mbench.load(table))
    table.loc["S03", "TP53"] = pd.NA
    table.loc["S04", "MYC"] = None
    assert np.argwhere(np.isnan(mbench.load(table).X)).tolist() == [[3, 0], [4, 2]]
    table.loc["S05", "MYC"] = "oops"
    with pytest.raises(mbench.InputError, match=r"'S05'.*'MYC'.*'oops' is not a number"):
        mbench.load(table)


def test_frame_has_samples_in_rows_if_label_count_matches():
    table = pd.DataFrame(make_values(), columns=list("abcdef")).assign(note="x")
    assert_expected_dataset(mbench.load((table, LABELS)), list("abcdef"))


def test_missing_labels_and_masked_values():
    data = mbench.load((np.ma.masked_less(make_values(), -1000), [None, np.nan, *[1.0, 2] * 5]))
    assert data.classes == ["1", "2"]
    np.testing.assert_array_equal(np.isnan(data.X), make_values()[2:] < -1000)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (make_values(), r"as \(X, y\)"),
        ((make_values(), LABELS[1:]), "12 samples, but y has 11 labels"),
        ((make_values()[0], LABELS), "samples x genes"),
        ((make_values(), np.eye(12)), "one label for each"),
        (([["a"]] * 12, LABELS), "real numbers"),
        ((make_values() * 1j, LABELS), "real numbers"),
        ((np.full((12, 2), np.inf), LABELS), "infinite"),
        ((np.empty((12, 0)), LABELS), "no genes"),
        (pd.DataFrame(), "no rows"),
        ((scipy.sparse.csr_array((900_000, 90_000)), LABELS), "exceeds the limits"),
    ],
)
def test_invalid_input_is_rejected(source, message):
    with pytest.raises(mbench.InputError, match=message):
        mbench.load(source)


def test_documented_example():
    page = (Path(__file__).parents[4] / "docs/your-data.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split("```python\n")[1].split("```")[0], names)
    assert len(set(names["data"].groups)) == 20


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_missing_values_from_r_cause_no_warning():
    X = np.random.default_rng(0).poisson(50, (20, 120)).astype(float)
    X.view(np.uint64)[0, 3] = 0x7FF00000000007A2  # R's NA is a signalling NaN.
    original = X.tobytes()
    assert np.argwhere(np.isnan(mbench.load((X, np.arange(20) % 2)).X)).tolist() == [[0, 3]]
    assert X.tobytes() == original
