"""Base classes for scikit-learn estimators that accept a `Matrix`, an array or a data frame."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mbench.core.arrays import Bools, Floats, Ints, is_data_frame
from mbench.core.matrix import Matrix
from mbench.estimators.parameters import check_choice


def trusted[E: type[Estimator]](cls: E) -> E:
    """Mark a class as thread-safe, crash-free and independent of rows outside `matrix.rows`.

    The runner fits it in a thread, on a view of the full matrix, instead of in a worker process on
    a copy of the training rows. Subclasses do not inherit the mark.
    """
    cls._trusted_class = cls
    return cls


def is_trusted(estimator: object) -> bool:
    return isinstance(estimator, Estimator) and estimator._trusted_class is type(estimator)


class CodedArray(np.ndarray[Any, np.dtype[np.float64]]):
    """An array that carries its column types between the steps of a scikit-learn `Pipeline`."""

    levels: Ints | None = None
    ordered: Bools | None = None

    def __getitem__(self, index: Any) -> Any:
        subset = super().__getitem__(index)
        is_table = isinstance(subset, CodedArray) and subset.ndim == self.ndim == 2
        if is_table and self.levels is not None and self.ordered is not None:
            columns = index[1] if isinstance(index, tuple) and len(index) == 2 else ...
            subset.levels = self.levels[columns].ravel()
            subset.ordered = self.ordered[columns].ravel()
        return subset


def to_array(matrix: Matrix) -> Floats:
    """Copy the rows in view, as a `CodedArray` if any column is nominal."""
    if not matrix.levels.any():
        return matrix.dense()
    coded = matrix.dense().view(CodedArray)
    coded.levels, coded.ordered = matrix.levels, matrix.ordered
    return coded


class Estimator(BaseEstimator):
    """Input validation for all base classes. Subclasses call `read_training` in `fit`.

    Attributes
    ----------
    takes_missing : bool
        If False, the runner imputes missing values with the training mean or mode.
    takes_nominal : bool
        If False, the runner one-hot encodes unordered categories. Bins remain codes.
    supervised : bool
        Whether `fit` uses the labels.
    invariance : {None, "scale", "monotone"}
        What a sample may undergo with no effect: a change of scale, or any increasing map.
    input_copies : int
        The peak number of copies of its input that a fit allocates. It limits the default `jobs`.
    """

    takes_missing: ClassVar[bool] = False
    takes_nominal: ClassVar[bool] = False
    supervised: ClassVar[bool] = True
    invariance: ClassVar[str | None] = None
    input_copies: ClassVar[int] = 1
    _trusted_class: ClassVar[type | None] = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.takes_missing
        tags.target_tags.required = self.supervised
        return tags

    def check_parameters(self) -> None:
        """Raise `ValueError` for an invalid parameter. Called in `fit`, and before a study."""

    @property
    def holds_training_samples(self) -> bool:
        """Whether the fitted estimator holds training rows, even after `compact`."""
        return False

    def compact(self) -> None:
        """Prepare for saving: drop what prediction does not need, and views of a `Matrix`."""

    def check_fitted_state(self) -> None:
        """Raise `ValueError` if loaded attributes would make a kernel index out of bounds."""

    def read_training(self, X: Any, y: Any) -> tuple[Matrix, Ints]:
        """Validate the parameters and the arguments of `fit`, and set `classes_`.

        Returns
        -------
        matrix : Matrix
            The training rows.
        codes : ndarray of int
            Each label's index into `classes_`; empty unless `supervised`.

        Raises
        ------
        ValueError
            If a parameter, `X` or `y` is invalid.
        """
        self.check_parameters()
        codes: Ints = np.empty(0, np.intp)
        if isinstance(X, Matrix):
            self.n_features_in_ = X.shape[1]
            if self.supervised:
                codes = np.asarray(y, np.intp)
                self.classes_: NDArray[Any] = np.arange(X.n_classes or codes.max() + 1)
            return X, codes
        dtypes = enumerate(X.dtypes if is_data_frame(X) else ())
        self.categories_ = {j: dtype for j, dtype in dtypes if dtype.name == "category"}
        X, levels, ordered = self._encode_categories(X)
        if self.supervised:
            X, y = validate_data(self, X, y, **self._get_validation_options())
            check_classification_targets(y)
            self.classes_, codes = np.unique(y, return_inverse=True)
        else:
            X = validate_data(self, X, **self._get_validation_options())
        return Matrix.from_array(X, levels, ordered, len(getattr(self, "classes_", ()))), codes

    def read_input(self, X: Any) -> Matrix:
        """Validate the rows to predict or transform."""
        if isinstance(X, Matrix):
            return X
        check_is_fitted(self)
        X, levels, ordered = self._encode_categories(X)
        X = validate_data(self, X, reset=False, **self._get_validation_options())
        return Matrix.from_array(X, levels, ordered)

    def _get_validation_options(self) -> dict[str, Any]:
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return {"dtype": np.float64, "order": "C", "ensure_all_finite": finite}

    def _encode_categories(self, X: Any) -> tuple[Any, Ints | None, Bools | None]:
        """Encode categorical columns with the codes from `fit`. Return X, levels and ordered."""
        if isinstance(X, CodedArray):
            return np.asarray(X), X.levels, X.ordered
        categories = getattr(self, "categories_", None)
        if not categories or not is_data_frame(X) or X.shape[1] <= max(categories):
            return X, None, None
        levels, ordered = np.zeros(X.shape[1], np.int32), np.zeros(X.shape[1], bool)
        X = X.copy()
        for j, dtype in categories.items():
            codes = dtype.categories.get_indexer(X.iloc[:, j])
            X.isetitem(j, np.where(codes < 0, np.nan, codes))
            levels[j], ordered[j] = len(dtype.categories), bool(dtype.ordered)
        return X, levels, ordered


class Classifier(ClassifierMixin, Estimator):
    """Base class for classifiers. Subclasses implement `fit` and `class_scores`."""

    def class_scores(self, matrix: Matrix) -> Floats:
        """Return finite scores of shape (rows, classes), higher for a more likely class."""
        raise NotImplementedError

    def classify(self, matrix: Matrix) -> tuple[Ints, Floats]:
        """Return the predicted indices into `classes_` (the lowest on a tie), and the scores."""
        scores = self.class_scores(matrix)
        return scores.argmax(axis=1), scores

    def get_gene_weights(self) -> Floats | None:
        """Return the weight or importance of each input column, or None if there are none.

        Importances have shape (columns,). Signed weights are per standard deviation of a column,
        with shape (columns, classes); for two classes (columns, 1), positive for the second.
        """
        return None

    def predict(self, X: Any) -> NDArray[Any]:
        codes, _ = self.classify(self.read_input(X))
        return self.classes_[codes]


class ProbabilisticClassifier(Classifier):
    """Base class for classifiers whose `class_scores` are probabilities."""

    def predict_proba(self, X: Any) -> Floats:
        return self.class_scores(self.read_input(X))


class Transformer(OneToOneFeatureMixin, TransformerMixin, Estimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Base class for one-to-one column transforms. Subclasses implement `fit` and `apply`.

    Attributes
    ----------
    stateless : bool
        Whether the step learns nothing and transforms each sample alone.
    needs_gene_names : bool
        If True, the runner sets `gene_names` before `fit`: the input columns' names, if known.
    """

    stateless: ClassVar[bool] = False
    needs_gene_names: ClassVar[bool] = False
    gene_names: Sequence[str] | None = None
    _output_format: str | None = None

    def apply(self, matrix: Matrix) -> Matrix:
        """Return the transformed rows in view, with one column per input column."""
        raise NotImplementedError

    def transform(self, X: Any) -> Any:
        result = self.apply(self.read_input(X))
        if isinstance(X, Matrix):
            return result
        if (self._output_format or get_config()["transform_output"]) != "pandas":
            return to_array(result)
        import pandas as pd

        index = X.index if is_data_frame(X) else None
        frame = pd.DataFrame(result.dense(), index=index, columns=self.get_feature_names_out())
        for j in np.flatnonzero(result.levels).tolist():
            codes = np.nan_to_num(result.values[result.rows, j], nan=-1).astype(int)
            # Float categories keep a missing value NaN when the frame is converted to an array.
            levels = pd.Index(range(result.levels[j]), dtype=float)
            frame.isetitem(j, pd.Categorical.from_codes(codes, levels, bool(result.ordered[j])))
        return frame

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X, y).transform(X)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Set the output to "default" or "pandas", where nominal columns are categorical."""
        if transform is not None:
            check_choice("transform", transform, "default", "pandas")
            super().set_output(transform=transform)  # For a subclass that overrides `transform`.
            self._output_format = transform
        return self

    def __sklearn_clone__(self) -> Any:
        return super().__sklearn_clone__().set_output(transform=self._output_format)
