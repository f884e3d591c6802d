import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from mbench.config.defaults import DEFAULT_PREPROCESS
from mbench.core.errors import InputError
from mbench.core.records import BATCH_BASELINE
from mbench.evaluation.metrics import ACCURACY, ALL_METRICS
from mbench.stats import winner
from mbench.stats.score_analysis import COUNT_PREPROCESS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

Y = np.arange(20) % 2


def get_ranks(ranking):
    return [(entry.pipeline.method, entry.rank) for entry in ranking.entries]


def test_ties_share_a_rank_and_missing_scores_are_unranked(run):
    for name, errors in {"x": (2, 6, 9), "y": (4, 0, 9)}.items():
        run.add_dataset(Y, name)
        for method, count in zip("abc", errors, strict=True):
            run.add_with_errors(method, range(count), name)
    run.add("failed", Y, "x"), run.add("failed", None, "y"), run.add("merged", Y, "x")
    analysis = run.analyze(metric="accuracy")
    assert get_ranks(analysis.ranking) == [("a", 1), ("b", 1), ("c", 3)]
    assert analysis.ranking.entries[0].score == pytest.approx(0.85)
    unranked = {pipeline.method: reasons for pipeline, reasons in analysis.ranking.unranked.items()}
    assert unranked == {"failed": {"y": "boom"}, "merged": {"y": "not run"}}
    assert get_ranks(analysis.rankings["x"])[:3] == [("failed", 1), ("merged", 1), ("a", 3)]
    assert list(analysis.multi_dataset_comparisons[0].left_out) == ["failed", "merged"]


def test_dataset_without_scores_is_skipped(run):
    run.add_dataset(Y, "x"), run.add_dataset(Y, "y", np.arange(20), "loo")
    for name in "xy":
        run.add_noisy("a", 3, name), run.add_noisy("b", 0, name)
    analysis = run.analyze(metric="auc")
    assert (analysis.ranking.datasets, list(analysis.ranking.skipped)) == (["x"], ["y"])
    assert (analysis.winner.pipeline.method, list(analysis.winners)) == ("a", ["x"])


def test_all_pipelines_failed(run):
    run.add_dataset(Y)
    run.add("a", None), run.add("b", None)
    analysis = run.analyze(permutations=3)
    assert len(analysis.ranking.unranked) == 2
    assert not any([analysis.ranking.entries, analysis.winner, analysis.multi_dataset_comparisons])
    assert not any([analysis.within["d"], analysis.permutations, analysis.hard_samples])


def test_leaky_pipelines_are_not_ranked_or_tested(run):
    for name in "xy":
        run.add_dataset(Y, name)
        for method, count in {"a": 4, "b": 8}.items():
            run.add_with_errors(method, range(count), name, preprocess="p")
            run.add_with_errors(method, [], name, preprocess="p", leaky=True)
    analysis = run.analyze()
    assert [entry.score for entry in analysis.ranking.entries] == pytest.approx([0.8, 0.6])
    assert analysis.multi_dataset_comparisons[0].means == pytest.approx({"a": 0.8, "b": 0.6})
    assert analysis.within["x"][0].means == pytest.approx({"a": 0.8, "b": 0.6})
    assert [leak.inflation for leak in analysis.leaks] == pytest.approx([0.2, 0.4] * 2)


def test_count_defaults_align_with_other_defaults(run):
    for name, specs in {"array": DEFAULT_PREPROCESS, "counts": COUNT_PREPROCESS}.items():
        run.add_dataset(Y, name, preprocess=specs)
        for errors, spec in enumerate(specs):
            run.add_with_errors("m", range(errors), name, preprocess=spec)
    analysis = run.analyze()
    assert tuple(entry.pipeline[0] for entry in analysis.ranking.entries) == DEFAULT_PREPROCESS
    assert analysis.rankings["counts"].entries[0].pipeline[0] == COUNT_PREPROCESS[0]


