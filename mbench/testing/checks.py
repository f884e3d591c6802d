"""The checks behind `check_method`. Each raises `CheckError` if the estimator fails it."""

import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from mbench.core.arrays import Floats, Ints
from mbench.core.errors import format_exception
from mbench.core.matrix import Matrix
from mbench.pipeline import estimator_adapter as adapters
from mbench.pipeline.candidates import Candidate
from mbench.pipeline.third_party import InvalidEstimatorOutputError

SEED = 1
ROW_COUNT = 60
WIDE_GENE_COUNT, NARROW_GENE_COUNT = 120, 12
"""Some valid methods need more samples than genes, which a preceding selector ensures."""
TOLERANCE = 1e-5
"""Allows for single precision, whose sums depend on the batch size."""

type Outputs = dict[str, Floats]


class CheckError(Exception):
    """A failed check. The message states the cause and the fix."""


@dataclass(frozen=True, eq=False)
class CheckCase:
    """An estimator, and synthetic counts whose weak signal makes predictions sensitive."""

    candidate: Candidate
    calls: tuple[str, ...]
    X: Floats
    y: Ints
    test: Floats

    @classmethod
    def generate(cls, candidate: Candidate, is_step: bool, n_genes: int, n_classes: int) -> Self:
        rng = np.random.default_rng(SEED)
        y = rng.permutation(np.arange(2 * ROW_COUNT).reshape(2, -1) % n_classes, axis=1).ravel()
        shifts = rng.normal(size=(n_classes, n_genes)) / np.sqrt(n_genes)
        means = rng.uniform(4, 8, n_genes) + shifts[y]
        X = np.round(2 ** (means + rng.normal(size=means.shape)))
        if candidate.takes_missing:
            X[rng.random(X.shape) < 0.02] = np.nan
        names = ("transform",) if is_step else ("predict", "predict_proba", "decision_function")
        calls = tuple(name for name in names if hasattr(candidate.prototype, name))
        return cls(candidate, calls, X[:ROW_COUNT], y[:ROW_COUNT], X[ROW_COUNT:])

    def swap_split(self) -> Self:
        """Return the case that trains on this one's test rows, with permuted labels."""
        y = np.random.default_rng(SEED).permutation(self.y)
        return replace(self, X=self.test, y=y, test=self.X)

    def clone_estimator(self) -> Any:
        with convert_errors("clone"):
            return self.candidate.clone_with_seed(SEED)

    def fit(self, model: Any = None) -> Any:
        model = self.clone_estimator() if model is None else model
        with convert_errors("fit"):
            model.fit(self.X.copy(), self.y.copy())
        return model

    def compute_outputs(self, model: Any, rows: Floats) -> Outputs:
        return {call: _call_estimator(model, call, rows.copy()) for call in self.calls}

    def fit_predict(self, model: Any = None) -> Outputs:
        return self.compute_outputs(self.fit(model), self.test)

    def run_adapter(self, *, shared_array: bool) -> Outputs:
        """Fit and predict through the pipeline's adapters, which validate the output."""
        y, n_classes = self.y.copy(), int(self.y.max()) + 1
        train, test = (Matrix.from_array(X, n_classes=n_classes) for X in (self.X, self.test))
        if shared_array:
            interleaved = np.stack([self.test, self.X], axis=1).reshape(2 * ROW_COUNT, -1)
            matrix = Matrix.from_array(interleaved, n_classes=n_classes)
            train, test = matrix.take_rows(matrix.rows[1::2]), matrix.take_rows(matrix.rows[::2])
        with convert_errors("the pipeline"):
            if self.calls == ("transform",):
                step, *_ = adapters.FittedStep.fit(self.candidate, train, y, SEED)
                return {"transform": step.transform(test).dense()}
            result = adapters.FittedClassifier.fit(self.candidate, train, y, SEED).classify(test)
        scores = {} if result.scores is None else {"Scoring": result.scores}
        return {"predict": result.predicted.astype(float), **scores}


