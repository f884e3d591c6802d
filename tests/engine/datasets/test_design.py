"""Classes, groups and batches."""

import numpy as np
import pytest

import mbench
from tables import (
    GENES,
    get_input_error,
    get_labels,
    load_content,
    make_frame,
    make_labelled_frame,
    make_sample_sheet,
    make_transposed_frame,
    make_values,
    use_temporary_directory,  # noqa: F401
    write_file,
)

PATIENTS = [f"P{i // 2}" for i in range(12)]


def get_error_fields(*args, **options):
    error = get_input_error(*args, **options)
    return error.parameter, error.value


def test_classes_option_selects_and_orders():
    data = load_content(make_frame(label=list("abc") * 4), classes="C, a", positive="A")
    assert (data.classes, data.positive) == (["c", "a"], "a")
    assert get_labels(data) == ["a", "c"] * 4
    np.testing.assert_array_equal(data.X, np.delete(make_values(), [1, 4, 7, 10], axis=0))
    error = get_input_error(make_labelled_frame(), classes="tumor,normal")
    assert (error.parameter, error.value) == ("classes", "tumor")
    assert error.hint == "Did you mean 'tumour'?"
    assert get_error_fields(make_labelled_frame(), positive="x") == ("positive", "x")
    assert get_error_fields(make_labelled_frame(), classes="normal") == ("classes", ["normal"])


def test_classes_of_a_named_set():
    data = mbench.load("srbct", classes=["RMS", "BL"], positive="BL")
    assert np.bincount(data.y).tolist() == [25, 11]
    assert len(data.test) == len(data.samples) == len(data.X) == 36


@pytest.mark.parametrize("name", ["patient", "Patient ID", "subject_id", "donor", "sample_id"])
@pytest.mark.parametrize("cells", [PATIENTS, [i // 2 for i in range(12)]])
def test_repeated_patients_require_the_group_option(name, cells):
    table = make_labelled_frame(**{name: cells})
    assert get_error_fields(table) == ("group", name)
    assert load_content(table, group=name).groups == [str(cell) for cell in cells]
    assert load_content(table, group="none").groups is None
    assert load_content(table, group="none").genes == GENES


def test_repeated_patients_in_a_sheet_a_barcode_or_an_id():
    labels = write_file("y.csv", make_sample_sheet(individual=PATIENTS))
    assert get_error_fields(make_transposed_frame(), labels=labels) == ("group", "individual")
    barcodes = [f"TCGA-A1-000{i // 2}-{'11' if i % 2 else '01'}A" for i in range(12)]
    assert get_error_fields(make_labelled_frame().set_axis(barcodes)) == ("group", "patient")
    repeated = make_labelled_frame().rename({"S01": "S00"})
    assert get_error_fields(repeated) == ("group", "sample")
    assert get_error_fields(repeated.T.rename_axis("gene")) == ("group", "sample")
    assert get_input_error(repeated.rename_axis(None)).parameter == "group"
    assert (
        get_input_error(make_labelled_frame().set_axis(PATIENTS).rename_axis("sample")).parameter
        == "group"
    )


def test_unique_patients_need_no_group_option():
    assert load_content(make_labelled_frame(patient=range(12))).groups is None
    table = make_frame(label=list("aabb" * 2 + "cccc"), patient=[*range(8), *range(4)])
    assert len(load_content(table, classes="a,b").y) == 8


def test_groups_with_missing_values_and_mixed_case():
    data = load_content(make_labelled_frame(donor=["", "NA", "p1 ", *PATIENTS[3:]]), group="donor")
    assert len(set(data.groups)) == 7
    assert data.groups[2] == data.groups[3]


def test_groups_stay_in_one_fold_and_the_batch_gets_its_baseline():
    table = make_labelled_frame(patient=PATIENTS, run=[1] * 6 + [2] * 6)
    options = {"methods": "svm", "preprocess": "none", "jobs": 1, "group": "patient"}
    results = mbench.compare(table, batch="run", protocol="cv:folds=3,repeats=2", **options)
    rows = results.predictions
    assert rows.groupby(["repeat", rows["row"] // 2])["fold"].nunique().max() == 1
    assert rows["method"].nunique() == 2
    rows = mbench.compare(table, batch="run", protocol="leave-batch-out", **options).predictions
    assert (rows["fold"] == rows["row"] // 6).all()
    assert get_error_fields(make_labelled_frame(), batch="plate") == ("batch", "plate")
