"""Matching of sample names to the rows of a sample sheet's id column."""

from collections import Counter
from itertools import filterfalse
from typing import NamedTuple

from mbench.io.inference.column_roles import normalize_ids
from mbench.io.inference.partial_ids import find_contained_ids
from mbench.io.values import Cells


class Matches(NamedTuple):
    """The sheet's `rows` for each sample, and the names that contain several ids."""

    rows: list[list[int]]
    ambiguous: dict[str, list[str]]
    is_partial: bool

    @property
    def sample_count(self) -> int:
        return sum(map(bool, self.rows))


def match_whole_ids(samples: Cells, ids: Cells) -> Matches:
    """Match equal ids. A row with an exact match is not matched after normalization."""
    exact = _index_rows(ids)
    approximate: dict[str, list[int]] = {}
    unmatched = list(filterfalse(set(samples).__contains__, exact))
    for id_, normalized in zip(unmatched, normalize_ids(unmatched), strict=True):
        approximate.setdefault(normalized, []).extend(exact[id_])
    names = [sample or "" for sample in samples]
    pairs = zip(names, normalize_ids(names), strict=True)
    rows = [exact.get(name) or approximate.get(normalized, []) for name, normalized in pairs]
    return Matches(rows, {}, is_partial=False)


def match_partial_ids(samples: Cells, ids: Cells) -> Matches:
    """Match equal ids, and then the other names and ids where one contains the other."""
    whole = match_whole_ids(samples, ids).rows
    used = {row for rows in whole for row in rows}
    index = {id_: rows for id_, rows in _index_rows(ids).items() if rows[0] not in used}
    names = [name for name, rows in zip(samples, whole, strict=True) if name and not rows]
    contained, containing = find_contained_ids(names, index), find_contained_ids(index, names)
    found: dict[str | None, list[int]] = {}
    if len(contained) >= len({name for hits in containing.values() for name in hits}):
        hits = contained
        found = {name: index[hit[0]] for name, hit in contained.items() if len(hit) == 1}
    else:
        hits = containing
        for id_, (name, *others) in containing.items():
            found.setdefault(name, []).extend([] if others else index[id_])
    # A number that several names share, as in ctrl_1 and case_1, counts replicates.
    shared = Counter(hit[0] for name, hit in hits.items() if not name.startswith(hit[0]))
    if any(count > 1 and part.isdecimal() for part, count in shared.items()):
        return Matches(whole, {}, is_partial=False)
    rows = [rows or found.get(name, []) for name, rows in zip(samples, whole, strict=True)]
    return Matches(rows, {name: hit for name, hit in hits.items() if hit[1:]}, is_partial=True)


def _index_rows(ids: Cells) -> dict[str, list[int]]:
    index: dict[str, list[int]] = {}
    for row, id_ in enumerate(ids):
        if id_:
            index.setdefault(id_, []).append(row)
    return index
