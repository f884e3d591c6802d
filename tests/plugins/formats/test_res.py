import pytest

from format_writers import format_res
from tables import (
    assert_expected_dataset,
    get_input_error,
    load_content,
    make_frame,
    make_sample_sheet,
    make_values,
    write_file,
)

HEADER, DESCRIPTIONS, BODY = format_res(make_frame()).split("\n", 2)


@pytest.mark.parametrize("name", ["x.res", "x.txt"])
@pytest.mark.parametrize("descriptions", [DESCRIPTIONS, "", "\t" * 25])
def test_sample_descriptions_may_be_blank(name, descriptions):
    labels = write_file("sheet.csv", make_sample_sheet())
    assert_expected_dataset(load_content(f"{HEADER}\n{descriptions}\n{BODY}", name, labels=labels))


@pytest.mark.parametrize("call", ["A", "0.04", "1e", ""])
def test_calls_are_ignored(call):
    labels = write_file("sheet.csv", make_sample_sheet())
    text = format_res(make_frame()).replace("\tP", f"\t{call}")
    assert_expected_dataset(load_content(text, "x.res", labels=labels))


@pytest.mark.parametrize(
    ("old", "new", "fragment"),
    [
        ("\n6\n", "\n7\n", "line 3 declares 7 genes"),
        ("\n6\n", "\n", "line 3 must have"),
        ("S00\t\t", "S00\t", "line 1 must have"),
        (str(make_values()[1, 0]), "low", "row 4 ('TP53'), column 5 ('S01')"),
        ("\tP\n", "\n", "row 4 has 25 fields"),
    ],
)
def test_invalid_file_is_rejected(old, new, fragment):
    text = format_res(make_frame()).replace(old, new, 1)
    assert fragment in get_input_error(text, "x.res").message
