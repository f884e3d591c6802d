"""The tree and its rules as a document."""

from collections.abc import Iterator

from mbench import document as doc
from mbench_trees.explain.fitting import Explanation
from mbench_trees.explain.tree import Node


def build_document(explanation: Explanation) -> list[doc.Block]:
    rule_lines = [
        f"{' ' * len(number) if index else number} {clause}"
        for number, clauses in iter_rules(explanation)
        for index, clause in enumerate(clauses)
    ]
    return [
        doc.Heading(explanation.title, 1),
        doc.Paragraph(explanation.summary),
        *map(doc.Paragraph, explanation.notes),
        doc.Heading("Tree"),
        doc.Verbatim(list(_iter_tree_lines(explanation))),
        doc.Heading("Rules"),
        doc.Verbatim(rule_lines),
    ]


def iter_rules(explanation: Explanation) -> Iterator[tuple[str, list[str]]]:
    """Yield the number and the clauses of each leaf's rule."""
    leaves = explanation.root.leaves
    for number, leaf in enumerate(leaves, 1):
        first, *rest = list(map(str, leaf.merge_conditions())) or ["true"]
        clauses = [f"IF {first}", *(f"AND {condition}" for condition in rest)]
        clauses.append(f"THEN {_format_leaf(explanation, leaf)}")
        yield f"{number}.".rjust(len(f"{len(leaves)}.")), clauses


def _iter_tree_lines(explanation: Explanation) -> Iterator[str]:
    for node in explanation.root.walk():
        parts = [str(condition) for condition in node.conditions[-1:]]
        if not node.children:
            parts.append(_format_leaf(explanation, node))
        if parts:
            yield "|  " * (len(node.conditions) - 1) + ": ".join(parts)


def _format_leaf(explanation: Explanation, leaf: Node) -> str:
    return f"{explanation.classes[leaf.label]} ({leaf.format_counts()})"
