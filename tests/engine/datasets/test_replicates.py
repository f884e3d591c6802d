"""Replicates and donors."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

import mbench
from mbench.datasets import audit, similarity
from mbench.datasets.replicates import group_rows
from null_data import get_accuracy, make_names, make_noise, make_table, run_svm


def make_replicates(rng, sizes, noise, genes=400):
    """Return shuffled values, labels and each row's donor."""
    donors = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = make_noise(rng, len(sizes), genes)[donors] + noise * rng.normal(size=(len(donors), genes))
    return X, donors % 2, donors


def test_ranks_and_neighbors_match_scipy():
    rng = np.random.default_rng(0)
    X = rng.poisson(2, (300, 400)).astype(float)
    np.testing.assert_array_equal(similarity.rank_samples(X), rankdata(X, axis=1) - 1)
    distances, indices = similarity.find_neighbors(similarity.normalize_rows(X), 3)
    expected = cdist(X, X, "correlation")
    np.testing.assert_allclose(distances, np.sort(expected)[:, 1:4], atol=1e-9)
    np.testing.assert_array_equal(indices, np.argsort(expected)[:, 1:4])


@pytest.mark.parametrize("sizes", [[2] * 30, [10] * 8, [1, 2, 3, 5] * 6, [2] * 3 + [1] * 50])
@pytest.mark.parametrize(("noise", "genes"), [(0, 8), (0.05, 30), (0.1, 400), (0.7, 400)])
def test_replicates_are_grouped(sizes, noise, genes):
    X, y, donors = make_replicates(np.random.default_rng(1), sizes, noise, genes)
    assert group_rows(mbench.load((X, y)).groups) == group_rows(donors.tolist())


@pytest.mark.parametrize("genes", [6, 25, 60, 400])
def test_independent_samples_are_not_grouped(genes):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        y = np.arange(rng.integers(8, 90)) % 2
        assert mbench.load((make_noise(rng, len(y), genes), y)).groups is None


def test_tight_classes_are_not_replicates():
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(10), 4)
    assert (
        mbench.load((make_noise(rng, 10)[y] + 0.1 * rng.normal(size=(40, 400)), y)).groups is None
    )


def test_replicates_score_at_chance_unless_grouping_is_off():
    rng = np.random.default_rng(2)
    table = make_table(rng, *make_replicates(rng, [2] * 40, 0.2)[:2])
    assert get_accuracy(run_svm(table)) < 0.68
    assert get_accuracy(run_svm(table, group="none")) > 0.85
    [finding] = audit.find_validity_issues(mbench.load(table, group="none"))
    assert finding.startswith("40 duplicate or near-duplicate samples")
    with pytest.raises(mbench.InputError, match="group='none'"):
        run_svm(table, protocol="weka-cv")


def test_rescaled_copies_with_missing_values_join_the_given_groups():
    rng = np.random.default_rng(3)
    X = make_noise(rng, 40)
    X[39] = 2 ** X[1]
    X[rng.random(X.shape) < 0.01] = np.nan
    table = make_table(rng, X, np.arange(40) % 2, cage=[f"c{row // 2}" for row in range(40)])
    groups = mbench.load(table, group="cage").groups
    assert len(set(groups)) == 19
    assert groups[0] == groups[1] == groups[38] == groups[39]


@pytest.mark.parametrize("sizes", [[30] * 4, [8] * 10, [2] * 30])
@pytest.mark.parametrize("seed", range(2))
def test_a_donor_under_any_name_requires_the_group_option(sizes, seed):
    rng = np.random.default_rng(seed)
    X, y, donors = make_replicates(rng, sizes, 3)
    [name], ids = make_names(rng, 1), np.array(make_names(rng, len(sizes)))
    table = make_table(rng, X, y, **{name: ids[donors]})
    with pytest.raises(mbench.InputError) as raised:
        mbench.load(table)
    assert (raised.value.parameter, raised.value.value) == ("group", name)
    assert group_rows(mbench.load(table, group=name).groups) == group_rows(donors.tolist())
    assert f"--group '{name}'" in audit.find_validity_issues(mbench.load(table, group="none"))[-1]


def test_a_nested_annotation_without_resemblance_or_a_subtype_is_no_donor():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y, subtypes = make_replicates(rng, [15] * 4, 3)
        ward = [f"w{code}{rng.integers(4)}" for code in y]
        data = mbench.load(make_table(rng, X, y, ward=ward, histology=[f"t{s}" for s in subtypes]))
        assert (data.groups, data.batches) == (None, None)


def test_donors_in_sample_names_are_grouped_only_if_they_resemble_each_other():
    rng = np.random.default_rng(0)
    X, y, donors = make_replicates(rng, [3] * 20, 3)
    stems = make_names(rng, 20)
    names = [f"{stems[donor]}_{row}" for row, donor in enumerate(donors)]
    data = mbench.load(make_table(rng, X, y).set_axis(names))
    assert group_rows(data.groups) == group_rows(donors.tolist())
    assert mbench.load(make_table(rng, make_noise(rng), y).set_axis(names)).groups is None


def test_replicates_of_a_small_gene_panel_are_grouped():
    rng = np.random.default_rng(4)
    X, y, donors = make_replicates(rng, [3] * 30, 0.25, 12)
    assert group_rows(mbench.load(make_table(rng, X, y)).groups) == group_rows(donors.tolist())


def test_an_ordinary_table_is_grouped_only_if_many_rows_repeat():
    rng = np.random.default_rng(5)
    columns = [name.lower() for name in make_names(rng, 9)]
    X, y, _ = make_replicates(rng, [2] + [1] * 58, 0, 9)
    data = mbench.load((pd.DataFrame(X, columns=columns), y))
    assert data.groups is None
    assert audit.find_validity_issues(data)[0].startswith("1 duplicate")
    X, y, donors = make_replicates(rng, [2] * 30, 0, 9)
    data = mbench.load((pd.DataFrame(X, columns=columns), y))
    assert group_rows(data.groups) == group_rows(donors.tolist())
