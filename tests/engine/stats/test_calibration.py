"""A small run of tests/bench/calibration.py, with bounds that allow for its size."""

import numpy as np
import pytest

from bench import calibration

SCENARIOS = calibration.SCENARIOS


@pytest.mark.parametrize("name", ["no signal", "3 samples a patient", "holdout, 170 + 30"])
def test_coverage_and_false_positive_rates(name):
    coverage, false_positives = calibration.measure_single_dataset(SCENARIOS[name], 60)
    assert min(coverage.values()) >= 0.88
    assert max(false_positives.values()) <= 0.1


def test_naive_interval_and_test_are_miscalibrated():
    rates = calibration.measure_alternatives(SCENARIOS["10 + 10"], 40)
    assert rates["t over folds"] < 0.8 < 0.92 < rates["Wilson, n/2 (mbench)"]
    assert rates["Paired t"] > 0.25 > 0.08 > rates["Corrected t (mbench)"]


def test_multi_dataset_false_positive_rates():
    assert max(calibration.measure_multi_dataset_errors(12, 200).values()) <= 0.085


def test_correction_removes_most_selection_bias():
    bias = calibration.measure_winner_bias(SCENARIOS["holdout"], 40)
    plain, corrected = np.transpose(list(bias.values()))
    assert plain.min() > 0.07
    assert abs(corrected).max() < 0.04


def test_permutation_false_positive_rates():
    assert calibration.measure_permutation_errors(SCENARIOS["holdout"], 60).max() <= 0.12


@pytest.mark.parametrize("name", ["30 + 30", "holdout"])
def test_coverage_of_losses_and_differences(name):
    assert min(calibration.measure_difference_coverage(SCENARIOS[name], 30).values()) >= 0.85


def test_leader_adjustment_allows_for_its_selection():
    rates = calibration.measure_multi_dataset_intervals(20, 150)
    assert rates["Leader (mbench)"] <= 0.07 < rates["Leader, plain Holm"]
