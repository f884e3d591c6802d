"""A primal-dual interior-point solver of the linear SVM, for many more rows than genes.

There SMO needs a number of steps that grows with `C`, while this takes about 20 for any `C`.
"""

import numpy as np

from mbench import Floats

MAX_STEPS = 200
TOLERANCE = 1e-9
"""The bound on the duality gap as a fraction of the objective, and on the infeasibility."""
BOUNDARY_FRACTION = 0.99


def solve_primal(rows: Floats, signs: Floats, C: float) -> Floats:
    """Return the weight of each column, followed by the intercept, for `signs` of +1 and -1."""
    signed = np.column_stack([rows, np.ones(len(rows))])
    signed *= signs[:, None]
    penalties = np.append(np.ones(rows.shape[1]), 0)
    weights = np.zeros(len(penalties))
    # Each dual coefficient and its distance from C, then their multipliers.
    variables = np.ones((4, len(rows)))
    bounded, multipliers = variables[:2], variables[2:]
    bounded *= C / 2
    infeasibility, centering = 1.0, 0.1
    for _ in range(MAX_STEPS):
        gap = np.vdot(bounded, multipliers)
        if infeasibility < TOLERANCE and gap < TOLERANCE * bounded[0].sum():
            break
        barrier, ratios = centering * gap / bounded.size / bounded, multipliers / bounded
        scales = 1 / (ratios[0] + ratios[1])
        residuals = 1 - signed @ weights + barrier[0] - barrier[1]
        hessian = (signed.T * scales) @ signed
        hessian.flat[:: len(hessian) + 1] += penalties
        gradient = (bounded[0] + scales * residuals) @ signed - penalties * weights
        try:
            direction = np.linalg.solve(hessian, gradient)
        except np.linalg.LinAlgError:  # The barrier has reached the limit of double precision.
            break
        changes = np.empty_like(variables)
        changes[0] = scales * (residuals - signed @ direction)
        changes[1] = -changes[0]
        changes[2:] = barrier - multipliers - ratios * changes[:2]
        step = BOUNDARY_FRACTION / max(-(changes / variables).min(), BOUNDARY_FRACTION)
        weights += step * direction
        variables += step * changes
        infeasibility, centering = infeasibility * (1 - step), max((1 - step) ** 2, 0.05)
    return weights
