"""C4.5 and its ensembles, and the command that shows a tree."""

import mbench


@mbench.hookimpl
def mbench_classifiers() -> dict[str, str]:
    return {
        "c45": "mbench_trees.classifiers:C45",
        "bagging": "mbench_trees.classifiers:Bagging",
        "adaboost": "mbench_trees.classifiers:AdaBoost",
        "random-forest": "mbench_trees.classifiers:RandomForest",
    }


@mbench.hookimpl
def mbench_commands() -> dict[str, str]:
    return {"explain": "mbench_trees.explain:explain"}
