"""Assembly of the terminal report, the README report and the full report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from mbench import document as doc
from mbench.core.text import join_names
from mbench.document.layout import split_table
from mbench.document.terminal import WIDTH
from mbench.evaluation.metrics import ALL_METRICS
from mbench.report import (
    cautions,
    comparisons,
    diagnostics,
    provenance,
    questions,
    scores,
    standings,
)
from mbench.report.formatting import format_pipeline, list_headline_metrics
from mbench.report.ranking import build_ranking_table, format_ranking_title
from mbench.report.summary import summarize_run
from mbench.stats.analysis import Analysis
from mbench.stats.comparison import Comparison
from mbench.stats.score_analysis import ScoreAnalysis

# Limits of the terminal report.
MAX_RANKING_ROWS, MAX_DIAGNOSTIC_ROWS, MAX_CAUTIONS = 24, 10, 4
MAX_TOTAL_ROWS = 18
"""Scores per data set are shown only if all tables together stay within this limit."""
MAX_UNFOLDED_ROWS = 12
MAX_PAIRS = 2500
"""Above this number of tests within data sets, only those of each best pipeline are shown."""

type Figures = Mapping[str, doc.Figure]


def build_terminal_report(analysis: Analysis) -> list[doc.Block]:
    """Build a report of about one screen."""
    tables = list(questions.iter_terminal_tables(analysis))
    tables += [_truncate_table(each, MAX_DIAGNOSTIC_ROWS) for each in _iter_diagnostics(analysis)]
    row_count = len(analysis.pipeline_keys) + sum(len(table.rows) for table in tables)
    warnings = cautions.list_cautions(analysis, list_headline_metrics(analysis), max_names=3)
    return [
        *_build_opening(analysis),
        *build_terminal_ranking(analysis, MAX_RANKING_ROWS),
        *_build_dataset_table(analysis, MAX_TOTAL_ROWS - row_count),
        *tables,
        *cautions.build_bullets(cautions.truncate_cautions(warnings, MAX_CAUTIONS)),
        doc.Paragraph(
            doc.muted("Every table and test: --format markdown, or -o DIR with figures.")
        ),
    ]


def _build_opening(analysis: ScoreAnalysis) -> list[doc.Block]:
    answers = questions.iter_summary_sentences(analysis) if isinstance(analysis, Analysis) else ()
    return [
        doc.Paragraph(text) for text in map(" ".join, (summarize_run(analysis), answers)) if text
    ]


def build_terminal_ranking(analysis: ScoreAnalysis, max_rows: int) -> list[doc.Block]:
    blocks: list[doc.Block] = [
        doc.Heading(format_ranking_title(analysis).replace("cross-validation)", "CV)")),
        _truncate_table(build_ranking_table(analysis, WIDTH), max_rows),
    ]
    if analysis.partial_standings:
        blocks.append(_truncate_table(standings.build_partial_table(analysis), MAX_DIAGNOSTIC_ROWS))
    return blocks


def _iter_diagnostics(analysis: Analysis) -> Iterator[doc.Table]:
    if len(analysis.leaks) > MAX_DIAGNOSTIC_ROWS and len(analysis.datasets) > 1:
        yield diagnostics.build_mean_leak_table(analysis)
    elif analysis.leaks:
        yield diagnostics.build_leak_table(analysis)
    if analysis.permutations:
        best_only = len(analysis.permutations) > MAX_DIAGNOSTIC_ROWS
        yield diagnostics.build_permutation_table(analysis, best_only)
    if analysis.results.study.calibrate and analysis.reliability:
        yield diagnostics.build_calibration_table(analysis)
    if analysis.tuning:
        yield diagnostics.build_tuning_table(analysis, pooled=True)


def _build_dataset_table(analysis: Analysis, max_rows: int) -> list[doc.Table]:
    """Build the most detailed table of scores per data set that fits in `max_rows`, if any."""
    is_transfer = any(each.tested_on for each in analysis.datasets.values())
    if is_transfer or not 1 < len(analysis.datasets) <= max_rows:
        return []
    matrix = scores.build_score_matrix(analysis)
    if len(matrix.rows) <= max_rows and len(split_table(matrix, WIDTH)) == 1:
        return [replace(matrix, note="")]
    return [scores.build_best_pipeline_table(analysis)]


def _truncate_table(table: doc.Table, max_rows: int) -> doc.Table:
    if len(table.rows) <= max_rows:
        return table
    note = f"... and {len(table.rows) - max_rows:,} more. {table.note}"
    return replace(table, rows=table.rows[:max_rows], note=note)


def build_readme_report(analysis: ScoreAnalysis) -> list[doc.Block]:
    """Build a short report without headings, for insertion into another document."""
    blocks = [*_build_opening(analysis), _build_ranking(analysis)]
    if analysis.partial_standings:
        blocks.append(standings.build_partial_table(analysis))
    if 1 < len(analysis.datasets) <= MAX_UNFOLDED_ROWS:
        blocks.append(scores.build_score_matrix(analysis))
    warnings = cautions.list_ranking_cautions(analysis, max_names=6)
    return [*blocks, *cautions.build_bullets(cautions.truncate_cautions(warnings, MAX_CAUTIONS))]


def _build_ranking(analysis: ScoreAnalysis) -> doc.Table:
    return replace(build_ranking_table(analysis), caption=f"{format_ranking_title(analysis)}:")


def build_section(title: str, *content: doc.Block) -> list[doc.Block]:
    return [doc.Heading(title), *content] if content else []


def _select_figures(figures: Figures, *names: str) -> list[doc.Block]:
    return [figures[name] for name in names if name in figures]


def fold_if_long(title: str, *blocks: doc.Block) -> list[doc.Block]:
    row_count = sum(len(getattr(b, "rows", getattr(b, "items", ()))) for b in blocks)
    return [doc.Details(title, blocks)] if row_count > MAX_UNFOLDED_ROWS else list(blocks)


def build_overview(
    analysis: ScoreAnalysis, figures: Figures, warnings: Sequence[cautions.Caution]
) -> list[doc.Block]:
    """Build the title, the summary, the ranking and the cautions."""
    shown = cautions.truncate_cautions(warnings, MAX_UNFOLDED_ROWS, None)
    bullets = cautions.build_bullets(shown)
    if shown != list(warnings):
        bullets.append(doc.Details("All cautions", cautions.build_bullets(warnings)))
    plots = _select_figures(figures, "differences", "time")
    blocks = [doc.Heading("Leaderboard", 1), *_build_opening(analysis)]
    blocks += build_section("Ranking", _build_ranking(analysis), *plots)
    if partial := analysis.partial_standings:
        tests = (
            doc.Details(format_pipeline(s.pipeline), [standings.build_contrast_table(analysis, s)])
            for s in partial
            if s.contrasts
        )
        blocks += build_section("Partial results", standings.build_partial_table(analysis), *tests)
    return blocks + build_section("Cautions", *bullets)


def build_score_overview(analysis: ScoreAnalysis, figures: Figures) -> list[doc.Block]:
    blocks = _select_figures(figures, "heat-map", "win-rates", "critical-difference", "scores")
    if len(analysis.datasets) < 2:
        return blocks
    return blocks + fold_if_long("Scores on each data set", scores.build_score_matrix(analysis))


def build_multi_dataset_tests(analysis: ScoreAnalysis) -> list[doc.Block]:
    if not (across := analysis.multi_dataset_comparisons):
        return []
    units = (unit for each in across for unit in each.units)
    families = [unit for unit in units if unit not in analysis.datasets]
    text = f"Related data sets are averaged and count once: {join_names(families, 20)}."
    blocks: list[doc.Block] = [doc.Paragraph(text)] if families else []
    blocks += _build_leader_tests(analysis)
    tests = comparisons.build_multi_dataset_section(across)
    blocks.append(doc.Details("Pairs that share a method or a preprocessing", tests))
    return build_section("Tests across data sets", *blocks)


def _build_leader_tests(analysis: ScoreAnalysis) -> list[doc.Block]:
    if not (analysis.leader and analysis.leader.is_tested):
        return []
    table = standings.build_contrast_table(analysis, analysis.leader)
    return [doc.Details("The leader against each pipeline", [table])]


def build_full_report(analysis: Analysis, figures: Figures) -> list[doc.Block]:
    def add_section(title: str, names: Sequence[str], *content: doc.Block) -> None:
        blocks.extend(build_section(title, *_select_figures(figures, *names), *content))

    is_multi_dataset = len(analysis.datasets) > 1
    blocks = build_overview(analysis, figures, cautions.list_cautions(analysis, ALL_METRICS, 12))
    blocks += questions.build_sections(analysis, figures)
    add_section(
        "Scores", (), *build_score_overview(analysis, figures), *_build_all_scores(analysis)
    )
    if analysis.leaks:
        means = [diagnostics.build_mean_leak_table(analysis)] if is_multi_dataset else []
        details = fold_if_long("Every pipeline", diagnostics.build_leak_table(analysis))
        add_section("Leakage", ["leakage"], *means, *details)
    add_section("Errors", ["sensitivity-specificity", "accuracy-ppv", "roc", "confusion"])
    if analysis.reliability:
        table = diagnostics.build_calibration_table(analysis)
        add_section("Calibration", ["reliability"], *fold_if_long("Every pipeline", table))
    if analysis.signatures:
        tables = fold_if_long("Every selection", *diagnostics.build_signature_section(analysis))
        add_section("Signatures", ["genes", "stability"], *tables)
    if analysis.hard_samples:
        table = diagnostics.build_hard_sample_table(analysis)
        add_section("Hard samples", (), *fold_if_long("Samples to check", table))
    if analysis.tuning:
        table = diagnostics.build_tuning_table(analysis)
        add_section("Tuning", (), *fold_if_long("Chosen values", table))
    if analysis.permutations:
        table = diagnostics.build_permutation_table(analysis)
        add_section("Permutation tests", (), *fold_if_long("Every pipeline", table))
    blocks += build_multi_dataset_tests(analysis)
    leader_tests = [] if len(analysis.ranking.datasets) > 1 else _build_leader_tests(analysis)
    add_section(
        "Tests within a data set", (), *leader_tests, *_build_single_dataset_tests(analysis)
    )
    add_section("Data", (), *fold_if_long("Data sets", *provenance.build_data_section(analysis)))
    paragraph, *references = provenance.build_methods_section(analysis)
    add_section("Methods", (), paragraph, *fold_if_long("References", *references))
    return blocks


def _build_all_scores(analysis: Analysis) -> list[doc.Block]:
    text = "Each metric has its 95% interval, and is in percent unless it has three decimals."
    if any(not each.is_holdout for each in analysis.datasets.values()):
        text += " Under cross-validation the intervals are conservative."
    if any(each.only_class for each in analysis.scores.values()):
        text += " If only one class is predicted (!), MCC and the other classes' PPV are undefined."
    parts = {name: scores.build_dataset_scores(analysis, name) for name in analysis.datasets}
    if len(parts) == 1:
        return fold_if_long("Every metric", doc.Paragraph(text), *parts.popitem()[1])
    details = [doc.Details(name, blocks) for name, blocks in parts.items()]
    return [doc.Details("Every metric on each data set", [doc.Paragraph(text), *details])]


def _build_single_dataset_tests(analysis: Analysis) -> list[doc.Block]:
    pair_count = sum(len(each.pairs) for tests in analysis.within.values() for each in tests)
    best_only, details = pair_count > MAX_PAIRS, list[doc.Block]()
    for name, tests in analysis.within.items():
        tests = _select_leader_pairs(analysis, name) if best_only else tests
        if blocks := comparisons.build_single_dataset_section(
            tests, analysis.results.datasets[name]
        ):
            details += [doc.Details(name, blocks)] if len(analysis.datasets) > 1 else blocks
    text = f"Only each set's best pipeline is shown; --format json has all {pair_count:,} tests."
    details = [*[doc.Paragraph(text)] * best_only, *details]
    return [doc.Details("Pairs that share a method or a preprocessing", details)] if details else []


def _select_leader_pairs(analysis: Analysis, dataset: str) -> list[Comparison]:
    names = {name for each in analysis.rankings[dataset].leaders[:1] for name in each.pipeline}
    return [
        replace(each, pairs=[pair for pair in each.pairs if names & {pair.a, pair.b}])
        for each in analysis.within[dataset]
        if each.within in names
    ]
