import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mbench
from mbench.io.inference.id_matching import match_partial_ids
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
    make_random_word,
    make_sample_sheet,
    make_transposed_frame,
    make_values,
    use_temporary_directory,  # noqa: F401
    write_file,
)


def test_join_handles_reordered_extra_and_unlabelled_rows():
    annotations = make_sample_sheet().drop(0).replace({"condition": {"normal": "normal "}})
    annotations.loc[1, "condition"] = ""
    annotations.loc[20] = ["S99", "tumour"]
    data = load_content(make_transposed_frame(), labels=write_file("y.csv", annotations.iloc[::-1]))
    np.testing.assert_array_equal(data.X, make_values()[2:])
    assert [data.classes[code] for code in data.y] == LABELS[2:]
    assert "1 more row, not used" in join_notes(data)
    assert "1 sample not in it: 'S00'" in join_notes(data)
    assert "1 sample with no class: 'S01'" in join_notes(data)


@pytest.mark.parametrize(
    ("data_pattern", "sample_sheet_pattern"),
    [("X{}.a", "{}-A"), ("{}", "00{}"), ("GSM{}.CEL.gz", "gsm{}"), ("{}", "{}.0"), ("{}", "{}")],
)
@pytest.mark.parametrize("in_rows", [True, False])
def test_ids_are_matched_after_normalization(data_pattern, sample_sheet_pattern, in_rows):
    ids = range(1, 13)
    table = make_frame().set_axis([data_pattern.format(i) for i in ids])
    labels = write_file(
        "y.csv", make_sample_sheet(sample=[sample_sheet_pattern.format(i) for i in ids]).iloc[::-1]
    )
    assert_expected_dataset(load_content(table.T if in_rows else table, labels=labels))


def test_ids_differing_only_in_case_stay_distinct():
    ids = [letter for pair in zip("abcdef", "ABCDEF", strict=True) for letter in pair]
    labels = write_file("y.csv", make_sample_sheet(sample=ids).iloc[::-1])
    assert_expected_dataset(
        load_content(make_transposed_frame().set_axis(ids, axis=1), labels=labels)
    )


def test_row_numbers_are_not_ids():
    ids = list(range(1, 13))
    annotations = make_sample_sheet(sample=ids).iloc[::-1].set_axis(ids)
    assert_expected_dataset(
        load_content(
            make_transposed_frame().set_axis(ids, axis=1), labels=write_file("y.csv", annotations)
        )
    )


def test_ids_take_precedence_over_row_numbers_in_both_files():
    annotations = write_file(
        "y.csv", make_sample_sheet().iloc[::-1].reset_index(drop=True), index=True
    )
    table = make_frame().reset_index().rename(columns={"sample": "chip"})
    assert_expected_dataset(load_content(table.to_csv(), labels=annotations))


def test_headerless_or_transposed_sample_sheet():
    assert_expected_dataset(
        load_content(
            make_transposed_frame(), labels=write_file("y.csv", make_sample_sheet(), header=False)
        )
    )
    assert_expected_dataset(
        load_content(
            make_transposed_frame(), labels=write_file("y.csv", make_sample_sheet().T, header=False)
        )
    )


def test_label_list_with_spaces():
    labels = write_file("y.txt", "\n".join(["Luminal A", "Luminal B"] * 6))
    data = load_content(make_transposed_frame(), labels=labels)
    assert data.classes == ["Luminal A", "Luminal B"]
    assert "by position" in join_notes(data)


def test_join_by_patient():
    patients = [f"P{i % 6}" for i in range(12)]
    annotations = make_sample_sheet(sample=patients).rename(columns={"sample": "patient"})[:6]
    data = load_content(
        make_frame(patient=patients), labels=write_file("y.csv", annotations), group="patient"
    )
    assert_expected_dataset(data)
    assert data.groups == patients


def test_sample_sheet_label_overrides_file_and_keeps_gene_of_same_name():
    labels = write_file("y.csv", make_sample_sheet().rename(columns={"condition": "TP53"}))
    assert_expected_dataset(load_content(make_transposed_frame(), labels=labels, label="TP53"))
    table = make_frame(**{"class": list("aaaaaabbbbbb")})
    assert_expected_dataset(
        load_content(table, labels=write_file("y.csv", make_sample_sheet(age=range(12))))
    )


def test_batch_only_sample_sheet_keeps_file_label():
    labels = write_file("y.csv", make_sample_sheet(run=[1, 2, 3] * 4).drop(columns="condition"))
    data = load_content(make_labelled_frame(), labels=labels, batch="run")
    assert_expected_dataset(data)
    assert data.batches[:3] == ["1", "2", "3"]


