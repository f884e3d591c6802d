"""Reproduces the gene counts, four metrics and claims of Tan and Gilbert 2003."""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

import pandas as pd

import mbench
from mbench import document as doc
from mbench_cancer.papers.common import LEGEND, RUNS, VERDICTS, pivot_scores, tabulate_runs

STEPS = "mdl+drop-uncut"
SEED_COUNT = 20
C45, BAGGING, ADABOOST = METHODS = "c45", "bagging", "adaboost"
METRICS = {
    "accuracy": "Accuracy",
    "ppv": "Positive predictive value",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}


class Scores(NamedTuple):
    tables: dict[str, pd.DataFrame]  # By metric, in percent, as data sets x methods.
    max_gene_fraction: float  # The largest fraction of a data set's genes that `STEPS` selects.

    def find_best(self, dataset: str) -> set[str]:
        accuracy = self.tables["accuracy"].round(6).T[dataset]
        return {str(name) for name, value in accuracy.items() if value == accuracy.max()}

    def get_prostate_rates(self, method: str) -> list[int]:
        """Return sensitivity and specificity, rounded as in the paper."""
        return [round(self.tables[m][method]["prostate"]) for m in ("sensitivity", "specificity")]

    def is_best_on_average(self, method: str) -> bool:
        means = self.tables["accuracy"].mean()
        return all(means[method] > means.drop(method))


type Claims = dict[str, Callable[[Scores], bool]]
# These depend on bagging's bootstrap samples, so they are checked with `SEED_COUNT` seeds.
SEED_DEPENDENT_CLAIMS: Claims = {
    "The three methods tie on leukemia": lambda s: s.find_best("leukemia") == set(METHODS),
    "C4.5 wins on colon": lambda s: s.find_best("colon") == {C45},
    "Bagging wins on lung": lambda s: s.find_best("lung") == {BAGGING},
    "Bagging wins on prostate": lambda s: s.find_best("prostate") == {BAGGING},
    "Bagging wins on prostate outcome": lambda s: s.find_best("prostate-outcome") == {BAGGING},
    "Bagging and AdaBoost share the lead on breast": lambda s: (
        s.find_best("breast-as-published") == {BAGGING, ADABOOST}
    ),
    "Bagging and AdaBoost share the lead on CNS": lambda s: (
        s.find_best("cns") == {BAGGING, ADABOOST}
    ),
    "Bagging is best on average": lambda s: s.is_best_on_average(BAGGING),
    "On prostate, bagging calls everything tumour": lambda s: (
        s.get_prostate_rates(BAGGING) == [100, 0]
    ),
}
DETERMINISTIC_CLAIMS: Claims = {
    "On prostate, C4.5 and AdaBoost are equally accurate": lambda s: (
        s.tables["accuracy"][C45]["prostate"] == s.tables["accuracy"][ADABOOST]["prostate"]
    ),
    "Both have a specificity of 56% there": lambda s: (
        s.get_prostate_rates(C45)[1] == s.get_prostate_rates(ADABOOST)[1] == 56
    ),
    "Both have a sensitivity of 72% there": lambda s: (
        s.get_prostate_rates(C45)[0] == s.get_prostate_rates(ADABOOST)[0] == 72
    ),
    "The filter removes at least half of the genes": lambda s: s.max_gene_fraction <= 0.5,
}


def build_page(results: mbench.Results, compare: Callable[..., mbench.Results]) -> list[doc.Block]:
    bagging = compare(methods=[f"{BAGGING}:random_state={i + 1}" for i in range(SEED_COUNT)])
    totals = {name: len(dataset.genes) for name, dataset in results.datasets.items()}
    gene_rows = {name: [name, str(total)] for name, total in totals.items()}
    runs, verdicts = {}, []
    for run, leaky in RUNS.items():
        counts = _count_selected_genes(results, leaky)
        for name, total in totals.items():
            gene_rows[name].append(f"{counts[name]:.0f} ({counts[name] / total:.1%})")
        runs[run] = {metric: pivot_scores(results, STEPS, leaky, metric) for metric in METRICS}
        scores = Scores(runs[run], max(counts[name] / total for name, total in totals.items()))
        verdicts.append(_check_claims(scores, bagging, leaky))
    return [
        doc.Heading("Tan and Gilbert 2003", 1),
        doc.Paragraph(LEGEND),
        doc.Table(
            ["Claim", *map(str.capitalize, RUNS)],
            [[claim, *(column[claim] for column in verdicts)] for claim in verdicts[0]],
            "The claims of the paper's text",
            f"A claim about bagging holds if it does under most of {SEED_COUNT} seeds; the count "
            "follows.",
        ),
        doc.Table(
            ["Data set", "Genes", *map(str.capitalize, RUNS)],
            list(gene_rows.values()),
            f"Genes kept by {STEPS}",
            "Under cross-validation, the honest figure is the mean over the folds.",
        ),
        *(tabulate_runs(f"{METRICS[m]} (%)", {run: runs[run][m] for run in RUNS}) for m in METRICS),
    ]


def _count_selected_genes(results: mbench.Results, leaky: bool) -> dict[str, float]:
    return {
        key.dataset: fmean(len(fit.genes) for fit in predictions.fits if fit.genes is not None)
        for key, predictions in results.pipeline_predictions.items()
        if key.leaky == leaky and key.method == C45
    }


def _check_claims(scores: Scores, bagging: mbench.Results, leaky: bool) -> dict[str, str]:
    """Return each claim's verdict. `bagging` has one method per seed."""
    seeded = {metric: pivot_scores(bagging, STEPS, leaky, metric) for metric in METRICS}
    variants = [
        scores._replace(
            tables={m: scores.tables[m].assign(bagging=seeded[m][spec]) for m in METRICS}
        )
        for spec in bagging.study.methods
    ]
    counts = {claim: sum(map(check, variants)) for claim, check in SEED_DEPENDENT_CLAIMS.items()}
    verdicts = {c: f"{VERDICTS[n > SEED_COUNT / 2]} ({n}/{SEED_COUNT})" for c, n in counts.items()}
    return verdicts | {c: VERDICTS[check(scores)] for c, check in DETERMINISTIC_CLAIMS.items()}
