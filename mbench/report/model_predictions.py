"""A model's predictions for new samples."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from mbench import document as doc
from mbench.core.arrays import Bools, Floats, Ints
from mbench.core.text import format_count, quote_names
from mbench.pipeline.model_card import ModelCard, Performance
from mbench.pipeline.prevalence import compute_ppv
from mbench.report.model_performance import (
    describe_performance,
    format_prevalence,
    summarize_scores,
)
from mbench.report.spreadsheet import encode_csv
from mbench.stats.scores import score_predictions

MAX_TABLE_ROWS = 200
DECIMALS = 10
"""Hides the rounding error of matrix products, which varies with the number of samples."""


@dataclass(frozen=True, eq=False)
class SamplePredictions:
    """The predictions for one file.

    `truth` is -1 for a sample without a known class. A sample with `is_training` is not scored.
    """

    card: ModelCard
    samples: Sequence[str]
    predicted: Ints
    probabilities: Floats
    is_outlier: Bools
    truth: Ints
    is_training: Bools
    prevalence: Floats | None

    @cached_property
    def performance(self) -> Performance | None:
        if not len(rows := np.flatnonzero((self.truth >= 0) & ~self.is_training)):
            return None
        classes, truth = self.card.classes, self.truth[rows]
        predicted, probabilities = self.predicted[rows], self.probabilities[rows]
        scores = score_predictions(classes, truth, predicted, probabilities, self.card.positive)
        return summarize_scores(scores, classes, format_count(len(rows), "labelled sample"))

    def to_frame(self) -> pd.DataFrame:
        classes, probabilities = self.card.classes, self.probabilities.round(DECIMALS).T
        columns = {f"probability_{c}": p for c, p in zip(classes, probabilities, strict=True)}
        predicted = np.array(classes, object)[self.predicted]
        return pd.DataFrame(
            {"sample": self.samples, "predicted": predicted}
            | columns
            | {"out_of_distribution": self.is_outlier}
        )

    def encode_file(self, format: str) -> bytes:
        """Encode as `table`, `csv` or `json`."""
        if format == "table":
            return doc.render([self.build_table(len(self.samples))]).encode()
        if format == "csv":
            return encode_csv([self.to_frame()])
        content: dict[str, Any] = {"predictions": self.to_frame().to_dict("records")}
        if self.is_training.any():
            content["training_samples"] = list(compress(self.samples, self.is_training))
        if performance := self.performance:
            per_class = dict(performance.per_class)
            if self.prevalence is not None:
                per_class["ppv"] = compute_ppv(performance, self.prevalence)
            content["scores"] = {k: _to_json(v) for k, v in performance.metrics.items()}
            content["per_class"] = {
                name: {metric: _to_json(values[code]) for metric, values in per_class.items()}
                for code, name in enumerate(self.card.classes)
            }
        return f"{json.dumps(content, indent=1)}\n".encode()

    def build_table(self, max_rows: int = MAX_TABLE_ROWS) -> doc.Table:
        classes, has_labels = self.card.classes, bool((self.truth >= 0).any())
        titles = ["Sample", "Predicted", *["Label"] * has_labels, *(f"P({c})" for c in classes)]
        rows: list[Sequence[doc.Text]] = [
            [
                doc.warning(f"{sample} *") if self.is_outlier[row] else sample,
                classes[self.predicted[row]],
                *[[*classes, ""][self.truth[row]]] * has_labels,
                *(doc.decimal(value, 3) for value in self.probabilities[row]),
            ]
            for row, sample in enumerate(self.samples[:max_rows])
        ]
        notes = ["* Out of distribution."] * bool(self.is_outlier[:max_rows].any())
        if len(rows) < len(self.samples):
            notes.append(f"The first {len(rows)} samples. --format csv or -o FILE gives all.")
        return doc.Table(titles, rows, note=" ".join(notes))

    def build_summary(self) -> Iterator[doc.Block]:
        classes = self.card.classes
        counts = np.bincount(self.predicted, minlength=len(classes))
        totals = ", ".join(f"{n:,} as {name}" for name, n in zip(classes, counts, strict=True))
        sentences = [f"Predicted {format_count(len(self.samples), 'sample')}: {totals}."]
        if self.prevalence is not None:
            prevalence = format_prevalence(classes, self.prevalence)
            sentences.append(f"Probabilities are at the prevalence {prevalence}.")
        if count := np.count_nonzero(self.probabilities.argmax(axis=1) != self.predicted):
            sentences.append(
                f"For {format_count(int(count), 'sample')}, the predicted class is not the most "
                "probable: it is the method's own decision, as it was benchmarked."
            )
        yield doc.Paragraph(" ".join(sentences))
        if names := list(compress(self.samples, self.is_training)):
            count_text = format_count(len(names), "sample")
            text = f"Not scored, since the model was trained on them: {count_text} "
            yield doc.Paragraph(doc.warning(f"{text}({quote_names(names, 3)})."))
        if self.performance:
            yield doc.Heading(f"Performance on {'the other' if names else 'these'} samples", 3)
            yield from describe_performance(self.performance, classes, self.prevalence)


def _to_json(estimate: Floats) -> dict[str, float | None]:
    numbers = (None if math.isnan(x) else x for x in estimate.tolist())
    return dict(zip(("value", "low", "high"), numbers, strict=True))
