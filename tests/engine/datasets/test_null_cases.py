"""The recorded inputs without signal, which once scored 93 to 100%."""

import pytest

import mbench
from mbench.core.records import BATCH_BASELINE
from null_data import get_accuracy, run_svm

DEPTH = {"labels": "depth-samples.csv"}


@pytest.fixture(autouse=True)
def _use_case_directory(shared, monkeypatch):
    monkeypatch.chdir(shared / "cases/null")


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("replicates-named.csv", {}),
        ("replicates-unnamed.csv", {}),
        ("depth-fractional.tsv", DEPTH),
        ("depth-integer.tsv", {**DEPTH, "preprocess": "f-test:k=20"}),
        ("depth-with-rin.csv", {}),
    ],
)
def test_scores_are_near_chance(file, options):
    assert get_accuracy(run_svm(file, **options)) < 0.7


def test_a_cohort_of_training_samples_stops():
    with pytest.raises(mbench.InputError) as raised:
        mbench.load("noise.csv", test="overlapping-cohort.csv")
    assert raised.value.parameter == "test"


def test_cells_require_their_donor():
    pytest.importorskip("anndata")
    with pytest.raises(mbench.InputError) as raised:
        mbench.load("cells-by-donor.h5ad", label="disease")
    assert (raised.value.parameter, raised.value.value) == ("group", "orig.ident")


def test_the_study_alone_does_as_well():
    results = run_svm("confounded-study.csv")
    assert get_accuracy(results, BATCH_BASELINE) >= get_accuracy(results) - 0.02


def test_salmon_counts_and_gtex_donors(monkeypatch):
    monkeypatch.chdir("../files/salmon-fractional-counts")
    assert mbench.load("counts.tsv", labels="samples.csv").normalization == "min-count+log-cpm"
    monkeypatch.chdir("../gtex-gct-repeated-donors")
    with pytest.raises(mbench.InputError) as raised:
        mbench.load("gene_reads.gct", labels="attributes.txt", label="SMTS")
    assert raised.value.parameter == "group"
