"""Reads new samples, matches them to a model, and predicts them."""

import logging
import os
from collections import Counter
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from mbench.config.reading import Reading
from mbench.core.arrays import Floats, Ints
from mbench.core.errors import InputError, format_exception, set_error_source
from mbench.core.matrix import Matrix
from mbench.core.text import format_count, quote_name, quote_names
from mbench.datasets.loader import Samples, load_samples
from mbench.datasets.sources import load_source, resolve_sources
from mbench.io.genes import match_genes
from mbench.io.values import generate_names
from mbench.pipeline.model import Predictor
from mbench.pipeline.model_card import GeneTable, ModelCard
from mbench.pipeline.prevalence import adjust_probabilities
from mbench.pipeline.sample_hashes import find_training_samples
from mbench.registry.discovery import Entry, Registry
from mbench.report.model_card import describe_genes
from mbench.report.model_predictions import SamplePredictions

MAX_ABSENT_FRACTION = 0.1
"""Of the genes that a model needs, and also of those that its method uses."""

log = logging.getLogger("mbench")


def read_samples(
    card: ModelCard, predictor: Predictor, data: Any, reading: Reading, registry: Registry
) -> Samples:
    reading = replace(reading, covariates=tuple(card.covariates))
    if isinstance(data, str | os.PathLike):
        source, *others = resolve_sources([data], registry)
        if others:
            raise InputError(f"'{data}' is a suite. Name one data set.", parameter="data")
        is_named = isinstance(source.origin, Entry)
        data = load_source(source, reading, registry) if is_named else source.origin
    genes = predictor.genes
    samples = load_samples(data, reading, registry, genes, card.classes, card.label_column)
    nominal = {genes[column] for column in predictor.categories}.difference(samples.genes)
    return _move_to_genes(samples, [name for name in samples.annotations if name in nominal])


def _move_to_genes(samples: Samples, names: list[str]) -> Samples:
    """Make nominal genes of these annotations. Only formats such as ARFF declare them as such."""
    if not names:
        return samples
    columns = [pd.factorize(np.array(samples.annotations[name], object)) for name in names]
    levels = {j: list(values) for j, (_, values) in enumerate(columns, len(samples.genes))}
    X = np.column_stack([samples.X, *(np.where(codes < 0, np.nan, codes) for codes, _ in columns)])
    categories = {**samples.categories, **levels}
    return replace(samples, X=X, genes=[*samples.genes, *names], categories=categories)


def predict_samples(
    card: ModelCard, predictor: Predictor, samples: Samples, prevalence: Floats | None
) -> SamplePredictions:
    with set_error_source(samples.name):
        gene_columns = _match_model_genes(card.genes, predictor, samples)
        X, columns = _recode_categories(predictor, samples, gene_columns[predictor.required])
        if mismatch := predictor.describe_scale_mismatch(X, columns):
            hint = "Transform them as the training data was, or fit a model with the step rank."
            raise InputError(mismatch, parameter="data", hint=hint)
        covariates = _encode_covariates(card, predictor, samples)
        try:
            predicted, probabilities, is_outlier = predictor.predict_samples(X, columns, covariates)
        except MemoryError:
            raise
        except Exception as error:
            message = f"the model cannot predict these samples: {format_exception(error)}"
            raise InputError(message, parameter="data") from error
    if is_outlier.any():
        names = quote_names(compress(samples.samples, is_outlier))
        count = f"{is_outlier.sum():,} of {format_count(len(X), 'sample')}"
        log.warning("Out of distribution (%s): %s. Their probabilities may not hold.", count, names)
    if prevalence is not None:
        probabilities = adjust_probabilities(probabilities, card, prevalence)
    truth, is_training = _encode_labels(card, samples), np.zeros(len(X), bool)
    if (truth >= 0).any():
        is_training = find_training_samples(predictor.sample_hashes, samples.X, gene_columns)
    return SamplePredictions(
        card, samples.samples, predicted, probabilities, is_outlier, truth, is_training, prevalence
    )


