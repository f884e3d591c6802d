"""L2-penalised logistic regression, on orthogonal features whose first column is all ones.

It minimises `sum(weights * log loss) + penalty / 2 * |coefficients|^2`. The first coefficient is
the intercept, and has no penalty. One row of targets is binary; several are multinomial.
"""

import numpy as np
from scipy.linalg.blas import dtrsm
from scipy.special import expit

import mbench
from mbench import Floats

MAX_NEWTON_STEPS = 100
PATH_TOLERANCE, FINAL_TOLERANCE = 1e-2, 1e-12
"""Bounds on the Newton decrement, as a fraction of the objective."""
RESIDUAL_REDUCTION = 1e-6
"""Conjugate gradients stop at this fraction of the first squared residual."""
MAX_WORSE_PENALTIES = 2
"""The search stops after this many consecutive penalties that do not lower the loss."""
MIN_CURVATURE = 1e-12


class Solver:
    """Newton's method with conjugate gradients. Each solution starts from the previous one."""

    def __init__(self, features: Floats, targets: Floats, weights: Floats) -> None:
        self.features, self.weights = np.ascontiguousarray(features), weights
        self.targets = np.ascontiguousarray(targets)
        self.coefficients = np.zeros((len(targets), features.shape[1]))
        reference = weights @ (1 - targets[0]) if len(targets) == 1 else weights.sum()
        self.coefficients[:, 0] = np.log(targets @ weights / reference)

    def solve(self, penalty: float, tolerance: float) -> Floats:
        """Update `coefficients`. Return the targets x rows probabilities before the last step."""
        by_feature = np.empty((7, *self.coefficients.shape))
        by_row = np.empty((2, *self.targets.shape))
        by_feature[0], by_feature[0, :, 0] = penalty, 0
        data = self.features, self.targets, self.weights
        _minimize_objective(*data, tolerance, self.coefficients, by_feature, by_row)
        return np.asarray(by_row[0])

    def estimate_loo_loss(self, penalty: float) -> float:
        """Solve a binary model, and approximate each leave-one-out fit by one Newton step.

        The approximation is that of Rad and Maleki (2020).
        """
        probabilities, signs = self.solve(penalty, PATH_TOLERANCE)[0], 2 * self.targets[0] - 1
        curvatures = self.weights * np.maximum(probabilities * (1 - probabilities), MIN_CURVATURE)
        scaled = self.features * np.sqrt(curvatures)[:, None]
        hessian = scaled.T @ scaled
        hessian.flat[len(hessian) + 1 :: len(hessian) + 1] += penalty
        whitened = dtrsm(1.0, np.linalg.cholesky(hessian).T, scaled.T, trans_a=1, overwrite_b=1).T
        leverages = np.vecdot(whitened, whitened)
        margins = signs * (self.features @ self.coefficients[0])
        remainders = curvatures * np.maximum(1 - leverages, MIN_CURVATURE)
        margins -= self.weights * expit(-margins) * leverages / remainders
        return float(self.weights @ np.logaddexp(0, -margins))


def select_penalty(features: Floats, targets: Floats, weights: Floats, penalties: Floats) -> float:
    """Return the one of the descending `penalties` with the lowest leave-one-out loss.

    The loss is summed over a binary model for each row of `targets`.
    """
    solvers = [Solver(features, target[None], weights) for target in targets]
    losses: list[float] = []
    for penalty in penalties:
        losses.append(sum(solver.estimate_loo_loss(penalty) for solver in solvers))
        if len(losses) - 1 - losses.index(min(losses)) >= MAX_WORSE_PENALTIES:
            break
    return float(penalties[np.argmin(losses)])


def solve_coefficients(
    features: Floats, targets: Floats, weights: Floats, penalty: float
) -> Floats:
    """Return the targets x features coefficients."""
    solver = Solver(features, targets, weights)
    solver.solve(penalty, FINAL_TOLERANCE)
    return solver.coefficients


@mbench.kernel(allocates=False)
def _minimize_objective(
    features: Floats,
    targets: Floats,
    weights: Floats,
    tolerance: float,
    coefficients: Floats,
    by_feature: Floats,
    by_row: Floats,
) -> None:
    """`by_feature[0]` holds each coefficient's penalty. The other slices are buffers."""
    penalties, gradient, step = by_feature[0], by_feature[1], by_feature[2]
    probabilities, slopes = by_row[0], by_row[1]
    objective = _compute_objective(features, targets, weights, penalties, coefficients, by_row)
    for _ in range(MAX_NEWTON_STEPS):
        for c in range(len(targets)):
            for i in range(len(weights)):
                slopes[c, i] = weights[i] * (probabilities[c, i] - targets[c, i])
        _multiply_transposed(features, slopes, penalties, coefficients, gradient)
        _solve_newton_step(features, weights, by_feature, by_row)
        _add_multiple(coefficients, -1.0, step)
        if not _sum_products(gradient, step) > tolerance * objective:
            return
        previous, length = objective, 1.0
        while length > 0:
            objective = _compute_objective(
                features, targets, weights, penalties, coefficients, by_row
            )
            if objective <= previous:
                break
            length /= 2
            _add_multiple(coefficients, length, step)


