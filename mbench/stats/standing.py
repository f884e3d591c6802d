"""One pipeline against each of the others: differences, intervals and adjusted tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mbench.stats.comparison import ALPHA, Comparison, count_required_units
from mbench.stats.exact import adjust_holm
from mbench.stats.ranking import Pipeline


@dataclass(frozen=True)
class Contrast:
    """A pipeline's score minus that of `other`, on the data sets where both have one.

    `margin` is half the width of the unadjusted 95% interval. `outcome` is 1 if the pipeline is
    significantly better, -1 if it is significantly worse, and otherwise 0. NaN means untested.
    """

    other: Pipeline
    difference: float
    margin: float
    p: float
    adjusted: float
    outcome: int


@dataclass(frozen=True)
class Standing:
    """A pipeline among those that have a score on all of its `datasets`.

    Attributes
    ----------
    contrasts : list of Contrast
        The best other pipeline is first.
    comparison : Comparison or None
        One of the pairwise tests, which names the test, its metric and its units.
    required_count : int or None
        The number of unrelated data sets that significance requires, if there are fewer.
    """

    pipeline: Pipeline
    datasets: Sequence[str]
    score: float
    rank: int
    candidate_count: int
    contrasts: Sequence[Contrast]
    comparison: Comparison | None
    required_count: int | None

    @classmethod
    def from_tests(
        cls,
        pipeline: Pipeline,
        datasets: Sequence[str],
        position: tuple[float, int, int],
        tests: Mapping[Pipeline, tuple[Comparison, float, float]],
        is_selected: bool,
    ) -> Self:
        """Adjust `tests`, which hold each other pipeline's comparison, difference and margin.

        `position` is the score, the rank and the candidate count. `is_selected` says that
        `pipeline` was chosen for having the best score.
        """
        results = {other: c.pairs[0].tests[c.test] for other, (c, *_) in tests.items() if c.test}
        p = np.array([result.p for result in results.values()])
        # The corrected t-test is conservative enough to absorb the selection.
        is_selected &= all(each.test != "corrected_t" for each, *_ in tests.values())
        adjusted = dict(zip(results, adjust_holm(p, is_selected).tolist(), strict=True))
        contrasts = []
        for other, (_, difference, margin) in tests.items():
            values = np.nan, np.nan, 0
            if result := results.get(other):
                outcome = (1 if result.greater < result.less else -1) * (adjusted[other] <= ALPHA)
                values = result.p, adjusted[other], outcome
            contrasts.append(Contrast(other, difference, margin, *values))
        comparisons = (comparison for comparison, *_ in tests.values())
        widest = max(comparisons, key=lambda each: (bool(each.test), len(each.units)), default=None)
        required_count = None
        if widest and widest.test == "wilcoxon":
            pair_count = len(p) * (len(p) + 1) // 2 if is_selected else len(p)
            count = count_required_units(pair_count, "two-sided")
            required_count = count if count > len(widest.units) else None
        return cls(pipeline, datasets, *position, contrasts, widest, required_count)

    @property
    def is_tested(self) -> bool:
        """Whether a test was run that could have been significant."""
        return bool(self.comparison and self.comparison.test and not self.required_count)

    def select_contrasts(self, outcome: int) -> list[Contrast]:
        return [contrast for contrast in self.contrasts if contrast.outcome == outcome]

    def get_contrast(self, other: Pipeline) -> Contrast | None:
        return next((contrast for contrast in self.contrasts if contrast.other == other), None)
