"""The methods `svm` and `libsvm`."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

import mbench
from mbench import Floats, Ints, Matrix
from mbench_svm.machine import LinearOneVsOneSvm, OneVsOneSvm, list_pairs

BLOCK_SIZE = 256  # Test rows per kernel matrix, to bound memory.
ABSENT_SCORE = -1.0  # For a class with no training rows; below the best score of any row.


@mbench.trusted
@dataclass(repr=False, eq=False)
class Svm(mbench.Classifier):
    """Linear support vector machine on standardised genes, with one-vs-one voting.

    Parameters
    ----------
    C : float
        The cost of a margin violation. Smaller values regularise more.
    kernel : {"linear", "rbf"}
    gamma : float, optional
        The RBF kernel coefficient. By default, 1 / the number of genes.
    """

    citation: ClassVar[str] = (
        "Chang CC, Lin CJ (2011). LIBSVM: a library for support vector machines. "
        "ACM Transactions on Intelligent Systems and Technology 2(3):27."
    )
    C: float = 1.0
    kernel: str = "linear"
    gamma: float | None = None

    def _fit_model(self, matrix: Matrix, labels: Ints) -> OneVsOneSvm | LinearOneVsOneSvm:
        self.scaling_, class_count = mbench.Scaling.from_matrix(matrix), len(self.class_order_)
        # With more pairs than rows, the weights would be larger than the rows.
        if self.kernel == "linear" and len(list_pairs(class_count)[0]) <= len(labels):
            return LinearOneVsOneSvm.fit(matrix, labels, class_count, self.C)
        gamma = None if self.kernel == "linear" else self.gamma or 1 / matrix.shape[1]
        return OneVsOneSvm.fit(self._build_features(matrix), labels, self.C, gamma)

    def _build_features(self, matrix: Matrix) -> Matrix:
        return Matrix.from_array(self.scaling_.scale_rows(matrix))

    def _compute_margins(self, model: OneVsOneSvm | LinearOneVsOneSvm, matrix: Matrix) -> Floats:
        if isinstance(model, LinearOneVsOneSvm):
            return self.scaling_.project_rows(matrix, model.weights) + model.intercepts
        return model.compute_margins(self._build_features(matrix))

    def _order_classes(self, codes: Ints) -> Ints:
        return np.bincount(codes).nonzero()[0]

    def _is_earlier_class(self, margins: Floats) -> mbench.Bools:
        return margins >= 0

    @property
    def holds_training_samples(self) -> bool:
        return self.kernel != "linear"

    def check_parameters(self) -> None:
        mbench.check_number("C", self.C, above=0)
        mbench.check_choice("kernel", self.kernel, "linear", "rbf")
        if self.gamma is not None:
            mbench.check_number("gamma", self.gamma, above=0)
            if self.kernel == "linear":
                message = "gamma has no effect with kernel=linear; set kernel=rbf."
                raise mbench.InputError(message, parameter="gamma", value=self.gamma)

    def fit(self, X: Any, y: Any) -> Self:
        matrix, codes = self.read_training(X, y)
        self.class_order_ = self._order_classes(codes)
        self.model_: OneVsOneSvm | LinearOneVsOneSvm | None = None
        if len(self.class_order_) > 1:
            class_indices = np.zeros(len(self.classes_), np.intp)
            class_indices[self.class_order_] = np.arange(len(self.class_order_))
            self.model_ = self._fit_model(matrix, class_indices[codes])
        return self

    def classify(self, matrix: Matrix) -> tuple[Ints, Floats]:
        row_count, order = len(matrix.rows), self.class_order_
        if row_count > BLOCK_SIZE:
            blocks = np.split(np.arange(row_count), range(BLOCK_SIZE, row_count, BLOCK_SIZE))
            codes, parts = zip(*(self.classify(matrix.take_rows(b)) for b in blocks), strict=True)
            return np.concatenate(codes), np.concatenate(parts)
        scores = np.full((row_count, len(self.classes_)), ABSENT_SCORE)
        if self.model_ is None:
            scores[:, order] = 0
            return order.repeat(row_count), scores
        margins = self._compute_margins(self.model_, matrix)
        is_earlier = self._is_earlier_class(margins)
        if len(order) == 2:
            scores[:, order[0]], scores[:, order[1]] = margins[:, 0], -margins[:, 0]
            return np.where(is_earlier[:, 0], order[0], order[1]), scores
        first, second = list_pairs(len(order))
        table = np.zeros((2, row_count, len(order), len(order)))
        table[:, :, first, second] = is_earlier, margins
        table[:, :, second, first] = ~is_earlier, -margins
        votes, total = table.sum(axis=3)
        # As in scikit-learn: margins break vote ties, and never outweigh a vote.
        scores[:, order] = votes + total / (3 * (np.abs(total) + 1))
        return order[votes.argmax(axis=1)], scores

    def class_scores(self, matrix: Matrix) -> Floats:
        return self.classify(matrix)[1]

    def compact(self) -> None:
        self.model_ = self.model_ and self.model_.compact()

    def get_gene_weights(self) -> Floats | None:
        model = self.model_.compact() if self.model_ and self.kernel == "linear" else None
        if not isinstance(model, LinearOneVsOneSvm):
            return None
        weights = np.zeros((self.n_features_in_, len(self.classes_)))
        weights[:, self.class_order_] = model.compute_class_weights()
        return weights[:, 1:] if len(self.classes_) == 2 else weights

    def decision_function(self, X: Any) -> Floats:
        """Return the score of each class, or the margin of the second of two classes."""
        scores = self.class_scores(self.read_input(X))
        return scores[:, 1] if scores.shape[1] == 2 else scores


@mbench.trusted
class LibSvm(Svm):
    """RBF support vector machine on unscaled values, as Weka's LibSVM and Hu et al. run it.

    It exists to reproduce that study; use `svm` otherwise. On raw intensities the kernel
    underflows, and it predicts one class. Columns with more than two levels are one-hot encoded.

    Parameters
    ----------
    C : float
        The cost of a margin violation. Smaller values regularise more.
    gamma : float, optional
        The RBF kernel coefficient. By default, 1 / the number of columns.
    """

    takes_nominal: ClassVar[bool] = True
    kernel = "rbf"

    def __init__(self, C: float = 1.0, gamma: float | None = None) -> None:
        self.C = C
        self.gamma = gamma

    def _fit_model(self, matrix: Matrix, labels: Ints) -> OneVsOneSvm:
        self.widths_: Ints = np.where(matrix.levels > 2, matrix.levels, 1)
        features = self._build_features(matrix)
        if len(matrix.rows) == len(matrix.values) and features is matrix:
            features = Matrix.from_array(matrix.dense())  # The caller may modify its array.
        # libsvm's rows are sparse, so trailing all-zero columns do not count as dimensions.
        dimensions = features.shape[1]
        if not features.values[features.rows, -1].any():
            dimensions = int(np.flatnonzero(features.dense().any(axis=0)).max(initial=0)) + 1
        return OneVsOneSvm.fit(features, labels, self.C, self.gamma or 1 / dimensions)

    def _build_features(self, matrix: Matrix) -> Matrix:
        widths = self.widths_
        if widths.max() == 1:
            return matrix
        source = np.repeat(np.arange(len(widths)), widths)
        codes = np.arange(len(source)) - (np.cumsum(widths) - widths)[source]
        rows = matrix.dense().take(source, axis=1)
        np.copyto(rows, rows == codes, where=widths[source] > 1)
        return Matrix.from_array(rows)

    def _order_classes(self, codes: Ints) -> Ints:
        """Order by first appearance, as libsvm does. This affects ties and the solver's path."""
        return codes[np.sort(np.unique(codes, return_index=True)[1])]

    def _is_earlier_class(self, margins: Floats) -> mbench.Bools:
        """Count a margin of exactly 0 as a vote for the later class, as libsvm does."""
        return margins > 0
