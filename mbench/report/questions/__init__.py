"""The report on transfer, added value, panel size and sample size. It is empty unless asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from mbench import document as doc
from mbench.report.questions import added_value, batches, gene_lists, learning, panels, transfer
from mbench.report.questions.formatting import Row
from mbench.stats.analysis import Analysis
from mbench.stats.questions import get_answers


class Section(NamedTuple):
    """How one field of `Answers` is reported. The terminal shows the first table."""

    title: str
    iter_sentences: Callable[[Analysis, Any], Iterator[str]]
    iter_tables: Callable[[Analysis, Any], Iterator[doc.Table]]
    iter_rows: Callable[[Any], Iterator[Row]]
    figures: Sequence[str]


# fmt: off
SECTIONS = {
    "transfer": Section(
        "Transfer to other cohorts", transfer.iter_sentences, transfer.iter_tables,
        transfer.iter_rows, ["cross-study", "transfer"],
    ),
    "batches": Section(
        "Transfer to other batches", batches.iter_sentences, batches.iter_tables,
        batches.iter_rows, ["batches"],
    ),
    "added_value": Section(
        "Added value over the covariates", added_value.iter_sentences, added_value.iter_tables,
        added_value.iter_rows, ["added-value"],
    ),
    "panels": Section(
        "Panel size", panels.iter_sentences, panels.iter_tables, panels.iter_rows, ["panel-size"]
    ),
    "gene_lists": Section(
        "Gene list against random lists", gene_lists.iter_sentences, gene_lists.iter_tables,
        gene_lists.iter_rows, ["gene-list"],
    ),
    "learning_curves": Section(
        "Learning curve", learning.iter_sentences, learning.iter_tables, learning.iter_rows,
        ["learning-curve"],
    ),
}
# fmt: on
MAX_TERMINAL_ROWS, MAX_UNFOLDED_ROWS = 12, 30


def build_json(analysis: Analysis) -> dict[str, Sequence[Any]]:
    """Return the answers to the questions that the study asked, by name."""
    return {name: items for name, items in vars(get_answers(analysis)).items() if items}


def iter_summary_sentences(analysis: Analysis) -> Iterator[str]:
    for name, items in build_json(analysis).items():
        yield from SECTIONS[name].iter_sentences(analysis, items)


def iter_terminal_tables(analysis: Analysis) -> Iterator[doc.Table]:
    for name, items in build_json(analysis).items():
        table = next(SECTIONS[name].iter_tables(analysis, items))
        omitted_count = len(table.rows) - MAX_TERMINAL_ROWS
        note = f"... and {omitted_count:,} more." if omitted_count > 0 else ""
        rows = table.rows[:MAX_TERMINAL_ROWS]
        yield doc.Table(table.columns, rows, table.caption, note, table.keys)


def build_sections(analysis: Analysis, figures: Mapping[str, doc.Figure]) -> list[doc.Block]:
    blocks: list[doc.Block] = []
    for name, items in build_json(analysis).items():
        section = SECTIONS[name]
        blocks.append(doc.Heading(section.title))
        blocks += map(doc.Paragraph, section.iter_sentences(analysis, items))
        blocks += (figures[stem] for stem in section.figures if stem in figures)
        for table in section.iter_tables(analysis, items):
            is_long = len(table.rows) > MAX_UNFOLDED_ROWS
            blocks.append(
                doc.Details(f"All {len(table.rows):,} rows", [table]) if is_long else table
            )
    return blocks


def build_rows(analysis: Analysis) -> list[dict[str, Any]]:
    """Build the rows of `questions.csv`, one per estimate."""
    return [
        {"question": name, **row.to_dict(analysis.metric)}
        for name, items in build_json(analysis).items()
        for item in items
        for row in SECTIONS[name].iter_rows(item)
    ]