def _match_model_genes(table: GeneTable, predictor: Predictor, samples: Samples) -> Ints:
    """Return each training gene's column in `samples`; -1 if it is absent."""
    genes, columns = predictor.genes, np.full(len(predictor.genes), -1)
    is_unnamed = any(list(names) == generate_names(len(names)) for names in (genes, samples.genes))
    if is_unnamed and len(genes) == len(samples.genes):
        columns = np.arange(len(genes))
    else:
        matched, positions = match_genes(genes, samples.genes, "data")
        columns[matched] = positions
        # A file of the model's genes alone repeats a name as the model does, not as training did.
        if Counter(samples.genes) == Counter(table.names):
            matched, positions = match_genes(table.names, samples.genes, "data")
            columns[predictor.required[matched]] = positions
    is_absent = columns[predictor.required] < 0
    if is_absent.any():
        order = np.argsort(~table.is_used, kind="stable")
        names = [table.names[index] for index in order if is_absent[index]]
        summary = f"{len(names):,} of the model's {format_count(len(table.names), 'gene')}"
        for subset in (is_absent, is_absent[table.is_used]):
            if subset.sum() > MAX_ABSENT_FRACTION * len(subset):
                raise InputError(
                    f"the data lacks {summary}: {quote_names(names)}. {describe_genes(table)} "
                    f"At most {MAX_ABSENT_FRACTION:.0%} may be absent.",
                    parameter="data",
                    value=names,
                    hint="Add them, or fit the model on the genes that both files have.",
                )
        log.warning("The data lacks %s, which are imputed: %s.", summary, quote_names(names, 20))
    return columns


def _recode_categories(
    predictor: Predictor, samples: Samples, columns: Ints
) -> tuple[Floats, Ints]:
    """Give nominal genes their training codes. A level that training lacked is missing."""
    if not predictor.categories and not samples.categories:
        return samples.X, columns
    X = np.where(columns < 0, np.nan, samples.X[:, columns])
    for index, (gene, column) in enumerate(zip(predictor.required, columns, strict=True)):
        levels, names = predictor.categories.get(gene), samples.categories.get(column)
        if levels is None and names is not None:
            message = (
                f"{quote_name(predictor.genes[gene])} holds text, but was numeric in training."
            )
            raise InputError(message, parameter="data", value=predictor.genes[gene])
        if levels is not None:
            known = ~np.isnan(X[:, index])
            texts = (f"{x:g}" if names is None else names[int(x)] for x in X[known, index])
            codes = {name: code for code, name in enumerate(levels)}
            X[known, index] = [codes.get(text, np.nan) for text in texts]
    return X, np.where(columns < 0, -1, np.arange(len(columns)))


def _encode_covariates(card: ModelCard, predictor: Predictor, samples: Samples) -> Matrix | None:
    if predictor.encoder is None:
        return None
    matrix = predictor.encoder.encode_columns(samples.covariates, len(card.classes))
    for name, values, level_count in zip(
        card.covariates, matrix.values.T, matrix.levels, strict=True
    ):
        cells = compress(samples.covariates[name], np.isnan(values))
        if level_count and (unknown := sorted(set(filter(None, cells)))):
            message = "The covariate %s has values that training lacked, which are imputed: %s."
            log.warning(message, quote_name(name), quote_names(unknown))
    return matrix


def _encode_labels(card: ModelCard, samples: Samples) -> Ints:
    codes = {name: code for code, name in enumerate(card.classes)}
    labels = samples.labels or [None] * len(samples.samples)
    if unknown := [label for label in labels if label and label not in codes]:
        log.warning(
            "Not scored, since the model's classes are %s: %s labelled %s.",
            quote_names(card.classes),
            format_count(len(unknown), "sample"),
            quote_names(dict.fromkeys(unknown)),
        )
    return np.array([codes.get(label or "", -1) for label in labels], np.intp)
