"""A study as a scikit-learn script would run it: python sklearn_peer.py hu|forest DIRECTORY.

The directory holds an .npz file for each data set, with X, y and each sample's fold.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

TREE = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2)
STUDIES = {
    "hu": [
        TREE,
        BaggingClassifier(TREE, n_estimators=10),
        AdaBoostClassifier(TREE, n_estimators=10),
        RandomForestClassifier(10, criterion="entropy", max_features="log2"),
        SVC(gamma="auto"),
    ],
    "forest": [RandomForestClassifier(500, criterion="entropy")],
}

if __name__ == "__main__":
    for file in sorted(Path(sys.argv[2]).glob("*.npz")):
        with np.load(file) as arrays:
            X, y, folds = arrays["X"], arrays["y"], PredefinedSplit(arrays["fold"])
        for model in STUDIES[sys.argv[1]]:
            whole = make_pipeline(SimpleImputer(), model) if np.isnan(X).any() else model
            predicted = cross_val_predict(whole, X, y, cv=folds, n_jobs=-1)
            print(file.stem, type(model).__name__, (predicted == y).mean())
