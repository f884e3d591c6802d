"""Selection of the clinical covariates among the annotations and the features."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from unicodedata import normalize

from mbench.core.dataset import Dataset
from mbench.core.errors import InputError, format_option, suggest_name
from mbench.core.text import quote_name, quote_names
from mbench.io.inference.column_roles import find_name
from mbench.io.inference.features import move_to_annotations
from mbench.io.values import MISSING_NUMBER_MARKERS, Cells, is_number, unify_spellings

MIN_CONTINUOUS_VALUES = 8  # Fewer distinct numbers beside text are levels, such as 1, 2 and 3b.
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def select_covariates(data: Dataset, names: Sequence[str]) -> Dataset:
    """Mark the annotations in `names` as covariates. A feature in `names` becomes an annotation."""
    if not names:
        return data
    genes = {find_name(name, data.genes) for name in names if not find_name(name, data.annotations)}
    data = move_to_annotations(data, [j for j, gene in enumerate(data.genes) if gene in genes])
    titles = list(dict.fromkeys(require_covariate(name, data.annotations) for name in names))
    if not data.genes:
        message = f"{format_option('covariates')} names every feature, so no gene is left."
        raise InputError(message, parameter="covariates", value=names)
    columns = {title: clean_covariate(title, data.annotations[title]) for title in titles}
    for title in (title for title in titles if not any(columns[title])):
        message = f"{format_option('covariates')}: every value of {quote_name(title)} is missing."
        raise InputError(message, parameter="covariates", value=title)
    notes = [*data.notes, f"Covariates: {quote_names(titles, 20)}."]
    annotations = {**data.annotations, **columns}
    return replace(data, annotations=annotations, covariates=titles, notes=notes)


def require_covariate(name: str, titles: Iterable[str]) -> str:
    if (title := find_name(name, titles := list(titles))) is None:
        message = f"there is no column or row for the covariate {quote_name(name)}."
        hint = suggest_name(name, titles) if titles else ""
        hint += f" A sample sheet in {format_option('labels')} may hold it."
        raise InputError(message, parameter="covariates", value=name, hint=hint.strip())
    return title


def clean_covariate(name: str, cells: Cells) -> list[str | None]:
    """Unify the spellings, write numbers as Python does, and replace missing values with None."""
    cleaned = unify_spellings(cells)[0]
    present = {c for c in cleaned if c and c.lower() not in {*MISSING_NUMBER_MARKERS, "unknown"}}
    # A comma marks thousands if three digits always follow it, and otherwise decimals.
    is_grouped = all(_GROUPED.fullmatch(cell) for cell in present if "," in cell)
    plain = {c: normalize("NFKC", c).replace(",", "" if is_grouped else ".") for c in present}
    numbers: dict[str | None, str] = {c: text for c, text in plain.items() if is_number(text)}
    if numbers and len(numbers) == len(present):
        return [numbers.get(cell) for cell in cleaned]
    if len(numbers) >= MIN_CONTINUOUS_VALUES and 2 * len(numbers) > len(present):
        value = next(cell for cell in cleaned if cell and cell in present and cell not in numbers)
        message = f"the covariate {quote_name(name)} is numeric, except for {quote_name(value)}."
        hint = "Correct it, or write NA if it is missing."
        raise InputError(message, parameter="covariates", value=value, hint=hint)
    return cleaned
