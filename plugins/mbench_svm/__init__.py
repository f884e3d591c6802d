"""Support vector machines."""

import mbench


@mbench.hookimpl
def mbench_classifiers() -> dict[str, str]:
    return {"svm": "mbench_svm.classifiers:Svm", "libsvm": "mbench_svm.classifiers:LibSvm"}
