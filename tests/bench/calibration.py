"""Measure false-positive rates and interval coverage on simulated data.

    python tests/bench/calibration.py [--runs N] [PART]...

Two pipelines see disjoint genes with the same signal, so they are equally good. The classifier
is a fast nearest centroid; the splits and the statistics are mbench's own. The part `methods`,
which runs only if it is named, puts the built-in methods through `mbench.compare`.
"""

import argparse
import logging
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats
from tabulate import tabulate

import mbench
from mbench.config.study import Study
from mbench.core.records import Fit, Key
from mbench.evaluation.metrics import (
    ACCURACY,
    ALL_METRICS,
    AUC,
    BALANCED_ACCURACY,
    BRIER,
    LOSS_METRICS,
    Metric,
)
from mbench.evaluation.protocols import parse_protocol
from mbench.evaluation.run_record import DatasetInfo, RunRecord
from mbench.evaluation.splits import Samples
from mbench.stats.analysis import Analysis
from mbench.stats.comparison import ALPHA
from mbench.stats.exact import adjust_holm
from mbench.stats.intervals import compute_wilson_bounds
from mbench.stats.multi_dataset_tests import compare_columns, compare_pairs
from mbench.stats.prediction_stack import PredictionStack
from mbench.stats.ranking import Pipeline
from mbench.stats.single_dataset_tests import compare_pipelines

GENES = 20
POPULATION = 2000


@dataclass(frozen=True)
class Scenario:
    """`sizes` counts each class's patients, and `signal` is the distance between class means."""

    sizes: tuple = (30, 30)
    protocol: str = "cv"
    signal: float = 1.6
    per_patient: int = 1
    batches: int = 0
    ratio: float = 1  # The signal of the later pipelines, relative to the first.

    def draw(self, rng, pipelines, scale=1):
        """Draw pipelines x samples x genes values, and their `Samples`."""
        y = np.repeat(np.arange(len(self.sizes)), np.multiply(self.sizes, scale))
        X = rng.normal(size=(pipelines, len(y), GENES))
        groups = batches = None
        if self.per_patient > 1:
            groups = np.repeat(np.arange(len(y)), self.per_patient)
            X, y = X[:, groups], y[groups]
            X = 0.9 * X + np.sqrt(1 - 0.9**2) * rng.normal(size=X.shape)
        if self.batches:
            batches = np.arange(len(y)) % (self.batches * scale)
            X += 0.5 * rng.normal(size=(pipelines, batches.max() + 1, GENES))[:, batches]
        X[:, np.arange(len(y)), y] += (
            np.where(np.arange(pipelines), self.ratio, 1)[:, None] * self.signal / np.sqrt(2)
        )
        return X, Samples(y, groups, batches)


SCENARIOS = {
    "30 + 30": Scenario(),
    "no signal": Scenario(signal=0),
    "strong signal": Scenario(signal=4),
    "10 + 10": Scenario((10, 10)),
    "102 + 18": Scenario((102, 18)),
    "54 + 6": Scenario((54, 6)),
    "4 classes": Scenario((30, 20, 15, 10), signal=2.5),
    "3 samples a patient": Scenario((20, 20), per_patient=3),
    "10-fold, once": Scenario(protocol="weka-cv"),
    "10 x 10, no signal": Scenario(protocol="cv:repeats=10", signal=0),
    "2-fold, 5 times": Scenario(protocol="cv:folds=2"),
    "leave-one-out": Scenario(protocol="loo"),
    "5 batches": Scenario((50, 50), "leave-batch-out", batches=5),
    "holdout": Scenario((60, 60), "holdout"),
    "holdout, 170 + 30": Scenario((170, 30), "holdout"),
    "holdout, 4 classes": Scenario((60, 40, 30, 20), "holdout", signal=2.5),
    "holdout, 15 classes": Scenario((7,) * 15, "holdout", signal=5),
    "holdout, 3 a patient": Scenario((50, 50), "holdout", per_patient=3),
}


