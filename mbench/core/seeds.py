"""Seeds that depend only on what they are for, never on order, names of files or `--jobs`."""

import hashlib

import numpy as np


def derive_seed(*parts: int | str) -> int:
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=4).digest()
    return int.from_bytes(digest) >> 1


def create_generator(*parts: int | str) -> np.random.Generator:
    return np.random.default_rng(derive_seed(*parts))
