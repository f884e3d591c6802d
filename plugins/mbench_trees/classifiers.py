"""The methods `c45`, `bagging`, `adaboost` and `random-forest`."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_array, check_random_state

import mbench
from mbench import Floats, Ints, Matrix
from mbench_trees.fitted_trees import check_trees, clear_unused_fields, list_splits, sum_gains
from mbench_trees.grower import DECIMALS, Grower, predict_probabilities
from mbench_trees.kernels.layout import TOLERANCE, Trees

C45_CITATION = "Quinlan JR (1993). C4.5: Programs for Machine Learning. Morgan Kaufmann."
MAX_TREES = 1_000_000
MAX_TOTAL_WEIGHT = 1e9
"""Above this, the rounding error of a sum of weights approaches `TOLERANCE`."""


class _TreeClassifier(mbench.ProbabilisticClassifier):
    """Subclasses grow the trees. By default, their probabilities are averaged."""

    takes_missing = True
    takes_nominal = True
    input_copies = 0
    min_leaf: int

    def _grow_trees(self, matrix: Matrix, codes: Ints, weights: Floats) -> list[Trees]:
        raise NotImplementedError

    def _compute_scores(self, matrix: Matrix) -> Floats:
        return predict_probabilities(self.trees_, matrix, len(self.classes_))

    def check_parameters(self) -> None:
        mbench.check_number("min_leaf", self.min_leaf, whole=True, at_least=1)
        if hasattr(self, "confidence"):
            mbench.check_number("confidence", self.confidence, above=0, at_most=0.5)
        if hasattr(self, "n_estimators"):
            count, seed = self.n_estimators, self.random_state
            mbench.check_number("n_estimators", count, whole=True, at_least=1, at_most=MAX_TREES)
            if not isinstance(seed, np.random.RandomState | None):
                mbench.check_number("random_state", seed, whole=True, at_least=0, below=2**32)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees.

        A `sample_weight` of 2 counts as two rows, and 0 excludes the row. Weights that sum to 1 or
        less are rescaled to sum to the number of included rows.
        """
        matrix, codes = self.read_training(X, y)
        self.trees_ = self._grow_trees(matrix, codes, _check_weights(sample_weight, len(codes)))
        return self

    def class_scores(self, matrix: Matrix) -> Floats:
        if matrix.shape[1] != self.n_features_in_:
            raise ValueError(f"Expected {self.n_features_in_} columns; got {matrix.shape[1]}.")
        return self._compute_scores(matrix)

    def compact(self) -> None:
        self.trees_ = [clear_unused_fields(batch) for batch in self.trees_]

    def check_fitted_state(self) -> None:
        for batch in self.trees_:
            check_trees(batch, self.n_features_in_, len(self.classes_))

    def get_gene_weights(self) -> Floats:
        """Return each column's share of the trees' total information gain."""
        gains = np.zeros(self.n_features_in_)
        votes = getattr(self, "estimator_weights_", np.ones(len(self.trees_)))
        for batch, vote in zip(self.trees_, votes, strict=True):
            gains += vote * sum_gains(batch, len(gains))
        return gains / float(gains.sum() or 1)

    def _create_grower(self, matrix: Matrix, codes: Ints, **options: Any) -> Grower:
        return Grower(matrix, codes, len(self.classes_), min_leaf=self.min_leaf, **options)

    def _get_first_seed(self) -> int:
        """Return the first tree's seed. The seed ranges of two random states never overlap."""
        state = self.random_state
        if not isinstance(state, Integral):
            state = check_random_state(state).randint(2**31 - 1)
        return int(state) * MAX_TREES

    def _count_votes(self, matrix: Matrix, tree_weights: Floats) -> Floats:
        """Sum `tree_weights` by predicted class, as rows x classes."""
        votes, rows = np.zeros((len(matrix.rows), len(self.classes_))), np.arange(len(matrix.rows))
        trees = (b._replace(roots=root) for b in self.trees_ for root in b.roots[:, None])
        for tree, weight in zip(trees, tree_weights, strict=True):
            predicted = predict_probabilities([tree], matrix, votes.shape[1]).argmax(axis=1)
            votes[rows, predicted] += weight
        return votes.round(DECIMALS)


class _PrunedTreeClassifier(_TreeClassifier):
    """Pruned trees use few genes, so they also select genes."""

    def get_support(self) -> mbench.Bools:
        """Return a mask of the columns on which any tree splits."""
        mask = np.zeros(self.n_features_in_, bool)
        for batch in self.trees_:
            mask[batch.nodes["gene"][list_splits(batch)]] = True
        return mask


