import datetime
import re

import openpyxl
import pandas as pd
import pytest

import mbench
from tables import (
    GENES,
    LABELS,
    assert_expected_dataset,
    join_notes,
    make_frame,
    make_labelled_frame,
    make_sample_sheet,
    make_transposed_frame,
    make_values,
)


def write_workbook(cells=None, **sheets):
    with pd.ExcelWriter("x.xlsx") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, startrow=2, startcol=1)
            writer.sheets[name]["A1"] = "A title"
            for address, value in (cells or {}).items():
                writer.sheets[name][address] = value
    return "x.xlsx"


def test_selects_the_only_numeric_sheet():
    notes = pd.DataFrame({"who": ["me", "you"], "what": ["ran it", "checked it"]})
    data = mbench.load(write_workbook(notes=notes, data=make_labelled_frame()))
    assert_expected_dataset(data)
    assert "Read the sheet 'data'." in data.notes


def test_several_numeric_sheets_require_the_sheet_option():
    path = write_workbook(raw=make_labelled_frame(TP53=1), normalised=make_labelled_frame())
    for name in (None, "final"):
        with pytest.raises(mbench.InputError) as error_info:
            mbench.load(path, sheet=name)
        error = error_info.value
        assert (error.source, error.parameter, error.value) == (path, "sheet", name)
        assert re.search(r"(?s)'raw'.*'normalised'", error.hint)
    assert_expected_dataset(mbench.load(path, sheet="Normalised"))


def test_labels_on_another_sheet():
    path = write_workbook(
        expression=make_transposed_frame(), samples=make_sample_sheet().set_index("sample")
    )
    assert_expected_dataset(mbench.load(path, labels=path, label="condition"))


def test_test_cohort_in_another_workbook():
    (-make_frame()).assign(**{"class": LABELS}).to_excel("cohort.xlsx")
    path = write_workbook(raw=make_labelled_frame(TP53=1), final=make_labelled_frame())
    assert mbench.load(path, sheet="final", test="cohort.xlsx").test.sum() == 12


def test_error_cell_is_rejected_with_its_row_and_column():
    with pytest.raises(mbench.InputError, match=r"(?i)row 5 .*column 4 .*'BRCA1'.*'#DIV/0!'"):
        mbench.load(write_workbook({"D5": "#DIV/0!"}, data=make_labelled_frame()))


def test_numbers_stored_as_text_with_decimal_commas():
    table = make_labelled_frame(MYC=[str(value).replace(".", ",") for value in make_values()[:, 2]])
    assert_expected_dataset(mbench.load(write_workbook(data=table)))


def test_gene_names_converted_to_dates_are_noted():
    path = write_workbook(
        {"B4": datetime.date(2024, 3, 1)}, data=make_labelled_frame().T.rename_axis("gene")
    )
    data = mbench.load(path)
    assert_expected_dataset(data, ["2024-03-01", *GENES[1:]])
    assert "dates" in join_notes(data)


def test_oversized_bounding_rectangle_is_rejected_before_allocation():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save("x.xlsx")
    with pytest.raises(mbench.InputError, match="1,000,000"):
        mbench.load("x.xlsx")


def test_uncomputed_formula_is_rejected_only_in_the_selected_sheet():
    frame = make_labelled_frame().astype(object)
    frame.iloc[1, 0] = "=LOG(8,2)"
    path = write_workbook(formulas=frame, final=make_labelled_frame())
    assert_expected_dataset(mbench.load(path, sheet="final"))
    with pytest.raises(mbench.InputError) as error_info:
        mbench.load(path, sheet="formulas")
    assert error_info.value.value == "C5"  # The table starts in B3.
