"""The output of `mbench inspect`."""

from collections import Counter

import numpy as np

from mbench import document as doc
from mbench.core.dataset import Dataset
from mbench.core.text import format_count, quote_names
from mbench.datasets import audit
from mbench.io.values import format_value_counts, unify_spellings

MAX_ROWS, PREVIEW_SAMPLES, PREVIEW_GENES = 20, 3, 4


def summarize_dataset(data: Dataset) -> list[doc.Block]:
    """Describe how the data was read, its contents, and the audit's findings."""
    size = f"{format_count(len(data.y), 'sample')} x {format_count(len(data.genes), 'gene')}"
    blocks: list[doc.Block] = [doc.Heading(f"{data.name}: {size}", level=1)]
    if data.notes:
        blocks.append(doc.Bullets(list(data.notes)))
    blocks += [_tabulate_classes(data), _tabulate_preview(data), *_tabulate_annotations(data)]
    blocks += [doc.Heading("Values"), _describe_values(data)]
    if design := _describe_design(data):
        blocks += [doc.Heading("Design"), doc.Bullets(design)]
    return [*blocks, doc.Heading("Audit"), *_describe_audit(data)]


def _tabulate_classes(data: Dataset) -> doc.Table:
    subsets = {"Samples": data.y}
    if data.test is not None:
        subsets |= {"Training": data.y[~data.test], "Test": data.y[data.test]}
    counts = np.array([np.bincount(y, minlength=len(data.classes)) for y in subsets.values()]).T
    rows = [
        [name + " (positive)" * (name == data.positive), *map(str, sizes)]
        for name, sizes in zip(data.classes, counts, strict=True)
    ]
    return doc.Table(["Class", *subsets], rows[:MAX_ROWS], note=_format_truncation_note(rows))


def _tabulate_preview(data: Dataset) -> doc.Table:
    def format_cell(row: int, column: int) -> str:
        if np.isnan(value := data.X[row, column]):
            return "NA"
        return data.categories[column][int(value)] if column in data.categories else f"{value:.6g}"

    genes = data.genes[:PREVIEW_GENES]
    rows = [
        [sample, data.classes[data.y[row]], *(format_cell(row, j) for j in range(len(genes)))]
        for row, sample in enumerate(data.samples[:PREVIEW_SAMPLES])
    ]
    return doc.Table(["Sample", "Class", *genes], rows, caption="The first values", keys=2)


def _tabulate_annotations(data: Dataset) -> list[doc.Table]:
    rows = []
    for name, cells in data.annotations.items():
        values = unify_spellings(cells)[0]
        sizes = Counter(filter(None, values))
        is_categorical = 0 < 2 * len(sizes) <= sizes.total()
        count = format_count(len(sizes), "value")
        rows.append([name, format_value_counts(values, 3) if is_categorical else count])
    caption, note = "For --label, --group or --batch", _format_truncation_note(rows)
    return [doc.Table(["Column", "Values"], rows[:MAX_ROWS], caption, note, keys=2)] if rows else []


def _describe_values(data: Dataset) -> doc.Bullets:
    by_gene, by_sample = np.zeros(len(data.genes), int), []
    for row in data.X:
        missing = np.isnan(row)
        by_gene += missing
        by_sample.append(np.count_nonzero(missing))
    lines = []
    if len(data.categories) < len(data.genes):
        extremes = (np.fmin.reduce(data.X), np.fmax.reduce(data.X))
        low, high = (np.delete(values, list(data.categories)) for values in extremes)
        lines.append(f"From {np.fmin.reduce(low):.6g} to {np.fmax.reduce(high):.6g}.")
    if data.categories:
        lines.append(f"Nominal: {format_count(len(data.categories), 'feature')}.")
    if total := int(by_gene.sum()):
        worst_row, empty_count = int(np.argmax(by_sample)), np.sum(by_gene == len(data.y))
        lines.append(
            f"Missing: {total:,} ({total / data.X.size:.1%}), in "
            f"{format_count(int(np.count_nonzero(by_gene)), 'gene')}"
            + (f", {empty_count:,} of them throughout" if empty_count else "")
            + f". Sample {data.samples[worst_row]} lacks the most, {by_sample[worst_row]:,}."
        )
    else:
        lines.append("None is missing.")
    return doc.Bullets(lines)


def _describe_design(data: Dataset) -> list[str]:
    lines = []
    if data.normalization not in (None, "none"):
        lines.append(
            f"Normalisation: {data.normalization}, before every pipeline that does not normalise "
            "each sample itself; --normalize overrides it."
        )
    if data.groups is not None:
        sizes = Counter(data.groups).values()
        groups, largest = format_count(len(sizes), "group"), format_count(max(sizes), "sample")
        lines.append(f"Folds keep each of {groups} together; the largest has {largest}.")
    if data.batches is not None:
        lines.append(f"Batches, for the batch-only baseline: {format_value_counts(data.batches)}.")
    if data.covariates:
        lines.append(f"Covariates: {quote_names(data.covariates)}.")
    if data.family is not None:
        lines.append(f"Family: {data.family}, which tests across data sets count once.")
    return lines


def _describe_audit(data: Dataset) -> list[doc.Block]:
    checks = audit.select_checks(data)
    findings = {name: list(check(data)) for name, check in checks.items() if check}
    warnings = [doc.warning(line) for lines in findings.values() for line in lines]
    if data.scale_mismatch:
        hint = "A comparison stops unless each pipeline starts with rank or quantile."
        warnings.append(doc.warning(f"{data.scale_mismatch} {hint}"))
    blocks: list[doc.Block] = [doc.Bullets(warnings)] if warnings else []
    if passed := "; ".join(name for name, lines in findings.items() if not lines):
        blocks.append(doc.Paragraph(f"Not found: {passed}."))
    if skipped := "; ".join(name for name in checks if name not in findings):
        blocks.append(doc.Paragraph(f"Not checked, for lack of such a column or set: {skipped}."))
    return blocks


def _format_truncation_note(rows: list[list[str]]) -> str:
    return f"And {len(rows) - MAX_ROWS:,} more." if len(rows) > MAX_ROWS else ""
