"""Checks the cohorts of `expression-v1` against their recorded properties, and the suites."""

import csv
import hashlib
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mbench
import mbench_cancer
from mbench.datasets.replicates import group_rows
from mbench.datasets.safeguards import apply_safeguards

CATALOG = mbench_cancer.mbench_datasets()
SUITE = CATALOG["expression-v1"]
COHORTS = [name for name in SUITE if name not in [*CATALOG["cancer"], "srbct"]]
SHARED_GENE_COUNTS = {
    "aml-karyotype": 1134,
    "bladder-stage": 3343,
    "prostate-stage": 1358,
    "glioma-grade": 249,
    "ovarian-histology": 3361,
    "dlbcl-survival": 3833,
    "ovarian-survival": 4072,
    "colorectal-recurrence": 10015,
}


@pytest.fixture(autouse=True)
def _forbid_downloads(monkeypatch):
    monkeypatch.setattr("mbench.datasets.catalog.transfer.download_file", None)


@pytest.fixture(scope="module")
def records(shared):
    with (shared / "data/cohorts.tsv").open() as file:
        return {row["name"]: row for row in csv.DictReader(file, delimiter="\t")}


@pytest.mark.parametrize("name", COHORTS)
def test_cohort_has_its_recorded_properties(name, records, mirror):
    data, record, metadata = mbench.load(name), records[name], CATALOG[name].metadata
    sizes = {key: int(n) for key, n in re.findall(r"(.+?):(\d+)(?:;|$)", record["classes"])}
    assert data.X.shape == metadata.shape == (int(record["samples"]), int(record["genes"]))
    assert Counter(data.classes[code] for code in data.y) == metadata.classes == sizes
    assert np.isnan(data.X).sum() == int(record["missing"])
    assert np.nansum(data.X) == pytest.approx(float(record["value_sum"]), rel=1e-10)
    assert (metadata.task, metadata.platform) == (record["task"], record["platform"])
    assert (data.family or name) == record["family"]
    assert data.positive == (data.classes[0] if len(sizes) == 2 else None)
    assert len(set(data.samples)) == len(data.y)


@pytest.mark.parametrize("name", COHORTS)
def test_declarations_equal_the_findings_of_the_audit(name, mirror):
    data = mbench.load(name)
    undeclared = replace(data, groups=None, normalization=None)
    audited = apply_safeguards(undeclared, mbench.Reading(batch="none"), check_patients=False)
    assert data.normalization == audited.normalization
    assert group_rows(data.groups or ()) == group_rows(audited.groups or ())


def test_released_sets_declare_no_groups_or_normalization():
    for name in [*CATALOG["cancer"], *CATALOG["demo"], "breast-as-published"]:
        assert not {"replicates", "group", "normalize"} & CATALOG[name].options.keys()


def test_expression_v1_never_changes():
    assert hashlib.sha256(" ".join(SUITE).encode()).hexdigest()[:16] == "1c4e419fc1a7fbab"
    assert (len(set(SUITE)), len(COHORTS)) == (57, 47)
    assert len({CATALOG[name].options.get("family", name) for name in SUITE}) == 55


@pytest.mark.parametrize(
    ("suite", "is_member"),
    [
        ("multiclass", lambda metadata: len(metadata.classes) > 2),
        ("outcome", lambda metadata: metadata.task in ("outcome", "response")),
        ("rnaseq", lambda metadata: metadata.platform == "rnaseq"),
    ],
)
def test_suite_follows_the_metadata(suite, is_member):
    assert CATALOG[suite] == [name for name in SUITE if is_member(CATALOG[name].metadata)]


@pytest.mark.parametrize("suite", SHARED_GENE_COUNTS)
def test_cross_study_suite_shares_genes(suite, mirror):
    genes = [set(mbench.load(name).genes) for name in CATALOG[suite]]
    assert len(set.intersection(*genes)) == SHARED_GENE_COUNTS[suite]


def test_docs_name_every_set_and_suite():
    page = (Path(__file__).parents[3] / "docs/datasets.md").read_text(encoding="utf-8")
    assert [name for name in CATALOG if f"`{name}`" not in page] == []