def _check_weights(values: Any, n: int) -> Floats:
    if values is None:
        return np.ones(n)
    weights: Floats = check_array(values, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n,):
        raise ValueError(f"sample_weight must have shape ({n},); got {weights.shape}.")
    total = weights.sum()
    if weights.min() < 0 or not total:
        raise ValueError("sample_weight must be non-negative, and not all zero.")
    if total > MAX_TOTAL_WEIGHT:
        raise ValueError(f"sample_weight must sum to at most {MAX_TOTAL_WEIGHT:g}; got {total:g}.")
    return weights / total * np.count_nonzero(weights) if total <= 1 + TOLERANCE else weights


@mbench.trusted
@dataclass(repr=False, eq=False)
class C45(_PrunedTreeClassifier):
    """C4.5 decision tree (release 8), with the predictions of Weka's J48.

    A node takes the split with the best gain ratio among those of at least average gain. A row
    with a missing value is divided among the branches. The grown tree is pruned by its estimated
    errors, with subtree raising.

    Parameters
    ----------
    confidence : for the error estimates, up to 0.5. Smaller values prune more.
    min_leaf : the minimum weight in each of at least two branches of a split.

    Examples
    --------
    >>> C45().fit([[1, 5], [2, 7], [8, 6], [9, 4]], list("aabb")).predict([[7, 5]])
    array(['b'], dtype='<U1')
    """

    citation: ClassVar[str] = C45_CITATION
    confidence: float = 0.25
    min_leaf: int = 2

    def _grow_trees(self, matrix: Matrix, codes: Ints, weights: Floats) -> list[Trees]:
        return self._create_grower(matrix, codes, confidence=self.confidence).grow_batches(weights)


@mbench.trusted
@dataclass(repr=False, eq=False)
class Bagging(_PrunedTreeClassifier):
    """Pruned C4.5 trees, each grown on a bootstrap sample of the training rows.

    Parameters
    ----------
    n_estimators : the number of trees.
    voting : `soft` averages the trees' probabilities, as Weka does; `hard` counts their votes.
    confidence : for each tree's error estimates, up to 0.5. Smaller values prune more.
    min_leaf : the minimum weight in each of at least two branches of a split.
    random_state : the seed of the samples. A study sets it for each fold.

    Examples
    --------
    >>> X, y = [[1], [2], [3], [4], [6], [7], [8], [9]], list("aaaabbbb")
    >>> Bagging(random_state=0).fit(X, y).predict([[8]])
    array(['b'], dtype='<U1')
    """

    citation: ClassVar[str] = (
        f"Breiman L (1996). Bagging predictors. Machine Learning 24(2):123-140; {C45_CITATION}"
    )
    n_estimators: int = 10
    voting: str = "soft"
    confidence: float = 0.25
    min_leaf: int = 2
    random_state: Any = None

    def check_parameters(self) -> None:
        super().check_parameters()
        mbench.check_choice("voting", self.voting, "soft", "hard")

    def _grow_trees(self, matrix: Matrix, codes: Ints, weights: Floats) -> list[Trees]:
        grower = self._create_grower(matrix, codes, confidence=self.confidence, bootstrap=True)
        return grower.grow_batches(weights, self.n_estimators, self._get_first_seed())

    def _compute_scores(self, matrix: Matrix) -> Floats:
        if self.voting == "soft":
            return super()._compute_scores(matrix)
        count = sum(len(batch.roots) for batch in self.trees_)
        return self._count_votes(matrix, np.ones(count)) / count


