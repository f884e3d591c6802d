"""Lazy access to parsed R objects, so that only the selected one is converted."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from rdata.parser import CharFlags, RObject, RObjectType

from mbench import Floats

NUMERIC_TYPES = (RObjectType.REAL, RObjectType.INT)
ATOMIC_TYPES = (*NUMERIC_TYPES, RObjectType.LGL, RObjectType.STR)
TIME_UNITS = {"Date": "D", "POSIXct": "s"}
MISSING_INTEGER64 = np.iinfo(np.int64).min


class Node:
    """An R object. `Node(None)` stands for an absent one, and has no attributes or members."""

    def __init__(self, parsed: RObject | None) -> None:
        self.parsed = parsed = parsed and (parsed.referenced_object or parsed)
        self.type = parsed.info.type if parsed else RObjectType.NIL
        self.value: Any = parsed.value if parsed else None

    @cached_property
    def attributes(self) -> dict[str, Node]:
        """The attributes, which include the slots of an S4 object."""
        return dict(_iter_pairs(self.parsed.attributes)) if self.parsed else {}

    @cached_property
    def classes(self) -> list[str]:
        return self.get_attribute("class").get_names() or []

    @property
    def length(self) -> int:
        return len(self.value) if self.type in (*ATOMIC_TYPES, RObjectType.VEC) else 0

    @property
    def is_numeric(self) -> bool:
        return self.type in NUMERIC_TYPES and {"factor", *TIME_UNITS}.isdisjoint(self.classes)

    @property
    def is_vector(self) -> bool:
        """Whether this is an atomic vector, a factor or a one-column matrix."""
        return self.type in ATOMIC_TYPES and all(n == 1 for n in self.get_integers("dim")[1:])

    def get_attribute(self, *path: str) -> Node:
        node = self
        for name in path:
            node = node.attributes.get(name, ABSENT)
        return node

    def get_integers(self, attribute: str) -> list[int]:
        node = self.get_attribute(attribute)
        return list(map(int, np.ma.filled(node.value, 0))) if node.type in NUMERIC_TYPES else []

    def get_names(self) -> list[str] | None:
        """Return a character vector, with 'NA' for a missing name, or None for other types."""
        if self.type != RObjectType.STR:
            return None
        return ["NA" if name is None else name.strip() for name in map(_decode, self.value)]

    def get_items(self) -> list[tuple[str, Node]]:
        """Return the entries of a list or environment. An unnamed one has its 1-based index."""
        if self.type == RObjectType.LIST:
            return list(_iter_pairs(self.parsed))
        if self.type == RObjectType.ENV:
            buckets = [self.value.frame, *(self.value.hash_table.value or ())]
            return sorted((p for b in buckets for p in _iter_pairs(b)), key=lambda pair: pair[0])
        if self.type == RObjectType.VEC:
            names = self.get_attribute("names").get_names() or [""] * self.length
            pairs = enumerate(zip(names, self.value, strict=True), 1)
            return [(name or str(index), Node(item)) for index, (name, item) in pairs]
        # An S4Vectors list, or a reference class.
        data = self.attributes.get("listData") or self.attributes.get(".xData")
        return data.get_items() if data else []

    def get_members(self) -> dict[str, Node]:
        """Return the entries by name. A repeated name is replaced by its 1-based index."""
        members: dict[str, Node] = {}
        for index, (name, node) in enumerate(self.get_items(), 1):
            members[str(index) if name in members else name] = node
        return members

    def to_numbers(self) -> Floats:
        values = self.value
        if "integer64" in self.classes:  # The package bit64 stores integers in the bits of doubles.
            values = np.ma.masked_equal(values.view(np.int64), MISSING_INTEGER64)
        numbers: Floats = np.ma.filled(values.astype(np.float64, copy=False), np.nan)
        # R's NA is a signalling NaN, on which NumPy's arithmetic warns.
        numbers[np.isnan(numbers)] = np.nan
        return numbers

    def to_series(self) -> pd.Series[Any]:
        """Convert an atomic vector. A factor keeps the order of its levels."""
        if self.type == RObjectType.STR:
            return pd.Series(list(map(_decode, self.value)), dtype=object)
        if self.type == RObjectType.LGL:
            literals = {True: "TRUE", False: "FALSE", None: None}
            return pd.Series([literals[flag] for flag in self.value.tolist()], dtype=object)
        if "factor" in self.classes:
            levels = self.get_attribute("levels").to_series()
            cells = np.array([None, *levels], object)[np.ma.filled(self.value, 0)]
            return pd.Series(pd.Categorical(cells, levels.dropna().unique()))
        for name in TIME_UNITS.keys() & self.classes:
            times = self.to_numbers().astype(f"datetime64[{TIME_UNITS[name]}]")
            return pd.Series(times.tolist(), dtype=object)
        return pd.Series(self.to_numbers())


ABSENT = Node(None)


def _iter_pairs(pairlist: RObject | None) -> Iterator[tuple[str, Node]]:
    while pairlist is not None and pairlist.info.type == RObjectType.LIST:
        symbol, (item, pairlist) = Node(pairlist.tag), pairlist.value
        yield (_decode(symbol.value) if symbol.value else None) or "", Node(item)


def _decode(string: RObject) -> str | None:
    if string.value is None:
        return None
    encoding = "latin-1" if string.info.gp & CharFlags.LATIN1.value else "utf-8"
    return str(string.value, encoding, "backslashreplace")
