"""A run saved by mbench 0.1.0 opens, merges and resumes."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import mbench

RELEASED = Path(__file__).with_name("released") / "0.1.0"
STUDY = {"preprocess": "f-test:k=20", "protocol": "cv:folds=2,repeats=1", "figures": ()}


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "saved")


def list_versions(results):
    return {key.method: code.method[0].source.split()[0] for key, code in results.code.items()}


def test_a_new_method_joins_and_finished_results_keep_their_version(saved):
    before = mbench.open_results(saved)
    resumed = mbench.compare(output=saved, resume=True, methods="knn", figures=())
    assert {fit.seconds for fit in resumed.fits[:4]} == {fit.seconds for fit in before.fits}
    current = resumed.versions["mbench"].split(" and ")[1]
    expected = {"svm": "0.1.0", "c45": "0.1.0", "knn": current}
    assert list_versions(resumed) == list_versions(mbench.open_results(saved)) == expected
    assert not mbench.compare(output=saved, resume=True, figures=()).failed


def test_it_merges_with_a_new_run(saved, tmp_path):
    mbench.compare("leukemia-38", methods=["svm", "knn"], output=tmp_path / "new", **STUDY)
    merged = mbench.open_results(saved, tmp_path / "new")
    assert list_versions(merged)["svm"] == "0.1.0"
    together = mbench.compare("leukemia-38", methods=["svm", "c45", "knn"], **STUDY)
    assert_frame_equal(merged.predictions, together.predictions)
    expected = pd.read_csv(saved / "scores.csv")["balanced_accuracy"].tolist()
    assert together.scores["balanced_accuracy"][:2].tolist() == pytest.approx(expected)


def test_old_and_new_folds_of_one_pipeline_are_not_mixed(saved):
    lines = (saved / "fits.jsonl").read_bytes().splitlines(keepends=True)
    (saved / "fits.jsonl").write_bytes(b"".join(lines[:-1]))
    with pytest.raises(mbench.InputError) as raised:
        mbench.compare(output=saved, resume=True)
    assert raised.value.value == ("leukemia-38", "f-test:k=20", False, "c45")
