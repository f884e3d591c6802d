"""Tables with several measures for each sample."""

import numpy as np
import pandas as pd
import pytest

import mbench
from tables import (
    get_input_error,
    get_labels,
    join_notes,
    load_content,
    make_expression_frame,
    make_random_word,
    use_temporary_directory,  # noqa: F401
    write_file,
)

LABELS = ["case", "ctrl"] * 8
IDS = [f"{label}_{index // 2 + 1}" for index, label in enumerate(LABELS)]


def make_counts(seed=0):
    rng = np.random.default_rng(seed)
    return make_expression_frame(rng, scale="counts", sample_count=16).set_axis(IDS)


def stack_measures(measures):
    frames = [frame.rename(index=pattern.format) for pattern, frame in measures.items()]
    return pd.concat(frames).T.rename_axis("gene_id")


def normalize_counts(counts):
    return counts.div(counts.sum(axis=1), axis=0) * 1e6


@pytest.mark.parametrize(
    ("raw", "derived"),
    [
        ("{}", "{}_WORD"),
        ("WORD.{}", "WORD2.{}"),
        ("count_{}", "FPKM_{}"),
        ("{} reads", "{} TPM"),
        ("{}", "{}.1"),
    ],
)
@pytest.mark.parametrize("has_sheet", [True, False])
def test_each_sample_counts_once(raw, derived, has_sheet):
    word, counts = make_random_word(np.random.default_rng(1)), make_counts()
    raw, derived = (pattern.replace("WORD", word) for pattern in (raw, derived))
    table = stack_measures({derived: normalize_counts(counts), raw: counts})
    sheet = pd.DataFrame({"sample": IDS, "condition": LABELS})
    options = {"labels": write_file("y.csv", sheet)} if has_sheet else {}
    for oriented in (table, table.T):
        data = load_content(oriented, **options)
        np.testing.assert_array_equal(data.X, counts)
        assert (data.samples, get_labels(data)) == (IDS, LABELS)
        assert "several measures" in join_notes(data)


def test_repeated_names_with_two_kinds_of_values():
    counts = make_counts()
    table = pd.concat([counts, normalize_counts(counts)]).T.rename_axis("gene_id")
    np.testing.assert_array_equal(load_content(table).X, counts)


def test_rescaled_copy_under_an_unknown_name_is_a_measure():
    values = normalize_counts(make_counts())
    data = load_content(stack_measures({"{}": values, "{}_qzv": values * 1.7}))
    np.testing.assert_allclose(data.X, values)


def test_layer_selects_the_measure():
    counts = make_counts()
    table = stack_measures(
        {"{}.Detection Pval": counts * 0 + 0.5, "{}.AVG_Signal": counts + 0.5, "{}.TPM": counts / 7}
    )
    np.testing.assert_array_equal(load_content(table).X, counts + 0.5)
    np.testing.assert_allclose(load_content(table, layer="tpm").X, counts / 7)
    for frame in (table, counts.T):
        error = get_input_error(frame, layer="absent")
        assert (error.parameter, error.value) == ("layer", "absent")


@pytest.mark.parametrize(
    "patterns", [("{}_pre", "{}_post"), ("{}", "{}_norm"), ("{}_rep1", "{}_rep2"), ("{}_a", "{}_b")]
)
def test_conditions_and_replicates_are_not_measures(patterns):
    counts = make_counts()
    other = counts if patterns[1][-1] in "2b" else counts.iloc[::-1].set_axis(IDS)
    table = stack_measures(dict(zip(patterns, [counts, other], strict=True))).T
    assert len(mbench.load(table.assign(label=LABELS * 2), group="none").samples) == 32
