"""Kernels that read some rows of a samples x genes array in place.

No result depends on a gene's or a row's position, so equal genes and equal rows stay tied.
"""

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.estimators.kernels import kernel

BLOCK_WIDTH = 1024
"""Genes per pass over the rows, so that the accumulators stay in the CPU cache."""
EPSILON = float(np.finfo(float).eps)


@kernel(allocates=False)
def accumulate_moments(
    values: Floats, rows: Ints, labels: Ints, counts: Ints, by_class: Floats, pooled: Floats
) -> None:
    """Fill the zeroed outputs in one pass.

    `by_class` has the classes x genes means, sums of squared deviations, and a buffer. `pooled`
    has each gene's mean, reciprocal standard deviation, and within- and between-class sums.
    """
    for start in range(0, values.shape[1], BLOCK_WIDTH):
        first, last = np.uintp(start), np.uintp(min(start + BLOCK_WIDTH, values.shape[1]))
        for label in range(len(counts)):
            means, squares, origin = by_class[0, label], by_class[1, label], by_class[2, label]
            is_first = True
            for index in range(len(rows)):
                if labels[index] != label:
                    continue
                # Shifting by a data value makes a constant gene exactly 0, and limits cancellation.
                row = values[rows[index]]
                if is_first:
                    for j in range(first, last):
                        origin[j] = row[j]
                    is_first = False
                for j in range(first, last):
                    deviation = row[j] - origin[j]
                    means[j] += deviation
                    squares[j] += deviation * deviation
            count, share = max(counts[label], 1), counts[label] / len(rows)
            for j in range(first, last):
                shift = means[j] / count
                squares[j] -= shift * means[j]
                means[j] = origin[j] + shift
            reference = values[rows[0]]
            for j in range(first, last):
                pooled[0, j] += share * (means[j] - reference[j])
                pooled[2, j] += squares[j]
        mean, factor, within, between = pooled[0], pooled[1], pooled[2], pooled[3]
        for j in range(first, last):
            mean[j] += values[rows[0], j]
        for label in range(len(counts)):
            means, count = by_class[0, label], counts[label]
            for j in range(first, last):
                between[j] += count * (means[j] - mean[j]) * (means[j] - mean[j])
        for j in range(first, last):
            deviation = np.sqrt((within[j] + between[j]) / len(rows))
            # A smaller deviation is rounding error.
            factor[j] = 1 / deviation if deviation > len(rows) * EPSILON * abs(mean[j]) else 0.0


@kernel(allocates=False)
def scale_rows(
    values: Floats, rows: Ints, start: int, mean: Floats, factor: Floats, out: Floats
) -> None:
    """Fill `out` with the scaled genes from `start` on."""
    for index in range(len(rows)):
        row, scaled = values[rows[index]], out[index]
        for j in range(len(scaled)):
            gene = np.uintp(start + j)
            scaled[j] = (row[gene] - mean[gene]) * factor[gene]


@kernel(allocates=False)
def combine_rows(
    values: Floats, rows: Ints, mean: Floats, factor: Floats, weights: Floats, out: Floats
) -> None:
    """Set the zeroed `out` to `weights @ scaled rows`."""
    for start in range(0, values.shape[1], BLOCK_WIDTH):
        first, last = np.uintp(start), np.uintp(min(start + BLOCK_WIDTH, values.shape[1]))
        for output in range(len(out)):
            total = out[output]
            pending, other_weight = -1, 0.0
            # Two rows per pass halve the traffic to `total`. The last index flushes an odd row.
            for index in range(len(rows) + 1):
                weight = weights[output, index] if index < len(rows) else 0.0
                if pending >= 0 and (weight != 0 or index == len(rows)):
                    row, other = values[rows[min(index, len(rows) - 1)]], values[rows[pending]]
                    for j in range(first, last):
                        total[j] += weight * (row[j] - mean[j]) + other_weight * (
                            other[j] - mean[j]
                        )
                    pending = -1
                elif weight != 0:
                    pending, other_weight = index, weight
            for j in range(first, last):
                total[j] *= factor[j]


@kernel(allocates=False, fastmath={"reassoc"})
def project_rows(
    values: Floats, rows: Ints, mean: Floats, factor: Floats, weights: Floats, out: Floats
) -> None:
    """Set `out` to `scaled rows @ weights.T`."""
    for output in range(len(weights)):
        weight = weights[output]
        for index in range(len(rows)):
            row, total = values[rows[index]], 0.0
            for j in range(len(row)):
                total += (row[j] - mean[j]) * factor[j] * weight[j]
            out[index, output] = total
