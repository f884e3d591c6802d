"""Clinical covariates: their encoding, and their combination with a method's scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.core.errors import InputError
from mbench.core.matrix import Matrix
from mbench.core.text import quote_name
from mbench.io.values import MISSING_NUMBER_MARKERS, normalize_label
from mbench.pipeline.candidates import Candidate
from mbench.pipeline.estimator_adapter import FittedClassifier, Prediction
from mbench.pipeline.tuning import OutOfFold

type TextColumns = Mapping[str, Sequence[str | None]]


@dataclass(frozen=True)
class CovariateEncoder:
    """Converts columns of text to a matrix. `categories` is empty for a numeric covariate."""

    names: tuple[str, ...]
    categories: tuple[tuple[str, ...], ...]

    @classmethod
    def from_columns(cls, names: Sequence[str], columns: TextColumns) -> Self:
        """Infer the types. A column is numeric if most of its distinct values are numbers."""
        categories = []
        for name in names:
            values = {normalize_label(cell) for cell in columns[name] if cell is not None}
            words = [value for value in values if _parse_number(value) is None]
            is_numeric = not words or (len(values) > 10 and 2 * len(words) < len(values))
            categories.append(() if is_numeric else tuple(sorted(values)))
        return cls(tuple(names), tuple(categories))

    def encode_columns(self, columns: TextColumns, class_count: int) -> Matrix:
        """Encode the covariates. A category that `from_columns` did not see is missing."""
        pairs = zip(self.names, self.categories, strict=True)
        values = np.column_stack([_encode_column(n, columns[n], levels) for n, levels in pairs])
        levels = np.array([len(levels) for levels in self.categories])
        return Matrix.from_array(values, levels, None, class_count)


def _parse_number(text: str) -> float | None:
    try:
        number = np.nan if text in MISSING_NUMBER_MARKERS else float(text)
    except ValueError:
        return None
    return None if np.isinf(number) else number


def _encode_column(name: str, cells: Sequence[str | None], levels: Sequence[str]) -> Floats:
    codes = {level: float(code) for code, level in enumerate(levels)}
    values = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        if cell is None:
            continue
        text = normalize_label(cell)
        if (value := codes.get(text, np.nan) if levels else _parse_number(text)) is None:
            message = f"The covariate {quote_name(name)} is numeric, but holds {quote_name(cell)}."
            hint = "Replace it by a number, or leave the cell empty."
            raise InputError(message, parameter="covariates", value=cell, hint=hint)
        values[row] = value
    return values


def append_scores(covariates: Matrix, scores: Floats) -> Matrix:
    """Append a method's class scores as columns; for two classes, their difference."""
    features = np.diff(scores, axis=1) if scores.shape[1] == 2 else scores
    levels = np.append(covariates.levels, np.zeros(features.shape[1], np.int32))
    values = np.hstack([covariates.dense(), features])
    return Matrix.from_array(values, levels, None, covariates.n_classes)


def fit_combiner(
    method: Candidate, covariates: Matrix, predictions: OutOfFold, rows: Ints, seed: int
) -> FittedClassifier:
    """Fit on the covariates and the out-of-fold scores (Tibshirani and Efron 2002).

    `rows` index `predictions`. In-sample scores would look perfect, and displace the covariates.
    """
    return FittedClassifier.fit(
        method, _build_features(covariates, predictions, rows), predictions.truth[rows], seed
    )


def cross_validate_combiner(
    method: Candidate, covariates: Matrix, predictions: OutOfFold, seed: int
) -> OutOfFold:
    """Return the combination's own predictions on the same folds."""
    parts: list[Prediction] = []
    for fold in np.unique(predictions.fold):
        train, test = (np.flatnonzero((predictions.fold == fold) == side) for side in (False, True))
        combiner = fit_combiner(method, covariates, predictions, train, seed)
        parts.append(combiner.classify(_build_features(covariates, predictions, test)))
    predicted = np.concatenate([part.predicted for part in parts])
    scores = np.concatenate([part.get_scores(covariates.n_classes) for part in parts])
    return replace(predictions, predicted=predicted, scores=scores, has_scores=True)


def _build_features(covariates: Matrix, predictions: OutOfFold, rows: Ints) -> Matrix:
    return append_scores(covariates.take_rows(predictions.rows[rows]), predictions.scores[rows])
