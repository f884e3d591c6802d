import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from mbench import report
from mbench.core.records import BATCH_BASELINE
from mbench.evaluation.metrics import ALL_METRICS
from mbench.report.cautions import list_cautions
from mbench.report.summary import summarize_run
from mbench.stats.score_analysis import COUNT_PREPROCESS

STEPS = ("none", "gain-ratio+mdl")
METHODS = ("c45", "bagging", "adaboost", "random-forest", "svm")


def list_datasets(count):
    return [f"set{i}" for i in range(count)]


def get_summary(results):
    return summarize_run(report.get_analysis(results))


def get_cautions(results, kind):
    cautions = list_cautions(report.get_analysis(results), ALL_METRICS, max_names=4)
    return [caution.text for caution in cautions if caution.kind == kind]


def get_section(results, title):
    return results.leaderboard().split(f"\n## {title}\n")[1].split("\n## ")[0]


def parse_rows(markdown):
    lines = (line for line in markdown.splitlines() if line.startswith("| "))
    return [[cell.strip(" *") for cell in line.split("|")[1:-1]] for line in lines]


def test_summary_names_the_leader_and_its_corrected_score(create_results):
    results = create_results(methods=METHODS, preprocess=STEPS)
    best = results.scores.loc[results.scores["balanced_accuracy"].idxmax()]
    steps = "without preprocessing" if best.preprocess == "none" else f"after {best.preprocess}"
    headline, correction, _ = get_summary(results)
    assert headline.startswith(f"{best.method} {steps} is the best of 10 pipelines on colon")
    assert f"with {best.balanced_accuracy:.1%} balanced accuracy" in headline
    corrected = re.search(r"([\d.]+)% on new samples", correction)
    assert float(corrected[1]) < 100 * best.balanced_accuracy


def test_summary_lists_significant_and_nonsignificant_pairs(create_results):
    results = create_results(list_datasets(12), ("majority", "a", "b"), constant=["majority"])
    fits_by_id = {fit.id: fit for fit in results.fits}
    fits = [
        replace(fits_by_id[fit.key._replace(method="b"), *fit.id[1:]], key=fit.key)
        if fit.key.method == "a"
        else fit
        for fit in results.fits
    ]
    headline, _, tests = get_summary(replace(results, fits=fits))
    assert headline.startswith("2 of 3 pipelines tie for the lead")
    assert tests.endswith("better than majority, but cannot be distinguished from b.")
    header, *rows = parse_rows(get_section(replace(results, fits=fits), "Ranking"))
    assert [row[header.index("Top group")] for row in rows] == ["yes", "yes", "no"]


def test_underpowered_test_reports_the_required_data_set_count(create_results):
    *_, across, within = get_summary(create_results(list_datasets(7), METHODS))
    assert across.endswith("needs at least 9 unrelated ones here, and there are 7.")
    assert "single data set" in within


def test_reference_is_the_subject_of_the_tests(create_results):
    summary = get_summary(create_results(list_datasets(12), METHODS, reference="c45"))
    assert re.fullmatch(r"svm beats c45; .* \(Wilcoxon test at 5%, Holm-adjusted\)\.", summary[2])


def test_summary_reports_chance_level_and_untested_protocol(create_results):
    results = create_results(design="loo", samples=12, constant=["c45", "svm"])
    headline, _, untested = get_summary(results)
    assert headline.startswith("No pipeline is clearly better than chance")
    assert untested.startswith("The ranking is not tested: leave-one-out")
    assert get_cautions(results, "Undefined")[0].startswith("no AUC for c45 and svm")


def test_holdout_names_the_metric_tested_instead_of_auc(create_results):
    results = create_results(design="holdout", metric="auc")
    assert "McNemar test of balanced accuracy" in get_summary(results)[-1]
    assert "±" in parse_rows(get_section(results, "Ranking"))[-1][4]
    assert "40 (20 tested)" in get_section(results, "Data")


