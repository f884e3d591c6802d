"""Inference of the orientation."""

import numpy as np
import pandas as pd
import pytest

from tables import (
    LABELS,
    assert_expected_dataset,
    get_error_message,
    get_input_error,
    get_labels,
    load_content,
    make_labelled_frame,
    make_transposed_frame,
    make_values,
    use_temporary_directory,  # noqa: F401
    write_file,
)

LETTERS = list("abcdef")


def create_ambiguous_frame():
    """Create a frame whose names do not indicate its orientation."""
    return pd.DataFrame(make_values(), list("ABCDEFGHIJKL"), LETTERS)


def test_ambiguous_orientation_requires_genes_in():
    assert get_input_error(create_ambiguous_frame()).parameter == "genes_in"
    labels = write_file("y.txt", "\n".join(LABELS))
    assert_expected_dataset(load_content(create_ambiguous_frame(), labels=labels), LETTERS)
    assert_expected_dataset(load_content(create_ambiguous_frame().T, labels=labels), LETTERS)
    error = get_input_error(make_labelled_frame(), genes_in="up")
    assert (error.parameter, error.value) == ("genes_in", "up")


def test_square_table_follows_genes_in():
    square, labels = (
        create_ambiguous_frame()[:6],
        write_file("y.txt", "\n".join(["kind", *LABELS[:6]])),
    )
    assert get_input_error(square, labels=labels).parameter == "genes_in"
    np.testing.assert_array_equal(
        load_content(square, labels=labels, genes_in="rows").X, make_values()[:6].T
    )
    np.testing.assert_array_equal(
        load_content(square, labels=labels, genes_in="columns").X, make_values()[:6]
    )


def test_gene_annotation_is_not_a_label():
    table = pd.DataFrame(np.ones((1200, 4)), [f"q{i}q" for i in range(1200)], list("abcd"))
    assert get_input_error(table.assign(pathway=["up", "down"] * 600)).parameter == "genes_in"
    table = make_transposed_frame().assign(type=["coding", "lnc"] * 3)
    assert "12 samples x 6 genes" in get_error_message(table)


@pytest.mark.parametrize("name", ["class", "kind"])
def test_label_in_row_or_header(name):
    assert_expected_dataset(
        load_content(create_ambiguous_frame().assign(**{name: LABELS}).T), LETTERS
    )
    assert_expected_dataset(
        load_content(
            create_ambiguous_frame().T.set_axis(LABELS, axis=1).rename_axis(name), label=name
        ),
        LETTERS,
    )
    assert_expected_dataset(load_content(make_transposed_frame().set_axis(LABELS, axis=1)))
    codes = load_content(create_ambiguous_frame().assign(**{name: [1, 0] * 6}).T, label=name)
    assert (get_labels(codes), codes.genes) == (["1", "0"] * 6, LETTERS)


@pytest.mark.parametrize("index", [True, False])
def test_lengths_and_widths_beside_label_are_features(index):
    names = ["Sepal.Length", "Sepal.Width", "Petal.Length", "Petal.Width", "depth", "mass"]
    table = pd.DataFrame(make_values(), columns=names).assign(Species=LABELS)
    assert_expected_dataset(load_content(table.to_csv(index=index)), names)
