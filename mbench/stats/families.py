"""Families of tests: the methods within a preprocessing, and the reverse."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mbench.core.records import BASELINES
from mbench.stats.comparison import Comparison
from mbench.stats.multi_dataset_tests import compare_columns
from mbench.stats.ranking import Pipeline


@dataclass(frozen=True)
class Family:
    """Pipelines that differ in one component, keyed by the name of that component."""

    varies: Literal["method", "preprocess"]
    within: str
    members: Mapping[str, Pipeline]
    reference: str | None = None


def iter_families(pipelines: Collection[Pipeline], reference: str | None) -> Iterator[Family]:
    baseline = {p.method: p for p in pipelines if p.method in BASELINES}
    pipelines = [p for p in pipelines if p.method not in BASELINES]
    for preprocess in dict.fromkeys(p.preprocess for p in pipelines):
        # A baseline uses no genes, so it joins the family of every preprocessing.
        members = {p.method: p for p in pipelines if p.preprocess == preprocess} | baseline
        if len(members) > 1:
            yield Family("method", preprocess, members, reference)
    for method in dict.fromkeys(p.method for p in pipelines):
        members = {p.preprocess: p for p in pipelines if p.method == method}
        if len(members) > 1 and reference in (None, method):
            yield Family("preprocess", method, members)


def compare_families(
    scores: Mapping[Pipeline, Mapping[str, float]],
    cohorts: Mapping[str, str | None],
    reference: str | None,
    alternative: str,
    metric: str | None,
    lower_is_better: bool,
) -> Iterator[Comparison]:
    """Test each family across the data sets in `cohorts`. Those of one cohort count once."""
    for family in iter_families(scores, reference):
        names, columns = list(family.members), [scores[p] for p in family.members.values()]
        values = np.array([[column.get(name, np.nan) for column in columns] for name in cohorts])
        tests = compare_columns(
            values, list(cohorts), names, family.reference, alternative, lower_is_better, cohorts
        )
        yield replace(tests, varies=family.varies, within=family.within or None, metric=metric)