def test_sample_sheet_with_ids_is_never_joined_by_position():
    labels = write_file("y.csv", make_sample_sheet(sample=[f"T{i}" for i in range(12)]))
    assert "none of its samples ('S00', 'S01'" in get_error_message(
        make_transposed_frame(), labels=labels
    )
    assert "no ids to look up" in get_error_message(
        make_frame().reset_index(drop=True), labels=labels
    )


def test_duplicate_sample_rows_must_agree():
    annotations = make_sample_sheet()
    annotations.loc[12] = ["S00", "tumour"]
    assert_expected_dataset(
        load_content(make_transposed_frame(), labels=write_file("y.csv", annotations))
    )
    annotations.loc[12] = ["S00", "normal"]
    error = get_input_error(make_transposed_frame(), labels=write_file("y.csv", annotations))
    assert (error.parameter, error.value) == ("labels", "S00")


def test_error_source_is_the_sample_sheet():
    assert get_input_error(make_transposed_frame(), labels="missing.csv").source == "missing.csv"
    labels = write_file(
        "y.csv", make_sample_sheet().to_csv().replace("tumour", "é").encode("latin-1")
    )
    assert get_input_error(make_transposed_frame(), labels=labels).source == "y.csv"


def load_with_ids(names, ids, in_rows=True, **options):
    table = make_frame().set_axis(names)
    labels = write_file("y.csv", make_sample_sheet(sample=ids).iloc[::-1])
    return load_content(table.T if in_rows else table, labels=labels, **options)


@pytest.mark.parametrize(
    ("name_pattern", "id_pattern"),
    [
        ("WORD/S{}_WORD.out.bam", "S{}"),
        ("S{}Aligned.sortedByCoord.out.bam", "S{}"),
        ("WORD S{}", "s{}"),
        ("GSM7{}_WORD rep1", "GSM7{}"),
        ("TCGA.ZZ.9{:03}.01A.11R", "TCGA-ZZ-9{:03}-01"),
        ("lane_1_WORD_{}", "{}"),
        ("S{}", "WORD-S{}_WORD"),
    ],
)
@pytest.mark.parametrize("in_rows", [True, False])
def test_ids_are_matched_in_part(name_pattern, id_pattern, in_rows):
    word = make_random_word(np.random.default_rng(0))
    names, ids = (
        [pattern.replace("WORD", word).format(number) for number in range(1, 13)]
        for pattern in (name_pattern, id_pattern)
    )
    data = load_with_ids(names, ids, in_rows)
    assert_expected_dataset(data)
    assert "match in part" in join_notes(data)


@given(st.lists(st.integers(1, 200), min_size=2, unique=True), st.sampled_from(["_x", ".b1", "A"]))
def test_id_never_matches_a_longer_number(numbers, suffix):
    names, ids = [f"S{n}{suffix}" for n in numbers], [f"S{n}" for n in numbers[1:]]
    expected = [[], *([row] for row in range(len(ids)))]
    assert match_partial_ids(names, ids).rows == expected


def test_ambiguous_partial_ids_are_rejected():
    numbers = range(1, 13)
    for names, ids in [
        ([f"S{n}_S{13 - n}_L001" for n in numbers], [f"S{n}" for n in numbers]),
        ([f"{label}_{index // 2 + 1}" for index, label in enumerate(LABELS)], list(numbers)),
    ]:
        with pytest.raises(mbench.InputError) as caught:
            load_with_ids(names, ids)
        assert caught.value.parameter == "labels"


def test_samples_that_extend_one_id_are_one_group():
    names = [f"Q{index % 6}-{index // 6}x" for index in range(12)]
    sheet = write_file("y.csv", make_sample_sheet(sample=[f"Q{index}" for index in range(12)])[:6])
    data = load_content(make_frame().set_axis(names).T, labels=sheet, group="sample")
    assert (get_labels(data), data.groups) == (LABELS, [name[:2] for name in names])


def test_text_in_a_sample_that_the_sheet_lacks_is_no_error():
    labels, frame = write_file("y.csv", make_sample_sheet()), make_frame().astype(object)
    frame.loc["peptides"] = [2, "6;2", 1, 3, 4, 5]
    for table in (frame, frame.T):
        assert_expected_dataset(load_content(table, labels=labels))


def test_repeated_rows_may_disagree_in_unused_columns():
    first = make_sample_sheet(therapy="drug", site=list("ab") * 6)
    labels = write_file(
        "y.tsv",
        pd.concat([first, first.assign(therapy="radiation", site="'--")], ignore_index=True),
        sep="\t",
    )
    data = load_content(make_transposed_frame(), labels=labels, label="condition", batch="site")
    assert_expected_dataset(data)
    error = get_input_error(
        make_transposed_frame(), labels=labels, label="condition", covariates="therapy"
    )
    assert (error.parameter, error.value) == ("labels", "S00")
