import numpy as np
import pytest

from tables import (
    GENES,
    assert_expected_dataset,
    get_input_error,
    get_labels,
    load_content,
    make_labelled_frame,
    make_sample_sheet,
    make_transposed_frame,
    write_file,
)

TABLE = """TP53\tsize\tscore\tcode\tstatus\tMYC
c\td\tc\tcontinuous\tlate\\ stage early\t
\t\tmeta\ti\tclass\tsource=array
1.5\tsmall\t0.1\t3\tearly\t4.25
~\tlarge\t0.7\t9\tlate stage\t1.5
2.5\t?\t0.2\t4\tearly\t3.5
0.5\tsmall\t0.9\t8\tlate stage\t?
"""


@pytest.mark.parametrize(("name", "delimiter"), [("x.tab", "\t"), ("x.csv", ",")])
def test_types_and_flags(name, delimiter):
    data = load_content(TABLE.replace("\t", delimiter), name)
    expected = [[1.5, 1, 4.25], [np.nan, 0, 1.5], [2.5, np.nan, 3.5], [0.5, 1, np.nan]]
    np.testing.assert_array_equal(data.X, expected)
    assert list(data.genes) == ["TP53", "size", "MYC"]
    assert data.categories == {1: ["large", "small"]}
    assert list(data.classes) == ["late stage", "early"]
    assert get_labels(data) == ["early", "late stage"] * 2


def test_one_line_header():
    frame = make_labelled_frame(score=np.arange(12) / 7).rename_axis("mS#name")
    frame.columns = [*(f"C#{gene}" for gene in GENES), "cD#status", "i#score"]
    assert_expected_dataset(load_content(frame))


@pytest.mark.parametrize("header", ["", "string" + "\tc" * 12 + "\nmeta\n"])
def test_genes_in_rows_with_or_without_the_header(header):
    text = make_transposed_frame().to_csv(sep="\t").replace("\n", f"\n{header}", 1)
    labels = write_file("sheet.csv", make_sample_sheet())
    assert_expected_dataset(load_content(text, "x.tab", labels=labels))


def test_weights_are_rejected():
    assert get_input_error(TABLE.replace("meta", "weight"), "x.tab").value == "score"
