"""Sentences and tables about one pipeline against the others."""

import math
from collections.abc import Sequence

from mbench import document as doc
from mbench.core.text import format_count, join_names
from mbench.evaluation.metrics import get_metric
from mbench.report import formatting as fmt
from mbench.report.formatting import build_pipeline_table, format_metric, format_score
from mbench.stats.score_analysis import ScoreAnalysis
from mbench.stats.standing import Contrast, Standing

OUTCOMES = {1: "better", 0: "not significant", -1: "worse"}


def join_others(
    analysis: ScoreAnalysis, contrasts: Sequence[Contrast], conjunction: str = "and"
) -> str:
    explicit = fmt.has_steps(analysis)
    return join_names((fmt.format_pipeline(c.other, explicit) for c in contrasts), 3, conjunction)


def format_gap(analysis: ScoreAnalysis, contrast: Contrast) -> str:
    """Format the size of a difference, as `2.1 points (95% interval 0.4 to 3.8)`."""
    metric, size = get_metric(analysis.metric), abs(contrast.difference)
    text = format_score(metric, size, " points")
    if math.isnan(contrast.margin):
        return text
    low, high = (format_score(metric, size + sign * contrast.margin) for sign in (-1, 1))
    return f"{text} (95% interval {low} to {high})"


def describe_no_test(standing: Standing) -> str:
    """Give the reason that `standing.is_tested` is false."""
    if (comparison := standing.comparison) is None or not standing.required_count:
        return (comparison and comparison.untested) or "no other pipeline has a score"
    count = len(comparison.units)
    return (
        f"a test across data sets needs at least {standing.required_count} unrelated ones here, "
        f"and there {'is' if count == 1 else 'are'} {count}"
    )


def describe_standing(analysis: ScoreAnalysis, standing: Standing) -> str:
    """Describe the rank and the tests of a pipeline, as a clause that follows its name."""
    metric = get_metric(analysis.metric)
    text = (
        f"ranked {_format_ordinal(standing.rank)} of {standing.candidate_count} pipelines, with "
        f"{format_score(metric, standing.score, '%')} {'mean ' * (len(standing.datasets) > 1)}"
        f"{format_metric(metric)}"
    )
    if not standing.contrasts:
        return text
    best = standing.contrasts[0]
    verb = "ahead of" if metric.sign * best.difference > 0 else "behind"
    gap = f"{format_gap(analysis, best)} {verb}" if best.difference else "level with"
    text += f", {gap} the best other pipeline, {join_others(analysis, [best])}"
    if not standing.is_tested:
        return f"{text}; no difference was tested, since {describe_no_test(standing)}"
    clauses = []
    for outcome in (1, -1):
        contrasts = standing.select_contrasts(outcome)
        clauses.append(f"significantly {OUTCOMES[outcome]} than {len(contrasts) or 'none'}")
        if contrasts:
            first = join_others(analysis, contrasts[:1])
            gap = format_score(metric, abs(contrasts[0].difference), " points")
            clauses[-1] += f" ({'the best being ' * (len(contrasts) > 1)}{first}, by {gap})"
    return f"{text}; it was {' and '.join(clauses)}"


def describe_partial(analysis: ScoreAnalysis, standing: Standing) -> str:
    name = fmt.format_pipeline(standing.pipeline, fmt.has_steps(analysis))
    count = f"{len(standing.datasets)} of the {len(analysis.ranking.datasets)} data sets"
    text = f"{name} has a score on only {count}, where it ranks {_format_ordinal(standing.rank)}"
    text += f" of {standing.candidate_count}"
    if standing.is_tested:
        wins, losses = (len(standing.select_contrasts(n)) or "none" for n in (1, -1))
        text += f", significantly better than {wins} and worse than {losses}"
    return f"{text}."


def _format_ordinal(number: int) -> str:
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(0 if number % 100 in (11, 12, 13) else number % 10)
    return f"{number}{suffix or 'th'}"


def build_contrast_table(analysis: ScoreAnalysis, standing: Standing) -> doc.Table:
    metric, name = get_metric(analysis.metric), fmt.format_pipeline(standing.pipeline)
    rows = [
        (
            each.other,
            [
                fmt.format_estimate(metric, each.difference, each.margin),
                doc.p_value(each.p),
                doc.p_value(each.adjusted),
                OUTCOMES[each.outcome] if standing.is_tested else doc.GAP,
            ],
        )
        for each in standing.contrasts
    ]
    caption = (
        f"The {format_metric(metric)} of {name} minus that of each pipeline, with the 95% "
        "interval, on the data sets where both have a score:"
    )
    return build_pipeline_table(["Difference", "p", "Adjusted p", "Result"], rows, caption)


def build_partial_table(analysis: ScoreAnalysis) -> doc.Table:
    """Build a row for each pipeline that has a score on only some data sets."""
    metric, rows = get_metric(analysis.metric), []
    for each in analysis.partial_standings:
        cells = [str(len(each.datasets)), format_score(metric, each.score)]
        cells += [f"{each.rank}/{each.candidate_count}", doc.GAP]
        for best in each.contrasts[:1]:
            cells[-1] = fmt.format_estimate(metric, best.difference, best.margin)
        cells += [
            str(len(each.select_contrasts(n))) if each.is_tested else doc.GAP for n in (1, -1)
        ]
        rows.append((each.pipeline, cells))
    columns = ["Sets", metric.title, "Rank", "Versus best", "Beats", "Loses to"]
    total = format_count(len(analysis.ranking.datasets), "data set")
    caption = f"Pipelines with a score on only some of the {total}, against the others on those:"
    note = "Beats and Loses to count significant differences."
    return build_pipeline_table(columns, rows, caption, note)
