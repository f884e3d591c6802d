"""The principal-components figure of `mbench inspect`."""

from dataclasses import replace

import numpy as np
import pytest

import mbench
from generated import make_dataset
from mbench.report.figures import components
from mbench.report.figures.components import project_samples, render_components


def project(data):
    return project_samples([data], [np.arange(len(data.genes))])


def test_coordinates_equal_the_singular_value_decomposition():
    data = make_dataset(p=10, signal=4)
    left, singular_values, _ = np.linalg.svd(data.X - data.X.mean(0), full_matrices=False)
    projection = project(data)
    assert abs(projection.coordinates) == pytest.approx(abs(left * singular_values)[:, :2])
    expected = singular_values[:2] ** 2 / (singular_values**2).sum()
    assert projection.variance_ratios == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["counts", "intensities", "missing"])
def test_the_first_component_separates_the_classes(kind):
    data, rng = make_dataset(p=300), np.random.default_rng(0)
    X = data.X / 2 + np.outer(data.y, np.arange(300) < 30) * 2
    if kind == "counts":
        counts = rng.poisson(2 ** (X + 6) * rng.lognormal(0, 1, (40, 1)))
        data = replace(data, X=counts, normalization="min-count+log-cpm")
    elif kind == "intensities":
        data = replace(data, X=2 ** (X + np.r_[np.full(297, 8), 16, 16, 16]) - 30)
    else:
        X[rng.random(X.shape) < 0.2], X[:, -1] = np.nan, np.nan
        data = replace(data, X=X)
    original = data.X.copy()
    assert abs(np.corrcoef(project(data).coordinates[:, 0], data.y)[0, 1]) > 0.9
    np.testing.assert_array_equal(data.X, original)


def test_studies_are_matched_by_gene_name_and_drawn_together():
    first = make_dataset(name="first")
    second = replace(first, name="second", X=first.X[:, ::-1], genes=first.genes[::-1])
    in_order = replace(first, name="second")
    svg = render_components([first, second], "svg")
    assert svg == render_components([first, in_order], "svg")
    assert b"2 studies: 80 samples, 30 genes" in svg
    assert b"By study" in svg


def test_sets_without_shared_genes_are_drawn_separately():
    other = make_dataset(name="other", genes=[f"h{i}" for i in range(30)])
    svg = render_components([make_dataset(), other], "svg")
    assert b"made: 40 samples" in svg
    assert b"other: 40 samples" in svg


def test_many_samples_and_batches_are_limited(monkeypatch):
    monkeypatch.setattr(components, "MAX_SAMPLES", 30)
    data = make_dataset(batches=[f"_$\\{i}$<" for i in range(40)])
    svg = render_components([data], "svg")
    assert all(text in svg for text in (b"30 of 40 samples", b"By batch", b"14 others", b"$&lt;"))


def test_constant_genes_are_a_clear_error():
    with pytest.raises(mbench.InputError) as error:
        render_components([make_dataset(X=np.ones((40, 30)))], "png")
    assert error.value.source == "made"