def test_families_of_tests(run):
    for name, family in {"x": "same", "y": "same", "z": None}.items():
        run.add_dataset(Y, name, family=family)
        run.add_with_errors(BATCH_BASELINE, range(10), name)
        for preprocess in "pq":
            run.add_with_errors("a", [], name, preprocess=preprocess)
            run.add_with_errors("b", [0], name, preprocess=preprocess)
    across = run.analyze().multi_dataset_comparisons
    assert [(c.within, list(c.names)) for c in across] == [
        ("p", ["a", "b", BATCH_BASELINE]),
        ("q", ["a", "b", BATCH_BASELINE]),
        ("a", ["p", "q"]),
        ("b", ["p", "q"]),
    ]
    assert (across[0].units, across[0].pairs[0].wins) == (["x + y", "z"], 2)
    assert [c.within for c in run.analyze(reference="b").multi_dataset_comparisons] == [
        "p",
        "q",
        "b",
    ]


@pytest.mark.parametrize("metric", [m.name for m in ALL_METRICS if m.higher_is_better])
def test_correction_lowers_only_a_spurious_winner(run, metric):
    run.add_dataset(np.arange(100) % 2, positive="B")
    for index in range(40):
        run.add_noisy(str(index), 0)
    spurious = run.analyze(metric=metric).winner
    chance = 0 if metric == "mcc" else 0.5
    assert abs(spurious.corrected - chance) < 0.7 * (spurious.score - chance)
    assert spurious == run.analyze(metric=metric).winner
    run.add_noisy("real", 3)
    clear = run.analyze(metric=metric).winner
    assert (clear.pipeline.method, clear.candidates) == ("real", 41)
    assert clear.corrected == pytest.approx(clear.score, abs=0.005)


def test_bootstrap_resamples_groups_with_all_repeats(run):
    fold = np.arange(20) % 5
    run.add_dataset(Y)
    run.add_dataset(Y.repeat(3), "copies", [fold.repeat(3)] * 4, groups=np.arange(20).repeat(3))
    for method, predicted in enumerate(run.rng.integers(2, size=(8, 20))):
        run.add(str(method), predicted), run.add(str(method), predicted.repeat(3), "copies")
    winners = run.analyze().winners
    assert winners["copies"].corrected == pytest.approx(winners["d"].corrected)


@pytest.mark.parametrize("metric", ["f1", "auc"])
def test_bootstrap_is_independent_of_block_size(run, monkeypatch, metric):
    run.add_dataset(np.arange(60) % 3)
    for index in range(5):
        run.add_noisy(str(index), 1)
    expected = run.analyze(metric=metric).winner.corrected
    monkeypatch.setattr(winner, "MAX_BLOCK_DRAWS", 60 * 7)
    assert run.analyze(metric=metric).winner.corrected == pytest.approx(expected)


def test_correction_equals_tsamardinos_bootstrap(run, monkeypatch):
    monkeypatch.setattr(winner, "BOOTSTRAP_COUNT", 8000)
    y = run.add_dataset(np.arange(80) % 2)
    keys = [run.add_noisy(str(index), 0.8) for index in range(10)]
    correct = np.array(
        [run.build_results().pipeline_predictions[key].predicted[0] == y for key in keys]
    )
    left_out = []
    for in_bag in run.rng.integers(80, size=(8000, 80)):
        hits = correct[:, in_bag].sum(1)
        left_out.append(np.delete(correct[hits == hits.max()], in_bag, axis=1).mean())
    actual = run.analyze(metric="accuracy").winner
    assert actual.corrected == pytest.approx(np.mean(left_out), abs=0.003)
    assert actual.corrected < actual.score - 0.02


