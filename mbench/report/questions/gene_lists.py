"""The report on a fixed gene list against random lists."""

import math
from collections.abc import Iterator, Sequence

from mbench import document as doc
from mbench.core.text import format_count
from mbench.evaluation.metrics import Metric, get_metric
from mbench.report import formatting as fmt
from mbench.report.questions import formatting as text
from mbench.report.questions.formatting import Row
from mbench.stats.analysis import Analysis
from mbench.stats.comparison import ALPHA
from mbench.stats.questions.gene_lists import GeneListTest
from mbench.stats.scores import Score


def iter_sentences(analysis: Analysis, tests: Sequence[GeneListTest]) -> Iterator[str]:
    ordered = sorted(tests, key=lambda test: test.p_adjusted > ALPHA)
    return text.describe_leaders(analysis, ordered, _describe_test, "The gene list", _get_verdict)


def _get_verdict(test: GeneListTest) -> str:
    return f"{'beats' if test.p_adjusted <= ALPHA else 'does not significantly beat'} random lists"


def _describe_test(metric: Metric, test: GeneListTest) -> str:
    score, mean = (fmt.format_score(metric, x, "%") for x in (test.score, test.random_mean))
    sentence = (
        f"The gene list {_get_verdict(test)} of its size: {fmt.format_pipeline(test.key)} scores "
        f"{score} {fmt.format_metric(metric)}, against a mean of {mean} for "
        f"{format_count(len(test.random), 'random list')} ({text.describe_p(test.p_adjusted)})."
    )
    if missing_count := sum(map(math.isnan, test.random)):
        sentence += f" Random lists without a score ({missing_count}) count against the list."
    return sentence


def iter_tables(analysis: Analysis, tests: Sequence[GeneListTest]) -> Iterator[doc.Table]:
    metric, rows = get_metric(analysis.metric), []
    for test in tests:
        scores = [fmt.format_score(metric, value) for value in (test.score, test.random_mean)]
        rows.append((test.key, [*scores, doc.p_value(test.p), doc.p_value(test.p_adjusted)]))
    caption = f"{fmt.format_metric_with_unit(metric)} of the list and of random lists of its size:"
    note = (
        "Both are scored on the splits that the random lists ran on. Adjusted p allows for trying "
        f"every method and list. No p can be below {1 / (len(tests[0].random) + 1):.2g}."
    )
    yield fmt.build_pipeline_table(["List", "Random", "p", "Adjusted p"], rows, caption, note)


def iter_rows(test: GeneListTest) -> Iterator[Row]:
    yield Row(test.key, "list", Score(test.score), p=(test.p, test.p_adjusted))
    yield from (Row(test.key, "random", Score(value)) for value in test.random)
