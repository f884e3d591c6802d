"""Reproduces Tables 2 to 7 and the conclusions of Hu et al. 2006."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

import mbench
from mbench import document as doc
from mbench_cancer.papers.common import HONEST, LEGEND, RUNS, VERDICTS, pivot_scores, tabulate_runs

ALPHA = 0.05
STEPS = "gain-ratio+mdl"
METHODS = C45, FOREST, ADABOOST, BAGGING, LIBSVM = "C4.5", "Forest", "AdaBoost", "Bagging", "LibSVM"
ENSEMBLES = FOREST, ADABOOST, BAGGING
DETERMINISTIC = [C45, ADABOOST, LIBSVM]

TABLE_2 = {
    "breast-as-published": (84.5, 88.7, 90.7, 85.6, 72.2),
    "lung": (98.3, 99.5, 98.3, 97.8, 100.0),
    "lymphoma": (74.5, 93.6, 89.4, 89.4, 55.3),
    "leukemia": (88.9, 98.6, 95.8, 95.8, 100.0),
    "colon": (88.7, 83.9, 90.3, 90.3, 90.3),
    "ovarian": (96.8, 99.2, 98.8, 98.0, 100.0),
    "prostate-outcome": (95.2, 100.0, 95.2, 95.2, 100.0),
}
TABLE_5 = {
    "breast-as-published": (62.9, 61.9, 61.9, 66.0, 52.6),
    "lung": (95.0, 98.3, 96.1, 97.2, 82.9),
    "lymphoma": (78.7, 80.9, 85.1, 85.1, 55.3),
    "leukemia": (79.2, 86.1, 87.5, 86.1, 65.3),
    "colon": (82.3, 75.8, 77.4, 82.3, 64.5),
    "ovarian": (95.7, 94.1, 95.7, 97.6, 87.0),
    "prostate-outcome": (33.3, 52.4, 33.3, 42.9, 61.9),
}
# The printed sign and Wilcoxon p-values. A baseline of None is the same method on raw data.
type PrintedPValues = dict[tuple[str, str | None], tuple[str, str]]
TABLES_3_AND_4: PrintedPValues = {
    (FOREST, C45): ("0.063", "<=0.05"),
    (ADABOOST, C45): ("0.031", "0.005"),
    (BAGGING, C45): ("0.11", "0.025"),
    (LIBSVM, C45): ("0.23", "0.5"),
    (FOREST, ADABOOST): ("0.63", "0.2-0.3"),
    (FOREST, BAGGING): ("0.0088", "0.1-0.2"),
    (ADABOOST, BAGGING): ("0", "0.091"),
    (LIBSVM, FOREST): ("0.34", "0.4-0.5"),
    (LIBSVM, ADABOOST): ("0.34", "0.4-0.5"),
    (LIBSVM, BAGGING): ("0.34", "0.4-0.5"),
}
TABLES_6_AND_7: PrintedPValues = {
    (C45, None): ("0.0625", "0.025"),
    (FOREST, None): ("0.0078", "0.005"),
    (ADABOOST, None): ("0.0078", "0.005"),
    (BAGGING, None): ("0.0078", "0.005"),
    (LIBSVM, None): ("0.0156", "0.01"),
}
SIGN, WILCOXON = 0, 1


class Accuracies(NamedTuple):
    """Accuracy in percent, as data sets x methods, with and without preprocessing."""

    preprocessed: pd.DataFrame
    raw: pd.DataFrame

    def compute_p_value(self, test: int, method: str, baseline: str | None = None) -> float:
        """Test one-sidedly whether `method` exceeds `baseline`, by default itself on raw data."""
        other = self.raw[method] if baseline is None else self.preprocessed[baseline]
        run_test = (mbench.sign_test, mbench.wilcoxon_test)[test]
        return run_test(self.preprocessed[method], other, "greater")

    def is_better(self, test: int, method: str, baseline: str | None = None) -> bool:
        return self.compute_p_value(test, method, baseline) <= ALPHA

    def is_below_ensembles(self, method: str) -> bool:
        means = self.preprocessed.mean()
        return all(means[ensemble] > means[method] for ensemble in ENSEMBLES)


PUBLISHED = Accuracies(*(pd.DataFrame(table, index=METHODS).T for table in (TABLE_2, TABLE_5)))
CONCLUSIONS: dict[str, Callable[[Accuracies], bool]] = {
    "Every ensemble has a higher mean than C4.5": lambda a: a.is_below_ensembles(C45),
    "Every ensemble has a higher mean than LibSVM": lambda a: a.is_below_ensembles(LIBSVM),
    "Every ensemble beats C4.5 (Wilcoxon)": lambda a: all(
        a.is_better(WILCOXON, method, C45) for method in ENSEMBLES
    ),
    "AdaBoost alone beats C4.5 (sign test)": lambda a: (
        [method for method in METHODS[1:] if a.is_better(SIGN, method, C45)] == [ADABOOST]
    ),
    "Forest and AdaBoost beat bagging (sign test)": lambda a: (
        a.is_better(SIGN, FOREST, BAGGING) and a.is_better(SIGN, ADABOOST, BAGGING)
    ),
    "Neither test separates LibSVM from another method": lambda a: (
        not any(
            a.is_better(test, LIBSVM, method) or a.is_better(test, method, LIBSVM)
            for test in (SIGN, WILCOXON)
            for method in METHODS[:-1]
        )
    ),
    "Preprocessing raises every method's mean": lambda a: all(a.preprocessed.mean() > a.raw.mean()),
    "It helps all five (Wilcoxon)": lambda a: all(a.is_better(WILCOXON, m) for m in METHODS),
    "It helps all but C4.5 (sign test)": lambda a: all(a.is_better(SIGN, m) for m in METHODS[1:]),
}


def build_page(results: mbench.Results, compare: Callable[..., mbench.Results]) -> list[doc.Block]:
    def pivot_accuracy(steps: str, leaky: bool) -> pd.DataFrame:
        return pivot_scores(results, steps, leaky, "accuracy").set_axis(list(METHODS), axis=1)

    def tabulate_tests(caption: str, test: int, printed: PrintedPValues) -> doc.Table:
        rows = [_build_test_row(runs, test, *pair, texts[test]) for pair, texts in printed.items()]
        return doc.Table(["Pair", "Printed", "Exact", *map(str.capitalize, RUNS)], rows, caption)

    raw = pivot_accuracy("none", False)
    runs = {"published": PUBLISHED}
    runs |= {run: Accuracies(pivot_accuracy(STEPS, leaky), raw) for run, leaky in RUNS.items()}
    preprocessed = {run: accuracies.preprocessed for run, accuracies in runs.items()}
    equal = (raw.round(1) == PUBLISHED.raw)[DETERMINISTIC].to_numpy()
    return [
        doc.Heading("Hu et al. 2006", 1),
        doc.Paragraph(_format_summary(runs)),
        doc.Paragraph(LEGEND),
        _tabulate_conclusions(runs),
        tabulate_runs(f"Table 2: accuracy (%) after {STEPS}", preprocessed),
        tabulate_tests("Table 3: sign test between methods", SIGN, TABLES_3_AND_4),
        tabulate_tests("Table 4: Wilcoxon test between methods", WILCOXON, TABLES_3_AND_4),
        tabulate_runs(
            "Table 5: accuracy (%) on raw data",
            {"published": PUBLISHED.raw, "reproduced": raw},
            f"Nothing can leak here, so the reproduced figure is the honest one. {equal.sum()} of "
            f"the {equal.size} cells of the deterministic methods equal the printed ones.",
        ),
        tabulate_tests("Table 6: sign test, preprocessed against raw", SIGN, TABLES_6_AND_7),
        tabulate_tests(
            "Table 7: Wilcoxon test, preprocessed against raw", WILCOXON, TABLES_6_AND_7
        ),
        doc.Paragraph(
            "The tests are the paper's: one-sided, in the direction that its figures favour, with "
            "ties dropped and no adjustment for their number. 'Exact' is the test on the paper's "
            "own Tables 2 and 5. Seven data sets cannot give less than 0.0078."
        ),
    ]


def _format_summary(runs: dict[str, Accuracies]) -> str:
    leaky, honest = (float((runs[r].preprocessed - runs[r].raw).to_numpy().mean()) for r in RUNS)
    valid_count = sum(check(runs[HONEST]) for check in CONCLUSIONS.values())
    return (
        f"Fitted as in the paper, preprocessing raises mean accuracy by {leaky:.1f} points; fitted "
        f"inside the folds, by {honest:.1f}. The other {leaky - honest:.1f} are leakage. "
        f"In-fold selection leaves {valid_count} of the paper's {len(CONCLUSIONS)} conclusions."
    )


def _tabulate_conclusions(runs: dict[str, Accuracies]) -> doc.Table:
    return doc.Table(
        ["Conclusion", *map(str.capitalize, runs)],
        [[text, *(VERDICTS[check(runs[r])] for r in runs)] for text, check in CONCLUSIONS.items()],
        "The paper's conclusions",
        f"'Published' checks each on the paper's own Tables 2 and 5, by exact tests at {ALPHA}. "
        "Forest and bagging are random, so a close verdict can turn with --seed.",
    )


def _build_test_row(
    runs: dict[str, Accuracies], test: int, method: str, baseline: str | None, printed: str
) -> list[doc.Text]:
    if baseline:  # Test in the direction that the published accuracies favour.
        pairs = (method, baseline), (baseline, method)
        method, baseline = min(pairs, key=lambda pair: PUBLISHED.compute_p_value(test, *pair))
    p_values = [accuracies.compute_p_value(test, method, baseline) for accuracies in runs.values()]
    cells = [doc.strong(doc.p_value(p)) if p <= ALPHA else doc.p_value(p) for p in p_values]
    return [f"{method} > {baseline or 'raw'}", printed, *cells]
