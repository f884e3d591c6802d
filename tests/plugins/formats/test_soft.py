import numpy as np
import pytest

from format_writers import format_dataset_soft, format_family_soft
from tables import (
    GENES,
    LABELS,
    assert_expected_dataset,
    get_input_error,
    join_notes,
    load_content,
    make_frame,
    make_transposed_frame,
    make_values,
    write_file,
)

FAMILY = format_family_soft(make_frame(), LABELS)
FIRST_VALUE = f"TP53\tP\t{make_values()[0, 0]}\n"


def test_dataset_without_its_control_probes():
    text = format_dataset_soft(make_frame(spike=make_values()[::-1, 0]), LABELS)
    text = text.replace("symbol spike", "--Control")
    data = load_content(text, "x.soft")
    assert_expected_dataset(data)
    assert "'spike'" in join_notes(data)
    assert list(load_content(text, "x.soft", keep="spike").genes) == [*GENES, "spike"]


def test_full_dataset_has_annotations_after_the_samples():
    text = format_dataset_soft(make_frame(), LABELS).replace("\tS11\n", "\tS11\tGene ID\tGI\n")
    assert_expected_dataset(load_content(text.replace("\nMYC", "\t672\t5\nMYC"), "x.soft"))


def test_platform_marks_control_probes():
    platform = "^PLATFORM = GPL1\n!platform_table_begin\nID\tCONTROL_TYPE\n"
    platform += "TP53\tFALSE\nMYC\nspike\tpos\n!platform_table_end\n"
    text = platform + format_family_soft(make_frame(spike=1.5), LABELS)
    assert_expected_dataset(load_content(text, "x.soft"))


def test_object_selects_a_platform():
    other = format_family_soft(make_frame().add_prefix("x", axis=0) + 1, LABELS, "GPL2")
    assert get_input_error(FAMILY + other, "x.soft").parameter == "object"
    assert get_input_error(FAMILY + other, "x.soft", object="GPL3").value == "GPL3"
    assert_expected_dataset(load_content(FAMILY + other, "x.soft", object="GPL1"))


def test_layer_selects_a_column():
    text = FAMILY.replace("\tVALUE", "\tSIGNAL")
    assert get_input_error(text, "x.soft").parameter == "layer"
    assert_expected_dataset(load_content(text, "x.soft", layer="SIGNAL"))


@pytest.mark.parametrize("row", ["TP53\n", "TP53\tP\tnull\n", "TP53\tP\t?\n"])
def test_missing_value(row):
    data = load_content(FAMILY.replace(FIRST_VALUE, row), "x.soft")
    assert np.flatnonzero(np.isnan(data.X)).tolist() == [0]


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        (FAMILY[:-30], "truncated"),
        (FAMILY.replace(FIRST_VALUE, "TP53\tP\tlow\n"), "row 9 ('TP53'), column 3"),
        (FAMILY.replace(FIRST_VALUE, FIRST_VALUE * 2), "repeats the probe 'TP53'"),
        (FAMILY.replace("= S01", "= S00"), "'S00' occurs twice"),
        ("gene,a,b\n", "line 1"),
    ],
    ids=["truncated", "text", "probe", "sample", "csv"],
)
def test_invalid_file_is_rejected(text, fragment):
    assert fragment in get_input_error(text, "x.soft").message


@pytest.mark.parametrize("chunk_size", [1, 7, 64, 1 << 18])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_values_and_line_numbers_do_not_depend_on_chunks(chunk_size, newline, monkeypatch):
    monkeypatch.setattr("mbench_formats.soft_entities.CHUNK_SIZE", chunk_size)
    text = FAMILY.replace("_begin\n", "_begin\n\n").replace("MYC\tP", "MYC\t!P!")
    assert_expected_dataset(load_content(text.rstrip().replace("\n", newline), "x.soft"))
    cell = f"\t{make_values()[5, 2]}\n"
    line_number = text.count("\n", 0, text.index(cell)) + 1
    invalid = text.replace(cell, "\tlow\n", 1).replace("\n", newline)
    assert f"row {line_number} ({GENES[2]!r})" in get_input_error(invalid, "x.soft").message


def test_family_without_tables_is_a_sample_sheet():
    text = "\n".join(line for line in FAMILY.splitlines() if line.startswith(("^", "!S")))
    assert get_input_error(text, "x.soft").parameter == "labels"
    assert_expected_dataset(
        load_content(make_transposed_frame(), labels=write_file("x.soft", text))
    )


def test_samples_with_disjoint_probes_are_rejected_before_allocation(monkeypatch):
    monkeypatch.setattr("mbench.io.limits.MAX_CELLS", 500)
    frames = (make_frame().iloc[[i]].add_suffix(str(i)) for i in range(12))
    text = "".join(format_family_soft(frame, ["a"]) for frame in frames)
    assert "exceeds the limits" in get_input_error(text, "x.soft").message
