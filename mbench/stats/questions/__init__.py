"""Transfer between cohorts, added value over covariates, panel size and sample size."""

from collections.abc import Sequence
from dataclasses import dataclass

from mbench.stats.analysis import Analysis
from mbench.stats.questions.added_value import AddedValue, iter_added_values
from mbench.stats.questions.batches import BatchScores, iter_batch_scores
from mbench.stats.questions.gene_lists import GeneListTest, iter_gene_list_tests
from mbench.stats.questions.learning import LearningCurve, iter_learning_curves
from mbench.stats.questions.panels import PanelCurve, iter_panel_curves
from mbench.stats.questions.transfer import Transfer, iter_transfers


@dataclass(frozen=True)
class Answers:
    """The results of each question, by data set and then by rank. The fields are JSON keys."""

    transfer: Sequence[Transfer]
    batches: Sequence[BatchScores]
    added_value: Sequence[AddedValue]
    panels: Sequence[PanelCurve]
    gene_lists: Sequence[GeneListTest]
    learning_curves: Sequence[LearningCurve]


def get_answers(analysis: Analysis) -> Answers:
    """Return the answers of a run, which are computed once."""
    if "_answers" not in vars(analysis):
        vars(analysis)["_answers"] = Answers(
            list(iter_transfers(analysis)),
            list(iter_batch_scores(analysis)),
            list(iter_added_values(analysis)),
            list(iter_panel_curves(analysis)),
            list(iter_gene_list_tests(analysis)),
            list(iter_learning_curves(analysis)),
        )
    answers: Answers = vars(analysis)["_answers"]
    return answers
