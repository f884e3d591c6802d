import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from mbench.pipeline.calibration import Calibrator


def draw_scores(rng, size, priors, signal):
    """Return Gaussian scores, the labels, and the exact posterior probabilities."""
    truth = rng.choice(len(priors), size, p=priors)
    scores = rng.normal(size=(size, len(priors))) + signal * np.eye(len(priors))[truth]
    return scores, truth, softmax(signal * scores + np.log(priors), axis=1)


@pytest.mark.parametrize("priors", [(0.5, 0.5), (0.85, 0.15), (0.4, 0.3, 0.2, 0.1)], ids=str)
@pytest.mark.parametrize("transform", [lambda s: 3000 * s, lambda s: softmax(4 * s, axis=1)])
def test_overconfident_scores_approach_the_posterior(priors, transform):
    scores, truth, posterior = draw_scores(np.random.default_rng(0), 2000, priors, 1.5)
    actual = Calibrator.fit(transform(scores), truth, len(priors)).predict_proba(transform(scores))
    assert np.abs(actual - posterior).mean() < 0.03


def test_indicators_get_platts_targets():
    truth = np.arange(30) % 2
    calibrator = Calibrator.fit(np.eye(2)[truth], truth, 2)
    np.testing.assert_allclose(calibrator.predict_proba(np.eye(2)).diagonal(), 16 / 17, atol=0.002)


def test_separable_samples_stay_cautious_on_extreme_scores():
    scores, truth, _ = draw_scores(np.random.default_rng(0), 30, (0.5, 0.5), 8)
    assert 0.9 < Calibrator.fit(scores, truth, 2).predict_proba(1e9 * scores).max() < 0.98


def test_noise_usually_gives_the_class_frequencies():
    rng, is_constant = np.random.default_rng(0), []
    for _ in range(50):
        scores, truth, _ = draw_scores(rng, 60, (0.7, 0.3), 0)
        actual = Calibrator.fit(scores, truth, 2).predict_proba(scores)[:, 1]
        is_constant.append(np.allclose(actual, truth.mean(), atol=0.01))
    assert np.mean(is_constant) > 0.8


@given(st.integers(0, 999), st.integers(1, 30), st.integers(2, 6), st.integers(-8, 8))
def test_any_scores_give_probabilities_that_ignore_other_rows(seed, size, class_count, exponent):
    rng = np.random.default_rng(seed)
    scores, truth, _ = draw_scores(rng, size, rng.dirichlet(np.ones(class_count)), seed % 4)
    calibrator = Calibrator.fit(scores := scores.round() * 10.0**exponent, truth, class_count)
    probabilities = calibrator.predict_proba(scores)
    assert (probabilities > 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(calibrator.predict_proba(scores[:1]), probabilities[:1])
