"""What a model says about itself. It is plain data, readable without loading any estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from mbench.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Performance:
    """Scores on samples that were not trained on. An estimate is (value, low, high), or NaNs.

    Attributes
    ----------
    metrics, per_class : dict
        Each metric's estimate, and its classes x 3 estimates.
    confusion : ndarray
        True x predicted counts.
    protocol, metric : str
        How the samples were tested, and the name of the metric to lead with.
    chance : float
        That metric's value for a constant prediction.
    candidate_count : int
        The number of pipelines that this one was chosen from.
    optimism : float
        What that choice added to the metric. `metrics` includes it.
    beats_chance : bool
        Whether the 95% interval, less the optimism, excludes chance.
    """

    metrics: Mapping[str, Floats]
    per_class: Mapping[str, Floats]
    confusion: Floats
    protocol: str
    metric: str
    chance: float
    candidate_count: int
    optimism: float
    beats_chance: bool


@dataclass(frozen=True, eq=False)
class GeneTable:
    """The genes that a model needs.

    Attributes
    ----------
    is_used : ndarray of bool
        False for a gene that only `mixing_step` needs.
    weights : dict
        The weights or importances by column title; NaN for a gene that is not used.
    mixing_step : str or None
        The first step whose output for one gene depends on other genes.
    """

    names: Sequence[str]
    is_used: Bools
    weights: Mapping[str, Floats]
    mixing_step: str | None


@dataclass(frozen=True, eq=False)
class ModelCard:
    """A model's pipeline, training data and expected performance.

    Attributes
    ----------
    method, preprocess : str
        The labels in reports.
    steps : list of str
        The specs of the steps that ran, including the normalisation.
    parameters : dict
        The parameters of `Model` that fit it again.
    label_column : str or None
        The name under which new samples probably have their labels.
    labels : list
        Each class as Python's `y` held it, such as 1 for the class "1".
    holds_samples : bool or None
        Whether training samples are stored; None if a third-party estimator may store them.
    cautions : list of str
        Threats to the validity of `performance`.
    """

    method: str
    preprocess: str
    steps: Sequence[str]
    parameters: Mapping[str, Any]
    chosen: Mapping[str, Any]
    dataset: str
    label_column: str | None
    classes: Sequence[str]
    labels: Sequence[Any]
    class_counts: Ints
    positive: str | None
    group_count: int | None
    covariates: Sequence[str]
    genes: GeneTable
    holds_samples: bool | None
    performance: Performance | None
    cautions: Sequence[str]
    versions: Mapping[str, str]

    def with_prevalence(self, prevalence: Floats | None) -> Self:
        """Return a card whose `parameters` hold each class's fraction, as a model's default."""
        fractions = None
        if prevalence is not None:
            fractions = {c: x for c, x in zip(self.classes, prevalence.tolist(), strict=True) if x}
        return replace(self, parameters={**self.parameters, "prevalence": fractions})
