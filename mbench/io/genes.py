"""Matching of gene names between data sets."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mbench.core.arrays import Ints
from mbench.core.errors import InputError
from mbench.core.text import quote_names
from mbench.io.inference.column_roles import normalize_genes
from mbench.io.values import generate_names


def match_genes(
    train: Sequence[str], test: Sequence[str], parameter: str = "test"
) -> tuple[Ints, Ints]:
    """Return the column indices of the common genes in `train` (ascending) and in `test`.

    A repeated name matches only if both repeat it equally often. Without a common gene, this
    raises an `InputError` for `parameter`.
    """
    if list(train) == list(test):
        return np.arange(len(train)), np.arange(len(train))
    if any(list(genes) == generate_names(len(genes)) for genes in (train, test)):
        message = f"Cannot match {len(test):,} test genes to {len(train):,} training genes."
        raise InputError(message, parameter=parameter, hint="Both files need gene names.")
    normalized_pairs = _pair_names(normalize_genes(train), normalize_genes(test))
    if not (pairs := max(_pair_names(train, test), normalized_pairs, key=len)):
        message = f"None of the test genes ({quote_names(test, 3)}) is among the training genes "
        message += f"({quote_names(train, 3)})."
        hint = "Use the same type of gene id in both files."
        raise InputError(message, parameter=parameter, hint=hint)
    train_columns, test_columns = np.array(pairs).T
    return train_columns, test_columns


def _pair_names(train: Sequence[str], test: Sequence[str]) -> list[tuple[int, int]]:
    indices: dict[str, list[int]] = {}
    for index in reversed(range(len(test))):
        indices.setdefault(test[index], []).append(index)
    matched = {name for name, _ in Counter(train).items() & Counter(test).items()}
    return [(index, indices[name].pop()) for index, name in enumerate(train) if name in matched]
