"""Row numbers, numeric ids and duplicate ids."""

import numpy as np
import pandas as pd
import pytest

import mbench
from tables import (
    GENES,
    LABELS,
    SAMPLES,
    assert_expected_dataset,
    get_input_error,
    get_labels,
    join_notes,
    load_content,
    make_frame,
    make_labelled_frame,
    make_other_samples,
    make_transposed_frame,
    make_values,
    use_temporary_directory,  # noqa: F401
    write_file,
)

NUMBERS = list(range(1, 13))
PATIENTS = [f"P{i // 4}" for i in range(12)]


def number_rows(table, start=1):
    return table.set_axis(list(range(start, start + len(table))))


def write_sorted_sample_sheet(name, ids, start=1):
    annotations = pd.DataFrame({name: ids, "condition": LABELS}).sort_values("condition")
    return write_file("y.csv", number_rows(annotations, start), index=True)


@pytest.mark.parametrize("name", ["PatientID", "patient", "Animal", "sample_id", "tube"])
@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("first", [1, 99])
def test_sample_sheet_ids_take_precedence_over_row_numbers(name, start, first):
    labels = write_sorted_sample_sheet(name, [first, *NUMBERS[1:]], start)
    data = load_content(make_transposed_frame().set_axis(NUMBERS, axis=1), labels=labels)
    assert get_labels(data) == LABELS[first != 1 :]
    np.testing.assert_array_equal(data.X, make_values()[int(first != 1) :])


@pytest.mark.parametrize("ids", [SAMPLES, [7, 3, 12, 1, 9, 5, 2, 11, 4, 8, 6, 10]])
def test_row_numbers_in_both_files_are_not_join_keys(ids):
    table = number_rows(make_frame().set_axis(ids).rename_axis("sample").reset_index()).to_csv()
    data = load_content(table, labels=write_sorted_sample_sheet("sample", [999, *ids[1:]]))
    assert get_labels(data) == LABELS[1:]
    np.testing.assert_array_equal(data.X, make_values()[1:])
    unmatched = write_sorted_sample_sheet("sample", [f"Smp{i}" for i in NUMBERS])
    assert get_input_error(table, labels=unmatched).parameter == "labels"


@pytest.mark.parametrize("data_start", [0, 1])
@pytest.mark.parametrize("labels_start", [0, 1])
def test_label_vector_written_by_r_or_pandas(data_start, labels_start):
    labels = write_file("y.csv", number_rows(pd.DataFrame({"x": LABELS}), labels_start).to_csv())
    assert_expected_dataset(
        load_content(number_rows(make_frame(), data_start).to_csv(), labels=labels)
    )
    assert_expected_dataset(load_content(make_frame().to_csv(index=False), labels=labels))


@pytest.mark.parametrize("header", ["", "0\n", "y\n"])
@pytest.mark.parametrize("codes", ["01", "10", "12"])
def test_label_list_of_integer_codes(header, codes):
    labels = write_file("y.txt", header + "\n".join(codes * 6))
    assert get_labels(load_content(make_frame(), labels=labels)) == list(codes * 6)


def test_sample_sheet_matching_both_axes_is_ambiguous():
    table = (
        number_rows(make_transposed_frame().rename_axis(None)).set_axis(NUMBERS, axis=1).iloc[:, :6]
    )
    error = get_input_error(table.to_csv(), labels=write_sorted_sample_sheet("id", NUMBERS))
    assert error.parameter == "genes_in"
    assert "Both are named" in error.hint


def create_tall_frame(**columns):
    X = np.random.default_rng(0).normal(size=(40, 6))
    return pd.DataFrame(X, [f"S{i}" for i in range(40)], GENES).assign(
        **columns, label=["a"] * 20 + ["b"] * 20
    )


@pytest.mark.parametrize("name", ["...1", "Unnamed: 0.1", "X.1", "level_0", "arbitrary"])
@pytest.mark.parametrize(
    "cells", [range(40), [*range(1, 20), *range(25, 46)], np.arange(40) * 7 % 40]
)
def test_counter_column_is_not_a_feature(name, cells):
    data = load_content(create_tall_frame(**{name: list(cells)}))
    assert data.genes == GENES
    assert f"'{name}'" in join_notes(data)


def test_rank_columns_are_features():
    ranks = pd.DataFrame(np.random.default_rng(0).random((40, 30))).rank().add_prefix("q")
    assert len(load_content(ranks.assign(label=["a", "b"] * 20)).genes) == 30


