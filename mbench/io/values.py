"""Interpretation and formatting of cell values."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from mbench.core.text import quote_name

SEPARATOR = "\x1f"
MISSING_MARKERS = frozenset(
    {"", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "\\n"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]"}
    # GDC, TCGA's clinical supplements, and the INSDC's sample attributes.
    | {"'--", "not reported", "not_reported", "not allowed to collect", "[not reported]"}
    | {"[discrepancy]", "[pending]", "[completed]", "not available", "not applicable"}
    | {"not collected", "not provided", "restricted access"}
)
# The additional markers mean "missing" among numbers, but may be class labels elsewhere.
MISSING_NUMBER_MARKERS = MISSING_MARKERS | {"none", "-", "--", "\u2013", "\u2014", ".", "missing"}
# These mean "missing" in an annotation with two other values, unless those are signs such as +-.
MISSING_LABEL_MARKERS = frozenset({"--", ".", "missing", "unknown"})

type Cells = Sequence[str | None]
type Columns = Mapping[str, Cells]


def format_number(number: float) -> str:
    """Format a number as a label: 1.0 gives '1', and NaN gives ''."""
    return "" if number != number else repr(float(number) + 0.0).removesuffix(".0")


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", cell))


def generate_names(count: int) -> list[str]:
    return list(map(str, range(1, count + 1)))


def normalize_label(value: str) -> str:
    """Normalize case, whitespace, a trailing period and an integer's `.0` suffix."""
    value = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    return re.sub(r"^(-?\d+)\.0+$", r"\1", value).removesuffix(".")


def unify_spellings(
    cells: Cells, declared: Sequence[str] = ()
) -> tuple[list[str | None], dict[str, str]]:
    """Return each cell in its most common spelling, or None if missing, and the replacements.

    The values in `declared` are not changed.
    """
    fixed = set(declared)
    canonical: dict[str | None, str | None] = {value: value for value in fixed}
    variants: dict[str, list[str]] = {}
    for value, _ in Counter(filter(None, cells)).most_common():
        if value not in fixed and value.strip().lower() not in MISSING_MARKERS:
            variants.setdefault(normalize_label(value), []).append(value)
    if markers := [key for key in variants if (key or ".") in MISSING_LABEL_MARKERS]:
        others = {*variants, *map(normalize_label, fixed)}.difference(markers)
        if len(others) >= 2 and all(value.strip("+-") for value in others):
            variants = {key: variants[key] for key in variants if key not in markers}
    replaced = {}
    for normalized, spellings in variants.items():
        # Case is significant if nothing else distinguishes the values, as in AA, Aa and aa.
        case_sensitive = len(variants) == 1 and not fixed and len(normalized) <= 2
        for value in spellings:
            spelling = value if case_sensitive else spellings[0]
            common = unicodedata.normalize("NFC", spelling.strip())
            canonical[value] = normalized if re.fullmatch(r"-?\d+", normalized) else common
            if value.strip() != spellings[0].strip() and not case_sensitive:
                replaced[value] = common
    return [canonical.get(value) for value in cells], replaced


def is_unique(cells: Cells) -> bool:
    return len(set(cells)) == len(cells)


def has_duplicates(cells: Cells) -> bool:
    """Test for a repeated value, ignoring empty cells."""
    return len(set(filter(None, cells))) < sum(map(bool, cells))


def find_missing_markers(cells: Cells) -> list[str]:
    """Find the missing-value markers, such as NA and null, that could also be class labels."""
    words = {cell for cell in set(cells) if cell and (cell.isalpha() or cell == "--")}
    return sorted(word for word in words if word.lower() in MISSING_MARKERS | MISSING_LABEL_MARKERS)


def has_classes(cells: Cells, declared: Sequence[str] = ()) -> bool:
    """Test whether at least two values repeat, and at most about half are distinct."""
    if is_unique(cells):
        return False
    sizes = Counter(cell for cell in unify_spellings(cells, declared)[0] if cell is not None)
    return sum(size > 1 for size in sizes.values()) >= 2 and 2 * len(sizes) <= sizes.total() + 1


def sort_labels(values: Iterable[str]) -> list[str]:
    """Sort numerically if all values are numbers, and otherwise lexicographically."""
    values = sorted(values)
    try:
        return sorted(values, key=float)
    except ValueError:
        return values


def format_value_counts(cells: Cells, max_count: int = 6) -> str:
    counts = Counter(cell for cell in cells if cell is not None).most_common()
    text = ", ".join(f"{quote_name(value, 30)} {count:,}" for value, count in counts[:max_count])
    return text + (f" and {len(counts) - max_count:,} more" if len(counts) > max_count else "")
