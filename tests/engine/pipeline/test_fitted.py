import numpy as np
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import generated
import mbench


def test_it_predicts_as_the_runner_does_on_the_same_training_rows():
    test = np.arange(60) >= 40
    data = generated.make_dataset(n=60, test=test)
    data.X[45::2, :3] = np.nan
    method, steps = "bagging:n_estimators=3/5", "random-genes:k=20+f-test:k=2/9"
    options = {"threshold": "balanced", "seed": 3}
    results = mbench.compare(data, methods=method, preprocess=steps, protocol="holdout", **options)
    pipeline = mbench.FittedPipeline(method, steps, **options).fit(data.X[~test], data.y[~test])
    [fit] = results.fits
    assert np.array_equal(pipeline.predict(data.X[test]), fit.predicted)
    assert pipeline.chosen_ == fit.chosen
    assert np.array_equal(pipeline.selected_genes_, fit.genes)


def test_it_is_a_scikit_learn_classifier():
    data = generated.make_dataset(signal=5)
    pipeline = clone(mbench.FittedPipeline("dlda", "f-test:k=2"))
    assert cross_val_score(pipeline, data.X, np.array(data.classes)[data.y]).mean() > 0.9
