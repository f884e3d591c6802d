"""Formatting of counts, names and lists in messages."""

import re
from collections.abc import Iterable


def format_count(count: int, noun: str) -> str:
    """Format a count with its noun, as `1 gene` or `2,000 genes`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quote_name(name: str, max_length: int = 60) -> str:
    """Quote a user's text: truncated, on one line, and without control characters."""
    name = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", name)
    return f"'{name[: max_length - 3]}...'" if len(name) > max_length else f"'{name}'"


def quote_names(names: Iterable[str], max_count: int = 6) -> str:
    """Quote the first `max_count` names, and count the rest."""
    names = list(names)
    text = ", ".join(quote_name(name) for name in names[:max_count])
    return text + (f" and {len(names) - max_count:,} more" if len(names) > max_count else "")


def join_names(names: Iterable[str], max_count: int = 4, conjunction: str = "and") -> str:
    """Join distinct names as `a, b and c`, or `a, b and 7 more`."""
    items = list(dict.fromkeys(names))
    if len(items) > max_count:
        items = [*items[: max_count - 1], f"{len(items) - max_count + 1} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