@mbench.kernel(inner=True, allocates=False)
def _solve_newton_step(
    features: Floats, weights: Floats, by_feature: Floats, by_row: Floats
) -> None:
    """Solve `Hessian @ step = gradient`, with the Hessian's diagonal as the preconditioner."""
    penalties, gradient, step, diagonal = by_feature[0], by_feature[1], by_feature[2], by_feature[3]
    residual, direction, product = by_feature[4], by_feature[5], by_feature[6]
    probabilities, changes = by_row[0], by_row[1]
    class_count, width = step.shape
    for c in range(class_count):
        for j in range(width):
            step[c, j], direction[c, j] = 0.0, 0.0
            residual[c, j], diagonal[c, j] = gradient[c, j], penalties[c, j]
        for i in range(len(weights)):
            curvature = weights[i] * (
                probabilities[c, i] * (1 - probabilities[c, i]) + MIN_CURVATURE
            )
            for j in range(width):
                diagonal[c, j] += curvature * features[i, j] * features[i, j]
    norm, first_norm = 1.0, 0.0
    for iteration in range(4 * step.size):
        for c in range(class_count):
            for j in range(width):
                product[c, j] = residual[c, j] / diagonal[c, j]
        previous, norm = norm, _sum_products(residual, product)
        first_norm = first_norm if iteration else norm
        if not norm > RESIDUAL_REDUCTION * first_norm:
            return
        for c in range(class_count):
            for j in range(width):
                direction[c, j] = product[c, j] + norm / previous * direction[c, j]
        _multiply_features(features, direction, changes)
        for i in range(len(weights)):
            mean = 0.0
            for c in range(class_count):
                mean += probabilities[c, i] * changes[c, i]
            for c in range(class_count):
                change = changes[c, i]
                changes[c, i] = weights[i] * (
                    probabilities[c, i] * (change - mean) + MIN_CURVATURE * change
                )
        _multiply_transposed(features, changes, penalties, direction, product)
        length = norm / _sum_products(direction, product)
        _add_multiple(step, length, direction)
        _add_multiple(residual, -length, product)


@mbench.kernel(inner=True, allocates=False)
def _compute_objective(
    features: Floats,
    targets: Floats,
    weights: Floats,
    penalties: Floats,
    coefficients: Floats,
    by_row: Floats,
) -> float:
    """Return the objective, and set `by_row[0]` to the probabilities."""
    probabilities, logits, objective = by_row[0], by_row[1], 0.0
    _multiply_features(features, coefficients, logits)
    for i in range(len(weights)):
        # A binary model has a second class with the logit 0.
        highest = 0.0 if len(targets) == 1 else -np.inf
        for c in range(len(targets)):
            highest = logits[c, i] if logits[c, i] > highest else highest
        total, loss = np.exp(-highest) if len(targets) == 1 else 0.0, highest
        for c in range(len(targets)):
            probabilities[c, i] = np.exp(logits[c, i] - highest)
            total, loss = total + probabilities[c, i], loss - targets[c, i] * logits[c, i]
        for c in range(len(targets)):
            probabilities[c, i] /= total
        objective += weights[i] * (loss + np.log(total))
    for c in range(len(targets)):
        for j in range(features.shape[1]):
            objective += penalties[c, j] * coefficients[c, j] * coefficients[c, j] / 2
    return objective


@mbench.kernel(inner=True, allocates=False, fastmath={"reassoc", "contract"})
def _multiply_features(features: Floats, coefficients: Floats, out: Floats) -> None:
    """Set `out` to `coefficients @ features.T`."""
    for i in range(len(features)):
        for c in range(len(out)):
            total = 0.0
            for j in range(features.shape[1]):
                total += features[i, j] * coefficients[c, j]
            out[c, i] = total


@mbench.kernel(inner=True, allocates=False, fastmath={"contract"})
def _multiply_transposed(
    features: Floats, slopes: Floats, penalties: Floats, coefficients: Floats, out: Floats
) -> None:
    """Set `out` to `slopes @ features + penalties * coefficients`."""
    for c in range(len(out)):
        for j in range(features.shape[1]):
            out[c, j] = penalties[c, j] * coefficients[c, j]
        for i in range(len(features)):
            slope = slopes[c, i]
            for j in range(features.shape[1]):
                out[c, j] += slope * features[i, j]


@mbench.kernel(inner=True, allocates=False)
def _add_multiple(total: Floats, multiple: float, term: Floats) -> None:
    for c in range(len(total)):
        for j in range(total.shape[1]):
            total[c, j] += multiple * term[c, j]


@mbench.kernel(inner=True, allocates=False)
def _sum_products(first: Floats, second: Floats) -> float:
    total = 0.0
    for c in range(len(first)):
        for j in range(first.shape[1]):
            total += first[c, j] * second[c, j]
    return total
