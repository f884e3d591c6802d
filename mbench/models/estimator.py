"""A model as a scikit-learn classifier."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from mbench import document
from mbench.config.reading import Reading
from mbench.config.study import Study, validate_options
from mbench.core.arrays import Floats
from mbench.models.prediction import predict_samples, read_samples
from mbench.models.training import DEFAULT_METHOD, DEFAULT_STEPS, train_model
from mbench.pipeline.model import Predictor
from mbench.pipeline.model_card import ModelCard
from mbench.pipeline.prevalence import parse_prevalence
from mbench.registry.discovery import Registry
from mbench.report.model_card import build_card, build_gene_frame
from mbench.report.model_predictions import SamplePredictions
from mbench.storage.model_file import write_model
from mbench.storage.output_file import check_output_file


class Model(ClassifierMixin, BaseEstimator):
    """A calibrated pipeline that matches genes by name. `mbench.fit` returns a fitted one.

    Wherever a method takes `X`, it takes a DataFrame in either orientation, a Series, an AnnData,
    a file, or an array of all the training genes in their order.

    Parameters
    ----------
    method, preprocess, metric, threshold, normalize, panel_sizes, covariates, positive, seed
        As for `compare`, with one method and one preprocessing.
    prevalence : float, str or dict, optional
        The positive class's frequency where the model is used, or each class's. It adjusts the
        probabilities, and may be set after fitting.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted. `predict_proba` has a column for each.
    card_ : ModelCard
        The pipeline, the training data and the expected `performance`.
    genes_ : DataFrame
        The genes that the model needs, with their weights or importances.
    """

    def __init__(
        self,
        method: Any = DEFAULT_METHOD,
        preprocess: Any = DEFAULT_STEPS,
        *,
        metric: str = "balanced_accuracy",
        threshold: str | None = None,
        normalize: str = "auto",
        panel_sizes: str | Sequence[int] | None = None,
        covariates: str | Sequence[str] | None = None,
        positive: Any = None,
        seed: int = 0,
        prevalence: float | str | Mapping[Any, float] | None = None,
    ) -> None:
        self.method, self.preprocess, self.metric = method, preprocess, metric
        self.threshold, self.normalize, self.panel_sizes = threshold, normalize, panel_sizes
        self.covariates, self.positive, self.seed = covariates, positive, seed
        self.prevalence = prevalence

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @classmethod
    def from_parts(cls, card: ModelCard, predictor: Predictor, **parameters: Any) -> Self:
        """Wrap a trained predictor. `parameters` override those on its card."""
        return cls(**{**card.parameters, **parameters})._set_parts(card, predictor)

    def _set_parts(self, card: ModelCard, predictor: Predictor) -> Self:
        self.card_, self.predictor_ = card, predictor
        self.classes_ = np.sort(self._get_labels())
        self.n_features_in_ = len(predictor.genes) + len(card.covariates)
        parse_prevalence(self.prevalence, card)
        return self

    def _get_labels(self) -> NDArray[Any]:
        labels = self.card_.labels
        return np.array(labels, object if isinstance(labels[0], str) else None)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit on all rows, without the cross-validation that `mbench.fit` reports.

        Parameters
        ----------
        X : DataFrame or array-like
            Samples x genes, with any covariates among the columns.
        y : array-like
            The labels.
        groups : array-like, optional
            Each sample's patient. Inner folds keep a group together.

        Returns
        -------
        Model
            This object.
        """
        options = self.get_params(deep=False) | {"preprocess": [self.preprocess]}
        del options["prevalence"]
        if groups is not None:
            y = pd.DataFrame({"y": np.ravel(y), "group": np.ravel(groups)})
            options |= {"label": "y", "group": "group"}
        study = Study.from_options(validate_options(options | {"data": (X, y)}))
        return self._set_parts(*train_model(study, Registry(), None, cross_validates=False))

    def _predict_samples(self, X: Any) -> SamplePredictions:
        check_is_fitted(self)
        samples = read_samples(self.card_, self.predictor_, X, Reading(), Registry())
        prevalence = parse_prevalence(self.prevalence, self.card_)
        return predict_samples(self.card_, self.predictor_, samples, prevalence)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each sample's class, as benchmarked. It need not be the most probable one."""
        predicted = self._predict_samples(X).predicted
        return self._get_labels()[predicted]

    def predict_proba(self, X: Any) -> Floats:
        """Return the calibrated probabilities, as samples x `classes_`."""
        return self._predict_samples(X).probabilities[:, np.argsort(self._get_labels())]

    def predict_frame(self, X: Any) -> pd.DataFrame:
        """Return the table of `mbench predict`, which includes `out_of_distribution`."""
        return self._predict_samples(X).to_frame()

    @property
    def genes_(self) -> pd.DataFrame:
        return build_gene_frame(self.card_.genes)

    def render(self, format: str = "table") -> str:
        """Render the model's card as "table", "markdown", "html" or "latex"."""
        check_is_fitted(self)
        prevalence = parse_prevalence(self.prevalence, self.card_)
        return document.render(build_card(self.card_, prevalence), format)

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the model to one file, atomically.

        Parameters
        ----------
        path : str or path
            The file, by convention with the suffix `.mbench`.
        force : bool
            Replace an existing file.

        Raises
        ------
        InputError
            If the file exists and `force` is false, or an estimator cannot be stored.
        """
        check_is_fitted(self)
        check_output_file(path := Path(path).expanduser(), (), force)
        prevalence = parse_prevalence(self.prevalence, self.card_)
        write_model(path, self.card_.with_prevalence(prevalence), self.predictor_)