def test_failed_pipeline_is_unranked_and_shows_its_error(create_results):
    results = create_results(list_datasets(2), METHODS, STEPS, failing=[("set1", "svm")])
    ranking = parse_rows(get_section(results, "Ranking"))
    assert [row[:4] for row in ranking[-2:]] == [["-", "svm", steps, "failed"] for steps in STEPS]
    for text in (results.render(), results.leaderboard(), report.render_summary(results)):
        assert "svm on set1: ValueError: svm broke." in text


def test_constant_prediction_is_flagged(create_results):
    results = create_results(constant=["c45"], info={"positive": "normal"})
    assert get_cautions(results, "One class") == ["c45: every sample is predicted as 'tumour'"]
    assert "!50.0" in results.render()
    method, sensitivity, _, ppv, _ = parse_rows(get_section(results, "Scores"))[-1]
    assert (method, sensitivity[:3], ppv) == ("c45", "0.0", "-")


def test_leaky_scores_appear_only_in_the_leakage_section(create_results):
    leaky = create_results(list_datasets(2), preprocess=STEPS, show_leak=True)
    keys, fits = [k for k in leaky.keys if not k.leaky], [f for f in leaky.fits if not f.key.leaky]
    honest = replace(leaky, keys=keys, fits=fits)
    for title in re.findall("^## (.*)", honest.leaderboard(), re.MULTILINE)[:-1]:
        assert get_section(leaky, title) == get_section(honest, title)
    assert get_summary(leaky) == get_summary(honest)
    scores = leaky.scores.set_index(["dataset", "method", "preprocess", "leaky"])
    listed = [
        row for row in parse_rows(get_section(leaky, "Leakage")) if row[0] in list_datasets(2)
    ]
    assert len(listed) == 4
    for *key, honest_text, leaky_text, inflation in listed:
        low, high = (100 * scores.balanced_accuracy[*key, flag] for flag in (False, True))
        actual = [float(text) for text in (honest_text, leaky_text, inflation)]
        assert actual == pytest.approx([low, high, high - low], abs=0.051)


def test_too_few_permutations_are_reported(create_results):
    text = get_section(create_results(permutations=4), "Permutation tests")
    assert parse_rows(text)[1][3] == "0.2000"
    assert "none can pass 5%: that takes 19 shuffles" in text


def test_tuning_counts_and_unequal_tuning_are_reported(create_results):
    results = create_results(tuned=["svm"])
    assert parse_rows(get_section(results, "Tuning"))[1] == [
        "svm",
        "svm:C",
        "1 in 6 fits, 100 in 2 fits",
    ]
    assert "and c45 did not" in get_cautions(results, "Tuned against untuned")[0]
    assert not get_cautions(create_results(tuned=["c45", "svm"]), "Tuned against untuned")


def test_first_sentence_compares_the_leader_with_an_informative_batch_baseline(create_results):
    results = create_results(methods=("svm", BATCH_BASELINE), samples=200, folds=10)
    expected = "The best pipeline, svm, is no better than a baseline .* may reflect the batch"
    assert re.match(expected, get_summary(results)[0])
    assert "predicted the class from the batch alone" in get_section(results, "Methods")


@pytest.mark.parametrize("is_confounded", [False, True])
def test_batch_baseline_at_chance_opens_the_summary_only_if_confounded(
    create_results, is_confounded
):
    results = create_results(
        methods=("svm", BATCH_BASELINE), constant=[BATCH_BASELINE], samples=200, folds=10
    )
    [(name, info)] = results.datasets.items()
    batches = [str(code if is_confounded else row % 3) for row, code in enumerate(info.y)]
    summary = get_summary(replace(results, datasets={name: replace(info, batches=batches)}))
    assert summary[0].startswith("The best pipeline, svm, is significantly better") == is_confounded
    assert summary[-1].startswith("A baseline that sees only the batch") != is_confounded


