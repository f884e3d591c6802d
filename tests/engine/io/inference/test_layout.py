"""Id columns, extra header rows and summary rows."""

import pandas as pd

from tables import (
    LABELS,
    SAMPLES,
    assert_expected_dataset,
    get_error_message,
    load_content,
    make_labelled_frame,
    make_transposed_frame,
    make_values,
    use_temporary_directory,  # noqa: F401
)


def test_numeric_first_column_holds_ids():
    table = make_labelled_frame().set_axis(pd.Index([907, 15, *range(40, 50)], name="chip"))
    data = load_content(table)
    assert_expected_dataset(data)
    assert data.samples[:2] == ["907", "15"]


def test_totals_row_is_not_a_sample():
    table = make_labelled_frame()
    table.loc["Total"] = [*make_values().sum(axis=0), ""]
    assert_expected_dataset(load_content(table))


def test_two_header_rows_and_footnote():
    table = make_transposed_frame().to_csv()
    data = load_content(f"class,{','.join(LABELS)}\n{table}Source: our lab{',' * 12}\n")
    assert_expected_dataset(data)
    assert data.samples == SAMPLES
    header = pd.MultiIndex.from_arrays([SAMPLES, LABELS], names=["sample", "class"])
    assert_expected_dataset(load_content(make_transposed_frame().set_axis(header, axis=1)))


def test_long_table_is_rejected():
    assert "long table" in get_error_message(
        make_labelled_frame().reset_index().melt(["sample", "class"], None, "gene")
    )
