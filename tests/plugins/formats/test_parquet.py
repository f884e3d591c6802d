import pandas as pd
import pytest

import mbench
from tables import LABELS, SAMPLES, assert_expected_dataset, make_frame, make_values


def test_batched_read_preserves_category_order(monkeypatch):
    monkeypatch.setattr("mbench_formats.parquet.CELLS_PER_BATCH", 24)
    make_frame(label=pd.Categorical(LABELS, ["tumour", "other", "normal"])).to_parquet("x.parquet")
    data = mbench.load("x.parquet")
    assert_expected_dataset(data)
    assert list(data.classes) == ["tumour", "normal"]
    assert list(data.samples) == SAMPLES


def test_list_column_is_rejected():
    pd.DataFrame({"genes": make_values().tolist(), "class": LABELS}).to_parquet("x.parquet")
    with pytest.raises(mbench.InputError, match="lists or structs"):
        mbench.load("x.parquet")


def test_range_index_in_the_metadata_names_the_samples():
    make_frame().set_axis(pd.RangeIndex(11, -1, -1)).to_parquet("x.parquet")
    pd.DataFrame({"condition": LABELS[::-1]}).to_csv("sheet.csv")
    assert_expected_dataset(mbench.load("x.parquet", labels="sheet.csv"))
