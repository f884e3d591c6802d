from pathlib import Path

import pytest
import scipy.io

import mbench
from format_writers import write_matrix_market
from tables import (
    GENES,
    SAMPLES,
    assert_expected_dataset,
    get_input_error,
    make_frame,
    make_sample_sheet,
    make_values,
    write_file,
)

BANNER = "%%MatrixMarket matrix coordinate real general\n"


def load_matrix(path, **options):
    return mbench.load(path, labels=write_file("sheet.csv", make_sample_sheet()), **options)


@pytest.mark.parametrize(
    ("genes", "samples"),
    [
        ("genes.tsv", "barcodes.tsv"),
        ("x.genes.txt", "x.barcodes.txt"),
        ("x.mtx_rows", "x.mtx_cols"),
    ],
)
@pytest.mark.parametrize("values", [make_values(), make_values().T])
def test_name_files_give_the_orientation(genes, samples, values):
    scipy.io.mmwrite("x.mtx", values)
    write_file(genes, "\n".join(GENES))
    write_file(samples, "\n".join(["barcode", *SAMPLES]))
    assert_expected_dataset(load_matrix("x.mtx"))


def test_comma_separated_features():
    path = write_matrix_market(make_frame())
    write_file("features.tsv", Path("features.tsv").read_text().replace("\t", ","))
    assert_expected_dataset(load_matrix(path))


def test_layer_selects_a_feature_type():
    path = write_matrix_market(make_frame(CD3=make_values()[::-1, 0]))
    features = Path("features.tsv").read_text()
    write_file("features.tsv", features.replace("CD3\tGene Expression", "CD3\tAntibody Capture"))
    assert_expected_dataset(load_matrix(path))
    assert list(load_matrix(path, layer="Antibody Capture").genes) == ["CD3"]


def test_name_count_must_match():
    content = Path(write_matrix_market(make_frame())).read_bytes()
    write_file("barcodes.tsv", "\n".join(SAMPLES[1:]))
    assert (
        "barcodes.tsv has 11 names; expected 12" in get_input_error(content, "matrix.mtx").message
    )


@pytest.mark.parametrize(
    ("body", "fragment"),
    [
        ("4000000 900000 1\n1 1 1\n", "exceeds the limits"),
        ("6 12 900000000000\n1 1 1\n", "GB of memory"),
        ("6 12 2\n1 1 1\n", "corrupt"),
        ("6 12 1\n7 1 1\n", "corrupt"),
    ],
)
@pytest.mark.parametrize("name", ["x.mtx", "x.mtx.gz"])
def test_oversized_or_invalid_matrix_is_rejected(body, fragment, name):
    assert fragment in get_input_error(BANNER + body, name).message
