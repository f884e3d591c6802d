import re

import numpy as np
import pytest

from tables import (
    assert_expected_dataset,
    format_arff_text,
    get_input_error,
    get_labels,
    load_content,
)

ARFF = """% A comment
@RELATION 'a study'
@ATTRIBUTE 'gene one' REAL
@attribute id string
@attribute size { small , 'very large' }
@attribute class {'b c', "a"}  % not sorted
@DATA
1.5, s1, small, b c
?,s2,'very large','a'
{2 'very large', 3 'a'}
{0 -2, 1 s4}
"""


def test_quotes_spaces_and_sparse_rows():
    data = load_content(ARFF, "x.arff")
    np.testing.assert_array_equal(data.X, [[1.5, 0], [np.nan, 1], [0, 1], [-2, 0]])
    assert list(data.genes) == ["gene one", "size"]
    assert data.categories == {1: ["small", "very large"]}
    assert list(data.classes) == ["b c", "a"]
    assert get_labels(data) == ["b c", "a", "a", "b c"]


def test_class_attribute_is_not_a_feature_when_label_names_another():
    data = load_content(ARFF.replace("?", "3"), "x.arff", label="size")
    assert list(data.genes) == ["gene one"]
    assert get_labels(data) == ["small", "very large", "very large", "small"]


@pytest.mark.parametrize(
    ("old", "new", "pattern"),
    [
        ("small, b c", "tiny, b c", "row 8, column 3 .*'size'.*'tiny'"),
        ("1.5,", "1.5x,", "row 8, column 1 .*'gene one'.*'1.5x'"),
        ("{0 -2", "{9 -2", "line 11: .*sparse row.*'9 -2"),
        ("REAL", "relational", "line 3: .*'gene one'.*'relational'"),
        ("@DATA", "", "line 8: expected @attribute"),
        ("small, b c", "small, b c, {2}", "line 8 .*weight"),
    ],
)
def test_invalid_line_is_rejected_with_its_location(old, new, pattern):
    error = get_input_error(ARFF.replace(old, new), "x.arff")
    assert error.source == "x.arff"
    assert re.search(pattern, error.message, re.IGNORECASE)


def test_unquoted_question_mark_is_missing_even_if_a_quoted_one_is_declared():
    header = "@attribute a {'?',NA}\n@attribute class {x,y}\n@data\n"
    data = load_content(header + "'?',x\n?,y\nNA,x\n{0 ?,1 y}\n{0 '?'}\n", "x.arff")
    np.testing.assert_array_equal(data.X[:, 0], [0, np.nan, 1, np.nan, 0])


@pytest.mark.parametrize("levels", ["x y", "x, y", "'x' 'y' z", "x y, z"])
@pytest.mark.parametrize("row", ["{} {} '{}'", "{}, {} {}", "{}\t{} {}", "{{0 {} 1 {} 2 {}}}"])
def test_whitespace_separates_values_as_in_weka(levels, row):
    header = f"@attribute a real\n@attribute b real\n@attribute class {{{levels}}}\n@data\n"
    values = [[0.5, 7.5], [1.5, 2.5], [3.5, 0.25], [2.25, 4.5]]
    rows = [row.format(*pair, label) for pair, label in zip(values, "xyxy", strict=True)]
    data = load_content(header + "\n".join(rows), "x.arff")
    assert (data.X.tolist(), get_labels(data)) == (values, list("xyxy"))


def test_leading_id_attribute_names_the_samples():
    header, rows = format_arff_text().split("@data\n")
    ids = [str(i * 7919 % 1000) for i in range(1, 13)]
    body = "".join(f"{i},{row}\n" for i, row in zip(ids, rows.split(), strict=True))
    data = load_content(f"@attribute ID_REF numeric\n{header}@data\n{body}", "x.arff")
    assert_expected_dataset(data)
    assert list(data.samples) == ids
