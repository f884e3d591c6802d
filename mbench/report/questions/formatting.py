"""Phrases, cells and CSV rows that the questions share."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from mbench import document as doc
from mbench.core.records import Key
from mbench.core.text import join_names
from mbench.evaluation.metrics import Metric, get_metric
from mbench.report import formatting as fmt
from mbench.stats.analysis import Analysis
from mbench.stats.questions.scoring import Difference
from mbench.stats.scores import Score


class Keyed(Protocol):
    @property
    def key(self) -> Key: ...


@dataclass(frozen=True)
class Row:
    """A row of `questions.csv`. `size` counts the samples or the genes of a point on a curve."""

    key: Key
    estimate: str
    value: Score | Difference
    size: float = math.nan
    trained_on: str = ""
    batch: str = ""
    p: tuple[float, float] = (math.nan, math.nan)

    def to_dict(self, metric: str) -> dict[str, Any]:
        key, value, p = self.key, self.value, self.p
        if isinstance(value, Difference):
            metric, p = value.metric, (value.p, value.p_adjusted)
        return {
            "dataset": key.dataset,
            "trained_on": self.trained_on,
            "batch": self.batch,
            "preprocess": key.preprocess,
            "method": key.method,
            "estimate": self.estimate,
            "size": float(self.size),
            "metric": metric,
            **{name: getattr(value, name) for name in ("value", "low", "high")},
            "p": p[0],
            "p_adjusted": p[1],
        }


def select_leaders[T: Keyed](items: Sequence[T]) -> list[T]:
    """Select the first item of each data set."""
    leaders: dict[str, T] = {}
    for item in items:
        leaders.setdefault(item.key.dataset, item)
    return list(leaders.values())


def describe_leaders[T: Keyed](
    analysis: Analysis,
    items: Sequence[T],
    describe: Callable[[Metric, T], str],
    subject: str,
    get_verdict: Callable[[T], str],
) -> Iterator[str]:
    """Describe the first item of the only ranked data set, and list the other sets by verdict."""
    leaders = select_leaders(items)
    ranked = [item for item in leaders if analysis.results.datasets[item.key.dataset].is_ranked]
    if len(ranked) == 1:
        prefix = f"On {ranked[0].key.dataset}: " * (len(leaders) > 1)
        yield prefix + describe(get_metric(analysis.metric), ranked[0])
        leaders.remove(ranked[0])
    datasets = defaultdict(list)
    for item in leaders:
        datasets[get_verdict(item)].append(item.key.dataset)
    if parts := [f"{verdict} on {join_names(names)}" for verdict, names in datasets.items()]:
        yield f"{subject} {'; '.join(parts)}."


def describe_score(metric: Metric, score: Score) -> str:
    """Format a score for a sentence, as `85.0% balanced accuracy (95% interval 70-93)`."""
    text = f"{fmt.format_score(metric, score.value, '%')} {fmt.format_metric(metric)}"
    return f"{text} (95% interval {fmt.format_interval(metric, score)})"


def describe_amount(metric: Metric, value: float) -> str:
    return fmt.format_difference(metric, value) + " points" * metric.is_percentage


def describe_difference(difference: Difference, with_p: bool = False) -> str:
    """Format a difference for a sentence, as `+4.0 points of accuracy (95% interval ...)`."""
    metric, details = get_metric(difference.metric), []
    if not math.isnan(difference.low):
        details.append(f"95% interval {_format_bounds(difference)}")
    if with_p and not difference.untested:
        details.append(describe_p(difference.p_adjusted))
    text = f"{describe_amount(metric, difference.value)} in {fmt.format_metric(metric)}"
    return f"{text} ({', '.join(details)})" if details else text


def describe_p(p: float) -> str:
    text = doc.p_value(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {p:.2g}"


def format_score_cell(metric: Metric, score: Score) -> doc.Text:
    if score.undefined_reason:
        return doc.GAP
    interval = doc.muted(f" ({fmt.format_interval(metric, score)})")
    return [fmt.format_score(metric, score.value), interval]


def format_difference_cell(difference: Difference) -> doc.Text:
    text = fmt.format_difference(get_metric(difference.metric), difference.value)
    if math.isnan(difference.low):
        return text
    return [text, doc.muted(f" ({_format_bounds(difference)})")]


def _format_bounds(difference: Difference) -> str:
    metric = get_metric(difference.metric)
    return " to ".join(fmt.format_difference(metric, x) for x in (difference.low, difference.high))
