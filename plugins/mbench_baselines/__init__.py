"""Standard baseline classifiers."""

import mbench


@mbench.hookimpl
def mbench_classifiers() -> dict[str, str]:
    return {
        "majority": "mbench_baselines.majority:Majority",
        "knn": "mbench_baselines.neighbours:Knn",
        "naive-bayes": "mbench_baselines.bayes:NaiveBayes",
        "dlda": "mbench_baselines.centroids:Dlda",
        "shrunken-centroids": "mbench_baselines.centroids:ShrunkenCentroids",
        "ridge": "mbench_baselines.linear:Ridge",
        "elastic-net": "mbench_baselines.linear:ElasticNet",
        "logistic": "mbench_baselines.logistic:Logistic",
        "ensemble": "mbench_baselines.ensemble:Ensemble",
    }
