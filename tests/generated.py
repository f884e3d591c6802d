"""Seeded data sets for tests."""

import dataclasses

import numpy as np

import mbench


def make_dataset(n=40, p=30, classes=2, signal=1.5, seed=0, name="made", **fields):
    """Gaussian genes, of which one for each class is raised by `signal` in that class."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % classes
    X = rng.normal(size=(n, p))
    X[np.arange(n), y] += signal
    names = [[f"{kind}{i}" for i in range(size)] for kind, size in (("c", classes), ("g", p))]
    data = mbench.Dataset(name, X, y, *names, samples=[f"s{i}" for i in range(n)])
    return dataclasses.replace(data, **fields)


def make_shuffled_copies(data, count):
    """Copies of a data set, each with its labels in another order."""
    rng = np.random.default_rng(0)
    return [
        dataclasses.replace(data, name=f"shuffle{i}", y=rng.permutation(data.y), family=None)
        for i in range(count)
    ]
