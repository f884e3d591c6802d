"""Selection and normalization of the label."""

import numpy as np
import pandas as pd
import pytest

from mbench.io.inference.misspellings import is_misspelling
from tables import (
    LABELS,
    assert_expected_dataset,
    get_error_message,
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


def test_notes_record_orientation_and_label():
    assert load_content(make_frame(kind=LABELS)).notes == [
        "Samples are in rows, named by 'sample'.",
        "Classes from 'kind': 'tumour' 6, 'normal' 6.",
    ]


def test_ambiguous_label_error_lists_candidates_with_counts():
    table = make_frame(tissue=LABELS, response=list("yyyynnnnnnnn"))
    error = get_input_error(table)
    assert (error.source, error.parameter) == ("x.csv", "label")
    assert "'tissue': 'tumour' 6, 'normal' 6\n  'response': 'n' 8, 'y' 4" in error.hint
    error = get_input_error(table, label="tisue")
    assert (error.parameter, error.value) == ("label", "tisue")
    assert "Did you mean 'tissue'?" in error.message
    assert_expected_dataset(load_content(table, label="Tissue"))
    assert_expected_dataset(load_content(table, positive="tumour"))


def test_sex_and_batch_are_labels_only_on_request():
    table = make_frame(sex=list("ffmm") * 3, batch=[1, 2, 3] * 4)
    assert get_input_error(table).parameter == "label"
    assert get_labels(load_content(table, label="sex")) == list("ffmm") * 3
    assert_expected_dataset(load_content(table.assign(tissue=LABELS)))


def test_numeric_column_with_unknown_name_is_a_label_candidate():
    assert "'mut': '1' 6, '0' 6" in get_error_message(make_frame(mut=[1, 0] * 6))


def test_numeric_classes_sort_by_value():
    assert load_content(make_frame(label=[10, 2.0, -1] * 4)).classes == ["-1", "2", "10"]


def test_label_whitespace_and_case_are_normalized():
    data = load_content(make_frame(label=[" Tumour", "normal. ", "TUMOUR", *LABELS[3:]]))
    assert_expected_dataset(data)
    assert "'Tumour' as 'tumour'" in join_notes(data)
    assert load_content(make_frame(label=["AA", "Aa", "aa"] * 4)).classes == ["AA", "Aa", "aa"]


def test_unlabelled_samples_are_dropped_and_reported():
    data = load_content(make_frame(label=["NA", "", "?", *LABELS[3:]]))
    np.testing.assert_array_equal(data.X, make_values()[3:])
    assert "3 samples with no class: 'S00', 'S01', 'S02'" in join_notes(data)
    assert load_content(make_frame(label=["None", "drug"] * 6)).classes == ["None", "drug"]
    assert load_content(make_frame(label=["None", 1, 2] * 4)).classes == ["1", "2", "None"]
    assert load_content(make_frame(ER=list("+---") * 3)).classes == ["+", "-"]


def test_constant_or_unique_labels_are_rejected():
    assert get_input_error(make_frame(label="a")).parameter == "classes"
    assert get_input_error(make_labelled_frame(), label="TP53").parameter == "label"


@pytest.mark.parametrize("pattern", ["{}_{}", "{}{}", "{}-rep{}", "x/{}.{}.CEL.gz"])
def test_classes_are_extracted_from_sample_names(pattern):
    names = [pattern.format(label, i) for i, label in enumerate(LABELS)]
    data = load_content(make_transposed_frame().set_axis(names, axis=1))
    assert_expected_dataset(data)
    assert "from the samples' names" in join_notes(data)


@pytest.mark.parametrize("pattern", ["batch{}_{}", "SRR{}{}", "{}_{}", "P{}_{}"])
def test_non_class_prefixes_are_not_labels(pattern):
    names = [pattern.format(i // 2, i % 2) for i in range(12)]
    assert get_input_error(make_transposed_frame().set_axis(names, axis=1)).parameter == "labels"


def test_coded_last_column_makes_label_ambiguous():
    table = make_frame(smoker=["yes"] * 6 + ["no"] * 6, cancer=[0, 1] * 6)
    assert "'smoker': 'yes' 6, 'no' 6\n  'cancer': '0' 6, '1' 6" in get_error_message(table)
    assert_expected_dataset(load_content(make_frame(kind=LABELS, cancer=[0, 1] * 6)))


def test_class_attribute_that_is_not_last_is_ambiguous():
    header = "@attribute class {a,b}\n@attribute g real\n@attribute sex {M,F}\n@data\n"
    file = header + "a,1.5,M\na,2.5,F\nb,3.5,M\nb,4.5,F\n"
    assert "'class': 'a' 2, 'b' 2\n  'sex': 'M' 2, 'F' 2" in get_error_message(file, "x.arff")
    assert get_labels(load_content(file, "x.arff", label="class")) == list("aabb")


@pytest.mark.parametrize("marker", ["null", "NA"])
@pytest.mark.parametrize("in_rows", [True, False])
def test_class_named_like_missing_marker(marker, in_rows):
    two_classes, three_classes = (
        make_frame(genotype=cells) for cells in (["WT", marker] * 6, ["WT", "het", marker] * 4)
    )
    two_classes, three_classes = (
        table.T if in_rows else table for table in (two_classes, three_classes)
    )
    assert f"Read '{marker}' as missing" in get_error_message(two_classes, label="genotype")
    assert f"'{marker}'" in get_error_message(two_classes)
    assert f"Read '{marker}' as missing" in join_notes(load_content(three_classes))
    assert get_labels(load_content(two_classes, classes=f"WT,{marker}")) == ["WT", marker] * 6
    cohort = write_file("t.csv", make_other_samples(make_frame(genotype=["WT", "het", marker] * 4)))
    data = load_content(three_classes, classes=f"WT,{marker}", test=cohort)
    assert get_labels(data) == ["WT", marker] * 8


@pytest.mark.parametrize("marker", ["'--", "Not Reported", "[Not Available]", "[Discrepancy]"])
def test_portal_marks_are_not_classes(marker):
    data = load_content(make_frame(label=[marker, marker, *LABELS[2:]]))
    assert get_labels(data) == LABELS[2:]


@pytest.mark.parametrize(
    "groups", [("3h_wt-dark", "3h_wt-light"), ("dose_10", "dose_20"), ("P53", "sample-wt")]
)
def test_requested_prefix_may_have_any_form(groups):
    names = [f"{groups[index % 2]}_{index // 2 + 1}" for index in range(12)]
    data = load_content(make_transposed_frame().set_axis(names, axis=1), label="prefix")
    assert get_labels(data) == list(groups) * 6


@pytest.mark.parametrize("seed", range(4))
def test_tiny_misspelt_class_is_rejected(seed):
    rng = np.random.default_rng(seed)
    word = "".join(rng.permutation(list("bfgjkqvwxz"))[:7])
    typo = [
        word[:2] + word[3] + word[2] + word[4:],
        word[:-1],
        f"{word}s",
        f"{word[:3]}o{word[4:]}",
    ][seed]
    frame = make_frame(label=[typo, *["other", word] * 5, word])
    error = get_input_error(frame)
    assert (error.parameter, error.value) == ("classes", typo)
    assert f"has 1 sample, and looks like a misspelling of '{word}'" in error.message
    assert len(load_content(frame, classes=[typo, word, "other"]).classes) == 3


@pytest.mark.parametrize(
    "pair",
    [
        "tumor/tumour",
        "yse/yes",
        "non_relapse/non-relapse",
        "nonrelapse/non relapse",
        "3.10/3.1",
        "01/1",
        "<b>case/case",
    ],
)
def test_misspellings(pair):
    assert is_misspelling(*pair.split("/"))


@pytest.mark.parametrize(
    "pair",
    [
        "G1/G2",
        "LumA/LumB",
        "MSIL/MSIH",
        "KIRP/KIRC",
        "male/female",
        "atypical/typical",
        "ER+/ER-",
        "T-ALL/B-ALL",
        "pre-B/pro-B",
        "hypodiploid/hyperdiploid",
        "unmethylated/methylated",
        "Aa/AA",
        "-1/1",
        "1.1/11",
        "stage II/stage III",
        "stage IIIa/stage IIIb",
        "ER+ PR-/ER- PR+",
        "HER2-/HER2",
    ],
)
def test_similar_class_names_are_not_misspellings(pair):
    assert not is_misspelling(*pair.split("/"))


@pytest.mark.parametrize("codes", [("3.1", "3.10"), ("01", "1")])
@pytest.mark.parametrize("layout", ["first", "last", "row", "sheet"])
def test_codes_that_are_equal_as_numbers_stay_distinct(codes, layout):
    labels, options = list(codes) * 6, {"label": "arm"}
    frame = make_frame(arm=labels)
    if layout == "sheet":
        sheet = pd.DataFrame({"sample": frame.index, "a": "x", "b": "x", "arm": labels})
        frame, options["labels"] = make_frame(), write_file("y.csv", sheet)
    frame = frame.iloc[:, ::-1] if layout == "first" else frame.T if layout == "row" else frame
    assert get_labels(load_content(frame, **options)) == labels


@pytest.mark.parametrize("marker", ["--", "Unknown", "missing"])
def test_ambiguous_marker_is_missing_beside_two_classes(marker):
    frame = make_frame(status=["alive", "dead", marker] * 4)
    assert load_content(frame).classes == ["alive", "dead"]
    assert len(load_content(frame, classes=["alive", "dead", marker]).y) == 12


@pytest.mark.parametrize("labels", [["known", "unknown"], ["++", "+-", "--"]])
def test_ambiguous_marker_may_be_a_class(labels):
    assert load_content(make_frame(status=labels * (12 // len(labels)))).classes == labels
