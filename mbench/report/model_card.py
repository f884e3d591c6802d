"""A model's card, and the table of its genes."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mbench import document as doc
from mbench.core.arrays import Floats
from mbench.core.text import format_count, join_names
from mbench.pipeline.model_card import GeneTable, ModelCard
from mbench.report.model_performance import describe_performance

MAX_GENE_ROWS = 20
SAMPLE_STATEMENTS = {
    True: "The model holds training samples: sharing it shares their expression values.",
    False: "The model holds no training samples.",
    None: "The model has a third-party estimator, which may hold training samples.",
}


def build_card(card: ModelCard, prevalence: Floats | None) -> Iterator[doc.Block]:
    steps = f" after {'+'.join(card.steps)}" if card.steps else ""
    yield doc.Heading(f"Model: {card.method}{steps}")
    yield doc.Bullets(list(_iter_facts(card)))
    if card.performance:
        yield doc.Heading("Expected performance", 3)
        yield from describe_performance(card.performance, card.classes, prevalence)
    yield from (doc.Paragraph(doc.warning(caution)) for caution in card.cautions)
    yield doc.Heading("Genes", 3)
    yield doc.Paragraph(describe_genes(card.genes))
    if (genes := build_gene_frame(card.genes).query("used").drop(columns="used")).size:
        shown = genes.head(MAX_GENE_ROWS).itertuples(index=False)
        rows: list[Sequence[doc.Text]] = [[name, *(f"{x:.3g}" for x in xs)] for name, *xs in shown]
        titles = [str(title).replace("weight_", "Weight for ", 1) for title in genes.columns]
        note = f"The first {len(rows)} of {len(genes):,}. `mbench inspect MODEL --format csv` "
        note = f"{note}lists all." * (len(rows) < len(card.genes.names))
        yield doc.Table([title[0].upper() + title[1:] for title in titles], rows, note=note)
    versions = ", ".join(f"{name} {version}" for name, version in card.versions.items())
    yield doc.Paragraph(doc.muted(f"Fitted with {versions}."))


def _iter_facts(card: ModelCard) -> Iterator[str]:
    size = format_count(int(card.class_counts.sum()), "sample")
    groups = f", in {format_count(card.group_count, 'group')}" if card.group_count else ""
    yield f"Trained on {size} of {card.dataset}{groups}."
    classes = (
        f"{name} ({count:,}{', positive' * (name == card.positive)})"
        for name, count in zip(card.classes, card.class_counts, strict=True)
    )
    yield f"Classes: {', '.join(classes)}."
    if card.covariates:
        yield f"Needs the covariates {join_names(card.covariates, len(card.covariates))}."
    if card.chosen:
        values = (
            f"{name} = {format(value, '.4g' if isinstance(value, float) else '')}"
            for name, value in card.chosen.items()
        )
        yield f"Chosen by cross-validation: {', '.join(values)}."
    yield SAMPLE_STATEMENTS[card.holds_samples]


def describe_genes(genes: GeneTable) -> str:
    required, used_count = format_count(len(genes.names), "gene"), int(genes.is_used.sum())
    if used_count == len(genes.names):
        return f"The model needs {required}."
    return (
        f"The method uses {format_count(used_count, 'gene')}, but the model needs {required}, "
        f"since the step {genes.mixing_step} computes each value from the whole sample."
    )


def build_gene_frame(genes: GeneTable) -> pd.DataFrame:
    """Return a row for each required gene: those that the method uses first, by their weight."""
    size = np.abs([np.zeros(len(genes.names)), *genes.weights.values()]).max(axis=0)
    frame = pd.DataFrame({"gene": genes.names, "used": genes.is_used, **genes.weights})
    return frame.iloc[np.lexsort([-size, ~genes.is_used])].reset_index(drop=True)
