"""Separation of features from other columns."""

import numpy as np
import pandas as pd
import pytest

import mbench
from tables import (
    GENES,
    LABELS,
    assert_expected_dataset,
    get_input_error,
    get_labels,
    join_notes,
    load_content,
    make_labelled_frame,
    make_values,
    use_temporary_directory,  # noqa: F401
)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("ID", range(100, 112)),
        ("Unnamed: 0", range(12)),
        ("patient_no", range(5, 17)),
        ("batch", [1, 2, 3] * 4),
        ("remark", ["fine", "redo", "3", ""] * 3),
        ("scanned", ["2024-01-05", "05.01.2024"] * 6),
        ("diagnosis", ["T", "N"] * 6),
        ("os_months", np.linspace(1, 50, 12)),
        ("m1", [1, 0] * 6),
        ("m2", [0.25, 7.5, np.nan, 7.5] * 3),
        ("Total", make_values().sum(axis=1)),
    ],
)
@pytest.mark.parametrize("index", [0, 3, 7])
def test_ids_text_and_label_copies_are_not_features(name, cells, index):
    table = make_labelled_frame()
    table.insert(index, name, list(cells))
    for data in (
        load_content(table),
        mbench.load(table),
        load_content(table.T.rename_axis("gene")),
    ):
        assert_expected_dataset(data)
        assert f"'{name}'" in join_notes(data)


def test_genes_named_like_annotations_are_kept():
    names = ["IDS", "ID1", "y", "GC", "BID", "type"]
    assert_expected_dataset(
        load_content(make_labelled_frame().set_axis([*names, "class"], axis=1)), names
    )
    counts = np.random.default_rng(0).integers(0, 9000, (12, 4))
    table = pd.DataFrame(counts, columns=["IDS", "ID1", "GC", "BID"]).assign(label=LABELS)
    np.testing.assert_array_equal(load_content(table).X, counts)


def test_numeric_trait_of_an_ordinary_table_is_kept_and_reported():
    data = load_content(make_labelled_frame().add_prefix("x_").assign(age=range(40, 52)))
    assert data.genes[-1] == "age"
    assert "perhaps not genes: 'age'" in join_notes(data)


def test_ignore_drops_columns_rows_and_samples():
    table = make_labelled_frame(score=[1.5, "oops"] * 6)
    assert_expected_dataset(load_content(table, ignore="score"))
    assert_expected_dataset(load_content(table.T.rename_axis("gene"), ignore="score"))
    data = load_content(make_labelled_frame().T.rename_axis("gene"), ignore=["S00", "myc"])
    assert (data.X.shape, data.samples[0]) == ((11, 5), "S01")
    error = get_input_error(make_labelled_frame(), ignore="TP35")
    assert (error.parameter, error.value) == ("ignore", "TP35")


def test_ignore_prefers_exact_match():
    names = ["a-1", "a.1", *GENES[2:]]
    data = load_content(make_labelled_frame().set_axis([*names, "class"], axis=1), ignore="a.1")
    assert data.genes[:2] == ["a-1", "MYC"]


@pytest.mark.parametrize("dtype", [int, bool])
def test_mutation_matrix_keeps_perfect_marker(dtype):
    X = np.random.default_rng(0).random((40, 6)) < 0.3
    X[:, 4] = [True, False] * 20
    matrix = pd.DataFrame(X.astype(dtype), [f"S{i}" for i in range(40)], GENES)
    y = ["a", "b"] * 20
    table = matrix.assign(subtype=y)
    for data in (
        load_content(table),
        load_content(table.T),
        mbench.load(table),
        mbench.load((matrix, y)),
    ):
        np.testing.assert_array_equal(data.X, X)
        assert get_labels(data) == y
    assert load_content(matrix.assign(label=X[:, 0])).classes == ["False", "True"]
