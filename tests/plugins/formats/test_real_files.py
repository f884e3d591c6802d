"""Third-party files, which are not in the repository."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import mbench
from mbench.datasets import audit
from tables import get_labels, join_notes

GEO = "GSE51280_series_matrix.txt.gz"
SUBTYPES = {
    "Luminal A": 232,
    "Luminal B": 129,
    "basal-like": 80,
    "Her2 enriched": 58,
    "Claudin low": 2,
}
CELL_TYPES = {"progenitor": 320, "Mo": 80, "Ery": 80, "Mk": 80, "Neu": 80}
RECURRENCE = {"no-recurrence-events": 201, "recurrence-events": 85}


@pytest.fixture(autouse=True)
def _use_formats_directory(shared, monkeypatch):
    monkeypatch.chdir(shared / "formats")


@pytest.mark.parametrize(
    ("file", "options", "gene_count", "classes", "missing_count"),
    [
        (GEO, {"label": "clinicalbenefit"}, 123, {"0": 12, "1": 12}, 29),
        (GEO, {"label": "pam50_call"}, 123, {"Basal": 19, "Normal": 3, "Her2": 2}, 29),
        ("all_aml_train.gct", {}, 7129, {"ALL": 27, "AML": 11}, 0),
        ("all_aml_train.gct", {"labels": "all_aml_train.cls"}, 7129, {"ALL": 27, "AML": 11}, 0),
        (
            "test_p100.gct",
            {"label": "pert_type", "group": "none"},
            96,
            {"trt_cp": 93, "ctrl_vehicle": 3},
            1,
        ),
        ("medical-train.arff", {"label": "Class-4-753_0"}, 1449, {"0": 235, "1": 98}, 0),
        ("breast-cancer.arff", {}, 9, RECURRENCE, 9),
        ("SRP029880.raw_counts.tsv", {}, 19719, {"CASE": 5, "CTRL": 5}, 0),
        ("all_features.out", {}, 198, {"WT": 3, "Complemented_csrA": 3}, 0),
        ("data_expression_median.txt", {"labels": "data_clinical_samples.txt"}, 6, SUBTYPES, 0),
        ("krumsiek11_augmented_v0-8.h5ad", {}, 11, CELL_TYPES, 0),
        ("colon.mat", {}, 2000, {"-1": 40, "1": 22}, 0),
    ],
)
def test_shape_and_classes(file, options, gene_count, classes, missing_count):
    if file.endswith(".h5ad"):
        pytest.importorskip("anndata")
    data = mbench.load(file, **options)
    assert data.X.shape == (sum(classes.values()), gene_count)
    assert Counter(get_labels(data)) == classes
    assert np.isnan(data.X).sum() == missing_count
    has_replicates = file == "test_p100.gct"
    assert bool(audit.find_validity_issues(data)) == has_replicates
    assert (data.normalization == "min-count+log-cpm") == (
        file in ("SRP029880.raw_counts.tsv", "all_features.out")
    )


@pytest.mark.parametrize(
    ("file", "parameter", "fragments"),
    [
        ("GSE99709_series_matrix.txt.gz", "labels", ["no rows", "Seq-counts.csv.gz"]),
        (GEO, "label", ["'clinicalbenefit': '0' 12, '1' 12", "'pam50_call': 'Basal' 19"]),
        ("test_p100.gct", "label", ["'pert_type': 'trt_cp' 93", "'pert_iname'"]),
        ("medical-train.arff", "label", ["'Class-4-753_0': '0' 235, '1' 98"]),
        ("data_expression_median.txt", "labels", ["526 samples x 6 genes"]),
        ("data_clinical_samples.txt", "labels", ["no column"]),
        ("all_aml_train.cls", "labels", ["no genes"]),
    ],
)
def test_error_names_the_required_option(file, parameter, fragments):
    with pytest.raises(mbench.InputError) as error_info:
        mbench.load(file)
    error = error_info.value
    assert (error.source, error.parameter) == (file, parameter)
    assert [fragment for fragment in fragments if fragment not in str(error)] == []


def test_values_match_pandas():
    counts = mbench.load("SRP029880.raw_counts.tsv")
    table = pd.read_table("SRP029880.raw_counts.tsv").drop(columns="width")
    np.testing.assert_array_equal(counts.X, table.T)
    assert "not samples: 'width'" in join_notes(counts)
    table = pd.read_table(GEO, comment="!", index_col=0)
    np.testing.assert_allclose(mbench.load(GEO, label="clinicalbenefit").X, table.T)


def test_cls_agrees_with_the_sample_names():
    data = mbench.load("all_aml_train.gct")
    assert get_labels(data) == [sample[:3] for sample in data.samples]


def test_many_small_classes():
    assert np.bincount(mbench.load("test_p100.gct", label="pert_iname").y).tolist() == [3] * 32
