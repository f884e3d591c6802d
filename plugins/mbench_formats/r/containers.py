"""Bioconductor's containers. They are recognized by their slots, which subclasses inherit."""

from dataclasses import dataclass, replace

import pandas as pd

from mbench import InputError, Reading, Table
from mbench_formats.controls import drop_control_genes, find_controls, is_marker_column
from mbench_formats.options import select_layer
from mbench_formats.r.nodes import ABSENT, Node
from mbench_formats.r.tables import Names, RFrame, create_names, wrap_table

# The assay, and the sample annotations, of edgeR's and limma's lists.
LIST_MEMBERS = {
    "DGEList": ("counts", "samples"),
    "EList": ("E", "targets"),
    "EListRaw": ("E", "targets"),
    "MAList": ("M", "targets"),
}
GENE_NAME_SLOTS = [("NAMES",), *(("rowRanges", s, "NAMES") for s in ("ranges", "partitioning"))]


@dataclass(frozen=True)
class Container:
    """Assays of genes x samples, the default first, with a frame of sample annotations."""

    assays: dict[str, Node]
    sample_data: Node
    gene_data: Node
    gene_names: Names = None

    @property
    def shape(self) -> tuple[int, int]:
        table = wrap_table(next(iter(self.assays.values()), ABSENT))
        return table.shape if table else (0, 0)

    def to_table(self, reading: Reading) -> Table:
        if not self.assays:
            raise InputError("the object has no assay.")
        name, notes = select_layer(list(self.assays), reading.layer, "assay")
        assay = wrap_table(node := self.assays[name])
        if not assay or not (assay.is_matrix if isinstance(assay, RFrame) else assay.is_numeric):
            message = f"the assay {name!r} is not a numeric matrix; got {describe_class(node)}."
            raise InputError(message, value=name, hint="Convert it in R with as.matrix().")
        values, (genes, samples) = assay.to_numbers().T, assay.names
        columns = {}
        if isinstance(frame := wrap_table(self.sample_data), RFrame):
            columns, samples = frame.to_annotations(), _get_sample_names(frame, samples)
        annotations = pd.DataFrame(columns) if columns else pd.DataFrame(index=range(len(values)))
        genes = self.gene_names or genes or create_names(values.shape[1])
        table = Table.from_matrix(values, annotations)
        table = replace(table, genes=genes, samples=samples, label=None, notes=notes)
        markers = {
            title: column.to_series().tolist()
            for title, column in self.gene_data.get_items()
            if is_marker_column(title) and column.is_vector and column.length == len(genes)
        }
        return drop_control_genes(table, find_controls(markers), reading)


def wrap_container(node: Node) -> Container | None:
    """Return `node` as a container, or None if it is none."""
    slots = node.attributes
    if {"assayData", "phenoData"} <= slots.keys():
        assays = _move_to_front(slots["assayData"].get_members(), "exprs")
        samples, genes = (node.get_attribute(s, "data") for s in ("phenoData", "featureData"))
        return Container(assays, samples, genes)
    if {"assays", "colData"} <= slots.keys():
        # Before Bioconductor 3.10, the assays were a field of a reference class.
        fields = slots["assays"].attributes | slots["assays"].get_members()
        assays = (fields.get(".->data") or fields.get("data", ABSENT)).get_members()
        names = (node.get_attribute(*path).get_names() for path in GENE_NAME_SLOTS)
        gene_data = node.get_attribute("elementMetadata")
        return Container(assays, slots["colData"], gene_data, next(filter(None, names), None))
    for class_name in LIST_MEMBERS.keys() & node.classes:
        (assay, sheet), members = LIST_MEMBERS[class_name], node.get_members()
        shape = members.get(assay, ABSENT).get_integers("dim")
        assays = {
            name: member
            for name, member in members.items()
            if name == assay or (shape and member.get_integers("dim") == shape)
        }
        samples, genes = (members.get(name, ABSENT) for name in (sheet, "genes"))
        return Container(_move_to_front(assays, assay), samples, genes)
    return None


def describe_class(node: Node) -> str:
    return node.classes[0] if node.classes else "matrix" if wrap_table(node) else "vector"


def _move_to_front(assays: dict[str, Node], name: str) -> dict[str, Node]:
    return dict(sorted(assays.items(), key=lambda item: item[0] != name))


def _get_sample_names(frame: RFrame, assay_names: Names) -> Names:
    names = frame.row_names
    if names and assay_names and names != assay_names and sorted(names) == sorted(assay_names):
        message = "the assay and the sample annotations list the samples in different orders."
        raise InputError(message, hint="Reorder one of them in R.")
    return names or assay_names
