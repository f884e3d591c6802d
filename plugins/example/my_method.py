"""A plugin in one file, for `--plugin`."""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import Pipeline, make_pipeline

import mbench


def top_lda(k: int = 20) -> Pipeline:
    """Shrinkage LDA on the k genes with the highest F statistic."""
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    return make_pipeline(SelectKBest(k=k), lda)


@mbench.hookimpl
def mbench_classifiers() -> dict[str, object]:
    return {"top-lda": top_lda}