def compute_centroid_scores(X, y, train, new):
    """Score splits x pipelines x new samples x classes. `train` is a splits x samples mask."""
    weights = train[:, None, :] * (y == np.arange(y.max() + 1)[:, None])
    centroids = (weights / weights.sum(2, keepdims=True))[:, None] @ X
    scores = new @ centroids.swapaxes(2, 3) - (centroids**2).sum(3)[:, :, None] / 2
    return np.exp(scores - np.logaddexp.reduce(scores, axis=3, keepdims=True))


def create_info(splits, protocol):
    y, groups = splits.samples.y, splits.samples.groups
    classes = [str(code) for code in range(y.max() + 1)]
    shape = (protocol.adapt_to(splits.samples), splits.repeats, splits.folds)
    positive = "1" if len(classes) == 2 else None
    return DatasetInfo("data", classes, y, range(len(y)), [], *shape, (), positive, groups)


def make_fit(pipeline, split, rows, y, scores, permutation=0):
    key = Key("data", "none", False, str(pipeline))
    return Fit(key, *split, permutation, rows, y[rows], scores.argmax(1), scores)


def create_record(info, fits, **study):
    return RunRecord(Study(**study), {"data": info}, list(dict.fromkeys(f.key for f in fits)), fits)


def simulate(scenario, rng, pipelines=2, permutations=0):
    """Return a run's results, and the first split's models as a function of new data."""
    X, samples = scenario.draw(rng, pipelines)
    protocol, seed = parse_protocol(scenario.protocol), int(rng.integers(2**32))
    true = protocol.split(samples, seed)
    fits, first = [], None
    for permutation in range(permutations + 1):
        splits = protocol.split_permuted(true, seed, permutation) if permutation else true
        split_ids, fold_matrix = list(np.ndindex(splits.repeats, splits.folds)), splits.fold
        train = np.array([fold_matrix[repeat] != fold for repeat, fold in split_ids])
        y, first = splits.samples.y, train[:1] if first is None else first
        for split_id, is_train, scores in zip(
            split_ids, train, compute_centroid_scores(X, y, train, X), strict=True
        ):
            rows = np.flatnonzero(~is_train)
            fits += [
                make_fit(i, split_id, rows, y, s[rows], permutation) for i, s in enumerate(scores)
            ]
    results = create_record(create_info(true, protocol), fits, permutations=permutations, seed=seed)
    return results, lambda new: compute_centroid_scores(X, samples.y, first, new)[0]


def compute_true_scores(scenario, rng, model, pipeline=0):
    """Score a pipeline by each metric on a large new sample."""
    scale = POPULATION // sum(scenario.sizes) // scenario.per_patient
    X, samples = scenario.draw(rng, 1, scale)
    y, rows = samples.y, np.arange(len(samples.y))
    splits = parse_protocol("holdout").split(Samples(y, test=rows > 0), 0)
    info = create_info(splits, parse_protocol("holdout"))
    predictions = create_record(
        info, [make_fit(0, (0, 0), rows, y, model(X)[pipeline])]
    ).pipeline_predictions
    stack = PredictionStack(info, list(predictions.values()))
    return {metric: stack.score_repeats(metric)[0, 0] for metric in ALL_METRICS}


def find_rejections(results):
    """Return for each metric whether its test separates the two pipelines."""
    stack = PredictionStack(results.datasets["data"], list(results.pipeline_predictions.values()))
    rejected = {}
    for metric in ALL_METRICS:
        tests = compare_pipelines(stack, metric, {"a": 0, "b": 1})
        if tests.pairs and tests.metric == metric.name and not np.isnan(tests.pairs[0].difference):
            rejected[metric] = tests.pairs[0].better is not None
    return rejected


def measure_single_dataset(scenario, runs, seed=0):
    """Measure each metric's coverage and false-positive rate.

    A holdout's interval should contain its model's true score; cross-validation's, the mean true
    score of models trained on that many samples.
    """
    rng = np.random.default_rng(seed)
    estimates, truths, rejected = [], [], defaultdict(list)
    for _ in range(runs):
        results, model = simulate(scenario, rng)
        estimates.append(Analysis(results).scores[results.keys[0]])
        truths.append(compute_true_scores(scenario, rng, model))
        for metric, is_rejected in find_rejections(results).items():
            rejected[metric].append(is_rejected)
    coverage = {}
    for metric in ALL_METRICS:
        truth = np.array([each[metric] for each in truths])
        truth = truth if scenario.protocol == "holdout" else np.full(runs, np.nanmean(truth))
        pairs = zip((each[metric.name] for each in estimates), truth, strict=True)
        if covered := [s.low <= value <= s.high for s, value in pairs if not s.undefined_reason]:
            coverage[metric] = np.mean(covered)
    return coverage, {metric: np.mean(each) for metric, each in rejected.items()}


