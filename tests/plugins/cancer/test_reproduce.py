import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mbench.cli import run
from mbench_cancer.papers import hu2006

PAGE = Path(__file__).parents[3] / "docs/reproduction.md"


def run_reproduce(paper, output_directory, capsys):
    assert run(["reproduce", paper, "-o", str(output_directory), "--no-figures"]) == 0
    assert (output_directory / "reproduction.md").read_text() in PAGE.read_text()
    return capsys.readouterr().out


def compare_with_weka(shared, paper, output_directory):
    """Return whether each prediction of a deterministic method equals Weka's."""
    predictions = pd.read_csv(output_directory / "predictions.csv", low_memory=False)
    actual = dict(list(predictions.groupby(["dataset", "preprocess", "leaky", "method"])))
    matches = []
    for answer in map(
        json.loads, (shared / f"weka/answers/{paper}.jsonl").read_text().splitlines()
    ):
        for method in {"c45", "adaboost", "libsvm"} & set(answer["predicted"]):
            rows = actual[answer["dataset"], answer["preprocess"], answer["leaky"], method]
            expected = np.array(answer["predicted"][method])
            assert sorted(rows["row"]) == np.flatnonzero(expected >= 0).tolist()
            matches += list(rows["predicted"] == np.array(answer["classes"])[expected[rows["row"]]])
    return matches


def test_hu2006(mirror, shared, tmp_path, capsys):
    stdout = run_reproduce("hu2006", tmp_path, capsys)
    matches = compare_with_weka(shared, "hu2006", tmp_path)
    assert len(matches) == 733 * 3 * 3
    assert np.mean(matches) >= 0.998
    assert "18 of the 21 cells" in " ".join(stdout.split())
    assert re.findall(r"^Table (\d):", stdout, re.MULTILINE) == list("234567")
    assert max(map(len, stdout.splitlines())) <= 80


def test_tan2003(mirror, shared, tmp_path, capsys):
    stdout = run_reproduce("tan2003", tmp_path, capsys)
    assert np.mean(compare_with_weka(shared, "tan2003", tmp_path)) >= 0.998
    assert re.search(
        r"mean +reproduced \(leaky\) +82.8 +\S+ +85.0\n +honest +68.9 +\S+ +64.7", stdout
    )
    assert re.search(r"C4.5 wins on colon +holds \(\d+/20\)", stdout)
    assert re.search(r"sensitivity of 72% there +fails", stdout)


@pytest.mark.parametrize(
    ("pair", "sign", "wilcoxon"),
    [
        (("Forest", "C4.5"), 0.0625, 0.0625),
        (("Bagging", "C4.5"), 0.109375, 0.03125),
        (("Forest", "Bagging"), 0.0625, 0.148438),
        (("C4.5", None), 0.0625, 0.039063),
        (("LibSVM", None), 0.015625, 0.015625),
    ],
)
def test_exact_p_values_of_the_published_tables(pair, sign, wilcoxon):
    p_values = [
        hu2006.PUBLISHED.compute_p_value(test, *pair) for test in (hu2006.SIGN, hu2006.WILCOXON)
    ]
    assert p_values == pytest.approx([sign, wilcoxon], abs=1e-6)


def test_published_tables_have_the_printed_means():
    assert hu2006.PUBLISHED.preprocessed.mean().round(1).tolist() == [89.6, 94.8, 94.1, 93.2, 88.3]
    assert hu2006.PUBLISHED.raw.mean().round(1).tolist() == [75.3, 78.5, 76.7, 79.6, 67.1]
