"""Several studies: their alignment, and the samples that they share."""

from dataclasses import replace

import numpy as np
import pytest

import mbench
from mbench.datasets.design import take_genes, take_samples
from mbench.datasets.families import Fingerprint, assign_families
from mbench.datasets.studies import align_studies, join_studies
from null_data import make_noise

GENES = [f"Gene{index}" for index in range(1500)]


def make_study(name, seed, classes=("a", "b"), rows=30, **fields):
    X = make_noise(np.random.default_rng(0), 1, 1500) + np.random.default_rng(seed + 1).normal(
        size=(rows, 1500)
    )
    samples, y = [f"{name}{row}" for row in range(rows)], np.arange(rows) % len(classes)
    return mbench.Dataset(name, X, y, list(classes), GENES, samples, from_file=True, **fields)


def find_families(*datasets):
    return assign_families([Fingerprint.from_dataset(data) for data in datasets])


def test_studies_get_common_genes_and_classes_in_one_order():
    first, full = make_study("x", 0), make_study("y", 1, ("c", "B", "A"), positive="A")
    second = take_genes(replace(full, genes=[g.upper() for g in GENES]), np.arange(999, 99, -1))
    first, second = align_studies([first, second])
    assert first.genes == second.genes == GENES[100:1000]
    assert (second.classes, first.positive) == (["a", "b"], "a")
    np.testing.assert_array_equal(second.X, full.X[full.y > 0, 100:1000])
    np.testing.assert_array_equal(second.y, 2 - full.y[full.y > 0])
    assert "share 900 genes, of this one's 1,500" in first.notes[-1]


def test_too_little_in_common_is_an_error():
    first, second = make_study("x", 0), make_study("y", 1)
    renamed = replace(second, genes=[*GENES[:3], *(f"{gene}b" for gene in GENES[3:])])
    cases = [([], ("data", 1)), ([renamed], ("data", 3))]
    for others, expected in [*cases, ([replace(second, classes="bc")], ("classes", ["b"]))]:
        with pytest.raises(mbench.InputError) as raised:
            align_studies([first, *others])
        assert (raised.value.parameter, raised.value.value) == expected


def test_joined_studies_test_only_new_samples():
    groups = [str(row // 2) for row in range(30)]
    fields = {"groups": groups, "annotations": {"age": groups}, "covariates": ["age"]}
    first, second, tested = (make_study(name, i, **fields) for i, name in enumerate("xyz"))
    tested.X[:2] = 2 ** second.X[4:6]
    joined = join_studies([first, second], tested, "z")
    np.testing.assert_array_equal(joined.X, np.vstack([first.X, second.X, tested.X[2:]]))
    assert joined.test.tolist() == [False] * 60 + [True] * 28
    assert len(set(joined.groups)) == 44
    assert joined.annotations["age"] == groups * 2 + groups[2:]
    assert (joined.cohort, joined.scale_mismatch) == ("z", None)


@pytest.mark.parametrize(
    "transform",
    [
        lambda data: data,
        lambda data: replace(data, X=2**data.X),
        lambda data: replace(data, X=(data.X - data.X.mean(axis=0)) / data.X.std(axis=0)),
        lambda data: replace(data, genes=[f"probe{index}" for index in range(1500)]),
        lambda data: take_genes(data, np.random.default_rng(0).permutation(1500)[:400]),
        lambda data: take_samples(data, np.arange(29, 20, -2)),
    ],
)
def test_files_that_share_samples_are_one_family(transform):
    data = make_study("x", 0)
    copy = replace(transform(data), name="copy")
    assert find_families(data, make_study("y", 1), copy) == {"x": "x", "y": None, "copy": "x"}


def test_families_merge_with_declared_ones_but_catalog_sets_keep_theirs():
    first, second = make_study("x", 0, family="f"), make_study("y", 1, family="g")
    first, second = replace(first, from_file=False), replace(second, from_file=False)
    both = replace(make_study("z", 2), X=np.vstack([first.X[:15], second.X[:15]]))
    assert set(find_families(first, second, both).values()) in ({"f"}, {"g"})
    assert find_families(first, replace(first, name="w", family=None)) == {"x": "f", "w": None}
