import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mbench
from format_writers import write_formats
from mbench import Grid
from tables import get_labels

PROPERTY = {"deadline": None, "derandomize": True, "suppress_health_check": list(HealthCheck)}
NUMBERS = st.floats(-1e30, 1e30) | st.integers(-9, 999).map(float) | st.just(np.nan)
NAMES = st.text("abé-_/.'+ (),;#09", max_size=6).map(lambda text: f"g{text}_at")
CELLS = {
    "": np.nan,
    "NA": np.nan,
    "-": np.nan,
    "-nan": np.nan,
    "-inf": np.nan,
    "2024-01-31": np.nan,
    "0": 0,
    "007": 7,
    "-1.5": -1.5,
    "-0.25e-1": -0.025,
    "-.5": -0.5,
    "-e5": np.nan,
    "--": np.nan,
    "+2": 2,
    ".5": 0.5,
    " 3 ": 3,
    "1e3": 1000,
    "4 ": 4,
    "1 234": 1234,
    "\N{MINUS SIGN}6": -6,
    "12_at": np.nan,
    "x": np.nan,
}
TEXT_CELLS = {"-inf", "-e5", "2024-01-31", "12_at", "x"}


@settings(max_examples=15, **PROPERTY)
@given(st.data(), st.lists(NAMES, min_size=1, max_size=8, unique=True), st.integers(3, 5))
def test_each_format_returns_what_was_written(data, genes, class_size):
    labels = ["stage I", "stage-II"] * class_size
    values = data.draw(arrays(float, (len(labels), len(genes)), elements=NUMBERS))
    values = np.column_stack([values, np.random.default_rng(0).normal(size=len(labels))])
    frame = pd.DataFrame(values, [f"GSM{i}" for i in range(len(labels))], [*genes, "last_at"])
    for name, (source, options) in write_formats(frame, labels).items():
        loaded = mbench.load(source, keep=list(frame), group="none", **options)
        np.testing.assert_array_equal(loaded.X, values, err_msg=name)
        assert (list(loaded.genes), list(loaded.samples)) == (list(frame), list(frame.index)), name
        assert get_labels(loaded) == labels, name


@settings(max_examples=150, **PROPERTY)
@given(st.lists(st.tuples(st.booleans(), *[st.sampled_from(list(CELLS))] * 3), min_size=1))
def test_cell_is_parsed_alike_whatever_its_neighbours_and_delimiter(rows):
    lines = [(Grid.SEPARATOR if is_split else "\t").join(cells) for is_split, *cells in rows]
    grid = Grid.parse(["a", "b", "c"], enumerate(lines), len(lines), ".", [0], "\t")
    np.testing.assert_array_equal(grid.values, [[CELLS[c] for c in row[1:]] for row in rows])
    expected = [(i, j) for i, row in enumerate(rows) for j in range(3) if row[1 + j] in TEXT_CELLS]
    assert list(zip(*grid.find_text_cells(), strict=True)) == expected
    assert grid.get_column(0) == [row[1].strip() for row in rows]