def test_permutations(run):
    run.add_dataset(Y, fold=[np.arange(20) % 5] * 2)
    first = np.where(np.arange(20) < 4, 1 - Y, Y)
    key, other = run.add("m", [first, Y]), run.add_with_errors("other", range(10))
    for permutation, errors in enumerate([10, 4, None, 12, 8, 9], 1):
        truth = run.rng.permutation(Y)
        predicted = errors and np.where(np.arange(20) < errors, 1 - truth, truth)
        run.add("m", predicted, permutation=permutation, truth=truth)
        run.add(
            "other", truth if permutation == 1 else 1 - truth, permutation=permutation, truth=truth
        )
    never_permuted = run.add("late", Y)
    actual = run.analyze(metric="accuracy", permutations=6).permutations
    # One permutation ties and one failed.
    assert (actual[key].observed, actual[key].failed) == (0.8, 1)
    assert (actual[key].p, actual[key].adjusted, actual[other].p) == (3 / 7, 4 / 7, 2 / 7)
    assert never_permuted not in actual


def test_signatures(run):
    run.add_dataset(Y)
    selections = [[0, 1], [0, 2], [0, 1], [0, 3], [0, 1]]
    for method in "ab":
        run.add(
            method, Y, preprocess="p", get_fields=lambda fold: {"genes": np.array(selections[fold])}
        )
    run.add("a", Y, preprocess="fixed", get_fields=lambda _: {"genes": np.array([4, 5])})
    run.add("a", Y, preprocess="empty", get_fields=lambda _: {"genes": np.array([], int)})
    run.add("a", Y)
    varied, fixed, empty = run.analyze().signatures
    assert (varied.methods, varied.genes) == (["a", "b"], ["g0", "g1", "g2", "g3"])
    assert (varied.frequencies.tolist(), varied.size) == ([1, 0.6, 0.2, 0.2], 2)
    # For sets of one size, Nogueira's index is Kuncheva's.
    shared = np.mean([len({*a} & {*b}) for i, a in enumerate(selections) for b in selections[:i]])
    assert varied.stability == pytest.approx((shared - 4 / 10) / (2 - 4 / 10))
    assert (fixed.stability, empty.genes, np.isnan(empty.stability)) == (1, [], True)


def test_hard_samples(run):
    run.add_dataset(Y)
    for method, rows in ("a", [3, 4]), ("b", [3, 5, 4]), ("c", [3, 4]):
        run.add_with_errors(method, rows)
    run.add("majority", 0)
    actual = run.analyze().hard_samples
    assert [(s.sample, s.truth, s.predicted, s.pipelines) for s in actual] == [
        ("s3", "B", "A", 3),
        ("s4", "A", "B", 3),
    ]


