from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association, crosstab

import mbench
from mbench.api.data import prepare_reading
from mbench.cli import run
from mbench.datasets import audit
from mbench.datasets.sources import load_datasets
from tables import (
    load_content,
    make_frame,
    make_labelled_frame,
    use_temporary_directory,  # noqa: F401
    write_file,
)


def create_dataset(seed=0, samples=60, genes=300, **fields):
    """Create correlated genes, half of which differ between two classes."""
    rng = np.random.default_rng(seed)
    y = fields.pop("y", np.arange(samples) % 2)
    X = rng.normal(size=(samples, genes)) + rng.normal(size=(samples, 1))
    X[:, ::2] += 3 * y[:, None]
    return replace(mbench.load((X, y)), **fields)


def test_clean_data_has_no_findings():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        y = np.repeat([0, 1, 0, 1], [30, 10, 4, 16])
        batches = rng.choice(list("abc"), 60).tolist()
        assert (
            audit.find_validity_issues(
                create_dataset(seed, y=y, test=np.arange(60) >= 40, batches=batches)
            )
            == []
        )


def test_chance_matches_are_not_reported():
    rng = np.random.default_rng(0)
    assert (
        audit.find_validity_issues(mbench.load((rng.poisson(0.5, (6, 20_000)), [0, 1] * 3))) == []
    )
    assert (
        audit.find_validity_issues(mbench.load((rng.integers(0, 2, (200, 4)), [0, 1] * 100))) == []
    )


def test_duplicate_samples_are_reported():
    data = create_dataset()
    data.X[8], data.X[9] = data.X[2], data.X[2]
    [line] = audit.find_validity_issues(data)
    assert "samples, such as '3' = '9' = '10', not always in the same" in line
    groups = ["same" if row in (2, 8, 9) else str(row) for row in range(60)]
    assert audit.find_validity_issues(replace(data, groups=groups)) == []
    data.X[8:10, 1] = [5, 6]
    assert audit.find_validity_issues(data) == [line]
    assert audit.find_validity_issues(replace(data, from_file=False)) == []


def test_label_copy_is_reported():
    data = create_dataset()
    data.X[:, 7] = 5 - data.y
    [line] = audit.find_validity_issues(data)
    assert line.startswith("The label alone decides the value of 1 feature ('8').")


def test_single_class_marker_is_kept_and_reported():
    y = np.arange(30) % 3
    table = pd.DataFrame({"gene": np.linspace(0, 1, 30), "marker": 1.0 * (y == 2), "again": y + 5})
    data = mbench.load((table, y))
    assert data.genes == ["gene", "marker"]
    assert "'marker'" in audit.find_validity_issues(data)[0]


def test_repeated_patients_are_reported():
    table = make_labelled_frame(patient=np.arange(12) // 2, cage=np.arange(12) % 4)
    assert (
        "'patient' repeats 6 values"
        in audit.find_validity_issues(load_content(table, group="none"))[0]
    )
    assert (
        "'patient' repeats 6 values"
        in audit.find_validity_issues(load_content(table, group="cage"))[0]
    )
    assert audit.find_validity_issues(load_content(table, group="patient")) == []


def test_confounding_matches_scipy():
    data = create_dataset()
    batches = ["ab"[code] for code in [1, 0, 1, 0, *data.y[4:]]]
    [line] = audit.find_validity_issues(replace(data, batches=batches))
    assert f"V {association(crosstab(batches, data.y).count):.2f}" in line
    [line] = audit.find_validity_issues(replace(data, annotations={"Plate": batches}))
    assert "--batch 'Plate'" in line


@pytest.mark.parametrize(("scale", "offset", "expected"), [(5, 0, "spread"), (1, 3, "deviations")])
def test_distribution_shift_is_reported(scale, offset, expected):
    data = create_dataset(test=np.arange(60) >= 40)
    data.X[40:] = data.X[40:] * scale + offset
    [line] = audit.find_validity_issues(data)
    assert expected in line


def test_the_catalog_has_one_finding(mirror):
    actual = {
        data.name: audit.find_validity_issues(data)
        for data in load_datasets(["cancer", "demo"], *prepare_reading({}))
    }
    assert [name for name, lines in actual.items() if lines] == ["prostate"]


def run_inspect(capsys, *args):
    assert run(["inspect", *args]) == 0
    return " ".join(capsys.readouterr().out.split())


def test_inspect_finds_the_shift_in_prostate(mirror, capsys):
    output = run_inspect(capsys, "prostate")
    assert "136 samples x 12,600 genes" in output
    assert "Tumor (positive) 77 52 25" in output
    assert "The test set is shifted" in output


def test_inspect_shows_repeated_patients_and_does_not_stop(capsys):
    table = make_labelled_frame(patient=np.arange(12) // 2, MYC=[np.nan, *range(11)])
    output = run_inspect(capsys, write_file("x.csv", table))
    assert "x: 12 samples x 6 genes" in output
    assert "Samples are in rows" in output
    assert "Missing: 1 (1.4%), in 1 gene. Sample S00 lacks the most, 1." in output
    assert "pass --group 'patient'" in output
    assert "Not found: duplicate samples; a feature that copies" in output
    assert "such a column or set: a library size that predicts the class; a shift" in output


def test_inspect_keeps_names_as_text(capsys):
    path = write_file("x.csv", make_frame(label=["[red]<b>a", "b\x1b[2J|*"] * 6))
    output = run_inspect(capsys, path)
    assert "[red]<b>a" in output
    assert "\x1b" not in output
    assert "<b>a" not in run_inspect(capsys, path, "--format", "html")


def test_report_includes_findings():
    table = make_labelled_frame(batch=[1, 2] * 6)
    results = mbench.compare(table, methods="majority", preprocess="none", jobs=1)
    assert "confounded with the class" in results.leaderboard()
