"""Separation of a table's measurements from its other columns."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np

from mbench.core.arrays import Floats
from mbench.core.dataset import Dataset
from mbench.core.errors import InputError, format_option, suggest_name
from mbench.core.text import format_count, quote_name, quote_names
from mbench.io.inference.column_roles import (
    ANNOTATION_ROLES,
    find_by_role,
    find_name,
    has_role,
    is_feature_name,
)
from mbench.io.inference.counters import find_counters
from mbench.io.inference.gene_names import DATE, GeneNames, NameEvidence
from mbench.io.inference.margins import is_integer_or_nan
from mbench.io.table import SUBSAMPLE_SIZE, Table, drop_nan, make_unique, take_items
from mbench.io.values import Cells, format_number, generate_names, is_unique

MAX_CLASS_CODES = 50
BLOCK_CELLS, QUIET_NAN_BIT = 1 << 18, 1 << 51
UNMAPPED_READS = "*"  # The last row of samtools idxstats.
MULTILABEL_COLUMN = re.compile(r"(class|label)[-_ ]?\d", re.IGNORECASE)


def drop_ignored(table: Table, names: Sequence[str]) -> tuple[Table, list[str]]:
    """Drop the genes, samples and annotations in `names`. Also return the unmatched names."""
    if not names:
        return table, []
    samples = table.samples or ()
    matches = {n: find_name(n, [*table.annotations, *table.genes, *samples]) for n in names}
    ignored = set(matches.values())
    table = table.drop_genes([j for j, gene in enumerate(table.genes) if gene in ignored])
    if ignored.intersection(samples):
        table = table.take_samples(np.flatnonzero([sample not in ignored for sample in samples]))
    annotations = {name: cells for name, cells in table.annotations.items() if name not in ignored}
    label = None if table.label in ignored else table.label
    unmatched = [name for name in names if matches[name] is None]
    return replace(table, annotations=annotations, label=label), unmatched


def create_name_error(parameter: str, name: str, table: Table) -> InputError:
    message = f"{format_option(parameter)}: there is no column or row {quote_name(name)}."
    hint = suggest_name(name, [*table.annotations, *(table.samples or ()), *table.genes], 8)
    return InputError(message, parameter=parameter, value=name, hint=hint)


def find_kept_genes(table: Table, keep: Sequence[str], training_genes: Sequence[str]) -> set[str]:
    """Return the names that stay genes in any case: the training set's, or else those in `keep`."""
    if training_genes:
        return set(training_genes)
    matches = {name: find_name(name, table.genes) for name in keep}
    for name in (name for name in keep if matches[name] is None):
        if find_name(name, table.annotations):
            message = f"{format_option('keep')}: {quote_name(name)} is not a numeric column or row."
            hint = f"Use it with {format_option('covariates')}."
            raise InputError(message, parameter="keep", value=name, hint=hint)
        raise create_name_error("keep", name, table)
    return set(filter(None, matches.values()))


