"""Matching of ids to the longer names that contain them, such as S1 to run7/S1_sorted.bam."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from mbench.io.inference.column_roles import normalize_ids

MAX_TOKENS = 30
# A token ends at a separator, after a number, and before a capitalised word, but never between a
# letter and its number or inside a number, so that S1 is not a part of S10.
_TOKEN = re.compile(r"(?:[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+)\d*|\d+")


class Occurrence(NamedTuple):
    id: str
    start: int
    end: int


def find_tokens(name: str) -> list[tuple[int, int]]:
    return [match.span() for match in _TOKEN.finditer(name)][:MAX_TOKENS]


def find_contained_ids(names: Iterable[str], ids: Iterable[str]) -> dict[str, list[str]]:
    """Map each name to the ids that it contains as whole tokens. Several ids are ambiguous."""
    ids = list(dict.fromkeys(ids))
    index: dict[str, list[str]] = {}
    for original, normalized in zip(ids, normalize_ids(ids), strict=True):
        index.setdefault(normalized.strip("_"), []).append(original)
    max_length = max(map(len, ids), default=0) + 4  # Allows for leading zeros.
    found = {name: hits for name in names if (hits := list(_iter_ids(name, index, max_length)))}
    # An id that every name contains, such as the 1 of lane_1, is a part of their common affix.
    counts = Counter(id_ for hits in found.values() for id_ in {hit.id for hit in hits})
    common = {id_ for id_, count in counts.items() if count == len(found) > 1}
    result = {}
    for name, hits in found.items():
        longest = {a.id for a in hits if not any(_is_inside(a, b) for b in hits)}
        result[name] = sorted(longest - common or longest)
    return result


def _iter_ids(name: str, index: dict[str, list[str]], max_length: int) -> Iterator[Occurrence]:
    tokens = find_tokens(name)
    pairs = [*zip(tokens, tokens, strict=True), *combinations(tokens, 2)]
    spans = [(first[0], last[1]) for first, last in pairs if last[1] - first[0] <= max_length]
    parts = normalize_ids([name[start:end] for start, end in spans], has_paths=False)
    for (start, end), part in zip(spans, parts, strict=True):
        for id_ in index.get(part, ()):
            yield Occurrence(id_, start, end)


def _is_inside(inner: Occurrence, outer: Occurrence) -> bool:
    is_shorter = inner.end - inner.start < outer.end - outer.start
    return is_shorter and outer.start <= inner.start and inner.end <= outer.end