def test_count_data_set_is_ranked_and_reports_its_preprocessing(create_results, merge_results):
    results = merge_results(
        create_results(["array"], preprocess=STEPS),
        create_results(["seq"], preprocess=COUNT_PREPROCESS),
    )
    assert get_cautions(results, "Raw counts")[0].startswith(
        "on seq, none stands for min-count+log-cpm"
    )
    assert "over 2 data sets" in get_summary(results)[0]


def test_pipeline_missing_a_data_set_is_unranked(create_results, merge_results):
    results = merge_results(create_results(["a"], METHODS[:3]), create_results(["b"], METHODS[:2]))
    assert get_cautions(results, "Not ranked") == ["adaboost, which did not run on b"]
    assert parse_rows(get_section(results, "Ranking"))[-1][:3] == ["-", "adaboost", "partial"]


def test_signatures_and_hard_samples_are_listed(create_results):
    results = create_results(preprocess=STEPS)
    header, row = parse_rows(get_section(results, "Signatures"))
    assert header[3:6] == ["Stability", "Balanced accuracy", "Accuracy"]
    assert 0 < float(row[3]) < 1
    assert "gene0, gene1 (8 of 8)" in get_section(results, "Signatures")
    assert ["colon", "s0", "normal", "tumour", "100"] in parse_rows(
        get_section(results, "Hard samples")
    )


def test_per_class_scores_are_shown_without_a_positive_class(create_results):
    text = get_section(create_results(), "Scores")
    assert "as positive" not in text
    assert [row[1] for row in parse_rows(text)[-4:]] == ["normal", "tumour"] * 2


def test_findings_are_shown_and_numeric_variants_of_notes_are_merged(create_results):
    results = create_results(info={"findings": ["The batch gives the class away."]})
    fits = [replace(fit, notes=[f"Gap {i}.5e-3 is left"]) for i, fit in enumerate(results.fits)]
    results = replace(results, fits=fits)
    assert get_cautions(results, "Note") == ["c45 and svm (the numbers vary): Gap 0.5e-3 is left"]
    assert "Audit: The batch gives the class away." in results.render()


def test_methods_section_is_last_and_cites_sources(create_results):
    last = create_results(seed=7, info={"citation": "Alon (1999)"}).leaderboard().split("\n## ")[-1]
    assert last.startswith("Methods")
    for part in ("c45 [1]", "colon [2]", "stratified 2 x 4-fold", "seed 7", "numpy 2.4.6"):
        assert part in last
    assert "- [1] Quinlan" in last
    assert "- [2] Alon (1999)" in last


@pytest.mark.parametrize(
    "options",
    [
        {"datasets": list_datasets(3), "methods": METHODS, "preprocess": STEPS},
        {"datasets": list_datasets(7), "methods": METHODS, "preprocess": STEPS, "show_leak": True},
        {
            "datasets": list_datasets(9),
            "methods": [f"m{i}" for i in range(20)],
            "preprocess": STEPS,
        },
        {"methods": ("a" * 60, "b"), "preprocess": ("none", "c" * 60)},
    ],
)
def test_terminal_report_starts_with_the_summary_and_fits_a_screen(create_results, options):
    lines = create_results(**options, repeats=1, folds=2).render().splitlines()
    assert "is the best" in " ".join(lines[:2])
    assert len(lines) <= 50
    assert max(map(cell_len, lines)) <= 80
    assert sum(line.startswith("#") for line in lines) == 1


