"""A case of methods.py as a scikit-learn script: python methods_peer.py CASE DIRECTORY.

The directory holds an .npz file for each data set, with X, y and repeats x samples folds. It prints
the seconds of each set as JSON, after its worker processes have started.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeClassifierCV
from sklearn.model_selection import GridSearchCV, cross_val_score, permutation_test_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

METRIC = "balanced_accuracy"


def create_models(case, gene_count):
    svm = StandardScaler(), SVC(kernel="linear")
    five = {
        "svm": svm,
        "ridge": (StandardScaler(), RidgeClassifierCV(gene_count * np.logspace(-3, 2, 11))),
        "knn": (StandardScaler(), KNeighborsClassifier()),
        "naive-bayes": (GaussianNB(),),
        "shrunken-centroids": (NearestCentroid(shrink_threshold=1.0),),
    }
    grid = {"selectkbest__k": [10, 50, 200], "svc__C": [0.01, 0.1, 1]}
    penalties = 1 / (gene_count * np.logspace(1.5, -3, 10))
    models = five | {
        "logistic": (StandardScaler(), LogisticRegression(max_iter=1000)),
        "logistic-cv": (StandardScaler(), LogisticRegressionCV(Cs=penalties, max_iter=1000)),
        "tuned": (GridSearchCV(make_pipeline(SelectKBest(), *svm), grid, scoring=METRIC),),
        "permutations": svm,
    }
    return [make_pipeline(*models[name]) for name in (five if case == "together" else [case])]


def time_dataset(case, file):
    with np.load(file) as arrays:
        X, y, folds = arrays["X"], arrays["y"], arrays["folds"]
    splits = [(np.where(f != k)[0], np.where(f == k)[0]) for f in folds for k in np.unique(f)]
    options, start = {"cv": splits, "scoring": METRIC, "n_jobs": 2}, time.perf_counter()
    for model in create_models(case, X.shape[1]):
        if case == "permutations":
            permutation_test_score(model, X, y, n_permutations=99, **options)
        else:
            cross_val_score(model, X, y, error_score="raise", **options)
    return time.perf_counter() - start


if __name__ == "__main__":
    cross_val_score(create_models("svm", 1)[0], np.eye(40), np.arange(40) % 2, cv=20, n_jobs=2)
    files = sorted(Path(sys.argv[2]).glob("*.npz"))
    print(json.dumps({file.stem: time_dataset(sys.argv[1], file) for file in files}))
