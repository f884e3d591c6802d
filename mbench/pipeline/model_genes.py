"""Finds the genes that a fitted pipeline needs, and their weights."""

from collections.abc import Sequence

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.core.matrix import Matrix
from mbench.pipeline.estimator_adapter import FittedClassifier, FittedStep
from mbench.pipeline.fitted import FittedPipeline
from mbench.pipeline.model_card import GeneTable

PROBE_ROW_COUNT = 8


def trace_origins(steps: Sequence[FittedStep], gene_count: int) -> list[Ints | None]:
    """Return the gene behind each column before each step and after the last; None if unknown."""
    origins: list[Ints | None] = [np.arange(gene_count)]
    for step in steps:
        origins.append(step.trace_columns(origins[-1]))
    return origins


def find_required_genes(
    pipeline: FittedPipeline, train: Matrix, genes: Sequence[str], classes: Sequence[str]
) -> tuple[Ints, GeneTable]:
    """Return the columns that predictions depend on, ascending, and their table."""
    origins, classifier = trace_origins(pipeline.steps_, len(genes)), pipeline.classifier_
    used = classifier.find_used_genes(origins[-1])
    if used is None:
        used = np.unique([origin for origin in origins if origin is not None][-1])
    required, mixing_step = used, None
    probe = train.take_rows(np.arange(min(train.shape[0], PROBE_ROW_COUNT)))
    for step, origin in zip(pipeline.steps_, origins, strict=False):
        if origin is not None and _mixes_columns(step, probe):
            required, mixing_step = np.unique(origin), step.name
            break
        probe = step.transform(probe)
    is_used = np.isin(required, used)
    weights = {
        title: np.where(is_used, values[required], np.nan)
        for title, values in _get_weights(classifier, origins[-1], len(genes), classes).items()
    }
    return required, GeneTable([genes[j] for j in required], is_used, weights, mixing_step)


def _mixes_columns(step: FittedStep, probe: Matrix) -> bool:
    """Test whether changing half of the columns changes the others. A step need not declare it."""
    origin = step.trace_columns(np.arange(probe.shape[1]))
    if origin is None or getattr(step.estimator, "invariance", None):
        return True
    expected = step.transform(probe).dense()
    for parity in (0, 1):
        values = probe.dense()
        values[:, parity::2] = np.roll(values[:, parity::2], 1, axis=0)
        actual, is_kept = step.transform(probe.with_values(values)).dense(), origin % 2 != parity
        if not np.allclose(actual[:, is_kept], expected[:, is_kept], 1e-12, 0, equal_nan=True):
            return True
    return False


def _get_weights(
    classifier: FittedClassifier, origin: Ints | None, gene_count: int, classes: Sequence[str]
) -> dict[str, Floats]:
    """Map titles to a value for each gene. A one-hot encoded gene gets its largest weight."""
    estimator, origin = classifier.estimator, classifier.adapter.trace_columns(origin)
    if hasattr(estimator, "get_gene_weights"):
        weights = estimator.get_gene_weights()
    elif hasattr(estimator, "coef_"):
        weights = np.atleast_2d(estimator.coef_).T
        # A one-vs-one model has a row for each pair of classes.
        weights = None if hasattr(estimator, "dual_coef_") and len(classes) > 2 else weights
    else:
        weights = getattr(estimator, "feature_importances_", None)
    if weights is None or origin is None or len(weights) != len(origin):
        return {}
    names = classes[1:] if len(classes) == 2 else classes
    titles = ["importance"] if np.ndim(weights) == 1 else [f"weight_{name}" for name in names]
    columns = np.atleast_2d(np.transpose(weights))
    table = {title: np.zeros(gene_count) for title in titles if len(titles) == len(columns)}
    for values, column in zip(table.values(), columns, strict=False):
        order = np.argsort(np.abs(column))
        values[origin[order]] = column[order]
    return table