@settings(max_examples=30)
@given(
    st.fixed_dictionaries(
        {
            "datasets": st.sampled_from([1, 2, 6]).map(list_datasets),
            "methods": st.integers(1, 3).map(lambda count: METHODS[:count]),
            "preprocess": st.sampled_from([STEPS, STEPS[:1], STEPS[1:]]),
            "classes": st.sampled_from(["ab", "abc"]).map(tuple),
            "design": st.sampled_from(["kfold", "holdout", "loo", "batches"]),
            "metric": st.sampled_from([metric.name for metric in ALL_METRICS]),
            "failing": st.sampled_from([(), [("set0", "c45")], [("set0", m) for m in METHODS]]),
            "constant": st.sampled_from([(), METHODS[:1], METHODS]),
            "reference": st.sampled_from([None, "c45"]),
            "alternative": st.sampled_from(["two-sided", "less"]),
            "permutations": st.integers(0, 1),
            "calibrate": st.booleans(),
            "show_leak": st.booleans(),
        }
    )
)
def test_report_has_no_missing_value_artifacts(create_results, options):
    results = create_results(**options, samples=12, repeats=1, folds=2)
    assert 1 <= len(get_summary(results)) <= 5
    for text in (results.render(), results.leaderboard()):
        assert not re.search(r"\b(nan|None|inf)\b|-%|\(\)| \.(\s|$)", text)


def test_summary_joins_several_nonsignificant_methods_with_or(create_results):
    results = create_results(list_datasets(12), ("majority", *"abc"), constant=["majority"])
    reference = {(fit.key.dataset, *fit.id[1:]): fit for fit in results.fits}
    fits = [
        fit
        if fit.key.method == "majority"
        else replace(reference[fit.key.dataset, *fit.id[1:]], key=fit.key)
        for fit in results.fits
    ]
    assert get_summary(replace(results, fits=fits))[-1].endswith("distinguished from b or c.")


def test_interrupted_and_unavailable_are_not_called_failed(create_results):
    results = create_results(list_datasets(2))
    results = replace(results, fits=results.fits[:-1], unavailable={"remote": "HTTP 429"})
    assert get_cautions(results, "Not finished")[0].startswith("svm on set1")
    assert get_cautions(results, "Unavailable") == ["remote: HTTP 429"]
    assert "failed" not in (results.render() + results.leaderboard()).lower()


def test_copies_of_a_data_set_count_once(create_results):
    results = create_results(list_datasets(12), info={"family": "copies"})
    assert "and there is 1" in get_summary(results)[2]
    assert "Tests across data sets" not in results.leaderboard()


def test_partial_pipeline_is_tested_on_the_shared_data_sets(create_results):
    results = create_results(list_datasets(10), failing=[("set0", "svm"), ("set1", "svm")])
    assert get_summary(results)[-1] == (
        "svm has a score on only 8 of the 10 data sets, where it ranks 1st of 2, "
        "significantly better than 1 and worse than none."
    )
    assert parse_rows(get_section(results, "Partial results"))[1][:2] == ["svm", "8"]


def test_headline_names_the_tested_cohort(create_results):
    results = create_results(
        design="holdout", info={"tested_on": "boston", "normalization": "log2"}
    )
    assert "on boston, trained on colon" in get_summary(results)[0]
    assert "normalised colon by log2" in get_section(results, "Methods")


def test_genes_that_a_method_selects_are_named_after_it(create_results):
    results = create_results()
    fits = [
        replace(fit, genes=np.array([fit.fold])) if fit.key.method == "c45" else fit
        for fit in results.fits
    ]
    assert parse_rows(get_section(replace(results, fits=fits), "Signatures"))[1][:3] == [
        "colon",
        "c45",
        "1",
    ]


def test_long_report_links_to_its_details(create_results):
    results = create_results(list_datasets(57), METHODS[:3], STEPS, samples=12, repeats=1, folds=2)
    files = dict(report.iter_report_files(results, figures=()))
    page = files["leaderboard.md"].decode()
    assert page.count("\n") < 150
    assert set(re.findall(r"\]\((.*)\)", page)) == {name for name in files if "details" in name}
    assert b"set56" in files["details-scores.md"]


def test_unranked_cohort_is_shown_but_decides_nothing(create_results, merge_results):
    training = create_results(["training"])
    cohort = create_results(["cohort"], ("svm", "c45"), info={"is_ranked": False})
    results = merge_results(training, cohort)
    assert get_summary(results) == get_summary(training)
    assert parse_rows(get_section(results, "Scores"))[0] == ["Method", "training", "cohort"]