@contextmanager
def convert_errors(call: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InvalidEstimatorOutputError as error:
        raise CheckError(f"{error}.") from error
    except (Exception, SystemExit) as error:
        raise CheckError(f"{call} raised {format_exception(error)}") from error


def _call_estimator(model: Any, call: str, rows: Floats) -> Floats:
    with convert_errors(call):
        result = getattr(model, call)(rows)
    try:
        array = np.array(result.toarray() if issparse(result) else result, dtype=float)
    except (TypeError, ValueError) as error:
        raise CheckError(f"{call} must return numbers: {format_exception(error)}") from error
    if array.shape[:1] != (len(rows),):
        raise CheckError(f"{call} returned the shape {array.shape} for {len(rows)} rows.")
    return array


def check_outputs_equal(expected: Outputs, actual: Outputs, message: str) -> None:
    """Raise `CheckError` with the name of the first call that differs, followed by `message`."""
    for call, a in expected.items():
        b = actual[call]
        if a.shape != b.shape or not np.allclose(a, b, TOLERANCE, TOLERANCE, equal_nan=True):
            raise CheckError(f"{call} {message}")


def check_contract(candidate: Candidate, is_step: bool) -> tuple[int, int, Outputs]:
    """Return usable gene and class counts, and the outputs of a fit after one on other data."""
    prototype = candidate.prototype
    tags = get_tags(prototype).classifier_tags if isinstance(prototype, BaseEstimator) else None
    n_classes, errors = 2 if tags and not tags.multi_class else 3, []
    for n_genes in WIDE_GENE_COUNT, NARROW_GENE_COUNT:
        try:
            outputs = _check_case(CheckCase.generate(candidate, is_step, n_genes, n_classes))
            break
        except CheckError as error:
            errors.append(f"On {ROW_COUNT} x {n_genes} counts in {n_classes} classes, {error}")
    else:
        raise CheckError(errors[0])
    try:
        _check_case(CheckCase.generate(candidate, is_step, n_genes, 2))
    except CheckError as error:
        raise CheckError(f"With two classes, {error}") from error
    return n_genes, n_classes, outputs


def _check_case(case: CheckCase) -> Outputs:
    swapped, model = case.swap_split(), case.clone_estimator()
    before = _get_scalar_parameters(model)
    with convert_errors("fit"):
        returned = model.fit(swapped.X.copy(), swapped.y.copy())
    if returned is not model:
        raise CheckError("fit must return self.")
    after = _get_scalar_parameters(model)
    for name in (name for name, value in before.items() if after.get(name) != value):
        raise CheckError(f"fit changed the parameter {name}. Store the fitted value in {name}_.")
    swapped.compute_outputs(model, swapped.test)
    outputs = case.fit_predict()
    try:
        case.run_adapter(shared_array=True)
    finally:
        # The adapters seed the global generators, which would hide a method's use of them.
        random.seed()
        np.random.seed()  # noqa: NPY002
    return outputs


def _get_scalar_parameters(model: Any) -> dict[str, str]:
    parameters = model.get_params(deep=False) if hasattr(model, "get_params") else {}
    return {k: repr(v) for k, v in parameters.items() if isinstance(v, int | float | str | None)}


def check_input_unchanged(case: CheckCase) -> None:
    X, y, test, model = case.X.copy(), case.y.copy(), case.test.copy(), case.clone_estimator()

    def check_arrays(call: str) -> None:
        for name, actual, expected in ("X", X, case.X), ("y", y, case.y), ("X", test, case.test):
            if not np.array_equal(actual, expected, equal_nan=True):
                raise CheckError(f"{call} modified its argument {name}. Modify a copy instead.")

    with convert_errors("fit"):
        model.fit(X, y)
    check_arrays("fit")
    for call in case.calls:
        _call_estimator(model, call, test)
        check_arrays(call)
    if "transform" in case.calls and hasattr(model, "fit_transform"):
        with convert_errors("fit_transform"):
            case.clone_estimator().fit_transform(X, y)
        check_arrays("fit_transform")


def check_row_independence(case: CheckCase) -> None:
    model, test = case.fit(), case.test
    outputs, even = case.compute_outputs(model, test), np.arange(0, ROW_COUNT, 2)

    def check_rows(condition: str, rows: Ints, model: Any, X: Floats) -> None:
        check_outputs_equal(
            {call: array[rows] for call, array in outputs.items()},
            {call: array[: len(rows)] for call, array in case.compute_outputs(model, X).items()},
            f"returns a different result for a row when {condition}. "
            "Statistics across rows, such as a mean, must be computed in fit.",
        )

    modified = np.vstack([test[even], np.round(test[even + 1] / 4)])
    # Refit, in case the estimator keeps state from its first test rows.
    check_rows("the other test rows change", even, case.fit(), modified)
    check_rows("the test rows are reversed", even[::-1], model, test[even[::-1]])
    for row in even[:8, None]:
        check_rows("it is tested alone", row, model, test[row])


def check_refit_independence(case: CheckCase) -> None:
    message = "differs if the same object was fitted on other data. fit must reset all its state."
    check_outputs_equal(case.fit_predict(), case.fit_predict(case.swap_split().fit()), message)


def check_view_isolation(case: CheckCase) -> None:
    """Check a `trusted` estimator on training rows that share their array with the test rows."""
    check_outputs_equal(
        case.run_adapter(shared_array=False),
        case.run_adapter(shared_array=True),
        "returns a different result on a view of a larger matrix. A trusted method may read only "
        "the rows in matrix.rows; matrix.values also holds the test rows.",
    )