def separate_annotations(
    table: Table, requested: Sequence[str], kept: Set[str], has_label: bool
) -> Table:
    """Move the `requested` columns, and any id, patient, batch or label that is not `kept`.

    `has_label` says that the classes are known to come from elsewhere.
    """
    genes, nominal, last = table.genes, table.categories, len(table.genes) - 1
    matches = {find_name(n, genes) for n in requested if not find_name(n, table.annotations)}
    moved = {j for j, gene in enumerate(genes) if gene in matches} if matches - {None} else set()
    if table.label is not None and table.label not in table.annotations:
        if table.label in kept and genes.count(table.label) == 1:
            table = replace(table, label=None)
        else:
            moved.add(last - genes[::-1].index(table.label))
    if len(multilabel := {j for j in nominal if MULTILABEL_COLUMN.match(genes[j])}) > 1:
        moved |= multilabel
        table = replace(table, label=None) if last in multilabel else table
    counters = [j for j in find_counters(table.values) if j not in nominal and genes[j] not in kept]
    if counters and list(genes) != generate_names(len(genes)):
        moved |= {j for j in counters if not is_feature_name(genes[j])}
    named = [j for j in _find_named_columns(table, moved, has_label) if genes[j] not in kept]
    moved |= {j for j in named if _is_annotation(genes[j], table.values[:, j], j in nominal)}
    summaries = [j for j in named if has_role(genes[j], "summary")]
    summaries += [j for j in find_by_role(genes, "unassigned") if genes[j] not in kept]
    if last >= 0 and genes[last] == UNMAPPED_READS and UNMAPPED_READS not in kept:
        summaries.append(last)
    summaries = sorted({*summaries} - moved - {*nominal})
    if names := quote_names(genes[j] for j in summaries):
        table = table.add_notes(f"Left out, as they are not genes: {names}.")
    # The last column goes first, so that a format's label keeps a name that a gene also has.
    return _move_columns(table, sorted(moved, key=lambda j: (j != last, j)), summaries)


def may_be_gene(table: Table, names: GeneNames, column: int) -> bool:
    """Test whether a column of a few integers may be a weakly expressed gene among counts."""
    is_symbol = names.style == "symbols" and len(table.genes[column]) <= 2
    is_named_alike = names.style is not None and (is_symbol or not names.is_atypical(column))
    return is_named_alike and _has_integer_genes(table)


def _find_named_columns(table: Table, moved: Set[int], has_label: bool) -> list[int]:
    """Find the columns named like annotations. Among genes, a name needs other evidence."""
    columns, names = find_by_role(table.genes, *ANNOTATION_ROLES), GeneNames(table.genes)
    if not columns or names.style is None:
        return columns
    non_genes = {*columns, *moved}
    first = next((j for j in range(len(table.genes)) if j not in non_genes), 0)
    last = next((j for j in reversed(range(len(table.genes))) if j not in non_genes), 0)
    has_integer_genes = _has_integer_genes(table)

    def has_evidence(j: int) -> bool:
        name, values = table.genes[j], drop_nan(table.values[:, j])
        is_atypical, at_edge = names.is_atypical(j), not first <= j <= last
        is_integer = bool(is_integer_or_nan(values).all()) and len(np.unique(values)) > 1
        differs = j in table.categories or (is_integer and not has_integer_genes)
        if len(name) <= 2:  # Such as the fly's y.
            if may_be_gene(table, names, j):
                return at_edge and is_atypical and not has_label
            return (at_edge and (differs or is_atypical)) or (differs and is_atypical)
        if names.style == "descriptions" and names.rate_name(j) <= NameEvidence.CONFORMING:
            return differs or has_role(name, "class")
        is_coded = is_atypical and is_integer and 2 * len(np.unique(values)) <= len(values)
        is_total = is_atypical and has_role(name, "summary")
        is_label = has_role(name, "class") and 2 * len(np.unique(values)) <= len(values) + 1
        return at_edge or differs or is_coded or is_total or is_label

    return list(filter(has_evidence, columns))


