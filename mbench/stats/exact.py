"""Paired tests that are exact under ties, and Holm's adjustment."""

from functools import lru_cache
from math import erfc, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mbench.config.study import ALTERNATIVES
from mbench.core.arrays import Floats, Ints
from mbench.core.errors import InputError, create_option_error, suggest_name

SIGNIFICANT_DIGITS = 11  # Further digits are rounding error, which would break ties.
MAX_EXACT_STEPS = 30_000_000  # Enough for Wilcoxon's exact distribution on 300 data sets.


class Tails(NamedTuple):
    """The one-sided p-values for "the first is greater" and for "the first is less"."""

    greater: float = 1.0
    less: float = 1.0


def compute_p_values(tails: ArrayLike, alternative: str) -> Floats:
    """Convert ... x `Tails` to the p-values under `alternative`."""
    check_alternative(alternative)
    greater, less = np.asarray(tails, float).T
    two_sided = np.minimum(2 * np.minimum(greater, less), 1)
    return np.asarray({"two-sided": two_sided, "greater": greater, "less": less}[alternative])


def check_alternative(alternative: str) -> None:
    if alternative not in ALTERNATIVES:
        hint = suggest_name(alternative, ALTERNATIVES)
        raise create_option_error("alternative", alternative, "two-sided, greater or less", hint)


def subtract_scores(a: Floats, b: Floats) -> Floats:
    """Return `a - b`, rounded so that mathematically equal differences compare equal."""
    largest = max(np.abs(a).max(initial=0), np.abs(b).max(initial=0)) or 1
    return np.round(a - b, SIGNIFICANT_DIGITS - int(np.ceil(np.log10(largest))))


def compute_sign_flip_tails(values: Ints) -> Tails:
    """Compute the tails of the sum of integers whose signs are random under the null."""
    from scipy.special import bdtr

    values = values[values != 0]
    if not len(values):
        return Tails()
    values = values // np.gcd.reduce(np.abs(values))
    plus, minus = int(values[values > 0].sum()), -int(values[values < 0].sum())
    if plus + minus == len(values):
        return Tails(float(bdtr(minus, len(values), 0.5)), float(bdtr(plus, len(values), 0.5)))
    if len(values) * min(plus, minus) > MAX_EXACT_STEPS:
        scale = sqrt(2 * float(np.square(values, dtype=float).sum()))
        return Tails(erfc((plus - minus - 1) / scale) / 2, erfc((minus - plus - 1) / scale) / 2)
    pmf = _compute_sum_pmf(tuple(np.sort(np.abs(values)).tolist()), min(plus, minus))
    near, far = min(1.0, float(pmf.sum())), 1 - float(pmf[:-1].sum())
    return Tails(near, far) if plus > minus else Tails(far, near)


@lru_cache(maxsize=16)
def _compute_sum_pmf(terms: tuple[int, ...], max_sum: int) -> Floats:
    """Compute the probability of each sum up to `max_sum` of a random subset of `terms`."""
    pmf, end = np.zeros(max_sum + 1), 1
    pmf[0] = 1
    for term in terms:
        end = min(end + term, max_sum + 1)
        if term < end:
            pmf[term:end] += pmf[: end - term]
        pmf[:end] *= 0.5
    return pmf


def compute_sign_tails(differences: Floats) -> Tails:
    return compute_sign_flip_tails(np.sign(differences).astype(np.int64))


def rank_values(values: Floats) -> Floats:
    """Rank from 1, with mid-ranks for ties. `scipy.stats` takes most of a second to import."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right") + 1) / 2


def compute_t_margin(standard_error: Floats, df: int) -> Floats:
    """Return the half-width of a 95% t interval."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(df, 0.975) * standard_error)


def compute_wilcoxon_tails(differences: Floats) -> Tails:
    nonzero = differences[differences != 0]
    return compute_sign_flip_tails((2 * rank_values(abs(nonzero)) * np.sign(nonzero)).astype(int))


def sign_test(a: ArrayLike, b: ArrayLike, alternative: str = "two-sided") -> float:
    """Compute the exact p-value of the sign test. Tied pairs are dropped.

    Parameters
    ----------
    a, b : array_like
        Paired scores.
    alternative : {"two-sided", "greater", "less"}
        `greater` tests whether `a` exceeds `b`.

    Returns
    -------
    float

    Raises
    ------
    InputError
        If the scores are not finite and of equal length, or `alternative` is unknown.
    """
    return float(compute_p_values(compute_sign_tails(_subtract_pairs(a, b)), alternative))


def wilcoxon_test(a: ArrayLike, b: ArrayLike, alternative: str = "two-sided") -> float:
    """Compute the exact p-value of Wilcoxon's signed-rank test. Tied pairs are dropped.

    Parameters
    ----------
    a, b : array_like
        Paired scores. Equal differences share their mean rank.
    alternative : {"two-sided", "greater", "less"}
        `greater` tests whether `a` exceeds `b`.

    Returns
    -------
    float

    Raises
    ------
    InputError
        If the scores are not finite and of equal length, or `alternative` is unknown.
    """
    return float(compute_p_values(compute_wilcoxon_tails(_subtract_pairs(a, b)), alternative))


def _subtract_pairs(a: ArrayLike, b: ArrayLike) -> Floats:
    a, b = np.asarray(a, float), np.asarray(b, float)
    if a.ndim != 1 or a.shape != b.shape:
        message = f"a and b must be 1-D and of equal length; got shapes {a.shape} and {b.shape}."
        raise InputError(message, parameter="a" if a.ndim != 1 else "b")
    for name, scores in ("a", a), ("b", b):
        if not np.isfinite(scores).all():
            raise InputError(f"{name} must be finite.", parameter=name, hint="Drop those pairs.")
    return subtract_scores(a, b)


def adjust_holm(p: Floats, is_selected: bool = False) -> Floats:
    """Adjust p-values by Holm's step-down method.

    `is_selected` says that they compare the best-scoring pipeline with each other one. Any of the
    remaining pipelines could have been the best, so each step then counts all their pairs.
    """
    order, adjusted, counts = np.argsort(p), np.empty(len(p)), np.arange(len(p), 0, -1)
    factors = counts * (counts + 1) / 2 if is_selected else counts
    adjusted[order] = np.maximum.accumulate(p[order] * factors)
    return np.minimum(adjusted, 1)