def measure_difference_coverage(scenario, runs, seed=0):
    """Measure the coverage of losses, and of differences from a pipeline with half the signal."""
    rng, scenario = np.random.default_rng(seed), replace(scenario, ratio=0.5)
    weaker, rows = replace(scenario, signal=scenario.signal / 2), defaultdict(list)
    for _ in range(runs):
        results, model = simulate(scenario, rng)
        a, b = (
            compute_true_scores(each, rng, model, i) for i, each in enumerate([scenario, weaker])
        )
        scores = Analysis(results).scores
        for metric in LOSS_METRICS:
            score = scores[results.keys[0]][metric.name]
            rows[metric.title].append((score.low, score.high, a[metric]))
        for metric in (BALANCED_ACCURACY, AUC, BRIER):
            analysis = Analysis(replace(results, study=replace(results.study, metric=metric.name)))
            analysis.scores = scores
            (contrast,) = analysis.compute_standing(Pipeline("none", "0")).contrasts
            bounds = contrast.difference - contrast.margin, contrast.difference + contrast.margin
            rows[f"Difference in {metric.title}"].append((*bounds, a[metric] - b[metric]))
    coverage = {}
    for name, values in rows.items():
        low, high, truth = np.transpose(values)
        truth = truth if scenario.protocol == "holdout" else truth.mean()
        coverage[name] = np.mean((low <= truth) & (truth <= high))
    return coverage


def measure_leader_errors(scenario, runs, seed=0):
    """Measure how often the best of ten equally good pipelines is said to beat another."""
    rng = np.random.default_rng(seed)
    leaders = (Analysis(simulate(scenario, rng, 10)[0]).leader for _ in range(runs))
    return np.mean([bool(leader.select_contrasts(1)) for leader in leaders])


def measure_multi_dataset_intervals(sets, runs, seed=0):
    """Measure the coverage of a mean difference, and the errors of the best of ten equals."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(runs):
        row = {}
        for name, gains in {
            "Normal": rng.normal(size=sets),
            "Heavy-tailed": rng.standard_t(3, sets),
            "Skewed": rng.exponential(size=sets) - 1,
        }.items():
            values, names = np.column_stack([gains, np.zeros(sets)]), list(map(str, range(sets)))
            (pair,) = compare_columns(values, names, "ab", None, "two-sided", False, {}).pairs
            row[name] = pair.low <= 0 <= pair.high
        values = rng.normal(size=(sets, 10))
        labels = list("abcdefghij")
        leader = labels[values.mean(0).argmax()]
        tests, _ = compare_pairs(values, names, labels, leader, "two-sided", False, {})
        p = np.array([pair.tests["wilcoxon"].p for pair in tests.pairs])
        row["Leader, plain Holm"] = adjust_holm(p).min() <= ALPHA
        rows.append(row | {"Leader (mbench)": adjust_holm(p, True).min() <= ALPHA})
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}


def measure_winner_bias(scenario, runs, pipelines=20, seed=0):
    """Measure the bias of the winner's uncorrected and corrected scores."""
    rng = np.random.default_rng(seed)
    errors = defaultdict(list)
    for _ in range(runs):
        results, model = simulate(scenario, rng, pipelines)
        for metric in (BALANCED_ACCURACY, AUC):
            study = replace(results.study, metric=metric.name)
            winner = Analysis(replace(results, study=study)).winner
            truth = compute_true_scores(scenario, rng, model, int(winner.pipeline.method))
            errors[metric].append(np.subtract([winner.score, winner.corrected], truth[metric]))
    return {metric: np.mean(each, axis=0) for metric, each in errors.items()}


