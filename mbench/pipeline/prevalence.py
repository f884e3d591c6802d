"""Adjusts probabilities and PPV to the class frequencies of another population."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mbench.core.arrays import Floats
from mbench.core.errors import create_option_error
from mbench.core.text import quote_name, quote_names
from mbench.evaluation.metrics import divide_or_nan
from mbench.pipeline.model_card import ModelCard, Performance

SUM_TOLERANCE = 0.011
"""Admits fractions that were rounded to two decimals, such as three times 0.33."""


def parse_prevalence(value: Any, card: ModelCard) -> Floats | None:
    """Convert the positive class's fraction, a mapping or `A=0.1,B=0.9` to each class's fraction.

    One class may be omitted, and takes the remainder.
    """
    if value is None:
        return None
    present = [name for name, count in zip(card.classes, card.class_counts, strict=True) if count]
    example = ",".join(f"{name}={1 / len(present):.3g}" for name in present)
    expected = f"fractions in (0, 1) of the classes {quote_names(present)} that sum to 1"
    error = create_option_error("prevalence", value, expected, f"Write {quote_name(example, 200)}.")
    if isinstance(value, Mapping):
        pairs = list(value.items())
    elif isinstance(value, str) and "=" in value:
        pairs = [item.rpartition("=")[::2] for item in value.split(",")]
    else:
        pairs = [(card.positive or "", value)]
    try:
        fractions = {str(name).strip(): _parse_fraction(number) for name, number in pairs}
    except TypeError, ValueError:
        raise error from None
    if len(omitted := [name for name in present if name not in fractions]) == 1:
        fractions[omitted[0]] = 1 - sum(fractions.values())
    total, is_in_range = sum(fractions.values()), all(0 < x < 1 for x in fractions.values())
    if set(fractions) != set(present) or not is_in_range or abs(total - 1) > SUM_TOLERANCE:
        raise error
    return np.array([fractions.get(name, 0.0) / total for name in card.classes])


def _parse_fraction(value: Any) -> float:
    text = str(value).strip()
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def adjust_probabilities(probabilities: Floats, card: ModelCard, prevalence: Floats) -> Floats:
    """Replace the training frequencies by `prevalence` in Bayes' rule."""
    weighted = probabilities * prevalence / np.maximum(card.class_counts, 1)
    return np.asarray(weighted / weighted.sum(axis=1, keepdims=True))


def compute_ppv(performance: Performance, prevalence: Floats) -> Floats:
    """Return each class's PPV with bounds, from those of its sensitivity and specificity."""
    confusion = performance.confusion
    rates = divide_or_nan(confusion, confusion.sum(axis=1, keepdims=True))
    joint = np.where(prevalence[:, None] > 0, prevalence[:, None] * rates, 0)
    specificity, others = performance.per_class["specificity"], 1 - prevalence[:, None]
    false_positives = (joint.sum(axis=0) - joint.diagonal())[:, None]
    false_positives = np.maximum(false_positives + others * (specificity[:, :1] - specificity), 0)
    true_positives = prevalence[:, None] * performance.per_class["sensitivity"]
    return divide_or_nan(true_positives, true_positives + false_positives)
