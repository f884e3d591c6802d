"""Cuts and scores against Weka's, which weka/record.py records."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import mbench
from mbench_genes.entropy import MDL, GainRatio, InfoGain

RECORDED = json.loads(
    gzip.decompress((Path(__file__).parent / "weka/answers.json.gz").read_bytes())
)


@pytest.mark.parametrize("name", RECORDED)
def test_all_columns_match_weka(name):
    case = RECORDED[name]
    if "X" in case:
        matrix, y = mbench.Matrix.from_array(np.array(case["X"]), case["levels"]), case["y"]
    else:
        matrix, y = (data := mbench.load(name)).to_matrix(), data.y
    ratios, gains, cuts = zip(*case["columns"], strict=True)
    assert any(cuts)
    assert [points.tolist() for points in MDL().fit(matrix, y).cuts_] == list(cuts)
    np.testing.assert_allclose(GainRatio().fit(matrix, y).scores_, ratios, rtol=0, atol=1e-10)
    np.testing.assert_allclose(InfoGain().fit(matrix, y).scores_, gains, rtol=0, atol=1e-10)


@pytest.mark.parametrize("name", ["colon", "lymphoma"])
def test_cancer_datasets_match_weka(name, shared, mirror):
    genes = json.loads((shared / f"weka/answers/{name}-genes.json").read_text())["genes"]
    data = mbench.load(name)
    cuts, scores = MDL().fit(data.X, data.y).cuts_, GainRatio().fit(data.X, data.y).scores_
    assert {str(j): points.tolist() for j, points in enumerate(cuts) if len(points)} == {
        j: gene["cuts"] for j, gene in genes.items()
    }
    assert scores[list(map(int, genes))] == pytest.approx(
        [gene["gain_ratio"] for gene in genes.values()], abs=1e-10
    )
