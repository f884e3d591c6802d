"""The gene rows that GCT and GEO share. `test_delimited` covers header detection."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tables import (
    assert_expected_dataset,
    format_gct_text,
    format_geo_text,
    get_labels,
    load_content,
)

NUMBERS = st.floats(allow_infinity=False)
NAMES = st.text("ab ,'\"%{}\\|:.é", max_size=5).map(lambda middle: f"w{middle}z")


@given(st.lists(st.tuples(NAMES, NUMBERS, NUMBERS), min_size=1, max_size=4), st.booleans())
def test_gct_and_geo_round_trip(genes, as_geo):
    genes = [("first", 0.5, 1.5), *genes]
    quoted = ['"' + name.replace('"', '""') + '"' for name, *_ in genes]
    body = "".join(f"{q}\t{a!r}\t{b!r}\n" for q, (_, a, b) in zip(quoted, genes, strict=True))
    if as_geo:
        metadata = (
            '!Sample_characteristics_ch1\t"class: a"\t"class: b"\n!series_matrix_table_begin\n'
        )
        data = load_content(
            f"{metadata}ID_REF\ts\tt\n{body}!series_matrix_table_end\n", "series_matrix.txt"
        )
    else:
        data = load_content(f"#1.3\n{len(genes)}\t2\t0\t1\nid\ts\tt\nclass\ta\tb\n{body}", "x.gct")
    np.testing.assert_array_equal(data.X.T, [gene[1:] for gene in genes])
    assert list(data.genes) == [gene[0] for gene in genes]
    assert get_labels(data) == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "name"),
    [(format_geo_text(), "GSE1.txt"), (format_gct_text(has_metadata=True), "x.gct")],
)
def test_gct_and_geo_exported_from_a_spreadsheet(content, name):
    lines = [line.replace('"', "").split("\t") for line in content.splitlines()]
    padded = ["\t".join(cells + [""] * (15 - len(cells))) for cells in lines]
    assert_expected_dataset(load_content("\ufeff" + "\r\n".join(padded), name))
    assert_expected_dataset(
        load_content(
            re.sub(r"(\d)\.(\d+\s)", r"\1,\2", "\n".join(padded)).replace("#1,", "#1."), name
        )
    )
