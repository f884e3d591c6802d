"""Recognises a model's training samples by hashes of their values, without storing the values."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from mbench.core.arrays import Bools, Floats, Ints
from mbench.core.matrix import Matrix

type HashBlock = tuple[Ints, str, Ints]
"""The hashed genes, the salt, and the hash of each training sample that those genes identify."""

BLOCK_COUNT, BLOCK_SIZE = 4, 16
HASH_BYTES = 7
MIN_BITS = 36
"""A row with less information, such as a few nominal values, may recur in another sample."""
MAX_BITS_PER_VALUE = 10


def hash_training_samples(train: Matrix, required: Ints) -> list[HashBlock]:
    """Hash blocks of genes, so that a file without some genes still matches on another block.

    The first blocks are of `required` genes, which may be all that a new file has.
    """
    # Sparse counts and nominal genes identify no sample, so the most varied genes come first.
    candidates = np.union1d(_select_evenly(required), _select_evenly(np.arange(train.shape[1])))
    values = train.take_columns(candidates).dense()
    bits = np.column_stack([_compute_bits(column) for column in values.T])
    order = np.argsort(-bits.sum(axis=0), kind="stable")
    blocks = []
    for ranked in order[np.isin(candidates[order], required)], order:
        for start in range(0, min(len(ranked), BLOCK_COUNT * BLOCK_SIZE), BLOCK_SIZE):
            indices = ranked[start : start + BLOCK_SIZE]
            rows = values[:, indices][bits[:, indices].sum(axis=1) >= MIN_BITS]
            salt = hashlib.sha256(rows.tobytes()).hexdigest()[:16]
            hashes = np.unique(np.fromiter(_hash_rows(rows, salt), np.int64))
            blocks.append((candidates[indices], salt, hashes))
    return list({block[1]: block for block in blocks if len(block[2])}.values())


def find_training_samples(blocks: Sequence[HashBlock], X: Floats, columns: Ints) -> Bools:
    """Flag the rows of `X` that are training samples. `columns` has each gene's column, or -1."""
    is_training = np.zeros(len(X), bool)
    for genes, salt, hashes in blocks:
        if (columns[genes] >= 0).all():
            is_training |= np.isin(list(_hash_rows(X[:, columns[genes]], salt)), hashes)
    return is_training


def _select_evenly(genes: Ints, count: int = 500) -> Ints:
    return genes[:: len(genes) // count + 1]


def _compute_bits(values: Floats) -> Floats:
    """Return each value's information, from its frequency among the other samples."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    frequencies = (counts[inverse] - 1) / max(len(values) - 1, 1)
    return np.asarray(-np.log2(np.maximum(frequencies, 2.0**-MAX_BITS_PER_VALUE)))


def _hash_rows(values: Floats, salt: str) -> Iterator[int]:
    # Single precision survives a change of file format. Each NaN and each zero gets one encoding.
    with np.errstate(over="ignore"):
        rows = np.where(np.isnan(values), np.inf, values + 0.0).astype("<f4")
    for row in rows:
        digest = hashlib.blake2b(row.tobytes(), digest_size=HASH_BYTES, salt=salt.encode())
        yield int.from_bytes(digest.digest())
