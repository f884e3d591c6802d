"""The names that this package adds to mbench. Every command imports this file: keep it light."""

import mbench


@mbench.hookimpl
def mbench_classifiers() -> dict[str, str]:
    return {"correlation": "mbench_example.methods:CorrelationClassifier"}


@mbench.hookimpl
def mbench_preprocessors() -> dict[str, str]:
    return {"centre": "mbench_example.methods:Centre"}


@mbench.hookimpl
def mbench_datasets() -> dict[str, str | list[str]]:
    return {"toy": "mbench_example.data:toy", "toy-and-srbct": ["toy", "srbct"]}


@mbench.hookimpl
def mbench_readers() -> dict[str, str]:
    return {".npz": "mbench_example.data:read_npz"}


@mbench.hookimpl
def mbench_commands() -> dict[str, str]:
    return {"classes": "mbench_example.commands:classes"}
