import pytest

from tables import (
    assert_expected_dataset,
    format_gct_text,
    get_input_error,
    join_notes,
    load_content,
    write_file,
)


@pytest.mark.parametrize(
    ("names", "labels", "is_ambiguous"),
    [
        ("tumour normal", "0 1", False),
        ("normal tumour", "1 0", True),
        ("normal tumour", "tumour normal", False),
        ("normal\ttumour", "Tumour\tNORMAL", False),
        ("tumour normal", "T N", True),
        ("tumour normal", "2 1", True),
    ],
)
def test_cls_codes_or_names(names, labels, is_ambiguous):
    cls = write_file("y.cls", f"12 2 1\n# {names}\n" + f"{labels} " * 6 + "\n\n")
    data = load_content(format_gct_text(), "x.gct", labels=cls)
    assert_expected_dataset(data)
    assert list(data.classes) == names.split()
    assert "'tumour' 6, 'normal' 6" in join_notes(data)
    assert ("Tools differ" in join_notes(data)) == is_ambiguous


@pytest.mark.parametrize(
    ("cls", "value", "text"),
    [
        ("12 2 1\n# a b\n" + "0 1 " * 5, 10, "12 labels"),
        ("12 2 1\n# a b\n" + "0 1 2 " * 4, "2", "line 2"),
        ("12 3 1\n# a b\n" + "0 1 " * 6, 2, "3 classes"),
        ("#numeric\n#age\n" + "1 " * 12, None, "continuous"),
        ("a\nb\n", None, "three lines"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"labels": "x.cls"}])
def test_invalid_cls_is_rejected(cls, value, text, options):
    write_file("x.cls", cls)
    error = get_input_error(format_gct_text(), "x.gct", **options)
    assert (error.source, error.value) == ("x.cls", value)
    assert text in error.message


@pytest.mark.parametrize("options", [{}, {"labels": "x.cls"}])
def test_cls_label_count_must_match_the_sample_count(options):
    write_file("x.cls", "10 2 1\n# a b\n" + "0 1 " * 5)
    message = get_input_error(format_gct_text(), "x.gct", **options).message
    assert "12 samples" in message
    assert "10 labels" in message


@pytest.mark.parametrize(
    ("dimensions", "declared", "actual"), [("7\t12", "7 genes", 6), ("6\t11", "11 samples", 12)]
)
def test_gct_dimensions_must_match_the_content(dimensions, declared, actual):
    error = get_input_error(format_gct_text().replace("6\t12", dimensions), "x.gct")
    assert error.value == actual
    assert declared in error.message


@pytest.mark.parametrize("description", ['"kinase, 5 end', 'a "b', '"a ""b"""', 'inch"'])
def test_quote_in_a_description_is_text(description):
    text = format_gct_text(has_metadata=True).replace("a gene", description)
    assert_expected_dataset(load_content(text, "x.gct"))
