"""Decision thresholds that maximise balanced accuracy."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mbench.core.arrays import Floats, Ints

NO_THRESHOLD_NOTE = "No threshold was fitted, since the method gives no scores."
TIE_DECIMALS = 9
SWEEP_COUNT = 2


@dataclass(frozen=True, eq=False)
class Threshold:
    """Predicts the one of `classes` whose score most exceeds its entry in `offsets`."""

    classes: Ints
    offsets: Floats

    @classmethod
    def fit(cls, scores: Floats, truth: Ints) -> Self:
        """Optimise one class's offset at a time. With two classes, one step is exact."""
        classes, codes, counts = np.unique(truth, return_inverse=True, return_counts=True)
        scores, weights, offsets = scores[:, classes], 1 / counts[codes], np.zeros(len(classes))
        order = [1] if len(classes) == 2 else [*np.argsort(counts, kind="stable")] * SWEEP_COUNT
        for index in order:
            others = scores - offsets
            others[:, index] = -np.inf
            gain = weights * ((codes == index) * 1.0 - (codes == others.argmax(axis=1)))
            offsets[index] = find_best_cut(scores[:, index] - others.max(axis=1), gain)
        return cls(classes, offsets)

    @property
    def value(self) -> float | str:
        """The threshold in reports: with two classes, the lead that the second one needs."""
        return float(self.offsets[1]) if len(self.classes) == 2 else "per class"

    def predict(self, scores: Floats) -> Ints:
        relative = scores[:, self.classes] - scores[:, self.classes[:1]]
        return np.asarray(self.classes[(relative - self.offsets).argmax(axis=1)])


def find_best_cut(margin: Floats, gain: Floats) -> float:
    """Return the cut that maximises the sum of `gain` above it; on a tie, the one nearest 0."""
    distinct, order = np.unique(margin), np.argsort(margin)
    cuts = (distinct[:-1] + distinct[1:]) / 2
    cuts = np.append(cuts[np.argsort(np.abs(cuts), kind="stable")], 0.0)
    below = np.append(0, np.cumsum(gain[order]))[np.searchsorted(margin[order], cuts, "right")]
    return float(cuts[np.argmin(np.round(below, TIE_DECIMALS))])