@pytest.mark.parametrize("name", ["PATNO", "Patient #", "Subj", "case", "pair", "arbitrary"])
def test_repeated_counter_requires_group(name):
    table = create_tall_frame(**{name: np.arange(40) // 2})
    error = get_input_error(table)
    assert (error.parameter, error.value) == ("group", name)
    data = load_content(table, group=name)
    assert (data.genes, len(set(data.groups))) == (GENES, 20)


def test_case_column_with_two_values_is_a_label():
    assert_expected_dataset(load_content(make_frame(case=LABELS)))


@pytest.mark.parametrize("name", ["KRT5", "age", "glucose"])
@pytest.mark.parametrize("cells", [np.arange(12) * 7 + 20, np.arange(12) * 35 % 97])
def test_integer_first_feature_is_kept(name, cells):
    table = make_labelled_frame().reset_index(drop=True)
    table.insert(0, name, cells)
    data = load_content(table)
    assert data.genes == [name, *GENES]
    np.testing.assert_array_equal(data.X[:, 0], cells)


def test_first_column_matching_sample_sheet_holds_ids():
    ids = np.arange(12) * 35 % 97
    assert_expected_dataset(
        load_content(
            make_frame().set_axis(ids).rename_axis("tube"),
            labels=write_sorted_sample_sheet("tube", ids),
        )
    )


def test_duplicate_ids_require_group_in_every_layout():
    classes = list("aaaabbbbaaaa")
    X = make_frame().set_axis(PATIENTS)
    table = X.assign(label=classes)
    annotations = write_file(
        "y.csv", pd.DataFrame({"sample": ["P0", "P1", "P2"], "kind": list("aba")})
    )
    for source, options in [
        (write_file("a.csv", table), {}),
        (write_file("b.csv", table.rename_axis("name")), {}),
        (write_file("c.csv", table.T.rename_axis("gene")), {}),
        (write_file("d.csv", X.T.rename_axis("gene")), {"labels": annotations}),
        ((X, table["label"]), {}),
    ]:
        with pytest.raises(mbench.InputError) as caught:
            mbench.load(source, **options)
        assert (caught.value.parameter, caught.value.value) == ("group", "sample")
        data = mbench.load(source, group="sample", **options)
        assert (data.groups, get_labels(data)) == (PATIENTS, classes)


def test_class_index_is_not_treated_as_duplicate_ids():
    assert_expected_dataset(load_content(make_frame().set_axis(LABELS)))
    assert_expected_dataset(mbench.load((make_frame().set_axis(LABELS), LABELS)))


@pytest.mark.parametrize("y", [LABELS, np.array(LABELS), pd.Categorical(LABELS)])
def test_labels_without_index_are_joined_by_position(y):
    assert_expected_dataset(mbench.load((make_frame().set_axis(np.arange(12)[::-1]), y)))


@pytest.mark.parametrize("options", [{}, {"group": "patient"}])
def test_cohort_with_training_patients_is_rejected(options):
    table = make_labelled_frame(patient=[f"P{i}" for i in range(12)])
    cohort = write_file("t.csv", make_other_samples(table))
    error = get_input_error(table, test=cohort, **options)
    assert (error.parameter, error.value) == ("group", "patient")
    assert load_content(table, test=cohort, group="none").test.sum() == 12


@pytest.mark.parametrize("offset", [{}, {"startrow": 3, "startcol": 2}])
def test_merged_excel_cells_are_filled(offset):
    classes = list("aaaaaaaabbbb")
    index = pd.MultiIndex.from_arrays([PATIENTS, SAMPLES], names=["patient", "sample"])
    make_frame(label=classes).set_axis(index).to_excel("x.xlsx", **offset)
    assert mbench.load("x.xlsx", group="patient").groups == PATIENTS
    table = make_frame().set_axis(
        pd.MultiIndex.from_arrays([classes, SAMPLES], names=["class", "id"])
    )
    for oriented in (table, table.T):
        oriented.to_excel("x.xlsx", **offset)
        data = mbench.load("x.xlsx")
        assert (get_labels(data), data.samples) == (classes, SAMPLES)
        np.testing.assert_array_equal(data.X, make_values())


def test_merged_title_is_not_a_header():
    with pd.ExcelWriter("x.xlsx", engine="openpyxl") as workbook:
        make_labelled_frame().to_excel(workbook, startrow=1)
        workbook.sheets["Sheet1"]["A1"] = "Table S1"
        workbook.sheets["Sheet1"].merge_cells("A1:H1")
    assert_expected_dataset(mbench.load("x.xlsx"))
