"""Fits the pipeline, and describes its tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import mbench
from mbench_trees.explain.columns import trace_columns
from mbench_trees.explain.tree import Node, read_tree


@dataclass(frozen=True)
class Explanation:
    title: str
    root: Node
    classes: Sequence[str]
    summary: str
    notes: Sequence[str]


def create_explanation(
    source: str, preprocess: str, normalize: str, method: str, seed: int, reading: dict[str, Any]
) -> Explanation:
    """Fit on all samples except those of a `--test` cohort."""
    registry = mbench.Registry(reading.get("plugin", ()))
    # Validate both specs before loading data.
    mbench.make_method(method, registry)
    if normalize not in ("auto", "none"):
        preprocess = f"{normalize}+{preprocess}".removesuffix("+none")
    steps = mbench.make_steps(preprocess, registry)
    # Without folds, a patient's repeated samples cannot leak.
    data = mbench.load(source, **({"group": "none"} | reading))
    is_test = data.test if "test" in reading and data.test is not None else data.y < 0
    matrix, normalization = data.to_matrix(), data.normalization if normalize == "auto" else None
    pipeline = mbench.FittedPipeline(method, preprocess, seed=seed, registry=registry)
    try:
        train = matrix.take_rows(matrix.rows[~is_test])
        pipeline.fit(train, data.y[~is_test], None, data.genes, normalization)
        is_correct = pipeline.predict(matrix) == data.y
    except Exception as error:  # A third-party step may raise anything.
        message = f"Cannot fit a tree on {data.name} after {preprocess}: {error}"
        raise mbench.InputError(message, parameter="preprocess", value=preprocess) from error
    columns, is_imputed = trace_columns(data, pipeline.steps_)
    counts, estimator = pipeline.classifier_.class_counts, pipeline.classifier_.estimator
    if estimator is None:
        root = Node((), int(counts.argmax()), int(counts.max()), int(counts.sum() - counts.max()))
    else:
        root = read_tree(estimator.trees_[0], columns)
    summary = f"It classifies {is_correct[~is_test].sum()} of the {counts.sum()} training samples"
    if is_test.any():
        summary += (
            f" and {is_correct[is_test].sum()} of the {is_test.sum()} test samples correctly."
        )
    else:
        summary += (
            " correctly. That is optimistic: mbench compare estimates accuracy on new samples."
        )
    title = f"C4.5 on {data.name}" + (f", after {preprocess}" if steps else "")
    notes = list(_iter_notes(root, bool(columns), is_imputed))
    if len(pipeline.steps_) > len(steps):
        notes.append(f"The data was first normalised with {normalization} (--normalize).")
    return Explanation(title, root, data.classes, summary, notes)


def _iter_notes(root: Node, has_genes: bool, is_imputed: bool) -> Iterator[str]:
    if not root.children:
        reason = "No split was kept" if has_genes else "No gene was left"
        yield f"{reason}, so the tree predicts the majority class."
    used = dict.fromkeys(node.conditions[-1].column for node in root.walk() if node.conditions)
    if rescaled := [column for column in used if column.is_rescaled]:
        yield (
            f"A threshold on a name such as {rescaled[0].name} is in that step's units. "
            "No value of the gene alone is equivalent."
        )
    if any(column.changed_by and not column.is_rescaled for column in used):
        yield "Thresholds on plain gene names are converted back to the data's own units."
    if any(column.original is None and not column.changed_by for column in used):
        yield "A step's numbered outputs are not genes, and their thresholds are in its units."
    if is_imputed:
        yield "Missing values were filled with the training rows' mean or mode."
    if any(abs(n - round(n)) > 1e-9 for leaf in root.leaves for n in (leaf.correct, leaf.errors)):
        yield "Counts are fractions, as a sample with a missing value is shared among the branches."