@mbench.trusted
@dataclass(repr=False, eq=False)
class AdaBoost(_PrunedTreeClassifier):
    """AdaBoost.M1 on pruned C4.5 trees, with the predictions of Weka's AdaBoostM1 on J48.

    Each round gives more weight to the rows that the last tree misclassified. Boosting stops at a
    tree whose weighted error is 0 or at least one half. The probabilities are the softmax of the
    votes, or the tree's own if there is only one.

    Parameters
    ----------
    n_estimators : the maximum number of rounds.
    resample : draw each round's rows by their weights, rather than give the tree the weights.
    confidence : for each tree's error estimates, up to 0.5. Smaller values prune more.
    min_leaf : the minimum weight in each of at least two branches of a split.
    random_state : the seed for `resample`. A study sets it for each fold.

    Attributes
    ----------
    estimator_weights_ : each kept tree's vote, `ln((1 - error) / error)`; 1 for a first tree at
        which boosting stopped.

    Examples
    --------
    >>> AdaBoost().fit([[1, 5], [2, 7], [8, 6], [9, 4]], list("aabb")).predict([[7, 5]])
    array(['b'], dtype='<U1')
    """

    citation: ClassVar[str] = (
        "Freund Y, Schapire RE (1996). Experiments with a new boosting algorithm. Proceedings of "
        f"the 13th International Conference on Machine Learning, 148-156; {C45_CITATION}"
    )
    n_estimators: int = 10
    resample: bool = False
    confidence: float = 0.25
    min_leaf: int = 2
    random_state: Any = None

    def check_parameters(self) -> None:
        super().check_parameters()
        mbench.check_choice("resample", self.resample, True, False)

    def _grow_trees(self, matrix: Matrix, codes: Ints, weights: Floats) -> list[Trees]:
        bootstrap = bool(self.resample)
        grower = self._create_grower(matrix, codes, confidence=self.confidence, bootstrap=bootstrap)
        seed, total = self._get_first_seed() if self.resample else 0, weights.sum()
        self._has_class = np.bincount(codes, weights, len(self.classes_)) > 0
        trees: list[Trees] = []
        tree_weights = []
        for iteration in range(self.n_estimators):
            tree = grower.grow_batches(weights, seed=seed + iteration)
            predicted = predict_probabilities(tree, matrix, len(self.classes_)).argmax(axis=1)
            is_error = predicted != codes
            error = weights[is_error].sum() / total
            if not TOLERANCE <= error <= 0.5 - TOLERANCE:
                break
            trees += tree
            tree_weights.append(math.log((1 - error) / error))
            weights = np.where(is_error, weights * ((1 - error) / error), weights)
            weights *= total / weights.sum()
        self.estimator_weights_ = np.array(tree_weights or [1.0])
        return trees or tree

    def _compute_scores(self, matrix: Matrix) -> Floats:
        if len(self.trees_) == 1:
            return super()._compute_scores(matrix)
        votes = self._count_votes(matrix, self.estimator_weights_)
        odds: Floats = np.exp(votes - votes.max(axis=1, keepdims=True)) * self._has_class
        odds /= odds.sum(axis=1, keepdims=True)
        return odds


@mbench.trusted
@dataclass(repr=False, eq=False)
class RandomForest(_TreeClassifier):
    """Unpruned trees on bootstrap samples, each node split on the best of a few random genes.

    Splits are ranked by information gain. If none of a node's genes has any, more are drawn until
    one has. The trees' probabilities are averaged. Hu et al. ran Weka's defaults of 2006:
    `random-forest:n_estimators=10,max_features=weka`.

    Parameters
    ----------
    n_estimators : the number of trees.
    max_features : how many of the `p` genes a node draws: `sqrt` for `floor(sqrt(p))`, `weka` for
        `floor(log2(p)) + 1`, an integer, or a fraction of `p` such as 0.1.
    min_leaf : the minimum weight in each of at least two branches of a split.
    random_state : the seed of the samples and the genes. A study sets it for each fold.

    Examples
    --------
    >>> X, y = [[1, 5], [2, 7], [3, 4], [7, 6], [8, 4], [9, 7]], list("aaabbb")
    >>> RandomForest(random_state=0).fit(X, y).predict([[8, 6]])
    array(['b'], dtype='<U1')
    """

    citation: ClassVar[str] = "Breiman L (2001). Random forests. Machine Learning 45(1):5-32."
    n_estimators: int = 500
    max_features: str | float = "sqrt"
    min_leaf: int = 1
    random_state: Any = None

    def check_parameters(self) -> None:
        super().check_parameters()
        self._resolve_max_features(1)

    def _resolve_max_features(self, p: int) -> int:
        match self.max_features:
            case "sqrt":
                return math.isqrt(p)
            case "weka":
                return p.bit_length()
            case bool():
                pass
            case int() | np.integer() if self.max_features > 0:
                return min(int(self.max_features), p)
            case float(fraction) if 0 < fraction <= 1:
                return int(fraction * p)
        raise ValueError(
            "max_features must be sqrt, weka, an integer >= 1 or a fraction in (0, 1]; "
            f"got {self.max_features!r}."
        )

    def _grow_trees(self, matrix: Matrix, codes: Ints, weights: Floats) -> list[Trees]:
        max_features = max(self._resolve_max_features(matrix.shape[1]), 1)
        grower = self._create_grower(matrix, codes, max_features=max_features, bootstrap=True)
        return grower.grow_batches(weights, self.n_estimators, self._get_first_seed())
