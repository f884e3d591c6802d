import inspect

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import generated
import mbench
from mbench.config.study import OPTIONS, READING_OPTIONS
from mbench.pipeline.resolution import resolve_spec


def test_third_party_estimators_predict_as_in_scikit_learn():
    data = generated.make_dataset(classes=3)
    data.X[::7, ::3] = np.nan
    results = mbench.compare(
        data,
        methods={"object": GaussianNB(), "path": "sklearn.naive_bayes.GaussianNB"},
        preprocess={"best": SelectKBest(k=4)},
        protocol="cv:folds=4,repeats=1",
        jobs=1,
    )
    pipeline = make_pipeline(SimpleImputer(), SelectKBest(k=4), GaussianNB())
    for predictions in results.pipeline_predictions.values():
        folds = PredefinedSplit(predictions.fold[0])
        expected = cross_val_predict(pipeline, data.X, data.y, cv=folds, method="predict_proba")
        assert np.allclose(predictions.scores[0], expected)
        assert all(len(fit.genes) == 4 for fit in predictions.fits)
    assert "filled with the training rows' mean" in results.leaderboard()


def test_the_defaults():
    results = mbench.compare(generated.make_dataset(n=20, p=5))
    assert list(results.study.methods) == [
        "c45",
        "bagging",
        "adaboost",
        "random-forest",
        "svm",
        "ensemble",
    ]
    assert list(results.study.preprocess) == ["none", "gain-ratio+mdl"]
    assert str(results.datasets["made"].protocol) == "cv:folds=10,repeats=5"
    assert len(results.predictions) == 6 * 2 * 5 * 20
    assert results._repr_markdown_() == results.leaderboard()


def test_all_is_every_installed_classifier():
    results = mbench.compare(generated.make_dataset(), methods="all", protocol="holdout")
    assert {"c45", "majority", "elastic-net", "libsvm"} < set(results.study.methods)
    assert not results.failed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "svm:c=1"}, "Did you mean 'C'"),
        ({"methods": "svm:C=-1"}, "C must be"),
        ({"methods": "sklearn.svm.SVC:C=-1"}, "'C' parameter"),
        ({"methods": "sklearn.linear_model.Ridge"}, "regressor"),
        ({"methods": "sklearn.cluster.KMeans"}, "clusterer"),
        ({"methods": "os.getcwd"}, "estimator class"),
        ({"methods": "sklearn.naive_bayes.GausianNB"}, "Did you mean 'GaussianNB'"),
        ({"methods": "my_method.py"}, "plugin"),
        ({"preprocess": "gain-ration"}, "Did you mean 'gain-ratio'"),
        ({"method_s": "svm"}, "Did you mean 'methods'"),
    ],
)
def test_an_invalid_spec_is_explained_before_any_fit(options, message):
    with pytest.raises(mbench.InputError, match=message):
        mbench.compare(generated.make_dataset(), **options)


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"figures": None}, "figures"),
        ({"reference": "knn"}, "reference"),
        ({"metric": "auc", "protocol": "loo"}, "protocol"),
        ({"metric": "ppv"}, "positive"),
        ({"metric": "aux"}, "metric"),
        ({"jobs": 0}, "jobs"),
        ({"resume": True}, "output"),
    ],
)
def test_an_invalid_option_is_named_as_a_python_parameter(options, parameter):
    with pytest.raises(mbench.InputError) as raised:
        mbench.compare(generated.make_dataset(), **options)
    assert raised.value.parameter == parameter
    assert parameter in str(raised.value)
    assert "--" not in str(raised.value)


def test_compare_and_load_list_and_document_every_option():
    for function, names in ((mbench.compare, OPTIONS), (mbench.load, READING_OPTIONS)):
        assert set(names) <= set(inspect.signature(function).parameters)
        assert [name for name in names if f"\n{name} : " not in function.__doc__] == []


def test_a_missing_bin_stays_missing_in_a_frame():
    data = generated.make_dataset(signal=5)
    data.X[0, 0] = np.nan
    [mdl] = mbench.make_steps("mdl")
    frame = mdl.set_output(transform="pandas").fit_transform(data.X, data.y)
    assert np.array_equal(
        np.asarray(frame, float),
        mdl.set_output(transform="default").transform(data.X),
        equal_nan=True,
    )


@pytest.mark.parametrize(
    ("step", "leaks"),
    [
        ("feature_selection.SelectKBest:k=3", True),
        ("cross_decomposition.PLSRegression", True),
        ("preprocessing.TargetEncoder", True),
        ("decomposition.PCA", False),
        ("feature_selection.VarianceThreshold", False),
    ],
)
def test_which_of_scikit_learns_steps_use_the_labels(step, leaks):
    spec = resolve_spec(step, f"sklearn.{step}", "preprocessors", mbench.Registry())
    assert spec.can_leak == leaks


def test_a_parameter_that_is_not_stored_is_named():
    class Slip(GaussianNB):
        def __init__(self, k=3):
            self.n = k

    with pytest.raises(mbench.InputError, match="must store each parameter"):
        mbench.compare(generated.make_dataset(), methods=Slip)


def test_public_signatures_can_be_inspected():
    public = [getattr(mbench, name) for name in mbench.__all__]
    public += [getattr(c, name) for c in filter(inspect.isclass, public) for name in vars(c)]
    signatures = {f.__qualname__: inspect.signature(f) for f in filter(inspect.isfunction, public)}
    assert "about" in signatures["Table.from_matrix"].parameters
