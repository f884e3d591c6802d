"""What the genes add to the clinical covariates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mbench.core.records import COVARIATE_BASELINE, Key
from mbench.stats.analysis import Analysis
from mbench.stats.questions import scoring
from mbench.stats.questions.scoring import Difference
from mbench.stats.scores import Score


@dataclass(frozen=True)
class AddedValue:
    """`added` is `combined` minus `covariates_only`, adjusted for `candidates` pipelines."""

    key: Key
    covariates: Sequence[str]
    covariates_only: Score
    genes_only: Score
    combined: Score
    chance: float
    added: Difference
    candidates: int


def iter_added_values(analysis: Analysis) -> Iterator[AddedValue]:
    """Yield each pipeline's added value. On a ranked data set, significant gains come first."""
    predictions, metric = analysis.results.pipeline_predictions, analysis.metric
    for name, info in analysis.results.datasets.items():
        if not info.covariates or not (keys := scoring.list_candidates(analysis, name)):
            continue
        baseline = predictions.get(Key(name, "none", False, COVARIATE_BASELINE))
        variants = [scoring.find_variant(analysis, key, "genes-only") for key in keys]
        reference, *genes_only = scoring.score_predictions([baseline, *variants])
        added = scoring.compare_with_reference([predictions[key] for key in keys], baseline, metric)
        values = [
            AddedValue(
                key,
                info.covariates,
                reference[metric],
                scores[metric],
                analysis.scores[key][metric],
                scoring.compute_chance_level(analysis.scores[key], metric),
                difference,
                len(keys),
            )
            for key, scores, difference in zip(keys, genes_only, added, strict=True)
        ]
        yield from sorted(values, key=lambda each: info.is_ranked and each.added.direction < 1)
