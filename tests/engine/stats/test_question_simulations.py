"""A small run of tests/bench/question_simulations.py, with bounds that allow for its size."""

import pytest

from bench.question_simulations import compute_means

QUICK = {"protocol": "cv:folds=5,repeats=1"}


def test_noise_genes_neither_drown_the_covariates_nor_add_to_them():
    means = compute_means("covariates-only", 20, **QUICK)
    assert means["both"] == pytest.approx(means["covariates"], abs=0.03)
    assert means["claimed"] <= 0.05


def test_independent_signal_in_the_genes_is_found():
    assert compute_means("covariates-and-genes", 5)["claimed"] >= 0.8


def test_ten_informative_genes_give_a_small_panel():
    means = compute_means("panel", 5, **QUICK)
    assert means["at most 20 genes"] >= 0.6
    assert means["chosen"] > means["random"] + 0.2


@pytest.mark.parametrize(
    ("part", "scores"),
    [
        ("covariates-shuffled", ["covariates", "genes", "both"]),
        ("panel-shuffled", ["chosen", "random", "all genes"]),
        ("curve-shuffled", ["half", "all"]),
    ],
)
def test_shuffled_labels_score_at_chance(part, scores):
    means = compute_means(part, 12, **QUICK)
    assert [means[name] for name in scores] == pytest.approx([0.5] * len(scores), abs=0.05)


def test_shuffled_labels_transfer_at_chance():
    means = compute_means("transfer-shuffled", 4)
    assert [means["cross-study"], means["leave-study-out"]] == pytest.approx([0.5, 0.5], abs=0.05)


def test_a_typical_gene_list_does_not_beat_random_lists():
    assert compute_means("list-typical", 6, protocol="cv:folds=3,repeats=1")["claimed"] <= 1 / 6
