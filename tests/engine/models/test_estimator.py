import dataclasses
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import Normalizer, StandardScaler

import mbench
from generated import make_dataset
from mbench.pipeline.prevalence import compute_ppv, parse_prevalence
from saved_models import add_covariates, make_frame

NEW = make_frame(20, 40, seed=1).drop(columns="class")
PREDICT_ALL = """
import json, sys, numpy, mbench
X = numpy.load(sys.argv[1])
models = map(mbench.load_model, sys.argv[2:])
print(json.dumps([[m.predict(X).tolist(), m.predict_proba(X).tolist()] for m in models]))
"""


def test_saved_models_repeat_the_holdout_of_compare_in_a_new_process(fit, tmp_path):
    data = make_dataset(48, 110, classes=3, signal=2, test=np.arange(48) >= 33)
    data.X[::7, 1] = np.nan
    train = dataclasses.replace(
        data, X=data.X[:33], y=data.y[:33], samples=data.samples[:33], test=None
    )
    entries = mbench.Registry().entries["classifiers"]
    methods = [name for name, [entry] in entries.items() if entry.package == "microarray-bench"]
    cases = [{"method": name, "preprocess": "none"} for name in methods]
    cases += [
        {"method": "svm:C=0.001/1", "preprocess": "rank+f-test:k=3/9", "threshold": "balanced"},
        {"method": "bagging", "preprocess": "gain-ratio:k=9+mdl", "seed": 3},
        {"method": "logistic", "preprocess": "none", "panel_sizes": "3,9"},
    ]
    files = [tmp_path / f"{index}.mbench" for index in range(len(cases))]
    for file, options in zip(files, cases, strict=True):
        fit(train, **options).save(file)
    np.save(tmp_path / "X.npy", data.X[33:])
    command = [sys.executable, "-c", PREDICT_ALL, tmp_path / "X.npy", *files]
    outputs = json.loads(subprocess.check_output(command))
    for options, (predicted, probabilities) in zip(cases, outputs, strict=True):
        results = mbench.compare(data, protocol="holdout", calibrate=True, jobs=1, **options)
        [expected] = results.pipeline_predictions.values()
        assert predicted == [data.classes[code] for code in expected.predicted[0, 33:]], options
        np.testing.assert_allclose(probabilities, expected.scores[0, 33:], atol=1e-5)


