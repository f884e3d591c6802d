"""Expression-like data of any size."""

import numpy as np

import mbench


def make_expression_dataset(n, p, classes=2, missing=0.0, levels=0, seed=0, name="made-up"):
    """Log-scale genes, of which 1 in 50 is raised in one class. It needs no second matrix."""
    rng = np.random.default_rng(seed)
    y, X = rng.permutation(n) % classes, np.empty((n, p))
    level, owner = rng.normal(8, 2, p), rng.integers(50 * classes, size=p)
    for values, code in zip(X, y, strict=True):
        values[:] = rng.normal(size=p) + (owner == code)
        values[:] = np.clip(values + levels / 2, 0, levels - 1) // 1 if levels else values + level
        values[rng.random(p) < missing] = np.nan
    categories = {j: list("abcdefgh"[:levels]) for j in range(p)} if levels else {}
    names = [
        [f"{kind}{i}" for i in range(size)]
        for kind, size in zip("cgs", (classes, p, n), strict=True)
    ]
    return mbench.Dataset(name, X, y, *names, categories=categories)


def write_parquet(data, path):
    import pandas as pd

    frame = pd.DataFrame(data.X, columns=data.genes, copy=False)
    frame.assign(label=np.array(data.classes)[data.y]).to_parquet(path, index=False)
