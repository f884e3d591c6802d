"""The inputs in ../shared/cases, each of which stands for a kind of misreading."""

import json
from collections import Counter

import numpy as np
import pytest

import mbench
from conftest import SHARED
from mbench.cli import run
from tables import get_labels, join_notes

LAYOUTS = sorted(path.parent.name for path in SHARED.glob("cases/files/*/expected.json"))


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(name, shared, monkeypatch, capsys):
    monkeypatch.chdir(directory := shared / "cases" / "files" / name)
    expected = json.loads((directory / "expected.json").read_text())
    path, *arguments = expected["args"]
    options = {k.removeprefix("--"): v for k, v in zip(*[iter(arguments)] * 2, strict=True)}
    assert not run(["inspect", path, *arguments])
    output = " ".join(capsys.readouterr().out.split())
    assert f"{expected['samples']} samples" in output
    assert f"{expected['genes']} genes" in output
    if expected.get("repeated_patients"):
        assert "'patient'" in output
        options["group"] = "patient"
    data = mbench.load(path, **options)
    assert data.X.shape == (expected["samples"], expected["genes"])
    assert Counter(get_labels(data)) == expected["classes"]
    assert data.samples[0] == expected.get("first_sample", data.samples[0])
    if expected.get("raw_counts"):
        assert "log-cpm" in data.normalization
    if expected.get("repeated_patients"):
        assert len(set(data.groups)) == expected["samples"] // 2


@pytest.fixture
def other(shared, monkeypatch):
    monkeypatch.chdir(shared / "cases" / "other")


@pytest.fixture
def null(shared, monkeypatch):
    monkeypatch.chdir(shared / "cases" / "null")


def test_parquet_range_index_joins_like_csv(other):
    text, parquet = (
        mbench.load(f"reversed-index.{suffix}", labels="reversed-index-labels.csv")
        for suffix in ("csv", "parquet")
    )
    assert get_labels(parquet) == get_labels(text)
    np.testing.assert_array_equal(parquet.X, text.X)


def test_unquoted_question_mark_is_missing(other):
    data = mbench.load("declared-question-mark.arff")
    np.testing.assert_array_equal(data.X[:4, 1], [0, np.nan, 1, 2])


@pytest.mark.parametrize("name", ["space-separated-levels.arff", "space-separated-rows.arff"])
def test_space_separated_arff(name, other):
    data = mbench.load(name)
    assert (data.X[:2].tolist(), get_labels(data)[:2]) == ([[0, 7], [1.5, 6.7]], ["x", "y"])


def test_gct_has_no_quoting(other, tmp_path):
    (labels := tmp_path / "y.txt").write_text("a\nb\n" * 6)
    assert mbench.load("unmatched-quote.gct", labels=labels).X.shape == (12, 40)


def test_h5ad_names_raw_and_layers(other):
    anndata = pytest.importorskip("anndata")
    expected, data = anndata.read_h5ad("raw-and-layers.h5ad"), mbench.load("raw-and-layers.h5ad")
    np.testing.assert_array_equal(data.X, expected.X)
    assert all(
        name in join_notes(data) for name in ["raw", "--layer", *filter(None, expected.layers)]
    )
    np.testing.assert_array_equal(mbench.load("raw-and-layers.h5ad", layer="raw").X, expected.raw.X)


def test_uncomputed_formula_is_an_error(other):
    with pytest.raises(mbench.InputError, match=r"\b[A-Z]+\d+\b.*formula|formula.*\b[A-Z]+\d+\b"):
        mbench.load("uncomputed-formulas.xlsx")


def test_htseq_summary_rows_renamed_by_r(other, tmp_path):
    (labels := tmp_path / "y.txt").write_text("a\nb\n" * 6)
    assert len(mbench.load("htseq-through-r.tsv", labels=labels).genes) == 35


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("survival-flags.csv", (60, 300)),
        ("risk-score.csv", (60, 300)),
        ("depth-with-rin.csv", (60, 1000)),
        ("raw-and-normalised.tsv", (24, 500)),
    ],
)
def test_only_genes_and_samples_are_read(name, shape, null):
    data = mbench.load(name)
    assert data.X.shape == shape
    assert all(gene.startswith("ENSG") for gene in data.genes)


def test_mistyped_label_is_rejected(null):
    with pytest.raises(mbench.InputError, match=r"'relaspe' has 1 sample.*'relapse'"):
        mbench.load("mistyped-label.csv")