def test_model_is_a_scikit_learn_classifier(fit):
    frame = make_frame(40, 10)
    X, y = frame.drop(columns="class"), np.where(frame["class"] == "a", 10, 2)
    model = fit(X, labels=y)
    assert is_classifier(model)
    assert model.classes_.tolist() == [2, 10]
    assert model.score(X, y) > 0.9
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == y).mean() > 0.9
    for other in (clone(model).fit(X, y), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(other.predict_proba(X), model.predict_proba(X))
    assert cross_val_score(mbench.Model("dlda"), X, y, cv=2, scoring="roc_auc").min() > 0.9
    assert clone(model).fit(X, y, groups=np.arange(40) % 20).card_.group_count == 20


def test_labels_from_a_column_keep_their_type(fit):
    frame = make_frame().assign(**{"class": np.arange(30) % 2 == 1})
    assert fit(frame, label="class").predict(frame).dtype == bool


@pytest.mark.parametrize(
    "options",
    [{"method": "ensemble"}, {"preprocess": "quantile+f-test:k=5"}, {"method": "knn"}],
    ids=str,
)
def test_result_depends_only_on_the_sample_and_its_gene_names(fit, options):
    model = fit(**options)
    expected = model.predict_frame(NEW)
    for frame in (NEW.T, NEW.iloc[:, ::-1].assign(other=1.0), NEW.rename(columns=str.upper)):
        pd.testing.assert_frame_equal(model.predict_frame(frame), expected)
    singles = [NEW.iloc[[0]], NEW.iloc[1], NEW.iloc[[2]].T]
    actual = pd.concat(map(model.predict_frame, singles), ignore_index=True)
    pd.testing.assert_frame_equal(actual, expected[:3])


@pytest.mark.parametrize(
    ("steps", "required_count", "mixing_step"),
    [
        ("log2+standardize+f-test:k=5", 5, None),
        ("f-test:k=9+rank+f-test:k=5", 9, "rank"),
        ("log-cpm+f-test:k=5", 40, "log-cpm"),
        ([StandardScaler(), "f-test:k=5"], 5, None),
        ([Normalizer(), "f-test:k=5"], 40, "Normalizer"),
    ],
    ids=str,
)
def test_model_needs_only_the_genes_that_it_depends_on(
    fit_directly, steps, required_count, mixing_step
):
    model = fit_directly("dlda", steps)
    assert (len(model.genes_), model.genes_["used"].sum()) == (required_count, 5)
    assert model.card_.genes.mixing_step == mixing_step
    expected = model.predictor_.pipeline.classify(mbench.Matrix.from_array(NEW.to_numpy())).scores
    np.testing.assert_allclose(model.predict_proba(NEW[model.genes_["gene"]]), expected)


def test_tree_needs_only_the_genes_in_its_nodes(fit):
    model = fit(method="c45")
    assert 0 < len(genes := model.genes_["gene"]) < 5
    assert model.predict(NEW[genes]).tolist() == model.predict(NEW).tolist()


def test_weights_point_to_the_informative_genes(fit):
    weights = fit(method="svm").genes_.set_index("gene")["weight_b"][:2]
    assert weights["g0"] < 0 < weights["g1"]


def test_few_absent_genes_are_imputed_and_many_are_an_error(fit, caplog):
    model, means = fit(), make_frame(40, 40)[["g7", "g8"]].mean()
    actual = model.predict_proba(NEW.drop(columns=["g7", "g8"]))
    np.testing.assert_allclose(actual, model.predict_proba(NEW.assign(**means)))
    assert "'g7', 'g8'" in caplog.text
    with pytest.raises(mbench.InputError) as error:
        model.predict(NEW.iloc[:, :30])
    assert len(error.value.value) == 10


def test_absent_used_genes_are_an_error_among_many_required(fit):
    with pytest.raises(mbench.InputError) as error:
        fit(preprocess="rank+f-test:k=2").predict(NEW.drop(columns="g0"))
    assert error.value.value == ["g0"]


@pytest.mark.parametrize("steps", ["none", "f-test:k=10", "f-test:k=2"])
@pytest.mark.parametrize("row_count", [1, 20])
def test_another_scale_is_an_error(fit, steps, row_count):
    raw = make_frame(40, 40)
    raw[NEW.columns] = 2 ** raw[NEW.columns]
    for train, new in ((None, 2**NEW), (raw, NEW)):
        with pytest.raises(mbench.InputError, match="another scale"):
            fit(train, preprocess=steps).predict(new[:row_count])


def test_ranks_take_any_scale(fit):
    model = fit(preprocess="rank")
    pd.testing.assert_frame_equal(model.predict_frame(2**NEW), model.predict_frame(NEW))


def test_counts_are_normalised_and_their_logarithms_refused(fit):
    frame = make_frame(40, 300, signal=2)
    X = pd.DataFrame(np.random.default_rng(0).poisson(2 ** (frame.iloc[:, :-1] - 5)))
    X = X.set_axis(frame.index).set_axis(frame.columns[:-1], axis=1)
    model = fit(X, labels=frame["class"])
    assert "log-cpm" in model.card_.steps
    np.testing.assert_allclose(model.predict_proba(X * 7), model.predict_proba(X))
    with pytest.raises(mbench.InputError, match="another scale"):
        model.predict(np.log2(X + 1))


def test_only_distant_samples_are_flagged(fit):
    new = make_frame(200, 40, seed=2).drop(columns="class")
    new.iloc[0] += 6
    new.iloc[1] = new.iloc[1].to_numpy()[::-1]
    new.iloc[2] = np.nan
    flags = fit().predict_frame(new)["out_of_distribution"]
    assert flags[:3].all()
    assert flags[3:].mean() < 0.02


def test_nominal_genes_are_matched_by_level(fit):
    data = make_dataset(40, 3, signal=0)
    data.X[:, 0] = data.y
    model = fit(dataclasses.replace(data, categories={0: ["T", "A"]}), method="naive-bayes")
    new = pd.DataFrame({"g0": ["A", "T", "A"], "g1": 0.1, "g2": -0.1})
    assert model.predict(new).tolist() == ["c1", "c0", "c1"]


def test_covariates_are_required_and_used(fit):
    train, new = (add_covariates(make_frame(60, 30, seed=s, signal=0), s) for s in (0, 1))
    model = fit(train, covariates="age,sex")
    assert model.score(new.drop(columns="class"), new["class"]) > 0.8
    assert model.predict(new[:1].assign(sex="other", age=70)).tolist() == ["b"]
    with pytest.raises(mbench.InputError):
        model.predict(new.drop(columns="age"))


def test_prevalence_multiplies_the_odds_and_keeps_the_class(fit):
    model = fit(make_frame(40, 40, signal=1.5), positive="b")
    before, predicted = model.predict_proba(NEW), model.predict(NEW)
    for prevalence in (0.1, "10%", "a=0.9", {"a": 0.9, "b": 0.1}):
        after = model.set_params(prevalence=prevalence).predict_proba(NEW)
        np.testing.assert_allclose(after[:, 1] / after[:, 0], before[:, 1] / before[:, 0] / 9)
    assert model.predict(NEW).tolist() == predicted.tolist()


@pytest.mark.parametrize("value", [0.1, "a=1", "a=0.5,b=0.6", "c=0.5", "a=x", "a=nan", [0.5]])
def test_invalid_prevalence(fit, value):
    with pytest.raises(mbench.InputError) as error:
        parse_prevalence(value, fit().card_)
    assert error.value.parameter == "prevalence"


def test_ppv_equals_the_precision_of_reweighted_samples(fit):
    performance = fit(make_frame(90, 12, 3, signal=1.2)).card_.performance
    prevalence, confusion = np.array([0.7, 0.2, 0.1]), performance.confusion
    truth, predicted = np.indices((3, 3)).reshape(2, -1)
    weights = (confusion * (prevalence / confusion.sum(axis=1))[:, None]).ravel()
    expected = precision_score(truth, predicted, average=None, sample_weight=weights)
    value, low, high = compute_ppv(performance, prevalence).T
    np.testing.assert_allclose(value, expected)
    assert ((low <= value) & (value <= high)).all()


def test_refit_takes_objects_and_corrects_for_the_choice():
    frame, methods = (
        make_frame(40, 30, signal=0),
        {"lr": LogisticRegression(max_iter=999), "knn": "knn"},
    )
    methods |= {name: name for name in ("dlda", "ridge", "c45")}
    options = {"preprocess": "none", "protocol": "cv:folds=2,repeats=1", "jobs": 1}
    results = mbench.compare(frame, methods=methods, **options)
    scores, performance = results.scores, (model := results.refit()).card_.performance
    assert performance.metrics["balanced_accuracy"][0] == scores["balanced_accuracy"].max()
    assert (performance.candidate_count, performance.beats_chance) == (5, False)
    assert performance.optimism > 0
    assert "no better than chance" in model.render()
    X = frame.drop(columns="class")
    expected = LogisticRegression(max_iter=999).fit(X, frame["class"]).predict(NEW[X.columns])
    assert results.refit("lr").predict(NEW).tolist() == expected.tolist()
    frame.iloc[0, 0] += 1
    with pytest.raises(mbench.InputError) as error:
        results.refit()
    assert error.value.parameter == "data"


@pytest.mark.parametrize(
    ("options", "parameter"),
    [({"method": ["svm", "knn"]}, "method"), ({"protocol": "cross-study"}, "protocol")],
)
def test_model_has_one_pipeline_and_one_training_set(fit, options, parameter):
    with pytest.raises(mbench.InputError) as error:
        fit(**options)
    assert error.value.parameter == parameter


@pytest.mark.parametrize("calibrate", [False, True])
def test_card_gives_losses_only_of_calibrated_probabilities(calibrate):
    options = {"preprocess": "none", "protocol": "cv:folds=2,repeats=1", "calibrate": calibrate}
    model = mbench.compare(make_frame(40, 30), methods="knn", **options).refit()
    assert ("Brier" in model.render()) == calibrate