def _has_integer_genes(table: Table) -> bool:
    block = table.values[:SUBSAMPLE_SIZE, :: len(table.genes) // SUBSAMPLE_SIZE + 1]
    values = drop_nan(block[block != 0])
    return 2 * int(is_integer_or_nan(values).sum()) > len(values)


def _move_columns(table: Table, columns: Sequence[int], dropped: Sequence[int] = ()) -> Table:
    titles = make_unique([*table.annotations, *(table.genes[j] for j in columns)])
    indices = dict(zip(titles[len(table.annotations) :], columns, strict=True))
    annotations = {**table.annotations, **{t: format_column(table, j) for t, j in indices.items()}}
    orders = {t: table.categories[j] for t, j in indices.items() if j in table.categories}
    table = table.drop_genes([*columns, *dropped])
    return replace(table, annotations=annotations, orders={**table.orders, **orders})


def move_to_annotations(data: Dataset, columns: Sequence[int], *notes: str) -> Dataset:
    table = Table(data.X, data.genes, annotations=data.annotations, categories=data.categories)
    table = _move_columns(table, columns)
    return replace(
        data,
        X=table.values,
        genes=table.genes,
        categories=table.categories,
        annotations=table.annotations,
        notes=[*data.notes, *notes],
    )


def replace_signalling_nans(table: Table) -> Table:
    """Replace R's NA, on which NumPy's arithmetic warns, in a copy of the values."""
    values = table.values
    if values.dtype != np.float64:
        return table
    blocks = np.array_split(values, values.size // BLOCK_CELLS + 1, int(np.isfortran(values)))
    if all((block[np.isnan(block)].view(np.int64) & QUIET_NAN_BIT).all() for block in blocks):
        return table
    return replace(table, values=np.where(np.isnan(values), np.nan, values))


def check_finite(table: Table) -> None:
    low, high = np.fmin.reduce(table.values, axis=1), np.fmax.reduce(table.values, axis=1)
    for row in np.flatnonzero(np.isinf(low) | np.isinf(high)).tolist():
        name = table.samples[row] if table.samples else str(row + 1)
        gene = table.genes[int(np.isinf(table.values[row]).argmax())]
        message = f"sample {quote_name(name)} has an infinite value for {quote_name(gene)}."
        raise InputError(message, hint="Add 1 before taking logs, or mark the value as missing.")


def drop_empty_samples(table: Table) -> Table:
    """Drop the samples whose values are all missing."""
    rows = np.flatnonzero(np.isnan(table.values[:, 0])).tolist()
    empty = np.array([row for row in rows if np.isnan(table.values[row]).all()], np.intp)
    # With nominal attributes, such as votes, an all-missing row is a valid observation.
    if table.categories or not len(empty):
        return table
    if len(empty) == len(table.values):
        raise InputError("all values are missing.")
    names = take_items(table.samples or generate_names(len(table.values)), empty)
    note = f"Left out {format_count(len(names), 'sample')} with no values: {quote_names(names, 3)}."
    return table.take_samples(np.delete(np.arange(len(table.values)), empty)).add_notes(note)


def format_column(table: Table, column: int) -> Cells:
    levels, values = table.categories.get(column), table.values[:, column].tolist()
    if levels is None:
        return [format_number(value) for value in values]
    return [None if value != value else levels[int(value)] for value in values]


def describe_gene_names(genes: Sequence[str]) -> list[str]:
    """Return a note on duplicate names and names that a spreadsheet converted to dates, if any."""
    counts = Counter(() if is_unique(genes) else genes)
    duplicates = [name for name, count in counts.items() if count > 1]
    dates = [name for name in genes if ("-" in name or name < "A") and DATE.match(name)]
    text = " and ".join(
        f"{format_count(len(names), 'gene name')} {problem} ({quote_names(names, 3)})"
        for problem, names in [("repeated", duplicates), ("turned into dates", dates)]
        if names
    )
    return [f"Found {text}; each stays a gene of its own, so named."] if text else []


def _is_annotation(name: str, values: Floats, is_nominal: bool) -> bool:
    """Test whether the values fit a name such as `id` or `status`, which a gene may also have."""
    if has_role(name, "record"):
        return not is_nominal
    if not is_integer_or_nan(values := drop_nan(values)).all():
        return False
    count = len(np.unique(values))
    if has_role(name, "batch"):
        return "batch" in name.lower() or not is_nominal
    if has_role(name, "patient"):
        return count > 2 or not is_nominal
    if has_role(name, "id"):
        return count == len(values) or (not is_nominal and len(name) > 1)
    return not is_nominal and count <= MAX_CLASS_CODES and has_role(name, "class", "outcome")
