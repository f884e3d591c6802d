"""Maps a classifier's scores to class probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_softmax, softmax

from mbench.core.arrays import Floats, Ints

OFFSET_PENALTY = 1.0
"""The precision of the normal prior that ties each class's intercept to its log frequency."""
NULL_DEVIANCE = 2.0
"""The drop in deviance below which the scores count as uninformative, as in the AIC."""
MIN_PROBABILITY = 1e-5
"""Lower probabilities count alike: a 0 from one tree is no surer than boosting's 1e-9."""


@dataclass(frozen=True, eq=False)
class Calibrator:
    """Platt scaling for any number of classes: `softmax(slope * margins + intercepts)`.

    scikit-learn's sigmoid calibration fits each class alone and allows a negative slope, and its
    temperature scaling has no intercepts and is certain on separable samples. Here one slope
    serves all classes, and shrinks to 0 without signal, which leaves the class frequencies.

    Attributes
    ----------
    floor : float or None
        If the scores are probabilities, the value added before their logarithm is taken.
    scale : float
        The median margin. Larger margins are compressed logarithmically.
    limit : float
        The largest compressed margin in training. Nothing is extrapolated beyond it.
    slope : float
        Never negative, so that a higher score never gives a lower probability.
    intercepts : ndarray of shape (classes,)
        The log-odds of a sample whose scores are tied.
    """

    floor: float | None
    scale: float
    limit: float
    slope: float
    intercepts: Floats

    @classmethod
    def fit(cls, scores: Floats, truth: Ints, class_count: int) -> Self:
        """Fit on out-of-fold `scores` (rows x classes) and each row's class code."""
        counts = np.bincount(truth, minlength=class_count)
        log_priors = np.log((counts + 1 / class_count) / (len(truth) + 1))
        if np.count_nonzero(counts) < 2:
            return cls(None, 1.0, 0.0, 0.0, log_priors)
        floor = None
        if (scores >= 0).all() and np.allclose(scores.sum(axis=1), 1):
            floor = max(float(scores[scores > 0].min()) / 2, MIN_PROBABILITY)
        margins = _compute_margins(scores, floor)
        leads = margins.max(axis=1)
        if not leads.any():
            return cls(None, 1.0, 0.0, 0.0, log_priors)
        scale = float(np.median(leads[leads > 0]))
        limit = float(np.arcsinh(np.abs(margins).max() / scale))
        features, targets = np.arcsinh(margins / scale), _smooth_targets(truth, counts)
        slope, offsets, loss = _fit_softmax(features, targets, log_priors)
        deviance_drop = 2 * (-float((targets @ log_priors).sum()) - loss)
        if deviance_drop <= NULL_DEVIANCE or not slope:
            return cls(None, 1.0, 0.0, 0.0, log_priors)
        shrinkage = 1 - (NULL_DEVIANCE / deviance_drop) ** 2
        return cls(floor, scale, limit, slope * shrinkage, log_priors + offsets * shrinkage)

    def predict_proba(self, scores: Floats) -> Floats:
        """Return rows x classes probabilities. Each row depends on its own scores alone."""
        features = np.arcsinh(_compute_margins(scores, self.floor) / self.scale)
        features = np.clip(features, -self.limit, self.limit)
        return np.asarray(softmax(self.slope * features + self.intercepts, axis=1))


def _compute_margins(scores: Floats, floor: float | None) -> Floats:
    """Centre each row on the midpoint of its two highest scores."""
    if floor is not None:
        scores = np.log(np.maximum(scores, 0) + floor)
    return np.asarray(scores - np.sort(scores, axis=1)[:, -2:].mean(axis=1, keepdims=True))


def _smooth_targets(truth: Ints, counts: Ints) -> Floats:
    """Add two errors to the labels. With two classes, these are Platt's targets."""
    class_count = np.count_nonzero(counts)
    error_rate = (2 / class_count / (counts + 4 / class_count))[truth, None]
    is_true = truth[:, None] == np.arange(len(counts))
    return np.where(is_true, 1 - error_rate, error_rate * (counts > 0) / (class_count - 1))


def _fit_softmax(
    features: Floats, targets: Floats, log_priors: Floats
) -> tuple[float, Floats, float]:
    """Return the slope, the offsets from `log_priors`, and the penalised cross-entropy."""

    def compute_loss(parameters: Floats) -> tuple[float, Floats]:
        slope, offsets = parameters[0], parameters[1:]
        log_probabilities = log_softmax(slope * features + log_priors + offsets, axis=1)
        residuals = np.exp(log_probabilities) - targets
        loss = OFFSET_PENALTY / 2 * offsets @ offsets - (targets * log_probabilities).sum()
        gradient = residuals.sum(axis=0) + OFFSET_PENALTY * offsets
        return loss, np.append((residuals * features).sum(), gradient)

    bounds = [(0.0, None), *[(None, None)] * len(log_priors)]
    from scipy.optimize import minimize  # Slow to import, and most studies do not calibrate.

    result = minimize(compute_loss, np.zeros(len(bounds)), jac=True, bounds=bounds)
    return float(result.x[0]), result.x[1:], float(result.fun)
