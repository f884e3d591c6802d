"""The defaults that name built-in plugins."""

DEFAULT_METHODS = ("c45", "bagging", "adaboost", "random-forest", "svm", "ensemble")
DEFAULT_PREPROCESS = ("none", "gain-ratio+mdl")
BATCH_METHOD = "majority:per_level=true"
COVARIATE_METHOD = "logistic:priors=equal"
PANEL_STEPS = "f-test+random-genes"
"""The selector of a panel, and its control."""
STUDY_NORMALIZATION = "rank"
"""What makes samples of different studies comparable, without learning from a tested one."""
