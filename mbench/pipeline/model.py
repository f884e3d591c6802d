"""A fitted pipeline with what it needs to predict samples from another file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mbench.core.arrays import Bools, Floats, Ints
from mbench.core.dataset import Dataset
from mbench.core.matrix import Matrix
from mbench.core.scale import SAMPLED_ROWS
from mbench.pipeline.covariates import CovariateEncoder
from mbench.pipeline.fitted import FittedPipeline
from mbench.pipeline.model_genes import trace_origins
from mbench.pipeline.model_reference import OutlierDetector, ScaleCheck, is_stateless
from mbench.pipeline.sample_hashes import HashBlock, hash_training_samples

BLOCK_CELLS = 1 << 20
MAX_MISSING_FRACTION = 0.25
"""A sample is out of distribution if it lacks more values than this and any training sample."""


@dataclass(frozen=True, eq=False)
class Predictor:
    """Applies a pipeline to the genes that it needs.

    In its methods, `columns` holds the column of `X` for each required gene, or -1 if absent.

    Attributes
    ----------
    genes, categories
        As in the training `Dataset`.
    required : ndarray of int
        The genes that predictions depend on. The others take their value from `fill`.
    missing_fraction : float
        The largest fraction of the required values that a training sample lacked.
    normalization_length, monitored : int, ndarray of int
        `detector` receives the columns `monitored` after this number of steps.
    """

    pipeline: FittedPipeline
    genes: Sequence[str]
    categories: Mapping[int, Sequence[str]]
    encoder: CovariateEncoder | None
    required: Ints
    fill: Floats
    scale_check: ScaleCheck
    missing_fraction: float
    normalization_length: int
    monitored: Ints
    detector: OutlierDetector | None
    sample_hashes: Sequence[HashBlock] = ()

    @classmethod
    def from_training(
        cls, pipeline: FittedPipeline, data: Dataset, train: Matrix, required: Ints
    ) -> Self:
        steps, normalized, inputs = pipeline.steps_, train, train.take_columns(required)
        origins = trace_origins(steps, len(data.genes))
        lengths = [
            length
            for length, step in enumerate(steps, 1)
            if origins[length] is not None
            and (is_stateless(step) or getattr(step.estimator, "invariance", None))
        ]
        for step in steps[: (length := max(lengths, default=0))]:
            normalized = step.transform(normalized)
        values = normalized.dense()
        is_variable = np.fmax.reduce(values) > np.fmin.reduce(values)
        is_required = np.isin(np.asarray(origins[length]), required)
        monitored = np.flatnonzero(is_required & is_variable & (normalized.levels == 0))
        encoder = None
        if data.covariates:
            encoder = CovariateEncoder.from_columns(data.covariates, data.annotations)
        return cls(
            pipeline,
            list(data.genes),
            {int(column): list(levels) for column, levels in data.categories.items()},
            encoder,
            required,
            train.compute_fill_values(),
            ScaleCheck.fit(inputs.values[:, inputs.levels == 0], steps),
            float(_compute_missing_fractions(inputs.values).max()),
            length,
            monitored,
            OutlierDetector.fit(values[:, monitored]) if len(monitored) else None,
            hash_training_samples(train, required),
        )

    def list_estimators(self) -> list[Any]:
        parts = (*self.pipeline.steps_, self.pipeline.classifier_, self.pipeline.combiner_)
        return [part.estimator for part in parts if part and part.estimator is not None]

    def describe_scale_mismatch(self, X: Floats, columns: Ints) -> str | None:
        numeric = columns[~np.isin(self.required, list(self.categories))]
        rows = X[:: len(X) // SAMPLED_ROWS + 1]
        return self.scale_check.describe_mismatch(_take_columns(rows, numeric))

    def predict_samples(
        self, X: Floats, columns: Ints, covariates: Matrix | None
    ) -> tuple[Ints, Floats, Bools]:
        """Return the class codes, the probabilities and which samples are out of distribution."""
        steps, length = self.pipeline.steps_, self.normalization_length
        predictions, is_outlier = [], np.zeros(len(X), bool)
        max_missing = max(
            MAX_MISSING_FRACTION,
            self.missing_fraction + np.count_nonzero(columns < 0) / max(len(columns), 1),
        )
        for rows, values, matrix in self._iter_blocks(X, columns):
            is_outlier[rows] = _compute_missing_fractions(values) > max_missing
            for step in steps[:length]:
                matrix = step.transform(matrix)
            if self.detector:
                monitored = _take_columns(matrix.values, self.monitored)
                is_outlier[rows] |= self.detector.flag_samples(monitored)
            for step in steps[length:]:
                matrix = step.transform(matrix)
            block_covariates = covariates and covariates.take_rows(np.r_[rows])
            predictions.append(self.pipeline.classify_transformed(matrix, block_covariates))
        predicted = np.concatenate([each.predicted for each in predictions])
        return predicted, np.vstack([np.asarray(each.scores) for each in predictions]), is_outlier

    def _iter_blocks(self, X: Floats, columns: Ints) -> Iterator[tuple[slice, Floats, Matrix]]:
        """Yield rows with their required values, and those in the training data's columns."""
        levels = np.zeros(len(self.genes), np.int32)
        levels[list(self.categories)] = [len(names) for names in self.categories.values()]
        class_count = len(self.pipeline.classifier_.class_counts)
        size = min(max(BLOCK_CELLS // len(self.genes), 1), len(X))
        buffer = np.tile(self.fill, (size, 1))
        for start in range(0, len(X), size):
            rows = slice(start, min(start + size, len(X)))
            block = values = _take_columns(X[rows], columns)
            if len(self.required) < len(self.genes):
                block = buffer[: len(values)]
                block[:, self.required] = values
            yield rows, values, Matrix.from_array(block, levels, None, class_count)


def _take_columns(values: Floats, columns: Ints) -> Floats:
    """Return `columns`, with NaN for -1, and without a copy if they are all columns in order."""
    if np.array_equal(columns, np.arange(values.shape[1])):
        return values
    taken = np.full((len(values), len(columns)), np.nan)
    if (columns >= 0).any():
        taken[:] = values.take(columns, axis=1)
        taken[:, columns < 0] = np.nan
    return taken


def _compute_missing_fractions(values: Floats) -> Floats:
    return np.asarray(np.count_nonzero(np.isnan(values), axis=1) / max(values.shape[1], 1))
