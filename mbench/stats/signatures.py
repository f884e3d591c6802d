"""Diagnostics of the fits: selected genes and misclassified samples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mbench.core.arrays import Floats, Ints
from mbench.core.records import BASELINES, BATCH_BASELINE
from mbench.evaluation.metrics import divide_or_nan
from mbench.evaluation.protocols import LeaveBatchOut
from mbench.stats.prediction_stack import PredictionStack

MIN_HARD_ERROR_RATE = 0.9


@dataclass(frozen=True, eq=False)
class Signature:
    """The genes that a preprocessing or its `methods` selected in `fits` fits, by frequency.

    `size` is their mean number. `stability` is the index of Nogueira, Sechidis and Brown (2018):
    1 for a constant selection, 0 for a random one, NaN for one fit or for all genes or none.
    """

    dataset: str
    preprocess: str
    methods: Sequence[str]
    fits: int
    genes: Sequence[str]
    columns: Ints
    counts: Ints
    size: float
    stability: float

    @property
    def frequencies(self) -> Floats:
        return self.counts / self.fits


@dataclass(frozen=True)
class HardSample:
    """A sample with the error rate `wrong`, most often misclassified as `predicted`."""

    dataset: str
    row: int
    sample: str
    truth: str
    predicted: str
    wrong: float
    pipelines: int


def compute_signatures(stack: PredictionStack) -> Iterator[Signature]:
    """Yield one signature per distinct selection: a method or its tuning can select its own."""
    info, fit_count = stack.info, len(stack.pipelines[0].fits)
    groups: dict[tuple[str, bytes], list[str]] = defaultdict(list)
    for pipeline in stack.pipelines:
        selections = [fit.genes for fit in pipeline.fits if fit.genes is not None]
        if len(selections) == fit_count:
            selected = np.concatenate(selections).astype(np.int64).tobytes()
            groups[pipeline.key.preprocess, selected].append(pipeline.key.method)
    for (preprocess, selected), methods in groups.items():
        counts = np.bincount(np.frombuffer(selected, np.int64), minlength=len(info.genes))
        columns = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        rates, size = counts / fit_count, float(counts.sum() / fit_count)
        variance = divide_or_nan(fit_count, fit_count - 1) * (rates * (1 - rates)).mean()
        stability = float(1 - divide_or_nan(variance, rates.mean() * (1 - rates.mean())))
        genes = [info.genes[column] for column in columns], columns, counts[columns]
        yield Signature(info.name, preprocess, methods, fit_count, *genes, size, stability)


def find_hard_samples(stack: PredictionStack) -> Iterator[HardSample]:
    """Yield the samples that nearly all of two or more pipelines misclassify, worst first.

    A pipeline that never predicts a class correctly is ignored for the samples of that class.
    """
    info, has_hits = stack.info, stack.counts.true_positives.sum((1, 2)) > 0
    informative = (has_hits.sum(1) > 1) & [key.method not in BASELINES for key in stack.indices]
    voters = (informative[:, None] & has_hits)[:, info.y]
    if info.tested_on or isinstance(info.protocol, LeaveBatchOut):
        # A shifted batch or cohort is misclassified as a whole, whatever its labels.
        index = slice(None), 0, stack.fold[0, 0], info.y
        hits = stack.counts.true_positives[index] - stack.correct[:, 0]
        voters &= 2 * hits > stack.counts.support[index] - 1
    for key, index_in_stack in stack.indices.items():
        if key.method == BATCH_BASELINE and has_hits[index_in_stack].sum() > 1:
            voters &= stack.correct[index_in_stack].any(0)  # The batch explains the other errors.
    votes = voters[:, None] & (stack.predicted >= 0)
    errors, voter_counts = votes & ~stack.correct, voters.sum(0)
    rates = divide_or_nan(errors.sum((0, 1)), votes.sum((0, 1)))
    rows = np.flatnonzero((rates >= MIN_HARD_ERROR_RATE) & (voter_counts > 1))
    for row in rows[np.argsort(-rates[rows], kind="stable")].tolist():
        mode = int(np.bincount(stack.predicted[..., row][errors[..., row]]).argmax())
        names = info.samples[row], info.classes[info.y[row]], info.classes[mode]
        yield HardSample(info.name, row, *names, float(rates[row]), int(voter_counts[row]))
