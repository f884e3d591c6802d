"""Tables and text shared by the reproduction pages."""

import pandas as pd

import mbench
from mbench import document as doc

REPRODUCED, HONEST = "reproduced (leaky)", "honest"
RUNS = {REPRODUCED: True, HONEST: False}  # The `leaky` flag of each run.
VERDICTS = {True: "holds", False: "fails"}
LEGEND = (
    "The paper's figures come near only when its preprocessing is fitted on all samples, test "
    "rows included. That run is marked 'reproduced (leaky)', and its scores are inflated. "
    "'Honest' fits the preprocessing on training rows only."
)


def pivot_scores(results: mbench.Results, steps: str, leaky: bool, metric: str) -> pd.DataFrame:
    """Return `metric` in percent as data sets x methods, in the study's order."""
    scores = results.scores
    rows = scores[(scores["preprocess"] == steps) & (scores["leaky"] == leaky)]
    table = rows.pivot(index="dataset", columns="method", values=metric)
    return 100 * table.loc[list(results.datasets), list(results.study.methods)]


def tabulate_runs(caption: str, runs: dict[str, pd.DataFrame], note: str = "") -> doc.Table:
    """Build a table with one row per run, for each data set and for their mean."""
    first = next(iter(runs.values()))
    rows: list[list[doc.Text]] = []
    for name in (*first.index, "mean"):
        for index, (run, table) in enumerate(runs.items()):
            scores = table.mean(skipna=False) if name == "mean" else table.loc[name]
            cells = [doc.decimal(score, 1) for score in scores.to_numpy()]
            rows.append(["" if index else name, doc.warning(run) if RUNS.get(run) else run, *cells])
    return doc.Table(["Data set", "Run", *first.columns], rows, caption, note, keys=2)
