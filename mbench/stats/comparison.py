"""A family of pairwise tests and its results. The field names are keys of the JSON output."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from math import floor, isfinite, log2
from typing import Literal, Self

import numpy as np

from mbench.core.arrays import Floats
from mbench.stats.exact import adjust_holm, compute_p_values

ALPHA = 0.05
TEST_TITLES = {
    "sign": "Sign",
    "wilcoxon": "Wilcoxon",
    "corrected_t": "Corrected t",
    "mcnemar": "McNemar",
    "weighted_mcnemar": "Weighted McNemar",
}


@dataclass(frozen=True)
class PValue:
    """One test of one pair: unadjusted, Holm-adjusted, and one-sided for `a` and for `b`."""

    p: float
    holm: float
    greater: float
    less: float


@dataclass(frozen=True)
class Pair:
    """`a`, which is the reference or else the one listed first, against `b`.

    `difference` is the mean of `a` minus that of `b`, and `low` and `high` bound its unadjusted
    95% interval. Wins, ties and losses count data sets, folds, or a holdout's units. `better` is
    set if the primary test is significant after Holm.
    """

    a: str
    b: str
    difference: float
    wins: int
    ties: int
    losses: int
    tests: Mapping[str, PValue]
    better: str | None
    low: float | None = None
    high: float | None = None

    @property
    def margin(self) -> float:
        return np.nan if self.high is None else self.high - self.difference


@dataclass(frozen=True)
class Friedman:
    """Friedman's test, corrected for ties, and Nemenyi's critical difference at `ALPHA`."""

    statistic: float
    df: int
    p: float
    critical_difference: float


@dataclass(frozen=True)
class Comparison:
    """Methods under one preprocessing, or preprocessings under one method.

    Attributes
    ----------
    pairs : list of Pair
        Empty if nothing could be tested; `untested` then gives the reason.
    test : str or None
        The primary test, which determines `Pair.better`.
    units : list of str
        The data sets. Related ones are averaged into one, named "a + b".
    left_out : dict
        The reason for each excluded name.
    needed : int or None
        The number of data sets that significance requires, if there are fewer.
    metric : str or None
        The tested metric. On a holdout, balanced accuracy replaces one without an exact test.
    """

    names: Sequence[str]
    means: Mapping[str, float]
    pairs: Sequence[Pair] = ()
    test: str | None = None
    alternative: str = "two-sided"
    reference: str | None = None
    units: Sequence[str] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    untested: str | None = None
    mean_ranks: Mapping[str, float] = field(default_factory=dict)
    friedman: Friedman | None = None
    needed: int | None = None
    varies: Literal["method", "preprocess"] = "method"
    within: str | None = None
    metric: str | None = None

    @property
    def all_tied(self) -> bool:
        return bool(self.pairs) and not any(pair.wins or pair.losses for pair in self.pairs)

    def list_pairs(self) -> list[tuple[int, int]]:
        """List the indices in `names` of the pairs to test. No direction depends on the scores."""
        if self.reference is None:
            return list(combinations(range(len(self.names)), 2))
        matches = [i for i, name in enumerate(self.names) if name == self.reference]
        return [(i, j) for i in matches for j in range(len(self.names)) if j != i]

    def explain_no_pairs(self) -> str:
        if self.reference is not None and self.reference not in self.names:
            return f"the reference, {self.reference}, lacks a score"
        return "fewer than two have scores"

    def add_tests(
        self, test: str, gains: Floats, tails: Mapping[str, Floats], margins: Floats
    ) -> Self:
        """Return a copy with `pairs`.

        `gains` is pairs x units, `tails` holds pairs x `Tails`, and `margins` holds the half-width
        of each difference's interval.
        """
        rows, pairs = {}, []
        for name, values in tails.items():
            p = compute_p_values(values, self.alternative)
            rows[name] = np.column_stack([p, adjust_holm(p), values]).tolist()
        counts = np.column_stack([(np.sign(gains) == sign).sum(1) for sign in (1, 0, -1)]).tolist()
        for i, (first, second) in enumerate(self.list_pairs()):
            a, b, (wins, ties, losses) = self.names[first], self.names[second], counts[i]
            tests = {name: PValue(*row[i]) for name, row in rows.items()}
            primary, difference = tests[test], self.means[a] - self.means[b]
            better = None if primary.holm > ALPHA else a if primary.greater < primary.less else b
            margin = float(margins[i])
            bounds = (difference - margin, difference + margin) if isfinite(margin) else ()
            pairs.append(Pair(a, b, difference, wins, ties, losses, tests, better, *bounds))
        return replace(self, pairs=pairs, test=test)


def count_required_units(pair_count: int, alternative: str) -> int:
    """Return the minimum number of units on which winning all is significant after Holm."""
    sides = 2 if alternative == "two-sided" else 1
    return floor(log2(sides * pair_count / ALPHA)) + 1
