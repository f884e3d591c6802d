"""The audit's automatic actions on a user's data."""

from collections.abc import Sequence
from dataclasses import replace

from mbench.config.reading import Reading
from mbench.core.dataset import Dataset
from mbench.core.text import format_count, quote_name
from mbench.datasets import design
from mbench.datasets.batches import find_confounded_batch
from mbench.datasets.donors import describe_donors, find_donor_column, find_donors_in_names
from mbench.datasets.normalization import MIN_UNNAMED_GENES, detect_normalization
from mbench.datasets.replicates import find_replicates, group_rows, merge_groups
from mbench.io.inference.gene_names import has_gene_names

MAX_INCIDENTAL_FRACTION = 0.1


def apply_safeguards(data: Dataset, reading: Reading, check_patients: bool = True) -> Dataset:
    """Set the normalisation, groups and batches that `data` needs and `reading` leaves open.

    If `check_patients` is true, repeated patients are an error unless `reading.group` is set.
    """
    if check_patients and reading.group is None:
        design.check_repeated_patients(data)
        _check_donors(data)
    if not design.is_disabled(reading.group):
        data = _group_replicates(data)
    if reading.batch is None and data.batches is None and (batch := find_confounded_batch(data)):
        note = f"{quote_name(batch[0])} is confounded with the class (Cramér's V {batch[1]:.2f}), "
        note += "so the batch-only baseline runs; --batch none turns it off."
        data = design.add_notes(design.set_batches(data, batch[0]), note)
    if data.normalization is None and (normalization := detect_normalization(data)):
        note = f"The values look like {normalization.kind}."
        data = design.add_notes(replace(data, normalization=normalization.steps), note)
    return data


def _check_donors(data: Dataset) -> None:
    if (name := find_donor_column(data)) is not None:
        raise design.create_group_error(data, name, describe_donors(data, name))


def _are_incidental(data: Dataset, sets: Sequence[Sequence[int]]) -> bool:
    """Test for a few repeated rows in a narrow table whose column names do not denote genes."""
    is_ordinary = len(data.genes) < MIN_UNNAMED_GENES and not has_gene_names(data.genes)
    is_named = not all(name.isdecimal() for name in data.genes)
    copy_count = sum(len(rows) - 1 for rows in sets)
    return is_ordinary and is_named and copy_count <= MAX_INCIDENTAL_FRACTION * len(data.y)


def _group_replicates(data: Dataset) -> Dataset:
    groups = data.groups or range(len(data.y))
    named = [] if data.groups else find_donors_in_names(data)
    linked = [
        rows for rows in find_replicates(data) + named if len({groups[row] for row in rows}) > 1
    ]
    if not linked:
        return data
    sets = group_rows(merge_groups(len(data.y), linked).tolist())
    if not named and not data.groups and _are_incidental(data, sets):
        return data
    labels = merge_groups(len(data.y), [*group_rows(groups), *sets]).tolist()
    example = " = ".join(quote_name(data.samples[row]) for row in sets[0][:3])
    note = f"Replicates or near-duplicates stay in one fold: {sum(map(len, sets)):,} samples in "
    note += f"{format_count(len(sets), 'group')}, such as {example}; --group none turns this off."
    names = [data.groups[row] if data.groups else f"(sample {row + 1})" for row in labels]
    return design.add_notes(replace(data, groups=names), note)
