"""The score against the number of genes, and the panel size that the training sets chose."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mbench.core.records import PANEL_SIZE, Key
from mbench.stats.analysis import Analysis
from mbench.stats.questions import scoring
from mbench.stats.questions.scoring import Difference
from mbench.stats.scores import Score


@dataclass(frozen=True)
class PanelPoint:
    """The scores of the best and of random `size` genes, and how many fits chose that size."""

    size: int
    selected: Score
    random: Score
    times_chosen: int


@dataclass(frozen=True)
class PanelCurve:
    """One pipeline's panels.

    Attributes
    ----------
    genes : int
        The data set's gene count, which no panel exceeds.
    size : int
        The size that the one-standard-error rule chose in most of the `fits` training sets.
    score : Score
        The score of applying that rule inside each training set. No point's own score may replace
        it: picking a point by its test score is selection bias.
    versus_all_genes : Difference
        `score` minus `all_genes`.
    """

    key: Key
    genes: int
    points: Sequence[PanelPoint]
    size: int
    fits: int
    score: Score
    chance: float
    all_genes: Score
    versus_all_genes: Difference

    @property
    def chosen(self) -> PanelPoint:
        return next(point for point in self.points if point.size == self.size)


def iter_panel_curves(analysis: Analysis) -> Iterator[PanelCurve]:
    for name in analysis.results.datasets if analysis.results.study.panel_sizes else ():
        for key in scoring.list_candidates(analysis, name):
            if curve := _compute_curve(analysis, key):
                yield curve


def _compute_curve(analysis: Analysis, key: Key) -> PanelCurve | None:
    run, metric = analysis.results.pipeline_predictions[key], analysis.metric

    def limit_size(size: float) -> int:
        return min(int(size), len(run.info.genes))

    choices = (fit.chosen[PANEL_SIZE] for fit in run.fits if PANEL_SIZE in fit.chosen)
    if not (counts := Counter(map(limit_size, choices))):
        return None
    selected, random = (
        {limit_size(size): each for size, each in scoring.iter_variants(analysis, key, kind)}
        for kind in ("panel", "random")
    )
    sizes = sorted({*selected, *counts})
    all_genes = scoring.find_variant(analysis, key, "all-genes")
    runs = [all_genes, *(group.get(size) for size in sizes for group in (selected, random))]
    reference, *scores = (each[metric] for each in scoring.score_predictions(runs))
    points = [
        PanelPoint(size, best, drawn, counts[size])
        for size, best, drawn in zip(sizes, scores[::2], scores[1::2], strict=True)
    ]
    return PanelCurve(
        key,
        len(run.info.genes),
        points,
        max(points, key=lambda point: point.times_chosen).size,
        len(run.fits),
        analysis.scores[key][metric],
        scoring.compute_chance_level(analysis.scores[key], metric),
        reference,
        *scoring.compare_with_reference([run], all_genes, metric),
    )