def measure_permutation_errors(scenario, runs, seed=0):
    """Measure the false-positive rates of one pipeline, and of any of three after adjustment."""
    rng = np.random.default_rng(seed)
    passed = []
    for _ in range(runs):
        results, _ = simulate(replace(scenario, signal=0), rng, 3, permutations=19)
        tests = list(Analysis(results).permutations.values())
        passed.append([tests[0].p <= ALPHA, any(test.adjusted <= ALPHA for test in tests)])
    return np.mean(passed, axis=0)


def measure_multi_dataset_errors(sets, runs, seed=0):
    """Measure false-positive rates for five equally good methods, whose scores often tie."""
    rng = np.random.default_rng(seed)
    rows = []
    for _ in range(runs):
        size = rng.integers(20, 200, (sets, 1))
        values = rng.binomial(size, rng.uniform(0.6, 0.98, (sets, 1)), (sets, 5)) / size
        datasets = [str(row) for row in range(sets)]
        tests = compare_columns(values, datasets, list("abcde"), None, "two-sided", False, {})
        ranks, first = list(tests.mean_ranks.values()), tests.pairs[0].tests
        rows.append(
            {
                "Sign": first["sign"].p <= ALPHA,
                "Wilcoxon": first["wilcoxon"].p <= ALPHA,
                "Any pair, Holm": any(pair.better for pair in tests.pairs),
                "Friedman": tests.friedman.p <= ALPHA,
                "Any pair, Nemenyi": np.ptp(ranks) > tests.friedman.critical_difference,
            }
        )
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}


def compare_pair(stack, metric):
    return compare_pipelines(stack, metric, {"a": 0, "b": 1}).pairs[0]


def measure_alternatives(scenario, runs, seed=0):
    """Compare the usual intervals and tests for a cross-validated accuracy with mbench's."""
    rng, bounds, p = np.random.default_rng(seed), defaultdict(list), defaultdict(list)
    truths = []
    for _ in range(runs):
        results, model = simulate(scenario, rng)
        truths.append(compute_true_scores(scenario, rng, model)[ACCURACY])
        stack = PredictionStack(
            results.datasets["data"], list(results.pipeline_predictions.values())
        )
        a, b = ACCURACY.compute(stack.counts).reshape(2, -1)
        score, folds = Analysis(results).scores[results.keys[0]]["accuracy"], stack.info.folds
        half = stats.t.ppf(1 - ALPHA / 2, len(a) - 1) * a.std(ddof=1) / np.sqrt(len(a))
        bounds["t over folds"].append((a.mean() - half, a.mean() + half))
        bounds["Wilson, n"].append(compute_wilson_bounds(score.value, len(stack.info.y)))
        bounds["Wilson, n/2 (mbench)"].append((score.low, score.high))
        for name, extra in {"Paired t": 0, "Nadeau-Bengio": 1 / (folds - 1)}.items():
            t = (a - b).mean() / np.sqrt((a - b).var(ddof=1) * (1 / len(a) + extra))
            p[name].append(2 * stats.t.sf(abs(t), len(a) - 1))
        p["Corrected t (mbench)"].append(compare_pair(stack, ACCURACY).tests["corrected_t"].p)
    truth = np.mean(truths)
    coverage = {n: np.mean([low <= truth <= high for low, high in b]) for n, b in bounds.items()}
    return coverage | {name: np.mean(np.less_equal(each, ALPHA)) for name, each in p.items()}


def measure_builtin_methods(scenario, runs, seed=0):
    """Measure each method's coverage and false-positive rate of balanced accuracy, through the API.

    The interval should contain the mean of all runs' scores.
    """
    rng, methods = np.random.default_rng(seed), ["c45", "adaboost", "svm"]
    draws = [scenario.draw(rng, 2) for _ in range(runs)]
    halves = [(half, samples.y) for X, samples in draws for half in X]
    results = mbench.compare(halves, methods=methods, preprocess="none", protocol=scenario.protocol)
    scores, covered, rejected = Analysis(results).scores, {}, {}
    for method in methods:
        predictions = [
            prediction
            for key, prediction in results.pipeline_predictions.items()
            if key.method == method
        ]
        estimates = [scores[prediction.key]["balanced_accuracy"] for prediction in predictions]
        truth = np.mean([score.value for score in estimates])
        covered[f"{method} coverage"] = np.mean(
            [score.low <= truth <= score.high for score in estimates]
        )
        # Equal labels and seeds give both halves the same splits.
        stacks = (
            PredictionStack(a.info, [a, b])
            for a, b in zip(predictions[::2], predictions[1::2], strict=True)
        )
        pairs = (compare_pair(stack, BALANCED_ACCURACY) for stack in stacks)
        rejected[f"{method} false positives"] = np.mean([pair.better is not None for pair in pairs])
    return covered | rejected


