"""Fitted steps and classifiers behind one interface, whoever wrote them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from mbench.core.arrays import Floats, Ints
from mbench.core.matrix import Matrix
from mbench.estimators.base import Transformer, is_trusted
from mbench.pipeline import third_party
from mbench.pipeline.candidates import Candidate
from mbench.pipeline.capabilities import is_sampler
from mbench.pipeline.input_adapter import InputAdapter
from mbench.pipeline.third_party import InvalidEstimatorOutputError

NO_GENES_NOTE = "No gene was left, so the training majority was predicted."
ONE_CLASS_NOTE = "The training rows held one class, which was predicted."


def sort_unique(columns: Ints) -> Ints:
    """Return `np.unique(columns)`, in a fraction of the time that its hash table takes."""
    columns = np.sort(columns)
    is_repeated = columns[1:] == columns[:-1]
    return np.delete(columns, is_repeated.nonzero()[0]) if is_repeated.any() else columns


@dataclass(frozen=True, eq=False)
class Prediction:
    """Class codes, and rows x classes scores if the classifier has any."""

    predicted: Ints
    scores: Floats | None
    notes: tuple[str, ...] = ()

    def get_scores(self, class_count: int) -> Floats:
        """Return the scores, or without any, indicators of the predicted classes."""
        return np.eye(class_count)[self.predicted] if self.scores is None else self.scores


@dataclass(eq=False)
class FittedStep:
    """A fitted preprocessing step. A sampler affects only training rows, and has no `estimator`.

    Attributes
    ----------
    name : str
        The step's name in a spec.
    selected : ndarray or None
        The adapted input column behind each output column, if the step selects.
    copies_columns : bool
        Whether a third-party selector leaves values unchanged, so that column types are kept.
    """

    name: str
    estimator: Any
    adapter: InputAdapter
    column_count: int = 0
    selected: Ints | None = None
    copies_columns: bool = False

    @classmethod
    def fit(
        cls,
        candidate: Candidate,
        train: Matrix,
        y: Ints,
        seed: int,
        list_names: Callable[[], Sequence[str] | None] = lambda: None,
    ) -> tuple[Self, Matrix, Ints]:
        """Fit a step. Return it with the transformed training rows and their labels."""
        adapter, estimator = (
            InputAdapter.from_training(train, candidate),
            candidate.clone_with_seed(seed),
        )
        step, train = cls(candidate.name, estimator, adapter), adapter.transform(train)
        if getattr(estimator, "needs_gene_names", False):
            estimator.gene_names = list_names()
        if candidate.is_trusted:
            output = estimator.fit(train, y).transform(train)
        elif is_sampler(estimator):
            step.estimator, (output, y) = None, third_party.resample_rows(estimator, train, y, seed)
        else:
            output = third_party.fit_transform(estimator, train, y, seed)
        step.column_count = output.shape[1]
        if isinstance(estimator, Transformer) and hasattr(estimator, "get_support"):
            step.selected = estimator.columns_
        elif hasattr(estimator, "get_support"):
            columns = np.flatnonzero(estimator.get_support())
            step.selected = columns if len(columns) == step.column_count else None
            copied = train.take_columns(columns)
            if np.array_equal(copied.values, output.values, equal_nan=True):
                step.copies_columns, output = True, copied
        return step, output, y

    def transform(self, matrix: Matrix) -> Matrix:
        matrix = self.adapter.transform(matrix)
        if self.estimator is None:
            return matrix
        if self.copies_columns and self.selected is not None:
            return matrix.take_columns(self.selected)
        if is_trusted(self.estimator):
            output: Matrix = self.estimator.transform(matrix)
            return output
        output = third_party.transform(self.estimator, matrix)
        if output.shape[1] != self.column_count:
            message = f"transform gave {output.shape[1]} columns; expected {self.column_count}"
            raise InvalidEstimatorOutputError(message)
        return output

    def trace_columns(self, origin: Ints | None) -> Ints | None:
        """Map the origin of each input column to that of each output column; None if unknown."""
        if (origin := self.adapter.trace_columns(origin)) is None:
            return None
        if self.selected is not None:
            return origin[self.selected]
        is_one_to_one = isinstance(self.estimator, Transformer | OneToOneFeatureMixin | None)
        return origin if is_one_to_one and len(origin) == self.column_count else None


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    """A fitted classifier. With `estimator` None there was nothing to learn, and priors decide.

    `labels` are those that a third-party estimator received for the classes that are present.
    """

    estimator: Any
    adapter: InputAdapter
    class_counts: Ints
    notes: tuple[str, ...] = ()
    labels: Ints | None = None

    @classmethod
    def fit(cls, candidate: Candidate, train: Matrix, y: Ints, seed: int) -> Self:
        counts = np.bincount(y, minlength=train.n_classes)
        # Genes that `mdl` left uncut are constant, and third-party code may divide by the variance.
        gene_count = train.shape[1] if candidate.is_trusted else np.sum(train.levels != 1)
        if not gene_count or np.count_nonzero(counts) < 2:
            note = ONE_CLASS_NOTE if gene_count else NO_GENES_NOTE
            return cls(None, InputAdapter(), counts, (note,))
        adapter, estimator = (
            InputAdapter.from_training(train, candidate),
            candidate.clone_with_seed(seed),
        )
        labels = None
        if candidate.is_trusted:
            estimator.fit(adapter.transform(train), y)
        else:
            labels = third_party.fit_classifier(estimator, adapter.transform(train), y, seed)
        return cls(estimator, adapter, counts, adapter.list_notes(train), labels)

    def classify(self, matrix: Matrix) -> Prediction:
        notes = self.notes + self.adapter.list_notes(matrix)
        matrix = self.adapter.transform(matrix)
        predicted: Ints
        scores: Floats | None
        if self.estimator is None:
            scores = np.tile(self.class_counts / self.class_counts.sum(), (matrix.shape[0], 1))
            predicted = scores.argmax(axis=1)
        elif self.labels is None:
            predicted, scores = self.estimator.classify(matrix)
        else:
            present, scores = np.flatnonzero(self.class_counts), None
            predicted = present[third_party.predict_indices(self.estimator, matrix, self.labels)]
            if output := third_party.compute_scores(self.estimator, matrix, self.labels):
                scores = np.full((matrix.shape[0], len(self.class_counts)), output[1])
                scores[:, present] = output[0]
        if scores is not None and not np.isfinite(scores).all():
            raise InvalidEstimatorOutputError("its class scores hold NaN or infinity")
        return Prediction(predicted, scores, notes)

    def find_used_genes(self, origin: Ints | None) -> Ints | None:
        """Return the data set's columns that the classifier itself selected, if it selects any."""
        origin = self.adapter.trace_columns(origin)
        if origin is None or not hasattr(self.estimator, "get_support"):
            return None
        support = np.asarray(self.estimator.get_support())
        return sort_unique(origin[support]) if support.shape == origin.shape else None
