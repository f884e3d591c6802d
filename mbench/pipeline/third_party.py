"""Calls to third-party estimators. They receive copies, and their output is validated."""

import random
from typing import Any

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.core.matrix import Matrix
from mbench.estimators.base import CodedArray, Estimator, to_array
from mbench.pipeline.capabilities import get_settings


class InvalidEstimatorOutputError(Exception):
    """An estimator returned something that is not a valid prediction or matrix."""


def fit_transform(estimator: Any, train: Matrix, y: Ints, seed: int) -> Matrix:
    _seed_global_generators(seed)
    if hasattr(estimator, "fit_transform"):
        output = estimator.fit_transform(_copy_input(train, estimator), y.copy())
        output = output[0] if isinstance(output, tuple) else output  # PLS adds the labels' scores.
        return _to_matrix(output, train.shape[0], train.n_classes)
    estimator.fit(_copy_input(train, estimator), y.copy())
    return transform(estimator, train)


def transform(estimator: Any, matrix: Matrix) -> Matrix:
    output = estimator.transform(_copy_input(matrix, estimator))
    return _to_matrix(output, matrix.shape[0], matrix.n_classes)


def resample_rows(sampler: Any, train: Matrix, y: Ints, seed: int) -> tuple[Matrix, Ints]:
    _seed_global_generators(seed)
    X, labels = sampler.fit_resample(train.dense(), y.copy())
    values = _to_matrix(X, len(labels), train.n_classes).values
    if values.shape[1] != train.shape[1] or not np.isin(labels, y).all():
        raise InvalidEstimatorOutputError("fit_resample changed the columns or the classes")
    values = np.where(train.levels > 0, np.round(values), values)  # Interpolated bins.
    return train.with_values(values), np.asarray(labels, np.intp)


def fit_classifier(estimator: Any, train: Matrix, y: Ints, seed: int) -> Ints:
    """Fit, and return the label that the estimator received for each class present in `y`.

    The labels are consecutive, as XGBoost requires, unless a parameter refers to them.
    """
    _seed_global_generators(seed)
    settings = get_settings(estimator)
    # One score for each pair of classes could be mistaken for one for each class.
    pairwise = [k for k, v in settings.items() if k.endswith("function_shape") and v == "ovo"]
    if pairwise:
        estimator.set_params(**dict.fromkeys(pairwise, "ovr"))
    present, codes = np.unique(y, return_inverse=True)
    keeps_labels = any(k.endswith("class_weight") and type(v) is dict for k, v in settings.items())
    labels = present if keeps_labels else np.arange(len(present))
    estimator.fit(_copy_input(train, estimator), labels[codes])
    return labels


def predict_indices(estimator: Any, matrix: Matrix, labels: Ints) -> Ints:
    """Return each row's index into `labels`."""
    row_count, indices = matrix.shape[0], {label: i for i, label in enumerate(labels.tolist())}
    predicted = np.asarray(estimator.predict(_copy_input(matrix, estimator)))
    if predicted.shape not in ((row_count,), (row_count, 1)):
        message = f"predict gave the shape {predicted.shape} for {row_count} rows"
        raise InvalidEstimatorOutputError(message)
    try:
        return np.array([indices[label] for label in predicted.ravel().tolist()], np.intp)
    except KeyError as error:
        message = f"predict gave {error}, which is no class that it was fitted on"
        raise InvalidEstimatorOutputError(message) from None


def compute_scores(estimator: Any, matrix: Matrix, labels: Ints) -> tuple[Floats, float] | None:
    """Return the rows x `labels` scores, and a lower one for classes that it has not seen."""
    is_probability = hasattr(estimator, "predict_proba")
    name = "predict_proba" if is_probability else "decision_function"
    if not hasattr(estimator, name):
        return None
    scores = np.asarray(getattr(estimator, name)(_copy_input(matrix, estimator)), np.float64)
    row_count = matrix.shape[0]
    if not is_probability and len(labels) == 2 and scores.shape in ((row_count,), (row_count, 1)):
        scores = np.column_stack([-scores, scores])
    if scores.shape != (row_count, len(labels)):
        message = (
            f"{name} gave the shape {scores.shape} for {row_count} rows, {len(labels)} classes"
        )
        raise InvalidEstimatorOutputError(message)
    if is_probability and ((scores < -1e-6) | (scores > 1 + 1e-6)).any():
        raise InvalidEstimatorOutputError("predict_proba gave values outside 0 to 1")
    order = np.asarray(getattr(estimator, "classes_", labels))
    if np.array_equal(np.sort(order), labels):
        scores = scores[:, np.argsort(order)]
    return scores, 0.0 if is_probability else scores.min() - 1


def _copy_input(matrix: Matrix, estimator: object) -> Floats:
    return to_array(matrix) if isinstance(estimator, Estimator) else matrix.dense()


def _seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


def _to_matrix(output: Any, row_count: int, class_count: int) -> Matrix:
    values = np.asarray(output.toarray() if hasattr(output, "toarray") else output, np.float64)
    if values.ndim != 2 or len(values) != row_count:
        message = f"transform gave the shape {values.shape} for {row_count} rows"
        raise InvalidEstimatorOutputError(message)
    if np.isinf(values).any():
        raise InvalidEstimatorOutputError("transform gave infinite values")
    types = (output.levels, output.ordered) if isinstance(output, CodedArray) else (None, None)
    return Matrix.from_array(values, *types, class_count)