def print_table(title, rows):
    table = [
        {"": name}
        | {key.title if isinstance(key, Metric) else key: 100 * v for key, v in row.items()}
        for name, row in rows.items()
        if row
    ]
    print(f"{title}, %\n\n{tabulate(table, 'keys', 'github', floatfmt='.1f')}\n", flush=True)


def select_scenarios(*names):
    return ((name, SCENARIOS[name]) for name in names)


def print_single_dataset(runs):
    rates = {name: measure_single_dataset(scenario, runs) for name, scenario in SCENARIOS.items()}
    print_table("Coverage of 95% intervals", {name: each[0] for name, each in rates.items()})
    print_table("False positives at 5%", {name: each[1] for name, each in rates.items()})


def print_alternatives(runs):
    scenarios = select_scenarios("30 + 30", "10 + 10", "10 x 10, no signal")
    rows = {name: measure_alternatives(each, runs) for name, each in scenarios}
    print_table("Coverage of three intervals, and false positives of three tests", rows)


def print_methods(runs):
    logging.getLogger("mbench").setLevel(logging.ERROR)
    scenarios = select_scenarios("30 + 30", "no signal", "10-fold, once", "holdout")
    print_table(
        "Built-in methods",
        {name: measure_builtin_methods(each, runs // 5) for name, each in scenarios},
    )


def print_multi_dataset(runs):
    print_table(
        "Across data sets",
        {f"{n} sets": measure_multi_dataset_errors(n, 4 * runs) for n in (7, 12, 30)},
    )


def print_winner_bias(runs):
    rows = {}
    for name, scenario in select_scenarios(
        "30 + 30", "no signal", "3 samples a patient", "holdout"
    ):
        bias = measure_winner_bias(scenario, runs // 5)
        kinds = [f"{m.title}, {kind}" for m in bias for kind in ("plain", "corrected")]
        rows[name] = dict(zip(kinds, np.ravel(list(bias.values())), strict=True))
    print_table("Bias of the best of 20", rows)


def print_permutations(runs):
    kinds, rows = ("One pipeline", "Any of three, adjusted"), {}
    for name, scenario in select_scenarios("30 + 30", "3 samples a patient", "holdout"):
        rows[name] = dict(zip(kinds, measure_permutation_errors(scenario, runs // 2), strict=True))
    print_table("False positives of the permutation test", rows)


def print_differences(runs):
    names = [
        "30 + 30",
        "no signal",
        "strong signal",
        "102 + 18",
        "4 classes",
        "3 samples a patient",
    ]
    scenarios = select_scenarios(*names, "holdout", "holdout, 170 + 30")
    rows = {name: measure_difference_coverage(each, runs * 2 // 5) for name, each in scenarios}
    print_table("Coverage of losses and differences", rows)
    scenarios = select_scenarios("30 + 30", "no signal", "10-fold, once", "holdout")
    rows = {
        name: {"Errors": measure_leader_errors(each, runs * 2 // 5)} for name, each in scenarios
    }
    print_table("The best of ten equals beats another", rows)
    rows = {f"{n} sets": measure_multi_dataset_intervals(n, runs) for n in (3, 12, 57)}
    print_table("Coverage of mean differences, and errors of the leader", rows)


PARTS = {
    "differences": print_differences,
    "one-set": print_single_dataset,
    "rivals": print_alternatives,
    "methods": print_methods,
    "across": print_multi_dataset,
    "winner": print_winner_bias,
    "permutations": print_permutations,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000, help="data sets per scenario")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    for part in args.parts or [name for name in PARTS if name != "methods"]:
        PARTS[part](args.runs)


if __name__ == "__main__":
    main()
