"""Batches that are confounded with the class."""

import numpy as np
import pytest

import mbench
from mbench.core.records import BATCH_BASELINE
from null_data import get_accuracy, make_names, make_noise, make_table, run_svm

Y = np.arange(60) % 2
CONFOUNDED = np.where(np.arange(60) < 8, 1 - Y, Y)


def make_batched_table(name, values, batches=CONFOUNDED, batch_effect=0.0, class_effect=0.0):
    rng = np.random.default_rng(0)
    X = make_noise(rng) + np.outer(batch_effect * batches, rng.normal(size=400))
    X += np.outer(class_effect * Y, rng.normal(size=400))
    return make_table(rng, X, Y, **{name: np.array(values)[batches]})


@pytest.mark.parametrize(
    "name", ["study", "Cohort", "platform_id", "SequencingRun", "hospital", "source site", "lab"]
)
@pytest.mark.parametrize("batches", [CONFOUNDED, Y])
def test_a_confounded_column_with_a_batch_name_becomes_the_batch(name, batches):
    table = make_batched_table(name, ["north", "south"], batches)
    assert mbench.load(table).batch_column == name
    assert mbench.load(table, batch="none").batches is None


@pytest.mark.parametrize("seed", range(3))
def test_under_any_name_values_or_expression_reveal_a_batch(seed):
    name, *values = make_names(np.random.default_rng(seed), 3)
    assert mbench.load(make_batched_table(name, ["GSE17", "GSE4"])).batch_column == name
    assert mbench.load(make_batched_table(name, values, batch_effect=0.5)).batch_column == name
    assert mbench.load(make_batched_table(name, values, class_effect=0.5)).batches is None


def test_a_balanced_batch_or_a_copy_of_the_label_gets_no_baseline():
    table = make_batched_table("study", ["A", "B"], np.arange(60) // 30, batch_effect=1)
    assert mbench.load(table).batches is None
    assert mbench.load(table.assign(study=table["class"])).batches is None


def test_the_baseline_runs_unasked():
    results = run_svm(make_batched_table("study", ["A", "B"], batch_effect=1))
    assert get_accuracy(results, BATCH_BASELINE) == pytest.approx(52 / 60)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("discordant_count", [0, 1, 5])
def test_an_unknown_column_that_almost_coincides_with_the_class_is_a_batch(seed, discordant_count):
    name, *values = make_names(np.random.default_rng(seed), 3)
    batches = np.where(np.arange(60) < discordant_count, 1 - Y, Y)
    assert mbench.load(make_batched_table(name, values, batches, 1)).batch_column == name


def test_a_recoded_label_a_stage_or_a_subtype_is_no_batch():
    table = make_batched_table("kodiert", [0, 1], Y, class_effect=1)
    assert mbench.load(table.assign(lang=table["class"] + " biopsy")).batches is None
    for name, values in [("pT", ["a", "b"]), ("Sorlie", ["LumA", "Basal"])]:
        assert mbench.load(make_batched_table(name, values, batch_effect=1)).batches is None
    table = make_batched_table("Isella", ["Stem", "Goblet"], batch_effect=1)
    assert mbench.load(table.assign(Isella=table["Isella"][:40])).batches is None
