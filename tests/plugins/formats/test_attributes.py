"""Round trips through ARFF and C4.5."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tables import load_content, write_file

NUMBERS = st.floats(allow_infinity=False)
NAMES = st.text("ab ,'\"%{}\\|:.é", max_size=5).map(lambda middle: f"w{middle}z")
TABLES = st.tuples(
    st.lists(st.tuples(NUMBERS, st.sampled_from([0, 1, np.nan])), min_size=4, max_size=4),
    st.lists(NAMES, min_size=6, max_size=6, unique=True),
)


def format_fields(table, escape):
    """Return rows of a number, a nominal value and a class."""
    pairs, names = table
    return [
        [
            "?" if np.isnan(number) else repr(number),
            "?" if np.isnan(code) else escape(names[2 + code]),
            escape(names[4 + row % 2]),
        ]
        for row, (number, code) in enumerate(pairs)
    ]


def assert_equals_table(data, table):
    pairs, names = table
    np.testing.assert_array_equal(data.X, pairs)
    assert [*data.genes, *data.categories[1], *data.classes] == names
    assert data.y.tolist() == [0, 1, 0, 1]


@given(TABLES, st.sampled_from("'\""), st.booleans())
def test_arff_round_trip(table, quote, is_sparse):
    def escape(name):
        return quote + name.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote

    a, b, c, d, e, f = map(escape, table[1])
    lines = ["@relation r", f"@attribute {a} numeric", f"@attribute {b} {{{c}, {d}}}"]
    lines += [f"@attribute class {{{e},{f}}}", "@data"]
    for row in format_fields(table, escape):
        entries = [f"{j} {cell}" for j, cell in enumerate(row) if cell not in ("0.0", c, e)]
        lines.append("{" + ",".join(entries) + "}" if is_sparse else ",".join(row))
    assert_equals_table(load_content("\n".join(lines), "x.arff"), table)


@given(TABLES)
def test_c45_round_trip(table):
    def escape(name):
        return "".join("\\" * (char in "\\,|:.") + char for char in name)

    a, b, c, d, e, f = map(escape, table[1])
    write_file("x.names", f"{e}, {f}. | the classes\n\n{a}: continuous.\n{b}: {c},\n {d}.\n")
    assert_equals_table(
        load_content(
            "".join(",".join(row) + ".\n" for row in format_fields(table, escape)), "x.data"
        ),
        table,
    )
