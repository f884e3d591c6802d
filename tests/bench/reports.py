"""Statistics and reports, by command and from Python: python tests/bench/reports.py [CASE]..."""

import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from synthetic import make_expression_dataset
from timing import MBENCH, print_header, print_row, select_cases, time_median

import mbench


def stats(directory, sets, methods):
    scores = np.random.default_rng(0).uniform(0.6, 0.9, (sets, methods)).round(3)
    frame = pd.DataFrame(scores).add_prefix("method").add_prefix("set", axis=0)
    frame.to_csv(file := directory / "scores.csv", index_label="dataset")
    return ["stats", file], lambda: mbench.compare_scores(frame)


def report(directory, sets, methods):
    """Every file of the output directory, figures included, from a saved 5 x 10-fold run."""
    data = [make_expression_dataset(60, 500, seed=seed, name=f"set{seed}") for seed in range(sets)]
    specs = [f"knn:n_neighbors={k + 1}" for k in range(methods)]
    run, out = directory / "run", directory / "out"
    mbench.compare(data, methods=specs, preprocess="f-test", output=run, force=True)
    return (
        ["report", run, "-o", out, "--force"],
        lambda: mbench.save_results(mbench.open_results(run), out, force=True),
    )


CASES = {"stats": (stats, (7, 5), (100, 30)), "report": (report, (1, 2), (9, 30))}

if __name__ == "__main__":
    print_header("Case", "Data sets x methods", "Command (s)", "Python (s)")
    for name, (case, *sizes) in select_cases(CASES).items():
        for sets, methods in sizes:
            with tempfile.TemporaryDirectory() as temporary:
                arguments, call = case(Path(temporary), sets, methods)
                python = min(timeit.repeat(call, number=1, repeat=2))
                print_row(name, f"{sets} x {methods}", time_median([MBENCH, *arguments], 3), python)
