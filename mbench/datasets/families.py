"""Detection of data sets that share samples, which tests across data sets count once."""

import itertools
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mbench.core.arrays import Ints
from mbench.core.dataset import Dataset
from mbench.datasets.similarity import match_samples, select_columns
from mbench.io.inference.column_roles import normalize_genes
from mbench.io.values import generate_names

FINGERPRINT_GENES, FINGERPRINT_ROWS = 512, 2000
MIN_SHARED_FRACTION = 0.1


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """A small subsample of a data set, which identifies its samples.

    `by_name` holds the genes with the smallest name hashes, `gene_hashes`, so that files with
    overlapping genes select the same ones. `by_position` serves files whose genes were renamed.
    """

    name: str
    family: str | None
    is_user_data: bool
    gene_count: int
    gene_hashes: Ints
    by_name: NDArray[Any]
    by_position: NDArray[Any]
    content_hash: int

    @classmethod
    @np.errstate(all="ignore")  # R's NA is a signalling NaN, whose cast is reported.
    def from_dataset(cls, data: Dataset) -> Self:
        X = data.X[:: len(data.X) // FINGERPRINT_ROWS + 1]
        names = [] if data.genes == generate_names(len(data.genes)) else normalize_genes(data.genes)
        hashes, columns = np.unique([zlib.crc32(n.encode()) for n in names], return_index=True)
        by_name, by_position = (
            X[:, selected].astype(np.float32)
            for selected in (columns[:FINGERPRINT_GENES], select_columns(data, FINGERPRINT_GENES))
        )
        subsample = data.X[:, :: len(data.genes) // FINGERPRINT_GENES + 1].astype(np.float32)
        return cls(
            data.name,
            data.family,
            data.from_file,
            len(data.genes),
            hashes[:FINGERPRINT_GENES],
            by_name,
            by_position,
            sum(zlib.crc32(row.tobytes()) for row in subsample),
        )


def assign_families(fingerprints: Sequence[Fingerprint]) -> dict[str, str | None]:
    """Map each data set's name to its family: the declared one, merged with those it overlaps.

    Two catalog sets are related only if their entries say so.
    """
    families = {fingerprint.name: fingerprint.family for fingerprint in fingerprints}
    for first, second in itertools.combinations(fingerprints, 2):
        family, other = families[first.name] or first.name, families[second.name]
        if family != other and _share_samples(first, second):
            merged = [name for name, value in families.items() if other and value == other]
            families |= dict.fromkeys([first.name, second.name, *merged], family)
    return families


def _share_samples(first: Fingerprint, second: Fingerprint) -> bool:
    if not (first.is_user_data or second.is_user_data):
        return False
    if first.content_hash == second.content_hash:
        return True
    if len(first.by_name) < len(second.by_name):
        first, second = second, first
    _, columns, other_columns = np.intersect1d(
        first.gene_hashes, second.gene_hashes, return_indices=True
    )
    views = [(first.by_name[:, columns], second.by_name[:, other_columns])]
    if (first.gene_count, first.by_position.shape[1]) == (
        second.gene_count,
        second.by_position.shape[1],
    ):
        views.append((first.by_position, second.by_position))
    return any(np.mean(match_samples(*view) >= 0) >= MIN_SHARED_FRACTION for view in views)
