"""Checks the bundled catalog against the known properties of each data set."""

import csv
import os
import subprocess
import sys

import numpy as np
import pytest

import mbench
import mbench_cancer
from mbench.datasets.catalog.entries import CatalogDataset
from mbench.datasets.catalog.schema import RemoteFile
from mbench.datasets.sources import resolve_sources
from mbench.registry.discovery import Registry

# Gene count, class sizes (positive first), test sample count, NaN count, and sum of the values.
DOWNLOADED = {
    "leukemia": (7129, {"ALL": 47, "AML": 25}, 34, 0, 318124975),
    "breast": (24481, {"relapse": 46, "non-relapse": 51}, 19, 42026, -6032.247),
    "breast-as-published": (24481, {"relapse": 46, "non-relapse": 51}, 19, 0, 4196567.753),
    "cns": (7129, {"Class1": 21, "Class0": 39}, 0, 0, 227273162),
    "colon": (2000, {"Tumor": 40, "Normal": 22}, 0, 0, 50069500.298),
    "lung": (12533, {"Mesothelioma": 31, "ADCA": 150}, 149, 0, 343895854.6),
    "lymphoma": (4026, {"germinal": 24, "activated": 23}, 0, 5978, 9393.06),
    "ovarian": (15154, {"Cancer": 162, "Normal": 91}, 0, 0, 1520719.903),
    "prostate": (12600, {"Tumor": 77, "Normal": 59}, 34, 0, 165700785.3),
    "prostate-outcome": (12600, {"Relapse": 8, "Non-relapse": 13}, 0, 0, 10029435.3),
}
BUNDLED = {
    "srbct": (2308, {"BL": 11, "EWS": 29, "NB": 18, "RMS": 25}, 20, 0, -113148.460),
    "leukemia-38": (5000, {"ALL": 27, "AML": 11}, 0, 0, 65006387),
    "medulloblastoma": (5893, {"classic": 25, "desmoplastic": 9}, 0, 0, 65699910),
}
CATALOG = mbench_cancer.mbench_datasets()


def read_rows(path):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def assert_dataset_properties(name, gene_count, classes, test_count, missing_count, total):
    data, sample_count = mbench.load(name), sum(classes.values())
    assert data.X.shape == (len(set(data.samples)), len(data.genes)) == (sample_count, gene_count)
    assert list(zip(data.classes, np.bincount(data.y), strict=True)) == list(classes.items())
    assert data.positive == (data.classes[0] if len(classes) == 2 else None)
    assert np.isnan(data.X).sum() == missing_count
    assert np.nansum(data.X) == pytest.approx(total, rel=0, abs=1e-3)
    if test_count:
        assert data.test.tolist() == [False] * (sample_count - test_count) + [True] * test_count
    else:
        assert data.test is None
    assert data.citation
    assert not data.categories
    assert not data.from_file


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_dataset(name):
    assert_dataset_properties(name, *BUNDLED[name])


@pytest.mark.parametrize("name", DOWNLOADED)
def test_downloaded_dataset_when_parsed_and_when_cached(name, mirror):
    for _ in range(2):
        assert_dataset_properties(name, *DOWNLOADED[name])


def test_errors_in_the_source_files_are_corrected(mirror):
    assert mbench.load("leukemia").genes == mbench.load("cns").genes
    breast = mbench.load("breast").X
    assert np.isnan(breast).all(axis=0).sum() == 293
    assert np.nanmax(np.abs(breast)) <= 2


def test_sets_with_the_same_patients_share_a_family():
    families = {}
    for name in (*BUNDLED, *DOWNLOADED):
        families.setdefault(CATALOG[name].options.get("family", name), set()).add(name)
    assert [names for names in families.values() if len(names) > 1] == [
        {"leukemia", "leukemia-38"},
        {"cns", "medulloblastoma"},
        {"breast", "breast-as-published"},
        {"prostate", "prostate-outcome"},
    ]


@pytest.mark.parametrize(
    ("suite", "members"),
    [
        ("demo", set(BUNDLED)),
        ("cancer", DOWNLOADED.keys() - {"breast-as-published"}),
        ("hu2006", DOWNLOADED.keys() - {"breast-as-published", "cns", "prostate"}),
        ("tan2003", DOWNLOADED.keys() - {"breast-as-published", "lymphoma", "ovarian"}),
    ],
)
def test_suite(suite, members):
    assert {source.name for source in resolve_sources([suite], Registry())} == members


def test_urls_and_checksums_match_the_recorded_sources(shared):
    expected = {
        RemoteFile(name, url, sha256, int(size))
        for table in ("sources", "cohorts")
        for row in read_rows(shared / f"data/{table}.tsv")
        for name, url, sha256, size in zip(
            *(row[key].split(";") for key in ("file", "url", "sha256", "bytes")), strict=True
        )
    }
    entries = [entry for entry in CATALOG.values() if isinstance(entry, CatalogDataset)]
    assert {remote for entry in entries for remote in entry.remotes} == expected


def test_demo_files_are_under_2_mb_and_listed_in_the_notice():
    directory = mbench_cancer.PACKAGE_DIRECTORY / "demo"
    files = list(directory.glob("*.gz"))
    assert {file.stem for file in files} == set(BUNDLED)
    assert sum(file.stat().st_size for file in files) < 2_000_000
    assert all(file.name in (directory / "NOTICE").read_text() for file in files)


def test_cached_dataset_loads_without_source_files_or_heavy_imports(mirror):
    mbench.load("colon")
    code = "import mbench, sys; mbench.load('colon'); mbench.load('srbct'); print(*sys.modules)"
    # Block pooch, so that a cache miss cannot download.
    code = f"import sys; sys.modules['pooch'] = None; {code}"
    environment = os.environ | {"MBENCH_DATA": ""}
    modules = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert not {"pandas", "pyarrow", "sklearn", "numba"} & set(modules.split())
