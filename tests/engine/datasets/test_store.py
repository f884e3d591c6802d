import dataclasses
import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import mbench_cancer
from mbench import Dataset
from mbench.datasets import store


@pytest.mark.parametrize("name", ["plain", "packed.gz"])
@given(X=arrays(float, array_shapes(min_dims=2, max_dims=2)), text=st.text())
def test_round_trip_preserves_every_field(tmp_path_factory, name, X, text):
    X[:, -1] = 0  # the nominal column
    n, p = X.shape
    saved = Dataset(
        name=text,
        X=np.asfortranarray(X),
        y=np.arange(n) % 2,
        classes=[text, "b"],
        genes=[text] * p,
        samples=[text] * n,
        categories={p - 1: [text]},
        positive=text,
        test=np.arange(n) > 1,
        groups=[text] * n,
        annotations={text: [None] * n},
        normalization="log2",
        covariates=[text],
        batch_column=text,
        cohort="test.csv",
        scale_mismatch="The scales differ.",
    )
    store.write_dataset(saved, path := tmp_path_factory.getbasetemp() / name)
    loaded = store.read_dataset(path)
    np.testing.assert_equal(dataclasses.asdict(loaded), dataclasses.asdict(saved))
    assert loaded.compute_digest() == saved.compute_digest()
    assert loaded.X.flags.aligned


def test_schema_covers_every_attribute():
    keys = {"X", *store.HEADER_KEYS, *store.OPTIONAL_KEYS}
    assert keys == {field.name for field in dataclasses.fields(Dataset)}


@pytest.mark.parametrize("name", ["srbct", "leukemia-38", "medulloblastoma"])
def test_format_is_byte_identical_to_the_released_files(tmp_path, name):
    released = mbench_cancer.mbench_datasets()[name].files["stored"]
    store.write_dataset(store.read_dataset(released), tmp_path / name)
    assert (tmp_path / name).read_bytes() == gzip.decompress(released.read_bytes())
