"""The report on whether more samples would help."""

from collections.abc import Iterator, Sequence

from mbench import document as doc
from mbench.evaluation.metrics import Metric, get_metric
from mbench.report import formatting as fmt
from mbench.report.questions import formatting as text
from mbench.report.questions.formatting import Row
from mbench.stats.analysis import Analysis
from mbench.stats.questions.learning import MAX_FLAT_GAIN, LearningCurve, Trend

VERDICTS: dict[Trend, tuple[str, str]] = {
    "rising": ("is still rising", ", so more samples should help"),
    "probably rising": ("is probably still rising", ", so more samples may help"),
    "flat": ("is flat", ", so more samples would help little"),
    "no clear rise": ("shows no clear rise", ", though a gain from more samples is not ruled out"),
    "at chance": ("ends near chance", ", so it cannot show whether more samples would help"),
    "untested": ("was not tested", ""),
}


def iter_sentences(analysis: Analysis, curves: Sequence[LearningCurve]) -> Iterator[str]:
    return text.describe_leaders(
        analysis,
        curves,
        _describe_curve,
        "The learning curve",
        lambda curve: VERDICTS[curve.trend][0],
    )


def _describe_curve(_: Metric, curve: LearningCurve) -> str:
    name = fmt.format_pipeline(curve.key)
    if reason := curve.reference.score.undefined_reason:
        return f"The learning curve of {name} has no score on any fraction: {reason}"
    sentence = (
        f"The learning curve of {name} {''.join(VERDICTS[curve.trend])}: going from "
        f"{curve.reference.samples:,} to {curve.points[-1].samples:,} training samples gives "
        f"{text.describe_difference(curve.gain)}."
    )
    return f"{sentence} The reason: {reason}." if (reason := curve.gain.untested) else sentence


def iter_tables(analysis: Analysis, curves: Sequence[LearningCurve]) -> Iterator[doc.Table]:
    metric = get_metric(analysis.metric)
    title, rows = fmt.format_metric_with_unit(metric), []
    for curve in curves:
        ends = curve.reference, curve.points[-1]
        cells: list[doc.Text] = [fmt.format_score(metric, point.score.value) for point in ends]
        rows.append((curve.key, [*cells, text.format_difference_cell(curve.gain), curve.trend]))
    note = (
        "Part is the fraction nearest to 0.5. The curve is rising if the gain is significant, "
        "probably rising if it exceeds one standard error, and otherwise flat if its 95% interval "
        f"excludes {text.describe_amount(metric, metric.sign * MAX_FLAT_GAIN)}."
    )
    caption = f"{title} from part of each training set and from all of it:"
    yield fmt.build_pipeline_table(["Part", "All", "Gain", "Trend"], rows, caption, note)
    rows = [
        (curve.key, [str(point.samples), text.format_score_cell(metric, point.score)])
        for curve in curves
        for point in curve.points
    ]
    yield fmt.build_pipeline_table(["Training samples", title], rows, "Each point of the curves:")


def iter_rows(curve: LearningCurve) -> Iterator[Row]:
    yield from (Row(curve.key, "score", point.score, point.samples) for point in curve.points)
    yield Row(curve.key, "gain", curve.gain, curve.reference.samples)