def test_no_hard_samples_at_chance_level(run):
    run.add_dataset(Y)
    for method in "abc":
        run.add_with_errors(method, list(range(len(Y) // 2)))
    assert run.analyze().hard_samples == []


def test_tuning(run):
    run.add_dataset(Y)
    key = run.add(
        "m", Y, get_fields=lambda fold: {"chosen": {"C": 10 if fold else 1, "sizes": [5]}}
    )
    run.add("plain", Y)
    assert run.analyze().tuning == {key: {"C": [(10, 4), (1, 1)], "sizes": [([5], 5)]}}


def test_import_does_not_load_sklearn_or_scipy_stats():
    code = "import sys, mbench.stats.analysis; print({'sklearn', 'scipy.stats'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_unknown_metric_is_an_error(run):
    with pytest.raises(InputError) as error:
        run.analyze(metric="acuracy")
    assert (error.value.parameter, error.value.value) == ("metric", "acuracy")


@pytest.fixture
def error_rate():
    metric = replace(
        ACCURACY, name="error", overall=lambda c: 1 - ACCURACY.compute(c), higher_is_better=False
    )
    ALL_METRICS.append(metric)
    yield metric
    ALL_METRICS.remove(metric)


def test_lower_is_better_metric_mirrors_accuracy(run, error_rate):
    run.add_dataset(np.arange(60) % 2, "cv")
    run.add_dataset(np.arange(60) % 2, "holdout", np.zeros(60, int), "holdout")
    for name in run.datasets:
        for method, signal in {"a": -1.5, "b": 2.5, "c": 2.2}.items():
            run.add_noisy(method, signal, name)
            for permutation in range(1, 6):
                run.add_noisy(method, 0, name, permutation=permutation)
    errors, expected = (run.analyze(metric=name, permutations=5) for name in ("error", "accuracy"))
    assert get_ranks(errors.ranking) == get_ranks(expected.ranking)
    assert errors.winner.corrected == pytest.approx(1 - expected.winner.corrected)
    assert (
        errors.multi_dataset_comparisons[0].mean_ranks
        == expected.multi_dataset_comparisons[0].mean_ranks
    )
    for name in run.datasets:
        actual_pairs, expected_pairs = (
            [(pair.better, pair.wins) for pair in analysis.within[name][0].pairs]
            for analysis in (errors, expected)
        )
        assert actual_pairs == expected_pairs
        assert actual_pairs[0][0] == "b"
    assert len(expected.permutations) == 6
    for key, test in expected.permutations.items():
        actual = errors.permutations[key]
        assert (actual.p, actual.adjusted) == (test.p, test.adjusted)
        assert actual.chance == pytest.approx(1 - test.chance)


def test_a_pipeline_has_one_mean_in_which_a_family_counts_once(run):
    for name, (family, errors) in {"x": ("same", 2), "y": ("same", 4), "z": (None, 8)}.items():
        run.add_dataset(Y, name, family=family)
        run.add_with_errors("a", range(errors), name), run.add_with_errors("b", range(10), name)
    run.add_dataset(Y, "cohort", is_ranked=False)
    run.add("a", 1 - Y, "cohort"), run.add("b", Y, "cohort")
    analysis = run.analyze()
    assert analysis.ranking.entries[0].score == pytest.approx((0.85 + 0.6) / 2)
    assert analysis.multi_dataset_comparisons[0].means["a"] == pytest.approx((0.85 + 0.6) / 2)
    assert analysis.rankings["cohort"].entries[0].pipeline.method == "b"


def test_contrasts_across_data_sets_equal_scipy(run):
    values = []
    for name in map(str, range(12)):
        run.add_dataset(np.arange(401) % 2, name)
        values.append(
            [run.add_noisy(m, signal, name) for m, signal in {"a": 1.5, "b": 1.2}.items()]
        )
    analysis = run.analyze()
    a, b = np.array(
        [[analysis.scores[k]["balanced_accuracy"].value for k in row] for row in values]
    ).T
    (contrast,) = analysis.leader.contrasts
    bounds = contrast.difference - contrast.margin, contrast.difference + contrast.margin
    assert bounds == pytest.approx(tuple(stats.ttest_rel(a, b).confidence_interval()))
    assert contrast.p == pytest.approx(stats.wilcoxon(a, b, method="exact").pvalue)


def test_constant_large_difference_is_significant_among_many_pipelines(run):
    run.add_dataset(np.arange(100) % 2, fold=np.arange(100) // 10)
    for index in range(40):
        run.add_with_errors(str(index), [])
    run.add("majority", 0)
    assert [each.other.method for each in run.analyze().leader.select_contrasts(1)] == ["majority"]


def test_shifted_batch_has_no_hard_samples(run):
    run.add_dataset(np.arange(80) % 2, fold=np.arange(80) // 20, protocol="leave-batch-out")
    for method in "ab":
        run.add_with_errors(method, [*range(0, 20, 2), 41])
    assert [each.row for each in run.analyze().hard_samples] == [41]


def test_errors_that_the_batch_explains_are_not_hard_samples(run):
    run.add_dataset(np.arange(80) % 2)
    for method, rows in {"a": [0, 1], "b": [0, 1], BATCH_BASELINE: [0]}.items():
        run.add_with_errors(method, rows)
    assert [each.row for each in run.analyze().hard_samples] == [1]
