import dataclasses

import numpy as np
import pytest

import generated
import mbench
from mbench.core.records import PANEL_SIZE, Variant
from mbench.pipeline.composition import add_normalization
from mbench.pipeline.resolution import resolve_spec

ONCE = {"protocol": "cv:folds=4,repeats=1"}


@pytest.mark.parametrize(
    ("chain", "always", "expected"),
    [
        ("none", False, "min-count+log-cpm"),
        ("f-test", False, "min-count+log-cpm+f-test"),
        ("f-test+rank", False, "min-count+log-cpm+f-test+rank"),
        ("standardize+rank", False, "min-count+log-cpm+standardize+rank"),
        ("min-count:count=5+mdl", False, "min-count:count=5+log-cpm+mdl"),
        ("log2+quantile+f-test", False, "log2+quantile+f-test"),
        ("log-cpm", False, "log-cpm"),
        ("rank", True, "min-count+log-cpm+rank"),
    ],
)
def test_normalisation_precedes_every_chain_without_its_own(chain, always, expected):
    specs = [resolve_spec("", text, "preprocessors", None) for text in (chain, "min-count+log-cpm")]
    candidates = add_normalization(*specs, always).candidates
    assert "+".join(each.canonical_spec for each in candidates) == expected


def test_sequencing_depth_scores_only_without_normalisation():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X = rng.negative_binomial(5, 5 / (5 + np.outer(1 + y, rng.lognormal(5, 1.5, 500))))
    study = {"methods": "dlda", "preprocess": "f-test:k=20", **ONCE}
    automatic, raw = (mbench.compare((X, y), normalize=n, **study) for n in (None, "none"))
    assert automatic.scores["balanced_accuracy"][0] < 0.7
    assert raw.scores["balanced_accuracy"][0] > 0.95


def test_the_panel_is_the_smallest_adequate_one():
    data = generated.make_dataset(n=80, p=300, signal=5)
    results = mbench.compare(data, methods="dlda", panel_sizes="50,2,10", **ONCE)
    [key] = results.keys
    assert {fit.chosen[PANEL_SIZE] for fit in results.pipeline_predictions[key].fits} == {2}
    panel, random = (
        results.get_variant_predictions(key, Variant(k, 2)) for k in ("panel", "random")
    )
    assert np.mean(panel.predicted == data.y) > 0.95
    assert np.mean(random.predicted == data.y) < 0.7


def test_covariates_are_not_drowned_by_thousands_of_genes(tmp_path):
    data = generated.make_dataset(n=100, p=2000, signal=0)
    age = 50 + 30 * data.y + np.random.default_rng(0).normal(0, 5, 100)
    annotations = {"age": [None, *map(str, age[1:])], "sex": ["f", "f", "m", "m"] * 25}
    data = dataclasses.replace(data, annotations=annotations, covariates=["age", "sex"])
    study = {"methods": "svm", "preprocess": "rank", "learning_curve": True, "figures": (), **ONCE}
    results = mbench.compare(data, **study, output=tmp_path)
    scores = results.scores.set_index("method")["balanced_accuracy"]
    assert scores[["svm", "covariates-only"]].min() > 0.95
    saved = mbench.open_results(tmp_path)
    genes_only = saved.get_variant_predictions(saved.keys[0], Variant("genes-only"))
    assert np.mean(genes_only.predicted == data.y) < 0.65
    resumed = mbench.compare(data, **study, output=tmp_path, resume=True)
    assert [fit.seconds for fit in resumed.fits] == [fit.seconds for fit in results.fits]


def test_calibration_gives_probabilities_and_keeps_the_predicted_classes():
    data = generated.make_dataset(classes=3, signal=3)
    study = {"methods": "svm:C=0.01/1", "preprocess": "none", **ONCE}
    plain, calibrated = (mbench.compare(data, calibrate=c, **study) for c in (False, True))
    assert plain.predictions["predicted"].equals(calibrated.predictions["predicted"])
    assert np.allclose(calibrated.predictions.filter(like="score_").sum(axis=1), 1)
    assert mbench.compare(data, metric="brier", **study).scores["brier"].notna().all()
