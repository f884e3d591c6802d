import sys

import pandas as pd
import pytest

import mbench
from tables import (
    GENES,
    LABELS,
    SAMPLES,
    assert_expected_dataset,
    get_input_error,
    join_notes,
    make_values,
)


def test_oversized_matrix_is_rejected():
    h5py = pytest.importorskip("h5py")
    with h5py.File("x.h5ad", "w") as file:
        file.create_dataset("X", (900_000, 90_000), "f4", chunks=True)
        file.create_group("obs")
        file.create_group("var")
    with pytest.raises(mbench.InputError, match="90,000"):
        mbench.load("x.h5ad")


def test_missing_anndata_gives_an_install_hint(monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata.io", None)
    assert "pip install anndata" in get_input_error("anything", "x.h5ad").hint


def test_layer_selects_raw_or_a_layer():
    anndata = pytest.importorskip("anndata")
    obs, var = pd.DataFrame({"condition": LABELS}, SAMPLES), pd.DataFrame(index=GENES)
    data = anndata.AnnData(make_values(), obs, var, layers={"negated": -make_values()})
    data.raw = data.copy()
    data[:, :4].copy().write_h5ad("x.h5ad")
    assert "'raw', 'negated'" in join_notes(mbench.load("x.h5ad"))
    assert_expected_dataset(mbench.load("x.h5ad", layer="raw"))
    assert (-make_values()[:, :4] == mbench.load("x.h5ad", layer="negated").X).all()
    with pytest.raises(mbench.InputError) as error_info:
        mbench.load("x.h5ad", layer="counts")
    assert error_info.value.parameter == "layer"
