"""The base class of selectors, apart from the others because its mixin is slow to import."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_array, check_is_fitted

from mbench.core.arrays import Bools, Ints
from mbench.core.matrix import Matrix
from mbench.estimators.base import Transformer


class Selector(Transformer, SelectorMixin):
    """Base class for column selectors. Subclasses implement `fit`, which sets `columns_`.

    Attributes
    ----------
    columns_ : ndarray of int
        The selected columns in rank order, which `transform` and `get_feature_names_out` follow.
        `get_support` is in input order, as in scikit-learn.
    """

    columns_: Ints

    def apply(self, matrix: Matrix) -> Matrix:
        return matrix.take_columns(self.columns_)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        names: NDArray[np.object_] = super().get_feature_names_out(input_features)
        return names[self.columns_]

    def inverse_transform(self, X: Any) -> NDArray[Any]:
        """Restore the selected columns to their input positions, with zeros elsewhere."""
        check_is_fitted(self)
        X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_features=0)
        if X.shape[1] != len(self.columns_):
            raise ValueError(f"X has {X.shape[1]} columns; expected {len(self.columns_)}.")
        restored = np.zeros((len(X), self.n_features_in_), X.dtype)
        restored[:, self.columns_] = X
        return restored

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.columns_)
