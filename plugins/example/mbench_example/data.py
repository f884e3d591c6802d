"""A named data set and a file format."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np

import mbench


def toy() -> mbench.Dataset:
    """Made-up samples in which 20 of 200 genes are higher in tumours."""
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 200))
    X[:, :20] += y[:, None]
    genes, samples = [f"gene{j}" for j in range(200)], [f"sample{i}" for i in range(40)]
    return mbench.Dataset("toy", X, y, ["normal", "tumour"], genes, samples, positive="tumour")


def read_npz(path: Path, reading: mbench.Reading) -> mbench.Table:
    """Read a NumPy archive with X, samples x genes, and the labels y."""
    try:
        with np.load(path) as archive:
            X, y = archive["X"].astype(float), archive["y"]
    except (KeyError, TypeError, ValueError, EOFError, BadZipFile) as error:
        raise mbench.InputError(f"{path}: write it with numpy.savez(X=..., y=...).") from error
    if X.ndim != 2 or y.shape != X.shape[:1]:
        raise mbench.InputError(f"{path}: X must be samples x genes, with a label in y for each.")
    genes = [f"gene{j}" for j in range(X.shape[1])]
    return mbench.Table(X, genes, annotations={"y": [str(label) for label in y]}, label="y")
