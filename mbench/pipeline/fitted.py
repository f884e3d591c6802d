"""The one implementation of fitting and applying a pipeline."""

import itertools
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mbench.core.matrix import Matrix
from mbench.core.records import PANEL_SIZE
from mbench.evaluation.metrics import Metric, get_metric
from mbench.evaluation.splits import Samples, Split
from mbench.pipeline.calibration import Calibrator
from mbench.pipeline.candidates import Candidate
from mbench.pipeline.composition import add_normalization
from mbench.pipeline.covariates import append_scores, cross_validate_combiner, fit_combiner
from mbench.pipeline.estimator_adapter import FittedClassifier, Prediction
from mbench.pipeline.resolution import resolve_spec
from mbench.pipeline.step_cache import Candidates, Columns, StepCache, TrainTestData
from mbench.pipeline.threshold import NO_THRESHOLD_NOTE, Threshold
from mbench.pipeline.tuning import OutOfFold, select_candidate

VALIDATION = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}


class FittedPipeline(ClassifierMixin, BaseEstimator):
    """Preprocessing steps, a classifier and a threshold, fitted and tuned as in a study.

    Parameters
    ----------
    method, preprocess : str or estimator
        As for `compare`. Values joined by `/` are tuned by an inner cross-validation.
    metric : str
        The metric that tuning maximises.
    positive : int, optional
        The index of the positive class in `classes_`.
    threshold : {"balanced"}, optional
        Fit the decision threshold on out-of-fold scores.
    calibrate : bool
        Turn scores into probabilities, as learned from out-of-fold scores.
    covariate_method : str, optional
        The method that combines a split's covariates with the out-of-fold scores.
    seed : int
        Seeds the steps, the method and the inner splits.
    registry : Registry, optional
        Where to look up names. By default, the installed plugins.

    Attributes
    ----------
    steps_ : tuple
        Each fitted step, with its `name`, `estimator` and `transform(matrix)`.
    classifier_ : object
        The fitted `estimator`, with its imputer and encoder.
    chosen_ : dict
        The tuned parameters and the threshold.
    selected_genes_ : ndarray or None
        The columns that the last selecting step kept, or without one, those that the method used.
    """

    def __init__(
        self,
        method: Any = "svm",
        preprocess: Any = "none",
        *,
        metric: str = "balanced_accuracy",
        positive: int | None = None,
        threshold: str | None = None,
        calibrate: bool = False,
        covariate_method: Any = None,
        seed: int = 0,
        registry: Any = None,
    ) -> None:
        self.method, self.preprocess, self.metric = method, preprocess, metric
        self.calibrate, self.covariate_method = calibrate, covariate_method
        self.positive, self.threshold, self.seed, self.registry = (
            positive,
            threshold,
            seed,
            registry,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        gene_names: Any = None,
        normalization: str | None = None,
    ) -> Self:
        """Fit on all rows.

        Parameters
        ----------
        X : array-like, DataFrame or Matrix
            Samples x genes.
        y : array-like
            The labels; class codes if `X` is a `Matrix`.
        groups : array-like, optional
            Each sample's patient. Inner folds keep a group together.
        gene_names : sequence of str, optional
            The names of the columns, for steps that need them. A DataFrame has its own.
        normalization : str, optional
            Steps such as `Dataset.normalization`, to run first unless `preprocess` normalises.

        Returns
        -------
        FittedPipeline
            This object.
        """
        if isinstance(X, Matrix):
            self.classes_: NDArray[Any] = np.arange(X.n_classes)
        else:
            X, y = validate_data(self, X, y, **VALIDATION)
            check_classification_targets(y)
            self.classes_, y = np.unique(y, return_inverse=True)
            X = Matrix.from_array(X, n_classes=len(self.classes_))
        codes = None if groups is None else np.unique(groups, return_inverse=True)[1]
        samples, rows = Samples(y, codes, classes=list(map(str, self.classes_))), np.arange(len(y))
        columns = Columns(X, getattr(self, "feature_names_in_", gene_names))
        self.fit_split(
            StepCache(columns, samples, Split(0, 0, rows, rows[:1]), self.seed), normalization
        )
        self.release_training_rows()
        return self

    def fit_split(self, cache: StepCache, normalization: str | None = None) -> TrainTestData:
        """Fit on a split's training rows, and return its rows after the chosen steps."""
        preprocess = resolve_spec("", self.preprocess, "preprocessors", self.registry)
        if normalization:
            leading = resolve_spec("", normalization, "preprocessors", self.registry)
            preprocess = add_normalization(preprocess, leading, always=False)
        method = resolve_spec("", self.method, "classifiers", self.registry)
        grid = list(itertools.product(*(s.candidates for s in (*preprocess.steps, *method.steps))))
        self.threshold_: Threshold | None = None
        self.calibrator_: Calibrator | None = None
        self.combiner_: FittedClassifier | None = None
        needs_inner_scores = self.threshold or self.calibrate or self.covariate_method
        best = self._fit_on_inner_splits(cache, grid) if grid[1:] or needs_inner_scores else grid[0]
        data, self.classifier_ = _fit_candidates(cache, best, cache.split)
        used_genes = self.classifier_.find_used_genes(data.origin) if data.genes is None else None
        self.steps_, self.selected_genes_ = (
            data.steps,
            data.genes if used_genes is None else used_genes,
        )
        self.chosen_ = {key: value for each in best for key, value in each.chosen.items()}
        if self.threshold_:
            self.chosen_["threshold"] = self.threshold_.value
        return data

    def _fit_on_inner_splits(self, cache: StepCache, grid: list[Candidates]) -> Candidates:
        """Choose from `grid`, and fit what learns from that choice's out-of-fold scores."""
        splits, class_count = cache.inner_splits, cache.columns.matrix.n_classes
        metric, seed = get_metric(self.metric), cache.derive_seed("covariates")
        parts = [_predict_grid(cache, grid, split) for split in splits]
        from_genes = inner = [
            OutOfFold.from_folds(cache.samples.y, class_count, splits, predictions)
            for predictions in zip(*parts, strict=True)
        ]
        combiner, covariates = self._resolve_covariate_method(), cache.covariates
        if combiner and covariates:
            inner = [cross_validate_combiner(combiner, covariates, each, seed) for each in inner]
        thresholds = [self._fit_threshold(each) for each in inner]
        index = 0
        if len(grid) > 1:
            scored = list(map(partial(_finalize_scores, metric), inner, thresholds, strict=True))
            sizes = [max(each.chosen.get(PANEL_SIZE, 0) for each in point) for point in grid]
            index = select_candidate(scored, sizes, metric, self.positive)
        self.threshold_, best = thresholds[index], inner[index]
        if self.calibrate:
            self.calibrator_ = Calibrator.fit(best.scores, best.truth, class_count)
        if combiner and covariates:
            rows = np.arange(len(best.rows))
            self.combiner_ = fit_combiner(combiner, covariates, from_genes[index], rows, seed)
        return grid[index]

    def _resolve_covariate_method(self) -> Candidate | None:
        if self.covariate_method is None:
            return None
        return resolve_spec("", self.covariate_method, "classifiers", self.registry).candidates[0]

    def _fit_threshold(self, inner: OutOfFold) -> Threshold | None:
        if self.threshold and inner.has_scores and inner.truth.min() < inner.truth.max():
            return Threshold.fit(inner.scores, inner.truth)
        return None

    def release_training_rows(self) -> None:
        """Compute the fill values that were deferred, so that they hold no training rows."""
        classifiers = filter(None, (self.classifier_, self.combiner_))
        for adapter in (*(s.adapter for s in self.steps_), *(c.adapter for c in classifiers)):
            adapter.compute_fill_values()

    def classify(self, matrix: Matrix, covariates: Matrix | None = None) -> Prediction:
        """Apply the steps and the classifier."""
        for step in self.steps_:
            matrix = step.transform(matrix)
        return self.classify_transformed(matrix, covariates)

    def classify_transformed(self, matrix: Matrix, covariates: Matrix | None = None) -> Prediction:
        """Classify rows that the steps have transformed. Calibration changes only the scores."""
        prediction, class_count = (
            self.classifier_.classify(matrix),
            len(self.classifier_.class_counts),
        )
        if self.combiner_:
            if covariates is None:
                raise ValueError("covariates is required, since the pipeline was fitted with them")
            features = append_scores(covariates, prediction.get_scores(class_count))
            combined = self.combiner_.classify(features)
            prediction = replace(combined, notes=(*prediction.notes, *combined.notes))
        if self.threshold_ and prediction.scores is not None:
            prediction = replace(prediction, predicted=self.threshold_.predict(prediction.scores))
        elif self.threshold and prediction.scores is None:
            prediction = replace(prediction, notes=(*prediction.notes, NO_THRESHOLD_NOTE))
        if self.calibrator_:
            probabilities = self.calibrator_.predict_proba(prediction.get_scores(class_count))
            prediction = replace(prediction, scores=probabilities)
        return prediction

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the predicted class of each row of `X`."""
        check_is_fitted(self)
        if not isinstance(X, Matrix):
            values = validate_data(self, X, reset=False, **VALIDATION)
            X = Matrix.from_array(values, n_classes=len(self.classes_))
        return self.classes_[self.classify(X).predicted]


def _fit_candidates(
    cache: StepCache, candidates: Candidates, split: Split
) -> tuple[TrainTestData, FittedClassifier]:
    data, method = cache.get_data(candidates[:-1], split), candidates[-1]
    is_seeded = method.seed_parameters or not method.is_trusted
    seed = cache.derive_seed(method.canonical_spec) if is_seeded else 0
    return data, FittedClassifier.fit(method, data.train, data.y, seed)


def _predict_grid(cache: StepCache, grid: list[Candidates], split: Split) -> list[Prediction]:
    fits = (_fit_candidates(cache, candidates, split) for candidates in grid)
    predictions = [classifier.classify(data.test) for data, classifier in fits]
    cache.limit_memory()
    return predictions


def _finalize_scores(metric: Metric, inner: OutOfFold, threshold: Threshold | None) -> OutOfFold:
    """Apply the threshold and the calibration that the fitted pipeline would apply."""
    if threshold:
        inner = replace(inner, predicted=threshold.predict(inner.scores))
    if metric.needs_probabilities:
        calibrator = Calibrator.fit(inner.scores, inner.truth, inner.scores.shape[1])
        inner = replace(inner, scores=calibrator.predict_proba(inner.scores), has_scores=True)
    return inner
